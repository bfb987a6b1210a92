//! Represents code as a flat token list without layout, comments or quote style, so that one analysis serves every
//! language.

use std::collections::BTreeSet;
use std::sync::Arc;

use crate::config::languages::{LanguageProfile, SyntaxConstruct};
use crate::redact::Redacted;
use crate::syntax::SyntaxNode;

pub type Token = Arc<str>;
pub type TokenList = Vec<Token>;

/// The prefix of a token that is the name of a struct field.
pub(super) const FIELD_MARKER: char = '§';

const MAX_RENDERED_LENGTH: usize = 100;

pub fn tokenize_node(node: &SyntaxNode<'_>, language: &LanguageProfile) -> TokenList {
    let mut code = TokenList::new();
    let text = node.get_doc().src.as_str();
    let mut cursor = node.get_inner_node().walk();
    loop {
        let node = cursor.node();
        let node_text = &text[node.byte_range()];
        match language.get_construct(node.kind()).filter(|_| node.is_named()) {
            _ if node.is_extra() && !node.is_error() => {}
            Some(SyntaxConstruct::Unread) => {}
            Some(SyntaxConstruct::String) => code.push(normalize_string_literal(node_text)),
            Some(SyntaxConstruct::Field) => {
                let names = node
                    .children_by_field_name("name", &mut node.walk())
                    .map(|name| name.byte_range())
                    .collect::<Vec<_>>();
                code.extend(names.into_iter().map(|span| format!("{FIELD_MARKER}{}", &text[span]).into()));
            }
            _ if cursor.goto_first_child() => continue,
            _ => push_token(&mut code, node_text),
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return code;
            }
        }
    }
}

fn push_token(code: &mut TokenList, text: &str) {
    if matches!(text, ")" | "]" | "}") && code.last().is_some_and(|last| &**last == ",") {
        code.pop();
    }
    let text = match text {
        "" | ";" | "await" | "&" | "mut" | "new" => return,
        "True" => "true",
        "False" => "false",
        "None" | "nil" | "undefined" => "null",
        "===" => "==",
        "!==" => "!=",
        "and" => "&&",
        "or" => "||",
        _ if text.starts_with(|c: char| c.is_ascii_digit()) => {
            return code.push(parse_number(text).map_or_else(|| text.into(), |value| value.to_string().into()));
        }
        _ => text,
    };
    code.push(text.into());
}

pub fn parse_number(token: &str) -> Option<f64> {
    let digits = token.replace('_', "");
    let without_suffix = ["f64", "f32", "usize", "u64", "i64", "u32", "i32", "u8", "L", "f", "d", "n"]
        .iter()
        .find_map(|suffix| digits.strip_suffix(suffix));
    // From 1e15, two different integers could convert to the same `f64`.
    without_suffix
        .unwrap_or(&digits)
        .parse::<f64>()
        .ok()
        .filter(|value| value.abs() < 1e15 && digits.starts_with(|c: char| c.is_ascii_digit()))
}

pub(super) fn normalize_string_literal(literal: &str) -> Token {
    let quoted = literal.trim_start_matches(|c: char| c.is_ascii_alphabetic() || c == '@');
    let quoted = if quoted.starts_with('#') { quoted.trim_matches('#') } else { quoted };
    let inner =
        ["\"\"\"", "'''", "\"", "'", "`", "/"].iter().find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote));
    format!(
        "\"{}\"",
        inner.unwrap_or(quoted).replace("\\\"", "\"").replace("\\'", "'").replace("\\n", "\n").replace("\\\\", "\\")
    )
    .into()
}

pub fn is_literal(token: &str) -> bool {
    token.starts_with(|c: char| c == '"' || c.is_ascii_digit()) || matches!(token, "true" | "false" | "null")
}

pub fn is_identifier(token: &str) -> bool {
    token.starts_with(|c: char| c.is_alphabetic() || c == '_' || c == '$') && !is_literal(token)
}

/// The values of the literals in `code`. `"5"` and `5` are equal, because a table may store numbers as strings.
pub fn collect_literals(code: &[Token]) -> BTreeSet<String> {
    let format_literal = |(index, token): (usize, &Token)| {
        let is_negative = index > 0
            && &*code[index - 1] == "-"
            && (index == 1 || !is_identifier(&code[index - 2]) && !is_literal(&code[index - 2]));
        format!("{}{}", if is_negative { "-" } else { "" }, token.trim_matches('"'))
    };
    // `.0` is a tuple index, not a literal.
    code.iter()
        .enumerate()
        .filter(|(index, token)| is_literal(token) && (*index == 0 || &*code[index - 1] != "."))
        .map(format_literal)
        .collect()
}

/// The names of the functions that `code` calls, in order.
pub fn list_called_names(code: &[Token]) -> impl Iterator<Item = &str> {
    code.windows(2).filter(|pair| is_identifier(&pair[0]) && &*pair[1] == "(").map(|pair| &*pair[0])
}

