//! Keeps a copy of a directory identical to its source, and copies only the files that differ.
//!
//! The manifest has one key per copied file: a hash of the stamps of the source and of the copy. A write to either
//! side changes the key, so an up-to-date file costs two `stat` calls and is never read.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, File, Metadata};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rayon::prelude::*;

use super::directory::remove_path;
use super::path_map::PathMap;
use super::symlinks::{SymlinkMapper, create_symlink};
use crate::config::conventions::CONVENTIONS;
use crate::process::check_interrupt;
use crate::repo::FileStamp;
use crate::verify::Result;

const MANIFEST_FILE: &str = "manifest";

/// Larger files are copied without a search for the repository's path.
const MAX_RELOCATED_FILE_BYTES: u64 = 4 << 20;

const CLOCK_POLL_INTERVAL: Duration = Duration::from_millis(2);
const MAX_CLOCK_POLL_COUNT: usize = 1500;

pub(super) struct DirectoryMirror {
    manifest_path: PathBuf,
    /// The keys of the last finished synchronization.
    manifest: HashSet<u64>,
    pending_keys: Vec<u64>,
    has_copied: bool,
}

impl DirectoryMirror {
    /// A missing or corrupt manifest only causes files to be copied again.
    pub(super) fn load_manifest(cache_directory: &Path) -> Self {
        let manifest_path = cache_directory.join(MANIFEST_FILE);
        let bytes = fs::read(&manifest_path).unwrap_or_default();
        let manifest = bytes.as_chunks().0.iter().copied().map(u64::from_le_bytes).collect();
        Self { manifest_path, manifest, pending_keys: Vec::new(), has_copied: false }
    }

    pub(super) fn save_manifest(&self) -> io::Result<()> {
        remove_path(&self.manifest_path)?;
        fs::write(&self.manifest_path, self.manifest.iter().flat_map(|key| key.to_le_bytes()).collect::<Vec<u8>>())
    }

    /// Makes `destination` a copy of `source`. The parent directory of `destination` must exist.
    pub(super) fn synchronize_path(
        &mut self,
        source: &Path,
        destination: &Path,
        path_map: &PathMap,
        symlink_mapper: &SymlinkMapper,
    ) -> Result<()> {
        let Ok(source_metadata) = source.symlink_metadata() else { return Ok(()) };
        let has_copied = AtomicBool::new(false);
        let walk = MirrorTraversal {
            manifest: &self.manifest,
            source_root: source,
            path_map,
            symlink_mapper,
            has_copied: &has_copied,
        };
        let existing = destination.symlink_metadata().ok();
        let keys = walk.synchronize_entry(source, &source_metadata, destination, existing.as_ref())?;
        self.pending_keys.extend(keys);
        self.has_copied |= has_copied.into_inner();
        Ok(())
    }

    /// Replaces the manifest with the keys of the `synchronize` calls since the last call.
    pub(super) fn finish_synchronization(&mut self) -> io::Result<()> {
        self.manifest = self.pending_keys.drain(..).collect();
        if std::mem::take(&mut self.has_copied) {
            wait_for_clock_tick()?;
        }
        Ok(())
    }
}

/// File timestamps are coarse. A write in the same tick as the copy would leave the file's stamp unchanged.
fn wait_for_clock_tick() -> io::Result<()> {
    let read_clock = || tempfile::tempfile()?.metadata()?.modified();
    let start = read_clock()?;
    for _ in 0..MAX_CLOCK_POLL_COUNT {
        if read_clock()? != start {
            break;
        }
        std::thread::sleep(CLOCK_POLL_INTERVAL);
    }
    Ok(())
}

struct MirrorTraversal<'a> {
    manifest: &'a HashSet<u64>,
    source_root: &'a Path,
    path_map: &'a PathMap,
    symlink_mapper: &'a SymlinkMapper,
    has_copied: &'a AtomicBool,
}

