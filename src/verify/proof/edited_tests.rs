//! Lists both versions of the tests that a change edits, for running them on the same mutants.

use std::collections::HashSet;
use std::sync::Arc;

use super::plan::{FileContentKind, ProofPlan, ProofVersion};
use super::renames::Renames;
use super::rust_tests;
use super::test_edits::{list_tests, remove_layout, remove_tests, to_declared_test};
use crate::analysis::test_extraction::{TestDefinition, TestFile};
use crate::repo::FileChange;
use crate::syntax::SourceFile;
use crate::util::text::LineIndex;
use crate::verify::runners::TestTarget;
use crate::verify::{FileOverlay, Result};

pub(in crate::verify) struct EditedTestFile {
    pub base_source: Arc<SourceFile>,
    pub head_path: Option<String>,
    /// The base's tests that the edit can affect. It is empty for a helper or setup file, which can affect any test.
    pub base_targets: Vec<TestTarget>,
    /// The source text of each of `base_targets`, or of the file if there is none.
    pub base_texts: Vec<String>,
    pub head_targets: Vec<TestTarget>,
    /// Whether the head's version of the file has fewer tests.
    pub removes_tests: bool,
}

impl EditedTestFile {
    pub(in crate::verify) fn list_paths(&self) -> impl Iterator<Item = String> {
        let renamed_path = self.head_path.clone().filter(|path| *path != self.base_source.path);
        std::iter::once(self.base_source.path.clone()).chain(renamed_path)
    }
}

impl<'a> ProofPlan<'a> {
    pub(in crate::verify) fn build_head_overlay(&self) -> Result<FileOverlay<'a>> {
        self.build_overlay(ProofVersion::Head, ProofVersion::Head)
    }

    pub(in crate::verify) fn build_base_tests_overlay(&self, renames: &Renames) -> Result<FileOverlay<'a>> {
        let mut overlay = self.build_overlay(ProofVersion::Head, ProofVersion::Base)?;
        self.rename_in_tests(&mut overlay, renames)?;
        Ok(overlay)
    }

    /// If the change edits the inline tests of `path`, replaces those in `text` with the base's.
    pub(in crate::verify) fn restore_base_inline_tests(&self, path: &str, text: &mut String) -> Result<()> {
        let file = self.files.iter().find(|(file, kind)| *kind == FileContentKind::Mixed && file.get_path() == path);
        let Some((file, _)) = file else { return Ok(()) };
        let base_source = self.job.sources.get_source(file.old.as_ref())?;
        let base_tests = base_source.map(|source| rust_tests::split_source(&source)).unwrap_or_default();
        *text = rust_tests::split_source(&SourceFile::new(path, text.clone())).with_tests_of(&base_tests);
        Ok(())
    }

    /// Returns the test files to which an edited test may have moved.
    pub(in crate::verify) fn list_added_test_paths(&self) -> impl Iterator<Item = &str> {
        self.extended_test_paths.iter().copied()
    }

    pub(in crate::verify) fn list_edited_tests(&self) -> Result<Vec<EditedTestFile>> {
        let mut edited_files = Vec::new();
        for file in &self.edited_test_files {
            edited_files.extend(self.compare_test_file(file)?);
        }
        Ok(edited_files)
    }

    fn compare_test_file(&self, file: &FileChange) -> Result<Option<EditedTestFile>> {
        let Some(base_source) = self.job.sources.get_source(file.old.as_ref())? else { return Ok(None) };
        let head_path = file.new.as_ref().map(|entry| entry.path.clone());
        let mut edited_file = EditedTestFile {
            base_texts: vec![base_source.text.clone()],
            base_source,
            head_path,
            base_targets: Vec::new(),
            head_targets: Vec::new(),
            removes_tests: false,
        };
        let Some(old) = self.extract_tests(file.old.as_ref())?.filter(|old| list_tests(old).next().is_some()) else {
            return Ok(Some(edited_file));
        };
        let new = self.extract_tests(file.new.as_ref())?;
        edited_file.removes_tests = new.iter().flat_map(list_tests).count() < list_tests(&old).count();
        // Outside a test file, the other code is the source code under test.
        let has_same_setup = new.as_ref().is_some_and(|new| {
            file.get_removed_path().is_none()
                && (!self.job.is_test(file.get_path()) || contains_lines(&remove_tests(new), &remove_tests(&old)))
        });
        let old_tests = new.as_ref().map(|new| list_differing_tests(&old, new)).unwrap_or_default();
        match new {
            Some(new) if has_same_setup && !old_tests.is_empty() => {
                edited_file.base_texts =
                    old_tests.iter().map(|test| old.source.text[test.span.clone()].to_owned()).collect();
                edited_file.base_targets = to_targets(&old, &old_tests);
                edited_file.head_targets = to_targets(&new, &list_differing_tests(&new, &old));
            }
            new => {
                edited_file.base_targets = vec![TestTarget::File(old.source.path.clone())];
                edited_file.head_targets = Vec::from_iter(new.map(|new| TestTarget::File(new.source.path.clone())));
            }
        }
        Ok(Some(edited_file))
    }
}

/// Whether `text` has every line of `other_text`, apart from imports. Added lines, such as a new helper, are allowed.
fn contains_lines(text: &str, other_text: &str) -> bool {
    let lines: HashSet<&str> = text.lines().map(str::trim).collect();
    let is_import = |line: &str| ["import ", "from ", "use "].iter().any(|keyword| line.starts_with(keyword));
    other_text.lines().map(str::trim).all(|line| line.is_empty() || is_import(line) || lines.contains(line))
}

/// Returns the tests of `file` that `other_file` does not have in the same group and with the same text.
fn list_differing_tests<'f>(file: &'f TestFile, other_file: &TestFile) -> Vec<&'f TestDefinition> {
    let get_key = |file: &TestFile, test: &TestDefinition| {
        (test.group.clone(), remove_layout(&file.source.text[test.span.clone()]))
    };
    let other_keys: HashSet<_> = list_tests(other_file).map(|test| get_key(other_file, test)).collect();
    list_tests(file).filter(|test| !other_keys.contains(&get_key(file, test))).collect()
}

fn to_targets(file: &TestFile, tests: &[&TestDefinition]) -> Vec<TestTarget> {
    let lines = LineIndex::new(&file.source.text);
    tests.iter().map(|test| TestTarget::Declared(to_declared_test(file, &lines, test))).collect()
}
