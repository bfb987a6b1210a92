//! Selects the contracts whose jobs the daemon starts next.

use std::collections::{HashMap, HashSet};

use crate::config::{Contract, ContractStatus};
use crate::contracts::{self, can_scopes_overlap};
use crate::runner::error::Result;
use crate::runner::target_repo::{BaseTip, TargetRepo, format_job_lock_name};
use crate::state::{JobPhase, JobStatus, RunnerJob};
use crate::workspace::Workspace;

#[derive(Default)]
pub struct SchedulerInput<'a> {
    pub max_job_count: usize,
    /// Whether to retry the merge of jobs that passed every check but that GitHub blocked.
    pub retries_ready_jobs: bool,
    /// The contracts for which the daemon has a child process.
    pub spawned_ids: HashSet<&'a str>,
    /// The contracts that must not start, because their jobs crashed repeatedly.
    pub excluded_ids: HashSet<&'a str>,
}

/// Returns the ids of the contracts to start: resumable jobs first, then ready contracts in priority order.
///
/// Contracts whose scopes can overlap never run concurrently.
pub fn select_runnable_contracts(target: &TargetRepo, input: &SchedulerInput<'_>) -> Result<Vec<String>> {
    let tip = target.load_base_tip()?;
    let jobs = target.state.list_jobs();
    let (contracts, board) = contracts::load_board(&Workspace::from_snapshot(tip.files.clone())?)?;
    let unfinished_jobs: HashMap<&str, &RunnerJob> =
        jobs.iter().filter(|job| job.status != JobStatus::Done).map(|job| (job.contract.as_str(), job)).collect();

    let mut running_contracts = Vec::new();
    let mut candidates = Vec::new();
    for contract in &contracts {
        let id = contract.id.as_str();
        let job = unfinished_jobs.get(id);
        // The lock also detects a `harness run` that a user started.
        if input.spawned_ids.contains(id) || (job.is_some() && target.state.is_locked(&format_job_lock_name(id))) {
            running_contracts.push(contract);
        } else if job.is_some_and(|job| should_resume_job(target, &tip, contract, job, input.retries_ready_jobs)) {
            candidates.push(contract);
        }
    }
    let contracts_by_id: HashMap<&str, &Contract> =
        contracts.iter().map(|contract| (contract.id.as_str(), contract)).collect();
    let new_ids = board.ready.iter().map(|entry| entry.id.as_str());
    let new_ids = new_ids.filter(|id| !unfinished_jobs.contains_key(id) && !input.spawned_ids.contains(id));
    candidates.extend(new_ids.filter_map(|id| contracts_by_id.get(id)));

    let mut selected_ids = Vec::new();
    for candidate in candidates {
        if running_contracts.len() < input.max_job_count
            && !input.excluded_ids.contains(candidate.id.as_str())
            && !running_contracts.iter().any(|running| can_scopes_overlap(get_scope(candidate), get_scope(running)))
        {
            running_contracts.push(candidate);
            selected_ids.push(candidate.id.clone());
        }
    }
    Ok(selected_ids)
}

fn should_resume_job(
    target: &TargetRepo,
    tip: &BaseTip,
    contract: &Contract,
    job: &RunnerJob,
    retries_ready_jobs: bool,
) -> bool {
    let has_other_base = !job.base.is_empty() && job.base != target.base_branch;
    if has_other_base || matches!(contract.status, ContractStatus::Blocked | ContractStatus::Dropped) {
        return false;
    }
    let is_contract_done = contract.status == ContractStatus::Done;
    match job.status {
        JobStatus::Running | JobStatus::Paused => true,
        JobStatus::Failed => is_contract_done && job.phase != JobPhase::Close,
        JobStatus::Ready if target.is_merge_enabled && retries_ready_jobs => true,
        // An unreadable pull request must not prevent other jobs from starting.
        _ => is_contract_done || target.is_job_merged(job, tip).unwrap_or(false),
    }
}

fn get_scope(contract: &Contract) -> &[String] {
    contract.scope.as_ref().map_or(&[], |scope| &scope.sources)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::options::RunnerOptions;
    use crate::runner::test_project::TestProject;

    const DISJOINT_CONTRACTS: &[(&str, &str)] = &[("a", "scope: [a/]"), ("b", "scope: [b/]"), ("c", "scope: [c/]")];

    fn build_input(max_job_count: usize) -> SchedulerInput<'static> {
        SchedulerInput { max_job_count, ..SchedulerInput::default() }
    }

    fn select_ids(project: &TestProject, input: &SchedulerInput<'_>) -> Vec<String> {
        let target = project.open_target(&RunnerOptions { merge: true, ..RunnerOptions::default() });
        select_runnable_contracts(&target, input).unwrap()
    }

    #[test]
    fn spawned_jobs_count_toward_job_limit() {
        let project = TestProject::new("", DISJOINT_CONTRACTS);
        assert_eq!(select_ids(&project, &build_input(2)), ["a", "b"]);
        assert_eq!(select_ids(&project, &SchedulerInput { spawned_ids: ["a"].into(), ..build_input(2) }), ["b"]);
    }

    #[test]
    fn overlapping_scope_and_unfinished_dependency_prevent_start() {
        let contracts =
            [("a", "scope: [a/]"), ("b", "scope: [a/b/]"), ("c", "scope: [c/]\ndepends_on: [a]"), ("d", "scope: [d/]")];
        assert_eq!(select_ids(&TestProject::new("", &contracts), &build_input(4)), ["a", "d"]);
    }

    #[test]
    fn interrupted_job_starts_before_new_contracts_and_waiting_job_does_not_start() {
        let project = TestProject::new("", DISJOINT_CONTRACTS);
        project.store_job("a", JobStatus::Waiting);
        project.store_job("c", JobStatus::Running);
        assert_eq!(select_ids(&project, &build_input(3)), ["c", "b"]);
    }

    #[test]
    fn job_locked_by_another_process_occupies_slot() {
        let project = TestProject::new("", DISJOINT_CONTRACTS);
        project.store_job("a", JobStatus::Running);
        let _job_lock = project.open_target(&RunnerOptions::default()).try_acquire_job_lock("a").unwrap();
        assert_eq!(select_ids(&project, &build_input(2)), ["b"]);
    }

    #[test]
    fn ready_job_starts_only_when_retries_are_enabled_and_excluded_job_never_starts() {
        let project = TestProject::new("", DISJOINT_CONTRACTS);
        project.store_job("a", JobStatus::Ready);
        let input = SchedulerInput { excluded_ids: ["b"].into(), ..build_input(3) };
        assert_eq!(select_ids(&project, &input), ["c"]);
        assert_eq!(select_ids(&project, &SchedulerInput { retries_ready_jobs: true, ..input }), ["a", "c"]);
    }
}
