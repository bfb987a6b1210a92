//! The result of running a rule on one of its examples.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ExampleExpectation {
    /// The rule must match the example.
    Bad,
    /// The rule must not match the example.
    Good,
}

#[derive(Debug, Serialize)]
pub struct ExampleResult {
    pub rule: String,
    pub expected: ExampleExpectation,
    pub example: String,
    pub passed: bool,
}

impl ExampleResult {
    pub fn new(rule: &str, expected: ExampleExpectation, example: &str, has_match: bool) -> Self {
        Self {
            rule: rule.to_owned(),
            expected,
            example: example.to_owned(),
            passed: has_match == (expected == ExampleExpectation::Bad),
        }
    }
}
