//! Adds harness entries to the text of other programs' files, or removes them, and preserves all other content.
//!
//! Each `edit_*` function receives the current text, which is empty for a missing file, and returns the new text. An
//! empty result means that the file is removed.

use std::ops::Range;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;
use toml_edit::{DocumentMut, Item, Table};

use super::options::EditMode;
use super::registry::HOOK_COMMAND;
use crate::install::error::SettingsEditError;

type Result<T> = std::result::Result<T, SettingsEditError>;

const PROGRAM_NAME: &str = "harness";
const TOML_SERVERS_KEY: &str = "mcp_servers";
const SHELL_SHEBANG: &str = "#!/bin/sh\n";

/// Identifies a harness MCP server in a client's settings.
#[derive(Clone, Copy)]
pub(super) struct McpServerEntry {
    pub name: &'static str,
    /// The `harness` subcommand that starts the server.
    pub subcommand: &'static str,
}

pub(super) const GATE_SERVER: McpServerEntry = McpServerEntry { name: PROGRAM_NAME, subcommand: "mcp" };

/// The lines that delimit the generated block in a text file.
#[derive(Clone, Copy)]
struct BlockMarkers {
    start: &'static str,
    end: &'static str,
}

const MARKDOWN_MARKERS: BlockMarkers = BlockMarkers { start: "<!-- harness:start -->", end: "<!-- harness:end -->" };
const SHELL_MARKERS: BlockMarkers = BlockMarkers { start: "# harness:start", end: "# harness:end" };

/// Converts `value`, and orders the keys `type`, `matcher` and `command` first in each object.
fn to_cst_value(value: &Value) -> CstInputValue {
    match value {
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_cst_value).collect()),
        Value::Object(object) => {
            let mut properties: Vec<_> = object.iter().map(|(key, value)| (key.clone(), to_cst_value(value))).collect();
            properties.sort_by_key(|(key, _)| (!matches!(key.as_str(), "type" | "matcher"), key != "command"));
            CstInputValue::Object(properties)
        }
        Value::String(text) => text.into(),
        Value::Bool(boolean) => (*boolean).into(),
        number => CstInputValue::Number(number.to_string()),
    }
}

/// Edits the object under the top-level `key`. `edit_section` receives the root object and that object, and returns
/// whether it changed either.
fn edit_json_object(
    text: &str,
    key: &'static str,
    mode: EditMode,
    edit_section: impl FnOnce(&CstObject, &CstObject) -> Result<bool>,
) -> Result<String> {
    let document = CstRootNode::parse(text, &ParseOptions::default())
        .map_err(|error| SettingsEditError::InvalidJson(Box::new(error)))?;
    let root = document.object_value_or_create().ok_or(SettingsEditError::RootNotObject)?;
    let section = root.object_value_or_create(key).ok_or(SettingsEditError::NotObject { key })?;
    if !edit_section(&root, &section)? {
        return Ok(text.to_owned());
    }
    if mode == EditMode::Uninstall
        && is_empty_json(&section.to_string())
        && let Some(property) = root.get(key)
    {
        property.remove();
    }
    let edited_text = document.to_string();
    Ok(if is_empty_json(&edited_text.replacen("\"version\": 1", "", 1)) { String::new() } else { edited_text })
}

/// Returns whether `json` contains only brackets, commas and whitespace, and so no value or comment.
fn is_empty_json(json: &str) -> bool {
    json.chars().all(|character| character.is_whitespace() || "{}[],".contains(character))
}

/// Adds or removes `entry` under `servers_key`. An existing entry that starts `server` is not replaced, because the
/// user may have added options to it.
pub(super) fn edit_json_server(
    text: &str,
    servers_key: &'static str,
    server: McpServerEntry,
    entry: &Value,
    mode: EditMode,
) -> Result<String> {
    edit_json_object(text, servers_key, mode, |_, servers| {
        let Some(existing_entry) = servers.get(server.name) else {
            if mode == EditMode::Install {
                servers.append(server.name, to_cst_value(entry));
            }
            return Ok(mode == EditMode::Install);
        };
        let starts_server = existing_entry.to_string().contains(&format!("\"{}\"", server.subcommand));
        match mode {
            EditMode::Install if !starts_server => Err(SettingsEditError::ServerConflict { name: server.name }),
            EditMode::Uninstall if starts_server => {
                existing_entry.remove();
                Ok(true)
            }
            _ => Ok(false),
        }
    })
}

/// The TOML equivalent of `edit_json_server`. `table_body` contains the lines of the server's table.
pub(super) fn edit_toml_server(text: &str, server: McpServerEntry, table_body: &str, mode: EditMode) -> Result<String> {
    let document = parse_toml(text)?;
    let existing_entry = document.get(TOML_SERVERS_KEY).and_then(|servers| servers.get(server.name));
    let starts_server = existing_entry
        .and_then(|entry| entry.get("args")?.as_array())
        .is_some_and(|args| args.iter().any(|argument| argument.as_str() == Some(server.subcommand)));
    match mode {
        EditMode::Install if existing_entry.is_none() => add_toml_server(text, document, server.name, table_body),
        EditMode::Install if !starts_server => Err(SettingsEditError::ServerConflict { name: server.name }),
        EditMode::Uninstall if starts_server => Ok(remove_toml_server(document, server.name)),
        _ => Ok(text.to_owned()),
    }
}

