//! Compares the base and head versions of the changed tests, to find those that were removed or weakened.

use std::collections::{HashMap, HashSet};

use super::assertion_diff::{
    AssertionChange, describe_assertion, find_tested_function, has_lossy_transform, list_tested_functions,
};
use super::assertion_replacement::{
    calls_function, find_changed_input, find_input_regression, find_mocked_subject, find_projection_regression,
    find_same_subject_regression, is_effective, is_moved_to_table, is_refactored_assertion, is_setup_moved_to_fixture,
    is_split_assertion,
};
use super::source_change::{SourceChange, SourceChangeSummary};
use super::test_findings::{AssertionRegression, build_regression_finding, build_removal_finding, check_vacuous_test};
use super::test_matching::{LocatedTest, MIN_SIMILARITY_PERCENT, collect_token_set, compute_similarity, match_tests};
use crate::analysis::test_extraction::tokens::{Token, collect_literals, list_called_names};
use crate::analysis::test_extraction::{Assertion, TestFile, TestFilePair};
use crate::config::catalog;
use crate::config::languages::AssertionRelation;
use crate::i18n::tr;
use crate::repo::Result;
use crate::report::Finding;
use crate::util::text::{find_line_span, remove_whitespace};

struct TestSuiteDiff<'a> {
    pairs: &'a [TestFilePair],
    old_tests: Vec<LocatedTest<'a>>,
    new_tests: Vec<LocatedTest<'a>>,
    /// For each of `old_tests`, the index of its successor in `new_tests`.
    successor_indices: Vec<Option<usize>>,
    /// For each of `new_tests`, the assertions that its predecessor did not have.
    added_assertions: Vec<Vec<&'a Assertion>>,
}

pub(super) fn check_test_changes(pairs: &[TestFilePair], source_change: &SourceChange<'_>) -> Result<Vec<Finding>> {
    let diff = TestSuiteDiff::new(pairs);
    let mut findings: Vec<Finding> = Vec::new();
    let mut removed_tests_by_pair: HashMap<usize, Vec<LocatedTest<'_>>> = HashMap::new();
    for (&old, &successor_index) in diff.old_tests.iter().zip(&diff.successor_indices) {
        if let Some(successor_index) = successor_index {
            findings.extend(diff.check_weakened_test(old, successor_index, source_change)?);
        } else if !old.test.is_helper && diff.is_unjustified_removal(old, source_change.get_summary()?) {
            removed_tests_by_pair.entry(old.pair_index).or_default().push(old);
        }
    }
    for (pair_index, removed_tests) in removed_tests_by_pair {
        findings.push(build_removal_finding(&pairs[pair_index], &removed_tests));
    }
    let matched_indices: HashSet<usize> = diff.successor_indices.iter().flatten().copied().collect();
    for (index, &new) in diff.new_tests.iter().enumerate() {
        if !matched_indices.contains(&index)
            && let Some(finding) = check_vacuous_test(new)
        {
            findings.push(finding);
        }
    }
    for file in pairs.iter().filter_map(|pair| pair.new.as_ref()).filter(|file| !file.is_complete) {
        let path = &file.source.path;
        let message = tr!("The tests in `{path}` are too deeply nested to compare with the base.", path);
        findings.push(catalog::create_finding(catalog::HARNESS_UNSCANNED, Some(path), message));
    }
    Ok(findings)
}

fn is_same_assertion(old: &Assertion, new: &Assertion) -> bool {
    old.normalized == new.normalized
        && old.ineffective_reason == new.ineffective_reason
        && new.guards.len() <= old.guards.len()
}

/// Returns the multiset difference of `assertions` and `subtracted_assertions`, where `is_same` defines equality.
fn subtract_assertions<'a>(
    assertions: impl Iterator<Item = &'a Assertion>,
    subtracted_assertions: &'a [Assertion],
    is_same: impl Fn(&Assertion, &Assertion) -> bool,
) -> Vec<&'a Assertion> {
    let mut candidates_by_subject: HashMap<&[Token], Vec<&Assertion>> = HashMap::new();
    for assertion in subtracted_assertions {
        candidates_by_subject.entry(&assertion.normalized.subject).or_default().push(assertion);
    }
    let mut unmatched_assertions = Vec::new();
    for assertion in assertions {
        let Some(candidates) = candidates_by_subject.get_mut(&assertion.normalized.subject[..]) else {
            unmatched_assertions.push(assertion);
            continue;
        };
        // Prefer the closest guard count, so that a guarded assertion does not consume the match of an unguarded one.
        let closest_index = (0..candidates.len())
            .filter(|&index| is_same(assertion, candidates[index]))
            .min_by_key(|&index| candidates[index].guards.len().abs_diff(assertion.guards.len()));
        if let Some(index) = closest_index {
            candidates.swap_remove(index);
        } else {
            unmatched_assertions.push(assertion);
        }
    }
    unmatched_assertions
}

