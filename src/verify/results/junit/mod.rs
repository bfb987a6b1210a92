//! Converts the dialects of JUnit XML that test runners write into trials and test results.

mod document;
mod failure;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use document::{JunitCase, SkipStatus};

use super::{PASS_THRESHOLD, RUNNER_NAME, ResultsParseResult, Trial, TrialResults};
use crate::state::{TestResult, TestStatus};

pub(super) fn parse_junit_xml(xml: &str) -> ResultsParseResult<TrialResults> {
    let cases = document::read_cases(xml)?;
    let project_failures = find_project_failures(&cases);
    let mut results = TrialResults::default();
    for case in &cases {
        let case_name = case.format_case_name();
        let has_failed_project = project_failures.get(&case_name).copied();
        let test = build_test_result(case, has_failed_project.is_some());
        if !is_executed(case) {
            results.skipped_count += 1;
            results.skipped_tests.push(test);
            continue;
        }
        results.trials.push(Trial {
            case: case_name,
            // Baselines store one case for all projects, so a mean over its trials would hide a failing project.
            passed: Some(case.failure.is_none() && has_failed_project != Some(true)),
            seconds: case.seconds,
            test: Some(Box::new(test)),
            ..Trial::default()
        });
    }
    Ok(results)
}

fn is_executed(case: &JunitCase) -> bool {
    case.skip_status == SkipStatus::NotSkipped || case.failure.is_some()
}

/// Maps the name of each case that is in several Playwright projects to whether it failed in one of them.
///
/// Playwright writes the project as `hostname`, and the file as both the suite's name and `classname`.
fn find_project_failures(cases: &[JunitCase]) -> HashMap<String, bool> {
    let mut projects_by_case: HashMap<String, HashMap<&str, Vec<&JunitCase>>> = HashMap::new();
    for case in cases.iter().filter(|case| case.class_name == case.suite_name && !case.hostname.is_empty()) {
        projects_by_case.entry(case.format_case_name()).or_default().entry(&case.hostname).or_default().push(case);
    }
    projects_by_case
        .into_iter()
        .filter(|(_, projects)| projects.len() > 1)
        .map(|(name, projects)| (name, projects.values().any(|repetitions| is_failing(repetitions))))
        .collect()
}

fn is_failing(repetitions: &[&JunitCase]) -> bool {
    let executed_count = repetitions.iter().filter(|case| is_executed(case)).count();
    let failed_count = repetitions.iter().filter(|case| case.failure.is_some()).count();
    failed_count > 0 && (executed_count - failed_count) as f64 / executed_count as f64 <= PASS_THRESHOLD
}

fn build_test_result(case: &JunitCase, has_project: bool) -> TestResult {
    let status = get_status(case);
    let failure = case.failure.as_ref().or(case.retried_failure.as_ref()).filter(|_| status != TestStatus::Skipped);
    let (file, line) = failure::find_location(case, failure);
    let name_parts = match status {
        TestStatus::LoadError => Vec::new(),
        _ => case.name.split(" > ").flat_map(|part| part.split(" › ")).map(str::to_owned).collect(),
    };
    TestResult {
        id: format_id(case, has_project),
        runner: RUNNER_NAME.into(),
        container: Some(case.class_name.clone()).filter(|class_name| !class_name.is_empty()),
        name_parts,
        file,
        line,
        status,
        seconds: case.seconds,
        message: failure.and_then(failure::extract_message),
    }
}

fn get_status(case: &JunitCase) -> TestStatus {
    // node:test reports a file that fails to load, or that registers no test, as a test with the file's name.
    let is_node_file = case.class_name == "test" && is_named_after(case, &case.file);
    let is_vitest_file = case.class_name == case.suite_name && is_named_after(case, &case.class_name);
    match (&case.failure, case.skip_status) {
        (_, SkipStatus::Todo) | (None, SkipStatus::Skipped) => TestStatus::Skipped,
        (Some(_), _) if is_node_file || is_vitest_file => TestStatus::LoadError,
        (Some(element), _) if element.message == failure::PYTEST_COLLECTION_MESSAGE => TestStatus::LoadError,
        (Some(_), _) => TestStatus::Failed,
        (None, _) if is_node_file => TestStatus::Skipped,
        (None, _) if case.retried_failure.is_some() => TestStatus::Flaky,
        (None, _) => TestStatus::Passed,
    }
}

fn is_named_after(case: &JunitCase, path: &str) -> bool {
    failure::is_source_path(path) && failure::has_path_suffix(path, &case.name)
}

/// Formats `[PROJECT] classname.name (FILE NAME)`. The directory is omitted, because it may differ between trees.
fn format_id(case: &JunitCase, has_project: bool) -> String {
    let mut id = if case.name == case.class_name { case.name.clone() } else { case.format_case_name() };
    let file_name = failure::get_file_name(&case.file);
    if !id.contains(file_name) {
        id = format!("{id} ({file_name})");
    }
    if has_project { format!("[{}] {id}", case.hostname) } else { id }
}
