//! The `merge-check` phase: checks that the branch is up to date and that GitHub permits the merge.

use crate::i18n::tr;
use crate::runner::halt::{PhaseResult, halt_as_ready, halt_for_user};
use crate::runner::job_branch::merge_base_branch;
use crate::runner::job_context::JobContext;
use crate::runner::phase_outcome::mark_phase_passed;
use crate::runner::pull_request::fetch_open_pull_request_status;
use crate::runner::worktree::Worktree;
use crate::state::JobPhase;

pub fn run_merge_check_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    if check_merge_preconditions(context, worktree)? {
        mark_phase_passed(context, worktree)?;
    }
    Ok(())
}

/// Merges the base branch if necessary. Returns `false` if an earlier phase must run again.
pub fn check_merge_preconditions(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult<bool> {
    if merge_base_branch(context, worktree)? {
        return Ok(false);
    }
    let Some((gh, pull_request)) = context.get_pull_request() else { return Ok(true) };
    let status = fetch_open_pull_request_status(gh, &pull_request)?;
    if status.head_ref_oid != worktree.resolve_head()? {
        context.job.passed_trees.remove(&JobPhase::PreparePr);
        context.job.passed_trees.remove(&JobPhase::Ci);
        return Ok(false);
    }
    if status.list_latest_checks().iter().any(|check| check.has_passed() != Some(true)) {
        context.job.passed_trees.remove(&JobPhase::Ci);
        return Ok(false);
    }
    let url = pull_request.url;
    if status.review_decision.as_deref() == Some("CHANGES_REQUESTED") {
        return halt_for_user(tr!("A reviewer requested changes on {url}.", url));
    }
    if status.is_draft || status.merge_state_status == "BLOCKED" {
        return halt_as_ready(tr!(
            "All checks passed, but GitHub reports {url} as a draft or as BLOCKED. A required review may be missing.",
            url
        ));
    }
    Ok(true)
}
