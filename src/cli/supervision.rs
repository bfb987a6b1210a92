//! Signal handling and progress output for the commands that run agents.

use super::output::print_stderr_line;
use crate::process;
use crate::redact::Redacted;
use crate::runner::{EventLogEntry, LogEntryKind};
use crate::util::choice::format_enum_value;

/// Terminates the agents gracefully on SIGINT or SIGTERM. After SIGKILL, the watchdog terminates them.
pub(super) fn install_child_cleanup() -> miette::Result<()> {
    let _ = ctrlc::set_handler(process::request_interrupt);
    Ok(process::start_watchdog().map_err(process::ProcessError::Shell)?)
}

pub(super) fn print_log_entry(entry: &EventLogEntry) {
    let phase_name = entry.phase.as_ref().map(format_enum_value).unwrap_or_default();
    let prefix = format!("{}  {phase_name:11} ", entry.at.strftime("%T"));
    let prefix_width = prefix.len();
    let text = match entry.kind {
        LogEntryKind::AgentMessage => format!("\"{}\"", Redacted::new(&entry.text).join_lines().truncate(300)),
        LogEntryKind::Command => format!("$ {}", Redacted::new(&entry.text).join_lines().truncate(200)),
        _ => entry.text.clone(),
    };
    for (index, line) in text.lines().enumerate() {
        let line_prefix = if index == 0 { &prefix } else { "" };
        print_stderr_line(format!("{line_prefix:prefix_width$}{line}").trim_end());
    }
}
