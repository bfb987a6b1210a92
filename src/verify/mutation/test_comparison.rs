//! Runs the base's and the head's versions of the edited tests on the same mutants, to find the kills that an edit loses.

use std::collections::BTreeSet;
use std::time::Instant;

use super::MutationContext;
use super::confirmation::{SuiteRunner, build_baseline_problem};
use super::exercised_code::list_exercised_mutants;
use super::mutant::{FileMutant, Language, apply_mutants};
use super::queue::{MutantQueue, MutantStatus};
use super::worker::{Baseline, TestSession};
use crate::state::{LostKill, MutationResult, TestComparison, TestResult};
use crate::verify::Result;
use crate::verify::proof::{EditedTestFile, split_words};
use crate::verify::runners::TestTarget;
use crate::verify::tree_runner::TreeRunner;

/// A mutant that the base's version of the edited tests detects.
struct BaseKill {
    mutant: FileMutant,
    test: Option<Box<TestResult>>,
}

pub(super) fn compare_test_versions(
    context: &MutationContext<'_>,
    tree_runner: &mut TreeRunner<'_>,
    deadline: Instant,
    result: &mut MutationResult,
) -> Result<()> {
    let edited_files = context.plan.list_edited_tests()?;
    let get_language = |file: &EditedTestFile| Language::from_path(&file.base_source.path);
    let languages: BTreeSet<Language> = edited_files.iter().filter_map(get_language).collect();
    for language in languages {
        let files: Vec<&EditedTestFile> =
            edited_files.iter().filter(|file| get_language(file) == Some(language)).collect();
        ComparisonRunner { context, language, files, deadline }.compare_files(tree_runner, result)?;
    }
    Ok(())
}

struct ComparisonRunner<'a> {
    context: &'a MutationContext<'a>,
    language: Language,
    files: Vec<&'a EditedTestFile>,
    deadline: Instant,
}

