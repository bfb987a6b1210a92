//! Distinguishes a change to code from a change to comments, docstrings, white space or inline tests.

use std::hash::{DefaultHasher, Hasher};

use super::file_category::SUMMARY_RULES;
use crate::analysis::SourceCache;
use crate::analysis::test_extraction::{TestFilePair, get_language_rules};
use crate::config::languages::{LanguageProfile, SyntaxConstruct};
use crate::repo::FileChange;
use crate::syntax::{SourceFile, SyntaxNode};
use crate::util::text::{find_line_span, remove_whitespace};

/// Whether `file` changes code outside its inline tests. A version that cannot be read as text counts as changed.
pub(super) fn has_code_change(sources: &SourceCache, file: &FileChange) -> bool {
    if super::has_same_blob(file) {
        return false;
    }
    let (Ok(new), Ok(old)) = (sources.get_source(file.new.as_ref()), sources.get_base_source(file)) else {
        return true;
    };
    if new.is_some() != file.new.is_some() || old.is_some() != file.old.is_some() {
        return true;
    }
    let empty_source = SourceFile::new(file.get_path(), String::new());
    has_different_code(old.as_deref().unwrap_or(&empty_source), new.as_deref().unwrap_or(&empty_source))
}

fn has_different_code(old: &SourceFile, new: &SourceFile) -> bool {
    // The head is parsed first, so that the base can be parsed incrementally.
    is_first_difference_in_code(old, new) || hash_source(new).code != hash_source(old).code
}

/// Whether the first difference is certainly outside comments and inline tests. This decides most changes without
/// parsing.
fn is_first_difference_in_code(old: &SourceFile, new: &SourceFile) -> bool {
    let inline_marker = get_language_rules(new).and_then(|language| language.inline_marker.as_deref());
    let is_in_code = |text: &str, offset: usize| {
        let is_after_marker = |marker: &str| text[..find_line_span(text, offset).end].contains(marker);
        !may_be_in_comment(text, offset) && !inline_marker.is_some_and(is_after_marker)
    };
    find_first_difference(&old.text, &new.text)
        .is_some_and(|(old_offset, new_offset)| is_in_code(&old.text, old_offset) && is_in_code(&new.text, new_offset))
}

/// Whether the inline tests of the source file in `pair` changed, and its other code did not.
pub(super) fn has_only_inline_test_changes(pair: &TestFilePair) -> bool {
    if let (Some(old), Some(new)) = (&pair.old, &pair.new)
        && is_first_difference_in_code(&old.source, &new.source)
    {
        return false;
    }
    let [old, new] = [&pair.old, &pair.new].map(|version| match version {
        Some(file) => hash_source(&file.source),
        None => SourceHasher::default().finish_hashes(),
    });
    old.code == new.code && old.inline_tests != new.inline_tests
}

/// Returns the offsets in `old_text` and `new_text` of the first character that differs, ignoring white space.
fn find_first_difference(old_text: &str, new_text: &str) -> Option<(usize, usize)> {
    let [mut old_characters, mut new_characters] =
        [old_text, new_text].map(|text| text.char_indices().filter(|(_, character)| !character.is_whitespace()));
    loop {
        match (old_characters.next(), new_characters.next()) {
            (None, None) => return None,
            (Some((_, old_character)), Some((_, new_character))) if old_character == new_character => {}
            (old, new) => {
                let old_offset = old.map_or(old_text.len(), |(offset, _)| offset);
                let new_offset = new.map_or(new_text.len(), |(offset, _)| offset);
                return Some((old_offset, new_offset));
            }
        }
    }
}

