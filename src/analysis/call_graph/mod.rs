//! A name-based call graph that loads a file only when a search reaches it.

mod functions;
mod references;
mod routes;

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock};

use super::imports::{Import, ImportResolver};
use crate::config::get_file_name;
use crate::syntax::SourceFile;
use crate::util::sync::lock_mutex;
use crate::util::text::{contains_word, find_line_span};

/// The maximum number of re-exports through which a name is followed.
const MAX_REEXPORT_DEPTH: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FunctionReference {
    /// `b` in `a.b.c()`.
    pub receiver: Option<String>,
    pub name: String,
    /// False for a function that is only passed as a value, such as middleware.
    is_call: bool,
}

#[derive(Clone, Debug)]
pub struct FunctionDefinition {
    /// The function name, or for a route its method and path: `GET /orders`.
    pub name: String,
    /// The routes that the function's decorators declare, in the form `GET /orders`.
    pub routes: Vec<String>,
    /// True for a call that registers a route handler.
    pub is_route: bool,
    is_default_export: bool,
    pub name_span: Range<usize>,
    pub references: Vec<FunctionReference>,
}

pub struct CallGraphFile {
    pub source: Arc<SourceFile>,
    /// `None` for code that is nested too deeply.
    functions: OnceLock<Option<Vec<FunctionDefinition>>>,
    imports: OnceLock<Vec<Import>>,
}

impl CallGraphFile {
    /// A fast text check for a route path, or for a route decorator that has no path.
    pub fn can_contain_routes(&self) -> bool {
        let markers = [
            "\"/", "'/", "`/", "\"*", "'*", " /", "Mapping", "@Get", "@Post", "@Put", "@Patch", "@Delete", "(\"\"",
            "(''",
        ];
        let is_route_marker =
            |marker: &str, offset: usize| marker != " /" || self.source.text[..offset].ends_with(char::is_uppercase);
        markers.iter().any(|marker| {
            memchr::memmem::find_iter(self.source.text.as_bytes(), marker).any(|offset| is_route_marker(marker, offset))
        })
    }

    /// The functions and routes of the file. The list is empty if the code is nested too deeply.
    pub fn list_functions(&self) -> &[FunctionDefinition] {
        self.try_list_functions().unwrap_or_default()
    }

    pub fn try_list_functions(&self) -> Option<&[FunctionDefinition]> {
        let parse_functions = || {
            // Parse a copy, so that its tree is freed afterwards: one search may load many files.
            let source_copy = SourceFile::new(&self.source.path, self.source.text.clone());
            (!source_copy.is_too_deep()).then(|| functions::extract_functions(&source_copy))
        };
        self.functions.get_or_init(parse_functions).as_deref()
    }
}

pub struct CallGraph<'a> {
    pub resolver: ImportResolver<'a>,
    files: Mutex<HashMap<String, Option<Arc<CallGraphFile>>>>,
}

/// A file, and an index into its function list.
type FunctionLocation = (Arc<CallGraphFile>, usize);

impl<'a> CallGraph<'a> {
    pub fn new(resolver: ImportResolver<'a>) -> Self {
        Self { resolver, files: Mutex::default() }
    }

    pub fn load_file(&self, path: &str) -> Option<Arc<CallGraphFile>> {
        let lock_files = || lock_mutex(&self.files);
        if let Some(cached_file) = lock_files().get(path) {
            return cached_file.clone();
        }
        let build_file =
            |source| Arc::new(CallGraphFile { source, functions: OnceLock::new(), imports: OnceLock::new() });
        let loaded_file = self.resolver.read_source(path).map(build_file);
        lock_files().entry(path.to_owned()).or_insert(loaded_file).clone()
    }

