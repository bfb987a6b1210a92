//! The requirements of a Python project, and the prefix that runs a program in its environment.

use serde_json::Value;

use super::project_files::{ProjectFiles, list_fields, list_strings};
use super::proposed_command::quote_argument;
use crate::config::join_path;
use crate::repo::Result;

/// The part of a project's metadata that lists a requirement.
enum RequirementSource {
    Default,
    Group(String),
    Extra(String),
}

pub(super) struct PythonPackage<'a> {
    files: ProjectFiles<'a>,
    /// Each requirement's normalized name and source.
    requirements: Vec<(String, RequirementSource)>,
}

impl<'a> PythonPackage<'a> {
    pub(super) fn load_package(files: ProjectFiles<'a>) -> Result<Self> {
        let mut requirements = list_requirements(&files.read_manifest("pyproject.toml")?);
        for entry in files.list_entries("") {
            let path = files.to_relative_path(&entry.path);
            let is_requirements_file = path.ends_with(".txt")
                && (path.starts_with("requirements") || !path.contains('/') && path.contains("requirements"));
            if is_requirements_file {
                let text = files.read_file(path)?;
                requirements.extend(text.lines().map(|line| (parse_package_name(line), RequirementSource::Default)));
            }
        }
        Ok(Self { files, requirements })
    }

    pub(super) fn list_dependency_names(&self) -> impl Iterator<Item = &str> {
        self.requirements.iter().map(|(name, _)| name.as_str())
    }

    pub(super) fn declares_dependency(&self, name: &str) -> bool {
        self.list_dependency_names().any(|dependency| dependency == name)
    }

    /// Returns the option with which `uv run` installs the package `name`. It is empty if none is needed.
    pub(super) fn format_uv_option(&self, name: &str) -> String {
        let mut option = String::new();
        for (_, source) in self.requirements.iter().rev().filter(|(dependency, _)| dependency == name) {
            let (flag, value) = match source {
                RequirementSource::Default => return String::new(),
                RequirementSource::Group(group) => ("--group", group),
                RequirementSource::Extra(extra) => ("--extra", extra),
            };
            // A typing or documentation group often lists the test runner too, but not the tests' other requirements.
            if option.is_empty() || value.starts_with("test") {
                option = format!(" {flag} {}", quote_argument(value));
            }
        }
        option
    }

    /// Returns the command that runs `module_call`, a module name and its arguments, in the project's environment.
    pub(super) fn format_module_command(&self, module_call: &str) -> String {
        let prefix = self.format_program_prefix(&parse_package_name(module_call));
        if prefix.is_empty() { format!("python3 -m {module_call}") } else { format!("{prefix}python -m {module_call}") }
    }

    /// Returns the text to put before a program that the package `name` installs.
    pub(super) fn format_program_prefix(&self, name: &str) -> String {
        let interpreter_path = join_path(self.files.directory, ".venv/bin/python");
        if self.files.has_file("uv.lock") {
            // Without `--frozen`, uv may rewrite uv.lock, which is an input.
            format!("uv run --frozen{} ", self.format_uv_option(name))
        } else if self.files.has_file("poetry.lock") {
            "poetry run ".into()
        } else if self.files.snapshot.repo.get_root().join(interpreter_path).exists() {
            ".venv/bin/".into()
        } else {
            String::new()
        }
    }
}

fn list_requirements(manifest: &Value) -> Vec<(String, RequirementSource)> {
    let uv_settings = &manifest["tool"]["uv"];
    let mut requirements = Vec::new();
    let mut default_names: Vec<&str> = list_strings(&manifest["project"]["dependencies"]).collect();
    default_names.extend(list_strings(&uv_settings["dev-dependencies"]));

    let mut default_groups: Vec<&str> = match &uv_settings["default-groups"] {
        Value::Null => vec!["dev"],
        Value::String(_) => list_fields(&manifest["dependency-groups"]).map(|(group, _)| group.as_str()).collect(),
        groups => list_strings(groups).collect(),
    };
    let mut index = 0;
    while let Some(&group) = default_groups.get(index) {
        index += 1;
        let items = manifest["dependency-groups"][group].as_array().into_iter().flatten();
        for included_group in items.filter_map(|item| item["include-group"].as_str()) {
            if !default_groups.contains(&included_group) {
                default_groups.push(included_group);
            }
        }
    }
    for (group, items) in list_fields(&manifest["dependency-groups"]) {
        if default_groups.contains(&group.as_str()) {
            default_names.extend(list_strings(items));
        } else {
            let names = list_strings(items).map(parse_package_name);
            requirements.extend(names.map(|name| (name, RequirementSource::Group(group.clone()))));
        }
    }
    for (extra, items) in list_fields(&manifest["project"]["optional-dependencies"]) {
        let names = list_strings(items).map(parse_package_name);
        requirements.extend(names.map(|name| (name, RequirementSource::Extra(extra.clone()))));
    }

    let poetry_settings = &manifest["tool"]["poetry"];
    let poetry_tables = list_fields(&poetry_settings["group"]).map(|(_, group)| &group["dependencies"]);
    for table in poetry_tables.chain([&poetry_settings["dependencies"], &poetry_settings["dev-dependencies"]]) {
        default_names.extend(list_fields(table).map(|(name, _)| name.as_str()));
    }
    requirements.extend(default_names.into_iter().map(|name| (parse_package_name(name), RequirementSource::Default)));
    requirements
}

/// Returns the normalized name at the start of `requirement`.
pub(super) fn parse_package_name(requirement: &str) -> String {
    let is_name_character = |character: &char| character.is_ascii_alphanumeric() || "-_.".contains(*character);
    let name: String = requirement.trim_start().chars().take_while(is_name_character).collect();
    name.to_ascii_lowercase().replace(['_', '.'], "-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn package_name_is_normalized_without_extras_or_version() {
        assert_eq!(parse_package_name("Shop_Core[db]>=1.2 ; python_version > '3'"), "shop-core");
        assert_eq!(parse_package_name("# ruff"), "");
    }
}
