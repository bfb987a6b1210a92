//! The files of a worktree that are not in its commit. The runner moves them, and deletes only unmodified `setup` output.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use super::error::{Result, map_read_error};
use super::files::{list_children, list_files};
use super::worktree::Worktree;
use crate::repo::{FileEntry, FileKind, Repo};
use crate::util::text::compute_digest;

/// A digest of the path, size and modification time of a file.
fn compute_file_signature(path: &Path) -> Result<String> {
    let metadata = map_read_error(path, path.symlink_metadata())?;
    let state = format!("{} {:?}", metadata.len(), map_read_error(path, metadata.modified())?);
    Ok(compute_digest([path.as_os_str().as_encoded_bytes(), state.as_bytes()]))
}

/// The outermost paths, relative to the root, that HEAD does not contain. Populated submodules are not entered.
///
/// `git ls-files --others` is not enough: it omits a `.git` directory inside a tracked directory, and the
/// files in an unpopulated submodule.
pub fn list_uncommitted_paths(worktree: &Worktree) -> Result<Vec<PathBuf>> {
    let committed = worktree.repo.load_commit_snapshot("HEAD")?;
    let mut skipped_paths = HashSet::from([PathBuf::from(".git")]);
    let mut directories = HashSet::new();
    for entry in committed.get_entries() {
        let path = entry.to_relative_path();
        directories.extend(path.ancestors().skip(1).map(Path::to_owned));
        if entry.kind == FileKind::Submodule && !is_submodule_populated(worktree, entry) {
            directories.insert(path);
        } else {
            skipped_paths.insert(path);
        }
    }

    let mut uncommitted = Vec::new();
    let mut pending_directories = vec![PathBuf::new()];
    while let Some(directory) = pending_directories.pop() {
        for child in list_children(&worktree.get_root().join(&directory))? {
            let path = directory.join(child.file_name().unwrap_or_default());
            if directories.contains(&path) && child.is_dir() && !child.is_symlink() {
                pending_directories.push(path);
            } else if !skipped_paths.contains(&path) {
                uncommitted.push(path);
            }
        }
    }
    uncommitted.sort();
    Ok(uncommitted)
}

fn is_submodule_populated(worktree: &Worktree, submodule: &FileEntry) -> bool {
    worktree.get_root().join(submodule.to_relative_path()).join(".git").exists()
}

/// The signatures of the uncommitted files. Those in a `.git` directory are omitted, since a later commit
/// there would depend on them.
pub fn list_uncommitted_signatures(worktree: &Worktree) -> Result<BTreeSet<String>> {
    let mut signatures = BTreeSet::new();
    for path in list_uncommitted_paths(worktree)? {
        for file in list_files(&worktree.get_root().join(path))? {
            let relative_path = file.strip_prefix(worktree.get_root()).unwrap_or(&file);
            if relative_path.iter().all(|component| component != ".git") {
                signatures.insert(compute_file_signature(&file)?);
            }
        }
    }
    Ok(signatures)
}

/// Deletes the uncommitted files whose signatures are in `disposable_signatures`, and moves all others to the job's
/// backup directory. Returns the paths that were moved.
pub fn clear_uncommitted_files(worktree: &Worktree, disposable_signatures: &BTreeSet<String>) -> Result<Vec<PathBuf>> {
    let mut moved_paths = Vec::new();
    for path in list_uncommitted_paths(worktree)? {
        let absolute_path = worktree.get_root().join(&path);
        if !disposable_signatures.is_empty() {
            remove_disposable_files(&absolute_path, disposable_signatures)?;
        }
        if absolute_path.symlink_metadata().is_ok() {
            worktree.move_to_backup(&path)?;
            moved_paths.push(path);
        }
    }
    Ok(moved_paths)
}

/// Moves the uncommitted files that merging `commit` would overwrite, and returns their paths.
/// Git overwrites ignored files, and its default merge strategy disregards `--no-overwrite-ignore`.
pub fn move_colliding_paths(worktree: &Worktree, commit: &str) -> Result<Vec<PathBuf>> {
    let head_snapshot = worktree.repo.load_commit_snapshot("HEAD")?;
    let incoming_snapshot = worktree.repo.load_commit_snapshot(commit)?;
    let added_entries = incoming_snapshot.get_entries().iter().filter(|entry| head_snapshot.get(&entry.path).is_none());
    let added_paths: Vec<PathBuf> = added_entries.map(FileEntry::to_relative_path).collect();

    let mut colliding_paths = BTreeSet::new();
    for uncommitted in list_uncommitted_paths(worktree)? {
        for added in &added_paths {
            if uncommitted.starts_with(added) {
                colliding_paths.insert(uncommitted.clone());
            } else if added.starts_with(&uncommitted) {
                colliding_paths.extend(find_colliding_path(worktree, added));
            }
        }
    }
    for path in &colliding_paths {
        worktree.move_to_backup(path)?;
    }
    Ok(colliding_paths.into_iter().collect())
}

/// The outermost existing path that creating a file at `path` would replace.
fn find_colliding_path(worktree: &Worktree, path: &Path) -> Option<PathBuf> {
    let mut prefix = PathBuf::new();
    for component in path {
        prefix.push(component);
        let metadata = worktree.get_root().join(&prefix).symlink_metadata().ok()?;
        if !metadata.is_dir() {
            break;
        }
    }
    Some(prefix)
}

/// Whether removing `repo` would delete the only copy of a file or a commit of a submodule.
pub fn has_unpublished_submodule_work(repo: &Repo) -> Result<bool> {
    for entry in
        repo.load_commit_snapshot("HEAD")?.get_entries().iter().filter(|entry| entry.kind == FileKind::Submodule)
    {
        let directory = repo.get_root().join(entry.to_relative_path());
        if directory.join(".git").exists() {
            let submodule = Repo::discover_without_filters(Some(&directory))?;
            if submodule.has_unpublished_work()? || has_unpublished_submodule_work(&submodule)? {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Also removes the directories that become empty. A file that cannot be deleted stays, and the caller moves it.
fn remove_disposable_files(path: &Path, disposable_signatures: &BTreeSet<String>) -> Result<()> {
    if path.ends_with(".git") {
        return Ok(());
    }
    if map_read_error(path, path.symlink_metadata())?.is_dir() {
        for child in list_children(path)? {
            remove_disposable_files(&child, disposable_signatures)?;
        }
        let _ = fs::remove_dir(path);
    } else if disposable_signatures.contains(&compute_file_signature(path)?) {
        let _ = fs::remove_file(path);
    }
    Ok(())
}
