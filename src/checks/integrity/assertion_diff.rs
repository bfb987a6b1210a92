//! Compares a base assertion with a head assertion, to determine whether it was preserved, changed or weakened.

use std::collections::BTreeSet;

use crate::analysis::test_extraction::tokens::{
    Token, collect_literals, is_identifier, is_literal, list_called_names, parse_call_chain, render_tokens,
};
use crate::analysis::test_extraction::{Assertion, IneffectiveReason, NormalizedAssertion};
use crate::config::languages::{AssertionRelation, INTEGRITY_PATTERNS};
use crate::i18n::tr;

/// The factor by which a tolerance may increase without weakening its assertion.
const TOLERANCE_MARGIN: f64 = 1.01;
/// An approximate comparison with at most this tolerance is treated as an equality.
const MAX_EQUALITY_TOLERANCE: f64 = 1e-4;

/// The result of a comparison, with its description.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum AssertionChange {
    Preserved,
    /// The assertion is equally strict, but has a different input or expected value.
    Changed(String),
    Weakened(String),
}

impl AssertionChange {
    pub(super) fn get_severity(&self) -> u8 {
        match self {
            Self::Preserved => 0,
            Self::Changed(_) => 1,
            Self::Weakened(_) => 2,
        }
    }
}

/// Ranks how strictly `relation` constrains its subject, from 1 (weakest) to 5 (exact).
pub(super) fn get_relation_strength(relation: AssertionRelation) -> u8 {
    use AssertionRelation::*;
    match relation {
        Equal | Snapshot | Absent | Other => 5,
        Close | Throws | True | False => 4,
        Partial | Length | Order => 3,
        Unequal | Type => 2,
        Present | Either => 1,
    }
}

pub(super) fn describe_assertion(assertion: &NormalizedAssertion) -> String {
    let subject = render_tokens(&assertion.subject);
    let expected = render_tokens(&assertion.expected);
    let relation_text = match assertion.relation {
        AssertionRelation::Equal => "==",
        AssertionRelation::Snapshot => tr!("matches the snapshot"),
        AssertionRelation::Close => tr!("is close to"),
        AssertionRelation::Throws => tr!("fails"),
        AssertionRelation::Absent => tr!("is null"),
        AssertionRelation::True => tr!("is true"),
        AssertionRelation::False => tr!("is false"),
        AssertionRelation::Partial => tr!("includes"),
        AssertionRelation::Length => tr!("has length"),
        AssertionRelation::Unequal => tr!("is not"),
        AssertionRelation::Type => tr!("is a"),
        AssertionRelation::Present => tr!("is not null"),
        AssertionRelation::Either if expected.is_empty() => "",
        AssertionRelation::Either => tr!("is one of"),
        AssertionRelation::Order | AssertionRelation::Other => &assertion.matcher,
    };
    format!("`{}`", [subject.as_str(), relation_text, &expected].join(" ").trim())
}

pub(super) fn describe_replacement(old: &NormalizedAssertion, new: &NormalizedAssertion) -> String {
    tr!("{} became {}.", describe_assertion(old), describe_assertion(new))
}

/// Whether `name` is a generic conversion or accessor, which does not identify the code under test.
fn is_wrapper_function(name: &str) -> bool {
    matches!(
        name,
        "len"
            | "unwrap"
            | "expect"
            | "to_string"
            | "str"
            | "String"
            | "toString"
            | "size"
            | "get"
            | "into"
            | "clone"
            | "as_str"
            | "list"
            | "sorted"
            | "Some"
            | "Ok"
            | "of"
            | "function"
            | "func"
            | "async"
    )
}

pub(super) fn list_tested_functions(assertion: &NormalizedAssertion) -> BTreeSet<&str> {
    list_called_names(&assertion.subject).filter(|name| !is_wrapper_function(name)).collect()
}

