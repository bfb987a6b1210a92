//! Escapes untrusted text for inclusion in Markdown.

use super::describe_omitted_items;
use crate::config::markdown::format_code_span;
use crate::redact::Redacted;
use crate::util::text::{escape_hidden_chars, outln};

const MAX_LINE_LENGTH: usize = 2000;

/// Formats a code span that backticks in `text` cannot close.
pub(super) fn format_inline_code(text: &str) -> String {
    format_code_span(&escape_hidden_chars(text))
}

/// Writes `items`, which are already escaped, below the current list item.
pub(super) fn write_nested_list(output: &mut String, items: &[String], omitted_count: usize) {
    for item in items {
        outln!(output, "  - {item}");
    }
    if omitted_count > 0 {
        outln!(output, "  - {}", describe_omitted_items(omitted_count));
    }
}

/// Converts `text` to one line of Markdown. Paired backticks remain code spans, and all other markup is escaped.
pub fn escape_markdown(text: &str) -> String {
    let line = Redacted::new(text.trim()).truncate(MAX_LINE_LENGTH).replace('\n', " ");
    let segments: Vec<&str> = line.split('`').collect();
    let has_paired_backticks = segments.len() % 2 == 1 && !line.contains("``");
    let mut output = String::new();
    for (index, segment) in segments.iter().enumerate() {
        if has_paired_backticks && index % 2 == 1 {
            output.push_str(&format_inline_code(segment));
            continue;
        }
        if !has_paired_backticks && index > 0 {
            output.push_str("\\`");
        }
        for character in escape_hidden_chars(segment).chars() {
            let opens_block = "-+=.)".contains(character) && output.chars().all(|preceding| preceding.is_ascii_digit());
            if opens_block || "\\*_[]<>&#|~$@".contains(character) {
                output.push('\\');
            }
            output.push(character);
        }
    }
    output
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_is_escaped_only_outside_code_spans() {
        assert_eq!(escape_markdown("*a* `b_c`\n@user"), r"\*a\* `b_c` \@user");
        assert_eq!(escape_markdown("unpaired `b_c"), r"unpaired \`b\_c");
    }

    #[test]
    fn list_marker_is_escaped_only_at_line_start() {
        assert_eq!(escape_markdown("1. a - b."), r"1\. a - b.");
    }
}
