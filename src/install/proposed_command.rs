//! A verification command that `init` writes to harness.toml.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CommandKind {
    Test,
    /// Tests the workspace's files that no package command covers.
    RemainingTests,
    /// Compiles a package that has no tests yet.
    PackageWithoutTests,
    Lint,
}

/// The reason why a command is written as a comment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DisabledReason {
    UndeclaredTool,
    UnsafeScript,
    RecursiveScript,
}

pub(super) struct ProposedCommand {
    /// A bare TOML key. A numeric suffix is added if several commands have the same id.
    pub id: String,
    pub kind: CommandKind,
    pub run: String,
    pub cwd: String,
    /// Empty if every file is an input.
    pub inputs: Vec<String>,
    /// The package script that the command is derived from.
    pub script_name: Option<String>,
    pub disabled_reason: Option<DisabledReason>,
    /// The coverage report, relative to the repository root.
    pub coverage: Option<String>,
    /// The files and directories that the coverage tool writes, relative to the repository root.
    pub output_paths: Vec<String>,
}

impl ProposedCommand {
    pub(super) fn new(id: &str, kind: CommandKind, run: String, cwd: &str) -> Self {
        Self {
            id: to_command_id(id),
            kind,
            run,
            cwd: cwd.to_owned(),
            inputs: Vec::new(),
            script_name: None,
            disabled_reason: None,
            coverage: None,
            output_paths: Vec::new(),
        }
    }
}

/// Converts `text` to a bare TOML key.
pub(super) fn to_command_id(text: &str) -> String {
    let words = text.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// Quotes `argument` for `sh`, if it contains a character that the shell interprets.
pub(super) fn quote_argument(argument: &str) -> Cow<'_, str> {
    if argument.chars().all(|character| character.is_ascii_alphanumeric() || "@/._-=".contains(character)) {
        argument.into()
    } else {
        format!("'{}'", argument.replace('\'', r"'\''")).into()
    }
}

/// Returns the `inputs` pattern that matches only the repository-relative `path`.
pub(super) fn format_path_pattern(path: &str) -> String {
    let mut pattern = String::from("/");
    for character in path.chars() {
        if "*?[]{}".contains(character) {
            pattern.push('\\');
        }
        pattern.push(character);
    }
    pattern
}

/// Returns the `inputs` pattern that matches all files in `directory`.
pub(super) fn format_directory_pattern(directory: &str) -> String {
    if directory.is_empty() { "/*".into() } else { format_path_pattern(directory) + "/" }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{PathPatterns, PatternAnchor};

    #[test]
    fn command_id_is_bare_toml_key() {
        assert_eq!(to_command_id("-node"), "node");
        assert_eq!(to_command_id("test-@shop/web.app"), "test-shop-web-app");
    }

    #[test]
    fn argument_with_shell_syntax_is_quoted() {
        assert_eq!(quote_argument("@shop/core"), "@shop/core");
        assert_eq!(quote_argument("it's $HOME"), r"'it'\''s $HOME'");
    }

    #[test]
    fn directory_pattern_escapes_glob_syntax() {
        let patterns = PathPatterns::new(vec![format_directory_pattern("apps/[id]")], PatternAnchor::Anywhere).unwrap();
        assert!(patterns.is_match("apps/[id]/page.js"));
        assert!(!patterns.is_match("apps/i/page.js"));
    }
}
