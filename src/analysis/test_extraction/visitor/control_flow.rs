//! Visits branches, loops and exception handlers, which determine whether an assertion can fail its test.

use super::{ExecutionPath, TestVisitor};
use crate::analysis::test_extraction::IneffectiveReason;
use crate::analysis::test_extraction::bindings::{self, evaluate_condition};
use crate::analysis::test_extraction::outline::{classify_node, find_first_field};
use crate::analysis::test_extraction::tokens::{Token, list_called_names, split_last_group, strip_parentheses};
use crate::config::languages::SyntaxConstruct;
use crate::syntax::SyntaxNode;

impl<'a> TestVisitor<'a, '_> {
    pub(super) fn visit_branch(&mut self, node: &SyntaxNode<'a>, path: &mut ExecutionPath) {
        if let Some(initializer) = node.field("initializer") {
            self.visit_node(&initializer, path);
        }
        let (Some(condition), Some(consequence)) = (node.field("condition"), node.field("consequence")) else {
            return self.visit_children(node, path);
        };
        self.visit_node(&condition, path);
        let code = path.bindings.substitute_variables(strip_parentheses(&self.get_tokens(&condition)));
        let constant_value = evaluate_condition(&code);
        let build_branch_path = |condition_value: bool| {
            let mut branch_path = ExecutionPath { in_branch: constant_value.is_none(), ..path.clone() };
            match constant_value {
                Some(value) if value != condition_value => {
                    branch_path.ineffective_reason.get_or_insert(IneffectiveReason::FalseCondition);
                }
                Some(_) => {}
                None => branch_path.guards.push((code.clone(), condition_value)),
            }
            branch_path
        };
        // If a table column selects the branch, the other branch belongs to other rows and is not dead code.
        let is_row_flag = constant_value.is_some()
            && evaluate_condition(&self.get_tokens(&condition)).is_none()
            && self.is_in_table();
        let mut then_path = build_branch_path(true);
        let mut else_path = build_branch_path(false);
        let initial_assertion_count = self.count_assertions();
        if !(is_row_flag && constant_value == Some(false)) {
            self.visit_node(&consequence, &mut then_path);
        }
        let has_assertions = initial_assertion_count != self.count_assertions();
        if !(is_row_flag && constant_value == Some(true)) {
            for alternative in node.field_children("alternative") {
                self.visit_node(&alternative, &mut else_path);
            }
        }
        match constant_value {
            Some(true) => path.ineffective_reason = then_path.ineffective_reason,
            None if then_path.ineffective_reason.is_some() && path.ineffective_reason.is_none() && !has_assertions => {
                path.guards.push((code, false));
                path.in_branch = false;
            }
            _ => {}
        }
        if is_row_flag && constant_value == Some(true) && then_path.ineffective_reason.is_some() {
            path.ineffective_reason = Some(IneffectiveReason::OtherRow);
        }
    }

    fn is_in_table(&self) -> bool {
        self.get_current_test().is_some_and(|test| test.has_table) || !self.call_site_spans.is_empty()
    }

    pub(super) fn visit_loop(&mut self, node: &SyntaxNode<'a>, path: &ExecutionPath) {
        let Some(body) = node.field("body") else { return };
        let range_clause = node.children().find(|child| child.kind() == "range_clause");
        let header = range_clause.as_ref().unwrap_or(node);
        let pattern = find_first_field(header, &["left", "pattern", "name"])
            .map(|pattern| self.get_tokens(&pattern))
            .unwrap_or_default();
        let table = find_first_field(header, &["right", "value"])
            .map(|table| path.bindings.substitute_variables(&self.get_tokens(&table)));
        let mut body_path = ExecutionPath { in_branch: false, ..path.clone() };
        body_path.bindings.unbind_pattern(&pattern);
        let is_empty_slice = table
            .as_deref()
            .and_then(split_last_group)
            .is_some_and(|(_, inner)| matches!(&inner.concat()[..], ":0" | "0,0" | "..0" | "0:0"));
        match table.as_deref().and_then(bindings::parse_table_rows) {
            Some(rows) if !rows.is_empty() => {
                if let Some(test_index) = self.current_test_index {
                    self.tests[test_index].has_table = true;
                }
                for (index, row) in rows.iter().enumerate() {
                    let mut path = body_path.clone();
                    // Go's `range` yields the index first. A map row already starts with its key.
                    let indexed_row = [&[Token::from(index.to_string()), Token::from(",")], &row[..]].concat();
                    path.bindings.bind_pattern(
                        &pattern,
                        if range_clause.is_some() && &*row[0] != "(" { &indexed_row } else { row },
                    );
                    self.visit_node(&body, &mut path);
                }
            }
            rows => {
                let is_empty_literal = rows.is_some()
                    && find_first_field(header, &["right", "value"]).is_some_and(|table| !table.is_leaf());
                let has_no_iterations = is_empty_literal
                    || is_empty_slice
                    || node
                        .field("condition")
                        .is_some_and(|condition| evaluate_condition(&self.get_tokens(&condition)) == Some(false));
                body_path.ineffective_reason =
                    body_path.ineffective_reason.or(has_no_iterations.then_some(IneffectiveReason::EmptyLoop));
                self.visit_node(&body, &mut body_path);
            }
        }
    }

    /// Whether the current test contains nothing that could require an exception handler to run.
    fn can_pass_without_exception(&self) -> bool {
        let may_require_exception = |token: &Token| {
            ["fail", "throw", "raise", "assertions", "unreachable", "done"]
                .iter()
                .any(|marker| token.to_lowercase().contains(marker))
                && !token.starts_with('"')
                || matches!(&**token, "else" | "false" | "true" | "return")
        };
        self.call_site_spans.is_empty()
            && self.get_current_test().is_some_and(|test| !test.code.iter().any(may_require_exception))
    }

    pub(super) fn visit_try(&mut self, node: &SyntaxNode<'a>, path: &mut ExecutionPath) {
        let is_handler = |child: &SyntaxNode<'_>| classify_node(self.language, child) == Some(SyntaxConstruct::Catch);
        let mut is_swallowed = false;
        for handler in node.children().filter(is_handler) {
            is_swallowed |= self.visit_handler(&handler, path);
        }
        for block in node.named_children().filter(|child| !is_handler(child)) {
            let outer_reason = path.ineffective_reason;
            if is_swallowed && node.field("body").is_some_and(|body| body.range() == block.range()) {
                path.ineffective_reason = outer_reason.or(Some(IneffectiveReason::SwallowedFailure));
            }
            self.visit_node(&block, path);
            path.ineffective_reason = outer_reason;
        }
    }

    /// Visits an exception `handler`, and returns whether it swallows assertion failures.
    fn visit_handler(&mut self, handler: &SyntaxNode<'a>, path: &ExecutionPath) -> bool {
        let language = self.language;
        let contains_construct =
            |construct| handler.dfs().any(|descendant| classify_node(language, &descendant) == Some(construct));
        let initial_assertion_count = self.count_assertions();
        let has_rethrow = contains_construct(SyntaxConstruct::Throw);
        let mut handler_path = ExecutionPath { in_branch: false, ..path.clone() };
        if !has_rethrow && self.can_pass_without_exception() {
            handler_path.ineffective_reason.get_or_insert(IneffectiveReason::OptionalHandler);
        }
        self.visit_children(handler, &mut handler_path);
        let propagates_error = has_rethrow
            || list_called_names(&self.get_tokens(handler)).any(|name| {
                matches!(name, "done" | "reject" | "next" | "cb" | "callback" | "push" | "append" | "add" | "set")
            });
        let stores_error = contains_construct(SyntaxConstruct::Assignment);
        language.swallows.is_match(&handler.text())
            && !propagates_error
            && !stores_error
            && initial_assertion_count == self.count_assertions()
    }

    /// Visits a block such as `with pytest.raises(…):`, whose body is the subject of the assertions in its header.
    pub(super) fn visit_scoped_block(&mut self, node: &SyntaxNode<'a>, path: &mut ExecutionPath) {
        let Some(body) = node.field("body") else { return };
        let first_assertion_index = self.count_assertions();
        for header in node.named_children().filter(|child| child.range() != body.range()) {
            self.visit_node(&header, path);
        }
        let body_tokens = path.bindings.substitute_variables(&self.get_tokens(&body));
        let mut expects_failure = false;
        if let Some((index, first_assertion_index)) = self.current_test_index.zip(first_assertion_index) {
            for assertion in &mut self.tests[index].assertions[first_assertion_index..] {
                expects_failure |= assertion.normalized.expected.iter().any(|name| &**name == "AssertionError");
                assertion.normalized.subject.clone_from(&body_tokens);
            }
        }
        let outer_reason = path.ineffective_reason;
        if self.language.swallows.is_match(&node.get_doc().src[node.range().start..body.range().start]) {
            path.ineffective_reason = outer_reason.or(Some(IneffectiveReason::SwallowedFailure));
        } else if expects_failure {
            path.ineffective_reason = outer_reason.or(Some(IneffectiveReason::ExpectedFailure));
        }
        let body_reason = path.ineffective_reason;
        self.visit_node(&body, path);
        if path.ineffective_reason == body_reason {
            path.ineffective_reason = outer_reason;
        }
    }
}
