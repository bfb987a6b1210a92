//! Recognises spec entries among the Markdown blocks of a file.

use std::ops::Range;

use super::blocks::{MarkdownBlock, find_section_end, parse_blocks};
use super::{ASSUMPTION_MARKER, SpecEntry, SpecSection, TITLE_SEPARATORS};
use crate::config::{ConfigLayout, normalize_relative_path};
use crate::util::text::to_slug;

/// The identity of an entry, parsed from the first line of its block.
struct EntryHeader {
    section: SpecSection,
    key: String,
    title: String,
}

impl EntryHeader {
    /// Derives the key from `title`. Returns `None` if the key would be empty.
    fn from_title(section: SpecSection, title: &str) -> Option<Self> {
        let key = to_slug(title);
        (!key.is_empty()).then(|| Self { section, key, title: title.to_owned() })
    }

    fn from_key_and_title(section: SpecSection, key: &str, title: &str) -> Self {
        Self {
            section,
            key: key.trim_matches([':', '.', '[', ']']).to_owned(),
            title: title.trim_matches(TITLE_SEPARATORS).to_owned(),
        }
    }
}

/// Returns the section whose entries are the list items under `heading`.
pub fn get_list_section(heading: &MarkdownBlock) -> Option<SpecSection> {
    if heading.heading_level.is_none_or(|level| level == 1) {
        return None;
    }
    match to_slug(&heading.plain_text).as_str() {
        "decisions" => Some(SpecSection::Decision),
        name => name.ends_with("rules").then_some(SpecSection::DesignRule),
    }
}

/// Returns `None` if `block` is not an entry of `section`. `heading` is the nearest heading before `block`.
fn parse_header(section: SpecSection, block: &MarkdownBlock, heading: Option<&MarkdownBlock>) -> Option<EntryHeader> {
    let line = block.plain_text.lines().next().unwrap_or_default();
    let marker_offset = line.to_ascii_lowercase().find(ASSUMPTION_MARKER).unwrap_or(line.len());
    let line = line[..marker_offset].trim();
    match (section, block.heading_level) {
        (SpecSection::Structure, None) => EntryHeader::from_title(section, block.bold_text.as_deref()?),
        (SpecSection::Decision | SpecSection::DesignRule, None)
            if block.depth == 0 && heading.and_then(get_list_section) == Some(section) =>
        {
            let before_check = line.split("check:").next().unwrap_or(line).trim();
            EntryHeader::from_title(section, block.bold_text.as_deref().unwrap_or(before_check))
        }
        (SpecSection::Constitution, Some(2..)) if get_list_section(block) != Some(SpecSection::Decision) => {
            EntryHeader::from_title(section, line)
        }
        (SpecSection::Design, Some(2..)) if get_list_section(block).is_none() => EntryHeader::from_title(section, line),
        (SpecSection::Requirement, Some(_)) => parse_numbered_header(section, line),
        (SpecSection::Step, Some(level @ 2..)) => {
            parse_step_header(line, level).or_else(|| parse_numbered_header(section, line))
        }
        _ => None,
    }
}

/// Parses a `line` that starts with an id such as `REQ-1`.
fn parse_numbered_header(section: SpecSection, line: &str) -> Option<EntryHeader> {
    let (key, title) = line.split_once([' ', '—']).unwrap_or((line, ""));
    let header = EntryHeader::from_key_and_title(section, key, title);
    let (_, number) = header.key.rsplit_once('-')?;
    let is_id =
        header.key.starts_with(char::is_alphabetic) && number.starts_with(|character: char| character.is_ascii_digit());
    is_id.then_some(header)
}

/// Parses `KEY — Title`. The key must contain a digit, unless a dash follows it in a level 2 heading.
fn parse_step_header(line: &str, heading_level: usize) -> Option<EntryHeader> {
    let (key, title) = ["—", "–", " - ", " -- ", ": "].into_iter().find_map(|separator| line.split_once(separator))?;
    let header = EntryHeader::from_key_and_title(SpecSection::Step, key.trim(), title);
    let has_digit = header.key.contains(|character: char| character.is_ascii_digit());
    let is_key = has_digit || heading_level == 2 && !line.starts_with(&format!("{}:", header.key));
    (is_key && !header.key.contains(' ')).then_some(header)
}

