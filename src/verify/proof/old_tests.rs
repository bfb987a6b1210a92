//! Runs the base's version of the edited tests on the head's code.

use super::new_tests::is_import_error;
use super::plan::ProofVersion::{Base, Head};
use super::runner::{ControlResult, MAX_OUTPUT_LINE_COUNT, ProofRunner, build_unverified_outcome};
use crate::i18n::tr;
use crate::process::Termination;
use crate::redact::Redacted;
use crate::state::{CommandResult, Proof, ProofOutcome, TestResult, TestStatus};
use crate::util::text::format_count;
use crate::verify::Result;
use crate::verify::failures::is_environment_failure;
use crate::verify::runners::TestTarget;

/// The exit code of pytest if it collects no test.
const NO_TESTS_EXIT_CODE: i32 = 5;

pub(super) fn run_base_tests(runner: &mut ProofRunner<'_, '_>, proof: &mut Proof) -> Result<ProofOutcome> {
    let purpose = tr!("the base's tests on the new code");
    let files = runner.plan.list_affected_base_test_files()?;
    let targets: Vec<TestTarget> = files.iter().cloned().map(TestTarget::File).collect();
    let first_run = runner.run_versions(Head, Base, &targets, purpose)?;
    proof.has_unselected_old_tests = !first_run.is_selection;
    if first_run.has_passed_with_tests() {
        return Ok(ProofOutcome::Passed);
    }
    let targets = if first_run.is_selection { targets } else { Vec::new() };
    let head_targets: Vec<TestTarget> = runner.plan.list_head_paths(&files).map(TestTarget::File).collect();
    let control = runner.run_control(if targets.is_empty() { &[] } else { &head_targets })?;
    if let ControlResult::Failed(outcome) = control {
        return Ok(outcome);
    }

    // The second run applies the renames. Without any, it rules out a flaky failure.
    runner.renames = runner.plan.find_renames()?;
    let run = runner.run_versions(Head, Base, &targets, purpose)?;
    proof.renames.clone_from(&runner.renames);
    if run.has_passed_with_tests() {
        if runner.renames.is_empty() && matches!(control, ControlResult::Passed) {
            proof.flaky_tests.extend(first_run.list_failed_results().cloned());
        }
        return Ok(ProofOutcome::Passed);
    }
    // The change edits test setup, but the base has no test that runs.
    if run.has_no_executed_tests() && (run.has_passed() || run.termination == Termination::Exit(NO_TESTS_EXIT_CODE)) {
        return Ok(ProofOutcome::Passed);
    }
    let base_run = if runner.plan.changes_non_test_files {
        runner.run_versions(Base, Base, &targets, tr!("the base's tests on the base's code"))?
    } else {
        run.clone()
    };
    // The base's tests may need an ignored file that the head's tests no longer use.
    let mut failures = run.list_failed_results().peekable();
    if failures.peek().is_some() && failures.all(|failure| lacks_file_in_both_runs(failure, &base_run)) {
        let reason = tr!("the base's tests need a file or service that the temporary tree does not have");
        return Ok(build_unverified_outcome(reason.into(), Some(&run)));
    }
    Ok(build_failure_outcome(runner, &run, &base_run))
}

/// A failed import does not count, because the task may have been to write the missing module.
fn lacks_file_in_both_runs(failure: &TestResult, base_run: &CommandResult) -> bool {
    let lacks_file = |result: &TestResult| {
        result.status == TestStatus::Failed && is_environment_failure(result) && !is_import_error(result)
    };
    lacks_file(failure)
        && base_run
            .list_failed_results()
            .any(|base_failure| base_failure.is_same_test(failure) && lacks_file(base_failure))
}

fn build_failure_outcome(runner: &ProofRunner<'_, '_>, run: &CommandResult, base_run: &CommandResult) -> ProofOutcome {
    let shared_failures: Vec<String> = run
        .list_failed_results()
        .filter(|failure| base_run.list_failed_results().any(|base_failure| base_failure.is_same_test(failure)))
        .filter(|failure| !lacks_file_in_both_runs(failure, base_run))
        .map(|failure| failure.id.clone())
        .collect();
    // Without names, the two runs may have failed in different tests. The same holds for a base with other packages.
    let fails_on_base = !shared_failures.is_empty() && !runner.is_base_inexact();
    let tests = if fails_on_base { shared_failures } else { run.get_failed_tests().to_vec() };
    let is_masked = tests.iter().any(|name| *Redacted::new(name) != **name);
    let fingerprint = is_masked
        .then(|| ProofOutcome::compute_old_tests_fingerprint(runner.command, &tests.join("\n"), fails_on_base));
    ProofOutcome::OldTestsFail { tests, fingerprint, fails_on_base, output: run.get_output_tail(MAX_OUTPUT_LINE_COUNT) }
}

/// For a command that passed without reporting tests: checks whether it reports tests on the base.
pub(super) fn check_missing_tests(runner: &mut ProofRunner<'_, '_>) -> Result<ProofOutcome> {
    let base_run = runner.run_versions(Base, Base, &[], tr!("the base's tests on the base's code"))?;
    Ok(match base_run.tests.map_or(0, |tests| tests.count_executed()) {
        0 => ProofOutcome::Passed,
        test_count => build_unverified_outcome(
            tr!(
                "the command ran {} on the base, but reports no tests for the change",
                format_count(test_count as usize, tr!("test"))
            ),
            None,
        ),
    })
}
