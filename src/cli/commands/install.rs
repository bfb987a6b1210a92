//! `harness install`.

use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::args::install::InstallOptionsArgs;
use crate::cli::output::RecordFormatArgs;
use crate::i18n::{tr, trln};
use crate::install::{self, InstallOptions, InstallReport};
use crate::render::TextStyler;
use crate::repo::Repo;
use crate::util::text::{escape_hidden_chars, escape_lines, outln};

#[derive(clap::Args)]
pub struct InstallArgs {
    #[command(flatten)]
    options: InstallOptionsArgs,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_install_command(directory: Option<&Path>, args: InstallArgs) -> miette::Result<CliExitCode> {
    let options = InstallOptions::from(args.options);
    let report = install::install_clients(&Repo::discover_repository(directory)?, &options)?;
    args.format.print_records(&report, |styler| render_install_report(&report, options.edits.dry_run, styler))?;
    Ok(CliExitCode::Success)
}

pub(super) fn render_install_report(report: &InstallReport, is_dry_run: bool, styler: TextStyler) -> String {
    let mut text = String::new();
    if !report.clients.is_empty() {
        trln!(text, "Clients: {}.", report.clients.join(", "));
    }
    for file in &report.files {
        outln!(text, "{:7} {}", file.action, styler.apply_bold(&escape_hidden_chars(&file.path)));
        if let Some(diff) = &file.diff {
            text.push_str(&escape_lines(diff));
        }
    }
    if report.files.is_empty() {
        trln!(text, "Nothing needs to change.");
    } else if is_dry_run {
        trln!(text, "Nothing was written.");
    }
    if !report.next_steps.is_empty() {
        outln!(text, "\n{}", styler.apply_bold(tr!("Next")));
    }
    for step in &report.next_steps {
        outln!(text, "  - {}", escape_hidden_chars(step));
    }
    text
}
