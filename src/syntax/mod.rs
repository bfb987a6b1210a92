//! Source files with lazily parsed syntax trees, and fast searches over the text and the tree.

mod keywords;
mod prefilter;
mod reparse;
mod tree_search;

use std::sync::{Arc, OnceLock};

use ast_grep_core::AstGrep;
use ast_grep_core::tree_sitter::StrDoc;
pub use ast_grep_language::SupportLang;
pub use tree_search::{TreeMatch, TreeSearch};

use crate::config::detect_language;
pub use crate::util::search::{TextSearch, find_all};

pub type SyntaxTree = AstGrep<StrDoc<SupportLang>>;
pub type SyntaxNode<'a> = ast_grep_core::Node<'a, StrDoc<SupportLang>>;

/// Looking up a node's parent takes time proportional to its depth, so an analysis that visits ancestors would be too
/// slow on a deeper tree.
const MAX_TREE_DEPTH: usize = 1000;

pub struct SourceFile {
    pub path: String,
    pub text: String,
    language: OnceLock<Option<SupportLang>>,
    tree: OnceLock<Option<SyntaxTree>>,
    /// Another version of the file, whose tree is the starting point of an incremental parse.
    reparse_base: Option<Arc<SourceFile>>,
}

impl SourceFile {
    pub fn new(path: &str, text: String) -> Self {
        Self { path: path.to_owned(), text, language: OnceLock::new(), tree: OnceLock::new(), reparse_base: None }
    }

    /// Enables incremental parsing: if `reparse_base` is already parsed, the parser skips the text that both versions
    /// share.
    #[must_use]
    pub fn with_reparse_base(self, reparse_base: Option<Arc<Self>>) -> Self {
        Self { reparse_base, ..self }
    }

    /// Creates a source for `text` that is not in a file, such as a rule's example.
    pub fn from_snippet(text: &str, language: Option<SupportLang>) -> Self {
        Self { language: language.into(), ..Self::new("example", text.to_owned()) }
    }

    pub fn get_language(&self) -> Option<SupportLang> {
        *self.language.get_or_init(|| detect_language(&self.path))
    }

    /// Parses the file on the first call. Returns `None` if its language is unknown.
    pub fn get_tree(&self) -> Option<&SyntaxTree> {
        self.tree.get_or_init(|| self.parse_tree()).as_ref()
    }

    fn parse_tree(&self) -> Option<SyntaxTree> {
        let language = self.get_language()?;
        let reparsed_tree = self.reparse_base.as_ref().and_then(|base_source| {
            let base_tree = base_source.tree.get()?.as_ref().filter(|tree| *tree.lang() == language)?;
            reparse::reparse_tree(base_tree, &self.text)
        });
        Some(reparsed_tree.unwrap_or_else(|| SyntaxTree::new(&self.text, language)))
    }

    /// Whether the tree is deeper than `MAX_TREE_DEPTH`. Only subtrees with enough nodes to exceed the limit are
    /// visited.
    pub fn is_too_deep(&self) -> bool {
        let Some(tree) = self.get_tree() else { return false };
        let mut stack = vec![(tree.root().get_inner_node(), MAX_TREE_DEPTH)];
        while let Some((node, remaining_depth)) = stack.pop() {
            let Some(remaining_depth) = remaining_depth.checked_sub(1) else { return true };
            let mut cursor = node.walk();
            let large_children = node.children(&mut cursor).filter(|child| child.descendant_count() > remaining_depth);
            stack.extend(large_children.map(|child| (child, remaining_depth)));
        }
        false
    }

    /// The tree, or `None` if it is too deep. Use this in an analysis that visits the ancestors or siblings of nodes.
    pub fn get_depth_limited_tree(&self) -> Option<&SyntaxTree> {
        self.get_tree().filter(|_| !self.is_too_deep())
    }

    /// The smallest named node at `offset`.
    pub fn find_node_at(&self, offset: usize) -> Option<SyntaxNode<'_>> {
        let tree = self.get_tree()?;
        Some(tree.adopt(tree.root().get_inner_node().named_descendant_for_byte_range(offset, offset + 1)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_in_unknown_language_has_no_tree() {
        assert!(SourceFile::new("notes.unknown", "x = 1".into()).get_tree().is_none());
    }

    #[test]
    fn depth_limit_rejects_only_deeply_nested_trees() {
        let build_source = |depth| SourceFile::new("a.py", format!("x = {}1{}", "[".repeat(depth), "]".repeat(depth)));
        assert!(build_source(10).get_depth_limited_tree().is_some());
        assert!(build_source(MAX_TREE_DEPTH).get_depth_limited_tree().is_none());
    }
}
