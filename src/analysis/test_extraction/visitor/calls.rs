//! Visits calls: assertions, mocks and calls to helper functions.

use super::{ExecutionPath, MAX_HELPER_DEPTH, MAX_NESTING_DEPTH, TestVisitor};
use crate::analysis::test_extraction::IneffectiveReason;
use crate::analysis::test_extraction::assertions::{self, NormalizedAssertion};
use crate::analysis::test_extraction::bindings;
use crate::analysis::test_extraction::outline::{self, classify_node};
use crate::analysis::test_extraction::tokens::{ChainSegment, Token, TokenList, list_called_names, parse_call_chain};
use crate::config::languages::{AssertionRelation, INTEGRITY_PATTERNS, SyntaxConstruct};
use crate::syntax::SyntaxNode;

/// A call expression, with the properties that determine how it is visited.
struct CallSite<'t> {
    tokens: &'t [Token],
    segments: &'t [ChainSegment<'t>],
    last_segment: &'t ChainSegment<'t>,
    callee: &'t str,
    is_statement: bool,
    has_closure_arguments: bool,
    /// Whether the chain ends with a `.catch` whose handler does nothing but log.
    has_ignoring_catch: bool,
}

impl CallSite<'_> {
    /// The arguments of the last segment, with the variables of `path` substituted.
    fn resolve_arguments(&self, path: &ExecutionPath) -> Vec<TokenList> {
        let arguments = self.last_segment.arguments.iter().flatten();
        arguments.map(|argument| path.bindings.substitute_variables(argument)).collect()
    }
}

impl<'a> TestVisitor<'a, '_> {
    pub(super) fn record_mock(&mut self, code: &[Token]) {
        let segments = parse_call_chain(code);
        let Some(call_index) = segments.iter().position(|segment| segment.arguments.is_some()) else { return };
        let callee: Vec<&str> = segments[..=call_index].iter().map(|segment| segment.name).collect();
        let is_passthrough_spy = segments[call_index].name == "spyOn" && segments.len() == call_index + 1;
        if self.language.mock.is_match(&callee.join(".")) && !is_passthrough_spy {
            let names = code[segments[call_index].start_index + 1..]
                .iter()
                .map(|name| Token::from(name.trim_matches('"').rsplit('.').next().unwrap_or_default()));
            self.get_mocks_mut().extend(names);
        }
    }

    pub(super) fn visit_call(&mut self, node: &SyntaxNode<'a>, path: &mut ExecutionPath) {
        if self.visit_test_declaration(node, path) {
            return;
        }
        let closures = outline::list_closure_arguments(self.language, node);
        if self.current_test_index.is_none() && closures.is_empty() && self.language.mock.get_pattern().is_none() {
            return;
        }
        let tokens = self.get_tokens(node);
        let segments = parse_call_chain(&tokens);
        let callee = outline::get_callee_name(&tokens);
        let Some(last_segment) = segments.last() else { return self.visit_children(node, path) };
        self.record_mock(&tokens);
        let call = CallSite {
            tokens: &tokens,
            segments: &segments,
            last_segment,
            callee: &callee,
            is_statement: node.parent().is_some_and(|parent| parent.kind() == "expression_statement"),
            has_closure_arguments: !closures.is_empty(),
            has_ignoring_catch: is_ignoring_catch(last_segment),
        };
        if call.is_statement
            && segments.len() == 2
            && matches!(last_segment.name, "truncate" | "retain" | "dedup" | "splice")
        {
            path.bindings.record_mutation(&tokens);
        }
        let mut path = path.clone();
        path.ineffective_reason = path.ineffective_reason.or_else(|| self.find_ineffective_reason(node, &call));

        if self.current_test_index.is_some() {
            if let Some(helper) = self.helpers.get(last_segment.name)
                && self.can_follow_helper(&call)
            {
                self.visit_helper_call(node, &call, helper, &path);
            } else if self.language.failure.is_match(&callee) {
                return self.record_failure_statement(node, &path);
            } else if segments.iter().any(|segment| self.language.fluent.is_match(segment.name))
                && !call.has_ignoring_catch
            {
                self.record_fluent_assertion(node, &call, &path);
                return self.visit_nested_closures(node, &mut path);
            } else if self.language.assertion.is_match(&callee) && last_segment.name != "assertAll" {
                let arguments = call.resolve_arguments(&path);
                let arguments: Vec<&[Token]> = arguments.iter().map(Vec::as_slice).collect();
                let normalized = assertions::normalize_assert_call(self.language, last_segment.name, &arguments);
                return self.record_assertions(normalized, node, &path);
            } else if call.is_statement && INTEGRITY_PATTERNS.helper_assertion.is_match(&callee) && closures.is_empty()
            {
                let subject = call.resolve_arguments(&path).join(&Token::from(","));
                let normalized = NormalizedAssertion::new(&subject, AssertionRelation::Other, &[], last_segment.name);
                self.record_assertions(vec![normalized], node, &path);
            }
        }
        match (parse_iterated_table(&call, &path), closures.first()) {
            (Some(rows), Some(closure)) if !rows.is_empty() => {
                for row in &rows {
                    self.visit_closure(closure, &path, &[row]);
                }
            }
            (Some(_), Some(closure)) if last_segment.start_index > 2 => {
                path.ineffective_reason = Some(IneffectiveReason::EmptyLoop);
                self.visit_closure(closure, &path, &[]);
            }
            _ => self.visit_children(node, &mut path),
        }
    }

    /// The reason why assertions in `call` cannot fail the test, if there is one.
    fn find_ineffective_reason(&self, node: &SyntaxNode<'_>, call: &CallSite<'_>) -> Option<IneffectiveReason> {
        if call.callee.strip_suffix('!').is_some_and(|name| is_empty_macro(node, name)) {
            return Some(IneffectiveReason::EmptyMacro);
        }
        if call.is_statement
            && !self.has_any_test_token(&["done"])
            && call.segments.iter().any(|segment| self.language.needs_await.is_match(segment.name))
        {
            return Some(IneffectiveReason::NotAwaited);
        }
        let name = call.last_segment.name;
        if call.has_closure_arguments
            && matches!(name, "on" | "once" | "setTimeout" | "setImmediate" | "addEventListener" | "subscribe")
            && !self.has_any_test_token(&["done", "Promise", "useFakeTimers", "assertions", "hasAssertions", "plan"])
        {
            return Some(IneffectiveReason::UnawaitedCallback);
        }
        let is_swallowed = call.has_ignoring_catch && self.language.swallows.is_match(".catch")
            || self.language.swallows.is_match(call.callee) && name != "catch";
        is_swallowed.then_some(IneffectiveReason::SwallowedFailure)
    }

    /// Whether the code of the current test contains one of `candidates`.
    fn has_any_test_token(&self, candidates: &[&str]) -> bool {
        self.get_current_test().is_some_and(|test| test.code.iter().any(|token| candidates.contains(&&**token)))
    }

    /// Whether `call` has the form of a helper call, and is within `MAX_HELPER_DEPTH`.
    fn can_follow_helper(&self, call: &CallSite<'_>) -> bool {
        self.call_site_spans.len() < MAX_HELPER_DEPTH
            && call.last_segment.arguments.is_some()
            && match call.segments {
                [_] => true,
                [receiver, method] => {
                    matches!(receiver.name, "self" | "this" | "s")
                        || INTEGRITY_PATTERNS.helper_assertion.is_match(method.name)
                }
                _ => false,
            }
    }

    /// Visits the body of `helper` with its parameters bound to the arguments of `call`.
    fn visit_helper_call(
        &mut self,
        node: &SyntaxNode<'a>,
        call: &CallSite<'_>,
        helper: &SyntaxNode<'a>,
        path: &ExecutionPath,
    ) {
        self.used_helpers.insert(call.last_segment.name.to_owned());
        self.call_site_spans.push(node.range());
        let is_local = self.get_current_test().is_some_and(|test| test.span.contains(&helper.range().start));
        let bindings = if is_local { path.bindings.clone() } else { self.file_bindings.clone() };
        let arguments = call.resolve_arguments(path);
        let arguments: Vec<&[Token]> = arguments.iter().map(Vec::as_slice).collect();
        self.visit_closure(helper, &ExecutionPath { bindings, ..path.clone() }, &arguments);
        self.call_site_spans.pop();
    }

    fn record_fluent_assertion(&mut self, node: &SyntaxNode<'a>, call: &CallSite<'_>, path: &ExecutionPath) {
        let code = path.bindings.substitute_variables(call.tokens);
        let segments = parse_call_chain(&code);
        if let Some(root_index) = segments.iter().position(|segment| self.language.fluent.is_match(segment.name)) {
            self.record_assertions(assertions::normalize_fluent_assertion(&code, &segments[root_index..]), node, path);
        }
    }
    /// Visits the callbacks in a matcher chain, which may contain further assertions.
    fn visit_nested_closures(&mut self, node: &SyntaxNode<'a>, path: &mut ExecutionPath) {
        for child in node.named_children() {
            match classify_node(self.language, &child) {
                Some(SyntaxConstruct::Closure) => self.visit_node(&child, path),
                _ if self.depth < MAX_NESTING_DEPTH => {
                    self.depth += 1;
                    self.visit_nested_closures(&child, path);
                    self.depth -= 1;
                }
                _ => {}
            }
        }
    }
}

