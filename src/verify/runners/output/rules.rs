//! The output formats in `rules/runners/output/`. The README in that directory describes each key.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex_automata::util::captures::Captures;
use serde::Deserialize;

use crate::config::catalog::parse_embedded_toml;
use crate::util::search::{TextPattern, TextSearch};

macro_rules! include_formats {
    ($($name:literal),+) => {
        [$(include_str!(concat!("../../../../rules/runners/output/", $name, ".toml"))),+]
    };
}

pub(super) static FORMATS: LazyLock<Vec<OutputFormat>> = LazyLock::new(|| {
    let sources = include_formats!(
        "pytest",
        "unittest",
        "jest",
        "vitest",
        "mocha",
        "node",
        "bun",
        "deno",
        "playwright",
        "cargo",
        "nextest",
        "go",
        "maven",
        "gradle",
        "dotnet",
        "rspec",
        "phpunit"
    );
    sources.into_iter().map(parse_embedded_toml).collect()
});

/// The rules that apply in the initial state. A prefilter spares most of them from being compiled.
pub(super) static INITIAL_RULES: LazyLock<InitialRules> = LazyLock::new(|| {
    let mut indexes = Vec::new();
    let mut patterns = Vec::new();
    for (format_index, format) in FORMATS.iter().enumerate() {
        for (rule_index, rule) in format.rules.iter().enumerate() {
            if rule.applies_in(INITIAL_STATE) {
                indexes.push((format_index, rule_index));
                patterns.push(&rule.pattern.0);
            }
        }
    }
    InitialRules { indexes, search: TextSearch::new(patterns) }
});

pub(super) const INITIAL_STATE: &str = "start";

pub(super) struct InitialRules {
    indexes: Vec<(usize, usize)>,
    search: TextSearch<'static>,
}

impl InitialRules {
    /// Returns the format index and rule index of each rule that could match `line`, in ascending order.
    pub(super) fn list_candidates(&self, line: &str) -> Vec<(usize, usize)> {
        let regions = self.search.find_candidate_regions(line, |_| true);
        regions.into_iter().map(|(index, _)| self.indexes[index]).collect()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OutputFormat {
    pub name: String,
    pub separator: String,
    pub ids: Vec<String>,
    #[serde(default)]
    pub layout: SourceLayout,
    #[serde(default)]
    pub stack_order: StackOrder,
    #[serde(default)]
    pub allows_duplicate_names: bool,
    #[serde(default)]
    pub reports_failed_parents: bool,
    #[serde(default)]
    pub keeps_details: bool,
    pub wraps: Option<String>,
    #[serde(default)]
    pub script_assertions: Vec<String>,
    pub test_module: Option<String>,
    #[serde(default)]
    pub attached_name_prefixes: Vec<String>,
    #[serde(default)]
    pub statuses: BTreeMap<String, ReportedStatus>,
    #[serde(rename = "rule")]
    pub rules: Vec<OutputRule>,
}

/// How a test's container identifies its source file.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum SourceLayout {
    #[default]
    Path,
    QualifiedName,
    GoPackage,
    RustModule,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum StackOrder {
    #[default]
    InnermostFirst,
    InnermostLast,
}

/// The status on one line. Of several lines about one test, the greatest status applies.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ReportedStatus {
    /// A file that registered no test, although the runner counts it as passed. Replaces an earlier status.
    Empty,
    /// A suite that failed only because a test in it failed. Replaces an earlier status.
    FailedParent,
    Skipped,
    Passed,
    /// One attempt failed, and another follows.
    Retried,
    /// Replaces an earlier status.
    Flaky,
    Failed,
    LoadError,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct OutputRule {
    #[serde(rename = "match")]
    pub pattern: LinePattern,
    #[serde(default, rename = "in")]
    states: Vec<String>,
    #[serde(rename = "next")]
    pub next_state: Option<String>,
    #[serde(default)]
    pub action: RuleAction,
    #[serde(rename = "run")]
    pub run_marker: Option<RunMarker>,
    pub status: Option<ReportedStatus>,
    pub id: Option<String>,
    pub container: Option<String>,
    #[serde(default)]
    pub count_mode: CountMode,
    pub outcome: Option<RunOutcome>,
    #[serde(default)]
    pub resets_details: bool,
    #[serde(default)]
    pub shares_details: bool,
}

impl OutputRule {
    pub(super) fn applies_in(&self, state: &str) -> bool {
        self.states.is_empty() || self.states.iter().any(|name| name == state)
    }
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum RuleAction {
    #[default]
    Update,
    Test,
    TestOrSuite,
    Details,
    Suite,
    Context,
    Totals,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum RunMarker {
    Header,
    Progress,
    Listing,
    End,
    Footer,
    BareFooter,
}

impl RunMarker {
    pub(super) fn is_end(self) -> bool {
        matches!(self, Self::End | Self::Footer | Self::BareFooter)
    }
}

/// How a failure relates to the runner's totals.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum CountMode {
    #[default]
    Once,
    PerLine,
    Confirmed,
    Extra,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum RunOutcome {
    Ran,
    Passed,
    PassedOnRetry,
    Failed,
}

#[derive(Deserialize)]
#[serde(from = "String")]
pub(super) struct LinePattern(TextPattern);

impl From<String> for LinePattern {
    fn from(source: String) -> Self {
        Self(TextPattern::new_built_in(source, Vec::new(), false))
    }
}

impl LinePattern {
    pub(super) fn match_line<'a>(&self, line: &'a str) -> Option<LineMatch<'a>> {
        let regex = self.0.get_regex();
        let input = regex_automata::Input::new(line).anchored(regex_automata::Anchored::Yes);
        if !regex.is_match(input.clone()) {
            return None;
        }
        let mut captures = regex.create_captures();
        regex.search_captures(&input, &mut captures);
        Some(LineMatch { line, captures })
    }

    pub(super) fn get_text_pattern(&self) -> &TextPattern {
        &self.0
    }
}

pub(super) struct LineMatch<'a> {
    line: &'a str,
    captures: Captures,
}

impl<'a> LineMatch<'a> {
    pub(super) fn get_group(&self, name: &str) -> Option<&'a str> {
        self.line.get(self.captures.get_group_by_name(name)?.range())
    }

    /// Returns the text of the group `name`, unless it is empty.
    pub(super) fn get_text(&self, name: &str) -> Option<String> {
        self.get_group(name).map(str::trim).filter(|text| !text.is_empty()).map(str::to_owned)
    }

    pub(super) fn parse_number<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        self.get_group(name)?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles_and_every_state_is_reachable() {
        for format in FORMATS.iter() {
            let next_states: Vec<&String> = format.rules.iter().flat_map(|rule| &rule.next_state).collect();
            for rule in &format.rules {
                assert!(rule.pattern.0.source.starts_with('^'), "{}", rule.pattern.0.source);
                assert_eq!(rule.pattern.0.get_regex().pattern_len(), 1);
                for state in &rule.states {
                    assert!(state == INITIAL_STATE || next_states.contains(&state), "{}: {state}", format.name);
                }
            }
        }
    }
}
