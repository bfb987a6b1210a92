//! Rust imports: `use` trees and paths in code, resolved to the deepest module that is a file.

use super::lexing::{get_slice_span, parse_leading_name, skip_trivia};
use super::paths::{count_common_components, list_ancestor_directories};
use super::{Import, ImportResolver};
use crate::config::{get_file_name, get_parent_directory, join_path};
use crate::syntax::SourceFile;
use crate::util::text::find_word_offsets;
const MAX_NESTING_DEPTH: usize = 128;

pub(super) fn extract_imports(resolver: &ImportResolver<'_>, source: &SourceFile) -> Vec<Import> {
    let text = source.text.as_str();
    let module_resolver = RustModuleResolver::new(resolver, source);
    let mut imports = Vec::new();
    let mut statements = Vec::new();
    for keyword_offset in find_word_offsets(text, "use") {
        let mut paths = Vec::new();
        let rest = parse_use_tree(&text[keyword_offset + "use".len()..], &[], &mut paths, 0);
        if rest.starts_with(';') {
            let statement = keyword_offset..get_slice_span(text, rest).start;
            for (path, leaf) in paths {
                let targets = Vec::from_iter(module_resolver.resolve_path(&path, keyword_offset));
                if imports.last().is_none_or(|previous: &Import| {
                    previous.keyword_offset != keyword_offset || previous.targets != targets
                }) {
                    imports.push(Import {
                        keyword_offset,
                        statement: statement.clone(),
                        span: get_slice_span(text, leaf),
                        targets,
                    });
                }
            }
            statements.push(statement);
        }
    }
    let is_name_character = |c: char| c.is_alphanumeric() || c == '_';
    for separator_offset in memchr::memmem::find_iter(text.as_bytes(), b"::") {
        let start = text[..separator_offset].trim_end_matches(is_name_character).len();
        let statement_index = statements.partition_point(|statement| statement.end < separator_offset);
        let is_in_use_statement =
            statements.get(statement_index).is_some_and(|statement| statement.start < separator_offset);
        if is_in_use_statement || text[..start].ends_with("::") || !text[start..].starts_with(char::is_lowercase) {
            continue;
        }
        let path_text = parse_leading_name(&text[start..], ":").trim_end_matches(':');
        if let Some(target) = module_resolver.resolve_path(&path_text.split("::").collect::<Vec<_>>(), start) {
            let span = get_slice_span(text, path_text);
            imports.push(Import { keyword_offset: start, statement: span.clone(), span, targets: vec![target] });
        }
    }
    imports
}

/// Appends each path of the `use` tree at the start of `text` to `paths`, with the source text of its leaf. Returns the
/// text after the tree.
fn parse_use_tree<'t>(
    text: &'t str,
    prefix: &[&'t str],
    paths: &mut Vec<(Vec<&'t str>, &'t str)>,
    depth: usize,
) -> &'t str {
    let text = skip_trivia(text);
    let path_text = parse_leading_name(text, ":*#");
    let parts =
        path_text.split("::").map(|part| part.trim_start_matches("r#")).filter(|part| !matches!(*part, "" | "*"));
    let path: Vec<&str> = prefix.iter().copied().chain(parts).collect();
    let mut rest = skip_trivia(&text[path_text.len()..]);
    if rest.starts_with('{') && depth < MAX_NESTING_DEPTH {
        while rest.starts_with(['{', ',']) {
            rest = parse_use_tree(&rest[1..], &path, paths, depth + 1);
        }
        return skip_trivia(rest.strip_prefix('}').unwrap_or(rest));
    }
    if !path_text.is_empty() {
        paths.push((path, path_text));
    }
    let alias = rest.strip_prefix("as ").map(skip_trivia);
    alias.map_or(rest, |alias| skip_trivia(&alias[parse_leading_name(alias, "#").len()..]))
}

struct RustModuleResolver<'a, 'r> {
    resolver: &'a ImportResolver<'r>,
    source: &'a SourceFile,
    /// The directory that contains the crate's root file.
    crate_root: &'a str,
    module_path: Vec<&'a str>,
    first_inline_module_offset: Option<usize>,
}

