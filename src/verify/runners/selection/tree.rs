//! Reads the tree in which a selected command will run. All paths are relative to its root.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use globset::GlobBuilder;

use crate::analysis::test_extraction::{TestFile, extract_test_outline};
use crate::config::{get_parent_directory, join_path, strip_directory_prefix};
use crate::syntax::SourceFile;
use crate::util::text::decode_text;

/// The extracted tests by path. Many targets may be in one file.
pub(super) type TestFileCache = RefCell<HashMap<String, Option<Rc<TestFile>>>>;

#[derive(Clone, Copy)]
pub(super) struct Tree<'a> {
    pub root: &'a Path,
    pub test_files: &'a TestFileCache,
}

impl Tree<'_> {
    pub fn has_file(self, path: &str) -> bool {
        self.root.join(path).is_file()
    }

    pub fn read_text(self, path: &str) -> Option<String> {
        // Reading a FIFO or a device could block.
        if !self.has_file(path) {
            return None;
        }
        std::fs::read(self.root.join(path)).ok().map(|bytes| decode_text(&bytes))
    }

    pub fn extract_tests(self, path: &str) -> Option<Rc<TestFile>> {
        let parse_file = || {
            let source = Arc::new(SourceFile::new(path, self.read_text(path)?));
            extract_test_outline(&source).filter(|file| file.is_complete).map(Rc::new)
        };
        self.test_files.borrow_mut().entry(path.to_owned()).or_insert_with(parse_file).clone()
    }

    /// Lists the group and the name of each test that the file `path` declares.
    pub fn list_test_names(self, path: &str) -> Option<Vec<(String, String)>> {
        let file = self.extract_tests(path)?;
        let tests = file.tests.iter().filter(|test| !test.is_helper);
        Some(tests.map(|test| (test.group.clone(), test.name.clone())).collect())
    }

    /// Finds `directory` or its nearest ancestor that contains `file_name`.
    pub fn find_ancestor_with<'p>(self, directory: &'p str, file_name: &str) -> Option<&'p str> {
        list_ancestors(directory).find(|ancestor| self.has_file(&join_path(ancestor, file_name)))
    }

    /// Lists the paths that match the glob `pattern`, except hidden paths and installed packages.
    pub fn expand_glob(self, pattern: &str) -> Vec<String> {
        let components: Vec<&str> = pattern.split('/').collect();
        let literal_count = components.iter().take_while(|component| !is_glob(component)).count();
        let Some(matcher) = compile_glob(pattern) else { return Vec::new() };
        ignore::WalkBuilder::new(self.root.join(components[..literal_count].join("/")))
            .standard_filters(false)
            .hidden(true)
            .max_depth((!pattern.contains("**")).then_some(components.len() - literal_count))
            .filter_entry(|entry| entry.file_name() != "node_modules")
            .sort_by_file_name(Ord::cmp)
            .build()
            .flatten()
            .filter_map(|entry| Some(entry.path().strip_prefix(self.root).ok()?.to_str()?.replace('\\', "/")))
            .filter(|path| matcher.is_match(path))
            .collect()
    }
}

/// Lists `directory` and its ancestors, ending with the root.
pub(super) fn list_ancestors(directory: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(directory), |path| (!path.is_empty()).then(|| get_parent_directory(path)))
}

/// Resolves `path` against `directory`. Returns `None` if `path` is absolute or leaves the tree.
pub(super) fn resolve_path(directory: &str, path: &str) -> Option<String> {
    if path.starts_with('/') || Path::new(path).is_absolute() {
        return None;
    }
    crate::config::resolve_path(directory, path)
}

/// Returns `path` relative to `directory`, if it is that directory or is inside it.
pub(super) fn strip_directory<'a>(path: &'a str, directory: &str) -> Option<&'a str> {
    match directory {
        "" => Some(path),
        _ if path == directory => Some(""),
        _ => strip_directory_prefix(path, directory),
    }
}

/// Formats `path` relative to `directory`. The result starts with `.`, so no program reads it as an option.
pub(super) fn format_relative_path(path: &str, directory: &str) -> String {
    let mut prefix = String::new();
    for ancestor in list_ancestors(directory) {
        if let Some(rest) = strip_directory(path, ancestor) {
            return join_path(if prefix.is_empty() { "." } else { &prefix }, rest);
        }
        prefix = join_path(&prefix, "..");
    }
    prefix
}

pub(super) fn is_glob(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

fn compile_glob(pattern: &str) -> Option<globset::GlobMatcher> {
    Some(GlobBuilder::new(pattern).literal_separator(true).build().ok()?.compile_matcher())
}

pub(super) fn matches_glob(pattern: &str, text: &str) -> bool {
    pattern == text || is_glob(pattern) && compile_glob(pattern).is_some_and(|matcher| matcher.is_match(text))
}
