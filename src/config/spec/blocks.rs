//! Splits a spec file into headings and list items.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::ASSUMPTION_MARKER;
use crate::config::error::MAX_NESTING_DEPTH;
use crate::config::problem::FileProblem;
use crate::config::{ConfigFile, LoadError, markdown};

/// A heading or a list item.
pub struct MarkdownBlock {
    /// `None` for a list item.
    pub heading_level: Option<usize>,
    /// The text without markup. For a list item, only the first paragraph.
    pub plain_text: String,
    pub span: Range<usize>,
    pub(super) bold_text: Option<String>,
    /// The first code span after `bold_text`.
    pub(super) code_span: Option<String>,
    /// The number of enclosing list items.
    pub(super) depth: usize,
}

impl MarkdownBlock {
    fn new(heading_level: Option<usize>, depth: usize, span: Range<usize>) -> Self {
        Self { heading_level, plain_text: String::new(), span, bold_text: None, code_span: None, depth }
    }

    /// Records the end of bold text that started at `bold_offset` in `plain_text`.
    fn end_bold_text(&mut self, bold_offset: usize) {
        // A title may follow a word such as `_module_`, but not a sentence.
        if self.plain_text[..bold_offset].split_whitespace().count() <= 2 && self.bold_text.is_none() {
            self.bold_text = Some(self.plain_text[bold_offset..].trim_end_matches([':', '.']).to_owned());
        }
    }

    fn append_code_span(&mut self, code: &str) {
        let is_first_line = !self.plain_text.contains('\n');
        if self.bold_text.is_some() && is_first_line && !code.eq_ignore_ascii_case(ASSUMPTION_MARKER) {
            self.code_span.get_or_insert_with(|| code.to_owned());
        }
        self.plain_text.push_str(code);
    }
}

pub(super) fn check_nesting_depth(file: &ConfigFile) -> Result<(), LoadError> {
    // Deep nesting requires a long run of indentation or markers, so other files need no parsing.
    let has_long_prefix =
        |line: &str| line.bytes().take_while(|byte| !byte.is_ascii_alphabetic()).count() > MAX_NESTING_DEPTH;
    if !file.text.lines().any(has_long_prefix) {
        return Ok(());
    }
    let mut depth = 0;
    for event in Parser::new(&file.text) {
        match event {
            Event::Start(Tag::Item | Tag::BlockQuote(_)) => depth += 1,
            Event::End(TagEnd::Item | TagEnd::BlockQuote(_)) => depth -= 1,
            _ => {}
        }
        if depth > MAX_NESTING_DEPTH {
            return Err(file.locate_problem(None, FileProblem::NestedTooDeeply));
        }
    }
    Ok(())
}

pub fn parse_blocks(text: &str) -> Vec<MarkdownBlock> {
    let bom_length = text.len() - text.trim_start_matches('\u{feff}').len();
    let body_offset = markdown::find_front_matter(text).map_or(bom_length, |(_, body_offset)| body_offset);
    // Pasted text can have no-break spaces after list markers. Two spaces have the same length, which preserves offsets.
    let body = text[body_offset..].replace('\u{a0}', "  ");
    let mut blocks: Vec<MarkdownBlock> = Vec::new();
    let mut depth = 0;
    let mut is_collecting_text = false;
    let mut bold_offset = 0;
    for (event, span) in Parser::new_ext(&body, Options::empty()).into_offset_iter() {
        match (event, blocks.last_mut().filter(|_| is_collecting_text)) {
            (Event::Start(Tag::Heading { level, .. }), _) if depth == 0 => {
                blocks.push(MarkdownBlock::new(Some(level as usize), 0, to_block_span(text, body_offset, span)));
                is_collecting_text = true;
            }
            (Event::Start(Tag::Item), _) => {
                blocks.push(MarkdownBlock::new(None, depth, to_block_span(text, body_offset, span)));
                depth += 1;
                is_collecting_text = true;
            }
            (Event::End(TagEnd::Item), _) => {
                depth -= 1;
                is_collecting_text = false;
            }
            (
                Event::End(TagEnd::Heading(_) | TagEnd::Paragraph)
                | Event::Start(Tag::BlockQuote(_) | Tag::CodeBlock(_)),
                _,
            ) => is_collecting_text = false,
            (Event::Start(Tag::Strong), Some(block)) => bold_offset = block.plain_text.len(),
            (Event::End(TagEnd::Strong), Some(block)) => block.end_bold_text(bold_offset),
            (Event::Code(code), Some(block)) => block.append_code_span(&code),
            (Event::Text(fragment), Some(block)) => block.plain_text.push_str(&fragment),
            (Event::SoftBreak | Event::HardBreak, Some(block)) => block.plain_text.push('\n'),
            _ => {}
        }
    }
    blocks
}

/// Converts `span`, which is relative to `body_offset`, to a span of `text` that begins at the start of its line.
fn to_block_span(text: &str, body_offset: usize, span: Range<usize>) -> Range<usize> {
    let start = text.floor_char_boundary(body_offset + span.start);
    let line_start = text[..start].rfind('\n').map_or(0, |offset| offset + 1);
    line_start.max(body_offset)..text.ceil_char_boundary(body_offset + span.end)
}

/// Returns the end offset of the section under `blocks[index]`. It ends at the next heading that is not a subheading.
pub fn find_section_end(text: &str, blocks: &[MarkdownBlock], index: usize) -> usize {
    let section_level = blocks[index].heading_level;
    let next_heading =
        blocks[index + 1..].iter().find(|block| block.heading_level.is_some() && block.heading_level <= section_level);
    text[..next_heading.map_or(text.len(), |heading| heading.span.start)].trim_end().len()
}
