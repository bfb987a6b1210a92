//! The errors of creating a note.

use miette::Diagnostic;
use thiserror::Error;

use crate::config::LoadError;
use crate::gate::GateError;
use crate::i18n::tr;
use crate::repo::RepoError;
use crate::state::StateError;
use crate::workspace::{WorkspaceError, impl_from_via_variant};

#[derive(Debug, Error, Diagnostic)]
pub enum KnowledgeError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Workspace(#[from] WorkspaceError),
    #[error("{}", tr!("the note's title is empty"))]
    #[diagnostic(help("{}", tr!("Provide a one-line title for the note.")))]
    EmptyTitle,
    #[error("{}", tr!("the note is empty"))]
    #[diagnostic(help("{}", tr!("Provide a body, a summary, or a problem and its solution.")))]
    EmptyContent,
    #[error("{}", tr!("invalid path pattern `{pattern}`: {cause}", pattern, cause))]
    #[diagnostic(help("{}", tr!("Write the pattern relative to the repository root.")))]
    InvalidPattern { pattern: String, cause: String },
    #[error("{}", tr!("the note exceeds the 4 MiB limit"))]
    #[diagnostic(help("{}", tr!("Shorten the note, and link to the full text.")))]
    TooLarge,
}

impl_from_via_variant!(KnowledgeError::Workspace: GateError, RepoError, LoadError, StateError);

pub type Result<T> = std::result::Result<T, KnowledgeError>;
