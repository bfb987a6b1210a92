//! Resolves a call of npm, pnpm, Yarn, Bun or `node --run` to the package scripts that it runs.

use serde_json::Value;

use super::launcher::get_program_name;
use super::shell::Word;
use super::tree::{Tree, list_ancestors, matches_glob, resolve_path};
use crate::config::join_path;

/// Options that change neither the selected packages nor the way that their scripts run.
const IGNORED_OPTIONS: &[&str] = &[
    "-s",
    "--silent",
    "--color",
    "--no-color",
    "--if-present",
    "--stream",
    "--parallel",
    "--sequential",
    "--no-bail",
    "--aggregate-output",
    "--reporter",
    "--loglevel",
    "--workspace-concurrency",
    "--fail-if-no-match",
];

/// A script of one package.
pub(super) struct PackageScript {
    pub directory: String,
    pub name: String,
    pub text: String,
    /// The arguments that the package manager appends to `text`.
    pub arguments: Vec<Word>,
    /// The command that runs the script's `pre` script.
    pub pre_command: Option<Vec<String>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum PackageManager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
    Node,
}

#[derive(Default)]
struct ScriptCall {
    name: String,
    arguments: Vec<Word>,
    directory: String,
    is_recursive: bool,
    filters: Vec<String>,
}

/// Lists the scripts that `words` runs in `directory`. Returns `None` for any other command.
pub(super) fn resolve_package_scripts(tree: Tree<'_>, directory: &str, words: &[Word]) -> Option<Vec<PackageScript>> {
    let program = words.first()?;
    let manager = match get_program_name(program) {
        "npm" => PackageManager::Npm,
        "pnpm" => PackageManager::Pnpm,
        "yarn" => PackageManager::Yarn,
        "bun" => PackageManager::Bun,
        "node" => PackageManager::Node,
        _ => return None,
    };
    let call = parse_script_call(manager, directory, &words[1..])?;
    if has_custom_script_environment(tree, &call.directory) {
        return None;
    }
    let directories = if call.is_recursive || !call.filters.is_empty() {
        list_selected_packages(tree, manager, &call)?
    } else {
        vec![tree.find_ancestor_with(&call.directory, "package.json")?.to_owned()]
    };
    let runs_pre_scripts = match manager {
        PackageManager::Node => false,
        PackageManager::Yarn => tree.find_ancestor_with(&call.directory, ".yarnrc.yml").is_none(),
        _ => true,
    };
    let mut scripts = Vec::new();
    for directory in directories {
        let manifest = read_manifest(tree, &directory)?;
        let Some(text) = manifest["scripts"][&call.name].as_str() else { continue };
        // Only the package manager sets the `npm_` variables.
        if text.contains("npm_") {
            return None;
        }
        let pre_name = format!("pre{}", call.name);
        let has_pre_script = runs_pre_scripts && manifest["scripts"][&pre_name].is_string();
        scripts.push(PackageScript {
            directory,
            name: call.name.clone(),
            text: text.to_owned(),
            arguments: call.arguments.clone(),
            pre_command: has_pre_script.then(|| vec![get_program_name(program).to_owned(), "run".to_owned(), pre_name]),
        });
    }
    (!scripts.is_empty()).then_some(scripts)
}

