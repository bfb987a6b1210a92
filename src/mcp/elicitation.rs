//! Requests the user's decision through MCP elicitation. Only the client can respond; no tool argument can.

use std::collections::VecDeque;
use std::hash::{BuildHasher, RandomState};
use std::sync::{Mutex, MutexGuard};

use rmcp::RoleServer;
use rmcp::model::{
    CallToolRequestParams, ElicitRequest, ElicitRequestParams, ElicitationSchema, InputRequest, InputRequiredResult,
    ProtocolVersion,
};
use rmcp::service::RequestContext;
use serde_json::{Value, json};

use super::error::RequestError;
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::util::sync::lock_mutex;
use crate::util::text::escape_lines;

const MAX_SUSPENDED_CALL_COUNT: usize = 32;

/// The text of an approval form. It must contain all the information that the user needs to decide.
pub(super) struct ElicitationPrompt(pub String);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum ElicitationResponse {
    Decided {
        approved: bool,
        note: Option<String>,
    },
    /// The user declined or cancelled the form, so no decision is recorded.
    Dismissed,
    /// The client does not support form elicitation.
    Unsupported,
}

/// Completes a tool call. It receives one response per prompt, in the order of the prompts.
pub(super) type ElicitationCallback = Box<dyn FnOnce(Vec<ElicitationResponse>) -> miette::Result<Value> + Send>;

impl ElicitationPrompt {
    fn build_form(&self) -> ElicitRequestParams {
        let schema = json!({
            "type": "object",
            "properties": {
                "decision": { "type": "string", "title": tr!("Decision"), "enum": ["approve", "reject"] },
                "note": { "type": "string", "title": tr!("Reason (optional)") },
            },
            "required": ["decision"],
        });
        #[expect(clippy::expect_used, reason = "the schema is constant, and the tests deserialize it")]
        let requested_schema: ElicitationSchema = serde_json::from_value(schema).expect("the form schema is valid");
        ElicitRequestParams::FormElicitationParams {
            meta: None,
            message: escape_lines(&Redacted::new(&self.0)),
            requested_schema,
        }
    }
}

impl ElicitationResponse {
    fn from_result(result: &Value) -> Self {
        if result["action"] != "accept" {
            return Self::Dismissed;
        }
        let note = result["content"]["note"].as_str().map(str::to_owned);
        match result["content"]["decision"].as_str() {
            Some("approve") => Self::Decided { approved: true, note },
            Some("reject") => Self::Decided { approved: false, note },
            _ => Self::Dismissed,
        }
    }

    pub(super) fn is_approved(&self) -> bool {
        matches!(self, Self::Decided { approved: true, .. })
    }
}

fn supports_form_elicitation(context: &RequestContext<RoleServer>) -> bool {
    let capability = context.client_capabilities().and_then(|capabilities| capabilities.elicitation);
    capability.is_some_and(|modes| modes.form.is_some() || modes.url.is_none())
}

/// From protocol version 2026-07-28, a server cannot send requests. It returns `prompts` as the result of the call,
/// and the client repeats the call with the responses.
pub(super) fn should_suspend_call(prompts: &[ElicitationPrompt], context: &RequestContext<RoleServer>) -> bool {
    let forbids_server_requests =
        context.protocol_version().is_some_and(|version| version.as_str() >= ProtocolVersion::V_2026_07_28.as_str());
    forbids_server_requests && supports_form_elicitation(context) && !prompts.is_empty()
}

/// Sends `prompts` sequentially. After a cancellation or an error, the remaining prompts count as dismissed.
pub(super) async fn elicit_responses(
    prompts: &[ElicitationPrompt],
    context: &RequestContext<RoleServer>,
) -> Vec<ElicitationResponse> {
    if !supports_form_elicitation(context) {
        return vec![ElicitationResponse::Unsupported; prompts.len()];
    }
    let mut responses = vec![ElicitationResponse::Dismissed; prompts.len()];
    for (prompt, response) in prompts.iter().zip(&mut responses) {
        let request = context.peer.create_elicitation(prompt.build_form());
        let Some(Ok(result)) = context.ct.run_until_cancelled(request).await else { break };
        let result = json!(result);
        if result["action"] == "cancel" {
            break;
        }
        *response = ElicitationResponse::from_result(&result);
    }
    responses
}

