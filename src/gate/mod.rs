//! Runs the checks on a change, applies waivers and approvals, and builds the report.

mod approval;
mod backtest;
mod commands;
mod edit_check;
mod evals;
mod evaluate;
mod pipeline;
mod report_builder;
mod session;
mod waiver_index;
mod waiver_validation;

use std::collections::HashSet;

pub use approval::{approve_findings, partition_approvable_findings};
pub use backtest::{BacktestReport, run_backtest};
pub use edit_check::{EditRestriction, check_edited_files, list_edit_restrictions};
pub use evals::{compare_results, find_current_result};
use miette::Diagnostic;
pub use pipeline::{check_change, check_repository, list_new_commands, load_current_config, load_working_change};
use thiserror::Error;

use crate::analysis::contract_selection::ContractError;
use crate::checks::CheckError;
use crate::ci::CiEventError;
use crate::config::{LoadError, strip_verify_prefix};
use crate::i18n::tr;
use crate::repo::{HeadSource, RepoError, SessionStart};
use crate::state::StateError;
use crate::util::text::suggest_correction;
use crate::verify::VerifyError;

/// An error that prevents the gate from producing a verdict.
#[derive(Debug, Error, Diagnostic)]
pub enum GateError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] RepoError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Config(#[from] LoadError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Contract(#[from] ContractError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Event(#[from] CiEventError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Check(CheckError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Verify(#[from] VerifyError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    State(#[from] StateError),
    #[error("{}", tr!("there is no command `{name}`", name))]
    #[diagnostic(help("{}", suggest_command_id(name, configured_ids)))]
    UnknownCommand { name: String, configured_ids: Vec<String> },
    #[error("{}", tr!("the change is empty relative to `{base}`, which was inferred as the base", base))]
    #[diagnostic(help(
        "{}", tr!("An empty change does not pass in CI. Check out the commit that contains the change, specify the base with --base, or use --all.")))]
    EmptyInCi { base: String },
}

fn suggest_command_id(name: &str, configured_ids: &[String]) -> String {
    suggest_correction(
        strip_verify_prefix(name),
        configured_ids.iter().map(String::as_str),
        tr!("Use the ID of a [verify.ID] table in harness.toml."),
    )
}

impl From<CheckError> for GateError {
    /// Unwraps `error`, so that callers match one variant per cause, whether or not it occurred in a check.
    fn from(error: CheckError) -> Self {
        match error {
            CheckError::Repo(error) => Self::Repo(error),
            CheckError::Config(error) => Self::Config(error),
            CheckError::Verify(error) => Self::Verify(error),
            CheckError::State(error) => Self::State(error),
            error => Self::Check(error),
        }
    }
}

/// The source of the evidence for commands.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum EvidenceMode {
    /// Read stored receipts, and run no command.
    #[default]
    Receipts,
    /// Run the required commands, and store nothing.
    Run,
    /// Run the listed commands, or the required ones if the list is empty, and store their receipts. Skip the checks
    /// that are not about commands.
    Verify(Vec<String>),
}

impl EvidenceMode {
    fn is_verify(&self) -> bool {
        matches!(self, Self::Verify(_))
    }
}

/// Selects the change to check, and the checks that apply to it.
#[derive(Clone, Debug, Default)]
pub struct CheckOptions {
    pub side: HeadSource,
    pub base: Option<String>,
    pub session_start: Option<SessionStart>,
    /// If not empty, only these files and directories are compared with the base.
    pub path_filter: Vec<String>,
    pub check_all_files: bool,
    /// Whether the change is work in progress. If so, completion and evidence are not checked.
    pub partial: bool,
    /// Whether a reviewer approved the entire change.
    pub approved: bool,
    /// Approved fingerprints. If set, they replace those in the local state of the working tree.
    pub approvals: Option<HashSet<String>>,
    pub contract: Option<String>,
    /// The id and `branch` of each contract that has a branch, if the caller has already loaded all contracts.
    pub contract_branches: Option<Vec<(String, String)>>,
    /// Whether a FLAG verdict counts as a failure.
    pub strict: bool,
    pub mode: EvidenceMode,
    /// Whether `EvidenceMode::Verify` skips the commands that have a current passing receipt.
    pub reuses_receipts: bool,
    /// The commands that another CI job runs.
    pub skipped_commands: Vec<String>,
}
