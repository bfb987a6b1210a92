//! `harness verify`.

use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::args::gate::ChangeSelectionArgs;
use crate::cli::progress::TerminalProgress;
use crate::cli::reporter::ReportOutputArgs;
use crate::gate::{self, CheckOptions, EvidenceMode};
use crate::repo::Repo;

#[derive(clap::Args)]
pub struct VerifyArgs {
    /// The ids of the commands to run [default: those that the change requires, or all for an empty change]
    ids: Vec<String>,
    /// Run only the commands that have no current passing receipt
    #[arg(long)]
    stale: bool,
    #[command(flatten)]
    selection: ChangeSelectionArgs,
    #[command(flatten)]
    report_output: ReportOutputArgs,
}

pub(super) fn run_verify_command(directory: Option<&Path>, args: &VerifyArgs) -> miette::Result<CliExitCode> {
    let reporter = args.report_output.prepare_outputs()?;
    let repo = Repo::discover_repository(directory)?;
    let options = CheckOptions {
        mode: EvidenceMode::Verify(args.ids.clone()),
        reuses_receipts: args.stale,
        ..args.selection.to_check_options()
    };
    let report = gate::check_repository(&repo, &options, &TerminalProgress::new(true))?;
    reporter.emit_report(&report)
}
