//! Collects the function names that a piece of code calls or passes as values.

use std::collections::HashSet;

use super::FunctionReference;
use crate::analysis::test_extraction::outline::{classify_node, find_first_field};
use crate::config::languages::{LanguageProfile, SyntaxConstruct};
use crate::syntax::SyntaxNode;

fn get_last_identifier(node: &SyntaxNode<'_>) -> Option<String> {
    let identifier =
        find_first_field(node, &["property", "attribute", "field", "name"]).unwrap_or_else(|| node.clone());
    (identifier.is_leaf() && identifier.is_named()).then(|| identifier.text().into_owned())
}

/// The receiver of `call`, if it has one, and the name of the called function.
pub(super) fn resolve_callee<'a>(call: &SyntaxNode<'a>) -> Option<(Option<SyntaxNode<'a>>, String)> {
    let target = match find_first_field(call, &["function", "macro"]) {
        Some(target) => target.field("function").filter(|_| target.kind() == "generic_function").unwrap_or(target),
        None => Some(call.clone()).filter(|call| call.kind() == "method_invocation")?,
    };
    Some((find_first_field(&target, &["object", "operand", "value", "path"]), get_last_identifier(&target)?))
}

fn build_reference(receiver: Option<SyntaxNode<'_>>, name: String, is_call: bool) -> FunctionReference {
    FunctionReference {
        receiver: receiver.map(|receiver| get_last_identifier(&receiver).unwrap_or_default()),
        name,
        is_call,
    }
}

/// The distinct calls in `body`, in source order.
pub(super) fn collect_calls(language: &LanguageProfile, body: &SyntaxNode<'_>) -> Vec<FunctionReference> {
    let mut calls = Vec::new();
    let mut seen_calls = HashSet::new();
    for node in body.dfs() {
        if let Some(call) = parse_call(language, &node)
            && seen_calls.insert(call.clone())
        {
            calls.push(call);
        }
    }
    calls
}

fn parse_call(language: &LanguageProfile, node: &SyntaxNode<'_>) -> Option<FunctionReference> {
    if classify_node(language, node) == Some(SyntaxConstruct::Call) {
        let (receiver, name) = resolve_callee(node)?;
        return Some(build_reference(receiver, name, true));
    }
    // The arguments of a Rust macro are unparsed tokens, in which a call is an identifier followed by parentheses.
    let is_call_in_macro = node.kind() == "identifier"
        && node.next().is_some_and(|next| next.kind() == "token_tree" && next.text().starts_with('('));
    is_call_in_macro.then(|| {
        let separator = node.prev().filter(|previous| matches!(&*previous.text(), "." | "::"));
        build_reference(separator.and_then(|separator| separator.prev()), node.text().into_owned(), true)
    })
}

/// The calls in `node`, and every other name in it that is outside a closure.
pub(super) fn collect_references(language: &LanguageProfile, node: &SyntaxNode<'_>) -> Vec<FunctionReference> {
    let mut references = collect_calls(language, node);
    let mut stack = vec![node.clone()];
    while let Some(node) = stack.pop() {
        let receiver = find_first_field(&node, &["object", "operand", "path"]);
        let is_parameter = node.parent().is_some_and(|parent| parent.kind().contains("parameter"))
            && node.kind() == "identifier"
            && node.prev().is_none_or(|previous| previous.text() != "=");
        match get_last_identifier(&node).filter(|_| receiver.is_some() || node.kind().ends_with("identifier")) {
            Some(name) if !is_parameter && node.field("arguments").is_none() => {
                references.push(build_reference(receiver, name, false))
            }
            _ if classify_node(language, &node) == Some(SyntaxConstruct::Closure) => {}
            _ => stack.extend(node.named_children()),
        }
    }
    references
}
