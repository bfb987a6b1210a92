//! File operations that `init`, `install` and `doctor` share.

use std::io::{self, ErrorKind};
use std::path::Path;

use serde::Serialize;

use crate::i18n::tr;
use crate::repo::Repo;
use crate::util::files::{create_file, has_symlink_component};
use crate::util::text::decode_text;

/// What `init` did with a file.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileActionKind {
    Created,
    Extended,
    Kept,
}

pub(super) fn create_file_if_missing(repo: &Repo, relative_path: &str, text: &str) -> io::Result<FileActionKind> {
    let path = repo.get_root().join(relative_path);
    if path.symlink_metadata().is_ok() {
        return Ok(FileActionKind::Kept);
    }
    if has_symlink_component(repo.get_root(), &path) {
        return Err(io::Error::other(tr!("a parent directory is a symlink")));
    }
    match create_file(&path, text.as_bytes(), 0o666) {
        Ok(()) => Ok(FileActionKind::Created),
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(FileActionKind::Kept),
        Err(error) => Err(error),
    }
}

/// Returns an empty string if `path` cannot be read.
pub(super) fn read_text_or_empty(path: &Path) -> String {
    decode_text(&std::fs::read(path).unwrap_or_default())
}
