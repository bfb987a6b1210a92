//! `harness spec checkpoint`.

use serde_json::json;

use crate::cli::CliExitCode;
use crate::cli::output::{RecordFormatArgs, print_sanitized};
use crate::cli::prompt::TerminalPrompter;
use crate::i18n::tr;
use crate::spec;
use crate::state::Checkpoint;
use crate::util::text::{collapse_whitespace, escape_lines, format_count};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum CheckpointSubcommand {
    /// Save a copy of the spec, the rules and harness.toml
    Create {
        /// A description of the checkpoint
        label: Option<String>,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// List the checkpoints
    List(RecordFormatArgs),
    /// Restore the files of a checkpoint interactively
    Restore {
        /// The checkpoint's id
        id: u64,
    },
}

pub(super) fn run_checkpoint_command(
    workspace: &Workspace,
    subcommand: &CheckpointSubcommand,
) -> miette::Result<CliExitCode> {
    match subcommand {
        CheckpointSubcommand::Create { label, format } => {
            print_checkpoints(&[spec::create_checkpoint(workspace, label.as_deref().unwrap_or_default())?], format)
        }
        CheckpointSubcommand::List(format) => print_checkpoints(&spec::list_checkpoints(workspace)?, format),
        CheckpointSubcommand::Restore { id } => restore_checkpoint(workspace, *id),
    }
}

fn restore_checkpoint(workspace: &Workspace, id: u64) -> miette::Result<CliExitCode> {
    let prompter = TerminalPrompter::require_terminal("spec checkpoint restore ID")?;
    let checkpoint = spec::load_checkpoint(workspace, id)?;
    let diff = spec::render_restore_diff(workspace, &checkpoint)?;
    if diff.is_empty() {
        print_sanitized(tr!("The files already match the checkpoint."))?;
        return Ok(CliExitCode::Success);
    }
    print_sanitized(&diff)?;
    if !prompter.request_confirmation(tr!("\nRestore?"))? {
        return Ok(CliExitCode::Failure);
    }
    let backup = spec::restore_checkpoint(workspace, &checkpoint)?;
    print_sanitized(&tr!("Restored. The replaced files are saved as checkpoint {}.", backup.id))?;
    Ok(CliExitCode::Success)
}

fn print_checkpoints(checkpoints: &[Checkpoint], format: &RecordFormatArgs) -> miette::Result<CliExitCode> {
    let summaries: Vec<_> = checkpoints.iter().map(Checkpoint::to_summary_json).collect();
    format.print_records(&json!({ "schema": 1, "checkpoints": summaries }), |_| {
        let text: String = checkpoints.iter().map(render_checkpoint).collect();
        escape_lines(if text.is_empty() { tr!("There are no checkpoints.") } else { &text })
    })?;
    Ok(CliExitCode::Success)
}

fn render_checkpoint(checkpoint: &Checkpoint) -> String {
    format!(
        "{:>3}  {}  {}  {}\n",
        checkpoint.id,
        checkpoint.created_at.strftime("%F %R UTC"),
        format_count(checkpoint.decode_files().len(), tr!("file")),
        collapse_whitespace(&checkpoint.label)
    )
}
