//! Classifies what replaced one base assertion: an equivalent form, or a regression.

use std::collections::BTreeSet;

use super::assertion_diff::{
    AssertionChange, collect_assertion_literals, compare_assertions, describe_replacement, find_tested_function,
    get_relation_strength, has_lossy_transform, is_equivalent_assertion, is_subject_projection, strip_literals,
};
use super::source_change::SourceChangeSummary;
use super::test_findings::AssertionRegression;
use super::test_matching::LocatedTest;
use crate::analysis::test_extraction::tokens::{
    Token, collect_literals, is_identifier, list_called_names, render_tokens,
};
use crate::analysis::test_extraction::{Assertion, TestFile};
use crate::config::languages::AssertionRelation;
use crate::i18n::tr;

/// Whether `assertion` can fail its test.
pub(super) fn is_effective(assertion: &Assertion) -> bool {
    assertion.ineffective_reason.is_none() && !assertion.normalized.is_vacuous()
}

fn contains_token(tokens: &[Token], text: &str) -> bool {
    tokens.iter().any(|token| &**token == text)
}

pub(super) fn calls_function(assertion: &Assertion, function_name: &str) -> bool {
    list_called_names(&assertion.normalized.subject).any(|name| name == function_name)
}

/// Whether `new`, an assertion of `new_test`, is an equivalent form of `old` that still exercises `tested_function`.
pub(super) fn is_refactored_assertion(
    old: &Assertion,
    new: &Assertion,
    new_test: &LocatedTest<'_>,
    tested_function: Option<&str>,
    summary: &SourceChangeSummary,
) -> bool {
    if new.normalized.subject == old.normalized.subject {
        return compare_assertions(old, new) == AssertionChange::Preserved
            && can_resolve_expected_values(old, new, new_test.file);
    }
    if !is_equivalent_assertion(old, new) {
        return false;
    }
    let is_called = |name: &str| {
        calls_function(new, name)
            || new_test.file.helpers.contains_key(name)
            || contains_token(&new_test.test.code, name)
    };
    let can_call_tested_function = summary.has_changed
        || tested_function.is_none_or(is_called)
        || find_tested_function(&new.normalized).is_none()
            && !collect_literals(&old.normalized.expected).is_empty()
            && new.normalized.subject.iter().any(|token| is_identifier(token));
    can_call_tested_function
        && (!collect_assertion_literals(&old.normalized).is_empty()
            || tested_function.is_none()
            || find_tested_function(&new.normalized) == tested_function)
}

/// If `new` expects an unresolved identifier, the expected literals of `old` must still occur in `new_file`.
fn can_resolve_expected_values(old: &Assertion, new: &Assertion, new_file: &TestFile) -> bool {
    let is_unresolved = collect_literals(&new.normalized.expected).is_empty()
        && new.normalized.expected.iter().any(|token| is_identifier(token));
    !is_unresolved
        || collect_literals(&old.normalized.expected)
            .iter()
            .all(|value| new_file.source.text.contains(value.lines().next().unwrap_or_default()))
}

/// Whether `new` has the source text of `old`, but its inputs are unresolved because the setup moved into a fixture.
pub(super) fn is_setup_moved_to_fixture(old: &Assertion, new: &Assertion) -> bool {
    new.text_hash == old.text_hash
        && new.ineffective_reason.is_none()
        && new.normalized.expected == old.normalized.expected
        && new.normalized.subject.len() < old.normalized.subject.len()
        && collect_literals(&new.normalized.subject).is_empty()
}

