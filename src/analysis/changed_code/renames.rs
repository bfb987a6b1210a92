//! Pairs the statements that differ only by consistent renames.
//!
//! A rename must include the declaration of the name. Otherwise, replacing `min` with `max` would count as one.

use std::collections::HashSet;

use super::matching::FileDiff;
use super::rules::RULES;
use super::statements::{Statement, StatementRole, Token, find_named_function, get_role, list_ancestors};
use crate::syntax::SyntaxNode;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum RenameScope {
    AllFiles,
    Function { file_index: usize, new_index: usize },
}

#[derive(PartialEq, Eq, Hash)]
struct Rename<'a> {
    scope: RenameScope,
    old_name: &'a str,
    new_name: &'a str,
}

pub(super) fn pair_renamed_statements(diffs: &mut [FileDiff<'_>]) {
    let mut renames = HashSet::new();
    for (file_index, diff) in diffs.iter().enumerate() {
        collect_renames(diff, file_index, &mut renames);
    }
    for (file_index, diff) in diffs.iter_mut().enumerate() {
        for (old_index, new_index) in std::mem::take(&mut diff.same_shape_pairs) {
            let is_renamed = |(old, new): (&Token<'_>, &Token<'_>)| {
                std::iter::once(new_index)
                    .chain(list_ancestors(&diff.new.statements, new_index))
                    .map(|new_index| RenameScope::Function { file_index, new_index })
                    .chain([RenameScope::AllFiles])
                    .any(|scope| renames.contains(&Rename { scope, old_name: old.text, new_name: new.text }))
            };
            if list_differences(&diff.old.statements[old_index], &diff.new.statements[new_index]).all(is_renamed) {
                diff.add_pair(old_index, new_index);
            }
        }
    }
}

fn list_differences<'s, 'a>(
    old: &'s Statement<'a>,
    new: &'s Statement<'a>,
) -> impl Iterator<Item = (&'s Token<'a>, &'s Token<'a>)> {
    old.tokens.iter().zip(&new.tokens).filter(|(old, new)| old.text != new.text)
}

fn collect_renames<'a>(diff: &FileDiff<'a>, file_index: usize, renames: &mut HashSet<Rename<'a>>) {
    let old_statements = &diff.old.statements;
    let new_statements = &diff.new.statements;
    for &(old_index, new_index) in &diff.same_shape_pairs {
        let statement = &new_statements[new_index];
        for (old, new) in list_differences(&old_statements[old_index], statement) {
            let Some(binding) = classify_binding(statement, new) else { continue };
            let functions = find_named_function(old_statements, old_index)
                .zip(find_named_function(new_statements, new_index))
                .filter(|_| binding == Binding::Variable);
            let is_consistent = !uses_name(old_statements, functions.map(|(old, _)| old), new.text)
                && !uses_name(new_statements, functions.map(|(_, new)| new), old.text);
            if is_consistent {
                let scope = functions
                    .map_or(RenameScope::AllFiles, |(_, new_index)| RenameScope::Function { file_index, new_index });
                renames.insert(Rename { scope, old_name: old.text, new_name: new.text });
            }
        }
    }
}

/// Whether the identifier `name` occurs in the function at `function_index`, or else in the whole file.
fn uses_name(statements: &[Statement<'_>], function_index: Option<usize>, name: &str) -> bool {
    let end_offset = function_index.map_or(usize::MAX, |index| statements[index].node.range().end);
    statements[function_index.unwrap_or(0)..]
        .iter()
        .take_while(|statement| statement.node.range().start < end_offset)
        .flat_map(|statement| &statement.tokens)
        .any(|token| token.is_identifier && token.text == name)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Binding {
    /// A name that is local if it is declared in a function.
    Variable,
    /// The name of a function, or of an attribute of `self`.
    Member,
}

/// Returns what the identifier `token` of `statement` declares, if anything.
fn classify_binding(statement: &Statement<'_>, token: &Token<'_>) -> Option<Binding> {
    let inner_node = statement.node.get_inner_node().descendant_for_byte_range(token.offset, token.offset + 1)?;
    let identifier = statement.node.root().adopt(inner_node);
    // Go wraps the variables of a declaration in a list.
    let target = identifier.parent().filter(|parent| parent.kind() == "expression_list").unwrap_or(identifier);
    let parent = target.parent()?;
    if get_role(&parent) == StatementRole::Function && is_in_field(&parent, "name", &target) {
        return Some(Binding::Member);
    }
    let is_own_attribute = parent.field("object").is_some_and(|object| matches!(&*object.text(), "self" | "this"));
    if is_own_attribute && parent.parent().is_some_and(|assignment| is_in_field(&assignment, "left", &parent)) {
        return Some(Binding::Member);
    }
    let is_declared = RULES.kinds.bindings.iter().any(|binding| match binding.split_once('.') {
        Some((kind, field)) => parent.kind() == kind && is_in_field(&parent, field, &target),
        None => parent.kind() == binding.as_str(),
    });
    is_declared.then_some(Binding::Variable)
}

fn is_in_field(parent: &SyntaxNode<'_>, field: &str, child: &SyntaxNode<'_>) -> bool {
    parent.field_children(field).any(|node| node.node_id() == child.node_id())
}
