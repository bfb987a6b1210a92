//! The reasons why an assertion cannot fail its test.

use crate::i18n::tr;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IneffectiveReason {
    SwallowedFailure,
    FalseCondition,
    EarlyReturn,
    EmptyMacro,
    NotAwaited,
    UnawaitedCallback,
    EmptyLoop,
    OptionalHandler,
    ExpectedFailure,
    /// The assertion applies only to other rows of a table. Extraction removes it from the test.
    OtherRow,
}

impl IneffectiveReason {
    /// Returns a clause that completes a sentence about the assertion in a finding.
    pub fn get_description(self) -> &'static str {
        match self {
            Self::SwallowedFailure => tr!("its failure is caught and ignored"),
            Self::FalseCondition => tr!("it is under a condition that is always false"),
            Self::EarlyReturn => tr!("the test returns before it"),
            Self::EmptyMacro => tr!("its macro contains no assertion"),
            Self::NotAwaited => tr!("it is not awaited"),
            Self::UnawaitedCallback => tr!("it is in a callback that the test does not wait for"),
            Self::EmptyLoop => tr!("it is in a loop that never runs"),
            Self::OptionalHandler => tr!("it is in an exception handler, and the test passes if nothing is thrown"),
            Self::ExpectedFailure => tr!("the test now expects a failure"),
            Self::OtherRow => tr!("it applies only to other rows of the table"),
        }
    }
}