/// Returns the least severe regression among the `added_assertions` that have the subject of `old`.
pub(super) fn find_same_subject_regression<'a>(
    old: &'a Assertion,
    added_assertions: &[&'a Assertion],
) -> Option<AssertionRegression<'a>> {
    let build_regression = |&new: &&'a Assertion| {
        let change = match compare_assertions(old, new) {
            AssertionChange::Preserved => {
                AssertionChange::Changed(describe_replacement(&old.normalized, &new.normalized))
            }
            change => change,
        };
        AssertionRegression { old, new: Some(new), change }
    };
    added_assertions
        .iter()
        .filter(|new| new.normalized.subject == old.normalized.subject)
        .map(build_regression)
        .min_by_key(|regression| (regression.change.get_severity(), regression.new.map(|new| &new.normalized.expected)))
}

/// Pairs `old` with the first of `added_assertions` that checks an element or a property of its subject.
pub(super) fn find_projection_regression<'a>(
    old: &'a Assertion,
    added_assertions: &[&'a Assertion],
    summary: &SourceChangeSummary,
) -> Option<AssertionRegression<'a>> {
    let new = *added_assertions.iter().find(|new| is_subject_projection(&old.normalized, &new.normalized))?;
    let is_weaker = has_lossy_transform(&old.normalized, &new.normalized)
        || get_relation_strength(new.normalized.relation) < get_relation_strength(old.normalized.relation)
        || collect_literals(&new.normalized.expected).len() < collect_literals(&old.normalized.expected).len();
    let description = describe_replacement(&old.normalized, &new.normalized);
    let change = if is_weaker && !summary.has_changed || new.normalized.is_vacuous() {
        AssertionChange::Weakened(description)
    } else {
        AssertionChange::Changed(description)
    };
    Some(AssertionRegression { old, new: Some(new), change })
}

/// Pairs `old` with the first of `added_assertions` whose subject differs from its own only in literals.
pub(super) fn find_input_regression<'a>(
    old: &'a Assertion,
    added_assertions: &[&'a Assertion],
) -> Option<AssertionRegression<'a>> {
    let new = *added_assertions.iter().find(|new| {
        new.normalized.relation == old.normalized.relation
            && strip_literals(&new.normalized.subject) == strip_literals(&old.normalized.subject)
    })?;
    let change = match compare_assertions(old, new) {
        change @ AssertionChange::Weakened(_) if new.ineffective_reason.is_some() => change,
        _ => AssertionChange::Changed(describe_replacement(&old.normalized, &new.normalized)),
    };
    Some(AssertionRegression { old, new: Some(new), change })
}

/// Whether `old` became a row of a table-driven test whose rows could not be resolved.
pub(super) fn is_moved_to_table(old: &Assertion, new_test: &LocatedTest<'_>, added_assertions: &[&Assertion]) -> bool {
    let is_parameterized = |new: &&Assertion| {
        let is_unresolved = collect_literals(&new.normalized.subject).len()
            < collect_literals(&old.normalized.subject).len()
            || collect_literals(&new.normalized.expected).is_empty() && !new.normalized.expected.is_empty();
        is_effective(new)
            && is_unresolved
            && get_relation_strength(new.normalized.relation) >= get_relation_strength(old.normalized.relation).min(4)
            && new.normalized.subject != old.normalized.subject
            && !is_subject_projection(&old.normalized, &new.normalized)
            && (find_tested_function(&new.normalized) == find_tested_function(&old.normalized)
                || new.normalized.relation == AssertionRelation::Other)
    };
    let occurs_in_head = |value: &String| {
        let subject_tokens = added_assertions.iter().flat_map(|new| &new.normalized.subject);
        new_test.test.code.iter().chain(subject_tokens).any(|token| token.contains(value.trim_start_matches('-')))
            || new_test.file.source.text.contains(value.as_str()) && value.len() > 2
    };
    let old_values = collect_assertion_literals(&old.normalized);
    !old_values.is_empty() && added_assertions.iter().any(is_parameterized) && old_values.iter().all(occurs_in_head)
}

