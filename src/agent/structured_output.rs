//! Requests a JSON response, and validates it here instead of relying on the agent's own schema validation.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{AgentError, AgentResponse, AgentTurn, TurnMode};
use crate::prompts::{self, expand_prompt, quote_untrusted_text};
use crate::redact::Redacted;

fn parse_json_response<T: DeserializeOwned>(response_text: &str) -> Result<T, String> {
    let json_text = response_text.trim().trim_start_matches("```json").trim_matches('`');
    let value: serde_json::Value = serde_json::from_str(json_text).map_err(|error| error.to_string())?;
    serde_path_to_error::deserialize(value).map_err(|error| error.to_string())
}

/// Runs `turn` and deserializes the response. If the response is invalid, one more turn asks the agent to reformat it.
///
/// Codex accepts only a schema in which every field is required and additional fields are forbidden.
pub fn request_structured_output<'a, T: DeserializeOwned + JsonSchema, E: From<AgentError>>(
    turn: AgentTurn<'a>,
    mut run_turn: impl FnMut(AgentTurn<'a>) -> Result<AgentResponse, E>,
) -> Result<T, E> {
    let turn = AgentTurn { output_schema: Some(prompts::generate_schema::<T>()), ..turn };
    let response_text = run_turn(turn.clone())?.text;
    let parse_error = match parse_json_response(&response_text) {
        Ok(value) => return Ok(value),
        Err(parse_error) => parse_error,
    };
    // A model that is asked to reformat an empty response would invent a verdict.
    if response_text.trim().is_empty() {
        return Err(AgentError::InvalidResponse(parse_error).into());
    }
    let prompt = format!(
        "{}\nValidation error: {}\n\nResponse:\n{}",
        expand_prompt(prompts::REFORMAT_PROMPT),
        quote_untrusted_text(&parse_error),
        quote_untrusted_text(&response_text)
    );
    let reformat_turn = AgentTurn { prompt: Redacted::new(&prompt), mode: TurnMode::Complete, ..turn };
    let reformatted_text = run_turn(reformat_turn)?.text;
    Ok(parse_json_response(&reformatted_text).map_err(AgentError::InvalidResponse)?)
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::time::Duration;

    use super::*;
    use crate::agent::fake_driver::{FakeDriver, FakeTurn, RecordedTurn, RecordingListener};
    use crate::agent::{CodexBackend, create_driver};
    use crate::config::runner::AgentProvider;

    fn request_numbers(responses: &[&str]) -> (Result<Vec<u32>, AgentError>, Vec<RecordedTurn>) {
        let fake_driver = FakeDriver::new(responses.iter().copied().map(FakeTurn::from_text));
        let _guard = fake_driver.install_for_thread();
        let driver = create_driver(AgentProvider::Claude, CodexBackend::default());
        let turn = AgentTurn::new("List numbers.", Path::new("."), TurnMode::Review, Duration::MAX);
        let turn = AgentTurn { max_cost_usd: Some(0.5), ..turn };
        let result = request_structured_output(turn, |turn| driver.run_turn(&turn, &RecordingListener::default()));
        (result, fake_driver.get_recorded_turns())
    }

    #[test]
    fn fenced_json_is_parsed_in_one_turn() {
        let (result, turns) = request_numbers(&["```json\n[1, 2]\n```"]);
        assert_eq!(result.unwrap(), [1, 2]);
        assert_eq!(turns[0].output_schema.as_ref().unwrap()["type"], "array");
    }

    #[test]
    fn invalid_response_is_reformatted_without_tools() {
        let (result, turns) = request_numbers(&["one and two", "[1, 2]"]);
        assert_eq!(result.unwrap(), [1, 2]);
        assert_eq!(turns[1].mode, TurnMode::Complete);
        assert_eq!(turns[1].max_cost_usd, Some(0.5));
        assert!(turns[1].prompt.contains("<untrusted-data>one and two</untrusted-data>"));
    }

    #[test]
    fn empty_or_repeatedly_invalid_response_is_an_error() {
        assert!(matches!(request_numbers(&[" "]).0, Err(AgentError::InvalidResponse(_))));
        assert!(matches!(request_numbers(&["one", "two"]).0, Err(AgentError::InvalidResponse(_))));
    }
}
