//! Keyword data for each grammar, read from the generated `rules/keywords.txt`.

use super::SupportLang;

const KEYWORD_TABLE: &str = include_str!("../../rules/keywords.txt");

fn get_table_row(language: SupportLang, key: &str) -> impl Iterator<Item = &'static str> + use<> {
    let label = format!("\n{language} {key}: ");
    let row_start = memchr::memmem::find(KEYWORD_TABLE.as_bytes(), label.as_bytes()).map(|offset| offset + label.len());
    row_start.and_then(|start| KEYWORD_TABLE[start..].lines().next()).unwrap_or_default().split_whitespace()
}

/// The keyword groups of the node kind `kind`. Every such node contains one keyword from each group.
pub(super) fn list_required_keywords(
    language: SupportLang,
    kind: &str,
) -> impl Iterator<Item = Vec<&'static str>> + use<> {
    get_table_row(language, kind).map(|group| group.split('|').collect())
}

/// Whether a token of kind `keyword` always has exactly that text. PHP keywords, for example, are case-insensitive.
pub(super) fn has_fixed_spelling(language: SupportLang, keyword: &str) -> bool {
    get_table_row(language, "!").all(|exception| exception != keyword)
}

/// Whether identifiers and keywords in `language` always start and end at word boundaries.
pub(super) fn has_word_boundaries(language: SupportLang) -> bool {
    use SupportLang::{C, CSharp, Cpp, Go, Java, JavaScript, Python, Rust, Tsx, TypeScript};
    matches!(language, C | CSharp | Cpp | Go | Java | JavaScript | Python | Rust | Tsx | TypeScript)
}
