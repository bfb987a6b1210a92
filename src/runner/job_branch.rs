//! Commits to a job's branch, and merges the base branch and the remote branch into it.

use std::path::PathBuf;

use super::error::{Result, RunnerError};
use super::files::{format_paths, format_relative_path};
use super::halt::{HaltReason, PhaseResult};
use super::job_context::JobContext;
use super::phase_outcome::{preserve_passed_phases, request_fix};
use super::uncommitted::move_colliding_paths;
use super::worktree::Worktree;
use crate::i18n::tr;
use crate::repo::REMOTE;
use crate::state::JobPhase;

pub fn commit_worktree(context: &mut JobContext<'_>, worktree: &Worktree) -> Result<()> {
    if worktree.repo.get_current_branch()?.as_ref() != Some(&context.job.branch) {
        return Err(RunnerError::WorktreeOnWrongBranch {
            directory: context.format_worktree_path(),
            branch: context.job.branch.clone(),
        });
    }
    // A commit that a user has merged or pushed must not be amended.
    let repo = &context.target.repo;
    let head_commit = worktree.resolve_head()?;
    for shared_ref in [context.target.get_base_ref(), format!("refs/remotes/{REMOTE}/{}", context.job.branch)] {
        if context.job.unpushed_commit.is_some()
            && repo.resolve_revision(&shared_ref)?.is_some()
            && repo.is_ancestor(&head_commit, &shared_ref)?
        {
            context.job.unpushed_commit = None;
        }
    }
    let message = format!("{}\n\n{}", context.format_title(), context.format_commit_trailer());
    worktree.commit_changes(&mut context.job, &message)?;
    context.save_job()
}

/// Merges `commit`, and returns the conflicting paths. `ref_name` names `commit` in the commit message.
pub fn merge_into_worktree(
    context: &JobContext<'_>,
    worktree: &Worktree,
    commit: &str,
    ref_name: &str,
    prefers_theirs: bool,
) -> Result<Vec<String>> {
    log_moved_paths(context, worktree, &move_colliding_paths(worktree, commit)?);
    let message = format!("Merge {ref_name} into {}", context.job.branch);
    Ok(worktree.repo.merge_commit(commit, &message, prefers_theirs)?)
}

pub fn log_moved_paths(context: &JobContext<'_>, worktree: &Worktree, paths: &[PathBuf]) {
    if !paths.is_empty() {
        let directory = format_relative_path(worktree.get_backup_directory());
        context.event_log.log_note(tr!("Moved uncommitted files to {directory}: {}", directory, format_paths(paths)));
    }
}

/// Merges `commit` unless the branch contains it, and returns whether it merged. A conflict requests a fix.
fn merge_missing_commit(
    context: &mut JobContext<'_>,
    worktree: &Worktree,
    commit: &str,
    ref_name: &str,
) -> PhaseResult<bool> {
    if context.target.repo.is_ancestor(commit, &worktree.resolve_head()?)? {
        return Ok(false);
    }
    context.event_log.log_note(tr!("Merging new commits from {ref_name}.", ref_name));
    let conflicting_paths = merge_into_worktree(context, worktree, commit, ref_name, false)?;
    if !conflicting_paths.is_empty() {
        commit_worktree(context, worktree)?;
        let paths = conflicting_paths.join(", ");
        let feedback = tr!("After merging {ref_name}, these files contain conflict markers: {paths}", ref_name, paths);
        request_fix(context, worktree, feedback)?;
    }
    Ok(true)
}

/// Merges commits that others pushed to the branch, such as with GitHub's "Update branch". Returns whether it merged.
pub fn merge_remote_branch(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult<bool> {
    let target = context.target;
    if target.gh.is_none() {
        return Ok(false);
    }
    let branch = context.job.branch.clone();
    let Some(remote_commit) = target.repo.query_remote_commit(&branch)? else { return Ok(false) };
    target.fetch_branch(&branch)?;
    let was_behind = merge_missing_commit(context, worktree, &remote_commit, &format!("{REMOTE}/{branch}"))?;
    if was_behind {
        context.job.passed_trees.clear();
    }
    Ok(was_behind)
}

/// Merges the base branch, and returns whether the merge base changed.
///
/// The tree that is finally merged must be the tree that was checked, so every phase except the review runs again.
pub fn merge_base_branch(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult<bool> {
    let tip = context.target.load_base_tip()?;
    let previous_tree_id = worktree.resolve_head_tree()?;
    if tip.compute_requirements_digest(&context.job.contract)? != context.job.terms_digest {
        return Err(HaltReason::Restart);
    }
    let base_ref = context.target.get_base_ref();
    if !merge_missing_commit(context, worktree, &tip.commit, &base_ref)? {
        return Ok(worktree.repo.find_merge_base(&base_ref)? != context.job.merge_base);
    }
    let needs_fix = context.job.feedback.is_some();
    context.job.passed_trees.retain(|phase, _| *phase == JobPhase::Review && !needs_fix);
    context.job.merge_base = Some(tip.commit);
    preserve_passed_phases(context, worktree, &[JobPhase::Review], &previous_tree_id)?;
    Ok(true)
}
