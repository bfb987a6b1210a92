//! Receipts: the result of a command, with a digest of the inputs that it ran on.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::test_results::serialize_unsuccessful_results;
use super::{CoverageResult, LintDiagnostic, LintResult, MutationResult, Proof, TestCounts, TestResult};
use crate::config::VerifyCommand;
use crate::i18n::tr;
use crate::process::Termination;
use crate::redact::{Redacted, serialize_redacted};

const MAX_OUTPUT_LINE_LENGTH: usize = 200;

/// One execution of a command.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CommandResult {
    #[serde(rename = "ending")]
    pub termination: Termination,
    pub seconds: f64,
    /// `None` if the output matches no known test runner.
    pub tests: Option<TestCounts>,
    /// The results of an eval, as JSON Lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cases: Option<String>,
    /// An error that fails the run regardless of its exit code, such as a missing results file.
    #[serde(serialize_with = "serialize_redacted")]
    #[serde(rename = "fault")]
    pub failure_reason: Option<String>,
    /// The start and the end of the output, with secrets masked.
    pub output: String,
    /// The number of retries that this result includes.
    #[serde(default)]
    pub retry_count: u32,
    /// The diagnostics of a linter. A receipt stores only their comparison with the base.
    #[serde(skip)]
    pub diagnostics: Option<Vec<LintDiagnostic>>,
    /// Whether the test runner reported that tests ran without counting them, as `go test` does.
    #[serde(skip)]
    pub has_uncounted_tests: bool,
    /// Whether only some of the command's tests were selected.
    #[serde(skip)]
    pub is_selection: bool,
}

impl CommandResult {
    pub fn new(termination: Termination, seconds: f64) -> Self {
        Self {
            termination,
            seconds,
            tests: None,
            cases: None,
            failure_reason: None,
            output: String::new(),
            retry_count: 0,
            diagnostics: None,
            has_uncounted_tests: false,
            is_selection: false,
        }
    }

    pub fn has_passed(&self) -> bool {
        self.termination == Termination::Exit(0)
            && self.failure_reason.is_none()
            && self.tests.as_ref().is_none_or(|tests| tests.failed == 0)
    }

    /// Whether the run satisfies `command`. An eval or a linter only has to exit with results, which are compared with
    /// the baseline or the base.
    pub fn is_usable_for(&self, command: &VerifyCommand) -> bool {
        let has_exited = matches!(self.termination, Termination::Exit(_));
        if command.baseline.is_some() {
            has_exited && self.cases.is_some()
        } else if command.diagnostics.is_some() {
            has_exited && self.failure_reason.is_none() && self.tests.as_ref().is_none_or(|tests| tests.failed == 0)
        } else {
            self.has_passed()
        }
    }

    pub fn has_no_executed_tests(&self) -> bool {
        self.tests.as_ref().is_some_and(|tests| tests.count_executed() == 0)
    }

    pub fn has_passed_with_tests(&self) -> bool {
        self.has_passed() && !self.has_no_executed_tests()
    }

    pub fn list_failed_results(&self) -> impl Iterator<Item = &TestResult> {
        self.tests.iter().flat_map(|tests| &tests.results).filter(|result| result.status.is_failure())
    }

    pub fn get_failed_tests(&self) -> &[String] {
        self.tests.as_ref().map_or(&[], |tests| &tests.failures)
    }

    /// Formats the result as in "exit 1, 11 passed, 1 failed, in 2.3 s".
    pub fn format_summary(&self) -> String {
        let ending = self.termination;
        let mut counts = String::new();
        if let Some(tests) = &self.tests {
            if tests.passed > 0 || ending == Termination::Exit(0) {
                counts += &format!(", {} {}", tests.passed, tr!("passed"));
            }
            if tests.failed > 0 {
                counts += &format!(", {} {}", tests.failed, tr!("failed"));
            }
            if tests.skipped > 0 {
                counts += &format!(", {} {}", tests.skipped, tr!("skipped"));
            }
        }
        if self.retry_count > 0 {
            counts += &tr!(", retry count {}", self.retry_count);
        }
        tr!("{ending}{}, in {} s", ending, counts, format!("{:.1}", self.seconds))
    }

