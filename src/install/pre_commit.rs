//! Adds the gate to the configuration of the pre-commit framework.

use std::{fs, io};

use super::files::{FileActionKind, create_file_if_missing, read_text_or_empty};
use crate::repo::Repo;
use crate::util::files::replace_file;

pub(super) const PRE_COMMIT_CONFIG_PATH: &str = ".pre-commit-config.yaml";
pub(super) const PRE_COMMIT_ENTRY: &str = include_str!("templates/pre-commit.yml");

pub(super) fn has_pre_commit_entry(repo: &Repo) -> bool {
    let text = read_text_or_empty(&repo.get_root().join(PRE_COMMIT_CONFIG_PATH));
    text.lines().any(|line| line.trim_start_matches([' ', '-']).split_whitespace().take(2).eq(["id:", "harness"]))
}

/// Creates the configuration file, or appends `PRE_COMMIT_ENTRY` to it if that changes no existing line.
pub(super) fn add_pre_commit_entry(repo: &Repo) -> io::Result<FileActionKind> {
    let new_file_text = format!("repos:\n{}", render_entry("  ", "\n"));
    if create_file_if_missing(repo, PRE_COMMIT_CONFIG_PATH, &new_file_text)? == FileActionKind::Created {
        return Ok(FileActionKind::Created);
    }
    let path = repo.get_root().join(PRE_COMMIT_CONFIG_PATH);
    let mut text = String::from_utf8(fs::read(&path)?).unwrap_or_default();
    let Some(indent) = find_repos_list_indent(&text) else {
        return Ok(FileActionKind::Kept);
    };
    if path.is_symlink() || has_pre_commit_entry(repo) {
        return Ok(FileActionKind::Kept);
    }
    let line_ending = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let entry = render_entry(indent, line_ending);
    if !text.ends_with('\n') {
        text.push_str(line_ending);
    }
    text.push_str(&entry);
    replace_file(&path, text.as_bytes(), 0o666)?;
    Ok(FileActionKind::Extended)
}

fn render_entry(indent: &str, line_ending: &str) -> String {
    PRE_COMMIT_ENTRY.lines().flat_map(|line| [indent, line, line_ending]).collect()
}

/// Returns the indentation of the items of `repos`, or `None` unless `repos` is a block list and the last key.
fn find_repos_list_indent(yaml: &str) -> Option<&str> {
    let list_lines: Vec<&str> = yaml
        .trim_start_matches('\u{feff}')
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'))
        .skip_while(|line| line.split('#').next().map(str::trim_end) != Some("repos:"))
        .skip(1)
        .collect();
    let (indent, _) = list_lines.first()?.split_once('-')?;
    let is_last_key = list_lines.iter().all(|line| line.starts_with(' ') || line.starts_with("- "));
    (is_last_key && indent.trim().is_empty()).then_some(indent)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn indent_is_found_only_for_a_trailing_block_list() {
        assert_eq!(find_repos_list_indent("repos: # hooks\n  - repo: local\n"), Some("  "));
        assert_eq!(find_repos_list_indent("repos:\n- repo: local\n  hooks: []\n"), Some(""));
        assert_eq!(find_repos_list_indent("repos:\n- repo: local\nfail_fast: true\n"), None);
        assert_eq!(find_repos_list_indent("repos: []\n"), None);
    }
}
