//! Converts the path bytes in git's output to paths of the operating system.

use std::path::PathBuf;

#[cfg(unix)]
pub(super) fn to_os_path(bytes: &[u8]) -> PathBuf {
    <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(bytes).into()
}

#[cfg(not(unix))]
pub(super) fn to_os_path(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
