//! The scripts, dependencies and package manager of a package.json.

use serde_json::Value;

use super::project_files::{ProjectFiles, list_fields};
use super::proposed_command::{CommandKind, DisabledReason, ProposedCommand};
use super::tools::{PackageManager, TOOLS, is_listed};
use crate::repo::Result;

const DEPENDENCY_TABLES: &[&str] = &["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

/// The arguments of one command in a script, starting with the program. Quotes are preserved.
pub(super) type ScriptStep<'a> = Vec<&'a str>;

pub(super) struct NodePackage<'a> {
    files: ProjectFiles<'a>,
    pub manifest: Value,
    pub package_manager: &'static PackageManager,
}

impl<'a> NodePackage<'a> {
    /// Loads the package in `files`. `root` is the root of its workspace, or else the same directory.
    pub(super) fn load_package(files: ProjectFiles<'a>, root: ProjectFiles<'_>) -> Result<Self> {
        let root_manifest = root.read_manifest("package.json")?;
        let declared_name = root_manifest["packageManager"].as_str().and_then(|value| value.split('@').next());
        let candidates = TOOLS.package_managers.iter().filter(|manager| declared_name == Some(manager.name.as_str()));
        let has_marker = |manager: &&PackageManager| manager.markers.iter().any(|marker| root.has_file(marker));
        let package_manager = candidates
            .clone()
            .find(has_marker)
            .or(candidates.clone().next_back())
            .or(TOOLS.package_managers.iter().find(has_marker))
            .unwrap_or(&TOOLS.package_managers[TOOLS.package_managers.len() - 1]);
        Ok(Self { files, manifest: files.read_manifest("package.json")?, package_manager })
    }

    pub(super) fn get_script(&self, name: &str) -> Option<&str> {
        self.manifest["scripts"][name].as_str()
    }

    pub(super) fn declares_dependency(&self, name: &str) -> bool {
        list_dependency_names(&self.manifest).any(|dependency| dependency == name)
    }

    pub(super) fn format_script_command(&self, name: &str) -> String {
        if name == "test" {
            self.package_manager.test.clone()
        } else {
            format!("{} run {name}", self.package_manager.name)
        }
    }

    /// Lists the steps of the script `name`, its `pre` and `post` scripts, and the scripts that they call.
    pub(super) fn list_steps(&self, name: &str) -> Vec<ScriptStep<'_>> {
        let mut script_names = vec![name.to_owned()];
        let mut steps = Vec::new();
        let mut index = 0;
        while let Some(script_name) = script_names.get(index).cloned() {
            index += 1;
            let lifecycle_names = [format!("pre{script_name}"), format!("post{script_name}"), script_name];
            for step in lifecycle_names.iter().filter_map(|name| self.get_script(name)).flat_map(split_script) {
                for (called_name, _) in list_fields(&self.manifest["scripts"]) {
                    if calls_script(&step, called_name) && !script_names.contains(called_name) {
                        script_names.push(called_name.clone());
                    }
                }
                steps.push(step);
            }
        }
        steps
    }

    /// Returns the step of the script `name` that receives additional arguments. It is empty if there is no script.
    pub(super) fn get_last_step(&self, name: &str) -> ScriptStep<'_> {
        split_script(self.get_script(name).unwrap_or_default()).pop().unwrap_or_default()
    }

    /// Whether the script `name` runs scripts in the packages of a workspace.
    pub(super) fn is_recursive_script(&self, name: &str) -> bool {
        self.list_steps(name).iter().any(|step| is_recursive_step(step))
    }

    /// Whether the script `name` watches or rewrites files.
    pub(super) fn is_unsafe_script(&self, name: &str) -> bool {
        self.list_steps(name).iter().any(|step| step.iter().any(|argument| is_unsafe_argument(step, argument)))
    }

    /// Returns the test runner's step if the script `name` also runs linters, and nothing else. A pre-existing
    /// diagnostic would fail that script for every change, so the linters get their own commands.
    fn find_test_step_among_linters(&self, name: &str) -> Option<ScriptStep<'_>> {
        let calls_own_script = |step: &ScriptStep<'_>| {
            !is_recursive_step(step) && list_fields(&self.manifest["scripts"]).any(|(name, _)| calls_script(step, name))
        };
        let is_linter = |step: &ScriptStep<'_>| {
            is_listed(&TOOLS.scripts.lint_programs, step[0]) || step[0] == "tsc" && step.contains(&"--noEmit")
        };
        let steps = self.list_steps(name).into_iter().filter(|step| !calls_own_script(step));
        let (linter_steps, mut other_steps): (Vec<_>, Vec<_>) = steps.partition(is_linter);
        other_steps.pop().filter(|step| !linter_steps.is_empty() && other_steps.is_empty() && is_direct_call(step))
    }

    /// Returns the command for the first test script that neither watches nor rewrites files.
    pub(super) fn propose_test_command(&self) -> Option<ProposedCommand> {
        let is_defined = |name: &&String| self.get_script(name).is_some_and(|script| !is_placeholder_script(script));
        let script_names: Vec<&String> = TOOLS.scripts.test_names.iter().filter(is_defined).collect();
        let safe_name = script_names.iter().find(|name| !self.is_unsafe_script(name));
        let name = safe_name.or(script_names.first())?;
        let mut command =
            ProposedCommand::new("test", CommandKind::Test, self.format_script_command(name), self.files.directory);
        command.script_name = Some((*name).clone());
        let steps = self.list_steps(name);
        if safe_name.is_none() {
            match steps.as_slice() {
                [step] if is_direct_call(step) => {
                    command.run = format!("{} {}", self.package_manager.exec, remove_unsafe_arguments(step).join(" "));
                }
                _ => command.disabled_reason = Some(DisabledReason::UnsafeScript),
            }
        }
        if let Some(step) = self.find_test_step_among_linters(name).filter(|_| safe_name.is_some()) {
            command.run = format!("{} {}", self.package_manager.exec, step.join(" "));
        }
        if steps.iter().flatten().any(|argument| is_listed(&TOOLS.scripts.interactive_programs, argument)) {
            command.run.insert_str(0, "CI=true ");
        }
        Some(command)
    }
}

