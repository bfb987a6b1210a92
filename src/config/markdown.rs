//! Parses the front matter and task lists of Markdown files, and escapes text for them.

use std::fmt;
use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde::de::{DeserializeOwned, Deserializer, SeqAccess, Visitor};
use serde_json::Value;

use crate::i18n::tr;
use crate::util::text::{collapse_whitespace, find_line_span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MarkdownTask {
    /// The text of the item on one line, without its checkbox or nested items.
    pub text: String,
    pub done: bool,
    /// The span from the checkbox to the end of its line.
    pub span: Range<usize>,
    /// The span of the entire item, including nested items.
    pub item_span: Range<usize>,
}

/// Returns the span of the YAML between the two leading `---` lines, and the offset of the body.
pub fn find_front_matter(text: &str) -> Option<(Range<usize>, usize)> {
    let mut lines = text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len()..*end, line.trim()))
    });
    let (opening, _) = lines
        .find(|(_, line)| !line.trim_start_matches('\u{feff}').is_empty())
        .filter(|(_, line)| line.trim_start_matches('\u{feff}') == "---")?;
    let (closing, _) =
        lines.find(|(span, line)| matches!(*line, "---" | "...") && !text[span.clone()].starts_with(' '))?;
    Some((opening.end..closing.start, closing.end))
}

/// Parses every list item after `start_offset` that starts with a checkbox. Code blocks and comments are skipped.
pub fn parse_tasks(text: &str, start_offset: usize) -> Vec<MarkdownTask> {
    let item_spans = list_item_spans(text, start_offset);
    let mut tasks = Vec::new();
    for (index, item_span) in item_spans.iter().enumerate() {
        let text_end = item_spans.get(index + 1).map_or(item_span.end, |next_span| next_span.start.min(item_span.end));
        if let Some(task) = parse_task(text, item_span.clone(), text_end) {
            tasks.push(task);
        }
    }
    tasks
}

/// Lists the spans of the list items and malformed tasks after `start_offset`.
fn list_item_spans(text: &str, start_offset: usize) -> Vec<Range<usize>> {
    let mut item_spans = Vec::new();
    let mut follows_item_start = false;
    for (event, span) in Parser::new_ext(&text[start_offset..], Options::empty()).into_offset_iter() {
        let span = start_offset + span.start..start_offset + span.end;
        let item_span = match event {
            Event::Start(Tag::Item) => Some(span),
            Event::Start(Tag::Paragraph) if !follows_item_start => find_malformed_task(text, span.start),
            Event::SoftBreak | Event::HardBreak => find_malformed_task(text, span.end),
            _ => None,
        };
        if let Some(item_span) = item_span {
            item_spans.push(item_span);
        }
        follows_item_start = event == Event::Start(Tag::Item);
    }
    item_spans
}

/// Parses the list item at `item_span` as a task. `text_end` is the offset of its first nested item, or its end.
fn parse_task(text: &str, item_span: Range<usize>, text_end: usize) -> Option<MarkdownTask> {
    let content = strip_list_marker(&text[item_span.start..text_end]);
    let (mark, description) = content.strip_prefix('[')?.split_once(']')?;
    // `[a](b)` is a link, and `[note] text` is prose.
    if mark.trim().chars().count() > 1 || description.starts_with(['(', '[', ':']) {
        return None;
    }
    let checkbox_offset = text_end - content.len();
    let first_paragraph = description.split("\n\n").next().unwrap_or_default();
    Some(MarkdownTask {
        text: collapse_whitespace(first_paragraph),
        done: matches!(mark, "x" | "X"),
        span: checkbox_offset..find_line_span(text, checkbox_offset).end,
        item_span,
    })
}

fn strip_list_marker(item: &str) -> &str {
    let item = item.trim_start().trim_start_matches(|character: char| character.is_ascii_digit());
    item.strip_prefix(['-', '*', '+', '.', ')', '•', '·', '–']).unwrap_or(item).trim_start()
}

/// Matches a line such as `-[ ] Task` or `• [ ] Task`. It is prose in Markdown, but its author intended a task.
fn find_malformed_task(text: &str, start: usize) -> Option<Range<usize>> {
    let line = text[start..].lines().next()?;
    let mut characters = strip_list_marker(line).strip_prefix('[')?.chars();
    let is_checkbox = characters.next().is_some_and(|mark| mark.is_whitespace() || matches!(mark, 'x' | 'X'));
    (is_checkbox && characters.next() == Some(']')).then_some(start..start + line.len())
}

/// Returns `text` with every checkbox cleared, to distinguish the completion of a task from other edits.
pub fn clear_checkboxes(text: &str) -> String {
    let mut cleared_text = text.to_owned();
    for task in parse_tasks(text, 0).iter().filter(|task| task.done) {
        cleared_text.replace_range(task.span.start + 1..task.span.start + 2, " ");
    }
    cleared_text
}

/// A list of strings that also deserializes from a single string.
pub struct StringList(pub Vec<String>);

impl<'de> Deserialize<'de> for StringList {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct StringListVisitor;
        impl<'de> Visitor<'de> for StringListVisitor {
            type Value = StringList;

            fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(tr!("a list such as [a, b]"))
            }

