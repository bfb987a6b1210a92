//! Checks that each required command passed on the current content, and reports the result of its proof.

mod coverage;
mod failures;
mod mutation;
mod proof;
mod receipt;
mod reporter;

use reporter::CommandReporter;

use super::{Check, CheckContext, CheckError, CheckOutcome, CommandEvidence};
use crate::config::{VerifyCommand, catalog};
use crate::i18n::tr;
use crate::report::{CheckResult, CheckStatus};
use crate::state::{Receipt, ReceiptLookup};

pub(super) struct EvidenceCheck;

impl Check for EvidenceCheck {
    fn get_name(&self) -> &'static str {
        "evidence"
    }

    fn runs_in_verify_mode(&self) -> bool {
        true
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let evidence_list = context.evidence.collect_evidence()?;
        let mut outcome = CheckOutcome::default();
        for (command, is_required) in context.list_commands() {
            if let Some(reason) = context.evidence.get_skip_reason(command, is_required) {
                outcome.checks.push(CheckResult::from_skip_reason(&command.format_check_id(), reason));
                continue;
            }
            let command_key = command.compute_key();
            let Some(evidence) = evidence_list.iter().find(|evidence| evidence.command_key == command_key) else {
                outcome
                    .checks
                    .push(CheckResult::new_skipped(&command.format_check_id(), tr!("the command did not run")));
                continue;
            };
            let mut reporter = CommandReporter { context, command, outcome: &mut outcome };
            let status = receipt::check_receipt(&mut reporter, evidence)?;
            let ReceiptLookup::Current(receipt) = &evidence.lookup else { continue };
            if status == CheckStatus::Passed {
                check_passing_receipt(&mut reporter, evidence, receipt)?;
            } else if command.prove && evidence.has_base_failures && receipt.proof.is_some() {
                proof::check_proof(&mut reporter, receipt, false)?;
                for check_id in list_measurement_ids(command) {
                    outcome.checks.push(CheckResult::new_skipped(&check_id, tr!("the command has a failing test")));
                }
            }
        }
        Ok(outcome)
    }
}

/// Reports the proof, the coverage and the mutants of a command that passed.
fn check_passing_receipt(
    reporter: &mut CommandReporter<'_>,
    evidence: &CommandEvidence,
    receipt: &Receipt,
) -> Result<(), CheckError> {
    let command = reporter.command;
    if command.prove {
        proof::check_proof(reporter, receipt, evidence.is_proof_missing)?;
    }
    for check_id in list_measurement_ids(command) {
        if reporter.context.change.base.is_none() {
            reporter
                .outcome
                .checks
                .push(CheckResult::new_skipped(&check_id, tr!("without a base, no code is changed")));
        } else if evidence.is_measurement_missing {
            let message = tr!(
                "The receipt of {} has no coverage or mutation results for this base.",
                reporter.format_command_label()
            );
            let mut finding = reporter.build_finding(catalog::EVIDENCE_UNVERIFIED, message)?;
            finding.help = tr!("Run `harness verify`.").into();
            reporter.add_result(
                &check_id,
                CheckStatus::Unverified,
                tr!("it has not run against this base").into(),
                vec![finding],
            );
        }
    }
    if reporter.context.change.base.is_none() || evidence.is_measurement_missing {
        return Ok(());
    }
    if command.coverage.is_some() {
        coverage::check_coverage(reporter, receipt)?;
    }
    if let Some(result) = receipt.mutation.as_ref().filter(|_| command.mutate) {
        mutation::check_mutation(reporter, result)?;
    }
    Ok(())
}

/// Returns the ids of the coverage and mutation checks that `command` enables.
fn list_measurement_ids(command: &VerifyCommand) -> impl Iterator<Item = String> {
    let checks = [("coverage", command.coverage.is_some()), ("mutation", command.mutate)];
    checks.into_iter().filter(|(_, is_enabled)| *is_enabled).map(|(name, _)| format!("{name}/{}", command.id))
}
