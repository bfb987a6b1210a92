//! Summarizes the change to the code under test. The summary is computed lazily, only if a test may have been weakened.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use rayon::prelude::*;

use crate::analysis::test_extraction::tokens::{Token, TokenList, is_identifier, tokenize_node};
use crate::analysis::test_extraction::{self, TestFilePair, outline};
use crate::checks::CheckContext;
use crate::config::conventions::CONVENTIONS;
use crate::config::languages::{INTEGRITY_PATTERNS, LanguageProfile, SyntaxConstruct};
use crate::config::{detect_language, get_file_name};
use crate::repo::{FileChange, Result};
use crate::syntax::{SourceFile, SyntaxNode};

/// The net decrease in a file's token count that indicates removed functionality.
const MIN_REMOVED_TOKEN_COUNT: usize = 8;

pub(super) struct SourceChange<'a> {
    context: &'a CheckContext<'a>,
    test_files: &'a [TestFilePair],
    summary: OnceLock<SourceChangeSummary>,
}

#[derive(Default)]
pub(super) struct SourceChangeSummary {
    /// Whether the source code changed, other than in comments, whitespace, private names or unused functions.
    pub has_changed: bool,
    /// The identifiers and strings that occur only in the base, and the stems of deleted files.
    removed_tokens: HashSet<Token>,
    /// Whether a source file lost at least `MIN_REMOVED_TOKEN_COUNT` tokens.
    pub has_net_removal: bool,
}

impl SourceChangeSummary {
    /// Whether any of `test_tokens` was removed from the source code.
    pub(super) fn has_removed_any_token(&self, test_tokens: &[Token]) -> bool {
        test_tokens.iter().any(|token| self.removed_tokens.contains(token))
    }

    /// Whether the file or identifier that `test_path` is named after was removed.
    pub(super) fn has_removed_tested_file(&self, test_path: &str) -> bool {
        let stem = get_file_name(test_path).split('.').next().unwrap_or_default();
        let subject = stem
            .trim_start_matches("test_")
            .trim_end_matches("_test")
            .trim_end_matches("Tests")
            .trim_end_matches("Test")
            .trim_end_matches("_spec");
        self.removed_tokens.contains(subject)
    }
}

impl<'a> SourceChange<'a> {
    pub(super) fn new(context: &'a CheckContext<'a>, pairs: &'a [TestFilePair]) -> Self {
        Self { context, test_files: pairs, summary: OnceLock::new() }
    }

    /// Whether `old_tokens` and `new_tokens` differ only by renamed identifiers that no test references.
    fn is_private_rename(&self, old_tokens: &[Token], new_tokens: &[Token]) -> bool {
        if old_tokens.len() != new_tokens.len() {
            return false;
        }
        let mut renames: HashMap<&Token, (&Token, usize)> = HashMap::new();
        for (old_name, new_name) in
            old_tokens.iter().zip(new_tokens).filter(|(old_token, new_token)| old_token != new_token)
        {
            let (first_new_name, use_count) = renames.entry(old_name).or_insert((new_name, 0));
            *use_count += 1;
            if *first_new_name != new_name || !is_identifier(old_name) || !is_identifier(new_name) {
                return false;
            }
        }
        let is_member = |name: &Token| {
            old_tokens.windows(2).any(|pair| &pair[1] == name && matches!(&*pair[0], "." | "::" | "import"))
        };
        renames.iter().all(|(old_name, (new_name, use_count))| {
            *use_count > 1
                && !new_tokens.contains(old_name)
                && !old_tokens.contains(new_name)
                && !is_member(old_name)
                && !self.is_used_by_base_test(old_name)
        })
    }

    fn is_used_by_base_test(&self, name: &Token) -> bool {
        let mut base_tests = self.test_files.iter().flat_map(|pair| &pair.old).flat_map(|file| &file.tests);
        base_tests.any(|test| test.code.contains(name))
    }

