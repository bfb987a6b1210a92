//! `harness approve`.

use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::args::gate::ChangeSelectionArgs;
use crate::cli::output::{detect_styler, write_stdout};
use crate::cli::prompt::TerminalPrompter;
use crate::gate::{self, CheckOptions};
use crate::i18n::tr;
use crate::render;
use crate::repo::{HeadSource, Repo};
use crate::util::text::{escape_hidden_chars, format_count};

#[derive(clap::Args)]
pub struct ApproveArgs {
    #[command(flatten)]
    selection: ChangeSelectionArgs,
    /// Approve the findings of `harness check --staged`
    #[arg(long, conflicts_with = "base")]
    staged: bool,
}

pub(super) fn run_approve_command(directory: Option<&Path>, args: &ApproveArgs) -> miette::Result<CliExitCode> {
    let prompter = TerminalPrompter::require_terminal("approve")?;
    let repo = Repo::discover_repository(directory)?;
    let side = if args.staged { HeadSource::Index } else { HeadSource::WorkingTree };
    let options = CheckOptions { side, partial: args.staged, ..args.selection.to_check_options() };
    let (report, unapprovable_findings) = gate::partition_approvable_findings(&repo, &options)?;
    write_stdout(&format!(
        "{}\n{}",
        render::escape_workflow_commands(&escape_hidden_chars(&report.describe_comparison())),
        render::render_findings(&report.findings, detect_styler())
    ))?;
    if !unapprovable_findings.is_empty() {
        write_stdout(&tr!(
            "\nApproval cannot clear {}. Run `harness check` for details.\n",
            format_count(unapprovable_findings.len(), tr!("other finding"))
        ))?;
    }
    if report.findings.is_empty() {
        write_stdout(tr!("There is nothing to approve.\n"))?;
        return Ok(CliExitCode::Success);
    }
    if !prompter.request_confirmation(&tr!("\nApprove {}?", format_count(report.findings.len(), tr!("finding"))))? {
        write_stdout(tr!("Nothing was approved.\n"))?;
        return Ok(CliExitCode::Failure);
    }
    gate::approve_findings(&repo, &report)?;
    write_stdout(tr!("Approved on this machine. A pull request needs its own approval.\n"))?;
    Ok(CliExitCode::Success)
}
