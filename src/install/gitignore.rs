//! Adds the output of the proposed commands to .gitignore.

use std::{fs, io};

use super::files::{FileActionKind, create_file_if_missing};
use super::proposed_command::format_path_pattern;
use crate::repo::Repo;
use crate::util::files::replace_file;

pub(super) const GITIGNORE_PATH: &str = ".gitignore";

/// Appends a pattern for each of `paths`. A symlink, or a file that is not UTF-8, is kept as it is.
pub(super) fn add_ignored_paths(repo: &Repo, paths: &[&str]) -> io::Result<FileActionKind> {
    let patterns: String = paths.iter().map(|path| format_path_pattern(path) + "\n").collect();
    let entry = format!("# Coverage output of `harness verify`\n{patterns}");
    if create_file_if_missing(repo, GITIGNORE_PATH, &entry)? == FileActionKind::Created {
        return Ok(FileActionKind::Created);
    }
    let path = repo.get_root().join(GITIGNORE_PATH);
    if path.is_symlink() {
        return Ok(FileActionKind::Kept);
    }
    let Ok(mut text) = String::from_utf8(fs::read(&path)?) else { return Ok(FileActionKind::Kept) };
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    if !text.is_empty() && !text.ends_with('\n') {
        text.push_str(line_ending);
    }
    text.push_str(&entry.replace('\n', line_ending));
    replace_file(&path, text.as_bytes(), 0o666)?;
    Ok(FileActionKind::Extended)
}
