//! Parses the `stream-json` output of Claude Code into events and a result.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use crate::agent::{AgentError, AgentEvent, AgentListener, Result};
use crate::config::runner::AgentProvider::Claude as CLAUDE;
use crate::state::JobUsage;

/// The tool input fields that summarize a tool call, in order of preference.
const TOOL_SUMMARY_KEYS: [&str; 3] = ["command", "pattern", "file_path"];

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ClaudeMessage {
    Assistant { message: AssistantMessage, error: Option<String> },
    RateLimitEvent { rate_limit_info: RateLimitInfo },
    Result(ClaudeTurnResult),
}

#[derive(Deserialize)]
struct AssistantMessage {
    #[serde(default)]
    id: String,
    content: Vec<ClaudeContentBlock>,
    #[serde(default)]
    usage: ClaudeTokenUsage,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ClaudeContentBlock {
    Text {
        text: String,
    },
    ToolUse {
        name: String,
        input: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaudeTokenUsage {
    input_tokens: u64,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: u64,
}

impl ClaudeTokenUsage {
    fn count_tokens(&self) -> u64 {
        self.input_tokens + self.cache_creation_input_tokens.unwrap_or(0) + self.output_tokens
    }
}

#[derive(Deserialize, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
enum RateLimitStatus {
    Rejected,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RateLimitInfo {
    status: RateLimitStatus,
    resets_at: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ClaudeTurnResult {
    subtype: String,
    is_error: bool,
    result: Option<String>,
    structured_output: Option<Value>,
    errors: Vec<String>,
    api_error_status: Option<u64>,
    total_cost_usd: f64,
    usage: ClaudeTokenUsage,
}

/// The state of a turn, accumulated from the messages received so far.
#[derive(Default)]
pub(super) struct TurnAccumulator {
    counted_message_ids: HashSet<String>,
    token_count: u64,
    error_code: Option<String>,
    rate_limited_until: Option<Timestamp>,
    turn_result: Option<ClaudeTurnResult>,
}

impl TurnAccumulator {
    /// Ignores a `message` of an unknown type.
    pub fn handle_message(&mut self, message: Value, listener: &dyn AgentListener) {
        let Ok(message) = ClaudeMessage::deserialize(message) else { return };
        match message {
            ClaudeMessage::Assistant { error: Some(error_code), .. } => self.error_code = Some(error_code),
            ClaudeMessage::Assistant { message, .. } => self.handle_assistant_message(message, listener),
            ClaudeMessage::RateLimitEvent { rate_limit_info: RateLimitInfo { status, resets_at } } => {
                let reset_second = resets_at.filter(|_| status == RateLimitStatus::Rejected);
                self.rate_limited_until = reset_second.and_then(|second| Timestamp::from_second(second).ok());
            }
            ClaudeMessage::Result(turn_result) => {
                let tokens = turn_result.usage.count_tokens().saturating_sub(self.token_count);
                listener.handle_event(AgentEvent::Usage(JobUsage { tokens, cost_usd: turn_result.total_cost_usd }));
                self.turn_result = Some(turn_result);
            }
        }
    }

    fn handle_assistant_message(&mut self, message: AssistantMessage, listener: &dyn AgentListener) {
        for block in message.content {
            match block {
                ClaudeContentBlock::Text { text } => listener.handle_event(AgentEvent::Message(text)),
                ClaudeContentBlock::ToolUse { name, input } => {
                    let summary = TOOL_SUMMARY_KEYS.iter().find_map(|key| input[key].as_str()).unwrap_or_default();
                    listener.handle_event(AgentEvent::ToolCall(format!("{name} {summary}")));
                }
                ClaudeContentBlock::Other => {}
            }
        }
        // Each content block of an API response arrives as a separate message with the same id and usage.
        let is_first_block = self.counted_message_ids.insert(message.id);
        if is_first_block {
            let tokens = message.usage.count_tokens();
            self.token_count += tokens;
            listener.handle_event(AgentEvent::Usage(JobUsage { tokens, cost_usd: 0.0 }));
        }
    }

    /// `read_stderr_tail` provides the error message if the process exited without a result.
    pub fn into_response_text(self, read_stderr_tail: impl FnOnce() -> String) -> Result<String> {
        let turn_result = match self.turn_result {
            Some(turn_result) => turn_result,
            None if self.counted_message_ids.is_empty() => return Err(AgentError::Failed(CLAUDE, read_stderr_tail())),
            None => return Err(AgentError::Transient(CLAUDE, read_stderr_tail())),
        };
        if !turn_result.is_error {
            let json_text = turn_result.structured_output.map(|json| json.to_string());
            return Ok(json_text.or(turn_result.result).unwrap_or_default());
        }
        if turn_result.subtype == "error_max_budget_usd" {
            return Err(AgentError::Cancelled);
        }
        let message = turn_result.result.unwrap_or_else(|| turn_result.errors.join(" "));
        let error_code = self.error_code.as_deref();
        if self.rate_limited_until.is_some() || error_code == Some("rate_limit") {
            return Err(AgentError::RateLimited { provider: CLAUDE, message, until: self.rate_limited_until });
        }
        Err(match error_code {
            Some("authentication_failed") => AgentError::Unauthenticated(CLAUDE, message),
            Some("server_error") => AgentError::Transient(CLAUDE, message),
            _ => AgentError::from_http_status(CLAUDE, turn_result.api_error_status, message),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::fake_driver::RecordingListener;

    /// Returns the result of the turn and the token count of each usage event.
    fn accumulate_messages(messages: &[Value]) -> (Result<String>, Vec<u64>) {
        let listener = RecordingListener::default();
        let mut accumulator = TurnAccumulator::default();
        for message in messages {
            accumulator.handle_message(message.clone(), &listener);
        }
        let token_counts = listener.events.into_inner().into_iter().filter_map(|event| match event {
            AgentEvent::Usage(usage) => Some(usage.tokens),
            _ => None,
        });
        (accumulator.into_response_text(String::new), token_counts.collect())
    }

    fn build_assistant_message() -> Value {
        json!({ "type": "assistant", "message": { "id": "m1", "content": [], "usage": { "output_tokens": 10 } } })
    }

    #[test]
    fn tokens_are_counted_once_per_message_id() {
        let result_message = json!({ "type": "result", "result": "Done.", "usage": { "output_tokens": 14 } });
        let (result, token_counts) =
            accumulate_messages(&[build_assistant_message(), build_assistant_message(), result_message]);
        assert_eq!(result.unwrap(), "Done.");
        assert_eq!(token_counts, [10, 4]);
    }

    #[test]
    fn missing_result_is_transient_only_after_an_assistant_message() {
        assert!(matches!(accumulate_messages(&[]).0, Err(AgentError::Failed(..))));
        assert!(matches!(accumulate_messages(&[build_assistant_message()]).0, Err(AgentError::Transient(..))));
    }

    #[test]
    fn only_rejected_rate_limit_sets_reset_time() {
        let fail_with_status = |status: &str| {
            let event = json!({ "type": "rate_limit_event", "rate_limit_info": { "status": status, "resetsAt": 60 } });
            accumulate_messages(&[event, json!({ "type": "result", "is_error": true })]).0.unwrap_err()
        };
        assert!(matches!(fail_with_status("rejected"), AgentError::RateLimited { until: Some(_), .. }));
        assert!(matches!(fail_with_status("allowed"), AgentError::Failed(..)));
    }
}
