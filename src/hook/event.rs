//! Parses a hook event in any agent's protocol.

use std::path::PathBuf;

use serde_json::Value;

use crate::util::json::parse_lossy;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum HookProtocol {
    Claude,
    Codex,
    Gemini,
    Cursor,
    /// The Copilot CLI and VS Code.
    Copilot,
    Windsurf,
    Cline,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum EventKind {
    SessionStart,
    BeforeEdit,
    AfterEdit,
    Stop,
}

/// The tools that write a whole file, in lowercase.
const WRITE_TOOL_NAMES: [&str; 6] = ["write", "write_file", "create", "create_file", "write_to_file", "createfile"];
/// The tools that modify part of a file, in lowercase.
const EDIT_TOOL_NAMES: [&str; 15] = [
    "edit",
    "multiedit",
    "notebookedit",
    "delete",
    "replace",
    "apply_patch",
    "editor",
    "editfiles",
    "str_replace_editor",
    "replace_in_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
    "edit_notebook_file",
    "write_code",
];
const PATH_KEYS: [&str; 5] = ["file_path", "filePath", "notebook_path", "path", "files"];
const PATCH_HEADER_PREFIXES: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub(super) struct HookEvent {
    pub protocol: HookProtocol,
    /// `None` for an event that harness does not handle.
    pub kind: Option<EventKind>,
    pub session_id: String,
    pub working_directory: Option<PathBuf>,
    /// The edited paths, not yet resolved or normalized.
    pub paths: Vec<String>,
    pub writes_whole_files: bool,
    /// Whether a hook denied the agent's previous stop in this turn.
    pub is_continuing: bool,
}

impl HookEvent {
    pub fn from_json(event: &Value) -> Self {
        let event_name =
            get_string(event, &["/hook_event_name", "/hookEventName", "/agent_action_name"]).to_lowercase();
        let protocol = detect_protocol(event, &event_name);
        let tool_name = if protocol == HookProtocol::Windsurf {
            "write_code".to_owned()
        } else {
            get_string(event, &["/tool_name", "/toolName", "/preToolUse/toolName", "/postToolUse/toolName"])
                .to_lowercase()
        };
        let writes_whole_files = WRITE_TOOL_NAMES.contains(&tool_name.as_str());
        let is_editing_tool = writes_whole_files || EDIT_TOOL_NAMES.contains(&tool_name.as_str());
        let paths = match parse_tool_input(event) {
            Some(input) if is_editing_tool && input["command"] != "view" => extract_paths(&input),
            _ => Vec::new(),
        };
        let session_id =
            get_string(event, &["/session_id", "/sessionId", "/conversation_id", "/trajectory_id", "/taskId"]);
        let directories =
            [get_string(event, &["/cwd"]), get_string(event, &["/workspace_roots/0", "/workspaceRoots/0"])];
        Self {
            protocol,
            kind: detect_event_kind(event, &event_name),
            session_id: session_id.to_owned(),
            working_directory: directories.into_iter().find(|path| !path.is_empty()).map(PathBuf::from),
            paths,
            writes_whole_files,
            is_continuing: event["stop_hook_active"] == true || event["loop_count"].as_u64() > Some(0),
        }
    }
}

/// Returns the first non-null value at one of the JSON `pointers`.
fn find_value<'a>(event: &'a Value, pointers: &[&str]) -> Option<&'a Value> {
    pointers.iter().find_map(|pointer| event.pointer(pointer).filter(|value| !value.is_null()))
}

/// Like [`find_value`], but returns an empty string if the value is missing or is not a string.
fn get_string<'a>(event: &'a Value, pointers: &[&str]) -> &'a str {
    find_value(event, pointers).and_then(Value::as_str).unwrap_or_default()
}

