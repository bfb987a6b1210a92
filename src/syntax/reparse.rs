//! Incremental parsing of one version of a file from the tree of another version.

use ast_grep_core::source::Edit;

use super::SyntaxTree;

/// Parses `text` by editing a copy of `base_tree`. Returns `None` if either version has a syntax error, because error
/// recovery could then differ from that of a full parse.
pub(super) fn reparse_tree(base_tree: &SyntaxTree, text: &str) -> Option<SyntaxTree> {
    if has_syntax_error(base_tree) {
        return None;
    }
    let old_bytes = base_tree.source().as_bytes();
    let new_bytes = text.as_bytes();
    let prefix_length = text.floor_char_boundary(count_equal_bytes(old_bytes.iter(), new_bytes.iter()));
    let equal_suffix_byte_count =
        count_equal_bytes(old_bytes[prefix_length..].iter().rev(), new_bytes[prefix_length..].iter().rev());
    let suffix_length = new_bytes.len() - text.ceil_char_boundary(new_bytes.len() - equal_suffix_byte_count);
    let mut tree = base_tree.clone();
    tree.edit(Edit {
        position: prefix_length,
        deleted_length: old_bytes.len() - suffix_length - prefix_length,
        inserted_text: new_bytes[prefix_length..new_bytes.len() - suffix_length].to_vec(),
    })
    .ok()?;
    (!has_syntax_error(&tree)).then_some(tree)
}

fn has_syntax_error(tree: &SyntaxTree) -> bool {
    tree.root().get_inner_node().has_error()
}

/// The length of the common prefix of `left` and `right`.
fn count_equal_bytes<'a>(left: impl Iterator<Item = &'a u8>, right: impl Iterator<Item = &'a u8>) -> usize {
    left.zip(right).take_while(|(left_byte, right_byte)| left_byte == right_byte).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::SupportLang;

    fn parse_python(text: &str) -> SyntaxTree {
        SyntaxTree::new(text, SupportLang::Python)
    }

    #[test]
    fn edit_inside_multibyte_character_gives_same_tree_as_full_parse() {
        let text = "x = f('è')\n";
        let tree = reparse_tree(&parse_python("x = f('é', 1)\n"), text).unwrap();
        assert_eq!(tree.source(), text);
        assert_eq!(tree.root().get_inner_node().to_sexp(), parse_python(text).root().get_inner_node().to_sexp());
    }

    #[test]
    fn syntax_error_in_either_version_disables_incremental_parsing() {
        assert!(reparse_tree(&parse_python("x = (\n"), "x = 1\n").is_none());
        assert!(reparse_tree(&parse_python("x = 1\n"), "x = (\n").is_none());
    }
}
