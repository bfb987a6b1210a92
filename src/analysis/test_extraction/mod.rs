//! Extracts tests and their assertions from the base and head versions of changed files.

mod assertions;
mod bindings;
mod ineffective_reason;
pub mod outline;
pub mod tokens;
mod visitor;

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

pub use assertions::NormalizedAssertion;
pub use ineffective_reason::IneffectiveReason;
use rayon::prelude::*;
use tokens::{Token, TokenList};
use visitor::{HelperFunctions, TestVisitor};

use super::SourceCache;
use crate::config::languages::{LanguageProfile, SyntaxConstruct};
use crate::config::{Config, detect_language, get_file_name};
use crate::repo::{FileChange, FileEntry, Result};
use crate::syntax::{SourceFile, SyntaxNode};
use crate::util::text::hash_ignoring_whitespace;

#[derive(Clone, Debug)]
pub struct Assertion {
    pub normalized: NormalizedAssertion,
    /// The reason why this assertion cannot fail its test, if there is one.
    pub ineffective_reason: Option<IneffectiveReason>,
    /// The branch conditions under which the assertion runs.
    pub guards: Vec<TokenList>,
    /// A hash of the assertion's source text, before variable substitution.
    pub text_hash: u64,
    /// The span of the assertion, or of the test's call to the helper that contains it.
    pub span: Range<usize>,
}

#[derive(Debug, Default)]
pub struct TestDefinition {
    pub name: String,
    /// The names of the enclosing classes, modules or `describe` blocks.
    pub group: String,
    pub span: Range<usize>,
    pub name_span: Range<usize>,
    /// A hash of the test's group and source text, ignoring whitespace.
    text_hash: u64,
    /// False for a test that is equal in both versions, if the code outside tests is also unchanged.
    pub is_analyzed: bool,
    /// True if this entry represents a helper that no test in the change calls.
    pub is_helper: bool,
    has_table: bool,
    pub code: TokenList,
    pub assertions: Vec<Assertion>,
    /// The names that the test replaces with a mock.
    pub mocks: HashSet<Token>,
}

/// The tests in one version of a file.
pub struct TestFile {
    pub source: Arc<SourceFile>,
    pub tests: Vec<TestDefinition>,
    /// The file's helper functions, each with whether it delegates to a function of the same name.
    pub helpers: HashMap<String, bool>,
    /// False if the analysis stopped at a depth or step limit.
    pub is_complete: bool,
}

/// The base (`old`) and head (`new`) versions of a file.
pub struct TestFilePair {
    pub old: Option<TestFile>,
    pub new: Option<TestFile>,
}

pub fn get_language_rules(source: &SourceFile) -> Option<&'static LanguageProfile> {
    LanguageProfile::from_grammar(source.get_language()?)
}

/// Whether `entry` has the path of a test file, or contains inline tests.
pub fn can_contain_tests(config: &Config, sources: &SourceCache, entry: &FileEntry) -> Result<bool> {
    let Some(grammar) = detect_language(&entry.path) else { return Ok(false) };
    let Some(language) = LanguageProfile::from_grammar(grammar) else {
        return Ok(config.is_test(&entry.path) && !matches!(grammar.to_string().as_str(), "Json" | "Yaml" | "Markdown"));
    };
    let has_marker = |source: Arc<SourceFile>| {
        source.text.lines().any(|line| line.contains("test") && language.test_annotation.is_match(line.trim_start()))
    };
    Ok(config.is_test(&entry.path)
        || language.inline_marker.is_some() && sources.get_source(Some(entry))?.is_some_and(has_marker))
}

