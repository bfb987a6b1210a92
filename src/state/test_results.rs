//! The results of the tests in one run of a command.

use serde::{Deserialize, Serialize, Serializer};

use crate::redact::{Redacted, serialize_redacted};

/// The `failed` count and `failures` still cover the tests beyond this limit.
const MAX_STORED_RESULT_COUNT: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestStatus {
    Passed,
    Skipped,
    /// The test failed, and passed when the test runner retried it.
    Flaky,
    Failed,
    /// A file, suite or package could not be imported, collected or compiled.
    LoadError,
}

impl TestStatus {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::LoadError)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TestResult {
    /// Unique in the run, and equal across runs and trees. It is displayed, and fingerprints depend on it.
    pub id: String,
    /// The name of the test runner in `rules/runners/`, or `junit`.
    pub runner: String,
    /// The package, module, class, build target or project, as the test runner addresses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The enclosing suites, followed by the test's name. It is empty for a load error of an entire file or package.
    pub name_parts: Vec<String>,
    /// The test's file, relative to the repository root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The failing line in `file`, or else the line of the declaration.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub status: TestStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seconds: Option<f64>,
    /// The message of the assertion or exception.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

impl TestResult {
    /// Whether `other` reports the same test, possibly from a run in which it was on another line.
    pub fn is_same_test(&self, other: &Self) -> bool {
        self.id == other.id
            || self.file.is_some()
                && self.file == other.file
                && self.name_parts == other.name_parts
                && self.container == other.container
    }

    /// Returns a copy that is safe to store.
    pub fn to_redacted(&self) -> Self {
        let redact = |text: &String| Redacted::new(text).into_string();
        Self {
            id: redact(&self.id),
            container: self.container.as_ref().map(redact),
            name_parts: self.name_parts.iter().map(redact).collect(),
            file: self.file.as_ref().map(redact),
            message: self.message.as_ref().map(redact),
            ..self.clone()
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestCounts {
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    /// The ids of the failing tests that the test runner named. `failed` is larger if it did not name all of them.
    #[serde(serialize_with = "serialize_redacted")]
    pub failures: Vec<String>,
    /// The tests that the test runner named. A receipt stores only those that failed or were flaky.
    #[serde(default, serialize_with = "serialize_unsuccessful_results")]
    pub results: Vec<TestResult>,
}

impl TestCounts {
    pub fn count_executed(&self) -> u64 {
        self.passed + self.failed
    }
}

pub(super) fn serialize_unsuccessful_results<S: Serializer>(
    results: &[TestResult],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let unsuccessful =
        results.iter().filter(|result| !matches!(result.status, TestStatus::Passed | TestStatus::Skipped));
    serializer.collect_seq(unsuccessful.take(MAX_STORED_RESULT_COUNT).map(TestResult::to_redacted))
}
