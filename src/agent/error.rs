//! The errors of an agent turn.

use std::time::Duration;

use jiff::Timestamp;
use miette::Diagnostic;
use thiserror::Error;

use crate::config::runner::AgentProvider;
use crate::i18n::tr;

#[derive(Debug, Error, Diagnostic)]
pub enum AgentError {
    #[error("{}", tr!("{} is not on PATH", _0.get_display_name()))]
    #[diagnostic(help("{}", tr!("Install it with `npm install --global {}`, and sign in.", _0.get_package_name())))]
    ProgramNotFound(AgentProvider),
    #[error("{}", tr!("{} {installed_version} is too old; version {minimum_version} or later is required", provider.get_display_name(), installed_version, minimum_version))]
    #[diagnostic(help("{}", tr!("Upgrade it with `npm install --global {}@latest`.", provider.get_package_name())))]
    UnsupportedVersion { provider: AgentProvider, installed_version: String, minimum_version: String },
    #[error("{}", tr!("cannot start {}", _0.get_display_name()))]
    #[diagnostic(help("{}", tr!("Run `{} --version` to check the installation.", _0.as_str())))]
    SpawnFailed(AgentProvider, #[source] std::io::Error),
    #[error("{}", tr!("{} is not signed in: {}", _0.get_display_name(), _1))]
    #[diagnostic(help("{}", tr!("Run `{}` in a terminal and sign in, or set its API key in the environment.", _0.as_str())))]
    Unauthenticated(AgentProvider, String),
    /// `until` is the time at which the rate limit resets, if known.
    #[error("{}", tr!("{} reached a rate limit: {message}", provider.get_display_name(), message))]
    #[diagnostic(help("{}", tr!("Try again later.")))]
    RateLimited { provider: AgentProvider, message: String, until: Option<Timestamp> },
    /// The model API is unavailable or overloaded, or the agent process exited during the turn.
    #[error("{}", tr!("{} failed with a transient error: {}", _0.get_display_name(), _1))]
    #[diagnostic(help("{}", tr!("Try again later.")))]
    Transient(AgentProvider, String),
    #[error("{}", tr!("{} failed: {}", _0.get_display_name(), _1))]
    #[diagnostic(help("{}", tr!("Check the model name, and the conversation id if you specified one.")))]
    Failed(AgentProvider, String),
    #[error("{}", tr!("`{}` is not a valid Codex thread id", _0))]
    #[diagnostic(help("{}", tr!("Pass the `threadId` of an earlier response, or omit it to start a new thread.")))]
    InvalidThreadId(String),
    #[error("{}", tr!("the agent's response does not match the JSON schema: {}", _0))]
    #[diagnostic(help("{}", tr!("Retry, or use a more capable model.")))]
    InvalidResponse(String),
    #[error("{}", tr!("the agent timed out after {} s", _0.as_secs_f64()))]
    #[diagnostic(help("{}", tr!("Split the task into smaller tasks, or increase the timeout.")))]
    TimedOut(Duration),
    #[error("{}", tr!("the agent's turn was cancelled"))]
    Cancelled,
}

impl AgentError {
    /// Whether a retry within seconds can succeed. A rate limit with a reset time typically lasts for hours.
    pub(super) fn is_transient(&self) -> bool {
        matches!(self, Self::Transient(..) | Self::RateLimited { until: None, .. })
    }

    pub(super) fn from_http_status(provider: AgentProvider, status: Option<u64>, message: String) -> Self {
        match status {
            Some(401 | 403) => Self::Unauthenticated(provider, message),
            Some(429) => Self::RateLimited { provider, message, until: None },
            Some(408 | 500..) => Self::Transient(provider, message),
            _ => Self::Failed(provider, message),
        }
    }
}
