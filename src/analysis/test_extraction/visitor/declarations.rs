//! Visits the functions, classes and calls that declare tests, and their parameter tables.

use super::{ExecutionPath, TestVisitor};
use crate::analysis::test_extraction::assertions::NormalizedAssertion;
use crate::analysis::test_extraction::bindings;
use crate::analysis::test_extraction::outline::{self, find_first_field};
use crate::analysis::test_extraction::tokens::{
    Token, TokenList, find_top_level_token, parse_call_chain, split_last_group, split_tokens,
};
use crate::analysis::test_extraction::{Assertion, IneffectiveReason, TestDefinition};
use crate::config::languages::{AssertionRelation, BuiltInRegex};
use crate::syntax::SyntaxNode;
use crate::util::text::hash_ignoring_whitespace;

/// Limits the row combinations that are analyzed for a test with several parameter tables.
const MAX_ROW_COMBINATION_COUNT: usize = 500;

impl<'a> TestVisitor<'a, '_> {
    pub(super) fn visit_class(&mut self, node: &SyntaxNode<'a>, path: &ExecutionPath) {
        let is_suite = self
            .language
            .test_class
            .as_ref()
            .is_none_or(|suite_regex| suite_regex.is_match(&outline::get_header(self.language, node)));
        if let Some(body) = outline::get_body(node).filter(|_| is_suite && self.current_test_index.is_none()) {
            self.groups.push(outline::get_name(node));
            self.visit_children(&body, &mut path.clone());
            self.groups.pop();
        }
    }

    pub(super) fn visit_function(&mut self, node: &SyntaxNode<'a>, path: &ExecutionPath) {
        if self.current_test_index.is_some() {
            return;
        }
        let name = outline::get_name(node);
        let annotations = outline::list_annotations(self.language, node);
        let find_annotation =
            |regex: &BuiltInRegex| annotations.iter().find(|annotation| regex.is_match(&annotation.text()));
        let is_fixture = annotations.iter().any(|annotation| annotation.text().contains("fixture"));
        let mut path = path.clone();
        if is_fixture
            || name == "TestMain"
            || !self.language.test_name.is_match(&name) && find_annotation(&self.language.test_annotation).is_none()
        {
            // A function that is not a test may still create mocks or declare tests.
            if let Some(body) = outline::get_body(node) {
                self.visit_node(&body, &mut path);
            }
            return;
        }
        let throws_annotation = find_annotation(&self.language.throws_annotation);
        if throws_annotation.is_some() {
            path.ineffective_reason = Some(IneffectiveReason::ExpectedFailure);
        }
        let throws_assertion =
            throws_annotation.map(|annotation| normalize_throws_annotation(&self.get_tokens(annotation)));
        self.visit_test(name, node, node, &path, &annotations);
        if let Some(normalized) = throws_assertion
            && let Some(test) = self.tests.last_mut()
            && test.is_analyzed
        {
            test.assertions.push(Assertion {
                normalized,
                ineffective_reason: None,
                guards: Vec::new(),
                text_hash: 0,
                span: node.range(),
            });
        }
    }

    /// Analyzes `function` as the test that `node` declares, once for each parameter row in `annotations`.
    pub(super) fn visit_test(
        &mut self,
        name: String,
        node: &SyntaxNode<'a>,
        function: &SyntaxNode<'a>,
        path: &ExecutionPath,
        annotations: &[SyntaxNode<'a>],
    ) {
        let span = annotations.iter().map(SyntaxNode::range).fold(node.range(), |combined_span, annotation_span| {
            combined_span.start.min(annotation_span.start)..combined_span.end
        });
        let text_hash = hash_ignoring_whitespace(&[&self.groups.concat(), &node.get_doc().src[span.clone()]]);
        let existing_index = self.tests.iter().rposition(|test| test.span == span);
        let index = existing_index.unwrap_or(self.tests.len());
        if existing_index.is_none() {
            let is_analyzed = !self.outline_only && !self.unchanged_test_hashes.contains(&text_hash);
            let code = if is_analyzed {
                annotations.iter().chain([node]).flat_map(|part| self.get_tokens(part)).collect()
            } else {
                TokenList::new()
            };
            let name_span = node.field("name").map_or(node.range().start..node.range().start, |name| name.range());
            self.tests.push(TestDefinition {
                name,
                group: self.groups.join(" "),
                text_hash,
                name_span,
                span,
                code,
                is_analyzed,
                ..TestDefinition::default()
            });
        }
        let Some(body) = outline::get_body(function).filter(|_| self.tests[index].is_analyzed) else { return };
        let outer_test_index = self.current_test_index.replace(index);
        if outer_test_index.is_none() {
            self.file_bindings = path.bindings.clone();
        }
        let mut paths = vec![ExecutionPath { in_branch: false, ..path.clone() }];
        let parameters = outline::list_parameters(self.language, function);
        if !annotations.is_empty() {
            for pattern in &parameters {
                paths[0].bindings.unbind_pattern(pattern);
            }
        }
        let resolved_annotations: Vec<TokenList> = annotations
            .iter()
            .map(|annotation| path.bindings.substitute_variables(&self.get_tokens(annotation)))
            .collect();
        let tables = self.extract_parameter_tables(&resolved_annotations, &parameters);
        self.tests[index].has_table |= !tables.is_empty() || existing_index.is_some();
        for (pattern, rows) in tables {
            let bind_row = |path: &ExecutionPath, row: &TokenList| {
                let mut path = path.clone();
                path.bindings.bind_pattern(&pattern, row);
                path
            };
            paths = paths
                .iter()
                .flat_map(|path| rows.iter().map(move |row| bind_row(path, row)))
                .take(MAX_ROW_COMBINATION_COUNT)
                .collect();
        }
        for code in &resolved_annotations {
            self.record_mock(&code[1.min(code.len())..]);
        }
        for mut path in paths {
            self.visit_node(&body, &mut path);
        }
        self.current_test_index = outer_test_index;
    }

    /// The parameter tables in `annotations`, each with the pattern that its rows are bound to.
    fn extract_parameter_tables(
        &self,
        annotations: &[TokenList],
        parameters: &[TokenList],
    ) -> Vec<(TokenList, Vec<TokenList>)> {
        let mut tables = Vec::new();
        let mut cases = Vec::new();
        for annotation in annotations {
            let inner = if annotation.first().is_some_and(|token| &**token == "#") {
                split_last_group(annotation).map_or(&[][..], |(_, inner)| inner)
            } else {
                annotation
            };
            let segments = parse_call_chain(inner);
            let Some((name, arguments)) =
                segments.last().and_then(|segment| Some((segment.name, segment.arguments.as_deref()?)))
            else {
                continue;
            };
            let parse_argument_rows = |code: &[Token]| {
                bindings::parse_table_rows(&code[find_top_level_token(code, &["="]).map_or(0, |index| index + 1)..])
            };
            match (name, arguments) {
                ("parametrize", [names, rows, ..]) => {
                    let names: Vec<TokenList> = names
                        .iter()
                        .filter(|name| name.starts_with('"'))
                        .flat_map(|names| names.trim_matches('"').split(','))
                        .map(|name| vec![name.trim().into()])
                        .collect();
                    let pattern = if names.len() == 1 { names.concat() } else { build_tuple(names) };
                    if let Some(rows) = parse_argument_rows(rows) {
                        tables.push((pattern, rows));
                    }
                }
                ("CsvSource", _) => {
                    let lines = arguments
                        .iter()
                        .flat_map(|argument| argument.iter())
                        .filter(|text| text.starts_with('"') && text.len() > 3)
                        .flat_map(|text| text.trim_matches('"').lines());
                    cases.extend(lines.filter(|line| !line.trim().is_empty()).map(bindings::parse_csv_row));
                }
                ("ValueSource", [values, ..]) => cases
                    .extend(parse_argument_rows(values).into_iter().flatten().map(|value| build_tuple(vec![value]))),
                ("MethodSource", [[source]]) => {
                    let body_tokens = self
                        .helpers
                        .get(source.trim_matches('"'))
                        .and_then(outline::get_body)
                        .map(|body| self.get_tokens(&body))
                        .unwrap_or_default();
                    cases.extend(
                        body_tokens
                            .get(2..body_tokens.len().saturating_sub(1))
                            .and_then(bindings::parse_table_rows)
                            .into_iter()
                            .flatten(),
                    );
                }
                _ if segments.iter().any(|segment| matches!(segment.name, "case" | "test_case")) => {
                    cases.push(build_tuple(arguments.iter().map(|argument| argument.to_vec()).collect()))
                }
                _ => {}
            }
        }
        if !cases.is_empty() {
            tables.push((build_tuple(parameters.to_vec()), cases));
        }
        tables
    }

    /// Visits `node` if it is a call that declares a test or a test group, and returns whether it is.
    pub(super) fn visit_test_declaration(&mut self, node: &SyntaxNode<'a>, path: &ExecutionPath) -> bool {
        let Some(target) = find_first_field(node, &["function", "macro", "method"]) else { return false };
        let head = self.get_tokens(&target);
        let receiver = node.field("receiver").map(|receiver| format!("{}.", receiver.text())).unwrap_or_default();
        let callee = receiver + &outline::get_callee_name(&head) + if node.field("macro").is_some() { "!" } else { "" };
        let is_test = self.language.test_call.is_match(&callee) && self.current_test_index.is_none();
        if !is_test && !self.language.group_call.is_match(&callee) {
            return false;
        }
        let arguments = node.field("arguments").or_else(|| node.children().last());
        let title = arguments
            .and_then(|list| list.named_children().next())
            .map(|title| self.get_tokens(&title).concat())
            .unwrap_or_default();
        let title = title.trim_matches('"').to_owned();
        let function = outline::list_closure_arguments(self.language, node).pop();
        if function.is_none() && !is_test {
            return false;
        }
        let table = split_last_group(&head)
            .filter(|_| callee.ends_with(".each") || callee.ends_with(".for"))
            .and_then(|(_, table)| bindings::parse_table_rows(&path.bindings.substitute_variables(table)));
        let parameters =
            function.as_ref().map(|function| outline::list_parameters(self.language, function)).unwrap_or_default();
        let rows = table.unwrap_or_else(|| vec![TokenList::new()]);
        for row in &rows {
            let mut path = ExecutionPath { ineffective_reason: None, ..path.clone() };
            let spread = split_last_group(row)
                .filter(|(head, _)| head.is_empty() && &*row[0] == "[" && callee.ends_with(".each"));
            let cells = spread.map_or_else(|| vec![&row[..]], |(_, inner)| split_tokens(inner, ","));
            for (index, pattern) in parameters.iter().enumerate() {
                if row.is_empty() {
                    path.bindings.unbind_pattern(pattern)
                } else {
                    path.bindings.bind_pattern(pattern, cells.get(index).copied().unwrap_or_default())
                }
            }
            if is_test {
                self.visit_test(title.clone(), node, function.as_ref().unwrap_or(node), &path, &[]);
            } else if let Some(function) = &function {
                self.groups.push(title.clone());
                self.visit_children(function, &mut path);
                self.groups.pop();
            }
        }
        true
    }
}

/// Normalizes an `annotation` that expects an exception, such as `#[should_panic(expected = "…")]`.
fn normalize_throws_annotation(annotation: &[Token]) -> NormalizedAssertion {
    let content = split_last_group(&annotation[1..]).map_or(&[][..], |(_, inner)| inner);
    let expected = split_last_group(content).map_or(content, |(_, arguments)| arguments);
    NormalizedAssertion::new(&[], AssertionRelation::Throws, expected, "")
}

/// Joins `items` into the tokens of `(a, b, …)`.
fn build_tuple(items: Vec<TokenList>) -> TokenList {
    [vec![Token::from("(")], items.join(&Token::from(",")), vec![Token::from(")")]].concat()
}