/// Whether `offset` is near or between the comment delimiters of any language. False positives only cost a parse.
fn may_be_in_comment(text: &str, offset: usize) -> bool {
    let line_span = find_line_span(text, offset);
    let (before, line, after) = (&text[..line_span.start], &text[line_span.clone()], &text[line_span.end..]);
    let is_in_block = |(opening, closing): &(String, String)| {
        let (opening, closing) = (opening.as_str(), closing.as_str());
        if line.contains(opening) || line.contains(closing) {
            return true;
        }
        if opening == closing {
            return before.matches(opening).count() % 2 == 1 || after.matches(closing).count() % 2 == 1;
        }
        before.contains(opening) && after.find(closing).is_some_and(|index| !after[..index].contains(opening))
            || before.rfind(opening) > before.rfind(closing)
    };
    SUMMARY_RULES.line_comments.iter().any(|delimiter| line.contains(delimiter.as_str()))
        || SUMMARY_RULES.block_comments.iter().any(is_in_block)
}

struct SourceHashes {
    code: u64,
    inline_tests: u64,
}

/// Hashes the tokens of `source`, without comments and docstrings.
fn hash_source(source: &SourceFile) -> SourceHashes {
    let mut hasher = SourceHasher { language: get_language_rules(source), ..SourceHasher::default() };
    match source.get_depth_limited_tree() {
        Some(tree) => hasher.hash_children(&tree.root(), 0, false),
        None => {
            for line in source.text.lines().filter(|line| !is_comment_line(line.trim())) {
                hasher.code.write(&remove_whitespace(line));
            }
        }
    }
    hasher.finish_hashes()
}

/// Whether `line` of a file without a syntax tree is entirely a comment.
fn is_comment_line(line: &str) -> bool {
    let is_enclosed =
        |(opening, closing): &(String, String)| line.starts_with(opening.as_str()) && line.ends_with(closing.as_str());
    SUMMARY_RULES.line_comments.iter().any(|delimiter| line.starts_with(delimiter.as_str()))
        || SUMMARY_RULES.block_comments.iter().any(is_enclosed)
}

/// Hashes the exact text and depth of each token. The tokens of test extraction would hide a removed `await` or a
/// change of indentation.
#[derive(Default)]
struct SourceHasher {
    language: Option<&'static LanguageProfile>,
    code: DefaultHasher,
    inline_tests: DefaultHasher,
}

impl SourceHasher {
    fn finish_hashes(&self) -> SourceHashes {
        SourceHashes { code: self.code.finish(), inline_tests: self.inline_tests.finish() }
    }

    fn hash_children(&mut self, parent: &SyntaxNode<'_>, depth: usize, is_in_test: bool) {
        let mut has_test_annotation = false;
        for node in parent.children().filter(|node| !is_comment_or_docstring(node)) {
            let is_annotation = self.is_inline_annotation(&node);
            has_test_annotation |= is_annotation && self.is_test_annotation(&node.text());
            self.hash_node(&node, depth, is_in_test || has_test_annotation);
            has_test_annotation &= is_annotation;
        }
    }

    fn hash_node(&mut self, node: &SyntaxNode<'_>, depth: usize, is_in_test: bool) {
        // The children of a string do not cover all of its text.
        if !node.is_leaf() && !node.kind().contains("string") {
            return self.hash_children(node, depth + 1, is_in_test);
        }
        let text = node.text();
        if !text.trim().is_empty() {
            let hasher = if is_in_test { &mut self.inline_tests } else { &mut self.code };
            hasher.write_usize(depth);
            hasher.write(text.as_bytes());
        }
    }

    /// Whether `node` is an annotation in a language that has inline tests.
    fn is_inline_annotation(&self, node: &SyntaxNode<'_>) -> bool {
        self.language.is_some_and(|language| {
            language.inline_marker.is_some()
                && language.get_construct(&node.kind()) == Some(SyntaxConstruct::Annotation)
        })
    }

    fn is_test_annotation(&self, annotation: &str) -> bool {
        SUMMARY_RULES.test_only_annotations.iter().any(|prefix| annotation.starts_with(prefix.as_str()))
            || self.language.is_some_and(|language| language.test_annotation.is_match(annotation))
    }
}

