//! Builds the source excerpt that shows the marked lines of a finding.

use std::collections::BTreeMap;

use crate::analysis::FindingLocator;
use crate::repo::{Result, Snapshot};
use crate::report::{Finding, SnippetLine};
use crate::util::text::LineIndex;

const MAX_MARKED_LINE_COUNT: usize = 100;

#[derive(Default)]
pub(super) struct MarkedExcerpt {
    /// The marked lines and their adjacent lines, in order. Only a marked line has a highlight.
    pub lines: Vec<SnippetLine>,
    /// The number of marked lines that are not in `lines`.
    pub omitted_count: usize,
}

/// The excerpt is empty if `finding` has no marked lines, or if `files` does not contain its file.
pub(super) fn build_marked_excerpt(finding: &Finding, files: &Snapshot) -> Result<MarkedExcerpt> {
    let Some(path) = finding.path.as_ref().filter(|_| !finding.marked_lines.is_empty()) else {
        return Ok(MarkedExcerpt::default());
    };
    let Some(text) = files.read_text(path)? else { return Ok(MarkedExcerpt::default()) };
    let line_index = LineIndex::new(&text);
    let locator = FindingLocator::new(&text);
    let marked_numbers: Vec<usize> = finding
        .marked_lines
        .iter()
        .flat_map(Clone::clone)
        .filter(|number| (1..=line_index.count_lines()).contains(number))
        .collect();
    let mut lines = BTreeMap::new();
    for &number in marked_numbers.iter().take(MAX_MARKED_LINE_COUNT) {
        let span = line_index.get_line_span(number);
        let indented_start = span.end - text[span.clone()].trim_start().len();
        for line in locator.build_snippet(&(indented_start..span.end)) {
            if line.number == number {
                lines.insert(number, line);
            } else if !marked_numbers.contains(&line.number) {
                lines.insert(line.number, SnippetLine { highlight: None, ..line });
            }
        }
    }
    let omitted_count = marked_numbers.len().saturating_sub(MAX_MARKED_LINE_COUNT);
    Ok(MarkedExcerpt { lines: lines.into_values().collect(), omitted_count })
}