impl<'a, 'r> RustModuleResolver<'a, 'r> {
    fn new(resolver: &'a ImportResolver<'r>, source: &'a SourceFile) -> Self {
        let path = source.path.as_str();
        let contains_any_file =
            |directory: &str, names: &[&str]| names.iter().any(|name| resolver.has_file(&join_path(directory, name)));
        let is_crate_root = |directory: &&str| {
            contains_any_file(directory, &["lib.rs", "main.rs"]) && !contains_any_file(directory, &["mod.rs"])
                || contains_any_file(get_parent_directory(directory), &["Cargo.toml"])
                || directory.ends_with("src/bin")
        };
        let crate_root = list_ancestor_directories(path).find(is_crate_root).unwrap_or(get_parent_directory(path));
        let mut module_path: Vec<&str> =
            path[crate_root.len()..path.len() - ".rs".len()].split('/').filter(|part| !part.is_empty()).collect();
        let is_single_file_crate =
            module_path.len() == 1 && matches!(get_file_name(crate_root), "bin" | "tests" | "examples" | "benches");
        module_path.pop_if(|last_part| {
            *last_part == "mod"
                || crate_root == get_parent_directory(path) && matches!(*last_part, "lib" | "main")
                || is_single_file_crate
        });
        let text = source.text.as_str();
        let is_inline_module = |offset: &usize| {
            let rest = text[offset + "mod".len()..].trim_start();
            rest[parse_leading_name(rest, "").len()..].trim_start().starts_with('{')
        };
        Self {
            resolver,
            source,
            crate_root,
            module_path,
            first_inline_module_offset: find_word_offsets(text, "mod").find(is_inline_module),
        }
    }

    /// The number of inline modules that enclose `offset`.
    fn get_inline_module_depth(&self, offset: usize) -> usize {
        let node = self
            .first_inline_module_offset
            .filter(|module_offset| *module_offset < offset)
            .and_then(|_| self.source.find_node_at(offset));
        node.map_or(0, |node| node.ancestors().filter(|parent| parent.kind() == "mod_item").count())
    }

    fn find_module_file(&self, root: &str, module: &[&str]) -> Option<String> {
        let stem = join_path(root, &module.join("/"));
        let names = match module {
            [] => [join_path(root, "lib.rs"), join_path(root, "main.rs")],
            _ => [format!("{stem}.rs"), join_path(&stem, "mod.rs")],
        };
        names.into_iter().find(|name| self.resolver.has_file(name))
    }

    /// The file of the deepest module along `base_path` followed by `relative_path`, in the crate at `root`.
    fn find_deepest_module_file(&self, root: &str, base_path: &[&str], relative_path: &[&str]) -> Option<String> {
        let full_path: Vec<&str> =
            base_path.iter().chain(relative_path).copied().filter(|part| !matches!(*part, "self" | "super")).collect();
        (0..=full_path.len()).rev().find_map(|depth| self.find_module_file(root, &full_path[..depth]))
    }

    fn resolve_path(&self, path: &[&str], offset: usize) -> Option<String> {
        let target_path = match *path.first()? {
            "crate" => self.find_deepest_module_file(self.crate_root, &[], &path[1..]),
            "self" | "super" => {
                let parent_count = path
                    .iter()
                    .filter(|part| **part == "super")
                    .count()
                    .saturating_sub(self.get_inline_module_depth(offset));
                self.find_deepest_module_file(
                    self.crate_root,
                    &self.module_path[..self.module_path.len().checked_sub(parent_count)?],
                    path,
                )
            }
            "std" | "core" | "alloc" => None,
            first_part
                if self
                    .find_module_file(self.crate_root, &[&self.module_path[..], &[first_part]].concat())
                    .is_some() =>
            {
                self.find_deepest_module_file(self.crate_root, &self.module_path, path)
            }
            first_part => {
                let crates = self.resolver.list_packages("Cargo.toml", parse_library_name);
                let matching_crates = crates.iter().filter(|(name, _)| name == first_part);
                let (_, directory) = matching_crates
                    .max_by_key(|(_, directory)| count_common_components(directory, &self.source.path))?;
                self.find_deepest_module_file(&join_path(directory, "src"), &[], &path[1..])
            }
        };
        target_path.filter(|target| *target != self.source.path)
    }
}

fn parse_library_name(manifest: &str) -> Option<String> {
    let manifest: toml::Table = manifest.parse().ok()?;
    let name = ["lib", "package"].into_iter().find_map(|table| manifest.get(table)?.get("name")?.as_str())?;
    Some(name.replace('-', "_"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_use_tree_expands_to_full_paths() {
        let mut paths = Vec::new();
        let rest = parse_use_tree(" crate::{a::{b as c, r#d}, /* x */ e::*,};", &[], &mut paths, 0);
        let joined_paths: Vec<String> = paths.iter().map(|(path, _)| path.join("::")).collect();
        assert_eq!(joined_paths, ["crate::a::b", "crate::a::d", "crate::e"]);
        assert_eq!(rest, ";");
    }

    #[test]
    fn library_name_overrides_package_name() {
        assert_eq!(parse_library_name("[package]\nname = 'my-shop'").as_deref(), Some("my_shop"));
        assert_eq!(parse_library_name("[package]\nname = 'a'\n[lib]\nname = 'b'").as_deref(), Some("b"));
    }
}
