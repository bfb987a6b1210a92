//! Makes a test command write a coverage report, if the project already has a coverage tool.

use super::ecosystem::Ecosystem;
use super::node_package::{NodePackage, is_direct_call};
use super::project_files::ProjectFiles;
use super::proposed_command::{CommandKind, ProposedCommand};
use super::python_package::PythonPackage;
use super::tools::{CoverageTool, TOOLS};
use crate::config::{TextPattern, has_extension, join_path};
use crate::repo::Result;

/// Applies the first matching tool to `command`. `root` is the directory of its subproject or workspace.
pub(super) fn add_coverage(command: &mut ProposedCommand, root: ProjectFiles<'_>, ecosystem: Ecosystem) -> Result<()> {
    if command.kind != CommandKind::Test || command.disabled_reason.is_some() {
        return Ok(());
    }
    let directory = command.cwd.clone();
    let files = ProjectFiles { directory: &directory, ..root };
    for tool in TOOLS.coverage_tools.iter().filter(|tool| tool.ecosystem == ecosystem) {
        let run = match ecosystem {
            Ecosystem::Node => build_node_command(tool, command, files, root)?,
            _ if !is_tool_configured(tool, files, root)? => None,
            Ecosystem::Python => build_python_command(tool, &command.run, files, root)?,
            _ => expand_template(tool, &command.run),
        };
        if let Some(run) = run {
            command.run = run;
            command.coverage = Some(join_path(&directory, &tool.report));
            command.output_paths = tool.outputs.iter().map(|path| join_path(&directory, path)).collect();
            break;
        }
    }
    Ok(())
}

fn matches_regex(regex: &str, text: &str) -> bool {
    TextPattern::new_built_in(regex.to_owned(), Vec::new(), true).get_regex().is_match(text)
}

/// Whether `text` matches the `setting` of `tool`, and not its `conflict`.
fn accepts_settings(tool: &CoverageTool, text: &str) -> bool {
    tool.setting.as_ref().is_none_or(|regex| matches_regex(regex, text))
        && !tool.conflict.as_ref().is_some_and(|regex| matches_regex(regex, text))
}

fn is_tool_configured(tool: &CoverageTool, files: ProjectFiles<'_>, root: ProjectFiles<'_>) -> Result<bool> {
    let mut directories = vec![files.directory, root.directory, ""];
    directories.dedup();
    let mut settings = String::new();
    for directory in directories {
        let files = ProjectFiles { directory, ..root };
        for path in &tool.setting_files {
            let nested_paths = files.list_entries(path).iter().map(|entry| files.to_relative_path(&entry.path));
            settings += &files.read_files(&nested_paths.chain([path.as_str()]).collect::<Vec<_>>())?;
            settings.push('\n');
        }
    }
    let is_installed = || tool.required_program.as_ref().is_none_or(|program| which::which_global(program).is_ok());
    Ok(accepts_settings(tool, &settings) && is_installed() && !has_source_conflict(tool, files)?)
}

fn has_source_conflict(tool: &CoverageTool, files: ProjectFiles<'_>) -> Result<bool> {
    if tool.source_conflicts.is_empty() {
        return Ok(false);
    }
    let extensions = tool.ecosystem.list_source_extensions();
    for entry in files.list_entries("").iter().filter(|entry| has_extension(&entry.path, extensions)) {
        let text = files.snapshot.repo.read_text(entry)?.unwrap_or_default();
        if tool.source_conflicts.iter().any(|conflict| text.contains(conflict)) {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Returns `None` if `run` does not contain the `call` of `tool`.
fn expand_template(tool: &CoverageTool, run: &str) -> Option<String> {
    let (before, after) = run.split_once(&tool.call)?;
    Some(tool.run.replace("{before}", before).replace("{after}", after))
}

fn build_python_command(
    tool: &CoverageTool,
    run: &str,
    files: ProjectFiles<'_>,
    root: ProjectFiles<'_>,
) -> Result<Option<String>> {
    let mut packages = vec![PythonPackage::load_package(files)?];
    // Without this option, uv does not install the root's requirements for a member.
    if run.contains(" --all-packages") {
        packages.push(PythonPackage::load_package(root)?);
    }
    for package in packages {
        let Some(name) = tool.packages.iter().find(|name| package.declares_dependency(name)) else { continue };
        let option = package.format_uv_option(name);
        if run.starts_with("uv run") && !run.contains(&format!("{option} ")) {
            return Ok(expand_template(tool, &run.replacen(" python -m ", &format!("{option} python -m "), 1)));
        }
        // A group or an extra other than that of the test runner may not be installed.
        if run.starts_with("uv run") || option.is_empty() || option == package.format_uv_option("pytest") {
            return Ok(expand_template(tool, run));
        }
    }
    Ok(None)
}

fn build_node_command(
    tool: &CoverageTool,
    command: &ProposedCommand,
    files: ProjectFiles<'_>,
    root: ProjectFiles<'_>,
) -> Result<Option<String>> {
    let package = NodePackage::load_package(files, root)?;
    let root_package = NodePackage::load_package(root, root)?;
    let is_declared_in = |package: &NodePackage<'_>| tool.packages.iter().any(|name| package.declares_dependency(name));
    let script_name = command.script_name.as_deref().unwrap_or_default();
    let last_step = package.get_last_step(script_name);
    if !is_declared_in(&package) && !is_declared_in(&root_package) || !accepts_settings(tool, &last_step.join(" ")) {
        return Ok(None);
    }
    if tool.is_commonjs_only && package.manifest["type"] == "module" {
        return Ok(None);
    }
    let script_call = package.format_script_command(script_name);
    let setup = command.run.strip_suffix(&script_call);
    let manager = package.package_manager;
    if !tool.is_wrapper {
        let separator = if setup.is_some() { manager.argument_separator.as_str() } else { "" };
        let calls_runner = last_step.contains(&tool.call.as_str());
        return Ok(calls_runner.then(|| format!("{}{separator} {}", command.run, tool.run)));
    }
    // The command calls the script's program directly, because tests cannot be selected through `npx c8 npm test`.
    let Some(setup) = setup.filter(|_| package.list_steps(script_name).len() == 1 && is_direct_call(&last_step)) else {
        return Ok(None);
    };
    let arguments = last_step.strip_prefix(&[tool.call.as_str()]).unwrap_or(&last_step).join(" ");
    let exec = manager.exec_from_root.as_ref().filter(|_| !is_declared_in(&package)).unwrap_or(&manager.exec);
    Ok(Some(format!("{setup}{exec} {} {} {arguments}", tool.call, tool.run)))
}
