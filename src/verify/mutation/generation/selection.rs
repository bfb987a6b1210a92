//! Drops redundant candidates, and ranks the rest.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::candidates::Candidate;
use crate::state::MutationKind;

const MAX_MUTANTS_PER_LINE: usize = 3;

/// Returns the candidates that are worth a test run, ordered by rank, then by operator, then in source order.
pub(super) fn select_candidates(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    // The sort is stable, so an outer node precedes the nodes inside it.
    candidates.sort_by_key(|candidate| candidate.operator_index);
    remove_unneeded_fallbacks(&mut candidates);
    remove_candidates_that_skip_mutants(&mut candidates);
    let mut seen_kinds = HashSet::new();
    candidates.retain(|candidate| seen_kinds.insert((candidate.mutant.line, candidate.mutant.kind)));
    remove_subsumed_candidates(&mut candidates);

    let mut count_by_line: HashMap<usize, usize> = HashMap::new();
    for candidate in &mut candidates {
        let count = count_by_line.entry(candidate.mutant.line).or_default();
        candidate.mutant.rank = *count;
        *count += 1;
    }
    candidates.retain(|candidate| candidate.mutant.rank < MAX_MUTANTS_PER_LINE);
    candidates.sort_by_key(|candidate| candidate.mutant.rank);
    candidates
}

/// Keeps the first fallback candidate of each function that has no other candidate.
fn remove_unneeded_fallbacks(candidates: &mut Vec<Candidate>) {
    let mut mutated_functions: HashSet<_> = candidates
        .iter()
        .filter(|candidate| !candidate.operator.fallback)
        .map(|candidate| candidate.mutant.function_span.clone())
        .collect();
    candidates.retain(|candidate| {
        !candidate.operator.fallback || mutated_functions.insert(candidate.mutant.function_span.clone())
    });
}

/// Removes a candidate if the code that it skips has a mutant, because a test that kills that mutant runs that code.
fn remove_candidates_that_skip_mutants(candidates: &mut Vec<Candidate>) {
    // A `FailBranch` mutant shows only that a branch runs, so it makes no other mutant redundant.
    let checking_candidates = candidates.iter().filter(|candidate| candidate.mutant.kind != MutationKind::FailBranch);
    let mutant_offsets: BTreeSet<usize> = checking_candidates.map(|candidate| candidate.mutant.span.start).collect();
    let has_mutant = |span| mutant_offsets.range(span).next().is_some();
    candidates.retain(|candidate| !candidate.skipped_span.clone().is_some_and(has_mutant));
}

/// Removes each candidate that another mutant of the same node subsumes.
fn remove_subsumed_candidates(candidates: &mut Vec<Candidate>) {
    let mut subsumed = HashSet::new();
    for candidate in candidates.iter() {
        subsumed.extend(candidate.operator.subsumes.iter().map(|kind| (candidate.target_span.clone(), *kind)));
    }
    candidates.retain(|candidate| !subsumed.contains(&(candidate.target_span.clone(), candidate.mutant.kind)));
}
