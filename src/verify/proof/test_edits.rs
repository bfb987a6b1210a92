//! Compares the base and head versions of test code: which tests are added, and whether anything else differs.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use crate::analysis::SourceCache;
use crate::analysis::test_extraction::{self, NormalizedAssertion, TestDefinition, TestFile, TestFilePair};
use crate::repo::{FileChange, Result};
use crate::syntax::{SourceFile, SyntaxNode};
use crate::util::text::LineIndex;
use crate::verify::runners::DeclaredTest;

/// Tokens with which an added test prevents the other tests of its file from running.
const FOCUS_TOKENS: &[&str] = &["only", "fit", "fdescribe", "focus"];
const SNAPSHOT_ENTRY_START: &str = "\nexports[";

pub(in crate::verify) fn list_tests(file: &TestFile) -> impl Iterator<Item = &TestDefinition> {
    file.tests.iter().filter(|test| !test.is_helper)
}

/// Removes the whitespace of `text` that is outside quotes.
pub(super) fn remove_layout(text: &str) -> String {
    let mut code = String::with_capacity(text.len());
    for line in text.lines() {
        let mut open_quote = None;
        for character in line.chars() {
            if open_quote == Some(character) {
                open_quote = None;
            } else if open_quote.is_none() && "\"'`".contains(character) {
                open_quote = Some(character);
            }
            if open_quote.is_some() || !character.is_whitespace() {
                code.push(character);
            }
        }
    }
    code
}

/// Returns the text of `file` outside its tests.
pub(in crate::verify) fn remove_tests(file: &TestFile) -> String {
    let text = &file.source.text;
    let mut remaining_text = String::new();
    let mut offset = 0;
    for span in list_spans(&list_tests(file).collect::<Vec<_>>()) {
        remaining_text.push_str(text[offset..span.start.max(offset)].trim_end());
        offset = offset.max(span.end);
    }
    remaining_text + text[offset..].trim_end()
}

pub(in crate::verify) fn to_declared_test(
    file: &TestFile,
    lines: &LineIndex<'_>,
    test: &TestDefinition,
) -> DeclaredTest {
    DeclaredTest {
        file: file.source.path.clone(),
        group: test.group.clone(),
        name: test.name.clone(),
        line: lines.get_line_number(test.name_span.start),
    }
}

/// Returns the tests that the change adds to `files`. A renamed or moved test does not count as added.
pub(super) fn find_added_tests(sources: &SourceCache, files: &[&FileChange]) -> Result<Vec<DeclaredTest>> {
    let pairs = test_extraction::extract_changed_tests(sources, files, &|_| true)?;
    let old_tests: Vec<&TestDefinition> = pairs.iter().flat_map(|pair| &pair.old).flat_map(list_tests).collect();
    let new_tests: Vec<&TestDefinition> = pairs.iter().flat_map(|pair| &pair.new).flat_map(list_tests).collect();
    if new_tests.len() <= old_tests.len() {
        return Ok(Vec::new());
    }
    let old_names: HashSet<(&str, &str)> = old_tests.iter().map(|test| get_identity(test)).collect();
    let removed_assertions = list_removed_assertions(&old_tests, &new_tests);
    let is_added = |test: &&TestDefinition| {
        let has_new_behavior = test.assertions.is_empty()
            || test.assertions.iter().any(|assertion| !removed_assertions.contains(&&assertion.normalized));
        !old_names.contains(&get_identity(test)) && has_new_behavior
    };
    let mut added_tests = Vec::new();
    for TestFilePair { new, .. } in &pairs {
        let Some(file) = new else { continue };
        let lines = LineIndex::new(&file.source.text);
        added_tests.extend(list_tests(file).filter(is_added).map(|test| to_declared_test(file, &lines, test)));
    }
    Ok(added_tests)
}

pub(super) fn get_identity(test: &TestDefinition) -> (&str, &str) {
    (&test.group, &test.name)
}

/// An assertion that was removed from an old test may have moved to a new one, as when a test is split.
fn list_removed_assertions<'a>(
    old_tests: &[&'a TestDefinition],
    new_tests: &[&TestDefinition],
) -> Vec<&'a NormalizedAssertion> {
    let mut removed_assertions = Vec::new();
    for old_test in old_tests {
        for assertion in &old_test.assertions {
            let same_name_tests = new_tests.iter().filter(|new_test| new_test.name == old_test.name);
            let mut new_assertions = same_name_tests.flat_map(|new_test| &new_test.assertions);
            if !new_assertions.any(|new_assertion| new_assertion.normalized == assertion.normalized) {
                removed_assertions.push(&assertion.normalized);
            }
        }
    }
    removed_assertions
}

