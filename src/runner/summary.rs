//! The JSON summary of a job, for `harness run` and the daemon status.

use jiff::Timestamp;
use serde::Serialize;

use crate::ci::PullRequest;
use crate::config::STATE_DIR;
use crate::report::Verdict;
use crate::state::names::format_event_log_name;
use crate::state::{JobPhase, JobStatus, JobUsage, RunnerJob};

#[derive(Serialize)]
pub struct JobSummary {
    schema: u32,
    pub contract: String,
    pub status: JobStatus,
    pub phase: JobPhase,
    pub reason: Option<String>,
    pub verdict: Option<Verdict>,
    pub branch: String,
    pub pull_request: Option<PullRequest>,
    pub fix_passes: u32,
    #[serde(flatten)]
    pub spent: JobUsage,
    pub paused_until: Option<Timestamp>,
    pub follow_ups: Vec<String>,
    /// The path of the event log, relative to the repository root.
    pub log: String,
    pub updated: Timestamp,
}

impl From<RunnerJob> for JobSummary {
    fn from(job: RunnerJob) -> Self {
        let log = format!("{STATE_DIR}/{}", format_event_log_name(&job.contract));
        let RunnerJob { contract, status, phase, reason, verdict, branch, pull_request, fix_passes, .. } = job;
        let RunnerJob { usage: spent, paused_until, follow_ups, updated, .. } = job;
        Self {
            schema: 1,
            contract,
            status,
            phase,
            reason,
            verdict,
            branch,
            pull_request,
            fix_passes,
            spent,
            paused_until,
            follow_ups,
            log,
            updated,
        }
    }
}
