//! Scans one file with the rules of one configuration. The result includes pre-existing findings.

use std::cell::OnceCell;

use super::undecoded;
use super::unscanned::build_depth_limit_occurrence;
use crate::analysis::FindingLocator;
use crate::analysis::base_matching::{MatchKeys, Occurrence};
use crate::config::secrets::{SecretFormat, get_formats};
use crate::config::{Config, Rule, RuleKind, TextPattern};
use crate::redact::Redacted;
use crate::redact::{self, CredentialFormat};
use crate::report::{Finding, FindingId, Level};
use crate::syntax::{SourceFile, TextSearch, TreeSearch, find_all};
use crate::util::search::find_matches_in_region;
use crate::util::text::{has_escapes, hash_ignoring_whitespace};

const MAX_MESSAGE_LENGTH: usize = 1000;

pub(super) struct RuleScanner<'a> {
    config: &'a Config,
    rules: Vec<&'a Rule>,
    /// The rule or secret format of each pattern in `text_search`, by index.
    pattern_origins: Vec<PatternOrigin<'a>>,
    text_search: TextSearch<'a>,
    tree_search: TreeSearch<'a>,
}

enum PatternOrigin<'a> {
    Rule(&'a Rule, &'a TextPattern),
    Secret(&'static CredentialFormat),
    KeyMarker,
}

impl<'a> RuleScanner<'a> {
    pub(super) fn new(config: &'a Config) -> Self {
        let is_enabled = |id, default_level| config.get_effective_level(id, default_level) != Level::Off;
        Self::with_rules(
            config,
            config.list_active_rules().collect(),
            get_formats().iter().filter(|format| is_enabled(&format.id, format.level)),
        )
    }

