//! Builds the findings for weakened, removed and vacuous tests.

use std::ops::Range;

use super::assertion_diff::{AssertionChange, describe_assertion};
use super::findings::{build_integrity_finding, truncate_details};
use super::test_matching::LocatedTest;
use crate::analysis::FindingLocator;
use crate::analysis::test_extraction::tokens::list_called_names;
use crate::analysis::test_extraction::{Assertion, IneffectiveReason, TestFilePair};
use crate::config::catalog;
use crate::i18n::tr;
use crate::report::{Finding, FindingId};
use crate::util::text::{find_line_span, format_count, remove_whitespace};

/// A base assertion that was weakened, changed or removed, with its successor if it has one.
pub(super) struct AssertionRegression<'a> {
    pub old: &'a Assertion,
    pub new: Option<&'a Assertion>,
    pub change: AssertionChange,
}

/// Builds one finding for all `regressions` of a test. Returns `None` if there are none.
pub(super) fn build_regression_finding(
    id: FindingId,
    message: String,
    old: LocatedTest<'_>,
    new: LocatedTest<'_>,
    regressions: &[AssertionRegression<'_>],
) -> Option<Finding> {
    let first_regression = regressions.first()?;
    let old_text = &old.file.source.text;
    let new_text = &new.file.source.text;
    let mut details = Vec::new();
    let mut assertion_bytes: Vec<u8> = Vec::new();
    for regression in regressions {
        if let AssertionChange::Changed(description) | AssertionChange::Weakened(description) = &regression.change {
            details.push(description.clone());
        }
        assertion_bytes.extend(remove_whitespace(&old_text[regression.old.span.clone()]));
        if let Some(new_assertion) = regression.new {
            assertion_bytes.extend(remove_whitespace(&new_text[new_assertion.span.clone()]));
        }
    }
    details.dedup();
    let mut finding = build_integrity_finding(id, &new.file.source.path, message)
        .with_exact_byte_identity(&[new.test.name.as_bytes(), &assertion_bytes]);
    let span = first_regression.new.map_or_else(|| get_title_span(new), |assertion| assertion.span.clone());
    FindingLocator::new(new_text).set_location(&mut finding, &span);
    finding.base_snippet = FindingLocator::new(old_text).build_snippet(&first_regression.old.span);
    Some(finding.with_details(truncate_details(details)))
}

/// Returns the span from the start of the test's name to the end of that line.
fn get_title_span(located_test: LocatedTest<'_>) -> Range<usize> {
    let name_offset = located_test.test.name_span.start;
    name_offset..find_line_span(&located_test.file.source.text, name_offset).end
}

/// Builds one finding for all `removed_tests` of a file. `removed_tests` must not be empty.
pub(super) fn build_removal_finding(pair: &TestFilePair, removed_tests: &[LocatedTest<'_>]) -> Finding {
    let first_test = removed_tests[0];
    let path = &pair.new.as_ref().unwrap_or(first_test.file).source.path;
    let message = if removed_tests.len() == 1 {
        tr!("The test `{}` was removed, or the test runner no longer discovers it.", first_test.test.name)
    } else {
        tr!(
            "{} were removed, or the test runner no longer discovers them.",
            format_count(removed_tests.len(), tr!("test"))
        )
    };
    let names: Vec<String> = removed_tests.iter().map(|removed_test| format!("`{}`", removed_test.test.name)).collect();
    let mut finding = build_integrity_finding(catalog::INTEGRITY_TEST_REMOVED, path, message)
        .with_identity(&[names.concat().as_bytes()]);
    finding.base_snippet = FindingLocator::new(&first_test.file.source.text).build_snippet(&first_test.test.span);
    if removed_tests.len() > 1 {
        finding.details = truncate_details(names);
    }
    finding
}

/// Returns a finding if `added_test` has assertions, but none of them can fail.
pub(super) fn check_vacuous_test(added_test: LocatedTest<'_>) -> Option<Finding> {
    let (assertion, reason) = find_ineffective_assertion(added_test)?;
    if added_test.list_effective_assertions().next().is_some() || added_test.test.is_helper {
        return None;
    }
    let source = &added_test.file.source;
    let message = tr!("The new test `{}` cannot fail.", added_test.test.name);
    let detail =
        tr!("{} does not affect the test result: {reason}.", describe_assertion(&assertion.normalized), reason);
    let mut finding = build_integrity_finding(catalog::INTEGRITY_ASSERTION_WEAKENED, &source.path, message)
        .with_identity(&[added_test.test.name.as_bytes()])
        .with_details(vec![detail]);
    finding.help = tr!("Add an assertion on the behaviour of the code under test.").into();
    FindingLocator::new(&source.text).set_location(&mut finding, &assertion.span);
    Some(finding)
}

/// Returns an assertion whose failure is swallowed, or an `assert true` in a test with few calls, and the reason.
fn find_ineffective_assertion(located_test: LocatedTest<'_>) -> Option<(&Assertion, &'static str)> {
    let test = located_test.test;
    let is_swallowed =
        |assertion: &&Assertion| assertion.ineffective_reason == Some(IneffectiveReason::SwallowedFailure);
    if let Some(assertion) = test.assertions.iter().find(is_swallowed) {
        return Some((assertion, IneffectiveReason::SwallowedFailure.get_description()));
    }
    let is_constant = |assertion: &&Assertion| {
        matches!(&assertion.normalized.subject[..], [token] if &**token == "true") && assertion.normalized.is_vacuous()
    };
    let assertion = test.assertions.iter().find(is_constant)?;
    (list_called_names(&test.code).count() <= 3).then(|| (assertion, tr!("it is always true")))
}
