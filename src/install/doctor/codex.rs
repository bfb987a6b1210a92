//! Checks that Codex trusts the project and its hooks. Codex silently skips untrusted hooks.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::problem::{DoctorOutcome, SetupProblem};
use crate::i18n::tr;
use crate::install::clients::{AgentClient, HOOK_COMMAND, InstallScope, find_installed_scope, get_codex_home};
use crate::install::files::read_text_or_empty;
use crate::repo::Repo;

/// Each event's name in hooks.json, and its name in the `hooks.state` keys of config.toml.
const HOOK_EVENTS: [(&str, &str); 4] = [
    ("SessionStart", "session_start"),
    ("PreToolUse", "pre_tool_use"),
    ("PostToolUse", "post_tool_use"),
    ("Stop", "stop"),
];

pub(super) fn check_codex_trust(repo: &Repo) -> DoctorOutcome {
    let settings_path = get_codex_home().unwrap_or_default().join("config.toml");
    let settings_table: toml::Table = read_text_or_empty(&settings_path)
        .parse()
        .map_err(|error| SetupProblem::InvalidCodexConfig { error: Box::new(error) })?;
    let settings = json!(settings_table);

    let hooks_scope = find_installed_scope(repo, |installer| installer.configure_hooks(AgentClient::Codex))?;
    let hook_paths: Vec<PathBuf> = if hooks_scope == Some(InstallScope::User) {
        AgentClient::Codex.get_hook_location().user_path.into_iter().collect()
    } else {
        // A linked worktree inherits the trust of the main worktree.
        let roots: Vec<PathBuf> = repo.find_main_root().into_iter().chain([repo.get_root().to_owned()]).collect();
        if !roots.iter().any(|root| settings["projects"][&*root.to_string_lossy()]["trust_level"] == "trusted") {
            return Err(SetupProblem::UntrustedProject);
        }
        roots.iter().map(|root| root.join(".codex/hooks.json")).collect()
    };
    let hooks_file: Value =
        hook_paths.last().and_then(|path| serde_json::from_str(&read_text_or_empty(path)).ok()).unwrap_or_default();

    let mut untrusted_events = Vec::new();
    for (event, state_name) in HOOK_EVENTS {
        if !has_trusted_handler(&hooks_file["hooks"][event], state_name, &hook_paths, &settings) {
            untrusted_events.push(event.to_owned());
        }
    }
    if !untrusted_events.is_empty() {
        return Err(SetupProblem::UntrustedHooks { events: untrusted_events });
    }
    Ok(tr!("Codex trusts the hooks. Editing a hook revokes its trust.").into())
}

/// Returns whether `settings` trusts and enables a harness handler in `groups`, the entries of one event. Codex keys
/// trust by the path of the hooks file, the event's `state_name`, the group index and the handler index.
fn has_trusted_handler(groups: &Value, state_name: &str, hook_paths: &[PathBuf], settings: &Value) -> bool {
    for (group_index, group) in groups.as_array().into_iter().flatten().enumerate() {
        let mut handlers = group["hooks"].as_array().into_iter().flatten();
        let Some(handler_index) = handlers.position(|handler| handler.to_string().contains(HOOK_COMMAND)) else {
            continue;
        };
        for path in hook_paths {
            let state_key = format!("{}:{state_name}:{group_index}:{handler_index}", path.display());
            let state = &settings["hooks"]["state"][state_key];
            if state["trusted_hash"].is_string() && state["enabled"] != false {
                return true;
            }
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trust_requires_an_enabled_state_at_the_handler_index() {
        let groups = json!([{ "hooks": [{ "command": "other" }, { "command": HOOK_COMMAND }] }]);
        let is_trusted = |states: Value| {
            has_trusted_handler(&groups, "stop", &["hooks.json".into()], &json!({ "hooks": { "state": states } }))
        };
        assert!(is_trusted(json!({ "hooks.json:stop:0:1": { "trusted_hash": "a" } })));
        assert!(!is_trusted(json!({ "hooks.json:stop:0:0": { "trusted_hash": "a" } })));
        assert!(!is_trusted(json!({ "hooks.json:stop:0:1": { "trusted_hash": "a", "enabled": false } })));
    }
}
