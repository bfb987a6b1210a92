//! Converts a finished run to results and counts. The runner's totals take precedence over single lines.

use std::collections::HashSet;

use super::printed_path::PrintedPath;
use super::record::FailureDetails;
use super::rules::{CountMode, OutputFormat, ReportedStatus, RunOutcome};
use super::run::TestRun;
use crate::state::{TestCounts, TestResult, TestStatus};

/// The number of details with a test's short name that are compared with the test's file.
const MAX_DETAILS_CANDIDATE_COUNT: usize = 8;

impl TestRun {
    /// Gives each failed test the details that the runner printed elsewhere.
    pub(super) fn attach_details(&mut self) {
        let detached = &mut self.detached_details;
        let mut next_details: Option<&FailureDetails> = None;
        for record in self.records.iter_mut().rev().filter(|record| record.has_failed()) {
            if record.shares_next_details && record.details.is_empty() {
                record.details = next_details.cloned().unwrap_or_default();
            }
            next_details = Some(&record.details);
        }
        for record in self.records.iter_mut().filter(|record| record.has_failed()) {
            let Some(indexes) = record.get_short_name().and_then(|name| detached.indexes_by_name.get_mut(name)) else {
                continue;
            };
            let file = record.file.as_deref().unwrap_or_default();
            let best_candidate = indexes.iter().take(MAX_DETAILS_CANDIDATE_COUNT).enumerate().min_by_key(|candidate| {
                let details = &detached.records[*candidate.1];
                (details.status == Some(ReportedStatus::FailedParent), details.details.find_line(file).is_none())
            });
            let Some(index) =
                best_candidate.map(|(position, _)| position).and_then(|position| indexes.remove(position))
            else {
                continue;
            };
            let details = std::mem::take(&mut detached.records[index]);
            if details.name_parts.len() > record.name_parts.len() {
                record.name_parts = details.name_parts;
            }
            record.details.merge_details(details.details);
        }
    }

    /// Returns the counts and results. `failures` is left empty, because the ids are not unique yet.
    pub(super) fn into_counts(mut self, format: &OutputFormat, workspace: Option<&str>) -> TestCounts {
        self.remove_false_failures(format);
        let mut counts = self.count_tests();
        for mut record in self.records {
            let status = match record.status {
                None | Some(ReportedStatus::FailedParent) => continue,
                Some(ReportedStatus::Skipped | ReportedStatus::Empty) => TestStatus::Skipped,
                Some(ReportedStatus::Passed) => TestStatus::Passed,
                Some(ReportedStatus::Retried | ReportedStatus::Flaky) => TestStatus::Flaky,
                Some(ReportedStatus::Failed) => TestStatus::Failed,
                Some(ReportedStatus::LoadError) => TestStatus::LoadError,
            };
            if matches!(status, TestStatus::Passed | TestStatus::Skipped) {
                record.details = Default::default();
            }
            record.container = record.container.or_else(|| self.default_container.clone());
            let (path, line) = record.find_position(format);
            let printed_path = PrintedPath { package: record.package.as_deref().or(workspace), path: path.as_deref() };
            counts.results.push(TestResult {
                id: record.format_id(format),
                runner: format.name.clone(),
                file: printed_path.encode_path(),
                line,
                status,
                seconds: record.seconds,
                message: record.details.format_message(),
                container: record.container,
                name_parts: if status == TestStatus::LoadError { Vec::new() } else { record.name_parts },
            });
        }
        counts
    }

    /// Changes the status of the failures that the totals contradict, and of the parents of failed subtests.
    fn remove_false_failures(&mut self, format: &OutputFormat) {
        let mut failed_parents = HashSet::new();
        if format.reports_failed_parents {
            for record in self.records.iter().filter(|record| record.has_failed()) {
                let parents = (1..record.name_parts.len()).map(|length| record.name_parts[..length].to_vec());
                failed_parents.extend(parents.map(|name_parts| (record.file.clone(), name_parts)));
            }
        }
        for record in self.records.iter_mut().filter(|record| record.has_failed()) {
            if self.totals.outcome == Some(RunOutcome::PassedOnRetry) {
                record.status = Some(ReportedStatus::Flaky);
            } else if self.totals.denies_failures() && record.count_mode < CountMode::Confirmed {
                record.status = None;
            } else if failed_parents.contains(&(record.file.clone(), record.name_parts.clone())) {
                record.status = Some(ReportedStatus::FailedParent);
            }
        }
    }

    fn count_tests(&self) -> TestCounts {
        let mut listed = TestCounts::default();
        let mut empty_count = 0;
        let mut extra_count = self.totals.error_count;
        // The totals count some failures more than once: each failed subtest, and its parents.
        let mut repeat_count = self.failed_parent_count;
        for record in &self.records {
            match record.status {
                None => {}
                Some(ReportedStatus::Empty) => empty_count += 1,
                Some(ReportedStatus::FailedParent) => repeat_count += 1,
                Some(ReportedStatus::Skipped) => listed.skipped += 1,
                Some(ReportedStatus::Passed | ReportedStatus::Retried | ReportedStatus::Flaky) => listed.passed += 1,
                Some(_) if record.count_mode == CountMode::Extra => extra_count += 1,
                Some(_) => {
                    listed.failed += 1;
                    repeat_count += record.counted_failure_count.saturating_sub(1);
                }
            }
        }
        let totals = &self.totals;
        let mut counts = listed.clone();
        if totals.has_counts {
            counts.failed = totals.failed.saturating_sub(repeat_count).max(listed.failed);
            counts.skipped = totals.skipped;
            counts.passed = totals.passed.saturating_sub(empty_count);
            if totals.total > 0 {
                // A skipped or failed class is not always part of the total.
                let remaining_count = totals.total.saturating_sub(counts.failed + counts.skipped);
                counts.passed = remaining_count.max(listed.passed).max(self.passed_mark_count);
            }
        }
        counts.skipped += empty_count;
        counts.failed += extra_count;
        match totals.outcome {
            Some(RunOutcome::PassedOnRetry) => counts.failed = 0,
            Some(RunOutcome::Failed) => counts.failed = counts.failed.max(1),
            _ => {}
        }
        counts
    }
}
