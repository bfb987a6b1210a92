//! The driver for Claude Code, which starts one `claude --print` process per turn.

mod settings;
mod stream;

use std::collections::HashSet;
use std::path::Path;
use std::process::Command;
use std::sync::Mutex;

use settings::{has_sandbox, write_settings_file};
use stream::TurnAccumulator;

use super::program::{self, TurnLimits};
use super::{AgentDriver, AgentError, AgentListener, AgentResponse, AgentTurn, Result, TurnMode};
use crate::config::runner::AgentProvider::Claude as CLAUDE;
use crate::util::sync::lock_mutex;
use crate::util::text::compute_digest;

#[derive(Default)]
pub(super) struct ClaudeDriver {
    /// The sessions in which this driver has completed a turn.
    started_session_ids: Mutex<HashSet<String>>,
}

fn build_claude_command(turn: &AgentTurn<'_>, settings_path: &Path) -> Result<Command> {
    let (permission_mode, tools) = match turn.mode {
        TurnMode::Exec if has_sandbox() => ("acceptEdits", "Read,Grep,Glob,Edit,Write,Bash"),
        TurnMode::Exec => ("acceptEdits", "Read,Grep,Glob,Edit,Write"),
        TurnMode::Review => ("dontAsk", "Read,Grep,Glob"),
        TurnMode::Complete => ("dontAsk", ""),
    };
    let mut command = program::build_agent_command(CLAUDE)?;
    command.current_dir(turn.working_directory).args(["--print", "--verbose", "--output-format=stream-json"]);
    // The project's hooks and MCP servers would run outside the sandbox, and the agent may have written them.
    command.args(["--restricted", "--strict-mcp-config", "--permission-mode", permission_mode, "--tools", tools]);
    command.arg("--settings").arg(settings_path);
    if let Some(model) = turn.model {
        command.arg(format!("--model={model}"));
    }
    if let Some(schema) = &turn.output_schema {
        command.arg(format!("--json-schema={schema}"));
    }
    if let Some(max_cost_usd) = turn.max_cost_usd {
        command.arg(format!("--max-budget-usd={max_cost_usd}"));
    }
    Ok(command)
}

/// Derives a UUID from the working directory and `conversation_id`, so that no mapping has to be stored.
fn derive_session_id(turn: &AgentTurn<'_>, conversation_id: &str) -> String {
    let digest = compute_digest([turn.working_directory.as_os_str().as_encoded_bytes(), conversation_id.as_bytes()]);
    format!("{}-{}-4{}-8{}-{}", &digest[..8], &digest[8..12], &digest[13..16], &digest[17..20], &digest[20..])
}

fn run_claude_process(
    turn: &AgentTurn<'_>,
    session_arguments: &[&str],
    listener: &dyn AgentListener,
) -> Result<String> {
    let settings_file = write_settings_file(turn).map_err(|error| AgentError::SpawnFailed(CLAUDE, error))?;
    let mut command = build_claude_command(turn, settings_file.path())?;
    command.args(session_arguments);
    let mut accumulator = TurnAccumulator::default();
    let process = TurnLimits::from_turn(turn, listener).run_with_prompt(CLAUDE, command, &turn.prompt, |message| {
        accumulator.handle_message(message, listener);
        Ok(())
    })?;
    accumulator.into_response_text(|| process.read_stderr_tail())
}

impl ClaudeDriver {
    /// Runs `turn` in the session `session_id`, which is created if it does not exist.
    fn run_in_session(&self, turn: &AgentTurn<'_>, session_id: &str, listener: &dyn AgentListener) -> Result<String> {
        let is_started = lock_mutex(&self.started_session_ids).contains(session_id);
        if !is_started {
            match run_claude_process(turn, &["--session-id", session_id], listener) {
                // An earlier process created the session, so resume it.
                Err(AgentError::Failed(_, message)) if message.contains("already in use") => {}
                result => return result,
            }
        }
        run_claude_process(turn, &["--resume", session_id], listener)
    }
}

impl AgentDriver for ClaudeDriver {
    fn run_turn(&self, turn: &AgentTurn<'_>, listener: &dyn AgentListener) -> Result<AgentResponse> {
        let Some(conversation_id) = turn.conversation_id else {
            let text = run_claude_process(turn, &["--no-session-persistence"], listener)?;
            return Ok(AgentResponse { text, conversation_id: None });
        };
        let session_id = derive_session_id(turn, conversation_id);
        let text = self.run_in_session(turn, &session_id, listener)?;
        lock_mutex(&self.started_session_ids).insert(session_id);
        Ok(AgentResponse { text, conversation_id: Some(conversation_id.to_owned()) })
    }
}
