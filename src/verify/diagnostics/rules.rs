//! Loads `rules/diagnostics.toml`.

use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde::{Deserialize, Deserializer};

use crate::config::catalog::parse_embedded_toml;
use crate::config::conventions::LazyPathPatterns;

pub(super) static LINTER_RULES: LazyLock<LinterRules> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../rules/diagnostics.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LinterRules {
    pub config_files: LazyPathPatterns,
    pub setup_programs: Vec<String>,
    pub package_independent_code: LinePattern,
    pub workspace_prefix: LinePattern,
    pub script_banner: LinePattern,
    pub message_patterns: Vec<LinePattern>,
    pub crash: LineClass,
    pub incomplete: LineClass,
    #[serde(rename = "format")]
    pub formats: Vec<TextFormat>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct LineClass {
    patterns: Vec<LinePattern>,
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests run the examples"))]
    pub examples: Vec<String>,
}

impl LineClass {
    pub(super) fn is_match(&self, line: &str) -> bool {
        self.patterns.iter().any(|pattern| pattern.is_match(line))
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct TextFormat {
    #[serde(rename = "name")]
    _name: String,
    pub pattern: LinePattern,
    pub header: Option<LinePattern>,
    #[serde(default)]
    pub shares_header: bool,
    #[serde(default)]
    pub percent_encoded: bool,
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests run the examples"))]
    pub examples: Vec<(String, String)>,
}

pub(super) struct LinePattern(Regex);

impl<'de> Deserialize<'de> for LinePattern {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let source = String::deserialize(deserializer)?;
        let config = Regex::config().onepass(false).dfa(false);
        Regex::builder().configure(config).build(&source).map(Self).map_err(serde::de::Error::custom)
    }
}

/// The named groups that participate in a match, with their text.
pub(super) type NamedGroups<'t> = std::collections::HashMap<&'static str, &'t str>;

impl LinePattern {
    pub(super) fn is_match(&self, line: &str) -> bool {
        self.0.is_match(line)
    }

    /// Returns the named groups of the first match in `line`, and the text after that match.
    pub(super) fn capture_groups<'t>(&'static self, line: &'t str) -> Option<(NamedGroups<'t>, &'t str)> {
        if !self.is_match(line) {
            return None;
        }
        let captures = self.0.captures_iter(line).next()?;
        let names = self.0.group_info().all_names().filter_map(|(_, _, name)| name);
        let groups = names.filter_map(|name| Some((name, &line[captures.get_group_by_name(name)?.range()]))).collect();
        Some((groups, &line[captures.get_match()?.end()..]))
    }
}
