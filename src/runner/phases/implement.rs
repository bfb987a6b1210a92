//! The `implement` phase: an agent makes the change that the contract describes.

use crate::i18n::tr;
use crate::prompts::IMPLEMENT_PROMPT;
use crate::runner::agent_turns::{build_contract_prompt, run_edit_turn};
use crate::runner::halt::PhaseResult;
use crate::runner::job_context::JobContext;
use crate::runner::worktree::Worktree;

pub fn run_implement_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    context.event_log.log_note(tr!("{} is implementing the contract.", context.settings.provider.get_display_name()));
    let prompt = build_contract_prompt(IMPLEMENT_PROMPT, context.contract);
    run_edit_turn(context, worktree, &prompt)?;
    context.job.is_implemented = true;
    context.job.feedback = None;
    Ok(context.save_job()?)
}
