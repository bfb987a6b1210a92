//! Python imports: `import`, `from … import` and `import_module`, resolved in the likely `sys.path` directories.

use super::lexing::{get_slice_span, parse_leading_name, parse_string_literal};
use super::paths::list_ancestor_directories;
use super::{Import, ImportResolver};
use crate::config::join_path;
use crate::syntax::SourceFile;
use crate::util::text::{find_line_span, find_word_offsets};

pub(super) fn extract_imports(resolver: &ImportResolver<'_>, source: &SourceFile) -> Vec<Import> {
    let roots = list_import_roots(resolver, &source.path);
    let resolve_targets = |module: &str| Vec::from_iter(resolve_module(resolver, &source.path, &roots, module));
    let mut imports = Vec::new();
    collect_import_statements(&source.text, resolve_targets, &mut imports);
    collect_dynamic_imports(&source.text, resolve_targets, &mut imports);
    imports
}

/// Appends the `import` and `from … import` statements of `text` to `imports`.
fn collect_import_statements(text: &str, resolve_targets: impl Fn(&str) -> Vec<String>, imports: &mut Vec<Import>) {
    for keyword_offset in find_word_offsets(text, "import") {
        let line_start = find_line_span(text, keyword_offset).start;
        let prefix = text[line_start..keyword_offset].rsplit([';', ':']).next().unwrap_or_default().trim();
        let from_module = match prefix.strip_prefix("from") {
            Some(module) => Some(module.trim()),
            None if prefix.is_empty() => parse_continued_from_clause(&text[..line_start]),
            None => continue,
        };
        let name_list = parse_name_list(&text[keyword_offset + "import".len()..]);
        let statement = line_start..get_slice_span(text, name_list).end;
        let items = name_list.lines().flat_map(|line| line.split('#').next().unwrap_or_default().split(','));
        for item in items {
            let name = parse_leading_name(item.trim_start_matches(['(', ' ', '\t']), ".*");
            if name.is_empty() {
                continue;
            }
            let targets = match from_module {
                Some(module) if module.ends_with('.') => resolve_targets(&[module, name].concat()),
                Some(module) => resolve_targets(&format!("{module}.{name}")),
                None => resolve_targets(name),
            };
            if imports
                .last()
                .is_none_or(|previous| previous.keyword_offset != keyword_offset || previous.targets != targets)
            {
                let span = get_slice_span(text, from_module.unwrap_or(name));
                imports.push(Import { keyword_offset, statement: statement.clone(), span, targets });
            }
        }
    }
}

/// The module name, if the last line of `preceding_text` is a `from` clause that ends with a backslash.
fn parse_continued_from_clause(preceding_text: &str) -> Option<&str> {
    let text = preceding_text.strip_suffix("\\\n")?;
    Some(text[find_line_span(text, text.len()).start..].trim().strip_prefix("from ")?.trim())
}

/// Appends the `import_module` and `__import__` calls of `text` that have a literal module name to `imports`.
fn collect_dynamic_imports(text: &str, resolve_targets: impl Fn(&str) -> Vec<String>, imports: &mut Vec<Import>) {
    for function_name in ["import_module", "__import__"] {
        for keyword_offset in find_word_offsets(text, function_name) {
            let arguments = text[keyword_offset + function_name.len()..].strip_prefix('(');
            let Some(module) = arguments.and_then(|arguments| parse_string_literal(arguments.trim_start())) else {
                continue;
            };
            let span = get_slice_span(text, module);
            // A relative name is resolved against the package in the second argument.
            if module.starts_with('.') && !text[span.end..find_line_span(text, span.end).end].contains("__package__") {
                continue;
            }
            imports.push(Import {
                keyword_offset,
                statement: keyword_offset..span.end,
                span,
                targets: resolve_targets(module),
            });
        }
    }
}
/// Whether `offset` is outside every string and comment. Python's lexical rules allow this check without parsing.
pub(super) fn is_code_offset(text: &str, offset: usize) -> bool {
    let bytes = &text.as_bytes()[..offset];
    let mut position = 0;
    while let Some(start) = memchr::memchr3(b'#', b'"', b'\'', &bytes[position..]).map(|distance| position + distance) {
        let triple_quote = [bytes[start]; 3];
        let terminator: &[u8] = match bytes[start] {
            b'#' => b"\n",
            _ if bytes[start..].starts_with(&triple_quote) => &triple_quote,
            _ => &triple_quote[..1],
        };
        position = start + terminator.len();
        while position < offset && !bytes[position..].starts_with(terminator) {
            position += if bytes[position] == b'\\' && terminator != b"\n" { 2 } else { 1 };
        }
        position += terminator.len();
        if position > offset {
            return false;
        }
    }
    true
}