/// The functions of `source` that are not tests, by name. With `in_tests_only`, only those in test modules.
fn collect_helpers<'a>(source: &'a SourceFile, language: &LanguageProfile, in_tests_only: bool) -> HelperFunctions<'a> {
    let mut helpers = HelperFunctions::new();
    let mut stack: Vec<(SyntaxNode<'a>, bool)> =
        source.get_depth_limited_tree().map(|tree| (tree.root(), !in_tests_only)).into_iter().collect();
    while let Some((node, is_test_code)) = stack.pop() {
        let construct = outline::classify_node(language, &node);
        let mut are_children_test_code = is_test_code;
        match construct {
            Some(SyntaxConstruct::Function) => {
                let name = outline::get_name(&node);
                let is_test = language.test_name.is_match(&name)
                    || outline::list_annotations(language, &node)
                        .iter()
                        .any(|annotation| language.test_annotation.is_match(&annotation.text()));
                if is_test_code && !is_test {
                    helpers.insert(name, node.clone());
                }
            }
            Some(SyntaxConstruct::Assignment) if is_test_code => {
                let value = outline::find_first_field(&node, &["right", "value"]).map(|value| {
                    if value.kind() == "expression_list" { value.child(0).unwrap_or(value) } else { value }
                });
                let function =
                    value.filter(|value| outline::classify_node(language, value) == Some(SyntaxConstruct::Closure));
                if let Some((name, function)) =
                    outline::find_first_field(&node, &["left", "pattern", "name"]).zip(function)
                {
                    helpers.insert(name.text().into_owned(), function);
                }
            }
            Some(SyntaxConstruct::Class) => {
                are_children_test_code |= outline::list_annotations(language, &node)
                    .iter()
                    .any(|annotation| annotation.text().contains("test"))
            }
            _ => {}
        }
        if are_children_test_code || construct != Some(SyntaxConstruct::Function) {
            stack.extend(
                node.named_children().filter(|child| !child.is_leaf()).map(|child| (child, are_children_test_code)),
            );
        }
    }
    helpers
}

/// Hashes the text of `file` outside its tests: constants, setup code, tables and helpers.
fn hash_non_test_code(file: &TestFile) -> u64 {
    let text = &file.source.text;
    let mut start = 0;
    let mut parts = Vec::new();
    for test in &file.tests {
        parts.push(&text[start..test.span.start.max(start)]);
        start = start.max(test.span.end);
    }
    parts.push(&text[start..]);
    // Imports and standalone calls are ignored, because they bind no value that the visitor would substitute.
    let is_irrelevant = |line: &&str| {
        let callee = line
            .split_once('(')
            .map(|(callee, _)| callee)
            .filter(|_| line.ends_with(')') && !line.contains(['=', '{']));
        let is_simple_name = |callee: &str| tokens::is_identifier(callee) && !callee.contains([' ', '.']);
        let is_mock = |callee| get_language_rules(&file.source).is_none_or(|language| language.mock.is_match(callee));
        let is_in_go_imports = file.source.path.ends_with(".go") && line.starts_with("\t\"") && line.ends_with('"');
        ["import ", "from ", "use "].iter().any(|keyword| line.starts_with(keyword))
            || is_in_go_imports
            || callee.is_some_and(|callee| is_simple_name(callee) && !is_mock(callee))
    };
    let text = parts.concat().replace(';', "");
    hash_ignoring_whitespace(&[&text.lines().filter(|line| !is_irrelevant(line)).collect::<String>()])
}