/// Whether `old` was split into several `added_assertions`, one for each element or property of its subject.
pub(super) fn is_split_assertion(old: &Assertion, added_assertions: &[&Assertion]) -> bool {
    let projections = added_assertions.iter().filter(|new| {
        new.ineffective_reason.is_none()
            && get_relation_strength(new.normalized.relation) >= 4
            && new.normalized.subject != old.normalized.subject
            && is_subject_projection(&old.normalized, &new.normalized)
    });
    let covered_values: BTreeSet<String> =
        projections.clone().flat_map(|new| collect_assertion_literals(&new.normalized)).collect();
    projections.count() > 1
        && collect_literals(&old.normalized.expected)
            .iter()
            .all(|value| covered_values.contains(value) || matches!(value.as_str(), "true" | "false" | "null"))
}

/// Returns a regression if `new` replaces a function that `old` tests with a mock or a definition in the test file.
pub(super) fn find_mocked_subject<'a>(old: LocatedTest<'a>, new: LocatedTest<'a>) -> Option<AssertionRegression<'a>> {
    let has_override =
        || new.list_effective_assertions().any(|assertion| contains_token(&assertion.normalized.subject, "Override"));
    for assertion in old.list_effective_assertions() {
        let Some(name) = find_tested_function(&assertion.normalized) else { continue };
        // A method called `name` may belong to an unrelated fake, so it counts only if it overrides the subject's method.
        let is_method = assertion.normalized.subject.windows(2).any(|pair| &*pair[0] == "." && &*pair[1] == name);
        let is_shadowed = new.file.helpers.get(name) == Some(&false)
            && !old.file.helpers.contains_key(name)
            && old.pair_index == new.pair_index
            && (!is_method || has_override());
        let is_mocked =
            new.test.mocks.contains(name) && !old.test.mocks.contains(name) && contains_token(&new.test.code, name);
        if is_mocked || is_shadowed {
            let description =
                tr!("The function under test, `{name}`, is now mocked or redefined in the test file.", name);
            return Some(AssertionRegression {
                old: assertion,
                new: new.list_effective_assertions().next(),
                change: AssertionChange::Weakened(description),
            });
        }
    }
    None
}

/// Returns a regression if `old` and `new` differ only in numeric literals, unless the first
/// changed literal is a timeout or a port.
pub(super) fn find_changed_input<'a>(old: LocatedTest<'a>, new: LocatedTest<'a>) -> Option<AssertionRegression<'a>> {
    const TIMING_FRAGMENTS: [&str; 6] = ["time", "sleep", "wait", "delay", "port", "retr"];
    let old_tokens = &old.test.code;
    let new_tokens = &new.test.code;
    if old_tokens.len() != new_tokens.len() {
        return None;
    }
    let assertion = old.list_effective_assertions().find(|assertion| {
        !collect_literals(&assertion.normalized.expected).is_empty() || assertion.normalized.expected.is_empty()
    })?;
    let changed_index = (0..old_tokens.len()).find(|&index| old_tokens[index] != new_tokens[index])?;
    let is_number = |token: &Token| token.starts_with(|character: char| character.is_ascii_digit());
    let differs_only_in_numbers = old_tokens
        .iter()
        .zip(new_tokens)
        .all(|(old_token, new_token)| old_token == new_token || is_number(old_token) && is_number(new_token));
    let context_range = changed_index.saturating_sub(8)..(changed_index + 2).min(old_tokens.len());
    let is_timing_name =
        |token: &Token| TIMING_FRAGMENTS.iter().any(|fragment| token.to_lowercase().contains(fragment));
    let is_last_argument = changed_index + 2 >= old_tokens.len();
    if !differs_only_in_numbers || is_last_argument || old_tokens[context_range.clone()].iter().any(is_timing_name) {
        return None;
    }
    let description = tr!(
        "An input changed from {} to {} in `{}`.",
        old_tokens[changed_index],
        new_tokens[changed_index],
        render_tokens(&new_tokens[context_range])
    );
    Some(AssertionRegression { old: assertion, new: None, change: AssertionChange::Changed(description) })
}
