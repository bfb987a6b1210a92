//! Uses the syntax tree around a marker's text match to decide whether to report it.

use std::ops::Range;

use crate::analysis::test_extraction::outline;
use crate::analysis::test_extraction::tokens::{is_literal, tokenize_node};
use crate::config::conventions::CONVENTIONS;
use crate::config::get_file_name;
use crate::config::languages::{
    BuiltInRegex, INTEGRITY_PATTERNS, LanguageProfile, MarkerFileScope, MarkerRule, MarkerScope, SyntaxConstruct,
};
use crate::syntax::{SourceFile, SyntaxNode};
use crate::util::text::find_line_span;

pub(super) const SUPPRESSION_RULE_ID: &str = "check-suppressed";
const SKIP_RULE_ID: &str = "test-skipped";

/// One version of a file that is scanned for markers.
pub(super) struct ScannedFile<'a> {
    pub source: &'a SourceFile,
    pub is_test: bool,
    /// The base version of the file, if `source` is its head version.
    pub base_source: Option<&'a SourceFile>,
    pub is_added: bool,
}

/// Whether the match of `rule` at `span` is in the rule's scope, and none of the rule's exemptions applies.
pub(super) fn should_report_marker(
    rule: &MarkerRule,
    language: &LanguageProfile,
    file: &ScannedFile<'_>,
    span: &Range<usize>,
) -> bool {
    if rule.edits_only && file.is_added {
        return false;
    }
    let source = file.source;
    let Some(node) = source.find_node_at(span.start) else { return false };
    let enclosing_nodes: Vec<SyntaxNode<'_>> = std::iter::once(node.clone()).chain(node.ancestors()).collect();
    let is_allowed_condition = |condition: &String| {
        INTEGRITY_PATTERNS.is_allowed_condition(condition)
            || file.is_added && rule.id == SKIP_RULE_ID && INTEGRITY_PATTERNS.is_nontrivial_condition(condition)
    };
    is_in_syntax_scope(rule, language, &enclosing_nodes, span.start)
        && is_in_file_scope(rule, language, file, &enclosing_nodes)
        && !rule.unless.is_match(&source.text[find_line_span(&source.text, span.start)])
        && !(rule.conditional
            && collect_skip_conditions(language, source, &enclosing_nodes, span).iter().any(is_allowed_condition))
        && rule
            .unless_within
            .as_ref()
            .is_none_or(|exemption| is_stub(language, &enclosing_nodes, exemption, file.base_source))
}

fn is_construct(language: &LanguageProfile, node: &SyntaxNode<'_>, constructs: &[SyntaxConstruct]) -> bool {
    outline::classify_node(language, node).is_some_and(|construct| constructs.contains(&construct))
}

