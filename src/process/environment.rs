//! The environment variables that are withheld from agents and from the code that they write.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};

/// With one of these tokens, an agent could push or merge by itself.
pub const WITHHELD_VARIABLES: [&str; 4] =
    ["GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"];

static RUNS_AGENT_CODE: AtomicBool = AtomicBool::new(false);

pub fn remove_withheld_variables(command: &mut Command) {
    for name in WITHHELD_VARIABLES {
        command.env_remove(name);
    }
}

/// Removes [`WITHHELD_VARIABLES`] from every later [`ShellCommand`](super::ShellCommand) of this process.
///
/// The setting is process-wide so that no caller between the runner and a command can omit it.
pub fn withhold_variables_from_shells() {
    RUNS_AGENT_CODE.store(true, Ordering::SeqCst);
}

pub(super) fn restrict_shell_environment(command: &mut Command) {
    if RUNS_AGENT_CODE.load(Ordering::SeqCst) {
        remove_withheld_variables(command);
    }
}