/// Whether `new` is `old` with added tests, imports or snapshots, so that its run already includes every test of `old`.
pub(super) fn only_adds_tests(old: &Arc<SourceFile>, new: &Arc<SourceFile>) -> bool {
    if old.path.ends_with(".snap") && old.text.contains(SNAPSHOT_ENTRY_START) {
        let new_entries: HashSet<&str> = new.text.split(SNAPSHOT_ENTRY_START).map(str::trim_end).collect();
        return old.text.split(SNAPSHOT_ENTRY_START).all(|entry| new_entries.contains(entry.trim_end()));
    }
    let Some(old_file) = test_extraction::extract_test_outline(old) else { return false };
    let Some(new_file) = test_extraction::extract_test_outline(new) else { return false };
    let old_names: HashSet<(&str, &str)> = list_tests(&old_file).map(get_identity).collect();
    let (retained_tests, added_tests): (Vec<_>, Vec<_>) =
        list_tests(&new_file).partition(|test| old_names.contains(&get_identity(test)));
    let spans = TestSpans { added: list_spans(&added_tests), retained: list_spans(&retained_tests) };
    let Some(old_code) = TestCode::from_source(old, &TestSpans::default()) else { return false };
    let Some(new_code) = TestCode::from_source(new, &spans) else { return false };
    let has_focus = added_tests.iter().any(|test| {
        let declaration = new.text[test.span.clone()].split('(').next().unwrap_or_default();
        declaration.split('.').any(|word| FOCUS_TOKENS.contains(&word.trim()))
    });
    !has_focus
        && !new_code.has_focused_group
        && old_code.tokens == new_code.tokens
        && new_code.extends_imports(&old_code)
}

fn list_spans(tests: &[&TestDefinition]) -> Vec<Range<usize>> {
    let mut spans: Vec<Range<usize>> = tests.iter().map(|test| test.span.clone()).collect();
    spans.sort_by_key(|span| span.start);
    spans
}

/// The spans of tests, sorted by their start.
#[derive(Default)]
struct TestSpans {
    added: Vec<Range<usize>>,
    retained: Vec<Range<usize>>,
}

impl TestSpans {
    /// Whether `span` overlaps an added test and no retained test.
    fn has_only_added_tests(&self, span: &Range<usize>) -> bool {
        let overlaps = |spans: &[Range<usize>]| {
            let index = spans.partition_point(|test_span| test_span.start < span.end);
            index > 0 && spans[index - 1].end > span.start
        };
        overlaps(&self.added) && !overlaps(&self.retained)
    }
}

struct ImportStatement<'a> {
    /// The text that names the imported module.
    module: &'a str,
    words: Vec<&'a str>,
    /// The number of wildcards and aliases. Either can bind a name to other code without repeating that name.
    rebinding_count: usize,
}

impl<'a> ImportStatement<'a> {
    fn from_node(node: &SyntaxNode<'_>, text: &'a str) -> Self {
        let statement = &text[node.range()];
        let module = match node.field("source").or_else(|| node.field("module_name")) {
            Some(module) => &text[module.range()],
            None => statement.split_once("::{").or(statement.rsplit_once("::")).map_or(statement, |(path, _)| path),
        };
        let words: Vec<&str> = super::renames::split_words(statement).collect();
        let wildcard_count = statement.matches('*').count() - statement.matches("* as ").count();
        let rebinding_count = wildcard_count + words.iter().filter(|word| **word == "as").count();
        Self { module, words, rebinding_count }
    }

    fn extends_import(&self, old: &Self) -> bool {
        self.module == old.module
            && self.rebinding_count == old.rebinding_count
            && old.words.iter().all(|word| self.words.contains(word))
    }
}

/// The tokens of a test file, without comments and added tests.
#[derive(Default)]
struct TestCode<'a> {
    tokens: Vec<&'a str>,
    imports: Vec<ImportStatement<'a>>,
    has_focused_group: bool,
}

impl<'a> TestCode<'a> {
    fn from_source(source: &'a SourceFile, spans: &TestSpans) -> Option<Self> {
        let mut code = Self::default();
        for child in source.get_depth_limited_tree()?.root().children() {
            code.add_node(&child, &source.text, spans);
        }
        Some(code)
    }

