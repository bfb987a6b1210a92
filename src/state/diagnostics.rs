//! The diagnostics of a linter, and their comparison with the base.

use serde::{Deserialize, Serialize};

use crate::redact::serialize_redacted;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DiagnosticKind {
    /// An error, or a diagnostic without a severity.
    #[default]
    Error,
    Warning,
    /// The linter may have omitted diagnostics. The message is the line of its output or script that shows this.
    IncompleteRun,
}

/// Lines and columns are 1-based. The end column is exclusive.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct LintDiagnostic {
    pub kind: DiagnosticKind,
    /// Relative to the repository root, after the path is resolved.
    #[serde(serialize_with = "serialize_redacted")]
    pub path: Option<String>,
    pub line: Option<usize>,
    pub column: Option<usize>,
    pub end_line: Option<usize>,
    pub end_column: Option<usize>,
    pub code: Option<String>,
    pub message: String,
}

/// A part of a linter's result that could not be verified.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LintLimitation {
    /// `cause` is the line of the linter's output or script that shows that it may have omitted diagnostics.
    IncompleteRun { cause: String },
    /// The base has no complete result, so `count` diagnostics on unchanged lines may be new.
    Unattributed { cause: String, count: usize, examples: Vec<LintDiagnostic> },
    /// The base's code has `count` of the diagnostics only with the head's version of the configuration `files`.
    ConfigChanged { files: Vec<String>, count: usize, examples: Vec<LintDiagnostic> },
    /// The base ran with the head's installed packages, which the change to `lockfile` may have updated.
    PackagesChanged { lockfile: String },
    /// The exit code is higher than on the base, where the command also fails, and no new error explains that.
    ExitCodeChanged { base_exit_code: i32 },
}

/// The comparison of a run with the base. Pre-existing diagnostics are only counted, so that the receipt stays small.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct LintResult {
    /// The number of diagnostics of the run. If it is 0, the result does not depend on the base.
    pub total_count: usize,
    /// A digest of the base's inputs, or `None` if there is no base.
    pub base: Option<String>,
    pub new: Vec<LintDiagnostic>,
    /// Diagnostics on edited lines that may be pre-existing, because the base has no complete result.
    pub possibly_new: Vec<LintDiagnostic>,
    pub preexisting_count: usize,
    /// The command fails with only pre-existing diagnostics, although it passes on the base.
    pub has_unexplained_failure: bool,
    pub limitations: Vec<LintLimitation>,
}
