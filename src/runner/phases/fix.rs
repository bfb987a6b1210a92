//! The `fix` phase: an agent addresses the feedback of the phase that failed.

use crate::i18n::tr;
use crate::prompts::{FIX_PROMPT, quote_untrusted_text};
use crate::runner::agent_turns::{build_contract_prompt, run_edit_turn};
use crate::runner::halt::{PhaseResult, halt_for_user};
use crate::runner::job_context::JobContext;
use crate::runner::worktree::Worktree;

pub fn run_fix_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    let feedback = context.job.feedback.clone().unwrap_or_default();
    let attempt_number = context.job.fix_passes + 1;
    let max_attempts = context.settings.max_fix_passes;
    context.event_log.log_note(tr!("Fix attempt {attempt_number} of {max_attempts}.", attempt_number, max_attempts));
    let prompt = format!(
        "{}\nThe problems to fix:\n{}\n",
        build_contract_prompt(FIX_PROMPT, context.contract),
        quote_untrusted_text(&feedback)
    );
    let response = run_edit_turn(context, worktree, &prompt)?;
    context.job.feedback = None;
    context.job.fix_passes = attempt_number;
    if context.job.rejected_tree == Some(worktree.resolve_head_tree()?) {
        return halt_for_user(tr!(
            "{}\n\nThe fix attempt changed no file. The agent's response: {}",
            feedback.trim_end(),
            response.text
        ));
    }
    Ok(context.save_job()?)
}