struct SuspendedCall {
    token: String,
    tool_name: &'static str,
    prompt_count: usize,
    callback: ElicitationCallback,
}

/// Tool calls that await elicitation responses. The server stores them, so that a caller cannot alter the subject of
/// a prompt.
#[derive(Default)]
pub(super) struct SuspendedCallQueue(Mutex<VecDeque<SuspendedCall>>);

fn format_prompt_key(index: usize) -> String {
    format!("question-{:03}", index + 1)
}

impl SuspendedCallQueue {
    fn lock_calls(&self) -> MutexGuard<'_, VecDeque<SuspendedCall>> {
        lock_mutex(&self.0)
    }

    /// Stores `callback` under a random token. If the queue is full, the oldest call is discarded.
    pub(super) fn suspend_call(
        &self,
        tool_name: &'static str,
        prompts: &[ElicitationPrompt],
        callback: ElicitationCallback,
    ) -> InputRequiredResult {
        let token = format!("{:x}", RandomState::new().hash_one(tool_name));
        let mut calls = self.lock_calls();
        calls.truncate(MAX_SUSPENDED_CALL_COUNT - 1);
        calls.push_front(SuspendedCall { token: token.clone(), tool_name, prompt_count: prompts.len(), callback });
        let input_requests = prompts.iter().enumerate().map(|(index, prompt)| {
            (format_prompt_key(index), InputRequest::Elicitation(ElicitRequest::new(prompt.build_form())))
        });
        InputRequiredResult::new(Some(input_requests.collect()), Some(token))
    }

    /// Removes the call that `request` resumes, so that it cannot be replayed. Returns `None` if `request` has no
    /// `requestState`.
    pub(super) fn resume_call(
        &self,
        request: &CallToolRequestParams,
    ) -> Result<Option<(ElicitationCallback, Vec<ElicitationResponse>)>, RequestError> {
        let Some(token) = &request.request_state else { return Ok(None) };
        let mut calls = self.lock_calls();
        let call_index = calls.iter().position(|call| call.token == *token && call.tool_name == request.name);
        let call = call_index.and_then(|index| calls.remove(index)).ok_or(RequestError::UnknownRequestState)?;
        let responses = (0..call.prompt_count).map(|index| parse_input_response(request, index)).collect();
        Ok(Some((call.callback, responses)))
    }
}

fn parse_input_response(request: &CallToolRequestParams, prompt_index: usize) -> ElicitationResponse {
    let result = request.input_responses.as_ref().and_then(|results| results.get(&format_prompt_key(prompt_index)));
    result.map_or(ElicitationResponse::Dismissed, ElicitationResponse::from_result)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decision_counts_only_in_an_accepted_form() {
        let parse_response = |action: &str, decision: &str| {
            ElicitationResponse::from_result(&json!({ "action": action, "content": { "decision": decision } }))
        };
        assert!(parse_response("accept", "approve").is_approved());
        assert_eq!(parse_response("accept", "reject"), ElicitationResponse::Decided { approved: false, note: None });
        assert_eq!(parse_response("accept", "yes"), ElicitationResponse::Dismissed);
        assert_eq!(parse_response("decline", "approve"), ElicitationResponse::Dismissed);
    }

    #[test]
    fn suspended_call_resumes_once_and_only_for_its_tool() {
        let queue = SuspendedCallQueue::default();
        let prompts = [ElicitationPrompt("Approve?".into())];
        let suspension = json!(queue.suspend_call("harness_review", &prompts, Box::new(|_| Ok(Value::Null))));
        let resume_as = |tool_name: &str| {
            let request = json!({ "name": tool_name, "requestState": suspension["requestState"] });
            queue.resume_call(&serde_json::from_value(request).unwrap())
        };
        assert!(resume_as("harness_approve").is_err());
        let (_, responses) = resume_as("harness_review").unwrap().unwrap();
        assert_eq!(responses, [ElicitationResponse::Dismissed]);
        assert!(resume_as("harness_review").is_err());
    }
}
