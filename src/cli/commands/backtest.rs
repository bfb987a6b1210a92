//! `harness backtest`.

use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::output::RecordFormatArgs;
use crate::cli::progress::TerminalProgress;
use crate::gate::{self, BacktestReport};
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::render::TextStyler;
use crate::repo::Repo;
use crate::report::abbreviate_id;
use crate::util::text::{escape_hidden_chars, format_count, outln};

const MAX_LISTED_COMMIT_COUNT: usize = 10;

#[derive(clap::Args)]
pub struct BacktestArgs {
    /// The number of commits to check
    #[arg(short = 'n', long, value_name = "N", default_value_t = 100)]
    max_count: usize,
    /// The newest commit to check
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    head: String,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_backtest_command(directory: Option<&Path>, args: &BacktestArgs) -> miette::Result<CliExitCode> {
    let repo = Repo::discover_repository(directory)?;
    let report = gate::run_backtest(&repo, &args.head, args.max_count, &TerminalProgress::new(false))?;
    args.format.print_records(&report, |styler| render_backtest(&report, styler))?;
    Ok(CliExitCode::Success)
}

fn format_percentage(count: usize, total_count: usize) -> String {
    format!("{count} ({:.0}%)", 100.0 * count as f64 / total_count.max(1) as f64)
}

fn render_backtest(report: &BacktestReport, styler: TextStyler) -> String {
    let headline = tr!(
        "Of {}, the current configuration would block {} and flag {}.",
        format_count(report.commits, tr!("commit")),
        format_percentage(report.blocked, report.commits),
        format_percentage(report.flagged, report.commits)
    );
    let method = tr!("Each commit is compared with its first parent. Contracts and evidence are not checked.");
    let mut text = format!("{}\n{}\n", styler.apply_bold(&headline), styler.apply_dim(method));
    for statistics in &report.rules {
        let commit_count = statistics.commits.len();
        outln!(
            text,
            "\n{}  {}  {}",
            styler.apply_level_color(statistics.level, statistics.level.as_str()),
            styler.apply_bold(&statistics.rule),
            format_percentage(commit_count, report.commits)
        );
        for occurrence in statistics.commits.iter().take(MAX_LISTED_COMMIT_COUNT) {
            let subject = Redacted::new(&occurrence.subject).truncate(100);
            let location = occurrence.location.as_deref().unwrap_or_default();
            let detail = Redacted::new(&format!("{location}  {}", occurrence.message)).truncate(160);
            outln!(text, "  {}  {}", abbreviate_id(&occurrence.commit), escape_hidden_chars(&subject));
            outln!(text, "           {}", styler.apply_dim(&escape_hidden_chars(&detail)));
        }
        if commit_count > MAX_LISTED_COMMIT_COUNT {
            trln!(text, "  …and {} more; --format json lists them all", commit_count - MAX_LISTED_COMMIT_COUNT);
        }
    }
    if !report.skipped.is_empty() {
        outln!(text, "\n{}", styler.apply_bold(tr!("Not checked")));
    }
    for skip_reason in &report.skipped {
        outln!(text, "  {}", escape_hidden_chars(skip_reason));
    }
    if !report.rules.is_empty() {
        trln!(
            text,
            "\n`harness check --head COMMIT --base COMMIT^` prints the full report of one commit, with that commit's configuration."
        );
    }
    text
}
