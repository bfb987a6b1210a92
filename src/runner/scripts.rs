//! Runs the commands of `[runner]`, and removes their output from the worktree.

use std::time::Duration;

use super::error::{Result, ScriptFailure};
use super::event_log::LogEntryKind;
use super::files::format_relative_path;
use super::job_context::JobContext;
use super::worktree::Worktree;
use crate::i18n::tr;
use crate::process::{ShellCommand, Termination};
use crate::redact::RedactedLog;
use crate::state::write_atomically;
use crate::util::text::compute_digest;

const MAX_OUTPUT_LINE_COUNT: usize = 200;

/// Runs `script` in `worktree`. Returns `None` if it exits with code 0.
pub fn run_script(
    context: &JobContext<'_>,
    worktree: &Worktree,
    script: &str,
    timeout: Duration,
) -> Result<Option<ScriptFailure>> {
    context.event_log.append_entry(LogEntryKind::Command, script);
    let mut output = RedactedLog::default();
    let command = ShellCommand { script, working_directory: worktree.get_root(), env: &[], timeout };
    let termination = command.run_script(|line| {
        output.push(line);
    })?;
    output.flush();
    if termination == Termination::Exit(0) {
        return Ok(None);
    }
    let output_tail = output.get_text().keep_last_lines(MAX_OUTPUT_LINE_COUNT).into();
    Ok(Some(ScriptFailure { script: script.to_owned(), termination, output_tail }))
}

/// Restores `worktree` to HEAD after the project's commands ran. Untracked files and edits are backed up first.
pub fn clean_worktree(context: &JobContext<'_>, worktree: &Worktree) -> Result<()> {
    worktree.move_untracked_to_backup()?;
    let patch = worktree.repo.export_tracked_edits()?;
    if patch.is_empty() {
        return Ok(());
    }
    let patch_path = context.resolve_job_path(&format!("leftovers/{}.patch", compute_digest([&patch])))?;
    write_atomically(&patch_path, &patch)?;
    worktree.repo.restore_tracked_files()?;
    context.event_log.log_note(tr!(
        "Tracked files were edited while the commands ran. The edits were reverted and saved to {}.",
        format_relative_path(&patch_path)
    ));
    Ok(())
}
