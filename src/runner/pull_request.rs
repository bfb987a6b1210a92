//! Pushes a job's branch, and creates or updates its pull request. Each step is idempotent.

use super::halt::{HaltReason, PhaseResult, halt_for_user};
use super::job_context::JobContext;
use super::phase_outcome::is_approvable;
use super::worktree::Worktree;
use crate::ci::{GhClient, PullRequest, PullRequestState, PullRequestStatus};
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::render::escape_markdown;
use crate::util::text::outln;

/// Below the length at which GitHub rejects a description.
const MAX_BODY_LENGTH: usize = 60_000;
const MAX_FOLLOW_UP_COUNT: usize = 20;
const MAX_FOLLOW_UP_LENGTH: usize = 500;

/// Publishes approvable work as a draft, because it needs a reviewer and a CI machine discards its worktree.
pub fn publish_draft_if_approvable(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    let is_head_approvable = is_approvable(context) && context.job.rejected_tree == Some(worktree.resolve_head_tree()?);
    if is_head_approvable && let Some(gh) = &context.target.gh {
        publish_pull_request(context, gh, worktree, true)?;
    }
    Ok(())
}

/// `is_draft` applies only if the pull request does not exist yet.
pub fn publish_pull_request(
    context: &mut JobContext<'_>,
    gh: &GhClient,
    worktree: &Worktree,
    is_draft: bool,
) -> PhaseResult<PullRequest> {
    let target = context.target;
    let head_commit = worktree.resolve_head()?;
    let branch = context.job.branch.clone();
    context.job.unpushed_commit = None;
    context.save_job()?;
    if target.repo.query_remote_commit(&branch)?.as_ref() != Some(&head_commit) {
        context.event_log.log_note(tr!("Pushing {branch}.", branch));
        target.repo.push_commit(&head_commit, &branch)?;
    }
    let body = build_pull_request_body(context);
    let pull_request = match (gh.find_pull_request(&branch, &target.base_branch)?, &context.job.pull_request) {
        (Some((pull_request, PullRequestState::Open)), _) => {
            gh.update_description(&pull_request, &body)?;
            pull_request
        }
        (_, Some(stored_pull_request)) => return halt_for_closed_pull_request(stored_pull_request),
        (_, None) => {
            gh.create_pull_request((&branch, &target.base_branch), &context.format_title(), &body, is_draft)?
        }
    };
    context.event_log.log_note(tr!("The pull request is {}", pull_request.url));
    context.job.pull_request = Some(pull_request.clone());
    context.save_job()?;
    Ok(pull_request)
}

/// Halts the job if `pull_request` is closed, and restarts the job if it is merged.
pub fn fetch_open_pull_request_status(gh: &GhClient, pull_request: &PullRequest) -> PhaseResult<PullRequestStatus> {
    let status = gh.get_status(pull_request)?;
    match status.state {
        PullRequestState::Open => Ok(status),
        PullRequestState::Closed => halt_for_closed_pull_request(pull_request),
        PullRequestState::Merged => Err(HaltReason::Restart),
    }
}

fn halt_for_closed_pull_request<T>(pull_request: &PullRequest) -> PhaseResult<T> {
    halt_for_user(tr!("{} is no longer open. Reopen it to continue.", pull_request.url))
}

fn build_pull_request_body(context: &JobContext<'_>) -> String {
    let job = &context.job;
    let mut body = format!("{}\n\n", escape_markdown(&context.contract.extract_goal()));
    if !job.review.is_empty() {
        trln!(body, "**Review:** {}\n", escape_markdown(&job.review));
    }
    for follow_up in job.follow_ups.iter().take(MAX_FOLLOW_UP_COUNT) {
        outln!(body, "- [ ] {}", escape_markdown(&Redacted::new(follow_up).truncate(MAX_FOLLOW_UP_LENGTH)));
    }
    Redacted::new(&format!("{body}\n{}", job.report)).truncate(MAX_BODY_LENGTH).into()
}