fn parse_toml(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error| SettingsEditError::InvalidToml(Box::new(error)))
}

/// Adds the server `name` to `document`, which is the parsed form of `text`.
fn add_toml_server(text: &str, mut document: DocumentMut, name: &str, table_body: &str) -> Result<String> {
    let Some(servers) = document.get_mut(TOML_SERVERS_KEY).filter(|servers| !servers.is_table()) else {
        // The table is appended as text, because toml_edit would insert it before a comment at the end of the file.
        return Ok(append_block(text, &format!("[{TOML_SERVERS_KEY}.{name}]\n{table_body}")));
    };
    let inline_servers = servers.as_table_like_mut().ok_or(SettingsEditError::NotTable { key: TOML_SERVERS_KEY })?;
    inline_servers.insert(name, toml_edit::value(parse_toml(table_body)?.into_table().into_inline_table()));
    Ok(document.to_string())
}

fn remove_toml_server(mut document: DocumentMut, name: &str) -> String {
    let servers = document.get_mut(TOML_SERVERS_KEY).and_then(Item::as_table_like_mut);
    let removed_entry = servers.and_then(|servers| servers.remove(name));
    // toml_edit removes the comments above a table together with the table, so they are appended again.
    let comments = removed_entry.as_ref().and_then(Item::as_table).map_or("", get_leading_comments);
    if comments.is_empty() { document.to_string() } else { format!("{document}{comments}\n") }
}

fn get_leading_comments(table: &Table) -> &str {
    table.decor().prefix().and_then(|prefix| prefix.as_str()).unwrap_or_default().trim_end()
}

fn is_harness_hook(node: &CstNode) -> bool {
    node.to_serde_value()
        .is_some_and(|entry| entry.to_string().replace("harness.exe", PROGRAM_NAME).contains(HOOK_COMMAND))
}