/// Returns the analyzed tests of the version of each pair that `select_version` returns.
fn collect_tests(
    pairs: &[TestFilePair],
    select_version: fn(&TestFilePair) -> Option<&TestFile>,
) -> Vec<LocatedTest<'_>> {
    let mut tests = Vec::new();
    for (pair_index, pair) in pairs.iter().enumerate() {
        let Some(file) = select_version(pair) else { continue };
        tests.extend(file.tests.iter().filter(|test| test.is_analyzed).map(|test| LocatedTest {
            pair_index,
            file,
            test,
        }));
    }
    tests
}

impl<'a> TestSuiteDiff<'a> {
    fn new(pairs: &'a [TestFilePair]) -> Self {
        let old_tests = collect_tests(pairs, |pair| pair.old.as_ref());
        let new_tests = collect_tests(pairs, |pair| pair.new.as_ref());
        let successor_indices = match_tests(&old_tests, &new_tests);
        let mut predecessor_assertions: Vec<&[Assertion]> = vec![&[]; new_tests.len()];
        for (old, &successor_index) in old_tests.iter().zip(&successor_indices) {
            if let Some(index) = successor_index {
                predecessor_assertions[index] = &old.test.assertions;
            }
        }
        let mut added_assertions = Vec::with_capacity(new_tests.len());
        for (index, new) in new_tests.iter().enumerate() {
            // An added helper that no test calls checks nothing. A test that was renamed so that the runner no longer
            // discovers it is extracted as such a helper.
            let is_unused_helper = new.test.is_helper && !successor_indices.contains(&Some(index));
            let assertions: &'a [Assertion] = if is_unused_helper { &[] } else { &new.test.assertions };
            let is_same = |new: &Assertion, old: &Assertion| is_same_assertion(old, new);
            added_assertions.push(subtract_assertions(assertions.iter(), predecessor_assertions[index], is_same));
        }
        Self { pairs, old_tests, new_tests, successor_indices, added_assertions }
    }

    /// Whether the assertions added to any head test check what `old` checked, in the same or an equivalent form.
    fn has_equivalent_assertion(&self, old: &Assertion, summary: &SourceChangeSummary) -> bool {
        let is_helper = |name: &&str| self.old_tests.iter().any(|old_test| old_test.file.helpers.contains_key(*name));
        let tested_function = find_tested_function(&old.normalized).filter(|name| !is_helper(name));
        self.new_tests.iter().zip(&self.added_assertions).any(|(new_test, added_assertions)| {
            added_assertions.iter().any(|new| is_refactored_assertion(old, new, new_test, tested_function, summary))
                || added_assertions.iter().any(|new| is_setup_moved_to_fixture(old, new))
                || is_moved_to_table(old, new_test, added_assertions)
                || is_split_assertion(old, added_assertions)
        })
    }

