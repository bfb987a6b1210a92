//! Reads the member list and the declared dependencies of a workspace from its manifests.

use std::collections::BTreeSet;

use globset::GlobBuilder;
use serde_json::Value;

use super::{PackageGraph, ROOT_INDEX};
use crate::config::{get_file_name, get_parent_directory, join_path, resolve_path};
use crate::install::ecosystem::Ecosystem;
use crate::install::node_package::list_dependency_names;
use crate::install::project_files::{ProjectFiles, is_within, list_fields, list_strings};
use crate::install::python_package::{PythonPackage, parse_package_name};
use crate::repo::Result;

const CARGO_DEPENDENCY_TABLES: &[&str] = &["dependencies", "dev-dependencies", "build-dependencies"];

/// Lists the repository-relative directories of the workspace's members, without `root` itself.
pub(super) fn list_member_directories(root: ProjectFiles<'_>, ecosystem: Ecosystem) -> Result<BTreeSet<String>> {
    let mut directories = match ecosystem {
        Ecosystem::Node => list_node_members(root)?,
        Ecosystem::Cargo => list_cargo_members(root)?,
        Ecosystem::Python => {
            let manifest = root.read_manifest("pyproject.toml")?;
            let settings = &manifest["tool"]["uv"]["workspace"];
            let members = expand_globs(root, "pyproject.toml", list_strings(&settings["members"]));
            &members - &expand_globs(root, "pyproject.toml", list_strings(&settings["exclude"]))
        }
        Ecosystem::Go => expand_globs(root, "go.mod", parse_go_directives(&root.read_file("go.work")?, "use")),
        Ecosystem::Maven | Ecosystem::Gradle | Ecosystem::Make => BTreeSet::new(),
    };
    directories.remove(root.directory);
    Ok(directories)
}

fn list_node_members(root: ProjectFiles<'_>) -> Result<BTreeSet<String>> {
    let pnpm_settings = root.read_manifest("pnpm-workspace.yaml")?;
    let manifest = root.read_manifest("package.json")?;
    let lists = [&pnpm_settings["packages"], &manifest["workspaces"], &manifest["workspaces"]["packages"]];
    let patterns: Vec<&str> =
        lists.into_iter().find(|list| list.is_array()).into_iter().flat_map(list_strings).collect();
    let members = expand_globs(root, "package.json", patterns.iter().copied());
    let excluded = expand_globs(root, "package.json", patterns.iter().filter_map(|pattern| pattern.strip_prefix('!')));
    Ok(&members - &excluded)
}

fn list_cargo_members(root: ProjectFiles<'_>) -> Result<BTreeSet<String>> {
    let root_manifest = root.read_manifest("Cargo.toml")?;
    let settings = &root_manifest["workspace"];
    if settings.is_null() {
        return Ok(BTreeSet::new());
    }
    let resolve_paths = |key: &str| -> Vec<String> {
        list_strings(&settings[key]).filter_map(|path| resolve_path(root.directory, path)).collect()
    };
    let literal_members = resolve_paths("members");
    let excluded_directories = resolve_paths("exclude");
    let mut pending = Vec::from_iter(expand_globs(root, "Cargo.toml", list_strings(&settings["members"])));
    pending.push(root.directory.to_owned());
    let mut members = BTreeSet::new();
    // A path dependency inside the workspace's directory is a member, even if `members` omits it.
    while let Some(directory) = pending.pop() {
        let files = ProjectFiles { directory: &directory, ..root };
        let is_excluded = excluded_directories.iter().any(|excluded| is_within(&directory, excluded))
            && !literal_members.contains(&directory);
        let is_member = !is_excluded && is_within(&directory, root.directory) && files.has_file("Cargo.toml");
        if is_member && !members.contains(&directory) {
            pending.extend(list_cargo_dependency_paths(files, root, &root_manifest)?);
            members.insert(directory);
        }
    }
    Ok(members)
}

/// Lists the directories of the crate's path dependencies, including inherited and patched ones.
fn list_cargo_dependency_paths(
    files: ProjectFiles<'_>,
    root: ProjectFiles<'_>,
    root_manifest: &Value,
) -> Result<Vec<String>> {
    let manifest = files.read_manifest("Cargo.toml")?;
    let sections = list_fields(&manifest["target"]).map(|(_, section)| section).chain([&manifest]);
    let tables = sections.flat_map(|section| CARGO_DEPENDENCY_TABLES.iter().map(move |table| &section[table]));
    let mut paths = Vec::new();
    for (name, dependency) in tables.flat_map(list_fields) {
        paths.extend(dependency["path"].as_str().and_then(|path| resolve_path(files.directory, path)));
        let mut root_entries: Vec<&Value> =
            list_fields(&root_manifest["patch"]).map(|(_, table)| &table[name]).collect();
        if dependency["workspace"] == true {
            root_entries.push(&root_manifest["workspace"]["dependencies"][name]);
        }
        paths.extend(root_entries.iter().filter_map(|entry| resolve_path(root.directory, entry["path"].as_str()?)));
    }
    Ok(paths)
}

