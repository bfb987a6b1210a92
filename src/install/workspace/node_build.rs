//! Builds the packages whose untracked build output, such as `dist/`, another package imports.

use serde_json::Value;

use super::references::list_relative_paths;
use super::{PackageGraph, ROOT_INDEX};
use crate::config::{get_parent_directory, join_path, resolve_path};
use crate::install::node_package::NodePackage;
use crate::install::project_files::is_within;
use crate::install::proposed_command::quote_argument;
use crate::repo::Result;

const ENTRY_POINT_FIELDS: &[&str] = &["main", "module", "exports", "bin", "types"];

impl PackageGraph<'_> {
    pub(super) fn load_node_package(&self, index: usize) -> Result<NodePackage<'_>> {
        NodePackage::load_package(self.get_files(index), self.get_files(ROOT_INDEX))
    }

    /// Returns the commands that build the dependencies of the package at `index`, each followed by ` && `.
    pub(super) fn format_dependency_builds(&self, index: usize) -> Result<String> {
        let mut built_indexes = Vec::new();
        for dependency in self.list_closure(index) {
            if dependency != index && !self.list_output_directories(dependency)?.is_empty() {
                built_indexes.push(dependency);
            }
        }
        let package_manager = self.load_node_package(index)?.package_manager;
        let declared_indexes = self.sort_topologically(index, |package| &package.declared_dependencies);
        if let Some(template) = &package_manager.build_dependencies
            && let Some(name) = &self.packages[index].name
            && !built_indexes.is_empty()
            && built_indexes.iter().all(|built| *built != ROOT_INDEX && declared_indexes.contains(built))
        {
            return Ok(template.replace("{selector}", &quote_argument(&format!("{name}^..."))) + " && ");
        }
        let names = built_indexes.iter().filter_map(|&built_index| self.packages[built_index].name.as_deref());
        Ok(names.map(|name| package_manager.build_package.replace("{name}", &quote_argument(name)) + " && ").collect())
    }

    /// Returns the command that builds the package at `index`, followed by ` && `, if its tests import its own build
    /// output and the script `script_name` does not build it. Otherwise, the result is empty.
    pub(super) fn format_own_build(&self, index: usize, script_name: &str) -> Result<String> {
        let package = self.load_node_package(index)?;
        let output_directories = self.list_output_directories(index)?;
        if output_directories.is_empty() || package.list_steps(script_name).iter().any(|step| step.contains(&"build")) {
            return Ok(String::new());
        }
        let files = self.get_files(index);
        for entry in self.list_own_entries(index).into_iter().filter(|entry| files.is_test_source(&entry.path)) {
            let text = self.snapshot.repo.read_text(entry)?.unwrap_or_default();
            let is_entry_point = |relative_path: &str| {
                let path = resolve_path(get_parent_directory(&entry.path), relative_path).unwrap_or_default();
                path == files.directory || output_directories.iter().any(|directory| is_within(&path, directory))
            };
            let imports_own_name = self.packages[index].name.as_ref().is_some_and(|name| has_import(&text, name));
            if imports_own_name || list_relative_paths(&text).into_iter().any(is_entry_point) {
                return Ok(package.format_script_command("build") + " && ");
            }
        }
        Ok(String::new())
    }

    /// Lists the untracked directories and files that contain entry points, if the package has a `build` script.
    pub(super) fn list_output_directories(&self, index: usize) -> Result<Vec<String>> {
        let files = self.get_files(index);
        let manifest = files.read_manifest("package.json")?;
        let mut directories = Vec::new();
        if manifest["scripts"]["build"].is_null() {
            return Ok(directories);
        }
        let mut pending_values: Vec<&Value> = ENTRY_POINT_FIELDS.iter().map(|field| &manifest[field]).collect();
        while let Some(value) = pending_values.pop() {
            match value {
                Value::Array(items) => pending_values.extend(items),
                Value::Object(fields) => pending_values.extend(fields.values()),
                Value::String(entry_point) => {
                    let path = resolve_path("", entry_point).unwrap_or_default();
                    let name = path.split('/').next().unwrap_or_default();
                    let is_source = name.contains('*')
                        || files.has_file(name)
                        || files.has_file(&format!("{name}.js"))
                        || files.list_entries(name).iter().any(|entry| !entry.path.ends_with("/package.json"));
                    if !is_source {
                        directories.push(join_path(files.directory, name));
                    }
                }
                _ => {}
            }
        }
        Ok(directories)
    }
}

/// Whether `text` imports the package `name`, or a subpath of it.
fn has_import(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(offset, _)| {
        let before_quote = text[..offset].strip_suffix(['"', '\'']).unwrap_or_default().trim_end_matches([' ', '(']);
        ["from", "import", "require"].iter().any(|keyword| before_quote.ends_with(keyword))
            && text[offset + name.len()..].starts_with(['"', '\'', '/'])
    })
}
