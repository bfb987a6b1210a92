//! Reads per-test results from the output of test runners, using the rules in `rules/runners/output/`.

mod file_index;
mod go_json;
mod paths;
mod prefixes;
mod printed_path;
mod reader;
mod record;
mod rules;
mod run;
mod run_results;
mod stream;
mod totals;

#[cfg(test)]
mod recorded_tests;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

pub use file_index::{FileIndex, retain_if_any};
use go_json::GoTestEvent;
pub use paths::resolve_test_paths;
use prefixes::{PrefixDetector, WorkspaceLine};
use stream::OutputStream;

use crate::state::{TestCounts, TestResult};

/// A container's prefix can precede a workspace's prefix.
const MAX_PREFIX_DEPTH: usize = 3;
/// The lines of any further task are read as part of the enclosing stream.
const MAX_STREAM_COUNT: usize = 10_000;

pub struct TestOutputParser {
    /// The first stream has the lines without a prefix.
    streams: Vec<OutputStream>,
    /// The index of each other stream, by the index of its enclosing stream and its name.
    stream_indexes: HashMap<(usize, String), usize>,
    prefix_detector: PrefixDetector,
}

impl Default for TestOutputParser {
    fn default() -> Self {
        Self::new()
    }
}

impl TestOutputParser {
    pub fn new() -> Self {
        Self {
            streams: vec![OutputStream::default()],
            stream_indexes: HashMap::new(),
            prefix_detector: PrefixDetector::default(),
        }
    }

    /// Reads one `line` of output, which has no colour codes.
    pub fn parse_line(&mut self, line: &str) {
        let mut line = line.trim_start_matches('\u{feff}').trim_end();
        let mut stream_index = 0;
        for _ in 0..MAX_PREFIX_DEPTH {
            match self.prefix_detector.classify_line(line) {
                Some(WorkspaceLine::Prefixed { label, package, text }) => {
                    stream_index = self.select_stream(stream_index, label, package);
                    line = text;
                }
                Some(WorkspaceLine::Section { package }) => return self.streams[stream_index].start_package(package),
                None => break,
            }
        }
        let Some(event) = GoTestEvent::parse_line(line) else {
            return self.streams[stream_index].parse_line(line);
        };
        let stream_index = self.select_stream(stream_index, event.get_package().unwrap_or_default(), None);
        let stream = &mut self.streams[stream_index];
        for line in stream.go_decoder.decode_event(event) {
            stream.parse_line(line.trim_end());
        }
    }

    /// Returns the index of the stream `name` inside the stream at `parent_index`. Creates it for `package` if it is new.
    fn select_stream(&mut self, parent_index: usize, name: &str, package: Option<&str>) -> usize {
        let key = (parent_index, name.to_owned());
        if let Some(&index) = self.stream_indexes.get(&key) {
            return index;
        }
        if self.streams.len() == MAX_STREAM_COUNT {
            return parent_index;
        }
        let mut stream = OutputStream::default();
        stream.name = name.to_owned();
        if let Some(package) = package {
            stream.start_package(package);
        }
        self.stream_indexes.insert(key, self.streams.len());
        self.streams.push(stream);
        self.streams.len() - 1
    }

    /// Returns `None` if no known runner reported a result, or if tests ran and no runner counted them.
    /// The `file` of each result is only valid after [`resolve_test_paths`].
    pub fn into_counts(self) -> Option<TestCounts> {
        self.into_summary().0
    }

    /// Like `into_counts`. The second value is whether a runner reported that tests ran, without counting them.
    pub fn into_summary(mut self) -> (Option<TestCounts>, bool) {
        let mut merged_counts: Option<TestCounts> = None;
        let mut has_uncounted_tests = false;
        self.streams.sort_by(|left, right| left.name.cmp(&right.name));
        for stream in self.streams {
            for mut run in stream.into_run_counts() {
                let merged = merged_counts.get_or_insert_default();
                merged.passed += run.counts.passed;
                merged.failed += run.counts.failed;
                merged.skipped += run.counts.skipped;
                merged.results.append(&mut run.counts.results);
                has_uncounted_tests |= run.has_uncounted_tests;
            }
        }
        let mut counts = merged_counts.filter(|counts| counts.count_executed() > 0 || !has_uncounted_tests);
        if let Some(counts) = &mut counts {
            make_ids_unique(&mut counts.results);
            let failures = counts.results.iter().filter(|result| result.status.is_failure());
            counts.failures = failures.map(|result| result.id.clone()).collect();
        }
        (counts, has_uncounted_tests)
    }
}

/// Appends an ordinal to each repetition of an id. Failures come first, so that the id of a failure does not depend on
/// which passing tests ran.
fn make_ids_unique(results: &mut [TestResult]) {
    let mut used_ids = HashSet::new();
    let mut last_ordinals: HashMap<String, usize> = HashMap::new();
    let (failures, other_results): (Vec<_>, Vec<_>) = results.iter_mut().partition(|result| result.status.is_failure());
    for result in failures.into_iter().chain(other_results) {
        let printed_id = result.id.clone();
        while !used_ids.insert(result.id.clone()) {
            let ordinal = last_ordinals.entry(printed_id.clone()).or_insert(1);
            *ordinal += 1;
            result.id = format!("{printed_id} #{ordinal}");
        }
    }
}
