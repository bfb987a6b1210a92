//! Detects added markers: skipped or focused tests, blanket suppressions, stubs and merge conflict markers.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::OnceLock;

use rayon::prelude::*;

use super::findings::build_integrity_finding;
use super::is_fixture;
use super::marker_context::{SUPPRESSION_RULE_ID, ScannedFile, should_report_marker};
use crate::analysis::base_matching::Occurrence;
use crate::analysis::{FindingLocator, test_extraction};
use crate::checks::CheckContext;
use crate::config::catalog;
use crate::config::languages::{INTEGRITY_PATTERNS, LanguageProfile, MarkerFileScope, MarkerRule};
use crate::i18n::{tr, translate_message};
use crate::repo::{FileChange, Result};
use crate::report::{ExampleExpectation, ExampleResult, Finding};
use crate::syntax::{SourceFile, SupportLang, TextSearch};
use crate::util::text::{find_line_span, hash_ignoring_whitespace};

const MAX_CONTEXT_BYTES: usize = 2000;
/// The maximum distance that a marker's identity extends past the match, to reach the annotated declaration.
const MAX_ANNOTATION_BYTES: usize = 1000;

/// The combined search for all marker rules of each language, indexed by `SupportLang`.
static MARKER_SEARCHES: [OnceLock<TextSearch<'static>>; SupportLang::all_langs().len()] =
    [const { OnceLock::new() }; _];

type MarkerMatch = (&'static MarkerRule, Range<usize>);

pub(super) fn check_markers(context: &CheckContext<'_>) -> Result<Vec<Finding>> {
    let files = context.change.files.par_iter().enumerate();
    let occurrences =
        files.map(|(index, file)| Ok((index, scan_changed_file(context, file)?))).collect::<Result<_>>()?;
    context.filter_new_findings(occurrences, |source| {
        let is_test = context.config.is_test(&source.path);
        scan_markers(&ScannedFile { source, is_test, base_source: None, is_added: false })
    })
}

fn scan_changed_file(context: &CheckContext<'_>, file: &FileChange) -> Result<Vec<Occurrence<Finding>>> {
    if context.config.exclude.is_match(file.get_path()) {
        return Ok(Vec::new());
    }
    let Some(source) = context.sources.get_source(file.new.as_ref())? else { return Ok(Vec::new()) };
    let marker_matches = find_marker_matches(&source);
    let has_conflict = find_conflict_markers(&source.text).next().is_some();
    if marker_matches.is_empty() && !has_conflict {
        return Ok(Vec::new());
    }
    // Fast path: most files have only pre-existing markers, which a text comparison detects without parsing.
    let base_source = context.sources.get_base_source(file)?;
    if let Some(base_source) = &base_source
        && base_source.path == source.path
        && !has_conflict
        && list_match_contexts(base_source, &find_marker_matches(base_source))
            == list_match_contexts(&source, &marker_matches)
    {
        return Ok(Vec::new());
    }
    Ok(scan_markers(&ScannedFile {
        source: &source,
        is_test: context.config.is_test(&source.path),
        base_source: base_source.as_deref(),
        is_added: base_source.is_none(),
    }))
}

fn list_match_contexts<'a>(source: &'a SourceFile, marker_matches: &[MarkerMatch]) -> Vec<&'a str> {
    marker_matches.iter().map(|(_, span)| &source.text[get_context_span(&source.text, span)]).collect()
}

/// Returns the line of `span` and two lines on each side, because an edit to any of them can make the match reportable.
fn get_context_span(text: &str, span: &Range<usize>) -> Range<usize> {
    let add_adjacent_lines = |range: Range<usize>| {
        let previous_line = find_line_span(text, range.start.saturating_sub(1));
        let next_line = find_line_span(text, (range.end + 1).min(text.len()));
        previous_line.start..next_line.end
    };
    let context_span = add_adjacent_lines(add_adjacent_lines(find_line_span(text, span.start)));
    if context_span.len() > MAX_CONTEXT_BYTES { span.clone() } else { context_span }
}

