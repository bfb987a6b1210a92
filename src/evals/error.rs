//! The errors of eval operations.

use miette::Diagnostic;
use thiserror::Error;

use super::kinds::{RecordValidationError, TRACES_DIRECTORY};
use crate::config::LoadError;
use crate::gate::GateError;
use crate::i18n::tr;
use crate::repo::RepoError;
use crate::state::StateError;
use crate::util::text::suggest_correction;
use crate::workspace::{WorkspaceError, impl_from_via_variant};

#[derive(Debug, Error, Diagnostic)]
pub enum EvalsError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Workspace(#[from] WorkspaceError),

    #[error("{}", tr!("there is no eval `{id}`", id))]
    #[diagnostic(help("{}", suggest_correction(
        id,
        known_ids.iter().map(String::as_str),
        tr!("An eval is a [verify.ID] table with `results` and `baseline`.")
    )))]
    UnknownEval { id: String, known_ids: Vec<String> },

    #[error("{}", tr!("the extension of {path} is not valid for a JSON Lines baseline", path))]
    #[diagnostic(help("{}", tr!("Set `baseline` to a path that ends in .jsonl.")))]
    InvalidBaselineExtension { path: String },

    #[error("{}", tr!("`{command_id}` has no results for the current content", command_id))]
    #[diagnostic(help("{}", tr!("Run `harness verify {command_id}` first.", command_id)))]
    NoCurrentResults { command_id: String },

    #[error("{}", tr!("the baseline would exceed the 16 MiB limit"))]
    #[diagnostic(help("{}", tr!("Split the eval into several commands.")))]
    BaselineTooLarge,

    #[error("{}", tr!(
        "`{baseline_id}` is a run of `{baseline_case_id}`, but `{candidate_id}` is a run of `{candidate_case_id}`",
        baseline_id, baseline_case_id, candidate_id, candidate_case_id
    ))]
    #[diagnostic(help("{}", tr!("Select two runs of the same case.")))]
    DifferentCases { baseline_id: String, baseline_case_id: String, candidate_id: String, candidate_case_id: String },

    #[error("{}", tr!("there is no {} `{id}`", get_record_noun(directory), id))]
    #[diagnostic(help("{}", suggest_correction(
        id,
        known_ids.iter().map(String::as_str),
        &tr!("Run `{}` to list the ids.", format_list_command(directory))
    )))]
    UnknownRecord { directory: &'static str, id: String, known_ids: Vec<String> },

    #[error("{cause}")]
    #[diagnostic(help("{}", tr!("`harness eval {subcommand} add --help` describes the options.", subcommand)))]
    InvalidRecord { subcommand: &'static str, cause: RecordValidationError },

    #[error("{}", tr!("the record exceeds the 4 MiB limit"))]
    #[diagnostic(help("{}", tr!("Store a summary, and link to the full text.")))]
    RecordTooLarge,

    #[error("{}", tr!("the recorded runs do not support promoting `{proposal_id}`:\n- {}", proposal_id, blockers.join("\n- ")))]
    #[diagnostic(help("{}", tr!("Record the missing runs. If the candidate is worse, use the decision reject or hold.")))]
    PromotionBlocked { proposal_id: String, blockers: Vec<String> },
}

impl_from_via_variant!(EvalsError::Workspace: GateError, RepoError, LoadError, StateError);

pub type Result<T> = std::result::Result<T, EvalsError>;

fn get_record_noun(directory: &str) -> &str {
    directory.trim_end_matches('s')
}

/// Returns the command that lists the records in `directory`.
fn format_list_command(directory: &str) -> String {
    let noun = get_record_noun(directory);
    if directory == TRACES_DIRECTORY { format!("harness {noun} list") } else { format!("harness eval {noun} list") }
}
