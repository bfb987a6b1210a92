//! Runs the added tests on the base's code, and derives a result for each.

use super::plan::ProofVersion::{Base, Head};
use super::runner::{ControlResult, ProofRunner, build_unverified_outcome};
use crate::i18n::tr;
use crate::state::{AddedTestResult, AddedTestStatus, CommandResult, Proof, ProofOutcome, TestResult, TestStatus};
use crate::verify::Result;
use crate::verify::failures::is_environment_failure;
use crate::verify::runners::{DeclaredTest, TestTarget};

pub(super) fn run_added_tests(
    runner: &mut ProofRunner<'_, '_>,
    working_tree_result: &CommandResult,
    proof: &mut Proof,
) -> Result<ProofOutcome> {
    let plan = runner.plan;
    if let Some(path) = plan.find_undeclared_module()? {
        let reason = tr!("no `mod` declaration includes {path}, so its tests never ran", path);
        return Ok(build_unverified_outcome(reason, None));
    }
    // The base does not have the file of a new module with inline tests, so those tests cannot compile there.
    let (unloadable_tests, tests): (Vec<&DeclaredTest>, Vec<&DeclaredTest>) =
        plan.added_tests.iter().partition(|test| plan.is_new_module_with_tests(&test.file));
    proof.added_tests = unloadable_tests.iter().map(|test| build_result(test, AddedTestStatus::CouldNotLoad)).collect();
    if tests.is_empty() {
        return Ok(ProofOutcome::Passed);
    }

    let purpose = tr!("the new tests on the base's code");
    let mut targets: Vec<TestTarget> = tests.iter().map(|&test| TestTarget::Declared(test.clone())).collect();
    let mut run = runner.run_versions(Base, Head, &targets, purpose)?;
    let mut statuses = derive_statuses(&tests, &run, working_tree_result);
    if !statuses.iter().any(|status| status.is_failure()) && (run.is_selection || run.has_passed()) {
        // Confirm the pass before it becomes a finding. A test without a result may not have been selected.
        if statuses.contains(&AddedTestStatus::Unknown) {
            targets.clear();
        }
        run = runner.run_versions(Base, Head, &targets, purpose)?;
        statuses = derive_statuses(&tests, &run, working_tree_result);
    }
    if !run.has_passed() && (plan.changes_gitignore() || needs_control(&run, &statuses)) {
        match runner.run_control(if run.is_selection { &targets } else { &[] })? {
            ControlResult::Passed => {}
            ControlResult::NeedsBuildOutput => {
                run = runner.run_versions(Base, Head, &targets, purpose)?;
                statuses = derive_statuses(&tests, &run, working_tree_result);
            }
            ControlResult::Failed(outcome) => return Ok(outcome),
        }
    }
    proof.has_unselected_new_tests = !run.is_selection;
    proof.added_tests.extend(tests.iter().zip(&statuses).map(|(test, status)| build_result(test, *status)));

    if run.has_passed() && !run.is_selection && !has_run_all_tests(&run, working_tree_result) {
        let reason = tr!("fewer tests ran in the temporary tree than in the working tree");
        return Ok(build_unverified_outcome(reason.into(), Some(&run)));
    }
    let is_idle =
        |result: &AddedTestResult| matches!(result.status, AddedTestStatus::Passed | AddedTestStatus::Skipped);
    if proof.added_tests.iter().all(is_idle) && !runner.is_base_inexact() {
        return Ok(ProofOutcome::NewTestsPassOnBase { tests: tests.iter().map(|test| test.name.clone()).collect() });
    }
    Ok(ProofOutcome::Passed)
}

fn build_result(test: &DeclaredTest, status: AddedTestStatus) -> AddedTestResult {
    AddedTestResult { name: test.name.clone(), file: test.file.clone(), line: test.line, status }
}

/// A test that ran and failed shows that the tree works, unless it lacked a file or a package.
fn needs_control(run: &CommandResult, statuses: &[AddedTestStatus]) -> bool {
    !statuses.contains(&AddedTestStatus::Failed) || run.list_failed_results().any(is_environment_failure)
}

fn has_run_all_tests(run: &CommandResult, working_tree_result: &CommandResult) -> bool {
    let count_executed = |result: &CommandResult| result.tests.as_ref().map(|tests| tests.count_executed());
    count_executed(run) >= count_executed(working_tree_result)
}

fn derive_statuses(
    tests: &[&DeclaredTest],
    run: &CommandResult,
    working_tree_result: &CommandResult,
) -> Vec<AddedTestStatus> {
    let results = run.tests.as_ref().map_or(&[][..], |tests| &tests.results);
    // Most test runners name only the failing tests. If the entire command ran every test, the others passed.
    let has_named_all_failures = run.tests.as_ref().is_some_and(|tests| {
        tests.failed > 0
            && run.list_failed_results().filter(|result| result.file.is_some()).count() as u64 >= tests.failed
    });
    let have_unnamed_tests_passed = !run.is_selection
        && has_run_all_tests(run, working_tree_result)
        && (run.has_passed() || has_named_all_failures && working_tree_result.tests.is_some());
    let derive_status = |test: &&DeclaredTest| {
        find_reported_status(test, results).unwrap_or(if have_unnamed_tests_passed {
            AddedTestStatus::Passed
        } else {
            AddedTestStatus::Unknown
        })
    };
    tests.iter().map(derive_status).collect()
}

fn find_reported_status(test: &DeclaredTest, results: &[TestResult]) -> Option<AddedTestStatus> {
    let target = TestTarget::Declared(test.clone());
    let rows: Vec<&TestResult> = results.iter().filter(|result| target.matches_result(result)).collect();
    let has_status = |status| rows.iter().any(|row| row.status == status);
    if rows.iter().any(|row| row.status == TestStatus::Failed && !is_import_error(row)) {
        return Some(AddedTestStatus::Failed);
    }
    if rows.iter().any(|row| row.status.is_failure()) {
        return Some(AddedTestStatus::CouldNotLoad);
    }
    if has_status(TestStatus::Passed) || has_status(TestStatus::Flaky) {
        return Some(AddedTestStatus::Passed);
    }
    if has_status(TestStatus::Skipped) {
        return Some(AddedTestStatus::Skipped);
    }
    // A compile error is located in one file, but prevents every test of its package from running.
    let has_load_error = results.iter().any(|result| result.status == TestStatus::LoadError);
    has_load_error.then_some(AddedTestStatus::CouldNotLoad)
}

/// Whether `result` failed at an import statement inside the test.
pub(super) fn is_import_error(result: &TestResult) -> bool {
    let message = result.message.as_deref().unwrap_or_default();
    ["ImportError", "ModuleNotFoundError", "Error: Cannot find module"].iter().any(|prefix| message.starts_with(prefix))
}
