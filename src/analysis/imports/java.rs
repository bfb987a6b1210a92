//! Java imports. A qualified name, in an import or in code, resolves to the file whose path ends with its components.

use std::collections::HashMap;

use super::lexing::{get_slice_span, parse_leading_name};
use super::paths::count_common_components;
use super::{Import, ImportResolver};
use crate::config::{get_file_name, get_parent_directory};
use crate::repo::Snapshot;
use crate::syntax::SourceFile;

pub(super) fn extract_imports(resolver: &ImportResolver<'_>, source: &SourceFile) -> Vec<Import> {
    let text = source.text.as_str();
    let is_name_character = |c: char| c.is_alphanumeric() || "_$".contains(c);
    let parse_import = |dot_offset: usize| {
        let start = text[..dot_offset].trim_end_matches(is_name_character).len();
        let is_first_part = !text[..start].ends_with('.') && text[start..].starts_with(char::is_lowercase);
        let qualified_name = is_first_part.then(|| parse_leading_name(&text[start..], ".*$"))?;
        let targets = resolve_qualified_name(resolver, &source.path, qualified_name);
        let span = get_slice_span(text, qualified_name);
        (!targets.is_empty()).then(|| Import { keyword_offset: start, statement: span.clone(), span, targets })
    };
    memchr::memchr_iter(b'.', text.as_bytes()).filter_map(parse_import).collect()
}

fn resolve_qualified_name(resolver: &ImportResolver<'_>, importer: &str, name: &str) -> Vec<String> {
    let parts: Vec<&str> = name.split('.').collect();
    let Some(class_index) = parts.iter().position(|part| part.starts_with(char::is_uppercase) || *part == "*") else {
        return Vec::new();
    };
    let package = format!("/{}", parts[..class_index].join("/"));
    let is_in_package =
        |path: &&str| get_parent_directory(path).ends_with(&package) || get_parent_directory(path) == &package[1..];
    let paths_by_class_name = resolver.paths_by_class_name.get_or_init(|| index_paths_by_class_name(resolver.files));
    let candidates = paths_by_class_name.get(parts[class_index]).into_iter().flatten().copied().filter(is_in_package);
    match parts[class_index] {
        "*" => candidates.map(str::to_owned).collect(),
        _ => Vec::from_iter(candidates.max_by_key(|path| count_common_components(path, importer)).map(str::to_owned)),
    }
}

/// Maps each class name to the paths of the files with that name, and `*` to the paths of all Java files.
fn index_paths_by_class_name(files: &Snapshot) -> HashMap<&str, Vec<&str>> {
    let mut paths_by_class_name: HashMap<&str, Vec<&str>> = HashMap::new();
    for entry in files.get_entries() {
        if let Some(class_name) = get_file_name(&entry.path).strip_suffix(".java") {
            paths_by_class_name.entry(class_name).or_default().push(&entry.path);
            paths_by_class_name.entry("*").or_default().push(&entry.path);
        }
    }
    paths_by_class_name
}
