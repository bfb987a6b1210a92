//! Serves the templates in `src/prompts/tasks` as MCP prompts.

use rmcp::model::{GetPromptResult, JsonObject, Prompt, PromptArgument, PromptMessage, Role};
use serde_json::Value;

use super::error::RequestError;
use crate::config::markdown::find_front_matter;
use crate::prompts::{TASK_PROMPTS, expand_prompt, quote_untrusted_text};

struct PromptTemplate {
    name: String,
    description: &'static str,
    parameters: Vec<PromptParameter>,
    body: &'static str,
}

struct PromptParameter {
    name: &'static str,
    is_required: bool,
}

impl PromptTemplate {
    /// Parses the front matter of `source`. In its `arguments` list, a trailing `?` marks an optional argument.
    fn from_source(name: &str, source: &'static str) -> Option<Self> {
        let (header_span, body_offset) = find_front_matter(source)?;
        let header = &source[header_span];
        let get_field = |prefix: &str| header.lines().find_map(|line| line.strip_prefix(prefix));
        let parameters = get_field("arguments: ")?
            .trim_matches(['[', ']'])
            .split(", ")
            .map(|entry| PromptParameter { name: entry.trim_end_matches('?'), is_required: !entry.ends_with('?') })
            .collect();
        Some(Self {
            name: format!("harness_{name}"),
            description: get_field("description: ")?,
            parameters,
            body: &source[body_offset..],
        })
    }

    fn list_referenced_tools(&self) -> impl Iterator<Item = &str> {
        self.body.split('`').filter(|segment| segment.starts_with("harness_"))
    }

    fn into_definition(self) -> Prompt {
        let arguments = self
            .parameters
            .iter()
            .map(|parameter| PromptArgument::new(parameter.name).with_required(parameter.is_required));
        Prompt::new(self.name, Some(self.description), Some(arguments.collect()))
    }
}

fn parse_templates() -> impl Iterator<Item = PromptTemplate> {
    TASK_PROMPTS.iter().filter_map(|(name, source)| PromptTemplate::from_source(name, source))
}

/// Lists the prompts that refer only to enabled tools.
pub(super) fn list_available_prompts(is_tool_enabled: &dyn Fn(&str) -> bool) -> Vec<Prompt> {
    parse_templates()
        .filter(|template| template.list_referenced_tools().all(is_tool_enabled))
        .map(PromptTemplate::into_definition)
        .collect()
}

/// Renders the prompt `name`, and appends each of `arguments` as untrusted text.
pub(super) fn render_prompt(name: &str, mut arguments: JsonObject) -> Result<GetPromptResult, RequestError> {
    let template = parse_templates()
        .find(|template| template.name == name)
        .ok_or_else(|| RequestError::UnknownPrompt { name: name.into() })?;
    let mut text = expand_prompt(template.body);
    for parameter in template.parameters {
        match arguments.remove(parameter.name) {
            Some(Value::String(value)) if !value.trim().is_empty() => {
                text.push_str(&format!("\n{}: {}\n", parameter.name, quote_untrusted_text(&value)));
            }
            _ if parameter.is_required => return Err(RequestError::MissingPromptArgument { name: parameter.name }),
            _ => {}
        }
    }
    if let Some(unknown_name) = arguments.keys().next() {
        return Err(RequestError::UnknownPromptArgument { name: unknown_name.clone() });
    }
    Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, text)]).with_description(template.description))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn render_research_prompt(arguments: Value) -> Result<GetPromptResult, RequestError> {
        render_prompt("harness_deep_research", serde_json::from_value(arguments).unwrap())
    }

    #[test]
    fn blank_required_argument_is_rejected() {
        let result = render_research_prompt(json!({ "topic": " " }));
        assert!(matches!(result, Err(RequestError::MissingPromptArgument { name: "topic" })));
    }

    #[test]
    fn unknown_argument_is_rejected() {
        let result = render_research_prompt(json!({ "topic": "Tax", "colour": "red" }));
        assert!(matches!(result, Err(RequestError::UnknownPromptArgument { name }) if name == "colour"));
    }
}
