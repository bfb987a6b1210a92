//! Reads the files and manifests of one directory of a project.

use serde_json::Value;

use crate::config::conventions::CONVENTIONS;
use crate::config::{has_extension, join_path};
use crate::repo::{FileEntry, Result, Snapshot};

/// Accesses the files of `snapshot` by paths relative to `directory`.
#[derive(Clone, Copy)]
pub(super) struct ProjectFiles<'a> {
    pub snapshot: &'a Snapshot,
    /// Empty for the repository root.
    pub directory: &'a str,
}

impl<'a> ProjectFiles<'a> {
    pub(super) fn has_file(&self, path: &str) -> bool {
        self.snapshot.get(&join_path(self.directory, path)).is_some()
    }

    /// Lists the entries at any depth under `subdirectory`, which is empty for `directory` itself.
    pub(super) fn list_entries(&self, subdirectory: &str) -> &'a [FileEntry] {
        let directory = join_path(self.directory, subdirectory);
        if directory.is_empty() { self.snapshot.get_entries() } else { self.snapshot.list_entries_under(&directory) }
    }

    /// Returns the repository-relative `path` of one of the entries, relative to `directory`.
    pub(super) fn to_relative_path(self, path: &str) -> &str {
        path.strip_prefix(self.directory).unwrap_or(path).trim_start_matches('/')
    }

    /// Whether `path` is a source file of the tests. The name of `directory` itself is disregarded.
    pub(super) fn is_test_source(&self, path: &str) -> bool {
        CONVENTIONS.tests.is_match(self.to_relative_path(path)) && CONVENTIONS.is_source_file(path)
    }

    /// Returns the text of the file at `path`, which is empty if the file is missing.
    pub(super) fn read_file(&self, path: &str) -> Result<String> {
        Ok(self.snapshot.read_text(&join_path(self.directory, path))?.unwrap_or_default())
    }

    /// Joins the text of the files at `paths` with newlines.
    pub(super) fn read_files(&self, paths: &[&str]) -> Result<String> {
        let texts: Vec<String> = paths.iter().map(|path| self.read_file(path)).collect::<Result<_>>()?;
        Ok(texts.join("\n"))
    }

    /// Parses the manifest at `path`. Returns `Value::Null` if it is missing or invalid.
    pub(super) fn read_manifest(&self, path: &str) -> Result<Value> {
        Ok(parse_manifest(path, &self.read_file(path)?).unwrap_or_default())
    }
}

/// Parses `text` in the format that the extension of `path` implies. The error is the parser's message.
pub(super) fn parse_manifest(path: &str, text: &str) -> std::result::Result<Value, String> {
    if text.trim().is_empty() {
        Ok(Value::Null)
    } else if has_extension(path, &["toml"]) {
        toml::from_str(text).map_err(|error| error.message().to_owned())
    } else if has_extension(path, &["yaml"]) {
        serde_saphyr::from_str(text).map_err(|error| error.to_string())
    } else {
        serde_json::from_str(text).map_err(|error| error.to_string())
    }
}

/// Lists the strings in the array `value`.
pub(super) fn list_strings(value: &Value) -> impl Iterator<Item = &str> {
    value.as_array().into_iter().flatten().filter_map(Value::as_str)
}

/// Lists the keys and values of the table `value`.
pub(super) fn list_fields(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// Whether `path` is `directory` or is inside it. An empty `directory` is the repository root.
pub(super) fn is_within(path: &str, directory: &str) -> bool {
    directory.is_empty() || path.strip_prefix(directory).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
