//! Reports waiver comments and `[[allow]]` entries that are invalid or unused.

use super::session::CheckSession;
use super::waiver_index::WaiverIndex;
use crate::analysis::FindingLocator;
use crate::analysis::base_matching::BaseMatch;
use crate::analysis::waivers::Waiver;
use crate::checks::{BaseConfig, CheckContext};
use crate::config::{AllowEntry, Config, catalog, matches_id_pattern};
use crate::i18n::tr;
use crate::repo::{ROOT_FILE, Result};
use crate::report::Finding;
use crate::state::ReceiptLookup;
use crate::util::text::{find_line_span, suggest_correction};

/// Checks the waiver comments in `waiver_index`, after they have been applied to all findings.
pub(super) fn check_waiver_comments(session: &CheckSession<'_>, waiver_index: &WaiverIndex) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (path, waivers) in &waiver_index.waivers_by_path {
        let problems: Vec<(Finding, &Waiver)> = waivers
            .iter()
            .filter(|(waiver, _)| !waiver.is_unreported)
            .filter_map(|(waiver, base_match)| {
                Some((check_waiver_comment(session, path, waiver, *base_match)?, waiver))
            })
            .collect();
        if problems.is_empty() {
            continue;
        }
        let Some(source) = session.sources.get_source(session.change.head.get(path))? else { continue };
        let mut locator = FindingLocator::new(&source.text);
        for (finding, waiver) in problems {
            findings.push(locator.build_occurrence(finding, waiver.span.clone(), waiver.span.clone()).item);
        }
    }
    let head_context = session.get_head_context();
    findings.retain(|finding| head_context.find_allow_entry(finding).is_none());
    Ok(findings)
}

fn check_waiver_comment(
    session: &CheckSession<'_>,
    path: &str,
    waiver: &Waiver,
    base_match: BaseMatch,
) -> Option<Finding> {
    let is_defined =
        |pattern: &str| session.list_enforced_contexts().any(|context| context.config.has_matching_id(pattern));
    if let Some(finding) = validate_waiver(session.head_config, &is_defined, &waiver.rules, &waiver.reason, path) {
        return (base_match == BaseMatch::New).then_some(finding);
    }
    // A finding about a change disappears when the change is merged, so its waiver must be used only while it is new.
    let must_be_used = if waiver.rules.iter().all(|pattern| matches_only_content_rules(session.head_config, pattern)) {
        base_match != BaseMatch::Unchanged
    } else {
        base_match == BaseMatch::New && session.change.base.is_some()
    };
    if waiver.is_used || !must_be_used || waiver.rules.iter().any(|pattern| has_unchecked_linter(session, pattern)) {
        return None;
    }
    let message = tr!("The waiver for `{}` matches no finding.", waiver.rules.join(", "));
    Some(catalog::create_finding(catalog::WAIVER_UNUSED, Some(path), message))
}

/// Whether `pattern` can match the diagnostics of a command that has no current result.
fn has_unchecked_linter(session: &CheckSession<'_>, pattern: &str) -> bool {
    let evidence_list = session.evidence.get().map_or(&[][..], Vec::as_slice);
    session.head_config.list_matching_linters(pattern).any(|command| {
        let command_key = command.compute_key();
        !evidence_list.iter().any(|evidence| {
            evidence.command_key == command_key
                && matches!(&evidence.lookup, ReceiptLookup::Current(receipt) if receipt.lint.is_some())
        })
    })
}

/// Whether every id that `pattern` matches is reported from the content of a file, without a base.
fn matches_only_content_rules(config: &Config, pattern: &str) -> bool {
    let matches_change_finding = catalog::list_definitions().iter().any(|definition| {
        matches_id_pattern(pattern, &definition.id) && !catalog::SECURITY_GROUP.contains_id(&definition.id)
    });
    !matches_change_finding && config.list_matching_linters(pattern).next().is_none() && config.has_matching_id(pattern)
}

/// Returns a finding if `is_defined` rejects one of `id_patterns`, or if `reason` is empty.
fn validate_waiver(
    config: &Config,
    is_defined: &dyn Fn(&str) -> bool,
    id_patterns: &[String],
    reason: &str,
    path: &str,
) -> Option<Finding> {
    if let Some(pattern) = id_patterns.iter().find(|pattern| !is_defined(pattern)) {
        let message = tr!("The waiver names the unknown rule `{pattern}`.", pattern);
        let mut finding = catalog::create_finding(catalog::WAIVER_INVALID, Some(path), message);
        finding.help = suggest_correction(pattern, config.list_finding_ids(), &finding.help);
        return Some(finding);
    }
    if !reason.is_empty() {
        return None;
    }
    let message = tr!("The waiver for `{}` has no reason, so it has no effect.", id_patterns.join(", "));
    let help = tr!("State why the rule does not apply here, or remove the waiver.").into();
    Some(Finding { help, ..catalog::create_finding(catalog::WAIVER_INVALID, Some(path), message) })
}

/// Checks the `[[allow]]` entries that the change adds, or all entries if there is no base.
pub(super) fn check_allow_entries(context: &CheckContext<'_>, reported_findings: &[Finding]) -> Result<Vec<Finding>> {
    let is_new = |entry: &&AllowEntry| match context.base_config {
        BaseConfig::Unchanged => context.change.base.is_none(),
        BaseConfig::Distinct(config) => !config.allows.iter().any(|base_entry| base_entry.is_equivalent_to(entry)),
        BaseConfig::Invalid(_) => true,
    };
    let problems: Vec<(Finding, usize)> = context
        .config
        .allows
        .iter()
        .filter(is_new)
        .filter_map(|entry| Some((check_allow_entry(context, entry, reported_findings)?, entry.offset)))
        .collect();
    let mut findings = Vec::new();
    if !problems.is_empty()
        && let Some(source) = context.sources.get_source(context.change.head.get(ROOT_FILE))?
    {
        let mut locator = FindingLocator::new(&source.text);
        for (finding, offset) in problems {
            let line_span = find_line_span(&source.text, offset);
            findings.push(locator.build_occurrence(finding, line_span.clone(), line_span).item);
        }
    }
    Ok(findings)
}

fn check_allow_entry(context: &CheckContext<'_>, entry: &AllowEntry, reported_findings: &[Finding]) -> Option<Finding> {
    let config = context.config;
    let is_defined = |pattern: &str| config.has_matching_id(pattern);
    let id_patterns = std::slice::from_ref(&entry.rule);
    if let Some(finding) = validate_waiver(config, &is_defined, id_patterns, &entry.reason, ROOT_FILE) {
        return Some(finding);
    }
    let is_used = if context.change.base.is_none() && matches_only_content_rules(config, &entry.rule) {
        reported_findings.iter().any(|finding| entry.matches_finding(&finding.rule, finding.path.as_deref()))
    } else {
        let files = context.change.head.get_entries();
        entry.paths.as_ref().is_none_or(|patterns| files.iter().any(|file| patterns.is_match(&file.path)))
    };
    if is_used {
        return None;
    }
    let message = tr!("The `[[allow]]` entry for `{}` matches no finding.", entry.rule);
    let help = tr!("Remove the entry, or fix its `paths`.").into();
    Some(Finding { help, ..catalog::create_finding(catalog::WAIVER_UNUSED, Some(ROOT_FILE), message) })
}
