//! Proposes the lint and type-check commands of one directory.

use std::collections::BTreeSet;

use super::ecosystem::Ecosystem;
use super::node_package::{NodePackage, ScriptStep, calls_script, is_direct_call, remove_unsafe_arguments};
use super::project_files::{ProjectFiles, list_fields};
use super::proposed_command::{CommandKind, DisabledReason, ProposedCommand, format_path_pattern, quote_argument};
use super::python_package::PythonPackage;
use super::tools::{Linter, TOOLS, is_listed};
use crate::config::{TextPattern, join_path};
use crate::repo::Result;

pub(super) struct LintCommand {
    pub command: ProposedCommand,
    /// `None` for a package script that calls no known linter.
    pub linter: Option<&'static Linter>,
    /// Whether only a configuration file indicates the linter, and no script calls it.
    pub is_inferred: bool,
}

/// Proposes the commands for `files`. `root` is the root of its workspace, or else the same directory.
pub(super) fn propose_lint_commands(
    files: ProjectFiles<'_>,
    root: ProjectFiles<'_>,
    ecosystem: Ecosystem,
) -> Result<Vec<LintCommand>> {
    let mut commands = Vec::new();
    if ecosystem == Ecosystem::Node {
        commands = propose_script_commands(files, root)?;
    }
    for linter in TOOLS.linters.iter().filter(|linter| linter.ecosystem == ecosystem) {
        let mut proposed_linters = commands.iter().filter_map(|command| command.linter);
        if proposed_linters.any(|other| other.id == linter.id || other.replaces.as_ref() == Some(&linter.id)) {
            continue;
        }
        let launcher = find_launcher(files, root, linter)?;
        let config_text = read_linter_config(files, linter)?;
        if config_text.is_some() || ecosystem == Ecosystem::Python && launcher.is_declared {
            let arguments = format_default_arguments(files, linter, &config_text.unwrap_or_default());
            let command = build_command(files, linter, &launcher, &arguments);
            commands.push(LintCommand { command, linter: Some(linter), is_inferred: true });
        }
    }
    Ok(commands)
}

/// How a project starts a linter.
struct Launcher {
    prefix: String,
    is_declared: bool,
}

fn find_launcher(files: ProjectFiles<'_>, root: ProjectFiles<'_>, linter: &Linter) -> Result<Launcher> {
    let name = linter.get_package_name();
    Ok(match linter.ecosystem {
        _ if linter.is_bundled => Launcher { prefix: String::new(), is_declared: true },
        Ecosystem::Node => {
            let package = NodePackage::load_package(files, root)?;
            let is_own_dependency = package.declares_dependency(name);
            let manager = package.package_manager;
            let exec = manager.exec_from_root.as_ref().filter(|_| !is_own_dependency).unwrap_or(&manager.exec);
            let is_declared = is_own_dependency
                || NodePackage::load_package(root, root)?.declares_dependency(name)
                || root.read_file("package-lock.json")?.contains(&format!("\"node_modules/{name}\":"));
            Launcher { prefix: format!("{exec} "), is_declared }
        }
        Ecosystem::Python => {
            let package = PythonPackage::load_package(files)?;
            Launcher { prefix: package.format_program_prefix(name), is_declared: package.declares_dependency(name) }
        }
        _ => {
            let tool_suffix = format!("/cmd/{name}");
            let is_declared = files.read_file("go.mod")?.lines().any(|line| line.trim_end().ends_with(&tool_suffix));
            Launcher { prefix: if is_declared { "go tool ".into() } else { String::new() }, is_declared }
        }
    })
}

/// Returns the text of the first file that configures `linter`.
fn read_linter_config(files: ProjectFiles<'_>, linter: &Linter) -> Result<Option<String>> {
    if let Some(path) = linter.config_files.iter().find(|path| files.has_file(path)) {
        return files.read_file(path).map(Some);
    }
    for (path, section) in &linter.config_sections {
        let nested_paths = files.list_entries(path).iter().map(|entry| files.to_relative_path(&entry.path));
        for file_path in nested_paths.chain([path.as_str()]) {
            let text = files.read_file(file_path)?;
            if text.contains(section) {
                return Ok(Some(text));
            }
        }
    }
    Ok(None)
}

