//! The driver for `codex app-server`. All turns share one process, which is restarted if it exits.

use std::collections::VecDeque;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::connection::AppServerConnection;
use super::{CODEX, CodexTokenUsage, CodexTurnItem, classify_error_message};
use crate::agent::program::TurnLimits;
use crate::agent::{AgentDriver, AgentError, AgentListener, AgentResponse, AgentTurn, Result, TurnMode};
use crate::i18n::tr;
use crate::process::rpc::{JsonRpcClient, extract_result};
use crate::util::sync::lock_mutex;

/// The time that the server has to confirm `turn/interrupt`.
const INTERRUPT_TIMEOUT: Duration = Duration::from_secs(5);
/// The delay after `usageLimitExceeded`. Codex reports the actual reset time only as unstructured text.
const USAGE_LIMIT_RETRY_DELAY: Duration = Duration::from_secs(15 * 60);

#[derive(Default)]
pub(super) struct AppServerDriver {
    active_connection: Mutex<Option<Arc<AppServerConnection>>>,
}

#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
enum AppServerNotification {
    #[serde(rename = "item/completed")]
    ItemCompleted { item: CodexTurnItem },
    #[serde(rename = "thread/tokenUsage/updated")]
    TokenUsageUpdated { turn_id: String, token_usage: ThreadTokenUsage },
    #[serde(rename = "turn/completed")]
    TurnCompleted { turn: CompletedTurn },
}

#[derive(Deserialize)]
struct ThreadTokenUsage {
    #[serde(rename = "last")]
    last_request: CodexTokenUsage,
}

#[derive(Deserialize)]
struct CompletedTurn {
    id: String,
    status: String,
    error: Option<AppServerFailure>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AppServerFailure {
    message: String,
    /// The error name, or an object whose only key is the error name.
    #[serde(default)]
    codex_error_info: Value,
}

impl From<AppServerFailure> for AgentError {
    fn from(AppServerFailure { message, codex_error_info }: AppServerFailure) -> Self {
        let http_status = codex_error_info.as_object().and_then(|fields| fields.values().next()?.get("httpStatusCode"));
        match (codex_error_info.as_str(), http_status) {
            (Some("usageLimitExceeded"), _) => {
                Self::RateLimited { provider: CODEX, message, until: Some(Timestamp::now() + USAGE_LIMIT_RETRY_DELAY) }
            }
            (Some("rateLimitExceeded"), _) => Self::RateLimited { provider: CODEX, message, until: None },
            (Some("serverOverloaded" | "internalServerError"), _) | (_, Some(Value::Null)) => {
                Self::Transient(CODEX, message)
            }
            (Some("unauthorized"), _) => Self::Unauthenticated(CODEX, message),
            (_, Some(status)) => Self::from_http_status(CODEX, status.as_u64(), message),
            _ => classify_error_message(message),
        }
    }
}

/// Receives the responses and notifications of one turn from the shared connection.
struct TurnChannel<'a> {
    client: &'a JsonRpcClient,
    limits: &'a TurnLimits<'a>,
    message_sender: Sender<Value>,
    message_receiver: Receiver<Value>,
    /// Notifications that arrived while `call_method` was waiting for a response.
    buffered_notifications: VecDeque<Value>,
}

impl<'a> TurnChannel<'a> {
    fn new(client: &'a JsonRpcClient, limits: &'a TurnLimits<'a>) -> Self {
        let (message_sender, message_receiver) = mpsc::channel();
        Self { client, limits, message_sender, message_receiver, buffered_notifications: VecDeque::new() }
    }

    fn receive_message(&self) -> Result<Value> {
        match self.limits.receive_message(&self.message_receiver)? {
            Some(message) if message.is_object() => Ok(message),
            _ => Err(AgentError::Transient(CODEX, tr!("the app server exited. {}", self.client.read_stderr_tail()))),
        }
    }

    fn call_method(&mut self, method: &str, params: &Value) -> Result<Value> {
        let request_id = self.client.send_request(method, params, &self.message_sender);
        loop {
            let message = self.receive_message()?;
            if message["id"] == request_id {
                return extract_result(message).map_err(|error_message| AgentError::Failed(CODEX, error_message));
            }
            self.buffered_notifications.push_back(message);
        }
    }

    /// Starts or resumes the thread of `turn`, and returns its id.
    fn open_thread(&mut self, turn: &AgentTurn<'_>) -> Result<String> {
        // The thread is read-only and each turn sets its own sandbox policy, so write access never outlasts a turn.
        let mut params = json!({
            "cwd": turn.working_directory.to_string_lossy(),
            "approvalPolicy": "never",
            "sandbox": "read-only",
            "model": turn.model,
        });
        let method = match turn.conversation_id {
            Some(thread_id) => {
                params["threadId"] = thread_id.into();
                params["excludeTurns"] = true.into();
                "thread/resume"
            }
            None => "thread/start",
        };
        Ok(self.call_method(method, &params)?["thread"]["id"].as_str().unwrap_or_default().to_owned())
    }

