//! The output of `harness explain`, `harness rules list` and `harness rules test`.

use unicode_width::UnicodeWidthStr;

use super::TextStyler;
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::report::{ExampleExpectation, ExampleResult, Level, RuleInfo};
use crate::util::text::{escape_hidden_chars, format_count, outln};

const MAX_SUMMARY_LENGTH: usize = 100;
const MAX_RULE_LIST_LENGTH: usize = 400;

pub fn render_explanation(rule: &RuleInfo, styler: TextStyler) -> String {
    let origin = match &rule.file {
        Some(path) => tr!("from {}", escape_hidden_chars(path)),
        None => tr!("built in").into(),
    };
    let mut output = format!(
        "{}  {}  {}\n",
        styler.apply_bold(&rule.id),
        format_level(rule.level, styler),
        styler.apply_dim(&origin)
    );
    let help = (rule.help != rule.summary).then(|| tr!("How to fix: {}", rule.help));
    for paragraph in
        [Some(&rule.summary), Some(&rule.description), help.as_ref(), rule.url.as_ref()].into_iter().flatten()
    {
        output.push('\n');
        write_indented_lines(&mut output, "", paragraph);
    }
    for (heading, examples) in [(tr!("Reported examples"), &rule.bad), (tr!("Allowed examples"), &rule.good)] {
        if !examples.is_empty() {
            outln!(output, "\n{}", styler.apply_bold(heading));
        }
        for example in examples {
            write_indented_lines(&mut output, "  ", example);
        }
    }
    output
}

fn write_indented_lines(output: &mut String, indent: &str, text: &str) {
    for line in text.lines() {
        outln!(output, "{indent}{}", escape_hidden_chars(line));
    }
}

fn format_level(level: Level, styler: TextStyler) -> String {
    let padded_name = format!("{:5}", level.as_str());
    if level == Level::Off { styler.apply_dim(&padded_name) } else { styler.apply_level_color(level, &padded_name) }
}

pub fn render_rule_list(rules: &[RuleInfo], styler: TextStyler) -> String {
    let id_column_width = rules.iter().map(|rule| rule.id.width()).max().unwrap_or(0);
    let mut output = String::new();
    for rule in rules {
        let level = format_level(rule.level, styler);
        let padding = id_column_width - rule.id.width();
        let summary = Redacted::new(rule.summary.lines().next().unwrap_or_default()).truncate(MAX_SUMMARY_LENGTH);
        outln!(output, "{level}  {}{:padding$}  {}", styler.apply_bold(&rule.id), "", escape_hidden_chars(&summary));
    }
    output
}

pub fn render_test_results(results: &[ExampleResult], untested_rule_ids: &[&str], styler: TextStyler) -> String {
    let mut output = String::new();
    let mut failed_count = 0;
    for result in results.iter().filter(|result| !result.passed) {
        let failure = match result.expected {
            ExampleExpectation::Bad => tr!("does not match this `bad` example"),
            ExampleExpectation::Good => tr!("reports a false positive on this `good` example"),
        };
        outln!(
            output,
            "{}  {} {failure}:",
            styler.apply_level_color(Level::Block, "FAIL"),
            styler.apply_bold(&result.rule)
        );
        write_indented_lines(&mut output, "      ", &result.example);
        failed_count += 1;
    }
    let total = format_count(results.len(), tr!("example"));
    trln!(output, "{}: {} passed, {failed_count} failed.", total, results.len() - failed_count, failed_count);
    if !untested_rule_ids.is_empty() {
        let rule_list = Redacted::new(&untested_rule_ids.join(", ")).truncate(MAX_RULE_LIST_LENGTH);
        trln!(output, "Not tested, because they lack `bad` or `good` examples: {}.", rule_list);
    }
    output
}
