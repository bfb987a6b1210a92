//! Reports where the code diverges from the spec and from the project's rules, across all files.

use serde::Serialize;

use super::{Result, load_spec};
use crate::config::{Config, RuleKind, catalog};
use crate::gate::{self, CheckOptions};
use crate::report::{Finding, Level, Report};
use crate::workspace::Workspace;

#[derive(Serialize)]
pub struct DriftFinding {
    kind: String,
    level: Level,
    #[serde(rename = "place")]
    location: Option<String>,
    detail: String,
    suggestion: String,
}

#[derive(Serialize)]
pub struct DriftReport {
    in_sync: bool,
    #[serde(rename = "entries_checked")]
    checked_entry_count: usize,
    #[serde(rename = "rules_checked")]
    checked_rule_count: usize,
    divergences: Vec<DriftFinding>,
}

pub(super) fn check_all_files(workspace: &Workspace) -> Result<Report> {
    let options = CheckOptions { check_all_files: true, ..CheckOptions::default() };
    Ok(gate::check_repository(workspace.get_repo(), &options, &())?)
}

/// Reports the `spec/*` and `harness/*` findings, and the findings of the configured rules.
pub fn build_drift_report(workspace: &Workspace) -> Result<DriftReport> {
    let config = workspace.get_config();
    let findings = check_all_files(workspace)?.findings;
    let divergences: Vec<DriftFinding> =
        findings.into_iter().filter_map(|finding| to_drift_finding(config, finding)).collect();
    let checked_rules = config
        .list_active_rules()
        .filter(|rule| !rule.is_built_in() && !matches!(rule.kind, RuleKind::External { .. }));
    Ok(DriftReport {
        in_sync: divergences.is_empty(),
        checked_entry_count: load_spec(workspace)?.entries.len(),
        checked_rule_count: checked_rules.count(),
        divergences,
    })
}

/// Returns `None` if `finding` is not a kind of drift.
fn to_drift_finding(config: &Config, finding: Finding) -> Option<DriftFinding> {
    let built_in_name =
        catalog::SPEC_GROUP.strip_prefix(&finding.rule).or(catalog::HARNESS_GROUP.strip_prefix(&finding.rule));
    let kind = match built_in_name {
        Some(name) => name.replace('-', "_"),
        None if config.find_rule(&finding.rule).is_some() => "design_rule_violation".to_owned(),
        None => return None,
    };
    Some(DriftFinding {
        kind,
        level: finding.level,
        location: finding.format_location(),
        detail: format!("{}: {}", finding.rule, finding.message),
        suggestion: finding.help,
    })
}
