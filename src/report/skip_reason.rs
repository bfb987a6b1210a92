//! The reasons for which the evidence of a command or an `external` rule is not checked.

use crate::i18n::tr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SkipReason {
    WorkInProgress,
    Delegated,
    NotRequested,
    NoBase,
    InputsUnchanged,
    PathsUnchanged,
}

impl SkipReason {
    /// Whether the skipped check applies to the change. If so, the report lists it as not checked.
    pub fn is_check_required(self) -> bool {
        match self {
            Self::WorkInProgress | Self::Delegated | Self::NoBase => true,
            Self::NotRequested | Self::InputsUnchanged | Self::PathsUnchanged => false,
        }
    }

    pub fn describe_reason(self) -> &'static str {
        match self {
            Self::WorkInProgress => tr!("evidence is not checked for work in progress"),
            Self::Delegated => tr!("delegated to another job"),
            Self::NotRequested => tr!("not requested"),
            Self::NoBase => tr!("without a base, the command runs only with --run"),
            Self::InputsUnchanged => tr!("the change does not modify its inputs"),
            Self::PathsUnchanged => tr!("the change does not modify its paths"),
        }
    }

    /// Describes the reason for several checks.
    pub(super) fn describe_reason_for_group(self) -> &'static str {
        match self {
            Self::NoBase => tr!("without a base, the commands run only with --run"),
            Self::InputsUnchanged => tr!("the change does not modify their inputs"),
            Self::PathsUnchanged => tr!("the change does not modify their paths"),
            Self::WorkInProgress | Self::Delegated | Self::NotRequested => self.describe_reason(),
        }
    }
}
