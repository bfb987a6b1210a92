//! Records the result of a check that ran outside harness.

use jiff::Timestamp;

use super::sarif::parse_sarif_log;
use super::{AuditError, Result};
use crate::config::{Attestation, RuleKind};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::render::to_json;
use crate::workspace::Workspace;

const MAX_DETAIL_COUNT: usize = 20;
const MAX_LINE_CHARS: usize = 300;

/// The result of an external check.
pub struct AttestationInput {
    pub passed: bool,
    pub source: String,
    pub details: Vec<String>,
}

impl AttestationInput {
    /// Parses the SARIF log `text`, which was read from `path`. The check fails if the log has a result of level
    /// `error`, or if its tool did not finish.
    pub fn from_sarif(path: &str, text: &str) -> Result<Self> {
        let summary = parse_sarif_log(text).map_err(|cause| AuditError::InvalidSarif { path: path.into(), cause })?;
        Ok(Self {
            passed: summary.failures.is_empty(),
            source: summary.tool_names.join(", "),
            details: summary.failures,
        })
    }
}

/// Writes the attestation for the external rule `rule_id`, and returns the attestation and its path.
pub fn record_attestation(
    workspace: &Workspace,
    rule_id: &str,
    mut input: AttestationInput,
) -> Result<(Attestation, String)> {
    let config = workspace.get_config();
    let external_rules = config.rules.iter().filter(|rule| matches!(rule.kind, RuleKind::External { .. }));
    let Some(rule) = external_rules.clone().find(|rule| rule.id == rule_id) else {
        let known_ids = external_rules.map(|rule| rule.id.clone()).collect();
        return Err(AuditError::UnknownExternalRule { id: rule_id.to_owned(), known_ids });
    };
    if input.source.trim().is_empty() {
        return Err(AuditError::EmptyAttestationSource);
    }
    let omitted_count = input.details.len().saturating_sub(MAX_DETAIL_COUNT);
    if omitted_count > 0 {
        input.details.truncate(MAX_DETAIL_COUNT);
        input.details.push(tr!("…and {omitted_count} more", omitted_count));
    }
    let attestation = Attestation {
        version: Attestation::VERSION,
        rule: rule.id.clone(),
        passed: input.passed,
        source: sanitize_line(&input.source),
        created_at: Timestamp::now(),
        content: Attestation::compute_content_digest(workspace.get_files(), config, rule)?,
        details: input.details.iter().map(|detail| sanitize_line(detail)).collect(),
    };
    let path = Attestation::get_path(config, rule);
    workspace.write_or_remove_file(&path, Some(to_json(&attestation).as_bytes()))?;
    Ok((attestation, path))
}

fn sanitize_line(text: &str) -> String {
    Redacted::new(text).join_lines().truncate(MAX_LINE_CHARS).into_string()
}
