//! Checks that the MCP server and the hooks are configured and enabled for a client.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::problem::{DoctorOutcome, SetupProblem};
use crate::i18n::tr;
use crate::install::clients::{AgentClient, find_installed_scope};
use crate::install::files::read_text_or_empty;
use crate::repo::Repo;

pub(super) fn check_client(repo: &Repo, client: AgentClient) -> DoctorOutcome {
    let server_scope = find_installed_scope(repo, |installer| installer.configure_server(client))?;
    let hooks_scope = find_installed_scope(repo, |installer| installer.configure_hooks(client))?;
    match (server_scope, hooks_scope) {
        (None, None) => return Err(SetupProblem::ClientNotConfigured { client }),
        (None, Some(_)) => return Err(SetupProblem::MissingServer { client }),
        (Some(_), None) => return Err(SetupProblem::MissingHook { client }),
        (Some(_), Some(_)) => {}
    }
    for path in list_settings_paths(repo, client) {
        if let Some(setting) = find_disabling_setting(&read_text_or_empty(&path)) {
            return Err(SetupProblem::DisabledBySetting { setting, path });
        }
    }
    if client.build_hook_entries().is_empty() {
        Ok(tr!("The MCP server is configured.").into())
    } else {
        Ok(tr!("The MCP server and the hooks are configured.").into())
    }
}

/// Lists the project and user files in which `client` can disable the MCP server or the hooks.
fn list_settings_paths(repo: &Repo, client: AgentClient) -> Vec<PathBuf> {
    let (project_paths, user_path): (&[&str], _) = match client {
        AgentClient::ClaudeCode => {
            (&[".claude/settings.json", ".claude/settings.local.json"], client.get_hook_location().user_path)
        }
        AgentClient::Codex => (&[".codex/config.toml"], client.get_server_location().user_path),
        _ => return Vec::new(),
    };
    project_paths.iter().map(|path| repo.get_root().join(path)).chain(user_path).collect()
}

/// Describes the first setting in `settings_text` (JSON or TOML) that disables the MCP server or the hooks.
fn find_disabling_setting(settings_text: &str) -> Option<&'static str> {
    let settings: Value =
        serde_json::from_str(settings_text).or_else(|_| toml::from_str(settings_text)).unwrap_or_default();
    if settings["disableAllHooks"] == true {
        Some("`disableAllHooks`")
    } else if settings["disabledMcpjsonServers"].as_array().is_some_and(|names| names.contains(&json!("harness"))) {
        Some(tr!("the `harness` entry of `disabledMcpjsonServers`"))
    } else if settings["features"]["hooks"] == false {
        Some("`hooks = false`")
    } else if settings["mcp_servers"]["harness"]["enabled"] == false {
        Some("`enabled = false`")
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn disabling_setting_is_found_in_json_and_toml() {
        assert_eq!(find_disabling_setting(r#"{"disableAllHooks": true}"#), Some("`disableAllHooks`"));
        assert_eq!(find_disabling_setting("[mcp_servers.harness]\nenabled = false"), Some("`enabled = false`"));
        assert_eq!(find_disabling_setting("[mcp_servers.other]\nenabled = false"), None);
    }
}