/// The indices of the tokens of `code` that are outside all brackets, including each outermost opening bracket.
pub(super) fn list_top_level_indices(code: &[Token]) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    let mut tokens = code.iter().enumerate();
    std::iter::from_fn(move || {
        for (index, token) in tokens.by_ref() {
            let is_top_level = depth == 0;
            match &**token {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth = depth.saturating_sub(1),
                _ => {}
            }
            if is_top_level {
                return Some(index);
            }
        }
        None
    })
}

pub(super) fn find_top_level_token(code: &[Token], candidates: &[&str]) -> Option<usize> {
    list_top_level_indices(code).find(|&index| candidates.contains(&&*code[index]))
}

/// Splits `code` at each top-level `separator`, and omits empty parts.
pub(super) fn split_tokens<'a>(code: &'a [Token], separator: &str) -> Vec<&'a [Token]> {
    let mut parts = Vec::new();
    let mut start = 0;
    for end in list_top_level_indices(code).filter(|&index| &*code[index] == separator).chain([code.len()]) {
        if start < end {
            parts.push(&code[start..end]);
        }
        start = end + 1;
    }
    parts
}

/// Splits `head(inner)` into `head` and `inner` at the bracket group that ends `code`.
pub(super) fn split_last_group(code: &[Token]) -> Option<(&[Token], &[Token])> {
    let bracket_index = list_top_level_indices(code)
        .last()
        .filter(|&index| matches!(&*code[index], "(" | "[" | "{") && index + 1 < code.len())?;
    Some((&code[..bracket_index], &code[bracket_index + 1..code.len() - 1]))
}

pub(super) fn strip_parentheses(mut code: &[Token]) -> &[Token] {
    while let Some(([], inner)) =
        split_last_group(code).filter(|(_, inner)| &*code[0] == "(" && find_top_level_token(inner, &[","]).is_none())
    {
        code = inner;
    }
    code
}

/// One name in a chain such as `a.b(c).d`, with its arguments if it is called.
pub struct ChainSegment<'a> {
    pub name: &'a str,
    /// The index of the name in the token list.
    pub start_index: usize,
    pub arguments: Option<Vec<&'a [Token]>>,
}

/// Parses the top-level names and calls of `code`. Other tokens are skipped.
pub fn parse_call_chain(code: &[Token]) -> Vec<ChainSegment<'_>> {
    let boundaries: Vec<usize> = list_top_level_indices(code).chain([code.len()]).collect();
    let mut segments: Vec<ChainSegment<'_>> = Vec::new();
    for pair in boundaries.windows(2) {
        let index = pair[0];
        let next_index = pair[1];
        let follows_macro = index > 0 && &*code[index - 1] == "!";
        match (&*code[index], segments.last_mut()) {
            (name, _) if is_identifier(name) => {
                segments.push(ChainSegment { name, start_index: index, arguments: None })
            }
            (bracket @ ("(" | "[" | "{"), Some(segment))
                if segment.arguments.is_none() && (bracket == "(" || follows_macro) && next_index > index + 1 =>
            {
                segment.arguments = Some(split_tokens(&code[index + 1..next_index - 1], ","));
            }
            _ => {}
        }
    }
    segments
}

/// Formats `code` as one redacted and truncated line for a message.
pub fn render_tokens(code: &[Token]) -> String {
    let mut text = String::new();
    for (index, token) in code.iter().enumerate().filter(|(_, token)| !token.starts_with(FIELD_MARKER)) {
        let previous_token = index.checked_sub(1).map_or("(", |previous_index| &code[previous_index]);
        let omits_space = matches!(&**token, "," | "." | ")" | "]" | ":" | "::" | "!" | "?")
            || matches!(previous_token, "(" | "[" | "." | "::" | "!")
            || matches!(&**token, "(" | "[") && (is_identifier(previous_token) || matches!(previous_token, ")" | "]"));
        text.extend([if omits_space { "" } else { " " }, token]);
    }
    Redacted::new(&text.replace('\n', "\\n")).truncate(MAX_RENDERED_LENGTH).into_string()
}

/// Splits `text` at spaces into tokens, for unit tests.
#[cfg(test)]
pub(super) fn split_test_tokens(text: &str) -> TokenList {
    text.split_whitespace().map(Token::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn separators_inside_brackets_do_not_split() {
        let code = split_test_tokens("f ( a , b ) , , [ c , d ] ,");
        let parts: Vec<String> = split_tokens(&code, ",").iter().map(|part| part.concat()).collect();
        assert_eq!(parts, ["f(a,b)", "[c,d]"]);
    }

    #[test]
    fn numbers_are_parsed_without_separators_and_suffixes() {
        assert_eq!(parse_number("1_000u32"), Some(1000.0));
        assert_eq!(parse_number("9007199254740993"), None);
        assert_eq!(parse_number("inf"), None);
    }

    #[test]
    fn string_literals_are_equal_in_every_quote_style() {
        for literal in ["'a'", "`a`", "\"\"\"a\"\"\"", "r#\"a\"#"] {
            assert_eq!(&*normalize_string_literal(literal), "\"a\"");
        }
    }

    #[test]
    fn literals_keep_unary_minus_and_exclude_tuple_indices() {
        let literals = collect_literals(&split_test_tokens("f ( - 1 , x - 2 , pair . 0 )"));
        assert_eq!(Vec::from_iter(literals), ["-1", "2"]);
    }
}
