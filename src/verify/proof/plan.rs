//! Classifies the changed files as tests or code, and builds the overlay for each combination of base and head.

use std::sync::Arc;

use super::{rust_tests, test_edits};
use crate::analysis::test_extraction::extract_test_outline;
use crate::config::conventions::CONVENTIONS;
use crate::config::{get_file_name, has_extension};
use crate::repo::{FileChange, FileEntry, FileKind};
use crate::syntax::SourceFile;
use crate::util::text::{contains_word, remove_whitespace};
use crate::verify::runners::DeclaredTest;
use crate::verify::temp_tree::{FileOverlay, OverlayContent};
use crate::verify::{CommandJob, Result, UntrackedOutputFiles};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ProofVersion {
    Base,
    Head,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileContentKind {
    Tests,
    Code,
    /// A Rust file with inline tests.
    Mixed,
}

pub struct ProofPlan<'a> {
    pub(super) job: &'a CommandJob<'a>,
    pub(super) files: Vec<(&'a FileChange, FileContentKind)>,
    /// The inputs in which the change edits the base's tests or their setup, and does not only add tests.
    pub(super) edited_test_files: Vec<&'a FileChange>,
    /// The head paths of the test files that the change adds, or only adds tests to.
    pub(super) extended_test_paths: Vec<&'a str>,
    changes_code: bool,
    pub(super) changes_non_test_files: bool,
    pub changes_installed_packages: bool,
    pub(super) added_tests: Vec<DeclaredTest>,
}

impl<'a> ProofPlan<'a> {
    pub fn from_job(job: &'a CommandJob<'a>) -> Result<Self> {
        Self::from_job_excluding(job, &UntrackedOutputFiles::new())
    }

    pub fn from_job_excluding(job: &'a CommandJob<'a>, output_files: &UntrackedOutputFiles) -> Result<Self> {
        let mut edited_test_files = Vec::new();
        let mut extended_test_paths = Vec::new();
        let mut changes_code = false;
        let mut changes_non_test_files = false;
        let mut files = Vec::new();
        let mut test_files = Vec::new();
        let mut input_filter = job.build_change_filter();
        for file in job.change.files.iter().filter(|file| !output_files.contains_key(file.get_path())) {
            let is_input = input_filter(file);
            let FileClassification { kind, tests_differ, code_differs } = classify_file(job, file)?;
            let has_own_tests = is_input && kind != FileContentKind::Code && !has_tests_of_other_command(job, file)?;
            if has_own_tests && tests_differ {
                edited_test_files.push(file);
            } else if has_own_tests && kind == FileContentKind::Tests && declares_tests(job, file.new.as_ref())? {
                extended_test_paths.push(file.get_path());
            }
            changes_non_test_files |= code_differs;
            changes_code |= is_input && code_differs && !CONVENTIONS.prose.is_match(file.get_path());
            if has_own_tests {
                test_files.push(file);
            }
            files.push((file, kind));
        }
        let added_tests =
            if changes_code { test_edits::find_added_tests(job.sources, &test_files)? } else { Vec::new() };
        // A submodule stays at its current revision, as installed packages do.
        let changes_installed_packages = files.iter().any(|(file, _)| {
            CONVENTIONS.installed_lockfiles.is_match(get_file_name(file.get_path()))
                || file.old.as_ref().is_some_and(|entry| entry.kind == FileKind::Submodule)
        });
        Ok(Self {
            job,
            files,
            edited_test_files,
            extended_test_paths,
            changes_code,
            changes_non_test_files,
            changes_installed_packages,
            added_tests,
        })
    }

    pub(super) fn has_new_tests_with_code(&self) -> bool {
        self.changes_code && !self.added_tests.is_empty()
    }

    pub(super) fn has_relevant_changes(&self) -> bool {
        self.changes_code || self.edits_base_tests()
    }

    pub fn is_needed(&self) -> bool {
        self.edits_base_tests() || self.has_new_tests_with_code()
    }

    /// If true, the head may depend on code that git now ignores, and that the temporary tree lacks.
    pub(super) fn changes_gitignore(&self) -> bool {
        self.files.iter().any(|(file, _)| get_file_name(file.get_path()) == ".gitignore")
    }

    pub fn edits_base_tests(&self) -> bool {
        !self.edited_test_files.is_empty()
    }

    /// Returns the content of each changed path for the given versions of the `code` and the `tests`.
    pub(super) fn build_overlay(&self, code: ProofVersion, tests: ProofVersion) -> Result<FileOverlay<'a>> {
        let mut overlay = FileOverlay::new();
        for (file, _) in &self.files {
            overlay.extend(file.list_paths().map(|path| (path, OverlayContent::Absent)));
        }
        for &(file, kind) in &self.files {
            let get_entry = |version| -> Option<&'a FileEntry> {
                if version == ProofVersion::Base { file.old.as_ref() } else { file.new.as_ref() }
            };
            let (entry, other_entry) = if kind == FileContentKind::Tests {
                (get_entry(tests), get_entry(code))
            } else {
                (get_entry(code), get_entry(tests))
            };
            let get_source = |entry| self.job.sources.get_source(entry);
            match (entry, other_entry) {
                (Some(entry), _) if kind == FileContentKind::Mixed && code != tests => {
                    let test_source =
                        get_source(other_entry)?.map(|source| rust_tests::split_source(&source)).unwrap_or_default();
                    let combined_text = get_source(Some(entry))?
                        .map(|source| rust_tests::split_source(&source).with_tests_of(&test_source));
                    overlay
                        .insert(&entry.path, combined_text.map_or(OverlayContent::File(entry), OverlayContent::Text));
                }
                (Some(entry), _) => {
                    overlay.insert(&entry.path, OverlayContent::File(entry));
                }
                // The code may declare the test file as a module, so an empty file has to exist.
                (None, Some(other_entry))
                    if kind == FileContentKind::Tests && has_extension(&other_entry.path, &["rs"]) =>
                {
                    overlay.insert(&other_entry.path, OverlayContent::Text(String::new()));
                }
                (None, _) => {}
            }
        }
        Ok(overlay)
    }

    /// Finds an added Rust file with tests that no other changed file references. Cargo never compiles such a file.
    pub(super) fn find_undeclared_module(&self) -> Result<Option<&str>> {
        for (file, kind) in &self.files {
            let path = file.get_path();
            if *kind == FileContentKind::Mixed
                && file.old.is_none()
                && !is_crate_root(path)
                && !self.is_module_referenced(path)?
            {
                return Ok(Some(path));
            }
        }
        Ok(None)
    }

    /// Whether another changed Rust or TOML file contains the name of the module at `path`.
    fn is_module_referenced(&self, path: &str) -> Result<bool> {
        let module_name = get_file_name(path.trim_end_matches("/mod.rs")).trim_end_matches(".rs");
        for (file, _) in &self.files {
            if file.get_path() != path
                && has_extension(file.get_path(), &["rs", "toml"])
                && let Some(source) = self.job.sources.get_source(file.new.as_ref())?
                && contains_word(&source.text, module_name)
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the change adds `path` as a Rust file with inline tests.
    pub(super) fn is_new_module_with_tests(&self, path: &str) -> bool {
        self.files
            .iter()
            .any(|(file, kind)| *kind == FileContentKind::Mixed && file.old.is_none() && file.get_path() == path)
    }
}

/// Whether Cargo compiles the file at `path` without a `mod` declaration.
fn is_crate_root(path: &str) -> bool {
    matches!(get_file_name(path), "lib.rs" | "main.rs" | "build.rs")
        || path.split('/').any(|component| matches!(component, "bin" | "examples" | "benches"))
}

struct FileClassification {
    kind: FileContentKind,
    /// Whether the file changes the base's tests or their settings.
    tests_differ: bool,
    code_differs: bool,
}

fn classify_file(job: &CommandJob<'_>, file: &FileChange) -> Result<FileClassification> {
    let is_runner_settings = |path: &str| CONVENTIONS.runner_settings.is_match(get_file_name(path));
    if has_changed_embedded_settings(job, file)? {
        return Ok(FileClassification { kind: FileContentKind::Tests, tests_differ: true, code_differs: false });
    }
    if file.list_paths().any(|path| job.is_test(path) || is_runner_settings(path)) {
        let tests_differ = is_runner_settings(file.get_path()) || file.old.is_some() && !only_adds_tests(job, file)?;
        return Ok(FileClassification { kind: FileContentKind::Tests, tests_differ, code_differs: false });
    }
    if !has_extension(file.get_path(), &["rs"]) {
        return Ok(FileClassification { kind: FileContentKind::Code, tests_differ: false, code_differs: true });
    }
    let old = split_entry(job, file.old.as_ref())?;
    let new = split_entry(job, file.new.as_ref())?;
    Ok(FileClassification {
        kind: if old.has_tests() || new.has_tests() { FileContentKind::Mixed } else { FileContentKind::Code },
        tests_differ: old.has_tests() && !old.has_same_tests(&new) && !only_adds_inline_tests(file, &old, &new),
        code_differs: !old.has_same_code(&new),
    })
}

/// Whether `file` has the tests or snapshots of a package that this command only depends on.
fn has_tests_of_other_command(job: &CommandJob<'_>, file: &FileChange) -> Result<bool> {
    let path = file.get_path();
    Ok(job.belongs_to_other_command(path, |command| command.prove)
        && (path.ends_with(".snap") || declares_tests(job, file.new.as_ref().or(file.old.as_ref()))?))
}

pub(in crate::verify) fn declares_tests(job: &CommandJob<'_>, entry: Option<&FileEntry>) -> Result<bool> {
    let source = job.sources.get_source(entry)?;
    let file = source.and_then(|source| extract_test_outline(&source));
    Ok(file.is_some_and(|file| test_edits::list_tests(&file).next().is_some()))
}

fn only_adds_tests(job: &CommandJob<'_>, file: &FileChange) -> Result<bool> {
    // The test runner may not collect a file under its new name.
    if file.get_removed_path().is_some() {
        return Ok(false);
    }
    let versions = job.sources.get_source(file.old.as_ref())?.zip(job.sources.get_source(file.new.as_ref())?);
    Ok(versions.is_some_and(|(old, new)| test_edits::only_adds_tests(&old, &new)))
}

fn only_adds_inline_tests(
    file: &FileChange,
    old: &rust_tests::SplitRustSource,
    new: &rust_tests::SplitRustSource,
) -> bool {
    let to_source =
        |split: &rust_tests::SplitRustSource| Arc::new(SourceFile::new(file.get_path(), split.join_tests()));
    file.get_removed_path().is_none() && test_edits::only_adds_tests(&to_source(old), &to_source(new))
}

/// Splits the Rust file `entry` into code and tests. Both are empty if it is absent or unreadable.
fn split_entry(job: &CommandJob<'_>, entry: Option<&FileEntry>) -> Result<rust_tests::SplitRustSource> {
    Ok(job.sources.get_source(entry)?.map(|source| rust_tests::split_source(&source)).unwrap_or_default())
}

/// Whether the change edits test runner settings embedded in `file`, such as a manifest, that affect the base's tests.
fn has_changed_embedded_settings(job: &CommandJob<'_>, file: &FileChange) -> Result<bool> {
    let Some(regex) = CONVENTIONS.find_settings_pattern(file.get_path()) else { return Ok(false) };
    let extract_settings = |entry: &Option<FileEntry>| -> Result<Vec<Vec<u8>>> {
        let Some(source) = job.sources.get_source(entry.as_ref())? else { return Ok(Vec::new()) };
        Ok(regex
            .get_regex()
            .find_iter(&source.text)
            .map(|regex_match| remove_whitespace(&source.text[regex_match.range()]))
            .collect())
    };
    let is_added = |path: &str| job.change.files.iter().any(|file| file.old.is_none() && file.get_path() == path);
    let base_has_tests = || {
        get_file_name(file.get_path()) == "Cargo.toml"
            || job.change.head.get_entries().iter().any(|entry| job.is_test(&entry.path) && !is_added(&entry.path))
    };
    // An added manifest defines a new package, which the head's code requires.
    let is_new_package = file.old.is_none() && !job.is_test(file.get_path());
    Ok(!is_new_package && extract_settings(&file.old)? != extract_settings(&file.new)? && base_has_tests())
}
