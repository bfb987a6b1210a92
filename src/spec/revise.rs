//! Rewrites the Markdown of an entry. Parts that the request does not set are preserved.

use std::ops::Range;

use regex_automata::Input;
use regex_automata::meta::Regex;

use super::ProposalRequest;
use crate::config::markdown::{escape_markdown, format_code_span};
use crate::config::screen::LayoutBlock;
use crate::config::spec::{self, ASSUMPTION_MARKER, SpecEntry, SpecSection};
use crate::util::text::collapse_whitespace;

const REASON_PREFIX: &str = "_Why:_";

/// Returns the text of `entry` with the fields that `request` sets replaced.
pub(super) fn revise_entry(entry: &SpecEntry, request: &ProposalRequest) -> String {
    let mut editor = EntryEditor::new(entry);
    let layout_range = LayoutBlock::find_line_range(&editor.body_lines);
    // Copy the existing layout now, because replacing the body removes it.
    let layout_lines = match &request.layout {
        Some(layout) => Some(layout.render_lines(&editor.indent)),
        None => layout_range.clone().map(|range| editor.body_lines[range].to_vec()),
    };
    if let Some(path) = &request.path {
        editor.set_path(path);
    }
    if let Some(title) = &request.title {
        editor.set_title(title);
    }
    if let Some(body) = &request.body {
        editor.set_body(body);
    }
    if let Some(layout_lines) = layout_lines {
        match layout_range {
            Some(range) if request.body.is_none() => {
                editor.body_lines.splice(range, layout_lines);
            }
            _ => editor.append_paragraph(layout_lines),
        }
    }
    if let Some(reason) = &request.reason {
        editor.set_line(is_reason_line, format!("{}{REASON_PREFIX} {}", editor.indent, collapse_whitespace(reason)));
    }
    if let Some(command) = &request.verify {
        editor.set_line(is_verify_line, format!("verify: {}", format_code_span(command.trim())));
    }
    if let Some(question) = &request.question {
        editor.mark_as_assumption(question);
    } else if request.settled {
        editor.resolve_assumption();
    }
    editor.into_text()
}

struct EntryEditor<'a> {
    entry: &'a SpecEntry,
    title_line: String,
    body_lines: Vec<String>,
    /// The indentation of the body lines. Empty unless the entry is a list item.
    indent: String,
}

impl<'a> EntryEditor<'a> {
    fn new(entry: &'a SpecEntry) -> Self {
        let (title_line, body) = entry.text.split_once('\n').unwrap_or((&entry.text, ""));
        let indent_width = if entry.section.has_list_entries() { get_content_column(title_line) } else { 0 };
        Self {
            entry,
            title_line: title_line.to_owned(),
            body_lines: body.lines().map(str::to_owned).collect(),
            indent: " ".repeat(indent_width),
        }
    }

    fn set_path(&mut self, path: &str) {
        match self.entry.path.as_deref().filter(|old_path| !old_path.is_empty()) {
            Some(old_path) => match self.title_line.rfind(old_path) {
                Some(offset) => self.title_line.replace_range(offset..offset + old_path.len(), path),
                None => self.title_line.extend([" — ", path]),
            },
            None => self.title_line.extend([" — ", &format_code_span(path.trim())]),
        }
    }

    fn set_title(&mut self, title: &str) {
        if collapse_whitespace(title) == self.entry.title {
            return;
        }
        let escaped_title = escape_markdown(title);
        match find_title_span(&self.title_line, self.entry) {
            Some(span) => self.title_line.replace_range(span, &escaped_title),
            None => self.title_line.extend([" — ", &escaped_title]),
        }
    }

    /// Replaces the body, but preserves its question, reason and verify lines.
    fn set_body(&mut self, body: &str) {
        // The body of a decision can be on its title line.
        if self.entry.section == SpecSection::Decision
            && let Some(offset) = self.title_line.find("** — ")
        {
            self.title_line.truncate(offset + "**".len());
        }
        let old_lines = std::mem::take(&mut self.body_lines);
        let new_lines: Vec<String> =
            body.trim().lines().map(|line| format!("{}{line}", self.indent).trim_end().to_owned()).collect();
        self.append_paragraph(new_lines);
        for line in old_lines {
            if is_question_line(&line) || is_reason_line(&line) || is_verify_line(&line) {
                self.append_paragraph([line]);
            }
        }
    }

    /// Appends `lines` to the body, after a blank line unless the entry is a list item.
    fn append_paragraph(&mut self, lines: impl IntoIterator<Item = String>) {
        if !self.entry.section.has_list_entries() {
            self.body_lines.push(String::new());
        }
        self.body_lines.extend(lines);
    }

