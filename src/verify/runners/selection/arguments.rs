//! Splits a runner's arguments into options and operands.

use std::path::Path;

use super::definition::{NameList, OptionStyle, OptionSyntax};
use super::shell::Word;

#[derive(Clone)]
pub(super) struct ParsedOption {
    pub name: String,
    pub values: Vec<String>,
    /// The option and its values as shell text.
    pub source: String,
    /// Whether the option follows `--`.
    pub is_trailing: bool,
}

#[derive(Default)]
pub(super) struct Arguments {
    pub options: Vec<ParsedOption>,
    pub operands: Vec<Word>,
}

impl Arguments {
    /// Parses `words`, the arguments of a runner in `directory`. Returns `None` if an unknown option precedes a path,
    /// which may be either its value or an operand.
    pub fn parse(words: &[Word], syntax: &OptionSyntax, directory: &Path) -> Option<Self> {
        let mut arguments = Self::default();
        let mut is_trailing = false;
        let mut words = words.iter().peekable();
        let is_operand = |word: &&Word| !word.value.starts_with('-');
        while let Some(word) = words.next() {
            if word.value == "--" {
                is_trailing = true;
                continue;
            }
            if is_operand(&word) {
                arguments.operands.push(word.clone());
                continue;
            }
            let mut options = split_option_word(word, syntax, is_trailing)?;
            let option = options.last_mut()?;
            let mut values = Vec::new();
            if syntax.lists.contains(&option.name) {
                values.extend(std::iter::from_fn(|| words.next_if(is_operand)));
            } else if !option.values.is_empty() {
                // The value is part of the word.
            } else if syntax.values.contains(&option.name) {
                values.push(words.next()?);
            } else if syntax.optional_values.contains(&option.name) {
                values.extend(words.next_if(is_operand));
            } else if syntax.flags.contains(&option.name) {
                values.extend(words.next_if(|next| matches!(next.value.as_str(), "true" | "false")));
            } else if let Some(next) = words.next_if(is_operand) {
                let path = next.value.split("::").next()?;
                if directory.join(path).exists() || path.contains(['*', '/']) {
                    return None;
                }
                values.push(next);
            }
            for value in values {
                option.values.push(value.value.clone());
                option.source = format!("{} {}", option.source, value.source);
            }
            arguments.options.extend(options);
        }
        Some(arguments)
    }

    pub fn has_option(&self, names: &NameList) -> bool {
        self.options.iter().any(|option| names.contains(&option.name))
    }

    pub fn has_option_named(&self, names: &[&str]) -> bool {
        self.options.iter().any(|option| names.contains(&option.name.as_str()))
    }

    /// Lists the values of the options whose name `is_selected` accepts.
    pub fn list_values(&self, is_selected: impl Fn(&str) -> bool) -> Vec<&str> {
        let options = self.options.iter().filter(|option| is_selected(&option.name));
        options.flat_map(|option| &option.values).map(String::as_str).collect()
    }
}

/// Splits `word` into its options. Only the last one may have a value.
fn split_option_word(word: &Word, syntax: &OptionSyntax, is_trailing: bool) -> Option<Vec<ParsedOption>> {
    let build_option = |name: &str, value: Option<&str>, source: String| ParsedOption {
        name: name.to_owned(),
        values: value.map(str::to_owned).into_iter().collect(),
        source,
        is_trailing,
    };
    let text = word.value.as_str();
    if syntax.style != OptionStyle::Clustered || text.starts_with("--") {
        let (mut name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        if syntax.style == OptionStyle::SingleDash && name.starts_with("--") {
            name = &name[1..];
        }
        return Some(vec![build_option(name, value, word.source.clone())]);
    }
    let mut options = Vec::new();
    for (offset, letter) in text.char_indices().skip(1) {
        if !letter.is_ascii_alphanumeric() {
            return None;
        }
        let name = format!("-{letter}");
        let rest = &text[offset + 1..];
        if rest.is_empty() || syntax.flags.contains(&name) && !rest.starts_with('=') {
            options.push(build_option(&name, None, name.clone()));
            continue;
        }
        let source = if offset == 1 {
            word.source.clone()
        } else {
            format!("{name}{}", word.source.strip_prefix(&text[..=offset])?)
        };
        options.push(build_option(&name, Some(rest.trim_start_matches('=')), source));
        break;
    }
    Some(options)
}
