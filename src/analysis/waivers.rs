//! Parses waiver comments, including ast-grep's `ast-grep-ignore`.

use std::ops::{Range, RangeInclusive};
use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::base_matching::{MatchKeys, Occurrence};
use crate::config::matches_id_pattern;
use crate::report::Finding;
use crate::syntax::{SourceFile, SupportLang};
use crate::util::text::{LineIndex, hash_ignoring_whitespace};

const COMMENT_OPENERS: &[&str] =
    &["//", "/*", "*", "#", "--", ";", "%", "<!--", "{/*", "{#", "(*", "..", "::", "'", "rem", "REM"];
const MAX_COMMENT_LINE_COUNT: usize = 50;
const COMMENT_CLOSERS: &[&str] = &["*/", "-->", "#}", "*)", "?>"];

#[derive(Clone, Debug)]
pub struct Waiver {
    /// Finding ids, or id prefixes that end with `*`.
    pub rules: Vec<String>,
    pub reason: String,
    pub span: Range<usize>,
    lines: RangeInclusive<usize>,
    /// True for `ast-grep-ignore`, which applies only to syntax rules and requires no reason.
    pub is_ast_grep_ignore: bool,
    /// The waiver applies but is never reported, because it may be an example, as in a code fence.
    pub is_unreported: bool,
    pub is_used: bool,
}

impl Waiver {
    /// Whether this waiver applies to `finding`. A finding without a line is covered by a waiver on any line of its
    /// file.
    pub fn covers_finding(&self, finding: &Finding, is_syntax_rule: bool) -> bool {
        !self.reason.is_empty()
            && (is_syntax_rule || !self.is_ast_grep_ignore)
            && self.rules.iter().any(|rule| matches_id_pattern(rule, &finding.rule))
            && finding.get_line_number().is_none_or(|line| self.lines.contains(&line))
    }
}

/// The indices of the waivers that may cover `finding`. `get_waiver` returns the waivers of one file in source order.
pub fn find_candidate_waivers<'a>(
    waiver_count: usize,
    get_waiver: impl Fn(usize) -> &'a Waiver,
    finding: &Finding,
) -> Vec<usize> {
    let Some(line) = finding.get_line_number() else { return (0..waiver_count).collect() };
    let (mut low, mut high) = (0, waiver_count);
    while low < high {
        let middle = low.midpoint(high);
        if *get_waiver(middle).lines.start() <= line { low = middle + 1 } else { high = middle }
    }
    // Only the first waiver can cover the whole file.
    let adjacent_indices = (1..low).rev().take_while(|&index| line <= *get_waiver(index).lines.end());
    adjacent_indices.chain((low > 0).then_some(0)).collect()
}

#[expect(clippy::expect_used, reason = "the regex is fixed")]
static WAIVER_MARKER_REGEX: LazyLock<Regex> = LazyLock::new(|| {
    let config = Regex::config().onepass(false).dfa(false);
    let marker = r"(?-u)[Hh](?i:arness: *allow *\()|ast-grep-ignore";
    Regex::builder().configure(config).build(marker).expect("a valid regex")
});

/// Returns `line` without its trailing waiver, so that adding a waiver does not make a pre-existing finding look new.
pub fn strip_trailing_waiver(line: &str) -> &str {
    WAIVER_MARKER_REGEX.find(line).map_or(line, |marker| {
        let code = line[..marker.start()].trim_end();
        code.trim_end_matches(|c| "/*#-;%<!".contains(c))
    })
}

pub fn find_waivers(source: &SourceFile) -> Vec<Occurrence<Waiver>> {
    let mut markers = WAIVER_MARKER_REGEX.find_iter(&source.text).peekable();
    if markers.peek().is_none() {
        return Vec::new();
    }
    let lines = LineIndex::new(&source.text);
    markers.filter_map(|marker| parse_waiver(source, &lines, marker.range())).collect()
}

fn parse_waiver(source: &SourceFile, lines: &LineIndex<'_>, marker: Range<usize>) -> Option<Occurrence<Waiver>> {
    let line_number = lines.get_line_number(marker.start);
    let line = lines.get_line_span(line_number);
    let line_prefix = source.text[line.start..marker.start].trim();
    let marker_suffix = &source.text[marker.end..line.end];
    let is_ast_grep_ignore = !source.text[marker.clone()].ends_with('(');
    let rule_list_end = if is_ast_grep_ignore { 0 } else { marker_suffix.find(')')? + 1 };
    let closer_offset = COMMENT_CLOSERS.iter().filter_map(|closer| marker_suffix[rule_list_end..].find(closer)).min();
    let marker_suffix = closer_offset.map_or(marker_suffix, |end| &marker_suffix[..rule_list_end + end]).trim_end();
    let (rules, reason) = if is_ast_grep_ignore {
        (marker_suffix.strip_prefix(':').unwrap_or("*"), "ast-grep-ignore")
    } else {
        marker_suffix.split_once(')')?
    };
    let comment = find_enclosing_comment(source, lines, marker.start, line_prefix)?;

    let rules = rules
        .split(',')
        .filter_map(|rule| if is_ast_grep_ignore { rule.split_whitespace().next() } else { Some(rule.trim()) });
    let mut last_line = comment.last_line;
    if comment.is_standalone {
        let is_continuation_line = |line: &str| {
            !is_ast_grep_ignore && comment.openers.iter().any(|opener| line.trim_start().starts_with(opener))
        };
        last_line = (last_line + 1..last_line + MAX_COMMENT_LINE_COUNT)
            .find(|&next_line| !is_continuation_line(lines.get_line_text(next_line)))
            .unwrap_or(last_line);
    }
    let covers_whole_file =
        is_ast_grep_ignore && line_number == 1 && comment.is_standalone && lines.get_line_text(2).trim().is_empty();
    let reason = reason.trim_matches(|c| " \t:-–—".contains(c));
    let waiver = Waiver {
        rules: rules.map(str::to_owned).collect(),
        reason: if reason.contains(char::is_alphanumeric) { reason.to_owned() } else { String::new() },
        span: marker.start..marker.end + marker_suffix.len(),
        lines: if covers_whole_file { 1..=usize::MAX } else { comment.first_line..=last_line },
        is_ast_grep_ignore,
        is_unreported: is_ast_grep_ignore || comment.may_be_example,
        is_used: false,
    };
    let rules_key = format!("{:?} {covers_whole_file}", waiver.rules);
    let code = strip_trailing_waiver(lines.get_line_text(last_line));
    let validity_key = if waiver.reason.is_empty() { "" } else { "valid" };
    let hash_with_line = |line| hash_ignoring_whitespace(&[&rules_key, &waiver.reason, lines.get_line_text(line)]);
    let keys = MatchKeys {
        exact: hash_ignoring_whitespace(&[&rules_key, validity_key, code]),
        context: 0,
        // A waiver stays pre-existing if its line is edited, but not if it is moved to other code.
        similar: [
            Some(hash_with_line(comment.first_line - 1)),
            lines.get_line_text(last_line + 1).contains(char::is_alphanumeric).then(|| hash_with_line(last_line + 1)),
            None,
        ],
        cross_file: Some(hash_ignoring_whitespace(&[&rules_key, &waiver.reason, code])),
    };
    Some(Occurrence { item: waiver, keys })
}

