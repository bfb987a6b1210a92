//! Runs Claude Code and Codex through one trait, [`AgentDriver`]. Each driver uses the protocol of its agent's CLI.

mod claude;
mod codex;
mod error;
#[cfg(test)]
pub(crate) mod fake_driver;
mod program;
mod retry;
mod structured_output;

use std::path::Path;
use std::time::Duration;

pub use codex::CodexBackend;
pub use error::AgentError;
pub use program::{DEPTH_VARIABLE, check_program};
pub use retry::run_with_retries;
use serde_json::Value;
pub use structured_output::request_structured_output;

use crate::config::runner::AgentProvider;
use crate::redact::Redacted;
use crate::state::JobUsage;
use crate::util::retry::RetryPolicy;

pub type Result<T> = std::result::Result<T, AgentError>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TurnMode {
    /// The agent can write only inside the working directory.
    Exec,
    /// The agent has read-only access.
    Review,
    /// The agent produces one response from the prompt alone.
    Complete,
}

/// One prompt to an agent, with the permissions and limits for processing it.
#[derive(Clone)]
pub struct AgentTurn<'a> {
    pub prompt: Redacted,
    pub working_directory: &'a Path,
    pub mode: TurnMode,
    pub model: Option<&'a str>,
    /// The conversation to continue: a thread id for Codex, or an arbitrary name for Claude Code.
    pub conversation_id: Option<&'a str>,
    /// The JSON Schema that the response must match.
    pub output_schema: Option<Value>,
    /// Applies only to Claude Code, because Codex does not report cost.
    pub max_cost_usd: Option<f64>,
    pub timeout: Duration,
}

impl<'a> AgentTurn<'a> {
    pub fn new(prompt: &str, working_directory: &'a Path, mode: TurnMode, timeout: Duration) -> Self {
        Self {
            prompt: Redacted::new(prompt),
            working_directory,
            mode,
            model: None,
            conversation_id: None,
            output_schema: None,
            max_cost_usd: None,
            timeout,
        }
    }
}

pub struct AgentResponse {
    pub text: String,
    /// The value of [`AgentTurn::conversation_id`] that continues this conversation.
    pub conversation_id: Option<String>,
}

pub enum AgentEvent {
    Message(String),
    /// A one-line summary of a tool call.
    ToolCall(String),
    /// The usage since the previous `Usage` event.
    Usage(JobUsage),
    /// The message of a transient error, after which the turn is retried.
    Retrying(String),
}

/// Receives the events of a turn, and can cancel the turn.
pub trait AgentListener {
    fn handle_event(&self, event: AgentEvent);
    fn should_cancel(&self) -> bool;
}

pub trait AgentDriver: Send + Sync {
    fn run_turn(&self, turn: &AgentTurn<'_>, listener: &dyn AgentListener) -> Result<AgentResponse>;

    /// Returns the backoff for transient errors of this driver.
    fn get_retry_policy(&self, max_retry_count: u32) -> RetryPolicy {
        RetryPolicy { max_retry_count, initial_delay: Duration::from_secs(1), delay_multiplier: 2 }
    }
}

/// Creates a driver. No process starts before the first turn.
pub fn create_driver(provider: AgentProvider, backend: CodexBackend) -> Box<dyn AgentDriver> {
    #[cfg(test)]
    if let Some(driver) = fake_driver::get_installed_driver() {
        return Box::new(driver);
    }
    match provider {
        AgentProvider::Claude => Box::new(claude::ClaudeDriver::default()),
        AgentProvider::Codex => codex::create_codex_driver(backend),
    }
}