fn is_comment_or_docstring(node: &SyntaxNode<'_>) -> bool {
    let kind = node.kind();
    let is_string = |child: SyntaxNode<'_>| {
        child.kind() == "string"
            && child.range() == node.range()
            && ["\"\"\"", "'''"].iter().any(|quote| child.text().ends_with(quote))
    };
    kind.ends_with("comment") || kind == "expression_statement" && node.child(0).is_some_and(is_string)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn compare_texts(path: &str, old_text: &str, new_text: &str) -> bool {
        has_different_code(&SourceFile::new(path, old_text.into()), &SourceFile::new(path, new_text.into()))
    }

    #[test]
    fn comments_docstrings_and_inline_tests_are_not_code() {
        let cases = [
            ("a.py", "x = 1\n", "# One.\nx = 1  # Yes.\n"),
            ("a.py", "def f():\n    return 1\n", "def f():\n    \"\"\"One.\"\"\"\n    return 1\n"),
            ("a.py", "r'''\nOld text.\n'''\nx = 1\n", "r'''\nNew text.\n'''\nx = 1\n"),
            ("a.py", "", "\n# License.\n"),
            ("a.ts", "/**\n * Old.\n */\nf(1);\n", "/**\n * New.\n */\nf(\n  1\n);\n"),
            ("a.go", "package a\nfunc f() {}\n", "package a\n\n// f is empty.\nfunc f() {}\n"),
            ("a.rs", "/*\n/* a */\nold\n*/\nfn f() {}", "/*\n/* a */\nnew\n*/\nfn f() {}"),
            ("a.rs", "fn f() {}\n", "/// Empty.\nfn f() {}\n#[cfg(test)]\nmod tests;\n"),
            ("a.rs", "#[test]\nfn a() {\n    f(1);\n}\n", "#[test]\nfn a() {\n    f(2);\n}\n"),
            ("a.rb", "=begin\nold\n=end\nf 1\n", "=begin\nnew\n=end\nf 1\n"),
            ("a.java", "class A {}", "/** A. */\nclass A {}"),
            ("a.c", "int x;", "/* X. */\nint x;"),
            ("a.vue", "<p>a</p>\n", "<!-- A. -->\n<p>a</p>\n"),
        ];
        for (path, old_text, new_text) in cases {
            assert!(!compare_texts(path, old_text, new_text), "{path}: {new_text}");
            assert!(!compare_texts(path, new_text, old_text), "{path}: {old_text}");
        }
    }

    #[test]
    fn small_edits_are_code_changes() {
        let cases = [
            ("a.py", "if a:\n    f()\n    g()\n", "if a:\n    f()\ng()\n"),
            ("a.py", "x = 'a\\n b'\n", "x = 'a\\nb'\n"),
            ("a.py", "x = \"\"\"\nold\n\"\"\"\n", "x = \"\"\"\nnew\n\"\"\"\n"),
            ("a.py", "f()\n", "# f()\n"),
            ("a.js", "await f(); // Wait.\n", "f(); // Wait.\n"),
            ("a.js", "f('https://a');\n", "f('https://b');\n"),
            ("a.rs", "#[cfg(not(test))]\nfn f() { 1; }", "#[cfg(not(test))]\nfn f() { 2; }"),
            ("a.rs", "#[cfg(test)]\nmod tests;\nfn f() { 1; }", "#[cfg(test)]\nmod tests;\nfn f() { 2; }"),
            ("a.sql", "select 1; -- One.\n", "select 2; -- One.\n"),
        ];
        for (path, old_text, new_text) in cases {
            assert!(compare_texts(path, old_text, new_text), "{path}: {new_text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 64,
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn text_of_a_block_comment_is_never_code(old_text in "[a-zé#'\" \n]{0,20}", new_text in "[a-zé#'\" \n]{0,20}") {
            let [old_text, new_text] = [old_text, new_text].map(|text| format!("f();\n/*{text}*/\ng();\n"));
            prop_assert!(!compare_texts("a.js", &old_text, &new_text));
        }
    }
}
