//! The `close` phase: confirms that the contract is done on the base branch, and removes the job's worktree.

use std::path::Path;

use crate::ci::PullRequestState;
use crate::config::STATE_DIR;
use crate::i18n::tr;
use crate::process::check_interrupt;
use crate::runner::checkout::remove_checkout;
use crate::runner::error::Result;
use crate::runner::fidelity::compare_with_spec;
use crate::runner::halt::{PhaseResult, halt_for_user};
use crate::runner::job_branch::log_moved_paths;
use crate::runner::job_context::JobContext;
use crate::runner::uncommitted::{clear_uncommitted_files, has_unpublished_submodule_work};
use crate::runner::worktree::Worktree;
use crate::util::text::{format_count, format_diagnostic};

pub fn run_close_phase(context: &JobContext<'_>) -> PhaseResult {
    let tip = context.target.load_base_tip()?;
    let id = &context.job.contract;
    let base_ref = context.target.get_base_ref();
    if !tip.is_contract_done(id)? {
        return halt_for_user(tr!(
            "`{id}` is merged, but its status on {base_ref} is not `done`. Close the contract on that branch.",
            id,
            base_ref
        ));
    }
    context.event_log.log_note(tr!("`{id}` is done on {base_ref}.", id, base_ref));
    remove_checkout(context)?;
    let Some(worktree) = Worktree::find_for_contract(context.target, id)? else { return Ok(()) };
    run_fidelity_review_if_due(context, &worktree)?;
    if is_worktree_removable(context, &worktree, &tip.commit)? {
        remove_worktree(context, &worktree)?;
    } else {
        let directory = context.format_worktree_path();
        context.event_log.log_note(tr!("Keeping {directory}, because it may contain unmerged work.", directory));
    }
    Ok(())
}

/// Queues the contract for the fidelity review, and runs the review if `fidelity_every` contracts are queued.
fn run_fidelity_review_if_due(context: &JobContext<'_>, worktree: &Worktree) -> Result<()> {
    let JobContext { target, settings, job, event_log, .. } = context;
    if settings.fidelity_every == 0 {
        return Ok(());
    }
    let queued_ids = target.state.update_unreviewed_contracts(|ids| {
        if !ids.contains(&job.contract) {
            ids.push(job.contract.clone());
        }
    })?;
    if queued_ids.len() < settings.fidelity_every {
        return Ok(());
    }
    match compare_with_spec(&target.repo, worktree.get_root(), &queued_ids, settings, event_log) {
        Ok(proposals) => {
            target.state.update_unreviewed_contracts(|ids| ids.retain(|id| !queued_ids.contains(id)))?;
            event_log.log_note(tr!(
                "The fidelity review created {} for `harness spec review`.",
                format_count(proposals.len(), tr!("proposal"))
            ));
        }
        // The work is already merged, so a failure only postpones the review until the next job closes.
        Err(error) => event_log.log_note(tr!("The fidelity review failed: {}", format_diagnostic(&error))),
    }
    Ok(check_interrupt()?)
}

fn is_worktree_removable(context: &JobContext<'_>, worktree: &Worktree, base_commit: &str) -> Result<bool> {
    let head_commit = worktree.resolve_head()?;
    let is_merged = context.target.repo.contains_commit_changes(base_commit, &head_commit)?
        || is_merged_by_pull_request(context, &head_commit);
    Ok(is_merged
        && worktree.repo.get_current_branch()?.as_ref() == Some(&context.job.branch)
        && worktree.repo.is_clean()?
        && !has_unpublished_submodule_work(&worktree.repo)?)
}

fn is_merged_by_pull_request(context: &JobContext<'_>, head_commit: &str) -> bool {
    let Some((gh, pull_request)) = context.get_pull_request() else { return false };
    gh.get_status(&pull_request)
        .is_ok_and(|status| status.state == PullRequestState::Merged && status.head_ref_oid == head_commit)
}

fn remove_worktree(context: &JobContext<'_>, worktree: &Worktree) -> Result<()> {
    let target = context.target;
    let setup_signatures = target.state.read_setup_signatures(&context.job.contract)?;
    let mut moved_paths = clear_uncommitted_files(worktree, &setup_signatures)?;
    moved_paths.retain(|path| path != Path::new(STATE_DIR));
    log_moved_paths(context, worktree, &moved_paths);
    let _git_lock = target.acquire_lock("git")?;
    target.repo.remove_worktree(worktree.get_root())?;
    Ok(target.repo.delete_branch(&context.job.branch)?)
}
