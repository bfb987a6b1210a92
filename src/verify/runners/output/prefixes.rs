//! Recognizes the line prefixes and section headers that workspace tools add to each package's output.

use std::collections::HashSet;
use std::sync::LazyLock;

use serde::Deserialize;

use super::rules::LinePattern;
use crate::config::catalog::parse_embedded_toml;
use crate::util::search::TextSearch;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PrefixRules {
    #[serde(rename = "rule")]
    rules: Vec<PrefixRule>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PrefixRule {
    #[serde(rename = "match")]
    pattern: LinePattern,
    kind: PrefixRuleKind,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum PrefixRuleKind {
    Announcement,
    AnnouncedPrefix,
    Prefix,
    Section,
}

static RULES: LazyLock<PrefixRules> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../../rules/runners/output/prefixes.toml")));

static SEARCH: LazyLock<TextSearch<'static>> =
    LazyLock::new(|| TextSearch::new(RULES.rules.iter().map(|rule| rule.pattern.get_text_pattern()).collect()));

pub(super) enum WorkspaceLine<'a> {
    /// The task `label` printed `text`.
    Prefixed { label: &'a str, package: Option<&'a str>, text: &'a str },
    /// The following lines are the output of `package`.
    Section { package: &'a str },
}

#[derive(Default)]
pub(super) struct PrefixDetector {
    announced_labels: HashSet<String>,
}

impl PrefixDetector {
    pub(super) fn classify_line<'a>(&mut self, line: &'a str) -> Option<WorkspaceLine<'a>> {
        for (index, _) in SEARCH.find_candidate_regions(line, |_| true) {
            let rule = &RULES.rules[index];
            if matches!(rule.kind, PrefixRuleKind::AnnouncedPrefix) && self.announced_labels.is_empty() {
                continue;
            }
            let Some(groups) = rule.pattern.match_line(line) else { continue };
            let label = groups.get_group("label").unwrap_or_default();
            let package = groups.get_group("package");
            match rule.kind {
                PrefixRuleKind::Announcement => {
                    self.announced_labels.insert(label.to_owned());
                }
                PrefixRuleKind::AnnouncedPrefix if !self.announced_labels.contains(label) => {}
                PrefixRuleKind::AnnouncedPrefix | PrefixRuleKind::Prefix => {
                    let text = &line[groups.get_group("prefix")?.len()..];
                    return Some(WorkspaceLine::Prefixed { label, package, text });
                }
                PrefixRuleKind::Section => return Some(WorkspaceLine::Section { package: package? }),
            }
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        for rule in &RULES.rules {
            assert!(rule.pattern.match_line("ordinary text").is_none());
        }
    }
}