/// Returns the span of the line after the one that contains `offset`.
fn find_next_line_span(text: &str, offset: usize) -> Range<usize> {
    find_line_span(text, (find_line_span(text, offset).end + 1).min(text.len()))
}

fn find_marker_matches(source: &SourceFile) -> Vec<MarkerMatch> {
    let Some(language) = test_extraction::get_language_rules(source) else { return Vec::new() };
    let rules: Vec<&MarkerRule> = language.signal.iter().chain(&INTEGRITY_PATTERNS.signal).collect();
    let search = MARKER_SEARCHES[source.get_language().map_or(0, |grammar| grammar as usize)]
        .get_or_init(|| TextSearch::new(rules.iter().filter_map(|rule| rule.regex.get_pattern()).collect()));
    let trim_span_start = |span: Range<usize>| span.end - source.text[span.clone()].trim_start().len()..span.end;
    search
        .find_matches(&source.text, |_| true)
        .into_iter()
        .map(|(index, span)| (rules[index], trim_span_start(span)))
        .collect()
}

/// Returns the `<<<<<<<` line of each conflict that also has its `=======` and `>>>>>>>` lines.
fn find_conflict_markers(text: &str) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), b"<<<<<<< ")
        .filter(|&offset| offset == 0 || text.as_bytes()[offset - 1] == b'\n')
        .filter(|&offset| is_complete_conflict(&text[offset..]))
        .map(|offset| find_line_span(text, offset))
}

fn is_complete_conflict(text: &str) -> bool {
    let mut lines = text.lines().skip(1).take_while(|line| !line.starts_with("<<<<<<< "));
    lines.any(|line| line.trim_end() == "=======") && lines.any(|line| line.starts_with(">>>>>>> "))
}

/// Whether the conflict marker at `offset` is sample data: in a code fence, or in a string of a test file.
fn is_conflict_example(file: &ScannedFile<'_>, offset: usize) -> bool {
    file.source.find_node_at(offset).is_some_and(|node| {
        node.kind().starts_with("code_fence")
            || file.is_test && (node.kind().contains("string") || node.kind().contains("content"))
    })
}

fn scan_markers(file: &ScannedFile<'_>) -> Vec<Occurrence<Finding>> {
    let source = file.source;
    let mut occurrences = Vec::new();
    if is_fixture(&source.path) {
        return occurrences;
    }
    let mut locator = FindingLocator::new(&source.text);
    for span in find_conflict_markers(&source.text) {
        if INTEGRITY_PATTERNS.snapshots.is_match(&source.path) || is_conflict_example(file, span.start) {
            continue;
        }
        let message = tr!("`{}` contains an unresolved merge conflict.", source.path);
        let finding = build_integrity_finding(catalog::INTEGRITY_CONFLICT_MARKER, &source.path, message);
        occurrences.push(locator.build_occurrence(finding, span.clone(), span));
    }
    let Some(language) = test_extraction::get_language_rules(source) else { return occurrences };
    for (rule, span) in find_marker_matches(source) {
        if should_report_marker(rule, language, file, &span) {
            occurrences.push(build_marker_occurrence(rule, source, span, &mut locator));
        }
    }
    occurrences
}