fn format_default_arguments(files: ProjectFiles<'_>, linter: &Linter, config_text: &str) -> String {
    let matches_config =
        |regex: &String| TextPattern::new_built_in(regex.clone(), Vec::new(), true).get_regex().is_match(config_text);
    if linter.target_setting.as_ref().is_some_and(matches_config) {
        String::new()
    } else if let Some(mode) = linter.build_mode.as_ref().filter(|mode| config_text.contains(&mode.setting)) {
        mode.flags.first().cloned().unwrap_or_default()
    } else if linter.default_arguments == "{sources}" {
        format_python_sources(files)
    } else {
        linter.default_arguments.clone()
    }
}

/// Lists the directories of the project's own Python code. `.` would include a virtual environment and every
/// `conftest.py`, whose duplicate module names stop a type checker.
fn format_python_sources(files: ProjectFiles<'_>) -> String {
    let mut directories = BTreeSet::new();
    for entry in files.list_entries("").iter().filter(|entry| !files.is_test_source(&entry.path)) {
        let path = files.to_relative_path(&entry.path);
        if let Some((directory, "__init__.py")) = path.split_once('/') {
            directories.insert(quote_argument(directory));
        } else if path.starts_with("src/") && path.ends_with(".py") {
            directories.insert("src".into());
        }
    }
    if directories.is_empty() { ".".into() } else { Vec::from_iter(directories).join(" ") }
}

fn build_command(files: ProjectFiles<'_>, linter: &Linter, launcher: &Launcher, arguments: &str) -> ProposedCommand {
    let build_mode =
        linter.build_mode.as_ref().filter(|mode| arguments.split(' ').any(|argument| is_listed(&mode.flags, argument)));
    let options = build_mode.map_or(&linter.options, |mode| &mode.options);
    let mut parts = vec![linter.program.as_str(), arguments, options.as_str()];
    parts.retain(|part| !part.is_empty());
    let run = format!("{}{}", launcher.prefix, parts.join(" "));

    let mut command = ProposedCommand::new(&linter.id, CommandKind::Lint, run, files.directory);
    let pattern_prefix =
        if files.directory.is_empty() { String::new() } else { format_path_pattern(files.directory) + "/**/" };
    command.inputs = match linter.extensions.as_slice() {
        [extension] => vec![format!("{pattern_prefix}*.{extension}")],
        extensions => vec![format!("{pattern_prefix}*.{{{}}}", extensions.join(","))],
    };
    let config_paths = linter.config_files.iter().filter(|path| files.has_file(path));
    command.inputs.extend(config_paths.map(|path| format_path_pattern(&join_path(files.directory, path))));
    command.disabled_reason = (!launcher.is_declared).then_some(DisabledReason::UndeclaredTool);
    command
}

/// Proposes a command for each linter that a lint script calls, and for each lint script that calls no known linter.
fn propose_script_commands(files: ProjectFiles<'_>, root: ProjectFiles<'_>) -> Result<Vec<LintCommand>> {
    let package = NodePackage::load_package(files, root)?;
    let mut commands: Vec<LintCommand> = Vec::new();
    for script_name in list_lint_script_names(&package) {
        let steps = package.list_steps(script_name);
        let mut calls_known_linter = false;
        for linter in TOOLS.linters.iter().filter(|linter| linter.ecosystem == Ecosystem::Node) {
            let calls: BTreeSet<String> = steps.iter().filter_map(|step| extract_arguments(step, linter)).collect();
            calls_known_linter |= !calls.is_empty();
            if commands.iter().filter_map(|command| command.linter).any(|other| other.id == linter.id) {
                continue;
            }
            for arguments in calls {
                let mut command = build_command(files, linter, &find_launcher(files, root, linter)?, &arguments);
                command.script_name = Some(script_name.to_owned());
                commands.push(LintCommand { command, linter: Some(linter), is_inferred: false });
            }
        }
        let runs_tests = steps.iter().any(|step| calls_script(step, "test"));
        if !calls_known_linter && !runs_tests && is_listed(&TOOLS.scripts.lint_names, script_name) {
            let run = package.format_script_command(script_name);
            let mut command = ProposedCommand::new(script_name, CommandKind::Lint, run, files.directory);
            command.disabled_reason = find_disabled_reason(&package, script_name, &steps);
            commands.push(LintCommand { command, linter: None, is_inferred: false });
        }
    }
    Ok(commands)
}

