//! Classifies a changed file by its path, with the data in `rules/change_summary.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::analysis::manifests::select_manifest_parser;
use crate::config::catalog::parse_embedded_toml;
use crate::config::conventions::CONVENTIONS;
use crate::config::languages::INTEGRITY_PATTERNS;
use crate::config::{Config, get_file_name};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct SummaryRules {
    lockfiles: Vec<String>,
    unparsed_manifests: Vec<String>,
    source_extensions: Vec<String>,
    config_name_parts: Vec<String>,
    pub test_only_annotations: Vec<String>,
    pub line_comments: Vec<String>,
    /// The opening and closing delimiter of each kind of block comment.
    pub block_comments: Vec<(String, String)>,
}

pub(super) static SUMMARY_RULES: LazyLock<SummaryRules> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../rules/change_summary.toml")));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum FileCategory {
    Source,
    Test,
    Snapshot,
    Manifest,
    Lockfile,
    /// Documentation, configuration, data and excluded files.
    Other,
}

/// `exclude` does not apply to tests and lockfiles. Without them, the summary would state that no test changed.
pub(super) fn classify_file(config: &Config, path: &str) -> FileCategory {
    let name = get_file_name(path);
    if SUMMARY_RULES.lockfiles.iter().any(|lockfile_name| lockfile_name == name) {
        FileCategory::Lockfile
    } else if is_manifest(path) && !config.exclude.is_match(path) && !is_test_fixture(config, path) {
        FileCategory::Manifest
    } else if is_source_code(config, path) {
        FileCategory::Source
    } else if INTEGRITY_PATTERNS.snapshots.is_match(path) {
        FileCategory::Snapshot
    } else if config.is_test(path) {
        FileCategory::Test
    } else {
        FileCategory::Other
    }
}

fn is_manifest(path: &str) -> bool {
    select_manifest_parser(path).is_some()
        || SUMMARY_RULES
            .unparsed_manifests
            .iter()
            .any(|suffix| get_file_name(path) == suffix || suffix.starts_with('.') && path.ends_with(suffix.as_str()))
}

fn is_test_fixture(config: &Config, path: &str) -> bool {
    config.is_test(path) && INTEGRITY_PATTERNS.fixtures.is_match(path)
}

fn is_source_code(config: &Config, path: &str) -> bool {
    !config.is_test(path) && (config.is_code(path) || is_code_without_grammar(config, path)) && !is_tool_config(path)
}

fn is_code_without_grammar(config: &Config, path: &str) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else { return false };
    SUMMARY_RULES.source_extensions.iter().any(|source_extension| source_extension == extension)
        && !config.exclude.is_match(path)
        && !CONVENTIONS.prose.is_match(path)
}

fn is_tool_config(path: &str) -> bool {
    let name = get_file_name(path);
    // Only a top-level hidden directory counts: a nested one, such as `app/.server/`, can contain source code.
    path.starts_with('.')
        || name.starts_with('.')
        || SUMMARY_RULES.config_name_parts.iter().any(|part| name.contains(part.as_str()))
}
