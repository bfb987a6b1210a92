//! Converts the paths, modules and classes that runners print to files of the repository.

use std::collections::HashMap;
use std::path::Path;

use percent_encoding::percent_decode_str;

use super::file_index::{FileIndex, retain_if_any, strip_path_suffix};
use super::printed_path::PrintedPath;
use super::rules::{FORMATS, OutputFormat, SourceLayout};
use crate::config::{detect_language, get_file_name, get_parent_directory, join_path, strip_directory_prefix};
use crate::repo::Snapshot;
use crate::state::{TestCounts, TestResult, TestStatus};

/// Sets the `file` of each result to a path in `snapshot`, or to `None` if no single file matches. The command ran in
/// `cwd`, which is relative to `root`. Also removes `root` from the ids, and counts assertion scripts as passed.
pub fn resolve_test_paths(counts: &mut TestCounts, root: &Path, cwd: &str, snapshot: &Snapshot) {
    if counts.results.is_empty() {
        return;
    }
    let root_prefix = format!("{}{}", root.display(), std::path::MAIN_SEPARATOR);
    let ids = counts.results.iter_mut().map(|result| &mut result.id).chain(&mut counts.failures);
    for id in ids.filter(|id| id.contains(&root_prefix)) {
        *id = id.replace(&root_prefix, "");
    }
    let mut resolver =
        PathResolver { root: root.to_string_lossy().replace('\\', "/"), cwd, index: FileIndex::new(snapshot, cwd) };
    let mut cache = HashMap::new();
    for result in &mut counts.results {
        let format = FORMATS.iter().find(|format| format.name == result.runner);
        let layout = format.map(|format| format.layout);
        let modules = match (layout, result.name_parts.split_last()) {
            (Some(SourceLayout::RustModule), Some((_, modules))) => modules.to_vec(),
            _ => Vec::new(),
        };
        let key = (result.runner.clone(), result.file.clone(), result.container.clone(), modules);
        let (test_file, printed_file) = *cache.entry(key).or_insert_with(|| resolver.resolve_files(result, layout));
        let file = test_file.or(printed_file);
        result.line = result.line.filter(|_| file.is_some() && file == printed_file);
        result.file = file.map(str::to_owned);
        if format.is_some_and(|format| is_assertion_script(result, format, snapshot)) {
            result.status = TestStatus::Passed;
            counts.skipped = counts.skipped.saturating_sub(1);
            counts.passed += 1;
        }
    }
}

/// Whether `result` is a file that registered no test because it asserts at the top level. The output does not
/// distinguish such a script from a file whose tests were deleted.
fn is_assertion_script(result: &TestResult, format: &OutputFormat, snapshot: &Snapshot) -> bool {
    if result.status != TestStatus::Skipped || !result.name_parts.is_empty() {
        return false;
    }
    let Some(source) = result.file.as_ref().and_then(|file| snapshot.read_text(file).ok()?) else { return false };
    let mut code_lines = source.lines().filter(|line| !line.trim_start().starts_with(['/', '*']));
    format.test_module.as_ref().is_some_and(|module| !source.contains(module))
        && code_lines.any(|line| format.script_assertions.iter().any(|assertion| line.contains(assertion)))
}

struct PathResolver<'a> {
    root: String,
    cwd: &'a str,
    index: FileIndex<'a>,
}

impl<'a> PathResolver<'a> {
    /// Returns the file that the container of `result` identifies, and the file of its printed path.
    /// `layout` is `None` for JUnit XML.
    fn resolve_files(
        &mut self,
        result: &TestResult,
        layout: Option<SourceLayout>,
    ) -> (Option<&'a str>, Option<&'a str>) {
        let mut printed = PrintedPath::decode_path(result.file.as_deref());
        printed.package = printed.package.filter(|package| *package != self.root);
        // Cargo prints paths relative to the workspace, not to the package.
        let base_package = printed.package.filter(|_| layout != Some(SourceLayout::RustModule));
        let printed_file = printed.path.and_then(|path| self.resolve_path(path, base_package));
        let Some(container) = result.container.as_deref() else { return (None, printed_file) };
        match layout {
            Some(SourceLayout::Path) => (None, printed_file),
            Some(SourceLayout::GoPackage) => {
                let package_file = printed.path.and_then(|path| self.resolve_go_file(path, container));
                (None, package_file.or(printed_file))
            }
            Some(SourceLayout::RustModule) => {
                (self.resolve_rust_module(container, &result.name_parts, printed.package, printed_file), printed_file)
            }
            Some(SourceLayout::QualifiedName) => {
                let file = self.resolve_qualified_name(container, printed.package, printed_file);
                // A JVM stack frame has only the file's name.
                let is_printed = file.is_some() && file.map(get_file_name) == printed.path;
                (file, if is_printed { file } else { printed_file })
            }
            None if printed_file.is_some() => (None, printed_file),
            None => {
                let file = self.resolve_path(container, None);
                (file.or_else(|| self.resolve_qualified_name(container, None, None)), None)
            }
        }
    }

