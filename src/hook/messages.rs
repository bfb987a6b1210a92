//! The text of hook replies. It is short, lists the most severe findings first, and tells the agent how to fix them.

use std::fmt::Display;

use crate::contracts::{HandoffReport, format_code_location, get_agent_help, list_detail_lines, needs_reviewer};
use crate::gate::EditRestriction;
use crate::i18n::{tr, trln};
use crate::prompts;
use crate::redact::Redacted;
use crate::repo::BaseSource;
use crate::report::{Finding, Level, Report, Verdict, abbreviate_id};
use crate::util::text::{escape_hidden_chars, format_count, format_list, outln};

const MAX_FINDING_COUNT: usize = 5;
const MAX_DETAIL_COUNT: usize = 3;
const MAX_OUTPUT_LINE_COUNT: usize = 6;
const MAX_LOCATION_COUNT: usize = 3;
const MAX_CONTRACT_COUNT: usize = 2;
const MAX_TASK_COUNT: usize = 5;
const MAX_LESSON_COUNT: usize = 3;

pub(super) fn sanitize_line(text: &str) -> String {
    escape_hidden_chars(&Redacted::new(text).join_lines().truncate(300)).into_owned()
}

fn format_rule_location(finding: &Finding) -> String {
    match format_code_location(finding) {
        Some(location) => format!("{} {location}", finding.rule),
        None => finding.rule.to_string(),
    }
}

/// Whether `findings` block, and only a reviewer can clear the blocking ones.
fn is_blocked_only_for_review(findings: &[Finding]) -> bool {
    let mut blocking_findings = findings.iter().filter(|finding| finding.level == Level::Block).peekable();
    blocking_findings.peek().is_some() && blocking_findings.all(needs_reviewer)
}

/// Formats `findings`, which are sorted by severity, for the agent.
pub(super) fn format_findings(findings: &[Finding]) -> String {
    let mut text = String::new();
    for finding in findings.iter().take(MAX_FINDING_COUNT) {
        outln!(
            text,
            "- {} {}: {}",
            finding.level.as_str(),
            sanitize_line(&format_rule_location(finding)),
            sanitize_line(&finding.message)
        );
        for detail in list_detail_lines(finding, MAX_DETAIL_COUNT) {
            outln!(text, "  {}", sanitize_line(&detail));
        }
        for output_line in &finding.output[finding.output.len().saturating_sub(MAX_OUTPUT_LINE_COUNT)..] {
            outln!(text, "  | {}", sanitize_line(output_line));
        }
        outln!(text, "  {}", sanitize_line(get_agent_help(finding)));
    }
    if findings.len() > MAX_FINDING_COUNT {
        trln!(text, "…and {} more, which `harness check` lists.", findings.len() - MAX_FINDING_COUNT);
    }
    text
}

/// Names the `--base` option that includes the session's commits, which a plain command omits on the default branch.
pub(super) fn format_base_hint(report: &Report) -> String {
    if let Some(base) = &report.base
        && base.source == BaseSource::Session
        && base.commit != report.head
        && let Some(commit_id) = &base.commit
    {
        return tr!("Pass `--base {}` to `harness verify` and `harness check`.\n", abbreviate_id(commit_id));
    }
    String::new()
}

pub(super) fn format_edit_feedback(findings: &[Finding]) -> String {
    let consequence = if findings.iter().any(|finding| finding.level == Level::Block) {
        tr!("The work is not done until every blocking finding is fixed.")
    } else {
        tr!("Flagged findings are shown to a reviewer.")
    };
    tr!(
        "harness: this edit introduces {}. {consequence}\n{}",
        format_count(findings.len(), tr!("new finding")),
        consequence,
        format_findings(findings)
    )
}

/// Formats the denial for a `report` whose verdict is BLOCK.
pub(super) fn format_report_denial(report: &Report) -> String {
    let problems = format_findings(&report.findings);
    if is_blocked_only_for_review(&report.findings) {
        return tr!(
            "harness: BLOCK. The change needs a reviewer.\n{problems}Unless the task was to fix these tests, do not edit them or run them again. Tell the user that a reviewer must approve the change.",
            problems
        );
    }
    format_stop_denial(&(problems + &format_base_hint(report)))
}

pub(super) fn format_stop_denial(problems: &str) -> String {
    tr!(
        "harness: BLOCK. The work is not done.\n{problems}{}",
        problems,
        prompts::expand_prompt("{{fix_findings}} {{report_blockers}}")
    )
}

pub(super) fn format_config_problem(error: &dyn Display) -> String {
    tr!(
        "- The gate cannot run: {}\n  If you edited that file, restore it with `git restore`.\n",
        sanitize_line(&error.to_string())
    )
}

pub(super) fn format_unchecked_message(cause: &dyn Display) -> String {
    tr!("harness: this was not checked: {}. Run `harness doctor`.", sanitize_line(&cause.to_string()))
}

/// Summarizes a FLAG or BLOCK `verdict` in one line for the user.
pub(super) fn format_user_notice(verdict: Verdict, findings: &[Finding]) -> String {
    let status = match verdict {
        Verdict::Block if is_blocked_only_for_review(findings) => tr!("BLOCK, approval needed"),
        Verdict::Block => tr!("the verdict is still BLOCK"),
        _ => tr!("FLAG, review needed"),
    };
    let locations: Vec<String> = findings.iter().map(|finding| sanitize_line(&format_rule_location(finding))).collect();
    tr!("harness: {status}: {}. Run `harness check` for details.", status, format_list(&locations, MAX_LOCATION_COUNT))
}

pub(super) fn format_approval_prompt(restrictions: &[EditRestriction]) -> String {
    let reason_lines: Vec<String> = restrictions
        .iter()
        .take(MAX_FINDING_COUNT)
        .map(|restriction| format!("{}: {}", sanitize_line(&restriction.path), sanitize_line(&restriction.reason)))
        .collect();
    tr!("harness: this edit needs the user's approval.\n{}", reason_lines.join("\n"))
}

/// Extends `approval_prompt` with instructions for an agent that cannot prompt the user.
pub(super) fn format_edit_denial(approval_prompt: &str) -> String {
    let instructions = tr!(
        "Keep the base version of the file. To undo an earlier edit, use `git restore`, or `rm` for a new file. If the work requires this edit, tell the user."
    );
    format!("{approval_prompt}\n{instructions}")
}

pub(super) fn format_session_context(handoff: &HandoffReport) -> String {
    let mut text = prompts::expand_prompt("This repository is gated by `harness`. {{evidence}} {{fix_findings}}\n");
    for contract in handoff.contracts.iter().take(MAX_CONTRACT_COUNT) {
        trln!(text, "Contract {}: {}", sanitize_line(&contract.path), sanitize_line(&contract.title));
        if !contract.scope.is_empty() {
            trln!(text, "  Scope: {}", sanitize_line(&contract.scope.join(", ")));
        }
        for task in contract.open_tasks.iter().take(MAX_TASK_COUNT) {
            trln!(text, "  Open: {}", sanitize_line(task));
        }
    }
    for lesson in handoff.lessons.iter().take(MAX_LESSON_COUNT) {
        trln!(text, "Lesson: {}", sanitize_line(lesson));
    }
    if !handoff.contracts.is_empty() || !handoff.findings.is_empty() {
        trln!(
            text,
            "The current verdict is {}: {}. Run `harness next` for the next step.",
            handoff.verdict.as_str(),
            handoff.headline
        );
    }
    text
}
