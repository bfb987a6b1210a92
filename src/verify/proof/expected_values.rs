//! Decides whether an edit of tests only restructures them. Mutants cannot show that, because a removed input or a
//! wider tolerance may matter only for a fault that no mutant represents.

use std::collections::HashSet;

use super::plan::{FileContentKind, ProofPlan};
use super::test_edits::list_tests;
use crate::analysis::test_extraction::{NormalizedAssertion, TestFile, extract_changed_tests};
use crate::config::languages::AssertionRelation;
use crate::repo::FileChange;
use crate::util::text::contains_word;
use crate::verify::Result;

impl ProofPlan<'_> {
    /// Whether the new test code has every literal of the assertions that it replaces, and adds no inexact comparison.
    pub(in crate::verify) fn keeps_expected_values(&self) -> Result<bool> {
        let test_files = self.files.iter().filter(|(_, kind)| *kind != FileContentKind::Code);
        let files: Vec<&FileChange> = test_files.map(|(file, _)| *file).collect();
        let pairs = extract_changed_tests(self.job.sources, &files, &|path| self.job.is_test(path))?;
        let old_assertions: Vec<_> = pairs.iter().flat_map(|pair| &pair.old).flat_map(list_assertions).collect();
        let new_assertions: Vec<_> = pairs.iter().flat_map(|pair| &pair.new).flat_map(list_assertions).collect();
        let mut new_code = String::new();
        for pair in &pairs {
            if let Some(new) = &pair.new {
                new_code.push_str(&collect_new_code(pair.old.as_ref(), new));
            }
        }
        let count_inexact =
            |assertions: &[&NormalizedAssertion]| assertions.iter().filter(|assertion| is_inexact(assertion)).count();
        let mut replaced_assertions = old_assertions.iter().filter(|assertion| !new_assertions.contains(assertion));
        Ok(count_inexact(&new_assertions) <= count_inexact(&old_assertions)
            && replaced_assertions.all(|assertion| has_literals(&new_code, assertion)))
    }
}

fn list_assertions(file: &TestFile) -> impl Iterator<Item = &NormalizedAssertion> {
    file.tests.iter().flat_map(|test| &test.assertions).map(|assertion| &assertion.normalized)
}

fn is_inexact(assertion: &NormalizedAssertion) -> bool {
    matches!(
        assertion.relation,
        AssertionRelation::Close | AssertionRelation::Order | AssertionRelation::Partial | AssertionRelation::Either
    )
}

/// Returns the lines of `new` that `old` does not have, and the tests that contain such a line.
fn collect_new_code(old: Option<&TestFile>, new: &TestFile) -> String {
    let old_lines: HashSet<&str> = old.iter().flat_map(|old| old.source.text.lines()).collect();
    let is_new_line = |line: &&str| !old_lines.contains(line);
    let old_text = old.map_or("", |old| &old.source.text);
    let test_texts = list_tests(new).map(|test| &new.source.text[test.span.clone()]);
    let edited_tests = test_texts.filter(|text| !old_text.contains(text));
    new.source.text.lines().filter(is_new_line).chain(edited_tests).flat_map(|text| [text, "\n"]).collect()
}

fn has_literals(code: &str, assertion: &NormalizedAssertion) -> bool {
    assertion.subject.iter().chain(&assertion.expected).all(|token| match token.strip_prefix('"') {
        Some(text) => code.contains(text.strip_suffix('"').unwrap_or(text)),
        None => !token.starts_with(|character: char| character.is_ascii_digit()) || contains_word(code, token),
    })
}
