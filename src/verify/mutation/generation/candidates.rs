//! Applies every operator to the changed code of a file.

use std::collections::BTreeSet;
use std::ops::{Range, RangeInclusive};

use ast_grep_core::matcher::MatcherExt;

use super::Mutant;
use super::arid::is_arid;
use super::functions::find_enclosing_function;
use super::rules::{Edit, MutationRules, OperatorDefinition};
use crate::syntax::{SourceFile, SyntaxNode};
use crate::util::text::collapse_whitespace;

pub(super) struct Candidate {
    pub mutant: Mutant,
    pub operator: &'static OperatorDefinition,
    /// The index of `operator` in the rules. A lower index is more valuable.
    pub operator_index: usize,
    /// The span of the mutated node. The mutant's own span may be only one token of it.
    pub target_span: Range<usize>,
    /// The span of the branch or callback that the mutant prevents from running.
    pub skipped_span: Option<Range<usize>>,
}

struct CandidateCollector<'a> {
    rules: &'static MutationRules,
    source: &'a SourceFile,
    changed_lines: &'a BTreeSet<usize>,
    candidates: Vec<Candidate>,
}

pub(super) fn collect_candidates(
    rules: &'static MutationRules,
    source: &SourceFile,
    changed_lines: &BTreeSet<usize>,
) -> Vec<Candidate> {
    let mut collector = CandidateCollector { rules, source, changed_lines, candidates: Vec::new() };
    if let Some(tree) = source.get_depth_limited_tree() {
        collector.visit_node(&tree.root());
    }
    collector.candidates
}

impl CandidateCollector<'_> {
    fn visit_node(&mut self, node: &SyntaxNode<'_>) {
        if !self.is_eligible(node) {
            return;
        }
        for operator_index in 0..self.rules.operators.len() {
            let candidate = self.apply_operator(operator_index, node);
            self.candidates.extend(candidate);
        }
        for child in node.named_children() {
            self.visit_node(&child);
        }
    }

    /// Whether `node` overlaps a changed line, and is neither a syntax error, a test nor arid.
    fn is_eligible(&self, node: &SyntaxNode<'_>) -> bool {
        self.changed_lines.range(get_line_range(node)).next().is_some()
            && !node.is_error()
            && !node.matches(&self.rules.test_code)
            && !is_arid(self.rules, node)
    }

    fn apply_operator(&self, operator_index: usize, node: &SyntaxNode<'_>) -> Option<Candidate> {
        let operator = &self.rules.operators[operator_index];
        let definition = &operator.definition;
        let found = operator.matcher.match_node(node.clone())?;
        let captures = found.get_env();
        let target = strip_parentheses(captures.get_match("TARGET").unwrap_or(node).clone());
        if target.get_inner_node().has_error() {
            return None;
        }
        let type_text = captures.get_match("TYPE").map(|node| collapse_whitespace(&node.text())).unwrap_or_default();
        let expand = |template| self.rules.expand_template(template, &target.text(), &type_text);
        let (edited_node, mut replacement) = match &definition.edit {
            Edit::Template(template) => (target.clone(), expand(template)?),
            Edit::Tokens(replacements) => {
                let mut tokens = std::iter::once(target.clone()).chain(target.children());
                tokens.find_map(|token| Some((token.clone(), replacements.get(&*token.text())?.clone())))?
            }
        };
        let line = self.find_changed_line(&edited_node)?;
        let display_replacement = match &definition.display {
            Some(template) => expand(template)?,
            None => replacement.clone(),
        };
        let removed_line_count =
            edited_node.text().matches('\n').count().checked_sub(replacement.matches('\n').count())?;
        replacement.push_str(&"\n".repeat(removed_line_count));
        let (function, function_span) =
            find_enclosing_function(self.rules, &target).unwrap_or_else(|| (String::new(), 0..self.source.text.len()));
        Some(Candidate {
            mutant: Mutant {
                span: edited_node.range(),
                replacement,
                display_replacement,
                line,
                function,
                function_span,
                kind: definition.kind,
                rank: 0,
            },
            operator: definition,
            operator_index,
            target_span: target.range(),
            skipped_span: captures.get_match("SKIPPED").map(SyntaxNode::range),
        })
    }

    /// The first changed line with a token of `node`. Arid code and the bodies of nested functions do not count.
    fn find_changed_line(&self, node: &SyntaxNode<'_>) -> Option<usize> {
        if node.is_named() && !self.is_eligible(node) {
            return None;
        }
        if node.is_leaf() {
            return self.changed_lines.range(get_line_range(node)).next().copied();
        }
        let nested_body = node.matches(&self.rules.function).then(|| node.field("body")).flatten();
        let block_id = nested_body.filter(|body| body.kind().ends_with("block")).map(|body| body.node_id());
        node.children()
            .filter(|child| Some(child.node_id()) != block_id)
            .find_map(|child| self.find_changed_line(&child))
    }
}

fn get_line_range(node: &SyntaxNode<'_>) -> RangeInclusive<usize> {
    node.start_pos().line() + 1..=node.end_pos().line() + 1
}

fn strip_parentheses(mut node: SyntaxNode<'_>) -> SyntaxNode<'_> {
    while node.kind() == "parenthesized_expression" {
        let Some(inner) = node.named_children().find(|child| !child.is_extra()) else { break };
        node = inner;
    }
    node
}