impl MirrorTraversal<'_> {
    /// Returns the manifest keys of the files at or below `destination`. `existing` describes what is there now.
    fn synchronize_entry(
        &self,
        source: &Path,
        metadata: &Metadata,
        destination: &Path,
        existing: Option<&Metadata>,
    ) -> Result<Vec<u64>> {
        if metadata.is_dir() {
            return self.synchronize_directory(source, destination, existing);
        }
        if metadata.is_symlink() {
            self.synchronize_symlink(source, destination)?;
            return Ok(Vec::new());
        }
        match self.find_current_key(metadata, existing) {
            Some(key) => Ok(vec![key]),
            None => Ok(self.replace_file(source, metadata, destination, existing.is_some())?.into_iter().collect()),
        }
    }

    fn synchronize_directory(
        &self,
        source: &Path,
        destination: &Path,
        existing: Option<&Metadata>,
    ) -> Result<Vec<u64>> {
        check_interrupt()?;
        let mut copies = HashMap::new();
        if existing.is_some_and(is_accessible_directory) {
            copies.extend(list_directory(destination)?);
        } else {
            remove_path(destination)?;
            fs::create_dir(destination)?;
        }
        // The command could not read this directory in the working tree either.
        let entries = list_directory(source).unwrap_or_default();

        let mut keys = Vec::new();
        let mut remaining = Vec::new();
        for (name, metadata) in entries.into_iter().filter(|(name, _)| !is_excluded(source, name)) {
            let existing = copies.remove(&name);
            match self.find_current_key(&metadata, existing.as_ref()) {
                Some(key) => keys.push(key),
                None => remaining.push((name, metadata, existing)),
            }
        }
        for name in copies.keys() {
            remove_path(&destination.join(name))?;
        }
        let synchronize = |(name, metadata, existing): &(OsString, Metadata, Option<Metadata>)| {
            self.synchronize_entry(&source.join(name), metadata, &destination.join(name), existing.as_ref())
        };
        keys.extend(remaining.par_iter().map(synchronize).collect::<Result<Vec<_>>>()?.into_iter().flatten());
        Ok(keys)
    }

    fn synchronize_symlink(&self, source: &Path, destination: &Path) -> io::Result<()> {
        let source_target = fs::read_link(source).ok();
        let target = source_target.and_then(|target| self.symlink_mapper.map_target(source, &target, self.source_root));
        if target.is_some() && target == fs::read_link(destination).ok() {
            return Ok(());
        }
        remove_path(destination)?;
        target.map_or(Ok(()), |target| create_symlink(&target, destination))
    }

    fn find_current_key(&self, source: &Metadata, copy: Option<&Metadata>) -> Option<u64> {
        let copy = copy.filter(|_| source.is_file())?;
        Some(compute_key(source, copy)).filter(|key| self.manifest.contains(key))
    }

    /// Returns the key of the new copy, or `None` if `source` is not a readable regular file.
    fn replace_file(
        &self,
        source: &Path,
        metadata: &Metadata,
        destination: &Path,
        exists: bool,
    ) -> io::Result<Option<u64>> {
        if exists {
            remove_path(destination)?;
        }
        if !metadata.is_file() || File::open(source).is_err() {
            return Ok(None);
        }
        copy_file(source, destination, self.path_map)?;
        // A first copy keeps its time, which validates bytecode caches. A replaced one must look new to build tools.
        if !exists {
            let _ = File::open(destination).and_then(|file| file.set_modified(metadata.modified()?));
        }
        self.has_copied.store(true, Ordering::Relaxed);
        Ok(Some(compute_key(metadata, &destination.symlink_metadata()?)))
    }
}

fn compute_key(source: &Metadata, copy: &Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    [FileStamp::from(source), FileStamp::from(copy)].hash(&mut hasher);
    hasher.finish()
}

/// Omits the entries that another process deletes during the listing.
fn list_directory(path: &Path) -> io::Result<Vec<(OsString, Metadata)>> {
    let entries = fs::read_dir(path)?.flatten();
    Ok(entries.filter_map(|entry| Some((entry.file_name(), entry.metadata().ok()?))).collect())
}

fn is_accessible_directory(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::mode(metadata) & 0o700 != 0o700 {
        return false;
    }
    metadata.is_dir()
}

/// A `.git` file can name the user's git directory, and a build cache derives from the working tree's code.
fn is_excluded(directory: &Path, name: &OsStr) -> bool {
    name == ".git"
        || name.as_encoded_bytes().starts_with(b".")
            && directory.ends_with("node_modules")
            && CONVENTIONS.dependency_caches.iter().any(|cache| name == OsStr::new(cache))
}

/// Copies a file, as a reflink where the file system has them. In a file of a kind that stores absolute paths, such
/// as a script's `#!` line, the paths are rewritten through `path_map`. `destination` must not exist.
pub fn copy_file(source: &Path, destination: &Path, path_map: &PathMap) -> io::Result<()> {
    let last_components: PathBuf = source.iter().skip(source.iter().count().saturating_sub(2)).collect();
    if last_components.is_relative() && CONVENTIONS.relocated_files.is_match(&last_components.to_string_lossy()) {
        let metadata = source.metadata()?;
        if metadata.len() <= MAX_RELOCATED_FILE_BYTES
            && let Ok(text) = fs::read_to_string(source)
            && !text.contains('\0')
        {
            fs::write(destination, path_map.rewrite_text(&text))?;
            return fs::set_permissions(destination, metadata.permissions());
        }
    }
    reflink_copy::reflink_or_copy(source, destination).map(drop)
}
