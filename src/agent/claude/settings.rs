//! Writes the temporary settings file of a Claude Code turn.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use tempfile::NamedTempFile;

use crate::agent::{AgentTurn, TurnMode};
use crate::process::WITHHELD_VARIABLES;
use crate::repo::Repo;
use crate::util::text::decode_text;

/// The user settings that configure model access. Other keys are dropped, because they could grant more permissions.
const INHERITED_SETTING_KEYS: [&str; 6] =
    ["env", "model", "apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "effortLevel"];

const SETTINGS_FILE_PREFIX: &str = "harness-claude-settings-";

/// Whether Claude Code's sandbox is available. Without it, the Bash tool is disabled, because a command could write to
/// any path.
pub(super) fn has_sandbox() -> bool {
    let has_linux_dependencies = || ["bwrap", "socat"].iter().all(|program| which::which_global(program).is_ok());
    cfg!(target_os = "macos") || (cfg!(target_os = "linux") && has_linux_dependencies())
}

fn read_user_settings() -> Option<Map<String, Value>> {
    let config_directory = match std::env::var_os("CLAUDE_CONFIG_DIR") {
        Some(directory) if !directory.is_empty() => PathBuf::from(directory),
        _ => std::env::home_dir()?.join(".claude"),
    };
    let bytes = std::fs::read(config_directory.join("settings.json")).ok()?;
    serde_json::from_str(&decode_text(&bytes)).ok()
}

fn build_sandbox_settings(working_directory: &Path) -> Value {
    let git_directories =
        Repo::discover_repository(Some(working_directory)).and_then(|repo| repo.get_git_directories());
    let denied_paths = match git_directories {
        Ok((_, common_directory)) => vec![common_directory.display().to_string()],
        Err(_) => Vec::new(),
    };
    json!({
        "enabled": true,
        "allowUnsandboxedCommands": false,
        "failIfUnavailable": true,
        "filesystem": { "denyWrite": denied_paths },
    })
}

/// The settings are passed in a file instead of an argument, because they may contain the user's API key.
pub(super) fn write_settings_file(turn: &AgentTurn<'_>) -> io::Result<NamedTempFile> {
    let mut settings = read_user_settings().unwrap_or_default();
    settings.retain(|key, _| INHERITED_SETTING_KEYS.contains(&key.as_str()));
    if let Some(Value::Object(variables)) = settings.get_mut("env") {
        variables.retain(|name, _| !WITHHELD_VARIABLES.contains(&name.as_str()));
    }
    if turn.mode == TurnMode::Exec && has_sandbox() {
        settings.insert("sandbox".into(), build_sandbox_settings(turn.working_directory));
        settings.insert("permissions".into(), json!({ "allow": ["Bash"] }));
    }
    remove_stale_settings_files();
    let mut file = tempfile::Builder::new().prefix(SETTINGS_FILE_PREFIX).suffix(".json").tempfile()?;
    file.as_file().lock_shared()?;
    file.write_all(Value::from(settings).to_string().as_bytes())?;
    Ok(file)
}

/// Removes the settings files of killed processes. A running process locks its file before it writes to it.
fn remove_stale_settings_files() {
    for entry in std::fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten() {
        let is_settings_file = entry.file_name().to_string_lossy().starts_with(SETTINGS_FILE_PREFIX)
            && entry.metadata().is_ok_and(|metadata| metadata.is_file() && metadata.len() > 0);
        if is_settings_file && std::fs::File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}
