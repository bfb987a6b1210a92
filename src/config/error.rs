//! Configuration files, and errors that show a span of one.

use std::ops::Range;

use miette::{Diagnostic, NamedSource, SourceSpan};
use serde::de::DeserializeOwned;
use thiserror::Error;

use super::problem::FileProblem;
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::{FileContent, FileEntry, RepoError, Snapshot};
use crate::util::text;

/// A larger configuration file is rejected.
pub const MAX_CONFIG_FILE_BYTES: usize = 4 << 20;
pub(super) const MAX_NESTING_DEPTH: usize = 128;
/// An error shows no snippet for a line of this length or more, because the line would fill the terminal.
const MAX_SNIPPET_LINE_BYTES: usize = 2000;
const MAX_MESSAGE_LENGTH: usize = 600;

#[derive(Debug, Error, Diagnostic)]
pub enum LoadError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] RepoError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    File(Box<ConfigFileError>),
}

#[derive(Debug, Error, Diagnostic)]
#[error("{path}: {message}")]
pub struct ConfigFileError {
    pub path: String,
    pub message: String,
    #[source_code]
    text: NamedSource<String>,
    #[label("here")]
    span: Option<SourceSpan>,
    #[help]
    help: String,
}

/// A configuration file. Its text is retained so that errors can show a snippet.
pub struct ConfigFile {
    pub path: String,
    pub text: String,
}

impl ConfigFile {
    pub fn from_entry(snapshot: &Snapshot, entry: &FileEntry) -> Result<Self, LoadError> {
        let problem = match snapshot.repo.read_content(entry)? {
            FileContent::Text(text) if text.len() <= MAX_CONFIG_FILE_BYTES => {
                let file = Self { path: entry.path.clone(), text: text::normalize_line_endings(text) };
                if let Some(offset) = file.text.find(char::REPLACEMENT_CHARACTER)
                    && snapshot.repo.is_misencoded(entry)?
                {
                    let span = offset..offset + char::REPLACEMENT_CHARACTER.len_utf8();
                    return Err(file.locate_problem(span, FileProblem::InvalidEncoding));
                }
                return Ok(file);
            }
            FileContent::Text(_) | FileContent::TooLarge(_) => FileProblem::TooLarge,
            FileContent::Binary(_) => FileProblem::Binary,
            FileContent::Unreadable(error) => FileProblem::Unreadable { cause: error.to_string() },
            FileContent::SymlinkOrSubmodule => FileProblem::Symlink,
        };
        Err(Self::without_text(&entry.path).locate_problem(None, problem))
    }

    /// A file that was not read, for an error that shows only its path.
    pub(super) fn without_text(path: &str) -> Self {
        Self { path: path.to_owned(), text: String::new() }
    }

    /// Builds an error at `span` of this file, with the message and help of `problem`.
    pub fn locate_problem(&self, span: impl Into<Option<Range<usize>>>, problem: impl Diagnostic) -> LoadError {
        let help = problem.help().map(|help| help.to_string()).unwrap_or_default();
        self.build_error(span.into(), problem.to_string(), help)
    }

