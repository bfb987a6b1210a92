//! Checks that the receipt of a command is current and records a successful run.

use super::failures;
use super::reporter::{CommandReporter, MAX_LISTED_NAME_COUNT};
use crate::analysis::test_extraction;
use crate::checks::CommandEvidence;
use crate::config::catalog;
use crate::i18n::tr;
use crate::repo::Result;
use crate::report::{CheckStatus, Finding, Level};
use crate::state::{Receipt, ReceiptLookup};
use crate::util::text::format_list;

const MAX_NO_TESTS_OUTPUT_LINE_COUNT: usize = 5;

/// Adds the result of the command to `reporter`, and returns its status.
pub(super) fn check_receipt(reporter: &mut CommandReporter<'_>, evidence: &CommandEvidence) -> Result<CheckStatus> {
    let label = reporter.format_command_label();
    let (status, reason, findings) = match &evidence.lookup {
        ReceiptLookup::Missing => {
            let finding = reporter.build_finding(catalog::EVIDENCE_MISSING, tr!("{label} has not run.", label))?;
            (CheckStatus::Unverified, tr!("the command has not run").into(), vec![finding])
        }
        ReceiptLookup::Corrupt(cause) => {
            let message = tr!("The receipt of {label} cannot be read.", label);
            let finding = reporter.build_finding(catalog::EVIDENCE_MISSING, message)?.with_details(vec![cause.clone()]);
            (CheckStatus::Unverified, tr!("the receipt is corrupt").into(), vec![finding])
        }
        ReceiptLookup::Stale(_) => {
            let message = tr!("The results of {label} are out of date.", label);
            let mut finding = reporter.build_finding(catalog::EVIDENCE_STALE, message)?;
            if !evidence.changed_inputs.is_empty() {
                let paths = format_list(&evidence.changed_inputs, MAX_LISTED_NAME_COUNT);
                finding.details.push(tr!("Changed after the run: {paths}", paths));
            }
            (CheckStatus::Unverified, tr!("the results are out of date").into(), vec![finding])
        }
        ReceiptLookup::Current(receipt) if !receipt.run.is_usable_for(reporter.command) => {
            let base_failures =
                receipt.base_failures.as_ref().filter(|_| evidence.has_base_failures && reporter.command.prove);
            let findings = failures::build_failure_findings(reporter, receipt, base_failures)?;
            (CheckStatus::Failed, receipt.run.format_summary(), findings)
        }
        ReceiptLookup::Current(receipt) => match check_usable_receipt(reporter, receipt, &label)? {
            Some(finding) => (CheckStatus::Failed, receipt.run.format_summary(), vec![finding]),
            None => {
                (CheckStatus::Passed, receipt.run.format_summary(), failures::build_flaky_findings(reporter, receipt)?)
            }
        },
    };
    reporter.add_result(&reporter.command.format_check_id(), status, reason, findings);
    Ok(status)
}

fn check_usable_receipt(reporter: &CommandReporter<'_>, receipt: &Receipt, label: &str) -> Result<Option<Finding>> {
    let run = &receipt.run;
    if !receipt.modified_inputs.is_empty() {
        let paths = format_list(&receipt.modified_inputs, MAX_LISTED_NAME_COUNT);
        let message = tr!("Inputs changed while {label} ran: {paths}", label, paths);
        let help = tr!(
            "Run the command again. If it writes those files, add them to .gitignore or exclude them from its `inputs`."
        );
        return Ok(Some(Finding { help: help.into(), ..reporter.build_finding(catalog::EVIDENCE_STALE, message)? }));
    }
    if !run.has_no_executed_tests() {
        return Ok(None);
    }
    let message = tr!("{label} passed without running a test: {}.", label, run.format_summary());
    let mut finding = reporter.build_finding(catalog::EVIDENCE_NO_TESTS, message)?;
    finding.output = run.get_output_tail(MAX_NO_TESTS_OUTPUT_LINE_COUNT);
    if !has_tests_on_base(reporter)? {
        finding.max_level = Level::Flag;
        finding.help = tr!("Add a test for this change.").into();
    }
    Ok(Some(finding))
}

/// Whether any input of the command on the base can contain tests.
fn has_tests_on_base(reporter: &CommandReporter<'_>) -> Result<bool> {
    let context = reporter.context;
    let mut is_input = reporter.command.build_input_filter(&context.config.layout);
    for entry in context.change.get_base_snapshot().get_entries() {
        if is_input(&entry.path) && test_extraction::can_contain_tests(context.config, context.sources, entry)? {
            return Ok(true);
        }
    }
    Ok(false)
}
