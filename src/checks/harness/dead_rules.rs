//! Reports rules whose path patterns match no file.

use crate::analysis::FindingLocator;
use crate::checks::{BaseConfig, CheckContext};
use crate::config::{PathPatterns, PatternAnchor, Rule, RuleKind, catalog};
use crate::i18n::tr;
use crate::repo::{FileChange, Result, Snapshot};
use crate::report::{Finding, Level};
use crate::util::text::find_line_span;

pub(super) fn check_dead_rules(context: &CheckContext<'_>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for rule in context.config.rules.iter().filter(|rule| is_dead_rule(context, rule)) {
        let paths = rule.paths.as_ref().map(|patterns| patterns.sources.join(", ")).unwrap_or_default();
        let message = tr!("Rule `{}` has no effect: no scanned file matches {paths}.", rule.id, paths);
        findings.push(build_dead_rule_finding(context, rule, &paths, message)?);
    }
    for rule in &context.config.rules {
        for pattern in find_unmatched_import_patterns(context, rule) {
            let message = tr!(
                "Rule `{}` forbids `{pattern}`, which matches no file. `forbid_imports` takes paths, not package names.",
                rule.id,
                pattern
            );
            findings.push(build_dead_rule_finding(context, rule, pattern, message)?);
        }
    }
    Ok(findings)
}

/// Whether `rule` matches no file, and the change either modifies its scope or removes a file from that scope.
fn is_dead_rule(context: &CheckContext<'_>, rule: &Rule) -> bool {
    let CheckContext { config, change, .. } = *context;
    if rule.paths.is_none() || config.get_effective_level(&rule.id, rule.level) == Level::Off {
        return false;
    }
    let has_new_scope = match context.base_config {
        BaseConfig::Unchanged => change.base.is_none(),
        BaseConfig::Distinct(base_config) => {
            base_config.exclude != config.exclude
                || base_config
                    .find_rule(&rule.id)
                    .is_none_or(|base_rule| base_rule.paths != rule.paths || base_rule.exclude != rule.exclude)
        }
        BaseConfig::Invalid(_) => true,
    };
    let is_in_scope = |path: &str| config.is_in_rule_scope(rule, path);
    if !has_new_scope && !change.files.iter().filter_map(FileChange::get_removed_path).any(is_in_scope) {
        return false;
    }
    !change.head.get_entries().iter().any(|entry| is_in_scope(&entry.path) && !config.exclude.is_match(&entry.path))
}

/// Returns the patterns of a new or modified `forbid_imports` rule that no import can resolve to.
fn find_unmatched_import_patterns<'r>(context: &CheckContext<'_>, rule: &'r Rule) -> Vec<&'r String> {
    let RuleKind::ForbidImports(patterns) = &rule.kind else { return Vec::new() };
    let has_new_definition = match context.base_config {
        BaseConfig::Unchanged => context.change.base.is_none(),
        BaseConfig::Distinct(base_config) => base_config
            .find_rule(&rule.id)
            .is_none_or(|base_rule| base_rule.kind.serialize_definition() != rule.kind.serialize_definition()),
        BaseConfig::Invalid(_) => true,
    };
    if !has_new_definition {
        return Vec::new();
    }
    let head = &context.change.head;
    patterns.sources.iter().filter(|pattern| !pattern.starts_with('!') && matches_no_file(pattern, head)).collect()
}

fn matches_no_file(pattern: &str, snapshot: &Snapshot) -> bool {
    let Ok(patterns) = PathPatterns::new(vec![pattern.to_owned()], PatternAnchor::Anywhere) else { return false };
    !snapshot.get_entries().iter().map(|entry| entry.path.as_str()).any(patterns.build_filter())
}

fn build_dead_rule_finding(context: &CheckContext<'_>, rule: &Rule, pattern: &str, message: String) -> Result<Finding> {
    let mut finding = catalog::create_finding(catalog::HARNESS_DEAD_RULE, Some(&rule.file), message)
        .with_identity(&[rule.id.as_bytes(), pattern.as_bytes()]);
    if let Some(source) = context.sources.get_source(context.change.head.get(&rule.file))? {
        let line_span = find_line_span(&source.text, rule.offset.min(source.text.len()));
        FindingLocator::new(&source.text).set_location(&mut finding, &line_span);
    }
    Ok(finding)
}
