//! The names of the files in the state directory, relative to that directory.
//!
//! Many formatters and linters ignore `.harness-state/.gitignore`, and select files by extension. A name must therefore
//! not have the extension of a source or data format, even though records contain JSON.

/// One JSON object.
pub(super) const RECORD_EXTENSION: &str = ".record";
/// One JSON object per line.
pub(super) const RECORD_LIST_EXTENSION: &str = ".records";
pub(super) const LOG_EXTENSION: &str = ".log";

pub(super) const APPROVALS_RECORD: &str = "approvals.record";
pub(super) const CREATED_FILES_RECORD: &str = "created.record";
pub(super) const DAEMON_RECORD: &str = "daemon/daemon.record";
pub(super) const DRIFT_QUEUE_RECORD: &str = "fidelity.record";
pub(super) const REQUESTS_RECORD: &str = "requests.record";
pub(super) const TRACE_LOG: &str = "traces.records";
pub const DAEMON_LOG: &str = "daemon/daemon.log";

pub(super) const CHECKPOINTS_DIRECTORY: &str = "checkpoints";
pub(super) const JOBS_DIRECTORY: &str = "jobs";
pub(super) const RECEIPTS_DIRECTORY: &str = "receipts";
pub(super) const RUNS_DIRECTORY: &str = "runs";
pub(super) const SESSIONS_DIRECTORY: &str = "sessions";
pub(super) const TRACES_DIRECTORY: &str = "traces";

pub(super) fn format_checkpoint_name(id: u64) -> String {
    format!("{CHECKPOINTS_DIRECTORY}/{id}{RECORD_EXTENSION}")
}

pub(super) fn format_receipt_name(key: &str, inputs: &str) -> String {
    format!("{RECEIPTS_DIRECTORY}/{key}-{inputs}{RECORD_EXTENSION}")
}

pub(super) fn format_runs_name(contract_id: &str) -> String {
    format!("{RUNS_DIRECTORY}/{contract_id}{RECORD_EXTENSION}")
}

pub(super) fn format_session_name(id_digest: &str) -> String {
    format!("{SESSIONS_DIRECTORY}/{id_digest}{RECORD_EXTENSION}")
}

pub(super) fn format_trace_output_name(trace_id: u64) -> String {
    format!("{TRACES_DIRECTORY}/{trace_id}{LOG_EXTENSION}")
}

pub(super) fn format_job_record_name(contract_id: &str) -> String {
    format!("{JOBS_DIRECTORY}/{contract_id}/job{RECORD_EXTENSION}")
}

pub(super) fn format_setup_record_name(contract_id: &str) -> String {
    format!("{JOBS_DIRECTORY}/{contract_id}/setup{RECORD_EXTENSION}")
}

pub fn format_event_log_name(contract_id: &str) -> String {
    format!("{JOBS_DIRECTORY}/{contract_id}/events{LOG_EXTENSION}")
}

/// The standard error of a job that the daemon started.
pub fn format_job_stderr_name(contract_id: &str) -> String {
    format!("{JOBS_DIRECTORY}/{contract_id}/run{LOG_EXTENSION}")
}
