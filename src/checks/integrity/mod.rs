//! Detects test tampering: changes that make a build pass by weakening its tests or checks.

mod assertion_diff;
mod assertion_replacement;
mod build_config;
mod build_rules;
mod ci_commands;
mod findings;
mod hardcoded_results;
mod marker_context;
mod markers;
mod module_shadowing;
mod settings;
mod snapshots;
mod source_change;
mod test_diff;
mod test_findings;

use rayon::prelude::*;

use super::{Check, CheckContext, CheckError, CheckFrequency, CheckOutcome};
use crate::analysis::test_extraction::{self, TestFilePair};
use crate::analysis::test_matching;
use crate::config::RulePack;
use crate::config::languages::INTEGRITY_PATTERNS;
use crate::repo::{FileChange, Result};
use crate::report::{CheckResult, ExampleResult, Finding};

pub(super) struct IntegrityCheck;

impl Check for IntegrityCheck {
    fn get_name(&self) -> &'static str {
        "integrity"
    }

    fn get_frequency(&self) -> CheckFrequency {
        CheckFrequency::PerConfig
    }

    fn needs_base(&self) -> bool {
        true
    }

    fn run(&self, context: &CheckContext<'_>) -> std::result::Result<CheckOutcome, CheckError> {
        Ok(check_integrity(context)?)
    }
}

fn check_integrity(context: &CheckContext<'_>) -> Result<CheckOutcome> {
    if !context.config.packs.contains(&RulePack::Integrity) {
        return Ok(CheckOutcome::default());
    }
    let files = list_files_in_scope(context);
    let (test_results, other_findings) =
        rayon::join(|| check_tests(context, &files), || check_code_and_settings(context, &files));
    let (test_pairs, mut findings) = test_results?;
    findings.extend(other_findings?);
    findings.extend(module_shadowing::check_module_shadowing(context, &files));
    Ok(CheckOutcome {
        findings: findings::group_findings(findings),
        checks: vec![CheckResult::new_passed("integrity")],
        test_pairs: Some(test_pairs),
        ..CheckOutcome::default()
    })
}

fn list_files_in_scope<'a>(context: &CheckContext<'a>) -> Vec<&'a FileChange> {
    let is_in_scope =
        |path: &str| !context.config.exclude.is_match(path) && !context.config.layout.is_config_path(path);
    context.change.files.iter().filter(|file| file.list_paths().any(is_in_scope)).collect()
}

/// Extracts the tests of the changed files, except for fixtures and excluded files.
pub fn extract_test_pairs(context: &CheckContext<'_>) -> Result<Vec<TestFilePair>> {
    let test_files = select_test_files(context, &list_files_in_scope(context))?;
    test_extraction::extract_changed_tests(context.sources, &test_files, &|path| context.config.is_test(path))
}

/// Returns the `files` whose base or head version can contain tests.
fn select_test_files<'a>(context: &CheckContext<'_>, files: &[&'a FileChange]) -> Result<Vec<&'a FileChange>> {
    let select_file = |&file: &&'a FileChange| -> Result<Option<&'a FileChange>> {
        for entry in file.old.iter().chain(&file.new) {
            if !is_fixture(&entry.path) && test_extraction::can_contain_tests(context.config, context.sources, entry)? {
                return Ok(Some(file));
            }
        }
        Ok(None)
    };
    let selected_files: Vec<_> = files.par_iter().map(select_file).collect::<Result<_>>()?;
    Ok(selected_files.into_iter().flatten().collect())
}

fn check_tests(context: &CheckContext<'_>, files: &[&FileChange]) -> Result<(Vec<TestFilePair>, Vec<Finding>)> {
    let pairs = extract_test_pairs(context)?;
    let source_change = source_change::SourceChange::new(context, &pairs);
    let mut findings = test_diff::check_test_changes(&pairs, &source_change)?;
    findings.extend(snapshots::check_snapshots(context, files, &source_change)?);
    Ok((pairs, findings))
}

fn check_code_and_settings(context: &CheckContext<'_>, files: &[&FileChange]) -> Result<Vec<Finding>> {
    let mut findings = markers::check_markers(context)?;
    findings.extend(build_config::check_build_config(context, files)?);
    findings.extend(hardcoded_results::check_hardcoded_results(context, files)?);
    Ok(findings)
}

/// Whether `path` is a fixture, whose content is only input data for tests.
fn is_fixture(path: &str) -> bool {
    path.contains('/') && INTEGRITY_PATTERNS.fixtures.is_match(path)
}

/// Runs the marker and setting rules of the integrity pack on their `bad` and `good` examples.
pub fn run_integrity_examples() -> Vec<ExampleResult> {
    let mut results = markers::run_marker_examples();
    results.extend(settings::run_setting_examples());
    results
}
