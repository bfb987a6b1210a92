//! Proposes the built-in security rules, and reports their results across all files.

use serde::Serialize;

use super::drift::check_all_files;
use super::proposal_queue::create_proposal;
use super::{Proposal, ProposalRequest, Result, SpecError};
use crate::config::{Config, RulePack, catalog, matches_id_pattern};
use crate::i18n::tr;
use crate::report::{CheckStatus, Report};
use crate::util::choice::choices;
use crate::workspace::Workspace;

choices! {
    SecuritySeverity { Critical, High, #[default] Medium }
}

impl SecuritySeverity {
    fn is_at_least(self, min_severity: Self) -> bool {
        // The variants are declared in descending order of severity.
        self as u8 <= min_severity as u8
    }
}

enum SecurityRuleSource {
    /// A rule pack, and the id pattern of the findings that violate the rule.
    Pack(RulePack, &'static str),
    /// The name of a template in `rules/templates.toml`.
    Template(&'static str),
}

struct BuiltInSecurityRule {
    key: &'static str,
    severity: SecuritySeverity,
    source: SecurityRuleSource,
}

const SECURITY_RULES: [BuiltInSecurityRule; 5] = [
    BuiltInSecurityRule {
        key: "sec-sql-concat",
        severity: SecuritySeverity::Critical,
        source: SecurityRuleSource::Pack(RulePack::Security, const { &catalog::SECURITY_SQL_CONCAT }.as_str()),
    },
    BuiltInSecurityRule {
        key: "sec-no-secrets",
        severity: SecuritySeverity::Critical,
        source: SecurityRuleSource::Pack(RulePack::Secrets, catalog::SECRETS_GROUP.as_pattern()),
    },
    BuiltInSecurityRule {
        key: "sec-no-internal-errors",
        severity: SecuritySeverity::High,
        source: SecurityRuleSource::Pack(RulePack::Security, const { &catalog::SECURITY_INTERNAL_ERROR }.as_str()),
    },
    BuiltInSecurityRule {
        key: "sec-input-validated-server-side",
        severity: SecuritySeverity::High,
        source: SecurityRuleSource::Template("input-validation"),
    },
    BuiltInSecurityRule {
        key: "sec-object-level-authorization",
        severity: SecuritySeverity::Critical,
        source: SecurityRuleSource::Template("object-authorization"),
    },
];

/// A security rule that the configuration enables.
struct ActiveSecurityRule<'a> {
    key: &'a str,
    severity: SecuritySeverity,
    /// Matches the ids of the findings that violate the rule.
    id_pattern: &'a str,
}

#[derive(Serialize)]
struct SecurityRuleResult {
    rule_key: String,
    severity: SecuritySeverity,
    violations: Vec<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "snake_case")]
enum SecurityState {
    Failed,
    Unverified,
    Attested,
    Passed,
    #[default]
    NoRules,
}

#[derive(Default, Serialize)]
pub struct SecurityReport {
    /// The worst result of any rule.
    state: SecurityState,
    passed: Vec<SecurityRuleResult>,
    attested: Vec<SecurityRuleResult>,
    unverified: Vec<SecurityRuleResult>,
    failed: Vec<SecurityRuleResult>,
    #[serde(rename = "critical_failures")]
    critical_failure_count: usize,
    /// The number of files that could not be read, and that may contain more violations.
    #[serde(rename = "unscanned")]
    unscanned_file_count: usize,
}

impl SecurityReport {
    fn compute_state(&self) -> SecurityState {
        if !self.failed.is_empty() {
            SecurityState::Failed
        } else if !self.unverified.is_empty() {
            SecurityState::Unverified
        } else if !self.attested.is_empty() {
            SecurityState::Attested
        } else if !self.passed.is_empty() {
            SecurityState::Passed
        } else {
            SecurityState::NoRules
        }
    }
}

/// Proposes to enable each rule in `keys` that is not enabled yet. An empty `keys` selects all built-in security rules.
pub fn propose_security_rules(workspace: &Workspace, keys: &[String]) -> Result<Vec<Proposal>> {
    let valid_keys: Vec<&str> = SECURITY_RULES.iter().map(|rule| rule.key).collect();
    if let Some(key) = keys.iter().find(|key| !valid_keys.contains(&key.as_str())) {
        return Err(SpecError::UnknownSecurityRule { key: key.clone(), valid_keys });
    }
    let config = workspace.get_config();
    let build_request =
        |target| ProposalRequest { target, why: tr!("A built-in security rule.").into(), ..ProposalRequest::default() };
    let mut packs = config.packs.clone();
    let mut requests = Vec::new();
    for rule in SECURITY_RULES.iter().filter(|rule| keys.is_empty() || keys.iter().any(|key| key == rule.key)) {
        match rule.source {
            SecurityRuleSource::Pack(pack, _) if !packs.contains(&pack) => packs.push(pack),
            SecurityRuleSource::Template(name) if config.find_rule(rule.key).is_none() => {
                requests.push(ProposalRequest {
                    template: Some(name.into()),
                    paths: vec!["api/".into()],
                    ..build_request(format!("rule/{}", rule.key))
                });
            }
            _ => {}
        }
    }
    if packs != config.packs {
        let pack_names = toml::Value::from(packs.iter().map(|pack| pack.as_str()).collect::<Vec<_>>());
        requests.push(ProposalRequest { toml: Some(pack_names.to_string()), ..build_request("policy/packs".into()) });
    }
    requests.iter().map(|request| create_proposal(workspace, request)).collect()
}

/// Reports the result of each active security rule whose severity is at least `min_severity`.
pub fn build_security_report(workspace: &Workspace, min_severity: SecuritySeverity) -> Result<SecurityReport> {
    let gate_report = check_all_files(workspace)?;
    let mut report = SecurityReport { unscanned_file_count: gate_report.files.unscanned, ..SecurityReport::default() };
    for rule in list_active_security_rules(workspace.get_config()) {
        if !rule.severity.is_at_least(min_severity) {
            continue;
        }
        let violations = list_violations(&gate_report, rule.id_pattern);
        let result = SecurityRuleResult { rule_key: rule.key.to_owned(), severity: rule.severity, violations };
        let status = gate_report.checks.iter().find(|check| check.id == rule.id_pattern).map(|check| check.status);
        let is_fully_scanned = report.unscanned_file_count == 0 && !has_empty_scope(workspace, rule.id_pattern);
        match status {
            _ if !result.violations.is_empty() => report.failed.push(result),
            Some(CheckStatus::Attested) => report.attested.push(result),
            None | Some(CheckStatus::Passed) if is_fully_scanned => report.passed.push(result),
            _ => report.unverified.push(result),
        }
    }
    report.critical_failure_count =
        report.failed.iter().filter(|result| result.severity == SecuritySeverity::Critical).count();
    report.state = report.compute_state();
    Ok(report)
}

/// Returns the enabled `SECURITY_RULES`, followed by the other active rules from a pack or from `security.toml`.
fn list_active_security_rules(config: &Config) -> Vec<ActiveSecurityRule<'_>> {
    let mut active_rules = Vec::new();
    for &BuiltInSecurityRule { key, severity, ref source } in &SECURITY_RULES {
        let id_pattern = match source {
            SecurityRuleSource::Pack(pack, id_pattern) if config.packs.contains(pack) => id_pattern,
            SecurityRuleSource::Template(_) if config.list_active_rules().any(|rule| rule.id == key) => key,
            _ => continue,
        };
        active_rules.push(ActiveSecurityRule { key, severity, id_pattern });
    }
    for rule in config.list_active_rules().filter(|rule| rule.is_built_in() || rule.file.ends_with("/security.toml")) {
        if active_rules.iter().all(|active_rule| active_rule.id_pattern != rule.id) {
            active_rules.push(ActiveSecurityRule {
                key: &rule.id,
                severity: SecuritySeverity::High,
                id_pattern: &rule.id,
            });
        }
    }
    active_rules
}

fn list_violations(gate_report: &Report, id_pattern: &str) -> Vec<String> {
    gate_report
        .findings
        .iter()
        .filter(|finding| matches_id_pattern(id_pattern, &finding.rule))
        .map(|finding| format!("{}: {}", finding.format_location().unwrap_or_default(), finding.message))
        .collect()
}

/// Whether `rule_id` is a configured rule that applies to no file.
fn has_empty_scope(workspace: &Workspace, rule_id: &str) -> bool {
    let config = workspace.get_config();
    let Some(rule) = config.find_rule(rule_id) else { return false };
    !workspace.get_files().get_entries().iter().any(|entry| config.is_in_rule_scope(rule, &entry.path))
}
