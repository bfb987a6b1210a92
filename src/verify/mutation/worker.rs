//! Runs a selection of tests on mutated files in one temporary tree.

use std::time::{Duration, Instant};

use super::mutant::{FileMutant, Language};
use super::queue::MutantStatus;
use super::warm::WarmRunner;
use crate::config::VerifyCommand;
use crate::process::Termination;
use crate::state::{CommandResult, TestStatus};
use crate::verify::Result;
use crate::verify::execute::CommandRun;
use crate::verify::runners::{SelectionRequest, TestTarget, select_tests};
use crate::verify::tree_runner::{TreeCommand, TreeRunner};

const TIMEOUT_FACTOR: f64 = 1.5;
const TIMEOUT_MARGIN: Duration = Duration::from_secs(3);
/// The unmutated run may have used a build cache that no mutant can use.
const COMPILATION_MARGIN: Duration = Duration::from_secs(20);
/// Limits each process to 4 GiB of data, so that a mutant that allocates without bound fails.
const MEMORY_LIMIT_PREFIX: &str = if cfg!(unix) { "ulimit -d 4194304 2>/dev/null; " } else { "" };

/// The path and the content of each file that differs from the populated tree.
pub(super) type MutatedFiles<'a> = [(&'a str, String)];

/// A command that runs some or all tests, and stops at the first failure.
pub(super) struct TestSession {
    tree_command: TreeCommand,
    warm_runner: Option<WarmRunner>,
    language: Language,
    is_selection: bool,
    /// The duration of a run without mutants.
    pub duration: Duration,
    /// Whether a pass needs no confirmation.
    has_all_tests: bool,
    /// Whether the session runs all tests, instead of only the requested ones.
    pub has_unselected_tests: bool,
    /// Whether the unmutated run reported a result for every target.
    pub has_reported_targets: bool,
}

pub(super) enum Baseline {
    Passed(Box<TestSession>),
    Failed(Box<CommandResult>),
    /// The deadline expired during the run.
    Expired,
}

impl TestSession {
    /// Selects `targets`, or all tests if `targets` is empty. It runs nothing, so `duration` is an estimate.
    pub(super) fn new(
        tree_runner: &mut TreeRunner<'_>,
        targets: &[TestTarget],
        language: Language,
        duration: Duration,
    ) -> Result<Self> {
        let mut tree_command = tree_runner.prepare_command()?;
        let request = SelectionRequest {
            command: &tree_command.command,
            root: &tree_command.root,
            targets,
            stop_at_first_failure: true,
        };
        let selection = select_tests(&request);
        let is_selection = selection.is_some();
        if let Some(selection) = selection {
            tree_command.command = VerifyCommand { run: selection.script, results: None, ..tree_command.command };
            tree_command.env.extend(selection.env);
            tree_command.runner = Some(selection.runner);
        }
        tree_command.command.run.insert_str(0, MEMORY_LIMIT_PREFIX);
        let has_all_tests = targets.is_empty() || !is_selection;
        Ok(Self {
            tree_command,
            warm_runner: None,
            language,
            is_selection,
            duration,
            has_all_tests,
            has_unselected_tests: has_all_tests,
            has_reported_targets: false,
        })
    }

    /// Makes a pass of the selected tests final, so that it needs no confirmation.
    pub(super) fn with_final_results(self) -> Self {
        Self { has_all_tests: true, ..self }
    }

    /// Runs `targets` without a mutant. If that selection does not work, it falls back to all tests.
    pub(super) fn start_session(
        tree_runner: &mut TreeRunner<'_>,
        targets: &[TestTarget],
        language: Language,
        suite_run: &CommandResult,
        deadline: Instant,
    ) -> Result<Baseline> {
        let mut session = Self::new(tree_runner, targets, language, Duration::ZERO)?;
        let command_run = session.tree_command.to_command_run(tree_runner.get_head());
        if let Some(runner) = session.tree_command.runner {
            session.warm_runner =
                WarmRunner::start_runner(runner, &command_run, &tree_runner.prepare_scratch_directory()?)?;
        }
        let get_remaining_time = || deadline.saturating_duration_since(Instant::now());
        let mut run = session.run_tests(tree_runner, None, get_remaining_time())?;
        if !run.has_passed() && run.termination != Termination::Timeout && session.warm_runner.take().is_some() {
            run = session.run_tests(tree_runner, None, get_remaining_time())?;
        }
        if run.termination == Termination::Timeout {
            return Ok(Baseline::Expired);
        }
        // An empty selection would make every mutant look like a survivor.
        if !run.has_passed_with_tests() || session.is_selection && run.tests.is_none() {
            if session.has_all_tests {
                return Ok(Baseline::Failed(Box::new(run)));
            }
            return Self::start_session(tree_runner, &[], language, suite_run, deadline);
        }
        let count_executed = |run: &CommandResult| run.tests.as_ref().map(|tests| tests.count_executed());
        let has_suite_count = count_executed(suite_run).is_some() && count_executed(&run) == count_executed(suite_run);
        // A warm runner skips the tests that it believes cannot reach the mutant.
        session.has_all_tests = (session.has_all_tests || has_suite_count) && session.warm_runner.is_none();
        session.duration = Duration::from_secs_f64(run.seconds);
        let results = run.tests.as_ref().map_or(&[][..], |tests| &tests.results);
        session.has_reported_targets = targets.iter().all(|target| {
            matches!(target, TestTarget::File(_)) || results.iter().any(|result| target.matches_result(result))
        });
        Ok(Baseline::Passed(Box::new(session)))
    }

