//! Classifies paths as configuration files, by role.

use super::conventions::CONVENTIONS;
use super::{get_file_name, has_extension, strip_directory_prefix};
use crate::repo::ROOT_FILE;

pub const STATE_DIR: &str = ".harness-state";

/// The path of the archive, relative to the contracts directory.
pub const ARCHIVE_SUBDIRECTORY: &str = "/archive";

pub(super) const DESIGN_TOKENS_FILE: &str = "design-tokens.json";

const YAML_EXTENSIONS: &[&str] = &["yml", "yaml"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    Settings,
    TomlRules,
    YamlRules,
    YamlUtils,
    Baseline,
    Spec,
    Contract,
    /// Notes and records, which impose no requirement on a change.
    Record,
}

impl FileRole {
    /// Whether a file with this role configures the checks.
    pub fn is_gate_config(self) -> bool {
        matches!(self, Self::Settings | Self::TomlRules | Self::YamlRules | Self::YamlUtils | Self::Baseline)
    }
}

const SPEC_FILES: &[&str] =
    &["CONSTITUTION.md", "STRUCTURE.md", "DESIGN.md", "SPEC.md", "ROADMAP.md", DESIGN_TOKENS_FILE];

/// Whether `path` has the format of the records in `directory`, which is relative to `dir`.
fn is_record(directory: &str, path: &str) -> bool {
    match directory {
        "contracts" | "proposals" | "decisions" | "knowledge" | "intake" => has_extension(path, &["md"]),
        "attestations" | "evals" => {
            has_extension(path, &["md", "json", "jsonl"]) && !CONVENTIONS.is_build_config(get_file_name(path))
        }
        _ => false,
    }
}

/// Whether a baseline at `path` is exempt from the checks. Any other format, JSON and XML included, can be source.
fn has_baseline_extension(path: &str) -> bool {
    has_extension(path, &["jsonl", "ndjson"])
}

/// `relative_path` is relative to the contracts directory. Archived contracts count, so archiving cannot hide one.
fn is_contract_path(relative_path: &str) -> bool {
    let name = strip_directory_prefix(relative_path, &ARCHIVE_SUBDIRECTORY[1..]).unwrap_or(relative_path);
    !name.contains('/') && !name.eq_ignore_ascii_case("README.md")
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigLayout {
    /// Whether harness.toml exists. Without it, no configuration directory is read.
    pub has_root_file: bool,
    pub dir: String,
    /// The rule directories in addition to `dir`/rules.
    pub rule_dirs: Vec<String>,
    pub util_dirs: Vec<String>,
    pub baselines: Vec<String>,
}

impl Default for ConfigLayout {
    fn default() -> Self {
        Self {
            has_root_file: false,
            dir: "harness".into(),
            rule_dirs: Vec::new(),
            util_dirs: Vec::new(),
            baselines: Vec::new(),
        }
    }
}

impl ConfigLayout {
    /// Returns the role of `path`, or `None` for an ordinary file, such as source code in a configuration directory.
    pub fn get_role(&self, path: &str) -> Option<FileRole> {
        match self.get_role_by_location(path) {
            // `baseline` cannot override the role of a rule file, a spec file or a contract.
            None | Some(FileRole::Record) if self.baselines.iter().any(|baseline| baseline == path) => {
                Some(FileRole::Baseline)
            }
            role => role,
        }
    }

    fn get_role_by_location(&self, path: &str) -> Option<FileRole> {
        if path == ROOT_FILE {
            return Some(FileRole::Settings);
        }
        if !self.has_root_file {
            return None;
        }
        let is_inside_any = |directories: &[String]| {
            directories.iter().any(|directory| strip_directory_prefix(path, directory).is_some())
        };
        let relative_path = strip_directory_prefix(path, &self.dir);
        let is_in_rule_directory =
            relative_path.is_some_and(|path| path.starts_with("rules/")) || is_inside_any(&self.rule_dirs);
        if is_inside_any(&self.util_dirs) && has_extension(path, YAML_EXTENSIONS) {
            return Some(FileRole::YamlUtils);
        }
        if is_in_rule_directory && has_extension(path, YAML_EXTENSIONS) {
            return Some(FileRole::YamlRules);
        }
        if is_in_rule_directory && has_extension(path, &["toml"]) {
            return Some(FileRole::TomlRules);
        }
        let relative_path = relative_path?;
        let is_markdown = has_extension(path, &["md"]);
        match relative_path.split_once('/') {
            None => SPEC_FILES.iter().any(|name| name.eq_ignore_ascii_case(relative_path)).then_some(FileRole::Spec),
            Some(("tasks", _)) => is_markdown.then_some(FileRole::Spec),
            Some(("contracts", name)) if is_markdown && is_contract_path(name) => Some(FileRole::Contract),
            Some((directory, _)) => is_record(directory, path).then_some(FileRole::Record),
        }
    }

    /// Whether the file is exempt from rules without `paths`, integrity checks, scope and the default inputs.
    pub fn is_config_path(&self, path: &str) -> bool {
        self.get_role_by_location(path).is_some()
            || has_baseline_extension(path) && self.baselines.iter().any(|baseline| baseline == path)
    }

    pub fn get_contracts_directory(&self) -> String {
        format!("{}/contracts", self.dir)
    }

    pub fn get_archive_directory(&self) -> String {
        self.get_contracts_directory() + ARCHIVE_SUBDIRECTORY
    }

    pub fn is_archived(&self, path: &str) -> bool {
        strip_directory_prefix(path, &self.dir)
            .and_then(|relative_path| {
                strip_directory_prefix(relative_path.strip_prefix("contracts")?, ARCHIVE_SUBDIRECTORY)
            })
            .is_some()
    }

    pub fn get_intake_directory(&self) -> String {
        format!("{}/intake", self.dir)
    }

    /// Lists the files and directories that contain all of the configuration that affects a verdict.
    pub fn list_config_paths(&self) -> impl Iterator<Item = String> {
        let paths = self.list_rule_directories().chain([self.dir.clone()]).chain(self.baselines.iter().cloned());
        paths.filter(|path| self.has_root_file && !path.is_empty()).chain([ROOT_FILE.into()])
    }

    pub fn get_knowledge_directory(&self) -> String {
        format!("{}/knowledge", self.dir)
    }

    pub(super) fn list_rule_directories(&self) -> impl Iterator<Item = String> {
        self.rule_dirs.iter().chain(&self.util_dirs).cloned().chain([format!("{}/rules", self.dir)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn role_depends_on_directory_and_extension() {
        let layout = ConfigLayout { has_root_file: true, ..ConfigLayout::default() };
        for (path, expected) in [
            ("harness/rules/a.toml", Some(FileRole::TomlRules)),
            ("harness/rules/a.py", None),
            ("harness/spec.md", Some(FileRole::Spec)),
            ("harness/contracts/archive/a.md", Some(FileRole::Contract)),
            ("harness/contracts/README.md", Some(FileRole::Record)),
            ("harness/evals/package.json", None),
        ] {
            assert_eq!(layout.get_role(path), expected, "{path}");
        }
    }

    #[test]
    fn baseline_does_not_override_rule_file_or_exempt_source() {
        let baselines = vec!["harness/rules/a.toml".to_owned(), "src/data.json".to_owned()];
        let layout = ConfigLayout { has_root_file: true, baselines, ..ConfigLayout::default() };
        assert_eq!(layout.get_role("harness/rules/a.toml"), Some(FileRole::TomlRules));
        assert_eq!(layout.get_role("src/data.json"), Some(FileRole::Baseline));
        assert!(!layout.is_config_path("src/data.json"));
    }
}
