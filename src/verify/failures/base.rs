//! Runs the failed tests on the base, to find the failures that the change did not cause.

use super::classification::{has_other_checks, has_skipped_tests, is_environment_failure};
use super::list_failure_targets;
use crate::i18n::tr;
use crate::state::{BaseFailures, CommandResult, TestResult};
use crate::verify::execute::CommandRun;
use crate::verify::proof::{ProofPlan, compute_base_key};
use crate::verify::runners::TestTarget;
use crate::verify::tree_runner::TreeRunner;
use crate::verify::{CommandJob, ProgressListener, Result};

/// Returns `None` if no failure of `run` could be compared. If the test runner stopped at a failure, `run` gains the
/// failures of the remaining tests, because an approval must not hide them.
pub(in crate::verify) fn compare_failures_with_base(
    job: &CommandJob<'_>,
    plan: &ProofPlan<'_>,
    command_run: &CommandRun<'_>,
    run: &mut CommandResult,
    tree_runner: &mut TreeRunner<'_>,
    listener: &dyn ProgressListener,
) -> Result<Option<BaseFailures>> {
    // The base runs with the head's packages, so its failures could result from the new versions.
    if plan.changes_installed_packages {
        return Ok(None);
    }
    let mut tests = list_pre_existing_failures(job, plan, run, tree_runner)?;
    if tests.is_empty() {
        return Ok(None);
    }
    let script = &command_run.command.run;
    let mut has_unchecked_tests = has_skipped_tests(script, run);
    if has_unchecked_tests && tests.len() == run.list_failed_results().count() {
        let remaining_run =
            CommandRun { purpose: Some(tr!("the tests after the first failure")), ..command_run.clone() };
        if let Some(complete_run) = remaining_run.execute_selection(&[], listener)?
            && list_failure_targets(&complete_run).is_some()
        {
            has_unchecked_tests = has_skipped_tests("", &complete_run);
            let has_new_failures = complete_run.list_failed_results().any(|failure| !tests.contains(&failure.id));
            run.tests = complete_run.tests;
            if has_new_failures {
                tests = list_pre_existing_failures(job, plan, run, tree_runner)?;
            }
        }
    }
    let is_incomplete = has_unchecked_tests || has_other_checks(command_run, run);
    let covers_all_failures = run.list_failed_results().all(|failure| tests.contains(&failure.id));
    Ok(Some(BaseFailures { base: compute_base_key(job), tests, covers_all_failures, is_incomplete }))
}

/// Returns the ids of the failing tests of `run` that the change does not edit, and that also fail on the base.
fn list_pre_existing_failures(
    job: &CommandJob<'_>,
    plan: &ProofPlan<'_>,
    run: &CommandResult,
    tree_runner: &mut TreeRunner<'_>,
) -> Result<Vec<String>> {
    if list_failure_targets(run).is_none() {
        return Ok(Vec::new());
    }
    let mut failures = Vec::new();
    for failure in run.list_failed_results() {
        if !plan.edits_test(failure)? {
            failures.push(failure);
        }
    }
    if failures.is_empty() {
        return Ok(Vec::new());
    }
    let targets: Vec<TestTarget> = failures.iter().map(|&failure| TestTarget::Reported(failure.clone())).collect();
    tree_runner.populate_tree(&tree_runner.build_base_overlay())?;
    let base_run =
        tree_runner.run_tests(&targets, job.change.get_base_snapshot(), tr!("the failed tests on the base"))?;
    let fails_on_base = |failure: &&TestResult| {
        base_run.list_failed_results().any(|base_failure| is_same_failure(failure, base_failure))
    };
    Ok(failures.into_iter().filter(fails_on_base).map(|failure| failure.id.clone()).collect())
}

/// A test that fails on the base only because the temporary tree lacks a file is not a pre-existing failure.
fn is_same_failure(failure: &TestResult, base_failure: &TestResult) -> bool {
    failure.is_same_test(base_failure)
        && failure.status == base_failure.status
        && is_environment_failure(failure) == is_environment_failure(base_failure)
        && get_exception_type(failure).zip(get_exception_type(base_failure)).is_none_or(|(left, right)| left == right)
}

/// Returns the exception type at the start of the message of `result`. pytest omits that of a plain assertion.
fn get_exception_type(result: &TestResult) -> Option<&str> {
    match result.message.as_deref()?.split([':', ' ', '\n']).next()? {
        "assert" => Some("AssertionError"),
        word => word
            .rsplit('.')
            .next()
            .filter(|name| *name != "Error" && (name.ends_with("Error") || name.ends_with("Exception"))),
    }
}