    /// Replaces the first body line that satisfies `is_match` with `new_line`, or appends `new_line` if none does.
    fn set_line(&mut self, is_match: fn(&str) -> bool, new_line: String) {
        match self.body_lines.iter().position(|line| is_match(line)) {
            Some(index) => self.body_lines[index] = new_line,
            None => self.append_paragraph([new_line]),
        }
    }

    fn mark_as_assumption(&mut self, question: &str) {
        self.set_line(is_question_line, format!("{}> ❓ {}", self.indent, collapse_whitespace(question)));
        self.remove_title_markers();
        self.title_line += &format!(" `{ASSUMPTION_MARKER}`");
    }

    fn resolve_assumption(&mut self) {
        if let Some(index) = self.body_lines.iter().position(|line| is_question_line(line)) {
            let follows_blank_line = index > 0 && self.body_lines[index - 1].is_empty();
            let start_index = if follows_blank_line { index - 1 } else { index };
            self.body_lines.drain(start_index..=index);
        }
        self.remove_title_markers();
    }

    /// Removes the assumption marker and any inline question from the title line.
    fn remove_title_markers(&mut self) {
        self.title_line = self
            .title_line
            .replace(&format!(" `{ASSUMPTION_MARKER}`"), "")
            .replace(&format!(" {ASSUMPTION_MARKER}"), "");
        if let Some(offset) = self.title_line.find(" ❓") {
            self.title_line.truncate(offset);
        }
    }

    fn into_text(self) -> String {
        format!("{}\n{}", self.title_line, self.body_lines.join("\n")).trim_end().to_owned()
    }
}

fn is_question_line(line: &str) -> bool {
    line.contains('❓')
}

fn is_reason_line(line: &str) -> bool {
    line.trim_start().starts_with(REASON_PREFIX)
}

fn is_verify_line(line: &str) -> bool {
    spec::parse_verify_command(line).is_some()
}

/// Returns the span of the title of `entry` in `title_line`, including inline markup inside the title.
fn find_title_span(title_line: &str, entry: &SpecEntry) -> Option<Range<usize>> {
    if entry.title.is_empty() {
        return None;
    }
    let escaped_characters: Vec<String> =
        entry.title.chars().map(|character| regex_syntax::escape(&character.to_string())).collect();
    let regex = Regex::new(&format!(r"[\\`]*{}`*", escaped_characters.join(r"[\\`*_]*?"))).ok()?;
    let start_offset = if entry.section.has_list_entries() { title_line.find("**").unwrap_or(0) } else { 0 };
    Some(regex.find(Input::new(title_line).range(start_offset..))?.range())
}

/// Returns the column at which the text of the list item `line` starts. Its continuation lines have this indentation.
pub(super) fn get_content_column(line: &str) -> usize {
    let item = line.trim_start();
    let marker_width = item.find(' ').map_or(0, |offset| offset + 1);
    line.len() - item.len() + marker_width
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::ConfigLayout;

    fn revise_requirement(text: &str, request: &ProposalRequest) -> String {
        let layout = ConfigLayout { has_root_file: true, ..ConfigLayout::default() };
        let path = format!("{}/{}", layout.dir, SpecSection::Requirement.get_file_name());
        revise_entry(&spec::parse_entries(&layout, &path, text)[0], request)
    }

    #[test]
    fn new_body_preserves_the_reason() {
        let request = ProposalRequest { body: Some("New text.".into()), ..ProposalRequest::default() };
        assert_eq!(
            revise_requirement("## REQ-001 — Export\n\nOld text.\n\n_Why:_ Audits.\n", &request),
            "## REQ-001 — Export\n\nNew text.\n\n_Why:_ Audits."
        );
    }

    #[test]
    fn resolving_an_assumption_restores_the_original_text() {
        let original_text = "## REQ-001 — Export\n\nText.";
        let request = ProposalRequest { question: Some("CSV?".into()), ..ProposalRequest::default() };
        let marked_text = revise_requirement(original_text, &request);
        assert_eq!(marked_text, "## REQ-001 — Export `[assumption]`\n\nText.\n\n> ❓ CSV?");
        let request = ProposalRequest { settled: true, ..ProposalRequest::default() };
        assert_eq!(revise_requirement(&marked_text, &request), original_text);
    }

    #[test]
    fn content_column_includes_indentation_and_marker() {
        assert_eq!(get_content_column("  - item"), 4);
        assert_eq!(get_content_column("10. item"), 4);
    }
}