    /// Returns the last `line_count` non-blank lines of the output.
    pub fn get_output_tail(&self, line_count: usize) -> Vec<String> {
        let last_lines = self.output.lines().rev().filter(|line| !line.trim().is_empty()).take(line_count);
        let mut tail: Vec<String> = last_lines
            .map(|line| Redacted::new(line.trim_end()).truncate(MAX_OUTPUT_LINE_LENGTH).into_string())
            .collect();
        tail.reverse();
        tail
    }
}

/// A failure that did not recur on identical content.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flakiness {
    pub source: FlakinessSource,
    /// The failed results. It is empty if the test runner named no test.
    #[serde(serialize_with = "serialize_unsuccessful_results")]
    pub tests: Vec<TestResult>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FlakinessSource {
    Retry,
    EarlierRun,
}

/// The failures of a run that also occur on the base.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BaseFailures {
    /// Identifies the base's side of the change.
    pub base: String,
    /// The ids of the failing tests that the change does not edit, and that fail on the base.
    #[serde(serialize_with = "serialize_redacted")]
    pub tests: Vec<String>,
    pub covers_all_failures: bool,
    /// Whether the failures may have prevented other tests or steps of the command from running.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Receipt {
    #[serde(serialize_with = "serialize_redacted")]
    pub command: String,
    /// The result of `VerifyCommand::compute_key`.
    pub key: String,
    /// A digest of the content of the inputs when the command started.
    pub inputs: String,
    pub finished: Timestamp,
    /// The inputs that differed from the base, with their content ids. Used to name the files edited after the run.
    pub changed: BTreeMap<String, String>,
    /// The inputs that were modified during the run.
    #[serde(rename = "rewrote")]
    pub modified_inputs: Vec<String>,
    pub run: CommandResult,
    pub proof: Option<Proof>,
    /// Set for a usable run of a command with `diagnostics`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lint: Option<LintResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flakiness: Option<Flakiness>,
    /// Set for a failed run of a command with `prove`, if any failure also occurs on the base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base_failures: Option<BaseFailures>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<CoverageResult>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mutation: Option<MutationResult>,
    /// Identifies the base's side of the change that `coverage` and `mutation` refer to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub measured_base: Option<String>,
    /// The path of the complete output of a failed run.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log_path: Option<String>,
    /// A digest of the names of the environment variables. Runs with different variables do not show flakiness.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub variable_names: Option<String>,
    /// The branch and the base commit that `changed` refers to.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<ReceiptOrigin>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ReceiptOrigin {
    /// A digest of the branch name.
    pub branch: String,
    pub base_commit: Option<String>,
}

pub enum ReceiptLookup {
    Current(Receipt),
    /// The newest receipt of the command, which has different inputs.
    Stale(Receipt),
    Corrupt(String),
    Missing,
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_result(exit_code: i32, passed: u64, failed: u64) -> CommandResult {
        CommandResult {
            tests: Some(TestCounts { passed, failed, ..TestCounts::default() }),
            output: "first\nsecond \n\nthird\n".into(),
            ..CommandResult::new(Termination::Exit(exit_code), 2.34)
        }
    }

    #[test]
    fn failing_test_fails_run_despite_zero_exit_code() {
        assert!(build_result(0, 2, 0).has_passed());
        assert!(!build_result(0, 2, 1).has_passed());
        assert!(!build_result(1, 2, 0).has_passed());
    }

    #[test]
    fn summary_shows_zero_passed_only_for_zero_exit_code() {
        assert!(build_result(0, 0, 0).format_summary().ends_with("0, 0 passed, in 2.3 s"));
        assert!(build_result(1, 0, 2).format_summary().ends_with("1, 2 failed, in 2.3 s"));
    }

    #[test]
    fn output_tail_skips_blank_lines() {
        assert_eq!(build_result(0, 0, 0).get_output_tail(2), ["second", "third"]);
    }
}
