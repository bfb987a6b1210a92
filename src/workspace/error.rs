//! The errors of loading a workspace and writing its files.

use std::path::PathBuf;

use miette::Diagnostic;
use thiserror::Error;

use crate::analysis::contract_selection::ContractError;
use crate::config::LoadError;
use crate::gate::GateError;
use crate::i18n::tr;
use crate::repo::RepoError;
use crate::state::StateError;
use crate::util::text::format_list;

const MAX_LISTED_ID_COUNT: usize = 10;

#[derive(Debug, Error, Diagnostic)]
pub enum WorkspaceError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Gate(#[from] GateError),

    #[error("{}", tr!("there is no harness.toml here"))]
    #[diagnostic(help("{}", tr!("Run `harness init` first.")))]
    MissingConfig,

    #[error("{}", tr!("no contract is active"))]
    #[diagnostic(help("{}", tr!("Specify a contract id, or create a contract.")))]
    NoCurrentContract,

    #[error("{}", tr!("several contracts are active: {}", format_list(ids, MAX_LISTED_ID_COUNT)))]
    #[diagnostic(help("{}", tr!("Specify one contract id.")))]
    AmbiguousContract { ids: Vec<String> },

    #[error("{}", tr!("cannot move {source_path}: {destination_path} already exists", source_path, destination_path))]
    #[diagnostic(help("{}", tr!("Rename one of the two files.")))]
    DestinationExists { source_path: String, destination_path: String },

    #[error("{}", tr!("cannot edit {}", path.display()))]
    #[diagnostic(help("{}", tr!("Check that the file is encoded as UTF-8, and that the file and its directory are writable.")))]
    Edit { path: PathBuf, source: std::io::Error },
}

/// Implements `From<$error>` for `$outer` by converting each `$error` into the payload of `$variant`.
macro_rules! impl_from_via_variant {
    ($outer:ident::$variant:ident: $($error:ty),*) => {$(
        impl From<$error> for $outer {
            fn from(error: $error) -> Self {
                Self::$variant(error.into())
            }
        }
    )*};
}
pub(crate) use impl_from_via_variant;

impl_from_via_variant!(WorkspaceError::Gate: RepoError, LoadError, ContractError, StateError);

pub type Result<T> = std::result::Result<T, WorkspaceError>;