    pub(super) fn with_rules(
        config: &'a Config,
        rules: Vec<&'a Rule>,
        reported_formats: impl IntoIterator<Item = &'static SecretFormat>,
    ) -> Self {
        let mut patterns: Vec<(PatternOrigin<'a>, &TextPattern)> = Vec::new();
        for format in reported_formats {
            patterns.push((PatternOrigin::Secret(format), &format.pattern));
        }
        let mut matchers = Vec::new();
        for (index, &rule) in rules.iter().enumerate() {
            match &rule.kind {
                RuleKind::Grep(pattern) => patterns.push((PatternOrigin::Rule(rule, pattern), pattern)),
                RuleKind::Syntax(rule_configs) => {
                    matchers.extend(rule_configs.iter().map(|rule_config| (index, rule_config)))
                }
                _ => {}
            }
        }
        // The search for key markers is free if the text is searched anyway.
        if !patterns.is_empty() {
            patterns.push((PatternOrigin::KeyMarker, redact::get_key_marker_pattern()));
        }
        let (pattern_origins, patterns) = patterns.into_iter().unzip();
        let tree_search = TreeSearch::new(matchers, &config.utils.definitions);
        Self { config, rules, pattern_origins, text_search: TextSearch::new(patterns), tree_search }
    }

    pub(super) fn has_rules(&self) -> bool {
        self.rules.iter().any(|rule| !rule.is_built_in() && !matches!(rule.kind, RuleKind::External { .. }))
    }

    pub(super) fn has_secret_formats(&self) -> bool {
        self.pattern_origins.iter().any(|origin| matches!(origin, PatternOrigin::Secret(_)))
    }

    pub(super) fn scan_source(&self, source: &SourceFile) -> Vec<Occurrence<Finding>> {
        self.scan_selected_rules(source, |rule| self.config.is_in_rule_scope(rule, &source.path))
    }

    pub(super) fn scan_secrets(&self, source: &SourceFile) -> Vec<Occurrence<Finding>> {
        self.scan_selected_rules(source, |_| false)
    }

    pub(super) fn scan_selected_rules(
        &self,
        source: &SourceFile,
        is_selected: impl Fn(&Rule) -> bool,
    ) -> Vec<Occurrence<Finding>> {
        let text = source.text.as_str();
        let path = Some(source.path.as_str());
        let build_finding = |rule: &Rule, message: &str| {
            Finding::new(FindingId::new(&rule.id), rule.level, path, message, &rule.format_help())
        };
        let is_pattern_selected = |index: usize| match self.pattern_origins[index] {
            PatternOrigin::Rule(rule, _) => is_selected(rule),
            PatternOrigin::Secret(_) | PatternOrigin::KeyMarker => true,
        };
        let mut grep_matches = Vec::new();
        let mut secret_regions = Vec::new();
        let mut may_contain_key = self.pattern_origins.is_empty();
        for (index, region) in self.text_search.find_candidate_regions(text, is_pattern_selected) {
            match self.pattern_origins[index] {
                PatternOrigin::Rule(rule, pattern) => {
                    grep_matches
                        .extend(find_matches_in_region(pattern, text, region).into_iter().map(|span| (rule, span)));
                }
                PatternOrigin::Secret(format) => secret_regions.push((format, region)),
                PatternOrigin::KeyMarker => may_contain_key = true,
            }
        }
        let secrets = redact::find_secrets_in_regions(text, secret_regions);
        let mut locator = None;
        let create_locator = || {
            if may_contain_key { FindingLocator::new(text) } else { FindingLocator::without_key_markers(text) }
        };
        let mut occurrences = Vec::new();

        for rule_matches in grep_matches.chunk_by(|left, right| std::ptr::eq(left.0, right.0)) {
            let locator = locator.get_or_insert_with(create_locator);
            let rule = rule_matches[0].0;
            let finding = build_finding(rule, &rule.message);
            for (_, span) in rule_matches {
                let identity = locator.expand_span_to_lines(span);
                occurrences.push(locator.build_occurrence(finding.clone(), span.clone(), identity));
            }
        }
        for secret in &secrets {
            let format = SecretFormat::from(secret.format);
            let finding = Finding::new(
                FindingId::new(&format.id),
                format.level,
                path,
                format.format_message(),
                &format.format_help(),
            );
            occurrences.push(locator.get_or_insert_with(create_locator).build_secret_occurrence(finding, &secret.span));
        }
        let is_too_deep = OnceCell::new();
        let can_run = |rule: &Rule| !rule.is_built_in() || !*is_too_deep.get_or_init(|| source.is_too_deep());
        let matches =
            self.tree_search.find_matches(source, |index| is_selected(self.rules[index]) && can_run(self.rules[index]));
        if is_too_deep.get() == Some(&true) {
            occurrences.push(build_depth_limit_occurrence(source, "security/*"));
        }
        for tree_match in matches {
            let rule = self.rules[tree_match.rule_index];
            let locator = locator.get_or_insert_with(create_locator);
            let quotes_match = tree_match.has_substitutions && !tree_match.message.trim().is_empty();
            // A substitution can transform a secret so that redaction misses it, so such a match uses the raw template.
            let message = if quotes_match && !locator.overlaps_secret(&tree_match.span) {
                Redacted::new(tree_match.message.trim()).truncate(MAX_MESSAGE_LENGTH).into_string()
            } else {
                rule.message.as_str().into()
            };
            let mut occurrence =
                locator.build_occurrence(build_finding(rule, &message), tree_match.span.clone(), tree_match.span);
            occurrence.keys.similar[0] =
                tree_match.outline_hash.map(|outline| outline ^ hash_ignoring_whitespace(&[&rule.id]));
            occurrences.push(occurrence);
        }

        let has_undecoded_bytes = !self.rules.is_empty() && has_escapes(text);
        for rule in &self.rules {
            if has_undecoded_bytes && !rule.is_built_in() && is_selected(rule) {
                let undecidable_lines = undecoded::find_undecidable_lines(self.config, rule, source);
                if !undecidable_lines.is_empty() {
                    occurrences.extend(undecidable_lines);
                    continue;
                }
            }
            if matches!(&rule.kind, RuleKind::Require(pattern) if is_selected(rule) && find_all(pattern, text).is_empty())
            {
                let keys = MatchKeys {
                    exact: hash_ignoring_whitespace(&[&rule.id]),
                    context: 0,
                    similar: [None; 3],
                    cross_file: None,
                };
                occurrences.push(Occurrence { item: build_finding(rule, &rule.message).with_identity(&[]), keys });
            }
        }
        occurrences
    }
}
