//! The supported clients, with the locations and formats of their settings.

use std::env;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::config::runner::AgentProvider;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum AgentClient {
    #[strum(serialize = "claude-code", serialize = "claude", serialize = "claude_code")]
    ClaudeCode,
    Codex,
    #[strum(serialize = "gemini", serialize = "gemini-cli")]
    Gemini,
    Cursor,
    #[strum(serialize = "vscode", serialize = "vs-code", serialize = "copilot", serialize = "github-copilot")]
    Vscode,
    #[strum(serialize = "opencode", serialize = "open-code")]
    Opencode,
    #[strum(serialize = "kilo", serialize = "kilo-cli", serialize = "kilo-code", serialize = "kilocode")]
    Kilo,
    Cline,
    #[strum(serialize = "windsurf", serialize = "cascade")]
    Windsurf,
    #[strum(serialize = "roo", serialize = "roo-code", serialize = "roocode")]
    Roo,
    /// All supported clients
    All,
}

/// Codex revokes the trust of a hook whose entry changes, so this command and the entries must be stable across releases.
pub const HOOK_COMMAND: &str = "harness hook";

/// The project-level and user-level paths of a client's settings file or directory.
pub(in crate::install) struct ClientLocation {
    /// The first existing path is used, or the first path if none exists.
    pub project_paths: &'static [&'static str],
    pub user_path: Option<PathBuf>,
}

/// Returns the value of the environment `variable`, or `default_path` under the home directory if it is unset or empty.
fn resolve_env_directory(variable: &str, default_path: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
        .or_else(|| resolve_home_path(default_path))
}

fn resolve_home_path(relative_path: &str) -> Option<PathBuf> {
    Some(env::home_dir()?.join(relative_path))
}

pub fn get_codex_home() -> Option<PathBuf> {
    resolve_env_directory("CODEX_HOME", ".codex")
}

fn build_location(
    project_paths: &'static [&'static str],
    user_directory: Option<PathBuf>,
    user_file: &str,
) -> ClientLocation {
    ClientLocation { project_paths, user_path: user_directory.map(|directory| directory.join(user_file)) }
}

/// Returns the skills directory that most clients read.
pub(super) fn get_shared_skills_location() -> ClientLocation {
    ClientLocation { project_paths: &[".agents/skills"], user_path: resolve_home_path(".agents/skills") }
}

pub(super) fn get_claude_subagents_location() -> ClientLocation {
    build_location(&[".claude/agents"], resolve_env_directory("CLAUDE_CONFIG_DIR", ".claude"), "agents")
}

