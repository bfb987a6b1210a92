//! `harness init`.

use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::output::RecordFormatArgs;
use crate::i18n::{tr, trln};
use crate::install::{self, FileActionKind, InitOptions};
use crate::repo::Repo;
use crate::util::text::{escape_hidden_chars, escape_lines, outln};

#[derive(clap::Args)]
pub struct InitArgs {
    /// Also write a GitHub workflow
    #[arg(long)]
    workflow: bool,
    /// The reference of the GitHub Action that the workflow uses
    #[arg(long, value_name = "OWNER/REPO@COMMIT", requires = "workflow")]
    action: Option<String>,
    /// Also add an entry to .pre-commit-config.yaml
    #[arg(long)]
    pre_commit: bool,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_init_command(directory: Option<&Path>, args: &InitArgs) -> miette::Result<CliExitCode> {
    let options = InitOptions { workflow: args.workflow, action: args.action.clone(), pre_commit: args.pre_commit };
    let report = install::init_repo(&Repo::discover_repository(directory)?, &options)?;
    args.format.print_records(&report, |styler| {
        let mut text = String::new();
        if !report.detected.is_empty() {
            trln!(text, "Found {}.", escape_hidden_chars(&report.detected.join(", ")));
        }
        for file in &report.files {
            let path = styler.apply_bold(&file.path);
            match file.action {
                FileActionKind::Created => trln!(text, "Wrote {path}.", path),
                FileActionKind::Extended => trln!(text, "Added to {path}.", path),
                FileActionKind::Kept => trln!(text, "Left {path} unchanged.", path),
            };
        }
        outln!(text, "\n{}", styler.apply_bold(tr!("Next")));
        for step in &report.next_steps {
            text += &escape_lines(&format!("  - {step}"));
        }
        text
    })?;
    Ok(CliExitCode::Success)
}
