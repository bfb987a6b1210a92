//! Detects the build systems, commands, vendored directories and ast-grep rules of a repository.

use std::collections::BTreeSet;

use serde::Deserialize;
use strum::VariantArray;

use super::coverage_tool::add_coverage;
use super::ecosystem::Ecosystem;
use super::lint_command::propose_lint_commands;
use super::project_files::{ProjectFiles, parse_manifest};
use super::proposed_command::{ProposedCommand, format_directory_pattern, to_command_id};
use super::test_command::propose_test_command;
use super::workspace::PackageGraph;
use crate::config::conventions::CONVENTIONS;
use crate::config::{ConfigLayout, get_file_name, has_extension, join_path, normalize_relative_path};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::{Result, Snapshot};

/// Directories that contain third-party code.
const VENDORED_DIRECTORIES: &[&str] = &["vendor", "third_party", "third-party", "node_modules", ".yarn"];

/// A directory with a manifest of one ecosystem.
pub(super) struct Subproject {
    pub ecosystem: Ecosystem,
    /// Empty for the repository root.
    pub directory: String,
    /// Zero unless the directory is the root of a workspace.
    member_count: usize,
    pub test_commands: Vec<ProposedCommand>,
    pub lint_commands: Vec<ProposedCommand>,
}

pub(super) struct DetectedProject {
    pub subprojects: Vec<Subproject>,
    pub vendored_directories: Vec<String>,
    pub ast_grep: AstGrepDirectories,
    /// The alternative configuration directory, if `harness/` already contains unrelated files.
    pub config_directory: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct AstGrepDirectories {
    pub rule_dirs: Vec<String>,
    pub util_dirs: Vec<String>,
}

impl DetectedProject {
    pub(super) fn detect_project(snapshot: &Snapshot) -> Result<Self> {
        let config_directory = ["harness", ".harness", ".harness-gate"]
            .into_iter()
            .find(|directory| !has_unrelated_files(snapshot, directory));
        Ok(Self {
            subprojects: detect_subprojects(snapshot, config_directory.unwrap_or("harness"))?,
            vendored_directories: VENDORED_DIRECTORIES
                .iter()
                .filter(|directory| !snapshot.list_entries_under(directory).is_empty())
                .map(|directory| format!("{directory}/"))
                .collect(),
            ast_grep: read_ast_grep_directories(snapshot)?,
            config_directory: config_directory.filter(|directory| *directory != "harness").map(str::to_owned),
        })
    }

    pub(super) fn list_component_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        for Subproject { ecosystem, directory, member_count, .. } in &self.subprojects {
            let mut name = ecosystem.get_display_name().to_owned();
            if *member_count > 0 {
                name = tr!("{name} workspace (members: {member_count})", name, member_count);
            }
            names.push(if directory.is_empty() { name } else { tr!("{} in {}/", name, directory) });
        }
        for directory in &self.ast_grep.rule_dirs {
            names.push(tr!("ast-grep rules in {directory}/", directory));
        }
        names
    }
}

/// Returns whether `directory` is a file, or contains a file that is not part of the gate's configuration.
fn has_unrelated_files(snapshot: &Snapshot, directory: &str) -> bool {
    let layout = ConfigLayout { has_root_file: true, dir: directory.to_owned(), ..ConfigLayout::default() };
    snapshot.get(directory).is_some()
        || snapshot.list_entries_under(directory).iter().any(|entry| !layout.is_config_path(&entry.path))
}

fn detect_subprojects(snapshot: &Snapshot, config_directory: &str) -> Result<Vec<Subproject>> {
    let mut subprojects = find_subprojects_in(snapshot, "");
    // If the root has at most a Makefile, search the top-level directories, such as frontend/ and backend/.
    if subprojects.iter().all(|subproject| subproject.ecosystem == Ecosystem::Make) {
        let directories: BTreeSet<&str> =
            snapshot.get_entries().iter().filter_map(|entry| Some(entry.path.split_once('/')?.0)).collect();
        for directory in directories.into_iter().filter(|directory| is_source_directory(directory)) {
            let nested_subprojects = find_subprojects_in(snapshot, directory).into_iter();
            subprojects.extend(nested_subprojects.filter(|subproject| subproject.ecosystem != Ecosystem::Make));
        }
    }
    let mut has_root_command = false;
    for subproject in &mut subprojects {
        // A Makefile in the same directory as another build system most likely wraps that build system.
        if subproject.ecosystem == Ecosystem::Make && has_root_command {
            continue;
        }
        subproject.propose_commands(snapshot, config_directory)?;
        has_root_command |= subproject.directory.is_empty() && !subproject.test_commands.is_empty();
    }
    if subprojects.iter().filter(|subproject| !subproject.test_commands.is_empty()).count() > 1 {
        for subproject in &mut subprojects {
            if let [command] = subproject.test_commands.as_mut_slice() {
                command.id = to_command_id(&format!(
                    "{}-{}",
                    subproject.directory,
                    format!("{:?}", subproject.ecosystem).to_lowercase()
                ));
            }
        }
    }
    Ok(subprojects)
}