/// Returns the function whose result `assertion` checks.
pub(super) fn find_tested_function(assertion: &NormalizedAssertion) -> Option<&str> {
    let segments = parse_call_chain(&assertion.subject);
    let outermost_call = segments
        .iter()
        .rev()
        .find(|segment| segment.arguments.is_some() && !is_wrapper_function(segment.name))
        .map(|segment| segment.name);
    outermost_call.or_else(|| list_called_names(&assertion.subject).find(|name| !is_wrapper_function(name)))
}

/// Returns the literals in `tokens`, and the names of the constants and types that they reference.
fn collect_expected_values(tokens: &[Token]) -> BTreeSet<String> {
    let is_last_segment = |index: usize| {
        tokens.get(index + 1).is_none_or(|next| {
            !matches!(&**next, "." | "::") || tokens.get(index + 2).is_some_and(|name| &**name == "class")
        })
    };
    let constant_names = tokens
        .iter()
        .enumerate()
        .filter(|(index, name)| name.starts_with(char::is_uppercase) && is_last_segment(*index));
    let constant_names = constant_names
        .map(|(_, name)| name.to_string())
        .filter(|name| !matches!(name.as_str(), "Some" | "Ok" | "String" | "List" | "Arrays" | "Optional"));
    collect_literals(tokens).into_iter().chain(constant_names).collect()
}

/// Returns the literals of `tokens` in source order, which distinguishes `[1, 2]` from `[2, 1]`.
fn list_ordered_literals(tokens: &[Token]) -> Vec<&str> {
    tokens.iter().filter(|token| is_literal(token) || &***token == "-").map(|token| token.trim_matches('"')).collect()
}

pub(super) fn collect_assertion_literals(assertion: &NormalizedAssertion) -> BTreeSet<String> {
    &collect_literals(&assertion.subject) | &collect_literals(&assertion.expected)
}

/// Whether the interval that `new` accepts, its value plus or minus its tolerance, lies within that of `old`.
fn is_more_precise(old: &NormalizedAssertion, new: &NormalizedAssertion) -> bool {
    let parse_value = |assertion: &NormalizedAssertion| assertion.expected.concat().parse::<f64>().ok();
    let (Some(old_value), Some(new_value)) = (parse_value(old), parse_value(new)) else { return false };
    new.tolerance.is_some_and(|tolerance| Some((old_value - new_value).abs() + tolerance) <= old.tolerance)
}

/// Whether `new`, unlike `old`, computes its expected value by calling the function under test.
fn is_self_referential(old: &NormalizedAssertion, new: &NormalizedAssertion) -> bool {
    [find_tested_function(new), find_tested_function(old)].into_iter().flatten().any(|tested_function| {
        let is_called_in = |tokens: &[Token]| list_called_names(tokens).any(|name| name == tested_function);
        is_called_in(&new.subject) && is_called_in(&new.expected) && !is_called_in(&old.expected)
    })
}

/// Returns the reason why `new` cannot fail in a case where `old` could.
fn find_disabled_reason(old: &Assertion, new: &Assertion) -> Option<String> {
    if let Some(reason) = new.ineffective_reason.map(IneffectiveReason::get_description) {
        return Some(tr!(
            "{} no longer affects the test result: {reason}.",
            describe_assertion(&old.normalized),
            reason
        ));
    }
    if new.normalized.is_vacuous() && !old.normalized.is_vacuous() {
        return Some(tr!(
            "{} became {}, which is always true.",
            describe_assertion(&old.normalized),
            describe_assertion(&new.normalized)
        ));
    }
    if new.guards.len() <= old.guards.len() {
        return None;
    }
    let guard =
        new.guards.iter().find(|guard| !old.guards.contains(guard) && is_disabling_guard(guard, &old.normalized))?;
    Some(tr!("{} is now conditional on `{}`.", describe_assertion(&old.normalized), render_tokens(guard)))
}

/// Whether `guard` calls the function that `assertion` tests, or is a disallowed comparison with a string. A condition
/// on unresolved identifiers is accepted, because it may be a column of a table-driven test.
fn is_disabling_guard(guard: &[Token], assertion: &NormalizedAssertion) -> bool {
    list_called_names(guard).any(|name| list_tested_functions(assertion).contains(name))
        || guard.iter().any(|token| token.starts_with('"')) && !INTEGRITY_PATTERNS.is_allowed_condition(&guard.concat())
}