struct WaiverComment {
    /// No code precedes the comment on its line, so it applies to the code below.
    is_standalone: bool,
    first_line: usize,
    last_line: usize,
    /// The prefixes of a line that continues the same comment block.
    openers: Vec<&'static str>,
    may_be_example: bool,
}

/// The comment that contains the waiver marker at `offset`. Returns `None` if the marker is in a string or in prose.
fn find_enclosing_comment(
    source: &SourceFile,
    lines: &LineIndex<'_>,
    offset: usize,
    line_prefix: &str,
) -> Option<WaiverComment> {
    let line_number = lines.get_line_number(offset);
    let opener = COMMENT_OPENERS
        .iter()
        .copied()
        .filter(|opener| line_prefix.trim_end_matches('!').ends_with(opener))
        .max_by_key(|opener| opener.len());

    let leading_opener = COMMENT_OPENERS.iter().copied().find(|opener| line_prefix.starts_with(opener));
    let node = source.find_node_at(offset);
    let comment_node = node
        .iter()
        .flat_map(|node| std::iter::once(node.clone()).chain(node.parent()))
        .rfind(|node| node.kind().contains("comment"));
    if let Some(comment) = comment_node.filter(|_| opener.is_some() || line_prefix.is_empty()) {
        let span = comment.range();
        let first_line = lines.get_line_number(span.start);
        let is_standalone = matches!(source.text[lines.get_line_span(first_line).start..span.start].trim(), "" | "{");
        // After a multiline statement, `ast-grep-ignore` applies to the first line of that statement.
        let statement = comment.prev().filter(|_| !is_standalone && source.text[offset..].starts_with("ast-grep"));
        return Some(WaiverComment {
            is_standalone,
            first_line: statement.map_or(first_line, |node| lines.get_line_number(node.range().start)),
            last_line: lines.get_line_number(span.end - 1),
            openers: list_continuation_openers(leading_opener.unwrap_or("/*")),
            may_be_example: false,
        });
    }
    // These formats embed other languages, whose comments their grammars do not parse.
    let can_embed_languages =
        matches!(source.get_language(), None | Some(SupportLang::Markdown | SupportLang::Yaml | SupportLang::Html));
    let opener = opener.filter(|opener| can_embed_languages && (*opener != "'" || line_prefix == "'"))?;
    Some(WaiverComment {
        is_standalone: leading_opener.is_some(),
        first_line: line_number,
        last_line: line_number,
        openers: list_continuation_openers(opener),
        may_be_example: node.is_some_and(|node| node.kind() != "html_block") || line_prefix.contains(['`', '"']),
    })
}

/// The prefixes of a line that continues a comment that starts with `opener`.
fn list_continuation_openers(opener: &'static str) -> Vec<&'static str> {
    if opener.contains(['/', '*']) { vec!["//", "/*", "* ", "*/", "{/*"] } else { vec![opener] }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Expands `WAIVER` in `text` to the marker, so that this file contains no waiver itself.
    fn parse_python_waivers(text: &str) -> Vec<Waiver> {
        let source = SourceFile::new("a.py", text.replace("WAIVER", "harness: allow"));
        find_waivers(&source).into_iter().map(|occurrence| occurrence.item).collect()
    }

    #[test]
    fn trailing_waiver_covers_only_its_line() {
        let waivers = parse_python_waivers("x = 1\ny = 2  # WAIVER(a, b/*): generated code\nz = 3\n");
        assert_eq!(waivers[0].rules, ["a", "b/*"]);
        assert_eq!(waivers[0].reason, "generated code");
        assert_eq!(waivers[0].lines, 2..=2);
    }

    #[test]
    fn standalone_waiver_covers_comment_block_and_next_line() {
        let waivers = parse_python_waivers("# WAIVER(a): reason\n# continued\nx = 1\ny = 2\n");
        assert_eq!(waivers[0].lines, 1..=3);
    }

    #[test]
    fn marker_in_string_is_not_waiver() {
        assert!(parse_python_waivers("x = '# WAIVER(a): reason'\n").is_empty());
    }
}