/// Whether the match at `offset` is in code or in a comment, as `rule` requires. `enclosing_nodes` starts innermost.
fn is_in_syntax_scope(
    rule: &MarkerRule,
    language: &LanguageProfile,
    enclosing_nodes: &[SyntaxNode<'_>],
    offset: usize,
) -> bool {
    let is_string = |node: &SyntaxNode<'_>| is_construct(language, node, &[SyntaxConstruct::String]);
    let is_in_comment = enclosing_nodes.iter().take(3).any(|node| node.kind().contains("comment"));
    let is_in_string = enclosing_nodes.iter().take(2).any(is_string) && enclosing_nodes[0].range().start < offset
        || enclosing_nodes.get(1).is_some_and(|parent| is_string(parent) && parent.range().start < offset);
    match rule.within {
        MarkerScope::Code => !is_in_comment && !is_in_string,
        MarkerScope::Comment => is_in_comment,
        MarkerScope::Any => !is_in_string && (!is_in_comment || rule.id == SUPPRESSION_RULE_ID),
    }
}

/// Whether the match is in test code or in production code, as `rule` requires.
fn is_in_file_scope(
    rule: &MarkerRule,
    language: &LanguageProfile,
    file: &ScannedFile<'_>,
    enclosing_nodes: &[SyntaxNode<'_>],
) -> bool {
    let is_in_test_code = || {
        let mut annotations = enclosing_nodes.iter().flat_map(|node| outline::list_annotations(language, node));
        file.is_test
            || language.inline_marker.is_some() && annotations.any(|annotation| annotation.text().contains("test"))
    };
    match rule.files {
        MarkerFileScope::Tests => is_in_test_code(),
        MarkerFileScope::Code => !is_in_test_code() && !CONVENTIONS.is_build_config(get_file_name(&file.source.path)),
        MarkerFileScope::Any => true,
    }
}

/// Returns the conditions of the skip marker at `span`: each enclosing branch in its function, and its first argument.
fn collect_skip_conditions(
    language: &LanguageProfile,
    source: &SourceFile,
    enclosing_nodes: &[SyntaxNode<'_>],
    span: &Range<usize>,
) -> Vec<String> {
    let mut conditions = Vec::new();
    for node in enclosing_nodes {
        match outline::classify_node(language, node) {
            Some(SyntaxConstruct::Function) => break,
            Some(SyntaxConstruct::Branch) => {
                let fields = [node.field("initializer"), node.field("condition")];
                conditions.push(fields.iter().flatten().map(|field| field.text()).collect::<String>());
            }
            Some(SyntaxConstruct::Catch) => conditions.push("except".into()),
            _ if matches!(&*node.kind(), "ternary_expression" | "conditional_expression") => {
                conditions.push(source.text[node.range()].to_owned());
            }
            _ => {}
        }
    }
    if let Some(condition) = find_condition_argument(language, enclosing_nodes, span) {
        conditions.push(condition);
    }
    conditions
}

/// Returns the first argument of the skip marker at `span`, unless it is only a description.
fn find_condition_argument(
    language: &LanguageProfile,
    enclosing_nodes: &[SyntaxNode<'_>],
    span: &Range<usize>,
) -> Option<String> {
    let call = enclosing_nodes
        .iter()
        .take_while(|node| {
            node.range().start + 12 >= span.start || is_construct(language, node, &[SyntaxConstruct::Call])
        })
        .find(|node| node.range().end > span.end && node.text().ends_with([')', ']']))?;
    let call_tokens = tokenize_node(call, language);
    let argument_tokens: Vec<&str> = call_tokens
        .iter()
        .map(|token| &**token)
        .skip_while(|token| *token != "(")
        .skip(1)
        .take_while(|token| !matches!(*token, "reason" | "=>" | "function"))
        .collect();
    // A leading literal is a description, unless it is an operand of a condition such as `"CI" in os.environ`.
    if is_literal(argument_tokens.first()?) && !argument_tokens.contains(&"in") {
        return None;
    }
    Some(argument_tokens.split(|token| *token == ",").next().unwrap_or_default().concat())
}

/// Whether the match is the entire body of a function that needs an implementation. A function is exempt if its
/// header, or an enclosing header, matches `exemption`, unless it is not abstract and is implemented in `base_source`.
fn is_stub(
    language: &LanguageProfile,
    enclosing_nodes: &[SyntaxNode<'_>],
    exemption: &BuiltInRegex,
    base_source: Option<&SourceFile>,
) -> bool {
    let is_function =
        |node: &SyntaxNode<'_>| is_construct(language, node, &[SyntaxConstruct::Function, SyntaxConstruct::Closure]);
    let Some(function_index) = enclosing_nodes.iter().position(is_function) else { return false };
    let function = &enclosing_nodes[function_index];
    let statements = list_statements(function);
    let is_in_control_flow = enclosing_nodes[..function_index].iter().any(|node| {
        is_construct(language, node, &[SyntaxConstruct::Branch, SyntaxConstruct::Loop, SyntaxConstruct::Try])
            || node.kind().contains("match")
            || node.kind().contains("switch")
    });
    if statements.len() > 1 || is_in_control_flow {
        return false;
    }
    let is_exempt = enclosing_nodes[function_index..]
        .iter()
        .filter(|node| is_construct(language, node, &[SyntaxConstruct::Function, SyntaxConstruct::Class]))
        .any(|node| outline::get_header(language, node).lines().any(|line| exemption.is_match(line.trim_start())));
    if !is_exempt {
        return true;
    }
    let is_abstract = outline::get_header(language, function).contains("abstract");
    !is_abstract
        && base_source.is_some_and(|base_source| is_implemented_in_base(language, function, &statements, base_source))
}

/// Returns the text of each statement in the body of `function`, without comments and docstrings.
fn list_statements(function: &SyntaxNode<'_>) -> Vec<String> {
    let Some(body) = outline::get_body(function) else { return Vec::new() };
    let block = body.children().find(|child| child.kind() == "statement_list").unwrap_or_else(|| body.clone());
    block
        .named_children()
        .filter(|node| !node.is_extra())
        .map(|node| node.text().into_owned())
        .filter(|text| !text.starts_with("\"\"\""))
        .collect()
}

/// Whether `function` is not an added definition, and every function with its name in `base_source` has a body that
/// is neither a placeholder nor equal to `head_statements`.
fn is_implemented_in_base(
    language: &LanguageProfile,
    function: &SyntaxNode<'_>,
    head_statements: &[String],
    base_source: &SourceFile,
) -> bool {
    let Some(base_tree) = base_source.get_tree() else { return false };
    let name = outline::get_name(function);
    let has_same_name = |node: &SyntaxNode<'_>| {
        is_construct(language, node, &[SyntaxConstruct::Function]) && outline::get_name(node) == name
    };
    let base_bodies: Vec<_> = base_tree.root().dfs().filter(has_same_name).map(|node| list_statements(&node)).collect();
    let head_count = function.root().root().dfs().filter(has_same_name).count();
    base_bodies.len() >= head_count
        && base_bodies.iter().all(|body| {
            body != head_statements
                && !body.is_empty()
                && !matches!(body[0].as_str(), "pass" | "...")
                && !body[0].contains("NotImplemented")
        })
}
