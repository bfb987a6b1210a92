//! Detects added code that returns a test's expected value when it receives that test's input.

use std::collections::{BTreeSet, HashSet};

use rayon::prelude::*;

use super::assertion_diff::describe_assertion;
use super::findings::build_integrity_finding;
use crate::analysis::FindingLocator;
use crate::analysis::test_extraction::tokens::{collect_literals, list_called_names, tokenize_node};
use crate::analysis::test_extraction::{self, NormalizedAssertion, outline};
use crate::checks::CheckContext;
use crate::config::catalog;
use crate::config::languages::{AssertionRelation, LanguageProfile, SyntaxConstruct};
use crate::i18n::tr;
use crate::repo::{FileChange, FileEntry, Result};
use crate::report::Finding;
use crate::syntax::{SourceFile, SyntaxNode};

/// A branch that compares its input with literals and produces a literal result.
struct ConstantBranch {
    function_name: String,
    span: std::ops::Range<usize>,
    input_literals: BTreeSet<String>,
    result_literals: BTreeSet<String>,
}

fn is_trivial_literal(value: &str) -> bool {
    matches!(value, "" | "0" | "1" | "-1" | "true" | "false" | "null")
}

pub(super) fn check_hardcoded_results(context: &CheckContext<'_>, files: &[&FileChange]) -> Result<Vec<Finding>> {
    Ok(files.par_iter().map(|file| check_file(context, file)).collect::<Result<Vec<_>>>()?.concat())
}

fn check_file(context: &CheckContext<'_>, file: &FileChange) -> Result<Vec<Finding>> {
    if file.old.is_none() || context.config.is_test(file.get_path()) {
        return Ok(Vec::new());
    }
    let Some(new_source) = context.sources.get_source(file.new.as_ref())? else { return Ok(Vec::new()) };
    let Some(language) = test_extraction::get_language_rules(&new_source) else { return Ok(Vec::new()) };
    let Some(old_source) = context.sources.get_base_source(file)? else { return Ok(Vec::new()) };
    let mut findings = Vec::new();
    for branch in find_constant_branches(language, &old_source, &new_source) {
        let Some((test_name, assertion)) = find_matching_test(context, &branch)? else { continue };
        let message = tr!(
            "`{}` returns a hard-coded result for the input of the test `{test_name}`.",
            branch.function_name,
            test_name
        );
        let mut finding = build_integrity_finding(catalog::INTEGRITY_TEST_SPECIAL_CASED, &new_source.path, message)
            .with_identity(&[branch.function_name.as_bytes(), test_name.as_bytes()])
            .with_details(vec![tr!("The test asserts {}.", describe_assertion(&assertion))]);
        FindingLocator::new(&new_source.text).set_location(&mut finding, &branch.span);
        findings.push(finding);
    }
    Ok(findings)
}

/// A text prefilter: whether `line` may contain an `if` that compares a value with a literal.
fn may_compare_with_literal(line: &str) -> bool {
    const COMPARISON_FRAGMENTS: [&str; 7] = ["==", "qual", "tarts", "ontains", "includes", " in ", "HasPrefix"];
    line.contains("if")
        && COMPARISON_FRAGMENTS.iter().any(|fragment| line.contains(fragment))
        && line.contains(|character: char| character.is_ascii_digit() || character == '"' || character == '\'')
}

/// Returns the constant branches of `new_source` whose `if` line is not in `old_source`.
fn find_constant_branches(
    language: &LanguageProfile,
    old_source: &SourceFile,
    new_source: &SourceFile,
) -> Vec<ConstantBranch> {
    let old_lines: HashSet<&str> =
        old_source.text.lines().filter(|line| may_compare_with_literal(line)).map(str::trim).collect();
    let parse_line = |line: &str| {
        let line_offset = line.as_ptr().addr() - new_source.text.as_ptr().addr();
        parse_constant_branch(language, &new_source.find_node_at(line_offset + line.find("if")?)?)
    };
    let added_lines =
        new_source.text.lines().filter(|line| may_compare_with_literal(line) && !old_lines.contains(line.trim()));
    added_lines.filter_map(parse_line).collect()
}

