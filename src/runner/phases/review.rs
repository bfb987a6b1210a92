//! The `review` phase: an agent reviews the diff. It can request changes, but cannot override the gate.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::request_structured_output;
use crate::i18n::tr;
use crate::prompts::{REVIEW_PROMPT, quote_diff};
use crate::redact::Redacted;
use crate::runner::agent_turns::{build_contract_prompt, build_read_only_turn, run_budgeted_turn};
use crate::runner::halt::PhaseResult;
use crate::runner::job_context::JobContext;
use crate::runner::options::select_reviewer;
use crate::runner::phase_outcome::{mark_phase_passed, mark_tree_passed, request_fix};
use crate::runner::worktree::Worktree;
use crate::util::choice::{choices, format_enum_value};

choices! {
    ReviewVerdict { Approve, #[default] RequestChanges }
    ReviewSeverity { #[default] Critical, High, Medium, Low }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReviewResponse {
    verdict: ReviewVerdict,
    summary: String,
    findings: Vec<ReviewFinding>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReviewFinding {
    severity: ReviewSeverity,
    /// The file's path relative to the repository root, or an empty string for the whole change
    path: String,
    /// The line number, or 0 for the whole file
    line: u32,
    /// The problem and how to fix it
    message: String,
}

impl ReviewFinding {
    fn format_line(&self) -> String {
        let location = match (self.path.as_str(), self.line) {
            ("", _) => String::new(),
            (path, 0) => format!(" {path}"),
            (path, line) => format!(" {path}:{line}"),
        };
        Redacted::new(&format!("[{}]{location}: {}", format_enum_value(&self.severity), self.message)).into()
    }
}

pub fn run_review_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    if !context.job.changes_code {
        return mark_phase_passed(context, worktree);
    }
    let target = context.target;
    let (provider, model) = select_reviewer(context.settings);
    context.event_log.log_note(tr!("{} is reviewing the change.", provider.get_display_name()));
    let head_commit = worktree.resolve_head()?;
    // Read the diff in the main working tree, so that a git attribute set by the agent cannot hide a file.
    let patch = target.repo.read_patch(&format!("{}...{head_commit}", target.get_base_ref()))?;
    let prompt = format!("{}\n{}", build_contract_prompt(REVIEW_PROMPT, context.contract), quote_diff(&patch));
    let turn = build_read_only_turn(&prompt, worktree.get_root(), model, context.settings.timeout.0);
    let review: ReviewResponse = request_structured_output(turn, |turn| run_budgeted_turn(context, provider, turn))?;

    let (minor_findings, blocking_findings): (Vec<_>, Vec<_>) =
        review.findings.iter().partition(|finding| finding.severity == ReviewSeverity::Low);
    context.job.review = Redacted::new(&review.summary).into();
    context.job.follow_ups = minor_findings.iter().map(|finding| finding.format_line()).collect();
    if review.verdict == ReviewVerdict::Approve && blocking_findings.is_empty() {
        context.event_log.log_note(tr!("The review approved the change: {}", review.summary));
        return mark_tree_passed(context, target.resolve_tree_id(&head_commit)?);
    }
    let findings_to_fix = if blocking_findings.is_empty() { minor_findings } else { blocking_findings };
    let finding_list: String = findings_to_fix.iter().map(|finding| format!("\n- {}", finding.format_line())).collect();
    request_fix(context, worktree, tr!("The review requested changes: {}{finding_list}", review.summary, finding_list))
}
