//! Finds the dependencies that manifests omit: imports of other packages, and relative paths to shared files.

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

use super::{PackageGraph, ROOT_INDEX};
use crate::analysis::SourceCache;
use crate::analysis::imports::{Import, ImportResolver};
use crate::config::conventions::CONVENTIONS;
use crate::config::{get_file_name, get_parent_directory, has_extension, resolve_path};
use crate::install::ecosystem::Ecosystem;
use crate::install::project_files::{ProjectFiles, is_within};
use crate::install::tools::{TOOLS, is_listed};
use crate::repo::{ChangeSelection, FileEntry, FileKind, Result};
use crate::syntax::SourceFile;

const CONFIG_EXTENSIONS: &[&str] = &["json", "jsonc", "toml", "yaml", "yml", "ini", "cfg", "mod", "vue", "svelte"];

/// The extensions that a module specifier or a tsconfig `extends` value may omit.
const IMPLIED_EXTENSIONS: &[&str] = &["ts", "js", "mts", "mjs", "cjs", "json"];

#[derive(Default)]
struct ScanResult {
    dependencies: BTreeSet<usize>,
    referenced_paths: BTreeSet<String>,
    has_tests: bool,
}

#[derive(Default)]
struct ScannedFile {
    source: Option<Arc<SourceFile>>,
    imports: Vec<Import>,
    /// The files and directories that a relative path or a symlink names.
    targets: Vec<String>,
    has_tests: bool,
}

