//! Relates the changed test files to the tests that they affect.

use std::collections::BTreeSet;

use super::plan::{FileContentKind, ProofPlan, declares_tests};
use super::renames::{self, Renames, SourcePair};
use super::test_edits::{get_identity, list_tests, remove_layout, to_declared_test};
use crate::analysis::test_extraction::{TestDefinition, TestFile, extract_test_outline};
use crate::config::{detect_language, get_file_name, get_parent_directory, has_extension, join_path};
use crate::repo::{FileChange, FileEntry};
use crate::state::TestResult;
use crate::syntax::SourceFile;
use crate::util::text::{LineIndex, contains_word};
use crate::verify::Result;
use crate::verify::runners::TestTarget;
use crate::verify::temp_tree::{FileOverlay, OverlayContent};

impl ProofPlan<'_> {
    pub(super) fn extract_tests(&self, entry: Option<&FileEntry>) -> Result<Option<TestFile>> {
        let source = self.job.sources.get_source(entry)?;
        Ok(source.and_then(|source| extract_test_outline(&source)))
    }

    /// Returns the base's test files that the test edits can affect. The list is empty if they can affect any test,
    /// as an edit of a fixture, a shared helper or the runner's settings can.
    pub(super) fn list_affected_base_test_files(&self) -> Result<Vec<String>> {
        let base = self.job.change.get_base_snapshot();
        let mut paths = BTreeSet::new();
        for file in &self.edited_test_files {
            let Some(entry) = &file.old else { return Ok(Vec::new()) };
            let path = find_snapshot_owner(&entry.path).unwrap_or_else(|| entry.path.clone());
            if !declares_tests(self.job, base.get(&path))? {
                return Ok(Vec::new());
            }
            paths.insert(path);
        }
        // Another test file may import a helper or inherit a test from an edited one.
        let mut is_input = self.job.build_input_filter();
        let mut dependent_paths = Vec::new();
        for entry in base.get_entries() {
            let path = entry.path.as_str();
            if paths.contains(path)
                || detect_language(path).is_none()
                || !self.job.is_test(path)
                || !is_input(path)
                || self.job.belongs_to_other_command(path, |command| command.prove)
            {
                continue;
            }
            let Some(source) = self.job.sources.get_source(Some(entry))? else { continue };
            let has_dependency = paths.iter().any(|edited_path| can_depend_on(path, &source.text, edited_path));
            if has_dependency && declares_tests(self.job, Some(entry))? {
                dependent_paths.push(entry.path.clone());
            }
        }
        paths.extend(dependent_paths);
        Ok(paths.into_iter().collect())
    }

    /// Returns the head's path of each of `base_paths` that the change does not delete.
    pub(super) fn list_head_paths(&self, base_paths: &[String]) -> impl Iterator<Item = String> {
        base_paths.iter().filter_map(|path| {
            let has_base_path = |file: &&FileChange| file.old.as_ref().is_some_and(|entry| entry.path == *path);
            match self.job.change.files.iter().find(has_base_path) {
                Some(file) => file.new.as_ref().map(|entry| entry.path.clone()),
                None => Some(path.clone()),
            }
        })
    }

    /// Whether the change adds or edits the test that `result` reports, or its snapshot.
    pub(in crate::verify) fn edits_test(&self, result: &TestResult) -> Result<bool> {
        let is_in_file = |path: &str| result.file.as_deref().is_none_or(|file| file == path);
        let is_own_snapshot =
            |file: &&FileChange| find_snapshot_owner(file.get_path()).is_some_and(|path| is_in_file(&path));
        if self.edited_test_files.iter().any(is_own_snapshot) {
            return Ok(true);
        }
        for (file, kind) in &self.files {
            if *kind == FileContentKind::Code || !is_in_file(file.get_path()) {
                continue;
            }
            match self.is_declaration_edited(file, result)? {
                Some(is_edited) => return Ok(is_edited),
                None if result.file.is_some() => {
                    return Ok(
                        file.old.is_none() || self.edited_test_files.iter().any(|edited| std::ptr::eq(*edited, *file))
                    );
                }
                None => {}
            }
        }
        Ok(false)
    }

    /// Returns `None` if the head version of `file` does not declare the test that `result` reports.
    fn is_declaration_edited(&self, file: &FileChange, result: &TestResult) -> Result<Option<bool>> {
        let Some(new_file) = self.extract_tests(file.new.as_ref())? else { return Ok(None) };
        let lines = LineIndex::new(&new_file.source.text);
        let is_reported = |test: &&TestDefinition| {
            TestTarget::Declared(to_declared_test(&new_file, &lines, test)).matches_result(result)
        };
        let Some(new_test) = list_tests(&new_file).find(is_reported) else { return Ok(None) };
        let Some(old_file) = self.extract_tests(file.old.as_ref())? else { return Ok(Some(true)) };
        let new_text = remove_layout(&new_file.source.text[new_test.span.clone()]);
        let is_unchanged = list_tests(&old_file).any(|old_test| {
            get_identity(old_test) == get_identity(new_test)
                && remove_layout(&old_file.source.text[old_test.span.clone()]) == new_text
        });
        Ok(Some(!is_unchanged))
    }

    pub(super) fn find_renames(&self) -> Result<Renames> {
        let mut code: Vec<SourcePair> = Vec::new();
        let mut tests: Vec<SourcePair> = Vec::new();
        for (file, kind) in self.files.iter().filter(|(file, _)| detect_language(file.get_path()).is_some()) {
            let sources = self.job.sources;
            let pair = (sources.get_source(file.old.as_ref())?, sources.get_source(file.new.as_ref())?);
            if *kind != FileContentKind::Tests {
                code.push(pair.clone());
            }
            if *kind != FileContentKind::Code {
                tests.push(pair);
            }
        }
        Ok(renames::find_renames(&code, &tests))
    }

    /// Applies `renames` to the base's version of each edited test file in `overlay`.
    pub(super) fn rename_in_tests(&self, overlay: &mut FileOverlay<'_>, renames: &Renames) -> Result<()> {
        if renames.is_empty() {
            return Ok(());
        }
        for path in self.edited_test_files.iter().flat_map(|file| file.list_paths()) {
            let Some(content) = overlay.get_mut(path) else { continue };
            let text = match content {
                OverlayContent::Absent => None,
                OverlayContent::Text(text) => Some(text.clone()),
                OverlayContent::File(entry) => {
                    self.job.sources.get_source(Some(entry))?.map(|source| source.text.clone())
                }
            };
            let Some(text) = text else { continue };
            let renamed_text = renames::apply_renames(&SourceFile::new(path, text.clone()), renames);
            if renamed_text != text {
                *content = OverlayContent::Text(renamed_text);
            }
        }
        Ok(())
    }
}

