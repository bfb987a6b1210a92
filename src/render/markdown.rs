//! The Markdown report, for a pull request or a GitHub Actions step summary.

use super::markdown_text::{escape_markdown, format_inline_code, write_nested_list};
use super::{change_summary, describe_omitted_items, escape_workflow_commands, evals};
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::report::{CheckStatus, CodeDiff, Finding, Report, SnippetLine, Verdict};
use crate::util::text::{escape_hidden_chars, format_count, outln};

/// GitHub discards a step summary larger than 1 MiB, and a report of that size is too long to review.
const MAX_SUMMARY_BYTES: usize = 500_000;
/// The details of checks are omitted from this size on, to leave space for the findings.
const MAX_CHECK_DETAIL_BYTES: usize = MAX_SUMMARY_BYTES / 2;
const MAX_CONTRACT_ITEM_COUNT: usize = 20;
const MAX_FINDING_COUNT: usize = 100;
const MAX_DETAIL_COUNT: usize = 50;
const MAX_DIFF_COUNT: usize = 10;
const MAX_CHECK_DETAIL_COUNT: usize = 20;
const MAX_CHECK_DETAIL_LENGTH: usize = 300;
const MAX_TASK_LENGTH: usize = 300;
const MAX_COMMAND_LENGTH: usize = 200;

pub(super) fn render_markdown(report: &Report) -> String {
    let icon = match report.compute_verdict() {
        Verdict::Pass => "✅",
        Verdict::Flag => "⚠️",
        Verdict::Block => "⛔",
    };
    let mut output = format!(
        "## {icon} {}: {}\n\n{}\n",
        report.compute_verdict().as_str(),
        escape_markdown(&report.format_headline()),
        escape_markdown(&report.describe_comparison())
    );
    if let Some(summary) = &report.change_summary {
        change_summary::write_markdown_summary(&mut output, summary);
    }
    write_contracts(&mut output, report);
    write_executed_checks(&mut output, report);
    for comparison in &report.evals {
        evals::write_markdown_comparison(&mut output, comparison);
    }
    write_unchecked_items(&mut output, report);
    write_unrequired_items(&mut output, report);
    write_section(&mut output, tr!("Findings, by severity"), &report.findings, write_finding);
    write_section(&mut output, tr!("Waived"), &report.waived, write_waived_finding);
    escape_workflow_commands(&output)
}

fn write_contracts(output: &mut String, report: &Report) {
    for (index, contract) in report.contracts.iter().take(MAX_CONTRACT_ITEM_COUNT).enumerate() {
        output.push_str(if index == 0 { tr!("\n### Contracts\n\n") } else { "\n" });
        let completed_count = contract.tasks.iter().filter(|(is_complete, _)| *is_complete).count();
        trln!(
            output,
            "{}: {} ({completed_count} of {} complete)\n",
            format_inline_code(&contract.id),
            escape_markdown(&contract.title),
            completed_count,
            format_count(contract.tasks.len(), tr!("task"))
        );
        for (is_complete, task_text) in contract.tasks.iter().take(MAX_CONTRACT_ITEM_COUNT) {
            let checkbox = if *is_complete { "[x]" } else { "[ ]" };
            outln!(output, "- {checkbox} {}", escape_markdown(&Redacted::new(task_text).truncate(MAX_TASK_LENGTH)));
        }
    }
}

fn write_executed_checks(output: &mut String, report: &Report) {
    for (index, check) in report.list_executed_checks().enumerate() {
        if index == 0 {
            output.push_str(tr!("\n### Executed checks\n\n"));
        }
        let icon = if check.status == CheckStatus::Passed { "✅" } else { "❌" };
        let command_suffix = match &check.command {
            Some(command) if check.is_command() => {
                format!(" ({})", format_inline_code(&Redacted::new(command).truncate(MAX_COMMAND_LENGTH)))
            }
            _ => String::new(),
        };
        let reason = escape_markdown(check.reason.as_deref().unwrap_or_default());
        outln!(output, "- {icon} {}{command_suffix}: {reason}", format_inline_code(&check.id));
        write_check_details(output, &check.details);
    }
}

fn write_check_details(output: &mut String, details: &[String]) {
    let max_item_count = if output.len() > MAX_CHECK_DETAIL_BYTES { 0 } else { MAX_CHECK_DETAIL_COUNT };
    let format_detail = |detail: &String| escape_markdown(&Redacted::new(detail).truncate(MAX_CHECK_DETAIL_LENGTH));
    let items: Vec<String> = details.iter().take(max_item_count).map(format_detail).collect();
    write_nested_list(output, &items, details.len() - items.len());
}

