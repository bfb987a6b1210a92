//! Adds a location to findings: the region, the redacted snippet and the fingerprint.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};

use super::base_matching::{MatchKeys, Occurrence};
use super::waivers;
use crate::redact::RedactedDocument;
use crate::report::{Finding, Region, SnippetLine};
use crate::util::text::{LineIndex, hash_ignoring_whitespace, remove_whitespace};

/// A longer line is generated or minified, so only the bytes near a match are relevant.
const MAX_LINE_BYTES: usize = 240;
const CONTEXT_BYTES: usize = 60;
const MIN_HASHED_SECRET_BYTES: usize = 20;
/// Nested matches overlap, so hashing each one in full would take quadratic time.
const MAX_IDENTITY_BYTES: usize = 2000;
const MAX_MARKED_LINE_COUNT: usize = 4;

pub struct FindingLocator<'a> {
    text: &'a str,
    /// The source of snippets and of fingerprints. The latter must not depend on the environment.
    document: RedactedDocument<'a>,
    line_index: LineIndex<'a>,
    /// The number of occurrences of each fingerprint so far, which distinguishes equal findings.
    fingerprint_counts: HashMap<String, u64>,
}

impl<'a> FindingLocator<'a> {
    pub fn new(text: &'a str) -> Self {
        Self::from_document(text, RedactedDocument::new(text))
    }

    /// Like `new`, but searches only the lines of the findings for secrets. `text` must contain no keyword of
    /// [`crate::redact::get_key_marker_pattern`].
    pub fn without_key_markers(text: &'a str) -> Self {
        Self::from_document(text, RedactedDocument::without_key_markers(text))
    }

    fn from_document(text: &'a str, document: RedactedDocument<'a>) -> Self {
        Self { text, document, line_index: LineIndex::new(text), fingerprint_counts: HashMap::new() }
    }

    /// Expands `span` to its full lines, without a trailing waiver. That text distinguishes one regex match from
    /// another.
    pub fn expand_span_to_lines(&self, span: &Range<usize>) -> Range<usize> {
        let get_line_span = |offset: usize| {
            let line_span = self.line_index.get_line_span(self.line_index.get_line_number(offset));
            if line_span.len() <= MAX_IDENTITY_BYTES {
                line_span
            } else {
                self.truncate_line_span(line_span, &(offset..offset))
            }
        };
        let first_line = get_line_span(span.start);
        let last_line = get_line_span(span.end.saturating_sub(1).max(span.start));
        let trailing_span = span.end.min(last_line.end)..last_line.end;
        first_line.start
            ..span.end.max(trailing_span.start + waivers::strip_trailing_waiver(&self.text[trailing_span]).len())
    }

    /// Locates `finding` at `span`. The text at `identity` determines its fingerprint and its match keys.
    pub fn build_occurrence(
        &mut self,
        mut finding: Finding,
        span: Range<usize>,
        identity: Range<usize>,
    ) -> Occurrence<Finding> {
        let identity =
            identity.start..self.text.floor_char_boundary(identity.end.min(identity.start + MAX_IDENTITY_BYTES));
        finding = finding.with_identity(&[&remove_whitespace(&self.document.get_known_formats_only(identity.clone()))]);
        let occurrence_count = self.fingerprint_counts.entry(finding.fingerprint.clone()).or_default();
        *occurrence_count += 1;
        let content_fingerprint = finding.fingerprint.clone();
        finding = finding.with_identity(&[content_fingerprint.as_bytes(), &occurrence_count.to_le_bytes()]);
        self.set_location(&mut finding, &span);

        let exact = hash_ignoring_whitespace(&[&finding.rule, &self.text[identity]]);
        let (first_line, last_line) = finding.region.map_or((1, 1), |region| (region.line, region.end_line));
        let get_line_text = |line| &self.text[self.truncate_line_span(self.line_index.get_line_span(line), &span)];
        let context = hash_ignoring_whitespace(&[
            get_line_text(first_line - 1),
            get_line_text(first_line),
            get_line_text(last_line + 1),
        ]);
        Occurrence { item: finding, keys: MatchKeys { exact, context, similar: [None; 3], cross_file: Some(exact) } }
    }

    pub fn set_location(&self, finding: &mut Finding, span: &Range<usize>) {
        let end = span.start + self.text[span.clone()].trim_end_matches('\n').len();
        let (line, column) = self.line_index.get_position(span.start);
        let (end_line, end_column) = self.line_index.get_position(end);
        finding.region = Some(Region { line, column, end_line, end_column });
        finding.snippet = self.build_snippet(&(span.start..end));
    }

    pub fn overlaps_secret(&self, span: &Range<usize>) -> bool {
        self.document.get_redacted(span.clone()) != self.text[span.clone()]
    }

