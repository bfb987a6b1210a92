//! Reads the diagnostics of a linter, and compares them with those of the base.

mod base_run;
mod comparison;
mod json;
mod line_map;
mod matching;
pub(super) mod paths;
mod reader;
mod rules;
mod sarif;
pub mod sarif_log;
#[cfg(test)]
mod tests;
mod text;

pub(super) use comparison::{compare_with_base, is_comparison_current};
pub(super) use reader::DiagnosticsReader;
use thiserror::Error;

use crate::i18n::tr;
use crate::process::Termination;
use crate::state::{DiagnosticKind, LintDiagnostic};

const MAX_REPORT_BYTES: usize = 128 << 20;

/// The reason why a run of a linter is not evidence.
#[derive(Debug, Error)]
pub(super) enum DiagnosticsError {
    #[error("{}", tr!("the linter did not finish ({termination})", termination))]
    NotFinished { termination: Termination },
    #[error("{}", tr!("the linter crashed: {line}", line))]
    Crashed { line: String },
    #[error("{}", tr!("the linter failed ({termination}) without a diagnostic in a supported format", termination))]
    NoDiagnostics { termination: Termination },
    #[error("{}", tr!("this run did not write the `diagnostics` file {path}", path))]
    NotWritten { path: String },
    #[error("{}", tr!("the `diagnostics` file {path} is not a regular file in the repository", path))]
    NotRegularFile { path: String },
    #[error("{}", tr!("cannot read the `diagnostics` file {path}: {error}", path, error))]
    Unreadable { path: String, error: std::io::Error },
    #[error("{}", tr!("the linter's report exceeds the limit of {} MiB", MAX_REPORT_BYTES >> 20))]
    TooLarge,
    #[error("{}", tr!("the linter's JSON report is truncated or invalid: {error}", error))]
    InvalidJson { error: serde_json::Error },
    #[error("{}", tr!("the linter's SARIF report has no runs, or a run has no `results` array"))]
    MissingSarifResults,
}

/// A diagnostic whose path is still as the linter printed it.
#[derive(Debug, Default)]
struct ReportedDiagnostic {
    diagnostic: LintDiagnostic,
    /// The directory from which a relative path is searched. The default is the command's `cwd`.
    directory: Option<String>,
    /// Whether the text may be other output, such as a log line, unless its path is a file of the repository.
    requires_known_path: bool,
}

impl From<LintDiagnostic> for ReportedDiagnostic {
    fn from(diagnostic: LintDiagnostic) -> Self {
        Self { diagnostic, ..Self::default() }
    }
}

/// Converts the `severity` that a linter prints. Returns `None` for a note that belongs to another diagnostic.
fn parse_severity(severity: &str) -> Option<DiagnosticKind> {
    match severity.to_lowercase().as_str() {
        "note" | "help" | "hint" | "failure-note" => None,
        "warning" | "warn" | "notice" | "info" | "information" | "!" | "⚠" | "i" | "ℹ" => {
            Some(DiagnosticKind::Warning)
        }
        _ => Some(DiagnosticKind::Error),
    }
}
