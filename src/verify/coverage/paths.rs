//! Finds the repository file that a path in a coverage report refers to.

use std::path::Path;

use super::record::{CoverageReport, ReportedFile};
use crate::config::{
    get_file_name, get_parent_directory, join_path, list_ancestor_directories, resolve_path, strip_directory_prefix,
};
use crate::repo::Snapshot;
use crate::verify::diagnostics::paths::{is_absolute, to_plain_path};
use crate::verify::runners::{FileIndex, retain_if_any};

/// The directory in which Python installs a copy of a package, as tox does.
const INSTALLATION_DIRECTORY: &str = "/site-packages/";

pub(super) struct PathResolver<'a> {
    root: String,
    cwd: &'a str,
    index: FileIndex<'a>,
}

impl<'a> PathResolver<'a> {
    pub(super) fn new(root: &Path, cwd: &'a str, snapshot: &'a Snapshot) -> Self {
        Self { root: to_plain_path(&root.to_string_lossy()), cwd, index: FileIndex::new(snapshot, cwd) }
    }

    /// Returns the matching repository paths for each file of `report`, which is stored at `report_path`. A file with
    /// several matches is ambiguous.
    pub(super) fn resolve_report(&mut self, report: &CoverageReport, report_path: &str) -> Vec<Vec<&'a str>> {
        let source_directories: Vec<String> =
            report.source_directories.iter().map(|directory| to_plain_path(directory.trim())).collect();
        let list_full_paths = |file: &ReportedFile| {
            let path = to_plain_path(&file.path);
            if is_absolute(&path) || source_directories.is_empty() {
                return vec![path];
            }
            source_directories.iter().map(|directory| join_path(directory, &path)).collect()
        };
        let mut resolve_file = |file: &ReportedFile| {
            let paths = list_full_paths(file);
            deduplicate_paths(paths.iter().flat_map(|path| self.resolve_path(path, file, report_path)).collect())
        };
        let matches: Vec<Vec<&'a str>> = report.files.iter().map(&mut resolve_file).collect();
        // If some paths are in the repository, the others are dependencies and must not match by suffix.
        if matches.iter().any(|paths| !paths.is_empty()) {
            return matches;
        }
        let resolve_relocated_file = |file: &ReportedFile| {
            deduplicate_paths(
                list_full_paths(file).iter().filter_map(|path| self.resolve_relocated_path(path)).collect(),
            )
        };
        report.files.iter().map(resolve_relocated_file).collect()
    }

    fn resolve_path(&mut self, path: &str, file: &ReportedFile, report_path: &str) -> Vec<&'a str> {
        if let Some((_, module_path)) = path.rsplit_once(INSTALLATION_DIRECTORY) {
            return self.list_suffix_matches(module_path, None, report_path);
        }
        if is_absolute(path) {
            return self.resolve_absolute_path(path).into_iter().collect();
        }
        if path.ends_with(".go") {
            let mut candidates = self.index.list_paths_with_suffix(get_file_name(path));
            let import_path = Some(get_parent_directory(path));
            candidates.retain(|candidate| self.index.find_go_import_path(candidate).as_deref() == import_path);
            if !candidates.is_empty() {
                retain_if_any(&mut candidates, |candidate| self.is_under_cwd(candidate));
                return candidates;
            }
        }
        // A report inside a package has paths relative to that package.
        let (inner_directories, outer_directories): (Vec<&str>, Vec<&str>) =
            list_ancestor_directories(report_path).partition(|directory| self.is_under_cwd(directory));
        let mut directories = inner_directories.into_iter().chain([self.cwd]).chain(outer_directories);
        match directories.find_map(|directory| self.find_file(directory, path)) {
            Some(found_path) => vec![found_path],
            None => self.list_suffix_matches(path, file.module.as_deref(), report_path),
        }
    }

    fn resolve_absolute_path(&self, path: &str) -> Option<&'a str> {
        let find_in_root = |path: &str| self.find_file("", strip_directory_prefix(path, &self.root)?);
        // The tool may have reached the tree through a symlink.
        find_in_root(path).or_else(|| find_in_root(&to_plain_path(&dunce::canonicalize(path).ok()?.to_string_lossy())))
    }

    /// Resolves an absolute `path` under another root, such as that of a container, by its longest suffix.
    fn resolve_relocated_path(&self, path: &str) -> Option<&'a str> {
        if !is_absolute(path) || strip_directory_prefix(path, &self.root).is_some() {
            return None;
        }
        path.match_indices('/').map(|(offset, _)| &path[offset + 1..]).find_map(|suffix| {
            let is_weak_match = !suffix.contains('/') && self.index.list_paths_with_suffix(suffix).len() > 1;
            self.find_file(self.cwd, suffix).or_else(|| self.find_file("", suffix)).filter(|_| !is_weak_match)
        })
    }

    /// Lists the files that end with `suffix`, preferring those in `module` and those nearest to the report.
    fn list_suffix_matches(&self, suffix: &str, module: Option<&str>, report_path: &str) -> Vec<&'a str> {
        let mut candidates =
            resolve_path("", suffix).map_or_default(|suffix| self.index.list_paths_with_suffix(&suffix));
        retain_if_any(&mut candidates, |path| path.split('/').any(|component| Some(component) == module));
        retain_if_any(&mut candidates, |path| self.is_under_cwd(path));
        for directory in list_ancestor_directories(report_path) {
            retain_if_any(&mut candidates, |path| strip_directory_prefix(path, directory).is_some());
        }
        candidates
    }

    fn find_file(&self, directory: &str, relative_path: &str) -> Option<&'a str> {
        self.index.get_path(&resolve_path(directory, relative_path)?)
    }

    fn is_under_cwd(&self, path: &str) -> bool {
        self.cwd.is_empty() || strip_directory_prefix(path, self.cwd).is_some()
    }
}

fn deduplicate_paths(mut paths: Vec<&str>) -> Vec<&str> {
    paths.sort_unstable();
    paths.dedup();
    paths
}
