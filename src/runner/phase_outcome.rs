//! Records that a phase passed, or that it requires a fix.

use super::error::Result;
use super::event_log::LogEntryKind;
use super::halt::{PhaseResult, halt_for_user};
use super::job_context::JobContext;
use super::worktree::Worktree;
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::report::Verdict;
use crate::state::JobPhase;
use crate::util::text::format_count;

/// Records that the worktree's HEAD passed the current phase.
pub fn mark_phase_passed(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    mark_tree_passed(context, worktree.resolve_head_tree()?)
}

/// Records that `tree_id` passed the current phase. The branch may have advanced since that tree was checked.
pub fn mark_tree_passed(context: &mut JobContext<'_>, tree_id: String) -> PhaseResult {
    context.job.passed_trees.insert(context.job.phase, tree_id);
    Ok(context.save_job()?)
}

/// After an edit by the runner itself, transfers the passes of `phases` from `previous_tree_id` to HEAD.
pub fn preserve_passed_phases(
    context: &mut JobContext<'_>,
    worktree: &Worktree,
    phases: &[JobPhase],
    previous_tree_id: &str,
) -> Result<()> {
    let head_tree_id = worktree.resolve_head_tree()?;
    for (phase, tree_id) in &mut context.job.passed_trees {
        if phases.contains(phase) && tree_id == previous_tree_id {
            tree_id.clone_from(&head_tree_id);
        }
    }
    context.save_job()
}

/// Schedules the fix phase with `feedback`, or halts the job if it has reached `max_fix_passes`.
pub fn request_fix(context: &mut JobContext<'_>, worktree: &Worktree, feedback: String) -> PhaseResult {
    context.job.rejected_tree = Some(worktree.resolve_head_tree()?);
    context.event_log.append_entry(LogEntryKind::Output, &feedback);
    if context.job.fix_passes >= context.settings.max_fix_passes {
        let attempts = format_count(context.job.fix_passes as usize, tr!("fix attempt"));
        return halt_for_user(tr!("These problems remain after {attempts}:\n{feedback}", attempts, feedback));
    }
    context.job.feedback = Some(Redacted::new(&feedback).into());
    Ok(context.save_job()?)
}

/// Halts the job with `feedback`, which has no finding that the fixer should receive.
pub fn request_review(context: &mut JobContext<'_>, worktree: &Worktree, feedback: &str) -> PhaseResult {
    context.job.rejected_tree = Some(worktree.resolve_head_tree()?);
    context.is_halted_for_review = true;
    halt_for_user(tr!("These findings need a reviewer:\n{feedback}", feedback))
}

/// Whether a reviewer's approval can clear the gate's last verdict.
pub fn is_approvable(context: &JobContext<'_>) -> bool {
    context.job.verdict == Some(Verdict::Flag) || context.is_halted_for_review
}