fn parse_script_call(manager: PackageManager, directory: &str, words: &[Word]) -> Option<ScriptCall> {
    use PackageManager::{Bun, Node, Npm, Pnpm, Yarn};
    let mut call = ScriptCall { directory: directory.to_owned(), ..ScriptCall::default() };
    let mut has_run_keyword = false;
    let mut words = words.iter();
    // npm reads options up to `--`. The others pass everything after the script's name to the script.
    while call.name.is_empty() || manager == Npm {
        let Some(word) = words.next().filter(|word| word.value != "--") else { break };
        let text = word.get_literal()?;
        let (name, inline_value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
        let mut take_value = || inline_value.or_else(|| words.next()?.get_literal());
        match (manager, name) {
            (Node, "--run") => call.name = take_value()?.to_owned(),
            (Node, _) => return None,
            (Npm, "-w" | "--workspace") | (Pnpm | Bun, "-F" | "--filter") | (Yarn, "workspace") => {
                call.filters.push(take_value()?.to_owned());
            }
            (Npm, "--prefix") | (Pnpm, "-C" | "--dir") | (Yarn | Bun, "--cwd") => {
                call.directory = resolve_path(directory, take_value()?)?;
            }
            (Npm, "-ws" | "--ws" | "--workspaces") | (Pnpm, "-r" | "--recursive") | (Yarn, "workspaces") => {
                call.is_recursive = true;
            }
            _ if IGNORED_OPTIONS.contains(&name) => {}
            _ if name.starts_with('-') => return None,
            _ if !call.name.is_empty() => call.arguments.push(word.clone()),
            (_, "run" | "run-script") if !has_run_keyword => has_run_keyword = true,
            (Npm | Pnpm, "test" | "t") if !has_run_keyword => call.name = "test".to_owned(),
            (Npm, _) | (Bun, "test" | "build") if !has_run_keyword => return None,
            _ => call.name = text.to_owned(),
        }
    }
    // pnpm passes a leading `--` to the script, and the others remove it.
    if manager != Npm && manager != Pnpm && words.as_slice().first().is_some_and(|word| word.value == "--") {
        words.next();
    }
    call.arguments.extend(words.cloned());
    Some(call)
}

/// Whether scripts in `directory` depend on settings that only the package manager applies.
fn has_custom_script_environment(tree: Tree<'_>, directory: &str) -> bool {
    let settings =
        ["node-options", "nodeOptions", "script-shell", "scriptShell", "ignore-scripts=true", "pre-post", "PrePost"];
    list_ancestors(directory).any(|ancestor| {
        let mut texts =
            [".npmrc", "pnpm-workspace.yaml"].into_iter().filter_map(|name| tree.read_text(&join_path(ancestor, name)));
        tree.has_file(&join_path(ancestor, ".pnp.cjs"))
            || texts.any(|text| settings.iter().any(|setting| text.contains(setting)))
    })
}

fn read_manifest(tree: Tree<'_>, directory: &str) -> Option<Value> {
    serde_json::from_str(&tree.read_text(&join_path(directory, "package.json"))?).ok()
}

/// Lists the member directories of the workspace at `directory`. Returns `None` if it is not a workspace root.
fn list_workspace_members(tree: Tree<'_>, manager: PackageManager, directory: &str) -> Option<Vec<String>> {
    let settings: Value = if manager == PackageManager::Pnpm {
        serde_saphyr::from_str(&tree.read_text(&join_path(directory, "pnpm-workspace.yaml"))?).ok()?
    } else {
        read_manifest(tree, directory)?.get("workspaces")?.clone()
    };
    let mut members = Vec::new();
    let mut excluded_patterns = Vec::new();
    for pattern in settings.get("packages").unwrap_or(&settings).as_array()?.iter().filter_map(Value::as_str) {
        match pattern.strip_prefix('!') {
            Some(excluded) => excluded_patterns.push(resolve_path(directory, excluded)?),
            None => members.extend(tree.expand_glob(&resolve_path(directory, pattern)?)),
        }
    }
    members.retain(|member| {
        let manifest_path = join_path(member, "package.json");
        let is_excluded = |pattern: &String| matches_glob(pattern, member) || matches_glob(pattern, &manifest_path);
        member != directory && tree.has_file(&manifest_path) && !excluded_patterns.iter().any(is_excluded)
    });
    members.sort();
    members.dedup();
    Some(members)
}

fn list_selected_packages(tree: Tree<'_>, manager: PackageManager, call: &ScriptCall) -> Option<Vec<String>> {
    let members =
        list_ancestors(&call.directory).find_map(|directory| list_workspace_members(tree, manager, directory))?;
    if call.filters.is_empty() {
        return Some(members);
    }
    let mut selected = Vec::new();
    for filter in &call.filters {
        // These forms select by dependency, by revision or by exclusion.
        if filter.contains("...") || filter.contains(['[', '!', '{']) {
            return None;
        }
        let path = resolve_path(&call.directory, filter)?;
        let matches_filter = |member: &&String| {
            let manifest = read_manifest(tree, member).unwrap_or_default();
            let name = manifest["name"].as_str().unwrap_or_default();
            let matches_path = match manager {
                PackageManager::Npm => list_ancestors(member).take(2).any(|directory| directory == path),
                _ => filter.starts_with('.') && matches_glob(&path, member),
            };
            matches_path || matches_glob(&filter.replace('/', ":"), &name.replace('/', ":"))
        };
        let matching_members: Vec<String> = members.iter().filter(matches_filter).cloned().collect();
        if matching_members.is_empty() {
            return None;
        }
        selected.extend(matching_members);
    }
    selected.sort();
    selected.dedup();
    Some(selected)
}