fn build_marker_occurrence(
    rule: &MarkerRule,
    source: &SourceFile,
    span: Range<usize>,
    locator: &mut FindingLocator<'_>,
) -> Occurrence<Finding> {
    let text = source.text.as_str();
    let marker_text = &text[span.clone()];
    let mut identity = locator.expand_span_to_lines(&span);
    // An annotation is pre-existing only on the same function, so its identity extends to the declaration line.
    while is_annotation_line(&text[find_line_span(text, identity.end)]) {
        let next_line = find_next_line_span(text, identity.end);
        if next_line.end <= identity.end || next_line.end > span.end + MAX_ANNOTATION_BYTES {
            break;
        }
        identity.end = next_line.end;
    }
    let id = catalog::INTEGRITY_GROUP.create_id(&rule.id);
    let finding = build_integrity_finding(id, &source.path, format_marker_message(rule, marker_text));
    let mut occurrence = locator.build_occurrence(finding, span.clone(), identity);
    // This key matches the base's marker even if the title or reason after it was reworded.
    let next_line = &text[find_next_line_span(text, span.end)];
    if !next_line.trim().is_empty() {
        occurrence.keys.similar[0] = Some(hash_ignoring_whitespace(&[&rule.id, marker_text, next_line]));
    }
    // This key matches the base's suppression even if the code on its line was edited.
    if rule.id == SUPPRESSION_RULE_ID {
        occurrence.keys.similar[1] =
            Some(hash_ignoring_whitespace(&[&rule.id, marker_text.trim_end_matches(['#', ' '])]));
    }
    occurrence
}

fn is_annotation_line(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(['@', '[']) || line.starts_with("#[")
}

/// Returns the message of `rule`. For a suppression, it starts with `marker_text`, without any trailing comment opener.
fn format_marker_message(rule: &MarkerRule, marker_text: &str) -> String {
    let message = translate_message(&rule.message);
    if rule.id != SUPPRESSION_RULE_ID {
        return message.to_owned();
    }
    let suppression = marker_text.trim_end_matches(['#', ',']).trim_end_matches("//").trim_end_matches("--").trim_end();
    format!("`{suppression}`: {message}")
}

/// Runs each marker rule on its `bad` and `good` examples.
pub(super) fn run_marker_examples() -> Vec<ExampleResult> {
    let mut visited_profiles = HashSet::new();
    let mut results = Vec::new();
    for &grammar in SupportLang::all_langs() {
        let Some(language) = LanguageProfile::from_grammar(grammar) else { continue };
        if !visited_profiles.insert(std::ptr::from_ref(language)) {
            continue;
        }
        // The examples of the language-independent rules are written in Python.
        let shared_rules: &[MarkerRule] = if grammar == SupportLang::Python { &INTEGRITY_PATTERNS.signal } else { &[] };
        for rule in language.signal.iter().chain(shared_rules) {
            for (expected, examples) in [(ExampleExpectation::Bad, &rule.bad), (ExampleExpectation::Good, &rule.good)] {
                results.extend(examples.iter().map(|example| run_marker_example(rule, grammar, expected, example)));
            }
        }
    }
    results
}

fn run_marker_example(
    rule: &MarkerRule,
    grammar: SupportLang,
    expected: ExampleExpectation,
    example: &str,
) -> ExampleResult {
    let id = catalog::INTEGRITY_GROUP.create_id(&rule.id);
    let source = SourceFile::from_snippet(&format!("{example}\n"), Some(grammar));
    let is_test = rule.files == MarkerFileScope::Tests;
    let occurrences = scan_markers(&ScannedFile { source: &source, is_test, base_source: None, is_added: false });
    ExampleResult::new(&id, expected, example, occurrences.iter().any(|occurrence| occurrence.item.rule == id))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conflict_requires_all_three_markers_at_line_starts() {
        let conflict = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> topic\n";
        assert_eq!(find_conflict_markers(conflict).next(), Some(0..12));
        assert_eq!(find_conflict_markers(&conflict.replace("=======", "")).next(), None);
        assert_eq!(find_conflict_markers(&format!("# {conflict}")).next(), None);
    }

    #[test]
    fn suppression_message_quotes_the_suppression() {
        let source = SourceFile::new("cart.py", "import os  # noqa  # unused\n".into());
        let occurrences =
            scan_markers(&ScannedFile { source: &source, is_test: false, base_source: None, is_added: true });
        let message = &occurrences[0].item.message;
        assert!(message.starts_with("`# noqa`: "), "{message}");
    }
}
