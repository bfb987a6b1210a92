//! An edit that a finding shows as a diff, such as a mutant.

use crate::i18n::tr;
use crate::redact::Redacted;
use crate::util::text::escape_hidden_chars;

/// The text formats show at most this many removed lines, and this many added lines.
const MAX_LINE_COUNT: usize = 20;
const MAX_LINE_LENGTH: usize = 240;

#[derive(Clone, Debug, PartialEq, Eq, Hash, serde::Serialize, schemars::JsonSchema)]
#[schemars(rename = "Diff")]
pub struct CodeDiff {
    pub caption: String,
    /// The edited file, which may differ from the file of the finding.
    pub path: String,
    pub line: usize,
    pub removed_lines: Vec<String>,
    pub added_lines: Vec<String>,
}

impl CodeDiff {
    /// Returns `path:line: caption`.
    pub fn format_heading(&self) -> String {
        format!("{}:{}: {}", self.path, self.line, self.caption)
    }

    pub fn format_removed_lines(&self) -> Vec<String> {
        format_prefixed_lines('-', &self.removed_lines)
    }

    pub fn format_added_lines(&self) -> Vec<String> {
        format_prefixed_lines('+', &self.added_lines)
    }

    /// Returns the removed lines, then the added lines. Each starts with `-` or `+`, and contains no line break.
    pub fn format_lines(&self) -> Vec<String> {
        [self.format_removed_lines(), self.format_added_lines()].concat()
    }

    /// Returns the heading, followed by the lines.
    pub fn format_with_heading(&self) -> Vec<String> {
        [vec![self.format_heading()], self.format_lines()].concat()
    }
}

fn format_prefixed_lines(prefix: char, lines: &[String]) -> Vec<String> {
    let format_line =
        |line: &String| format!("{prefix} {}", escape_hidden_chars(&Redacted::new(line).truncate(MAX_LINE_LENGTH)));
    let mut formatted_lines: Vec<String> = lines.iter().take(MAX_LINE_COUNT).map(format_line).collect();
    if lines.len() > MAX_LINE_COUNT {
        formatted_lines.push(format!("{prefix} {}", tr!("…and {} more", lines.len() - MAX_LINE_COUNT)));
    }
    formatted_lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_breaks_are_escaped_and_omitted_lines_are_counted() {
        let lines = format_prefixed_lines('-', &vec!["a\n```".to_owned(); MAX_LINE_COUNT + 2]);
        assert_eq!(lines[MAX_LINE_COUNT - 1..], ["- a\\n```", "- …and 2 more"]);
    }
}
