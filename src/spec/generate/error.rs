//! The errors of spec generation and design system import.

use miette::Diagnostic;
use thiserror::Error;

use super::llm_client::ModelError;
use super::settings::UserSettings;
use crate::config::LoadError;
use crate::i18n::tr;
use crate::install::InstallError;
use crate::repo::RepoError;
use crate::spec::SpecError;
use crate::state::StateError;
use crate::workspace::{WorkspaceError, impl_from_via_variant};

#[derive(Debug, Error, Diagnostic)]
pub enum GenerateError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Spec(#[from] SpecError),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Model(#[from] ModelError),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Init(#[from] InstallError),

    #[error("{}", tr!("the repository has no spec yet"))]
    #[diagnostic(help("{}", tr!("Draft a spec with `harness spec init \"DESCRIPTION\"`, or with `harness spec reverse` for existing code.")))]
    MissingSpec,

    #[error("{}", tr!("the repository already has a spec"))]
    #[diagnostic(help("{}", tr!("A spec is generated only once. Change it with `harness spec chat`, `spec structure` or `spec propose`.")))]
    SpecExists,

    #[error("{}", tr!("the description is empty"))]
    #[diagnostic(help("{}", tr!("Describe the project or the change in a few sentences.")))]
    EmptyInput,

    #[error("{}", tr!("the input exceeds the limit of 200,000 bytes"))]
    #[diagnostic(help("{}", tr!("Shorten the input to a summary.")))]
    InputTooLarge,

    #[error("{}", tr!("the spec is too large to send to a model"))]
    #[diagnostic(help("{}", tr!("Use `harness spec propose`.")))]
    SpecTooLarge,

    #[error("{}", tr!("the repository has no source code"))]
    #[diagnostic(help("{}", tr!("For a new project, use `harness spec init \"DESCRIPTION\"`.")))]
    NoSourceCode,

    #[error("{}", tr!("the model's answer is invalid:\n- {}", validation_errors.join("\n- ")))]
    #[diagnostic(help("{}", tr!("No file was written. Retry with a more detailed description or a more capable model.")))]
    InvalidAnswer { validation_errors: Vec<String> },

    #[error("{}", tr!("no design system is configured"))]
    #[diagnostic(help("{}", tr!("The user must add a [design_mcp] table with `command` and `args` to {}.", UserSettings::get_path().display())))]
    DesignSystemNotConfigured,

    #[error("{}", tr!("the design system server `{command}` failed", command))]
    #[diagnostic(help("{}", tr!("Run the command manually, and check [design_mcp] in {}. If the server has no `get_rules` tool, import only its tokens.", UserSettings::get_path().display())))]
    DesignServerFailed { command: String, source: std::io::Error },

    #[error("{}", tr!("the tokens from {source_name} contain no literal value that a mockup can use", source_name))]
    #[diagnostic(help("{}", tr!("Provide groups such as `colors`, `radii` and `fonts`, or a file in the W3C design tokens format.")))]
    NoUsableTokens { source_name: String },

    #[error("{}", tr!("the design rules are neither an array nor an object"))]
    #[diagnostic(help("{}", tr!("Provide an array of sentences, or an object with the arrays `mustDo` and `mustNot`.")))]
    InvalidDesignRules,
}

impl_from_via_variant!(GenerateError::Spec: WorkspaceError, RepoError, LoadError, StateError);

pub type Result<T> = std::result::Result<T, GenerateError>;