/// Returns the test file of a Jest or Vitest snapshot file.
fn find_snapshot_owner(path: &str) -> Option<String> {
    let directory = get_parent_directory(path).strip_suffix("__snapshots__")?;
    Some(join_path(directory.trim_end_matches('/'), get_file_name(path).strip_suffix(".snap")?))
}

/// Whether the test file at `path`, which contains `text`, can use a declaration of the one at `edited_path`.
fn can_depend_on(path: &str, text: &str, edited_path: &str) -> bool {
    if has_extension(edited_path, &["go"]) {
        return has_extension(path, &["go"]) && get_parent_directory(path) == get_parent_directory(edited_path);
    }
    let file_name = get_file_name(edited_path);
    contains_word(text, file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn snapshot_belongs_to_the_test_file_next_to_its_directory() {
        assert_eq!(find_snapshot_owner("a/__snapshots__/b.test.ts.snap").as_deref(), Some("a/b.test.ts"));
        assert_eq!(find_snapshot_owner("__snapshots__/b.test.ts.snap").as_deref(), Some("b.test.ts"));
        assert_eq!(find_snapshot_owner("a/snapshots/b.snap"), None);
    }

    #[test]
    fn dependency_is_a_shared_go_package_or_a_mention_of_the_module() {
        assert!(can_depend_on("cart/b_test.go", "", "cart/a_test.go"));
        assert!(can_depend_on("test_b.py", "from test_a import TestA", "test_a.py"));
        assert!(!can_depend_on("b.test.js", "import a from './a'", "a.test.js"));
    }
}
