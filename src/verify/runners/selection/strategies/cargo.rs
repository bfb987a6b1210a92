//! Selection for `cargo test` and nextest, which take build targets and substrings of test names.
//!
//! The command's package options are kept. `--package` would resolve other features than `--workspace`, which rebuilds
//! dependencies and can change the result of a test.

use std::collections::BTreeMap;

use toml::{Table, Value};

use super::super::invocation::Invocation;
use super::super::names::build_name_arguments;
use super::super::shell::is_identifier;
use super::super::tree::{Tree, list_ancestors, matches_glob, resolve_path, strip_directory};
use super::{RunArguments, Scope, get_target_file};
use crate::config::{get_file_name, get_parent_directory, join_path};
use crate::state::{TestResult, TestStatus};
use crate::verify::runners::TestTarget;

const TARGET_OPTIONS: &[&str] = &[
    "--lib",
    "--bins",
    "--bin",
    "--tests",
    "--test",
    "--examples",
    "--example",
    "--benches",
    "--bench",
    "--all-targets",
    "--doc",
];

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum BuildTarget {
    Library,
    Binaries,
    Integration(String),
    Documentation,
    /// The target is not known, so the command's own targets run.
    Any,
}

struct Package {
    directory: String,
    manifest: Table,
}

impl Package {
    fn find(tree: Tree<'_>, directory: &str) -> Option<Self> {
        let directory = tree.find_ancestor_with(directory, "Cargo.toml")?;
        let manifest = tree.read_text(&join_path(directory, "Cargo.toml"))?.parse().ok()?;
        Some(Self { directory: directory.to_owned(), manifest })
    }

    fn get_setting(&self, table: &str, key: &str) -> Option<&Value> {
        self.manifest.get(table)?.get(key)
    }

    /// Whether a pattern in the workspace setting `key` contains `member`. Returns `None` if the setting is absent.
    fn lists_member(&self, key: &str, member: &Self) -> Option<bool> {
        let patterns = self.get_setting("workspace", key)?.as_array()?.iter().filter_map(Value::as_str);
        let mut patterns = patterns.filter_map(|pattern| resolve_path(&self.directory, pattern));
        Some(patterns.any(|pattern| {
            matches_glob(&pattern, &member.directory)
                || key == "exclude" && strip_directory(&member.directory, &pattern).is_some()
        }))
    }

    /// Lists the build targets that may compile `path`, which is relative to the package.
    fn list_build_targets(&self, tree: Tree<'_>, path: &str) -> Vec<BuildTarget> {
        let has_file = |path: &str| tree.has_file(&join_path(&self.directory, path));
        let list_tables = |key: &str| self.manifest.get(key).and_then(Value::as_array).into_iter().flatten();
        // Naming such a target runs it, or fails, where the plain command skips it.
        let is_conditional = |table: &Value| table.get("test").is_some() || table.get("required-features").is_some();
        let components: Vec<&str> = path.split('/').collect();
        let (name, root_path) = match components[..] {
            ["src", ..] if self.manifest.get("lib").is_some_and(is_conditional) => return vec![BuildTarget::Any],
            ["src", ..] if self.get_setting("lib", "path").is_some_and(|path| path.as_str() != Some("src/lib.rs")) => {
                return vec![BuildTarget::Any];
            }
            ["src", "lib.rs"] => return vec![BuildTarget::Library],
            ["src", ..] if list_tables("bin").any(is_conditional) => return vec![BuildTarget::Any],
            ["src", "main.rs"] | ["src", "bin", ..] => return vec![BuildTarget::Binaries],
            ["src", ..] if !has_file("src/lib.rs") => return vec![BuildTarget::Binaries],
            ["src", ..] if has_file("src/main.rs") || list_tables("bin").next().is_some() => {
                return vec![BuildTarget::Library, BuildTarget::Binaries];
            }
            ["src", ..] => return vec![BuildTarget::Library],
            ["tests", file] => (file.trim_end_matches(".rs"), path.to_owned()),
            ["tests", directory, ..] => (directory, format!("tests/{directory}/main.rs")),
            _ => return vec![BuildTarget::Any],
        };
        let declaration = list_tables("test").find(|table| match table.get("path").and_then(Value::as_str) {
            Some(path) => path.trim_start_matches("./") == root_path,
            None => table.get("name").and_then(Value::as_str) == Some(name),
        });
        let is_discovered = self.get_setting("package", "autotests").and_then(Value::as_bool) != Some(false);
        let name = match declaration {
            Some(table) => table.get("name").and_then(Value::as_str).filter(|_| !is_conditional(table)),
            None => (is_discovered && has_file(&root_path)).then_some(name),
        };
        vec![name.map_or(BuildTarget::Any, |name| BuildTarget::Integration(name.to_owned()))]
    }
}

