//! The counts that a runner prints for one run.

use super::rules::{LineMatch, OutputFormat, ReportedStatus, RunOutcome};

#[derive(Default)]
pub(super) struct PrintedTotals {
    /// Whether the runner printed any count. If not, its results are counted instead.
    pub has_counts: bool,
    pub passed: u64,
    pub failed: u64,
    pub skipped: u64,
    pub total: u64,
    /// Errors outside any test, which the runner counts separately.
    pub error_count: u64,
    /// Whether the runner reported that tests ran, without a count.
    pub has_uncounted_tests: bool,
    /// The runner's verdict, if it prints one apart from the counts.
    pub outcome: Option<RunOutcome>,
}

impl PrintedTotals {
    pub(super) fn read_groups(&mut self, groups: &LineMatch<'_>, format: &OutputFormat) {
        for (name, sum) in [
            ("passed", &mut self.passed),
            ("failed", &mut self.failed),
            ("skipped", &mut self.skipped),
            ("total", &mut self.total),
            ("errors", &mut self.error_count),
        ] {
            if let Some(count) = groups.parse_number::<u32>(name) {
                *sum += u64::from(count);
                self.has_counts = true;
            }
        }
        for item in groups.get_group("counts").unwrap_or_default().split([',', '|', ';']) {
            self.add_labeled_count(item, format);
        }
    }

    /// Adds a count such as `3 passed`, `Failures: 1` or `skipped=2`. Ignores a remark in parentheses.
    fn add_labeled_count(&mut self, item: &str, format: &OutputFormat) {
        let item = item.split('(').next().unwrap_or_default();
        let label = item.trim_matches(|character: char| !character.is_alphabetic());
        let Ok(count) = item.trim_matches(|character: char| !character.is_ascii_digit()).parse::<u32>() else {
            return;
        };
        self.has_counts = true;
        let sum = match format.statuses.get(label) {
            Some(ReportedStatus::Passed | ReportedStatus::Flaky) => &mut self.passed,
            Some(ReportedStatus::Failed | ReportedStatus::LoadError) => &mut self.failed,
            Some(ReportedStatus::Skipped) => &mut self.skipped,
            _ => return,
        };
        *sum += u64::from(count);
    }

    pub(super) fn apply_outcome(&mut self, outcome: RunOutcome) {
        self.has_uncounted_tests |= matches!(outcome, RunOutcome::Ran | RunOutcome::Passed);
        if outcome != RunOutcome::Ran {
            self.outcome = Some(outcome);
        }
    }

    /// Whether the runner reported that no test failed.
    pub(super) fn denies_failures(&self) -> bool {
        self.outcome == Some(RunOutcome::Passed) || (self.has_counts && self.failed == 0)
    }
}
