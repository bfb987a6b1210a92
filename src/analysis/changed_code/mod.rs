//! Finds the new and edited product code of a change, which tests are expected to run.

mod conditional;
mod matching;
mod renames;
mod rules;
mod statements;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub use conditional::is_conditional_code;
use matching::FileDiff;
use rules::RULES;
pub use statements::{Statement, StatementRole, find_named_function, list_ancestors, list_statements};

use super::SourceCache;
use crate::config::conventions::CONVENTIONS;
use crate::config::detect_language;
use crate::repo::{self, Change, FileEntry};
use crate::syntax::SourceFile;

pub struct ChangedSource {
    pub source: Arc<SourceFile>,
    /// The 1-based lines with new or edited code. Never empty.
    pub lines: BTreeSet<usize>,
    /// The version in the base, if there is one.
    pub base_source: Option<Arc<SourceFile>>,
}

/// The base and head version of a file. A version is `None` if it does not exist, or is not product code.
struct SourcePair {
    old: Option<Arc<SourceFile>>,
    new: Option<Arc<SourceFile>>,
}

/// Finds the changed lines of each product source file whose path `is_selected` accepts.
///
/// Comments, formatting, consistent renames, moved code, inline tests and conditional code are left out.
pub fn find_changed_code(
    change: &Change,
    sources: &SourceCache,
    is_selected: &dyn Fn(&str) -> bool,
) -> repo::Result<Vec<ChangedSource>> {
    let is_product_entry = |entry: &&FileEntry| is_product_path(&entry.path) && is_selected(&entry.path);
    let mut pairs = Vec::new();
    for file in &change.files {
        let new = sources.get_source(file.new.as_ref().filter(is_product_entry))?;
        let has_old = file.old.as_ref().filter(is_product_entry).is_some();
        let old = if has_old { sources.get_base_source(file)? } else { None };
        // A marker that the change adds to a handwritten file does not exempt it.
        if !(new.as_deref().is_some_and(is_generated) && old.as_deref().is_none_or(is_generated)) {
            pairs.push(SourcePair { old, new });
        }
    }
    let mut changed_sources = Vec::new();
    for changed in compare_sources(&pairs) {
        if !conditional::is_conditional_file(&changed.source.path, &change.head, sources)? {
            changed_sources.push(changed);
        }
    }
    Ok(changed_sources)
}

fn is_product_path(path: &str) -> bool {
    detect_language(path).is_some() && CONVENTIONS.is_source_file(path) && !RULES.ignored_files.is_match(path)
}

fn is_generated(source: &SourceFile) -> bool {
    source.get_tree().is_some_and(|tree| {
        tree.root()
            .children()
            .take_while(|node| statements::is_comment_or_docstring(node) || node.kind() == "php_tag")
            .any(|comment| RULES.generated_comment.is_match(&comment.text()))
    })
}

fn compare_sources(pairs: &[SourcePair]) -> Vec<ChangedSource> {
    let mut diffs: Vec<FileDiff<'_>> = pairs
        .iter()
        .map(|pair| {
            // The head is parsed first, so that the base can be parsed incrementally.
            let new_statements = pair.new.as_deref().and_then(list_statements).unwrap_or_default();
            FileDiff::new(pair.old.as_deref().and_then(list_statements).unwrap_or_default(), new_statements)
        })
        .collect();
    renames::pair_renamed_statements(&mut diffs);
    diffs.iter_mut().for_each(FileDiff::unpair_rescoped_statements);
    matching::pair_moved_statements(&mut diffs);

    let build_changed_source = |(pair, diff): (&SourcePair, &FileDiff<'_>)| {
        let source = pair.new.clone()?;
        let lines = if source.is_too_deep() {
            list_added_lines(pair.old.as_deref(), &source)
        } else {
            list_changed_lines(diff)
        };
        (!lines.is_empty()).then(|| ChangedSource { source, lines, base_source: pair.old.clone() })
    };
    pairs.iter().zip(&diffs).filter_map(build_changed_source).collect()
}

fn list_changed_lines(diff: &FileDiff<'_>) -> BTreeSet<usize> {
    diff.list_changed_statements()
        .into_iter()
        .filter(|(statement, _)| !is_conditional_code(&statement.node) && !conditional::is_inline_test(&statement.node))
        .flat_map(|(_, lines)| lines)
        .collect()
}

/// Lists the lines of `new` whose text is not in `old`. This is the fallback for a file without a usable tree.
fn list_added_lines(old: Option<&SourceFile>, new: &SourceFile) -> BTreeSet<usize> {
    let old_lines: HashSet<&str> = old.iter().flat_map(|old| old.text.lines()).map(str::trim).collect();
    (1..)
        .zip(new.text.lines().map(str::trim))
        .filter(|(_, text)| !text.is_empty() && !old_lines.contains(text))
        .map(|(line, _)| line)
        .collect()
}
