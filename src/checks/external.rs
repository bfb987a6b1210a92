//! Checks `external` rules, which a command or an attestation resolves.

use super::{Check, CheckContext, CheckError, CheckOutcome};
use crate::config::{Attestation, Rule, RuleKind, catalog, strip_verify_prefix};
use crate::i18n::tr;
use crate::repo::FileChange;
use crate::report::{CheckResult, CheckStatus, Finding, FindingId, SkipReason};

pub(super) struct ExternalRulesCheck;

impl Check for ExternalRulesCheck {
    fn get_name(&self) -> &'static str {
        "external"
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut outcome = CheckOutcome::default();
        for rule in context.config.list_active_rules() {
            let RuleKind::External { question, verify: command_id } = &rule.kind else { continue };
            if context.is_partial {
                outcome.checks.push(CheckResult::from_skip_reason(&rule.id, SkipReason::WorkInProgress));
                continue;
            }
            let command_result = command_id.as_ref().and_then(|id| find_command_result(context, id));
            let Some(RuleEvaluation { status, reason, finding }) =
                evaluate_external_rule(context, rule, question, command_result)?
            else {
                outcome.checks.push(CheckResult::from_skip_reason(&rule.id, SkipReason::PathsUnchanged));
                continue;
            };
            outcome.checks.push(CheckResult { status, reason: Some(reason), ..CheckResult::new_passed(&rule.id) });
            if let Some(finding) = finding {
                outcome.findings.push(finding);
            }
        }
        Ok(outcome)
    }
}

struct RuleEvaluation {
    status: CheckStatus,
    reason: String,
    finding: Option<Finding>,
}

fn find_command_result<'a>(context: &CheckContext<'a>, command_id: &str) -> Option<&'a CheckResult> {
    context.earlier_results.iter().find(|result| result.is_command() && strip_verify_prefix(&result.id) == command_id)
}

/// `command_result` is the result of the command that the `verify` key of `rule` names. Returns `None` if the change does
/// not require the rule, and the rule has no result.
fn evaluate_external_rule(
    context: &CheckContext<'_>,
    rule: &Rule,
    question: &str,
    command_result: Option<&CheckResult>,
) -> Result<Option<RuleEvaluation>, CheckError> {
    let CheckContext { config, change, .. } = *context;
    let id = &rule.id;
    let attestation_path = Attestation::get_path(config, rule);
    let list_changed_paths = || change.files.iter().flat_map(FileChange::list_paths);
    let is_attestation_changed = change.base.is_some() && list_changed_paths().any(|path| path == attestation_path);
    let is_required = is_attestation_changed
        || context.is_gate(id)
        || list_changed_paths().any(|path| Attestation::is_covered_path(config, rule, path));
    let stored_attestation = Attestation::load_file(&change.head, &attestation_path)?;
    let content_digest = if is_required || stored_attestation.is_some() {
        Attestation::compute_content_digest(&change.head, config, rule)?
    } else {
        String::new()
    };
    let current_attestation = stored_attestation.as_ref().filter(|attestation| attestation.content == content_digest);

    let identity = [id.as_bytes(), content_digest.as_bytes()];
    let build_failure = |path: &str, reason: String, details: Vec<String>| {
        let finding = Finding::new(FindingId::new(id), rule.level, Some(path), &rule.message, &rule.format_help())
            .with_identity(&identity)
            .with_details(details);
        RuleEvaluation { status: CheckStatus::Failed, reason, finding: is_required.then_some(finding) }
    };
    let build_without_finding = |status, reason| RuleEvaluation { status, reason, finding: None };

    Ok(Some(match (current_attestation, command_result.map(|result| (result.status, &result.id))) {
        (Some(attestation), _) if !attestation.passed => {
            let reason = tr!("reported as failed by {}", attestation.describe_origin());
            let mut details = vec![tr!("The check was {reason}.", reason)];
            details.extend(attestation.details.clone());
            build_failure(&attestation_path, reason, details)
        }
        (_, Some((CheckStatus::Failed, command))) => {
            build_failure(&rule.file, tr!("{command} failed", command), vec![tr!("{command} failed.", command)])
        }
        (_, Some((CheckStatus::Passed, command))) => {
            build_without_finding(CheckStatus::Passed, tr!("{command} passed", command))
        }
        (Some(attestation), _) => {
            let message = tr!(
                "The gate did not run `{id}`. The change includes an attestation from \"{}\".",
                id,
                attestation.source
            );
            let finding = catalog::create_finding(catalog::EVIDENCE_ATTESTED, Some(&attestation_path), message)
                .with_identity(&identity);
            RuleEvaluation {
                status: CheckStatus::Attested,
                reason: tr!("attested by {}", attestation.describe_origin()),
                finding: is_attestation_changed.then_some(finding),
            }
        }
        _ if !is_required => return Ok(None),
        (None, Some((CheckStatus::Skipped, command))) => {
            build_without_finding(CheckStatus::Skipped, tr!("{command} was skipped", command))
        }
        (None, _) => {
            let reason = if stored_attestation.is_some() {
                tr!("its attestation is out of date")
            } else {
                tr!("it has no command result or attestation")
            };
            let message = tr!("`{id}` requires an external check: {reason}.", id, reason);
            let mut finding = catalog::create_finding(catalog::EVIDENCE_UNVERIFIED, Some(&rule.file), message)
                .with_identity(&identity)
                .with_details(vec![rule.message.clone(), question.to_owned()]);
            finding.help = if command_result.is_some() {
                tr!("Run `harness verify`.").into()
            } else {
                tr!("Perform the check, then record its result: `harness attest {id} --pass|--fail --source TEXT`.", id)
            };
            RuleEvaluation { status: CheckStatus::Unverified, reason: reason.into(), finding: Some(finding) }
        }
    }))
}