/// Parses the entries in `text`, which is the content of the spec file at the path `file`.
pub fn parse_entries(layout: &ConfigLayout, file: &str, text: &str) -> Vec<SpecEntry> {
    let blocks = parse_blocks(text);
    let sections: Vec<_> = SpecSection::ALL.into_iter().filter(|section| section.is_defined_in(layout, file)).collect();
    let mut headers = Vec::new();
    let mut heading = None;
    for (block_index, block) in blocks.iter().enumerate() {
        if let Some(header) = sections.iter().find_map(|&section| parse_header(section, block, heading)) {
            headers.push((block_index, header));
        }
        if block.heading_level.is_some() {
            heading = Some(block);
        }
    }

    let mut entries = Vec::with_capacity(headers.len());
    let mut headers = headers.into_iter().peekable();
    while let Some((block_index, header)) = headers.next() {
        let block = &blocks[block_index];
        let end = if block.heading_level.is_some() {
            find_section_end(text, &blocks, block_index)
        } else {
            text[..block.span.end].trim_end().len()
        };
        let next_entry_start = headers.peek().map_or(text.len(), |(next_index, _)| blocks[*next_index].span.start);
        let text_end = text[..end.min(next_entry_start)].trim_end().len().max(block.span.start);
        entries.push(build_entry(header, block, file, text, block.span.start..text_end, end));
    }
    entries
}

fn build_entry(
    header: EntryHeader,
    block: &MarkdownBlock,
    file: &str,
    file_text: &str,
    span: Range<usize>,
    end: usize,
) -> SpecEntry {
    let text = &file_text[span.clone()];
    let command = text.lines().find_map(parse_verify_command);
    SpecEntry {
        assumption: text.to_ascii_lowercase().contains(ASSUMPTION_MARKER),
        question: text.lines().find_map(|line| Some(line.split_once('❓')?.1.trim().to_owned())),
        path: block.code_span.as_deref().filter(|_| header.section == SpecSection::Structure).and_then(parse_node_path),
        verify: command.filter(|command| {
            header.section == SpecSection::Step && !command.is_empty() && !command.starts_with("TODO")
        }),
        text: text.replace("\r\n", "\n"),
        file: file.to_owned(),
        section: header.section,
        key: header.key,
        title: header.title,
        span,
        end,
    }
}

/// Parses the code span after a node's title as a path. Returns `None` if it resembles source code or a command.
fn parse_node_path(code: &str) -> Option<String> {
    if code.contains(['(', '<', '=']) || code.contains(' ') && !code.contains('/') {
        return None;
    }
    let path = code.replace('\\', "/");
    Some(normalize_relative_path(path.trim_start_matches('/')).unwrap_or(path))
}

/// Extracts the command from a line such as ``verify: `pytest` ``.
pub fn parse_verify_command(line: &str) -> Option<String> {
    let (label, value) = line.split_once(':')?;
    let code_span = value.get(value.find('`')?..=value.rfind('`')?)?;
    if to_slug(label) != "verify" {
        return None;
    }
    let delimiter_length = code_span.len() - code_span.trim_start_matches('`').len();
    let command = code_span.get(delimiter_length..code_span.len().saturating_sub(delimiter_length));
    Some(command.unwrap_or_default().trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_file(name: &str, text: &str) -> Vec<SpecEntry> {
        let layout = ConfigLayout { has_root_file: true, ..ConfigLayout::default() };
        parse_entries(&layout, &format!("harness/{name}"), text)
    }

    #[test]
    fn nested_node_has_path_parent_and_description() {
        let entries = parse_file("STRUCTURE.md", "- **Web shop** `/web/` — The site\n  - **Cart** `add()`\n");
        assert_eq!(entries[0].key, "web-shop");
        assert_eq!(entries[0].path.as_deref(), Some("web"));
        assert_eq!(entries[0].extract_description(), "The site");
        assert_eq!(entries[1].path, None);
        assert_eq!(entries[1].find_parent(&entries), Some(&entries[0]));
    }

    #[test]
    fn requirement_heading_must_start_with_id() {
        let entries = parse_file("SPEC.md", "## Overview\n\n## REQ-1: Checkout [assumption]\n");
        let summaries: Vec<_> = entries.iter().map(|entry| (&*entry.key, &*entry.title, entry.assumption)).collect();
        assert_eq!(summaries, [("REQ-1", "Checkout", true)]);
    }

    #[test]
    fn step_ignores_placeholder_command() {
        let text = "## Note: prose\n## setup — Install\nverify: `make`\n## T2: Test\nverify: `TODO`\n";
        let entries = parse_file("tasks/steps.md", text);
        let commands: Vec<_> = entries.iter().map(|entry| (entry.key.as_str(), entry.verify.as_deref())).collect();
        assert_eq!(commands, [("setup", Some("make")), ("T2", None)]);
    }
}
