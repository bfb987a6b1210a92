//! Lists the tests that a change adds, edits, moves and removes.

use crate::analysis::test_extraction::{TestDefinition, TestFile, TestFilePair};
use crate::analysis::test_matching::{LocatedTest, match_tests};
use crate::report::{ChangeKind, ChangedTest};

/// Returns the changed tests of the head in source order, followed by the removed tests.
pub(super) fn list_changed_tests(pairs: &[TestFilePair]) -> Vec<ChangedTest> {
    let old_tests = collect_tests(pairs, |pair| pair.old.as_ref());
    let new_tests = collect_tests(pairs, |pair| pair.new.as_ref());
    let mut predecessors = vec![None; new_tests.len()];
    let mut removed_tests = Vec::new();
    for (&old, successor_index) in old_tests.iter().zip(match_tests(&old_tests, &new_tests)) {
        match successor_index {
            Some(index) => predecessors[index] = Some(old),
            None => removed_tests.push(describe_test(old, ChangeKind::Removed)),
        }
    }
    let mut changed_tests = Vec::new();
    for (&new, predecessor) in new_tests.iter().zip(predecessors) {
        match predecessor {
            Some(old) => changed_tests.extend(compare_tests(old, new)),
            None => changed_tests.push(describe_test(new, ChangeKind::Added)),
        }
    }
    changed_tests.extend(removed_tests);
    changed_tests
}

/// Returns the tests that may have changed, from the version of each pair that `select_version` returns. A file whose
/// extraction is incomplete is omitted, because its missing tests would appear as added or removed.
fn collect_tests(
    pairs: &[TestFilePair],
    select_version: fn(&TestFilePair) -> Option<&TestFile>,
) -> Vec<LocatedTest<'_>> {
    let mut tests = Vec::new();
    for (pair_index, pair) in pairs.iter().enumerate() {
        if let Some(file) = select_version(pair)
            && pair.old.iter().chain(&pair.new).all(|version| version.is_complete)
        {
            let candidates = file.tests.iter().filter(|test| test.is_analyzed && !test.is_helper);
            tests.extend(candidates.map(|test| LocatedTest { pair_index, file, test }));
        }
    }
    tests
}

/// Returns `None` if the test is unchanged, or if only its whole file was renamed.
fn compare_tests(old: LocatedTest<'_>, new: LocatedTest<'_>) -> Option<ChangedTest> {
    let base_name = Some(format_test_name(old.test)).filter(|name| *name != format_test_name(new.test));
    let change = if !has_same_code(old.test, new.test) {
        ChangeKind::Edited
    } else if base_name.is_some() || old.pair_index != new.pair_index {
        ChangeKind::Moved
    } else {
        return None;
    };
    let base_path = Some(old.file.source.path.clone()).filter(|path| *path != new.file.source.path);
    Some(ChangedTest { base_path, base_name, ..describe_test(new, change) })
}

/// Whether `old` and `new` have the same tokens, except for the name of the test.
fn has_same_code(old: &TestDefinition, new: &TestDefinition) -> bool {
    old.code.len() == new.code.len()
        && old.code.iter().zip(&new.code).all(|(old_token, new_token)| {
            old_token == new_token || old_token.trim_matches('"') == old.name && new_token.trim_matches('"') == new.name
        })
}

fn format_test_name(test: &TestDefinition) -> String {
    if test.group.is_empty() { test.name.clone() } else { format!("{} > {}", test.group, test.name) }
}

fn describe_test(located_test: LocatedTest<'_>, change: ChangeKind) -> ChangedTest {
    ChangedTest {
        change,
        path: located_test.file.source.path.clone(),
        name: format_test_name(located_test.test),
        base_path: None,
        base_name: None,
    }
}
