//! Proposes the lint and type-check commands of a workspace.

use super::{PackageGraph, ROOT_INDEX};
use crate::config::join_path;
use crate::install::ecosystem::Ecosystem;
use crate::install::lint_command::{LintCommand, propose_lint_commands};
use crate::install::proposed_command::{ProposedCommand, format_path_pattern};
use crate::repo::Result;

impl PackageGraph<'_> {
    /// Proposes the root's lint commands, and those of the members for each linter that the root does not run.
    pub(in crate::install) fn propose_lint_commands(&self, config_directory: &str) -> Result<Vec<ProposedCommand>> {
        let root = self.get_files(ROOT_INDEX);
        let mut root_commands = propose_lint_commands(root, root, self.ecosystem)?;
        let mut member_commands = Vec::new();
        let is_linted_separately = matches!(self.ecosystem, Ecosystem::Node | Ecosystem::Go);
        for index in self.list_member_indexes().filter(|_| is_linted_separately) {
            for mut lint in propose_lint_commands(self.get_files(index), root, self.ecosystem)? {
                let is_proposed = match self.ecosystem {
                    Ecosystem::Go => self.has_go_source(index),
                    _ => {
                        !lint.is_inferred
                            && !root_commands.iter().any(|other| !other.is_inferred && is_same_tool(other, &lint))
                    }
                };
                if is_proposed {
                    if lint.linter.is_some_and(|linter| linter.reads_build_output) {
                        lint.command.run.insert_str(0, &self.format_dependency_builds(index)?);
                    }
                    lint.command.id = self.format_command_id(&lint.command.id, index);
                    lint.command.inputs = self.list_input_patterns(&self.list_closure(index), config_directory);
                    let config_names = lint.linter.iter().flat_map(|linter| &linter.config_files);
                    for name in config_names.filter(|name| root.has_file(name)) {
                        let pattern = format_path_pattern(&join_path(root.directory, name));
                        if !lint.command.inputs.contains(&pattern) {
                            lint.command.inputs.push(pattern);
                        }
                    }
                    member_commands.push(lint);
                }
            }
        }
        match self.ecosystem {
            Ecosystem::Go if !self.has_go_source(ROOT_INDEX) => root_commands.clear(),
            Ecosystem::Node => self.adapt_root_node_commands(&mut root_commands, &member_commands)?,
            _ => {}
        }
        Ok(root_commands.into_iter().chain(member_commands).map(|lint| lint.command).collect())
    }

    fn adapt_root_node_commands(&self, commands: &mut Vec<LintCommand>, member_commands: &[LintCommand]) -> Result<()> {
        // A root tsconfig.json is usually a base for the packages, and is not a project that compiles by itself.
        commands.retain(|lint| {
            let is_type_checker = lint.linter.is_some_and(|linter| linter.reads_build_output);
            !lint.is_inferred || !is_type_checker && !member_commands.iter().any(|other| is_same_tool(other, lint))
        });
        let root_package = self.load_node_package(ROOT_INDEX)?;
        let config_text = self.get_files(ROOT_INDEX).read_files(&["tsconfig.json", "tsconfig.base.json"])?;
        let resolves_to_source =
            ["\"paths\"", "\"references\"", "\"customConditions\""].iter().any(|key| config_text.contains(key));
        let mut has_build_output = false;
        for index in self.list_member_indexes() {
            has_build_output |= !self.list_output_directories(index)?.is_empty();
        }
        if has_build_output && !resolves_to_source && root_package.get_script("build").is_some() {
            for lint in commands.iter_mut().filter(|lint| lint.linter.is_some_and(|linter| linter.reads_build_output)) {
                lint.command.run = format!("{} && {}", root_package.format_script_command("build"), lint.command.run);
            }
        }
        Ok(())
    }
}

fn is_same_tool(left: &LintCommand, right: &LintCommand) -> bool {
    left.linter.zip(right.linter).is_some_and(|(left_linter, right_linter)| left_linter.id == right_linter.id)
}