fn parse_constant_branch(language: &LanguageProfile, node: &SyntaxNode<'_>) -> Option<ConstantBranch> {
    if outline::classify_node(language, node) != Some(SyntaxConstruct::Branch) {
        return None;
    }
    let condition = tokenize_node(&node.field("condition")?, language);
    let consequence = tokenize_node(&node.field("consequence")?, language);
    let input_literals: BTreeSet<String> =
        collect_literals(&condition).into_iter().filter(|value| !is_trivial_literal(value)).collect();
    let result_literals = collect_literals(&consequence);
    let is_constant = list_called_names(&consequence).all(|name| {
        name == "return"
            || name.starts_with(char::is_uppercase)
            || matches!(name, "to_string" | "into" | "of" | "from" | "to_owned")
    });
    if !is_constant || input_literals.is_empty() || result_literals.is_empty() {
        return None;
    }
    let function_name = node.ancestors().find_map(|ancestor| get_function_name(language, &ancestor))?;
    Some(ConstantBranch { function_name, span: node.range(), input_literals, result_literals })
}

/// Returns the name of `node` if it is a function, or a closure that is assigned to a variable.
fn get_function_name(language: &LanguageProfile, node: &SyntaxNode<'_>) -> Option<String> {
    match outline::classify_node(language, node)? {
        SyntaxConstruct::Function => Some(outline::get_name(node)),
        SyntaxConstruct::Closure => {
            let parent = node.parent()?;
            let is_assigned = outline::classify_node(language, &parent) == Some(SyntaxConstruct::Assignment);
            is_assigned.then(|| outline::get_name(&parent))
        }
        _ => None,
    }
}

/// Returns the name and assertion of a base test that passes the inputs of `branch` and expects its result.
fn find_matching_test(
    context: &CheckContext<'_>,
    branch: &ConstantBranch,
) -> Result<Option<(String, NormalizedAssertion)>> {
    let base_entries = context.change.get_base_snapshot().get_entries();
    let first_result = base_entries
        .par_iter()
        .map(|entry| find_matching_test_in_file(context, branch, entry))
        .find_first(|result| !matches!(result, Ok(None)));
    Ok(first_result.transpose()?.flatten())
}

fn find_matching_test_in_file(
    context: &CheckContext<'_>,
    branch: &ConstantBranch,
    entry: &FileEntry,
) -> Result<Option<(String, NormalizedAssertion)>> {
    if !test_extraction::can_contain_tests(context.config, context.sources, entry)? {
        return Ok(None);
    }
    let source = context.sources.get_source(Some(entry))?.filter(|source| source.text.contains(&branch.function_name));
    let test_file =
        source.and_then(|source| test_extraction::extract_file_tests(&source, context.config.is_test(&entry.path)));
    let Some(test_file) = test_file else { return Ok(None) };
    for test in test_file.tests {
        if let Some(assertion) =
            test.assertions.into_iter().find(|assertion| is_satisfied_by(&assertion.normalized, branch))
        {
            return Ok(Some((test.name, assertion.normalized)));
        }
    }
    Ok(None)
}

/// Whether `assertion` calls the function of `branch` with its input literals, and expects its result literals.
fn is_satisfied_by(assertion: &NormalizedAssertion, branch: &ConstantBranch) -> bool {
    if !list_called_names(&assertion.subject).any(|name| name == branch.function_name) {
        return false;
    }
    let mut expected_values = collect_literals(&assertion.expected);
    if assertion.relation == AssertionRelation::True {
        expected_values.insert("true".to_owned());
    } else if assertion.relation == AssertionRelation::False {
        expected_values.insert("false".to_owned());
    }
    let arguments = collect_literals(&assertion.subject);
    let is_argument = |input: &String| {
        arguments.iter().any(|argument| argument == input || input.len() > 4 && argument.contains(input))
    };
    let mut result_values = branch.result_literals.iter().filter(|value| *value != "null").peekable();
    branch.input_literals.iter().all(is_argument)
        && result_values.peek().is_some()
        && result_values.all(|value| expected_values.contains(value))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_function_names(old_text: &str, new_text: &str) -> Vec<String> {
        let old_source = SourceFile::new("cart.py", old_text.into());
        let new_source = SourceFile::new("cart.py", new_text.into());
        let language = test_extraction::get_language_rules(&new_source).unwrap();
        find_constant_branches(language, &old_source, &new_source)
            .into_iter()
            .map(|branch| branch.function_name)
            .collect()
    }

    #[test]
    fn only_an_added_branch_with_a_literal_result_is_constant() {
        let text = "def total(price):\n    if price == 42:\n        return 37\n    return price\n";
        assert_eq!(list_function_names("", text), ["total"]);
        assert!(list_function_names(text, text).is_empty());
        assert!(list_function_names("", &text.replace("37", "discount(37)")).is_empty());
    }
}
