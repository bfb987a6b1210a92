//! Imports a design system. Its tokens are written immediately, and its rules become proposals.

use std::collections::HashSet;
use std::io;
use std::process::Command;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use super::llm_client::API_KEY_VARIABLES;
use super::settings::{McpServerCommand, UserSettings};
use super::{GenerateError, Result};
use crate::config::spec::SpecSection;
use crate::config::tokens::DesignTokens;
use crate::i18n::tr;
use crate::process::rpc::McpConnection;
use crate::redact::Redacted;
use crate::render::to_json;
use crate::spec::{Proposal, ProposalRequest, create_proposal, load_spec};
use crate::util::text::{collapse_whitespace, to_slug};
use crate::workspace::Workspace;

const SERVER_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_TOOL_ERROR_CHARS: usize = 200;
const PROHIBITION_PREFIX: &str = "Never: ";
/// The keys of a rules object, each with the prefix that is added to its rules.
const RULE_SECTION_PREFIXES: [(&str, &str); 5] = [
    ("mustDo", ""),
    ("mustNot", PROHIBITION_PREFIX),
    ("definitionOfDone", "Done means: "),
    ("formRules", "In forms: "),
    ("darkModeStrategy", "Dark mode: "),
];
const NEGATION_WORDS: [&str; 6] = ["never", "no", "not", "don't", "avoid", "instead"];

/// A regex that enforces a prohibition whose text contains `topic` and one of `keywords`.
struct RegexRuleTemplate {
    topic: &'static str,
    keywords: &'static [&'static str],
    forbidden_regex: &'static str,
}

const REGEX_RULE_TEMPLATES: [RegexRuleTemplate; 3] = [
    RegexRuleTemplate {
        topic: "hex",
        keywords: &["color", "colour", "value", "code"],
        forbidden_regex: r#"["'`\[:]\s*#([0-9a-fA-F]{8}|[0-9a-fA-F]{6}|[0-9a-fA-F]{3})\b"#,
    },
    RegexRuleTemplate {
        topic: "dark",
        keywords: &["conditional", "isdark", "ternar", "branch"],
        forbidden_regex: r#"\bisDark\w*\s*(\?|&&)|===?\s*["']dark["']\s*(\?|&&)"#,
    },
    RegexRuleTemplate {
        topic: "shadow",
        keywords: &["literal", "hardcod", "hard-cod", "raw", "inline", "custom"],
        forbidden_regex: r#"(boxShadow|box-shadow)["']?\s*:\s*["'`]?\s*(inset\s+)?-?\d"#,
    },
];

#[derive(Serialize)]
pub struct DesignSystemImport {
    pub path: String,
    pub tokens: DesignTokens,
    pub defaulted: Vec<String>,
    pub proposals: Vec<Proposal>,
}

fn has_negation(text: &str) -> bool {
    text.to_lowercase().split([' ', ',', ':']).any(|word| NEGATION_WORDS.contains(&word))
}

/// Returns the regex of the first of `REGEX_RULE_TEMPLATES` that enforces `rule`.
fn find_forbidden_regex(rule: &str) -> Option<&'static str> {
    if !has_negation(rule) {
        return None;
    }
    let rule = rule.to_lowercase();
    REGEX_RULE_TEMPLATES
        .iter()
        .find(|template| rule.contains(template.topic) && template.keywords.iter().any(|word| rule.contains(word)))
        .map(|template| template.forbidden_regex)
}

/// `rules` is an array or an object with the keys of `RULE_SECTION_PREFIXES`, optionally nested under `rules`.
fn build_rule_requests(rules: &Value, source_name: &str) -> Vec<ProposalRequest> {
    let rules = rules.get("rules").unwrap_or(rules);
    let sections = if rules.is_array() {
        vec![(rules, "")]
    } else {
        RULE_SECTION_PREFIXES.iter().map(|&(key, prefix)| (&rules[key], prefix)).collect()
    };
    let mut requests = Vec::new();
    for (section, prefix) in sections {
        let items = section.as_array().map_or(std::slice::from_ref(section), Vec::as_slice);
        requests.extend(items.iter().filter_map(|item| build_rule_request(item, prefix, source_name)));
    }
    requests
}

/// `item` is the text of a rule, or an object with the keys `rule` and `why`.
fn build_rule_request(item: &Value, prefix: &str, source_name: &str) -> Option<ProposalRequest> {
    let text = collapse_whitespace(item.as_str().or(item["rule"].as_str())?).replace(['*', '<', '['], "");
    if to_slug(&text).is_empty() {
        return None;
    }
    let rule = if prefix == PROHIBITION_PREFIX && has_negation(&text) { text } else { format!("{prefix}{text}") };
    let reason = format!("From the design system ({source_name}). {}", item["why"].as_str().unwrap_or_default());
    let mut request = ProposalRequest::from_design_rule(&rule, None, &reason);
    if let Some(regex) = find_forbidden_regex(&rule) {
        request.forbid = Some(regex.to_owned());
        request.paths = vec!["src/**/*.tsx".into()];
    }
    Some(request)
}