    fn run_tests(
        &mut self,
        tree_runner: &TreeRunner<'_>,
        mutated_line: Option<(&str, usize)>,
        timeout: Duration,
    ) -> Result<CommandResult> {
        self.tree_command.command.timeout = timeout;
        let command_run: CommandRun<'_> = self.tree_command.to_command_run(tree_runner.get_head());
        if let Some(warm_runner) = &mut self.warm_runner {
            match warm_runner.run_tests(&command_run, mutated_line, timeout)? {
                Some(run) => return Ok(run),
                None => self.warm_runner = None,
            }
        }
        Ok(command_run.execute_command(&())?)
    }

    fn compute_timeout(&self) -> Duration {
        let margin = if self.language.is_compiled() { COMPILATION_MARGIN } else { TIMEOUT_MARGIN };
        self.duration.mul_f64(TIMEOUT_FACTOR) + margin
    }

    /// Runs the tests without a mutant, to check that earlier runs have not broken the tree.
    pub(super) fn run_unmutated(&mut self, tree_runner: &TreeRunner<'_>) -> Result<CommandResult> {
        let run = self.run_tests(tree_runner, None, self.compute_timeout() * 2)?;
        self.duration = self.duration.max(Duration::from_secs_f64(run.seconds));
        Ok(run)
    }

    /// Runs the tests on `files`, and restores them. `mutant` is the only mutant in `files`, if there is just one.
    pub(super) fn run_mutated(
        &mut self,
        tree_runner: &mut TreeRunner<'_>,
        files: &MutatedFiles<'_>,
        mutant: Option<&FileMutant>,
    ) -> Result<MutantStatus> {
        let mut originals = Vec::new();
        for (path, text) in files {
            originals.push((*path, tree_runner.swap_file(path, text.as_bytes())?));
        }
        let run = match mutant {
            Some(mutant) => {
                self.run_tests(tree_runner, Some((mutant.get_path(), mutant.mutant.line)), self.compute_timeout())?
            }
            None => {
                self.tree_command.command.timeout = self.compute_timeout();
                self.tree_command.to_command_run(tree_runner.get_head()).execute_command(&())?
            }
        };
        for (path, bytes) in originals {
            tree_runner.swap_file(path, &bytes)?;
        }
        Ok(self.classify_run(&run))
    }

    fn classify_run(&self, run: &CommandResult) -> MutantStatus {
        if run.termination == Termination::Timeout {
            return MutantStatus::TimedOut;
        }
        if run.has_passed() {
            return if self.has_all_tests { MutantStatus::Survived } else { MutantStatus::Unconfirmed };
        }
        if let Some(failure) = run.list_failed_results().find(|result| result.status == TestStatus::Failed) {
            return MutantStatus::Killed(Some(Box::new(failure.clone())));
        }
        if is_build_failure(run) { MutantStatus::Unviable } else { MutantStatus::Killed(None) }
    }
}

/// Whether `run` failed in a compiler or parser. An exception at import time or a crash is a detected fault instead.
fn is_build_failure(run: &CommandResult) -> bool {
    const MARKERS: &[&str] = &[
        "error: could not compile",
        "[build failed]",
        "[setup failed]",
        "COMPILATION ERROR",
        "Compilation failed",
        "error TS",
        "SyntaxError",
        "IndentationError",
        "Transform failed",
    ];
    MARKERS.iter().any(|marker| run.output.contains(marker))
}