impl PackageGraph<'_> {
    /// Adds the dependencies and referenced paths in each package's files, and sets `has_tests`.
    pub(super) fn scan_files(&mut self) -> Result<()> {
        let selection = ChangeSelection { all_files: true, ..ChangeSelection::default() };
        let sources = SourceCache::new(&self.snapshot.repo.compute_change(&selection)?);
        let resolver = ImportResolver::new(self.snapshot, &sources);
        let scan_results: Vec<ScanResult> =
            (0..self.packages.len()).into_par_iter().map(|index| self.scan_package(index, &resolver)).collect();
        resolver.check_read_error()?;
        for (package, scan_result) in self.packages.iter_mut().zip(scan_results) {
            package.dependencies.extend(scan_result.dependencies);
            package.referenced_paths.extend(scan_result.referenced_paths);
            package.has_tests = scan_result.has_tests;
        }
        Ok(())
    }

    fn scan_package(&self, index: usize, resolver: &ImportResolver<'_>) -> ScanResult {
        let mut result = ScanResult::default();
        let mut pending_entries = self.list_own_entries(index);
        while !pending_entries.is_empty() {
            let entries = std::mem::take(&mut pending_entries);
            let scanned_files: Vec<ScannedFile> =
                entries.par_iter().map(|entry| self.scan_file(index, entry, resolver)).collect();
            for mut file in scanned_files {
                result.has_tests |= file.has_tests;
                for import in &file.imports {
                    for target in &import.targets {
                        let owner = self.find_owner(target).unwrap_or(ROOT_INDEX);
                        // The root is a dependency only as a Go module. Otherwise, single files of it are shared.
                        if owner == ROOT_INDEX && self.ecosystem != Ecosystem::Go {
                            file.targets.push(target.clone());
                        } else if owner != index
                            && !result.dependencies.contains(&owner)
                            && file.source.as_ref().is_some_and(|source| import.is_in_code(source))
                        {
                            result.dependencies.insert(owner);
                        }
                    }
                }
                for target in file.targets {
                    pending_entries.extend(self.add_reference(&mut result, index, target));
                }
            }
        }
        result
    }

    fn scan_file(&self, index: usize, entry: &FileEntry, resolver: &ImportResolver<'_>) -> ScannedFile {
        let mut file = ScannedFile::default();
        if entry.kind == FileKind::Symlink {
            let link_path = self.snapshot.repo.get_root().join(entry.to_relative_path());
            let link_target = std::fs::read_link(link_path).unwrap_or_default();
            file.targets.extend(self.find_target(get_parent_directory(&entry.path), &link_target.to_string_lossy()));
        } else if self.is_scanned_file(&entry.path)
            && let Some(source) = resolver.read_source(&entry.path)
        {
            let is_own_file = self.find_owner(&entry.path) == Some(index);
            file.has_tests = is_own_file && self.is_test_file(index, &entry.path, &source.text);
            file.imports = resolver.list_imports(&source);
            file.targets = self.find_path_references(index, entry, &source.text);
            file.source = Some(source);
        }
        file
    }

    /// Records that the package at `index` refers to `target`. Returns a newly referenced file, which must be scanned.
    fn add_reference(&self, result: &mut ScanResult, index: usize, target: String) -> Option<&FileEntry> {
        if let Some(member) = self.list_member_indexes().find(|&member| self.packages[member].directory == target) {
            result.dependencies.insert(member);
            return None;
        }
        if index != ROOT_INDEX && self.find_owner(&target) == Some(index) {
            return None;
        }
        let shared_entry = if index == ROOT_INDEX { None } else { self.snapshot.get(&target) };
        if result.referenced_paths.insert(target) { shared_entry } else { None }
    }

    fn is_scanned_file(&self, path: &str) -> bool {
        let is_lockfile = CONVENTIONS.installed_lockfiles.is_match(get_file_name(path));
        let is_config = has_extension(path, CONFIG_EXTENSIONS) || get_file_name(path).starts_with('.');
        let is_source = has_extension(path, self.ecosystem.list_source_extensions());
        let is_dependency = path.split('/').any(|component| is_listed(&CONVENTIONS.dependency_directories, component));
        let is_recording = path.split('/').any(|component| is_listed(&TOOLS.recording_directories, component));
        !is_dependency && (is_source || is_config && !is_lockfile && !is_recording)
    }

    /// Whether the file at `path` contains tests that the ecosystem's runner would find in the package at `index`.
    fn is_test_file(&self, index: usize, path: &str, text: &str) -> bool {
        match self.ecosystem {
            Ecosystem::Cargo => {
                let is_test_attribute = |line: &str| {
                    let attribute = line.trim_start().strip_prefix("#[").and_then(|rest| rest.split([']', '(']).next());
                    attribute.is_some_and(|name| name.ends_with("test") || name == "test_case")
                };
                path.ends_with(".rs") && text.lines().any(is_test_attribute)
            }
            Ecosystem::Go => path.ends_with("_test.go"),
            Ecosystem::Python => {
                self.get_files(index).is_test_source(path) && path.ends_with(".py") && text.contains("def test")
            }
            _ => self.get_files(index).is_test_source(path),
        }
    }

    /// Lists the existing files and directories that relative paths in `text` name.
    fn find_path_references(&self, index: usize, entry: &FileEntry, text: &str) -> Vec<String> {
        let package_directory = &self.packages[index].directory;
        let owner = self.find_owner(&entry.path);
        let mut targets = Vec::new();
        for relative_path in list_relative_paths(text) {
            // A path is relative to its file, or to the working directory of the tests.
            let target = self
                .find_target(get_parent_directory(&entry.path), relative_path)
                .or_else(|| self.find_target(package_directory, relative_path));
            // A root configuration file lists all packages, for example in `paths`. That does not make them dependencies.
            let is_package_list =
                |target: &str| (owner == Some(ROOT_INDEX) || owner != Some(index)) && self.find_owner(target) != owner;
            let contains_package = |target: &str| {
                self.packages.iter().any(|package| package.directory != target && is_within(&package.directory, target))
            };
            targets.extend(target.filter(|target| !is_package_list(target) && !contains_package(target)));
        }
        targets
    }

    fn find_target(&self, directory: &str, relative_path: &str) -> Option<String> {
        let path = resolve_path(directory, relative_path).filter(|path| !path.is_empty() && path != directory)?;
        let files = ProjectFiles { snapshot: self.snapshot, directory: "" };
        if files.has_file(&path) || !files.list_entries(&path).is_empty() {
            return Some(path);
        }
        IMPLIED_EXTENSIONS.iter().map(|extension| format!("{path}.{extension}")).find(|path| files.has_file(path))
    }
}

/// Lists the paths in `text` that start with `./` or `../`, also after a variable such as `<rootDir>/`.
pub(super) fn list_relative_paths(text: &str) -> BTreeSet<&str> {
    let is_separator = |character: char| !character.is_alphanumeric() && !"./_-@".contains(character);
    let tokens = text.lines().filter(|line| line.contains("./")).flat_map(|line| line.split(is_separator));
    let paths = tokens.map(|token| token.strip_prefix('/').unwrap_or(token));
    paths.filter(|path| path.starts_with("./") || path.starts_with("../")).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relative_paths_end_at_quotes_and_globs() {
        let text = "preset: '../../build.preset', setup: \"<rootDir>/../setup.js\", glob: ./data/*.json, a/../b";
        assert_eq!(Vec::from_iter(list_relative_paths(text)), ["../../build.preset", "../setup.js", "./data/"]);
    }
}
