//! The package managers, script conventions, linters and coverage tools that `init` detects, from `rules/init.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::ecosystem::Ecosystem;
use crate::config::catalog::parse_embedded_toml;

pub(super) static TOOLS: LazyLock<ToolCatalog> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../rules/init.toml")));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ToolCatalog {
    pub enables_mutation: bool,
    pub metadata_directories: Vec<String>,
    pub recording_directories: Vec<String>,
    pub shared_files: BTreeMap<Ecosystem, Vec<String>>,
    pub scripts: ScriptConventions,
    #[serde(rename = "package_manager")]
    pub package_managers: Vec<PackageManager>,
    #[serde(rename = "linter")]
    pub linters: Vec<Linter>,
    #[serde(rename = "coverage_tool")]
    pub coverage_tools: Vec<CoverageTool>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ScriptConventions {
    pub test_names: Vec<String>,
    pub lint_names: Vec<String>,
    pub lint_programs: Vec<String>,
    pub launchers: Vec<String>,
    pub recursive_arguments: Vec<String>,
    pub unsafe_arguments: Vec<String>,
    pub unsafe_program_arguments: BTreeMap<String, Vec<String>>,
    pub interactive_programs: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PackageManager {
    pub markers: Vec<String>,
    pub name: String,
    pub test: String,
    /// The text between the name of a script and the arguments for it.
    #[serde(default)]
    pub argument_separator: String,
    /// The prefix that runs an installed program without downloading it.
    pub exec: String,
    /// Replaces `exec` in a package, for a program that only the workspace's root declares.
    pub exec_from_root: Option<String>,
    pub build_package: String,
    /// Builds all declared dependencies of a package with one command.
    pub build_dependencies: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Linter {
    pub id: String,
    pub ecosystem: Ecosystem,
    pub program: String,
    /// The package that provides `program`, if its name differs.
    pub package: Option<String>,
    /// If not empty, only calls with one of these subcommands report diagnostics.
    #[serde(default)]
    pub subcommands: Vec<String>,
    #[serde(default)]
    pub default_arguments: String,
    pub target_setting: Option<String>,
    #[serde(default)]
    pub options: String,
    pub build_mode: Option<BuildMode>,
    #[serde(default)]
    pub dropped_options: Vec<String>,
    #[serde(default)]
    pub config_files: Vec<String>,
    /// Maps a file, or a directory of files, to the text that configures the linter there.
    #[serde(default)]
    pub config_sections: BTreeMap<String, String>,
    /// The id of a linter that reads the same configuration file, and is not proposed together with this one.
    pub replaces: Option<String>,
    #[serde(default)]
    pub is_bundled: bool,
    #[serde(default)]
    pub reads_build_output: bool,
    pub extensions: Vec<String>,
}

/// The `options` for a call that has one of `flags`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct BuildMode {
    pub flags: Vec<String>,
    /// The text of a configuration file that selects this mode if no script calls the linter.
    pub setting: String,
    pub options: String,
}

/// `rules/init.toml` describes the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CoverageTool {
    pub ecosystem: Ecosystem,
    #[serde(default)]
    pub packages: Vec<String>,
    #[serde(default)]
    pub setting_files: Vec<String>,
    pub setting: Option<String>,
    pub conflict: Option<String>,
    #[serde(default)]
    pub source_conflicts: Vec<String>,
    pub required_program: Option<String>,
    #[serde(default)]
    pub is_commonjs_only: bool,
    pub call: String,
    #[serde(default)]
    pub is_wrapper: bool,
    pub run: String,
    pub report: String,
    pub outputs: Vec<String>,
}

impl Linter {
    pub(super) fn get_package_name(&self) -> &str {
        self.package.as_deref().unwrap_or(&self.program)
    }
}

pub(super) fn is_listed(list: &[String], item: &str) -> bool {
    list.iter().any(|entry| entry == item)
}