    fn resolve_path(&mut self, printed_path: &str, package: Option<&str>) -> Option<&'a str> {
        let path = match printed_path.strip_prefix("file://") {
            Some(url_path) => percent_decode_str(url_path).decode_utf8_lossy().into_owned(),
            None => printed_path.replace('\\', "/"),
        };
        // The URL of a Windows path has a slash before the drive letter.
        let path = if path.get(2..3) == Some(":") { path.trim_start_matches('/') } else { &path };
        if let Some(relative_path) = strip_directory_prefix(path, &self.root) {
            return self.index.get_path(&collapse_dot_components(relative_path));
        }
        if path.starts_with('/') || path.get(1..2) == Some(":") {
            // In a container, the repository has another root. A file name alone is too weak a match.
            let suffixes = path.match_indices('/').map(|(offset, _)| &path[offset + 1..]);
            return suffixes.filter(|suffix| suffix.contains('/')).find_map(|suffix| self.index.get_path(suffix));
        }
        let candidates = self.index.list_paths_with_suffix(&collapse_dot_components(path));
        let package_file = package.and_then(|package| {
            let package_paths = candidates.iter().copied().filter(|path| self.index.is_in_package(path, package));
            package_paths.min_by_key(|path| path.len())
        });
        let directory_file = self.index.get_path(&collapse_dot_components(&join_path(self.cwd, path)));
        package_file.or(directory_file).or_else(|| self.index.select_path(candidates, None))
    }

    /// Finds the file named `printed_path` in the package `import_path`.
    fn resolve_go_file(&mut self, printed_path: &str, import_path: &str) -> Option<&'a str> {
        if printed_path.contains('/') {
            return None;
        }
        let mut candidates = self.index.list_paths_with_suffix(printed_path);
        candidates.retain(|path| self.index.find_go_import_path(path).as_deref() == Some(import_path));
        self.index.select_path(candidates, None)
    }

    /// Finds the file of the innermost module in `name_parts` that has its own file.
    /// `target` is the path of a crate root, or a nextest binary id.
    fn resolve_rust_module(
        &mut self,
        target: &str,
        name_parts: &[String],
        package: Option<&str>,
        printed_file: Option<&'a str>,
    ) -> Option<&'a str> {
        let (package, root_paths) = list_crate_roots(target, package);
        let mut candidates = Vec::new();
        for root_path in &root_paths {
            let mut paths = self.index.list_paths_with_suffix(root_path);
            if let Some(package) = package {
                retain_if_any(&mut paths, |path| self.index.is_in_package(path, package));
            }
            if let Some(file) = printed_file {
                retain_if_any(&mut paths, |path| {
                    let directory = strip_path_suffix(path, root_path).unwrap_or_default();
                    strip_directory_prefix(file, &join_path(directory, get_parent_directory(root_path))).is_some()
                });
            }
            candidates.append(&mut paths);
        }
        let mut file = self.index.select_path(candidates, package)?;
        let mut directory = get_parent_directory(file).to_owned();
        for module in name_parts.split_last()?.1 {
            directory = join_path(&directory, module);
            let module_paths = [format!("{directory}.rs"), format!("{directory}/mod.rs")];
            file = module_paths.iter().find_map(|path| self.index.get_path(path)).unwrap_or(file);
        }
        Some(file)
    }

    /// Finds the file of a module or class such as `tests.test_cart.CartTest` or `com.example.CartTest$Nested`.
    fn resolve_qualified_name(
        &mut self,
        name: &str,
        package: Option<&str>,
        printed_file: Option<&'a str>,
    ) -> Option<&'a str> {
        let segments: Vec<&str> = name.split(['$', '+']).next()?.split(['.', '\\']).collect();
        let list_source_files = |stem: &str| {
            let mut paths = self.index.list_paths_with_stem(stem);
            paths.retain(|path| detect_language(path).is_some());
            paths
        };
        let module_paths = (1..=segments.len()).rev().find_map(|length| {
            let module_path = segments[..length].join("/");
            let mut paths = list_source_files(segments[length - 1]);
            paths.retain(|path| {
                path.rsplit_once('.').is_some_and(|(stem, _)| strip_path_suffix(stem, &module_path).is_some())
            });
            Some(paths).filter(|paths| !paths.is_empty())
        });
        // A C# or PHP namespace need not match the directories.
        let mut candidates = module_paths.or_else(|| segments.last().map(|class| list_source_files(class)))?;
        retain_if_any(&mut candidates, |path| Some(path) == printed_file);
        self.index.select_path(candidates, package)
    }
}

/// Returns the package of `target`, and the paths that its crate root can have within that package.
fn list_crate_roots<'t>(target: &'t str, package: Option<&'t str>) -> (Option<&'t str>, Vec<String>) {
    if target.ends_with(".rs") {
        return (package, vec![target.replace('\\', "/")]);
    }
    let Some((package, binary)) = target.split_once("::") else {
        let is_doctest = target.contains(':');
        return (Some(target), if is_doctest { Vec::new() } else { vec!["src/lib.rs".to_owned()] });
    };
    let paths = match binary.split_once('/') {
        None => vec![format!("tests/{binary}.rs"), format!("tests/{binary}/main.rs")],
        Some(("bin", name)) if name == package => vec!["src/main.rs".to_owned()],
        Some(("bin", name)) => vec![format!("src/bin/{name}.rs"), format!("src/bin/{name}/main.rs")],
        Some(_) => Vec::new(),
    };
    (Some(package), paths)
}

/// Removes the `.` and `..` components of `path`, without access to the file system.
fn collapse_dot_components(path: &str) -> String {
    let mut components = Vec::new();
    for component in path.split('/') {
        match component {
            "" | "." => {}
            ".." => components.truncate(components.len().saturating_sub(1)),
            _ => components.push(component),
        }
    }
    components.join("/")
}
