//! The driver for `codex exec`, which starts one process per turn.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;

use super::{CODEX, CodexTokenUsage, CodexTurnItem, classify_error_message};
use crate::agent::program::TurnLimits;
use crate::agent::{AgentDriver, AgentError, AgentListener, AgentResponse, AgentTurn, Result, TurnMode};

const CONFIG_OVERRIDES: [&str; 4] = [
    "approval_policy=never",
    "sandbox_workspace_write.exclude_slash_tmp=true",
    "sandbox_workspace_write.writable_roots=[]",
    "sandbox_workspace_write.network_access=false",
];
const UUID_LENGTH: usize = 36;

pub(super) struct CodexExecDriver;

#[derive(Deserialize)]
#[serde(tag = "type")]
enum CodexExecMessage {
    #[serde(rename = "thread.started")]
    ThreadStarted { thread_id: String },
    #[serde(rename = "item.completed")]
    ItemCompleted { item: CodexTurnItem },
    #[serde(rename = "turn.completed")]
    TurnCompleted { usage: CodexTokenUsage },
    #[serde(rename = "turn.failed")]
    TurnFailed { error: CodexExecFailure },
}

#[derive(Deserialize)]
struct CodexExecFailure {
    message: String,
}

/// Whether `thread_id` has the form of a UUID. For any other value, Codex silently starts a new thread.
fn is_valid_thread_id(thread_id: &str) -> bool {
    thread_id.len() == UUID_LENGTH
        && thread_id.starts_with(char::is_alphanumeric)
        && thread_id.chars().all(|character| character.is_ascii_hexdigit() || character == '-')
}

/// Adds the arguments for `turn` to `command`, and writes the output schema to `temp_directory`.
fn add_turn_arguments(command: &mut Command, turn: &AgentTurn<'_>, temp_directory: &Path) -> Result<()> {
    let sandbox_mode = if turn.mode == TurnMode::Exec { "workspace-write" } else { "read-only" };
    command.args(["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox_mode]);
    for setting in CONFIG_OVERRIDES {
        command.args(["--config", setting]);
    }
    if let Some(model) = turn.model {
        command.arg(format!("--model={model}"));
    }
    if let Some(schema) = &turn.output_schema {
        let schema_path = temp_directory.join("schema.json");
        std::fs::write(&schema_path, schema.to_string()).map_err(|error| AgentError::SpawnFailed(CODEX, error))?;
        command.arg("--output-schema").arg(schema_path);
    }
    if let Some(thread_id) = turn.conversation_id {
        if !is_valid_thread_id(thread_id) {
            return Err(AgentError::InvalidThreadId(thread_id.to_owned()));
        }
        command.args(["resume", thread_id]);
    }
    command.arg("-");
    Ok(())
}

impl AgentDriver for CodexExecDriver {
    fn run_turn(&self, turn: &AgentTurn<'_>, listener: &dyn AgentListener) -> Result<AgentResponse> {
        let (mut command, temp_directory) = super::build_codex_command()?;
        command.current_dir(turn.working_directory);
        add_turn_arguments(&mut command, turn, temp_directory.path())?;

        let mut conversation_id = None;
        let mut response_text = String::new();
        let mut is_complete = false;
        let process =
            TurnLimits::from_turn(turn, listener).run_with_prompt(CODEX, command, &turn.prompt, |message| {
                match CodexExecMessage::deserialize(message) {
                    Ok(CodexExecMessage::ThreadStarted { thread_id }) => conversation_id = Some(thread_id),
                    Ok(CodexExecMessage::ItemCompleted { item }) => item.emit_events(&mut response_text, listener),
                    Ok(CodexExecMessage::TurnCompleted { usage }) => {
                        listener.handle_event(usage.into());
                        is_complete = true;
                    }
                    Ok(CodexExecMessage::TurnFailed { error }) => return Err(classify_error_message(error.message)),
                    Err(_) => {}
                }
                Ok(())
            })?;
        if conversation_id.is_none() {
            return Err(AgentError::Failed(CODEX, process.read_stderr_tail()));
        }
        if !is_complete {
            return Err(AgentError::Transient(CODEX, process.read_stderr_tail()));
        }
        Ok(AgentResponse { text: response_text, conversation_id })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thread_id_must_be_a_uuid_and_not_an_option() {
        assert!(is_valid_thread_id("0198c1a2-7b3c-7d4e-8f50-123456789abc"));
        assert!(!is_valid_thread_id("--last"));
        assert!(!is_valid_thread_id("-198c1a2-7b3c-7d4e-8f50-123456789abc"));
    }
}
