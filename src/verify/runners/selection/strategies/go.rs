//! Selection for `go test`, which takes packages and a regex of test functions.

use super::super::invocation::Invocation;
use super::super::names::{build_name_arguments, find_filter_name};
use super::super::tree::{Tree, format_relative_path, resolve_path, strip_directory};
use super::{RunArguments, Scope, get_target_file};
use crate::config::{get_parent_directory, join_path};
use crate::verify::runners::TestTarget;

/// Converts `import_path` to a directory, if it is in the module that contains `directory`.
fn resolve_import_path(tree: Tree<'_>, directory: &str, import_path: &str) -> Option<String> {
    let module_directory = tree.find_ancestor_with(directory, "go.mod")?;
    let manifest = tree.read_text(&join_path(module_directory, "go.mod"))?;
    let declaration = manifest.lines().find_map(|line| line.trim().strip_prefix("module"))?;
    let module_path = declaration.split_whitespace().next()?.trim_matches('"');
    resolve_path(module_directory, strip_directory(import_path, module_path)?)
}

/// Finds the directory of the package that contains `target`.
fn find_package(tree: Tree<'_>, invocation: &Invocation, target: &TestTarget) -> Option<String> {
    let file_directory = get_target_file(target).map(get_parent_directory);
    if let TestTarget::Reported(result) = target
        && let Some(import_path) = &result.container
    {
        // The file of a build error may be in a dependency of the package.
        return resolve_import_path(tree, &invocation.directory, import_path)
            .or_else(|| resolve_import_path(tree, file_directory?, import_path));
    }
    file_directory.map(str::to_owned)
}

pub(super) fn find_scope(tree: Tree<'_>, invocation: &Invocation, target: &TestTarget) -> Option<Scope> {
    let package = find_package(tree, invocation, target)?;
    let directory = &invocation.directory;
    let mut is_inside = invocation.arguments.operands.is_empty() && package == *directory;
    for operand in &invocation.arguments.operands {
        let recursive_base = operand.value.strip_suffix("/...");
        let base = recursive_base.unwrap_or(&operand.value);
        if base.contains("...") || base.ends_with(".go") {
            return None;
        }
        let base = if base.starts_with('.') {
            resolve_path(directory, base)?
        } else {
            resolve_import_path(tree, directory, base)?
        };
        let Some(rest) = strip_directory(&package, &base) else { continue };
        let is_ignored = |name: &str| matches!(name, "testdata" | "vendor") || name.starts_with(['_', '.']);
        if !rest.is_empty() && (recursive_base.is_none() || rest.split('/').any(is_ignored)) {
            continue;
        }
        if tree.find_ancestor_with(&package, "go.mod") == tree.find_ancestor_with(&base, "go.mod") {
            is_inside = true;
        } else if tree.find_ancestor_with(directory, "go.work").is_some() {
            return None;
        }
    }
    Some(Scope::from_membership(is_inside))
}

/// Lists the test functions that cover `target`. Returns `None` if the whole package must run.
fn list_function_names(tree: Tree<'_>, invocation: &Invocation, target: &TestTarget) -> Option<Vec<String>> {
    let (file, names) = match target {
        TestTarget::Reported(_) => return Some(vec![find_filter_name(tree, &invocation.runner.names, target)?]),
        TestTarget::Declared(test) => (&test.file, vec![test.name.clone()]),
        TestTarget::File(file) => (file, tree.list_test_names(file)?.into_iter().map(|(_, name)| name).collect()),
    };
    // A method of a testify suite runs as a subtest of a function with another name.
    let text = tree.read_text(file)?;
    (!names.is_empty() && names.iter().all(|name| text.contains(&format!("func {name}(")))).then_some(names)
}

pub(super) fn plan_run(tree: Tree<'_>, invocation: &Invocation, targets: &[&TestTarget]) -> Option<RunArguments> {
    let mut operands = Vec::new();
    for target in targets {
        operands.push(format_relative_path(&find_package(tree, invocation, target)?, &invocation.directory));
    }
    operands.sort();
    operands.dedup();
    let names: Option<Vec<Vec<String>>> =
        targets.iter().map(|target| list_function_names(tree, invocation, target)).collect();
    let names = names.filter(|_| !invocation.has_name_filter()).unwrap_or_default().concat();
    let selectors = build_name_arguments(&invocation.runner.names, &names);
    Some(RunArguments { operands: Some(operands), selectors, ..RunArguments::default() })
}
