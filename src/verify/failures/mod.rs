//! Examines a failed run: whether it passes on a retry, and whether its failures also occur on the base.

mod base;
mod classification;
mod retries;

pub(super) use base::compare_failures_with_base;
pub(super) use classification::is_environment_failure;
pub(super) use retries::{find_earlier_failure, hash_variable_names, retry_failed_tests};

use super::runners::TestTarget;
use crate::process::Termination;
use crate::state::CommandResult;

/// Returns the failing tests of `run`, or `None` unless the test runner named all of them.
fn list_failure_targets(run: &CommandResult) -> Option<Vec<TestTarget>> {
    let targets: Vec<TestTarget> = run.list_failed_results().cloned().map(TestTarget::Reported).collect();
    let is_complete = matches!(run.termination, Termination::Exit(_))
        && run.failure_reason.is_none()
        && run.tests.as_ref().is_some_and(|tests| targets.len() as u64 >= tests.failed);
    (is_complete && !targets.is_empty()).then_some(targets)
}