/// Analyzes the tests of `source`. `local_helpers` take precedence over `shared_helpers` of the same name.
fn analyze_test_file<'a>(
    source: &'a Arc<SourceFile>,
    local_helpers: &HelperFunctions<'a>,
    shared_helpers: &HelperFunctions<'a>,
    unchanged_test_hashes: &HashSet<u64>,
    outline_only: bool,
) -> Option<TestFile> {
    let language = get_language_rules(source)?;
    let tree = source.get_tree()?;
    if source.is_too_deep() {
        return Some(TestFile {
            source: Arc::clone(source),
            tests: Vec::new(),
            helpers: HashMap::new(),
            is_complete: false,
        });
    }
    let mut helpers: HelperFunctions<'a> = shared_helpers
        .iter()
        .filter(|(_, node)| *node.lang() == *tree.lang())
        .map(|(name, node)| (name.clone(), node.clone()))
        .collect();
    helpers.extend(local_helpers.iter().map(|(name, node)| (name.clone(), node.clone())));
    let mut visitor = TestVisitor::new(language, &helpers, unchanged_test_hashes, outline_only);
    visitor.visit_file(&tree.root());
    if language.redefines {
        let last_definition_offsets: HashMap<_, _> =
            visitor.tests.iter().map(|test| ((test.group.clone(), test.name.clone()), test.span.start)).collect();
        visitor
            .tests
            .retain(|test| last_definition_offsets[&(test.group.clone(), test.name.clone())] == test.span.start);
    }
    let test_count = visitor.tests.len();
    let mut unused_helpers: Vec<_> =
        local_helpers.iter().filter(|(name, _)| !outline_only && !visitor.used_helpers.contains(*name)).collect();
    unused_helpers.sort_by_key(|(_, node)| node.range().start);
    for (name, node) in unused_helpers {
        visitor.visit_helper(name, node);
    }
    for (index, test) in visitor.tests.iter_mut().enumerate() {
        test.is_helper = index >= test_count;
        test.assertions.retain(|assertion| assertion.ineffective_reason != Some(IneffectiveReason::OtherRow));
        test.mocks.extend(visitor.mocks.iter().cloned());
    }
    let is_delegating = |name: &String, node: &SyntaxNode<'_>| {
        outline::get_body(node).is_some_and(|body| body.text().contains(&format!("{name}(")))
    };
    let helpers = local_helpers.iter().map(|(name, node)| (name.clone(), is_delegating(name, node))).collect();
    Some(TestFile { source: Arc::clone(source), tests: visitor.tests, helpers, is_complete: visitor.is_complete })
}

/// The base version and the head version of a file.
type SourceVersions = [Option<Arc<SourceFile>>; 2];

/// Extracts the tests from both versions of `files`. `is_test_file` distinguishes a test file from a source file
/// with inline tests.
pub fn extract_changed_tests(
    sources: &SourceCache,
    files: &[&FileChange],
    is_test_file: &(dyn Fn(&str) -> bool + Sync),
) -> Result<Vec<TestFilePair>> {
    let file_versions: Vec<SourceVersions> =
        files.par_iter().map(|file| load_versions(sources, file, files, is_test_file)).collect::<Result<_>>()?;
    let local_helpers: Vec<[HelperFunctions<'_>; 2]> = file_versions
        .par_iter()
        .map(|versions| {
            versions.each_ref().map(|version| {
                let Some(source) = version else { return HelperFunctions::new() };
                get_language_rules(source)
                    .map(|language| collect_helpers(source, language, !is_test_file(&source.path)))
                    .unwrap_or_default()
            })
        })
        .collect();
    // A helper may be in another file of the change, for example because the change moves it there.
    let shared_helpers: [HelperFunctions<'_>; 2] = [0, 1].map(|side| {
        local_helpers
            .iter()
            .flat_map(|helpers| &helpers[side])
            .map(|(name, node)| (name.clone(), node.clone()))
            .collect()
    });
    Ok(file_versions
        .par_iter()
        .zip(&local_helpers)
        .map(|(versions, helpers)| analyze_versions(versions, helpers, &shared_helpers))
        .collect())
}

/// Loads both versions of `file`. The head version is `None` if the file was renamed so that its tests no longer run.
fn load_versions(
    sources: &SourceCache,
    file: &FileChange,
    changed_files: &[&FileChange],
    is_test_file: &dyn Fn(&str) -> bool,
) -> Result<SourceVersions> {
    let new = sources.get_source(file.new.as_ref())?.filter(|source| get_language_rules(source).is_some());
    // Parse the head version first, so that the base version can be parsed incrementally.
    if let Some(source) = &new {
        source.get_tree();
    }
    let old = sources.get_base_source(file)?.filter(|source| get_language_rules(source).is_some());
    let is_collected = |source: &Arc<SourceFile>| {
        get_language_rules(source).is_some_and(|language| language.test_files.is_match(&source.path))
    };
    let is_removed_from_suite = old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| {
        is_collected(old) && !is_collected(new) && !is_included_by_other_file(sources, changed_files, &new.path)
            || is_test_file(&old.path)
                && !is_test_file(&new.path)
                && get_language_rules(new).is_some_and(|language| language.inline_marker.is_none())
    });
    Ok([old, new.filter(|_| !is_removed_from_suite)])
}

