//! Recognizes arid code: code such as logging, whose mutants no test is expected to detect.

use super::rules::MutationRules;
use crate::syntax::SyntaxNode;

/// Whether `node` matches an arid rule, or is a compound whose parts are all arid.
pub(super) fn is_arid(rules: &MutationRules, node: &SyntaxNode<'_>) -> bool {
    if node.is_extra() || rules.arid.values().any(|rule| node.matches(rule)) {
        return true;
    }
    match rules.compounds.get(&*node.kind()) {
        None => false,
        Some(fields) if fields.is_empty() => node.named_children().all(|child| is_arid(rules, &child)),
        Some(fields) => fields.iter().all(|field| node.field_children(field).all(|child| is_arid(rules, &child))),
    }
}
