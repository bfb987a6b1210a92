//! Evaluates one `SettingRule` on the base and head text of a build configuration file.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use super::build_rules::{BUILD_CONFIG_RULES, BuildConfigEdit, BuildLoosening, SettingRule};
use super::ci_commands::is_in_existing_check_step;
use crate::config::catalog;
use crate::config::languages::BuiltInRegex;
use crate::i18n::{tr, translate_message};
use crate::report::{ExampleExpectation, ExampleResult};
use crate::syntax::find_all;
use crate::util::text::find_line_span;

/// Excluding a path that contains one of these names does not exclude a test.
const NON_TEST_PATH_FRAGMENTS: [&str; 6] = ["node_modules", "dist", "build", "fixture", "venv", "cache"];

/// Returns the first loosening in `edit` that `rule` detects. `all_edits` includes the other build configuration files
/// of the change, because a setting may move between files.
pub(super) fn find_weakened_setting(
    rule: &SettingRule,
    edit: &BuildConfigEdit<'_>,
    all_edits: &[&BuildConfigEdit<'_>],
    can_match_tests: &dyn Fn(&str) -> bool,
) -> Option<BuildLoosening> {
    let comparison = SettingComparison { rule, edit, all_edits };
    if let Some(regex) = &rule.added_text
        && count_matches(regex, comparison.list_new_texts()) > count_matches(regex, comparison.list_old_texts())
    {
        comparison.find_added_text(regex)
    } else if let Some(regex) = &rule.removed_text {
        comparison.find_removed_text(regex)
    } else if let Some(regex) = &rule.lower_bound {
        comparison.find_loosened_threshold(regex, |old_value, new_value| new_value < old_value)
    } else if let Some(regex) = &rule.upper_bound {
        comparison.find_loosened_threshold(regex, |old_value, new_value| new_value > old_value)
    } else if let Some(regex) = &rule.exclusion_keys {
        comparison.find_added_exclusion(regex)
    } else {
        comparison.find_narrowed_inclusion(rule.inclusion_keys.as_ref()?, can_match_tests)
    }
}

struct SettingComparison<'a> {
    rule: &'a SettingRule,
    edit: &'a BuildConfigEdit<'a>,
    all_edits: &'a [&'a BuildConfigEdit<'a>],
}

