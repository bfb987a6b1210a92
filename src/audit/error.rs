//! The errors of audit reports and attestations.

use miette::Diagnostic;
use thiserror::Error;

use super::sarif::SarifError;
use crate::config::LoadError;
use crate::contracts::ContractsError;
use crate::evals::EvalsError;
use crate::gate::GateError;
use crate::i18n::tr;
use crate::repo::RepoError;
use crate::spec::SpecError;
use crate::state::StateError;
use crate::util::text::suggest_correction;
use crate::workspace::{WorkspaceError, impl_from_via_variant};

#[derive(Debug, Error, Diagnostic)]
pub enum AuditError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Workspace(#[from] WorkspaceError),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Contracts(#[from] ContractsError),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Spec(#[from] SpecError),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Evals(#[from] EvalsError),

    #[error("{}", tr!("{path} is not a complete SARIF log: {cause}", path, cause))]
    #[diagnostic(help("{}", tr!("Run the tool again, or use --pass or --fail.")))]
    InvalidSarif { path: String, cause: SarifError },

    #[error("{}", tr!("there is no external rule `{id}`", id))]
    #[diagnostic(help("{}", suggest_correction(
        id,
        known_ids.iter().map(String::as_str),
        tr!("Only a rule with the key `external` accepts an attestation.")
    )))]
    UnknownExternalRule { id: String, known_ids: Vec<String> },

    #[error("{}", tr!("the source of the attestation is empty"))]
    #[diagnostic(help("{}", tr!("Name the reviewer or tool that performed the check.")))]
    EmptyAttestationSource,
}

impl_from_via_variant!(AuditError::Workspace: GateError, RepoError, LoadError, StateError);

pub type Result<T> = std::result::Result<T, AuditError>;