/// Adds or removes the `(event, entry)` pairs in `entries`. With `requires_version`, also adds `"version": 1`.
pub(super) fn edit_hooks(
    text: &str,
    entries: &[(&'static str, Value)],
    requires_version: bool,
    mode: EditMode,
) -> Result<String> {
    edit_json_object(text, "hooks", mode, |root, events| {
        let mut is_changed = false;
        for (event, entry) in entries {
            is_changed |= match mode {
                EditMode::Install => add_hook(events, event, entry)?,
                EditMode::Uninstall => remove_hooks(events, event)?,
            };
        }
        if is_changed && mode == EditMode::Install && requires_version && root.get("version").is_none() {
            root.insert(0, "version", 1.into());
        }
        Ok(is_changed)
    })
}

/// Adds `entry` unless `event` already has a harness hook, and returns whether it was added. The entry is appended,
/// because Codex stores the trust of existing hooks by index.
fn add_hook(events: &CstObject, event: &'static str, entry: &Value) -> Result<bool> {
    let groups = events.array_value_or_create(event).ok_or(SettingsEditError::NotArray { key: event })?;
    if groups.elements().iter().any(is_harness_hook) {
        return Ok(false);
    }
    groups.ensure_multiline();
    groups.append(to_cst_value(entry));
    Ok(true)
}

/// Removes the harness hooks of `event`, and returns whether there were any.
fn remove_hooks(events: &CstObject, event: &'static str) -> Result<bool> {
    let Some(property) = events.get(event) else { return Ok(false) };
    let groups = events.array_value_or_create(event).ok_or(SettingsEditError::NotArray { key: event })?;
    let harness_groups: Vec<CstNode> = groups.elements().into_iter().filter(is_harness_hook).collect();
    if harness_groups.is_empty() {
        return Ok(false);
    }
    for group in harness_groups {
        let handler_array = group.as_object().and_then(|group| group.array_value("hooks"));
        let handlers = handler_array.map(|array| array.elements()).unwrap_or_default();
        if handlers.iter().all(is_harness_hook) {
            group.remove();
        } else {
            // The user added handlers to this group, so the group remains.
            for handler in handlers.into_iter().filter(is_harness_hook) {
                handler.remove();
            }
        }
    }
    if is_empty_json(&groups.to_string()) {
        property.remove();
    }
    Ok(true)
}

/// Appends `block` to `text`, separated by a blank line.
fn append_block(text: &str, block: &str) -> String {
    let separator = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    [text, separator, block].concat()
}

/// Returns the byte range from the start marker through the newline after the end marker.
fn find_marked_span(text: &str, markers: BlockMarkers) -> Result<Option<Range<usize>>> {
    let Some(start) = text.find(markers.start) else { return Ok(None) };
    let end_marker_offset = text[start..]
        .find(markers.end)
        .ok_or(SettingsEditError::UnclosedMarker { start_marker: markers.start, end_marker: markers.end })?;
    let end = start + end_marker_offset + markers.end.len() + 1;
    Ok(Some(start..end.min(text.len())))
}

pub(super) fn edit_markdown_section(text: &str, body: &str, mode: EditMode) -> Result<String> {
    let block = format!("{}\n{body}{}\n", MARKDOWN_MARKERS.start, MARKDOWN_MARKERS.end);
    Ok(match (find_marked_span(text, MARKDOWN_MARKERS)?, mode) {
        (Some(span), EditMode::Install) => [&text[..span.start], &block, &text[span.end..]].concat(),
        (Some(span), EditMode::Uninstall) => {
            // Also remove the blank line that `append_block` added.
            let start = if text[..span.start].ends_with("\n\n") { span.start - 1 } else { span.start };
            [&text[..start], &text[span.end..]].concat()
        }
        (None, EditMode::Install) => append_block(text, &block),
        (None, EditMode::Uninstall) => text.to_owned(),
    })
}

/// Returns whether `script` has no shebang, or a shebang for a POSIX-compatible shell.
pub(super) fn is_shell_script(script: &str) -> bool {
    let Some(interpreter) = script.lines().next().and_then(|line| line.strip_prefix("#!")) else { return true };
    interpreter.split(['/', ' ']).any(|token| matches!(token, "sh" | "bash" | "dash" | "zsh" | "ksh"))
}

/// Adds or removes `command`. It is inserted directly after the shebang, because the script may call `exec` or `exit`.
pub(super) fn edit_shell_script(text: &str, command: &str, mode: EditMode) -> Result<String> {
    Ok(match (find_marked_span(text, SHELL_MARKERS)?, mode) {
        (None, EditMode::Install) => {
            let script = if text.is_empty() { SHELL_SHEBANG } else { text };
            let block = format!("{}\n{command}\n{}\n", SHELL_MARKERS.start, SHELL_MARKERS.end);
            if script.starts_with("#!") {
                let (shebang, body) = script.split_once('\n').unwrap_or((script, ""));
                format!("{shebang}\n{block}{body}")
            } else {
                block + script
            }
        }
        (Some(span), EditMode::Uninstall) => {
            let remaining_text = [&text[..span.start], &text[span.end..]].concat();
            if remaining_text == SHELL_SHEBANG { String::new() } else { remaining_text }
        }
        _ => text.to_owned(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::EditMode::{Install, Uninstall};
    use super::*;

    #[test]
    fn shell_command_is_inserted_after_the_shebang() -> Result<()> {
        let original = "#!/bin/bash\nexit 0\n";
        let installed = edit_shell_script(original, "run", Install)?;
        assert_eq!(installed, "#!/bin/bash\n# harness:start\nrun\n# harness:end\nexit 0\n");
        assert_eq!(edit_shell_script(&installed, "run", Install)?, installed);
        assert_eq!(edit_shell_script(&installed, "run", Uninstall)?, original);
        assert_eq!(edit_shell_script(&edit_shell_script("", "run", Install)?, "run", Uninstall)?, "");
        Ok(())
    }

    #[test]
    fn markdown_section_round_trips_and_requires_an_end_marker() -> Result<()> {
        let installed = edit_markdown_section("# Title\n", "body\n", Install)?;
        assert_eq!(installed, "# Title\n\n<!-- harness:start -->\nbody\n<!-- harness:end -->\n");
        assert_eq!(edit_markdown_section(&installed, "", Uninstall)?, "# Title\n");
        let result = edit_markdown_section(MARKDOWN_MARKERS.start, "", Install);
        assert!(matches!(result, Err(SettingsEditError::UnclosedMarker { .. })));
        Ok(())
    }

    #[test]
    fn toml_server_round_trips_in_regular_and_inline_tables() -> Result<()> {
        for original in ["model = \"m\"\n# comment\n", "mcp_servers = { other = { args = [] } }\n"] {
            let installed = edit_toml_server(original, GATE_SERVER, "args = [\"mcp\"]\n", Install)?;
            assert_eq!(parse_toml(&installed)?["mcp_servers"]["harness"]["args"][0].as_str(), Some("mcp"));
            let uninstalled = edit_toml_server(&installed, GATE_SERVER, "", Uninstall)?;
            assert_eq!(uninstalled.replace(' ', ""), original.replace(' ', ""));
        }
        Ok(())
    }

    #[test]
    fn unrelated_server_with_the_same_name_is_not_modified() -> Result<()> {
        let text = "[mcp_servers.harness]\nargs = [\"serve\"]\n";
        assert!(matches!(
            edit_toml_server(text, GATE_SERVER, "", Install),
            Err(SettingsEditError::ServerConflict { .. })
        ));
        assert_eq!(edit_toml_server(text, GATE_SERVER, "", Uninstall)?, text);
        Ok(())
    }

    #[test]
    fn uninstall_preserves_user_handlers_in_a_shared_group() -> Result<()> {
        let text = json!({ "hooks": { "Stop": [{ "hooks": [{ "command": HOOK_COMMAND }, { "command": "lint" }] }] } });
        let edited = edit_hooks(&text.to_string(), &[("Stop", Value::Null)], false, Uninstall)?;
        assert!(edited.contains("lint") && !edited.contains(HOOK_COMMAND), "{edited}");
        Ok(())
    }
}
