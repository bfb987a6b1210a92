//! Implements, reviews and merges a contract with Claude Code or Codex.
//!
//! Only the gate's verdict can pass a change. An agent's claim that the work is complete has no effect.

mod agent_turns;
mod checkout;
pub mod daemon;
mod dependencies;
mod error;
mod event_log;
mod fidelity;
mod files;
mod fix_history;
mod halt;
mod job_branch;
mod job_context;
mod options;
mod phase_outcome;
mod phases;
mod planning;
mod pull_request;
mod resume;
mod scripts;
mod state_machine;
mod summary;
mod target_repo;
#[cfg(test)]
mod test_project;
#[cfg(test)]
mod tests;
mod uncommitted;
mod worktree;

pub use event_log::{EventLogEntry, LogEntryKind};
pub use fidelity::review_fidelity;
pub use options::{AgentOptions, RunnerOptions};
pub use planning::plan_contracts;
pub use state_machine::run_job;