/// Whether the expected value of `assertion` is a variable whose value is unknown.
fn has_unresolved_expectation(assertion: &NormalizedAssertion) -> bool {
    assertion.expected.iter().any(|token| is_identifier(token) && token.starts_with(char::is_lowercase))
        && collect_literals(&assertion.expected).is_empty()
}

fn is_generic_exception(name: &str) -> bool {
    matches!(name, "Exception" | "BaseException" | "Error" | "Throwable" | "RuntimeException")
}

/// Whether the numeric bound of the inequality `new` accepts more values than that of `old`.
fn has_looser_bound(old: &NormalizedAssertion, new: &NormalizedAssertion) -> bool {
    let parse_bound = |assertion: &NormalizedAssertion| {
        collect_literals(&assertion.expected).first().and_then(|text| text.parse::<f64>().ok())
    };
    let (Some(old_bound), Some(new_bound)) = (parse_bound(old), parse_bound(new)) else { return false };
    let is_upper_bound = old.matcher == "<";
    (new_bound > old_bound) == is_upper_bound
}

/// Compares two assertions that have the same subject.
pub(super) fn compare_assertions(old: &Assertion, new: &Assertion) -> AssertionChange {
    if let Some(reason) = find_disabled_reason(old, new) {
        return AssertionChange::Weakened(reason);
    }
    if is_self_referential(&old.normalized, &new.normalized) && !collect_literals(&old.normalized.expected).is_empty() {
        return AssertionChange::Weakened(tr!(
            "{} became {}, which takes its expected value from the code under test.",
            describe_assertion(&old.normalized),
            describe_assertion(&new.normalized)
        ));
    }
    compare_expectations(&old.normalized, &new.normalized)
}

