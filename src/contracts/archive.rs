//! Moves closed contracts to the archive directory, and deletes expired runs.

use jiff::{SignedDuration, Timestamp};
use serde::Serialize;

use super::Result;
use crate::analysis::contract_graph::ContractGraph;
use crate::config::{Contract, get_file_name};
use crate::state::State;
use crate::workspace::Workspace;

#[derive(Serialize)]
pub struct ArchiveReport {
    /// False for a preview.
    pub applied: bool,
    /// The ids of the archived contracts.
    pub contracts: Vec<String>,
    /// The deleted runs, each formatted as `CONTRACT#NUMBER`.
    pub runs: Vec<String>,
}

/// Modifies nothing unless `should_apply` is true.
pub fn archive_contracts(workspace: &Workspace, retention_days: u16, should_apply: bool) -> Result<ArchiveReport> {
    workspace.require_config()?;
    let contracts = workspace.load_all_contracts()?;
    let shared_state = State::from_main_worktree(workspace.get_repo())?;
    let retention = SignedDuration::from_hours(24 * i64::from(retention_days));
    let archived_ids = move_closed_contracts(workspace, &contracts, should_apply)?;
    let deleted_runs = delete_expired_runs(&shared_state, &contracts, retention, should_apply)?;
    Ok(ArchiveReport { applied: should_apply, contracts: archived_ids, runs: deleted_runs })
}

fn move_closed_contracts(workspace: &Workspace, contracts: &[Contract], should_apply: bool) -> Result<Vec<String>> {
    let layout = workspace.get_layout();
    let mut archived_ids = Vec::new();
    for contract in contracts {
        let path = &contract.file.path;
        if !contract.status.is_closed() || layout.is_archived(path) {
            continue;
        }
        if should_apply {
            workspace.move_file(path, &format!("{}/{}", layout.get_archive_directory(), get_file_name(path)))?;
        }
        archived_ids.push(contract.id.clone());
    }
    Ok(archived_ids)
}

/// A contract's latest run never expires while the contract is open or the run has a pending external action.
fn delete_expired_runs(
    shared_state: &State,
    contracts: &[Contract],
    retention: SignedDuration,
    should_apply: bool,
) -> Result<Vec<String>> {
    let graph = ContractGraph::new(contracts);
    let lock = if should_apply { Some(shared_state.acquire_lock()?) } else { None };
    let mut deleted_runs = Vec::new();
    for id in shared_state.list_contracts_with_runs() {
        // A contract that is missing from this working tree counts as open, because it may be on another branch.
        let is_closed = graph.get(&id).is_some_and(|contract| contract.status.is_closed());
        let runs = shared_state.load_runs(&id)?;
        let protected_run_number =
            runs.last().filter(|run| !is_closed || run.checkpoint.external_action.is_some()).map(|run| run.number);
        let (expired_runs, retained_runs): (Vec<_>, Vec<_>) = runs.into_iter().partition(|run| {
            Some(run.number) != protected_run_number && Timestamp::now().duration_since(run.updated) >= retention
        });
        deleted_runs.extend(expired_runs.iter().map(|run| format!("{id}#{}", run.number)));
        if let Some(lock) = &lock
            && !expired_runs.is_empty()
        {
            shared_state.store_runs(lock, &id, retained_runs)?;
        }
    }
    Ok(deleted_runs)
}