impl ComparisonRunner<'_> {
    fn compare_files(&self, tree_runner: &mut TreeRunner<'_>, result: &mut MutationResult) -> Result<()> {
        let sources: Vec<_> = self.files.iter().map(|file| &*file.base_source).collect();
        let renames = self.context.receipt.proof.as_ref().map(|proof| proof.renames.clone()).unwrap_or_default();
        let words = self.files.iter().flat_map(|file| &file.base_texts).flat_map(|text| split_words(text));
        let names: BTreeSet<&str> = words.map(|word| renames.get(word).map_or(word, String::as_str)).collect();
        let mutants = list_exercised_mutants(self.context, self.language, &sources, &names)?;
        if mutants.is_empty() {
            return Ok(());
        }
        tree_runner.populate_tree(&self.context.plan.build_base_tests_overlay(&renames)?)?;
        let mut comparison = TestComparison::default();
        let Some(base_kills) = self.find_base_kills(tree_runner, mutants, &mut comparison)? else { return Ok(()) };

        let killed_mutants: Vec<FileMutant> = base_kills.iter().map(|kill| kill.mutant.clone()).collect();
        let mut queue = MutantQueue::new(&killed_mutants);
        let mut is_equivalent = false;
        if !killed_mutants.is_empty() {
            tree_runner.populate_tree(&self.context.plan.build_head_overlay()?)?;
            is_equivalent = self.run_head_tests(tree_runner, &mut queue, result)?;
        }
        comparison.not_run_count += queue.list_unchecked_indices().len();
        for index in queue.list_indices(&MutantStatus::Survived) {
            comparison.lost_kills.push(self.build_lost_kill(&base_kills[index]));
        }
        if is_equivalent && comparison.not_run_count == 0 && self.context.plan.keeps_expected_values()? {
            let equivalent_files = self.files.iter().filter(|file| has_kill_for_each_test(file, &base_kills));
            comparison.equivalent_paths.extend(equivalent_files.flat_map(|file| file.list_paths()));
        }
        result.test_comparison.get_or_insert_default().append(comparison);
        Ok(())
    }

    /// Returns the edited tests of one version, or no target if an edit can affect any test.
    fn list_targets(&self, get_targets: impl Fn(&EditedTestFile) -> &[TestTarget]) -> Vec<TestTarget> {
        if self.files.iter().any(|file| file.base_targets.is_empty()) {
            return Vec::new();
        }
        self.files.iter().flat_map(|file| get_targets(file)).cloned().collect()
    }

    /// Returns `None` if the base's tests fail without a mutant.
    fn find_base_kills(
        &self,
        tree_runner: &mut TreeRunner<'_>,
        mutants: Vec<FileMutant>,
        comparison: &mut TestComparison,
    ) -> Result<Option<Vec<BaseKill>>> {
        let targets = self.list_targets(|file| &file.base_targets);
        // The head's version needs as much time again.
        let deadline = Instant::now() + self.deadline.saturating_duration_since(Instant::now()) / 2;
        comparison.mutant_count = mutants.len();
        comparison.not_run_count = mutants.len();
        let mut session = match TestSession::start_session(
            tree_runner,
            &targets,
            self.language,
            &self.context.receipt.run,
            deadline,
        )? {
            Baseline::Passed(session) => session,
            Baseline::Failed(_) => return Ok(None),
            Baseline::Expired => return Ok(Some(Vec::new())),
        };
        let mut kills = Vec::new();
        for (index, mutant) in mutants.into_iter().enumerate().take_while(|_| Instant::now() < deadline) {
            self.context.listener.report_mutation_progress(index, comparison.mutant_count * 2);
            let mut files = apply_mutants(&[&mutant]);
            for (path, text) in &mut files {
                self.context.plan.restore_base_inline_tests(path, text)?;
            }
            let status = session.run_mutated(tree_runner, &files, Some(&mutant))?;
            comparison.not_run_count -= 1;
            // A timeout depends on the machine's load, so it cannot show that an edit lost anything.
            if let MutantStatus::Killed(test) = status {
                kills.push(BaseKill { mutant, test });
            }
        }
        let is_tree_intact = kills.is_empty() || session.run_unmutated(tree_runner)?.has_passed();
        Ok(is_tree_intact.then_some(kills))
    }

    /// Returns whether the edited and added tests alone detect every mutant of `queue`.
    fn run_head_tests(
        &self,
        tree_runner: &mut TreeRunner<'_>,
        queue: &mut MutantQueue<'_>,
        result: &mut MutationResult,
    ) -> Result<bool> {
        let mut targets = self.list_targets(|file| &file.head_targets);
        if self.files.iter().all(|file| !file.base_targets.is_empty()) {
            let added_paths = self
                .context
                .plan
                .list_added_test_paths()
                .filter(|path| Language::from_path(path) == Some(self.language));
            targets.extend(added_paths.map(|path| TestTarget::File(path.to_owned())));
        }
        let suite_run = &self.context.receipt.run;
        let mut session =
            match TestSession::start_session(tree_runner, &targets, self.language, suite_run, self.deadline)? {
                Baseline::Passed(session) => session,
                Baseline::Failed(run) => {
                    result.problems.push(build_baseline_problem(&run));
                    return Ok(false);
                }
                Baseline::Expired => return Ok(false),
            };
        let mutants = queue.mutants;
        while Instant::now() < self.deadline
            && let Some(index) = queue.start_next()
        {
            self.context.listener.report_mutation_progress(mutants.len() + index, mutants.len() * 2);
            let status = session.run_mutated(tree_runner, &apply_mutants(&[&mutants[index]]), Some(&mutants[index]))?;
            queue.set_status(index, status);
        }
        // Kills by tests that the change does not edit say nothing about the edited ones.
        let is_equivalent = queue.statuses.iter().all(MutantStatus::is_detected)
            && !session.has_unselected_tests
            && session.run_unmutated(tree_runner)?.has_passed();
        // A removed test may have been redundant, so then any other test can replace its kills.
        let removes_tests = self.files.iter().any(|file| file.removes_tests);
        let compares_edited_tests = !removes_tests && !session.has_unselected_tests && session.has_reported_targets;
        let duration = session.duration;
        drop(session);
        let mut suite_runner = if compares_edited_tests {
            SuiteRunner::from_targets(tree_runner, &targets, self.language, duration, self.deadline)?
        } else {
            SuiteRunner::new(self.context, tree_runner, self.language, self.deadline)?
        };
        suite_runner.confirm_survivors(tree_runner, queue)?;
        // These mutants were skipped for a survivor that other tests then killed.
        while queue.list_indices(&MutantStatus::Survived).is_empty()
            && suite_runner.can_run()
            && queue.list_runnable_indices().next().is_some()
        {
            for index in queue.list_runnable_indices().collect::<Vec<_>>() {
                queue.set_status(index, MutantStatus::Unconfirmed);
            }
            suite_runner.confirm_survivors(tree_runner, queue)?;
        }
        result.problems.extend(suite_runner.problem);
        Ok(is_equivalent)
    }

    fn build_lost_kill(&self, kill: &BaseKill) -> LostKill {
        let test_path = kill.test.as_ref().and_then(|test| test.file.as_deref());
        let file =
            self.files.iter().find(|file| Some(file.base_source.path.as_str()) == test_path).unwrap_or(&self.files[0]);
        let test_line = file.head_targets.iter().find_map(|target| match target {
            TestTarget::Declared(test) if kill.test.as_ref().is_some_and(|result| target.matches_result(result)) => {
                Some(test.line)
            }
            _ => None,
        });
        LostKill {
            mutant: kill.mutant.to_survivor(),
            test: kill.test.as_ref().map(|test| test.id.clone()),
            test_path: file.head_path.clone().unwrap_or_else(|| file.base_source.path.clone()),
            test_line,
        }
    }
}

/// Whether each edited test of `file` names a function that has a killed mutant, or is the reported killer of one.
fn has_kill_for_each_test(file: &EditedTestFile, kills: &[BaseKill]) -> bool {
    let function_names: BTreeSet<&str> =
        kills.iter().filter_map(|kill| kill.mutant.mutant.function.rsplit(['.', ':']).next()).collect();
    let has_kill = |(target, text): (&TestTarget, &String)| {
        kills.iter().filter_map(|kill| kill.test.as_deref()).any(|test| target.matches_result(test))
            || split_words(text).any(|word| function_names.contains(word))
    };
    !file.base_targets.is_empty() && file.base_targets.iter().zip(&file.base_texts).all(has_kill)
}