/// Writes the tokens in `tokens_json`, and proposes each of `rules` that the spec does not contain yet.
pub fn set_tokens(
    workspace: &Workspace,
    tokens_json: &Value,
    rules: &Value,
    source_name: &str,
) -> Result<DesignSystemImport> {
    workspace.require_config()?;
    let source_name = collapse_whitespace(&Redacted::new(source_name));
    let Some(tokens) = DesignTokens::from_json(tokens_json, &source_name) else {
        return Err(GenerateError::NoUsableTokens { source_name });
    };
    if !matches!(rules, Value::Null | Value::Object(_) | Value::Array(_)) {
        return Err(GenerateError::InvalidDesignRules);
    }
    let spec = load_spec(workspace)?;
    let mut seen_keys: HashSet<String> =
        spec.filter_entries(SpecSection::DesignRule).map(|entry| entry.key.clone()).collect();
    let mut proposals = Vec::new();
    for request in build_rule_requests(rules, &source_name) {
        if seen_keys.insert(to_slug(request.title.as_deref().unwrap_or_default())) {
            proposals.push(create_proposal(workspace, &request)?);
        }
    }
    let path = DesignTokens::get_path(workspace.get_layout());
    workspace.write_or_remove_file(&path, Some(to_json(&tokens).as_bytes()))?;
    Ok(DesignSystemImport { path, defaulted: tokens.defaulted.clone(), tokens, proposals })
}

/// Imports the tokens from the MCP server in the user configuration, and also its rules if `includes_rules` is true.
pub fn sync_design_system(workspace: &Workspace, includes_rules: bool) -> Result<DesignSystemImport> {
    let server = UserSettings::load_settings()?.design_mcp.ok_or(GenerateError::DesignSystemNotConfigured)?;
    let (tokens, rules) = fetch_design_system(&server, includes_rules)
        .map_err(|source| GenerateError::DesignServerFailed { command: server.command, source })?;
    // The source name is committed, so it must not default to the command, which can be a local path.
    set_tokens(workspace, &tokens, &rules, tokens["source"].as_str().unwrap_or(tr!("the MCP server")))
}

/// Starts `server` without the model API keys, and returns its tokens and rules.
fn fetch_design_system(server: &McpServerCommand, includes_rules: bool) -> io::Result<(Value, Value)> {
    let mut command = Command::new(&server.command);
    for name in API_KEY_VARIABLES {
        command.env_remove(name);
    }
    // Run outside the repository, where `npx` and relative paths would resolve to the repository's programs.
    command.args(&server.args).envs(&server.env).current_dir(UserSettings::get_path().with_file_name(""));
    let mut connection = McpConnection::connect_to_server(command, SERVER_TIMEOUT)?;
    let tokens = call_json_tool(&mut connection, "get_tokens", &json!({ "category": "all" }))?;
    let rules = if includes_rules {
        call_json_tool(&mut connection, "get_rules", &json!({ "section": "all" }))?
    } else {
        Value::Null
    };
    Ok((tokens, rules))
}

/// Returns the structured content of the tool's result, or else its text parsed as JSON.
fn call_json_tool(connection: &mut McpConnection, tool_name: &str, arguments: &Value) -> io::Result<Value> {
    let result = connection.send_request("tools/call", &json!({ "name": tool_name, "arguments": arguments }))?;
    let text = result["content"][0]["text"].as_str().unwrap_or_default();
    match result.get("structuredContent").cloned().or_else(|| serde_json::from_str(text).ok()) {
        Some(content) if result["isError"] != true => Ok(content),
        _ => {
            let excerpt = Redacted::new(text).truncate(MAX_TOOL_ERROR_CHARS);
            Err(io::Error::other(tr!("`{tool_name}` did not return JSON: {excerpt}", tool_name, excerpt)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prohibition_prefix_is_added_only_to_a_rule_without_negation() {
        let requests = build_rule_requests(&json!({ "mustNot": ["Nest cards", "Do not nest tabs", "***"] }), "kit");
        let titles: Vec<_> = requests.iter().filter_map(|request| request.title.as_deref()).collect();
        assert_eq!(titles, ["Never: Nest cards", "Do not nest tabs"]);
    }

    #[test]
    fn regex_is_selected_only_for_a_prohibition() {
        assert_eq!(find_forbidden_regex("Never use hex colors"), Some(REGEX_RULE_TEMPLATES[0].forbidden_regex));
        assert_eq!(find_forbidden_regex("Use hex colors"), None);
    }
}
