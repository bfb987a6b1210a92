//! Runs the phases of a job in order.
//!
//! The next phase is derived from the phases that the branch's tree has passed, so a run can resume after stopping at
//! any point.

use std::time::Duration;

use jiff::Timestamp;

use super::error::{Result, RunnerError};
use super::event_log::{EventLog, EventLogCallback};
use super::fix_history::FixHistory;
use super::halt::{HaltReason, PhaseResult, halt_as_ready, halt_for_user};
use super::job_branch::commit_worktree;
use super::job_context::JobContext;
use super::options::{RunnerOptions, validate_settings};
use super::phase_outcome::is_approvable;
use super::phases::{run_close_phase, run_phase};
use super::pull_request::publish_draft_if_approvable;
use super::resume::resume_job;
use super::summary::JobSummary;
use super::target_repo::{BaseTip, TargetRepo};
use super::worktree::Worktree;
use crate::analysis::contract_selection::build_unknown_contract_error;
use crate::config::{Contract, ContractStatus};
use crate::i18n::tr;
use crate::process::{check_interrupt, sleep_unless_interrupted, withhold_variables_from_shells};
use crate::redact::Redacted;
use crate::repo::Repo;
use crate::state::names::format_event_log_name;
use crate::state::{JobPhase, JobStatus, RunnerJob};
use crate::util::choice::format_enum_value;
use crate::util::text::format_diagnostic;
use crate::workspace::{Workspace, WorkspaceError};

/// The phases that a tree must pass before it is merged, in order.
const CHECK_PHASES: [JobPhase; 6] =
    [JobPhase::Gate, JobPhase::Review, JobPhase::PreparePr, JobPhase::Ci, JobPhase::E2e, JobPhase::MergeCheck];
/// The time to wait for an interrupt after an error, because the signal may reach a child process first.
const INTERRUPT_DELIVERY_TIMEOUT: Duration = Duration::from_millis(200);
const MAX_REASON_LENGTH: usize = 8000;

/// Runs the job of the contract `id` until it is done or halts.
///
/// If `selected_phases` is not empty, only those phases run, even if they have already passed.
pub fn run_job(
    repo: &Repo,
    id: &str,
    options: &RunnerOptions,
    selected_phases: &[JobPhase],
    on_entry: EventLogCallback<'_>,
) -> Result<JobSummary> {
    withhold_variables_from_shells();
    run_job_in_target(&TargetRepo::from_options(repo, options)?, id, options, selected_phases, on_entry)
}

pub fn run_job_in_target(
    target: &TargetRepo,
    id: &str,
    options: &RunnerOptions,
    selected_phases: &[JobPhase],
    on_entry: EventLogCallback<'_>,
) -> Result<JobSummary> {
    loop {
        if let Some(summary) = try_run_job(target, id, options, selected_phases, on_entry)? {
            return Ok(summary);
        }
    }
}

/// Returns `None` if the job must restart with the current tip of the base branch.
fn try_run_job(
    target: &TargetRepo,
    id: &str,
    options: &RunnerOptions,
    selected_phases: &[JobPhase],
    on_entry: EventLogCallback<'_>,
) -> Result<Option<JobSummary>> {
    let tip = target.load_base_tip()?;
    let contract = load_runnable_contract(target, &tip, id)?;
    let Some(lock) = target.try_acquire_job_lock(id)? else {
        return Err(RunnerError::JobLocked { id: id.to_owned() });
    };
    let job = load_or_create_job(target, id, &contract)?;
    if job.status == JobStatus::Done {
        return Ok(Some(job.into()));
    }
    if job.base != target.base_branch {
        return Err(RunnerError::BaseBranchMismatch { id: id.to_owned(), base_branch: job.base });
    }
    let mut settings = options.override_settings(&tip.config.runner);
    if options.max_tokens.is_none() {
        settings.max_tokens = [settings.max_tokens, contract.budget.tokens].into_iter().flatten().min();
    }
    validate_settings(&settings)?;

    let log_file = target.state.open_log(&format_event_log_name(id))?;
    let event_log = EventLog { on_entry, log_file: Some(&log_file), phase: None };
    let mut context = JobContext {
        target,
        contract: &contract,
        settings: &settings,
        job,
        event_log,
        lock: &lock,
        fix_history: FixHistory::default(),
        is_halted_for_review: false,
    };
    let (status, reason) = match run_phases(&mut context, &tip, selected_phases) {
        Ok(()) => (JobStatus::Done, None),
        Err(HaltReason::Restart) => return Ok(None),
        Err(HaltReason::Status { status, message }) => (status, Some(message)),
        // An interrupted job keeps its status, as a killed one does, so that the daemon resumes it.
        Err(HaltReason::Error(_)) if sleep_unless_interrupted(INTERRUPT_DELIVERY_TIMEOUT).is_err() => {
            (context.job.status, Some(tr!("The job was interrupted. Run it again to resume.").into()))
        }
        Err(HaltReason::Error(error)) => (JobStatus::Failed, Some(format_diagnostic(&error))),
    };
    let mut job = context.job;
    job.status = status;
    job.reason = reason.map(|reason| Redacted::new(&reason).into());
    if let Some(reason) = &job.reason {
        context.event_log.log_note(reason);
    }
    job.updated = Timestamp::now();
    target.state.store_job(&lock, &job)?;
    Ok(Some(job.into()))
}