    /// Whether `file` only adds or removes free functions that no changed file references.
    fn is_unused_function_change(&self, file: &FileChange) -> Result<bool> {
        let sources = self.context.sources;
        let (Some(old_source), Some(new_source)) =
            (sources.get_base_source(file)?, sources.get_source(file.new.as_ref())?)
        else {
            return Ok(false);
        };
        let Some(language) = test_extraction::get_language_rules(&new_source) else { return Ok(false) };
        let (Some(old_tree), Some(new_tree)) =
            (old_source.get_depth_limited_tree(), new_source.get_depth_limited_tree())
        else {
            return Ok(false);
        };
        let old_items = collect_top_level_items(language, &old_tree.root());
        let new_items = collect_top_level_items(language, &new_tree.root());
        let changed_items = old_items
            .iter()
            .chain(&new_items)
            .filter(|(tokens, _)| old_items.contains_key(*tokens) != new_items.contains_key(*tokens));
        let Some(function_names) = changed_items.map(|(_, name)| name.as_deref()).collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        let mut occurrence_count = 0;
        for changed_file in &self.context.change.files {
            for source in [sources.get_base_source(changed_file)?, sources.get_source(changed_file.new.as_ref())?]
                .iter()
                .flatten()
            {
                occurrence_count += function_names.iter().map(|name| source.text.matches(name).count()).sum::<usize>();
            }
        }
        Ok(!function_names.is_empty() && occurrence_count == function_names.len() && !function_names.contains(&"init"))
    }

    /// Whether `file` is source code or an edited fixture. Either can justify a changed expectation; a snapshot cannot.
    fn can_affect_tests(&self, file: &FileChange) -> bool {
        let config = self.context.config;
        let is_source_code = |path: &str| {
            !config.is_test(path) && !config.layout.is_config_path(path) && !CONVENTIONS.prose.is_match(path)
        };
        if file.list_paths().any(is_source_code) {
            return true;
        }
        let path = file.get_path();
        let mut test_files = self.test_files.iter().flat_map(|pair| pair.old.iter().chain(&pair.new));
        file.old.is_some()
            && test_files.all(|test_file| test_file.source.path != path)
            && super::is_fixture(path)
            && !INTEGRITY_PATTERNS.snapshots.is_match(path)
    }

    /// Returns the tokens of the base and head versions of `file`.
    fn tokenize_versions(&self, file: &FileChange) -> Result<(TokenList, TokenList)> {
        let sources = self.context.sources;
        let new_tokens = sources.get_source(file.new.as_ref())?.map(|source| tokenize_source(&source));
        let old_tokens = sources.get_base_source(file)?.map(|source| tokenize_source(&source));
        if old_tokens.is_none() && new_tokens.is_none() {
            // Neither version is text. The path is a placeholder token, so that the file counts as changed.
            return Ok((TokenList::new(), vec![file.get_path().into()]));
        }
        Ok((old_tokens.unwrap_or_default(), new_tokens.unwrap_or_default()))
    }

    pub(super) fn get_summary(&self) -> Result<&SourceChangeSummary> {
        if let Some(summary) = self.summary.get() {
            return Ok(summary);
        }
        let summary = self.compute_summary()?;
        Ok(self.summary.get_or_init(|| summary))
    }

    fn compute_summary(&self) -> Result<SourceChangeSummary> {
        let files: Vec<&FileChange> =
            self.context.change.files.iter().filter(|file| self.can_affect_tests(file)).collect();
        let token_lists: Vec<_> = files.par_iter().map(|file| self.tokenize_versions(file)).collect::<Result<_>>()?;
        let mut summary = SourceChangeSummary::default();
        let mut base_tokens: HashSet<Token> = HashSet::new();
        let mut head_tokens: HashSet<Token> = HashSet::new();
        for (file, (old_tokens, new_tokens)) in files.iter().zip(token_lists) {
            if old_tokens != new_tokens && !self.is_unused_function_change(file)? {
                summary.has_changed |= !self.is_private_rename(&old_tokens, &new_tokens);
                summary.has_net_removal |= old_tokens.len() >= new_tokens.len() + MIN_REMOVED_TOKEN_COUNT
                    && detect_language(file.get_path()).and_then(LanguageProfile::from_grammar).is_some();
            }
            base_tokens.extend(old_tokens);
            head_tokens.extend(new_tokens);
            if file.new.is_none()
                && let Some(removed_path) = file.get_removed_path()
                && let Some(stem) = get_file_name(removed_path).split('.').next()
            {
                summary.removed_tokens.insert(Token::from(stem));
            }
        }
        let is_distinctive = |token: &Token| (is_identifier(token) || token.starts_with('"')) && token.len() > 3;
        summary
            .removed_tokens
            .extend(base_tokens.into_iter().filter(|token| is_distinctive(token) && !head_tokens.contains(token)));
        Ok(summary)
    }
}

