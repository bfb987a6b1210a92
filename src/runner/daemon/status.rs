//! Reads the status of the daemon and its jobs from the state directory.

use serde::Serialize;

use super::settings::DAEMON_LOCK_NAME;
use crate::repo::Repo;
use crate::runner::error::Result;
use crate::runner::summary::JobSummary;
use crate::runner::target_repo::{format_job_lock_name, open_main_worktree};
use crate::state::{DaemonRecord, JobStatus, RunnerJob, State};

#[derive(Serialize)]
pub struct DaemonStatus {
    schema: u32,
    pub running: bool,
    pub pid: Option<u32>,
    pub url: Option<String>,
    pub paused: bool,
    pub frozen: bool,
    /// The error of the last poll for runnable contracts.
    pub problem: Option<String>,
    /// Includes the jobs that a user started with `harness run`.
    pub jobs: Vec<JobSummary>,
}

pub fn get_daemon_status(repo: &Repo) -> Result<DaemonStatus> {
    let (_, state) = open_main_worktree(repo)?;
    read_daemon_status(&state)
}

pub fn read_daemon_status(state: &State) -> Result<DaemonStatus> {
    let is_running = state.is_locked(DAEMON_LOCK_NAME);
    let DaemonRecord { pid, port, paused, frozen, problem } = state.load_daemon_record()?;
    Ok(DaemonStatus {
        schema: 1,
        running: is_running,
        pid: is_running.then_some(pid),
        url: is_running.then(|| format!("http://127.0.0.1:{port}")),
        paused: is_running && paused,
        frozen,
        problem: if is_running { problem } else { None },
        jobs: state.list_jobs().into_iter().map(|job| summarize_job(state, job)).collect(),
    })
}

/// An active job whose lock is free has no process, and is reported as queued.
fn summarize_job(state: &State, mut job: RunnerJob) -> JobSummary {
    let is_active = matches!(job.status, JobStatus::Running | JobStatus::Paused);
    if is_active && !state.is_locked(&format_job_lock_name(&job.contract)) {
        job.status = JobStatus::Queued;
    }
    job.into()
}
