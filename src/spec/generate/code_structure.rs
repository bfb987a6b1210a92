//! Derives the structure section of a spec from the repository's directories, manifests and resolved imports.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Bound;

use rayon::prelude::*;

use super::description;
use super::draft::{DraftNode, NodeKind, SpecDraft};
use crate::analysis::SourceCache;
use crate::analysis::imports::{self, ImportResolver};
use crate::config::{Config, get_file_name, get_parent_directory, strip_directory_prefix};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::{Change, ChangeSelection, Result, Snapshot};
use crate::spec::ProposalRequest;
use crate::util::text::{format_count, format_list, to_slug};
use crate::workspace::Workspace;

/// Directories are expanded, largest first, until the structure has at least this many nodes.
const TARGET_NODE_COUNT: usize = 40;
/// A directory with fewer production files than this is not expanded.
const MIN_EXPANDED_FILE_COUNT: usize = 8;
const MAX_KEY_FILE_COUNT: usize = 8;
const MAX_LAYER_RULE_COUNT: usize = 10;
const MAX_LISTED_IMPORT_COUNT: usize = 6;
const MAX_LISTED_IMPORTER_COUNT: usize = 4;
/// The limit on the combined length of a path stem and the path component that qualifies it in a title.
const MAX_QUALIFIED_TITLE_BYTES: usize = 44;
const MAX_NUMBERED_TITLE_CHARS: usize = 40;
const ROOT_NODE_KEY: &str = "/";
const AUXILIARY_DIRECTORIES: [&str; 12] = [
    "doc",
    "docs",
    "example",
    "examples",
    "samples",
    "bench",
    "benches",
    "benchmarks",
    "scripts",
    "fixtures",
    "vendor",
    "third_party",
];

/// For each node, the number of its files that import each sibling node.
type SiblingImportCounts<'a> = BTreeMap<&'a str, BTreeMap<&'a str, usize>>;

pub(super) struct CodeStructure<'a> {
    files: &'a Snapshot,
    config: &'a Config,
    /// Maps each source file, including tests, to the files that it imports.
    imports_by_file: BTreeMap<&'a str, BTreeSet<String>>,
    /// Maps the path of each node to the path of its parent node.
    parent_by_path: BTreeMap<String, Option<String>>,
    title_by_path: BTreeMap<String, String>,
}

