//! The phases of a job, one per file.

mod ci;
mod close;
mod end_to_end;
mod fix;
mod gate;
mod implement;
mod merge;
mod merge_check;
mod prepare_pr;
mod review;

pub use close::run_close_phase;

use super::halt::PhaseResult;
use super::job_context::JobContext;
use super::worktree::Worktree;
use crate::state::JobPhase;

pub fn run_phase(context: &mut JobContext<'_>, worktree: &Worktree, phase: JobPhase) -> PhaseResult {
    match phase {
        JobPhase::Implement => implement::run_implement_phase(context, worktree),
        JobPhase::Fix => fix::run_fix_phase(context, worktree),
        JobPhase::Gate => gate::run_gate_phase(context, worktree),
        JobPhase::Review => review::run_review_phase(context, worktree),
        JobPhase::PreparePr => prepare_pr::run_prepare_pr_phase(context, worktree),
        JobPhase::Ci => ci::run_ci_phase(context, worktree),
        JobPhase::E2e => end_to_end::run_end_to_end_phase(context, worktree),
        JobPhase::MergeCheck => merge_check::run_merge_check_phase(context, worktree),
        JobPhase::Merge => merge::run_merge_phase(context, worktree),
        JobPhase::Close => run_close_phase(context),
    }
}