/// Lists the directories that match one of `patterns` and contain a file named `manifest_name`.
fn expand_globs<'p>(
    root: ProjectFiles<'_>,
    manifest_name: &str,
    patterns: impl IntoIterator<Item = &'p str>,
) -> BTreeSet<String> {
    let compile_glob = |pattern: &str| {
        let glob = GlobBuilder::new(&resolve_path("", pattern)?).literal_separator(true).build().ok()?;
        Some(glob.compile_matcher())
    };
    let matchers: Vec<_> = patterns.into_iter().filter_map(compile_glob).collect();
    let mut directories = BTreeSet::new();
    for entry in root.list_entries("").iter().filter(|entry| get_file_name(&entry.path) == manifest_name) {
        let directory = get_parent_directory(root.to_relative_path(&entry.path));
        // The trailing slash lets `fixtures/**` match the directory `fixtures` itself.
        let is_match = matchers.iter().any(|matcher| {
            matcher.is_match(directory)
                || matcher.glob().glob().ends_with("/**") && matcher.is_match(format!("{directory}/"))
        });
        if is_match && !directory.split('/').any(|component| component == "node_modules") {
            directories.insert(join_path(root.directory, directory));
        }
    }
    directories
}

/// Lists the arguments of each directive `keyword` in a go.mod or go.work file, in line or block form.
fn parse_go_directives<'t>(text: &'t str, keyword: &str) -> Vec<&'t str> {
    let mut arguments = Vec::new();
    let mut is_in_block = false;
    for line in text.lines() {
        let line = line.split("//").next().unwrap_or(line).trim();
        let directive = line.strip_prefix(keyword).filter(|rest| rest.starts_with([' ', '\t', '('])).map(str::trim);
        match directive {
            _ if is_in_block && line == ")" => is_in_block = false,
            _ if is_in_block => arguments.push(line),
            Some("(") => is_in_block = true,
            Some(argument) => arguments.push(argument),
            None => {}
        }
    }
    arguments.into_iter().map(|argument| argument.trim_matches(['"', '`'])).filter(|path| !path.is_empty()).collect()
}

impl PackageGraph<'_> {
    /// Sets the name and the declared dependencies of each package. Those of a Go module follow from its imports.
    pub(super) fn read_manifests(&mut self) -> Result<()> {
        for index in 0..self.packages.len() {
            self.packages[index].name = self.read_package_name(index)?;
        }
        let root_cargo_manifest = self.get_files(ROOT_INDEX).read_manifest("Cargo.toml")?;
        for index in 0..self.packages.len() {
            let files = self.get_files(index);
            let mut external_paths = Vec::new();
            let mut dependencies = BTreeSet::new();
            match self.ecosystem {
                Ecosystem::Node => {
                    dependencies = self.find_packages(list_dependency_names(&files.read_manifest("package.json")?));
                }
                Ecosystem::Python => {
                    dependencies = self.find_packages(PythonPackage::load_package(files)?.list_dependency_names());
                }
                Ecosystem::Cargo => {
                    for path in list_cargo_dependency_paths(files, self.get_files(ROOT_INDEX), &root_cargo_manifest)? {
                        match self.packages.iter().position(|package| package.directory == path) {
                            Some(dependency_index) => dependencies.extend([dependency_index]),
                            None => external_paths.push(path),
                        }
                    }
                }
                _ => {}
            }
            let package = &mut self.packages[index];
            package.dependencies.clone_from(&dependencies);
            package.declared_dependencies = dependencies;
            package.referenced_paths.extend(external_paths);
        }
        Ok(())
    }

    fn read_package_name(&self, index: usize) -> Result<Option<String>> {
        let files = self.get_files(index);
        Ok(match self.ecosystem {
            Ecosystem::Node => files.read_manifest("package.json")?["name"].as_str().map(str::to_owned),
            Ecosystem::Cargo => files.read_manifest("Cargo.toml")?["package"]["name"].as_str().map(str::to_owned),
            Ecosystem::Python => {
                files.read_manifest("pyproject.toml")?["project"]["name"].as_str().map(parse_package_name)
            }
            _ => parse_go_directives(&files.read_file("go.mod")?, "module").first().map(|name| (*name).to_owned()),
        })
    }

    fn find_packages<'n>(&self, names: impl Iterator<Item = &'n str>) -> BTreeSet<usize> {
        names
            .filter_map(|name| self.packages.iter().rposition(|package| package.name.as_deref() == Some(name)))
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn go_directives_are_read_in_line_and_block_form() {
        let text =
            "go 1.26\nuse ./api // service\n// use ./old\nuse (\n\t.\n\n\t\"./my lib\"\n)\nreplace (\n\ta => ./b\n)\n";
        assert_eq!(parse_go_directives(text, "use"), ["./api", ".", "./my lib"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn go_directive_forms_are_equivalent(paths in prop::collection::vec(r"(\./)?[a-z]{1,5}(/[a-zé]{1,4})?", 0..5)) {
            let line_form: String = paths.iter().map(|path| format!("use {path} // comment\n")).collect();
            let block_form = format!("use (\n{}\n)\n", paths.join("\n"));
            prop_assert_eq!(parse_go_directives(&line_form, "use"), paths.clone());
            prop_assert_eq!(parse_go_directives(&block_form, "use"), paths);
        }
    }
}