/// Analyzes all files of `workspace`, and passes the result to `operation`.
pub(super) fn with_code_structure<T>(
    workspace: &Workspace,
    operation: impl FnOnce(&CodeStructure<'_>) -> T,
) -> Result<T> {
    let selection = ChangeSelection { all_files: true, ..ChangeSelection::default() };
    let change = workspace.get_repo().compute_change(&selection)?;
    Ok(operation(&CodeStructure::from_change(&change, workspace.get_config())?))
}

impl<'a> CodeStructure<'a> {
    /// `change` must contain every file of the repository.
    fn from_change(change: &'a Change, config: &'a Config) -> Result<Self> {
        let files = &change.head;
        let sources = SourceCache::new(change);
        let resolver = ImportResolver::new(files, &sources);
        let list_imported_files = |path: &str| {
            let source = if imports::is_supported(path) { resolver.read_source(path) } else { None };
            source.iter().flat_map(|source| resolver.list_imports(source)).flat_map(|import| import.targets).collect()
        };
        let imports_by_file = files
            .get_entries()
            .par_iter()
            .filter(|entry| !entry.path.starts_with('.') && config.is_code(&entry.path))
            .map(|entry| (entry.path.as_str(), list_imported_files(&entry.path)))
            .collect();
        resolver.check_read_error()?;

        let mut structure =
            Self { files, config, imports_by_file, parent_by_path: BTreeMap::new(), title_by_path: BTreeMap::new() };
        structure.add_child_nodes(None);
        let mut expanded_paths = BTreeSet::new();
        while structure.parent_by_path.len() < TARGET_NODE_COUNT
            && let Some(path) = structure.find_largest_unexpanded(&expanded_paths)
        {
            structure.add_child_nodes(Some(&path));
            expanded_paths.insert(path);
        }
        structure.title_by_path = structure.build_titles();
        Ok(structure)
    }

    /// Iterates over the source files at or below `node_path`, each with the files that it imports.
    fn iter_files_under(&self, node_path: &str) -> impl Iterator<Item = (&'a str, &BTreeSet<String>)> {
        self.imports_by_file
            .range::<str, _>((Bound::Included(node_path), Bound::Unbounded))
            .take_while(move |(path, _)| path.starts_with(node_path))
            .filter(move |(path, _)| is_under_path(path, node_path))
            .map(|(path, imported_files)| (*path, imported_files))
    }

    fn list_production_files(&self, node_path: &str) -> Vec<&'a str> {
        self.iter_files_under(node_path).map(|(path, _)| path).filter(|path| !self.config.is_test(path)).collect()
    }

    fn is_auxiliary(&self, node_path: &str) -> bool {
        has_auxiliary_directory(node_path) || self.list_production_files(node_path).is_empty()
    }

    fn is_file(&self, node_path: &str) -> bool {
        self.files.get(node_path).is_some()
    }

    fn find_largest_unexpanded(&self, expanded_paths: &BTreeSet<String>) -> Option<String> {
        let min_file_count = MIN_EXPANDED_FILE_COUNT.max(self.list_production_files("").len() / 8);
        self.parent_by_path
            .keys()
            .filter(|path| !expanded_paths.contains(*path) && !self.is_auxiliary(path))
            .map(|path| (self.list_production_files(path).len(), path))
            .filter(|(file_count, _)| *file_count >= min_file_count)
            .max()
            .map(|(_, path)| path.clone())
    }

    /// Adds a node for each source directory in `parent`, or in the repository root if `parent` is `None`. Also adds
    /// its largest files if it contains most of the production code, or if it is a root without source directories.
    fn add_child_nodes(&mut self, parent: Option<&str>) {
        let directory = parent.map(|path| self.find_source_root(path)).unwrap_or_default();
        let mut subdirectories: BTreeSet<&str> =
            self.iter_files_under(&directory).filter_map(|(path, _)| get_child_directory(path, &directory)).collect();
        let production_files = self.list_production_files(&directory);
        // Many small sibling directories, such as plug-ins, are represented by their parent alone.
        if parent.is_some()
            && subdirectories.len() > MAX_KEY_FILE_COUNT
            && production_files.len() < 3 * subdirectories.len() + MAX_KEY_FILE_COUNT
        {
            subdirectories.clear();
        }
        let mut child_paths = Vec::new();
        for &subdirectory in &subdirectories {
            if description::is_package(self.files, subdirectory) {
                child_paths.push(subdirectory.to_owned());
            } else {
                child_paths.push(self.find_source_root(subdirectory));
            }
        }

        let mut direct_files: Vec<&str> = production_files
            .iter()
            .copied()
            .filter(|path| get_parent_directory(path) == directory && !description::is_entry_file(path))
            .collect();
        let is_main_directory = direct_files.len() >= MIN_EXPANDED_FILE_COUNT
            && production_files.len() * 2 > self.list_production_files("").len();
        if is_main_directory || (subdirectories.is_empty() && parent.is_none()) {
            direct_files.sort_by_cached_key(|path| {
                Reverse(self.files.read_text(path).ok().flatten().map_or(0, |text| text.len()))
            });
            child_paths.extend(direct_files.into_iter().take(MAX_KEY_FILE_COUNT).map(str::to_owned));
        }
        for path in child_paths {
            self.parent_by_path.insert(path, parent.map(str::to_owned));
        }
    }

    /// Returns the deepest directory that contains all production code of `directory`, such as `src/main/java/com/shop`
    /// for `src`.
    fn find_source_root(&self, directory: &str) -> String {
        self.list_production_files(directory)
            .into_iter()
            .filter(|path| !has_auxiliary_directory(path))
            .filter(|path| !matches!(get_file_name(path), "module-info.java" | "build.rs"))
            .map(get_parent_directory)
            .reduce(find_common_ancestor)
            .unwrap_or(directory)
            .to_owned()
    }

    /// Returns the sibling node of `node_path` that contains `file_path`.
    fn find_containing_sibling(&self, node_path: &str, file_path: &str) -> Option<&str> {
        let parent = &self.parent_by_path[node_path];
        std::iter::successors(Some(file_path), |path| Some(path.rsplit_once('/')?.0))
            .filter_map(|ancestor| self.parent_by_path.get_key_value(ancestor))
            .find(|(candidate, candidate_parent)| *candidate_parent == parent && *candidate != node_path)
            .map(|(sibling, _)| sibling.as_str())
    }

    fn count_sibling_imports(&self) -> SiblingImportCounts<'_> {
        let mut import_counts = SiblingImportCounts::new();
        for node_path in self.parent_by_path.keys() {
            let count_by_sibling = import_counts.entry(node_path).or_default();
            for (_, imported_files) in self.iter_files_under(node_path) {
                let imported_siblings: BTreeSet<&str> =
                    imported_files.iter().filter_map(|path| self.find_containing_sibling(node_path, path)).collect();
                for sibling in imported_siblings {
                    *count_by_sibling.entry(sibling).or_default() += 1;
                }
            }
        }
        import_counts
    }

    fn get_path_stem<'p>(&self, node_path: &'p str) -> &'p str {
        let name = get_file_name(node_path.trim_end_matches("/src"));
        let stem = match name.rsplit_once('.') {
            Some((stem, _)) if self.is_file(node_path) => stem,
            _ => name,
        };
        stem.trim_matches('_')
    }

    /// Titles each node with its path stem. Among nodes with the same stem, all but the largest receive a suffix: the
    /// path component that distinguishes them from the largest, or a number.
    fn build_titles(&self) -> BTreeMap<String, String> {
        let mut paths_by_slug: BTreeMap<String, Vec<&String>> = BTreeMap::new();
        for path in self.parent_by_path.keys() {
            paths_by_slug.entry(to_slug(self.get_path_stem(path))).or_default().push(path);
        }
        let mut title_by_path = BTreeMap::new();
        for (slug, paths) in &paths_by_slug {
            let Some(largest_path) = paths.iter().max_by_key(|path| self.list_production_files(path).len()) else {
                continue;
            };
            for (number, path) in (1..).zip(paths) {
                let stem = self.get_path_stem(path);
                let title = if path == largest_path && !slug.is_empty() {
                    stem.to_owned()
                } else if paths.len() == 2
                    && let Some(component) = find_distinct_component(path, largest_path)
                    && stem.len() + component.len() <= MAX_QUALIFIED_TITLE_BYTES
                    && !to_slug(component).is_empty()
                {
                    format!("{stem} ({component})")
                } else {
                    format!("{} ({number})", Redacted::known_formats_only(stem).truncate(MAX_NUMBERED_TITLE_CHARS))
                };
                title_by_path.insert((*path).clone(), title);
            }
        }
        title_by_path
    }

    fn get_title(&self, node_path: &str) -> String {
        self.title_by_path[node_path].clone()
    }

    pub fn build_draft(&self) -> SpecDraft {
        let import_counts = self.count_sibling_imports();
        let mut nodes: Vec<DraftNode> =
            self.parent_by_path.keys().map(|path| self.build_node(path, &import_counts)).collect();
        if !nodes.is_empty() {
            nodes.insert(0, self.build_root_node());
        }
        SpecDraft { structure: nodes, ..SpecDraft::default() }
    }

    fn build_node(&self, path: &str, import_counts: &SiblingImportCounts<'_>) -> DraftNode {
        let mut sentences = Vec::from_iter(description::extract_description(self.files, path));
        if self.list_production_files(path).is_empty() {
            sentences.push("Tests.".to_owned());
        }
        let imported_titles: Vec<String> = import_counts[path].keys().map(|sibling| self.get_title(sibling)).collect();
        if !imported_titles.is_empty() {
            sentences.push(format!("Imports {}.", format_list(&imported_titles, MAX_LISTED_IMPORT_COUNT)));
        }
        let is_file = self.is_file(path);
        DraftNode {
            key: path.to_owned(),
            title: self.get_title(path),
            kind: if is_file { NodeKind::Component } else { NodeKind::Module },
            parent: Some(self.parent_by_path[path].clone().unwrap_or_else(|| ROOT_NODE_KEY.into())),
            path: Some(if is_file { path.to_owned() } else { format!("{path}/") }),
            description: (!sentences.is_empty()).then(|| sentences.join(" ")),
            ..DraftNode::default()
        }
    }

    fn build_root_node(&self) -> DraftNode {
        let project_name = self.files.repo.get_root().file_name().unwrap_or_default().to_string_lossy();
        let slug = to_slug(&project_name);
        let is_valid_title = !slug.is_empty() && self.title_by_path.values().all(|title| to_slug(title) != slug);
        DraftNode {
            key: ROOT_NODE_KEY.into(),
            title: if is_valid_title { project_name.into_owned() } else { format!("The {project_name} repository") },
            path: Some("./".into()),
            description: description::extract_description(self.files, ""),
            ..DraftNode::default()
        }
    }

    /// For each directory that sibling directories import one-way, requests a rule that forbids the reverse imports.
    /// The code already satisfies every such rule. The most imported directories come first.
    pub fn build_layer_rule_requests(&self) -> Vec<ProposalRequest> {
        let import_counts = self.count_sibling_imports();
        let mut candidates = Vec::new();
        for layer_path in self.parent_by_path.keys().map(String::as_str) {
            if self.is_file(layer_path) || self.is_auxiliary(layer_path) {
                continue;
            }
            let mut importer_paths = Vec::new();
            let mut importing_file_count = 0;
            for (&importer_path, count_by_sibling) in &import_counts {
                if let Some(file_count) = count_by_sibling.get(layer_path)
                    && !self.is_file(importer_path)
                    && !import_counts[layer_path].contains_key(importer_path)
                {
                    importer_paths.push(importer_path);
                    importing_file_count += file_count;
                }
            }
            let rule_id = format!("layer-{}", to_slug(&self.title_by_path[layer_path]));
            if importing_file_count > 1 && self.config.find_rule(&rule_id).is_none() {
                let request =
                    self.build_layer_rule_request(&rule_id, layer_path, &importer_paths, importing_file_count);
                candidates.push((importing_file_count, request));
            }
        }
        candidates.sort_by_key(|(importing_file_count, _)| Reverse(*importing_file_count));
        candidates.into_iter().take(MAX_LAYER_RULE_COUNT).map(|(_, request)| request).collect()
    }

    fn build_layer_rule_request(
        &self,
        rule_id: &str,
        layer_path: &str,
        importer_paths: &[&str],
        importing_file_count: usize,
    ) -> ProposalRequest {
        let title = self.get_title(layer_path);
        let importer_titles: Vec<String> = importer_paths.iter().map(|path| self.get_title(path)).collect();
        let importer_list = format_list(&importer_titles, MAX_LISTED_IMPORTER_COUNT);
        let message = toml::Value::from(format!("{title} must not import modules that depend on it: {importer_list}."));
        let forbidden_patterns =
            toml::Value::from(importer_paths.iter().map(|path| to_directory_pattern(path)).collect::<Vec<_>>());
        ProposalRequest {
            target: format!("rule/{rule_id}"),
            why: format!(
                "The code already satisfies this rule: {title} is imported by {} of {importer_list}, and imports none of their files.",
                format_count(importing_file_count, tr!("file"))
            ),
            paths: vec![to_directory_pattern(layer_path)],
            toml: Some(format!("message = {message}\nforbid_imports = {forbidden_patterns}")),
            ..ProposalRequest::default()
        }
    }
}

