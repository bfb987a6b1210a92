//! The plain-text report for a GitHub Actions job log, followed by annotation commands.

use super::{TextStyler, escape_workflow_commands, human};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::report::{Finding, Level, Report};
use crate::util::text::{escape_hidden_chars, format_count, outln};

/// The number of annotations that GitHub displays per level and step.
const MAX_ANNOTATION_COUNT: usize = 10;
const MAX_MESSAGE_LENGTH: usize = 4000;

pub(super) fn render_github(report: &Report) -> String {
    let mut output = human::render_human(report, TextStyler(false));
    let mut annotation_count = 0;
    for (level, command) in [(Level::Block, "error"), (Level::Flag, "warning")] {
        for finding in report.findings.iter().filter(|finding| finding.level == level).take(MAX_ANNOTATION_COUNT) {
            outln!(
                output,
                "::{command} {}::{}",
                format_annotation_properties(finding),
                format_annotation_message(finding)
            );
            annotation_count += 1;
        }
    }
    if annotation_count < report.findings.len() {
        let total = format_count(report.findings.len(), tr!("finding"));
        outln!(
            output,
            "::notice title=harness::Only the most severe {annotation_count} of {total} are annotated. The log lists all findings."
        );
    }
    output
}

fn format_annotation_message(finding: &Finding) -> String {
    let lines: Vec<_> = finding.format_full_text().lines().map(|line| escape_hidden_chars(line).into_owned()).collect();
    escape_command_data(&Redacted::new(&escape_workflow_commands(&lines.join("\n"))).truncate(MAX_MESSAGE_LENGTH))
}

fn format_annotation_properties(finding: &Finding) -> String {
    let mut properties = Vec::new();
    if let Some(path) = &finding.path {
        properties.push(format!("file={}", escape_property_value(path)));
    }
    if let Some(region) = finding.region {
        properties.push(format!("line={},endLine={}", region.line, region.end_line));
        if region.line == region.end_line {
            properties.push(format!("col={},endColumn={}", region.column, region.end_column));
        }
    }
    properties.push(format!("title={}", escape_property_value(&finding.rule)));
    properties.join(",").replace("##[", "##%5B")
}

fn escape_command_data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn escape_property_value(text: &str) -> String {
    let printable_text = text.replace(|character: char| character.is_control() && !"\r\n".contains(character), "?");
    escape_command_data(&printable_text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn property_value_cannot_contain_separators_or_control_characters() {
        assert_eq!(escape_property_value("a:b,c%\n\u{1b}"), "a%3Ab%2Cc%25%0A?");
    }
}
