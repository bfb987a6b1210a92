//! The errors of the bridge. An error of the called agent is an [`AgentError`](crate::agent::AgentError) instead.

use std::path::PathBuf;

use miette::Diagnostic;
use thiserror::Error;

use crate::gate::GateError;
use crate::i18n::tr;

#[derive(Debug, Error, Diagnostic)]
pub enum BridgeError {
    #[error("{}", tr!("unknown git revision range `{}`", _0))]
    #[diagnostic(help("{}", tr!("Check the spelling of the range, or fetch its revisions.")))]
    UnknownRevisionRange(String),
    #[error("{}", tr!("{name} is `{value}`, but must be {}", name, value, expected.describe_format()))]
    #[diagnostic(help("{}", tr!("Fix the variable in the environment of the MCP server.")))]
    InvalidSetting { name: String, value: String, expected: SettingFormat },
    #[error("{}", tr!("nested agent calls have reached the maximum depth of {max_depth}", max_depth))]
    #[diagnostic(help("{}", tr!("Complete the request without calling the other agent.")))]
    NestingLimitExceeded { max_depth: u32 },
    #[error("{}", tr!("{} is not a directory", _0.display()))]
    #[diagnostic(help("{}", tr!("Pass the project directory as `workingDirectory`.")))]
    NotADirectory(PathBuf),
    #[error("{}", tr!("{} is not in a project repository with a commit, so edits could not be checked or reverted", _0.display()))]
    #[diagnostic(help("{}", tr!("Pass a directory in a git repository as `workingDirectory`.")))]
    NotARepository(PathBuf),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Gate(#[from] GateError),
}

/// The values that an environment variable accepts.
#[derive(Clone, Copy, Debug)]
pub enum SettingFormat {
    NonNegativeInteger,
    PositiveInteger,
    BackendName,
}

impl SettingFormat {
    fn describe_format(self) -> &'static str {
        match self {
            Self::NonNegativeInteger => tr!("a non-negative integer"),
            Self::PositiveInteger => tr!("a positive integer"),
            Self::BackendName => tr!("`app-server` or `exec`"),
        }
    }
}

/// Invalid arguments of a tool call. The messages are for the calling agent, so they are not translated.
#[derive(Debug, Error, PartialEq, Eq)]
pub enum ArgumentError {
    #[error("There is no argument `{name}`. {suggestion}")]
    Unknown { name: String, suggestion: String },
    #[error("`{0}` is not a string.")]
    NotAString(&'static str),
    #[error("`{0}` is required.")]
    Missing(&'static str),
}
