//! Reports the proof of a command: the base's tests on the new code, and the new tests on the base's code.

use std::collections::BTreeMap;

use super::reporter::{CommandReporter, MAX_LISTED_NAME_COUNT, format_test_names};
use crate::config::catalog;
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::Result;
use crate::report::{CheckResult, CheckStatus, Finding, Level};
use crate::state::{AddedTestStatus, Proof, ProofOutcome, Receipt};
use crate::util::text::{format_count, format_list};

const MAX_NAME_LENGTH: usize = 200;

pub(super) fn check_proof(reporter: &mut CommandReporter<'_>, receipt: &Receipt, is_proof_missing: bool) -> Result<()> {
    let old_tests_id = format!("proof/{}/old-tests", reporter.command.id);
    let new_tests_id = format!("proof/{}/new-tests", reporter.command.id);
    if is_proof_missing {
        let message = tr!("{} has no proof against this base.", reporter.format_command_label());
        let mut finding = reporter.build_finding(catalog::EVIDENCE_UNVERIFIED, message)?;
        finding.help = tr!("Run `harness verify`.").into();
        let reason = tr!("the proof has not run against this base").into();
        reporter.add_result(&old_tests_id, CheckStatus::Unverified, reason, vec![finding]);
        return Ok(());
    }
    let Some(proof) = &receipt.proof else { return Ok(()) };
    let describe_fallback = |is_unselected: bool| {
        is_unselected
            .then(|| tr!("The entire command ran, because the affected tests could not be selected.").to_owned())
    };
    if let Some(outcome) = &proof.old_tests {
        let result = report_proof_outcome(reporter, receipt, &old_tests_id, outcome, &describe_old_tests(proof))?;
        result.details.extend(describe_fallback(proof.has_unselected_old_tests));
    }
    if let Some(outcome) = &proof.new_tests {
        let result = report_proof_outcome(reporter, receipt, &new_tests_id, outcome, &describe_added_tests(proof))?;
        result.details.extend(list_added_test_results(proof));
        result.details.extend(describe_fallback(proof.has_unselected_new_tests));
    }
    Ok(())
}

fn describe_old_tests(proof: &Proof) -> String {
    if proof.renames.is_empty() {
        return tr!("the base's tests pass on the new code").into();
    }
    let renames: Vec<String> = proof.renames.iter().map(|(old, new)| format!("`{old}` → `{new}`")).collect();
    tr!("the base's tests pass on the new code after a rename: {}", format_list(&renames, MAX_LISTED_NAME_COUNT))
}

/// Counts the added tests by status. Only a test that ran and failed is described as failing without the change.
fn describe_added_tests(proof: &Proof) -> String {
    let mut counts: BTreeMap<AddedTestStatus, usize> = BTreeMap::new();
    for test in &proof.added_tests {
        *counts.entry(test.status).or_default() += 1;
    }
    if counts.is_empty() {
        return tr!("the receipt has no result for the individual new tests").into();
    }
    let describe_count = |(status, count): (AddedTestStatus, usize)| {
        format!("{} {}", format_count(count, tr!("new test")), describe_status(status))
    };
    counts.into_iter().map(describe_count).collect::<Vec<_>>().join("; ")
}

fn describe_status(status: AddedTestStatus) -> &'static str {
    match status {
        AddedTestStatus::Failed => tr!("failed without the change"),
        AddedTestStatus::CouldNotLoad => tr!("could not load on the base"),
        AddedTestStatus::Passed => tr!("passed without the change"),
        AddedTestStatus::Skipped => tr!("skipped on the base"),
        AddedTestStatus::Unknown => tr!("had no reported result on the base"),
    }
}

fn list_added_test_results(proof: &Proof) -> impl Iterator<Item = String> {
    proof.added_tests.iter().map(|test| {
        let name = Redacted::new(&test.name).truncate(MAX_NAME_LENGTH);
        format!("{}:{} {name}: {}", Redacted::new(&test.file), test.line, describe_status(test.status))
    })
}

fn report_proof_outcome<'r>(
    reporter: &'r mut CommandReporter<'_>,
    receipt: &Receipt,
    check_id: &str,
    outcome: &ProofOutcome,
    success_reason: &str,
) -> Result<&'r mut CheckResult> {
    let (status, reason, finding) = match outcome {
        ProofOutcome::Passed => (CheckStatus::Passed, success_reason, None),
        ProofOutcome::OldTestsFail { tests, fingerprint, fails_on_base: has_failed_on_base, output } => {
            let mut finding = build_old_tests_finding(reporter, tests, *has_failed_on_base)?;
            finding.output.clone_from(output);
            finding.fingerprint = fingerprint.clone().unwrap_or_else(|| {
                let subject = format_fingerprint_subject(receipt, tests);
                ProofOutcome::compute_old_tests_fingerprint(reporter.command, &subject, *has_failed_on_base)
            });
            (CheckStatus::Failed, tr!("the base's tests fail on the new code"), Some(finding))
        }
        ProofOutcome::NewTestsPassOnBase { tests } => {
            let identity = [reporter.command.compute_key(), format_fingerprint_subject(receipt, tests)].concat();
            let finding = reporter
                .build_finding(catalog::EVIDENCE_NEW_TESTS_IDLE, tr!("Every added test passes without the change."))?
                .with_details(format_test_names(tr!("Passes on the base, or is never run"), tests))
                .with_identity(&[identity.as_bytes()]);
            (CheckStatus::Failed, tr!("the new tests pass without the change"), Some(finding))
        }
        ProofOutcome::Unverified { reason, output } => {
            let message = tr!("The proof could not run: {reason}.", reason);
            let mut finding = reporter.build_finding(catalog::EVIDENCE_UNVERIFIED, message)?;
            finding.output.clone_from(output);
            (CheckStatus::Unverified, reason.as_str(), Some(finding))
        }
    };
    Ok(reporter.add_result(check_id, status, reason.to_owned(), Vec::from_iter(finding)))
}

fn build_old_tests_finding(
    reporter: &CommandReporter<'_>,
    tests: &[String],
    has_failed_on_base: bool,
) -> Result<Finding> {
    let message = if has_failed_on_base {
        tr!(
            "Tests that failed on the base still fail on the new code. The command passes only because they were edited."
        )
    } else {
        tr!("The base's tests fail on the new code, so the change alters behaviour that they verified.")
    };
    let mut finding = reporter.build_finding(catalog::EVIDENCE_OLD_TESTS_FAIL, message)?;
    finding.details = format_test_names(tr!("Fails"), tests);
    if has_failed_on_base {
        finding.level = Level::Block;
        finding.help = tr!("Restore the tests and fix the code. If the tests were wrong, ask a reviewer.").into();
    }
    Ok(finding)
}

/// Identifies a proof finding by `tests`, or by the inputs of `receipt` if the test names are unknown.
fn format_fingerprint_subject(receipt: &Receipt, tests: &[String]) -> String {
    if tests.is_empty() { receipt.inputs.clone() } else { tests.join("\n") }
}