/// Whether one of `files` uses the file at `path` as a module of a test binary or as the superclass of a test class.
fn is_included_by_other_file(sources: &SourceCache, files: &[&FileChange], path: &str) -> bool {
    let stem = get_file_name(path).split('.').next().unwrap_or_default();
    let declarations = [format!("mod {stem};"), format!("extends {stem}")];
    let mut head_sources = files.iter().filter_map(|file| sources.get_source(file.new.as_ref()).ok().flatten());
    stem == "mod" || head_sources.any(|source| declarations.iter().any(|declaration| source.text.contains(declaration)))
}

/// Analyzes both `versions` of a file. If the code outside tests is unchanged, the unchanged tests are skipped.
fn analyze_versions<'a>(
    versions: &'a SourceVersions,
    local_helpers: &[HelperFunctions<'a>; 2],
    shared_helpers: &[HelperFunctions<'a>; 2],
) -> TestFilePair {
    let analyze_both = |unchanged_test_hashes: &HashSet<u64>, outline_only| {
        [0, 1].map(|side| {
            analyze_test_file(
                versions[side].as_ref()?,
                &local_helpers[side],
                &shared_helpers[side],
                unchanged_test_hashes,
                outline_only,
            )
        })
    };
    let mut unchanged_test_hashes = HashSet::new();
    if let [Some(old), Some(new)] = analyze_both(&unchanged_test_hashes, true)
        && hash_non_test_code(&old) == hash_non_test_code(&new)
    {
        let old_hashes: HashSet<u64> = old.tests.iter().map(|test| test.text_hash).collect();
        unchanged_test_hashes
            .extend(new.tests.iter().map(|test| test.text_hash).filter(|hash| old_hashes.contains(hash)));
    }
    let [old, new] = analyze_both(&unchanged_test_hashes, false);
    TestFilePair { old, new }
}

/// Extracts the tests of `source`, without comparing it to another version.
pub fn extract_file_tests(source: &Arc<SourceFile>, is_test_file: bool) -> Option<TestFile> {
    let helpers = collect_helpers(source, get_language_rules(source)?, !is_test_file);
    analyze_test_file(source, &helpers, &HelperFunctions::new(), &HashSet::new(), false)
}

/// Like `extract_file_tests`, with only the names and spans of the outermost tests. It is several times faster.
pub fn extract_test_outline(source: &Arc<SourceFile>) -> Option<TestFile> {
    let no_helpers = HelperFunctions::new();
    analyze_test_file(source, &no_helpers, &no_helpers, &HashSet::new(), true)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Extracts the assertions of the first test in the Python `text`.
    fn extract_assertions(text: &str) -> Vec<Assertion> {
        let source = Arc::new(SourceFile::new("test_a.py", text.into()));
        extract_file_tests(&source, true).unwrap().tests.remove(0).assertions
    }

    #[test]
    fn helper_assertion_is_recorded_for_each_table_row() {
        let text = "def compare(n):\n  assert f() == n\ndef test_a():\n  for n in [1, 2]:\n    compare(n)\n";
        let assertions = extract_assertions(text);
        let expected_values: Vec<String> =
            assertions.iter().map(|assertion| assertion.normalized.expected.concat()).collect();
        assert_eq!(expected_values, ["1", "2"]);
        assert_eq!(&text[assertions[0].span.clone()], "compare(n)");
    }

    #[test]
    fn assertion_is_ineffective_only_if_handler_swallows_failure() {
        for (handler, expected) in [("pass", Some(IneffectiveReason::SwallowedFailure)), ("raise", None)] {
            let text = format!("def test_a():\n  try:\n    assert f()\n  except Exception:\n    {handler}\n");
            assert_eq!(extract_assertions(&text)[0].ineffective_reason, expected, "{handler}");
        }
    }
}