impl SettingComparison<'_> {
    fn list_old_texts(&self) -> impl Iterator<Item = &str> {
        self.all_edits.iter().map(|edit| edit.old_text.as_str())
    }

    fn list_new_texts(&self) -> impl Iterator<Item = &str> {
        self.all_edits.iter().map(|edit| edit.new_text.as_str())
    }

    fn build_loosening(&self, old_span: Option<Range<usize>>, new_span: Option<Range<usize>>) -> BuildLoosening {
        let message = translate_message(&self.rule.message).to_owned();
        BuildLoosening { message, details: Vec::new(), old_span, new_span }
    }

    fn find_added_text(&self, regex: &BuiltInRegex) -> Option<BuildLoosening> {
        let edit = self.edit;
        let is_relevant =
            |span: &Range<usize>| !self.rule.requires_check_step || is_in_existing_check_step(edit, span.start);
        let mut added_span =
            find_unpaired_matches(regex, &edit.new_text, self.list_old_texts()).into_iter().find(is_relevant);
        if added_span.is_none() && self.rule.requires_check_step && find_match_spans(regex, &edit.old_text).is_empty() {
            added_span = find_match_spans(regex, &edit.new_text).into_iter().find(is_relevant);
        }
        Some(self.build_loosening(None, Some(added_span?)))
    }

    fn find_removed_text(&self, regex: &BuiltInRegex) -> Option<BuildLoosening> {
        let edit = self.edit;
        let old_span = find_unpaired_matches(regex, &edit.old_text, self.list_new_texts()).into_iter().next()?;
        let key = edit.old_text[old_span.clone()].split([':', '=', '>']).next().unwrap_or_default().trim();
        let new_span = edit.new_text.find(key).map(|offset| find_line_span(&edit.new_text, offset));
        // A deleted key may now be inherited from a shared configuration.
        let may_be_inherited = new_span.is_none()
            && (edit.new_text.contains("extends") || edit.path.contains("eslint") || edit.path.contains("biome"));
        (!may_be_inherited).then(|| self.build_loosening(Some(old_span), new_span))
    }

    /// `is_looser` receives the base value and the head value of a threshold.
    fn find_loosened_threshold(&self, regex: &BuiltInRegex, is_looser: fn(f64, f64) -> bool) -> Option<BuildLoosening> {
        let new_thresholds = parse_thresholds(regex, &self.edit.new_text);
        for (key, old) in parse_thresholds(regex, &self.edit.old_text) {
            if let Some(new) = new_thresholds.get(&key) {
                if is_looser(old.value, new.value) {
                    return Some(self.build_loosening(Some(old.span), Some(new.span.clone())));
                }
                continue;
            }
            let is_removed = self
                .list_new_texts()
                .all(|text| parse_thresholds(regex, text).get(&key).is_none_or(|moved| moved.value < old.value));
            if is_removed {
                return Some(self.build_loosening(Some(old.span), None));
            }
        }
        None
    }

    fn find_added_exclusion(&self, key_regex: &BuiltInRegex) -> Option<BuildLoosening> {
        let old_values = collect_list_values(key_regex, self.list_old_texts());
        let added_entry = parse_list_entries(key_regex, &self.edit.new_text).into_iter().find(|entry| {
            !old_values.contains(&entry.value) && !NON_TEST_PATH_FRAGMENTS.iter().any(|name| entry.value.contains(name))
        })?;
        Some(BuildLoosening {
            message: tr!("`{}` was added to `{}`.", added_entry.value, added_entry.format_key()),
            details: vec![translate_message(&self.rule.message).to_owned()],
            old_span: None,
            new_span: Some(added_entry.line_span),
        })
    }

    fn find_narrowed_inclusion(
        &self,
        key_regex: &BuiltInRegex,
        can_match_tests: &dyn Fn(&str) -> bool,
    ) -> Option<BuildLoosening> {
        let new_values = collect_list_values(key_regex, self.list_new_texts());
        let new_span = parse_list_entries(key_regex, &self.edit.new_text).into_iter().next()?.line_span;
        let is_covered = |old_value: &str| {
            new_values.iter().any(|pattern| {
                old_value.starts_with(pattern.trim_end_matches(['/', '*']))
                    || pattern.starts_with("**")
                    || pattern.contains('{')
            })
        };
        let old_entries = parse_list_entries(key_regex, &self.edit.old_text);
        if let Some(removed_entry) =
            old_entries.into_iter().find(|entry| !is_covered(entry.value) && can_match_tests(entry.value))
        {
            return Some(self.build_loosening(Some(removed_entry.line_span), Some(new_span)));
        }
        let is_new_file_list = collect_list_values(key_regex, self.list_old_texts()).is_empty()
            && new_values.iter().all(|value| !value.contains('*') && value.contains('.') && value.len() > 3);
        is_new_file_list.then(|| self.build_loosening(None, Some(new_span)))
    }
}

fn find_match_spans(regex: &BuiltInRegex, text: &str) -> Vec<Range<usize>> {
    regex.get_pattern().map(|pattern| find_all(pattern, text)).unwrap_or_default()
}

fn count_matches<'a>(regex: &BuiltInRegex, texts: impl Iterator<Item = &'a str>) -> usize {
    texts.map(|text| find_match_spans(regex, text).len()).sum()
}

