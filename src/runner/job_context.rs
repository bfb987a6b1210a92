//! The state that all phases of a job share.

use std::fs::File;
use std::path::PathBuf;

use jiff::Timestamp;

use super::error::Result;
use super::event_log::EventLog;
use super::files::format_relative_path;
use super::fix_history::FixHistory;
use super::target_repo::TargetRepo;
use super::worktree::get_worktree_directory;
use crate::ci::{GhClient, PullRequest};
use crate::config::Contract;
use crate::config::runner::RunnerSettings;
use crate::redact::Redacted;
use crate::state::RunnerJob;

const MAX_TITLE_LENGTH: usize = 200;

/// A job whose lock this process owns.
pub struct JobContext<'a> {
    pub target: &'a TargetRepo,
    /// Loaded from the base branch, like `settings`, so that an agent cannot change it.
    pub contract: &'a Contract,
    pub settings: &'a RunnerSettings,
    pub job: RunnerJob,
    pub event_log: EventLog<'a>,
    pub lock: &'a File,
    pub fix_history: FixHistory,
    /// Whether the gate halted the job because only a reviewer can clear its findings.
    pub is_halted_for_review: bool,
}

impl<'a> JobContext<'a> {
    pub fn save_job(&self) -> Result<()> {
        self.write_job(self.job.clone())
    }

    /// Stores `job` in place of `self.job`, with the current time as `updated`.
    pub fn write_job(&self, job: RunnerJob) -> Result<()> {
        Ok(self.target.state.store_job(self.lock, &RunnerJob { updated: Timestamp::now(), ..job })?)
    }

    /// Resolves `relative_path` in the job's state directory.
    pub fn resolve_job_path(&self, relative_path: &str) -> Result<PathBuf> {
        Ok(self.target.state.prepare_path(&format!("jobs/{}/{relative_path}", self.job.contract))?)
    }

    /// Returns `None` if pushing is disabled or the job has no pull request yet.
    pub fn get_pull_request(&self) -> Option<(&'a GhClient, PullRequest)> {
        self.target.gh.as_ref().zip(self.job.pull_request.clone())
    }

    pub fn format_worktree_path(&self) -> String {
        format_relative_path(&get_worktree_directory(self.target, &self.job.contract))
    }

    /// Returns the title of the job's commits and pull request.
    pub fn format_title(&self) -> String {
        Redacted::new(&self.contract.title).join_lines().truncate(MAX_TITLE_LENGTH).into()
    }

    /// Returns the last line of the job's commit messages.
    pub fn format_commit_trailer(&self) -> String {
        format!("Contract: {}", self.job.contract)
    }
}
