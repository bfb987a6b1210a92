//! Builds the summary of a change. A file that cannot be read is listed by its path, so the summary never fails a check.

mod code_diff;
mod dependencies;
mod file_category;
mod test_changes;

use std::collections::{HashMap, HashSet};

use file_category::{FileCategory, classify_file};

use super::SourceCache;
use super::test_extraction::TestFilePair;
use crate::config::Config;
use crate::repo::{Change, FileChange};
use crate::report::{ChangeKind, ChangeSummary, ChangedFile, ChangedTest};

/// `test_pairs` contains the extracted tests of the files in `change`. Paths and test names are not masked.
pub fn summarize_change(
    change: &Change,
    config: &Config,
    sources: &SourceCache,
    test_pairs: &[TestFilePair],
) -> ChangeSummary {
    let tests = test_changes::list_changed_tests(test_pairs);
    let paths_with_changed_tests: HashSet<&str> =
        tests.iter().flat_map(|test| std::iter::once(&test.path).chain(&test.base_path)).map(String::as_str).collect();
    let pairs_by_path: HashMap<&str, &TestFilePair> = test_pairs
        .iter()
        .filter_map(|pair| Some((pair.new.as_ref().or(pair.old.as_ref())?.source.path.as_str(), pair)))
        .collect();

    let mut summary = ChangeSummary::default();
    let mut source_files = Vec::new();
    let mut other_test_files = Vec::new();
    for file in &change.files {
        let category = match (classify_file(config, file.get_path()), pairs_by_path.get(file.get_path())) {
            (FileCategory::Source, Some(pair)) if code_diff::has_only_inline_test_changes(pair) => FileCategory::Test,
            (category, _) => category,
        };
        match category {
            FileCategory::Source => source_files.push(file),
            FileCategory::Test if file.list_paths().any(|path| paths_with_changed_tests.contains(path)) => {}
            FileCategory::Test => other_test_files.push(file),
            FileCategory::Snapshot => summary.snapshots.push(describe_file(file)),
            FileCategory::Lockfile => summary.lockfiles.push(describe_file(file)),
            FileCategory::Manifest => match dependencies::compare_dependencies(sources, file) {
                Some(dependencies) => summary.dependencies.extend(dependencies),
                None => summary.uncompared_manifests.push(describe_file(file)),
            },
            FileCategory::Other => {}
        }
    }

    // The cheapest condition is first, because the others read the base and may parse it.
    summary.source_changed_without_tests = !source_files.is_empty()
        && !tests.iter().any(is_added_or_edited)
        && !other_test_files.iter().any(|file| can_change_test_cases(config, sources, file))
        && source_files.iter().any(|file| code_diff::has_code_change(sources, file));
    summary.source_files = source_files.into_iter().map(describe_file).collect();
    summary.other_test_files = other_test_files.into_iter().map(describe_file).collect();
    summary.tests = tests;
    summary
}

fn is_added_or_edited(test: &ChangedTest) -> bool {
    matches!(test.change, ChangeKind::Added | ChangeKind::Edited)
}

/// Whether `file` may add or edit a test case that has no declaration of its own, such as a table row or a fixture.
fn can_change_test_cases(config: &Config, sources: &SourceCache, file: &FileChange) -> bool {
    let has_inline_tests = !config.is_test(file.get_path());
    file.new.is_some() && (has_inline_tests || code_diff::has_code_change(sources, file))
}

fn describe_file(file: &FileChange) -> ChangedFile {
    let base_path = file.list_paths().nth(1).map(str::to_owned);
    let change = match (&file.old, &file.new) {
        (None, _) => ChangeKind::Added,
        (_, None) => ChangeKind::Removed,
        _ if base_path.is_some() && has_same_blob(file) => ChangeKind::Moved,
        _ => ChangeKind::Edited,
    };
    ChangedFile { change, path: file.get_path().to_owned(), base_path }
}

fn has_same_blob(file: &FileChange) -> bool {
    matches!((&file.old, &file.new), (Some(old), Some(new)) if old.blob.is_some() && old.blob == new.blob)
}
