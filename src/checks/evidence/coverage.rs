//! Reports the changed statements that a command did not execute.

use std::collections::BTreeSet;

use super::reporter::{CommandReporter, MAX_LISTED_NAME_COUNT};
use crate::config::catalog;
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::Result;
use crate::report::{CheckStatus, Finding};
use crate::state::{CoverageResult, FileCoverage, FileReportStatus, LineRange, Receipt, ReceiptLookup, UncoveredCode};
use crate::util::text::{format_count, format_list};

/// The findings and line counts of one command.
#[derive(Default)]
struct CoverageSummary {
    findings: Vec<Finding>,
    details: Vec<String>,
    executed_count: usize,
    uncovered_count: usize,
    unlisted_count: usize,
    unverified_file_count: usize,
}

/// `receipt` is current, passed, and has a `coverage` for the current base.
pub(super) fn check_coverage(reporter: &mut CommandReporter<'_>, receipt: &Receipt) -> Result<()> {
    let check_id = format!("coverage/{}", reporter.command.id);
    let files = match &receipt.coverage {
        Some(CoverageResult::Files(files)) => files,
        Some(CoverageResult::Unusable { path, cause }) => {
            return report_unusable_report(reporter, &check_id, path, cause);
        }
        None => return Ok(()),
    };
    if receipt.run.retry_count > 0 && files.iter().any(|file| !file.uncovered.is_empty()) {
        let path = reporter.command.coverage.clone().unwrap_or_default();
        return report_unusable_report(
            reporter,
            &check_id,
            &path,
            tr!("a retry of the failed tests may have replaced it"),
        );
    }

    let other_files = list_files_of_other_commands(reporter, receipt);
    let mut summary = CoverageSummary::default();
    for file in files {
        let same_files: Vec<&FileCoverage> =
            other_files.iter().copied().filter(|other| other.path == file.path).collect();
        summary.add_file(reporter, file, &same_files)?;
    }
    let (status, reason) = summary.describe_result();
    reporter.add_result(&check_id, status, reason, summary.findings).details = summary.details;
    Ok(())
}

fn report_unusable_report(reporter: &mut CommandReporter<'_>, check_id: &str, path: &str, cause: &str) -> Result<()> {
    let label = reporter.format_command_label();
    let message = tr!("The coverage report {path} of {label} cannot be used: {cause}.", path, label, cause);
    let finding = reporter.build_finding(catalog::EVIDENCE_UNVERIFIED, message)?;
    let mut finding = finding.with_identity(&[check_id.as_bytes(), reporter.command.compute_key().as_bytes()]);
    finding.help = tr!(
        "Make every run of the command write a complete report to the `coverage` path, which is relative to the repository's root."
    )
    .into();
    reporter.add_result(check_id, CheckStatus::Unverified, format!("{path}: {cause}"), vec![finding]);
    Ok(())
}

/// Lists the files that the current, passing receipts of other commands have data for.
fn list_files_of_other_commands<'a>(reporter: &CommandReporter<'a>, receipt: &Receipt) -> Vec<&'a FileCoverage> {
    // The evidence is cached by the time that a receipt is checked, so this call cannot fail.
    let evidence_list = reporter.context.evidence.collect_evidence().unwrap_or_default();
    evidence_list
        .iter()
        .filter_map(|evidence| match &evidence.lookup {
            ReceiptLookup::Current(other) if !evidence.is_measurement_missing => Some(other),
            _ => None,
        })
        .filter(|other| other.key != receipt.key && other.run.has_passed() && other.modified_inputs.is_empty())
        .filter_map(|other| other.coverage.as_ref())
        .flat_map(CoverageResult::get_files)
        .filter(|file| file.status == FileReportStatus::Listed)
        .collect()
}

impl CoverageSummary {
    /// `other_files` has the results of other commands for the same file.
    fn add_file(
        &mut self,
        reporter: &CommandReporter<'_>,
        file: &FileCoverage,
        other_files: &[&FileCoverage],
    ) -> Result<()> {
        let path = Redacted::new(&file.path);
        match file.status {
            FileReportStatus::Listed => {}
            _ if !other_files.is_empty() => {
                self.details.push(tr!("{path}: measured by another command", path));
                return Ok(());
            }
            FileReportStatus::Omitted => {}
            FileReportStatus::OtherLanguage => {
                self.details.push(tr!("{path}: not checked, because the report has no file in its language", path));
                self.unlisted_count += LineRange::list_lines(&file.unlisted).count();
                return Ok(());
            }
            FileReportStatus::AmbiguousPath => {
                return self.add_unverified_file(
                    reporter,
                    file,
                    tr!("its path in the report also matches another file"),
                );
            }
            FileReportStatus::OtherVersion => {
                return self.add_unverified_file(
                    reporter,
                    file,
                    tr!("the report lists lines past the end of the file"),
                );
            }
        }

        let all_files = other_files.iter().copied().chain([file]);
        let executed_lines: BTreeSet<usize> =
            all_files.flat_map(|file| LineRange::list_lines(&file.executed)).collect();
        let remove_executed_lines = |ranges: &[LineRange]| {
            LineRange::group_lines(
                &LineRange::list_lines(ranges).filter(|line| !executed_lines.contains(line)).collect(),
            )
        };
        let uncovered: Vec<UncoveredCode> = file
            .uncovered
            .iter()
            .map(|code| UncoveredCode { lines: remove_executed_lines(&code.lines), ..code.clone() })
            .filter(|code| !code.lines.is_empty())
            .collect();
        let unlisted = remove_executed_lines(&file.unlisted);
        if !unlisted.is_empty() {
            let lines = format_line_ranges(&unlisted);
            self.details.push(tr!("{path}: not checked, because the report has no data for {lines}", path, lines));
        }
        self.executed_count += executed_lines.len();
        self.unlisted_count += LineRange::list_lines(&unlisted).count();
        self.uncovered_count += count_uncovered_lines(&uncovered);

        let is_reported = |finding: &Finding| {
            finding.rule == catalog::EVIDENCE_UNCOVERED && finding.path.as_deref() == Some(&file.path)
        };
        if !uncovered.is_empty() && !reporter.outcome.findings.iter().any(is_reported) {
            self.findings.push(build_uncovered_finding(reporter, file, &uncovered)?);
        }
        Ok(())
    }