/// The names after the `import` keyword, up to the end of the statement.
fn parse_name_list(rest: &str) -> &str {
    let is_parenthesized = rest.trim_start_matches([' ', '\t']).starts_with('(');
    let mut line_start = 0;
    for line in rest.split_inclusive('\n') {
        let code = line.split('#').next().unwrap_or_default().trim_end();
        if let Some(list_end) =
            code.find([';', ')']).or((!is_parenthesized && !code.ends_with('\\')).then_some(code.len()))
        {
            return &rest[..line_start + list_end];
        }
        line_start += line.len();
    }
    &rest[..0]
}

/// The import roots of `importer`, nearest first: each ancestor directory that is not a package, and its `src` and
/// `lib`.
fn list_import_roots(resolver: &ImportResolver<'_>, importer: &str) -> Vec<String> {
    let non_package_directories = list_ancestor_directories(importer)
        .filter(|directory| !resolver.has_file(&join_path(directory, "__init__.py")) || directory.is_empty());
    let roots = non_package_directories
        .flat_map(|directory| [directory.to_owned(), join_path(directory, "src"), join_path(directory, "lib")]);
    let is_root = |root: &String| {
        root.is_empty()
            || !resolver.files.list_entries_under(root).is_empty()
                && !resolver.has_file(&join_path(root, "__init__.py"))
    };
    roots.filter(is_root).collect()
}

/// Resolves the longest prefix of the dotted name `module` that is a file. The other parts may be names in that file.
fn resolve_module(resolver: &ImportResolver<'_>, importer: &str, roots: &[String], module: &str) -> Option<String> {
    let name = module.trim_start_matches('.');
    let parts: Vec<&str> = name.split('.').collect();
    match module.len() - name.len() {
        0 => roots
            .iter()
            .find_map(|root| find_module_file(resolver, root, &parts, 1))
            .or_else(|| find_module_in_projects(resolver, &parts)),
        dot_count => find_module_file(resolver, list_ancestor_directories(importer).nth(dot_count - 1)?, &parts, 0),
    }
}

/// The file under `root` for the longest prefix of `parts` that has at least `min_depth` parts.
fn find_module_file(resolver: &ImportResolver<'_>, root: &str, parts: &[&str], min_depth: usize) -> Option<String> {
    (min_depth..=parts.len()).rev().find_map(|depth| {
        let stem = join_path(root, &parts[..depth].join("/"));
        [join_path(&stem, "__init__.py"), format!("{stem}.py"), format!("{stem}.pyi")]
            .into_iter()
            .find(|path| resolver.has_file(path))
    })
}

/// Searches the repository's other projects, which may be installed in the same environment as the importer.
fn find_module_in_projects(resolver: &ImportResolver<'_>, parts: &[&str]) -> Option<String> {
    let projects = resolver.list_packages("pyproject.toml", |_| Some(String::new()));
    projects
        .iter()
        .flat_map(|(_, directory)| [directory.clone(), join_path(directory, "src")])
        .filter(|root| resolver.has_file(&join_path(root, &format!("{}/__init__.py", parts[0]))))
        .find_map(|root| find_module_file(resolver, &root, parts, 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_imported_modules(text: &str) -> Vec<String> {
        let mut imports = Vec::new();
        collect_import_statements(text, |module| vec![module.to_owned()], &mut imports);
        collect_dynamic_imports(text, |module| vec![module.to_owned()], &mut imports);
        imports.into_iter().flat_map(|import| import.targets).collect()
    }

    #[test]
    fn multiline_statements_yield_qualified_names() {
        let text = "from a import (b,  # c\n  d as e)\nfrom . \\\n  import f\nx = 'no import here'\n";
        assert_eq!(list_imported_modules(text), ["a.b", "a.d", ".f"]);
    }

    #[test]
    fn relative_dynamic_import_requires_current_package() {
        let text = "import_module('.a', __package__)\nimport_module('.b', 'other')\n";
        assert_eq!(list_imported_modules(text), [".a"]);
    }

    #[test]
    fn offsets_in_strings_and_comments_are_not_code() {
        let text = "'''x''' # x\n'\\'x'\nx";
        let results: Vec<bool> = text.match_indices('x').map(|(offset, _)| is_code_offset(text, offset)).collect();
        assert_eq!(results, [false, false, false, true]);
    }
}
