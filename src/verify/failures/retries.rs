//! Detects flaky tests, by running failed tests again and by comparing receipts for identical content.

use std::collections::BTreeSet;

use super::classification::{has_other_checks, has_skipped_tests, is_setup_failure};
use super::list_failure_targets;
use crate::i18n::tr;
use crate::process::Termination;
use crate::state::{CommandResult, Flakiness, FlakinessSource, Receipt, TestResult, TestStatus};
use crate::util::text::compute_digest;
use crate::verify::execute::CommandRun;
use crate::verify::{ProgressListener, Result};

const SHELL_VARIABLES: &[&[u8]] = &[b"_", b"OLDPWD", b"PWD", b"SHLVL"];

/// Retries the failures of `run` up to `retries` times. Returns the final result, and the tests that were flaky.
pub(in crate::verify) fn retry_failed_tests(
    command_run: &CommandRun<'_>,
    mut run: CommandResult,
    listener: &dyn ProgressListener,
) -> Result<(CommandResult, Option<Flakiness>)> {
    let retry_run = CommandRun { purpose: Some(tr!("a retry of the failed tests")), ..command_run.clone() };
    let mut earlier_failures: Vec<TestResult> = Vec::new();
    let mut retry_count = 0;
    while !run.has_passed() && retry_count < command_run.command.retries {
        retry_count += 1;
        for failure in run.list_failed_results() {
            if earlier_failures.iter().all(|earlier| earlier.id != failure.id) {
                earlier_failures.push(failure.clone());
            }
        }
        run = retry_once(&retry_run, run, listener)?;
    }
    run.retry_count = retry_count;
    if retry_count > 0 && run.has_passed() {
        return Ok((run, Some(Flakiness { source: FlakinessSource::Retry, tests: earlier_failures })));
    }
    let results = run.tests.iter().flat_map(|tests| &tests.results);
    let tests: Vec<TestResult> = results.filter(|result| result.status == TestStatus::Flaky).cloned().collect();
    let flakiness = (!tests.is_empty()).then_some(Flakiness { source: FlakinessSource::Retry, tests });
    Ok((run, flakiness))
}

fn retry_once(
    retry_run: &CommandRun<'_>,
    mut run: CommandResult,
    listener: &dyn ProgressListener,
) -> Result<CommandResult> {
    let script = &retry_run.command.run;
    // If the failure prevented other tests or steps from running, only the entire command can show that they pass.
    // A selection also writes no coverage report.
    let targets = list_failure_targets(&run).filter(|_| {
        !has_skipped_tests(script, &run) && !has_other_checks(retry_run, &run) && retry_run.command.coverage.is_none()
    });
    let Some(targets) = targets else { return Ok(retry_run.execute_command(listener)?) };
    let Some(retry) = retry_run.execute_selection(&targets, listener)? else {
        return Ok(retry_run.execute_command(listener)?);
    };
    let find_retry_status = |failure: &TestResult| {
        let mut results = retry.tests.iter().flat_map(|tests| &tests.results);
        let result = results.find(|result| result.is_same_test(failure))?;
        (result.status != TestStatus::Skipped).then_some(result.status)
    };
    // A failure without a result in the retry was not selected, or is a load error, which hides the tests of its file.
    if run.list_failed_results().any(|failure| find_retry_status(failure).is_none()) {
        return Ok(retry_run.execute_command(listener)?);
    }
    let Some(tests) = &mut run.tests else { return Ok(run) };
    for result in tests.results.iter_mut().filter(|result| result.status.is_failure()) {
        if find_retry_status(result).is_some_and(|status| !status.is_failure()) {
            result.status = TestStatus::Flaky;
            tests.failures.retain(|id| *id != result.id);
            tests.failed = tests.failed.saturating_sub(1);
            tests.passed += 1;
        }
    }
    if tests.results.iter().all(|result| !result.status.is_failure()) {
        tests.failed = 0;
        run.termination = retry.termination;
    }
    Ok(run)
}

/// Hashes the names of the environment variables, except those that a shell sets by itself.
pub(in crate::verify) fn hash_variable_names() -> String {
    let names = std::env::vars_os().map(|(name, _)| name.into_encoded_bytes());
    compute_digest(names.filter(|name| !SHELL_VARIABLES.contains(&name.as_slice())).collect::<BTreeSet<_>>())
}

/// Returns the flakiness that `earlier_receipt` shows, given that the command now passes on the same content.
pub(in crate::verify) fn find_earlier_failure(earlier_receipt: &Receipt, receipt: &Receipt) -> Option<Flakiness> {
    let run = &earlier_receipt.run;
    if run.has_passed() {
        return earlier_receipt.flakiness.clone();
    }
    // A first run may time out while it fills the build cache.
    let is_comparable = earlier_receipt.modified_inputs.is_empty()
        && run.termination != Termination::Timeout
        && !is_setup_failure(run)
        && earlier_receipt.variable_names == receipt.variable_names;
    is_comparable
        .then(|| Flakiness { source: FlakinessSource::EarlierRun, tests: run.list_failed_results().cloned().collect() })
}
