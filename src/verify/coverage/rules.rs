//! The definitions in `rules/coverage.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::config::catalog::parse_embedded_toml;
use crate::config::conventions::LazyPathPatterns;
use crate::config::has_extension;
use crate::config::languages::BuiltInRegex;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CoverageRules {
    pub report_extensions: Extensions,
    pub declarative_extensions: Extensions,
    pub inlining_extensions: Extensions,
    pub lazy_kinds: Vec<String>,
    pub exclusion_pragma: ExclusionPragma,
    pub executed_pragmas: ExecutedPragmas,
    pub exclusion_settings: Vec<ExclusionSetting>,
}

#[derive(Deserialize)]
pub(super) struct Extensions(Vec<String>);

impl Extensions {
    pub(super) fn is_match(&self, path: &str) -> bool {
        self.0.iter().any(|extension| has_extension(path, &[extension]))
    }
}

#[derive(Deserialize)]
pub(super) struct ExclusionPragma {
    pub regex: BuiltInRegex,
    #[cfg(test)]
    pub examples: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExecutedPragmas {
    pub next: BuiltInRegex,
    pub start: BuiltInRegex,
    pub stop: BuiltInRegex,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ExclusionSetting {
    pub files: LazyPathPatterns,
    /// Matches the setting with its value, which may span lines.
    pub regex: String,
    /// The source files that the setting applies to.
    pub extensions: Extensions,
}

pub(super) static RULES: LazyLock<CoverageRules> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../rules/coverage.toml")));
