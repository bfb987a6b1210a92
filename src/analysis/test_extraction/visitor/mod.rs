//! Traverses a test file in execution order, and records each test and its assertions.

mod calls;
mod control_flow;
mod declarations;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::assertions::{self, NormalizedAssertion};
use super::bindings::VariableBindings;
use super::outline::{self, classify_node, find_first_field};
use super::tokens::{Token, TokenList, find_top_level_token, list_called_names, tokenize_node};
use super::{Assertion, IneffectiveReason, TestDefinition};
use crate::config::languages::{AssertionRelation, LanguageProfile, SyntaxConstruct};
use crate::syntax::SyntaxNode;
use crate::util::text::hash_ignoring_whitespace;

const MAX_HELPER_DEPTH: usize = 4;
const MAX_NESTING_DEPTH: usize = 200;
/// Limits the nodes visited in one file, because nested tables multiply the number of execution paths.
const MAX_STEP_COUNT: usize = 3_000_000;

pub(super) type HelperFunctions<'a> = HashMap<String, SyntaxNode<'a>>;

#[derive(Clone, Default)]
struct ExecutionPath {
    bindings: VariableBindings,
    /// The reason why an assertion on this path cannot fail the test.
    ineffective_reason: Option<IneffectiveReason>,
    /// The branch conditions on this path, each with the value that it must have.
    guards: Vec<(TokenList, bool)>,
    /// Whether the last guard is the condition of the `if` that encloses the current node.
    in_branch: bool,
}

pub(super) struct TestVisitor<'a, 'h> {
    language: &'static LanguageProfile,
    helpers: &'h HelperFunctions<'a>,
    /// The `text_hash` of each test that is equal in both versions, and is therefore not analyzed.
    unchanged_test_hashes: &'h HashSet<u64>,
    /// Whether to list the tests without analyzing their bodies.
    outline_only: bool,
    pub tests: Vec<TestDefinition>,
    pub used_helpers: HashSet<String>,
    /// Names that are replaced by a mock outside any test.
    pub mocks: HashSet<Token>,
    pub is_complete: bool,
    file_bindings: VariableBindings,
    current_test_index: Option<usize>,
    groups: Vec<String>,
    /// The call sites of the helpers that are being visited, outermost first.
    call_site_spans: Vec<Range<usize>>,
    step_count: usize,
    depth: usize,
}

impl<'a, 'h> TestVisitor<'a, 'h> {
    pub(super) fn new(
        language: &'static LanguageProfile,
        helpers: &'h HelperFunctions<'a>,
        unchanged_test_hashes: &'h HashSet<u64>,
        outline_only: bool,
    ) -> Self {
        Self {
            language,
            helpers,
            unchanged_test_hashes,
            outline_only,
            tests: Vec::new(),
            used_helpers: HashSet::new(),
            mocks: HashSet::new(),
            is_complete: true,
            file_bindings: VariableBindings::default(),
            current_test_index: None,
            groups: Vec::new(),
            call_site_spans: Vec::new(),
            step_count: 0,
            depth: 0,
        }
    }

    pub(super) fn visit_file(&mut self, root: &SyntaxNode<'a>) {
        self.visit_node(root, &mut ExecutionPath::default());
    }

    /// Analyzes the helper `name` as a test. This is for a helper that no test in the change calls.
    pub(super) fn visit_helper(&mut self, name: &str, node: &SyntaxNode<'a>) {
        self.visit_test(name.to_owned(), node, node, &ExecutionPath::default(), &[]);
    }

    fn get_tokens(&self, node: &SyntaxNode<'_>) -> TokenList {
        tokenize_node(node, self.language)
    }

    fn get_current_test(&self) -> Option<&TestDefinition> {
        self.current_test_index.map(|index| &self.tests[index])
    }

    /// The number of assertions recorded so far for the current test, or `None` outside a test.
    fn count_assertions(&self) -> Option<usize> {
        self.get_current_test().map(|test| test.assertions.len())
    }

    /// The mocked names of the current test, or of the file outside a test.
    fn get_mocks_mut(&mut self) -> &mut HashSet<Token> {
        match self.current_test_index {
            Some(index) => &mut self.tests[index].mocks,
            None => &mut self.mocks,
        }
    }

    fn visit_children(&mut self, node: &SyntaxNode<'a>, path: &mut ExecutionPath) {
        for child in node.children().filter(|child| child.is_named() && !child.is_leaf()) {
            self.visit_node(&child, path);
        }
    }

