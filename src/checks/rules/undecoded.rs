//! Reports the rules that cannot be evaluated on a file that is not valid UTF-8.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::unscanned::build_unscanned_finding;
use crate::analysis::base_matching::{MatchKeys, Occurrence};
use crate::config::{Config, Rule, RuleKind, TextPattern, catalog};
use crate::i18n::tr;
use crate::report::Finding;
use crate::syntax::{SourceFile, SupportLang, find_all};
use crate::util::text::{LineIndex, has_escapes, hash_ignoring_whitespace};

/// One occurrence for each line of `source` on which the result of `rule` depends on the encoding, so that lines
/// that the base has are pre-existing. They share one fingerprint, and are reported as one finding.
pub(super) fn find_undecidable_lines(config: &Config, rule: &Rule, source: &SourceFile) -> Vec<Occurrence<Finding>> {
    let lines = LineIndex::new(&source.text);
    let line_numbers = match &rule.kind {
        RuleKind::Grep(pattern) => find_possible_matches(pattern, &source.text, &lines),
        RuleKind::Require(pattern) if find_all(pattern, &source.text).is_empty() => {
            find_possible_matches(pattern, &source.text, &lines)
        }
        _ if depends_on_encoding(config, rule, source) => find_undecoded_lines(&lines),
        _ => Vec::new(),
    };
    let build_occurrence = |line_number: usize, exact_key: u64| Occurrence {
        item: build_finding(rule, source, line_number),
        keys: MatchKeys { exact: exact_key, context: 0, similar: [None; 3], cross_file: Some(exact_key) },
    };
    if let (RuleKind::Require(_), Some(&first_line_number)) = (&rule.kind, line_numbers.first()) {
        // Removing any one of these lines may remove the required text, so they share one match key.
        let mut key_parts = vec![const { &catalog::HARNESS_UNSCANNED }.as_str(), &rule.id];
        key_parts.extend(line_numbers.iter().map(|&number| lines.get_line_text(number)));
        return vec![build_occurrence(first_line_number, hash_ignoring_whitespace(&key_parts))];
    }
    let hash_line = |number| {
        hash_ignoring_whitespace(&[
            const { &catalog::HARNESS_UNSCANNED }.as_str(),
            &rule.id,
            lines.get_line_text(number),
        ])
    };
    line_numbers.into_iter().map(|number| build_occurrence(number, hash_line(number))).collect()
}

fn build_finding(rule: &Rule, source: &SourceFile, line_number: usize) -> Finding {
    let message = tr!(
        "Rule `{}` cannot be evaluated on line {line_number}: it matches non-ASCII text, and the file is not valid UTF-8.",
        rule.id,
        line_number
    );
    let finding = build_unscanned_finding(&source.path, &message).with_identity(&[rule.id.as_bytes()]);
    Finding { help: tr!("Convert the file to UTF-8, or add it to the rule's `exclude`.").into(), ..finding }
}

/// The numbers of the lines on which `pattern` does not match, but would in some encoding.
fn find_possible_matches(pattern: &TextPattern, text: &str, lines: &LineIndex<'_>) -> Vec<usize> {
    let regex = match pattern.get_any_encoding_regex() {
        None => return Vec::new(),
        Some(Ok(regex)) => regex,
        // The generalised regex exceeds the size limit, so no line can be ruled out.
        Some(Err(_)) => return find_undecoded_lines(lines),
    };
    let matched_lines: HashSet<usize> =
        find_all(pattern, text).iter().map(|span| lines.get_line_number(span.start)).collect();
    let mut line_numbers = Vec::new();
    for regex_match in regex.find_iter(text).filter(|regex_match| !text[regex_match.range()].is_ascii()) {
        let first_line = lines.get_line_number(regex_match.start());
        if !matched_lines.contains(&first_line) {
            line_numbers.extend(first_line..=lines.get_line_number(regex_match.end() - 1));
        }
    }
    line_numbers.dedup();
    line_numbers
}

fn find_undecoded_lines(lines: &LineIndex<'_>) -> Vec<usize> {
    (1..=lines.count_lines()).filter(|&number| has_escapes(lines.get_line_text(number))).collect()
}

/// Whether `rule` uses the syntax tree, applies to the language of `source`, and references non-ASCII text.
fn depends_on_encoding(config: &Config, rule: &Rule, source: &SourceFile) -> bool {
    let Some(language) = source.get_language() else { return false };
    match &rule.kind {
        RuleKind::Syntax(matchers) => matchers
            .iter()
            .filter(|matcher| matcher.language == language || language == SupportLang::Html)
            .filter(|matcher| has_pattern_words(&json!(matcher.rule), &source.text))
            .any(|matcher| references_non_ascii(config, &json!([matcher.rule, matcher.constraints, matcher.utils]))),
        RuleKind::Reach { functions, must_reach } => {
            has_non_ascii_pattern(&functions.source) || has_non_ascii_pattern(&must_reach.source)
        }
        RuleKind::ForbidImports(paths) => paths.sources.iter().any(|path| !path.is_ascii()),
        RuleKind::Grep(_) | RuleKind::Require(_) | RuleKind::External { .. } => false,
    }
}

/// Whether `text` contains each ASCII word of the rule's `pattern`, without which it cannot match in any encoding.
fn has_pattern_words(rule: &Value, text: &str) -> bool {
    let pattern = rule["pattern"].as_str().unwrap_or_default();
    let words = pattern.split(|character: char| !character.is_ascii_alphanumeric() && !"_$".contains(character));
    words.filter(|word| !word.contains('$')).all(|word| text.contains(word))
}

/// Whether `definition`, or a utility rule that it uses through `matches`, references non-ASCII text. Each utility
/// rule is visited once, because they may be recursive.
fn references_non_ascii(config: &Config, definition: &Value) -> bool {
    let mut visited_ids = HashSet::new();
    let mut pending_values = vec![definition];
    while let Some(value) = pending_values.pop() {
        match value {
            Value::String(text) if !text.is_ascii() => return true,
            Value::Array(items) => pending_values.extend(items),
            Value::Object(fields) => {
                if value["regex"].as_str().is_some_and(has_non_ascii_pattern) {
                    return true;
                }
                if let Some(id) = value["matches"].as_str()
                    && visited_ids.insert(id)
                    && let Some(utility_rule) = config.utils.definitions.get(id)
                {
                    pending_values.push(utility_rule);
                }
                pending_values.extend(fields.values());
            }
            _ => {}
        }
    }
    false
}

fn has_non_ascii_pattern(regex: &str) -> bool {
    !regex.is_ascii() || [r"\p", r"\u", r"\U", r"\x"].iter().any(|escape| regex.contains(escape))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unicode_escapes_count_as_non_ascii() {
        assert!(has_non_ascii_pattern("café"));
        assert!(has_non_ascii_pattern(r"\p{Han}"));
        assert!(!has_non_ascii_pattern(r"\bcafe\d"));
    }

    #[test]
    fn pattern_words_exclude_metavariables_and_non_ascii_text() {
        let rule = json!({ "pattern": "print($VALUE, 'é')" });
        assert!(has_pattern_words(&rule, "print(total)"));
        assert!(!has_pattern_words(&rule, "log(total)"));
    }
}
