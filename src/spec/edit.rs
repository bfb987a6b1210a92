//! Applies one edit to a spec or configuration file. All bytes outside the edited span are preserved.

use std::collections::BTreeMap;
use std::ops::Range;

use miette::Diagnostic;
use serde::{Deserialize, Serialize};
use thiserror::Error;
use toml::Spanned;

use crate::config::spec::{self, SpecEntry, SpecSection};
use crate::config::{ConfigLayout, FileRole};
use crate::i18n::tr;
use crate::repo::ROOT_FILE;
use crate::util::text::find_line_span;

const BYTE_ORDER_MARK: char = '\u{feff}';

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct ProposalEdit {
    /// `SECTION/KEY`, `rule/ID` or `policy/KEY`.
    pub target: String,
    /// The key of the parent of a new or moved structure node.
    pub parent: Option<String>,
    pub file: String,
    /// The text to replace. Empty if the edit adds the target.
    pub before: String,
    /// The replacement text. Empty if the edit removes the target.
    pub after: String,
}

/// The reason that a [`ProposalEdit`] does not apply to a file.
#[derive(Debug, Error, Diagnostic, PartialEq, Eq)]
#[diagnostic(help("{}", tr!("Run `harness spec show` to see the current text, and propose the change again.")))]
pub enum EditError {
    #[error("{}", tr!("`{target}` cannot be changed in {file}", target, file))]
    InvalidFile { target: String, file: String },
    #[error("{}", tr!("`{target}` in {file} has changed since the proposal was created", target, file))]
    Stale { target: String, file: String },
    #[error("{}", tr!("the new text is not exactly one valid setting of `{key}`", key))]
    InvalidPolicyValue { key: String },
    #[error("{}", tr!("`{target}` cannot be removed because it has child entries", target))]
    HasChildren { target: String },
    #[error("{}", tr!("{file} contains more than one `{target}`", file, target))]
    AmbiguousTarget { target: String, file: String },
    #[error("{}", tr!("the new text does not parse as exactly one {} with a unique key", section.as_str()))]
    InvalidEntryText { section: SpecSection },
    #[error("{}", tr!("the new parent of `{target}` is its descendant, or is not in the spec", target))]
    InvalidNewParent { target: String },
    #[error("{}", tr!("moving `{target}` would not preserve the node and its descendants", target))]
    IncompleteMove { target: String },
    #[error("{}", tr!("the parent of `{target}` is not in the spec, and must be approved first", target))]
    MissingParent { target: String },
}

type EditResult = Result<String, EditError>;

impl ProposalEdit {
    /// Returns `text` with the edit applied. This is idempotent, so that an interrupted approval can be repeated.
    pub fn apply_to_text(&self, layout: &ConfigLayout, text: &str) -> EditResult {
        let (target_kind, key) = self.target.split_once('/').unwrap_or_default();
        match SpecSection::from_name(target_kind) {
            Some(SpecSection::Structure) if self.is_move() => self.apply_node_move(layout, key, text),
            Some(section) => self.apply_entry_edit(layout, section, key, text),
            None if target_kind == "policy" => self.apply_policy_edit(key, text),
            None if text.replace("\r\n", "\n").contains(&self.after) => Ok(text.to_owned()),
            None => Ok(append_block(text, &self.after)),
        }
    }

    /// Whether `file` is a file that can define `target`. Proposal files are untrusted, so they must not be able to
    /// edit any other file.
    pub(super) fn has_valid_target_file(&self, layout: &ConfigLayout) -> bool {
        let (target_kind, _) = self.target.split_once('/').unwrap_or_default();
        match target_kind {
            "rule" => layout.get_role(&self.file) == Some(FileRole::TomlRules) && self.before.is_empty(),
            "policy" => self.file == ROOT_FILE,
            _ => SpecSection::from_name(target_kind).is_some_and(|section| section.is_defined_in(layout, &self.file)),
        }
    }

    pub(super) fn is_move(&self) -> bool {
        self.parent.is_some() && !self.before.is_empty() && !self.after.is_empty()
    }

