//! A run is one attempt at a contract under fixed terms. Its checkpoint records where to resume.

use std::fmt;
use std::io::ErrorKind;

use jiff::Timestamp;
use serde::Serialize;

use super::task_state::{TaskState, list_task_states};
use super::{ContractsError, Result};
use crate::config::spec::{Spec, SpecSection};
use crate::config::{Contract, ContractStatus};
use crate::redact::Redacted;
use crate::spec;
use crate::state::{ContractRun, RunCheckpoint, State, StateError};
use crate::util::text::compute_digest;
use crate::workspace::Workspace;

const MAX_TEXT_CHARS: usize = 1000;

#[derive(Default)]
pub struct CheckpointUpdate {
    /// The revision that the caller read. The update is rejected if the checkpoint has a different revision.
    pub revision: u64,
    /// The current stage of the work. `None` keeps the stored value.
    pub stage: Option<String>,
    /// The first action on resuming. `None` keeps the stored value.
    pub next: Option<String>,
    /// The reason for pausing. `None` ends a pause.
    pub paused: Option<String>,
    /// An action with external effects, such as a deployment, that the caller is about to perform.
    pub outside: Option<String>,
    /// The observed result of the pending external action.
    pub observed: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ContractRunState {
    Open,
    Paused,
    /// The contract's terms have changed since the run was opened.
    Outdated,
    Closed,
}

impl fmt::Display for ContractRunState {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Open => "open",
            Self::Paused => "paused",
            Self::Outdated => "outdated",
            Self::Closed => "closed",
        })
    }
}

#[derive(Serialize)]
pub struct ContractRunRecord {
    pub contract: String,
    pub number: u64,
    pub state: ContractRunState,
    pub opened: Timestamp,
    pub checkpoint: RunCheckpoint,
    pub tasks: Vec<TaskState>,
}

/// Redacts `text`, joins its lines and truncates it for storage.
pub(super) fn sanitize_text(text: &str) -> String {
    Redacted::new(text).join_lines().truncate(MAX_TEXT_CHARS).into_string()
}

/// Hashes everything that defines completion: the terms and tasks of `contract`, and the requirements that it cites.
fn compute_terms_digest(workspace: &Workspace, contract: &Contract) -> Result<String> {
    let spec = if contract.requirements.is_empty() { Spec::default() } else { spec::load_spec(workspace)? };
    let requirement_texts = spec
        .filter_entries(SpecSection::Requirement)
        .filter(|requirement| contract.requirements.iter().any(|key| key.eq_ignore_ascii_case(&requirement.key)))
        .map(|requirement| requirement.text.clone());
    Ok(compute_digest(contract.list_terms_and_tasks().chain(requirement_texts)))
}

/// Opens a new run, unless the latest run has the current terms of `contract`.
pub(super) fn open_contract_run(workspace: &Workspace, contract: &Contract) -> Result<()> {
    let shared_state = State::from_main_worktree(workspace.get_repo())?;
    let terms_digest = compute_terms_digest(workspace, contract)?;
    let lock = match shared_state.acquire_lock() {
        // A sandbox may deny a linked worktree write access to the main worktree. The contract still starts; a later
        // claim or checkpoint update reports the error.
        Err(StateError::Write { source, .. })
            if matches!(source.kind(), ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem) =>
        {
            return Ok(());
        }
        result => result?,
    };
    let mut runs = shared_state.load_runs(&contract.id)?;
    if runs.last().is_none_or(|latest_run| latest_run.terms != terms_digest) {
        runs.push(create_next_run(runs.last(), terms_digest));
        shared_state.store_runs(&lock, &contract.id, runs)?;
    }
    Ok(())
}

/// Applies `edit_run` to the latest run, under the lock that all working trees share.
pub(super) fn update_contract_run(
    workspace: &Workspace,
    contract: &Contract,
    edit_run: impl FnOnce(&mut ContractRun, &State) -> Result<()>,
) -> Result<ContractRunRecord> {
    let id = &contract.id;
    let shared_state = State::from_main_worktree(workspace.get_repo())?;
    let terms_digest = compute_terms_digest(workspace, contract)?;
    let lock = shared_state.acquire_lock()?;
    let mut runs = shared_state.load_runs(id)?;
    let mut run = match runs.pop() {
        Some(run) => run,
        // Runs are local state, so an active contract in a fresh clone has none.
        None if contract.status == ContractStatus::Active => create_next_run(None, terms_digest.clone()),
        None => return Err(ContractsError::NotStarted { id: id.clone() }),
    };
    if run.terms != terms_digest {
        return Err(ContractsError::OutdatedRun { id: id.clone(), run_number: run.number });
    }
    edit_run(&mut run, &shared_state)?;
    run.updated = Timestamp::now();
    runs.push(run.clone());
    shared_state.store_runs(&lock, id, runs)?;
    build_run_record(workspace, contract, run)
}

fn build_run_record(workspace: &Workspace, contract: &Contract, run: ContractRun) -> Result<ContractRunRecord> {
    let state = if contract.status.is_closed() {
        ContractRunState::Closed
    } else if run.terms != compute_terms_digest(workspace, contract)? {
        ContractRunState::Outdated
    } else if run.checkpoint.paused.is_some() || contract.status == ContractStatus::Blocked {
        ContractRunState::Paused
    } else {
        ContractRunState::Open
    };
    let tasks = list_task_states(contract, &run.claims);
    Ok(ContractRunRecord {
        contract: contract.id.clone(),
        number: run.number,
        state,
        opened: run.opened,
        checkpoint: run.checkpoint,
        tasks,
    })
}

