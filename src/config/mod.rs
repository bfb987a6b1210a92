//! The configuration files, parsed into typed values.

mod attestation;
pub mod catalog;
mod command;
mod contract;
pub mod conventions;
mod error;
pub mod languages;
mod layout;
mod lint_ids;
mod load;
pub mod markdown;
mod paths;
mod problem;
pub mod roadmap;
mod rule;
pub mod runner;
pub mod screen;
pub mod secrets;
pub mod security;
mod spanned;
pub mod spec;
pub mod tokens;
mod toml_rules;
mod yaml_recursion;
mod yaml_rules;

use std::collections::BTreeMap;

pub use attestation::Attestation;
pub use command::{DiagnosticsSource, Policy, VerifyCommand, strip_verify_prefix};
pub use contract::{Budget, Contract, ContractStatus, Priority, get_contract_id, subtract_tasks};
pub use error::{ConfigFile, ConfigFileError, LoadError, MAX_CONFIG_FILE_BYTES};
pub use layout::{ARCHIVE_SUBDIRECTORY, ConfigLayout, FileRole, STATE_DIR};
pub use lint_ids::get_lint_help;
pub use load::{generate_config_schema, read_configured_locale};
pub use paths::{
    PathPatterns, PatternAnchor, get_file_name, get_parent_directory, has_extension, join_path,
    list_ancestor_directories, normalize_relative_path, resolve_path, strip_directory_prefix,
};
pub use problem::ValueError;
pub use rule::{Rule, RuleKind, detect_language};
pub use toml_rules::load_file as load_toml_rules;
use yaml_rules::SharedUtils;

use crate::report::{Level, RuleInfo};
use crate::util::choice::choices;
pub use crate::util::search::{TextPattern, literals};

choices! {
    Commentary { #[default] Minimal, Balanced, Audit }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(!try_from, rename_all = "lowercase")]
#[schemars(rename = "Pack")]
pub enum RulePack {
    Integrity,
    Secrets,
    Security,
    Tasks,
}

impl RulePack {
    pub const ALL: [Self; 4] = [Self::Integrity, Self::Secrets, Self::Security, Self::Tasks];
    const DEFAULT: [Self; 3] = [Self::Integrity, Self::Secrets, Self::Tasks];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Integrity => "integrity",
            Self::Secrets => "secrets",
            Self::Security => "security",
            Self::Tasks => "tasks",
        }
    }
}

impl TryFrom<String> for RulePack {
    type Error = ValueError;

    fn try_from(name: String) -> Result<Self, ValueError> {
        let pack = Self::ALL.into_iter().find(|pack| name.trim().eq_ignore_ascii_case(pack.as_str()));
        pack.ok_or_else(|| ValueError::UnknownPack { name, expected: Self::ALL.map(Self::as_str).join(", ") })
    }
}

/// An `[[allow]]` entry.
#[derive(Clone)]
pub struct AllowEntry {
    pub rule: String,
    /// `None` matches every path.
    pub paths: Option<PathPatterns>,
    pub reason: String,
    pub offset: usize,
}

impl AllowEntry {
    pub fn matches_finding(&self, rule: &str, path: Option<&str>) -> bool {
        // A failing test is a failure of its command, so an entry for the test directory must not waive it. Only an
        // entry that names `evidence/failing-on-base` applies at the test's path.
        let is_test_failure = rule == catalog::EVIDENCE_FAILED.as_str()
            || rule == catalog::EVIDENCE_FAILING_ON_BASE.as_str() && self.rule != rule;
        let path = match path {
            Some(path) if is_test_failure && !has_extension(path, &["toml", "md"]) => Some(crate::repo::ROOT_FILE),
            path => path,
        };
        !self.reason.is_empty()
            && matches_id_pattern(&self.rule, rule)
            && self.paths.as_ref().is_none_or(|paths| path.is_some_and(|path| paths.is_match(path)))
    }

    /// Whether both entries waive the same findings, regardless of the wording of their reasons.
    pub fn is_equivalent_to(&self, other: &Self) -> bool {
        self.rule == other.rule && self.paths == other.paths && self.reason.is_empty() == other.reason.is_empty()
    }
}

/// Whether `id` matches `pattern`, which is an exact id or a prefix followed by `*`.
pub fn matches_id_pattern(pattern: &str, id: &str) -> bool {
    pattern.strip_suffix('*').map_or(pattern == id, |prefix| id.starts_with(prefix))
}

/// The configuration that a change is checked against.
pub struct Config {
    pub layout: ConfigLayout,
    pub packs: Vec<RulePack>,
    /// The verbosity that the skills request from an agent.
    pub commentary: Commentary,
    pub exclude: PathPatterns,
    /// The test file patterns. `None` uses each ecosystem's conventions.
    pub tests: Option<PathPatterns>,
    pub policy: Policy,
    pub commands: Vec<VerifyCommand>,
    pub levels: BTreeMap<String, Level>,
    pub allows: Vec<AllowEntry>,
    pub rules: Vec<Rule>,
    pub utils: SharedUtils,
    pub runner: runner::RunnerSettings,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            layout: ConfigLayout::default(),
            packs: RulePack::DEFAULT.into(),
            commentary: Default::default(),
            exclude: PathPatterns::default(),
            tests: None,
            policy: Policy::default(),
            commands: Vec::new(),
            levels: BTreeMap::new(),
            allows: Vec::new(),
            rules: Vec::new(),
            utils: SharedUtils::default(),
            runner: Default::default(),
        }
    }
}

