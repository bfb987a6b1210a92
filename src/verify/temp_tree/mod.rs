//! A copy of the working tree under `TMPDIR`, in which commands can run without modifying the user's files.
//!
//! The tree shares no inode with the working tree, and none of its symlinks resolves into the working tree.
//! Installed dependencies are copied once per repository, cached, and synchronized before each run.

mod build_output;
mod cargo_target;
mod dependencies;
mod directory;
mod environment;
mod mirror;
mod path_map;
mod symlinks;

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(super) use directory::remove_stale_directories;
use directory::{PrivateDirectory, remove_path};
use mirror::DirectoryMirror;
pub use mirror::copy_file;
pub use path_map::PathMap;
use rayon::prelude::*;
use symlinks::SymlinkMapper;
pub use symlinks::create_symlink;

use super::Result;
use crate::process::check_interrupt;
use crate::repo::{FileEntry, FileKind, Repo, Snapshot};
use crate::util::files::has_symlink_component;
use crate::util::text::compute_digest;

const SCRATCH_DIRECTORY: &str = "scratch";

/// The content of one path of the temporary tree.
pub enum OverlayContent<'a> {
    Absent,
    File(&'a FileEntry),
    Text(String),
}

/// The paths at which the temporary tree differs from the working tree.
pub type FileOverlay<'a> = BTreeMap<&'a str, OverlayContent<'a>>;

pub struct TempTree {
    repo: Repo,
    directory: PrivateDirectory,
    mirror: DirectoryMirror,
    path_map: PathMap,
    /// The dependency directories that are in the tree now, relative to its root.
    attached_dependencies: Vec<PathBuf>,
    /// The modification time of unchanged files, so that a build tool rebuilds only what differs between runs.
    created_at: SystemTime,
    changed_build_output: ChangedBuildOutput,
}

/// Whether the tree has the ignored build output of the packages that the overlay changes. It contains the head's code.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ChangedBuildOutput {
    Absent,
    Omitted,
    Included,
}

impl TempTree {
    pub fn new(repo: &Repo) -> io::Result<Self> {
        let directory = PrivateDirectory::acquire_directory(repo.get_root())?;
        Ok(Self {
            repo: repo.clone(),
            mirror: DirectoryMirror::load_manifest(&directory.get_cache_path()),
            path_map: PathMap::from_repository(repo.get_root(), &directory.get_tree_path()),
            directory,
            attached_dependencies: Vec::new(),
            created_at: SystemTime::now(),
            changed_build_output: ChangedBuildOutput::Absent,
        })
    }

    pub fn get_root(&self) -> PathBuf {
        self.directory.get_tree_path()
    }

    /// Creates and returns the directory for cached results of runs in this tree.
    pub(super) fn prepare_result_cache(&self) -> io::Result<PathBuf> {
        let path = self.directory.get_path().join("results");
        self.directory.create_parents(&path.join("entry"))?;
        fs::create_dir_all(self.directory.get_cache_path())?;
        Ok(path)
    }

    /// Creates an empty directory that is removed with the tree.
    pub(super) fn prepare_scratch_directory(&self) -> io::Result<PathBuf> {
        let path = self.directory.get_path().join(SCRATCH_DIRECTORY);
        remove_path(&path)?;
        fs::create_dir(&path)?;
        Ok(path)
    }