    fn build_stale_error(&self) -> EditError {
        EditError::Stale { target: self.target.clone(), file: self.file.clone() }
    }

    fn apply_policy_edit(&self, key: &str, text: &str) -> EditResult {
        let current_setting = read_policy_setting(text, key);
        if current_setting == self.after {
            return Ok(text.to_owned());
        }
        if current_setting != self.before {
            return Err(self.build_stale_error());
        }
        let edited_text = match find_policy_span(text, key) {
            Some(span) => replace_span(text, span, &self.after),
            None => insert_policy_setting(text, key, &self.after),
        };
        if read_policy_setting(&edited_text, key) != self.after {
            return Err(EditError::InvalidPolicyValue { key: key.to_owned() });
        }
        Ok(edited_text)
    }

    fn apply_entry_edit(&self, layout: &ConfigLayout, section: SpecSection, key: &str, text: &str) -> EditResult {
        let entries = spec::parse_entries(layout, &self.file, text);
        let has_new_text = |entry: &SpecEntry| entry.section == section && entry.text == self.after;
        if entries.iter().any(has_new_text) {
            return Ok(text.to_owned());
        }
        let (target_entries, other_entries): (Vec<_>, Vec<_>) =
            entries.iter().partition(|entry| entry.section == section && entry.key.eq_ignore_ascii_case(key));
        let is_removal = self.after.is_empty();
        let edited_text = match target_entries[..] {
            [] if is_removal => return Ok(text.to_owned()),
            [] if self.before.is_empty() => self.insert_new_entry(section, &entries, text)?,
            [] => return Err(self.build_stale_error()),
            [entry] if entry.text != self.before => return Err(self.build_stale_error()),
            [entry] if !is_removal => replace_span(text, entry.span.clone(), &self.after),
            [entry] if entry.end > entry.span.end => {
                return Err(EditError::HasChildren { target: self.target.clone() });
            }
            [entry] => remove_entry(text, entry),
            _ => return Err(EditError::AmbiguousTarget { target: self.target.clone(), file: self.file.clone() }),
        };

        // Parse the result, because the new text could contain Markdown that adds, hides or merges entries.
        let (new_entries, remaining_entries): (Vec<_>, Vec<_>) =
            spec::parse_entries(layout, &self.file, &edited_text).into_iter().partition(has_new_text);
        let expected_count = usize::from(!is_removal);
        let has_unique_key = new_entries.iter().all(|new_entry| {
            remaining_entries.iter().all(|entry| entry.format_reference() != new_entry.format_reference())
        });
        let preserves_other_entries =
            other_entries.iter().map(|entry| &entry.text).eq(remaining_entries.iter().map(|entry| &entry.text));
        if new_entries.len() == expected_count && has_unique_key && preserves_other_entries {
            Ok(edited_text)
        } else {
            Err(EditError::InvalidEntryText { section })
        }
    }

    /// Whether `entries` contain the node's new text under its new parent.
    fn is_move_applied(&self, entries: &[SpecEntry]) -> bool {
        entries.iter().any(|node| {
            node.text == self.after && node.find_parent(entries).map(|parent| &parent.key) == self.parent.as_ref()
        })
    }

