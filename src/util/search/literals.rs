//! Extracts a set of literals such that every match of a regex contains at least one of them.

use std::collections::BTreeSet;

use regex_syntax::hir::{Class, Hir, HirKind};

type LiteralSet = BTreeSet<Vec<u8>>;

const MAX_CLASS_SIZE: usize = 4;
const MAX_PRODUCT_SIZE: usize = 16;
const MAX_ALTERNATIVE_COUNT: usize = 256;
/// Shorter literals are too common to be a useful prefilter.
const MIN_LITERAL_BYTES: usize = 3;

/// Returns the required literals of `hir`, or none if there are no useful ones. With `folds_case`, they are in ASCII
/// lower case and must be matched case-insensitively.
pub fn extract_required_literals(hir: &Hir, folds_case: bool) -> Vec<Vec<u8>> {
    let literal_set = LiteralExtractor { folds_case }
        .extract_required(hir)
        .filter(|set| get_min_length(set) >= MIN_LITERAL_BYTES)
        .unwrap_or_default();
    // A literal that has another as its prefix is redundant, and sorts directly after it.
    let mut literals: Vec<_> = literal_set.into_iter().collect();
    literals.dedup_by(|extended, shorter| extended.starts_with(shorter));
    literals
}

fn get_min_length(set: &LiteralSet) -> usize {
    set.iter().map(Vec::len).min().unwrap_or(0)
}

fn build_empty_string_set() -> LiteralSet {
    LiteralSet::from([Vec::new()])
}

fn compute_product(left: &LiteralSet, right: &LiteralSet) -> Option<LiteralSet> {
    (left.len() * right.len() <= MAX_PRODUCT_SIZE)
        .then(|| left.iter().flat_map(|start| right.iter().map(move |end| [&start[..], end].concat())).collect())
}

struct LiteralExtractor {
    folds_case: bool,
}

impl LiteralExtractor {
    fn normalize_case(&self, bytes: &[u8]) -> Vec<u8> {
        if self.folds_case { bytes.to_ascii_lowercase() } else { bytes.to_vec() }
    }

    /// Returns every string that `hir` can match, or `None` if there are too many.
    fn enumerate_matches(&self, hir: &Hir) -> Option<LiteralSet> {
        match hir.kind() {
            HirKind::Empty | HirKind::Look(_) => Some(build_empty_string_set()),
            HirKind::Literal(literal) => Some(LiteralSet::from([self.normalize_case(&literal.0)])),
            HirKind::Class(class) => {
                let members: Vec<Vec<u8>> = match class {
                    Class::Unicode(class) => {
                        let chars = class.iter().flat_map(|range| range.start()..=range.end());
                        chars.take(MAX_CLASS_SIZE + 1).map(|character| character.to_string().into_bytes()).collect()
                    }
                    Class::Bytes(class) => {
                        let bytes = class.iter().flat_map(|range| range.start()..=range.end());
                        bytes.take(MAX_CLASS_SIZE + 1).map(|byte| vec![byte]).collect()
                    }
                };
                (members.len() <= MAX_CLASS_SIZE)
                    .then(|| members.iter().map(|member| self.normalize_case(member)).collect())
            }
            HirKind::Capture(group) => self.enumerate_matches(&group.sub),
            HirKind::Repetition(repeat) if repeat.max == Some(1) => {
                Some(self.enumerate_matches(&repeat.sub)?.into_iter().chain((repeat.min == 0).then(Vec::new)).collect())
            }
            HirKind::Repetition(_) => None,
            HirKind::Concat(parts) => parts.iter().try_fold(build_empty_string_set(), |literals, part| {
                compute_product(&literals, &self.enumerate_matches(part)?)
            }),
            HirKind::Alternation(parts) => compute_union(parts.iter().map(|part| self.enumerate_matches(part))),
        }
    }

    fn extract_required(&self, hir: &Hir) -> Option<LiteralSet> {
        match hir.kind() {
            HirKind::Capture(group) => self.extract_required(&group.sub),
            HirKind::Repetition(repeat) => self.extract_required(&repeat.sub).filter(|_| repeat.min > 0),
            HirKind::Alternation(parts) => compute_union(parts.iter().map(|part| self.extract_required(part))),
            HirKind::Concat(parts) => {
                let mut candidates = Vec::new();
                let mut current_literals = build_empty_string_set();
                for part in parts {
                    let exact = self.enumerate_matches(part);
                    match exact.as_ref().and_then(|next| compute_product(&current_literals, next)) {
                        Some(extended) => current_literals = extended,
                        None => {
                            if let Some(literals) = self.extract_required(part) {
                                candidates.push(literals);
                            }
                            candidates.push(std::mem::replace(
                                &mut current_literals,
                                exact.unwrap_or_else(build_empty_string_set),
                            ));
                        }
                    }
                }
                candidates.push(current_literals);
                candidates.into_iter().max_by_key(|set| (get_min_length(set).min(8), std::cmp::Reverse(set.len())))
            }
            _ => self.enumerate_matches(hir),
        }
    }
}

fn compute_union(sets: impl Iterator<Item = Option<LiteralSet>>) -> Option<LiteralSet> {
    let literals: LiteralSet = sets.collect::<Option<Vec<_>>>()?.into_iter().flatten().collect();
    (literals.len() <= MAX_ALTERNATIVE_COUNT).then_some(literals)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn extract_literals(regex: &str) -> Vec<String> {
        let literals = extract_required_literals(&regex_syntax::parse(regex).unwrap(), true);
        literals.into_iter().map(|literal| String::from_utf8(literal).unwrap()).collect()
    }

    #[test]
    fn each_alternative_contributes_a_literal() {
        assert_eq!(extract_literals(r"(TODO|FIXME)\s+\w"), ["fixme", "todo"]);
    }

    #[test]
    fn optional_or_short_literal_is_not_required() {
        assert!(extract_literals(r"(token)*\d+").is_empty());
        assert!(extract_literals("token|id").is_empty());
    }
}
