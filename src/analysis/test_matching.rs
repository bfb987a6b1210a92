//! Matches each base test with its successor in the head, across renames and moves.

use std::collections::{HashMap, HashSet};

use crate::analysis::test_extraction::tokens::{Token, is_identifier};
use crate::analysis::test_extraction::{Assertion, TestDefinition, TestFile};

/// The minimum token similarity between a renamed test and its base version.
pub const MIN_SIMILARITY_PERCENT: usize = 60;
/// If similarity matching needs more comparisons than this, tests are matched by name only.
const MAX_COMPARISON_COUNT: usize = 4_000_000;

/// A test, with its file and the index of that file's `TestFilePair`.
#[derive(Clone, Copy)]
pub struct LocatedTest<'a> {
    pub pair_index: usize,
    pub file: &'a TestFile,
    pub test: &'a TestDefinition,
}

impl<'a> LocatedTest<'a> {
    pub fn list_effective_assertions(self) -> impl Iterator<Item = &'a Assertion> {
        self.test
            .assertions
            .iter()
            .filter(|assertion| assertion.ineffective_reason.is_none() && !assertion.normalized.is_vacuous())
    }
}

/// Returns the distinct tokens of the test, without single-character punctuation and digits.
pub fn collect_token_set(located_test: &LocatedTest<'_>) -> HashSet<Token> {
    located_test.test.code.iter().filter(|token| token.len() > 1 || is_identifier(token)).cloned().collect()
}

/// Returns the Jaccard similarity of `left` and `right`, in percent.
pub fn compute_similarity(left: &HashSet<Token>, right: &HashSet<Token>) -> usize {
    left.intersection(right).count() * 100 / left.union(right).count().max(1)
}

/// The properties, besides the name, that two tests must share. Each variant includes those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum MatchPrecision {
    Name,
    File,
    Group,
    Code,
}

#[derive(PartialEq, Eq, Hash)]
struct MatchKey<'a> {
    is_helper: bool,
    name: &'a str,
    pair_index: Option<usize>,
    group: Option<&'a str>,
    code: Option<&'a [Token]>,
}

fn build_match_key<'a>(located_test: &LocatedTest<'a>, precision: MatchPrecision) -> MatchKey<'a> {
    let test = located_test.test;
    MatchKey {
        is_helper: test.is_helper,
        name: &test.name,
        pair_index: (precision >= MatchPrecision::File).then_some(located_test.pair_index),
        group: (precision >= MatchPrecision::Group).then_some(&test.group),
        code: (precision >= MatchPrecision::Code).then_some(&test.code),
    }
}

/// Returns, for each of `old_tests`, the index of its successor in `new_tests`.
pub fn match_tests(old_tests: &[LocatedTest<'_>], new_tests: &[LocatedTest<'_>]) -> Vec<Option<usize>> {
    let mut successor_indices = vec![None; old_tests.len()];
    let mut is_new_test_matched = vec![false; new_tests.len()];
    for precision in [MatchPrecision::Code, MatchPrecision::Group, MatchPrecision::File, MatchPrecision::Name] {
        let mut unmatched_indices: HashMap<_, Vec<usize>> = HashMap::new();
        for (new_index, new_test) in new_tests.iter().enumerate().rev() {
            if !is_new_test_matched[new_index] {
                unmatched_indices.entry(build_match_key(new_test, precision)).or_default().push(new_index);
            }
        }
        for (old_test, successor_index) in old_tests.iter().zip(&mut successor_indices) {
            if successor_index.is_none()
                && let Some(candidates) = unmatched_indices.get_mut(&build_match_key(old_test, precision))
                && let Some(new_index) = candidates.pop()
            {
                *successor_index = Some(new_index);
                is_new_test_matched[new_index] = true;
            }
        }
    }

    let old_token_sets = collect_unmatched_token_sets(old_tests, |index| successor_indices[index].is_some());
    let new_token_sets = collect_unmatched_token_sets(new_tests, |index| is_new_test_matched[index]);
    if old_token_sets.len() * new_token_sets.len() > MAX_COMPARISON_COUNT {
        return successor_indices;
    }
    let mut similar_pairs = Vec::new();
    for (old_index, old_tokens) in &old_token_sets {
        for (new_index, new_tokens) in &new_token_sets {
            let similarity = compute_similarity(old_tokens, new_tokens);
            if similarity >= MIN_SIMILARITY_PERCENT {
                similar_pairs.push((similarity, *old_index, *new_index));
            }
        }
    }
    similar_pairs.sort_unstable_by(|left, right| right.cmp(left));
    for (_, old_index, new_index) in similar_pairs {
        if successor_indices[old_index].is_none() && !is_new_test_matched[new_index] {
            successor_indices[old_index] = Some(new_index);
            is_new_test_matched[new_index] = true;
        }
    }
    successor_indices
}

/// Returns the index and token set of each test that is neither matched nor a helper.
fn collect_unmatched_token_sets(
    tests: &[LocatedTest<'_>],
    is_matched: impl Fn(usize) -> bool,
) -> Vec<(usize, HashSet<Token>)> {
    tests
        .iter()
        .enumerate()
        .filter(|(index, located_test)| !is_matched(*index) && !located_test.test.is_helper)
        .map(|(index, located_test)| (index, collect_token_set(located_test)))
        .collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::analysis::test_extraction::extract_file_tests;
    use crate::syntax::SourceFile;

    const TOTAL_TEST: &str = "def test_total():\n    cart = Cart(price=20, count=30)\n    assert cart.total() == 600\n";
    const LOGIN_TEST: &str = "def test_login():\n    assert login('ann')\n";

    fn match_python_tests(old_text: &str, new_text: &str) -> Vec<Option<usize>> {
        let files = [old_text, new_text]
            .map(|text| extract_file_tests(&Arc::new(SourceFile::new("test_cart.py", text.into())), true).unwrap());
        let [old_tests, new_tests] = files
            .each_ref()
            .map(|file| file.tests.iter().map(|test| LocatedTest { pair_index: 0, file, test }).collect::<Vec<_>>());
        match_tests(&old_tests, &new_tests)
    }

    #[test]
    fn reordered_tests_match_by_name() {
        let successor_indices =
            match_python_tests(&[TOTAL_TEST, LOGIN_TEST].concat(), &[LOGIN_TEST, TOTAL_TEST].concat());
        assert_eq!(successor_indices, [Some(1), Some(0)]);
    }

    #[test]
    fn renamed_test_matches_only_if_its_tokens_are_similar() {
        assert_eq!(match_python_tests(TOTAL_TEST, &TOTAL_TEST.replace("test_total", "test_sum")), [Some(0)]);
        assert_eq!(match_python_tests(TOTAL_TEST, LOGIN_TEST), [None]);
    }
}
