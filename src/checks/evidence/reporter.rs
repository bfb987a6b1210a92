//! Builds the findings and check results of one command.

use crate::analysis::FindingLocator;
use crate::checks::{CheckContext, CheckOutcome};
use crate::config::{VerifyCommand, catalog};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::Result;
use crate::report::{CheckResult, CheckStatus, Finding, FindingId};
use crate::util::text::{LineIndex, find_line_span};

pub(super) const MAX_LISTED_NAME_COUNT: usize = 10;

pub(super) struct CommandReporter<'a> {
    pub context: &'a CheckContext<'a>,
    pub command: &'a VerifyCommand,
    pub outcome: &'a mut CheckOutcome,
}

impl CommandReporter<'_> {
    pub(super) fn format_command_label(&self) -> String {
        let command_line = Redacted::new(&self.command.run).truncate(120);
        if self.context.is_base {
            tr!("`{command_line}` (base version)", command_line)
        } else {
            format!("`{command_line}`")
        }
    }

    /// Builds a finding that is identified by the command, and located at its declaration in the head context.
    pub(super) fn build_finding(&self, id: FindingId, message: impl Into<String>) -> Result<Finding> {
        let mut finding = catalog::create_finding(id, Some(&self.command.file), message)
            .with_identity(&[self.command.compute_key().as_bytes()]);
        if !self.context.is_base
            && let Some(source) = self.context.sources.get_source(self.context.change.head.get(&self.command.file))?
        {
            let line_span = find_line_span(&source.text, self.command.offset);
            FindingLocator::new(&source.text).set_location(&mut finding, &line_span);
            // The snippet would repeat the command line in the message.
            finding.snippet.clear();
        }
        Ok(finding)
    }

    /// Builds a finding at `line` of the head's file `path`, or at the file if the line is unknown.
    pub(super) fn build_located_finding(
        &self,
        id: FindingId,
        path: &str,
        line: Option<usize>,
        message: String,
    ) -> Result<Finding> {
        let mut finding = catalog::create_finding(id, Some(path), message);
        if let Some(line) = line
            && let Some(source) = self.context.sources.get_source(self.context.change.head.get(path))?
        {
            let lines = LineIndex::new(&source.text);
            if (1..=lines.count_lines()).contains(&line) {
                let span = lines.get_line_span(line);
                let indented_start = span.end - source.text[span.clone()].trim_start().len();
                FindingLocator::new(&source.text).set_location(&mut finding, &(indented_start..span.end));
            }
        }
        Ok(finding)
    }

    /// Adds the result of the check `id`, and returns it so that the caller can add details.
    pub(super) fn add_result(
        &mut self,
        id: &str,
        status: CheckStatus,
        reason: String,
        findings: Vec<Finding>,
    ) -> &mut CheckResult {
        let command = Some(self.command.run.clone());
        self.outcome.findings.extend(findings);
        self.outcome.checks.push_mut(CheckResult {
            status,
            reason: Some(reason),
            command,
            ..CheckResult::new_passed(id)
        })
    }
}

/// Returns a `label: name` line for each of the first tests, followed by the number of omitted tests.
pub(super) fn format_test_names(label: &str, test_names: &[String]) -> Vec<String> {
    let mut lines: Vec<String> = test_names
        .iter()
        .take(MAX_LISTED_NAME_COUNT)
        .map(|name| format!("{label}: {}", Redacted::new(name).truncate(200)))
        .collect();
    if test_names.len() > MAX_LISTED_NAME_COUNT {
        lines.push(tr!("…and {} more", test_names.len() - MAX_LISTED_NAME_COUNT));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_names_over_the_limit_are_counted() {
        let names: Vec<String> = (0..12).map(|index| format!("test_{index}")).collect();
        assert_eq!(format_test_names("Fails", &names[..10]).last().unwrap(), "Fails: test_9");
        assert_eq!(format_test_names("Fails", &names)[9..], ["Fails: test_9", "…and 2 more"]);
    }
}
