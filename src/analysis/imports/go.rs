//! Go imports. An import resolves to every file of a package in one of the repository's modules.

use super::lexing::{get_slice_span, parse_leading_name, parse_string_literal, skip_trivia};
use super::paths::find_containing_package;
use super::{Import, ImportResolver};
use crate::config::join_path;
use crate::syntax::SourceFile;
use crate::util::text::find_word_offsets;
pub(super) fn extract_imports(resolver: &ImportResolver<'_>, source: &SourceFile) -> Vec<Import> {
    let text = source.text.as_str();
    let modules = resolver.list_packages("go.mod", parse_module_name);
    let mut imports = Vec::new();
    for keyword_offset in find_word_offsets(text, "import") {
        let import_list = skip_trivia(&text[keyword_offset + "import".len()..]);
        let mut rest = import_list.strip_prefix('(').map_or(import_list, skip_trivia);
        while let Some(path) = parse_string_literal(skip_trivia(&rest[parse_leading_name(rest, ".").len()..])) {
            let span = get_slice_span(text, path);
            let package_directory = find_containing_package(&modules, path, &source.path)
                .map(|(directory, rest)| join_path(directory, rest));
            let targets =
                package_directory.map(|directory| resolver.list_directory_files(&directory, ".go")).unwrap_or_default();
            imports.push(Import {
                keyword_offset,
                statement: get_slice_span(text, rest).start..span.end,
                span: span.clone(),
                targets,
            });
            rest = skip_trivia(text[span.end + 1..].trim_start_matches(';'));
            if !import_list.starts_with('(') {
                break;
            }
        }
    }
    imports
}

fn parse_module_name(manifest: &str) -> Option<String> {
    let name = manifest.lines().find_map(|line| line.trim().strip_prefix("module"))?.split_whitespace().next()?;
    Some(name.trim_matches('"').to_owned())
}
