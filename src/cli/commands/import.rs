//! `harness import`.

use std::collections::BTreeMap;
use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::output::RecordFormatArgs;
use crate::i18n::{tr, trln};
use crate::import::{ImportReport, ImportedRecord, run_import};
use crate::repo::Repo;
use crate::util::text::{escape_hidden_chars, format_list, outln};

#[derive(clap::Args)]
pub struct ImportArgs {
    /// List the records that would be imported, without writing files
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_import_command(directory: Option<&Path>, args: &ImportArgs) -> miette::Result<CliExitCode> {
    let report = run_import(&Repo::discover_repository(directory)?, args.dry_run)?;
    args.format.print_records(&report, |_| render_import_report(&report, args.dry_run))?;
    Ok(CliExitCode::Success)
}

fn render_import_report(report: &ImportReport, is_dry_run: bool) -> String {
    if report.tools.is_empty() {
        return tr!("Found no records of codex-harness-mcp, harness-mcp, agent-harness or fork-and-go.\n").into();
    }
    let mut text = tr!("Found records of {}.\n", report.tools.join(tr!(" and ")));
    let (new_records, existing_records): (Vec<_>, Vec<_>) = report.imported.iter().partition(|record| record.is_new);
    write_record_counts(&mut text, if is_dry_run { tr!("Would import") } else { tr!("Imported") }, &new_records);
    write_record_counts(&mut text, tr!("Already imported"), &existing_records);
    if !report.skipped.is_empty() {
        trln!(text, "\nNot imported");
    }
    for record in &report.skipped {
        outln!(text, "  {}: {}", escape_hidden_chars(&record.name), escape_hidden_chars(&record.reason));
    }
    if is_dry_run {
        text.push_str(tr!("\nNothing was written.\n"));
    } else {
        trln!(
            text,
            "\nThe original files are unchanged. Imported results are claims, not evidence: no command was run."
        );
    }
    text
}

/// Appends one row for each kind of record, with its count and its first destination.
fn write_record_counts(text: &mut String, heading: &str, records: &[&ImportedRecord]) {
    if records.is_empty() {
        return;
    }
    let mut destinations_by_kind: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for record in records {
        destinations_by_kind.entry(record.kind).or_default().push(record.destination.clone());
    }
    outln!(text, "\n{heading}");
    for (kind, mut destinations) in destinations_by_kind {
        let record_count = destinations.len();
        destinations.dedup();
        outln!(text, "{record_count:>5}  {kind:16}  {}", escape_hidden_chars(&format_list(&destinations, 1)));
    }
}