            fn visit_str<E>(self, item: &str) -> Result<StringList, E> {
                Ok(StringList(vec![item.to_owned()]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<StringList, A::Error> {
                std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(StringList)
            }
        }
        deserializer.deserialize_any(StringListVisitor)
    }
}

/// Whether YAML parses the unquoted `text` as the identical string.
fn is_plain_scalar(text: &str) -> bool {
    const RESERVED_SCALARS: [&str; 12] =
        ["true", "false", "null", "yes", "no", "on", "off", "y", "n", "inf", "infinity", "nan"];
    let is_numbered_name = || {
        text.trim_start_matches(|character: char| character.is_ascii_digit())
            .strip_prefix('-')
            .is_some_and(|name| name.starts_with(char::is_alphabetic))
    };
    (text.starts_with(char::is_alphabetic)
        || text.starts_with(|character: char| character.is_ascii_digit()) && is_numbered_name())
        && !text.ends_with(' ')
        && text.chars().all(|character| character.is_alphanumeric() || matches!(character, ' ' | '.' | '/' | '_' | '-'))
        && !RESERVED_SCALARS.iter().any(|value| text.eq_ignore_ascii_case(value))
}

/// Formats `text` as a YAML scalar that parses back to the identical string.
pub fn format_yaml_scalar(text: &str) -> String {
    if is_plain_scalar(text) { text.to_owned() } else { serde_json::json!(text).to_string() }
}

/// Fast path for YAML with only `key: scalar` and `key: [scalar, scalar]` lines, as in most contracts. The full parser
/// is several times slower, which is noticeable with thousands of contracts. Returns `None` if it is needed.
pub fn parse_simple_yaml<T: DeserializeOwned>(yaml: &str) -> Option<T> {
    let parse_scalar = |text: &str| is_plain_scalar(text).then(|| Value::from(text));
    let parse_entry = |line| {
        let (key, value) = str::split_once(line, ": ").filter(|(key, _)| is_plain_scalar(key))?;
        let items = value.strip_prefix('[').and_then(|list| list.strip_suffix(']'));
        Some((key, items.map_or_else(|| parse_scalar(value), |items| items.split(", ").map(parse_scalar).collect())?))
    };
    let entries: Vec<(&str, Value)> = yaml.lines().map(parse_entry).collect::<Option<_>>()?;
    T::deserialize(MapDeserializer::<_, serde_json::Error>::new(entries.into_iter())).ok()
}

/// Formats `items` as a YAML flow sequence, such as `[a, b]`.
pub fn format_flow_sequence(items: &[String]) -> String {
    format!("[{}]", items.iter().map(|item| format_yaml_scalar(item)).collect::<Vec<_>>().join(", "))
}

/// Collapses `text` to one line, and escapes all Markdown syntax except for balanced code spans.
pub fn escape_markdown(text: &str) -> String {
    let line = collapse_whitespace(text);
    let has_balanced_backticks = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    let mut escaped = String::new();
    let mut is_in_code_span = false;
    let mut previous: Option<char> = None;
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        let next = characters.peek().copied();
        let is_markup = match character {
            '`' => !has_balanced_backticks,
            '_' => !previous.is_some_and(char::is_alphanumeric) || !next.is_some_and(char::is_alphanumeric),
            '&' => next.is_some_and(char::is_alphanumeric) || next == Some('#'),
            '#' => next.is_none(),
            _ => "*<[\\".contains(character),
        };
        if character == '`' && has_balanced_backticks {
            is_in_code_span = !is_in_code_span;
        }
        if is_markup && !is_in_code_span {
            escaped.push('\\');
        }
        escaped.push(character);
        previous = Some(character);
    }
    escaped
}

/// Formats `text` as a code span, with a delimiter that is longer than any run of backticks in `text`.
pub fn format_code_span(text: &str) -> String {
    let max_backtick_count = text.split(|character| character != '`').map(str::len).max().unwrap_or(0);
    let delimiter = "`".repeat(max_backtick_count + 1);
    let padding = if max_backtick_count > 0 { " " } else { "" };
    format!("{delimiter}{padding}{}{padding}{delimiter}", text.replace('\n', " "))
}

pub fn find_body_start(text: &str) -> usize {
    find_front_matter(text).map_or(0, |(_, body_offset)| body_offset)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tasks_include_malformed_items_and_exclude_links_and_code() {
        let text = "- [x] First\n  - [ ] Nested\n- [a](b)\n\n-[ ] Malformed\n\n```\n- [ ] Code\n```\n";
        let tasks = parse_tasks(text, 0);
        let summaries: Vec<_> = tasks.iter().map(|task| (task.text.as_str(), task.done)).collect();
        assert_eq!(summaries, [("First", true), ("Nested", false), ("Malformed", false)]);
        assert_eq!(&text[tasks[1].span.clone()], "[ ] Nested");
    }

    #[test]
    fn front_matter_requires_closing_delimiter() {
        assert_eq!(find_front_matter("---\na: b\n---\nBody"), Some((4..9, 13)));
        assert_eq!(find_front_matter("---\na: b\n"), None);
    }

    #[test]
    fn ambiguous_yaml_scalars_are_quoted() {
        let items = ["src/api", "no", "1.0", "a: b"].map(String::from);
        assert_eq!(format_flow_sequence(&items), r#"[src/api, "no", "1.0", "a: b"]"#);
    }

    #[test]
    fn escaping_preserves_code_spans_and_identifiers() {
        assert_eq!(escape_markdown("*a* `b*c` d_e _f"), r"\*a\* `b*c` d_e \_f");
        assert_eq!(format_code_span("a`b"), "`` a`b ``");
    }
}
