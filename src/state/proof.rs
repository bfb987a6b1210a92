//! The stored results of a proof.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::TestResult;
use super::test_results::serialize_unsuccessful_results;
use crate::config::{VerifyCommand, catalog};
use crate::redact::serialize_redacted;
use crate::report::{Finding, Level};

/// The result of an added test on the base's code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AddedTestStatus {
    /// An assertion failed, or the test raised an exception.
    Failed,
    /// An import or compile error prevented the test from running.
    CouldNotLoad,
    Passed,
    Skipped,
    /// The test runner did not report the test.
    Unknown,
}

impl AddedTestStatus {
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::CouldNotLoad)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct AddedTestResult {
    #[serde(serialize_with = "serialize_redacted")]
    pub name: String,
    #[serde(serialize_with = "serialize_redacted")]
    pub file: String,
    pub line: usize,
    pub status: AddedTestStatus,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ProofOutcome {
    #[serde(rename = "holds")]
    Passed,
    /// The base's tests fail on the new code. `at_base` is true if some of them also failed on the base.
    OldTestsFail {
        #[serde(serialize_with = "serialize_redacted")]
        tests: Vec<String>,
        /// The fingerprint of the unmasked `tests`. Stored only if masking changes them.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        fingerprint: Option<String>,
        #[serde(rename = "at_base")]
        fails_on_base: bool,
        output: Vec<String>,
    },
    #[serde(rename = "new-tests-idle")]
    NewTestsPassOnBase { tests: Vec<String> },
    Unverified {
        #[serde(serialize_with = "serialize_redacted")]
        #[serde(rename = "why")]
        reason: String,
        output: Vec<String>,
    },
}

impl ProofOutcome {
    /// Computes the fingerprint of `evidence/old-tests-fail`. `subject` identifies the tests, or else the inputs.
    pub fn compute_old_tests_fingerprint(command: &VerifyCommand, subject: &str, at_base: bool) -> String {
        let identity = [command.compute_key(), subject.to_owned()].concat();
        let finding = Finding::new(catalog::EVIDENCE_OLD_TESTS_FAIL, Level::Flag, Some(&command.file), "", "");
        finding.with_identity(&[identity.as_bytes(), &[u8::from(at_base)]]).fingerprint
    }
}

/// The results of a proof. `old_tests` or `new_tests` is `None` if the change did not require that run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Proof {
    /// Identifies the base's side of the change.
    pub base: String,
    pub old_tests: Option<ProofOutcome>,
    pub new_tests: Option<ProofOutcome>,
    #[serde(default)]
    pub added_tests: Vec<AddedTestResult>,
    /// Maps each renamed identifier to its new name. The base's tests ran with the new names.
    #[serde(default, serialize_with = "serialize_redacted")]
    pub renames: BTreeMap<String, String>,
    /// The base's tests that failed on the new code, and passed on a second run.
    #[serde(default, serialize_with = "serialize_unsuccessful_results")]
    pub flaky_tests: Vec<TestResult>,
    /// Whether the entire command ran for `old_tests`, instead of a selection.
    #[serde(default)]
    pub has_unselected_old_tests: bool,
    /// Whether the entire command ran for `new_tests`, instead of a selection.
    #[serde(default)]
    pub has_unselected_new_tests: bool,
}
