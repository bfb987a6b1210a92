//! Finds the names that a change replaces consistently in both code and tests.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use similar::{Algorithm, DiffOp};

use crate::config::get_file_name;
use crate::syntax::SourceFile;
use crate::util::text::find_word_offsets;

/// Maps each old name to its new name.
pub(super) type Renames = BTreeMap<String, String>;

/// The base version and the head version of a changed file.
pub(super) type SourcePair = (Option<Arc<SourceFile>>, Option<Arc<SourceFile>>);

fn is_word_character(character: char) -> bool {
    character.is_alphanumeric() || character == '_' || character == '$'
}

pub(in crate::verify) fn split_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character| !is_word_character(character)).filter(|word| !word.is_empty())
}

/// Returns each replacement in `tests` whose old name only the base's `code` declares, and whose new name only the
/// head's `code` declares. `code` includes the files with inline tests.
pub(super) fn find_renames(code: &[SourcePair], tests: &[SourcePair]) -> Renames {
    let old_code: Vec<&Arc<SourceFile>> = code.iter().flat_map(|(old, _)| old).collect();
    let new_code: Vec<&Arc<SourceFile>> = code.iter().flat_map(|(_, new)| new).collect();
    let is_declared =
        |sources: &[&Arc<SourceFile>], name: &str| sources.iter().any(|source| declares_name(source, name));
    let mut examined_replacements = HashSet::new();
    let mut renames = Renames::new();
    for (old, new) in tests {
        let (Some(old), Some(new)) = (old, new) else { continue };
        for (old_name, new_name) in list_replaced_words(&old.text, &new.text) {
            if examined_replacements.insert((old_name, new_name))
                && is_declared(&old_code, old_name)
                && is_declared(&new_code, new_name)
                && !is_declared(&new_code, old_name)
                && !is_declared(&old_code, new_name)
            {
                renames.entry(old_name.to_owned()).or_insert_with(|| new_name.to_owned());
            }
        }
    }
    renames
}

fn list_replaced_words<'a>(old_text: &'a str, new_text: &'a str) -> Vec<(&'a str, &'a str)> {
    let old_words: Vec<&str> = split_words(old_text).collect();
    let new_words: Vec<&str> = split_words(new_text).collect();
    let mut replacements = Vec::new();
    for operation in similar::capture_diff_slices(Algorithm::Myers, &old_words, &new_words) {
        if let DiffOp::Replace { old_index, old_len, new_index, new_len } = operation
            && old_len == new_len
        {
            replacements
                .extend((0..old_len).map(|offset| (old_words[old_index + offset], new_words[new_index + offset])));
        }
    }
    replacements
}

/// Whether `source` is the module `name`, or declares a function, type, field, parameter or variable with that name.
fn declares_name(source: &SourceFile, name: &str) -> bool {
    if get_file_name(&source.path).split('.').next() == Some(name) {
        return true;
    }
    find_word_offsets(&source.text, name).any(|offset| {
        let Some(node) = source.find_node_at(offset) else { return false };
        let Some(parent) = node.parent() else { return false };
        let kind = parent.kind();
        let is_declaration = ["definition", "declaration", "declarator", "item", "spec", "parameter", "assignment"]
            .iter()
            .any(|suffix| kind.ends_with(suffix));
        let is_name =
            ["name", "left"].iter().any(|field| parent.field(field).is_some_and(|child| child.range() == node.range()));
        is_declaration && is_name
    })
}

/// Replaces each old name of `renames` in `source`. A string is an expected value and stays unchanged, unless it is the
/// path of a module or attribute.
pub(super) fn apply_renames(source: &SourceFile, renames: &Renames) -> String {
    let is_in_value = |offset: usize| {
        source.find_node_at(offset).is_none_or(|node| {
            let is_path = node.text().contains(['.', '/']) && !node.text().contains(char::is_whitespace);
            node.kind().contains("string") && !is_path
        })
    };
    let mut renamed = String::with_capacity(source.text.len());
    let mut offset = 0;
    for part in source.text.split_inclusive(|character| !is_word_character(character)) {
        let word = part.trim_end_matches(|character| !is_word_character(character));
        renamed.push_str(renames.get(word).filter(|_| !is_in_value(offset)).map_or(word, String::as_str));
        renamed.push_str(&part[word.len()..]);
        offset += part.len();
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_pair(path: &str, old: &str, new: &str) -> SourcePair {
        (Some(Arc::new(SourceFile::new(path, old.into()))), Some(Arc::new(SourceFile::new(path, new.into()))))
    }

    #[test]
    fn replacement_is_a_rename_only_if_the_old_declaration_is_gone() {
        let tests = [build_pair("test_a.py", "assert total(1) == 2", "assert sum_all(1) == 3")];
        let old_code = "def total(x): return 2\n";
        let renames = find_renames(&[build_pair("a.py", old_code, "def sum_all(x): return 3\n")], &tests);
        assert_eq!(renames, Renames::from([("total".into(), "sum_all".into())]));
        let both_functions = format!("{old_code}def sum_all(x): return 3\n");
        assert!(find_renames(&[build_pair("a.py", old_code, &both_functions)], &tests).is_empty());
    }

    #[test]
    fn renames_apply_to_complete_words_outside_expected_values() {
        let renames = Renames::from([("total".into(), "sum_all".into())]);
        let source = SourceFile::new("a.py", "total(subtotal, 'total', 'shop.total').total_é".into());
        assert_eq!(apply_renames(&source, &renames), "sum_all(subtotal, 'total', 'shop.sum_all').total_é");
    }
}