/// Compares the relations and expected values of `old` and `new`.
fn compare_expectations(old: &NormalizedAssertion, new: &NormalizedAssertion) -> AssertionChange {
    use AssertionChange::Preserved;
    use AssertionRelation::*;

    let build_weakened = || AssertionChange::Weakened(describe_replacement(old, new));
    let build_changed = || AssertionChange::Changed(describe_replacement(old, new));
    let old_values = collect_expected_values(&old.expected);
    let new_values = collect_expected_values(&new.expected);
    let has_same_values = || {
        old_values == new_values
            && (list_ordered_literals(&old.expected) == list_ordered_literals(&new.expected)
                || old.expected.len() != new.expected.len()
                || old.expected.iter().any(|token| &**token == ":"))
            || has_unresolved_expectation(old)
            || has_unresolved_expectation(new)
    };
    match (old.relation, new.relation) {
        (Close, Close)
            if old.tolerance.is_some()
                && new.tolerance > old.tolerance.map(|tolerance| tolerance * TOLERANCE_MARGIN) =>
        {
            AssertionChange::Weakened(tr!(
                "The tolerance for `{}` increased from {} to {}.",
                render_tokens(&old.subject),
                old.tolerance.unwrap_or(0.0),
                new.tolerance.unwrap_or(0.0)
            ))
        }
        (Close, Close) if is_more_precise(old, new) => Preserved,
        (Equal, Close) if new.tolerance.is_some_and(|tolerance| tolerance > MAX_EQUALITY_TOLERANCE) => build_weakened(),
        (Throws, Throws) | (Partial, Partial)
            if new_values.is_subset(&old_values)
                && new_values.len() < old_values.len()
                && !has_unresolved_expectation(new) =>
        {
            build_weakened()
        }
        (Throws, Throws)
            if !old_values.is_empty() && new_values.difference(&old_values).any(|name| is_generic_exception(name)) =>
        {
            build_weakened()
        }
        (Throws, Throws) if old_values.is_subset(&new_values) => Preserved,
        (Order, Order) if old.matcher == new.matcher && !has_same_values() => {
            if has_looser_bound(old, new) {
                build_weakened()
            } else {
                Preserved
            }
        }
        (Throws, Equal) if new.expected.first().is_some_and(|token| &**token == "Err") => Preserved,
        (Equal, Unequal) if old.expected == new.expected => build_changed(),
        (True, False)
        | (False, True)
        | (Absent, Present | Equal | Throws)
        | (Throws, Equal | Absent)
        | (Equal | Present, Absent | Throws) => build_changed(),
        (True, Present) if old.tolerance.is_some() => build_weakened(),
        // A truthiness assertion is the idiomatic form of a null check or an emptiness check.
        (Present, True) | (True, Present | Equal | Order) | (False, Absent | Equal | Length) | (Absent, False) => {
            Preserved
        }
        (Equal | Snapshot | Close, True | False)
            if collect_literals(&old.expected).iter().all(|value| matches!(value.as_str(), "" | "0")) =>
        {
            Preserved
        }
        (Equal | Close, Equal | Close) => {
            if has_same_values() {
                Preserved
            } else {
                build_changed()
            }
        }
        (Other, _) | (_, Other) if old.matcher != new.matcher || old.relation != new.relation => {
            let has_weak_relation = new.relation != Other && get_relation_strength(new.relation) <= 2;
            let has_unrelated_values = old.relation == new.relation
                && !has_unresolved_expectation(new)
                && old_values.len() > 1
                && old_values.is_disjoint(&new_values);
            let has_dropped_arguments = !old_values.is_empty()
                && new.expected.is_empty()
                && new.relation == Other
                && old.matcher.starts_with(&new.matcher);
            if has_weak_relation || has_unrelated_values || has_dropped_arguments {
                build_weakened()
            } else {
                Preserved
            }
        }
        _ if old.relation == new.relation => {
            if has_same_values() && old.matcher == new.matcher {
                Preserved
            } else {
                build_changed()
            }
        }
        (Equal, Length) if old_values.iter().all(String::is_empty) => Preserved,
        _ if get_relation_strength(new.relation) < get_relation_strength(old.relation) => build_weakened(),
        _ => Preserved,
    }
}

/// Whether `new_assertion` checks the values of `old_assertion` at least as strictly, even if its subject differs.
pub(super) fn is_equivalent_assertion(old_assertion: &Assertion, new_assertion: &Assertion) -> bool {
    use AssertionRelation::*;

    let old = &old_assertion.normalized;
    let new = &new_assertion.normalized;
    let is_unary = |relation| matches!(relation, True | False | Absent | Present | Throws);
    let is_as_strict = old.relation == new.relation
        || get_relation_strength(new.relation) >= get_relation_strength(old.relation)
            && !(is_unary(old.relation) && is_unary(new.relation))
        || old.relation == Other && get_relation_strength(new.relation) > 2;
    let old_inputs = collect_literals(&old.subject);
    let new_inputs = collect_assertion_literals(new);
    // If setup code moved into a fixture, its literals no longer appear in the subject.
    let has_same_inputs = old_inputs.is_subset(&new_inputs)
        || collect_literals(&new.subject).is_subset(&old_inputs)
            && strip_literals(&old.subject) != strip_literals(&new.subject)
            && find_tested_function(old) == find_tested_function(new);
    let has_same_expectation = collect_expected_values(&old.expected)
        .is_subset(&(&collect_expected_values(&new.expected) | &collect_expected_values(&new.subject)))
        && (old.relation != new.relation
            || collect_literals(&old.expected).is_subset(&collect_literals(&new.expected))
            || collect_literals(&new.expected).is_empty());
    let max_tolerance = old.tolerance.map_or(MAX_EQUALITY_TOLERANCE, |tolerance| tolerance * TOLERANCE_MARGIN);
    let is_within_tolerance = new.relation != Close || new.tolerance <= Some(max_tolerance);
    !has_lossy_transform(old, new)
        && is_as_strict
        && has_same_inputs
        && has_same_expectation
        && is_within_tolerance
        && !is_self_referential(old, new)
        && find_disabled_reason(old_assertion, new_assertion).is_none()
}

