//! Collects edits to several files in memory, then writes them, with a rollback if a write fails.

use std::collections::BTreeMap;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::Serialize;
use similar::TextDiff;

use crate::install::error::{InstallError, SettingsEditError};
use crate::util::files::replace_file;
use crate::util::text::decode_text;

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Serialize)]
pub struct FileEditSummary {
    pub path: String,
    pub action: FileEditKind,
    /// Set only in a dry run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FileEditKind {
    Create,
    Edit,
    Remove,
}

/// The permissions of a newly created file.
#[derive(Clone, Copy)]
pub(super) enum FileMode {
    Regular,
    Executable,
}

struct PlannedFile {
    /// `None` if the file does not exist.
    original_text: Option<String>,
    /// Empty if the file is to be removed.
    new_text: String,
    mode: FileMode,
}

impl PlannedFile {
    fn get_edit_kind(&self) -> FileEditKind {
        if self.new_text.is_empty() {
            FileEditKind::Remove
        } else if self.original_text.is_some() {
            FileEditKind::Edit
        } else {
            FileEditKind::Create
        }
    }

    /// Renders a unified diff without context lines, because they may contain another server's API key.
    fn render_diff(&self) -> String {
        TextDiff::from_lines(self.original_text.as_deref().unwrap_or_default(), &self.new_text)
            .unified_diff()
            .context_radius(0)
            .to_string()
    }
}

pub(super) struct EditPlan {
    root: PathBuf,
    /// Keyed by canonical path, so that two symlinks to one file share an entry.
    files: BTreeMap<PathBuf, PlannedFile>,
}

impl EditPlan {
    pub(super) fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), files: BTreeMap::new() }
    }

    /// Plans to replace the text of `path` with the result of `edit_text`, which receives the text without a byte order
    /// mark and with LF line endings. A relative `path` is a project file, and must resolve inside the working tree.
    pub(super) fn edit_file(
        &mut self,
        path: &Path,
        mode: FileMode,
        edit_text: impl FnOnce(&str) -> Result<String, SettingsEditError>,
    ) -> Result<(), InstallError> {
        self.plan_edit(path, mode, edit_text)
            .map_err(|cause| InstallError::Edit { path: self.format_display_path(&self.root.join(path)), cause })
    }

    fn plan_edit(
        &mut self,
        path: &Path,
        mode: FileMode,
        edit_text: impl FnOnce(&str) -> Result<String, SettingsEditError>,
    ) -> Result<(), SettingsEditError> {
        let canonical_path = resolve_symlinks(&self.root.join(path));
        if path.is_relative() && !self.is_in_working_tree(&canonical_path) {
            return Err(SettingsEditError::OutsideWorkingTree);
        }
        let (original_text, current_text) = match self.files.get(&canonical_path) {
            Some(file) => (file.original_text.clone(), file.new_text.clone()),
            None => {
                let text = read_optional_file(&canonical_path)?;
                (text.clone(), text.unwrap_or_default())
            }
        };
        let normalized_text = decode_text(current_text.as_bytes());
        let edited_text = edit_text(&normalized_text)?;
        if edited_text == normalized_text {
            return Ok(());
        }
        if canonical_path.metadata().is_ok_and(|metadata| metadata.permissions().readonly()) {
            return Err(SettingsEditError::ReadOnly);
        }
        let new_text = restore_encoding(edited_text, &current_text);
        self.files.insert(canonical_path, PlannedFile { original_text, new_text, mode });
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub(super) fn summarize_edits(&self, includes_diffs: bool) -> Vec<FileEditSummary> {
        self.files
            .iter()
            .map(|(path, file)| FileEditSummary {
                path: self.format_display_path(path),
                action: file.get_edit_kind(),
                diff: includes_diffs.then(|| file.render_diff()),
            })
            .collect()
    }

    /// Writes all planned files. If a write fails, restores the files that were already written.
    pub(super) fn apply_edits(&self) -> Result<(), InstallError> {
        for (index, (path, file)) in self.files.iter().enumerate() {
            let new_text = (!file.new_text.is_empty()).then_some(file.new_text.as_str());
            if let Err(source) = self.write_or_remove_file(path, new_text, file.mode) {
                for (written_path, written_file) in self.files.iter().take(index) {
                    let original_text = written_file.original_text.as_deref();
                    let _ = self.write_or_remove_file(written_path, original_text, written_file.mode);
                }
                return Err(InstallError::Write { path: self.format_display_path(path), source });
            }
        }
        Ok(())
    }

    fn write_or_remove_file(&self, path: &Path, text: Option<&str>, mode: FileMode) -> io::Result<()> {
        let Some(text) = text else {
            fs::remove_file(path)?;
            self.remove_empty_parents(path);
            return Ok(());
        };
        let permissions = match mode {
            FileMode::Regular => 0o666,
            FileMode::Executable => 0o777,
        };
        replace_file(path, text.as_bytes(), permissions)
    }

    /// Removes the empty parent directories of `path`, which `detect_clients` would otherwise treat as a client marker.
    fn remove_empty_parents(&self, path: &Path) {
        for directory in path.ancestors().skip(1) {
            if directory == self.root || !self.is_in_working_tree(directory) || fs::remove_dir(directory).is_err() {
                break;
            }
        }
    }

    fn is_in_working_tree(&self, path: &Path) -> bool {
        path.starts_with(&self.root) && !path.starts_with(self.root.join(".git"))
    }

    /// Formats `path` relative to the repository root or to `~`, if it is under either.
    fn format_display_path(&self, path: &Path) -> String {
        if let Ok(relative_path) = path.strip_prefix(&self.root) {
            return relative_path.display().to_string();
        }
        if let Some(home) = std::env::home_dir()
            && let Ok(relative_path) = path.strip_prefix(resolve_symlinks(&home))
        {
            return Path::new("~").join(relative_path).display().to_string();
        }
        path.display().to_string()
    }
}

/// Canonicalizes the longest existing prefix of `path`, and appends the remaining components.
fn resolve_symlinks(path: &Path) -> PathBuf {
    for ancestor in path.ancestors() {
        if let Ok(canonical_ancestor) = dunce::canonicalize(ancestor)
            && let Ok(remainder) = path.strip_prefix(ancestor)
        {
            return canonical_ancestor.join(remainder).components().collect();
        }
    }
    path.to_owned()
}

fn read_optional_file(path: &Path) -> Result<Option<String>, SettingsEditError> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) if error.kind() == ErrorKind::InvalidData => Err(SettingsEditError::InvalidUtf8),
        Err(error) => Err(SettingsEditError::Read(error)),
    }
}

/// Applies the line endings and the byte order mark of `original_text` to `text`.
fn restore_encoding(mut text: String, original_text: &str) -> String {
    if original_text.contains("\r\n") {
        text = text.replace('\n', "\r\n");
    }
    if original_text.starts_with(BYTE_ORDER_MARK) && !text.is_empty() {
        text.insert(0, BYTE_ORDER_MARK);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn byte_order_mark_and_crlf_are_restored_unless_the_file_is_removed() {
        assert_eq!(restore_encoding("a\nb\n".into(), "\u{feff}a\r\n"), "\u{feff}a\r\nb\r\n");
        assert_eq!(restore_encoding("a\nb\n".into(), "a\n"), "a\nb\n");
        assert_eq!(restore_encoding(String::new(), "\u{feff}a\r\n"), "");
    }
}
