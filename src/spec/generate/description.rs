//! Extracts a one-sentence description of a file or directory from its manifest or module comment.

use serde_json::Value;

use crate::config::get_file_name;
use crate::redact::Redacted;
use crate::repo::Snapshot;
use crate::util::text::{collapse_whitespace, has_escapes};

const MIN_DESCRIPTION_BYTES: usize = 4;
const MAX_DESCRIPTION_CHARS: usize = 160;
/// A module comment that consists of line comments is searched for only in this many leading lines.
const MAX_HEADER_LINE_COUNT: usize = 60;

/// The files whose module comment describes their directory.
const ENTRY_FILES: [&str; 8] =
    ["mod.rs", "lib.rs", "main.rs", "__init__.py", "doc.go", "package-info.java", "index.ts", "index.js"];
/// Each manifest's file name, with the JSON pointers to its description.
const MANIFESTS: [(&str, &[&str]); 3] = [
    ("package.json", &["/description"]),
    ("Cargo.toml", &["/package/description"]),
    ("pyproject.toml", &["/project/description", "/tool/poetry/description"]),
];
const BLOCK_COMMENT_DELIMITERS: [(&str, &str); 3] = [("\"\"\"", "\"\"\""), ("/*!", "*/"), ("/**", "*/")];

pub(super) fn is_entry_file(path: &str) -> bool {
    ENTRY_FILES.contains(&get_file_name(path))
}

pub(super) fn is_package(files: &Snapshot, directory: &str) -> bool {
    let mut manifest_names =
        MANIFESTS.iter().map(|(name, _)| *name).chain(["go.mod", "pom.xml", "build.gradle", "build.gradle.kts"]);
    manifest_names.any(|name| files.get(&format!("{directory}/{name}")).is_some())
}

pub(super) fn extract_description(files: &Snapshot, path: &str) -> Option<String> {
    // An empty `file_name` reads `path` itself.
    let read_file = |file_name: &str| files.read_text([path, file_name].join("/").trim_matches('/')).ok().flatten();
    let go_file_name = format!("{}.go", get_file_name(path));
    let mut source_file_names = ["", &go_file_name].into_iter().chain(ENTRY_FILES);
    let description = MANIFESTS
        .iter()
        .find_map(|(file_name, pointers)| extract_manifest_description(&read_file(file_name)?, pointers))
        .or_else(|| source_file_names.find_map(|file_name| extract_module_comment(&read_file(file_name)?)))?;
    let description = collapse_whitespace(&description);
    let sentence = description.split_inclusive(". ").next()?.trim().trim_end_matches('.');
    // The description is written to the spec, so it must not contain undecoded bytes.
    if sentence.len() < MIN_DESCRIPTION_BYTES || has_escapes(sentence) {
        return None;
    }
    Some(format!("{}.", Redacted::known_formats_only(sentence).truncate(MAX_DESCRIPTION_CHARS)))
}

/// Returns the first string that one of `pointers` selects in the JSON or TOML document `text`.
fn extract_manifest_description(text: &str, pointers: &[&str]) -> Option<String> {
    let manifest: Value = serde_json::from_str(text).ok().or_else(|| toml::from_str(text).ok())?;
    pointers.iter().find_map(|pointer| Some(manifest.pointer(pointer)?.as_str()?.to_owned()))
}

/// Returns the first paragraph of the comment that documents the file `source`, unless it is a license header.
fn extract_module_comment(source: &str) -> Option<String> {
    let source = source.trim_start();
    let block_comment = BLOCK_COMMENT_DELIMITERS
        .iter()
        .find_map(|(opening, closing)| Some(source.strip_prefix(opening)?.split_once(closing)?.0));
    let comment_lines: Vec<&str> = match block_comment {
        Some(comment) => comment.lines().map(|line| line.trim().trim_start_matches('*').trim()).collect(),
        None => source
            .lines()
            .take(MAX_HEADER_LINE_COUNT)
            .skip_while(|line| !line.starts_with("//!") && !line.starts_with("// Package "))
            .take_while(|line| line.starts_with("//"))
            .map(|line| line.trim_start_matches(['/', '!']).trim())
            .collect(),
    };
    let paragraph_lines: Vec<&str> = comment_lines
        .into_iter()
        .skip_while(|line| line.is_empty() || line.starts_with('@'))
        .take_while(|line| line.contains(char::is_alphanumeric) && !line.starts_with('@'))
        .collect();
    let paragraph = paragraph_lines.join(" ").replace("{@link ", "").replace("{@code ", "").replace('}', "");
    let is_license = ["copyright", "license", "licence"].iter().any(|word| paragraph.to_lowercase().contains(word));
    (!paragraph.is_empty() && !is_license).then_some(paragraph)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn module_comment_is_the_first_paragraph_without_markup() {
        let rust_source = "//! Parses\n//! orders.\n//!\n//! Details.\n";
        assert_eq!(extract_module_comment(rust_source).as_deref(), Some("Parses orders."));
        let java_source = "/**\n * Stores a {@link Cart}.\n * @since 1\n */";
        assert_eq!(extract_module_comment(java_source).as_deref(), Some("Stores a Cart."));
    }

    #[test]
    fn license_header_is_not_a_module_comment() {
        assert_eq!(extract_module_comment("\"\"\"Copyright 2020 Example.\"\"\""), None);
    }
}