fn write_unchecked_items(output: &mut String, report: &Report) {
    let unchecked_items = report.list_unchecked_items();
    if !unchecked_items.is_empty() {
        output.push_str(tr!("\n### Not checked\n\n"));
    }
    for item in unchecked_items {
        outln!(output, "- {}", escape_markdown(&item.description));
        write_check_details(output, item.details);
    }
}

fn write_unrequired_items(output: &mut String, report: &Report) {
    for (index, item) in report.list_unrequired_items().iter().enumerate() {
        if index == 0 {
            outln!(output, "\n### {}\n", tr!("Not required"));
        }
        outln!(output, "- {}", escape_markdown(item));
    }
}

fn write_waived_finding(output: &mut String, finding: &Finding) {
    let reason = escape_markdown(finding.waiver_reason.as_deref().unwrap_or_default());
    outln!(output, "- {}: {reason}", format_finding_title(finding));
}

fn write_section(output: &mut String, heading: &str, findings: &[Finding], write_item: impl Fn(&mut String, &Finding)) {
    if !findings.is_empty() {
        outln!(output, "\n### {heading}\n");
    }
    for (index, finding) in findings.iter().enumerate() {
        if index == MAX_FINDING_COUNT || output.len() > MAX_SUMMARY_BYTES {
            trln!(
                output,
                "\n…and {}. The JSON report lists all findings.",
                format_count(findings.len() - index, tr!("more finding"))
            );
            return;
        }
        write_item(output, finding);
    }
}

fn format_finding_title(finding: &Finding) -> String {
    let location =
        finding.format_location().map(|location| tr!(" in {}", format_inline_code(&location))).unwrap_or_default();
    format!("{}{location}", format_inline_code(&finding.rule))
}

fn write_finding(output: &mut String, finding: &Finding) {
    outln!(
        output,
        "#### {} {}\n\n{}\n",
        finding.level.as_str().to_uppercase(),
        format_finding_title(finding),
        escape_markdown(&finding.message)
    );
    if !finding.base_snippet.is_empty() {
        output.push_str(tr!("Before:\n\n"));
        write_snippet(output, &finding.base_snippet);
        if !finding.snippet.is_empty() {
            output.push_str(tr!("After:\n\n"));
        }
    }
    write_snippet(output, &finding.snippet);
    if !finding.details.is_empty() {
        for detail in finding.details.iter().take(MAX_DETAIL_COUNT) {
            outln!(output, "- {}", escape_markdown(detail));
        }
        output.push('\n');
    }
    write_diffs(output, &finding.diffs);
    if !finding.output.is_empty() {
        output.push_str("```text\n");
        for line in &finding.output {
            outln!(output, "| {}", escape_hidden_chars(line));
        }
        output.push_str("```\n\n");
    }
    trln!(output, "**Next:** {}\n", escape_markdown(&finding.help));
}

fn write_diffs(output: &mut String, diffs: &[CodeDiff]) {
    for diff in diffs.iter().take(MAX_DIFF_COUNT) {
        let location = format_inline_code(&format!("{}:{}", diff.path, diff.line));
        outln!(output, "{location}: {}\n", escape_markdown(&diff.caption));
        // Each line starts with `-` or `+`, so its text cannot close the code fence.
        outln!(output, "```diff\n{}\n```\n", diff.format_lines().join("\n"));
    }
    if diffs.len() > MAX_DIFF_COUNT {
        outln!(output, "{}\n", describe_omitted_items(diffs.len() - MAX_DIFF_COUNT));
    }
}

fn write_snippet(output: &mut String, snippet: &[SnippetLine]) {
    let Some(number_width) = snippet.last().map(|line| line.number.to_string().len()) else { return };
    // Each line has a line number prefix, so its text cannot close the code fence.
    output.push_str("```text\n");
    for line in snippet {
        let highlight_marker = if line.highlight.is_some() { '>' } else { ' ' };
        outln!(output, "{highlight_marker} {:>number_width$} | {}", line.number, escape_hidden_chars(&line.text));
    }
    output.push_str("```\n\n");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn diff_content_cannot_close_the_code_fence() {
        let diff = CodeDiff {
            caption: "no test fails.".into(),
            path: "a.py".into(),
            line: 2,
            removed_lines: vec!["```".into()],
            added_lines: vec!["a\r```\n```".into()],
        };
        let mut output = String::new();
        write_diffs(&mut output, &[diff]);
        assert_eq!(output, "`a.py:2`: no test fails.\n\n```diff\n- ```\n+ a\\r```\\n```\n```\n\n");
    }

    #[test]
    fn check_details_are_escaped_and_bounded() {
        let mut output = String::new();
        write_check_details(&mut output, &vec!["`a_b`: <c>".to_owned(); 21]);
        assert_eq!(output, "  - `a_b`: \\<c\\>\n".repeat(20) + "  - …and 1 more, which the JSON report lists\n");
    }
}