/// Maps the tokens of each top-level item under `root` to its name, or to `None` if it is not a free function.
fn collect_top_level_items(language: &LanguageProfile, root: &SyntaxNode<'_>) -> HashMap<TokenList, Option<String>> {
    let mut items = HashMap::new();
    for item in root.children().filter(|item| !item.is_extra()) {
        let is_free_function = outline::classify_node(language, &item) == Some(SyntaxConstruct::Function)
            && item.field("receiver").is_none();
        items.insert(tokenize_node(&item, language), is_free_function.then(|| outline::get_name(&item)));
    }
    items
}

/// Returns the tokens of `source`, without comments, docstrings or inline tests.
fn tokenize_source(source: &SourceFile) -> TokenList {
    let Some(language) = test_extraction::get_language_rules(source) else { return tokenize_text(&source.text) };
    let Some(tree) = source.get_depth_limited_tree() else { return tokenize_text(&source.text) };
    let root = tree.root();
    let mut tokens: TokenList = root
        .children()
        .filter(|item| !is_inline_test(language, item))
        .flat_map(|item| tokenize_node(&item, language))
        .collect();
    if source.text.contains("\"\"\"") {
        let is_docstring =
            |node: &SyntaxNode<'_>| node.kind() == "expression_statement" && node.text().starts_with("\"\"\"");
        let docstrings: HashSet<Token> =
            root.dfs().filter(is_docstring).flat_map(|node| tokenize_node(&node, language)).collect();
        tokens.retain(|token| !docstrings.contains(token));
    }
    tokens
}

/// Splits `text` into words, for a file that has no syntax tree.
fn tokenize_text(text: &str) -> TokenList {
    text.split(|character: char| !character.is_alphanumeric() && !"_.-".contains(character))
        .filter(|word| !word.is_empty())
        .map(Token::from)
        .collect()
}

/// Whether `item` has a test annotation, or is one.
fn is_inline_test(language: &LanguageProfile, item: &SyntaxNode<'_>) -> bool {
    let contains_test = |annotation: &SyntaxNode<'_>| annotation.text().contains("test");
    language.inline_marker.is_some() && outline::list_annotations(language, item).iter().any(contains_test)
        || outline::classify_node(language, item) == Some(SyntaxConstruct::Annotation) && contains_test(item)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn tokenize_file(path: &str, text: &str) -> TokenList {
        tokenize_source(&SourceFile::new(path, text.into()))
    }

    #[test]
    fn comments_and_inline_tests_do_not_change_tokens() {
        let tokens = tokenize_file("lib.rs", "fn total() -> u8 { 1 }");
        assert_eq!(tokens, tokenize_file("lib.rs", "// Sum.\nfn total() -> u8 { 1 }\n#[cfg(test)]\nmod tests {}"));
        assert_ne!(tokens, tokenize_file("lib.rs", "fn total() -> u8 { 2 }"));
    }

    #[test]
    fn test_path_maps_to_the_stem_of_the_tested_file() {
        let summary = SourceChangeSummary { removed_tokens: [Token::from("cart")].into(), ..Default::default() };
        assert!(summary.has_removed_tested_file("tests/test_cart.py"));
        assert!(summary.has_removed_tested_file("cart_test.go"));
        assert!(!summary.has_removed_tested_file("tests/test_order.py"));
    }
}
