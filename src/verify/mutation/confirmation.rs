//! Confirms survivors: the tests must load the mutated file, and all tests of the command must pass.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use super::MutationContext;
use super::mutant::{FileMutant, Language, apply_mutants};
use super::queue::{MutantQueue, MutantStatus};
use super::worker::TestSession;
use crate::state::{CommandResult, MutationProblem};
use crate::verify::Result;
use crate::verify::runners::TestTarget;
use crate::verify::tree_runner::TreeRunner;

/// A syntax error in every supported language.
const SENTINEL: &str = "\n)(\n";
const MAX_OUTPUT_LINE_COUNT: usize = 12;

pub(super) fn build_baseline_problem(run: &CommandResult) -> MutationProblem {
    MutationProblem::BaselineFailed { output: run.get_output_tail(MAX_OUTPUT_LINE_COUNT) }
}

/// Runs all tests of the command on the head's version of the tests.
pub(super) struct SuiteRunner {
    session: TestSession,
    deadline: Instant,
    /// Whether all tests have passed in the temporary tree. Until then, a failure is not a kill.
    is_validated: bool,
    pub problem: Option<MutationProblem>,
}

impl SuiteRunner {
    pub(super) fn new(
        context: &MutationContext<'_>,
        tree_runner: &mut TreeRunner<'_>,
        language: Language,
        deadline: Instant,
    ) -> Result<Self> {
        Self::from_targets(tree_runner, &[], language, Duration::from_secs_f64(context.receipt.run.seconds), deadline)
    }

    /// Confirms survivors with only `targets`, in a new process. `duration` is an estimate for one run.
    pub(super) fn from_targets(
        tree_runner: &mut TreeRunner<'_>,
        targets: &[TestTarget],
        language: Language,
        duration: Duration,
        deadline: Instant,
    ) -> Result<Self> {
        let session = TestSession::new(tree_runner, targets, language, duration)?.with_final_results();
        Ok(Self { session, deadline, is_validated: false, problem: None })
    }

    pub(super) fn can_run(&self) -> bool {
        self.problem.is_none() && Instant::now() + self.session.duration <= self.deadline
    }

    /// Returns `None` if there is no time left, or if the tests also fail without `files`.
    fn run_files(
        &mut self,
        tree_runner: &mut TreeRunner<'_>,
        files: &[(&str, String)],
    ) -> Result<Option<MutantStatus>> {
        if !self.can_run() {
            return Ok(None);
        }
        let status = self.session.run_mutated(tree_runner, files, None)?;
        if status.is_detected() && !self.is_validated {
            let run = self.session.run_unmutated(tree_runner)?;
            if !run.has_passed_with_tests() {
                self.problem = Some(build_baseline_problem(&run));
                return Ok(None);
            }
            self.is_validated = true;
            // The first timeout came from an estimate.
            if status == MutantStatus::TimedOut {
                return self.run_files(tree_runner, files);
            }
        }
        self.is_validated |= status == MutantStatus::Survived;
        Ok(Some(status))
    }

    /// Runs the unconfirmed survivors of `queue`. They run together, and separately only if that fails.
    pub(super) fn confirm_survivors(
        &mut self,
        tree_runner: &mut TreeRunner<'_>,
        queue: &mut MutantQueue<'_>,
    ) -> Result<()> {
        let mut batches: Vec<Vec<usize>> = Vec::new();
        for index in queue.list_indices(&MutantStatus::Unconfirmed) {
            let overlaps = |other_index: &usize| queue.mutants[*other_index].overlaps(&queue.mutants[index]);
            match batches.iter_mut().find(|batch| !batch.iter().any(overlaps)) {
                Some(batch) => batch.push(index),
                None => batches.push(vec![index]),
            }
        }
        while let Some(mut batch) = batches.pop() {
            let mutants: Vec<&FileMutant> = batch.iter().map(|index| &queue.mutants[*index]).collect();
            let Some(status) = self.run_files(tree_runner, &apply_mutants(&mutants))? else { break };
            if status == MutantStatus::Survived || batch.len() == 1 {
                for index in batch {
                    queue.set_status(index, status.clone());
                }
            } else {
                batches.push(batch.split_off(batch.len() / 2));
                batches.push(batch);
            }
        }
        Ok(())
    }

    /// Runs a sentinel mutant for each file that has survivors and no other evidence of being loaded. If the tests pass,
    /// no mutant of that file has a result. `loaded_paths` caches the files that are known to be loaded.
    pub(super) fn find_unloaded_files(
        &mut self,
        tree_runner: &mut TreeRunner<'_>,
        queue: &mut MutantQueue<'_>,
        loaded_paths: &mut BTreeSet<String>,
    ) -> Result<Vec<MutationProblem>> {
        let mut problems = Vec::new();
        let mutants = queue.mutants;
        for (index, mutant) in mutants.iter().enumerate() {
            let is_survivor = matches!(queue.statuses[index], MutantStatus::Unconfirmed | MutantStatus::Survived);
            if !is_survivor || loaded_paths.contains(mutant.get_path()) {
                continue;
            }
            let files = [(mutant.get_path(), [mutant.source.text.as_str(), SENTINEL].concat())];
            let status = if self.can_run() { Some(self.session.run_mutated(tree_runner, &files, None)?) } else { None };
            if status.as_ref().is_some_and(|status| *status != MutantStatus::Survived) {
                loaded_paths.insert(mutant.get_path().to_owned());
                continue;
            }
            if status.is_some() {
                problems.push(MutationProblem::FileNotLoaded {
                    path: mutant.get_path().to_owned(),
                    line: mutant.mutant.line,
                });
            }
            for (other_index, other) in mutants.iter().enumerate() {
                if other.get_path() == mutant.get_path() && queue.statuses[other_index] != MutantStatus::Uncovered {
                    queue.set_status(other_index, MutantStatus::Unverified);
                }
            }
        }
        Ok(problems)
    }
}
