//! The checks, with one module per finding prefix. A check imports no other check and runs no command.

mod context;
mod contract;
pub mod evals;
mod evidence;
mod external;
mod harness;
pub mod integrity;
mod lint;
pub mod registry;
mod roadmap;
pub mod rules;
mod scope;
pub mod spec;
mod tasks;

pub use context::{BaseConfig, CheckContext, CommandEvidence, EvidenceProvider};
use miette::Diagnostic;
use thiserror::Error;

use crate::analysis::base_matching::OccurrencesByFile;
use crate::analysis::waivers::Waiver;
use crate::config::{LoadError, catalog};
use crate::i18n::tr;
use crate::repo::RepoError;
use crate::report::{CheckResult, EvalComparison, FileCounts, Finding};
use crate::state::StateError;
use crate::verify::VerifyError;

/// Turns a configuration and a change into findings. [`registry::CHECKS`] lists the implementations.
pub trait Check: Sync {
    /// The name of the check in log output.
    fn get_name(&self) -> &'static str;

    fn get_frequency(&self) -> CheckFrequency {
        CheckFrequency::PerContext
    }

    /// Whether the check is skipped when there is no base, as with `--all`.
    fn needs_base(&self) -> bool {
        false
    }

    /// Whether the check applies to work in progress.
    fn runs_in_partial_mode(&self) -> bool {
        true
    }

    /// Whether the check applies to `harness verify`, which reports only on commands.
    fn runs_in_verify_mode(&self) -> bool {
        false
    }

    /// Whether the check applies to a past commit that is checked with the current configuration.
    fn runs_in_backtest(&self) -> bool {
        true
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError>;
}

/// The contexts in which the gate runs a check. Every check runs in the head context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CheckFrequency {
    /// Only in the head context. The levels and waivers of both configurations apply to its findings.
    Once,
    /// Also in the base context, if the base configuration differs. For checks that ignore contract terms.
    PerConfig,
    /// Also in the base context, if the base configuration or the terms of a selected contract differ.
    PerContext,
}

/// An error that prevents a check from completing.
#[derive(Debug, Error, Diagnostic)]
pub enum CheckError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] RepoError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Config(#[from] LoadError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Verify(#[from] VerifyError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    State(#[from] StateError),
    #[error("{}", tr!("a rule crashed on {path}", path))]
    #[diagnostic(help(
        "{}", tr!("This is a bug in harness. Report it, and attach the file. As a workaround, add the file to `exclude`.")))]
    RuleCrash { path: String },
}

/// The output of one run of a check.
#[derive(Default)]
pub struct CheckOutcome {
    pub findings: Vec<Finding>,
    pub checks: Vec<CheckResult>,
    /// Replacements for results of earlier checks, by index in [`CheckContext::earlier_results`].
    pub revised_checks: Vec<(usize, CheckResult)>,
    pub evals: Vec<EvalComparison>,
    /// The gate waives the `integrity` findings that earlier checks reported about the tests in these files.
    pub verified_test_files: Vec<VerifiedTestFile>,
    /// Set by the check that reads every changed file.
    pub scan: Option<ScanSummary>,
    /// Set by the check that extracts the tests of the changed files.
    pub test_pairs: Option<Vec<crate::analysis::test_extraction::TestFilePair>>,
}

/// A file whose edited tests were executed, and shown to be as strong as their base versions.
pub struct VerifiedTestFile {
    pub path: String,
    pub reason: String,
}

impl VerifiedTestFile {
    /// Whether `finding` claims that a test in this file became weaker.
    pub fn refutes_finding(&self, finding: &Finding) -> bool {
        let ids = [
            catalog::INTEGRITY_TEST_REMOVED,
            catalog::INTEGRITY_TEST_SKIPPED,
            catalog::INTEGRITY_ASSERTION_WEAKENED,
            catalog::INTEGRITY_EXPECTATION_CHANGED,
        ];
        finding.path.as_ref() == Some(&self.path) && ids.contains(&finding.rule)
    }
}

impl From<Vec<Finding>> for CheckOutcome {
    fn from(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }
}

/// Data that is collected while the changed files are scanned, so that the gate does not read them again.
#[derive(Default)]
pub struct ScanSummary {
    pub file_counts: FileCounts,
    pub waivers: OccurrencesByFile<Waiver>,
}