/// Lists the lint scripts in order of preference, followed by variants such as `lint:js`.
fn list_lint_script_names<'p>(package: &'p NodePackage<'_>) -> Vec<&'p str> {
    let lint_names = &TOOLS.scripts.lint_names;
    let mut names: Vec<&str> =
        lint_names.iter().map(String::as_str).filter(|name| package.get_script(name).is_some()).collect();
    for (name, _) in list_fields(&package.manifest["scripts"]) {
        let is_variant = name.split_once(':').is_some_and(|(prefix, _)| is_listed(lint_names, prefix));
        if is_variant && !is_listed(lint_names, name) && !name.contains(char::is_control) {
            names.push(name);
        }
    }
    names
}

fn find_disabled_reason(package: &NodePackage<'_>, name: &str, steps: &[ScriptStep<'_>]) -> Option<DisabledReason> {
    let mut programs = steps.iter().map(|step| step[0]).filter(|program| !is_listed(&TOOLS.scripts.launchers, program));
    if package.is_unsafe_script(name) {
        Some(DisabledReason::UnsafeScript)
    } else if package.is_recursive_script(name) {
        Some(DisabledReason::RecursiveScript)
    } else if programs.all(|program| package.declares_dependency(program)) {
        None
    } else {
        Some(DisabledReason::UndeclaredTool)
    }
}

/// If `step` calls `linter`, returns its arguments without those that write files or select an output format.
fn extract_arguments(step: &[&str], linter: &Linter) -> Option<String> {
    let step = step.strip_prefix(&["npx"]).unwrap_or(step);
    let has_subcommand = step.get(1).is_some_and(|argument| is_listed(&linter.subcommands, argument));
    if !is_direct_call(step) || step[0] != linter.program || !(linter.subcommands.is_empty() || has_subcommand) {
        return None;
    }
    let mut kept_arguments = Vec::new();
    let mut arguments = remove_unsafe_arguments(step).into_iter().skip(1);
    while let Some(argument) = arguments.next() {
        let flag = argument.split('=').next().unwrap_or(argument);
        if is_listed(&linter.dropped_options, &format!("{flag}=")) {
            if flag == argument {
                arguments.next();
            }
        } else if !is_listed(&linter.dropped_options, flag) {
            kept_arguments.push(argument);
        }
    }
    Some(kept_arguments.join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn script_arguments_are_kept_without_fix_and_format_options() {
        for (id, script, expected) in [
            ("eslint", "eslint --fix -f stylish --max-warnings=0 'src/**/*.ts'", Some("'src/**/*.ts'")),
            ("eslint", "eslint . | tee report.txt", None),
            ("biome", "npx biome check --write --unsafe --reporter=summary", Some("check")),
            ("biome", "biome format", None),
            ("tsc", "tsc --noEmit --pretty false -w -p tests", Some("-p tests")),
        ] {
            let linter = TOOLS.linters.iter().find(|linter| linter.id == id).unwrap();
            let step: Vec<&str> = script.split(' ').collect();
            assert_eq!(extract_arguments(&step, linter).as_deref(), expected, "{script}");
        }
    }
}
