//! Renders an eval comparison, as confidence interval bars for a terminal or as a Markdown table.

use super::TextStyler;
use super::markdown_text::escape_markdown;
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::report::{EvalComparison, Level, MetricChange, Significance, SplitComparison};
use crate::util::text::{escape_hidden_chars, format_count, format_list, outln};

const MAX_SPLIT_COUNT: usize = 30;
/// The number of columns on each side of zero.
const AXIS_HALF_WIDTH: usize = 20;
const MAX_LISTED_CASE_COUNT: usize = 5;
const MAX_CASE_NAME_LENGTH: usize = 40;
const MAX_SPLIT_NAME_LENGTH: usize = 60;
/// The interval of a split with fewer cases does not scale the axis: it is so wide that it would compress the other
/// intervals into one column.
const MIN_SCALING_CASE_COUNT: usize = 10;

/// Returns all splits, or the `MAX_SPLIT_COUNT` splits with the lowest score change if there are more.
fn select_splits(comparison: &EvalComparison) -> Vec<&SplitComparison> {
    let mut splits: Vec<&SplitComparison> = comparison.splits.iter().collect();
    if splits.len() > MAX_SPLIT_COUNT {
        splits.sort_by(|left, right| left.difference.total_cmp(&right.difference));
        splits.truncate(MAX_SPLIT_COUNT);
    }
    splits
}

fn format_footnote(comparison: &EvalComparison) -> String {
    let joint_confidence =
        if comparison.splits.len() > 1 { tr!(", which gives 95% confidence across all splits") } else { "" };
    let percent = format!("{:.2}", comparison.confidence * 100.0);
    let mut footnote = tr!(
        "Change in score, with its {}% confidence interval{joint_confidence}.",
        percent.trim_end_matches('0').trim_end_matches('.'),
        joint_confidence
    );
    if !comparison.added.is_empty() {
        footnote.push_str(&tr!(
            " Not compared: {} missing from the baseline.",
            format_count(comparison.added.len(), tr!("case"))
        ));
    }
    if comparison.splits.len() > MAX_SPLIT_COUNT {
        footnote.push_str(&tr!(" The JSON report has {} more splits.", comparison.splits.len() - MAX_SPLIT_COUNT));
    }
    footnote
}

fn format_pass_rate(split: &SplitComparison) -> Option<String> {
    split.pass_rate.map(|MetricChange { before, after }| format!("{:.1}% → {:.1}%", before * 100.0, after * 100.0))
}

fn format_usage_changes(split: &SplitComparison) -> [Option<String>; 3] {
    [
        split.cost_usd.map(|MetricChange { before, after }| format!("${before:.4} → ${after:.4}")),
        split.tokens.map(|MetricChange { before, after }| format!("{before:.0} → {after:.0}")),
        split.seconds.map(|MetricChange { before, after }| format!("{before:.1} s → {after:.1} s")),
    ]
}

fn format_case_changes(split: &SplitComparison) -> impl Iterator<Item = String> {
    let case_groups =
        [(tr!("now failing"), &split.lost), (tr!("now passing"), &split.gained), (tr!("missing"), &split.missing)];
    case_groups.into_iter().filter(|(_, cases)| !cases.is_empty()).map(|(label, cases)| {
        let names: Vec<String> =
            cases.iter().map(|name| Redacted::new(name).truncate(MAX_CASE_NAME_LENGTH).into_string()).collect();
        format!("{} {label}: {}", cases.len(), format_list(&names, MAX_LISTED_CASE_COUNT))
    })
}

/// Draws the interval and the estimate of `split` as `├──●──┤`, on a dotted axis from `-extent` to `extent`.
fn render_interval_bar(split: &SplitComparison, extent: f64) -> String {
    let to_column = |value: f64| {
        ((value / extent).clamp(-1.0, 1.0) * AXIS_HALF_WIDTH as f64 + AXIS_HALF_WIDTH as f64).round() as usize
    };
    let mut cells = ['·'; 2 * AXIS_HALF_WIDTH + 1];
    cells[AXIS_HALF_WIDTH] = '│';
    if let Some((low, high)) = split.interval {
        for cell in &mut cells[to_column(low)..=to_column(high)] {
            *cell = if *cell == '│' { '┼' } else { '─' };
        }
        cells[to_column(low)] = if low < -extent { '‹' } else { '├' };
        cells[to_column(high)] = if high > extent { '›' } else { '┤' };
    }
    cells[to_column(split.difference)] = '●';
    cells.iter().collect()
}

