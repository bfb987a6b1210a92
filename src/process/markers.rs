//! Environment variables that identify the descendants of a process, even after they leave its process group.

use std::process::Command;

const MARKER_PREFIX: &str = "HARNESS_CHILD_";

/// Returns the prefix of the marker variables of all children of the process `owner_pid`.
pub(super) fn format_marker(owner_pid: u32) -> String {
    format!("{MARKER_PREFIX}{owner_pid}_")
}

/// Lists the processes with an environment entry that starts with `marker`, such as a daemonized test server.
/// The list is empty on systems other than Linux.
pub(super) fn list_marked_processes(marker: &str) -> Vec<u32> {
    if !cfg!(target_os = "linux") {
        return Vec::new();
    }
    let Ok(entries) = std::fs::read_dir("/proc") else { return Vec::new() };
    let get_marked_pid = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let environment = std::fs::read(entry.path().join("environ")).ok()?;
        environment.split(|&byte| byte == 0).any(|variable| variable.starts_with(marker.as_bytes())).then_some(pid)
    };
    entries.flatten().filter_map(get_marked_pid).collect()
}

/// Lets a short `command` run to completion even if this process is terminated.
pub fn detach_process_group(command: &mut Command) -> &mut Command {
    for (name, _) in std::env::vars_os() {
        if name.as_encoded_bytes().starts_with(MARKER_PREFIX.as_bytes()) {
            command.env_remove(name);
        }
    }
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

/// Makes the watchdog terminate `command` when this process exits, so that it cannot race with a later run.
pub fn register_with_watchdog(command: &mut Command) -> &mut Command {
    command.env(format_marker(std::process::id()), "1")
}
