//! Encodes a decision in each agent's protocol. Codex ignores a reply with an unknown key, so no extra key is added.

use serde_json::{Value, json};

use super::event::{EventKind, HookProtocol};

pub(super) enum HookDecision {
    NoAction,
    /// Adds the text to the agent's context.
    AddAgentContext(String),
    /// Shows the text to the user.
    NotifyUser(String),
    /// Asks the user for approval, or denies the edit if the protocol has no approval prompt.
    RestrictEdit {
        approval_prompt: String,
        denial_reason: String,
    },
    DenyStop(String),
}

pub enum HookReply {
    /// Written to standard output, with exit code 0.
    Json(Value),
    /// Written to standard error, with exit code 2. This is the only reply that Windsurf reads.
    Denial(String),
}

pub(super) fn encode_reply(protocol: HookProtocol, event_kind: Option<EventKind>, decision: HookDecision) -> HookReply {
    use HookProtocol::{Claude, Cline, Codex, Copilot, Cursor, Gemini, Windsurf};
    let event_name = match (event_kind, protocol) {
        (Some(EventKind::SessionStart), _) => "SessionStart",
        (Some(EventKind::AfterEdit), Gemini) => "AfterTool",
        (Some(EventKind::AfterEdit), _) => "PostToolUse",
        (Some(EventKind::BeforeEdit), _) => "PreToolUse",
        (Some(EventKind::Stop) | None, _) => "Stop",
    };
    let wrap_fields = |fields| build_hook_specific_output(protocol, event_name, fields);
    let encode_permission = |permission, reason| {
        wrap_fields(json!({ "permissionDecision": permission, "permissionDecisionReason": reason }))
    };
    HookReply::Json(match (decision, protocol) {
        (HookDecision::AddAgentContext(text) | HookDecision::RestrictEdit { denial_reason: text, .. }, Windsurf) => {
            return HookReply::Denial(text);
        }
        (HookDecision::AddAgentContext(text), Cline) => json!({ "cancel": false, "contextModification": text }),
        (HookDecision::RestrictEdit { denial_reason: reason, .. }, Cline) => {
            json!({ "cancel": true, "errorMessage": reason })
        }
        (_, Cline) => json!({ "cancel": false }),
        (HookDecision::NoAction, _) | (_, Windsurf) => json!({}),
        (HookDecision::NotifyUser(text), Cursor) => json!({ "user_message": text }),
        (HookDecision::NotifyUser(text), _) => json!({ "systemMessage": text }),
        (HookDecision::AddAgentContext(text), Cursor) => json!({ "additional_context": text }),
        (HookDecision::AddAgentContext(text), _) => wrap_fields(json!({ "additionalContext": text })),
        (HookDecision::RestrictEdit { approval_prompt, .. }, Claude | Copilot) => {
            encode_permission("ask", approval_prompt)
        }
        (HookDecision::RestrictEdit { denial_reason: reason, .. }, Codex) => encode_permission("deny", reason),
        (HookDecision::RestrictEdit { denial_reason: reason, .. }, Cursor) => {
            json!({ "permission": "deny", "user_message": reason, "agent_message": reason })
        }
        (HookDecision::RestrictEdit { denial_reason: reason, .. } | HookDecision::DenyStop(reason), Gemini) => {
            json!({ "decision": "deny", "reason": reason })
        }
        (HookDecision::DenyStop(reason), Claude | Codex) => json!({ "decision": "block", "reason": reason }),
        (HookDecision::DenyStop(reason), Copilot) => wrap_fields(json!({ "decision": "block", "reason": reason })),
        (HookDecision::DenyStop(reason), Cursor) => json!({ "followup_message": reason }),
    })
}

/// Nests `fields` under `hookSpecificOutput`. Copilot also gets them at the top level: its CLI reads them there, and
/// VS Code reads the nested ones.
fn build_hook_specific_output(protocol: HookProtocol, event_name: &str, mut fields: Value) -> Value {
    let mut reply = if protocol == HookProtocol::Copilot { fields.clone() } else { json!({}) };
    fields["hookEventName"] = event_name.into();
    reply["hookSpecificOutput"] = fields;
    reply
}