/// Finds the package or workspace whose manifest the command reads.
fn find_current_package(tree: Tree<'_>, invocation: &Invocation) -> Option<Package> {
    match invocation.arguments.list_values(|name| name == "--manifest-path").pop() {
        Some(path) => Package::find(tree, get_parent_directory(&resolve_path(&invocation.directory, path)?)),
        None => Package::find(tree, &invocation.directory),
    }
}

fn is_package_selected(tree: Tree<'_>, invocation: &Invocation, package: &Package) -> Option<bool> {
    let arguments = &invocation.arguments;
    let name = package.get_setting("package", "name")?.as_str()?;
    let matches_name =
        |specs: &[&str]| specs.iter().any(|spec| matches_glob(spec.split('@').next().unwrap_or(spec), name));
    let current = find_current_package(tree, invocation)?;
    let is_workspace_command = arguments.has_option_named(&["--workspace", "--all"]);
    let specs = arguments.list_values(|option| matches!(option, "-p" | "--package"));
    if !is_workspace_command {
        if !specs.is_empty() {
            return Some(matches_name(&specs));
        }
        if let Some(is_default_member) = current.lists_member("default-members", package) {
            return Some(is_default_member);
        }
        if current.manifest.contains_key("package") {
            return Some(current.directory == package.directory);
        }
    }
    let find_workspace = |member: &Package| {
        let mut packages = list_ancestors(&member.directory).filter_map(|directory| Package::find(tree, directory));
        packages.find(|package| package.manifest.contains_key("workspace"))
    };
    let is_member = match find_workspace(&current).zip(find_workspace(package)) {
        Some((workspace, own_workspace)) => {
            workspace.directory == own_workspace.directory && workspace.lists_member("exclude", package) != Some(true)
        }
        None => current.directory == package.directory,
    };
    Some(is_member && !matches_name(&arguments.list_values(|option| option == "--exclude")))
}

fn list_reported_targets(tree: Tree<'_>, invocation: &Invocation, result: &TestResult) -> Option<Vec<BuildTarget>> {
    let container = result.container.as_deref()?;
    let build_target = match (result.runner.as_str(), container.split_once("::")) {
        ("nextest", None) => BuildTarget::Library,
        ("nextest", Some((_, name))) if name.starts_with("bin/") => BuildTarget::Binaries,
        ("nextest", Some((_, name))) if !name.contains('/') => BuildTarget::Integration(name.to_owned()),
        ("cargo", _) if container.starts_with("doc:") => BuildTarget::Documentation,
        ("cargo", _) if container == "src/lib.rs" => BuildTarget::Library,
        ("cargo", _) => {
            let file_package = result.file.as_deref().and_then(|file| Package::find(tree, get_parent_directory(file)));
            let mut packages = file_package.into_iter().chain(find_current_package(tree, invocation));
            let package = packages.find(|package| tree.has_file(&join_path(&package.directory, container)))?;
            return Some(package.list_build_targets(tree, container));
        }
        _ => return None,
    };
    Some(vec![build_target])
}

