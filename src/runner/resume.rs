//! Starts or resumes a job: opens or creates its worktree, and commits the edits of a user or of a killed run.

use super::error::{Result, RunnerError};
use super::halt::PhaseResult;
use super::job_branch::{commit_worktree, merge_into_worktree, merge_remote_branch};
use super::job_context::JobContext;
use super::scripts::{clean_worktree, run_script};
use super::target_repo::BaseTip;
use super::uncommitted::list_uncommitted_signatures;
use super::worktree::Worktree;
use crate::ci::PullRequestState;
use crate::config::ContractStatus;
use crate::contracts;
use crate::i18n::tr;
use crate::state::{JobPhase, JobStatus, RunnerJob, State};
use crate::workspace::Workspace;

pub fn resume_job(context: &mut JobContext<'_>, tip: &BaseTip, selected_phases: &[JobPhase]) -> PhaseResult<Worktree> {
    context.job.status = JobStatus::Running;
    context.job.reason = None;
    context.job.is_merged = false;
    let worktree = match Worktree::find_for_contract(context.target, &context.job.contract)? {
        Some(worktree) => worktree,
        None => create_worktree(context, tip)?,
    };
    context.event_log.log_note(tr!(
        "Working on `{}` in {}, on the branch {}.",
        context.job.contract,
        context.format_worktree_path(),
        context.job.branch
    ));
    if context.job.is_awaiting_approval {
        import_user_approvals(&mut context.job, &worktree)?;
    }
    invalidate_stale_phases(context, tip, selected_phases)?;
    commit_worktree(context, &worktree)?;
    if context.target.is_job_merged(&context.job, tip)? {
        context.event_log.log_note(tr!("A user merged the job's branch. The runner will close the contract."));
        context.job.is_merged_by_user = true;
        context.job.changes_code = false;
        context.job.pull_request = None;
        context.job.passed_trees.clear();
        merge_into_worktree(context, &worktree, &tip.commit, &context.target.base_branch, true)?;
    }
    merge_remote_branch(context, &worktree)?;
    if !context.job.is_set_up {
        set_up_worktree(context, &worktree)?;
    }
    Ok(worktree)
}

/// Imports the approvals that a user recorded while `job` was waiting, and resets its fix attempts.
fn import_user_approvals(job: &mut RunnerJob, worktree: &Worktree) -> Result<()> {
    job.is_awaiting_approval = false;
    job.approved.extend(State::from_repo(&worktree.repo).load_approved_fingerprints(Some(&job.branch))?);
    job.feedback = None;
    job.fix_passes = 0;
    Ok(())
}

/// Discards the passes of `selected_phases`, and those that depend on changed requirements or on the push setting.
fn invalidate_stale_phases(context: &mut JobContext<'_>, tip: &BaseTip, selected_phases: &[JobPhase]) -> Result<()> {
    let requirements_digest = tip.compute_requirements_digest(&context.job.contract)?;
    let is_push_enabled = context.target.gh.is_some();
    let job = &mut context.job;
    if job.terms_digest != requirements_digest {
        job.terms_digest = requirements_digest;
        job.passed_trees.clear();
    }
    if job.is_push_enabled != is_push_enabled {
        job.is_push_enabled = is_push_enabled;
        job.passed_trees.retain(|phase, _| matches!(phase, JobPhase::Gate | JobPhase::Review | JobPhase::E2e));
    }
    job.passed_trees.retain(|phase, _| !selected_phases.contains(phase));
    if selected_phases.contains(&JobPhase::Implement) {
        job.is_implemented = false;
    }
    context.save_job()
}

fn create_worktree(context: &mut JobContext<'_>, tip: &BaseTip) -> Result<Worktree> {
    let target = context.target;
    let branch = &context.job.branch;
    if context.job.pull_request.is_none()
        && let Some(gh) = &target.gh
        && let Some((pull_request, PullRequestState::Closed | PullRequestState::Merged)) =
            gh.find_pull_request(branch, &target.base_branch)?
        && target.repo.query_remote_commit(branch)?.is_some()
    {
        return Err(RunnerError::PullRequestClosed { url: pull_request.url, branch: branch.clone() });
    }
    let worktree = Worktree::create_for_job(target, &context.job, tip)?;
    let has_job_commits = worktree.repo.has_commit_message_line(&context.format_commit_trailer(), &tip.commit)?;
    let job = &mut context.job;
    if has_job_commits {
        // If the job was never set up here, its commits come from a run on another machine.
        job.is_implemented |= !job.is_set_up;
        job.is_set_up = false;
    } else {
        let RunnerJob { contract, branch, base, usage: spent, .. } = std::mem::take(job);
        *job = RunnerJob { contract, branch, base, usage: spent, ..RunnerJob::default() };
    }
    Ok(worktree)
}

/// Runs the `setup` command and starts the contract.
fn set_up_worktree(context: &mut JobContext<'_>, worktree: &Worktree) -> Result<()> {
    let id = &context.job.contract;
    if let Some(script) = &context.settings.setup {
        let earlier_signatures = list_uncommitted_signatures(worktree)?;
        if let Some(failure) = run_script(context, worktree, script, context.settings.timeout.0)? {
            return Err(RunnerError::SetupFailed(failure));
        }
        clean_worktree(context, worktree)?;
        let setup_signatures = &list_uncommitted_signatures(worktree)? - &earlier_signatures;
        context.target.state.write_setup_signatures(context.lock, id, setup_signatures)?;
    }
    let workspace = Workspace::from_repo(&worktree.repo)?;
    if !context.job.is_implemented && contracts::get_contract_record(&workspace, id)?.status == ContractStatus::Planned
    {
        contracts::start_contract(&workspace, id)?;
    }
    context.job.is_set_up = true;
    context.save_job()
}
