//! Finds the named functions of a file.

use std::ops::Range;

use ast_grep_config::Rule;
use ast_grep_core::matcher::MatcherExt;

use super::FunctionSpan;
use super::rules::MutationRules;
use crate::syntax::{SourceFile, SyntaxNode};

/// Lists the named functions and methods outside inline tests, in source order.
pub fn list_functions(source: &SourceFile) -> Vec<FunctionSpan> {
    let Some(rules) = MutationRules::from_source(source) else { return Vec::new() };
    let Some(tree) = source.get_depth_limited_tree() else { return Vec::new() };
    let mut functions = Vec::new();
    let mut stack = vec![tree.root()];
    while let Some(node) = stack.pop() {
        if node.matches(&rules.test_code) {
            continue;
        }
        if let Some(name) = capture_name(&rules.named_function, &node) {
            functions.push(FunctionSpan { name, span: node.range() });
        }
        stack.extend(node.named_children());
    }
    functions.sort_by_key(|function| function.span.start);
    functions
}

/// Returns the qualified name and the span of the innermost named function that contains `node`.
pub(super) fn find_enclosing_function(rules: &MutationRules, node: &SyntaxNode<'_>) -> Option<(String, Range<usize>)> {
    let function = node.ancestors().find(|ancestor| ancestor.matches(&rules.named_function))?;
    let mut names = Vec::new();
    for scope in std::iter::once(function.clone()).chain(function.ancestors()) {
        names.extend(capture_name(&rules.named_function, &scope));
        names.extend(capture_name(&rules.named_scope, &scope));
    }
    names.reverse();
    Some((names.join(&rules.name_separator), function.range()))
}

fn capture_name(rule: &Rule, node: &SyntaxNode<'_>) -> Option<String> {
    let found = rule.match_node(node.clone())?;
    Some(found.get_env().get_match("NAME")?.text().trim_matches(['"', '\'']).to_owned())
}
