//! Forwards requests from one coding agent to the other. Every request kind except `implement` is read-only.

mod baseline;
mod error;
mod prompt;
mod queue;
mod requests;
mod settings;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use baseline::WorkingTreeBaseline;
pub use error::BridgeError;
pub use queue::TurnQueue;
pub use requests::{BridgeRequest, BridgeRequestKind, REQUEST_KINDS};
use settings::BridgeSettings;

use crate::agent::{self, AgentDriver, AgentListener, AgentTurn, TurnMode};
use crate::config::runner::AgentProvider;
use crate::report::Report;

/// An agent can call the other agent, which can call back once.
const MAX_NESTING_DEPTH: u32 = 2;

type Result<T> = std::result::Result<T, BridgeError>;

pub struct Bridge {
    pub provider: AgentProvider,
    pub settings: BridgeSettings,
    driver: Box<dyn AgentDriver>,
    default_directory: PathBuf,
}

pub struct BridgeResponse {
    pub reply: agent::Result<agent::AgentResponse>,
    /// The gate's report on the edits of an `implement` turn, even if the turn failed.
    pub report: Option<Result<Report>>,
}

impl Bridge {
    /// `default_directory` applies to requests without a `workingDirectory`.
    pub fn new(provider: AgentProvider, default_directory: Option<&Path>) -> Result<Self> {
        let settings = BridgeSettings::from_environment()?;
        // Caches the version check in the background, to speed up the first request. That request reports any error.
        std::thread::spawn(move || agent::check_program(provider));
        Ok(Self {
            provider,
            driver: agent::create_driver(provider, settings.backend),
            settings,
            default_directory: default_directory.unwrap_or(Path::new(".")).into(),
        })
    }

    /// Creates the queue for callers of `handle_request`. Only Codex has a concurrency limit.
    pub fn create_turn_queue(&self) -> TurnQueue {
        TurnQueue::new((self.provider == AgentProvider::Codex).then_some(self.settings.max_codex_concurrency))
    }

    /// Runs one turn. The caller must hold a [`TurnQueue`] permit, because turns of one conversation must not overlap.
    pub fn handle_request(&self, request: &BridgeRequest, listener: &dyn AgentListener) -> Result<BridgeResponse> {
        if self.settings.nesting_depth >= MAX_NESTING_DEPTH {
            return Err(BridgeError::NestingLimitExceeded { max_depth: MAX_NESTING_DEPTH });
        }
        let working_directory = self.resolve_working_directory(request)?;
        let baseline = match request.kind.mode {
            TurnMode::Exec => Some(WorkingTreeBaseline::capture_baseline(&working_directory)?),
            TurnMode::Review | TurnMode::Complete => None,
        };
        let prompt = prompt::build_prompt(request, &working_directory)?;
        let turn = AgentTurn {
            model: request.model.as_deref(),
            conversation_id: request.conversation_id.as_deref(),
            ..AgentTurn::new(&prompt, &working_directory, request.kind.mode, self.settings.timeout)
        };
        let reply = agent::run_with_retries(&*self.driver, &turn, self.settings.max_retry_count, listener);
        Ok(BridgeResponse { reply, report: baseline.map(WorkingTreeBaseline::evaluate_change) })
    }

    fn resolve_working_directory(&self, request: &BridgeRequest) -> Result<PathBuf> {
        let requested_path = self.default_directory.join(request.working_directory.as_deref().unwrap_or_default());
        match dunce::canonicalize(&requested_path) {
            Ok(directory) if directory.is_dir() => Ok(directory),
            _ => Err(BridgeError::NotADirectory(requested_path)),
        }
    }
}
