//! Builds a command that runs only some of the tests of a verify command.
//!
//! `rules/runners/selection/` describes each runner. A selection may run more tests than its targets, but never fewer,
//! and never a test that the verify command would not run.

mod arguments;
mod definition;
mod invocation;
mod launcher;
mod matching;
mod names;
mod package_scripts;
mod script;
mod settings;
mod shell;
mod strategies;
#[cfg(test)]
mod tests;
mod tree;

use std::ffi::OsString;
use std::path::Path;

use invocation::{Invocation, ScriptResolver};
use shell::Shell;
use strategies::{RunArguments, Scope};
use tree::{TestFileCache, Tree};

use super::TestTarget;
use crate::config::VerifyCommand;

pub struct SelectionRequest<'a> {
    pub command: &'a VerifyCommand,
    /// The tree in which the selection will run.
    pub root: &'a Path,
    /// Empty selects all tests of the command.
    pub targets: &'a [TestTarget],
    pub stop_at_first_failure: bool,
}

pub struct TestSelection {
    /// The script to run in the command's `cwd`. It lists each test with its status.
    pub script: String,
    pub env: Vec<(&'static str, OsString)>,
    /// The name of the first runner in `script`.
    pub runner: &'static str,
}

/// Builds the command for `request`. Returns `None` if that is not safely possible, or if the verify command runs none
/// of the targets.
pub fn select_tests(request: &SelectionRequest<'_>) -> Option<TestSelection> {
    select_tests_for_shell(request, Shell::NATIVE)
}

/// Whether `script` starts one test runner, and its other steps only set up the shell or print a header.
#[cfg(unix)]
pub fn is_single_invocation(script: &str) -> bool {
    let steps = shell::parse_steps(script).unwrap_or_default();
    let Some((last_step, setup_steps)) = steps.split_last() else { return false };
    let is_shell_setup = |step: &shell::Step| {
        let program = step.source.split_whitespace().find(|word| *word != "{");
        matches!(program, Some("cd" | "echo" | "export" | "set" | "ulimit" | "unset"))
    };
    setup_steps.iter().all(is_shell_setup) && launcher::find_runner_call(&last_step.words).is_some()
}

fn select_tests_for_shell(request: &SelectionRequest<'_>, shell: Shell) -> Option<TestSelection> {
    let test_files = TestFileCache::default();
    let tree = Tree { root: request.root, test_files: &test_files };
    let mut resolver = ScriptResolver::new(tree, shell);
    let invocations = resolver.list_invocations(&request.command.run, &request.command.cwd, &[], 0)?;
    let mut runs: Vec<(&Invocation, RunArguments)> = Vec::new();
    if request.targets.is_empty() {
        if resolver.has_unknown_package {
            return None;
        }
        runs.extend(invocations.iter().map(|invocation| (invocation, RunArguments::default())));
    } else {
        let assigned_targets = assign_targets(tree, &invocations, request.targets, resolver.has_unknown_step)?;
        for (invocation, targets) in invocations.iter().zip(assigned_targets) {
            if !targets.is_empty() {
                runs.extend(
                    strategies::plan_runs(tree, invocation, &targets)?.into_iter().map(|run| (invocation, run)),
                );
            }
        }
    }
    let run_steps: Option<Vec<Vec<String>>> =
        runs.iter().map(|(invocation, run)| script::list_run_steps(request, shell, invocation, run)).collect();
    let script = script::join_runs(shell, &run_steps?, request.stop_at_first_failure)?;
    let runner = runs.first()?.0.runner.name.as_str();
    (script.len() <= shell.get_max_script_bytes()).then(|| TestSelection { script, env: Vec::new(), runner })
}

/// Lists the targets of each invocation. Returns `None` unless each target has one owner or certainly never runs.
fn assign_targets<'a>(
    tree: Tree<'_>,
    invocations: &[Invocation],
    targets: &'a [TestTarget],
    has_unknown_step: bool,
) -> Option<Vec<Vec<&'a TestTarget>>> {
    let mut assigned_targets = vec![Vec::new(); invocations.len()];
    for target in targets {
        let mut owner_indices = Vec::new();
        for (index, invocation) in invocations.iter().enumerate() {
            match strategies::find_scope(tree, invocation, target) {
                Scope::Inside => owner_indices.push(index),
                Scope::Outside => {}
                Scope::Unknown => return None,
            }
        }
        match owner_indices[..] {
            [index] => assigned_targets[index].push(target),
            [] if !has_unknown_step && !matches!(target, TestTarget::Reported(_)) => {}
            _ => return None,
        }
    }
    Some(assigned_targets)
}
