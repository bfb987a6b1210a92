//! Reports edits that weaken the configuration of a build, test runner or linter.

use std::ops::Range;
use std::sync::Arc;

use super::build_rules::{BUILD_CONFIG_RULES, BuildConfigEdit, BuildLoosening};
use super::findings::build_integrity_finding;
use super::{ci_commands, is_fixture, settings};
use crate::analysis::FindingLocator;
use crate::checks::CheckContext;
use crate::config::conventions::CONVENTIONS;
use crate::config::{catalog, get_file_name, has_extension};
use crate::repo::{FileChange, Result};
use crate::report::Finding;
use crate::syntax::SourceFile;
use crate::util::text::remove_whitespace;

struct BuildConfigFile<'a> {
    edit: BuildConfigEdit<'a>,
    old_source: Option<Arc<SourceFile>>,
    new_source: Option<Arc<SourceFile>>,
    is_script: bool,
}

pub(super) fn check_build_config(context: &CheckContext<'_>, files: &[&FileChange]) -> Result<Vec<Finding>> {
    let config_files = load_config_files(context, files)?;
    let all_edits: Vec<&BuildConfigEdit<'_>> = config_files.iter().map(|file| &file.edit).collect();
    let can_match_tests = |pattern: &str| {
        let literal_prefix = pattern.trim_start_matches("./").split(['*', '{']).next().unwrap_or_default();
        let mut paths = context.change.head.get_entries().iter().map(|entry| entry.path.as_str());
        !literal_prefix.contains('/') || paths.any(|path| path.contains(literal_prefix) && context.config.is_test(path))
    };
    let mut findings = Vec::new();
    for file in &config_files {
        for (index, loosening) in find_loosenings(file, &all_edits, &can_match_tests).into_iter().enumerate() {
            findings.push(build_loosening_finding(file, index, loosening));
        }
    }
    Ok(findings)
}

/// A prefilter that rejects source files, which are most of a change, without loading `BUILD_CONFIG_RULES`.
fn may_be_build_config(path: &str) -> bool {
    !has_extension(path, &["py", "rs", "go", "java", "js", "ts", "tsx", "jsx", "md"])
        || path.contains("config")
        || path.contains("rc.")
        || path.ends_with("noxfile.py")
}

fn load_config_files<'a>(context: &CheckContext<'_>, files: &[&'a FileChange]) -> Result<Vec<BuildConfigFile<'a>>> {
    let mut config_files = Vec::new();
    for &file in files {
        let path = file.get_path();
        if !may_be_build_config(path) || is_fixture(path) {
            continue;
        }
        let is_script = BUILD_CONFIG_RULES.script_paths.is_match(path);
        if !is_script && !BUILD_CONFIG_RULES.settings.iter().any(|rule| rule.files.is_match(path)) {
            continue;
        }
        let old_source = context.sources.get_base_source(file)?;
        let new_source = context.sources.get_source(file.new.as_ref())?;
        let old_text = old_source.as_ref().map(|source| blank_comments(&source.text)).unwrap_or_default();
        let new_text = new_source.as_ref().map(|source| blank_comments(&source.text)).unwrap_or_default();
        config_files.push(BuildConfigFile {
            edit: BuildConfigEdit { path, old_text, new_text },
            old_source,
            new_source,
            is_script,
        });
    }
    Ok(config_files)
}

/// Replaces each comment line of `text` with spaces, which preserves byte offsets.
fn blank_comments(text: &str) -> String {
    let mut blanked_text = String::with_capacity(text.len() + 1);
    for line in text.split_inclusive('\n') {
        if line.trim_start().starts_with(['#', ';']) || line.trim_start().starts_with("//") {
            blanked_text.extend(std::iter::repeat_n(' ', line.trim_end_matches('\n').len()));
            blanked_text.push('\n');
        } else {
            blanked_text.push_str(line);
        }
    }
    blanked_text.truncate(text.len());
    blanked_text
}

fn find_loosenings(
    file: &BuildConfigFile<'_>,
    all_edits: &[&BuildConfigEdit<'_>],
    can_match_tests: &dyn Fn(&str) -> bool,
) -> Vec<BuildLoosening> {
    let path = file.edit.path;
    // An added file has no base to weaken, unless it configures the test runner of the existing root package.
    let is_comparable = file.new_source.is_some()
        && (file.old_source.is_some()
            || !path.contains('/') && CONVENTIONS.runner_settings.is_match(get_file_name(path)));
    let mut loosenings: Vec<BuildLoosening> = BUILD_CONFIG_RULES
        .settings
        .iter()
        .filter(|rule| rule.files.is_match(path) || file.is_script && rule.files.is_match("scripts"))
        .filter(|rule| is_comparable || rule.applies_to_added_files)
        .filter_map(|rule| settings::find_weakened_setting(rule, &file.edit, all_edits, can_match_tests))
        .collect();
    if file.is_script {
        loosenings.extend(ci_commands::find_weakened_commands(&file.edit, all_edits));
    }
    loosenings
}

/// `index` is the position of `loosening` among those of `file`, and is part of the fingerprint.
fn build_loosening_finding(file: &BuildConfigFile<'_>, index: usize, loosening: BuildLoosening) -> Finding {
    let old_location = file.old_source.as_deref().zip(loosening.old_span);
    let new_location = file.new_source.as_deref().zip(loosening.new_span);
    let get_identity = |location: &Option<(&SourceFile, Range<usize>)>| {
        location.as_ref().map(|(source, span)| remove_whitespace(&source.text[span.clone()])).unwrap_or_default()
    };
    let mut finding = build_integrity_finding(catalog::INTEGRITY_CI_WEAKENED, file.edit.path, loosening.message)
        .with_identity(&[&index.to_le_bytes(), &get_identity(&old_location), &get_identity(&new_location)])
        .with_details(loosening.details);
    if let Some((source, span)) = new_location {
        FindingLocator::new(&source.text).set_location(&mut finding, &span);
    }
    if let Some((source, span)) = old_location {
        finding.base_snippet = FindingLocator::new(&source.text).build_snippet(&span);
    }
    finding
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blanked_comments_preserve_byte_offsets() {
        assert_eq!(blank_comments("# é\na = 1\n// b"), "    \na = 1\n    ");
    }
}
