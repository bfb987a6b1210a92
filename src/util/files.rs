//! Atomic file writes.
//!
//! Content is written to a staging directory beside the target, and then renamed. If the process is killed, the
//! staging directory remains. Only its owner can read it, git cannot stage it, and the next write to the same
//! directory removes it.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use tempfile::{NamedTempFile, TempDir, TempPath};

const STAGING_PREFIX: &str = ".harness-unfinished-write-";
/// Git never lists a path with this component. A `.gitignore` file would itself be stageable until it is written.
const HIDDEN_DIRECTORY: &str = ".git";
/// Locked for as long as the writer is alive.
const LOCK_FILE: &str = "lock";
const MAX_STAGING_ATTEMPT_COUNT: u32 = 100;

/// Whether `path`, or a directory between `root` and it, is a symlink.
pub fn has_symlink_component(root: &Path, path: &Path) -> bool {
    path.ancestors().take_while(|ancestor| *ancestor != root).any(Path::is_symlink)
}

/// An existing file keeps its permissions. A new file gets `mode`, less the umask.
pub fn replace_file(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let staging = StagingDirectory::create_beside(path)?;
    let file = staging.write_file(bytes, mode)?;
    if let Ok(existing) = fs::metadata(path) {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

/// Fails with `AlreadyExists` if `path` exists. The file gets `mode`, less the umask.
pub fn create_file(path: &Path, bytes: &[u8], mode: u32) -> io::Result<()> {
    let staging = StagingDirectory::create_beside(path)?;
    staging.write_file(bytes, mode)?.persist_noclobber(path)?;
    Ok(())
}

/// Renames `source`. Fails with `AlreadyExists` if `destination` exists.
pub fn move_file(source: &Path, destination: &Path) -> io::Result<()> {
    let mut source = TempPath::try_from_path(source)?;
    source.disable_cleanup(true);
    Ok(source.persist_noclobber(destination)?)
}

/// Removed on drop. The field order keeps the lock until then.
struct StagingDirectory {
    directory: TempDir,
    _lock: File,
}

impl StagingDirectory {
    fn create_beside(target: &Path) -> io::Result<Self> {
        let parent = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
        // Callers interpret `AlreadyExists` as being about `target`.
        fs::create_dir_all(parent).map_err(|error| match error.kind() {
            ErrorKind::AlreadyExists => io::Error::other(error),
            _ => error,
        })?;
        remove_stale_staging_directories(parent);
        // Until the directory is locked, a concurrent writer can remove it as stale.
        for _ in 1..MAX_STAGING_ATTEMPT_COUNT {
            match Self::create_in(parent) {
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                result => return result,
            }
        }
        Self::create_in(parent)
    }

    fn create_in(parent: &Path) -> io::Result<Self> {
        let directory = create_builder(0o700).prefix(STAGING_PREFIX).tempdir_in(parent)?;
        let hidden_directory = directory.path().join(HIDDEN_DIRECTORY);
        fs::create_dir(&hidden_directory)?;
        let lock_path = hidden_directory.join(LOCK_FILE);
        let lock = File::create_new(&lock_path)?;
        // On a file system without locks, `remove_if_unlocked` fails too and leaves the directory.
        let _ = lock.lock();
        // `NotFound` if a concurrent writer acquired the lock first.
        fs::symlink_metadata(&lock_path)?;
        Ok(Self { directory, _lock: lock })
    }

    fn write_file(&self, bytes: &[u8], mode: u32) -> io::Result<NamedTempFile> {
        let mut file = create_builder(mode).tempfile_in(self.directory.path().join(HIDDEN_DIRECTORY))?;
        file.write_all(bytes)?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}

#[cfg(unix)]
fn create_builder(mode: u32) -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(mode));
    builder
}

/// A new file inherits the access control list of its directory.
#[cfg(not(unix))]
fn create_builder(_mode: u32) -> tempfile::Builder<'static, 'static> {
    tempfile::Builder::new()
}

/// Errors are ignored: a staging directory may belong to another user, or disappear at any time.
fn remove_stale_staging_directories(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let has_prefix = entry.file_name().as_encoded_bytes().starts_with(STAGING_PREFIX.as_bytes());
        if has_prefix && entry.file_type().is_ok_and(|file_type| file_type.is_dir()) {
            let _ = remove_if_unlocked(&entry.path());
        }
    }
}

fn remove_if_unlocked(staging_directory: &Path) -> io::Result<()> {
    let hidden_directory = staging_directory.join(HIDDEN_DIRECTORY);
    let lock_path = hidden_directory.join(LOCK_FILE);
    if !fs::symlink_metadata(&lock_path).is_ok_and(|metadata| metadata.is_file()) {
        // The writer stopped before it created the lock. These calls remove only empty directories.
        let _ = fs::remove_dir(&hidden_directory);
        return fs::remove_dir(staging_directory);
    }
    let lock = File::options().write(true).open(&lock_path)?;
    lock.try_lock()?;
    fs::remove_dir_all(staging_directory)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concurrent_writers_do_not_remove_each_others_staging_directories() {
        let directory = TempDir::new().unwrap();
        std::thread::scope(|scope| {
            for writer_index in 0..8 {
                let path = directory.path().join(writer_index.to_string());
                scope.spawn(move || {
                    for byte in 0..50 {
                        replace_file(&path, &[byte], 0o600).unwrap();
                        assert_eq!(fs::read(&path).unwrap(), [byte]);
                    }
                });
            }
        });
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 8);
    }

    #[test]
    fn create_and_move_keep_an_existing_destination_and_the_source() {
        let directory = TempDir::new().unwrap();
        let source = directory.path().join("source");
        let destination = directory.path().join("destination");
        create_file(&source, b"source", 0o600).unwrap();
        create_file(&destination, b"destination", 0o600).unwrap();
        assert_eq!(create_file(&destination, b"new", 0o600).unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(move_file(&source, &destination).unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(fs::read(source).unwrap(), b"source");
        assert_eq!(fs::read(destination).unwrap(), b"destination");
    }
}
