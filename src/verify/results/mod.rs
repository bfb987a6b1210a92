//! Parses the result files of tests and evals into trials, and compares them by case.

mod compare;
mod error;
mod inspect;
mod json_lines;
mod junit;
mod promptfoo;
pub mod statistics;

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::Read;
use std::path::Path;

pub use compare::{
    HOLDOUT_SPLIT, OPTIMIZATION_SPLIT, REGRESSION_SPLIT, compare_to_baseline, describe_baseline_loosening,
};
pub use error::ResultsError;
pub(super) use error::ResultsParseError;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use crate::redact::Redacted;
use crate::state::{TestCounts, TestResult, TestStatus};
use crate::util::text;

const MAX_FILE_BYTES: u64 = 256 << 20;
/// The `runner` of each test that is read from a result file.
const RUNNER_NAME: &str = "junit";

type ResultsParseResult<T> = Result<T, ResultsParseError>;

/// One execution of one case. At least one of `passed` and `score` is set.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Trial {
    pub case: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub split: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cost_usd: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokens: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// Identifies the grading criteria, for example by a hash of the assertions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grading: Option<String>,
    /// The details that JUnit XML has about the test. A baseline does not store them.
    #[serde(skip)]
    pub test: Option<Box<TestResult>>,
}

impl Trial {
    fn get_score(&self) -> f64 {
        self.score.unwrap_or_else(|| self.get_pass_value())
    }

    /// A value above `PASS_THRESHOLD` is a pass, for one trial and for the mean of several.
    fn get_pass_value(&self) -> f64 {
        self.passed.map(f64::from).or(self.score).unwrap_or_default()
    }

    fn to_test_result(&self) -> TestResult {
        if let Some(test) = &self.test {
            return TestResult::clone(test);
        }
        TestResult {
            id: self.case.clone(),
            runner: RUNNER_NAME.into(),
            container: None,
            name_parts: vec![self.case.clone()],
            file: None,
            line: None,
            status: if self.get_pass_value() > PASS_THRESHOLD { TestStatus::Passed } else { TestStatus::Failed },
            seconds: self.seconds,
            message: None,
        }
    }

    /// If `has_error`, marks the trial as failed and discards its score.
    fn fail_on_error(self, has_error: bool) -> Self {
        if has_error { Self { passed: Some(false), score: None, ..self } } else { self }
    }
}

const PASS_THRESHOLD: f64 = 0.5;

#[derive(Debug, Default)]
pub struct TrialResults {
    pub trials: Vec<Trial>,
    /// The number of tests that were not executed, and therefore have no trial.
    pub skipped_count: u64,
    pub skipped_tests: Vec<TestResult>,
}

impl TrialResults {
    pub fn from_file(path: &Path) -> Result<Self, ResultsError> {
        Self::read_file(path).map_err(|cause| ResultsError { path: path.display().to_string(), cause })
    }

    pub(super) fn read_file(path: &Path) -> ResultsParseResult<Self> {
        let file = std::fs::File::open(path)?;
        let bytes = read_limited_bytes(&file, file.metadata()?.len())?;
        if bytes.starts_with(b"PK") {
            inspect::read_archive(&bytes).map(Self::format_undecoded_bytes)
        } else {
            Self::from_text(&text::decode_lossless(&bytes))
        }
    }

    /// Detects the format from `text` and parses it.
    pub fn from_text(text: &str) -> ResultsParseResult<Self> {
        // In JSON and XML, a carriage return is only valid as whitespace or a line ending.
        let text = if text.contains('\r') { Cow::Owned(text.replace('\r', "\n")) } else { Cow::Borrowed(text) };
        Self::parse_by_format(&text).map(Self::format_undecoded_bytes)
    }

    /// Formats each invalid byte of a name as `\xNN`, which is distinct, readable and valid in a stored baseline.
    fn format_undecoded_bytes(mut self) -> Self {
        for trial in &mut self.trials {
            for name in std::iter::once(&mut trial.case).chain(&mut trial.split).chain(&mut trial.grading) {
                format_name_escapes(name);
            }
        }
        self
    }

    fn parse_by_format(text: &str) -> ResultsParseResult<Self> {
        #[derive(Deserialize)]
        struct FormatProbe {
            case: Option<IgnoredAny>,
            eval: Option<IgnoredAny>,
            results: Option<IgnoredAny>,
        }
        let trimmed_text = text.trim_start();
        let first_line = trimmed_text.lines().next().unwrap_or_default().trim_end();
        match first_line {
            "" => return Err(ResultsParseError::Empty),
            _ if first_line.starts_with('<') => return junit::parse_junit_xml(text),
            _ if first_line.starts_with('[') => return Err(ResultsParseError::JsonArray),
            _ if first_line != "{" && trimmed_text.trim_end() != first_line => {
                return json_lines::parse_json_lines(text);
            }
            _ => {}
        }
        let document = inspect::replace_non_finite_numbers(text);
        match serde_json::from_str::<FormatProbe>(&document).map_err(|error| ResultsParseError::Json(error.into()))? {
            FormatProbe { case: None, eval: Some(_), .. } => inspect::parse_inspect_log(&document),
            FormatProbe { case: None, results: Some(_), .. } => promptfoo::parse_promptfoo_output(&document),
            _ => json_lines::parse_json_lines(text),
        }
    }

