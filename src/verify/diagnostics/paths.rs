//! Converts the paths that a linter prints to paths relative to the repository root.

use std::collections::HashMap;
use std::path::Path;

use super::ReportedDiagnostic;
use crate::config::{get_file_name, get_parent_directory, resolve_path, strip_directory_prefix};
use crate::state::LintDiagnostic;

pub(super) struct PathResolver<'a> {
    /// The absolute path of the tree in which the linter ran.
    root: String,
    cwd: &'a str,
    paths_by_file_name: HashMap<&'a str, Vec<&'a str>>,
}

enum ResolvedPath {
    Known(String),
    /// In the tree, but not in its snapshot, such as an ignored file.
    Unlisted(String),
    External,
}

impl<'a> PathResolver<'a> {
    pub(super) fn new(root: &Path, cwd: &'a str, paths: impl Iterator<Item = &'a str>) -> Self {
        let mut paths_by_file_name: HashMap<_, Vec<_>> = HashMap::new();
        for path in paths {
            paths_by_file_name.entry(get_file_name(path)).or_default().push(path);
        }
        Self { root: to_plain_path(&root.to_string_lossy()), cwd, paths_by_file_name }
    }

    /// Returns `None` if `reported` is other output that only resembles a diagnostic.
    pub(super) fn resolve_diagnostic(&self, reported: ReportedDiagnostic) -> Option<LintDiagnostic> {
        let mut diagnostic = reported.diagnostic;
        // The root differs between the working tree and the temporary tree.
        diagnostic.message = diagnostic.message.replace(&format!("{}/", self.root), "").replace(&self.root, ".");
        let Some(reported_path) = diagnostic.path.take() else { return Some(diagnostic) };
        let directory = match reported.directory.as_deref().map(to_plain_path) {
            Some(directory) if is_absolute(&directory) => self.strip_root(&directory),
            Some(directory) => resolve_path(self.cwd, &directory),
            None => None,
        };
        match self.resolve_path(&to_plain_path(&reported_path), directory.as_deref().unwrap_or(self.cwd)) {
            ResolvedPath::Known(path) => diagnostic.path = Some(path),
            _ if reported.requires_known_path => return None,
            ResolvedPath::Unlisted(path) => diagnostic.path = Some(path),
            ResolvedPath::External => {
                let message = format!("{}: {}", get_file_name(&reported_path), diagnostic.message);
                return Some(LintDiagnostic {
                    kind: diagnostic.kind,
                    code: diagnostic.code,
                    message,
                    ..Default::default()
                });
            }
        }
        Some(diagnostic)
    }

    fn resolve_path(&self, path: &str, directory: &str) -> ResolvedPath {
        let candidates = self.paths_by_file_name.get(get_file_name(path)).map_or(&[][..], Vec::as_slice);
        let direct_path = if is_absolute(path) { self.strip_root(path) } else { resolve_path(directory, path) };
        if !is_absolute(path) {
            let mut ancestor = directory;
            loop {
                if let Some(joined) = resolve_path(ancestor, path)
                    && candidates.contains(&joined.as_str())
                {
                    return ResolvedPath::Known(joined);
                }
                if ancestor.is_empty() {
                    break;
                }
                ancestor = get_parent_directory(ancestor);
            }
            // The script may have changed its directory.
            let suffix = format!("/{}", path.trim_start_matches("./"));
            let suffix_matches: Vec<_> = candidates.iter().filter(|candidate| candidate.ends_with(&suffix)).collect();
            if let [only_match] = suffix_matches[..] {
                return ResolvedPath::Known((*only_match).to_owned());
            }
        }
        match direct_path.filter(|path| !path.is_empty()) {
            Some(path) if candidates.contains(&path.as_str()) => ResolvedPath::Known(path),
            Some(path) => ResolvedPath::Unlisted(path),
            None => ResolvedPath::External,
        }
    }

    /// Returns the absolute `path` relative to the root, or `None` if it is outside the tree.
    fn strip_root(&self, path: &str) -> Option<String> {
        if let Some(relative_path) = strip_directory_prefix(path, &self.root) {
            return resolve_path("", relative_path);
        }
        // The linter may have reached the tree through a symlink.
        let canonical_path = to_plain_path(&dunce::canonicalize(path).ok()?.to_string_lossy());
        strip_directory_prefix(&canonical_path, &self.root).map(str::to_owned)
    }
}

/// Removes the `file:` scheme from `path`, and converts its separators to `/`.
pub fn to_plain_path(path: &str) -> String {
    let path =
        ["file://localhost", "file://", "file:"].iter().find_map(|scheme| path.strip_prefix(scheme)).unwrap_or(path);
    path.strip_prefix('/').filter(|path| has_drive_letter(path)).unwrap_or(path).replace('\\', "/")
}

fn has_drive_letter(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic())
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/') || has_drive_letter(path)
}