/// Returns a path pattern that matches only `directory` and its contents.
fn to_directory_pattern(directory: &str) -> String {
    format!("/{}/", globset::escape(directory))
}

/// Whether `path` equals `ancestor` or is below it. An empty `ancestor` is the repository root.
fn is_under_path(path: &str, ancestor: &str) -> bool {
    ancestor.is_empty() || path == ancestor || strip_directory_prefix(path, ancestor).is_some()
}

fn find_common_ancestor<'p>(mut directory: &'p str, other_directory: &str) -> &'p str {
    while !is_under_path(other_directory, directory) {
        directory = get_parent_directory(directory);
    }
    directory
}

/// Returns the immediate subdirectory of `directory` that contains `file_path`.
fn get_child_directory<'p>(file_path: &'p str, directory: &str) -> Option<&'p str> {
    let relative_path = if directory.is_empty() { file_path } else { strip_directory_prefix(file_path, directory)? };
    let prefix_length = file_path.len() - relative_path.len();
    Some(&file_path[..prefix_length + relative_path.find('/')?])
}

/// Returns the first component of `path` that is not a component of `other_path`.
fn find_distinct_component<'p>(path: &'p str, other_path: &str) -> Option<&'p str> {
    path.split('/').find(|component| other_path.split('/').all(|other_component| other_component != *component))
}

fn has_auxiliary_directory(path: &str) -> bool {
    // Below `java/`, a name such as `example` in `com/example` is part of a package name.
    path.split('/').any(|name| AUXILIARY_DIRECTORIES.contains(&name)) && !path.contains("/java/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn common_ancestor_compares_complete_components() {
        assert_eq!(find_common_ancestor("src/app", "src/application"), "src");
        assert_eq!(find_common_ancestor("src/app", "lib"), "");
    }

    #[test]
    fn direct_file_has_no_child_directory() {
        assert_eq!(get_child_directory("src/app/ui/view.rs", "src"), Some("src/app"));
        assert_eq!(get_child_directory("src/lib.rs", "src"), None);
    }

    #[test]
    fn java_package_named_example_is_not_auxiliary() {
        assert!(has_auxiliary_directory("example/main.go"));
        assert!(!has_auxiliary_directory("src/main/java/com/example/App.java"));
    }
}
