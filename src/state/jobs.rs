//! The runner's records: one job for each contract that it started, and the state of the daemon.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::names::{
    DAEMON_RECORD, DRIFT_QUEUE_RECORD, JOBS_DIRECTORY, format_job_record_name, format_setup_record_name,
};
use super::{Result, State};
use crate::ci::PullRequest;
use crate::redact::serialize_redacted;
use crate::report::Verdict;
use crate::util::choice::choices;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum JobPhase {
    #[default]
    Implement,
    Gate,
    Review,
    Fix,
    PreparePr,
    Ci,
    #[strum(serialize = "e2e", serialize = "e2e-verify")]
    E2e,
    MergeCheck,
    Merge,
    Close,
}

choices! {
    JobStatus { #[default] Running, Queued, Paused, Stopped, Waiting, Ready, Failed, Done }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct JobUsage {
    /// Input and output tokens, excluding cache reads.
    pub tokens: u64,
    pub cost_usd: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct RunnerJob {
    pub contract: String,
    pub branch: String,
    /// The target branch of the work.
    pub base: String,
    pub status: JobStatus,
    pub phase: JobPhase,
    /// The reason for `status`, and the next step.
    #[serde(serialize_with = "serialize_redacted")]
    pub reason: Option<String>,
    pub is_set_up: bool,
    pub is_implemented: bool,
    /// Whether the last checked change edited files other than the configuration.
    #[serde(rename = "holds_code")]
    pub changes_code: bool,
    /// Whether a user merged the work, so that only closing the contract remains.
    #[serde(rename = "has_landed")]
    pub is_merged_by_user: bool,
    /// The id of the tree that passed each phase. After any edit, the phase must run again.
    #[serde(rename = "passed")]
    pub passed_trees: BTreeMap<JobPhase, String>,
    /// The merge base that `passed` is valid for.
    #[serde(rename = "fork")]
    pub merge_base: Option<String>,
    /// A digest of the base's contract and checks that `passed` is valid for.
    #[serde(rename = "terms")]
    pub terms_digest: String,
    /// Whether the runner merged the work.
    pub is_merged: bool,
    /// The feedback for the next fix pass.
    #[serde(serialize_with = "serialize_redacted")]
    pub feedback: Option<String>,
    /// The id of the tree that `feedback` refers to.
    #[serde(rename = "objected_to")]
    pub rejected_tree: Option<String>,
    pub fix_passes: u32,
    /// The runner's last commit, while it is not pushed and so can be amended.
    #[serde(rename = "unpushed")]
    pub unpushed_commit: Option<String>,
    /// Whether pushing was enabled when the phases passed.
    #[serde(rename = "pushes")]
    pub is_push_enabled: bool,
    /// True if no agent has run in the worktree since its state was cleared, so that its approvals come from a user.
    #[serde(rename = "awaits_person")]
    pub is_awaiting_approval: bool,
    pub approved: BTreeSet<String>,
    pub verdict: Option<Verdict>,
    /// The gate's last report, as Markdown.
    #[serde(serialize_with = "serialize_redacted")]
    pub report: String,
    /// The note to append to the contract when it is closed.
    #[serde(serialize_with = "serialize_redacted")]
    #[serde(rename = "closing")]
    pub closing_note: String,
    #[serde(serialize_with = "serialize_redacted")]
    pub review: String,
    #[serde(serialize_with = "serialize_redacted")]
    pub follow_ups: Vec<String>,
    pub pull_request: Option<PullRequest>,
    #[serde(rename = "spent")]
    pub usage: JobUsage,
    pub paused_until: Option<Timestamp>,
    pub updated: Timestamp,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct DaemonRecord {
    pub pid: u32,
    pub port: u16,
    pub paused: bool,
    pub frozen: bool,
    /// The error of the last poll for work.
    #[serde(serialize_with = "serialize_redacted")]
    pub problem: Option<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct DriftReviewQueue {
    unreviewed: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
struct SetupOutput {
    signatures: BTreeSet<String>,
}

impl State {
    pub fn load_job(&self, contract: &str) -> Result<Option<RunnerJob>> {
        self.read_valid_record(&format_job_record_name(contract))
    }

    /// Lists the jobs, sorted by contract id. A job with an unreadable record has the status `Failed`.
    pub fn list_jobs(&self) -> Vec<RunnerJob> {
        let mut jobs = Vec::new();
        for contract in BTreeSet::from_iter(self.list_newest_first(JOBS_DIRECTORY)) {
            match self.load_job(&contract) {
                Ok(Some(job)) => jobs.push(job),
                Ok(None) => {}
                Err(error) => jobs.push(RunnerJob {
                    contract,
                    status: JobStatus::Failed,
                    reason: Some(error.to_string()),
                    ..RunnerJob::default()
                }),
            }
        }
        jobs
    }

    /// `lock` is the job's lock.
    pub fn store_job(&self, lock: &File, job: &RunnerJob) -> Result<()> {
        self.write_record(lock, &format_job_record_name(&job.contract), job)
    }

    /// The signatures of the files that `setup` created in the job's worktree. Empty if the record is missing or corrupt.
    pub fn read_setup_signatures(&self, contract: &str) -> Result<BTreeSet<String>> {
        let output: SetupOutput =
            self.read_record(&format_setup_record_name(contract))?.into_option().unwrap_or_default();
        Ok(output.signatures)
    }

    /// `lock` is the job's lock.
    pub fn write_setup_signatures(&self, lock: &File, contract: &str, signatures: BTreeSet<String>) -> Result<()> {
        self.write_record(lock, &format_setup_record_name(contract), &SetupOutput { signatures })
    }

    pub fn load_daemon_record(&self) -> Result<DaemonRecord> {
        Ok(self.read_valid_record(DAEMON_RECORD)?.unwrap_or_default())
    }

    pub fn store_daemon_record(&self, lock: &File, record: &DaemonRecord) -> Result<()> {
        self.write_record(lock, DAEMON_RECORD, record)
    }

    /// Applies `edit` to the list of completed contracts that have not been compared with the spec. Returns the new list.
    pub fn update_unreviewed_contracts(&self, edit: impl FnOnce(&mut Vec<String>)) -> Result<Vec<String>> {
        let lock = self.acquire_lock()?;
        let mut queue: DriftReviewQueue = self.read_record(DRIFT_QUEUE_RECORD)?.into_option().unwrap_or_default();
        edit(&mut queue.unreviewed);
        self.write_record(&lock, DRIFT_QUEUE_RECORD, &queue)?;
        Ok(queue.unreviewed)
    }
}
