//! Selection for runners that take test files as operands, and one name filter for all of them.

use regex_automata::meta::Regex;

use super::super::definition::OperandKind;
use super::super::invocation::Invocation;
use super::super::names::{build_name_arguments, escape_text, find_filter_name};
use super::super::settings::find_config_file;
use super::super::shell::Word;
use super::super::tree::{
    Tree, format_relative_path, is_glob, list_ancestors, matches_glob, resolve_path, strip_directory,
};
use super::{RunArguments, Scope, get_target_file};
use crate::config::{get_file_name, get_parent_directory};
use crate::verify::runners::TestTarget;

pub(super) fn find_scope(tree: Tree<'_>, invocation: &Invocation, target: &TestTarget) -> Option<Scope> {
    let file = get_target_file(target).filter(|file| tree.has_file(file))?;
    let syntax = &invocation.runner.files;
    let operands = expand_operands(tree, invocation)?;
    if syntax.operands == OperandKind::Path {
        return find_path_scope(invocation, &operands, file, matches!(target, TestTarget::Reported(_)));
    }
    let Some(relative_path) = strip_directory(file, &invocation.directory) else {
        // An option such as `--config ../jest.config.js` may move the runner's root.
        let has_parent_path = invocation.arguments.list_values(|_| true).iter().any(|value| value.contains(".."));
        return (!has_parent_path).then_some(Scope::Outside);
    };
    let mut is_inside = operands.is_empty();
    for operand in &operands {
        let pattern = if operand == "." { "" } else { operand.trim_start_matches("./") };
        // `FILE:LINE` selects a part of a file.
        if pattern.contains(':') || pattern.starts_with("..") {
            return None;
        }
        is_inside |= relative_path.to_lowercase().contains(&pattern.to_lowercase());
        if syntax.operands == OperandKind::Regex && !is_inside {
            let regex = Regex::new(&format!("(?i){pattern}")).ok()?;
            is_inside = regex.is_match(relative_path) || regex.is_match(&format!("/{file}"));
        }
    }
    // The runner applies its own configuration to the operands, unless they are paths that it would not discover.
    let is_discovered = syntax.discovered.get_regex().is_none() || syntax.discovered.is_match(relative_path);
    (is_discovered || !is_inside).then_some(Scope::from_membership(is_inside))
}

/// Lists the operands after the shell has expanded the unquoted globs.
fn expand_operands(tree: Tree<'_>, invocation: &Invocation) -> Option<Vec<String>> {
    let mut operands = Vec::new();
    for Word { source, value, .. } in &invocation.arguments.operands {
        let mut paths = Vec::new();
        if source == value && is_glob(value) && !value.contains('{') && cfg!(unix) {
            // `**` is the same as `*` in sh.
            paths = tree.expand_glob(&resolve_path(&invocation.directory, &value.replace("**", "*"))?);
        }
        if paths.is_empty() {
            operands.push(value.clone());
        }
        operands.extend(paths.iter().map(|path| format_relative_path(path, &invocation.directory)));
    }
    Some(operands)
}

/// Finds the scope of `file` for a runner that runs any file in its operands, even one that it would not discover.
fn find_path_scope(invocation: &Invocation, operands: &[String], file: &str, has_run: bool) -> Option<Scope> {
    let Invocation { runner, directory, arguments, settings, .. } = invocation;
    let contains_file = |pattern: &str| list_ancestors(file).any(|path| matches_glob(pattern, path));
    let is_exclusion = |name: &str| runner.options.exclude_paths.contains(name);
    for excluded in arguments.list_values(is_exclusion).into_iter().chain(settings.options.list_values(is_exclusion)) {
        if contains_file(&resolve_path(directory, excluded)?) {
            return Some(Scope::Outside);
        }
    }
    let current_directory = [".".to_owned()];
    let mut candidates = [operands, &settings.paths, &runner.files.default_paths, &current_directory].into_iter();
    let mut scope = Scope::Outside;
    for path in candidates.find(|paths| !paths.is_empty())? {
        // A test id, a line number or an extended glob.
        if path.contains([':', '(', '@']) {
            return None;
        }
        let pattern = resolve_path(directory, path)?;
        if matches_glob(&pattern, file) {
            return Some(Scope::Inside);
        }
        let Some(ancestor) = list_ancestors(file).find(|ancestor| matches_glob(&pattern, ancestor)) else { continue };
        if has_run || is_discovered(invocation, file, strip_directory(file, ancestor)?) {
            return Some(Scope::Inside);
        }
        scope = Scope::Unknown;
    }
    // The configuration may name more paths in a form that `settings` does not have.
    let may_be_configured = operands.is_empty() && settings.paths.is_empty() && settings.file.is_some();
    Some(if may_be_configured && strip_directory(file, directory).is_some() { Scope::Unknown } else { scope })
}

