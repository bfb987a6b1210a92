//! The file naming conventions of each ecosystem, from `rules/projects.toml`.

use std::sync::{LazyLock, OnceLock};

use serde::Deserialize;

use super::catalog::parse_embedded_toml;
use super::{PathPatterns, PatternAnchor, TextPattern};

/// Patterns that are compiled on first use.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct LazyPathPatterns {
    sources: Vec<String>,
    #[serde(skip)]
    compiled: OnceLock<PathPatterns>,
}

impl LazyPathPatterns {
    #[expect(clippy::expect_used, reason = "the tests use every built-in list")]
    pub fn is_match(&self, path: &str) -> bool {
        let compile_patterns =
            || PathPatterns::new(self.sources.clone(), PatternAnchor::Anywhere).expect("built-in patterns are valid");
        self.compiled.get_or_init(compile_patterns).is_match(path)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct EmbeddedSettingsPattern {
    files: Vec<String>,
    regex: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileConventions {
    pub tests: LazyPathPatterns,
    pub runner_settings: LazyPathPatterns,
    embedded_settings: Vec<EmbeddedSettingsPattern>,
    manifests: LazyPathPatterns,
    pub installed_lockfiles: LazyPathPatterns,
    pub other_code: LazyPathPatterns,
    pub prose: LazyPathPatterns,
    pub output_directories: Vec<String>,
    pub dependency_directories: Vec<String>,
    pub environment_markers: Vec<String>,
    pub dependency_caches: Vec<String>,
    pub relocated_files: LazyPathPatterns,
}

pub static CONVENTIONS: LazyLock<FileConventions> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../rules/projects.toml")));

impl FileConventions {
    /// Returns the pattern that matches test runner settings embedded in `path`, if that file type can contain any.
    pub fn find_settings_pattern(&self, path: &str) -> Option<TextPattern> {
        let applies_to_path =
            |embedded: &&EmbeddedSettingsPattern| embedded.files.iter().any(|suffix| path.ends_with(suffix));
        self.embedded_settings
            .iter()
            .find(applies_to_path)
            .map(|embedded| TextPattern::new_built_in(embedded.regex.clone(), Vec::new(), true))
    }

    /// Whether `path` is source code or the configuration of a test runner.
    pub fn is_source_file(&self, path: &str) -> bool {
        super::detect_language(path).and_then(super::languages::LanguageProfile::from_grammar).is_some()
            || self.other_code.is_match(path)
            || self.runner_settings.is_match(super::get_file_name(path))
    }

    /// Whether a file with this `name` configures a build or a test run.
    pub fn is_build_config(&self, name: &str) -> bool {
        [&self.manifests, &self.runner_settings, &self.installed_lockfiles]
            .iter()
            .any(|patterns| patterns.is_match(name))
    }
}