fn detect_protocol(event: &Value, event_name: &str) -> HookProtocol {
    let has_key = |key: &str| event.get(key).is_some();
    if has_key("cursor_version") || has_key("workspace_roots") {
        HookProtocol::Cursor
    } else if has_key("agent_action_name") {
        HookProtocol::Windsurf
    } else if has_key("taskId") && has_key("workspaceRoots") {
        HookProtocol::Cline
    } else if matches!(event_name, "beforetool" | "aftertool" | "afteragent") {
        HookProtocol::Gemini
    } else if has_key("turn_id") || (event["tool_name"] == "apply_patch" && !has_key("timestamp")) {
        HookProtocol::Codex
    } else if has_key("timestamp") || has_key("sessionId") {
        HookProtocol::Copilot
    } else {
        HookProtocol::Claude
    }
}

fn detect_event_kind(event: &Value, event_name: &str) -> Option<EventKind> {
    let has_key = |key: &str| event.get(key).is_some();
    match event_name {
        "sessionstart" => Some(EventKind::SessionStart),
        "pretooluse" | "beforetool" | "pre_write_code" => Some(EventKind::BeforeEdit),
        "posttooluse" | "aftertool" | "post_write_code" => Some(EventKind::AfterEdit),
        // A stop with another status, such as an abort by the user, must not be denied.
        "stop" | "afteragent" | "agentstop" => {
            matches!(get_string(event, &["/status"]), "" | "completed").then_some(EventKind::Stop)
        }
        // Cline's events and Copilot's camelCase events have no name field.
        "" if has_key("toolResult") || has_key("postToolUse") => Some(EventKind::AfterEdit),
        "" if has_key("toolName") || has_key("preToolUse") => Some(EventKind::BeforeEdit),
        "" if has_key("stopReason") => Some(EventKind::Stop),
        "" if has_key("source") && has_key("sessionId") => Some(EventKind::SessionStart),
        _ => None,
    }
}

/// Returns the tool's arguments, which some agents encode as a JSON string.
fn parse_tool_input(event: &Value) -> Option<Value> {
    let input = find_value(
        event,
        &["/tool_input", "/toolArgs", "/tool_info", "/preToolUse/parameters", "/postToolUse/parameters"],
    )?;
    let decoded_input = input.as_str().and_then(|json| parse_lossy(json.as_bytes()).ok());
    Some(decoded_input.unwrap_or_else(|| input.clone()))
}

/// Returns the paths in the path arguments of `input`, followed by those in its patch headers.
fn extract_paths(input: &Value) -> Vec<String> {
    let edits = std::iter::once(input).chain(input["replacements"].as_array().into_iter().flatten());
    let argument_paths = edits
        .flat_map(|edit| PATH_KEYS.map(|key| &edit[key]))
        .flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
        .filter_map(Value::as_str);
    let patches = [input, &input["command"], &input["input"], &input["patch"]].into_iter().filter_map(Value::as_str);
    let patch_paths = patches.flat_map(str::lines).filter_map(parse_patch_header);
    argument_paths.chain(patch_paths).filter(|path| !path.is_empty()).map(str::to_owned).collect()
}

fn parse_patch_header(line: &str) -> Option<&str> {
    PATCH_HEADER_PREFIXES.iter().find_map(|prefix| line.trim().strip_prefix(prefix)).map(str::trim)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn codex_patch_headers_name_the_edited_paths() {
        let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b.rs\n*** End Patch";
        let event = HookEvent::from_json(
            &json!({ "hook_event_name": "PreToolUse", "tool_name": "apply_patch", "tool_input": { "command": patch } }),
        );
        assert_eq!(event.protocol, HookProtocol::Codex);
        assert_eq!(event.paths, ["a.rs", "b.rs"]);
    }

    #[test]
    fn unnamed_copilot_event_has_json_encoded_arguments() {
        let event =
            HookEvent::from_json(&json!({ "sessionId": "1", "toolName": "create", "toolArgs": r#"{"path":"a.rs"}"# }));
        assert_eq!(event.kind, Some(EventKind::BeforeEdit));
        assert_eq!(event.paths, ["a.rs"]);
        assert!(event.writes_whole_files);
    }

    #[test]
    fn aborted_stop_is_ignored() {
        assert_eq!(HookEvent::from_json(&json!({ "hook_event_name": "stop", "status": "aborted" })).kind, None);
    }
}
