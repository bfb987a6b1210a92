//! Runs many regexes over a text in one pass. Each runs only on the lines that contain one of its required literals.

mod any_encoding;
mod literal_matcher;
pub mod literals;
mod pattern;

use std::collections::BTreeMap;
use std::ops::Range;

use literal_matcher::LiteralMatcher;
pub use pattern::TextPattern;
use regex_automata::Input;

use crate::util::text::find_line_span;

pub struct TextSearch<'a> {
    patterns: Vec<&'a TextPattern>,
    literal_matcher: Option<LiteralMatcher>,
    /// For each literal, the indexes of the patterns that require it.
    patterns_by_literal: Vec<Vec<usize>>,
    /// The indexes of the patterns without a literal prefilter.
    unfiltered_patterns: Vec<usize>,
}

impl<'a> TextSearch<'a> {
    pub fn new(patterns: Vec<&'a TextPattern>) -> Self {
        let mut patterns_by_literal: BTreeMap<&[u8], Vec<usize>> = BTreeMap::new();
        for (index, pattern) in patterns.iter().enumerate() {
            for literal in pattern.get_required_literals() {
                patterns_by_literal.entry(literal).or_default().push(index);
            }
        }
        let literal_matcher = LiteralMatcher::new(patterns_by_literal.keys().copied());
        let unfiltered_patterns = (0..patterns.len())
            .filter(|&index| literal_matcher.is_none() || patterns[index].get_required_literals().is_empty())
            .collect();
        Self {
            literal_matcher,
            patterns_by_literal: patterns_by_literal.into_values().collect(),
            unfiltered_patterns,
            patterns,
        }
    }

    /// Returns the matches of the patterns whose index satisfies `is_selected`, ordered by pattern and then by offset.
    pub fn find_matches(&self, text: &str, is_selected: impl Fn(usize) -> bool) -> Vec<(usize, Range<usize>)> {
        let mut matches = Vec::new();
        for (index, region) in self.find_candidate_regions(text, is_selected) {
            matches.extend(
                find_matches_in_region(self.patterns[index], text, region).into_iter().map(|span| (index, span)),
            );
        }
        matches
    }

    /// The regions that each selected pattern must be run on: lines that contain one of its literals, or all of `text`.
    pub fn find_candidate_regions(
        &self,
        text: &str,
        is_selected: impl Fn(usize) -> bool,
    ) -> Vec<(usize, Range<usize>)> {
        let hits = self.literal_matcher.iter().flat_map(|matcher| matcher.find_literals(text.as_bytes()));
        let mut candidates: Vec<(usize, usize)> = hits
            .flat_map(|(literal, last_byte)| {
                self.patterns_by_literal[literal].iter().map(move |&index| (index, last_byte))
            })
            .collect();
        candidates.extend(self.unfiltered_patterns.iter().map(|&index| (index, 0)));
        candidates.sort_unstable();

        let mut regions = Vec::new();
        for hits in candidates.chunk_by(|left, right| left.0 == right.0).filter(|hits| is_selected(hits[0].0)) {
            let index = hits[0].0;
            let pattern = self.patterns[index];
            if pattern.multiline || self.unfiltered_patterns.contains(&index) {
                regions.push((index, 0..text.len()));
                continue;
            }
            let mut line = 0..0;
            for &(_, offset) in hits {
                if !line.contains(&offset) {
                    line = find_line_span(text, offset);
                    regions.push((index, line.clone()));
                }
            }
        }
        regions
    }
}

/// Every match of `pattern` in a region from [`TextSearch::find_candidate_regions`].
pub fn find_matches_in_region(pattern: &TextPattern, text: &str, region: Range<usize>) -> Vec<Range<usize>> {
    if region.len() == text.len() { find_all(pattern, text) } else { find_within(pattern, text, region).collect() }
}

/// Every match of one pattern, with no prefilter.
pub fn find_all(pattern: &TextPattern, text: &str) -> Vec<Range<usize>> {
    if pattern.multiline {
        return find_within(pattern, text, 0..text.len()).collect();
    }
    // A trailing newline does not start another line.
    let lines = text.strip_suffix('\n').unwrap_or(text);
    if text.is_empty() {
        return Vec::new();
    }
    if !pattern.is_slow_on_non_ascii() || text.is_ascii() {
        return find_within(pattern, text, 0..lines.len()).collect();
    }
    let mut start = 0;
    let ends = memchr::memchr_iter(b'\n', lines.as_bytes()).chain([lines.len()]);
    ends.flat_map(|end| find_within(pattern, text, std::mem::replace(&mut start, end + 1)..end)).collect()
}

fn find_within<'a>(
    pattern: &'a TextPattern,
    text: &'a str,
    span: Range<usize>,
) -> impl Iterator<Item = Range<usize>> + 'a {
    // A built-in pattern matches bytes, so a match can start or end inside a character.
    let to_char_boundaries =
        |span: Range<usize>| text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
    pattern
        .get_regex()
        .find_iter(Input::new(text).range(span))
        .map(move |regex_match| to_char_boundaries(regex_match.range()))
}
