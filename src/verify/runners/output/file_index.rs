//! Finds the files of a snapshot by the end of their paths, within a workspace package where one is known.

use std::collections::HashMap;

use crate::config::{get_file_name, get_parent_directory, join_path, strip_directory_prefix};
use crate::repo::Snapshot;

pub struct FileIndex<'a> {
    snapshot: &'a Snapshot,
    cwd: &'a str,
    /// The paths, by file name up to the first dot.
    paths_by_stem: HashMap<&'a str, Vec<&'a str>>,
    /// The package name that each manifest declares, once it has been read.
    package_names: HashMap<String, Option<String>>,
}

impl<'a> FileIndex<'a> {
    pub fn new(snapshot: &'a Snapshot, cwd: &'a str) -> Self {
        let mut paths_by_stem: HashMap<&str, Vec<&str>> = HashMap::new();
        for entry in snapshot.get_entries() {
            paths_by_stem.entry(get_stem(&entry.path)).or_default().push(&entry.path);
        }
        Self { snapshot, cwd, paths_by_stem, package_names: HashMap::new() }
    }

    pub fn get_path(&self, path: &str) -> Option<&'a str> {
        self.snapshot.get(path).map(|entry| entry.path.as_str())
    }

    pub(super) fn list_paths_with_stem(&self, stem: &str) -> Vec<&'a str> {
        self.paths_by_stem.get(stem).cloned().unwrap_or_default()
    }

    /// Returns the paths that end with the components of `suffix`.
    pub fn list_paths_with_suffix(&self, suffix: &str) -> Vec<&'a str> {
        let mut paths = self.list_paths_with_stem(get_stem(suffix));
        paths.retain(|path| strip_path_suffix(path, suffix).is_some());
        paths
    }

    /// Returns the only path in `candidates`, after preferring those in `package` and then those under `cwd`.
    pub(super) fn select_path(&mut self, mut candidates: Vec<&'a str>, package: Option<&str>) -> Option<&'a str> {
        if let Some(package) = package.filter(|_| candidates.len() > 1) {
            retain_if_any(&mut candidates, |path| self.is_in_package(path, package));
        }
        retain_if_any(&mut candidates, |path| strip_directory_prefix(path, self.cwd).is_some());
        candidates.first().copied().filter(|_| candidates.len() == 1)
    }

    /// Whether `package` is the directory or the declared name of the nearest package that contains `path`.
    pub(super) fn is_in_package(&mut self, path: &str, package: &str) -> bool {
        let Some((directory, name)) = self.find_package(path, &["package.json", "Cargo.toml"]) else { return false };
        // pnpm abbreviates a long directory with a leading ellipsis. Cargo prints a hyphen as an underscore.
        let is_directory = match package.strip_prefix("...") {
            Some(suffix) => directory.ends_with(suffix),
            None => strip_path_suffix(directory, package).or(strip_path_suffix(package, directory)).is_some(),
        };
        is_directory || name.is_some_and(|name| name.replace('-', "_") == package.replace('-', "_"))
    }

    /// Returns the import path of the Go package that contains `path`.
    pub fn find_go_import_path(&mut self, path: &str) -> Option<String> {
        let (directory, module) = self.find_package(path, &["go.mod"])?;
        let subdirectory = get_parent_directory(path).strip_prefix(directory)?.trim_start_matches('/');
        Some(join_path(&module?, subdirectory))
    }

    /// Returns the nearest directory above `path` that has one of `manifest_names`, and the name declared there.
    fn find_package<'p>(&mut self, path: &'p str, manifest_names: &[&str]) -> Option<(&'p str, Option<String>)> {
        let mut directory = path;
        while !directory.is_empty() {
            directory = get_parent_directory(directory);
            if let Some(manifest) = manifest_names.iter().find_map(|name| self.get_path(&join_path(directory, name))) {
                let read_name = || parse_package_name(manifest, &self.snapshot.read_text(manifest).ok()??);
                let name = self.package_names.entry(manifest.to_owned()).or_insert_with(read_name);
                return Some((directory, name.clone()));
            }
        }
        None
    }
}

fn parse_package_name(manifest: &str, text: &str) -> Option<String> {
    match get_file_name(manifest) {
        "go.mod" => {
            let declaration = text.lines().find_map(|line| line.trim().strip_prefix("module"))?;
            Some(declaration.split_whitespace().next()?.trim_matches('"').to_owned())
        }
        "Cargo.toml" => {
            Some(toml::from_str::<toml::Table>(text).ok()?.get("package")?.get("name")?.as_str()?.to_owned())
        }
        _ => Some(serde_json::from_str::<serde_json::Value>(text).ok()?.get("name")?.as_str()?.to_owned()),
    }
}

/// Keeps the `paths` that satisfy `is_preferred`, or all of them if none does.
pub fn retain_if_any(paths: &mut Vec<&str>, mut is_preferred: impl FnMut(&str) -> bool) {
    let preferred_paths: Vec<&str> = paths.iter().copied().filter(|path| is_preferred(path)).collect();
    if !preferred_paths.is_empty() {
        *paths = preferred_paths;
    }
}

fn get_stem(path: &str) -> &str {
    get_file_name(path).split('.').next().unwrap_or_default()
}

/// Returns the directory that `suffix` is relative to, if `path` ends with the components of `suffix`.
pub(super) fn strip_path_suffix<'p>(path: &'p str, suffix: &str) -> Option<&'p str> {
    let directory = path.strip_suffix(suffix)?;
    if directory.is_empty() { Some(directory) } else { directory.strip_suffix('/') }
}
