//! The types and functions that the two Codex drivers, `codex app-server` and `codex exec`, share.

mod connection;
mod exec;
mod server;

use std::process::Command;

use serde::Deserialize;
use tempfile::TempDir;

use super::{AgentDriver, AgentError, AgentEvent, AgentListener, Result, program};
use crate::config::runner::AgentProvider::Codex as CODEX;
use crate::state::JobUsage;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum CodexBackend {
    #[default]
    AppServer,
    Exec,
}

pub(super) fn create_codex_driver(backend: CodexBackend) -> Box<dyn AgentDriver> {
    match backend {
        CodexBackend::AppServer => Box::new(server::AppServerDriver::default()),
        CodexBackend::Exec => Box::new(exec::CodexExecDriver),
    }
}

/// Builds a command with a private `TMPDIR`, so that the sandbox does not grant write access to the shared one.
fn build_codex_command() -> Result<(Command, TempDir)> {
    let mut command = program::build_agent_command(CODEX)?;
    let temp_directory = TempDir::new().map_err(|error| AgentError::SpawnFailed(CODEX, error))?;
    command.env("TMPDIR", temp_directory.path());
    Ok((command, temp_directory))
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CodexTokenUsage {
    #[serde(alias = "inputTokens")]
    input_tokens: u64,
    #[serde(alias = "cachedInputTokens")]
    cached_input_tokens: u64,
    #[serde(alias = "outputTokens")]
    output_tokens: u64,
}

impl From<CodexTokenUsage> for AgentEvent {
    fn from(usage: CodexTokenUsage) -> Self {
        let tokens = usage.input_tokens.saturating_sub(usage.cached_input_tokens) + usage.output_tokens;
        Self::Usage(JobUsage { tokens, cost_usd: 0.0 })
    }
}

/// A completed item of a turn. `codex exec` uses snake case for the type names, and the app server uses camel case.
#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CodexTurnItem {
    #[serde(alias = "agentMessage")]
    AgentMessage { text: String },
    #[serde(alias = "commandExecution")]
    CommandExecution { command: String },
    #[serde(alias = "fileChange")]
    FileChange { changes: Vec<CodexFileChange> },
    #[serde(alias = "mcpToolCall")]
    McpToolCall { tool: String },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct CodexFileChange {
    path: String,
}

impl CodexTurnItem {
    /// Sends this item's events to `listener`. A message overwrites `response_text`, so the last one is the response.
    fn emit_events(self, response_text: &mut String, listener: &dyn AgentListener) {
        match self {
            Self::AgentMessage { text } => {
                response_text.clone_from(&text);
                listener.handle_event(AgentEvent::Message(text));
            }
            Self::CommandExecution { command } => listener.handle_event(AgentEvent::ToolCall(command)),
            Self::McpToolCall { tool } => listener.handle_event(AgentEvent::ToolCall(tool)),
            Self::FileChange { changes } => {
                for change in changes {
                    listener.handle_event(AgentEvent::ToolCall(format!("Edit {}", change.path)));
                }
            }
            Self::Other => {}
        }
    }
}

/// Parses the three digits that follow the word "status".
fn parse_http_status(lowercase_message: &str) -> Option<u64> {
    let (_, suffix) = lowercase_message.split_once("status")?;
    suffix.trim_start_matches([':', ' ']).get(..3)?.parse().ok()
}

/// Classifies an error that has no error code, by the text of its `message`.
fn classify_error_message(message: String) -> AgentError {
    let lowercase_message = message.to_lowercase();
    let contains_any = |phrases: &[&str]| phrases.iter().any(|phrase| lowercase_message.contains(phrase));
    match parse_http_status(&lowercase_message) {
        None if contains_any(&["usage limit", "rate limit"]) => {
            AgentError::RateLimited { provider: CODEX, message, until: None }
        }
        None if contains_any(&["disconnected", "high demand", "connection failed"]) => {
            AgentError::Transient(CODEX, message)
        }
        http_status => AgentError::from_http_status(CODEX, http_status, message),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn http_status_takes_precedence_over_phrases() {
        let classify = |message: &str| classify_error_message(message.into());
        assert!(matches!(classify("Disconnected: unexpected status 401"), AgentError::Unauthenticated(..)));
        assert!(matches!(classify("last status: 503"), AgentError::Transient(..)));
        assert!(matches!(classify("Stream disconnected"), AgentError::Transient(..)));
        assert!(matches!(classify("You hit your usage limit"), AgentError::RateLimited { until: None, .. }));
        assert!(matches!(classify("unknown model"), AgentError::Failed(..)));
    }
}
