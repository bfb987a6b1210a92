//! `harness check`.

use std::env;
use std::mem::ManuallyDrop;
use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::args::gate::ChangeSelectionArgs;
use crate::cli::progress::TerminalProgress;
use crate::cli::reporter::ReportOutputArgs;
use crate::gate::{self, CheckOptions, EvidenceMode};
use crate::repo::{HeadSource, Repo};

#[derive(clap::Args)]
pub struct CheckArgs {
    #[command(flatten)]
    selection: ChangeSelectionArgs,
    /// Check a commit instead of the working tree
    #[arg(long, value_name = "REV")]
    head: Option<String>,
    /// Check the index against HEAD, as a commit hook does
    #[arg(long, conflicts_with_all = ["base", "head"])]
    staged: bool,
    /// Check every file, and report pre-existing findings too
    #[arg(long = "all", conflicts_with_all = ["base", "contract"])]
    check_all_files: bool,
    /// Skip the completion and evidence checks, for work in progress
    #[arg(long)]
    partial: bool,
    /// Run the required commands instead of reading their receipts
    #[arg(long = "run", conflicts_with_all = ["head", "staged"])]
    run_commands: bool,
    /// Skip a verification command that another CI job runs; repeatable
    #[arg(long = "skip", value_name = "verify/ID")]
    skipped_commands: Vec<String>,
    /// Treat the change as approved by a reviewer (for CI)
    #[arg(long)]
    approved: bool,
    #[command(flatten)]
    report_output: ReportOutputArgs,
}

impl CheckArgs {
    fn to_check_options(&self) -> CheckOptions {
        let side = match &self.head {
            Some(revision) => HeadSource::Commit(revision.clone()),
            None if self.staged => HeadSource::Index,
            None => HeadSource::WorkingTree,
        };
        let options = CheckOptions {
            side,
            check_all_files: self.check_all_files,
            partial: self.partial || self.staged,
            approved: self.approved,
            mode: if self.run_commands { EvidenceMode::Run } else { EvidenceMode::Receipts },
            skipped_commands: self.skipped_commands.clone(),
            ..self.selection.to_check_options()
        };
        // `pre-commit run --from-ref A --to-ref B` and the pre-push hook stage nothing, and pass a commit range instead.
        match (env::var("PRE_COMMIT_FROM_REF"), env::var("PRE_COMMIT_TO_REF")) {
            (Ok(base), Ok(head)) if self.staged && !self.check_all_files => {
                CheckOptions { side: HeadSource::Commit(head), base: Some(base), ..options }
            }
            _ => options,
        }
    }
}

pub(super) fn run_check_command(directory: Option<&Path>, args: &CheckArgs) -> miette::Result<CliExitCode> {
    let reporter = args.report_output.prepare_outputs()?;
    let repo = Repo::discover_repository(directory)?;
    let run_gate = |options| gate::check_repository(&repo, &options, &TerminalProgress::new(args.run_commands));
    let mut report = run_gate(args.to_check_options())?;
    // `pre-commit run --all-files` stages nothing, and must not pass as an empty change. During a real commit, git sets
    // GIT_INDEX_FILE.
    let is_manual_pre_commit_run = env::var_os("PRE_COMMIT").is_some() && env::var_os("GIT_INDEX_FILE").is_none();
    if is_manual_pre_commit_run && report.head_source == HeadSource::Index && report.is_empty_change() {
        report =
            run_gate(CheckOptions { side: HeadSource::WorkingTree, check_all_files: true, ..args.to_check_options() })?;
    }
    // The process exits next, and deallocating a large report is slow.
    reporter.emit_report(&ManuallyDrop::new(report))
}