/// Whether the runner finds `file` when it searches a directory, in which the file has `relative_path`.
fn is_discovered(invocation: &Invocation, file: &str, relative_path: &str) -> bool {
    let Invocation { runner, arguments, settings, .. } = invocation;
    let matches_any = |patterns: &[String], name: &str| patterns.iter().any(|pattern| matches_glob(pattern, name));
    let is_recursive = runner
        .files
        .recursive_option
        .as_deref()
        .is_none_or(|option| settings.is_recursive || arguments.has_option_named(&[option]));
    let is_excluded = list_ancestors(get_parent_directory(relative_path)).filter(|path| !path.is_empty()).any(|path| {
        let configured = &settings.excluded_directory_patterns;
        let patterns = if configured.is_empty() { &runner.files.default_excluded_directories } else { configured };
        !is_recursive || matches_any(patterns, path) || matches_any(patterns, get_file_name(path))
    });
    let has_test_name = if settings.file_name_patterns.is_empty() {
        runner.files.discovered.is_match(file)
    } else {
        matches_any(&settings.file_name_patterns, get_file_name(file))
    };
    has_test_name && !is_excluded
}

pub(super) fn plan_run(tree: Tree<'_>, invocation: &Invocation, targets: &[&TestTarget]) -> Option<RunArguments> {
    let runner = invocation.runner;
    let mut files: Vec<&str> = targets.iter().map(|target| get_target_file(target)).collect::<Option<_>>()?;
    files.sort_unstable();
    files.dedup();
    let mut operands = Vec::new();
    for file in &files {
        let path = format_relative_path(file, &invocation.directory);
        if runner.files.unsupported.is_match(&path) {
            return None;
        }
        operands.push(match runner.files.operands {
            OperandKind::Regex => escape_text(runner.files.escape, &path).trim_start_matches(r"\.").to_owned(),
            OperandKind::Path | OperandKind::Substring => path,
        });
    }
    let mut selectors = pin_config_file(tree, invocation, &files)?;
    if !invocation.has_name_filter() {
        let names: Option<Vec<String>> =
            targets.iter().map(|target| find_filter_name(tree, &runner.names, target)).collect();
        selectors.extend(build_name_arguments(&runner.names, &names.unwrap_or_default()));
    }
    Some(RunArguments { operands: Some(operands), selectors, ..RunArguments::default() })
}

/// Builds the argument that keeps the command's configuration file, if `files` would make the runner find another.
fn pin_config_file(tree: Tree<'_>, invocation: &Invocation, files: &[&str]) -> Option<Vec<String>> {
    let syntax = &invocation.runner.config;
    let current_file = &invocation.settings.file;
    let finds_other_file = |file: &&str| find_config_file(tree, syntax, get_parent_directory(file)) != *current_file;
    match &syntax.pin_argument {
        Some(template) if !invocation.arguments.has_option(&syntax.option) && files.iter().any(finds_other_file) => {
            Some(vec![template.replace("{}", &format_relative_path(current_file.as_ref()?, &invocation.directory))])
        }
        _ => Some(Vec::new()),
    }
}
