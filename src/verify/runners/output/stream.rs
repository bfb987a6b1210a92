//! The output of one task, such as one package's test script. Every runner's rules read each of its lines.

use super::go_json::GoEventDecoder;
use super::reader::RunnerReader;
use super::rules::{FORMATS, INITIAL_RULES, OutputFormat};
use super::run::TestRun;
use crate::state::TestCounts;

#[derive(Default)]
pub(super) struct OutputStream {
    /// The line prefix or Go package. It orders concurrent streams, so that the results have the same order in each run.
    pub name: String,
    /// For each format, its reader, once a line has passed the prefilter.
    readers: Vec<Option<Box<RunnerReader>>>,
    line_count: usize,
    /// The packages that the output belongs to, each with the index of its first line.
    packages: Vec<(usize, String)>,
    pub go_decoder: GoEventDecoder,
}

pub(super) struct RunCounts {
    pub counts: TestCounts,
    /// Whether tests ran that `counts` does not include.
    pub has_uncounted_tests: bool,
}

impl OutputStream {
    pub(super) fn start_package(&mut self, package: &str) {
        self.packages.push((self.line_count, package.to_owned()));
    }

    pub(super) fn parse_line(&mut self, line: &str) {
        self.readers.resize_with(FORMATS.len(), || None);
        let all_candidates = INITIAL_RULES.list_candidates(line);
        let mut remaining_candidates = all_candidates.as_slice();
        for (format_index, reader) in self.readers.iter_mut().enumerate() {
            let count = remaining_candidates.iter().take_while(|candidate| candidate.0 == format_index).count();
            let candidates;
            (candidates, remaining_candidates) = remaining_candidates.split_at(count);
            if reader.is_none() && !candidates.is_empty() {
                *reader = Some(Box::new(RunnerReader::new(&FORMATS[format_index])));
            }
            if let Some(reader) = reader {
                reader.parse_line(line, self.line_count, candidates);
            }
        }
        self.line_count += 1;
    }

    /// Returns the counts of each run in order of appearance, except for the runs that a test printed.
    pub(super) fn into_run_counts(self) -> Vec<RunCounts> {
        let mut runs: Vec<(&OutputFormat, TestRun)> = Vec::new();
        for reader in self.readers.into_iter().flatten() {
            let format = reader.format;
            runs.extend(reader.into_runs().into_iter().map(|run| (format, run)));
        }
        let get_first_index = |run: &TestRun| run.start_index.or(run.totals_index).unwrap_or_default();
        runs.sort_by_key(|(_, run)| get_first_index(run));
        remove_wrapped_runs(&mut runs);

        let mut run_counts = Vec::new();
        let mut enclosing_end_index = 0;
        for (format, run) in runs {
            let first_index = get_first_index(&run);
            if run.totals_index.unwrap_or(first_index) < enclosing_end_index {
                continue;
            }
            if run.start_index.is_some() {
                enclosing_end_index = run.totals_index.unwrap_or_default();
            }
            let started_packages = &self.packages[..self.packages.partition_point(|(index, _)| *index <= first_index)];
            let has_uncounted_tests = run.totals.has_uncounted_tests;
            let has_totals = run.totals_index.is_some();
            let counts = run.into_counts(format, started_packages.last().map(|(_, package)| package.as_str()));
            // Without totals, the absence of executed tests from the output is not conclusive.
            if has_totals || counts.count_executed() > 0 {
                run_counts.push(RunCounts { has_uncounted_tests: has_uncounted_tests && counts.skipped == 0, counts });
            }
        }
        run_counts
    }
}

/// Removes the runs directly before a run that wraps them, if its header is missing and so cannot enclose them.
fn remove_wrapped_runs(runs: &mut Vec<(&OutputFormat, TestRun)>) {
    runs.reverse();
    let mut wrapped_runner = None;
    runs.retain(|(format, run)| {
        if wrapped_runner == Some(&format.name) {
            return false;
        }
        wrapped_runner = format.wraps.as_ref().filter(|_| !run.has_header && run.totals.failed > 0);
        true
    });
    runs.reverse();
}
