//! `harness status`.

use std::path::{Path, PathBuf};

use super::contract::format_task_progress;
use super::next::render_next_step;
use crate::cli::output::RecordFormatArgs;
use crate::cli::output_file::{OutputFile, STATUS_MARKER};
use crate::cli::table::render_table;
use crate::cli::{CliExitCode, open_workspace_with_change};
use crate::contracts::{self, MilestoneProgress, StatusOverview};
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::render::TextStyler;
use crate::util::text::{escape_hidden_chars, outln};

const PROGRESS_BAR_WIDTH: usize = 10;

#[derive(clap::Args)]
pub struct StatusArgs {
    /// Also write the status to this file as Markdown
    #[arg(long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The contract's id [default: the selected contract]
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_status_command(directory: Option<&Path>, args: &StatusArgs) -> miette::Result<CliExitCode> {
    let output_file = args.output.as_deref().map(OutputFile::prepare_strictly).transpose()?;
    let overview = contracts::build_status_overview(&open_workspace_with_change(directory)?, args.contract.as_deref())?;
    if let Some(output_file) = output_file {
        output_file.write(&Redacted::new(&render_status_markdown(&overview)))?;
    }
    args.format.print_records(&overview, |styler| render_status(&overview, styler))?;
    Ok(CliExitCode::Success)
}

fn render_status_markdown(overview: &StatusOverview) -> String {
    // An indented code block keeps text from the repository from being interpreted as markup.
    let mut code_block = String::new();
    for line in render_status(overview, TextStyler(false)).lines() {
        outln!(code_block, "{}", format!("    {line}").trim_end());
    }
    tr!("# Status\n\n{STATUS_MARKER} Editing this file has no effect.\n\n{code_block}", STATUS_MARKER, code_block)
}

fn render_status(overview: &StatusOverview, styler: TextStyler) -> String {
    let mut text = format!(
        "{}  {}\n{}\n\n",
        styler.format_verdict(overview.verdict),
        styler.apply_bold(&overview.headline),
        styler.apply_dim(&escape_hidden_chars(&overview.comparison))
    );
    for contract in &overview.current {
        trln!(
            text,
            "Contract   {}: {} ({}, {})",
            escape_hidden_chars(&contract.id),
            escape_hidden_chars(&Redacted::new(&contract.title).truncate(100)),
            contract.status.as_str(),
            format_task_progress(contract)
        );
    }
    if !overview.contracts.is_empty() {
        let status_counts: Vec<String> =
            overview.contracts.iter().map(|(status, count)| format!("{count} {status}")).collect();
        trln!(text, "Total      {}", status_counts.join(", "));
    }
    for command in &overview.commands {
        let reason = escape_hidden_chars(command.reason.as_deref().unwrap_or_default());
        trln!(text, "Command    {} {}: {}", command.id, command.status.as_str(), reason);
    }
    if let Some(trace) = &overview.last_trace {
        let summary = Redacted::new(&trace.entry.summary).truncate(200);
        trln!(text, "Last trace {}: {}", trace.get_label(), escape_hidden_chars(&summary));
    }
    if !overview.milestones.is_empty() {
        text.push_str(tr!("Milestones\n"));
        text.push_str(&render_table(overview.milestones.iter().map(build_milestone_row)));
        if overview.more_milestones > 0 {
            trln!(text, "  …and {} more", overview.more_milestones);
        }
    }
    format!("{}\n\n{}", text.trim_end(), render_next_step(&overview.next, &overview.advisories, styler))
}

fn build_milestone_row(milestone: &MilestoneProgress) -> [String; 5] {
    [
        format!("[{}]", if milestone.is_marked_complete { 'x' } else { ' ' }),
        milestone.id.clone(),
        render_progress_bar(milestone.done, milestone.total),
        format!("{}/{}", milestone.done, milestone.total),
        milestone.title.clone(),
    ]
}

fn render_progress_bar(completed_count: usize, total_count: usize) -> String {
    let filled_width = (completed_count * PROGRESS_BAR_WIDTH).checked_div(total_count).unwrap_or(0);
    "█".repeat(filled_width) + &"░".repeat(PROGRESS_BAR_WIDTH - filled_width)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn progress_bar_is_full_only_when_all_work_is_complete() {
        assert_eq!(render_progress_bar(0, 0), "░░░░░░░░░░");
        assert_eq!(render_progress_bar(99, 100), "█████████░");
        assert_eq!(render_progress_bar(3, 3), "██████████");
    }
}