fn load_runnable_contract(target: &TargetRepo, tip: &BaseTip, id: &str) -> Result<Contract> {
    let base_ref = target.get_base_ref();
    let Some(contract) = tip.load_contract(id)? else {
        if Workspace::from_repo(&target.repo)?.has_contract(id) {
            return Err(RunnerError::ContractNotOnBase { id: id.to_owned(), base_ref, is_remote: target.gh.is_some() });
        }
        return Err(WorkspaceError::from(build_unknown_contract_error(&tip.files, &tip.config.layout, id)).into());
    };
    if matches!(contract.status, ContractStatus::Blocked | ContractStatus::Dropped) {
        return Err(RunnerError::ContractNotRunnable { id: id.to_owned(), status: contract.status });
    }
    if contract.branch.as_ref() == Some(&target.base_branch) {
        return Err(RunnerError::ContractBranchIsBase { id: id.to_owned() });
    }
    if !contract.status.is_closed() {
        for dependency in &contract.depends_on {
            if !tip.is_contract_done(dependency)? {
                let dependency = dependency.clone();
                return Err(RunnerError::DependencyNotDone { id: id.to_owned(), dependency, base_ref });
            }
        }
    }
    Ok(contract)
}

/// Creates a new job if none is stored, or if the stored job is done and its contract was reopened.
fn load_or_create_job(target: &TargetRepo, id: &str, contract: &Contract) -> Result<RunnerJob> {
    let is_closed = contract.status.is_closed();
    let mut job = match target.state.load_job(id)? {
        Some(job) if job.status != JobStatus::Done || is_closed => job,
        None if is_closed => return Err(RunnerError::ContractAlreadyDone { id: id.to_owned() }),
        _ => RunnerJob { contract: id.to_owned(), ..RunnerJob::default() },
    };
    if job.branch.is_empty() {
        job.branch = contract.branch.clone().unwrap_or_else(|| format!("task/{id}"));
        job.base = target.base_branch.clone();
    }
    Ok(job)
}

fn run_phases(context: &mut JobContext<'_>, tip: &BaseTip, selected_phases: &[JobPhase]) -> PhaseResult {
    if !context.contract.status.is_closed() {
        let worktree = resume_job(context, tip, selected_phases)?;
        while !context.job.is_merged {
            commit_worktree(context, &worktree)?;
            let phase = select_next_phase(context, &worktree)?;
            enter_phase(context, phase, selected_phases)?;
            match run_phase(context, &worktree, phase) {
                Err(HaltReason::Status { status: JobStatus::Waiting, message }) => {
                    return escalate_to_user(context, &worktree, &message);
                }
                result => result?,
            }
        }
    }
    enter_phase(context, JobPhase::Close, selected_phases)?;
    run_close_phase(context)
}

/// Makes `phase` the current phase, or halts the job if `selected_phases` excludes it.
fn enter_phase(context: &mut JobContext<'_>, phase: JobPhase, selected_phases: &[JobPhase]) -> PhaseResult {
    if !selected_phases.is_empty() && !selected_phases.contains(&phase) {
        context.job.phase = phase;
        return halt_as_ready(tr!("The next phase is `{}`.", format_enum_value(&phase)));
    }
    check_interrupt()?;
    context.job.phase = phase;
    context.event_log.phase = Some(phase);
    Ok(context.save_job()?)
}

fn select_next_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> Result<JobPhase> {
    let merge_base = worktree.repo.find_merge_base(&context.target.get_base_ref())?;
    let job = &mut context.job;
    // The same tree has a different diff against a different merge base, so earlier passes are invalid.
    if job.merge_base != merge_base {
        job.merge_base = merge_base;
        job.passed_trees.clear();
    }
    let tree_id = worktree.resolve_head_tree()?;
    if !job.is_implemented {
        return Ok(JobPhase::Implement);
    }
    if job.feedback.is_some() {
        return Ok(JobPhase::Fix);
    }
    let pending_phase = CHECK_PHASES.into_iter().find(|phase| job.passed_trees.get(phase) != Some(&tree_id));
    Ok(pending_phase.unwrap_or(JobPhase::Merge))
}

/// Prepares the worktree for a user's review and approval, and halts with `message` and the next step.
fn escalate_to_user(context: &mut JobContext<'_>, worktree: &Worktree, message: &str) -> PhaseResult {
    worktree.clear_state()?;
    context.job.is_awaiting_approval = true;
    context.job.status = JobStatus::Waiting;
    context.job.reason = Some(Redacted::new(message).into());
    publish_draft_if_approvable(context, worktree)?;
    let directory = context.format_worktree_path();
    let id = &context.job.contract;
    let next_step = if is_approvable(context) {
        tr!(
            "If the change is correct, run `harness verify` and `harness approve` in {directory}. Otherwise, fix it there. Then run `harness run {id}`.",
            directory,
            id
        )
    } else {
        tr!("The job's worktree is {directory}. Fix the problem, then run `harness run {id}`.", directory, id)
    };
    halt_for_user(format!("{}\n\n{next_step}", Redacted::new(message.trim_end()).truncate(MAX_REASON_LENGTH)))
}
