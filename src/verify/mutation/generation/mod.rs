//! Generates mutants with the operators in `rules/mutation/`.

mod arid;
mod candidates;
mod functions;
mod rules;
mod selection;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

pub use self::functions::list_functions;
use self::rules::MutationRules;
use crate::state::MutationKind;
use crate::syntax::SourceFile;

#[derive(Clone, Debug)]
pub struct Mutant {
    pub span: Range<usize>,
    /// The text that replaces `span`. It has the same number of lines.
    pub replacement: String,
    /// The replacement as a finding shows it.
    pub display_replacement: String,
    /// The first changed line on which `span` has code.
    pub line: usize,
    /// The qualified name of the enclosing function. It is empty at module level.
    pub function: String,
    /// The span of the enclosing function, or of the whole file at module level.
    pub function_span: Range<usize>,
    pub kind: MutationKind,
    /// 0 for the most valuable mutant of its line.
    pub rank: usize,
}

pub struct FunctionSpan {
    pub name: String,
    pub span: Range<usize>,
}

/// Returns the mutants of the 1-based `lines`, most valuable first. The result is empty if the language has no
/// operators, or if the syntax tree is too deep.
pub fn generate_mutants(source: &SourceFile, lines: &BTreeSet<usize>) -> Vec<Mutant> {
    let Some(rules) = MutationRules::from_source(source) else { return Vec::new() };
    let candidates = candidates::collect_candidates(rules, source, lines);
    selection::select_candidates(candidates).into_iter().map(|candidate| candidate.mutant).collect()
}