    /// Returns an error if no case was executed.
    pub fn require_trials(self) -> ResultsParseResult<Self> {
        if self.trials.is_empty() { Err(ResultsParseError::NoTrials) } else { Ok(self) }
    }

    /// Adds the results of another file of the same run.
    pub fn append(&mut self, other: Self) {
        self.trials.extend(other.trials);
        self.skipped_count += other.skipped_count;
        self.skipped_tests.extend(other.skipped_tests);
    }

    pub(super) fn count_tests(&self) -> TestCounts {
        let mut counts = TestCounts { skipped: self.skipped_count, ..TestCounts::default() };
        counts.results = self.trials.iter().map(Trial::to_test_result).collect();
        for result in &counts.results {
            match result.status {
                TestStatus::Passed | TestStatus::Flaky => counts.passed += 1,
                TestStatus::Skipped => counts.skipped += 1,
                TestStatus::Failed | TestStatus::LoadError => counts.failed += 1,
            }
        }
        counts.results.extend(self.skipped_tests.iter().cloned());
        normalize_names(&mut counts.results);
        let failed_results = counts.results.iter().filter(|result| result.status.is_failure());
        counts.failures = failed_results.map(|result| result.id.clone()).collect();
        counts
    }

    /// Assigns each case the split that it has in `baseline`, if any.
    pub fn copy_baseline_splits(&mut self, baseline: &Self) {
        let case_splits = baseline.trials.iter().rev().filter_map(|trial| Some((&trial.case, trial.split.as_ref()?)));
        let splits: HashMap<&String, &String> = case_splits.collect();
        for trial in &mut self.trials {
            trial.split = splits.get(&trial.case).map(|&split| split.clone()).or(trial.split.take());
        }
    }

    /// Serializes the trials as JSON Lines, sorted by case name to keep baseline diffs small.
    pub fn to_json_lines(&self) -> String {
        let mut trials: Vec<&Trial> = self.trials.iter().collect();
        trials.sort_by_key(|trial| &trial.case);
        trials.into_iter().filter_map(|trial| serde_json::to_string(trial).ok()).map(|line| line + "\n").collect()
    }
}

/// Formats the undecoded bytes in each name, masks each id, and appends ` #N` to the Nth occurrence of an id.
fn normalize_names(results: &mut [TestResult]) {
    let mut occurrence_counts: HashMap<String, usize> = HashMap::new();
    for result in results {
        let names = result.name_parts.iter_mut().chain(&mut result.container).chain(&mut result.file);
        names.chain([&mut result.id]).for_each(format_name_escapes);
        result.id = Redacted::known_formats_only(&result.id).into_string();
        let occurrence_count = occurrence_counts.entry(result.id.clone()).or_default();
        *occurrence_count += 1;
        if *occurrence_count > 1 {
            result.id = format!("{} #{occurrence_count}", result.id);
        }
    }
}

fn format_name_escapes(name: &mut String) {
    if let Cow::Owned(formatted) = text::format_escapes(name, r"\x") {
        *name = formatted;
    }
}

/// Reads at most `MAX_FILE_BYTES`. `size` is the declared size of `source`, which may be less than its actual size.
fn read_limited_bytes(source: impl Read, size: u64) -> ResultsParseResult<Vec<u8>> {
    let mut bytes = Vec::new();
    if size <= MAX_FILE_BYTES {
        source.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    }
    if size.max(bytes.len() as u64) > MAX_FILE_BYTES { Err(ResultsParseError::TooLarge) } else { Ok(bytes) }
}

/// Formats a case `id`, which may be a string or a number.
fn format_case_name(id: &serde_json::Value) -> String {
    id.as_str().map_or_else(|| id.to_string(), str::to_owned)
}

fn hash_grading_criteria(expected: &serde_json::Value) -> Option<String> {
    Some(text::compute_digest([expected.to_string()])[..8].to_owned())
}

/// The `split` of a case's free-form metadata.
fn get_metadata_split(metadata: &serde_json::Value) -> Option<String> {
    metadata["split"].as_str().map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn junit_cases_are_counted_by_status() {
        let xml = r#"<testsuite><testcase classname="a" name="ok"/><testcase name="skip"><skipped/></testcase>
        <testcase classname="a" name="bad"><failure/><skipped/></testcase></testsuite>"#;
        let counts = TrialResults::from_text(xml).unwrap().count_tests();
        assert_eq!((counts.passed, counts.failed, counts.skipped), (1, 1, 1));
        assert_eq!(counts.failures, ["a.bad"]);
    }

    #[test]
    fn incomplete_files_are_rejected() {
        let parse_error = |text| TrialResults::from_text(text).unwrap_err();
        assert!(matches!(parse_error(" \n"), ResultsParseError::Empty));
        assert!(matches!(parse_error("<testsuite><testcase/>"), ResultsParseError::TruncatedXml));
        assert!(matches!(
            parse_error("{\"case\": 1, \"passed\": true}\n\n{\"case\": 2"),
            ResultsParseError::InvalidLine { line_number: 3, cause: error::TrialError::Truncated }
        ));
    }

    #[test]
    fn trial_with_an_error_fails_despite_its_score() {
        let results = TrialResults::from_text(r#"{"case": "a", "score": 1, "error": "timeout"}"#).unwrap();
        assert_eq!(results.count_tests().failures, ["a"]);
    }
}
