//! Workers claim, release and submit the tasks of a run. A submitted task is a candidate until the gate accepts it.

use super::runs::{ContractRunRecord, require_no_pending_action, sanitize_text, update_contract_run};
use super::task_state::{TaskState, TaskStatus, list_task_states};
use super::tasks::complete_tasks;
use super::{ContractsError, Result};
use crate::analysis::contract_selection;
use crate::config::{Contract, ContractStatus, catalog};
use crate::gate::{self, CheckOptions};
use crate::report::{FindingId, Report};
use crate::state::{ClaimState, ContractRun, State, TaskClaim};
use crate::util::text::find_closest_match;
use crate::verify::ProgressListener;
use crate::workspace::Workspace;

/// Findings that do not prevent accepting one task, because the remaining tasks may resolve them.
const CONTRACT_COMPLETION_FINDING_IDS: [FindingId; 3] =
    [catalog::CONTRACT_TASK_OPEN, catalog::CONTRACT_OUTPUT_MISSING, catalog::CONTRACT_GATE_OPEN];

/// Whether two scopes may match the same path. The comparison is conservative: a pattern is treated as matching every
/// path that starts with its literal prefix.
pub fn can_scopes_overlap(left_scope: &[String], right_scope: &[String]) -> bool {
    let left_prefixes = list_scope_prefixes(left_scope);
    let right_prefixes = list_scope_prefixes(right_scope);
    left_prefixes
        .iter()
        .any(|left| right_prefixes.iter().any(|right| left.starts_with(right) || right.starts_with(left)))
}

/// Ignores negated patterns. A scope with no other pattern has the empty prefix, which matches every path.
fn list_scope_prefixes(scope: &[String]) -> Vec<String> {
    let prefixes: Vec<String> = scope
        .iter()
        .filter(|pattern| !pattern.starts_with('!'))
        .map(|pattern| extract_literal_prefix(pattern))
        .collect();
    if prefixes.is_empty() { vec![String::new()] } else { prefixes }
}

fn extract_literal_prefix(pattern: &str) -> String {
    let pattern = pattern.replace('\\', "/").to_lowercase();
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    match pattern.find(['*', '?', '[', '{']) {
        Some(wildcard_offset) => pattern[..wildcard_offset].to_owned(),
        None if matches!(pattern, "" | ".") => String::new(),
        None => format!("{}/", pattern.trim_end_matches('/')),
    }
}

fn find_task(contract: &Contract, run: &ContractRun, task_id: &str) -> Result<TaskState> {
    let mut tasks = list_task_states(contract, &run.claims);
    match tasks.iter().position(|task| task.id.eq_ignore_ascii_case(task_id)) {
        Some(index) => Ok(tasks.swap_remove(index)),
        None => Err(ContractsError::UnknownTaskId {
            id: contract.id.clone(),
            task_id: task_id.into(),
            suggestion: find_closest_match(task_id, tasks.iter().map(|task| task.id.as_str())).map(str::to_owned),
        }),
    }
}

/// Returns the claim on `task_id`, unless it is missing or already accepted.
fn find_open_claim<'r>(contract: &Contract, run: &'r mut ContractRun, task_id: &str) -> Result<&'r mut TaskClaim> {
    let task = find_task(contract, run, task_id)?;
    let claim = run.claims.iter_mut().find(|claim| claim.task == task.id && claim.state != ClaimState::Accepted);
    claim.ok_or(ContractsError::TaskNotClaimed { task_id: task.id, status: task.status })
}

/// Returns the canonical id of `requested_task_id` if that task is ready. Without it, selects the first ready task.
fn select_ready_task(contract: &Contract, run: &ContractRun, requested_task_id: Option<&str>) -> Result<String> {
    let task = match requested_task_id {
        Some(task_id) => find_task(contract, run, task_id)?,
        None => list_task_states(contract, &run.claims)
            .into_iter()
            .find(|task| task.status == TaskStatus::Ready)
            .ok_or_else(|| ContractsError::NoReadyTask { id: contract.id.clone() })?,
    };
    match task.status {
        TaskStatus::Ready => Ok(task.id),
        TaskStatus::Waiting => Err(ContractsError::TaskWaiting { task_id: task.id, predecessors: task.waits_for }),
        status => Err(ContractsError::TaskNotReady { id: contract.id.clone(), task_id: task.id, status }),
    }
}

fn get_worktree_path(workspace: &Workspace) -> String {
    workspace.get_repo().get_root().to_string_lossy().into_owned()
}

