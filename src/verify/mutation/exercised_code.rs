//! Finds the functions that a test exercises, by the names that it and those functions use.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::MutationContext;
use super::generation::{generate_mutants, list_functions};
use super::mutant::{FileMutant, Language};
use super::related_tests::get_module_name;
use crate::config::get_parent_directory;
use crate::syntax::SourceFile;
use crate::util::text::{LineIndex, contains_word};
use crate::verify::Result;
use crate::verify::proof::split_words;

/// The number of calls between a test and the most distant function that is mutated for it.
const MAX_CALL_DEPTH: usize = 3;
/// The files that are closest to the tests are parsed first.
const MAX_SOURCE_FILE_COUNT: usize = 100;
/// The functions that are closest to the tests are mutated first. The report states how many mutants ran.
const MAX_MUTANT_COUNT: usize = 80;
/// Each of these mutants is compiled twice.
const MAX_COMPILED_MUTANT_COUNT: usize = 25;
const CONSTRUCTOR_NAMES: &[&str] = &["__init__", "constructor"];

struct Function {
    source: Arc<SourceFile>,
    span: Range<usize>,
    /// Whether a test file names the function's module, or is in its directory.
    is_near_tests: bool,
}

/// Returns the mutants of the functions that `names` refer to, directly or through calls. `test_files` use those names.
pub(super) fn list_exercised_mutants(
    context: &MutationContext<'_>,
    language: Language,
    test_files: &[&SourceFile],
    names: &BTreeSet<&str>,
) -> Result<Vec<FileMutant>> {
    let functions_by_name = index_functions(context, language, test_files)?;
    let mut visited_names: HashSet<&str> = HashSet::new();
    let mut current_names: Vec<&str> = names.iter().copied().collect();
    let max_count = if language.is_compiled() { MAX_COMPILED_MUTANT_COUNT } else { MAX_MUTANT_COUNT };
    let mut mutants = Vec::new();
    for depth in 0..MAX_CALL_DEPTH {
        let mut next_names = if depth == 0 { CONSTRUCTOR_NAMES.to_vec() } else { Vec::new() };
        let mut depth_mutants = Vec::new();
        for name in current_names {
            let Some(functions) = functions_by_name.get(name).filter(|_| visited_names.insert(name)) else { continue };
            let is_ambiguous =
                functions.iter().any(|function| function.is_near_tests) || CONSTRUCTOR_NAMES.contains(&name);
            for function in functions.iter().filter(|function| function.is_near_tests || !is_ambiguous) {
                next_names.extend(split_words(&function.source.text[function.span.clone()]));
                depth_mutants.extend(list_function_mutants(function, language));
            }
        }
        depth_mutants.sort_by_key(|mutant: &FileMutant| mutant.mutant.rank);
        for mutant in depth_mutants {
            // A nested function is also part of the function that contains it.
            let is_same = |other: &FileMutant| {
                other.get_path() == mutant.get_path()
                    && other.mutant.span == mutant.mutant.span
                    && other.mutant.kind == mutant.mutant.kind
            };
            if mutants.len() < max_count && !mutants.iter().any(is_same) {
                mutants.push(mutant);
            }
        }
        if mutants.len() == max_count {
            break;
        }
        current_names = next_names;
    }
    Ok(mutants)
}

fn list_function_mutants(function: &Function, language: Language) -> Vec<FileMutant> {
    let line_index = LineIndex::new(&function.source.text);
    let lines = line_index.get_line_number(function.span.start)..=line_index.get_line_number(function.span.end - 1);
    let mutants = generate_mutants(&function.source, &lines.collect()).into_iter();
    mutants.map(|mutant| FileMutant { source: function.source.clone(), language, mutant }).collect()
}

fn index_functions(
    context: &MutationContext<'_>,
    language: Language,
    test_files: &[&SourceFile],
) -> Result<HashMap<String, Vec<Function>>> {
    let job = context.job;
    let is_source = job.build_source_filter();
    let is_near_tests = |path: &str| {
        let module_name = get_module_name(path);
        test_files.iter().any(|test_file| {
            get_parent_directory(&test_file.path) == get_parent_directory(path)
                || !module_name.is_empty()
                    && (test_file.path.contains(module_name) || contains_word(&test_file.text, module_name))
        })
    };
    let count_shared_directories = |path: &str| {
        let count_for_file = |test_file: &&SourceFile| {
            test_file.path.split('/').zip(path.split('/')).take_while(|(left, right)| left == right).count()
        };
        test_files.iter().map(count_for_file).max()
    };
    let mut entries: Vec<_> = job
        .change
        .head
        .get_entries()
        .iter()
        .filter(|entry| Language::from_path(&entry.path) == Some(language) && is_source(&entry.path))
        .filter(|entry| !job.belongs_to_other_command(&entry.path, |command| command.mutate))
        .map(|entry| (entry, is_near_tests(&entry.path)))
        .collect();
    entries.sort_by_cached_key(|(entry, is_near)| std::cmp::Reverse((*is_near, count_shared_directories(&entry.path))));

    let mut functions_by_name: HashMap<String, Vec<Function>> = HashMap::new();
    for (entry, is_near_tests) in entries.into_iter().take(MAX_SOURCE_FILE_COUNT) {
        let Some(source) = job.sources.get_source(Some(entry))? else { continue };
        for function in list_functions(&source) {
            let functions = functions_by_name.entry(function.name).or_default();
            functions.push(Function { source: source.clone(), span: function.span, is_near_tests });
        }
    }
    Ok(functions_by_name)
}