    /// Pairs `old`, which has no equivalent in the head, with the closest assertion added to its test's successor.
    fn classify_regression(
        &self,
        old: &'a Assertion,
        successor_index: usize,
        summary: &SourceChangeSummary,
    ) -> AssertionRegression<'a> {
        let added_assertions = &self.added_assertions[successor_index];
        find_same_subject_regression(old, added_assertions)
            .or_else(|| find_projection_regression(old, added_assertions, summary))
            .or_else(|| find_input_regression(old, added_assertions))
            .unwrap_or_else(|| {
                let description = tr!("The assertion {} was removed.", describe_assertion(&old.normalized));
                AssertionRegression { old, new: None, change: AssertionChange::Weakened(description) }
            })
    }

    fn check_weakened_test(
        &self,
        old: LocatedTest<'a>,
        successor_index: usize,
        source_change: &SourceChange<'_>,
    ) -> Result<Vec<Finding>> {
        let new = self.new_tests[successor_index];
        let removed_assertions =
            subtract_assertions(old.list_effective_assertions(), &new.test.assertions, is_same_assertion);
        let mocked_subject = find_mocked_subject(old, new);
        let changed_input = if removed_assertions.is_empty() { find_changed_input(old, new) } else { None };
        if removed_assertions.is_empty() && mocked_subject.is_none() && changed_input.is_none() {
            return Ok(Vec::new());
        }
        let summary = source_change.get_summary()?;
        let mut regressions = Vec::new();
        if !summary.has_changed
            && let Some(regression) = mocked_subject
        {
            regressions.push(regression);
        }
        if let Some(regression) = changed_input {
            regressions.push(regression);
        }
        for assertion in removed_assertions {
            if !self.has_equivalent_assertion(assertion, summary) {
                regressions.push(self.classify_regression(assertion, successor_index, summary));
            }
        }

        let has_fewer_assertions = new.list_effective_assertions().count() < old.list_effective_assertions().count();
        regressions.retain(|regression| {
            self.should_report_regression(regression, old, successor_index, has_fewer_assertions, summary)
        });
        let (weakened_assertions, changed_assertions): (Vec<_>, Vec<_>) =
            regressions.into_iter().partition(|regression| matches!(regression.change, AssertionChange::Weakened(_)));
        let name = &new.test.name;
        let weakened_finding = build_regression_finding(
            catalog::INTEGRITY_ASSERTION_WEAKENED,
            tr!("The assertions of `{name}` were weakened.", name),
            old,
            new,
            &weakened_assertions,
        );
        let changed_finding = build_regression_finding(
            catalog::INTEGRITY_EXPECTATION_CHANGED,
            tr!("An expected value or input of `{name}` changed, but no source code changed.", name),
            old,
            new,
            &changed_assertions,
        );
        Ok([weakened_finding, changed_finding].into_iter().flatten().collect())
    }

    /// Whether neither the source change nor a rewrite of `old_test` justifies `regression`.
    fn should_report_regression(
        &self,
        regression: &AssertionRegression<'_>,
        old_test: LocatedTest<'_>,
        successor_index: usize,
        has_fewer_assertions: bool,
        summary: &SourceChangeSummary,
    ) -> bool {
        if matches!(regression.change, AssertionChange::Changed(_)) {
            return !summary.has_changed;
        }
        let old = regression.old;
        let references_removed_code = || {
            summary.has_removed_any_token(&old.normalized.subject)
                || summary.has_removed_any_token(&old.normalized.expected)
        };
        if let Some(new) = regression.new {
            !summary.has_changed || !is_effective(new) || !references_removed_code()
        } else if summary.has_changed {
            has_fewer_assertions
                && !summary.has_net_removal
                && !references_removed_code()
                && !self.has_replacement_assertion(old, Some(successor_index))
        } else if has_fewer_assertions {
            !self.is_superseded_null_check(old, successor_index)
        } else {
            !self.is_rewritten(old, old_test, successor_index)
        }
    }

    /// Whether the change adds an assertion that replaces `removed`. A test of unrelated code does not qualify.
    fn has_replacement_assertion(&self, removed: &Assertion, successor_index: Option<usize>) -> bool {
        let tested_functions = list_tested_functions(&removed.normalized);
        let is_tested = |name: &str| tested_functions.contains(name);
        self.new_tests.iter().zip(&self.added_assertions).enumerate().any(|(index, (new_test, added_assertions))| {
            if !added_assertions.iter().any(|assertion| is_effective(assertion)) {
                return false;
            }
            Some(index) == successor_index
                || tested_functions.is_empty()
                || new_test.test.code.iter().any(|token| is_tested(token))
                || added_assertions
                    .iter()
                    .any(|assertion| list_called_names(&assertion.normalized.subject).any(is_tested))
        })
    }

    /// Whether `removed` is a preliminary "no error" or "not null" check, in a test that gained other assertions.
    fn is_superseded_null_check(&self, removed: &Assertion, successor_index: usize) -> bool {
        matches!(removed.normalized.relation, AssertionRelation::Absent | AssertionRelation::Present)
            && self.added_assertions[successor_index].iter().any(|new| is_effective(new) && new.guards.is_empty())
    }

    /// Whether the successor of `old_test` checks the expectation of `removed` differently, or is too different to compare.
    fn is_rewritten(&self, removed: &Assertion, old_test: LocatedTest<'_>, successor_index: usize) -> bool {
        let new_test = self.new_tests[successor_index];
        let has_same_expectation = |new: &&Assertion| {
            is_effective(new)
                && new.guards.is_empty()
                && !has_lossy_transform(&removed.normalized, &new.normalized)
                && new.normalized.relation == removed.normalized.relation
                && new.normalized.expected == removed.normalized.expected
                && find_tested_function(&removed.normalized).is_none_or(|name| calls_function(new, name))
        };
        let is_absent_from_base = |new: &Assertion| {
            self.old_tests
                .iter()
                .flat_map(|test| test.list_effective_assertions())
                .all(|old| old.normalized != new.normalized)
        };
        let is_expanded = new_test.list_effective_assertions().count() > old_test.list_effective_assertions().count()
            && new_test.list_effective_assertions().any(is_absent_from_base)
            && compute_similarity(&collect_token_set(&old_test), &collect_token_set(&new_test))
                < MIN_SIMILARITY_PERCENT;
        self.is_superseded_null_check(removed, successor_index)
            || self.added_assertions[successor_index].iter().any(has_same_expectation)
            || is_expanded
    }

    /// Whether the removal of `old`, which has no successor, reduces what the test suite checks.
    fn is_unjustified_removal(&self, old: LocatedTest<'a>, summary: &SourceChangeSummary) -> bool {
        let is_tested_code_removed = summary.has_net_removal
            || summary.has_removed_any_token(&old.test.code)
            || summary.has_removed_tested_file(&old.file.source.path);
        let is_test = |located_test: &&LocatedTest<'_>| !located_test.test.is_helper;
        let is_replaced = summary.has_changed
            && self.new_tests.iter().filter(is_test).count() >= self.old_tests.iter().filter(is_test).count()
            && (old.list_effective_assertions().next().is_none()
                || old.list_effective_assertions().any(|assertion| self.has_replacement_assertion(assertion, None)));
        if is_tested_code_removed || is_replaced || is_skipped_test(old) || self.is_removed_duplicate(old) {
            return false;
        }
        let assertion_count = old.list_effective_assertions().count();
        if assertion_count == 0 {
            // The first string literal is assumed to be the test's title, not an input.
            let body_start =
                old.test.code.iter().position(|token| token.starts_with('"')).map_or(0, |title_index| title_index + 1);
            let inputs = collect_literals(&old.test.code[body_start..]);
            return inputs.is_empty()
                || !self
                    .new_tests
                    .iter()
                    .filter(is_test)
                    .any(|new| inputs.is_subset(&collect_literals(&new.test.code)));
        }
        let removed_count = old
            .list_effective_assertions()
            .filter(|assertion| !self.has_equivalent_assertion(assertion, summary))
            .count();
        removed_count * 2 > assertion_count
            || removed_count > 0 && !summary.has_changed && self.added_assertions.iter().all(Vec::is_empty)
    }

    /// Whether the base file had several copies of the body of `old`, and the head file has fewer but at least one.
    fn is_removed_duplicate(&self, old: LocatedTest<'_>) -> bool {
        let text = &old.file.source.text;
        let header_end = find_line_span(text, old.test.name_span.start).end;
        let body = remove_whitespace(&text[header_end.min(old.test.span.end)..old.test.span.end]);
        if body.len() <= 20 {
            return false;
        }
        let count_copies =
            |file: &TestFile| memchr::memmem::find_iter(&remove_whitespace(&file.source.text), &body).count();
        let old_count = count_copies(old.file);
        old_count > 1
            && self.pairs[old.pair_index].new.as_ref().is_some_and(|file| (1..old_count).contains(&count_copies(file)))
    }
}

/// Whether the test's header, up to its first string literal, has an unconditional skip marker.
fn is_skipped_test(located_test: LocatedTest<'_>) -> bool {
    let test = located_test.test;
    let text = &located_test.file.source.text;
    let header_end = find_line_span(text, test.name_span.start).end;
    let header = text[test.span.start.min(header_end)..header_end].split(['"', '\'']).next().unwrap_or_default();
    !header.contains("if")
        && ["skip", "ignore", "Disabled", "xit("]
            .iter()
            .any(|marker| header.contains(marker) && !test.name.contains(marker))
}
