//! Relates the lines of the changed files to those of the base.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use similar::{Algorithm, DiffTag, TextDiff};

use crate::analysis::SourceCache;
use crate::repo::{Change, Result};
use crate::state::LintDiagnostic;

/// After this time, the rest of a file counts as one edited hunk.
const DIFF_TIMEOUT: Duration = Duration::from_secs(2);
const MAX_LINE_CONTENT_LENGTH: usize = 200;

/// The position of a line. It is equal for corresponding lines of the base and the head.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum LinePosition {
    /// The line's number on the base, or `None` for a diagnostic about a whole file.
    Unchanged(Option<usize>),
    /// The index of a hunk that replaces lines.
    Edited(usize),
    /// Only the head has the line, or only the base.
    Unpaired,
}

pub(super) struct LocatedDiagnostic<'a> {
    pub diagnostic: &'a LintDiagnostic,
    /// The path of the file in the head, if it was renamed.
    pub path: Option<&'a str>,
    pub position: LinePosition,
    /// The letters and digits of the line, which a formatter does not change. It is empty in an unchanged file.
    pub content: &'a str,
}

/// One version of a changed file.
struct FileLines {
    head_path: String,
    /// Whether the change adds or deletes the file.
    is_unpaired: bool,
    /// The position and the content of each line.
    lines: Vec<(LinePosition, String)>,
}

/// The changed files of the base or of the head, by path.
#[derive(Default)]
pub(super) struct LineMap {
    files: HashMap<String, FileLines>,
}

impl LineMap {
    pub(super) fn locate_diagnostics<'a>(&'a self, diagnostics: &'a [LintDiagnostic]) -> Vec<LocatedDiagnostic<'a>> {
        diagnostics.iter().map(|diagnostic| self.locate_diagnostic(diagnostic)).collect()
    }

    fn locate_diagnostic<'a>(&'a self, diagnostic: &'a LintDiagnostic) -> LocatedDiagnostic<'a> {
        let path = diagnostic.path.as_deref();
        let Some(file) = path.and_then(|path| self.files.get(path)) else {
            return LocatedDiagnostic {
                diagnostic,
                path,
                position: LinePosition::Unchanged(diagnostic.line),
                content: "",
            };
        };
        let (position, content) = match diagnostic.line.and_then(|line| file.lines.get(line.checked_sub(1)?)) {
            Some((position, content)) => (*position, content.as_str()),
            None if file.is_unpaired => (LinePosition::Unpaired, ""),
            None => (LinePosition::Unchanged(None), ""),
        };
        LocatedDiagnostic { diagnostic, path: Some(&file.head_path), position, content }
    }
}

#[derive(Default)]
pub(super) struct ChangeLineMaps {
    pub base: LineMap,
    pub head: LineMap,
}

impl ChangeLineMaps {
    /// Adds each changed file that one of `diagnostics` refers to.
    pub(super) fn load_files(
        &mut self,
        change: &Change,
        sources: &SourceCache,
        diagnostics: &[LintDiagnostic],
    ) -> Result<()> {
        let paths: HashSet<&str> = diagnostics.iter().filter_map(|diagnostic| diagnostic.path.as_deref()).collect();
        for file in change.files.iter().filter(|file| file.list_paths().any(|path| paths.contains(path))) {
            if file.new.is_some() && self.head.files.contains_key(file.get_path()) {
                continue;
            }
            let base_source = sources.get_source(file.old.as_ref())?;
            let head_source = sources.get_source(file.new.as_ref())?;
            let base_text = base_source.as_ref().map_or("", |source| &source.text);
            let head_text = head_source.as_ref().map_or("", |source| &source.text);
            self.insert_file(
                file.old.as_ref().map(|entry| (entry.path.as_str(), base_text)),
                file.new.as_ref().map(|entry| (entry.path.as_str(), head_text)),
            );
        }
        Ok(())
    }

    /// `base` and `head` are the path and the text of each version that exists.
    pub(super) fn insert_file(&mut self, base: Option<(&str, &str)>, head: Option<(&str, &str)>) {
        let base_lines: Vec<&str> = base.map_or("", |(_, text)| text).lines().map(str::trim).collect();
        let head_lines: Vec<&str> = head.map_or("", |(_, text)| text).lines().map(str::trim).collect();
        let mut base_positions = vec![LinePosition::Unpaired; base_lines.len()];
        let mut head_positions = vec![LinePosition::Unpaired; head_lines.len()];
        let diff = TextDiff::configure()
            .algorithm(Algorithm::Patience)
            .timeout(DIFF_TIMEOUT)
            .diff_slices(&base_lines, &head_lines);
        for (hunk_index, operation) in diff.ops().iter().enumerate() {
            let (tag, base_range, head_range) = operation.as_tag_tuple();
            match tag {
                DiffTag::Equal => {
                    for (base_index, head_index) in base_range.zip(head_range) {
                        base_positions[base_index] = LinePosition::Unchanged(Some(base_index + 1));
                        head_positions[head_index] = base_positions[base_index];
                    }
                }
                DiffTag::Replace => {
                    base_positions[base_range].fill(LinePosition::Edited(hunk_index));
                    head_positions[head_range].fill(LinePosition::Edited(hunk_index));
                }
                DiffTag::Delete | DiffTag::Insert => {}
            }
        }
        let build_file_lines = |path: &str, positions: Vec<LinePosition>, lines: &[&str]| FileLines {
            head_path: head.map_or(path, |(head_path, _)| head_path).to_owned(),
            is_unpaired: base.is_none() || head.is_none(),
            lines: positions.into_iter().zip(lines.iter().map(|line| extract_line_content(line))).collect(),
        };
        if let Some((path, _)) = base {
            self.base.files.insert(path.to_owned(), build_file_lines(path, base_positions, &base_lines));
        }
        if let Some((path, _)) = head {
            self.head.files.insert(path.to_owned(), build_file_lines(path, head_positions, &head_lines));
        }
    }
}

fn extract_line_content(line: &str) -> String {
    line.chars().filter(|character| character.is_alphanumeric()).take(MAX_LINE_CONTENT_LENGTH).collect()
}
