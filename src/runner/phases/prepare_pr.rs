//! The `prepare-pr` phase: marks the contract as done and, if pushing is enabled, publishes the pull request.

use crate::contracts::mark_contract_done;
use crate::runner::halt::PhaseResult;
use crate::runner::job_branch::{commit_worktree, merge_remote_branch};
use crate::runner::job_context::JobContext;
use crate::runner::phase_outcome::{mark_phase_passed, preserve_passed_phases};
use crate::runner::pull_request::{fetch_open_pull_request_status, publish_pull_request};
use crate::runner::worktree::Worktree;
use crate::state::JobPhase;
use crate::workspace::Workspace;

pub fn run_prepare_pr_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    let previous_tree_id = worktree.resolve_head_tree()?;
    // The status changes on the job's branch, so that a single merge also closes the contract.
    mark_contract_done(
        &Workspace::from_repo(&worktree.repo)?,
        &context.job.contract,
        context.job.closing_note.clone(),
    )?;
    commit_worktree(context, worktree)?;
    preserve_passed_phases(context, worktree, &[JobPhase::Gate, JobPhase::Review], &previous_tree_id)?;
    if let Some(gh) = &context.target.gh {
        if merge_remote_branch(context, worktree)? {
            return Ok(());
        }
        let pull_request = publish_pull_request(context, gh, worktree, false)?;
        if fetch_open_pull_request_status(gh, &pull_request)?.is_draft {
            gh.mark_ready(&pull_request)?;
        }
    }
    mark_phase_passed(context, worktree)
}
