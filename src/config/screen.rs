//! A screen's layout, which the spec stores as an outline in a fenced block:
//!
//! ````text
//! ```layout
//! page col
//!   header "Shop"
//!   row
//!     sidebar 3/12
//!     table "Orders" 9/12
//! ```
//! ````

use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::i18n::tr;
use crate::util::choice::choices;

const OPENING_FENCE: &str = "```layout";
const CLOSING_FENCE: &str = "```";
const MAX_DEPTH: usize = 16;
const MAX_BLOCK_COUNT: usize = 1000;

choices! {
    Direction { Row, #[default] Col }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct LayoutBlock {
    /// The element type, such as header, sidebar, table, stat, chart or button
    pub el: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub label: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dir: Option<Direction>,
    /// The width, in columns of a 12-column grid
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(range(min = 1, max = 12))]
    pub span: Option<u8>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub children: Vec<LayoutBlock>,
}

/// Quotes `text` as a JSON string, escaping the characters that start a spec marker.
fn quote_string(text: &str) -> String {
    serde_json::json!(text).to_string().replace('[', "\\u005b").replace('❓', "\\u2753")
}

impl LayoutBlock {
    fn visit_blocks(&self, depth: usize, visit: &mut dyn FnMut(&Self, usize)) {
        visit(self, depth);
        for child in &self.children {
            child.visit_blocks(depth + 1, visit);
        }
    }

    pub fn find_validation_error(&self) -> Option<&'static str> {
        let mut block_count = 0;
        let mut first_error = None;
        self.visit_blocks(0, &mut |block, depth| {
            block_count += 1;
            first_error = first_error.or_else(|| block.find_block_error(depth, block_count));
        });
        first_error
    }

    /// Validates this block without its children. `block_count` includes it and all blocks before it.
    fn find_block_error(&self, depth: usize, block_count: usize) -> Option<&'static str> {
        if self.el.trim().is_empty() {
            Some(tr!("a block has an empty `el`"))
        } else if self.span.is_some_and(|span| !(1..=12).contains(&span)) {
            Some(tr!("a block's `span` is not between 1 and 12"))
        } else if depth > MAX_DEPTH {
            Some(tr!("blocks are nested more than 16 levels deep"))
        } else if block_count > MAX_BLOCK_COUNT {
            Some(tr!("there are more than 1,000 blocks"))
        } else {
            None
        }
    }

    /// Renders the layout as outline lines, including the code fences.
    pub fn render_lines(&self, indent: &str) -> Vec<String> {
        let mut lines = vec![format!("{indent}{OPENING_FENCE}")];
        self.visit_blocks(0, &mut |block, depth| {
            let is_plain = block.el.chars().all(|character| character.is_alphanumeric() || "-_".contains(character));
            let words = [
                Some(if is_plain { block.el.clone() } else { quote_string(&block.el) }),
                block.label.as_deref().map(quote_string),
                block.dir.as_ref().map(crate::util::choice::format_enum_value),
                block.span.map(|span| format!("{span}/12")),
            ];
            lines.push(format!(
                "{indent}{}{}",
                "  ".repeat(depth),
                words.into_iter().flatten().collect::<Vec<_>>().join(" ")
            ));
        });
        lines.push(format!("{indent}{CLOSING_FENCE}"));
        lines
    }

    /// Returns the range of `lines` that contains the layout, including the code fences.
    pub fn find_line_range<L: AsRef<str>>(lines: &[L]) -> Option<Range<usize>> {
        let start = lines.iter().position(|line| line.as_ref().trim().eq_ignore_ascii_case(OPENING_FENCE))?;
        let length = lines[start..].iter().position(|line| line.as_ref().trim() == CLOSING_FENCE);
        Some(start..length.map_or(lines.len(), |length| start + length + 1))
    }

    /// Parses the layout in an entry's `text`. Several top-level blocks become the children of a `page` block.
    pub fn parse_layout(text: &str) -> Option<Self> {
        let lines: Vec<&str> = text.lines().collect();
        let outline_lines = lines[Self::find_line_range(&lines)?]
            .iter()
            .skip(1)
            .filter(|line| !matches!(line.trim(), "" | CLOSING_FENCE));
        let mut stack = vec![OpenBlock { indent: None, block: Self { el: "page".into(), ..Self::default() } }];
        for line in outline_lines.take(MAX_BLOCK_COUNT) {
            let mut indent = line.len() - line.trim_start().len();
            if let Some(max_indent) = stack.get(MAX_DEPTH + 1).and_then(|open_block| open_block.indent) {
                indent = indent.min(max_indent);
            }
            close_blocks(&mut stack, indent);
            stack.push(OpenBlock { indent: Some(indent), block: Self::from_line(line.trim()) });
        }
        close_blocks(&mut stack, 0);
        let mut page = stack.pop()?.block;
        if page.children.len() > 1 { Some(page) } else { page.children.pop() }
    }

    /// The first word is the element type. Later words are the label, unless they are an unquoted direction or width.
    fn from_line(mut line: &str) -> Self {
        let mut block = Self::default();
        let mut words = Vec::new();
        while !line.is_empty() {
            if let Some((text, length)) = parse_quoted_prefix(line) {
                words.push(text);
                line = line[length..].trim_start();
                continue;
            }
            let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            match (word.to_lowercase().as_str(), parse_width(word)) {
                _ if words.is_empty() => words.push(word.to_owned()),
                ("row", _) => block.dir = Some(Direction::Row),
                ("col" | "column", _) => block.dir = Some(Direction::Col),
                (_, Some(width)) => block.span = Some(width),
                _ => words.push(word.to_owned()),
            }
            line = rest.trim_start();
        }
        let mut words = words.into_iter();
        Self { el: words.next().unwrap_or_default(), label: words.reduce(|label, word| label + " " + &word), ..block }
    }
}

/// A block that can still receive children while an outline is parsed.
struct OpenBlock {
    /// `None` for the implicit root, which is never closed.
    indent: Option<usize>,
    block: LayoutBlock,
}

/// Moves each block of `stack` that is indented by at least `indent` into its parent.
fn close_blocks(stack: &mut Vec<OpenBlock>, indent: usize) {
    while let Some(child) = stack.pop_if(|open_block| open_block.indent >= Some(indent)) {
        if let Some(parent) = stack.last_mut() {
            parent.block.children.push(child.block);
        }
    }
}

/// Parses the JSON string at the start of `line`. Returns its value and its length in `line`.
fn parse_quoted_prefix(line: &str) -> Option<(String, usize)> {
    if !line.starts_with('"') {
        return None;
    }
    let mut strings = serde_json::Deserializer::from_str(line).into_iter::<String>();
    let text = strings.next()?.ok()?;
    Some((text, strings.byte_offset()))
}

/// Parses a width such as `3/12`.
fn parse_width(word: &str) -> Option<u8> {
    word.strip_suffix("/12")?.parse().ok().filter(|width| (1..=12).contains(width))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn outline_round_trips() {
        let text = "```layout\npage col\n  header \"Shop\"\n  row\n    table \"All orders\" 9/12\n```";
        let rendered = LayoutBlock::parse_layout(text).map(|layout| layout.render_lines("").join("\n"));
        assert_eq!(rendered.as_deref(), Some(text));
    }

    #[test]
    fn unquoted_words_become_label() {
        let block = LayoutBlock::from_line("table All orders ROW 13/12");
        assert_eq!(block.label.as_deref(), Some("All orders 13/12"));
        assert_eq!(block.dir, Some(Direction::Row));
        assert_eq!(block.span, None);
    }
}