    pub fn build_error(
        &self,
        span: Option<Range<usize>>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> LoadError {
        LoadError::File(Box::new(ConfigFileError {
            path: self.path.clone(),
            message: Redacted::new(&message.into()).truncate(MAX_MESSAGE_LENGTH).into(),
            // Masking preserves byte offsets, so `span` remains valid.
            text: NamedSource::new(&self.path, Redacted::new(&self.text).into()),
            span: span.filter(|span| self.can_show_span(span)).map(Into::into),
            help: help.into(),
        }))
    }

    fn can_show_span(&self, span: &Range<usize>) -> bool {
        self.text.get(span.clone()).is_some()
            && text::find_line_span(&self.text, span.start).len() < MAX_SNIPPET_LINE_BYTES
    }

    pub(super) fn parse_toml<T: DeserializeOwned>(&self) -> Result<T, LoadError> {
        #[derive(serde::Deserialize)]
        struct VersionHeader {
            version: toml::Spanned<i64>,
        }
        // Check the version first, so that the keys of a newer format are not reported as typos.
        if self.text.contains("version")
            && let Ok(VersionHeader { version }) = toml::from_str(&self.text)
            && *version.get_ref() != 1
        {
            return Err(self.build_version_error(Some(version.span()), version.get_ref()));
        }
        toml::from_str(&self.text).map_err(|error| self.build_parse_error(error.span(), error.message(), "TOML"))
    }

    pub fn build_version_error(&self, span: Option<Range<usize>>, version: impl std::fmt::Display) -> LoadError {
        self.locate_problem(span, FileProblem::UnsupportedVersion { version: version.to_string() })
    }

    pub fn convert_yaml_error(&self, error: &serde_saphyr::Error) -> LoadError {
        let line_number = error.location().map(|location| location.line() as usize);
        self.build_yaml_error(&error.without_snippet().to_string(), line_number)
    }

    /// Takes the parts of a parser error, since ast-grep returns the error type of another serde-saphyr version.
    pub(super) fn build_yaml_error(&self, message: &str, line_number: Option<usize>) -> LoadError {
        let message = message.rsplit_once(" at line ").map_or(message, |(description, _)| description);
        let line_span = line_number.map(|number| text::LineIndex::new(&self.text).get_line_span(number));
        // Serde reports an unknown key of a flattened table at the table's start or end, so search for the key.
        let key_span = parse_unknown_name_error(message)
            .and_then(|(key, _)| self.find_span(0, &format!("{key}:")))
            .map(|span| span.start..span.end - 1);
        self.build_parse_error(key_span.or(line_span), message, "YAML")
    }

    /// Returns the span of the first occurrence of `literal` at or after `start_offset`.
    pub fn find_span(&self, start_offset: usize, literal: &str) -> Option<Range<usize>> {
        let offset = start_offset + self.text.get(start_offset..)?.find(literal)?;
        Some(offset..offset + literal.len())
    }

    fn build_parse_error(&self, span: Option<Range<usize>>, message: &str, format: &str) -> LoadError {
        let Some((name, expected_names)) = parse_unknown_name_error(message) else {
            let help = if message.contains("escape") {
                tr!("Write regexes and backslashes inside 'single quotes'.").into()
            } else if message.contains("alias") || message.contains("anchor") {
                tr!("In YAML, put a value that starts with * or & in quotes.").into()
            } else {
                tr!("Fix the {format} at this location.", format)
            };
            return self.build_error(span, message.replace("missing field", "missing key"), help);
        };
        let prefix = message.split('`').next().unwrap_or_default().replace("field", "key").replace("variant", "value");
        let fallback_help = tr!("Use one of: {}.", expected_names.join(", "));
        let help = text::suggest_correction(name, expected_names.iter().copied(), &fallback_help);
        self.build_error(span, format!("{prefix}`{name}`"), help)
    }
}

/// Extracts the unknown name and the expected names from serde's "unknown field `x`, expected one of `a`, `b`".
fn parse_unknown_name_error(message: &str) -> Option<(&str, Vec<&str>)> {
    let (name, rest) = message.strip_prefix("unknown ")?.split_once('`')?.1.split_once('`')?;
    let list = rest.split_once("expected ").map_or("", |(_, list)| list.trim_start_matches("one of "));
    let expected_names = list.split([',', ' ', '`']).filter(|word| !matches!(*word, "" | "or"));
    Some((name, expected_names.collect()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_located_error(text: &str, span: Range<usize>) -> ConfigFileError {
        let file = ConfigFile { path: "harness.toml".into(), text: text.into() };
        match file.locate_problem(span, FileProblem::TooLarge) {
            LoadError::File(error) => *error,
            LoadError::Repo(error) => panic!("expected a file error, got {error}"),
        }
    }

    #[test]
    fn error_has_path_span_message_and_help() {
        let error = build_located_error("a = 1\n", 4..5);
        assert_eq!(error.to_string(), format!("harness.toml: {}", FileProblem::TooLarge));
        assert_eq!(error.span, Some((4..5).into()));
        assert_eq!(error.help, "Split it into smaller files.");
    }

    #[test]
    fn span_is_omitted_if_out_of_range_or_on_oversize_line() {
        assert_eq!(build_located_error("a = 1\n", 4..50).span, None);
        assert_eq!(build_located_error(&"a".repeat(MAX_SNIPPET_LINE_BYTES), 0..1).span, None);
    }

    #[test]
    fn unknown_name_error_yields_expected_names() {
        assert_eq!(parse_unknown_name_error("unknown field `x`, expected `a` or `b`"), Some(("x", vec!["a", "b"])));
        assert_eq!(parse_unknown_name_error("unknown pack `x`, expected one of a, b"), Some(("x", vec!["a", "b"])));
        assert_eq!(parse_unknown_name_error("missing field `x`"), None);
    }
}
