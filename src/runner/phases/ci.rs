//! The `ci` phase: polls the pull request until its checks complete.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use crate::ci::{CiCheck, GhClient};
use crate::i18n::tr;
use crate::process::sleep_unless_interrupted;
use crate::redact::Redacted;
use crate::runner::halt::{PhaseResult, halt_for_user};
use crate::runner::job_branch::{merge_base_branch, merge_remote_branch};
use crate::runner::job_context::JobContext;
use crate::runner::phase_outcome::{mark_phase_passed, request_fix};
use crate::runner::pull_request::fetch_open_pull_request_status;
use crate::runner::worktree::Worktree;
use crate::util::text::outln;

/// The timeout for the first check to appear on a pull request.
const FIRST_CHECK_TIMEOUT: Duration = Duration::from_secs(180);
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(50);
const MAX_POLL_INTERVAL: Duration = Duration::from_secs(30);
const MAX_LOG_COUNT: usize = 5;
const MAX_LOG_LINE_COUNT: usize = 200;

pub fn run_ci_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    let Some((gh, pull_request)) = context.get_pull_request() else { return mark_phase_passed(context, worktree) };
    context.event_log.log_note(tr!("Waiting for CI."));
    let head_commit = worktree.resolve_head()?;
    let start_time = Instant::now();
    let timeout = context.settings.ci_timeout.0;
    let mut previous_passed_count = None;
    loop {
        let status = fetch_open_pull_request_status(gh, &pull_request)?;
        let is_for_head = status.head_ref_oid == head_commit;
        let checks = if is_for_head { status.list_latest_checks() } else { Vec::new() };
        let has_required_checks = !checks.is_empty() || (is_for_head && !context.settings.ci);
        let is_complete = has_required_checks && checks.iter().all(|check| check.has_passed().is_some());
        if is_complete {
            let failed_checks: Vec<&CiCheck> =
                checks.iter().copied().filter(|check| check.has_passed() == Some(false)).collect();
            if !failed_checks.is_empty() {
                return request_fix(context, worktree, format_ci_failure(gh, &failed_checks));
            }
            // Checks are registered one at a time, so two consecutive polls must report the same number.
            if previous_passed_count == Some(checks.len()) {
                return mark_phase_passed(context, worktree);
            }
        }
        previous_passed_count = is_complete.then_some(checks.len());
        // GitHub runs no workflow on a pull request with merge conflicts.
        if status.merge_state_status == "DIRTY" && merge_base_branch(context, worktree)? {
            return Ok(());
        }
        if !is_complete {
            if !is_for_head && merge_remote_branch(context, worktree)? {
                return Ok(());
            }
            if checks.is_empty() && start_time.elapsed() > FIRST_CHECK_TIMEOUT.min(timeout) {
                return halt_for_user(tr!(
                    "No check has reported on {}. If this repository has no CI, set `ci = false` under [runner].",
                    pull_request.url
                ));
            }
            if start_time.elapsed() > timeout {
                return halt_for_user(tr!("CI has not finished on {} within `ci_timeout`.", pull_request.url));
            }
        }
        sleep_unless_interrupted(compute_poll_interval(start_time.elapsed(), timeout))?;
    }
}

fn compute_poll_interval(elapsed_time: Duration, timeout: Duration) -> Duration {
    (elapsed_time / 4).max(timeout / 360).clamp(MIN_POLL_INTERVAL, MAX_POLL_INTERVAL)
}

fn format_ci_failure(gh: &GhClient, failed_checks: &[&CiCheck]) -> String {
    let mut feedback = tr!("CI failed on the pull request.\n").to_owned();
    for check in failed_checks {
        outln!(feedback, "- {} {}", check.name, check.details_url.as_deref().unwrap_or_default());
    }
    let run_ids: BTreeSet<_> = failed_checks.iter().filter_map(|check| check.get_run_id()).collect();
    for run_id in run_ids.into_iter().take(MAX_LOG_COUNT) {
        let log = gh.fetch_failure_log(run_id).unwrap_or_else(|error| error.to_string());
        outln!(feedback, "\n{}", Redacted::new(&log).keep_last_lines(MAX_LOG_LINE_COUNT));
    }
    feedback
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn poll_interval_grows_with_elapsed_time_within_bounds() {
        let timeout = Duration::from_secs(3600);
        let intervals = [0, 80, 600].map(|seconds| compute_poll_interval(Duration::from_secs(seconds), timeout));
        assert_eq!(intervals, [10, 20, 30].map(Duration::from_secs));
        assert_eq!(compute_poll_interval(Duration::ZERO, Duration::from_secs(1)), MIN_POLL_INTERVAL);
    }
}