pub(super) fn load_latest_run(workspace: &Workspace, contract: &Contract) -> Result<Option<ContractRunRecord>> {
    let mut runs = State::from_main_worktree(workspace.get_repo())?.load_runs(&contract.id)?;
    runs.pop().map(|run| build_run_record(workspace, contract, run)).transpose()
}

pub fn get_run_record(workspace: &Workspace, id: &str) -> Result<ContractRunRecord> {
    let contract = workspace.load_contract(id)?;
    load_latest_run(workspace, &contract)?.ok_or_else(|| ContractsError::NoLocalRun { id: id.into() })
}

pub fn update_run_checkpoint(workspace: &Workspace, id: &str, update: &CheckpointUpdate) -> Result<ContractRunRecord> {
    if [&update.outside, &update.observed].into_iter().flatten().any(|text| sanitize_text(text).is_empty()) {
        return Err(ContractsError::EmptyCheckpointText);
    }
    let contract = workspace.load_contract(id)?;
    update_contract_run(workspace, &contract, |run, _| apply_checkpoint_update(id, &mut run.checkpoint, update))
}

fn apply_checkpoint_update(id: &str, checkpoint: &mut RunCheckpoint, update: &CheckpointUpdate) -> Result<()> {
    if checkpoint.revision != update.revision {
        return Err(ContractsError::RevisionConflict {
            id: id.into(),
            current_revision: checkpoint.revision,
            update_revision: update.revision,
        });
    }
    let sanitize_field = |text: &Option<String>| text.as_deref().map(sanitize_text).filter(|text| !text.is_empty());
    if let Some(observation) = sanitize_field(&update.observed) {
        let action = checkpoint.external_action.take().ok_or(ContractsError::NoPendingAction)?;
        checkpoint.observed.push(format!("{action}: {observation}"));
    }
    if let Some(action) = sanitize_field(&update.outside) {
        require_no_pending_action(id, checkpoint)?;
        checkpoint.external_action = Some(action);
    }
    if let Some(stage) = sanitize_field(&update.stage) {
        checkpoint.stage = Some(stage);
    }
    if let Some(next_action) = sanitize_field(&update.next) {
        checkpoint.next_action = Some(next_action);
    }
    checkpoint.paused = sanitize_field(&update.paused);
    checkpoint.revision += 1;
    Ok(())
}

/// Fails if `checkpoint` has an external action whose result has not been recorded.
pub(super) fn require_no_pending_action(id: &str, checkpoint: &RunCheckpoint) -> Result<()> {
    match &checkpoint.external_action {
        Some(action) => Err(ContractsError::UnobservedAction { id: id.into(), action: action.clone() }),
        None => Ok(()),
    }
}

/// New terms invalidate the claims, stage and next action of `previous_run`. Its external actions are retained,
/// because they may already have taken effect.
fn create_next_run(previous_run: Option<&ContractRun>, terms_digest: String) -> ContractRun {
    let checkpoint = match previous_run {
        Some(ContractRun { checkpoint, .. }) => RunCheckpoint {
            revision: checkpoint.revision + 1,
            external_action: checkpoint.external_action.clone(),
            observed: checkpoint.observed.clone(),
            ..RunCheckpoint::default()
        },
        None => RunCheckpoint::default(),
    };
    let number = previous_run.map_or(1, |run| run.number + 1);
    let now = Timestamp::now();
    ContractRun { number, terms: terms_digest, opened: now, updated: now, checkpoint, claims: Vec::new() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_pending_checkpoint() -> RunCheckpoint {
        RunCheckpoint {
            stage: Some("release".into()),
            external_action: Some("deploy".into()),
            ..RunCheckpoint::default()
        }
    }

    #[test]
    fn update_with_a_different_revision_is_rejected() {
        let update = CheckpointUpdate { revision: 1, ..CheckpointUpdate::default() };
        let result = apply_checkpoint_update("export", &mut RunCheckpoint::default(), &update);
        assert!(matches!(
            result,
            Err(ContractsError::RevisionConflict { current_revision: 0, update_revision: 1, .. })
        ));
    }

    #[test]
    fn second_external_action_requires_an_observation_of_the_first() {
        let mut checkpoint = build_pending_checkpoint();
        let mut update = CheckpointUpdate { outside: Some("publish".into()), ..CheckpointUpdate::default() };
        let result = apply_checkpoint_update("export", &mut checkpoint, &update);
        assert!(matches!(result, Err(ContractsError::UnobservedAction { .. })));

        update.observed = Some("succeeded".into());
        apply_checkpoint_update("export", &mut checkpoint, &update).unwrap();
        assert_eq!(checkpoint.observed, ["deploy: succeeded"]);
        assert_eq!(checkpoint.external_action.as_deref(), Some("publish"));
        assert_eq!(checkpoint.stage.as_deref(), Some("release"));
    }

    #[test]
    fn next_run_retains_the_external_action_and_resets_the_stage() {
        let previous_run =
            ContractRun { checkpoint: build_pending_checkpoint(), ..create_next_run(None, "old".into()) };
        let run = create_next_run(Some(&previous_run), "new".into());
        assert_eq!(run.number, 2);
        assert_eq!(run.checkpoint.external_action.as_deref(), Some("deploy"));
        assert_eq!(run.checkpoint.stage, None);
    }
}
