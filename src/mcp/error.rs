//! The errors of the MCP servers: process failures, JSON-RPC error responses and failed tool calls.

use std::io;
use std::path::PathBuf;

use miette::Diagnostic;
use rmcp::ErrorData;
use rmcp::service::ServerInitializeError;
use thiserror::Error;
use tokio::task::JoinError;

use super::Toolset;
use crate::i18n::tr;
use crate::util::choice::format_enum_value;
use crate::util::text::suggest_correction;

/// A failure that terminates the server.
#[derive(Debug, Error, Diagnostic)]
#[diagnostic(help(
    "{}",
    tr!("An MCP client must start this command. Run `harness install` to configure a client, and `harness doctor` to test it.")
))]
pub enum McpServerError {
    #[error("{}", tr!("the MCP server could not create its async runtime"))]
    Runtime(#[source] io::Error),
    #[error("{}", tr!("the MCP server could not start reading standard input"))]
    Transport(#[source] io::Error),
    #[error("{}", tr!("the MCP initialization handshake failed"))]
    Initialization(#[source] Box<ServerInitializeError>),
    #[error("{}", tr!("the MCP server stopped unexpectedly"))]
    ServiceTask(#[source] JoinError),
}

/// A request that is answered with a JSON-RPC error.
#[derive(Debug, Error)]
pub(super) enum RequestError {
    #[error("This server has no tool `{name}`. {}", suggest_correction(.name, .known_names.iter().copied(), LIST_TOOLS_HELP))]
    UnknownTool { name: String, known_names: Vec<&'static str> },
    #[error("The tool `{name}` is not enabled. Start the server with `--toolsets {}`.", format_enum_value(.toolset))]
    DisabledTool { name: String, toolset: Toolset },
    #[error("No suspended call matches this requestState. Call the tool again without requestState.")]
    UnknownRequestState,
    #[error("This server has no prompt `{name}`. Call prompts/list for the available prompts.")]
    UnknownPrompt { name: String },
    #[error("The prompt requires the argument `{name}`. Pass a non-empty string.")]
    MissingPromptArgument { name: &'static str },
    #[error("The prompt has no argument `{name}`. Remove it and retry.")]
    UnknownPromptArgument { name: String },
    #[error("This server has no resource {uri}. Call resources/list for the available resources.")]
    UnknownResource { uri: String },
    #[error("The request handler panicked. Report this as a bug in harness.")]
    HandlerPanicked,
}

const LIST_TOOLS_HELP: &str = "Call tools/list for the available tools.";

impl From<RequestError> for ErrorData {
    fn from(error: RequestError) -> Self {
        let message = error.to_string();
        match error {
            RequestError::UnknownResource { .. } => Self::resource_not_found(message, None),
            RequestError::HandlerPanicked => Self::internal_error(message, None),
            _ => Self::invalid_params(message, None),
        }
    }
}

/// A failure of a tool call or of a resource read. The reader is a model, so the text is not translated.
#[derive(Debug, Error, Diagnostic)]
pub(super) enum ToolError {
    #[error("{} is not a project directory", .directory.display())]
    #[diagnostic(help("Pass the project's directory as `project_path`."))]
    NotAProject { directory: PathBuf },

    #[error("invalid arguments: {0}")]
    #[diagnostic(help("See the tool's input schema for the accepted arguments."))]
    InvalidArguments(serde_path_to_error::Error<serde_json::Error>),

    #[error("invalid arguments: `project_path` is not a string")]
    #[diagnostic(help("Pass a directory path, or omit `project_path`."))]
    InvalidProjectPath,

    #[error("`{cursor}` is not a valid cursor for this response")]
    #[diagnostic(help("Use a cursor from the `cut` field of the previous response."))]
    InvalidCursor { cursor: String },

    #[error("the id `{id}` is not an integer")]
    #[diagnostic(help("Pass the numeric id from an earlier response."))]
    NonNumericId { id: String },

    #[error("no {kind} record has the id `{id}`")]
    #[diagnostic(help("List the records to get their ids."))]
    UnknownEvalRecord { kind: &'static str, id: String },

    #[error("no note has the id `{id}`")]
    #[diagnostic(help("Read harness://knowledge/index to get the ids."))]
    UnknownNote { id: String },

    #[error("there is no pending proposal at position {position}")]
    #[diagnostic(help("Call harness_list_pending to get the ids."))]
    UnknownProposalPosition { position: u64 },

    #[error("invalid arguments: no proposal is specified")]
    #[diagnostic(help("Pass `change_id` or `change_ids`."))]
    MissingProposalId,

    #[error("invalid arguments: the action `restore` requires `checkpoint_id`")]
    #[diagnostic(help("Call harness_checkpoint with the action `list` to get the ids."))]
    MissingCheckpointId,

    #[error("`state` is `passed`, but `violations` is not empty")]
    #[diagnostic(help("Set `state` to `failed` to report violations."))]
    PassedWithViolations,

    #[error("design system synchronization is disabled")]
    #[diagnostic(help("Call harness_configure with `design_mcp.enabled` set to true."))]
    DesignSyncDisabled,

    #[error("a tool call cannot set a provider, an API key, a URL or a command; nothing was changed")]
    #[diagnostic(help(
        "Ask the user to set the API key in the environment, and the other settings in {}.",
        settings_path.display()
    ))]
    RestrictedSetting { settings_path: PathBuf },

    #[error("no pending generation request has the id {request_id}")]
    #[diagnostic(help("A request can only be answered once. Call the generation tool again for a new request."))]
    UnknownGenerationRequest { request_id: u64 },
}
