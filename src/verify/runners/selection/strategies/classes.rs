//! Selection for build tools that filter by class and method: Maven, Gradle and dotnet.

use super::super::definition::NameSyntax;
use super::super::invocation::Invocation;
use super::super::names::{build_name_arguments, find_filter_name};
use super::super::shell::is_identifier;
use super::super::tree::{Tree, strip_directory};
use super::{RunArguments, Scope, get_target_file};
use crate::verify::runners::TestTarget;

pub(super) fn find_scope(invocation: &Invocation, target: &TestTarget) -> Option<Scope> {
    let discovered = &invocation.runner.files.discovered;
    match get_target_file(target) {
        Some(file) => (strip_directory(file, &invocation.directory).is_some() && discovered.is_match(file))
            .then_some(Scope::Inside),
        None => Some(Scope::Inside),
    }
}

/// Lists the filter items that cover `target`.
fn list_filter_items(tree: Tree<'_>, syntax: &NameSyntax, target: &TestTarget) -> Option<Vec<String>> {
    // The tests of an abstract class or an interface run under the names of its subclasses.
    if !matches!(target, TestTarget::Reported(_)) {
        let text = tree.read_text(get_target_file(target)?)?;
        if text.contains("abstract class ") || text.contains("interface ") {
            return None;
        }
    }
    let class_paths: Vec<String> = match target {
        TestTarget::Reported(result) => vec![result.container.as_ref()?.rsplit('.').next()?.replace(['$', '+'], " ")],
        TestTarget::Declared(test) => vec![test.group.clone()],
        TestTarget::File(file) => tree.list_test_names(file)?.into_iter().map(|(group, _)| group).collect(),
    };
    if class_paths.is_empty() {
        return None;
    }
    let method = find_filter_name(tree, syntax, target);
    let mut items = Vec::new();
    for class_path in &class_paths {
        let classes: Vec<&str> = class_path.split(' ').collect();
        if !classes.iter().all(|class| is_identifier(class)) {
            return None;
        }
        items.push(match &method {
            Some(method) => syntax
                .method
                .replace("{class}", &classes.join(&syntax.nested_class_separator))
                .replace("{method}", method),
            None => syntax.class.replace("{class}", classes.first()?),
        });
    }
    Some(items)
}

pub(super) fn plan_run(tree: Tree<'_>, invocation: &Invocation, targets: &[&TestTarget]) -> Option<RunArguments> {
    let runner = invocation.runner;
    let expected_operand = &runner.options.last_operand;
    let has_expected_operand = expected_operand.is_empty()
        || invocation.arguments.operands.last().is_some_and(|word| expected_operand.contains(&word.value));
    if invocation.has_name_filter() || !has_expected_operand {
        return None;
    }
    let mut items = Vec::new();
    for target in targets {
        items.extend(list_filter_items(tree, &runner.names, target)?);
    }
    let operands = invocation.arguments.operands.iter().map(|word| &word.value);
    let operands = operands.map(|value| runner.options.replace_operands.get(value).unwrap_or(value).clone()).collect();
    let selectors = build_name_arguments(&runner.names, &items);
    Some(RunArguments { operands: Some(operands), selectors, ..RunArguments::default() })
}
