//! Locates an agent's executable, and receives its messages until the turn times out or is cancelled.

use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::OnceLock;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{AgentError, AgentListener, AgentTurn, Result};
use crate::config::runner::AgentProvider;
use crate::process::{JsonLinesProcess, remove_withheld_variables};

/// The environment variable that counts the ancestor agents that `harness` started.
pub const DEPTH_VARIABLE: &str = "HARNESS_BRIDGE_DEPTH";
const POLL_INTERVAL: Duration = Duration::from_millis(20);

fn get_nesting_depth() -> u32 {
    std::env::var(DEPTH_VARIABLE).ok().and_then(|depth| depth.trim().parse().ok()).unwrap_or(0)
}

/// Returns the oldest version whose sandbox options have been tested.
fn get_minimum_version(provider: AgentProvider) -> [u32; 3] {
    match provider {
        AgentProvider::Claude => [2, 1, 358],
        AgentProvider::Codex => [0, 177, 0],
    }
}

/// Checks that the executable of `provider` is on PATH and has a supported version.
pub fn check_program(provider: AgentProvider) -> Result<()> {
    #[cfg(test)]
    if super::fake_driver::get_installed_driver().is_some() {
        return Ok(());
    }
    resolve_program_path(provider)?;
    Ok(())
}

fn parse_version_numbers(version: &str) -> Vec<u32> {
    version.split(['.', '-']).map_while(|component| component.parse().ok()).collect()
}

/// Checks the output of `--version`. Output that contains no version number is accepted.
fn check_version(provider: AgentProvider, version_output: &str) -> Result<()> {
    let minimum_version = get_minimum_version(provider);
    let installed_version = version_output.split_whitespace().find(|word| parse_version_numbers(word).len() >= 3);
    if let Some(installed_version) = installed_version
        && parse_version_numbers(installed_version)[..] < minimum_version[..]
    {
        return Err(AgentError::UnsupportedVersion {
            provider,
            installed_version: installed_version.into(),
            minimum_version: minimum_version.map(|component| component.to_string()).join("."),
        });
    }
    Ok(())
}

/// Finds the executable of `provider` and checks its version. Only a successful result is cached.
fn resolve_program_path(provider: AgentProvider) -> Result<&'static PathBuf> {
    static VALIDATED_PROGRAM_PATHS: [OnceLock<PathBuf>; 2] = [OnceLock::new(), OnceLock::new()];
    let cached_path = &VALIDATED_PROGRAM_PATHS[provider as usize];
    if let Some(program_path) = cached_path.get() {
        return Ok(program_path);
    }
    let program_path = which::which_global(provider.as_str()).map_err(|_| AgentError::ProgramNotFound(provider))?;
    let output = Command::new(&program_path)
        .arg("--version")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| AgentError::SpawnFailed(provider, error))?;
    check_version(provider, &String::from_utf8_lossy(&output.stdout))?;
    Ok(cached_path.get_or_init(|| program_path))
}

pub(super) fn build_agent_command(provider: AgentProvider) -> Result<Command> {
    let mut command = Command::new(resolve_program_path(provider)?);
    command.env(DEPTH_VARIABLE, (get_nesting_depth() + 1).to_string());
    remove_withheld_variables(&mut command);
    Ok(command)
}

/// The timeout and the cancellation check of a running turn.
pub(super) struct TurnLimits<'a> {
    start_time: Instant,
    timeout: Duration,
    listener: &'a dyn AgentListener,
}

impl<'a> TurnLimits<'a> {
    pub fn from_turn(turn: &AgentTurn<'_>, listener: &'a dyn AgentListener) -> Self {
        Self { start_time: Instant::now(), timeout: turn.timeout, listener }
    }

    /// Returns the next message, or `None` if the `messages` channel is closed.
    pub fn receive_message(&self, messages: &Receiver<Value>) -> Result<Option<Value>> {
        loop {
            if self.listener.should_cancel() {
                return Err(AgentError::Cancelled);
            }
            let remaining_time =
                self.timeout.checked_sub(self.start_time.elapsed()).ok_or(AgentError::TimedOut(self.timeout))?;
            match messages.recv_timeout(remaining_time.min(POLL_INTERVAL)) {
                Ok(message) => return Ok(Some(message)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => {}
            }
        }
    }

    /// Runs `command` with `prompt` on its standard input, and returns the process after it closes its output.
    pub fn run_with_prompt(
        &self,
        provider: AgentProvider,
        command: Command,
        prompt: &str,
        mut handle_message: impl FnMut(Value) -> Result<()>,
    ) -> Result<JsonLinesProcess> {
        let (mut process, stdin_sender, messages) =
            JsonLinesProcess::spawn_command(command).map_err(|error| AgentError::SpawnFailed(provider, error))?;
        let _ = stdin_sender.send(prompt.to_owned());
        drop(stdin_sender);
        while let Some(message) = self.receive_message(&messages)? {
            handle_message(message)?;
        }
        process.wait_for_exit();
        Ok(process)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_below_minimum_is_rejected() {
        let error = check_version(AgentProvider::Codex, "codex-cli 0.99.0-alpha.1\n").unwrap_err();
        assert!(
            matches!(error, AgentError::UnsupportedVersion { installed_version, .. } if installed_version == "0.99.0-alpha.1")
        );
    }

    #[test]
    fn minimum_newer_and_unparsable_versions_are_accepted() {
        for version_output in ["2.1.358 (Claude Code)", "2.10.0 (Claude Code)", "development build"] {
            assert!(check_version(AgentProvider::Claude, version_output).is_ok(), "{version_output}");
        }
    }
}