    fn run_turn(&mut self, thread_id: &str, turn: &AgentTurn<'_>, listener: &dyn AgentListener) -> Result<String> {
        let sandbox_policy = match turn.mode {
            TurnMode::Exec => json!({ "type": "workspaceWrite", "writableRoots": [], "excludeSlashTmp": true }),
            TurnMode::Review | TurnMode::Complete => json!({ "type": "readOnly" }),
        };
        let params = json!({
            "threadId": thread_id,
            "input": [{ "type": "text", "text": *turn.prompt }],
            "cwd": turn.working_directory.to_string_lossy(),
            "approvalPolicy": "never",
            "sandboxPolicy": sandbox_policy,
            "model": turn.model,
            "outputSchema": turn.output_schema,
        });
        let start_result = self.call_method("turn/start", &params);
        let turn_id = start_result.as_ref().ok().and_then(|result| result["turn"]["id"].as_str()).map(str::to_owned);
        let result = match start_result {
            Ok(_) => self.wait_for_completion(turn_id.as_deref().unwrap_or_default(), listener),
            Err(error) => Err(error),
        };
        if matches!(result, Err(AgentError::Cancelled | AgentError::TimedOut(_))) {
            let is_confirmed = self.interrupt_turn(thread_id, turn_id.as_deref());
            if !is_confirmed {
                self.client.terminate_server();
            }
        }
        result
    }

    fn wait_for_completion(&mut self, expected_turn_id: &str, listener: &dyn AgentListener) -> Result<String> {
        let mut response_text = String::new();
        loop {
            let message = match self.buffered_notifications.pop_front() {
                Some(message) => message,
                None => self.receive_message()?,
            };
            match AppServerNotification::deserialize(message) {
                Ok(AppServerNotification::ItemCompleted { item }) => item.emit_events(&mut response_text, listener),
                Ok(AppServerNotification::TokenUsageUpdated { turn_id, token_usage })
                    if turn_id == expected_turn_id =>
                {
                    listener.handle_event(token_usage.last_request.into());
                }
                Ok(AppServerNotification::TurnCompleted { turn }) if turn.id == expected_turn_id => {
                    return match turn.error {
                        Some(failure) => Err(failure.into()),
                        None if turn.status == "completed" => Ok(response_text),
                        None => Err(AgentError::Failed(CODEX, turn.status)),
                    };
                }
                _ => {}
            }
        }
    }

    fn send_interrupt(&self, thread_id: &str, turn_id: &str) {
        let params = json!({ "threadId": thread_id, "turnId": turn_id });
        self.client.send_request("turn/interrupt", &params, &self.message_sender);
    }

    /// Interrupts the turn, and returns whether it ended within `INTERRUPT_TIMEOUT`.
    ///
    /// If `turn_id` is `None`, the `turn/start` response is pending, and the interrupt is sent when it arrives.
    fn interrupt_turn(&self, thread_id: &str, turn_id: Option<&str>) -> bool {
        if let Some(turn_id) = turn_id {
            self.send_interrupt(thread_id, turn_id);
        }
        let deadline = Instant::now() + INTERRUPT_TIMEOUT;
        let receive_before_deadline =
            || self.message_receiver.recv_timeout(deadline.checked_duration_since(Instant::now())?).ok();
        for message in self.buffered_notifications.iter().cloned().chain(std::iter::from_fn(receive_before_deadline)) {
            if let Some(started_turn_id) = message["result"]["turn"]["id"].as_str() {
                self.send_interrupt(thread_id, started_turn_id);
            }
            if message.is_null() || message["method"] == "turn/completed" {
                return true;
            }
        }
        false
    }
}

impl AppServerDriver {
    /// Returns the active connection, or starts a server if there is none or it is closed.
    fn ensure_connection(&self, limits: &TurnLimits<'_>) -> Result<Arc<AppServerConnection>> {
        let mut active_connection = lock_mutex(&self.active_connection);
        if let Some(connection) = active_connection.as_ref().filter(|connection| !connection.client.is_closed()) {
            return Ok(Arc::clone(connection));
        }
        let connection = AppServerConnection::spawn_server()?;
        let params = json!({ "clientInfo": { "name": "harness", "version": env!("CARGO_PKG_VERSION") } });
        TurnChannel::new(&connection.client, limits).call_method("initialize", &params)?;
        connection.client.send_notification("initialized");
        Ok(Arc::clone(active_connection.insert(Arc::new(connection))))
    }
}

impl AgentDriver for AppServerDriver {
    fn run_turn(&self, turn: &AgentTurn<'_>, listener: &dyn AgentListener) -> Result<AgentResponse> {
        let limits = TurnLimits::from_turn(turn, listener);
        let connection = self.ensure_connection(&limits)?;
        let client = &connection.client;
        let mut channel = TurnChannel::new(client, &limits);
        let thread_id = channel.open_thread(turn)?;
        client.add_subscriber(&thread_id, &channel.message_sender);
        let turn_result = channel.run_turn(&thread_id, turn, listener);
        client.remove_subscriber(&thread_id);
        // Without `thread/unsubscribe`, the server keeps every thread and its MCP servers in memory.
        client.send_request("thread/unsubscribe", &json!({ "threadId": thread_id }), &channel.message_sender);
        Ok(AgentResponse { text: turn_result?, conversation_id: Some(thread_id) })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn failure_is_classified_by_error_name_or_http_status() {
        let classify =
            |codex_error_info| AgentError::from(AppServerFailure { message: String::new(), codex_error_info });
        assert!(matches!(classify(json!("usageLimitExceeded")), AgentError::RateLimited { until: Some(_), .. }));
        assert!(matches!(classify(json!({ "http": { "httpStatusCode": 401 } })), AgentError::Unauthenticated(..)));
        assert!(matches!(classify(json!({ "http": { "httpStatusCode": null } })), AgentError::Transient(..)));
        assert!(matches!(classify(Value::Null), AgentError::Failed(..)));
    }
}
