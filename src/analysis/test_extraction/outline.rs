//! Accessors for the parts of functions, classes and calls, based on the field names that the grammars share.

use super::tokens::{Token, TokenList, list_top_level_indices, tokenize_node};
use crate::config::languages::{LanguageProfile, SyntaxConstruct};
use crate::syntax::SyntaxNode;

pub fn classify_node(language: &LanguageProfile, node: &SyntaxNode<'_>) -> Option<SyntaxConstruct> {
    node.is_named().then(|| language.get_construct(&node.kind())).flatten()
}

pub(in crate::analysis) fn find_first_field<'a>(node: &SyntaxNode<'a>, names: &[&str]) -> Option<SyntaxNode<'a>> {
    names.iter().find_map(|name| node.field(name))
}

pub fn get_name(node: &SyntaxNode<'_>) -> String {
    let name = node.field("name").or_else(|| node.children().find(|child| child.kind().ends_with("identifier")));
    name.map(|name| name.text().into_owned()).unwrap_or_default()
}

pub fn get_body<'a>(node: &SyntaxNode<'a>) -> Option<SyntaxNode<'a>> {
    node.field("body").or_else(|| node.children().find(|child| child.kind().ends_with("body")))
}

/// The decorators, attributes and annotations of `node`: its children, its modifiers, and the siblings directly before
/// it.
pub fn list_annotations<'a>(language: &LanguageProfile, node: &SyntaxNode<'a>) -> Vec<SyntaxNode<'a>> {
    let is_annotation = |node: &SyntaxNode<'a>| classify_node(language, node) == Some(SyntaxConstruct::Annotation);
    let is_declaration =
        matches!(classify_node(language, node), Some(SyntaxConstruct::Function | SyntaxConstruct::Class));
    let inner_nodes = node
        .children()
        .filter(|_| is_declaration)
        .flat_map(|child| if child.kind() == "modifiers" { child.children().collect() } else { vec![child] });
    let preceding_nodes = std::iter::successors(node.prev(), SyntaxNode::prev)
        .take_while(|sibling| is_annotation(sibling) || sibling.is_extra());
    inner_nodes.chain(preceding_nodes).filter(is_annotation).collect()
}

/// The annotations of `node`, followed by its text up to its body.
pub fn get_header(language: &LanguageProfile, node: &SyntaxNode<'_>) -> String {
    let end = get_body(node).map_or(node.range().end, |body| body.range().start);
    let annotations =
        list_annotations(language, node).into_iter().map(|annotation| annotation.text().into_owned() + "\n");
    annotations.chain([node.get_doc().src[node.range().start..end].to_owned()]).collect()
}

/// The binding pattern of each parameter of `function`, except `self` and `cls`.
pub(super) fn list_parameters(language: &LanguageProfile, function: &SyntaxNode<'_>) -> Vec<TokenList> {
    let Some(list_node) = find_first_field(function, &["parameters", "parameter"]) else { return Vec::new() };
    let list_patterns = |parameter: SyntaxNode<'_>| -> Vec<TokenList> {
        let patterns: Vec<TokenList> = parameter
            .field_children("name")
            .chain(parameter.field("pattern"))
            .map(|name| tokenize_node(&name, language))
            .collect();
        if patterns.is_empty() { vec![tokenize_node(&parameter, language)] } else { patterns }
    };
    let patterns: Vec<TokenList> = if list_node.is_leaf() {
        list_patterns(list_node)
    } else {
        list_node.named_children().filter(|child| !child.is_extra()).flat_map(list_patterns).collect()
    };
    patterns
        .into_iter()
        .filter(|pattern| !matches!(pattern.first().map(|token| &**token), None | Some("self" | "cls")))
        .collect()
}

/// The callee of the call in `code`, without intermediate arguments: `it.each` for `it.each(rows)("name", run)`.
pub(super) fn get_callee_name(code: &[Token]) -> String {
    let top_level_tokens = list_top_level_indices(code).map(|index| &*code[index]);
    top_level_tokens.filter(|token| !matches!(*token, "(" | "[" | "{" | "do") && !token.starts_with('"')).collect()
}

/// The closures and blocks that are passed to `call`.
pub(super) fn list_closure_arguments<'a>(language: &LanguageProfile, call: &SyntaxNode<'a>) -> Vec<SyntaxNode<'a>> {
    let arguments =
        call.field("arguments").into_iter().flat_map(|list_node| list_node.named_children().collect::<Vec<_>>());
    let argument_values = arguments
        .map(|argument| if argument.kind() == "argument" { argument.child(0).unwrap_or(argument) } else { argument });
    argument_values
        .chain(call.field("block"))
        .filter(|argument| classify_node(language, argument) == Some(SyntaxConstruct::Closure))
        .collect()
}
