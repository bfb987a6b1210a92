//! The plain-text report, for a terminal or an agent.

use anstyle::AnsiColor;
use rayon::prelude::*;
use unicode_width::UnicodeWidthStr;

use super::{TextStyler, change_summary, describe_omitted_items, escape_workflow_commands, evals};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::report::{CheckStatus, CodeDiff, Finding, Level, Report, SnippetLine};
use crate::util::text::{escape_hidden_chars, format_count, outln};

/// A report with more lines repeats the verdict at the end, because its first line has scrolled off the screen.
const SCREEN_LINE_COUNT: usize = 24;
const MAX_COMMAND_LENGTH: usize = 80;
const MAX_CHECK_DETAIL_COUNT: usize = 10;
const MAX_CHECK_DETAIL_LENGTH: usize = 200;
const MIN_PARALLEL_BATCH_SIZE: usize = 256;

pub(super) fn render_human(report: &Report, styler: TextStyler) -> String {
    let verdict_line = format!(
        "{}  {}\n",
        styler.format_verdict(report.compute_verdict()),
        styler.apply_bold(&report.format_headline())
    );
    let mut output =
        format!("{verdict_line}{}\n", styler.apply_dim(&escape_hidden_chars(&report.describe_comparison())));
    output.push_str(&render_findings(&report.findings, styler));
    for comparison in &report.evals {
        evals::write_human_comparison(&mut output, comparison, styler);
    }
    if let Some(summary) = &report.change_summary {
        change_summary::write_human_summary(&mut output, summary, styler);
    }
    write_executed_checks(&mut output, report, styler);
    write_waived_findings(&mut output, &report.waived, styler);
    write_unchecked_items(&mut output, report, styler);
    write_unrequired_items(&mut output, report, styler);
    if output.lines().nth(SCREEN_LINE_COUNT).is_some() {
        output.push('\n');
        output.push_str(&verdict_line);
    }
    escape_workflow_commands(&output)
}

fn write_executed_checks(output: &mut String, report: &Report, styler: TextStyler) {
    for (index, check) in report.list_executed_checks().enumerate() {
        if index == 0 {
            outln!(output, "\n{}", styler.apply_bold(tr!("Ran")));
        }
        let level = if check.status == CheckStatus::Passed { Level::Off } else { Level::Block };
        let status = styler.apply_level_color(level, check.status.as_str());
        let mut description = match &check.command {
            Some(command) if check.is_command() => {
                format!("`{}`: ", Redacted::new(command).truncate(MAX_COMMAND_LENGTH))
            }
            _ => String::new(),
        };
        description.push_str(check.reason.as_deref().unwrap_or_default());
        outln!(output, "  {status}  {}  {}", check.id, styler.apply_dim(&escape_hidden_chars(&description)));
        write_check_details(output, &check.details, styler);
    }
}

fn write_check_details(output: &mut String, details: &[String], styler: TextStyler) {
    for detail in details.iter().take(MAX_CHECK_DETAIL_COUNT) {
        let detail = Redacted::new(detail).truncate(MAX_CHECK_DETAIL_LENGTH);
        outln!(output, "    - {}", styler.apply_dim(&escape_hidden_chars(&detail)));
    }
    if details.len() > MAX_CHECK_DETAIL_COUNT {
        outln!(output, "    - {}", styler.apply_dim(&describe_omitted_items(details.len() - MAX_CHECK_DETAIL_COUNT)));
    }
}

fn write_waived_findings(output: &mut String, findings: &[Finding], styler: TextStyler) {
    if findings.is_empty() {
        return;
    }
    outln!(output, "\n{}", styler.apply_bold(&tr!("Waived: {}", format_count(findings.len(), tr!("finding")))));
    for finding in findings {
        let location = finding.format_location().unwrap_or_default();
        let reason = escape_hidden_chars(finding.waiver_reason.as_deref().unwrap_or_default());
        outln!(output, "  {}  {}  {}", finding.rule, escape_hidden_chars(&location), styler.apply_dim(&reason));
    }
}

fn write_unchecked_items(output: &mut String, report: &Report, styler: TextStyler) {
    let unchecked_items = report.list_unchecked_items();
    if !unchecked_items.is_empty() {
        outln!(output, "\n{}", styler.apply_bold(tr!("Not checked")));
    }
    for item in unchecked_items {
        outln!(output, "  {}", escape_hidden_chars(&item.description));
        write_check_details(output, item.details, styler);
    }
}

