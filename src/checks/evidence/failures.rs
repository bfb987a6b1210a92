//! Reports a failed run, with a finding at each failing test, and the tests that were flaky.

use super::reporter::{CommandReporter, MAX_LISTED_NAME_COUNT, format_test_names};
use crate::config::catalog;
use crate::i18n::tr;
use crate::process::Termination;
use crate::redact::Redacted;
use crate::repo::Result;
use crate::report::{CheckStatus, Finding, FindingId};
use crate::state::{BaseFailures, CommandResult, FlakinessSource, Receipt, TestResult, TestStatus};

const MAX_OUTPUT_LINE_COUNT: usize = 15;
const MAX_MESSAGE_LINE_COUNT: usize = 6;
const MAX_LINE_LENGTH: usize = 200;
/// The exit code of a POSIX shell for a command that does not exist.
const COMMAND_NOT_FOUND_EXIT_CODE: i32 = 127;

/// Returns the findings of the failed run in `receipt`. `base_failures` are those that are valid for the current base.
pub(super) fn build_failure_findings(
    reporter: &mut CommandReporter<'_>,
    receipt: &Receipt,
    base_failures: Option<&BaseFailures>,
) -> Result<Vec<Finding>> {
    let run = &receipt.run;
    let is_pre_existing = |id: &String| base_failures.is_some_and(|failures| failures.tests.contains(id));
    let is_failing_on_base = base_failures.is_some_and(|failures| failures.covers_all_failures);
    let is_reported = |id: &String| is_failing_on_base || !is_pre_existing(id);
    let id = if is_failing_on_base { catalog::EVIDENCE_FAILING_ON_BASE } else { catalog::EVIDENCE_FAILED };
    let label = reporter.format_command_label();

    let mut findings = Vec::new();
    let mut other_tests: Vec<String> = run.get_failed_tests().iter().filter(|id| is_reported(id)).cloned().collect();
    // An eval's cases are not tests, and after a timeout the failing tests are not the cause.
    let has_test_failures = reporter.command.baseline.is_none() && run.termination != Termination::Timeout;
    let located_failures = run.list_failed_results().filter(|test| test.file.is_some() && is_reported(&test.id));
    for test in located_failures.take(if has_test_failures { MAX_LISTED_NAME_COUNT } else { 0 }) {
        let name = format_test_name(test);
        let message = match test.status {
            _ if is_failing_on_base => tr!("{name} fails in {label}, and also fails on the base.", name, label),
            TestStatus::LoadError => tr!("{name} could not be loaded by {label}.", name, label),
            _ => tr!("{name} fails in {label}.", name, label),
        };
        findings.push(build_test_finding(reporter, id.clone(), test, message)?);
        other_tests.retain(|id| *id != test.id);
    }
    if findings.is_empty() || !other_tests.is_empty() {
        let mut finding = if is_failing_on_base {
            let identity = [reporter.command.compute_key(), other_tests.join("\n")].concat();
            let message = tr!("The failing tests of {label} also fail on the base.", label);
            reporter.build_finding(id, message)?.with_identity(&[identity.as_bytes()])
        } else {
            build_command_finding(reporter, run, &label)?
        };
        finding.details = format_test_names(tr!("Fails"), &other_tests);
        finding.output = run.get_output_tail(MAX_OUTPUT_LINE_COUNT);
        findings.push(finding);
    }
    for finding in &mut findings {
        if finding.details.is_empty() && finding.output.is_empty() {
            finding.output = run.get_output_tail(MAX_OUTPUT_LINE_COUNT);
        }
        if let Some(failures) = base_failures.filter(|_| !is_failing_on_base) {
            finding.details.extend(format_test_names(tr!("Also fails on the base"), &failures.tests));
        }
        finding.details.extend(format_log_path(receipt));
    }
    if is_failing_on_base && base_failures.is_some_and(|failures| failures.is_incomplete) {
        let reason = tr!("the failing test hides the results of other tests, steps or coverage thresholds");
        let check_id = format!("proof/{}/remaining-tests", reporter.command.id);
        reporter.add_result(&check_id, CheckStatus::Unverified, reason.into(), Vec::new());
        for finding in &mut findings {
            finding.details.push(tr!("The command may also fail for another reason, which this failure hides.").into());
        }
    }
    Ok(findings)
}

