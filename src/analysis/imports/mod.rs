//! Extracts the imports of a file and resolves them to files of one snapshot.
//!
//! Imports are found by text search, which is much faster than parsing. `Import::is_in_code` then checks the few that
//! affect a finding against the syntax tree.

mod go;
mod java;
mod javascript;
mod lexing;
mod paths;
mod python;
mod rust;

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use paths::PackageDirectories;

use super::SourceCache;
use crate::config::{detect_language, get_file_name, get_parent_directory};
use crate::repo::{FileEntry, RepoError, Result, Snapshot};
use crate::syntax::{SourceFile, SupportLang};
use crate::util::sync::lock_mutex;

#[derive(Clone, Debug)]
pub struct Import {
    /// A byte offset in the import that is outside its string literals.
    pub keyword_offset: usize,
    /// The span of the entire statement.
    pub statement: Range<usize>,
    /// The span of the imported name or path.
    pub span: Range<usize>,
    /// The resolved paths: several for a package, and none for code outside the repository.
    pub targets: Vec<String>,
}

impl Import {
    /// False for an import in a comment or a string.
    pub fn is_in_code(&self, source: &SourceFile) -> bool {
        let is_text_kind = |kind: &str| {
            ["comment", "string", "jsx_text", "text_block"].iter().any(|text_kind| kind.contains(text_kind))
        };
        source.get_language() == Some(SupportLang::Python) && python::is_code_offset(&source.text, self.keyword_offset)
            || source.find_node_at(self.keyword_offset).is_none_or(|node| !is_text_kind(&node.kind()))
    }
}

type ImportExtractor = fn(&ImportResolver<'_>, &SourceFile) -> Vec<Import>;

fn select_extractor(path: &str) -> Option<ImportExtractor> {
    Some(match detect_language(path)? {
        SupportLang::JavaScript | SupportLang::TypeScript | SupportLang::Tsx => javascript::extract_imports,
        SupportLang::Python => python::extract_imports,
        SupportLang::Rust => rust::extract_imports,
        SupportLang::Go => go::extract_imports,
        SupportLang::Java => java::extract_imports,
        _ => return None,
    })
}

pub fn is_supported(path: &str) -> bool {
    select_extractor(path).is_some()
}

/// Whether an edit to the file at `path` can change how the imports of other files resolve.
pub fn can_affect_import_resolution(path: &str) -> bool {
    let name = get_file_name(path);
    matches!(name, "package.json" | "go.mod" | "Cargo.toml") || javascript::is_tsconfig(name)
}

pub struct ImportResolver<'a> {
    pub files: &'a Snapshot,
    sources: &'a SourceCache,
    paths_by_class_name: OnceLock<HashMap<&'a str, Vec<&'a str>>>,
    packages: Mutex<HashMap<&'static str, Arc<PackageDirectories>>>,
    node_resolver: OnceLock<javascript::NodeModuleResolver>,
    read_error: Arc<Mutex<Option<RepoError>>>,
}

impl<'a> ImportResolver<'a> {
    pub fn new(files: &'a Snapshot, sources: &'a SourceCache) -> Self {
        Self {
            files,
            sources,
            paths_by_class_name: OnceLock::new(),
            packages: Mutex::default(),
            node_resolver: OnceLock::new(),
            read_error: Arc::default(),
        }
    }

    pub fn list_imports(&self, source: &SourceFile) -> Vec<Import> {
        select_extractor(&source.path).map_or_else(Vec::new, |extract_imports| extract_imports(self, source))
    }

    /// Loads the file at `path`. A read error is stored for `check_read_error`.
    pub fn read_source(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.sources.get_source(self.files.get(path)).unwrap_or_else(|error| store_error(&self.read_error, error))
    }

    /// Returns the stored read error, if any, because earlier results may then be wrong.
    pub fn check_read_error(&self) -> Result<()> {
        lock_mutex(&self.read_error).take().map_or(Ok(()), Err)
    }

    /// The files in the same Go or Java package as `path`, whose names are visible without an import.
    pub(super) fn list_package_files(&self, path: &str) -> Vec<String> {
        match detect_language(path) {
            Some(SupportLang::Go) => self.list_directory_files(get_parent_directory(path), ".go"),
            Some(SupportLang::Java) => self.list_directory_files(get_parent_directory(path), ".java"),
            _ => Vec::new(),
        }
    }

    fn has_file(&self, path: &str) -> bool {
        self.files.get(path).is_some()
    }

    fn list_directory_files(&self, directory: &str, suffix: &str) -> Vec<String> {
        let entries =
            if directory.is_empty() { self.files.get_entries() } else { self.files.list_entries_under(directory) };
        let is_direct_child =
            |entry: &&FileEntry| entry.path.ends_with(suffix) && get_parent_directory(&entry.path) == directory;
        entries
            .iter()
            .filter(is_direct_child)
            .map(|entry| entry.path.clone())
            .filter(|path| !path.ends_with("_test.go"))
            .collect()
    }

    /// The packages that files named `manifest_name` declare. `parse_name` extracts a package name from a manifest.
    fn list_packages(
        &self,
        manifest_name: &'static str,
        parse_name: fn(&str) -> Option<String>,
    ) -> Arc<PackageDirectories> {
        let load_packages = || {
            let manifests = self.files.get_entries().iter().filter(|entry| entry.path.ends_with(manifest_name));
            let load_package = |entry: &FileEntry| {
                let source = self.read_source(&entry.path).filter(|_| get_file_name(&entry.path) == manifest_name)?;
                Some((parse_name(&source.text)?, get_parent_directory(&entry.path).to_owned()))
            };
            Arc::new(manifests.filter_map(load_package).collect())
        };
        Arc::clone(lock_mutex(&self.packages).entry(manifest_name).or_insert_with(load_packages))
    }
}

fn store_error<T>(error_slot: &Mutex<Option<RepoError>>, error: RepoError) -> Option<T> {
    *lock_mutex(error_slot) = Some(error);
    None
}