/// Lists the build targets that may contain `target` and that the command's options select.
fn list_selected_targets(tree: Tree<'_>, invocation: &Invocation, target: &TestTarget) -> Option<Vec<BuildTarget>> {
    let mut build_targets = match target {
        TestTarget::Reported(result) => {
            list_reported_targets(tree, invocation, result).unwrap_or(vec![BuildTarget::Any])
        }
        _ => {
            let file = get_target_file(target)?;
            let package = Package::find(tree, get_parent_directory(file))?;
            if !is_package_selected(tree, invocation, &package)? {
                return Some(Vec::new());
            }
            package.list_build_targets(tree, strip_directory(file, &package.directory)?)
        }
    };
    let arguments = &invocation.arguments;
    if arguments.has_option_named(TARGET_OPTIONS) {
        let selects_all = arguments.has_option_named(&["--tests", "--all-targets"]);
        build_targets.retain(|build_target| match build_target {
            BuildTarget::Library => selects_all || arguments.has_option_named(&["--lib"]),
            BuildTarget::Binaries => selects_all || arguments.has_option_named(&["--bins", "--bin"]),
            BuildTarget::Integration(name) => {
                let patterns = arguments.list_values(|option| option == "--test");
                selects_all || patterns.iter().any(|pattern| matches_glob(pattern, name))
            }
            BuildTarget::Documentation => arguments.has_option_named(&["--doc"]),
            BuildTarget::Any => true,
        });
    }
    Some(build_targets)
}

pub(super) fn find_scope(tree: Tree<'_>, invocation: &Invocation, target: &TestTarget) -> Option<Scope> {
    Some(Scope::from_membership(!list_selected_targets(tree, invocation, target)?.is_empty()))
}

/// Lists substrings of the names of the tests in `target`. Returns `None` if the whole build target must run.
fn list_name_filters(tree: Tree<'_>, target: &TestTarget) -> Option<Vec<String>> {
    let format_path = |group: &str, name: &str| group.split_whitespace().chain([name]).collect::<Vec<_>>().join("::");
    let filters = match target {
        TestTarget::Reported(result) if result.status == TestStatus::LoadError => return None,
        TestTarget::Reported(result) => vec![result.name_parts.join("::")],
        TestTarget::Declared(test) => vec![format_path(&test.group, &test.name)],
        TestTarget::File(file) => {
            let directory_name = get_file_name(get_parent_directory(file));
            let module = match get_file_name(file).trim_end_matches(".rs") {
                "lib" | "main" => None,
                "mod" => Some(directory_name),
                _ if directory_name == "tests" && !file.contains("src/") => return None,
                stem => Some(stem),
            };
            let tests = tree.list_test_names(file)?;
            // The module's name also selects the tests that a macro declares.
            let module_filter = module.filter(|module| is_identifier(module)).map(|module| format!("{module}::"));
            tests.iter().map(|(group, name)| format_path(group, name)).chain(module_filter).collect()
        }
    };
    let is_path = |filter: &String| is_identifier(&filter.replace("::", ""));
    (!filters.is_empty() && filters.iter().all(is_path)).then_some(filters)
}

/// Plans one run for each build target, because a compile error in one target stops all targets of a run.
pub(super) fn plan_runs(tree: Tree<'_>, invocation: &Invocation, targets: &[&TestTarget]) -> Option<Vec<RunArguments>> {
    let mut filters_by_target: BTreeMap<BuildTarget, Vec<Option<Vec<String>>>> = BTreeMap::new();
    for target in targets {
        let filters = list_name_filters(tree, target);
        for build_target in list_selected_targets(tree, invocation, target)? {
            filters_by_target.entry(build_target).or_default().push(filters.clone());
        }
    }
    // The user's operands are name filters, and cargo runs the tests that match any filter.
    let has_name_filter = invocation.has_name_filter() || !invocation.arguments.operands.is_empty();
    let mut runs = Vec::new();
    for (build_target, filters) in filters_by_target {
        let selectors = match &build_target {
            BuildTarget::Library => vec!["--lib".to_owned()],
            BuildTarget::Binaries if invocation.arguments.has_option_named(&["--bin"]) => Vec::new(),
            BuildTarget::Binaries => vec!["--bins".to_owned()],
            BuildTarget::Integration(name) => vec![format!("--test={name}")],
            BuildTarget::Documentation => vec!["--doc".to_owned()],
            BuildTarget::Any => Vec::new(),
        };
        let filters: Option<Vec<Vec<String>>> = filters.into_iter().collect();
        let operands = filters
            .filter(|_| !has_name_filter)
            .map(|filters| build_name_arguments(&invocation.runner.names, &filters.concat()));
        let replaced_options = if selectors.is_empty() { &[] } else { TARGET_OPTIONS };
        runs.push(RunArguments { replaced_options, operands, selectors });
    }
    Some(runs)
}
