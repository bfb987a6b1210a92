//! The private directory under `TMPDIR` that contains a temporary tree and the dependency cache of one repository.
//!
//! Layout: `lock`, which contains the repository's path; `tree/`, only while a process uses it; and `cache/`.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use crate::util::files::has_symlink_component;

const DIRECTORY_NAME_PREFIX: &str = "harness-proof-";
const LOCK_FILE: &str = "lock";
const TREE_DIRECTORY: &str = "tree";
const CACHE_DIRECTORY: &str = "cache";

/// A cache that no proof has used for this long is removed.
const MAX_CACHE_AGE: Duration = Duration::from_hours(72);

/// A directory without a written lock file belongs to a process that is still creating it, up to this age.
const MAX_CREATION_TIME: Duration = Duration::from_secs(60);

/// A directory with mode 700, locked until this value is dropped or the process dies.
pub(super) struct PrivateDirectory {
    path: PathBuf,
    _lock: File,
}

impl PrivateDirectory {
    /// Reuses an unlocked directory of `repo_root`, or creates one.
    pub(super) fn acquire_directory(repo_root: &Path) -> io::Result<Self> {
        for directory in lock_unused_directories() {
            if !directory.is_stale() && directory.read_repo_root().as_deref() == Some(repo_root) {
                File::options().append(true).open(directory.path.join(LOCK_FILE))?.set_modified(SystemTime::now())?;
                return Ok(directory);
            }
        }
        Self::create_directory(repo_root)
    }

    fn create_directory(repo_root: &Path) -> io::Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let directory = builder.prefix(DIRECTORY_NAME_PREFIX).tempdir()?;
        let path = dunce::canonicalize(directory.path())?;
        if path.starts_with(repo_root) {
            fs::write(path.join(".gitignore"), "*\n")?;
        }
        let mut lock = File::create(path.join(LOCK_FILE))?;
        lock.lock()?;
        lock.write_all(repo_root.to_string_lossy().as_bytes())?;
        let _ = directory.keep();
        Ok(Self { path, _lock: lock })
    }

    pub(super) fn get_path(&self) -> &Path {
        &self.path
    }

    pub(super) fn get_tree_path(&self) -> PathBuf {
        self.path.join(TREE_DIRECTORY)
    }

    pub(super) fn get_cache_path(&self) -> PathBuf {
        self.path.join(CACHE_DIRECTORY)
    }

    /// Creates the parent directories of `path`, and removes any symlink that a command put in their place.
    pub(super) fn create_parents(&self, path: &Path) -> io::Result<()> {
        let Some(parent) = path.parent() else { return Ok(()) };
        if has_symlink_component(&self.path, parent) {
            let ancestors = parent.ancestors().take_while(|ancestor| *ancestor != self.path);
            if let Some(outermost_symlink) = ancestors.filter(|ancestor| ancestor.is_symlink()).last() {
                remove_path(outermost_symlink)?;
            }
        }
        fs::create_dir_all(parent)
    }

    fn read_repo_root(&self) -> Option<PathBuf> {
        fs::read_to_string(self.path.join(LOCK_FILE)).ok().map(PathBuf::from)
    }

    /// Whether the directory has no further use: it has no cache, its tree was never cleared, its repository is
    /// deleted, or its cache has expired.
    fn is_stale(&self) -> bool {
        !self.get_cache_path().is_dir()
            || self.get_tree_path().symlink_metadata().is_ok()
            || !self.read_repo_root().is_some_and(|repo_root| repo_root.is_dir())
            || fs::metadata(self.path.join(LOCK_FILE)).is_ok_and(|lock| is_older_than(&lock, MAX_CACHE_AGE))
    }
}

impl Drop for PrivateDirectory {
    fn drop(&mut self) {
        if self.is_stale() {
            let _ = remove_path(&self.path);
        }
    }
}

/// Removes the directories of killed processes, and expired caches.
pub(in crate::verify) fn remove_stale_directories() {
    lock_unused_directories().for_each(drop);
}

/// Locks, one at a time, each directory of the current user that no process is using.
fn lock_unused_directories() -> impl Iterator<Item = PrivateDirectory> {
    let entries = fs::read_dir(std::env::temp_dir()).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(DIRECTORY_NAME_PREFIX)).filter_map(|entry| {
        let metadata = entry.metadata().ok().filter(is_own_directory)?;
        let path = dunce::canonicalize(entry.path()).ok()?;
        let lock_path = path.join(LOCK_FILE);
        let is_initialized = fs::metadata(&lock_path).is_ok_and(|lock| lock.len() > 0);
        if !is_initialized && !is_older_than(&metadata, MAX_CREATION_TIME) {
            return None;
        }
        let lock = File::options().append(true).create(!is_initialized).open(&lock_path).ok()?;
        lock.try_lock().ok()?;
        Some(PrivateDirectory { path, _lock: lock })
    })
}

fn is_own_directory(metadata: &Metadata) -> bool {
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(metadata) != rustix::process::geteuid().as_raw() {
        return false;
    }
    metadata.is_dir()
}

fn is_older_than(metadata: &Metadata, age: Duration) -> bool {
    metadata.modified().is_ok_and(|modified| modified.elapsed().is_ok_and(|elapsed| elapsed > age))
}

/// Removes a file, symlink or directory, read-only subdirectories included. A missing path is not an error.
pub(super) fn remove_path(path: &Path) -> io::Result<()> {
    let Ok(metadata) = path.symlink_metadata() else { return Ok(()) };
    if !metadata.is_dir() {
        return fs::remove_file(path);
    }
    match fs::remove_dir_all(path) {
        #[cfg(unix)]
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => {
            fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
            for entry in fs::read_dir(path)? {
                remove_path(&entry?.path())?;
            }
            fs::remove_dir(path)
        }
        result => result,
    }
}