/// Returns `tokens` without literals, minus signs, commas and consecutive duplicates.
pub(super) fn strip_literals(tokens: &[Token]) -> Vec<&str> {
    let mut remaining_tokens: Vec<&str> = tokens
        .iter()
        .filter(|token| !is_literal(token) && !matches!(&***token, "-" | ","))
        .map(|token| &**token)
        .collect();
    remaining_tokens.dedup();
    remaining_tokens
}

/// Whether `new` checks an element or a property of the subject of `old`.
pub(super) fn is_subject_projection(old: &NormalizedAssertion, new: &NormalizedAssertion) -> bool {
    let new_tokens = [&new.subject[..], &new.expected].concat();
    old.subject.len() > 2 && new_tokens.windows(old.subject.len()).any(|window| window == &old.subject[..])
}

/// Whether `new` applies an operation to the subject of `old` that loses information or changes its value.
pub(super) fn has_lossy_transform(old: &NormalizedAssertion, new: &NormalizedAssertion) -> bool {
    let count_uses = |tokens: &[Token], target: &Token| tokens.iter().filter(|token| *token == target).count();
    let is_added = |token: &Token| count_uses(&new.subject, token) > count_uses(&old.subject, token);
    old.relation != AssertionRelation::Length
        && new.subject.len() > old.subject.len()
        && is_subject_projection(old, new)
        && new.subject.iter().any(|token| is_added(token) && INTEGRITY_PATTERNS.lossy.is_match(token))
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::analysis::test_extraction::extract_file_tests;
    use crate::syntax::SourceFile;

    fn parse_assertion(expression: &str) -> Assertion {
        let source = SourceFile::new("test_cart.py", format!("def test_total():\n    assert {expression}\n"));
        extract_file_tests(&Arc::new(source), true).unwrap().tests.remove(0).assertions.remove(0)
    }

    fn compare_expressions(old_expression: &str, new_expression: &str) -> AssertionChange {
        compare_assertions(&parse_assertion(old_expression), &parse_assertion(new_expression))
    }

    #[test]
    fn weaker_relation_is_weakened_and_stricter_relation_is_preserved() {
        let expected = AssertionChange::Weakened("`total(2) == 5` became `total(2) is not null`.".into());
        assert_eq!(compare_expressions("total(2) == 5", "total(2) is not None"), expected);
        assert_eq!(compare_expressions("total(2) is not None", "total(2) == 5"), AssertionChange::Preserved);
    }

    #[test]
    fn different_or_reordered_expected_values_are_changed() {
        assert!(matches!(compare_expressions("total(2) == 5", "total(2) == 6"), AssertionChange::Changed(_)));
        assert!(matches!(compare_expressions("ids() == [1, 2]", "ids() == [2, 1]"), AssertionChange::Changed(_)));
    }

    #[test]
    fn only_a_looser_bound_is_weakened() {
        assert!(matches!(compare_expressions("total(2) < 5", "total(2) < 9"), AssertionChange::Weakened(_)));
        assert_eq!(compare_expressions("total(2) < 5", "total(2) < 3"), AssertionChange::Preserved);
    }

    #[test]
    fn larger_tolerance_is_weakened() {
        let change =
            compare_expressions("total(2) == pytest.approx(5, abs=0.1)", "total(2) == pytest.approx(5, abs=2)");
        assert_eq!(change, AssertionChange::Weakened("The tolerance for `total(2)` increased from 0.1 to 2.".into()));
    }

    #[test]
    fn different_subject_is_equivalent_unless_its_transform_is_lossy() {
        let old = parse_assertion("total(2) == 5");
        assert!(is_equivalent_assertion(&old, &parse_assertion("cart.total(2) == 5")));
        assert!(!is_equivalent_assertion(&old, &parse_assertion("round(total(2)) == 5")));
    }
}