/// Returns the claims on every contract that is active in this working tree, except `excluded_contract_id`.
fn list_other_claims(
    workspace: &Workspace,
    shared_state: &State,
    excluded_contract_id: &str,
) -> Result<Vec<TaskClaim>> {
    let mut claims = Vec::new();
    for id in shared_state.list_contracts_with_runs() {
        if id == excluded_contract_id {
            continue;
        }
        let contract = contract_selection::load_contract(workspace.get_files(), workspace.get_layout(), &id)?;
        if contract.is_some_and(|contract| contract.status == ContractStatus::Active)
            && let Some(latest_run) = shared_state.load_runs(&id)?.pop()
        {
            claims.extend(latest_run.claims);
        }
    }
    Ok(claims)
}

/// Claims `task_id` for `worker`. `task_id` defaults to the first ready task, and an empty `scope` to the contract's.
pub fn claim_task(
    workspace: &Workspace,
    id: &str,
    task_id: Option<&str>,
    worker: &str,
    scope: &[String],
) -> Result<ContractRunRecord> {
    let contract = workspace.load_contract(id)?;
    if contract.status != ContractStatus::Active {
        return Err(ContractsError::NotActive { id: id.into(), status: contract.status });
    }
    let worker = sanitize_text(worker);
    let worktree = get_worktree_path(workspace);
    let scope = match &contract.scope {
        Some(contract_scope) if scope.is_empty() => contract_scope.sources.clone(),
        _ => scope.to_vec(),
    };
    update_contract_run(workspace, &contract, |run, shared_state| {
        require_no_pending_action(id, &run.checkpoint)?;
        let task_id = select_ready_task(&contract, run, task_id)?;
        let other_claims = list_other_claims(workspace, shared_state, id)?;
        let conflicting_claim = run.claims.iter().chain(&other_claims).find(|claim| {
            claim.state != ClaimState::Accepted
                && claim.worker != worker
                && claim.worktree == worktree
                && can_scopes_overlap(&scope, &claim.scope)
        });
        if let Some(claim) = conflicting_claim {
            return Err(ContractsError::ScopeConflict { worker: claim.worker.clone(), task_id: claim.task.clone() });
        }
        run.claims.push(TaskClaim {
            task: task_id,
            worker,
            worktree,
            scope,
            state: ClaimState::Claimed,
            summary: None,
        });
        Ok(())
    })
}

pub fn release_task(workspace: &Workspace, id: &str, task_id: &str) -> Result<ContractRunRecord> {
    let contract = workspace.load_contract(id)?;
    update_contract_run(workspace, &contract, |run, _| {
        let canonical_task_id = find_open_claim(&contract, run, task_id)?.task.clone();
        run.claims.retain(|claim| claim.task != canonical_task_id);
        Ok(())
    })
}

/// Makes the task a candidate and runs the gate. Returns the report, and whether the task was accepted. Only an
/// accepted task is marked complete.
pub fn submit_task(
    workspace: &Workspace,
    id: &str,
    task_id: &str,
    summary: &str,
    options: CheckOptions,
    listener: &dyn ProgressListener,
) -> Result<(Report, bool)> {
    let contract = workspace.load_contract(id)?;
    let mut task_index = 0;
    update_contract_run(workspace, &contract, |run, _| {
        task_index = find_task(&contract, run, task_id)?.index;
        let claim = find_open_claim(&contract, run, task_id)?;
        if claim.worktree != get_worktree_path(workspace) {
            return Err(ContractsError::WrongWorktree { task_id: task_id.into(), worktree: claim.worktree.clone() });
        }
        claim.state = ClaimState::Candidate;
        claim.summary = Some(sanitize_text(summary));
        Ok(())
    })?;
    let options = CheckOptions { contract: Some(contract.id.clone()), ..options };
    let mut report = gate::check_repository(workspace.get_repo(), &options, listener)?;
    report.findings.retain(|finding| !CONTRACT_COMPLETION_FINDING_IDS.contains(&finding.rule));
    if !report.touches_code {
        return Err(ContractsError::NoCodeChange);
    }
    let is_accepted = !report.compute_verdict().is_failure(options.strict);
    if is_accepted {
        complete_tasks(workspace, &contract, &[task_index])?;
        update_contract_run(workspace, &contract, |run, _| {
            find_open_claim(&contract, run, task_id)?.state = ClaimState::Accepted;
            Ok(())
        })?;
    }
    Ok((report, is_accepted))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn can_patterns_overlap(left_pattern: &str, right_pattern: &str) -> bool {
        can_scopes_overlap(&[left_pattern.into()], &[right_pattern.into()])
    }

    #[test]
    fn directory_overlaps_its_descendants_but_not_a_sibling_with_the_same_prefix() {
        assert!(can_patterns_overlap("./SRC", "src/api/*.rs"));
        assert!(!can_patterns_overlap("src/api", "src/api-docs"));
    }

    #[test]
    fn scope_without_a_literal_prefix_overlaps_every_scope() {
        assert!(can_patterns_overlap("**/*.md", "src"));
        assert!(can_patterns_overlap("!docs", "src"));
        assert!(can_scopes_overlap(&[], &["src".into()]));
    }
}
