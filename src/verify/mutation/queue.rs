//! Tracks the status of each mutant, and decides which one runs next.

use super::mutant::FileMutant;
use crate::report::MutantCounts;
use crate::state::TestResult;

/// A function with this many survivors needs no further mutants, because it has one finding in any case.
const MAX_SURVIVOR_COUNT_PER_FUNCTION: usize = 3;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum MutantStatus {
    Pending,
    Running,
    /// Contains the first failing test, if the test runner named it.
    Killed(Option<Box<TestResult>>),
    TimedOut,
    Unviable,
    Uncovered,
    /// The mutant passed the related tests, and has not run against all tests.
    Unconfirmed,
    Survived,
    /// The tests cannot give a trustworthy result for this mutant.
    Unverified,
}

impl MutantStatus {
    pub(super) fn is_detected(&self) -> bool {
        matches!(self, Self::Killed(_) | Self::TimedOut)
    }
}

pub(super) struct MutantQueue<'a> {
    /// In execution order.
    pub mutants: &'a [FileMutant],
    pub statuses: Vec<MutantStatus>,
    /// The indices of the mutants that have passed any tests. It keeps `is_superseded` independent of the queue's length.
    survivor_indices: Vec<usize>,
}

impl<'a> MutantQueue<'a> {
    pub(super) fn new(mutants: &'a [FileMutant]) -> Self {
        Self { mutants, statuses: vec![MutantStatus::Pending; mutants.len()], survivor_indices: Vec::new() }
    }

    pub(super) fn set_status(&mut self, index: usize, status: MutantStatus) {
        self.survivor_indices.retain(|survivor_index| *survivor_index != index);
        if matches!(status, MutantStatus::Unconfirmed | MutantStatus::Survived) {
            self.survivor_indices.push(index);
        }
        self.statuses[index] = status;
    }

    /// Whether a survivor makes the mutant at `index` redundant: it is on the same line, or contains that mutant.
    fn is_superseded(&self, index: usize) -> bool {
        let candidate = &self.mutants[index];
        let survivors = self.survivor_indices.iter().map(|survivor_index| &self.mutants[*survivor_index]);
        let function_survivors: Vec<&FileMutant> =
            survivors.filter(|survivor| survivor.is_in_same_function(candidate)).collect();
        function_survivors.len() >= MAX_SURVIVOR_COUNT_PER_FUNCTION
            || function_survivors
                .iter()
                .any(|survivor| survivor.mutant.line == candidate.mutant.line || survivor.overlaps(candidate))
    }

    pub(super) fn list_indices(&self, status: &MutantStatus) -> Vec<usize> {
        (0..self.statuses.len()).filter(|index| self.statuses[*index] == *status).collect()
    }

    /// Returns the mutants that still have to run.
    pub(super) fn list_runnable_indices(&self) -> impl Iterator<Item = usize> {
        (0..self.statuses.len())
            .filter(|index| self.statuses[*index] == MutantStatus::Pending && !self.is_superseded(*index))
    }

    pub(super) fn start_next(&mut self) -> Option<usize> {
        let index = self.list_runnable_indices().next()?;
        self.statuses[index] = MutantStatus::Running;
        Some(index)
    }

    /// Returns the mutants that have no result and that no confirmed survivor supersedes.
    pub(super) fn list_unchecked_indices(&self) -> Vec<usize> {
        let mut indices: Vec<usize> = self.list_runnable_indices().collect();
        indices.extend(self.list_indices(&MutantStatus::Unconfirmed));
        indices.extend(self.list_indices(&MutantStatus::Unverified));
        indices
    }

    pub(super) fn count_mutants(&self) -> MutantCounts {
        let mut counts = MutantCounts { not_run: self.list_unchecked_indices().len(), ..MutantCounts::default() };
        for status in &self.statuses {
            match status {
                MutantStatus::Killed(_) => counts.killed += 1,
                MutantStatus::TimedOut => counts.timed_out += 1,
                MutantStatus::Unviable => counts.unviable += 1,
                MutantStatus::Uncovered => counts.uncovered += 1,
                MutantStatus::Survived => counts.survived += 1,
                MutantStatus::Pending
                | MutantStatus::Running
                | MutantStatus::Unconfirmed
                | MutantStatus::Unverified => {}
            }
        }
        counts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::verify::mutation::mutant::tests::build_mutant;

    fn build_mutants() -> [FileMutant; 3] {
        [build_mutant("a > 1", "True", 0), build_mutant("return 3", "pass", 0), build_mutant(">", ">=", 1)]
    }

    #[test]
    fn survivor_stops_its_line_until_the_complete_suite_kills_it() {
        let mutants = build_mutants();
        let mut queue = MutantQueue::new(&mutants);
        queue.set_status(0, MutantStatus::Unconfirmed);
        assert_eq!([queue.start_next(), queue.start_next()], [Some(1), None]);
        queue.set_status(0, MutantStatus::Killed(None));
        assert_eq!(queue.start_next(), Some(2));
    }

    #[test]
    fn unconfirmed_and_pending_mutants_count_as_not_run() {
        let mutants = build_mutants();
        let mut queue = MutantQueue::new(&mutants);
        queue.set_status(1, MutantStatus::Unconfirmed);
        assert_eq!(queue.count_mutants(), MutantCounts { not_run: 3, ..MutantCounts::default() });
        queue.set_status(0, MutantStatus::Survived);
        assert_eq!(queue.count_mutants(), MutantCounts { survived: 1, not_run: 1, ..MutantCounts::default() });
    }
}