fn build_command_finding(reporter: &CommandReporter<'_>, run: &CommandResult, label: &str) -> Result<Finding> {
    let command = reporter.command;
    let has_zero_exit_code = run.termination == Termination::Exit(0);
    let has_result_file = command.baseline.is_some() || command.diagnostics.is_some();
    let message = if run.termination == Termination::Timeout {
        tr!("{label} timed out after {} s.", label, format!("{:.0}", run.seconds))
    } else if let Some(cause) = &run.failure_reason
        && (has_zero_exit_code || has_result_file || run.output.is_empty())
    {
        tr!("{label} failed: {}.", label, cause)
    } else if has_zero_exit_code {
        tr!("{label} reported failing tests: {}.", label, run.format_summary())
    } else {
        tr!("{label} failed: {}.", label, run.format_summary())
    };
    let mut finding = reporter.build_finding(catalog::EVIDENCE_FAILED, message)?;
    if run.termination == Termination::Timeout {
        finding.help = tr!(
            "Find out why the command hangs. If it only needs more time, ask a reviewer to increase its `timeout`."
        )
        .into();
    } else if run.termination == Termination::Exit(COMMAND_NOT_FOUND_EXIT_CODE) {
        finding.help =
            tr!("Exit code 127 means that a program was not found. Install it, then run the command again.").into();
    }
    Ok(finding)
}

pub(super) fn build_flaky_findings(reporter: &CommandReporter<'_>, receipt: &Receipt) -> Result<Vec<Finding>> {
    let label = reporter.format_command_label();
    let mut findings = Vec::new();
    if let Some(flakiness) = &receipt.flakiness {
        let describe_flakiness = |name: &str| match flakiness.source {
            FlakinessSource::Retry => tr!("{name} is flaky: it failed, and then passed on a retry.", name),
            FlakinessSource::EarlierRun => {
                tr!("{name} is flaky: it failed in an earlier run on identical content.", name)
            }
        };
        let (listed_tests, other_tests) = flakiness.tests.split_at(flakiness.tests.len().min(MAX_LISTED_NAME_COUNT));
        for test in listed_tests {
            let message = describe_flakiness(&format_test_name(test));
            findings.push(build_test_finding(reporter, catalog::EVIDENCE_FLAKY, test, message)?);
        }
        if listed_tests.is_empty() || !other_tests.is_empty() {
            let names: Vec<String> = other_tests.iter().map(|test| test.id.clone()).collect();
            let finding = reporter.build_finding(catalog::EVIDENCE_FLAKY, describe_flakiness(&label))?;
            findings.push(finding.with_details(format_test_names(tr!("Fails"), &names)));
        }
        for finding in &mut findings {
            finding.details.extend(format_log_path(receipt));
        }
    }
    for test in receipt.proof.iter().flat_map(|proof| &proof.flaky_tests).take(MAX_LISTED_NAME_COUNT) {
        let message =
            tr!("{} is flaky: its base version failed on the new code, and then passed.", format_test_name(test));
        // The line refers to the base's version of the file.
        let test = TestResult { line: None, ..test.clone() };
        findings.push(build_test_finding(reporter, catalog::EVIDENCE_FLAKY, &test, message)?);
    }
    Ok(findings)
}

/// Builds a finding at `test`, with its failure message. It is located at the command if the test's file is unknown.
fn build_test_finding(
    reporter: &CommandReporter<'_>,
    id: FindingId,
    test: &TestResult,
    message: String,
) -> Result<Finding> {
    let mut finding = match &test.file {
        Some(path) => reporter.build_located_finding(id, path, test.line, message)?,
        None => reporter.build_finding(id, message)?,
    };
    let failure_message = Redacted::new(test.message.as_deref().unwrap_or_default());
    let lines = failure_message.lines().filter(|line| !line.trim().is_empty()).take(MAX_MESSAGE_LINE_COUNT);
    finding.details = lines.map(|line| Redacted::new(line).truncate(MAX_LINE_LENGTH).into_string()).collect();
    // Unlike the id, the name has no line number in any test runner.
    let name = if test.name_parts.is_empty() { test.id.clone() } else { test.name_parts.join("\n") };
    let container = test.container.as_deref().unwrap_or_default();
    Ok(finding.with_identity(&[reporter.command.compute_key().as_bytes(), container.as_bytes(), name.as_bytes()]))
}

fn format_test_name(test: &TestResult) -> String {
    format!("`{}`", Redacted::new(&test.id).truncate(MAX_LINE_LENGTH))
}

fn format_log_path(receipt: &Receipt) -> Option<String> {
    receipt.log_path.as_ref().map(|path| tr!("Full log: {path}", path))
}