/// Whether the file defines the assertion macro `name` with a body that invokes no macro, and so cannot fail.
fn is_empty_macro(call: &SyntaxNode<'_>, name: &str) -> bool {
    let find_definition = || {
        let mut items = call.ancestors().flat_map(|parent| parent.children().collect::<Vec<_>>());
        items.find(|item| item.kind() == "macro_definition" && outline::get_name(item) == name)
    };
    !matches!(name, "assert" | "assert_eq" | "vec" | "format")
        && INTEGRITY_PATTERNS.helper_assertion.is_match(name)
        && find_definition().is_some_and(|item| item.text().matches('!').count() == 1)
}

/// Whether `segment` is a `.catch` call whose handlers do nothing but log.
fn is_ignoring_catch(segment: &ChainSegment<'_>) -> bool {
    segment.name == "catch"
        && segment.arguments.iter().flatten().all(|handler| {
            handler.len() > 1
                && list_called_names(handler).all(|name| matches!(name, "log" | "warn" | "error" | "function"))
                && !handler.iter().any(|token| &**token == "throw")
        })
}

/// The rows of the literal table that `call` iterates over, as in `rows.forEach(…)`.
fn parse_iterated_table(call: &CallSite<'_>, path: &ExecutionPath) -> Option<Vec<TokenList>> {
    if !matches!(call.last_segment.name, "forEach" | "for_each" | "map") {
        return None;
    }
    let receiver = &call.tokens[..call.last_segment.start_index.checked_sub(1)?];
    bindings::parse_table_rows(&path.bindings.substitute_variables(receiver))
}