/// Pairs `entry` with each of `events`: session start, before a tool call, after a tool call, and stop. The entries of
/// the two tool events also get `tool_matcher`.
fn build_event_entries(
    events: [&'static str; 4],
    tool_matcher: Option<&str>,
    entry: Value,
) -> Vec<(&'static str, Value)> {
    let [start_event, pre_tool_event, post_tool_event, stop_event] = events;
    let mut tool_entry = entry.clone();
    if let Some(matcher) = tool_matcher {
        tool_entry["matcher"] = matcher.into();
    }
    vec![
        (start_event, entry.clone()),
        (pre_tool_event, tool_entry.clone()),
        (post_tool_event, tool_entry),
        (stop_event, entry),
    ]
}

fn get_vscode_user_directory() -> Option<PathBuf> {
    let config_directory = match env::consts::OS {
        "macos" => resolve_home_path("Library/Application Support"),
        "windows" => resolve_env_directory("APPDATA", "AppData/Roaming"),
        _ => resolve_env_directory("XDG_CONFIG_HOME", ".config"),
    };
    Some(config_directory?.join("Code/User"))
}

impl AgentClient {
    pub(super) fn iter_all() -> impl Iterator<Item = Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied().filter(|client| *client != Self::All)
    }

    pub fn get_name(self) -> String {
        crate::util::choice::format_enum_value(&self)
    }

    /// Returns the agent that this client can call through the bridge.
    pub(super) fn get_bridge_provider(self) -> Option<AgentProvider> {
        match self {
            Self::ClaudeCode => Some(AgentProvider::Codex),
            Self::Codex => Some(AgentProvider::Claude),
            _ => None,
        }
    }

    /// Lists the files and directories whose presence shows that a project uses this client.
    pub(super) fn list_marker_paths(self) -> &'static [&'static str] {
        match self {
            Self::ClaudeCode => &[".claude", "CLAUDE.md", ".mcp.json"],
            Self::Codex => &[".codex"],
            Self::Gemini => &[".gemini", "GEMINI.md"],
            Self::Cursor => &[".cursor", ".cursorrules"],
            Self::Vscode => &[".vscode/mcp.json", ".github/copilot-instructions.md", ".github/hooks"],
            Self::Opencode => &["opencode.json", "opencode.jsonc", ".opencode"],
            Self::Kilo => &[".kilo", ".kilocode", "kilo.json", "kilo.jsonc"],
            Self::Cline => &[".clinerules", ".cline"],
            Self::Windsurf => &[".windsurf", ".windsurfrules"],
            Self::Roo => &[".roo", ".roomodes", ".roorules"],
            Self::All => &[],
        }
    }

    pub(in crate::install) fn get_server_location(self) -> ClientLocation {
        let get_config_home = || resolve_env_directory("XDG_CONFIG_HOME", ".config");
        match self {
            Self::ClaudeCode => {
                build_location(&[".mcp.json"], resolve_env_directory("CLAUDE_CONFIG_DIR", ""), ".claude.json")
            }
            Self::Codex => build_location(&[".codex/config.toml"], get_codex_home(), "config.toml"),
            Self::Gemini => build_location(
                &[".gemini/settings.json"],
                resolve_env_directory("GEMINI_CLI_HOME", ""),
                ".gemini/settings.json",
            ),
            Self::Cursor => build_location(&[".cursor/mcp.json"], resolve_home_path(".cursor"), "mcp.json"),
            Self::Vscode => build_location(&[".vscode/mcp.json"], get_vscode_user_directory(), "mcp.json"),
            Self::Opencode => {
                build_location(&["opencode.json", "opencode.jsonc"], get_config_home(), "opencode/opencode.json")
            }
            Self::Kilo => {
                build_location(&[".kilo/kilo.jsonc", "kilo.jsonc", "kilo.json"], get_config_home(), "kilo/kilo.jsonc")
            }
            Self::Cline => build_location(
                &[],
                resolve_env_directory("CLINE_DATA_DIR", ".cline/data"),
                "settings/cline_mcp_settings.json",
            ),
            Self::Windsurf => build_location(&[], resolve_home_path(".codeium/windsurf"), "mcp_config.json"),
            Self::Roo => build_location(
                &[".roo/mcp.json"],
                get_vscode_user_directory(),
                "globalStorage/rooveterinaryinc.roo-cline/settings/mcp_settings.json",
            ),
            Self::All => build_location(&[], None, ""),
        }
    }

    /// Returns the JSON key of this client's MCP servers, and the entry for the gate's server.
    pub(super) fn build_server_entry(self, is_project_file: bool) -> (&'static str, Value) {
        let command = "harness";
        let args = ["mcp"];
        match self {
            Self::ClaudeCode => ("mcpServers", json!({ "type": "stdio", "command": command, "args": args })),
            // Cursor may start a server in the home directory, so the project directory is passed with `-C`.
            Self::Cursor => ("mcpServers", json!({ "command": command, "args": ["mcp", "-C", "${workspaceFolder}"] })),
            Self::Vscode if is_project_file => {
                ("servers", json!({ "type": "stdio", "command": command, "args": args, "cwd": "${workspaceFolder}" }))
            }
            Self::Vscode => ("servers", json!({ "type": "stdio", "command": command, "args": args })),
            Self::Opencode | Self::Kilo => {
                ("mcp", json!({ "type": "local", "command": [command, "mcp"], "enabled": true }))
            }
            _ => ("mcpServers", json!({ "command": command, "args": args })),
        }
    }

    /// Returns the location of the hook settings, which for Cline is a directory of scripts.
    pub(in crate::install) fn get_hook_location(self) -> ClientLocation {
        match self {
            Self::ClaudeCode => build_location(
                &[".claude/settings.json"],
                resolve_env_directory("CLAUDE_CONFIG_DIR", ".claude"),
                "settings.json",
            ),
            Self::Codex => build_location(&[".codex/hooks.json"], get_codex_home(), "hooks.json"),
            Self::Gemini => self.get_server_location(),
            Self::Cursor => build_location(&[".cursor/hooks.json"], resolve_home_path(".cursor"), "hooks.json"),
            Self::Vscode => build_location(
                &[".github/hooks/harness.json"],
                resolve_env_directory("COPILOT_HOME", ".copilot"),
                "hooks/harness.json",
            ),
            Self::Cline => build_location(&[".clinerules/hooks"], resolve_home_path("Documents/Cline"), "Hooks"),
            Self::Windsurf => {
                build_location(&[".windsurf/hooks.json"], resolve_home_path(".codeium/windsurf"), "hooks.json")
            }
            Self::Opencode | Self::Kilo | Self::Roo | Self::All => build_location(&[], None, ""),
        }
    }

    /// Returns each hook event of this client with the harness entry for that event.
    pub(in crate::install) fn build_hook_entries(self) -> Vec<(&'static str, Value)> {
        let build_handler = |timeout: u32| json!({ "type": "command", "command": HOOK_COMMAND, "timeout": timeout });
        let default_events = ["SessionStart", "PreToolUse", "PostToolUse", "Stop"];
        match self {
            Self::ClaudeCode => build_event_entries(
                default_events,
                Some("Edit|Write|MultiEdit|NotebookEdit"),
                json!({ "hooks": [build_handler(60)] }),
            ),
            Self::Codex => {
                build_event_entries(default_events, Some("Edit|Write"), json!({ "hooks": [build_handler(60)] }))
            }
            Self::Gemini => {
                let events = ["SessionStart", "BeforeTool", "AfterTool", "AfterAgent"];
                build_event_entries(events, Some("write_file|replace"), json!({ "hooks": [build_handler(60_000)] }))
            }
            Self::Cursor => {
                let events = ["sessionStart", "preToolUse", "postToolUse", "stop"];
                build_event_entries(events, Some("Write|Delete"), json!({ "command": HOOK_COMMAND, "timeout": 60 }))
            }
            Self::Vscode => build_event_entries(default_events, None, build_handler(60)),
            Self::Windsurf => {
                ["pre_write_code", "post_write_code"].map(|event| (event, json!({ "command": HOOK_COMMAND }))).into()
            }
            Self::Cline => ["PreToolUse", "PostToolUse"].map(|event| (event, Value::Null)).into(),
            Self::Opencode | Self::Kilo | Self::Roo | Self::All => Vec::new(),
        }
    }

    /// Returns this client's skills directory, which has no paths if the client reads `.agents/skills`.
    pub(super) fn get_skills_location(self) -> ClientLocation {
        match self {
            Self::ClaudeCode => {
                build_location(&[".claude/skills"], resolve_env_directory("CLAUDE_CONFIG_DIR", ".claude"), "skills")
            }
            Self::Roo => build_location(&[".roo/skills"], resolve_home_path(".roo"), "skills"),
            _ => build_location(&[], None, ""),
        }
    }
}
