//! The six request kinds, their input schemas and the parsing of their arguments.

use serde_json::{Map, Value, json};

use super::error::ArgumentError;
use crate::agent::TurnMode;
use crate::config::runner::AgentProvider;
use crate::util::text::suggest_correction;

/// The name and the description of a tool argument.
type FieldDefinition = (&'static str, &'static str);

pub struct BridgeRequestKind {
    pub name: &'static str,
    /// Completes the tool description "Ask Codex to …".
    pub description: &'static str,
    pub mode: TurnMode,
    /// Only the first field is required.
    fields: &'static [FieldDefinition],
}

const CONTEXT_FIELD: FieldDefinition = ("context", "Additional context");
const CONSTRAINTS_FIELD: FieldDefinition = ("constraints", "Required constraints");
/// The only field that accepts an array.
const METRICS_FIELD_NAME: &str = "metrics";

pub const REQUEST_KINDS: [BridgeRequestKind; 6] = [
    BridgeRequestKind {
        name: "query",
        description: "answer a question, with read-only access to the project",
        mode: TurnMode::Review,
        fields: &[("prompt", "The question")],
    },
    BridgeRequestKind {
        name: "review_code",
        description: "review code or a change",
        mode: TurnMode::Review,
        fields: &[
            ("target", "A git range such as main...HEAD, HEAD for uncommitted work, paths, or code"),
            ("focusAreas", "Areas to prioritize"),
            CONTEXT_FIELD,
        ],
    },
    BridgeRequestKind {
        name: "review_plan",
        description: "find the gaps and risks in a plan",
        mode: TurnMode::Review,
        fields: &[("plan", "The plan, or its path"), ("codebasePath", "Path of the affected code"), CONSTRAINTS_FIELD],
    },
    BridgeRequestKind {
        name: "explain_code",
        description: "explain code",
        mode: TurnMode::Review,
        fields: &[("target", "A path, a symbol or code"), ("depth", "overview, detailed or trace"), CONTEXT_FIELD],
    },
    BridgeRequestKind {
        name: "plan_perf",
        description: "find bottlenecks and plan optimizations",
        mode: TurnMode::Review,
        fields: &[
            ("target", "The code to optimize"),
            ("metrics", "Such as latency, throughput, memory or binary-size"),
            CONSTRAINTS_FIELD,
            CONTEXT_FIELD,
        ],
    },
    BridgeRequestKind {
        name: "implement",
        description: "edit files, inside workingDirectory only. Returns the gate's verdict on the edits",
        mode: TurnMode::Exec,
        fields: &[("task", "The task and its completion criteria"), CONTEXT_FIELD],
    },
];

pub struct BridgeRequest {
    pub kind: &'static BridgeRequestKind,
    pub conversation_id: Option<String>,
    pub(super) working_directory: Option<String>,
    pub(super) model: Option<String>,
    /// The name and value of each specified field, in the order of `kind.fields`. Never empty.
    pub(super) fields: Vec<(&'static str, String)>,
}

/// Returns the argument `name` as text, or `None` if it is missing or blank.
fn parse_text_argument(arguments: &Map<String, Value>, name: &'static str) -> Result<Option<String>, ArgumentError> {
    let text = match arguments.get(name) {
        None | Some(Value::Null) => return Ok(None),
        Some(Value::String(text)) => text.clone(),
        Some(Value::Array(items)) if name == METRICS_FIELD_NAME => {
            let metrics: Option<Vec<&str>> = items.iter().map(Value::as_str).collect();
            metrics.ok_or(ArgumentError::NotAString(name))?.join(", ")
        }
        Some(_) => return Err(ArgumentError::NotAString(name)),
    };
    Ok(if text.trim().is_empty() { None } else { Some(text) })
}

impl BridgeRequestKind {
    fn list_fields(&self, provider: AgentProvider) -> impl Iterator<Item = FieldDefinition> {
        let common_fields = [
            ("workingDirectory", "Project directory; default: the server's"),
            ("model", "Default: the agent's model"),
            provider.get_conversation_field(),
        ];
        self.fields.iter().copied().chain(common_fields)
    }

    fn get_required_field_name(&self) -> &'static str {
        self.fields[0].0
    }

    pub fn build_input_schema(&self, provider: AgentProvider) -> Value {
        let mut properties = Map::new();
        for (name, description) in self.list_fields(provider) {
            let property_schema = if name == METRICS_FIELD_NAME {
                json!({ "type": "array", "items": { "type": "string" }, "description": description })
            } else {
                json!({ "type": "string", "description": description })
            };
            properties.insert(name.to_owned(), property_schema);
        }
        json!({
            "type": "object",
            "properties": properties,
            "required": [self.get_required_field_name()],
            "additionalProperties": false,
        })
    }

    pub fn parse_arguments(
        &'static self,
        provider: AgentProvider,
        arguments: &Map<String, Value>,
    ) -> Result<BridgeRequest, ArgumentError> {
        let list_field_names = || self.list_fields(provider).map(|(name, _)| name);
        if let Some(unknown_name) = arguments.keys().find(|key| list_field_names().all(|name| name != *key)) {
            let suggestion =
                suggest_correction(unknown_name, list_field_names(), "The tool's input schema lists its arguments.");
            return Err(ArgumentError::Unknown { name: unknown_name.clone(), suggestion });
        }
        let mut fields = Vec::new();
        for &(name, _) in self.fields {
            match parse_text_argument(arguments, name)? {
                Some(value) => fields.push((name, value)),
                None if name == self.get_required_field_name() => return Err(ArgumentError::Missing(name)),
                None => {}
            }
        }
        let (conversation_field_name, _) = provider.get_conversation_field();
        Ok(BridgeRequest {
            kind: self,
            fields,
            working_directory: parse_text_argument(arguments, "workingDirectory")?,
            model: parse_text_argument(arguments, "model")?,
            conversation_id: parse_text_argument(arguments, conversation_field_name)?,
        })
    }
}
