//! A gate for code written by coding agents.
//!
//! Data flows in one direction: repository → configuration and change → checks → report → renderer.
//! `docs/internals/architecture.md` describes the layers. A module is public only if the binary, the integration
//! tests or the benchmarks use it.

// Infrastructure
mod ci;
mod i18n;
mod loopback;
pub mod process;
pub mod redact;
pub mod repo;
pub mod util;

// Data
pub mod config;
pub mod report;
mod state;

// Analysis
pub mod analysis;
pub mod syntax;
pub mod verify;

// Checks
pub mod checks;

// Gate
mod gate;
mod render;

// Features
mod agent;
mod audit;
mod bridge;
mod contracts;
mod evals;
mod import;
mod install;
pub mod knowledge;
pub mod prompts;
mod runner;
pub mod spec;
mod view;
pub mod workspace;

// Entry points
pub mod cli;
mod hook;
mod mcp;
