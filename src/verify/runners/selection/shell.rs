//! Splits a shell script into steps and words, and quotes text for the shell.

use crate::syntax::{SourceFile, SupportLang, SyntaxNode};

/// The nesting limit of `&&` lists, which the grammar nests by one level for each step.
const MAX_LIST_DEPTH: usize = 100;

/// The shell that runs verify commands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shell {
    Posix,
    Cmd,
}

impl Shell {
    pub const NATIVE: Self = if cfg!(windows) { Self::Cmd } else { Self::Posix };

    /// The length limit of a script. Linux limits one argument to 128 KiB, and cmd limits a line to 8,191 characters.
    pub fn get_max_script_bytes(self) -> usize {
        match self {
            Self::Posix => 100_000,
            Self::Cmd => 8_000,
        }
    }

    /// Whether the bash grammar splits `script` into the same words as this shell.
    pub fn can_parse_script(self, script: &str) -> bool {
        self == Self::Posix || !script.contains(['\\', '%', '\'', ';', '^', '$', '`', '#', '\n'])
    }

    /// Quotes `text` as one word. Returns `None` if this shell cannot pass `text` unchanged.
    pub fn quote_word(self, text: &str) -> Option<String> {
        let is_plain = |character: char| character.is_ascii_alphanumeric() || "_-./:=@+".contains(character);
        if !text.is_empty() && text.chars().all(is_plain) {
            return Some(text.to_owned());
        }
        match self {
            Self::Posix if text.contains('\0') => None,
            Self::Posix => Some(format!("'{}'", text.replace('\'', r"'\''"))),
            Self::Cmd if text.contains(['"', '%', '!']) || text.ends_with('\\') => None,
            Self::Cmd if text.contains(char::is_control) => None,
            Self::Cmd => Some(format!("\"{text}\"")),
        }
    }
}

/// One word of a command.
#[derive(Clone, Debug)]
pub(super) struct Word {
    /// The text in the script, with its quotes.
    pub source: String,
    /// The text without quotes. Expansions remain as they are written.
    pub value: String,
    /// Whether the word contains a variable, a command substitution or `~`.
    pub has_expansion: bool,
}

impl Word {
    /// Creates a word from `text` that needs no quoting.
    pub fn from_plain_text(text: &str) -> Self {
        Self { source: text.to_owned(), value: text.to_owned(), has_expansion: false }
    }

    fn parse(source: &str) -> Self {
        let mut value = String::new();
        let mut has_expansion = source.starts_with('~');
        let mut open_quote = None;
        let mut characters = source.chars();
        while let Some(character) = characters.next() {
            match (open_quote, character) {
                (None, '\'' | '"') => open_quote = Some(character),
                (Some(quote), _) if quote == character => open_quote = None,
                (Some('\''), _) => value.push(character),
                (_, '\\') => match characters.next() {
                    Some('\n') | None => {}
                    Some(escaped) if open_quote.is_none() || "$`\"\\".contains(escaped) => value.push(escaped),
                    Some(escaped) => value.extend(['\\', escaped]),
                },
                _ => {
                    has_expansion |= matches!(character, '$' | '`');
                    value.push(character);
                }
            }
        }
        Self { source: source.to_owned(), value, has_expansion }
    }

    /// Returns the value, unless it depends on the environment.
    pub fn get_literal(&self) -> Option<&str> {
        (!self.has_expansion).then_some(&self.value)
    }

    /// Whether the word has the form `NAME=value`.
    pub fn is_assignment(&self) -> bool {
        self.value.split_once('=').is_some_and(|(name, _)| is_identifier(name))
    }
}

pub(super) fn is_identifier(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|character| character.is_alphanumeric() || character == '_')
}

/// One command of a script's top-level sequence.
pub(super) struct Step {
    pub source: String,
    /// The words of a simple command, including assignments. Empty for other syntax, such as a pipeline.
    pub words: Vec<Word>,
    /// The script between the parentheses of a subshell.
    pub subshell_body: Option<String>,
    /// Whether the next step runs even if this step fails, as after `;`.
    pub ignores_failure: bool,
}

/// Splits `script` at `&&`, `;` and line breaks. Returns `None` if the steps cannot be run separately.
pub(super) fn parse_steps(script: &str) -> Option<Vec<Step>> {
    let source = SourceFile::from_snippet(script, Some(SupportLang::Bash));
    let root = source.get_depth_limited_tree()?.root();
    if root.dfs().any(|node| node.is_error() || node.is_missing() || node.kind() == "heredoc_redirect") {
        return None;
    }
    let mut steps = Vec::new();
    for child in root.children() {
        match &*child.kind() {
            "comment" | ";" => {}
            "&" => return None,
            _ => {
                collect_steps(&child, 0, &mut steps)?;
                steps.last_mut()?.ignores_failure = true;
            }
        }
    }
    steps.last_mut()?.ignores_failure = false;
    Some(steps)
}

fn collect_steps(node: &SyntaxNode<'_>, depth: usize, steps: &mut Vec<Step>) -> Option<()> {
    if depth > MAX_LIST_DEPTH {
        return None;
    }
    let mut words = Vec::new();
    let mut subshell_body = None;
    match &*node.kind() {
        "list" if node.children().any(|child| child.kind() == "&&") => {
            let mut operands = node.named_children().filter(|child| child.kind() != "comment");
            return operands.try_for_each(|child| collect_steps(&child, depth + 1, steps));
        }
        // Both streams are already read from one pipe.
        "redirected_statement" if node.named_children().skip(1).all(|redirect| redirect.text() == "2>&1") => {
            return collect_steps(&node.field("body")?, depth + 1, steps);
        }
        "command" if !node.children().any(|child| child.kind().ends_with("redirect")) => words = list_words(node),
        "subshell" => subshell_body = Some(node.text().strip_prefix('(')?.strip_suffix(')')?.to_owned()),
        _ if node.dfs().any(|child| child.kind() == "command_name" && is_directory_change(&child.text())) => {
            return None;
        }
        _ => {}
    }
    steps.push(Step { source: node.text().into_owned(), words, subshell_body, ignores_failure: false });
    Some(())
}

pub(super) fn is_directory_change(program: &str) -> bool {
    matches!(program, "cd" | "pushd" | "popd")
}

/// Lists the words of `command`. The grammar splits some words into adjacent nodes, which are joined here.
fn list_words(command: &SyntaxNode<'_>) -> Vec<Word> {
    let mut spans: Vec<std::ops::Range<usize>> = Vec::new();
    for child in command.children() {
        match spans.last_mut() {
            Some(span) if span.end == child.range().start => span.end = child.range().end,
            _ => spans.push(child.range()),
        }
    }
    spans.into_iter().map(|span| Word::parse(&command.get_doc().src[span])).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn cmd_rejects_text_that_it_would_expand() {
        assert_eq!(Shell::Cmd.quote_word("a or b").as_deref(), Some("\"a or b\""));
        for text in ["100%", "a\"b", "a!", "a\nb", "a\\"] {
            assert_eq!(Shell::Cmd.quote_word(text), None, "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::with_cases(200)
        })]

        #[test]
        fn quoted_word_parses_to_its_text(text in "[ -~é\n]{0,12}") {
            let word = Word::parse(&Shell::Posix.quote_word(&text).unwrap());
            prop_assert_eq!(word.get_literal(), Some(text.as_str()));
        }

        #[test]
        fn steps_are_substrings_of_the_script(script in "[a-c &|;'\"$()<>=\\\\\né]{0,24}") {
            for step in parse_steps(&script).unwrap_or_default() {
                prop_assert!(script.contains(&step.source));
            }
        }
    }
}