    /// Moves the node `key` and its descendants under `parent`.
    fn apply_node_move(&self, layout: &ConfigLayout, key: &str, text: &str) -> EditResult {
        let parse_entries = |text: &str| spec::parse_entries(layout, &self.file, text);
        let entries = parse_entries(text);
        if self.is_move_applied(&entries) {
            return Ok(text.to_owned());
        }
        let Some(node) = entries.iter().find(|node| node.key == key && node.text == self.before) else {
            return Err(self.build_stale_error());
        };
        let subtree_span = node.span.start..node.end;
        let remaining_text = remove_entry(text, &SpecEntry { span: subtree_span.clone(), ..node.clone() });
        let remaining_entries = parse_entries(&remaining_text);
        let Some(parent) = remaining_entries.iter().find(|entry| Some(&entry.key) == self.parent.as_ref()) else {
            return Err(EditError::InvalidNewParent { target: self.target.clone() });
        };

        let subtree_text = reindent_text(&text[subtree_span], measure_indent(&self.after));
        let descendant_text: String =
            subtree_text.split('\n').skip(self.before.lines().count()).flat_map(|line| ["\n", line]).collect();
        let edited_text =
            insert_after_line(&remaining_text, parent.end, "\n", &format!("{}{descendant_text}", self.after));
        let edited_entries = parse_entries(&edited_text);
        if edited_entries.len() != entries.len() || !self.is_move_applied(&edited_entries) {
            return Err(EditError::IncompleteMove { target: self.target.clone() });
        }
        Ok(edited_text)
    }

    /// Inserts the entry after its parent's subtree, or else after the last entry of `section`.
    fn insert_new_entry(&self, section: SpecSection, entries: &[SpecEntry], text: &str) -> EditResult {
        let insert_offset = entries
            .iter()
            .filter(|entry| entry.section == section && self.parent.as_ref().is_none_or(|parent| entry.key == *parent))
            .map(|entry| entry.end)
            .max();
        if let Some(offset) = insert_offset {
            let separator = if section.has_list_entries() { "\n" } else { "\n\n" };
            return Ok(insert_after_line(text, offset, separator, &self.after));
        }
        if self.parent.is_some() {
            return Err(EditError::MissingParent { target: self.target.clone() });
        }
        Ok(insert_first_entry(text, section, &self.after))
    }
}

/// Inserts `entry_text` into `text`, which has no entry of `section` yet.
fn insert_first_entry(text: &str, section: SpecSection, entry_text: &str) -> String {
    let blocks = spec::parse_blocks(text);
    let find_heading_index = |section| blocks.iter().position(|block| spec::get_list_section(block) == Some(section));
    match section {
        SpecSection::Decision | SpecSection::DesignRule => match find_heading_index(section) {
            Some(index) => insert_after_line(text, spec::find_section_end(text, &blocks, index), "\n\n", entry_text),
            None => {
                let heading = if section == SpecSection::Decision { "Decisions" } else { "Global rules" };
                append_block(text, &format!("## {heading}\n\n{entry_text}"))
            }
        },
        SpecSection::Constitution => match find_heading_index(SpecSection::Decision) {
            Some(index) => {
                let offset = blocks[index].span.start;
                replace_span(text, offset..offset, &format!("{entry_text}\n\n"))
            }
            None => append_block(text, entry_text),
        },
        _ => append_block(text, entry_text),
    }
}

/// Returns the span of `key = value` in the `[policy]` table. The key `packs` is in the top-level table instead.
pub(super) fn find_policy_span(text: &str, key: &str) -> Option<Range<usize>> {
    #[derive(Deserialize)]
    struct PolicyDocument {
        policy: BTreeMap<Spanned<String>, Spanned<toml::Value>>,
    }
    let table =
        if key == "packs" { toml::from_str(text).ok()? } else { toml::from_str::<PolicyDocument>(text).ok()?.policy };
    let (name, value) = table.iter().find(|(name, _)| name.get_ref() == key)?;
    Some(name.span().start..value.span().end)
}

/// Returns `key = value` with LF line endings, or an empty string if `key` is not set.
fn read_policy_setting(text: &str, key: &str) -> String {
    find_policy_span(text, key).map(|span| text[span].replace("\r\n", "\n")).unwrap_or_default()
}

fn insert_policy_setting(text: &str, key: &str, setting: &str) -> String {
    if key == "packs" {
        // A top-level key must precede every table.
        let offset = text.len() - text.trim_start_matches(BYTE_ORDER_MARK).len();
        return replace_span(text, offset..offset, &format!("{setting}\n"));
    }
    for (offset, _) in text.match_indices("[policy]") {
        let line_span = find_line_span(text, offset);
        let is_table_header = text[line_span.start..offset].trim_start_matches([BYTE_ORDER_MARK, ' ']).is_empty();
        if is_table_header {
            return insert_after_line(text, text[..line_span.end].trim_end().len(), "\n", setting);
        }
    }
    append_block(text, &format!("[policy]\n{setting}"))
}

