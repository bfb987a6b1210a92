//! Selection for `python -m unittest`. Discovery is narrowed, not replaced, because it sets `sys.path` and test ids.

use std::collections::BTreeMap;

use super::super::invocation::Invocation;
use super::super::names::{build_name_arguments, find_filter_name};
use super::super::tree::{Tree, is_glob, matches_glob, resolve_path, strip_directory};
use super::{RunArguments, Scope, get_target_file};
use crate::config::get_file_name;
use crate::verify::runners::TestTarget;

const START_OPTIONS: &[&str] = &["-s", "--start-directory"];
const PATTERN_OPTIONS: &[&str] = &["-p", "--pattern"];
const TOP_OPTIONS: &[&str] = &["-t", "--top-level-directory"];
const DISCOVERY_OPTIONS: &[&str] = &["-s", "--start-directory", "-p", "--pattern", "-t", "--top-level-directory"];

/// The parameters of `unittest discover`.
struct Discovery<'a> {
    start_directory: Option<&'a str>,
    pattern: &'a str,
    top_directory: Option<&'a str>,
}

/// Returns `None` if the command names its tests.
fn parse_discovery(invocation: &Invocation) -> Option<Discovery<'_>> {
    let arguments = &invocation.arguments;
    if arguments.operands.first().is_some_and(|word| word.value != "discover") {
        return None;
    }
    let get_parameter = |index: usize, options: &[&str]| {
        let operand = arguments.operands.get(index).map(|word| word.value.as_str());
        operand.or_else(|| arguments.list_values(|name| options.contains(&name)).pop())
    };
    Some(Discovery {
        start_directory: get_parameter(1, START_OPTIONS),
        pattern: get_parameter(2, PATTERN_OPTIONS).unwrap_or("test*.py"),
        top_directory: get_parameter(3, TOP_OPTIONS),
    })
}

/// Lists the operands that name the module `file`, or a test in it.
fn list_module_operands(invocation: &Invocation, file: &str) -> Vec<String> {
    let relative_path = strip_directory(file, &invocation.directory).unwrap_or(file);
    let module = relative_path.trim_end_matches(".py").replace('/', ".");
    let mut operands = Vec::new();
    for word in &invocation.arguments.operands {
        if word.value == module || word.value.starts_with(&format!("{module}.")) {
            operands.push(word.value.clone());
        } else if resolve_path(&invocation.directory, &word.value).is_some_and(|path| matches_glob(&path, file)) {
            operands.push(relative_path.to_owned());
        }
    }
    operands
}

pub(super) fn find_scope(tree: Tree<'_>, invocation: &Invocation, target: &TestTarget) -> Option<Scope> {
    let file = get_target_file(target)?;
    let Some(discovery) = parse_discovery(invocation) else {
        // A module in the operands may import the tests of `file`.
        return (!list_module_operands(invocation, file).is_empty()).then_some(Scope::Inside);
    };
    let start_directory = resolve_path(&invocation.directory, discovery.start_directory.unwrap_or("."))?;
    if !tree.root.join(&start_directory).is_dir() {
        return None;
    }
    if strip_directory(file, &start_directory).is_none() {
        return Some(Scope::Outside);
    }
    matches_glob(discovery.pattern, get_file_name(file)).then_some(Scope::Inside)
}

/// Plans one run for each file, because discovery takes one pattern.
pub(super) fn plan_runs(tree: Tree<'_>, invocation: &Invocation, targets: &[&TestTarget]) -> Option<Vec<RunArguments>> {
    let discovery = parse_discovery(invocation);
    let mut names_by_file: BTreeMap<&str, Vec<Option<String>>> = BTreeMap::new();
    for target in targets {
        let file = get_target_file(target)?;
        let key = if discovery.is_some() { get_file_name(file) } else { file };
        names_by_file.entry(key).or_default().push(find_filter_name(tree, &invocation.runner.names, target));
    }
    let mut runs = Vec::new();
    for (file, names) in names_by_file {
        let names: Option<Vec<String>> = names.into_iter().collect();
        let names = names.filter(|_| !invocation.has_name_filter()).unwrap_or_default();
        let mut selectors = build_name_arguments(&invocation.runner.names, &names);
        let operands = match &discovery {
            Some(_) if is_glob(file) => return None,
            Some(discovery) => {
                selectors.extend(discovery.start_directory.map(|path| format!("--start-directory={path}")));
                selectors.extend(discovery.top_directory.map(|path| format!("--top-level-directory={path}")));
                selectors.push(format!("--pattern={file}"));
                vec!["discover".to_owned()]
            }
            None => list_module_operands(invocation, file),
        };
        if operands.iter().any(|operand| operand.starts_with('-')) {
            return None;
        }
        runs.push(RunArguments { replaced_options: DISCOVERY_OPTIONS, operands: Some(operands), selectors });
    }
    Some(runs)
}
