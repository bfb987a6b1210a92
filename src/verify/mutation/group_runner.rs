//! Runs one group of mutants against its related tests, in parallel where that is safe, and confirms the survivors.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use super::MutationContext;
use super::confirmation::{SuiteRunner, build_baseline_problem};
use super::mutant::{FileMutant, Language, apply_mutants};
use super::queue::{MutantQueue, MutantStatus};
use super::related_tests::list_related_test_files;
use super::worker::{Baseline, TestSession};
use crate::state::MutationProblem;
use crate::util::sync::{join_thread, lock_mutex};
use crate::verify::Result;
use crate::verify::runners::TestTarget;
use crate::verify::tree_runner::TreeRunner;

/// Additional temporary trees are worth their setup if the mutants would otherwise take longer than this.
const MIN_PARALLEL_DURATION: Duration = Duration::from_secs(20);
const MAX_WORKER_COUNT: usize = 4;
/// The number of mutants whose duration decides whether the others run in parallel.
const SAMPLE_MUTANT_COUNT: usize = 3;

pub(super) struct GroupRunner<'a> {
    pub context: &'a MutationContext<'a>,
    pub language: Language,
    pub deadline: Instant,
    pub queue: Mutex<MutantQueue<'a>>,
}

impl GroupRunner<'_> {
    pub(super) fn run_group(&self, tree_runner: &mut TreeRunner<'_>) -> Result<Vec<MutationProblem>> {
        let mutants: Vec<&FileMutant> = lock_mutex(&self.queue).mutants.iter().collect();
        let mut test_paths = list_related_test_files(self.context, &mutants)?;
        let mut suite_runner = SuiteRunner::new(self.context, tree_runner, self.language, self.deadline)?;
        let mut loaded_paths = BTreeSet::new();
        let mut problems = Vec::new();
        while self.has_runnable_mutants() && Instant::now() < self.deadline {
            let targets: Vec<TestTarget> = test_paths.iter().cloned().map(TestTarget::File).collect();
            let mut session = match self.start_session(tree_runner, &targets)? {
                Baseline::Passed(session) => session,
                Baseline::Failed(run) => return Ok(vec![build_baseline_problem(&run)]),
                Baseline::Expired => break,
            };
            let has_last_run_passed = self.run_related_tests(tree_runner, &mut session, &targets)?;
            let mut queue = lock_mutex(&self.queue);
            // A run may leave files behind that fail every later run, which would look like a series of kills.
            if !has_last_run_passed {
                let run = session.run_unmutated(tree_runner)?;
                if !run.has_passed() {
                    for index in 0..queue.statuses.len() {
                        if queue.statuses[index].is_detected() {
                            queue.set_status(index, MutantStatus::Unverified);
                        }
                    }
                    return Ok(vec![build_baseline_problem(&run)]);
                }
            }
            drop(session);
            for (mutant, status) in mutants.iter().zip(&queue.statuses) {
                if status.is_detected() || *status == MutantStatus::Unviable {
                    loaded_paths.insert(mutant.get_path().to_owned());
                }
            }
            problems.extend(suite_runner.find_unloaded_files(tree_runner, &mut queue, &mut loaded_paths)?);
            suite_runner.confirm_survivors(tree_runner, &mut queue)?;
            // A test that killed a survivor is related to the remaining mutants too.
            for status in queue.statuses.iter().filter(|_| !targets.is_empty()) {
                if let MutantStatus::Killed(Some(test)) = status {
                    test_paths.extend(test.file.clone());
                }
            }
            if Instant::now() >= self.compute_mutant_deadline(&queue) {
                break;
            }
        }
        problems.extend(suite_runner.problem);
        Ok(problems)
    }

    fn has_runnable_mutants(&self) -> bool {
        lock_mutex(&self.queue).list_runnable_indices().next().is_some()
    }

    fn start_session(&self, tree_runner: &mut TreeRunner<'_>, targets: &[TestTarget]) -> Result<Baseline> {
        let suite_run = &self.context.receipt.run;
        let baseline = TestSession::start_session(tree_runner, targets, self.language, suite_run, self.deadline)?;
        if matches!(baseline, Baseline::Failed(_)) && tree_runner.include_changed_build_output()? {
            tree_runner.populate_tree(&self.context.plan.build_head_overlay()?)?;
            return self.start_session(tree_runner, targets);
        }
        Ok(baseline)
    }

    /// Once there is a survivor, the time of two runs of all tests is reserved for its confirmation.
    fn compute_mutant_deadline(&self, queue: &MutantQueue<'_>) -> Instant {
        let has_survivor =
            queue.statuses.iter().any(|status| matches!(status, MutantStatus::Unconfirmed | MutantStatus::Survived));
        let reserved_time = Duration::from_secs_f64(self.context.receipt.run.seconds * 2.0);
        let can_reserve = has_survivor && reserved_time < self.context.command.mutation_timeout;
        self.deadline.checked_sub(reserved_time).filter(|_| can_reserve).unwrap_or(self.deadline)
    }

    /// Runs every runnable mutant. Returns whether the last run in `tree_runner` passed.
    fn run_related_tests(
        &self,
        tree_runner: &mut TreeRunner<'_>,
        session: &mut TestSession,
        targets: &[TestTarget],
    ) -> Result<bool> {
        let start_time = Instant::now();
        let has_sample_passed = self.run_mutants(tree_runner, session, SAMPLE_MUTANT_COUNT, true)?;
        let remaining_count = lock_mutex(&self.queue).list_runnable_indices().count();
        let estimated_duration = start_time.elapsed().mul_f64(remaining_count as f64 / SAMPLE_MUTANT_COUNT as f64);
        let worker_count = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKER_COUNT);
        // A compiler already uses every core.
        let is_parallel =
            !self.language.is_compiled() && estimated_duration > MIN_PARALLEL_DURATION.max(session.duration * 4);
        let mut other_trees: Vec<TreeRunner<'_>> =
            (1..if is_parallel { worker_count } else { 1 }).map(|_| tree_runner.create_sibling()).collect();
        let other_sessions = self.start_parallel_sessions(tree_runner, session, &mut other_trees, targets)?;
        std::thread::scope(|scope| {
            let workers = other_trees.iter_mut().zip(other_sessions);
            let threads: Vec<_> = workers
                .map(|(tree, mut session)| scope.spawn(move || self.run_mutants(tree, &mut session, usize::MAX, true)))
                .collect();
            let has_passed = self.run_mutants(tree_runner, session, usize::MAX, has_sample_passed);
            for thread in threads {
                join_thread(thread)?;
            }
            has_passed
        })
    }

    /// The control for parallel runs: the unmutated tests run in every tree at once. Returns no session if any fails.
    fn start_parallel_sessions(
        &self,
        tree_runner: &TreeRunner<'_>,
        session: &mut TestSession,
        other_trees: &mut [TreeRunner<'_>],
        targets: &[TestTarget],
    ) -> Result<Vec<TestSession>> {
        if other_trees.is_empty() {
            return Ok(Vec::new());
        }
        for tree in other_trees.iter_mut() {
            tree.populate_tree(&self.context.plan.build_head_overlay()?)?;
        }
        std::thread::scope(|scope| {
            let threads: Vec<_> =
                other_trees.iter_mut().map(|tree| scope.spawn(|| self.start_session(tree, targets))).collect();
            let mut is_tolerated = session.run_unmutated(tree_runner)?.has_passed();
            let mut sessions = Vec::new();
            for thread in threads {
                match join_thread(thread)? {
                    Baseline::Passed(session) => sessions.push(*session),
                    Baseline::Failed(_) | Baseline::Expired => is_tolerated = false,
                }
            }
            Ok(if is_tolerated { sessions } else { Vec::new() })
        })
    }

    /// Runs up to `max_count` mutants. Returns whether the last one passed, or `has_passed` if none ran.
    fn run_mutants(
        &self,
        tree_runner: &mut TreeRunner<'_>,
        session: &mut TestSession,
        max_count: usize,
        mut has_passed: bool,
    ) -> Result<bool> {
        for _ in 0..max_count {
            let mut queue = lock_mutex(&self.queue);
            let has_time = Instant::now() < self.compute_mutant_deadline(&queue);
            let Some(index) = has_time.then(|| queue.start_next()).flatten() else { break };
            let mutant = &queue.mutants[index];
            let pending_count = queue.list_indices(&MutantStatus::Pending).len();
            self.context
                .listener
                .report_mutation_progress(queue.mutants.len() - pending_count - 1, queue.mutants.len());
            drop(queue);
            let status = session.run_mutated(tree_runner, &apply_mutants(&[mutant]), Some(mutant))?;
            has_passed = matches!(status, MutantStatus::Unconfirmed | MutantStatus::Survived);
            lock_mutex(&self.queue).set_status(index, status);
        }
        Ok(has_passed)
    }
}