    fn visit_node(&mut self, node: &SyntaxNode<'a>, path: &mut ExecutionPath) {
        self.step_count += 1;
        if self.step_count > MAX_STEP_COUNT || self.depth > MAX_NESTING_DEPTH {
            self.is_complete = false;
            return;
        }
        self.depth += 1;
        match classify_node(self.language, node) {
            Some(SyntaxConstruct::Function) => self.visit_function(node, path),
            Some(SyntaxConstruct::Class) => self.visit_class(node, path),
            Some(SyntaxConstruct::Closure) => self.visit_closure(node, path, &[]),
            Some(SyntaxConstruct::Call) => {
                self.visit_call(node, path);
                path.bindings.set_member(None);
            }
            Some(SyntaxConstruct::Assignment) => self.visit_assignment(node, path),
            Some(SyntaxConstruct::Branch) => self.visit_branch(node, path),
            Some(SyntaxConstruct::Loop) => self.visit_loop(node, path),
            Some(SyntaxConstruct::Try) => self.visit_try(node, path),
            Some(SyntaxConstruct::Scoped) => self.visit_scoped_block(node, path),
            Some(SyntaxConstruct::Assert) => {
                let code = path.bindings.substitute_variables(&self.get_tokens(node)[1..]);
                let condition = &code[..find_top_level_token(&code, &[",", ":"]).unwrap_or(code.len())];
                self.record_assertions(assertions::normalize_condition(condition, true), node, path);
            }
            Some(SyntaxConstruct::Throw) if self.language.failure.is_match(&node.text()) => {
                self.record_failure_statement(node, path)
            }
            Some(SyntaxConstruct::Exit) => {
                self.visit_children(node, path);
                path.ineffective_reason.get_or_insert(IneffectiveReason::EarlyReturn);
            }
            Some(SyntaxConstruct::Annotation | SyntaxConstruct::String | SyntaxConstruct::Unread) => {}
            // Each arm of a switch starts from a copy of the same path.
            _ if node.kind().contains("case")
                || node.kind().ends_with("_arm")
                || node.kind().starts_with("switch_") =>
            {
                self.visit_children(node, &mut path.clone())
            }
            _ => self.visit_children(node, path),
        }
        self.depth -= 1;
    }

    fn record_assertions(
        &mut self,
        normalized_assertions: Vec<NormalizedAssertion>,
        node: &SyntaxNode<'_>,
        path: &ExecutionPath,
    ) {
        let Some(test) = self.current_test_index.map(|index| &mut self.tests[index]) else { return };
        let span = self.call_site_spans.first().cloned().unwrap_or_else(|| node.range());
        let text_hash = hash_ignoring_whitespace(&[&node.text()]);
        let guards: Vec<TokenList> = path.guards.iter().map(|(guard, _)| guard.clone()).collect();
        test.assertions.extend(normalized_assertions.into_iter().map(|normalized| Assertion {
            normalized,
            ineffective_reason: path.ineffective_reason,
            guards: guards.clone(),
            text_hash,
            span: span.clone(),
        }));
    }

    /// Records a statement that fails the test as an assertion that the enclosing condition has the opposite value.
    fn record_failure_statement(&mut self, node: &SyntaxNode<'_>, path: &ExecutionPath) {
        let mut path = path.clone();
        let normalized_assertions = match path.guards.pop_if(|_| path.in_branch) {
            Some((condition, is_positive)) => assertions::normalize_condition(&condition, !is_positive),
            None => vec![NormalizedAssertion::new(&[], AssertionRelation::Throws, &[], "")],
        };
        self.record_assertions(normalized_assertions, node, &path);
    }

    fn visit_closure(&mut self, node: &SyntaxNode<'a>, path: &ExecutionPath, arguments: &[&[Token]]) {
        let mut path = ExecutionPath { in_branch: false, ..path.clone() };
        for (index, pattern) in outline::list_parameters(self.language, node).iter().enumerate() {
            path.bindings.bind_pattern(pattern, arguments.get(index).copied().unwrap_or_default());
        }
        match outline::get_body(node) {
            Some(body) => self.visit_node(&body, &mut path),
            None => self.visit_children(node, &mut path),
        }
    }

    fn visit_assignment(&mut self, node: &SyntaxNode<'a>, path: &mut ExecutionPath) {
        let target = find_first_field(node, &["left", "pattern", "name"]);
        let value = find_first_field(node, &["right", "value"]);
        let value = value.or_else(|| node.field("type").filter(|_| node.kind() == "type_spec"));
        let (Some(target), Some(value)) = (target, value) else { return };
        let is_function = [Some(value.clone()), value.child(0)].iter().flatten().any(|part| {
            classify_node(self.language, part) == Some(SyntaxConstruct::Closure) && part.range() == value.range()
        });
        if is_function && self.helpers.contains_key(&*target.text()) && self.current_test_index.is_some() {
            return;
        }
        self.visit_node(&value, path);
        let pattern = self.get_tokens(&target);
        let code = self.get_tokens(&value);
        let is_mock = list_called_names(&code)
            .any(|name| matches!(name, "Mock" | "MagicMock" | "fn" | "mock" | "stub"))
            || is_function && pattern.len() > 1;
        if let Some(name) = pattern.last().filter(|_| is_mock) {
            self.get_mocks_mut().insert(name.clone());
        }
        let is_import = list_called_names(&code).any(|name| matches!(name, "require" | "import"));
        let value = if is_function || is_import { TokenList::new() } else { path.bindings.substitute_variables(&code) };
        if self.current_test_index.is_some()
            && matches!(&pattern[..], [_, dot, _] if &**dot == ".")
            && !value.is_empty()
        {
            path.bindings.set_member(Some((&pattern, &value)));
        } else if value.is_empty() {
            path.bindings.unbind_pattern(&pattern[pattern.len().saturating_sub(1)..])
        } else if find_top_level_token(&pattern, &[".", "["]).is_none_or(|index| index == 0) {
            path.bindings.bind_pattern(&pattern, &value);
            // `row := row` only copies a table's row.
            if self.current_test_index.is_some() && code.len() > 1 {
                path.bindings.locals.extend(pattern);
            }
        }
    }
}
