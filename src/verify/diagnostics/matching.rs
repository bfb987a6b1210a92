//! Pairs the diagnostics of the head with those of the base. Each diagnostic is in at most one pair.

use std::collections::{HashMap, VecDeque};
use std::hash::Hash;

use super::line_map::{LinePosition, LocatedDiagnostic};

const MIN_LINE_SIMILARITY: f64 = 0.6;

/// Returns, for each of `head`, whether `base` has the same diagnostic.
pub(super) fn match_diagnostics<'a>(head: &[LocatedDiagnostic<'a>], base: &[LocatedDiagnostic<'a>]) -> Vec<bool> {
    let mut matcher =
        DiagnosticMatcher { head, base, head_matches: vec![false; head.len()], base_matches: vec![false; base.len()] };
    let is_unchanged = |item: &LocatedDiagnostic<'_>| matches!(item.position, LinePosition::Unchanged(_));
    let get_identity = |item: &LocatedDiagnostic<'a>| {
        (item.diagnostic.kind, item.diagnostic.code.as_deref(), remove_numbers(&item.diagnostic.message))
    };

    // Unchanged lines are paired first, so that of two equal diagnostics the one on a changed line is new.
    matcher.match_by_key(|item| {
        is_unchanged(item).then(|| (item.path, item.position, item.diagnostic.column, get_identity(item)))
    });
    matcher.match_by_key(|item| is_unchanged(item).then(|| (item.path, item.position, get_identity(item))));
    // The line was reformatted or moved.
    matcher.match_by_key(|item| (!item.content.is_empty()).then(|| (item.path, item.content, get_identity(item))));
    matcher.match_by_key(|item| {
        matches!(item.position, LinePosition::Edited(_)).then(|| (item.path, item.position, get_identity(item)))
    });
    // The line was both moved and edited, or the linter now reports the same problem at another line.
    matcher.match_by_predicate(
        |item| Some((item.path, get_identity(item))),
        |head_item, base_item| {
            is_unchanged(head_item) && is_unchanged(base_item)
                || has_similar_content(head_item.content, base_item.content)
        },
    );
    // The line was moved to another file.
    matcher.match_by_key(|item| {
        (!is_unchanged(item) && !item.content.is_empty()).then(|| (item.content, get_identity(item)))
    });
    // The message quotes a name or a type that was changed elsewhere.
    matcher.match_by_key(|item| {
        let diagnostic = item.diagnostic;
        let key = (item.path?, item.position, diagnostic.column?, diagnostic.kind, diagnostic.code.as_deref()?);
        matches!(item.position, LinePosition::Unchanged(Some(_))).then_some(key)
    });
    matcher.head_matches
}

struct DiagnosticMatcher<'m, 'a> {
    head: &'m [LocatedDiagnostic<'a>],
    base: &'m [LocatedDiagnostic<'a>],
    head_matches: Vec<bool>,
    base_matches: Vec<bool>,
}