impl Config {
    /// Returns the configured level of `id`, or `Off` if its pack is disabled.
    pub fn get_effective_level(&self, id: &str, default: Level) -> Level {
        let pack = RulePack::ALL.into_iter().find(|pack| strip_directory_prefix(id, pack.as_str()).is_some());
        if pack.is_some_and(|pack| !self.packs.contains(&pack)) {
            return Level::Off;
        }
        self.get_configured_level(id, default)
    }

    /// Returns the level of `id` in `[levels]`. An exact entry takes precedence, then the longest prefix.
    pub fn get_configured_level(&self, id: &str, default: Level) -> Level {
        let find_prefix_level = || {
            let matching = self.levels.iter().filter(|(pattern, _)| matches_id_pattern(pattern, id));
            matching.max_by_key(|(pattern, _)| pattern.len()).map(|(_, level)| level)
        };
        self.levels.get(id).or_else(find_prefix_level).copied().unwrap_or(default)
    }

    /// Whether the file is a test, a fixture or a snapshot.
    pub fn is_test(&self, path: &str) -> bool {
        self.tests.as_ref().map_or_else(|| conventions::CONVENTIONS.tests.is_match(path), |tests| tests.is_match(path))
    }

    /// Whether the file is source code that harness checks. Test files are included.
    pub fn is_code(&self, path: &str) -> bool {
        let conventions = &conventions::CONVENTIONS;
        detect_language(path).is_some_and(|language| {
            languages::LanguageProfile::from_grammar(language).is_some() || conventions.other_code.is_match(path)
        }) && !self.exclude.is_match(path)
            && !conventions.prose.is_match(path)
    }

    /// Lists the project's rules and the security pack's rules, except for those with the level `off`.
    pub fn list_active_rules(&self) -> impl Iterator<Item = &Rule> {
        let built_in_rules = if self.packs.contains(&RulePack::Security) { security::get_rules() } else { &[] };
        self.rules
            .iter()
            .chain(built_in_rules)
            .filter(|rule| self.get_effective_level(&rule.id, rule.level) != Level::Off)
    }

    pub fn find_rule(&self, id: &str) -> Option<&Rule> {
        self.rules.iter().find(|rule| rule.id == id)
    }

    /// Whether `rule` reads the file at `path`.
    pub fn is_in_rule_scope(&self, rule: &Rule, path: &str) -> bool {
        rule.paths.as_ref().map_or_else(|| !self.layout.is_config_path(path), |paths| paths.is_match(path))
            && !rule.exclude.is_match(path)
            && !(rule.is_built_in() && self.is_test(path))
    }

    /// Builds a predicate for the paths that any rule or pack reads in a full scan. It is fastest on sorted paths.
    pub fn build_scan_filter(&self) -> impl FnMut(&str) -> bool + '_ {
        let reads_every_file =
            self.packs.contains(&RulePack::Secrets) || self.list_active_rules().any(|rule| rule.paths.is_none());
        let mut rule_filters: Vec<_> =
            self.list_active_rules().flat_map(|rule| &rule.paths).map(PathPatterns::build_filter).collect();
        move |path| {
            reads_every_file
                || self.layout.is_config_path(path)
                || rule_filters.iter_mut().any(|is_match| is_match(path))
        }
    }

    pub fn list_finding_ids(&self) -> impl Iterator<Item = &str> {
        self.rules.iter().map(|rule| rule.id.as_str()).chain(catalog::list_ids())
    }

    /// Whether `pattern`, an exact id or a prefix followed by `*`, matches any finding id.
    pub fn has_matching_id(&self, pattern: &str) -> bool {
        self.list_matching_linters(pattern).next().is_some()
            || self.list_finding_ids().any(|id| matches_id_pattern(pattern, id))
    }

    /// Returns the description of `id`, with its effective level.
    pub fn get_rule_info(&self, id: &str) -> Option<RuleInfo> {
        let info = self
            .find_rule(id)
            .map(Rule::to_rule_info)
            .or_else(|| catalog::find_definition(id).map(catalog::FindingDefinition::to_rule_info))
            .or_else(|| self.find_lint_rule_info(id));
        let info =
            info.or_else(|| Some(secrets::get_formats().iter().find(|format| format.id == id)?.to_rule_info()))?;
        Some(RuleInfo { level: self.get_effective_level(id, info.level), ..info })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exact_level_takes_precedence_over_longest_prefix() {
        let levels = [("*", Level::Off), ("scope/*", Level::Flag), ("scope/outside", Level::Block)];
        let config = Config { levels: levels.map(|(id, level)| (id.to_owned(), level)).into(), ..Config::default() };
        assert_eq!(config.get_configured_level("scope/outside", Level::Off), Level::Block);
        assert_eq!(config.get_configured_level("scope/budget", Level::Off), Level::Flag);
        assert_eq!(config.get_configured_level("no-console", Level::Block), Level::Off);
    }

    #[test]
    fn findings_of_disabled_pack_are_off() {
        let config = Config::default();
        assert_eq!(config.get_effective_level("security/tls-off", Level::Block), Level::Off);
        assert_eq!(config.get_effective_level("integrity/stub", Level::Flag), Level::Flag);
    }

    #[test]
    fn allow_entry_without_reason_matches_nothing() {
        let entry = AllowEntry { rule: "no-*".into(), paths: None, reason: "legacy code".into(), offset: 0 };
        assert!(entry.matches_finding("no-console", Some("a.js")));
        assert!(!AllowEntry { reason: String::new(), ..entry }.matches_finding("no-console", Some("a.js")));
    }
}