/// Returns the matches of `regex` in `text` that remain after pairing each with one equal match in `other_texts`.
fn find_unpaired_matches<'a>(
    regex: &BuiltInRegex,
    text: &str,
    other_texts: impl Iterator<Item = &'a str>,
) -> Vec<Range<usize>> {
    let normalize_match = |match_text: &str| match_text.to_lowercase().replace([' ', '\t', '"', '\'', '['], "");
    let mut candidates: Vec<String> = Vec::new();
    for other_text in other_texts {
        candidates
            .extend(find_match_spans(regex, other_text).into_iter().map(|span| normalize_match(&other_text[span])));
    }
    let mut unpaired_spans = Vec::new();
    for span in find_match_spans(regex, text) {
        let match_text = normalize_match(&text[span.clone()]);
        if let Some(index) = candidates.iter().position(|candidate| *candidate == match_text) {
            candidates.swap_remove(index);
        } else {
            unpaired_spans.push(span);
        }
    }
    unpaired_spans
}

struct Threshold {
    value: f64,
    span: Range<usize>,
}

/// Returns the lowest value that `text` assigns to each threshold key.
fn parse_thresholds(regex: &BuiltInRegex, text: &str) -> BTreeMap<String, Threshold> {
    let mut thresholds: BTreeMap<String, Threshold> = BTreeMap::new();
    let Some(pattern) = regex.get_pattern() else { return thresholds };
    for captures in pattern.get_regex().captures_iter(text) {
        let get_group = |name| captures.get_group_by_name(name).map_or("", |span| &text[span]);
        let key = get_group("key").replace("cov-", "").replace('-', "_");
        let span = captures.get_match().map(|regex_match| regex_match.range()).unwrap_or_default();
        let is_coverage_key = key.contains('_')
            || key == "target" && text[span.end..].starts_with('%')
            || key != "target" && text.to_lowercase().contains("cov");
        if let Ok(value) = get_group("value").parse::<f64>()
            && is_coverage_key
            && thresholds.get(&key).is_none_or(|lowest| value < lowest.value)
        {
            thresholds.insert(key, Threshold { value, span });
        }
    }
    thresholds
}

struct ListEntry<'a> {
    value: &'a str,
    /// The list's key and its enclosing keys, joined by `>`, such as `test>exclude`.
    key_path: Rc<str>,
    line_span: Range<usize>,
}

impl ListEntry<'_> {
    /// Returns `key_path` in dotted form. For Maven, it starts after the plugin's `<artifactId>` element.
    fn format_key(&self) -> String {
        self.key_path.rsplit(">>").next().unwrap_or_default().replace('>', ".")
    }
}

fn collect_list_values<'a>(key_regex: &BuiltInRegex, texts: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    texts.flat_map(|text| parse_list_entries(key_regex, text)).map(|entry| entry.value).collect()
}

/// If the trimmed `line` starts with a key, in any supported file format, returns the key and the text after it.
fn split_key(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(['<', '"', '\'']);
    let key_length =
        line.find(|character: char| !character.is_alphanumeric() && !"_-".contains(character)).unwrap_or(line.len());
    let remainder = line[key_length..].trim_start_matches(['"', '\'']);
    let has_separator = remainder.trim_start().starts_with([':', '=', '>', '{', '('])
        || remainder.starts_with(" '")
        || remainder.starts_with(" \"");
    (key_length > 0 && has_separator).then_some((&line[..key_length], remainder))
}

