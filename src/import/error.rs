//! The errors of importing another tool's data.

use miette::Diagnostic;
use thiserror::Error;

use crate::config::LoadError;
use crate::contracts::ContractsError;
use crate::gate::GateError;
use crate::i18n::tr;
use crate::repo::{ROOT_FILE, RepoError};
use crate::spec::SpecError;
use crate::state::StateError;
use crate::workspace::{WorkspaceError, impl_from_via_variant};

#[derive(Debug, Error, Diagnostic)]
pub enum ImportError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Workspace(#[from] WorkspaceError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Contracts(#[from] ContractsError),

    // The file may contain a secret, so the diagnostic has no source excerpt.
    #[error("{}", tr!("{path} is not valid JSON: {error}", path, error))]
    #[diagnostic(help("{}", tr!("Fix or move the file. Nothing was imported.")))]
    InvalidJson { path: String, error: serde_json::Error },

    #[error("{}", tr!("invalid path `{path}`: {reason}", path, reason))]
    #[diagnostic(help("{}", tr!("Fix the path in the source tool's settings.")))]
    InvalidPath { path: String, reason: &'static str },

    #[error("{}", tr!("{path} or one of its parent directories is a symlink, and symlinks are not followed", path))]
    #[diagnostic(help("{}", tr!("Replace the symlink with a copy of its target.")))]
    Symlink { path: String },

    #[error("{}", tr!("cannot read {path}: {error}", path, error))]
    #[diagnostic(help("{}", tr!("Check the permissions of the path.")))]
    Read { path: String, error: Box<ignore::Error> },

    #[error("{}", tr!("cannot edit {ROOT_FILE}: {error}", ROOT_FILE, error))]
    #[diagnostic(help("{}", tr!("Fix the syntax error.")))]
    InvalidConfig { error: Box<toml_edit::TomlError> },

    #[error("{}", tr!("harness/harness.json has schema version {version}, but the maximum supported version is {max_version}", version, max_version))]
    #[diagnostic(help("{}", tr!("Upgrade harness.")))]
    UnsupportedSchemaVersion { version: u64, max_version: u64 },
}

impl_from_via_variant!(ImportError::Workspace: GateError, RepoError, LoadError, StateError);

pub type Result<T> = std::result::Result<T, ImportError>;
