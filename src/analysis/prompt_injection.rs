//! Detects prompt injection in stored text.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use serde::Deserialize;

use crate::config::catalog::parse_embedded_toml;
use crate::util::text::{collapse_whitespace, is_hidden};

#[derive(Deserialize)]
pub struct InjectionPatterns {
    regexes: Vec<String>,
    /// Examples that must match.
    pub bad: Vec<String>,
    /// Examples that must not match.
    pub good: Vec<String>,
}

pub fn load_patterns() -> InjectionPatterns {
    parse_embedded_toml(include_str!("../../rules/prompt_injection.toml"))
}

/// Returns the first phrase in `text` that matches a prompt injection pattern.
pub fn find_prompt_injection(text: &str) -> Option<String> {
    #[expect(clippy::expect_used, reason = "the tests run every regex of rules/prompt_injection.toml")]
    static INJECTION_REGEX: LazyLock<Regex> = LazyLock::new(|| {
        let regexes: Vec<String> =
            load_patterns().regexes.iter().map(|regex| regex.replace(r"\b", r"(?-u:\b)")).collect();
        Regex::builder()
            .syntax(syntax::Config::new().case_insensitive(true))
            .build_many(&regexes)
            .expect("valid regexes")
    });
    // Remove invisible characters: one inside a word would defeat the regex, but a model would still read the word.
    let visible_text: String = text.chars().filter(|&c| c.is_whitespace() || !is_hidden(c)).collect();
    INJECTION_REGEX.find(&visible_text).map(|regex_match| collapse_whitespace(&visible_text[regex_match.range()]))
}
