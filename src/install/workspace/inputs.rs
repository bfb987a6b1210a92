//! Converts a set of packages to the `inputs` patterns of a command.

use std::collections::BTreeSet;

use super::{PackageGraph, ROOT_INDEX};
use crate::config::conventions::CONVENTIONS;
use crate::config::{get_parent_directory, join_path};
use crate::install::project_files::is_within;
use crate::install::proposed_command::{format_directory_pattern, format_path_pattern};
use crate::install::tools::{TOOLS, is_listed};
use crate::repo::ROOT_FILE;

impl PackageGraph<'_> {
    /// Lists the patterns for the packages at `indexes`, the paths that they refer to, and their shared configuration.
    pub(super) fn list_input_patterns(&self, indexes: &[usize], config_directory: &str) -> Vec<String> {
        let mut shared_paths = BTreeSet::new();
        for &index in indexes {
            shared_paths.extend(self.packages[index].referenced_paths.iter().map(|path| self.widen_path(path)));
            shared_paths.extend(self.list_shared_config_paths(index));
        }
        let is_selected = |path: &str| self.find_owner(path).is_some_and(|owner| indexes.contains(&owner));

        let mut patterns = Vec::new();
        for (index, package) in self.packages.iter().enumerate() {
            let is_parent_selected = index != ROOT_INDEX && is_selected(get_parent_directory(&package.directory));
            match (indexes.contains(&index), is_parent_selected) {
                (true, false) => patterns.push(format_directory_pattern(&package.directory)),
                (false, true) => patterns.push(format!("!{}", format_directory_pattern(&package.directory))),
                _ => {}
            }
        }
        if indexes.contains(&ROOT_INDEX) {
            let mut excluded_paths = self.list_metadata_paths();
            excluded_paths.retain(|path| !shared_paths.iter().any(|shared_path| is_within(shared_path, path)));
            if self.packages[ROOT_INDEX].directory.is_empty() {
                excluded_paths.extend([ROOT_FILE.to_owned(), config_directory.to_owned()]);
            }
            patterns.extend(excluded_paths.iter().map(|path| format!("!{}", self.format_pattern(path))));
        }
        patterns.extend(shared_paths.iter().filter(|path| !is_selected(path)).map(|path| self.format_pattern(path)));
        patterns
    }

    fn format_pattern(&self, path: &str) -> String {
        if path == ROOT_FILE || self.snapshot.get(path).is_some() {
            format_path_pattern(path)
        } else {
            format_directory_pattern(path)
        }
    }

    /// Returns the outermost directory above `path` that is not a package and contains none, or else `path`.
    /// The pattern then also covers files that are added next to a shared file.
    fn widen_path(&self, path: &str) -> String {
        let mut widened_path = path;
        loop {
            let parent = get_parent_directory(widened_path);
            if self.packages.iter().any(|package| is_within(&package.directory, parent)) {
                return widened_path.to_owned();
            }
            widened_path = parent;
        }
    }

    /// Lists the lockfiles and configuration files in the directories above the package at `index`.
    fn list_shared_config_paths(&self, index: usize) -> Vec<String> {
        let names = TOOLS.shared_files.get(&self.ecosystem).map(Vec::as_slice).unwrap_or_default();
        let mut paths = Vec::new();
        let mut directory = self.packages[index].directory.as_str();
        while directory != self.packages[ROOT_INDEX].directory {
            directory = get_parent_directory(directory);
            paths.extend(names.iter().map(|name| join_path(directory, name)));
        }
        paths.retain(|path| self.snapshot.get(path).is_some());
        paths
    }

    /// Lists the documentation and metadata directly in the workspace's root. A directory with source code is omitted.
    fn list_metadata_paths(&self) -> BTreeSet<String> {
        let root = self.get_files(ROOT_INDEX);
        let mut metadata_paths = BTreeSet::new();
        let mut source_paths = BTreeSet::new();
        for entry in root.list_entries("") {
            let relative_path = root.to_relative_path(&entry.path);
            let name = relative_path.split('/').next().unwrap_or(relative_path);
            let is_metadata = is_listed(&TOOLS.metadata_directories, name)
                || CONVENTIONS.prose.is_match(relative_path) && !CONVENTIONS.is_source_file(relative_path);
            let is_fixture = CONVENTIONS.tests.is_match(relative_path);
            let paths = if is_metadata && !is_fixture { &mut metadata_paths } else { &mut source_paths };
            paths.insert(join_path(root.directory, name));
        }
        &metadata_paths - &source_paths
    }
}