impl Subproject {
    fn propose_commands(&mut self, snapshot: &Snapshot, config_directory: &str) -> Result<()> {
        let files = ProjectFiles { snapshot, directory: &self.directory };
        if let Some(graph) = PackageGraph::detect_workspace(files, self.ecosystem)? {
            self.member_count = graph.count_members();
            self.test_commands = graph.propose_test_commands(config_directory)?;
            self.lint_commands = graph.propose_lint_commands(config_directory)?;
        } else {
            let lint_commands = propose_lint_commands(files, files, self.ecosystem)?;
            self.lint_commands = lint_commands.into_iter().map(|lint| lint.command).collect();
        }
        if self.test_commands.is_empty() {
            self.test_commands.extend(propose_test_command(files, self.ecosystem)?);
        }
        for command in &mut self.test_commands {
            add_coverage(command, files, self.ecosystem)?;
        }
        if !self.directory.is_empty() {
            for command in self.lint_commands.iter_mut().filter(|command| command.cwd == self.directory) {
                command.id = to_command_id(&format!("{}-{}", command.id, self.directory));
            }
            let commands = self.test_commands.iter_mut().chain(&mut self.lint_commands);
            for command in commands.filter(|command| command.inputs.is_empty()) {
                command.inputs.push(format_directory_pattern(&self.directory));
            }
        }
        Ok(())
    }
}

/// Lists the path and the syntax error of each manifest that cannot be parsed, except for test fixtures.
pub(super) fn list_invalid_manifests(snapshot: &Snapshot) -> Result<Vec<(String, String)>> {
    let mut invalid_manifests = Vec::new();
    for entry in snapshot.get_entries() {
        let is_manifest = matches!(
            get_file_name(&entry.path),
            "package.json" | "pnpm-workspace.yaml" | "pyproject.toml" | "Cargo.toml"
        );
        if is_manifest
            && !CONVENTIONS.tests.is_match(&entry.path)
            && let Err(message) = parse_manifest(&entry.path, &snapshot.repo.read_text(entry)?.unwrap_or_default())
        {
            let cause = Redacted::new(message.lines().next().unwrap_or_default()).into_string();
            invalid_manifests.push((entry.path.clone(), cause));
        }
    }
    Ok(invalid_manifests)
}

fn is_source_directory(name: &str) -> bool {
    !VENDORED_DIRECTORIES.contains(&name) && !matches!(name, "docs" | "examples") && !name.starts_with('.')
}

/// Returns one subproject, without commands, for each ecosystem that has a manifest in `directory`.
fn find_subprojects_in(snapshot: &Snapshot, directory: &str) -> Vec<Subproject> {
    let has_file = |name: &&str| snapshot.get(&join_path(directory, name)).is_some();
    Ecosystem::VARIANTS
        .iter()
        .filter(|ecosystem| ecosystem.list_manifest_names().iter().any(has_file))
        .map(|&ecosystem| Subproject {
            ecosystem,
            directory: directory.to_owned(),
            member_count: 0,
            test_commands: Vec::new(),
            lint_commands: Vec::new(),
        })
        .collect()
}

fn read_ast_grep_directories(snapshot: &Snapshot) -> Result<AstGrepDirectories> {
    let config_text = snapshot.read_text("sgconfig.yml")?.or(snapshot.read_text("sgconfig.yaml")?);
    let configured: AstGrepDirectories =
        config_text.and_then(|text| ast_grep_config::from_str(&text).ok()).unwrap_or_default();
    Ok(AstGrepDirectories {
        rule_dirs: select_rule_directories(snapshot, &configured.rule_dirs),
        util_dirs: select_rule_directories(snapshot, &configured.util_dirs),
    })
}

/// Returns the normalized paths of the `directories` that contain a YAML file.
fn select_rule_directories(snapshot: &Snapshot, directories: &[String]) -> Vec<String> {
    directories
        .iter()
        .filter_map(|directory| normalize_relative_path(directory).ok())
        .filter(|directory| {
            snapshot.list_entries_under(directory).iter().any(|entry| has_extension(&entry.path, &["yml", "yaml"]))
        })
        .collect()
}
