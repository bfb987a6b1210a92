//! A scripted [`AgentDriver`] for unit tests. It starts no process and retries without delay.
//!
//! Pass a clone of a [`FakeDriver`] to code that accepts a driver. For code that calls [`super::create_driver`], use
//! [`FakeDriver::install_for_thread`].

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::Value;

use super::{AgentDriver, AgentError, AgentEvent, AgentListener, AgentResponse, AgentTurn, Result, TurnMode};
use crate::state::JobUsage;
use crate::util::retry::RetryPolicy;
use crate::util::sync::lock_mutex;

thread_local! {
    static INSTALLED_DRIVER: RefCell<Option<FakeDriver>> = const { RefCell::new(None) };
}

pub(super) fn get_installed_driver() -> Option<FakeDriver> {
    INSTALLED_DRIVER.with_borrow(Clone::clone)
}

/// The scripted behaviour of one turn.
pub struct FakeTurn {
    result: Result<String>,
    files: Vec<(String, String)>,
    usage: Option<JobUsage>,
}

impl FakeTurn {
    pub fn from_text(text: &str) -> Self {
        Self { result: Ok(text.to_owned()), files: Vec::new(), usage: None }
    }

    pub fn from_error(error: AgentError) -> Self {
        Self { result: Err(error), files: Vec::new(), usage: None }
    }

    /// Writes `content` to `path`, relative to the turn's working directory, even if the turn then fails.
    pub fn with_file(mut self, path: &str, content: &str) -> Self {
        self.files.push((path.to_owned(), content.to_owned()));
        self
    }

    /// Reports `usage` to the listener, which can then cancel the turn.
    pub fn with_usage(self, usage: JobUsage) -> Self {
        Self { usage: Some(usage), ..self }
    }
}

/// A copy of an [`AgentTurn`] that the driver received.
#[derive(Clone, Debug)]
pub struct RecordedTurn {
    pub prompt: String,
    pub working_directory: PathBuf,
    pub mode: TurnMode,
    pub model: Option<String>,
    pub conversation_id: Option<String>,
    pub output_schema: Option<Value>,
    pub max_cost_usd: Option<f64>,
    pub timeout: Duration,
}

/// Clones share the script and the recorded turns. The driver panics on a turn that is not in the script.
#[derive(Clone)]
pub struct FakeDriver {
    script: Arc<Mutex<VecDeque<FakeTurn>>>,
    recorded_turns: Arc<Mutex<Vec<RecordedTurn>>>,
}

/// Uninstalls the driver when dropped.
#[must_use]
pub struct InstalledDriverGuard(());

impl Drop for InstalledDriverGuard {
    fn drop(&mut self) {
        INSTALLED_DRIVER.set(None);
    }
}

impl FakeDriver {
    pub fn new(script: impl IntoIterator<Item = FakeTurn>) -> Self {
        Self { script: Arc::new(Mutex::new(script.into_iter().collect())), recorded_turns: Arc::default() }
    }

    /// On the current thread, makes `create_driver` return this driver and `check_program` succeed.
    pub fn install_for_thread(&self) -> InstalledDriverGuard {
        INSTALLED_DRIVER.set(Some(self.clone()));
        InstalledDriverGuard(())
    }

    pub fn get_recorded_turns(&self) -> Vec<RecordedTurn> {
        lock_mutex(&self.recorded_turns).clone()
    }
}

impl AgentDriver for FakeDriver {
    fn run_turn(&self, turn: &AgentTurn<'_>, listener: &dyn AgentListener) -> Result<AgentResponse> {
        let conversation_id = turn.conversation_id.map(str::to_owned);
        lock_mutex(&self.recorded_turns).push(RecordedTurn {
            prompt: turn.prompt.to_string(),
            working_directory: turn.working_directory.to_owned(),
            mode: turn.mode,
            model: turn.model.map(str::to_owned),
            conversation_id: conversation_id.clone(),
            output_schema: turn.output_schema.clone(),
            max_cost_usd: turn.max_cost_usd,
            timeout: turn.timeout,
        });
        let Some(scripted_turn) = lock_mutex(&self.script).pop_front() else {
            panic!("the script has no turn for this prompt: {}", &*turn.prompt);
        };
        for (relative_path, content) in scripted_turn.files {
            let path = turn.working_directory.join(relative_path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, content).unwrap();
        }
        if let Some(usage) = scripted_turn.usage {
            listener.handle_event(AgentEvent::Usage(usage));
        }
        if listener.should_cancel() {
            return Err(AgentError::Cancelled);
        }
        Ok(AgentResponse { text: scripted_turn.result?, conversation_id })
    }

    fn get_retry_policy(&self, max_retry_count: u32) -> RetryPolicy {
        RetryPolicy { max_retry_count, initial_delay: Duration::ZERO, delay_multiplier: 1 }
    }
}

/// Records the events of a turn.
#[derive(Default)]
pub struct RecordingListener {
    pub events: RefCell<Vec<AgentEvent>>,
    /// Cancels the turn after the first event.
    pub cancels_after_event: bool,
}

impl AgentListener for RecordingListener {
    fn handle_event(&self, event: AgentEvent) {
        self.events.borrow_mut().push(event);
    }

    fn should_cancel(&self) -> bool {
        self.cancels_after_event && !self.events.borrow().is_empty()
    }
}
