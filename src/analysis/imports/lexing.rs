//! Text scanning functions that the import extractors share.

use std::ops::Range;

/// The span in `text` of `part`, which is a slice of it.
pub(super) fn get_slice_span(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// The longest prefix of `text` that consists of letters, digits, `_` and `extra_characters`.
pub(super) fn parse_leading_name<'t>(text: &'t str, extra_characters: &str) -> &'t str {
    &text
        [..text.find(|c: char| !c.is_alphanumeric() && c != '_' && !extra_characters.contains(c)).unwrap_or(text.len())]
}

/// Skips the whitespace and C-style comments at the start of `text`.
pub(super) fn skip_trivia(mut text: &str) -> &str {
    loop {
        text = text.trim_start();
        let terminator = if text.starts_with("//") {
            "\n"
        } else if text.starts_with("/*") {
            "*/"
        } else {
            return text;
        };
        text = text.split_once(terminator).map_or(&text[text.len()..], |(_, rest)| rest);
    }
}

/// The content of the single-line string literal at the start of `text`.
pub(super) fn parse_string_literal(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|character| "\"'`".contains(*character))?;
    let end = text[1..].find([quote, '\n'])?;
    text[1 + end..].starts_with(quote).then(|| &text[1..=end])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trivia_includes_line_block_and_unterminated_comments() {
        assert_eq!(skip_trivia(" // a\n /* b */ code"), "code");
        assert_eq!(skip_trivia("/* unterminated"), "");
    }

    #[test]
    fn string_literal_must_end_on_its_first_line() {
        assert_eq!(parse_string_literal("'./cart';"), Some("./cart"));
        assert_eq!(parse_string_literal("'a\nb'"), None);
        assert_eq!(parse_string_literal("cart"), None);
    }
}
