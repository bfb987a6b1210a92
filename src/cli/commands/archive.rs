//! `harness archive`.

use std::path::Path;

use crate::cli::output::RecordFormatArgs;
use crate::cli::{CliExitCode, open_workspace};
use crate::contracts;
use crate::i18n::{tr, trln};
use crate::util::text::{escape_hidden_chars, format_count, format_list, outln};

const MAX_LISTED_ID_COUNT: usize = 50;

#[derive(clap::Args)]
pub struct ArchiveArgs {
    /// Apply the changes. Without this flag, they are only listed
    #[arg(long)]
    apply: bool,
    /// Keep the runs that were used in the last N days
    #[arg(long, value_name = "N", default_value_t = 30)]
    keep_days: u16,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_archive_command(directory: Option<&Path>, args: &ArchiveArgs) -> miette::Result<CliExitCode> {
    let report = contracts::archive_contracts(&open_workspace(directory)?, args.keep_days, args.apply)?;
    let archive_verb = if report.applied { tr!("Archived") } else { tr!("Would archive") };
    let delete_verb = if report.applied { tr!("Deleted") } else { tr!("Would delete") };
    let mut text = String::new();
    write_id_list(&mut text, archive_verb, tr!("contract"), &report.contracts);
    write_id_list(&mut text, delete_verb, tr!("run"), &report.runs);
    if text.is_empty() {
        text.push_str(tr!("There is nothing to archive.\n"));
    } else if !report.applied {
        trln!(text, "Add --apply to make these changes.");
    }
    args.format.print_records(&report, |_| text)?;
    Ok(CliExitCode::Success)
}

fn write_id_list(text: &mut String, verb: &str, noun: &str, ids: &[String]) {
    if !ids.is_empty() {
        let id_list = format_list(ids, MAX_LISTED_ID_COUNT);
        outln!(text, "{verb} {}: {}", format_count(ids.len(), noun), escape_hidden_chars(&id_list));
    }
}