    fn add_unverified_file(&mut self, reporter: &CommandReporter<'_>, file: &FileCoverage, cause: &str) -> Result<()> {
        let report_path = reporter.command.coverage.as_deref().unwrap_or_default();
        let message =
            tr!("The coverage report {report_path} cannot be used for this file: {cause}.", report_path, cause);
        let finding = reporter.build_located_finding(catalog::EVIDENCE_UNVERIFIED, &file.path, None, message)?;
        let mut finding = finding.with_identity(&[reporter.command.compute_key().as_bytes()]);
        finding.help =
            tr!("Make the command measure the current files, and write paths relative to the repository's root.")
                .into();
        self.findings.push(finding);
        self.unverified_file_count += 1;
        Ok(())
    }

    fn describe_result(&self) -> (CheckStatus, String) {
        let measured_count = self.executed_count + self.uncovered_count;
        let mut parts = Vec::new();
        if measured_count > 0 {
            parts.push(tr!(
                "{} of {} executed",
                self.executed_count,
                format_count(measured_count, tr!("changed line"))
            ));
        }
        if self.unlisted_count > 0 {
            parts.push(tr!("{} not in the report", format_count(self.unlisted_count, tr!("changed line"))));
        }
        if self.unverified_file_count > 0 {
            parts.push(tr!("{} not checked", format_count(self.unverified_file_count, tr!("file"))));
        }
        if parts.is_empty() {
            return (CheckStatus::Passed, tr!("no changed statement needs coverage from this command").into());
        }
        let status = match self {
            Self { uncovered_count: 1.., .. } => CheckStatus::Failed,
            Self { unverified_file_count: 1.., .. } => CheckStatus::Unverified,
            Self { executed_count: 0, .. } => CheckStatus::Skipped,
            _ => CheckStatus::Passed,
        };
        (status, parts.join("; "))
    }
}

fn count_uncovered_lines(uncovered: &[UncoveredCode]) -> usize {
    uncovered.iter().map(|code| LineRange::list_lines(&code.lines).count()).sum()
}

fn build_uncovered_finding(
    reporter: &CommandReporter<'_>,
    file: &FileCoverage,
    uncovered: &[UncoveredCode],
) -> Result<Finding> {
    let count = format_count(count_uncovered_lines(uncovered), tr!("changed line"));
    let locations: Vec<String> = uncovered.iter().map(describe_location).collect();
    let locations = format_list(&locations, MAX_LISTED_NAME_COUNT);
    let message = match file.status {
        FileReportStatus::Omitted => {
            tr!("The coverage report omits this file, so it shows no test for {count}: {locations}.", count, locations)
        }
        _ if uncovered.iter().any(|code| code.is_excluded) => {
            tr!("The coverage report shows no test for {count}: {locations}.", count, locations)
        }
        _ => tr!("No test executes {count}: {locations}.", count, locations),
    };
    let first_line = uncovered.iter().flat_map(|code| &code.lines).map(|range| range.0).min();
    let finding = reporter.build_located_finding(catalog::EVIDENCE_UNCOVERED, &file.path, first_line, message)?;
    let function_names: Vec<&[u8]> = uncovered.iter().flat_map(|code| &code.function).map(String::as_bytes).collect();
    let mut finding = finding.with_identity(&function_names);
    finding.marked_lines = uncovered.iter().flat_map(|code| &code.lines).map(|range| range.0..=range.1).collect();
    finding.marked_lines.sort_by_key(|range| *range.start());
    for code in uncovered.iter().filter(|code| code.is_excluded) {
        finding.details.push(tr!("The change excludes {} from coverage.", format_line_ranges(&code.lines)));
    }
    Ok(finding)
}

fn describe_location(code: &UncoveredCode) -> String {
    let lines = format_line_ranges(&code.lines);
    match &code.function {
        Some(function) => format!("`{function}` ({lines})"),
        None => tr!("top level ({lines})", lines),
    }
}

/// Formats `ranges` as "line 7" or "lines 7-8, 12".
fn format_line_ranges(ranges: &[LineRange]) -> String {
    let format_range =
        |&LineRange(first, last): &LineRange| if first == last { first.to_string() } else { format!("{first}-{last}") };
    let numbers = format_list(&ranges.iter().map(format_range).collect::<Vec<_>>(), MAX_LISTED_NAME_COUNT);
    match ranges {
        [LineRange(first, last)] if first == last => tr!("line {numbers}", numbers),
        _ => tr!("lines {numbers}", numbers),
    }
}
