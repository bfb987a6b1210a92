//! Proposes the test commands of a workspace.

use std::collections::{BTreeMap, BTreeSet};

use super::{PackageGraph, ROOT_INDEX};
use crate::config::{get_file_name, join_path, resolve_path};
use crate::install::ecosystem::Ecosystem;
use crate::install::project_files::{is_within, list_strings};
use crate::install::proposed_command::{
    CommandKind, ProposedCommand, format_path_pattern, quote_argument, to_command_id,
};
use crate::install::python_package::PythonPackage;
use crate::install::test_command::{detect_python_runner, propose_test_command};
use crate::repo::Result;

impl PackageGraph<'_> {
    /// Proposes a command for each member, and one for the remaining files. The result is empty if no member has tests.
    pub(in crate::install) fn propose_test_commands(&self, config_directory: &str) -> Result<Vec<ProposedCommand>> {
        let mut member_commands = BTreeMap::new();
        for index in self.list_member_indexes() {
            if let Some(mut command) = self.propose_package_command(index)? {
                command.id = self.format_command_id("test", index);
                command.inputs = self.list_input_patterns(&self.list_closure(index), config_directory);
                member_commands.insert(index, command);
            }
        }
        let has_member_tests = member_commands.values().any(|command| command.kind == CommandKind::Test);
        if !has_member_tests && self.ecosystem != Ecosystem::Go {
            return Ok(Vec::new());
        }
        let root_command = self.propose_root_command(&member_commands.keys().copied().collect(), config_directory)?;
        Ok(member_commands.into_values().chain(root_command).collect())
    }

    fn propose_package_command(&self, index: usize) -> Result<Option<ProposedCommand>> {
        let package = &self.packages[index];
        let run = match (self.ecosystem, &package.name) {
            (Ecosystem::Cargo, Some(name)) => format!("cargo test -p {}", quote_argument(name)),
            (Ecosystem::Go, Some(_)) if self.has_go_source(index) => "go test ./...".to_owned(),
            (Ecosystem::Python, _) if package.has_tests && self.is_python_test_target(index)? => {
                self.format_uv_command(index)?
            }
            (Ecosystem::Node, _) if package.has_tests => return self.propose_node_command(index),
            _ => return Ok(None),
        };
        Ok(Some(if package.has_tests {
            ProposedCommand::new("test", CommandKind::Test, run, &package.directory)
        } else {
            let run = format!("{run} >/dev/null");
            ProposedCommand::new("test", CommandKind::PackageWithoutTests, run, &package.directory)
        }))
    }

    /// `go test ./...` fails in a module that has no package, such as one that only pins tools behind a build tag.
    pub(super) fn has_go_source(&self, index: usize) -> bool {
        let entries = self.list_own_entries(index);
        entries.iter().any(|entry| entry.path.ends_with(".go") && get_file_name(&entry.path) != "tools.go")
    }

    fn propose_node_command(&self, index: usize) -> Result<Option<ProposedCommand>> {
        let command = self.load_node_package(index)?.propose_test_command();
        let Some(mut command) = command else { return Ok(None) };
        let own_build = self.format_own_build(index, command.script_name.as_deref().unwrap_or_default())?;
        command.run = format!("{}{own_build}{}", self.format_dependency_builds(index)?, command.run);
        Ok(Some(command))
    }

    /// False if the root's `testpaths` omits the member at `index`, and the member has no test setup of its own.
    /// Such test files are usually integration tests that need a service.
    fn is_python_test_target(&self, index: usize) -> Result<bool> {
        let root = self.get_files(ROOT_INDEX);
        let files = self.get_files(index);
        let manifest = root.read_manifest("pyproject.toml")?;
        let settings = &manifest["tool"]["pytest"];
        let test_paths: Vec<&str> =
            list_strings(&settings["testpaths"]).chain(list_strings(&settings["ini_options"]["testpaths"])).collect();
        let overlaps_member = |test_path: &&str| {
            let prefix = test_path.split('*').next().unwrap_or_default();
            resolve_path(root.directory, prefix)
                .is_some_and(|path| is_within(&path, files.directory) || is_within(files.directory, &path))
        };
        Ok(test_paths.is_empty()
            || test_paths.iter().any(overlaps_member)
            || !files.list_entries("tests").is_empty()
            || files.read_file("pyproject.toml")?.contains("pytest"))
    }

    fn format_uv_command(&self, index: usize) -> Result<String> {
        let root = self.get_files(ROOT_INDEX);
        let package = PythonPackage::load_package(self.get_files(index))?;
        let root_package = PythonPackage::load_package(root)?;
        let lock_option = if root.has_file("uv.lock") { " --frozen" } else { "" };
        // Without `--all-packages`, uv installs neither the root's groups for a member nor the members for the root.
        let options = if index != ROOT_INDEX && package.declares_dependency("pytest") {
            package.format_uv_option("pytest")
        } else {
            format!(" --all-packages{}", root_package.format_uv_option("pytest"))
        };
        let mut runner = "pytest".to_owned();
        if !root.read_files(&["pyproject.toml", "uv.lock"])?.contains("pytest") {
            runner = detect_python_runner(self.get_files(index))?.unwrap_or(runner);
        }
        Ok(format!("uv run{lock_option}{options} python -m {runner}"))
    }

    /// Proposes the command for the root's own tests, and for files that the members at `tested_indexes` do not cover.
    fn propose_root_command(
        &self,
        tested_indexes: &BTreeSet<usize>,
        config_directory: &str,
    ) -> Result<Option<ProposedCommand>> {
        let root = &self.packages[ROOT_INDEX];
        let command = match self.ecosystem {
            Ecosystem::Go => self.propose_package_command(ROOT_INDEX)?,
            Ecosystem::Python => {
                let run = self.format_uv_command(ROOT_INDEX)?;
                Some(ProposedCommand::new("test", CommandKind::Test, run, &root.directory))
            }
            ecosystem => propose_test_command(self.get_files(ROOT_INDEX), ecosystem)?,
        };
        let Some(mut command) = command else { return Ok(None) };

        // The packages whose tests only the root command runs.
        let mut root_tested_indexes: Vec<usize> = (0..self.packages.len())
            .filter(|index| !tested_indexes.contains(index) && self.packages[*index].has_tests)
            .collect();
        if let Some(script_name) = &command.script_name {
            let root_package = self.load_node_package(ROOT_INDEX)?;
            let has_one_step = root_package.get_script(script_name).is_some_and(|script| !script.contains("&&"));
            if has_one_step && root_package.is_recursive_script(script_name) {
                root_tested_indexes.clear();
            }
        }
        if root_tested_indexes.is_empty() && self.ecosystem != Ecosystem::Go {
            command.kind = CommandKind::RemainingTests;
        } else {
            command.run += &self.format_exclusion_options(tested_indexes, &command.run);
        }
        // A root crate or module without tests must still compile after a change to one of its dependencies.
        if matches!(self.ecosystem, Ecosystem::Cargo | Ecosystem::Go) && root.name.is_some() && !root.has_tests {
            root_tested_indexes.push(ROOT_INDEX);
        }

        let mut indexes: BTreeSet<usize> =
            root_tested_indexes.iter().flat_map(|&index| self.list_closure(index)).collect();
        let covered_indexes: BTreeSet<usize> =
            tested_indexes.iter().flat_map(|&index| self.list_closure(index)).collect();
        let mut manifest_patterns = Vec::new();
        for index in self.list_member_indexes().filter(|index| !tested_indexes.contains(index)) {
            // A Node.js package gets its first test script through an edit of its manifest.
            if self.ecosystem == Ecosystem::Node && covered_indexes.contains(&index) && !indexes.contains(&index) {
                manifest_patterns
                    .push(format_path_pattern(&join_path(&self.packages[index].directory, "package.json")));
            } else {
                indexes.insert(index);
            }
        }
        indexes.insert(ROOT_INDEX);
        command.id = self.format_command_id("test", ROOT_INDEX);
        command.inputs = self.list_input_patterns(&Vec::from_iter(indexes), config_directory);
        command.inputs.extend(manifest_patterns);
        Ok(Some(command))
    }

    /// Returns the options with which the root command `run` skips the members at `indexes`.
    fn format_exclusion_options(&self, indexes: &BTreeSet<usize>, run: &str) -> String {
        let root = self.get_files(ROOT_INDEX);
        let mut options = String::new();
        for package in indexes.iter().map(|&index| &self.packages[index]) {
            let (flag, value) = match (self.ecosystem, &package.name) {
                (Ecosystem::Cargo, Some(name)) => (" --exclude ", name.as_str()),
                (Ecosystem::Python, _) if run.ends_with("pytest") => {
                    (" --ignore=", root.to_relative_path(&package.directory))
                }
                _ => continue,
            };
            options += flag;
            options += &quote_argument(value);
        }
        options
    }

    /// Returns `PREFIX-NAME`. `NAME` is the name of the package's directory, or its path if that name is ambiguous.
    pub(super) fn format_command_id(&self, prefix: &str, index: usize) -> String {
        let directory = &self.packages[index].directory;
        let name = get_file_name(directory);
        let is_ambiguous = self.packages.iter().filter(|other| get_file_name(&other.directory) == name).count() > 1;
        let suffix = match name {
            "" => "root",
            _ if is_ambiguous => directory,
            _ => name,
        };
        to_command_id(&format!("{prefix}-{suffix}"))
    }
}