/// Returns the largest absolute value that the axis must show for `splits`, rounded up to a multiple of 0.1.
fn compute_axis_extent(splits: &[&SplitComparison]) -> f64 {
    let magnitudes = splits.iter().map(|split| match split.interval {
        Some((low, high)) if split.cases >= MIN_SCALING_CASE_COUNT => low.abs().max(high.abs()),
        _ => split.difference.abs(),
    });
    (magnitudes.fold(0.1, f64::max) * 10.0).ceil() / 10.0
}

pub(super) fn write_human_comparison(output: &mut String, comparison: &EvalComparison, styler: TextStyler) {
    let splits = select_splits(comparison);
    let extent = compute_axis_extent(&splits);
    outln!(output, "\n{}", styler.apply_bold(&tr!("Eval {}", escape_hidden_chars(&comparison.id))));
    let axis_labels =
        format!("{:<AXIS_HALF_WIDTH$}0{:>AXIS_HALF_WIDTH$}", format!("{:+.1}", -extent), format!("{extent:+.1}"));
    outln!(output, "    {}", styler.apply_dim(&axis_labels));
    for split in splits {
        write_human_split(output, split, extent, styler);
    }
    outln!(output, "  {}", styler.apply_dim(&format_footnote(comparison)));
}

fn write_human_split(output: &mut String, split: &SplitComparison, extent: f64, styler: TextStyler) {
    let name = styler.apply_bold(&escape_hidden_chars(&Redacted::new(&split.name).truncate(MAX_SPLIT_NAME_LENGTH)));
    let pass_rate = format_pass_rate(split).map(|rates| tr!(", passing {rates}", rates)).unwrap_or_default();
    outln!(output, "  {name}  {}{pass_rate}", format_count(split.cases, tr!("case")));
    if split.cases > 0 {
        let interval_bar = render_interval_bar(split, extent);
        let line = format!("{interval_bar}  {}, {}", split.format_estimate(), split.assessment.get_label());
        let styled_line = match split.assessment {
            Significance::Worse => styler.apply_level_color(Level::Block, &line),
            Significance::Better => styler.apply_level_color(Level::Off, &line),
            Significance::WithinNoise | Significance::TooFew => line,
        };
        outln!(output, "    {styled_line}");
    }
    for line in format_case_changes(split) {
        outln!(output, "    {}", escape_hidden_chars(&line));
    }
    let usage_changes: Vec<String> = [tr!("cost"), tr!("tokens"), tr!("time")]
        .into_iter()
        .zip(format_usage_changes(split))
        .filter_map(|(label, change)| Some(format!("{label} {}", change?)))
        .collect();
    if !usage_changes.is_empty() {
        outln!(output, "    {}", styler.apply_dim(&usage_changes.join(", ")));
    }
}

/// Replaces backticks before escaping, because a `|` inside a code span still ends a table cell.
fn escape_table_cell(text: &str) -> String {
    escape_markdown(&Redacted::new(text).truncate(MAX_SPLIT_NAME_LENGTH).replace('`', "'"))
}

pub(super) fn write_markdown_comparison(output: &mut String, comparison: &EvalComparison) {
    let splits = select_splits(comparison);
    trln!(output, "\n### Eval {}\n", escape_table_cell(&comparison.id));
    output.push_str(tr!("| Split | Cases | Passing | Change in score | Significance | Cost | Tokens | Time |\n"));
    output.push_str("|---|--:|---|---|---|---|---|---|\n");
    for split in &splits {
        let name = escape_table_cell(&split.name);
        let case_count = split.cases;
        let pass_rate = format_pass_rate(split).unwrap_or_default();
        let estimate = split.format_estimate();
        let significance = split.assessment.get_label();
        let [cost, tokens, time] =
            format_usage_changes(split).map(|change| escape_markdown(&change.unwrap_or_default()));
        outln!(
            output,
            "| {name} | {case_count} | {pass_rate} | {estimate} | {significance} | {cost} | {tokens} | {time} |"
        );
    }
    outln!(output, "\n{}\n", format_footnote(comparison));
    for split in splits {
        for line in format_case_changes(split) {
            outln!(output, "- {}, {}", escape_table_cell(&split.name), escape_markdown(&line));
        }
    }
}