impl<'a> DiagnosticMatcher<'_, 'a> {
    fn match_by_key<K: Eq + Hash>(&mut self, get_key: impl Fn(&LocatedDiagnostic<'a>) -> Option<K>) {
        self.match_by_predicate(get_key, |_, _| true);
    }

    /// Pairs unmatched diagnostics that have the same key and satisfy `is_pair`, in the order of the output.
    fn match_by_predicate<K: Eq + Hash>(
        &mut self,
        get_key: impl Fn(&LocatedDiagnostic<'a>) -> Option<K>,
        is_pair: impl Fn(&LocatedDiagnostic<'a>, &LocatedDiagnostic<'a>) -> bool,
    ) {
        let mut base_indices: HashMap<K, VecDeque<usize>> = HashMap::new();
        for (index, item) in self.base.iter().enumerate() {
            if !self.base_matches[index]
                && let Some(key) = get_key(item)
            {
                base_indices.entry(key).or_default().push_back(index);
            }
        }
        for (item, is_matched) in self.head.iter().zip(&mut self.head_matches) {
            if !*is_matched
                && let Some(candidates) = get_key(item).and_then(|key| base_indices.get_mut(&key))
                && let Some(candidate_index) = candidates.iter().position(|index| is_pair(item, &self.base[*index]))
                && let Some(base_index) = candidates.remove(candidate_index)
            {
                *is_matched = true;
                self.base_matches[base_index] = true;
            }
        }
    }
}

/// Whether one line may be an edit of the other, or a part of it after a formatter wrapped it.
fn has_similar_content(left: &str, right: &str) -> bool {
    !left.is_empty()
        && !right.is_empty()
        && (left.contains(right) || right.contains(left) || strsim::sorensen_dice(left, right) >= MIN_LINE_SIMILARITY)
}

/// Removes line numbers, lengths and counts from `message`. Digits in an identifier remain.
fn remove_numbers(message: &str) -> String {
    let is_separator = |character: char| !character.is_alphanumeric() && character != '_';
    let tokens = message.split_inclusive(is_separator);
    tokens.map(|token| token.trim_start_matches(|character: char| character.is_ascii_digit())).collect()
}

#[cfg(test)]
mod tests {
    use super::super::line_map::ChangeLineMaps;
    use super::*;
    use crate::state::LintDiagnostic;

    /// Reports each line of `text` that contains `eval`.
    fn lint_text(path: &str, text: &str) -> Vec<LintDiagnostic> {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| line.contains("eval"));
        let build_diagnostic = |(number, _)| LintDiagnostic {
            path: Some(path.to_owned()),
            line: Some(number),
            message: format!("eval on line {number}"),
            ..LintDiagnostic::default()
        };
        lines.map(build_diagnostic).collect()
    }

    fn list_new_lines(maps: &ChangeLineMaps, base: &[LintDiagnostic], head: &[LintDiagnostic]) -> Vec<usize> {
        let matches = match_diagnostics(&maps.head.locate_diagnostics(head), &maps.base.locate_diagnostics(base));
        head.iter().zip(matches).filter(|(_, is_matched)| !is_matched).filter_map(|(item, _)| item.line).collect()
    }

    /// Compares two versions of a file that is also renamed.
    fn compare_texts(base_text: &str, head_text: &str) -> Vec<usize> {
        let mut maps = ChangeLineMaps::default();
        maps.insert_file(Some(("old.py", base_text)), Some(("new.py", head_text)));
        list_new_lines(&maps, &lint_text("old.py", base_text), &lint_text("new.py", head_text))
    }

    #[test]
    fn shifted_reformatted_and_moved_lines_are_preexisting() {
        for head_text in ["new\neval('a', b)\nx\ny\nz", "eval(\n  \"a\",\n  b,\n)\nx\ny\nz", "x\ny\nz\neval('a', b, c)"]
        {
            assert_eq!(compare_texts("eval('a', b)\nx\ny\nz", head_text), [0; 0], "{head_text}");
        }
    }

    #[test]
    fn duplicate_on_the_changed_line_is_new() {
        assert_eq!(compare_texts("f\neval(a)\ng", "h\neval(a)\nf\neval(a)\ng"), [2]);
        assert_eq!(compare_texts("f\neval(a)\ng", "f\neval(a)\ng\neval(a)"), [4]);
    }

    #[test]
    fn removed_diagnostic_does_not_offset_one_in_other_code() {
        assert_eq!(compare_texts("eval(template)\nx\ny", "x\ny\nresult = eval(request.body)"), [3]);
    }

    #[test]
    fn line_that_moves_to_another_file_is_preexisting() {
        let mut maps = ChangeLineMaps::default();
        maps.insert_file(Some(("a.py", "x\neval(a)")), Some(("a.py", "x")));
        maps.insert_file(None, Some(("b.py", "eval(a)\neval(b)")));
        assert_eq!(
            list_new_lines(&maps, &lint_text("a.py", "x\neval(a)"), &lint_text("b.py", "eval(a)\neval(b)")),
            [2]
        );
    }

    #[test]
    fn digits_in_an_identifier_are_significant() {
        assert_eq!(remove_numbers("Line too long (101 > 88): `row2`"), "Line too long ( > ): `row2`");
    }
}
