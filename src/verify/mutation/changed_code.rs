//! Runs the mutants of the changed code.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Instant;

use super::MutationContext;
use super::generation::generate_mutants;
use super::group_runner::GroupRunner;
use super::kill_cache::KillCache;
use super::mutant::{FileMutant, Language};
use super::queue::{MutantQueue, MutantStatus};
use super::related_tests::has_tests_in_language;
use crate::analysis::changed_code::find_changed_code;
use crate::state::{MutationKind, MutationResult};
use crate::util::sync::lock_mutex;
use crate::verify::Result;
use crate::verify::tree_runner::TreeRunner;

pub(super) fn mutate_changed_code(
    context: &MutationContext<'_>,
    tree_runner: &mut TreeRunner<'_>,
    deadline: Instant,
    result: &mut MutationResult,
) -> Result<()> {
    let mutants = list_mutants(context)?;
    if mutants.is_empty() {
        return Ok(());
    }
    let mut cache = KillCache::new(context)?;
    let groups: Vec<&[FileMutant]> = mutants.chunk_by(|left, right| left.get_group() == right.get_group()).collect();
    let mut remaining_count = mutants.len();
    tree_runner.populate_tree(&context.plan.build_head_overlay()?)?;
    for group in groups {
        // Each group gets a share of the remaining time, so that one slow package cannot use all of it.
        let share = (2.0 * group.len() as f64 / remaining_count as f64).min(1.0);
        let deadline = Instant::now() + deadline.saturating_duration_since(Instant::now()).mul_f64(share);
        remaining_count -= group.len();
        let mut queue = MutantQueue::new(group);
        for (index, kill) in cache.find_valid_kills(group)? {
            queue.set_status(index, MutantStatus::Killed(None));
            result.cached_kills.push(kill);
        }
        mark_uncovered_mutants(context, &mut queue);
        let runner = GroupRunner { context, language: group[0].language, deadline, queue: Mutex::new(queue) };
        result.problems.extend(runner.run_group(tree_runner)?);
        add_group_results(&lock_mutex(&runner.queue), &mut cache, result)?;
    }
    Ok(())
}

/// Returns the mutants by group. Within a group, every line's most valuable mutant precedes the other mutants.
fn list_mutants(context: &MutationContext<'_>) -> Result<Vec<FileMutant>> {
    let job = context.job;
    let is_source = job.build_source_filter();
    let is_selected = |path: &str| {
        Language::from_path(path).is_some()
            && is_source(path)
            && !job.belongs_to_other_command(path, |command| command.mutate)
    };
    let mut mutants = Vec::new();
    for changed_source in find_changed_code(job.change, job.sources, &is_selected)? {
        let source = changed_source.source;
        let Some(language) = Language::from_path(&source.path) else { continue };
        let file_mutants = generate_mutants(&source, &changed_source.lines).into_iter();
        mutants.extend(file_mutants.map(|mutant| FileMutant { source: source.clone(), language, mutant }));
    }
    for language in mutants.iter().map(|mutant| mutant.language).collect::<BTreeSet<_>>() {
        if !has_tests_in_language(context, language)? {
            mutants.retain(|mutant| mutant.language != language);
        }
    }
    mutants.sort_by(|left, right| (left.get_group(), left.mutant.rank).cmp(&(right.get_group(), right.mutant.rank)));
    Ok(mutants)
}

fn mark_uncovered_mutants(context: &MutationContext<'_>, queue: &mut MutantQueue<'_>) {
    let Some(coverage) = &context.receipt.coverage else { return };
    for (index, mutant) in queue.mutants.iter().enumerate() {
        // A condition that guards an uncovered branch survives for the reason that coverage already reports.
        let is_guard = mutant.mutant.kind == MutationKind::ForceFalse;
        let last_line = mutant.mutant.line + mutant.source.text[mutant.mutant.span.clone()].matches('\n').count();
        if coverage.is_line_uncovered(mutant.get_path(), mutant.mutant.line)
            || is_guard && coverage.is_line_uncovered(mutant.get_path(), last_line + 1)
        {
            queue.set_status(index, MutantStatus::Uncovered);
        }
    }
}

fn add_group_results(queue: &MutantQueue<'_>, cache: &mut KillCache<'_>, result: &mut MutationResult) -> Result<()> {
    result.counts.add_counts(queue.count_mutants());
    for (mutant, status) in queue.mutants.iter().zip(&queue.statuses) {
        match status {
            MutantStatus::Survived => result.survivors.push(mutant.to_survivor()),
            MutantStatus::Killed(Some(test)) => result.cached_kills.extend(cache.build_kill(mutant, test)?),
            _ => {}
        }
    }
    let unchecked_mutants = queue.list_unchecked_indices().into_iter().map(|index| &queue.mutants[index]);
    let lines: BTreeSet<(&str, usize)> =
        unchecked_mutants.map(|mutant| (mutant.get_path(), mutant.mutant.line)).collect();
    result.unchecked_lines.extend(lines.into_iter().map(|(path, line)| format!("{path}:{line}")));
    Ok(())
}