fn measure_indent(text: &str) -> usize {
    text.len() - text.trim_start_matches([' ', '\t']).len()
}

/// Shifts every line of `text` by the same amount, so that the first line starts at `column`.
pub(super) fn reindent_text(text: &str, column: usize) -> String {
    let shift_line = |line: &str| match &line[measure_indent(line).min(measure_indent(text))..] {
        "" => String::new(),
        content => format!("{}{content}", " ".repeat(column)),
    };
    text.lines().map(shift_line).collect::<Vec<_>>().join("\n")
}

/// Replaces `span` with `replacement`, converted to the line endings of `text`.
fn replace_span(text: &str, span: Range<usize>, replacement: &str) -> String {
    let replacement = if text.contains("\r\n") { replacement.replace('\n', "\r\n") } else { replacement.to_owned() };
    [&text[..span.start], &replacement, &text[span.end..]].concat()
}

/// Inserts `separator` and `new_text` at the end of the line that contains `offset`, after its trailing spaces.
fn insert_after_line(text: &str, offset: usize, separator: &str, new_text: &str) -> String {
    let line_end = text[offset..].find(['\r', '\n']).map_or(text.len(), |length| offset + length);
    let prefix = if line_end == 0 { "" } else { separator };
    let suffix = if line_end == text.len() { "\n" } else { "" };
    replace_span(text, line_end..line_end, &[prefix, new_text, suffix].concat())
}

/// Inserts a blank line and `block` after the last non-blank line of `text`.
fn append_block(text: &str, block: &str) -> String {
    insert_after_line(text, text.trim_end().len(), "\n\n", block)
}

/// Removes `entry` and its line ending. For an entry with a heading, also removes the blank lines that follow it.
fn remove_entry(text: &str, entry: &SpecEntry) -> String {
    let following_text = &text[entry.span.end..];
    let whitespace = &following_text[..following_text.len() - following_text.trim_start().len()];
    let newline_offset = if entry.text.starts_with('#') { whitespace.rfind('\n') } else { whitespace.find('\n') };
    let end_offset = entry.span.end + newline_offset.map_or(0, |offset| offset + 1);
    replace_span(text, entry.span.start..end_offset, "")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn apply_policy_edit(before: &str, after: &str, text: &str) -> EditResult {
        let edit = ProposalEdit {
            target: "policy/require_contract".into(),
            parent: None,
            file: ROOT_FILE.into(),
            before: before.into(),
            after: after.into(),
        };
        edit.apply_to_text(&ConfigLayout::default(), text)
    }

    #[test]
    fn policy_edit_preserves_crlf_and_is_idempotent() -> Result<(), EditError> {
        let edited_text = apply_policy_edit("", "require_contract = true", "# [policy]\r\n[policy] # Note\r\n")?;
        assert_eq!(edited_text, "# [policy]\r\n[policy] # Note\r\nrequire_contract = true\r\n");
        assert_eq!(apply_policy_edit("", "require_contract = true", &edited_text)?, edited_text);
        Ok(())
    }

    #[test]
    fn policy_edit_rejects_stale_text_and_additional_keys() {
        let result = apply_policy_edit("", "require_contract = true", "[policy]\nrequire_contract = false\n");
        assert!(matches!(result, Err(EditError::Stale { .. })));
        let result = apply_policy_edit("", "require_contract = true\nprotected = []", "");
        assert!(matches!(result, Err(EditError::InvalidPolicyValue { .. })));
    }

    #[test]
    fn reindent_preserves_relative_indentation_and_blank_lines() {
        assert_eq!(reindent_text("  - a\n\n    - b", 4), "    - a\n\n      - b");
        assert_eq!(reindent_text("  - a\n    - b", 0), "- a\n  - b");
    }
}