    /// Locates the `finding` for a secret at `span`. The snippet is minimal, because adjacent text is often another
    /// secret.
    pub fn build_secret_occurrence(&mut self, finding: Finding, span: &Range<usize>) -> Occurrence<Finding> {
        let mut occurrence = self.build_occurrence(finding, span.clone(), span.clone());
        let mut finding = occurrence.item;
        finding.snippet.retain(|line| line.highlight.is_some());
        finding.snippet.truncate(1);
        for line in &mut finding.snippet {
            let highlight = line.highlight.clone().unwrap_or_default();
            let is_unlikely_secret = |word: &&str| word.len() < 8 || !word.contains(|c: char| c.is_ascii_digit());
            let preceding_words: Vec<&str> = line.text[..highlight.start]
                .split_inclusive([' ', ','])
                .rev()
                .take(4)
                .take_while(is_unlikely_secret)
                .collect();
            let start = highlight.start - preceding_words.concat().len();
            line.text = line.text[start..highlight.end].to_owned();
            line.highlight = Some(highlight.start - start..highlight.end - start);
        }
        // A secret of this length cannot be recovered from its hash by brute force.
        if span.len() >= MIN_HASHED_SECRET_BYTES {
            let masked_fingerprint = finding.fingerprint.clone();
            finding = finding.with_identity(&[masked_fingerprint.as_bytes(), self.text[span.clone()].as_bytes()]);
        }
        occurrence.item = finding;
        occurrence
    }

    pub fn build_snippet(&self, span: &Range<usize>) -> Vec<SnippetLine> {
        let first_line = self.line_index.get_line_number(span.start);
        let last_line = self.line_index.get_line_number(span.end);
        let snippet_start = first_line.saturating_sub(1).max(1);
        let snippet_end = (last_line + 1)
            .min(first_line + MAX_MARKED_LINE_COUNT - 1)
            .min(self.line_index.count_lines().max(first_line));
        (snippet_start..=snippet_end)
            .filter_map(|number| self.build_snippet_line(number, span, first_line..=last_line))
            .collect()
    }

    /// Builds line `number` of the snippet for `span`, which covers `marked_lines`. A blank context line is omitted.
    fn build_snippet_line(
        &self,
        number: usize,
        span: &Range<usize>,
        marked_lines: RangeInclusive<usize>,
    ) -> Option<SnippetLine> {
        let line_span = self.line_index.get_line_span(number);
        let is_marked = marked_lines.contains(&number);
        let visible_span = self.truncate_line_span(line_span.clone(), span);
        let redacted = self.document.get_redacted(visible_span.clone());
        let text = redacted.trim_end();
        let prefix = if visible_span.start > line_span.start { "…" } else { "" };
        let suffix = if visible_span.end < line_span.end { "…" } else { "" };
        let indent = if number > *marked_lines.start() { text.len() - text.trim_start().len() } else { 0 };
        let to_snippet_offset =
            |offset: usize| prefix.len() + offset.saturating_sub(visible_span.start).clamp(indent, text.len());
        (is_marked || !text.is_empty()).then(|| SnippetLine {
            number,
            highlight: is_marked.then(|| to_snippet_offset(span.start)..to_snippet_offset(span.end)),
            text: format!("{prefix}{text}{suffix}"),
        })
    }

    /// Returns `line` if it is at most `MAX_LINE_BYTES` long, and otherwise the part of it around the start of `span`.
    fn truncate_line_span(&self, line: Range<usize>, span: &Range<usize>) -> Range<usize> {
        if line.len() <= MAX_LINE_BYTES {
            return line;
        }
        let anchor_offset = if line.contains(&span.start) || line.end == span.start { span.start } else { line.start };
        let start = anchor_offset.saturating_sub(CONTEXT_BYTES).max(line.start);
        self.text.floor_char_boundary(start)
            ..self.text.floor_char_boundary((anchor_offset + 2 * CONTEXT_BYTES).min(line.end))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snippet_highlights_span_and_omits_blank_context_lines() {
        let snippet = FindingLocator::new("first\nlet x = 1;\n\nlast\n").build_snippet(&(10..11));
        let lines: Vec<_> =
            snippet.iter().map(|line| (line.number, line.text.as_str(), line.highlight.clone())).collect();
        assert_eq!(lines, [(1, "first", None), (2, "let x = 1;", Some(4..5))]);
    }

    #[test]
    fn long_line_is_truncated_around_span() {
        let text = format!("{0}target{0}", "x ".repeat(MAX_LINE_BYTES));
        let start = 2 * MAX_LINE_BYTES;
        let line = FindingLocator::new(&text).build_snippet(&(start..start + 6)).remove(0);
        assert!(line.text.starts_with('…') && line.text.ends_with('…'));
        assert_eq!(&line.text[line.highlight.unwrap()], "target");
    }
}
