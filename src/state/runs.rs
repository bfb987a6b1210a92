//! The runs of each contract. They coordinate workers, and are never evidence.

use std::fs::{self, File};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::names::{RECORD_EXTENSION, RUNS_DIRECTORY, format_runs_name};
use super::{Result, State, StateError};
use crate::repo::{Repo, RepoError};
use crate::util::choice::choices;

choices! {
    ClaimState { #[default] Claimed, Candidate, Accepted }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct TaskClaim {
    pub task: String,
    pub worker: String,
    pub worktree: String,
    /// The paths that the worker may edit. An empty list allows every path.
    pub scope: Vec<String>,
    pub state: ClaimState,
    pub summary: Option<String>,
}

/// The progress of a run, from which the work can be resumed.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct RunCheckpoint {
    pub revision: u64,
    pub stage: Option<String>,
    pub next_action: Option<String>,
    pub paused: Option<String>,
    /// An external action, such as a deployment, that may already have been executed.
    #[serde(rename = "outside_action")]
    pub external_action: Option<String>,
    /// The observed results of earlier external actions.
    pub observed: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ContractRun {
    pub number: u64,
    /// A digest of the contract's terms when the run was opened.
    pub terms: String,
    pub opened: Timestamp,
    pub updated: Timestamp,
    pub checkpoint: RunCheckpoint,
    pub claims: Vec<TaskClaim>,
}

#[derive(Serialize, Deserialize)]
struct ContractRunLog {
    runs: Vec<ContractRun>,
}

impl State {
    /// Opens the state of the main working tree, which all linked worktrees share.
    pub fn from_main_worktree(repo: &Repo) -> std::result::Result<Self, RepoError> {
        Ok(Self::from_root(&repo.find_main_root()?))
    }

    pub fn list_contracts_with_runs(&self) -> Vec<String> {
        let mut ids: Vec<String> = self
            .list_newest_first(RUNS_DIRECTORY)
            .iter()
            .filter_map(|name| Some(name.strip_suffix(RECORD_EXTENSION)?.into()))
            .collect();
        ids.sort();
        ids
    }

    /// Loads the runs of `contract`, oldest first.
    pub fn load_runs(&self, contract: &str) -> Result<Vec<ContractRun>> {
        Ok(self.read_valid_record::<ContractRunLog>(&format_runs_name(contract))?.map_or_else(Vec::new, |log| log.runs))
    }

    pub fn store_runs(&self, lock: &File, contract: &str, runs: Vec<ContractRun>) -> Result<()> {
        let name = format_runs_name(contract);
        if !runs.is_empty() {
            return self.write_record(lock, &name, &ContractRunLog { runs });
        }
        let path = self.resolve_safe_path(&name)?;
        fs::remove_file(&path).map_err(|source| StateError::Write { path, source })
    }
}
