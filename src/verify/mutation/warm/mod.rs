//! Keeps a test runner's process alive between mutants, so that each run skips its startup.
//!
//! The process starts through the user's own command, and loads a server from `harness_warm/` (pytest and unittest) or
//! `vitest/`. The server records which tests reach which lines, and runs only those tests for a mutant. A run can
//! therefore pass although another test would fail, so the caller must confirm each survivor.

#[cfg(unix)]
mod connection;
#[cfg(unix)]
mod launch;
#[cfg(unix)]
mod runner;
#[cfg(test)]
#[cfg(unix)]
mod tests;
#[cfg(not(unix))]
mod unsupported;

#[cfg(unix)]
pub(super) use runner::WarmRunner;
#[cfg(not(unix))]
pub(super) use unsupported::WarmRunner;