pub(super) fn list_dependency_names(manifest: &Value) -> impl Iterator<Item = &str> {
    DEPENDENCY_TABLES.iter().flat_map(|table| list_fields(&manifest[table])).map(|(name, _)| name.as_str())
}

fn split_script(script: &str) -> Vec<ScriptStep<'_>> {
    let commands = script.split("&&").flat_map(|command| command.split("||")).flat_map(|command| command.split(';'));
    commands.map(|command| command.split_whitespace().collect::<Vec<_>>()).filter(|step| !step.is_empty()).collect()
}

fn is_placeholder_script(script: &str) -> bool {
    split_script(script).iter().all(|step| matches!(step[0], "echo" | "exit" | "true" | ":"))
}

/// Whether `step` runs the script `name`, directly or through a pattern such as `lint:*`.
pub(super) fn calls_script(step: &[&str], name: &str) -> bool {
    let names_script = |argument: &&str| {
        let argument = argument.trim_matches(['"', '\'']).trim_start_matches("npm:");
        argument == name || argument.ends_with('*') && name.starts_with(argument.trim_end_matches('*'))
    };
    step.iter().skip_while(|argument| !is_listed(&TOOLS.scripts.launchers, argument)).skip(1).any(names_script)
}

fn is_recursive_step(step: &[&str]) -> bool {
    // `-r` and `--filter` have other meanings for test runners, so flags count only after a launcher.
    let has_launcher = step.iter().any(|argument| is_listed(&TOOLS.scripts.launchers, argument));
    step.iter().any(|argument| {
        let flag = argument.split('=').next().unwrap_or(argument);
        is_listed(&TOOLS.scripts.recursive_arguments, flag) && (has_launcher || !flag.starts_with('-'))
    })
}

/// Whether `step` is an installed program with arguments, without variables, pipes or redirections.
pub(super) fn is_direct_call(step: &[&str]) -> bool {
    let starts_with_program =
        step.first().is_some_and(|program| !program.contains('=') && !is_listed(&TOOLS.scripts.launchers, program));
    starts_with_program && !step.iter().any(|argument| argument.contains(['|', '<', '>', '&', '$', '`']))
}

fn is_unsafe_argument(step: &[&str], argument: &str) -> bool {
    let argument = argument.trim_matches(['"', '\'']);
    let flag = argument.strip_suffix("=true").unwrap_or(argument);
    let is_unsafe_for_program =
        |(program, flags): (&String, &Vec<String>)| step.contains(&program.as_str()) && is_listed(flags, flag);
    is_listed(&TOOLS.scripts.unsafe_arguments, flag)
        || TOOLS.scripts.unsafe_program_arguments.iter().any(is_unsafe_for_program)
}

pub(super) fn remove_unsafe_arguments<'s>(step: &[&'s str]) -> ScriptStep<'s> {
    step.iter().copied().filter(|argument| !is_unsafe_argument(step, argument)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unsafe_arguments_depend_on_program_and_value() {
        for (script, expected) in [
            ("jest --watchAll -u --ci", "jest --ci"),
            ("jest --watchAll=false -w 2", "jest --watchAll=false -w 2"),
            ("mocha -u tdd -w", "mocha -u tdd"),
            ("vitest watch", "vitest"),
        ] {
            assert_eq!(remove_unsafe_arguments(&split_script(script)[0]).join(" "), expected);
        }
    }

    #[test]
    fn recursive_flag_requires_package_manager() {
        assert!(is_recursive_step(&["pnpm", "--filter=./packages/*", "test"]));
        assert!(is_recursive_step(&["turbo", "run", "test"]));
        assert!(!is_recursive_step(&["mocha", "--recursive", "-r", "tsx"]));
    }

    #[test]
    fn script_pattern_matches_by_prefix() {
        assert!(calls_script(&["run-s", "'lint:*'"], "lint:js"));
        assert!(!calls_script(&["eslint", "test"], "test"));
    }
}