    fn add_node(&mut self, node: &SyntaxNode<'_>, text: &'a str, spans: &TestSpans) {
        let node_text = &text[node.range()];
        let kind = node.kind();
        if spans.has_only_added_tests(&node.range()) {
            self.has_focused_group |= node_text.starts_with("fdescribe") || node_text.contains("describe.only");
        } else if node.is_named() && (kind.starts_with("import_") || kind == "use_declaration") {
            // One Go declaration lists several packages.
            let specs: Vec<_> = node.dfs().filter(|descendant| descendant.kind() == "import_spec").collect();
            let statements = if specs.is_empty() { std::slice::from_ref(node) } else { &specs };
            self.imports.extend(statements.iter().map(|statement| ImportStatement::from_node(statement, text)));
        } else if kind.ends_with("comment") && !node_text.starts_with("//go:") && !node_text.contains("@vitest") {
            // Other comments do not affect a run.
        } else if node.is_leaf() || kind.contains("string") {
            self.tokens.push(node_text);
        } else {
            // Indentation delimits a Python block, and has no token.
            self.tokens.push("{");
            for child in node.children() {
                self.add_node(&child, text, spans);
            }
            self.tokens.push("}");
        }
    }

    /// Whether every import of `old` remains, and no added word of an import can rebind a name that `old` uses.
    fn extends_imports(&self, old: &Self) -> bool {
        let used_names: HashSet<&str> = old.tokens.iter().copied().collect();
        let mut unmatched_imports: Vec<&ImportStatement<'_>> = old.imports.iter().collect();
        for import in &self.imports {
            let old_index = unmatched_imports.iter().position(|old_import| import.extends_import(old_import));
            let old_words = old_index.map_or(&[][..], |index| &unmatched_imports.remove(index).words);
            let is_keyword = |word: &str| matches!(word, "as" | "from" | "import" | "use");
            let mut added_words = import.words.iter().filter(|word| !old_words.contains(word) && !is_keyword(word));
            let adds_wildcard = old_index.is_none() && import.rebinding_count > 0 && !import.words.contains(&"as");
            if adds_wildcard || added_words.any(|word| used_names.contains(word)) {
                return false;
            }
        }
        unmatched_imports.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PYTHON: &str =
        "from shop import total\n\nclass TestCart:\n    def test_a(self):\n        assert total() == 1\n";
    const JAVASCRIPT: &str = "import { total } from './cart';\ndescribe('cart', () => {\n  it('a', () => { expect(total()).toBe(1); });\n});\n";

    fn is_addition(path: &str, old: &str, new: &str) -> bool {
        only_adds_tests(&Arc::new(SourceFile::new(path, old.into())), &Arc::new(SourceFile::new(path, new.into())))
    }

    #[test]
    fn added_tests_and_their_imports_are_additions() {
        let added_test = "\n    @mark.slow\n    def test_b(self):\n        assert tax() == 2\n";
        assert!(is_addition("test_a.py", PYTHON, &(PYTHON.replace("import total", "import tax, total") + added_test)));
        let added_group = "describe('tax', () => {\n  it('b', () => { expect(tax()).toBe(2); });\n});\n";
        assert!(is_addition(
            "a.test.js",
            JAVASCRIPT,
            &(JAVASCRIPT.replace("{ total }", "{ tax, total }") + added_group)
        ));
        let go = "package a\nimport (\n\"testing\"\n)\nfunc TestA(t *testing.T) { f(t) }\n";
        let added_go_test = "func TestB(t *testing.T) { sort.Ints(nil) }\n";
        assert!(is_addition("a_test.go", go, &(go.replace("(\n", "(\n\"sort\"\n") + added_go_test)));
        let rust = "mod tests {\n use super::*;\n #[test]\n fn a() { assert!(f()); }\n}\n";
        assert!(is_addition("a.rs", rust, &rust.replace("}\n}", "}\n #[test]\n fn b() { assert!(g()); }\n}")));
    }

    #[test]
    fn insertions_that_affect_existing_tests_are_edits() {
        for new in [
            PYTHON.replace("        assert", "        return\n        assert"),
            PYTHON.replace("\nclass", "from fake import total\nclass"),
            PYTHON.replace("from shop", "from legacy.shop"),
            PYTHON.replace("import total", "import stub as total"),
            PYTHON.replace("\nclass", "from compat import *\nclass"),
            PYTHON.replace("    def test_a", "    @mark.skip\n    def test_a"),
            format!("{PYTHON}    def test_a(self):\n        pass\n"),
            format!("{PYTHON}del TestCart\n"),
        ] {
            assert!(!is_addition("test_a.py", PYTHON, &new), "{new}");
        }
        assert!(!is_addition("a.test.js", JAVASCRIPT, &JAVASCRIPT.replace("./cart", "./cart.stub")));
        assert!(!is_addition("a.test.js", JAVASCRIPT, &format!("{JAVASCRIPT}it.only('b', () => {{}});\n")));
    }

    #[test]
    fn snapshot_file_may_only_gain_entries() {
        let old = "// Snapshot v1\n\nexports[`a 1`] = `1`;\n";
        assert!(is_addition("a.test.js.snap", old, &format!("{old}\nexports[`b 1`] = `2`;\n")));
        assert!(!is_addition("a.test.js.snap", old, &old.replace("`1`", "`2`")));
    }
}
