//! Chooses symlink targets for a temporary tree, so that no write through a symlink reaches the user's files.

use std::collections::BTreeSet;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::Mutex;

use super::directory::PrivateDirectory;
use crate::util::sync::lock_mutex;

const EXTERNAL_DIRECTORY: &str = "external";

/// A larger symlink target outside the repository is not copied, unless it contains installed dependencies.
const MAX_EXTERNAL_BYTES: u64 = 1 << 30;

/// Each file counts as at least this size, which also limits the number of files.
const MIN_FILE_BYTES: u64 = 4 << 10;

/// Kernel interfaces, which contain no user files and cannot be copied.
const VIRTUAL_FILE_SYSTEMS: &[&str] = &["/dev", "/proc", "/sys"];

pub(super) struct SymlinkMapper {
    repo_root: PathBuf,
    tree_root: PathBuf,
    /// Contains the copies of paths outside the repository, each at its absolute path below this directory.
    external_root: PathBuf,
    external_copies: Mutex<ExternalCopies>,
}

#[derive(Default)]
struct ExternalCopies {
    pending: BTreeSet<PathBuf>,
    taken: BTreeSet<PathBuf>,
}

impl SymlinkMapper {
    pub(super) fn new(repo_root: &Path, directory: &PrivateDirectory) -> Self {
        Self {
            repo_root: repo_root.to_owned(),
            tree_root: directory.get_tree_path(),
            external_root: directory.get_cache_path().join(EXTERNAL_DIRECTORY),
            external_copies: Mutex::default(),
        }
    }

    /// Returns the target for the copy of `symlink`, or `None` to omit the symlink. `copied_root` is the directory
    /// that is being copied, and contains `symlink`.
    pub(super) fn map_target(&self, symlink: &Path, target: &Path, copied_root: &Path) -> Option<PathBuf> {
        let copied_root = if symlink.starts_with(&self.repo_root) { &self.repo_root } else { copied_root };
        let parent = symlink.parent()?;
        if parent.strip_prefix(copied_root).is_ok_and(|directory| is_within_root(directory, target)) {
            return Some(target.to_owned());
        }
        let absolute_target = parent.join(target);
        // A target that does not exist in the working tree may exist in the base's version.
        let resolved = dunce::canonicalize(&absolute_target).unwrap_or(absolute_target);
        if let Ok(relative_path) = resolved.strip_prefix(&self.repo_root) {
            return is_within_root(Path::new(""), relative_path).then(|| self.tree_root.join(relative_path));
        }
        if VIRTUAL_FILE_SYSTEMS.iter().any(|directory| resolved.starts_with(directory)) {
            return Some(resolved);
        }
        if !resolved.exists() || self.repo_root.starts_with(&resolved) || self.tree_root.starts_with(&resolved) {
            return None;
        }
        if is_executable_file(&resolved) {
            // An interpreter finds its standard library from its own location, so a copy would not work.
            return Some(if target.is_absolute() && !target.starts_with(&self.repo_root) {
                target.into()
            } else {
                resolved
            });
        }
        // Node.js resolves a package's dependencies among its siblings in node_modules.
        let packages = resolved.ancestors().take(3).find(|ancestor| ancestor.ends_with("node_modules"));
        let copied_path = packages.unwrap_or(&resolved);
        if !super::dependencies::is_dependency_directory(copied_path) && !is_within_size_limit(copied_path) {
            return None;
        }
        self.request_external_copy(copied_path);
        Some(self.get_external_path(&resolved))
    }

    /// Schedules a copy of `source`, which is outside the repository, and returns the path of the copy.
    pub(super) fn request_external_copy(&self, source: &Path) -> PathBuf {
        lock_mutex(&self.external_copies).pending.insert(source.to_owned());
        self.get_external_path(source)
    }

    /// Returns the source and destination of the next scheduled copy that no earlier one contains.
    pub(super) fn take_external_copy(&self) -> Option<(PathBuf, PathBuf)> {
        let mut copies = lock_mutex(&self.external_copies);
        while let Some(source) = copies.pending.pop_first() {
            if !source.ancestors().any(|ancestor| copies.taken.contains(ancestor)) {
                copies.taken.insert(source.clone());
                let destination = self.get_external_path(&source);
                return Some((source, destination));
            }
        }
        None
    }

    fn get_external_path(&self, source: &Path) -> PathBuf {
        let mut path = self.external_root.clone();
        path.extend(source.components().filter(|component| matches!(component, Component::Normal(_))));
        path
    }
}

/// Whether the relative path `target`, resolved from `directory`, never leaves the root that `directory` is relative to.
fn is_within_root(directory: &Path, target: &Path) -> bool {
    let mut depth = directory.components().count();
    let mut has_descended = false;
    for component in target.components() {
        match component {
            Component::CurDir => {}
            Component::Normal(_) => has_descended = true,
            // After a name, which may itself be a symlink, the parent directory is unknown.
            Component::ParentDir if depth > 0 && !has_descended => depth -= 1,
            _ => return false,
        }
    }
    true
}

fn is_executable_file(path: &Path) -> bool {
    path.metadata().is_ok_and(|metadata| {
        #[cfg(unix)]
        let is_executable = std::os::unix::fs::MetadataExt::mode(&metadata) & 0o111 != 0;
        #[cfg(not(unix))]
        let is_executable = path.extension().is_some_and(|extension| extension == "exe");
        metadata.is_file() && is_executable
    })
}

fn is_within_size_limit(path: &Path) -> bool {
    let mut total_bytes = 0;
    for entry in ignore::WalkBuilder::new(path).standard_filters(false).build().flatten() {
        total_bytes += entry.metadata().map_or(0, |metadata| metadata.len()).max(MIN_FILE_BYTES);
        if total_bytes > MAX_EXTERNAL_BYTES {
            return false;
        }
    }
    true
}

pub fn create_symlink(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    return if path.with_file_name(target).is_file() {
        std::os::windows::fs::symlink_file(target, path)
    } else {
        std::os::windows::fs::symlink_dir(target, path)
    };
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::is_within_root;

    #[test]
    fn target_that_leaves_the_root_is_rejected() {
        for (directory, target, expected) in [
            ("node_modules/@shop", "../../packages/price", true),
            ("node_modules", "./.pnpm/a/node_modules/a", true),
            ("node_modules", "../../repo/src", false),
            ("", "..", false),
            ("a/b", "c/../../../..", false),
            ("a", "/etc", false),
        ] {
            assert_eq!(is_within_root(Path::new(directory), Path::new(target)), expected, "{directory} {target}");
        }
    }
}
