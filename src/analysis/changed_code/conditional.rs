//! Recognizes code that runs only on some platforms or versions, or in some build configurations.

use super::rules::RULES;
use super::statements::{StatementRole, get_role, is_block, is_comment_or_docstring};
use crate::analysis::SourceCache;
use crate::config::languages::LanguageProfile;
use crate::config::{get_file_name, get_parent_directory, join_path};
use crate::repo::{Result, Snapshot};
use crate::syntax::{SourceFile, SyntaxNode};

/// Whether `node` is, or is inside, a branch or item that depends on the platform, a version or the build
/// configuration. One test run cannot execute every such branch.
pub fn is_conditional_code(node: &SyntaxNode<'_>) -> bool {
    let is_conditional_attribute = |text: &str| RULES.conditional_attribute.is_match(text);
    std::iter::once(node.clone()).chain(node.ancestors()).any(|node| {
        has_conditional_header(&node) || has_attribute(&node, &is_conditional_attribute) || is_conditional_root(&node)
    })
}

/// Whether `node` is in a Rust function with a test attribute.
pub(super) fn is_inline_test(node: &SyntaxNode<'_>) -> bool {
    let Some(language) = LanguageProfile::from_grammar(*node.lang()) else { return false };
    let is_test_attribute = |text: &str| language.test_annotation.is_match(text);
    language.inline_marker.is_some()
        && std::iter::once(node.clone()).chain(node.ancestors()).any(|node| has_attribute(&node, &is_test_attribute))
}

fn has_conditional_header(node: &SyntaxNode<'_>) -> bool {
    if get_role(node) != StatementRole::Branch && !RULES.kinds.conditional_expressions.contains(&*node.kind()) {
        return false;
    }
    if let Some(condition) = ["condition", "subject"].iter().find_map(|field| node.field(field)) {
        return RULES.conditional_header.is_match(&condition.text());
    }
    let is_body = |child: &SyntaxNode<'_>| {
        is_block(child) || child.kind() == "=>" || child.kind() == ":" || get_role(child) != StatementRole::Other
    };
    let header_end = node.children().find(is_body).map_or(node.range().end, |body| body.range().start);
    RULES.conditional_header.is_match(&node.text()[..header_end - node.range().start])
}

/// Whether `node` is an attribute, or has one, whose text `is_match` accepts.
fn has_attribute(node: &SyntaxNode<'_>, is_match: &dyn Fn(&str) -> bool) -> bool {
    if *node.lang() != crate::syntax::SupportLang::Rust {
        return false;
    }
    let is_prefix = |node: &SyntaxNode<'_>| node.kind() == "attribute_item" || is_comment_or_docstring(node);
    let preceding_attributes = std::iter::successors(node.prev(), SyntaxNode::prev).take_while(is_prefix);
    // The attributes of a match arm are its children.
    let own_attributes = node.children().take_while(|child| node.kind() == "match_arm" && is_prefix(child));
    std::iter::once(node.clone())
        .chain(preceding_attributes)
        .chain(own_attributes)
        .any(|attribute| attribute.kind() == "attribute_item" && is_match(&attribute.text()))
}

/// Whether `node` is the root of a file that starts with a build constraint.
fn is_conditional_root(node: &SyntaxNode<'_>) -> bool {
    node.kind() == "source_file"
        && node
            .children()
            .take_while(|child| is_comment_or_docstring(child) || child.kind() == "inner_attribute_item")
            .any(|child| RULES.conditional_file.is_match(&child.text()))
}

/// Whether the file at `path` has a platform suffix, or is in a Rust module that is declared with `#[cfg(...)]`.
pub(super) fn is_conditional_file(path: &str, head: &Snapshot, sources: &SourceCache) -> Result<bool> {
    let Some(stem) = path.strip_suffix(".rs") else { return Ok(RULES.platform_files.is_match(path)) };
    let mut module_path = stem.strip_suffix("/mod").unwrap_or(stem);
    while !module_path.is_empty() {
        let directory = get_parent_directory(module_path);
        let parent_paths = ["mod.rs", "lib.rs", "main.rs"].map(|name| join_path(directory, name));
        for parent_path in parent_paths.into_iter().chain([format!("{directory}.rs")]) {
            let parent_source = sources.get_source(head.get(&parent_path))?;
            if parent_source.is_some_and(|source| declares_module_conditionally(&source, get_file_name(module_path))) {
                return Ok(true);
            }
        }
        module_path = directory;
    }
    Ok(false)
}

fn declares_module_conditionally(source: &SourceFile, module_name: &str) -> bool {
    source.text.contains("cfg(")
        && source.text.match_indices(&format!("mod {module_name};")).any(|(offset, _)| {
            source.find_node_at(offset).is_some_and(|node| node.kind() == "mod_item" && is_conditional_code(&node))
        })
}
