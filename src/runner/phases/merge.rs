//! The `merge` phase: merges the pull request, or fast-forwards the local base branch.

use super::merge_check::check_merge_preconditions;
use crate::ci::{GhClient, PullRequest, PullRequestState};
use crate::config::runner::RunnerSettings;
use crate::i18n::tr;
use crate::runner::halt::{PhaseResult, halt_as_ready, halt_for_user};
use crate::runner::job_context::JobContext;
use crate::runner::worktree::Worktree;
use crate::state::JobPhase;
use crate::util::choice::format_enum_value;

pub fn run_merge_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    let target = context.target;
    if !target.is_merge_enabled {
        let source = match context.get_pull_request() {
            Some((_, pull_request)) => pull_request.url,
            None => context.job.branch.clone(),
        };
        return halt_as_ready(tr!("All checks passed. Merge {source}, or run the job again with --merge.", source));
    }
    let _merge_lock = target.acquire_lock("merge")?;
    if !check_merge_preconditions(context, worktree)? {
        return Ok(());
    }
    let head_commit = worktree.resolve_head()?;
    // A commit that was added while this run waited for the lock has not been checked.
    if context.job.passed_trees.get(&JobPhase::Gate) != Some(&target.resolve_tree_id(&head_commit)?) {
        return Ok(());
    }
    context.event_log.log_note(tr!("Merging into {}.", target.base_branch));
    if let Some((gh, pull_request)) = context.get_pull_request() {
        merge_pull_request(gh, &pull_request, &head_commit, context.settings)?;
    } else {
        let merge_base = context.job.merge_base.as_deref().unwrap_or_default();
        if let Err(error) = target.repo.fast_forward_branch(&target.base_branch, merge_base, &head_commit) {
            return halt_for_user(error.to_string());
        }
    }
    context.job.is_merged = true;
    Ok(context.save_job()?)
}

fn merge_pull_request(
    gh: &GhClient,
    pull_request: &PullRequest,
    head_commit: &str,
    settings: &RunnerSettings,
) -> PhaseResult {
    if !settings.label.is_empty() {
        gh.add_label(pull_request, &settings.label)?;
    }
    gh.merge_pull_request(pull_request, &format_enum_value(&settings.merge_method), head_commit)?;
    if gh.get_status(pull_request)?.state != PullRequestState::Merged {
        return halt_as_ready(tr!("{} is in the merge queue. Run the job again after it is merged.", pull_request.url));
    }
    Ok(())
}
