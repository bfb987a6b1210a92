//! Renders a report in each output format.

mod change_summary;
mod evals;
mod github;
mod gitlab;
mod human;
mod json;
mod markdown;
mod markdown_text;
pub mod rules;
mod sarif;

use anstyle::{AnsiColor, Style};
pub use human::render_findings;
pub use json::{build_report_schema, to_json, to_json_value};
pub use markdown_text::escape_markdown;

use crate::i18n::tr;
use crate::redact::Redacted;
use crate::report::{Level, Report, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::VariantArray, strum::EnumMessage)]
#[strum(serialize_all = "kebab-case")]
pub enum ReportFormat {
    Human,
    Json,
    Sarif,
    Github,
    Markdown,
    Gitlab,
}

pub fn render_report(report: &Report, format: ReportFormat, styler: TextStyler) -> Redacted {
    match format {
        ReportFormat::Human => Redacted::from_string(human::render_human(report, styler)),
        ReportFormat::Json => Redacted::from_json(&json::render_json(report)),
        ReportFormat::Sarif => Redacted::from_json(&sarif::render_sarif(report)),
        ReportFormat::Github => Redacted::from_string(github::render_github(report)),
        ReportFormat::Markdown => Redacted::from_string(markdown::render_markdown(report)),
        ReportFormat::Gitlab => Redacted::from_json(&gitlab::render_gitlab(report)),
    }
}

/// Returns the last item of a truncated list.
fn describe_omitted_items(omitted_count: usize) -> String {
    tr!("…and {omitted_count} more, which the JSON report lists", omitted_count)
}

/// Applies ANSI styles to text if the field is `true`, and returns the text unchanged otherwise.
#[derive(Clone, Copy)]
pub struct TextStyler(pub bool);

impl TextStyler {
    pub fn apply_style(self, style: Style, text: &str) -> String {
        if self.0 { format!("{style}{text}{style:#}") } else { text.to_owned() }
    }

    pub fn apply_bold(self, text: &str) -> String {
        self.apply_style(Style::new().bold(), text)
    }

    pub fn apply_dim(self, text: &str) -> String {
        self.apply_style(Style::new().dimmed(), text)
    }

    pub fn format_verdict(self, verdict: Verdict) -> String {
        let level = match verdict {
            Verdict::Pass => Level::Off,
            Verdict::Flag => Level::Flag,
            Verdict::Block => Level::Block,
        };
        self.apply_level_color(level, verdict.as_str())
    }

    /// Applies red for `Block`, yellow for `Flag` and green for `Off`.
    pub fn apply_level_color(self, level: Level, text: &str) -> String {
        let color = match level {
            Level::Block => AnsiColor::Red,
            Level::Flag => AnsiColor::Yellow,
            Level::Off => AnsiColor::Green,
        };
        self.apply_style(color.on_default().bold(), text)
    }
}

/// Escapes text that the GitHub Actions runner would parse as a workflow command, because any output can reach a job
/// log.
pub fn escape_workflow_commands(text: &str) -> String {
    let mut output = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let (indent, content) = line.split_at(line.len() - line.trim_start().len());
        output.push_str(indent);
        if content.starts_with("::") {
            output.push('\\');
        }
        output.push_str(content);
    }
    if output.contains("##[") { output.replace("##[", "##\\[") } else { output }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_workflow_command_syntaxes_are_escaped() {
        let escaped_text = escape_workflow_commands("  ::error::a\nstd::io ##[group]");
        assert_eq!(escaped_text, "  \\::error::a\nstd::io ##\\[group]");
    }
}
