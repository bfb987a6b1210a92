//! Finds the test files that probably exercise a mutant. A survivor is confirmed with all tests, so a miss only costs time.

use std::collections::BTreeSet;

use super::MutationContext;
use super::mutant::{FileMutant, Language};
use crate::analysis::test_extraction::can_contain_tests;
use crate::config::{get_file_name, get_parent_directory};
use crate::repo::FileEntry;
use crate::util::text::contains_word;
use crate::verify::Result;
use crate::verify::proof::declares_tests;

/// File names that stand for their directory.
const INDEX_STEMS: &[&str] = &["index", "mod", "lib", "__init__"];

/// Returns the name under which other code refers to the file at `path`.
pub(super) fn get_module_name(path: &str) -> &str {
    let stem = get_file_name(path).split('.').next().unwrap_or_default();
    if INDEX_STEMS.contains(&stem) { get_file_name(get_parent_directory(path)) } else { stem }
}

/// Whether the command has a test in `language`. If not, it cannot be expected to test code in that language.
pub(super) fn has_tests_in_language(context: &MutationContext<'_>, language: Language) -> Result<bool> {
    let job = context.job;
    let mut is_input = job.build_input_filter();
    for entry in job.change.head.get_entries() {
        if Language::from_path(&entry.path) == Some(language) && is_input(&entry.path) && has_tests(context, entry)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn has_tests(context: &MutationContext<'_>, entry: &FileEntry) -> Result<bool> {
    let job = context.job;
    Ok(job.is_test(&entry.path) || can_contain_tests(job.declarations[0].1, job.sources, entry)?)
}

/// Returns the test files for `mutants`, which belong to one group.
pub(super) fn list_related_test_files(
    context: &MutationContext<'_>,
    mutants: &[&FileMutant],
) -> Result<BTreeSet<String>> {
    let job = context.job;
    let Some((language, directory)) = mutants.first().map(|mutant| mutant.get_group()) else {
        return Ok(BTreeSet::new());
    };
    let paths: BTreeSet<&str> = mutants.iter().map(|mutant| mutant.get_path()).collect();
    let module_names: BTreeSet<&str> =
        paths.iter().map(|path| get_module_name(path)).filter(|name| !name.is_empty()).collect();
    let function_names: BTreeSet<&str> = mutants
        .iter()
        .filter_map(|mutant| mutant.mutant.function.rsplit(['.', ':']).next())
        .filter(|name| !name.is_empty())
        .collect();
    let changed_paths: BTreeSet<&str> = job.change.files.iter().map(|file| file.get_path()).collect();

    let mut is_input = job.build_input_filter();
    let mut closest_paths = BTreeSet::new();
    let mut referencing_paths = BTreeSet::new();
    for entry in job.change.head.get_entries() {
        let path = entry.path.as_str();
        let is_candidate = Language::from_path(path) == Some(language)
            && (job.is_test(path) || changed_paths.contains(path))
            && (language != Language::Go || get_parent_directory(path) == directory)
            && is_input(path)
            && !job.belongs_to_other_command(path, |command| command.mutate);
        let Some(source) = job.sources.get_source(is_candidate.then_some(entry))? else { continue };
        let is_closest = language == Language::Go
            || changed_paths.contains(path)
            || module_names.iter().any(|name| get_file_name(path).contains(name));
        let is_related =
            is_closest || module_names.iter().chain(&function_names).any(|name| contains_word(&source.text, name));
        if is_related && declares_tests(job, Some(entry))? {
            let paths = if is_closest { &mut closest_paths } else { &mut referencing_paths };
            paths.insert(entry.path.clone());
        }
    }
    if closest_paths.is_empty() { Ok(referencing_paths) } else { Ok(closest_paths) }
}
