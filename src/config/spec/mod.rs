//! The entries of the spec's Markdown files, each with its byte span.

mod blocks;
mod entries;

use std::ops::Range;

pub use blocks::{MarkdownBlock, find_section_end, parse_blocks};
pub use entries::{get_list_section, parse_entries, parse_verify_command};
use serde::Serialize;

use super::screen::LayoutBlock;
use super::{ConfigFile, ConfigLayout, FileRole, LoadError, strip_directory_prefix};
use crate::repo::Snapshot;

const TITLE_SEPARATORS: [char; 6] = ['—', '–', '-', ':', '.', ' '];
pub const ASSUMPTION_MARKER: &str = "[assumption]";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SpecSection {
    Constitution,
    Decision,
    Structure,
    DesignRule,
    Design,
    Requirement,
    Step,
}

impl SpecSection {
    pub const ALL: [Self; 7] = [
        Self::Constitution,
        Self::Decision,
        Self::Structure,
        Self::DesignRule,
        Self::Design,
        Self::Requirement,
        Self::Step,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Constitution => "constitution",
            Self::Decision => "decision",
            Self::Structure => "structure",
            Self::DesignRule => "design-rule",
            Self::Design => "design",
            Self::Requirement => "requirement",
            Self::Step => "step",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|section| name.trim_end_matches(['s', 'S']).eq_ignore_ascii_case(section.as_str()))
    }

    /// Whether the section's entries are list items instead of headings.
    pub fn has_list_entries(self) -> bool {
        matches!(self, Self::Structure | Self::Decision | Self::DesignRule)
    }

    /// Returns the section's file, relative to the configuration directory. Steps may be in any file in `tasks/`.
    pub fn get_file_name(self) -> &'static str {
        match self {
            Self::Constitution | Self::Decision => "CONSTITUTION.md",
            Self::Structure => "STRUCTURE.md",
            Self::DesignRule | Self::Design => "DESIGN.md",
            Self::Requirement => "SPEC.md",
            Self::Step => "tasks/steps.md",
        }
    }

    pub fn is_defined_in(self, layout: &ConfigLayout, path: &str) -> bool {
        let Some(relative_path) = strip_directory_prefix(path, &layout.dir) else { return false };
        layout.get_role(path) == Some(FileRole::Spec)
            && match self {
                Self::Step => relative_path.starts_with("tasks/"),
                _ => relative_path.eq_ignore_ascii_case(self.get_file_name()),
            }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SpecEntry {
    #[serde(rename = "part")]
    pub section: SpecSection,
    pub key: String,
    pub title: String,
    pub file: String,
    /// The Markdown source. The text of a node excludes its child nodes.
    pub text: String,
    pub assumption: bool,
    pub question: Option<String>,
    /// The repository path of a node.
    pub path: Option<String>,
    /// The verification command of a step.
    pub verify: Option<String>,
    #[serde(skip)]
    pub span: Range<usize>,
    /// The end offset of the entry, including its nested entries.
    #[serde(skip)]
    pub end: usize,
}

impl SpecEntry {
    pub fn format_reference(&self) -> String {
        format!("{}/{}", self.section.as_str(), self.key)
    }

    /// Finds the parent of this node among the spec's `entries`.
    pub fn find_parent<'a>(&self, entries: &'a [Self]) -> Option<&'a Self> {
        entries.iter().rfind(|candidate| {
            candidate.file == self.file && candidate.span.start < self.span.start && self.end <= candidate.end
        })
    }

    /// Returns the italic word before a node's title, such as `screen`.
    pub fn get_node_kind(&self) -> Option<&str> {
        let word = self.text.split_whitespace().nth(1).filter(|_| self.section == SpecSection::Structure)?;
        ["_", "*"]
            .iter()
            .find_map(|delimiter| word.strip_prefix(delimiter)?.strip_suffix(delimiter))
            .filter(|kind| !kind.contains('*'))
    }

    /// Returns the text of the entry without its title, path, layout, command or question.
    pub fn extract_description(&self) -> String {
        let mut lines: Vec<&str> = self.text.lines().map(str::trim).collect();
        if let Some(layout_range) = LayoutBlock::find_line_range(&lines) {
            lines.drain(layout_range);
        }
        let after_title = match lines.first() {
            Some(first_line) if self.section.has_list_entries() => {
                first_line.splitn(3, "**").nth(2).unwrap_or_default()
            }
            _ => "",
        };
        let after_title = after_title.replace(&format!("`{ASSUMPTION_MARKER}`"), "").replace(ASSUMPTION_MARKER, "");
        let after_path = after_title.splitn(3, '`').nth(2).filter(|_| self.path.is_some()).unwrap_or(&after_title);
        let first_line = after_path.split('❓').next().unwrap_or_default().trim_start_matches(TITLE_SEPARATORS);
        let other_lines =
            lines.into_iter().skip(1).filter(|line| !line.contains('❓') && parse_verify_command(line).is_none());
        std::iter::once(first_line).chain(other_lines).collect::<Vec<_>>().join("\n").trim().to_owned()
    }
}

#[derive(Default)]
pub struct Spec {
    pub files: Vec<ConfigFile>,
    pub entries: Vec<SpecEntry>,
}

impl Spec {
    pub fn from_snapshot(snapshot: &Snapshot, layout: &ConfigLayout) -> Result<Self, LoadError> {
        let find_first_section =
            |path: &str| SpecSection::ALL.into_iter().find(|section| section.is_defined_in(layout, path));
        let mut file_entries: Vec<_> = snapshot
            .list_entries_under(&layout.dir)
            .iter()
            .filter(|entry| find_first_section(&entry.path).is_some())
            .collect();
        file_entries.sort_by_key(|entry| find_first_section(&entry.path));
        let mut files = Vec::new();
        for entry in file_entries {
            let file = ConfigFile::from_entry(snapshot, entry)?;
            blocks::check_nesting_depth(&file)?;
            files.push(file);
        }
        Ok(Self {
            entries: files.iter().flat_map(|file| parse_entries(layout, &file.path, &file.text)).collect(),
            files,
        })
    }

    /// Replaces the content of the file at `path` with `text`, in memory, and parses its entries again.
    pub fn replace_file(&mut self, layout: &ConfigLayout, path: &str, text: String) {
        self.entries.retain(|entry| entry.file != path);
        self.entries.extend(parse_entries(layout, path, &text));
        self.files.retain(|file| file.path != path);
        self.files.push(ConfigFile { path: path.to_owned(), text });
    }

    pub fn filter_entries(&self, section: SpecSection) -> impl Iterator<Item = &SpecEntry> {
        self.entries.iter().filter(move |entry| entry.section == section)
    }
}