    /// Replaces the content of the file at `path` with `bytes`, and returns its previous content.
    pub(super) fn swap_file(&self, path: &str, bytes: &[u8]) -> io::Result<Vec<u8>> {
        let root = self.get_root();
        let path = root.join(path);
        // A test may have replaced any component with a symlink into the working tree.
        if root.is_symlink() || has_symlink_component(&root, &path) {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let previous_bytes = fs::read(&path)?;
        let permissions = path.metadata()?.permissions();
        // A new inode cannot be a hard link to another file.
        fs::remove_file(&path)?;
        fs::write(&path, bytes)?;
        fs::set_permissions(&path, permissions)?;
        Ok(previous_bytes)
    }

    /// Replaces the absolute path of the repository in `command` with that of the temporary tree.
    pub fn rewrite_command(&self, command: &str) -> String {
        self.path_map.rewrite_text(command)
    }

    /// Rebuilds the tree from `snapshot` and `overlay`. Nothing that an earlier run wrote remains.
    pub fn populate_tree(&mut self, snapshot: &Snapshot, overlay: &FileOverlay<'_>) -> Result<()> {
        self.clear_tree()?;
        let symlink_mapper = SymlinkMapper::new(self.repo.get_root(), &self.directory);
        let (ignored_paths, written) =
            rayon::join(|| self.repo.list_ignored_paths(), || self.write_entries(snapshot, overlay, &symlink_mapper));
        let submodules = written?;
        let ignored_paths = ignored_paths?;
        let ignored = dependencies::select_ignored_paths(snapshot, overlay, &ignored_paths);
        let build_output = self.select_build_output(overlay, &ignored_paths);

        for path in submodules.iter().chain(&ignored.directories).chain(&build_output) {
            self.attach_dependency(path, &symlink_mapper)?;
        }
        for path in ignored.files.iter().filter(|path| self.is_vacant(path)) {
            // A file that cannot be read could not have been used by the command in the working tree either.
            let _ = mirror::copy_file(&self.repo.get_root().join(path), &self.get_root().join(path), &self.path_map);
        }
        if let Some(virtual_environment) = dependencies::find_external_virtual_environment(snapshot) {
            let copy = symlink_mapper.request_external_copy(&virtual_environment);
            self.path_map.insert(&virtual_environment, &copy);
        }
        while let Some((source, copy)) = symlink_mapper.take_external_copy() {
            let mut path_map = self.path_map.clone();
            path_map.insert(&source, &copy);
            self.directory.create_parents(&copy)?;
            self.mirror.synchronize_path(&source, &copy, &path_map, &symlink_mapper)?;
        }
        Ok(self.mirror.finish_synchronization()?)
    }

    fn select_build_output(&mut self, overlay: &FileOverlay<'_>, ignored_paths: &[PathBuf]) -> Vec<PathBuf> {
        let directories = build_output::list_build_output(self.repo.get_root(), ignored_paths);
        if self.has_changed_build_output() {
            return directories;
        }
        let is_package_changed = |directory: &PathBuf| {
            directory.parent().is_some_and(|package| overlay.keys().any(|path| Path::new(path).starts_with(package)))
        };
        let (changed_directories, unchanged_directories): (Vec<_>, Vec<_>) =
            directories.into_iter().partition(is_package_changed);
        if !changed_directories.is_empty() {
            self.changed_build_output = ChangedBuildOutput::Omitted;
        }
        unchanged_directories
    }

    /// Makes `populate_tree` copy the build output of changed packages. Returns whether it has omitted any so far.
    pub(super) fn include_changed_build_output(&mut self) -> bool {
        let was_omitted = self.changed_build_output == ChangedBuildOutput::Omitted;
        if was_omitted {
            self.changed_build_output = ChangedBuildOutput::Included;
        }
        was_omitted
    }

    pub(super) fn has_changed_build_output(&self) -> bool {
        self.changed_build_output == ChangedBuildOutput::Included
    }

    /// Writes the files and symlinks that git lists. Returns the paths of the submodules, which are not written.
    fn write_entries(
        &self,
        snapshot: &Snapshot,
        overlay: &FileOverlay<'_>,
        symlink_mapper: &SymlinkMapper,
    ) -> Result<Vec<PathBuf>> {
        let root = self.get_root();
        let is_unchanged = |entry: &&FileEntry| entry.on_disk && !overlay.contains_key(entry.path.as_str());
        let mut entries: Vec<(&FileEntry, Option<SystemTime>)> =
            snapshot.get_entries().iter().filter(is_unchanged).map(|entry| (entry, Some(self.created_at))).collect();
        let mut texts = Vec::new();
        for (path, content) in overlay {
            match content {
                OverlayContent::File(entry) => entries.push((entry, None)),
                OverlayContent::Text(text) => texts.push((PathBuf::from(path), text)),
                OverlayContent::Absent => {}
            }
        }

        // Every directory exists before any symlink, so that no file is written through one.
        let paths = entries.iter().map(|(entry, _)| entry.to_relative_path());
        let paths = paths.chain(texts.iter().map(|(path, _)| path.clone()));
        let directories: BTreeSet<PathBuf> = paths.filter_map(|path| Some(path.parent()?.to_owned())).collect();
        fs::create_dir(&root)?;
        for directory in directories {
            fs::create_dir_all(root.join(directory))?;
        }
        for (path, text) in texts {
            fs::write(root.join(path), text)?;
        }
        entries.par_iter().try_for_each(|(entry, modified)| self.write_entry(entry, *modified, symlink_mapper))?;
        let is_submodule =
            |entry: &&FileEntry| entry.kind == FileKind::Submodule && !self.repo.is_linked_worktree(entry);
        Ok(entries.iter().map(|(entry, _)| *entry).filter(is_submodule).map(FileEntry::to_relative_path).collect())
    }

    fn write_entry(
        &self,
        entry: &FileEntry,
        modified: Option<SystemTime>,
        symlink_mapper: &SymlinkMapper,
    ) -> Result<()> {
        check_interrupt()?;
        let source = self.repo.get_root().join(entry.to_relative_path());
        let destination = self.get_root().join(entry.to_relative_path());
        match entry.kind {
            FileKind::Submodule => {}
            FileKind::Symlink => {
                let target =
                    if entry.on_disk { fs::read_link(&source)? } else { self.repo.read_stored_symlink(entry)? };
                if let Some(target) = symlink_mapper.map_target(&source, &target, self.repo.get_root()) {
                    create_symlink(&target, &destination)?;
                }
            }
            // Another process deleted it, or it is a FIFO, which would block when opened.
            FileKind::File | FileKind::Executable if entry.on_disk && entry.blob.is_none() && !source.is_file() => {}
            FileKind::File | FileKind::Executable => {
                let mut options = File::options();
                #[cfg(unix)]
                std::os::unix::fs::OpenOptionsExt::mode(
                    &mut options,
                    if entry.kind == FileKind::Executable { 0o755 } else { 0o644 },
                );
                let mut file = options.write(true).create_new(true).open(destination)?;
                if entry.on_disk {
                    io::copy(&mut File::open(source)?, &mut file)?;
                } else {
                    io::copy(&mut self.repo.read_checkout_bytes(entry)?.as_slice(), &mut file)?;
                }
                if let Some(modified) = modified {
                    file.set_modified(modified)?;
                }
            }
        }
        Ok(())
    }

    /// Whether nothing exists at `path` in the tree, and its parent is a directory that no symlink leads to.
    fn is_vacant(&self, path: &Path) -> bool {
        let root = self.get_root();
        let destination = root.join(path);
        destination.symlink_metadata().is_err()
            && destination.parent().is_some_and(Path::is_dir)
            && !has_symlink_component(&root, &destination)
    }

    fn get_cached_dependency_path(&self, path: &Path) -> PathBuf {
        self.directory.get_cache_path().join(compute_digest([path.as_os_str().as_encoded_bytes()]))
    }

    /// Moves the cached copy of the directory `path` into the tree, and synchronizes it with the working tree's.
    fn attach_dependency(&mut self, path: &Path, symlink_mapper: &SymlinkMapper) -> Result<()> {
        let source = self.repo.get_root().join(path);
        let destination = self.get_root().join(path);
        if has_symlink_component(&self.get_root(), &destination) || destination.exists() {
            return Ok(());
        }
        self.directory.create_parents(&destination)?;
        let cached = self.get_cached_dependency_path(path);
        if cached.is_dir() {
            fs::rename(cached, &destination)?;
        }
        self.attached_dependencies.push(path.to_owned());
        self.mirror.synchronize_path(&source, &destination, &self.path_map, symlink_mapper)
    }

    /// Moves the dependency directories back to the cache, and removes the rest of the tree.
    fn clear_tree(&mut self) -> io::Result<()> {
        let root = self.get_root();
        for path in std::mem::take(&mut self.attached_dependencies) {
            let attached = root.join(&path);
            // The command may have replaced any component with a symlink into the working tree.
            if attached.is_dir() && !root.is_symlink() && !has_symlink_component(&root, &attached) {
                let cached = self.get_cached_dependency_path(&path);
                self.directory.create_parents(&cached)?;
                // If this fails, the next run copies the directory again.
                let _ = fs::rename(attached, cached);
            }
        }
        remove_path(&self.directory.get_path().join(SCRATCH_DIRECTORY))?;
        remove_path(&root)
    }
}

impl Drop for TempTree {
    fn drop(&mut self) {
        // After a failure the tree still exists, so `PrivateDirectory` removes the cache with it.
        if self.clear_tree().is_ok() {
            let _ = self.mirror.save_manifest();
        }
    }
}
