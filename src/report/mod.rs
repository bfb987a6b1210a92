//! The report: the verdict, the findings and the check results.

mod change_summary;
mod code_diff;
mod evals;
mod example;
mod finding;
mod finding_id;
mod mutants;
mod skip_reason;
mod summary;
mod unchecked;

use std::collections::{BTreeMap, BTreeSet};

pub use change_summary::{ChangeKind, ChangeSummary, ChangedDependency, ChangedFile, ChangedTest};
pub use code_diff::CodeDiff;
pub use evals::{EvalComparison, MetricChange, Significance, SplitComparison};
pub use example::{ExampleExpectation, ExampleResult};
pub use finding::{Finding, Level, Region, SnippetLine};
pub use finding_id::{FindingGroup, FindingId};
pub use mutants::MutantCounts;
pub use skip_reason::SkipReason;
pub use unchecked::UncheckedItem;

use crate::repo::{Base, HeadSource};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Pass,
    Flag,
    Block,
}

impl Verdict {
    pub fn is_failure(self, strict: bool) -> bool {
        self >= if strict { Self::Flag } else { Self::Block }
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Pass => "PASS",
            Self::Flag => "FLAG",
            Self::Block => "BLOCK",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(rename = "Status")]
pub enum CheckStatus {
    Passed,
    /// An attestation states that the check passed. The gate did not run it.
    Attested,
    Skipped,
    Unverified,
    Failed,
}

impl CheckStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Attested => "attested",
            Self::Skipped => "skipped",
            Self::Unverified => "unverified",
            Self::Failed => "failed",
        }
    }
}

/// The scope of a report, which determines what PASS means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReportKind {
    Done,
    InProgress,
    /// Only the commands were checked.
    CommandsOnly,
    /// A result file was compared with the baseline at this path.
    BaselineComparison(String),
}

/// A selected contract.
#[derive(Debug)]
pub struct ContractSummary {
    pub id: String,
    pub title: String,
    /// The completion state and the text of each task.
    pub tasks: Vec<(bool, String)>,
}

/// The status of one check, including a check that was skipped.
#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "Check")]
pub struct CheckResult {
    pub id: String,
    pub status: CheckStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// Why the check was skipped. With `inputs-unchanged`, `paths-unchanged` or `not-requested`, it was not required.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub skip_reason: Option<SkipReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// Additional information, one line per item, such as the result of each added test in a proof.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<String>,
    /// Set for `mutation/ID`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutants: Option<MutantCounts>,
}

impl CheckResult {
    /// The id of the result for all user-defined rules except `external` ones.
    pub const RULES_ID: &str = "rules";
    /// The id of the result for secrets in commit messages and intermediate commits.
    pub const SECRETS_HISTORY_ID: &str = "secrets/history";

    pub fn is_command(&self) -> bool {
        self.id.starts_with("verify/")
    }

    /// Creates the result of a check that ran. The gate changes it to `Failed` if the check has an unwaived finding.
    pub fn new_passed(id: &str) -> Self {
        Self {
            id: id.to_owned(),
            status: CheckStatus::Passed,
            reason: None,
            skip_reason: None,
            command: None,
            details: Vec::new(),
            mutants: None,
        }
    }

    pub fn new_skipped(id: &str, reason: impl Into<String>) -> Self {
        Self { status: CheckStatus::Skipped, reason: Some(reason.into()), ..Self::new_passed(id) }
    }

    pub fn from_skip_reason(id: &str, reason: SkipReason) -> Self {
        Self { skip_reason: Some(reason), ..Self::new_skipped(id, reason.describe_reason()) }
    }

    /// Whether the check applies to the change, regardless of whether it ran.
    pub fn is_required(&self) -> bool {
        self.skip_reason.is_none_or(SkipReason::is_check_required)
    }
}

/// The number of files in the change, by scan status.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, schemars::JsonSchema)]
pub struct FileCounts {
    pub checked: usize,
    pub binary: usize,
    /// Symlinks and submodules.
    pub links: usize,
    pub excluded: usize,
    /// With `--all`, the files that no rule or pack applies to.
    pub uncovered: usize,
    pub unscanned: usize,
    pub deleted: usize,
}

impl FileCounts {
    pub fn count_all_files(&self) -> usize {
        self.checked + self.binary + self.links + self.excluded + self.uncovered + self.unscanned + self.deleted
    }
}

/// The description of a finding id, for `explain` and SARIF.
#[derive(Clone, Debug, serde::Serialize)]
pub struct RuleInfo {
    pub id: String,
    pub level: Level,
    pub kind: &'static str,
    pub summary: String,
    pub description: String,
    pub help: String,
    /// The file that defines the rule, or `None` for a built-in finding.
    pub file: Option<String>,
    pub url: Option<String>,
    pub bad: Vec<String>,
    pub good: Vec<String>,
}

#[derive(Debug)]
pub struct Report {
    /// Sorted by descending level, then by location.
    pub findings: Vec<Finding>,
    pub waived: Vec<Finding>,
    pub checks: Vec<CheckResult>,
    pub evals: Vec<EvalComparison>,
    pub files: FileCounts,
    pub head_source: HeadSource,
    pub head: Option<String>,
    /// `None` when every file was checked.
    pub base: Option<Base>,
    pub branch: Option<String>,
    pub kind: ReportKind,
    /// The paths that the change modifies.
    pub changed_paths: Vec<String>,
    /// `None` without a base, for work in progress, and for a report that is only about commands.
    pub change_summary: Option<ChangeSummary>,
    /// Whether the change modifies a file that is not part of the configuration.
    pub touches_code: bool,
    pub contracts: Vec<ContractSummary>,
    pub approved: bool,
    pub rules: BTreeMap<String, RuleInfo>,
    /// The path of an existing file, for formats that require a location for every finding.
    pub fallback_path: String,
    /// The paths of findings that are not regular files in the head.
    pub missing_paths: BTreeSet<String>,
}

pub fn abbreviate_id(id: &str) -> &str {
    id.get(..7).unwrap_or(id)
}

impl Report {
    pub fn compute_verdict(&self) -> Verdict {
        match self.findings.iter().map(|finding| finding.level).max() {
            Some(Level::Block) => Verdict::Block,
            Some(Level::Flag) => Verdict::Flag,
            _ => Verdict::Pass,
        }
    }

    pub fn is_empty_change(&self) -> bool {
        self.base.is_some() && self.files.count_all_files() == 0 && self.kind != ReportKind::CommandsOnly
    }

    /// Returns the results of the verification commands, including those that did not run.
    pub fn list_command_checks(&self) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(|check| check.is_command())
    }

    /// Returns the results of the commands and proofs that ran on the current content.
    pub fn list_executed_checks(&self) -> impl Iterator<Item = &CheckResult> {
        self.checks.iter().filter(|check| {
            check.command.is_some() && matches!(check.status, CheckStatus::Passed | CheckStatus::Failed)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Verdict;

    #[test]
    fn flag_is_a_failure_only_in_strict_mode() {
        let verdicts = [Verdict::Pass, Verdict::Flag, Verdict::Block];
        assert_eq!(verdicts.map(|verdict| verdict.is_failure(false)), [false, false, true]);
        assert_eq!(verdicts.map(|verdict| verdict.is_failure(true)), [false, true, true]);
    }
}