fn write_unrequired_items(output: &mut String, report: &Report, styler: TextStyler) {
    for (index, item) in report.list_unrequired_items().iter().enumerate() {
        if index == 0 {
            outln!(output, "\n{}", styler.apply_bold(tr!("Not required")));
        }
        outln!(output, "  {}", styler.apply_dim(&escape_hidden_chars(item)));
    }
}

/// Renders `findings` in order, each preceded by an empty line.
pub fn render_findings(findings: &[Finding], styler: TextStyler) -> String {
    let append_finding = |mut output: String, finding| {
        output.push('\n');
        write_finding(&mut output, finding, styler);
        output
    };
    findings.par_iter().with_min_len(MIN_PARALLEL_BATCH_SIZE).fold(String::new, append_finding).collect()
}

fn write_finding(output: &mut String, finding: &Finding, styler: TextStyler) {
    let level = styler.apply_level_color(finding.level, finding.level.as_str());
    let rule = styler.apply_bold(&finding.rule);
    match finding.format_location() {
        Some(location) => outln!(output, "{level}  {rule}  {}", escape_hidden_chars(&location)),
        None => outln!(output, "{level}  {rule}"),
    }
    for line in finding.message.lines() {
        outln!(output, "  {}", escape_hidden_chars(line));
    }
    if !finding.base_snippet.is_empty() {
        outln!(output, "  {}", styler.apply_dim(tr!("before:")));
        write_snippet(output, &finding.base_snippet, finding.level, styler);
        if !finding.snippet.is_empty() {
            outln!(output, "  {}", styler.apply_dim(tr!("after:")));
        }
    }
    write_snippet(output, &finding.snippet, finding.level, styler);
    for detail in &finding.details {
        outln!(output, "  - {}", escape_hidden_chars(detail));
    }
    for diff in &finding.diffs {
        write_diff(output, diff, styler);
    }
    for line in &finding.output {
        outln!(output, "    {} {}", styler.apply_dim("│"), escape_hidden_chars(line));
    }
    for (index, line) in finding.help.lines().enumerate() {
        let label = if index == 0 { tr!("help:") } else { "     " };
        outln!(output, "  {} {}", styler.apply_dim(label), escape_hidden_chars(line));
    }
}

fn write_diff(output: &mut String, diff: &CodeDiff, styler: TextStyler) {
    outln!(output, "  {}", escape_hidden_chars(&diff.format_heading()));
    for (color, lines) in [(AnsiColor::Red, diff.format_removed_lines()), (AnsiColor::Green, diff.format_added_lines())]
    {
        for line in lines {
            outln!(output, "    {}", styler.apply_style(color.on_default(), &line));
        }
    }
}

fn write_snippet(output: &mut String, snippet: &[SnippetLine], level: Level, styler: TextStyler) {
    let gutter_width = snippet.last().map_or(0, |line| line.number.to_string().len()) + 2;
    let format_gutter = |label: &str| styler.apply_dim(&format!("  {label:>gutter_width$} │"));
    for line in snippet {
        outln!(output, "{} {}", format_gutter(&line.number.to_string()), escape_hidden_chars(&line.text));
        if let Some(highlight) = line.highlight.clone().filter(|highlight| !highlight.is_empty()) {
            let prefix_width = escape_hidden_chars(&line.text[..highlight.start]).width();
            let highlight_width = escape_hidden_chars(&line.text[highlight]).width();
            let underline = styler.apply_level_color(level, &"^".repeat(highlight_width.max(1)));
            outln!(output, "{} {:prefix_width$}{underline}", format_gutter(""), "");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removed_lines_are_red_and_added_lines_are_green() {
        let diff = CodeDiff {
            caption: "no test fails.".into(),
            path: "a.py".into(),
            line: 2,
            removed_lines: vec!["a".into()],
            added_lines: vec!["b".into()],
        };
        let mut output = String::new();
        write_diff(&mut output, &diff, TextStyler(true));
        assert_eq!(output, "  a.py:2: no test fails.\n    \u{1b}[31m- a\u{1b}[0m\n    \u{1b}[32m+ b\u{1b}[0m\n");
    }

    #[test]
    fn check_details_are_escaped_and_bounded() {
        let mut output = String::new();
        write_check_details(&mut output, &vec!["a\nb".to_owned(); 12], TextStyler(false));
        assert_eq!(output, "    - a\\nb\n".repeat(10) + "    - …and 2 more, which the JSON report lists\n");
    }
}