    pub fn list_imports<'f>(&self, file: &'f CallGraphFile) -> &'f [Import] {
        file.imports.get_or_init(|| self.resolver.list_imports(&file.source))
    }

    /// Searches breadth-first from `start_references`. Returns `Ok` if a call chain reaches a name that
    /// `is_target_name` accepts, and otherwise the distinct names that were reached.
    pub fn search_call_chain(
        &self,
        file: &Arc<CallGraphFile>,
        start_references: &[FunctionReference],
        is_target_name: &dyn Fn(&str) -> bool,
    ) -> Result<(), Vec<String>> {
        let mut queue: VecDeque<(Arc<CallGraphFile>, Vec<FunctionReference>)> =
            [(Arc::clone(file), start_references.to_vec())].into();
        let mut visited_functions = HashSet::new();
        let mut reached_names = Vec::new();
        while let Some((file, references)) = queue.pop_front() {
            let is_target = |reference: &FunctionReference| {
                is_target_name(&reference.name)
                    || is_target_name(&self.resolve_import_alias(&file, &reference.name))
                    || reference
                        .receiver
                        .as_ref()
                        .is_some_and(|receiver| is_target_name(&format!("{receiver}.{}", reference.name)))
            };
            if references.iter().any(is_target) {
                return Ok(());
            }
            for reference in references {
                let definitions = self.resolve_definitions(&file, &reference);
                if reference.is_call || !definitions.is_empty() {
                    reached_names.push(reference.name);
                }
                for (file, index) in definitions {
                    if visited_functions.insert((file.source.path.clone(), index)) {
                        queue.push_back((Arc::clone(&file), file.list_functions()[index].references.clone()));
                    }
                }
            }
        }
        let mut seen_names = HashSet::new();
        let mut distinct_names = Vec::new();
        for name in reached_names {
            if seen_names.insert(name.clone()) {
                distinct_names.push(name);
            }
        }
        Err(distinct_names)
    }
    /// The imports of `file` that bind `name`, each with the text of its statement.
    fn find_binding_imports<'f>(
        &self,
        file: &'f CallGraphFile,
        name: &'f str,
    ) -> impl Iterator<Item = (&'f Import, &'f str)> + use<'f> {
        let text = &file.source.text;
        // Start at the beginning of the line: in `const { guard } = require(…)`, the names precede the import.
        let attach_statement = move |import: &'f Import| {
            (import, &text[find_line_span(text, import.statement.start).start..import.statement.end])
        };
        let can_bind_name =
            move |import: &&Import| import.statement != import.span || text[import.span.clone()].ends_with(name);
        self.list_imports(file)
            .iter()
            .filter(can_bind_name)
            .map(attach_statement)
            .filter(move |(_, statement)| contains_word(statement, name))
    }

    /// The exported name that `file` imports under the alias `name`, or `name` itself if it is not an alias.
    fn resolve_import_alias(&self, file: &CallGraphFile, name: &str) -> String {
        let alias_clause = format!(" as {name}");
        if !file.source.text.contains(&alias_clause) {
            return name.to_owned();
        }
        let exported_name = self.find_binding_imports(file, name).find_map(|(_, statement)| {
            let (prefix, _) =
                statement.split_once(&alias_clause).filter(|(_, suffix)| !suffix.starts_with(char::is_alphanumeric))?;
            prefix.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next()
        });
        exported_name.filter(|exported_name| !exported_name.is_empty()).unwrap_or(name).to_owned()
    }

    /// The functions that `reference` in `file` may refer to.
    fn resolve_definitions(&self, file: &Arc<CallGraphFile>, reference: &FunctionReference) -> Vec<FunctionLocation> {
        let name = reference.name.as_str();
        let receiver =
            reference.receiver.as_deref().filter(|receiver| !matches!(*receiver, "self" | "this" | "Self" | "cls"));
        let mut definitions = find_local_definitions(file, name);
        if receiver.is_none() && !definitions.is_empty() {
            return definitions;
        }
        let binding_imports: Vec<&Import> =
            self.find_binding_imports(file, receiver.unwrap_or(name)).map(|(import, _)| import).collect();
        let exported_name = if receiver.is_none() { self.resolve_import_alias(file, name) } else { name.to_owned() };
        if !binding_imports.is_empty() {
            let exports = self.resolve_imported_name(&binding_imports, &exported_name);
            return if exports.is_empty() && receiver.is_none() {
                self.resolve_imported_name(&binding_imports, "default")
            } else {
                exports
            };
        }
        // A method of an object of unknown type may be defined in any imported file or any file of the package.
        let can_provide_name =
            |import: &&Import| reference.receiver.is_some() || file.source.text[import.statement.clone()].contains('*');
        let candidate_imports: Vec<&Import> = self.list_imports(file).iter().filter(can_provide_name).collect();
        for path in self.resolver.list_package_files(&file.source.path) {
            if let Some(package_file) = self.load_file(&path) {
                definitions.extend(find_local_definitions(&package_file, name));
            }
        }
        definitions.extend(self.resolve_imported_name(&candidate_imports, name));
        definitions
    }

    /// The functions that the targets of `imports` export as `name`.
    fn resolve_imported_name(&self, imports: &[&Import], name: &str) -> Vec<FunctionLocation> {
        let paths = imports.iter().flat_map(|import| &import.targets);
        paths.flat_map(|path| self.resolve_export(path, name, MAX_REEXPORT_DEPTH)).collect()
    }

    /// The functions that the file at `path` may export as `name`, following at most `remaining_depth` re-exports.
    fn resolve_export(&self, path: &str, name: &str, remaining_depth: usize) -> Vec<FunctionLocation> {
        let Some(file) = self.load_file(path) else { return Vec::new() };
        let definitions = find_local_definitions(&file, name);
        if !definitions.is_empty() || remaining_depth == 0 {
            return definitions;
        }
        let is_index_file = matches!(get_file_name(path).split('.').next(), Some("index" | "__init__" | "mod" | "lib"));
        let reexports_name = |import: &&Import| {
            let statement = &file.source.text[import.statement.clone()];
            contains_word(statement, name) || is_index_file && statement.contains('*')
        };
        let exported_name = self.resolve_import_alias(&file, name);
        self.list_imports(&file)
            .iter()
            .filter(reexports_name)
            .flat_map(|import| &import.targets)
            .flat_map(|target| self.resolve_export(target, &exported_name, remaining_depth - 1))
            .collect()
    }
}

fn find_local_definitions(file: &Arc<CallGraphFile>, name: &str) -> Vec<FunctionLocation> {
    let functions = if contains_word(&file.source.text, name) { file.list_functions() } else { &[] };
    let has_matching_name = |(_, function): &(usize, &FunctionDefinition)| {
        function.name == name || name == "default" && function.is_default_export
    };
    functions.iter().enumerate().filter(has_matching_name).map(|(index, _)| (Arc::clone(file), index)).collect()
}
