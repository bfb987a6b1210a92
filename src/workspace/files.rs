//! Writes files in the working tree atomically, without following symlinks.

use std::fs;
use std::io;
use std::path::PathBuf;

use super::{Result, Workspace, WorkspaceError};
use crate::config::{ARCHIVE_SUBDIRECTORY, normalize_relative_path};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::state::write_atomically;
use crate::util::files::{create_file, has_symlink_component, move_file};
use crate::util::text::to_slug;

impl Workspace {
    /// Converts the repository-relative `path` to an absolute path. Fails if it contains a symlink or `.git`.
    pub(crate) fn resolve_repo_path(&self, path: &str) -> io::Result<PathBuf> {
        let root = self.get_repo().get_root();
        let relative_path = normalize_relative_path(path).map_err(io::Error::other)?;
        let absolute_path = root.join(&relative_path);
        let is_git_metadata = relative_path.split('/').any(|component| component.eq_ignore_ascii_case(".git"));
        if is_git_metadata || has_symlink_component(root, &absolute_path) {
            return Err(io::Error::other(tr!("the path contains a symlink or a `.git` directory")));
        }
        Ok(absolute_path)
    }

    /// Fails with `AlreadyExists` if `path` exists.
    pub(crate) fn create_file(&self, path: &str, bytes: &[u8]) -> io::Result<()> {
        create_file(&self.resolve_repo_path(path)?, bytes, 0o666)
    }

    /// Writes `text` to a file named after `title`, and returns its path. The name gets a numeric suffix if it already
    /// exists in `directory` or in its archive.
    pub(crate) fn create_numbered_file(
        &self,
        directory: &str,
        title: &str,
        extension: &str,
        text: &str,
    ) -> Result<String> {
        let slug = to_slug(&Redacted::known_formats_only(title));
        let base_stem = if slug.is_empty() { "untitled" } else { &slug };
        let stem = self.create_unique_file(base_stem, |stem| {
            let path = format!("{directory}/{stem}.{extension}");
            let archived_path = format!("{directory}{ARCHIVE_SUBDIRECTORY}/{stem}.{extension}");
            let is_available = self.files.get(&path).is_none() && self.files.get(&archived_path).is_none();
            is_available.then(|| (path, text.to_owned()))
        })?;
        Ok(format!("{directory}/{stem}.{extension}"))
    }

    /// Tries `base_stem`, `base_stem-2` and so on, and returns the stem of the file that it created. `build_file`
    /// returns the path and text for a stem, or `None` if that stem is unavailable.
    pub(crate) fn create_unique_file(
        &self,
        base_stem: &str,
        mut build_file: impl FnMut(&str) -> Option<(String, String)>,
    ) -> Result<String> {
        let mut suffix = 0;
        loop {
            suffix += 1;
            let stem = if suffix == 1 { base_stem.to_owned() } else { format!("{base_stem}-{suffix}") };
            let Some((path, text)) = build_file(&stem) else { continue };
            match self.create_file(&path, text.as_bytes()) {
                Ok(()) => return Ok(stem),
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                Err(source) => return Err(WorkspaceError::Edit { path: path.into(), source }),
            }
        }
    }

    /// Fails if `destination_path` exists.
    pub(crate) fn move_file(&self, source_path: &str, destination_path: &str) -> Result<()> {
        let build_edit_error = |source| WorkspaceError::Edit { path: destination_path.into(), source };
        let absolute_source = self.resolve_repo_path(source_path).map_err(build_edit_error)?;
        let absolute_destination = self.resolve_repo_path(destination_path).map_err(build_edit_error)?;
        if let Some(parent_directory) = absolute_destination.parent() {
            fs::create_dir_all(parent_directory).map_err(build_edit_error)?;
        }
        match move_file(&absolute_source, &absolute_destination) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Err(WorkspaceError::DestinationExists {
                source_path: source_path.into(),
                destination_path: destination_path.into(),
            }),
            result => result.map_err(build_edit_error),
        }
    }

    /// Writes `content` to `path`, or removes the file if `content` is `None`.
    pub fn write_or_remove_file(&self, path: &str, content: Option<&[u8]>) -> Result<()> {
        let build_edit_error = |source| WorkspaceError::Edit { path: path.into(), source };
        let absolute_path = self.resolve_repo_path(path).map_err(build_edit_error)?;
        let file_exists = absolute_path.exists();
        match content {
            Some(bytes) if file_exists => Ok(write_atomically(&absolute_path, bytes)?),
            Some(bytes) => self.create_file(path, bytes).map_err(build_edit_error),
            None if file_exists => fs::remove_file(absolute_path).map_err(build_edit_error),
            None => Ok(()),
        }
    }
}
