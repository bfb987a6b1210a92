//! State files that are not JSON records: logs, named locks and directories.

use std::fs::{self, File, TryLockError};
use std::path::PathBuf;

use super::{Result, State, StateError};

impl State {
    /// Returns the path of `name` in the state directory, and creates its parent directory.
    pub fn prepare_path(&self, name: &str) -> Result<PathBuf> {
        self.ensure_writable()?;
        let path = self.resolve_safe_path(name)?;
        if let Some(parent) = path.parent() {
            fs::create_dir_all(parent).map_err(|source| StateError::Write { path: path.clone(), source })?;
        }
        Ok(path)
    }

    /// Opens the file `name` for appending. A new file has mode 600.
    pub fn open_log(&self, name: &str) -> Result<File> {
        let path = self.prepare_path(name)?;
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        options.append(true).read(true).create(true).open(&path).map_err(|source| StateError::Write { path, source })
    }

    /// Acquires the lock `name` until the returned file is dropped or the process exits. Returns `None` if it is held.
    pub fn try_acquire_lock(&self, name: &str) -> Result<Option<File>> {
        let name = format!("locks/{name}");
        let file = self.open_log(&name)?;
        match file.try_lock() {
            Ok(()) => Ok(Some(file)),
            Err(TryLockError::WouldBlock) => Ok(None),
            Err(TryLockError::Error(source)) => Err(StateError::Write { path: self.directory.join(name), source }),
        }
    }

    /// Whether the lock `name` is held. This function writes nothing.
    pub fn is_locked(&self, name: &str) -> bool {
        let file = File::open(self.directory.join("locks").join(name));
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }
}