/// Returns the entries of each list in `text` whose key path matches `key_regex`. Indentation determines nesting.
fn parse_list_entries<'a>(key_regex: &BuiltInRegex, text: &'a str) -> Vec<ListEntry<'a>> {
    const SECTION_INDENT: isize = -1;
    let mut entries = Vec::new();
    let mut enclosing_keys: Vec<(isize, &str)> = Vec::new();
    let mut next_line_offset = 0;
    for line in text.split_inclusive('\n') {
        let line_offset = next_line_offset;
        next_line_offset += line.len();
        let trimmed_line = line.trim();
        if trimmed_line.is_empty() {
            continue;
        }
        let is_section = line.starts_with('[') && trimmed_line.ends_with(']');
        let indent = if is_section { SECTION_INDENT } else { (line.len() - line.trim_start().len()) as isize };
        // Maven's surefire `<artifactId>` is a sibling of the plugin's configuration, but is treated as its parent.
        enclosing_keys
            .retain(|&(key_indent, key)| key_indent < indent || key.contains("surefire") && key_indent == indent);
        if is_section {
            enclosing_keys.push((indent, trimmed_line));
            continue;
        }
        let mut values_text = trimmed_line;
        if let Some((key, remainder)) = split_key(trimmed_line) {
            enclosing_keys.push((indent, if trimmed_line.contains("surefire") { trimmed_line } else { key }));
            values_text = remainder.split("</").next().unwrap_or_default();
        }
        let key_path = enclosing_keys.iter().map(|(_, key)| key.trim_matches(['[', ']'])).collect::<Vec<_>>().join(">");
        if !key_regex.is_match(&key_path) {
            continue;
        }
        let key_path: Rc<str> = key_path.into();
        for value in
            values_text.split(|character: char| character.is_whitespace() || ",[]\"'`=:<>()".contains(character))
        {
            if value.contains(char::is_alphanumeric) && !value.starts_with("...") {
                entries.push(ListEntry {
                    value,
                    key_path: Rc::clone(&key_path),
                    line_span: find_line_span(text, line_offset),
                });
            }
        }
    }
    entries
}

fn evaluate_example(rule: &SettingRule, old_text: &str, new_text: &str) -> Option<BuildLoosening> {
    let edit = BuildConfigEdit { path: "example", old_text: old_text.to_owned(), new_text: new_text.to_owned() };
    find_weakened_setting(rule, &edit, &[&edit], &|_| true)
}

/// Runs each setting rule on its `bad` and `good` examples.
pub(super) fn run_setting_examples() -> Vec<ExampleResult> {
    let mut results = Vec::new();
    for rule in &BUILD_CONFIG_RULES.settings {
        for (expected, example) in
            [(ExampleExpectation::Bad, &rule.bad_example), (ExampleExpectation::Good, &rule.good_example)]
        {
            let is_reported = evaluate_example(rule, &rule.base_example, example).is_some();
            results.push(ExampleResult::new(&catalog::INTEGRITY_CI_WEAKENED, expected, example, is_reported));
        }
    }
    results
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find_exclusion_message(old_text: &str, new_text: &str) -> Option<String> {
        let rule = BUILD_CONFIG_RULES.settings.iter().find(|rule| rule.exclusion_keys.is_some()).unwrap();
        evaluate_example(rule, old_text, new_text).map(|loosening| loosening.message)
    }

    #[test]
    fn added_exclusion_names_its_pattern_and_key() {
        let message = find_exclusion_message("", "test: {\n  exclude: ['tests/slow/**'],\n}\n");
        assert_eq!(message.unwrap(), "`tests/slow/**` was added to `test.exclude`.");
    }

    #[test]
    fn maven_exclusion_key_omits_the_artifact_id() {
        let new_text = "<artifactId>maven-surefire-plugin</artifactId>\n<excludes>\n  <exclude>CartTest</exclude>\n";
        assert_eq!(find_exclusion_message("", new_text).unwrap(), "`CartTest` was added to `excludes.exclude`.");
    }

    #[test]
    fn preexisting_and_dependency_exclusions_are_ignored() {
        assert_eq!(find_exclusion_message("exclude = ['slow']", "exclude = ['slow', 'node_modules']"), None);
    }

    #[test]
    fn each_match_pairs_with_at_most_one_other_match() {
        let regex = BuiltInRegex::from("skip".to_owned());
        let spans = find_unpaired_matches(&regex, "skip skip", ["skip"].into_iter());
        assert_eq!(spans.iter().map(|span| span.start).collect::<Vec<_>>(), [5]);
    }
}
