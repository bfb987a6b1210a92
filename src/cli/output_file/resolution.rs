//! Resolves an output path without following a symlink that the repository contains.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

use super::OutputFileError;
use crate::cli::output::resolve_argument_path;
use crate::repo::ROOT_FILE;

/// The number of symlinks that Linux follows in one path.
const MAX_SYMLINK_COUNT: usize = 40;

pub(super) enum Destination {
    /// A device, a FIFO, an open file descriptor or the step summary of GitHub Actions. It is only appended to.
    Stream(PathBuf),
    /// A path without symlinks, which need not exist.
    Write { path: PathBuf, is_in_repository: bool },
}

pub(super) fn resolve_destination(argument: &Path) -> Result<Destination, OutputFileError> {
    let to_write_error = |source| OutputFileError::Write { path: argument.into(), source };
    let root = find_project_root().map_err(to_write_error)?;
    let mut path = std::path::absolute(resolve_argument_path(argument)).map_err(to_write_error)?;
    for _ in 0..MAX_SYMLINK_COUNT {
        let (prefix, remainder) = split_at_first_symlink(&path);
        let Some(remainder) = remainder else { return Ok(classify_path(prefix, &root)) };
        if is_inside(&prefix, &root) {
            return Err(OutputFileError::Symlink { path: argument.into(), symlink: prefix });
        }
        if is_descriptor(&prefix) && remainder.as_os_str().is_empty() {
            return Ok(Destination::Stream(prefix));
        }
        let target = fs::read_link(&prefix).map_err(to_write_error)?;
        path = prefix;
        path.pop();
        path.push(target);
        path.extend(&remainder);
    }
    Err(OutputFileError::SymlinkLoop(argument.into()))
}

/// Starts no git process, so that an earlier report is removed even if git fails or hangs.
fn find_project_root() -> io::Result<PathBuf> {
    let start = resolve_argument_path(Path::new("."));
    // An invalid `-C` directory is reported by the command.
    let start = dunce::canonicalize(&start).or_else(|_| std::path::absolute(&start))?;
    let find_marker = |name: &str| start.ancestors().find(|directory| directory.join(name).exists());
    Ok(find_marker(".git").or_else(|| find_marker(ROOT_FILE)).unwrap_or(&start).to_owned())
}

/// Returns the normalized path up to and including the first symlink, and the components after it.
/// The second value is `None` if there is no symlink.
fn split_at_first_symlink(path: &Path) -> (PathBuf, Option<PathBuf>) {
    let mut prefix = PathBuf::new();
    let mut components = path.components();
    while let Some(component) = components.next() {
        if component == Component::ParentDir {
            prefix.pop();
            continue;
        }
        prefix.push(component);
        if prefix.is_symlink() {
            return (prefix, Some(components.collect()));
        }
    }
    (prefix, None)
}

/// Compares the canonical parent directory, since the file system may ignore case.
/// The file system's root is never a project: it contains `/dev/stdout`.
fn is_inside(path: &Path, root: &Path) -> bool {
    let parent = path.parent().and_then(|parent| dunce::canonicalize(parent).ok());
    root.parent().is_some() && parent.is_some_and(|parent| parent.starts_with(root))
}

/// `/dev/fd/N` on macOS, and `/proc/PID/fd/N` on Linux.
fn is_descriptor(path: &Path) -> bool {
    path.parent()
        .is_some_and(|parent| parent == Path::new("/dev/fd") || parent.starts_with("/proc") && parent.ends_with("fd"))
}

/// `NUL`, `CON` or a named pipe.
fn is_windows_device(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(prefix)) if matches!(prefix.kind(), Prefix::DeviceNS(_)))
}

fn is_step_summary(path: &Path) -> bool {
    let summary = std::env::var_os("GITHUB_STEP_SUMMARY").and_then(|summary| dunce::canonicalize(summary).ok());
    summary.is_some_and(|summary| summary == path)
}

fn classify_path(path: PathBuf, root: &Path) -> Destination {
    let is_special = fs::metadata(&path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir());
    if is_special || is_descriptor(&path) || is_windows_device(&path) || is_step_summary(&path) {
        return Destination::Stream(path);
    }
    let is_in_repository = is_inside(&path, root) || path.ancestors().any(|directory| directory.join(".git").exists());
    Destination::Write { path, is_in_repository }
}
