//! Heuristics that classify the text of a task and extract the paths that it names.

use crate::config::has_extension;

/// A task that starts with one of these words can be completed without editing a file.
const NON_EDITING_WORDS: &[&str] = &[
    "run",
    "re-run",
    "rerun",
    "verify",
    "validate",
    "check",
    "confirm",
    "review",
    "read",
    "test",
    "manually",
    "manual",
    "ensure",
    "audit",
    "investigate",
    "research",
    "identify",
    "decide",
    "inspect",
    "analyze",
    "analyse",
    "evaluate",
    "measure",
    "deploy",
    "release",
    "publish",
    "archive",
    "smoke",
    "checkpoint",
    "final",
    "keep",
    "preserve",
    "leave",
    "reuse",
    "use",
    "follow",
    "compare",
    "locate",
    "list",
    "search",
    "commit",
    "open",
    "merge",
    "skip",
    "no",
    "do",
    "don't",
    "not",
    "all",
    "if",
];
const REMOVAL_VERBS: &[&str] =
    &["remove", "delete", "drop", "rename", "move", "replace", "retire", "migrate", "split", "deprecate"];
/// A path that follows one of these words is a reference or an example, not a file to edit.
const REFERENCE_WORDS: &[&str] = &[
    "from",
    "per",
    "see",
    "like",
    "e.g.",
    "eg",
    "following",
    "using",
    "against",
    "by",
    "than",
    "as",
    "of",
    "not",
    "via",
    "with",
    "without",
    "when",
];
const SOURCE_EXTENSIONS: &[&str] = &[
    "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "rs", "go", "java", "kt", "rb", "php", "cs", "c", "h", "cpp",
    "swift", "scala", "dart", "vue", "svelte", "sql", "sh", "css", "html",
];
const DATA_FILE_EXTENSIONS: &[&str] =
    &["md", "json", "yml", "yaml", "toml", "xml", "txt", "ini", "cfg", "prisma", "proto", "tf"];

/// Returns a leading label such as `T012` or `1.2`, which identifies the task even if it is reworded.
pub(super) fn get_task_label(text: &str) -> Option<&str> {
    text.trim_start_matches('*').split_whitespace().next().filter(|word| contains_digit(word))
}

fn contains_digit(word: &str) -> bool {
    word.contains(|character: char| character.is_ascii_digit())
}

/// Returns the first word after any labels and tags, in lower case.
fn get_first_word(text: &str) -> String {
    let is_tag = |word: &str| word.starts_with('[') || contains_digit(word) || !word.contains(char::is_alphabetic);
    let word = text.split_whitespace().find(|word| !is_tag(word)).unwrap_or_default();
    word.trim_matches(|character: char| !character.is_alphanumeric()).to_lowercase()
}

pub(super) fn requires_edit(text: &str) -> bool {
    !NON_EDITING_WORDS.contains(&get_first_word(text).as_str())
}

pub(super) fn is_removal_task(text: &str) -> bool {
    REMOVAL_VERBS.contains(&get_first_word(text).as_str())
}

pub(super) fn is_planning_task(text: &str) -> bool {
    let lowercase_text = text.to_lowercase();
    ["spec", "design", "proposal", "requirement", "doc"].iter().any(|word| lowercase_text.contains(word))
}

pub(super) fn has_source_extension(path: &str) -> bool {
    has_extension(path, SOURCE_EXTENSIONS)
}

/// Returns the paths of the files that the task `text` says to edit.
pub(super) fn extract_paths(text: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    let mut previous_word = "";
    for word in text.split_whitespace() {
        if let Some(path) = parse_path(word)
            && !REFERENCE_WORDS.contains(&previous_word.trim_matches(['(', ',']).to_lowercase().as_str())
        {
            paths.push(path);
        }
        previous_word = word;
    }
    paths
}

/// Returns the relative file path in `word`, without quotes, punctuation or a line number.
fn parse_path(word: &str) -> Option<&str> {
    let is_pattern_or_url = word.contains(['<', '*', '{', '$', '~']) || word.contains("://");
    if is_pattern_or_url {
        return None;
    }
    let unquoted_word = word.trim_start_matches(['`', '(', '"', '\'']).split(['`', ':', '#', '"', '\'']).next()?;
    let path = unquoted_word.trim_end_matches([',', '.', ')', ';']).trim_start_matches("./");
    // Require a directory: a name without one may be a product such as "Node.js", or a data file that the code writes.
    let is_file_path = path.contains('/')
        && !path.starts_with(['/', '.', '@'])
        && (has_source_extension(path) || has_extension(path, DATA_FILE_EXTENSIONS));
    is_file_path.then_some(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_are_extracted_without_quotes_or_line_numbers() {
        assert_eq!(extract_paths("Edit `./src/cart.py:12` and (docs/api.md)."), ["src/cart.py", "docs/api.md"]);
    }

    #[test]
    fn references_patterns_urls_and_product_names_are_not_paths() {
        assert!(extract_paths("Port Node.js code from src/old.js to src/*.ts at https://example.com/a.js").is_empty());
    }

    #[test]
    fn verb_is_found_after_labels_and_tags() {
        assert!(!requires_edit("T012 [P] Run the tests"));
        assert!(requires_edit("T013 [P] Add a test"));
        assert!(is_removal_task("1.2 **Delete** src/old.py"));
    }

    #[test]
    fn label_must_contain_a_digit() {
        assert_eq!(get_task_label("T012 Add a test"), Some("T012"));
        assert_eq!(get_task_label("Add 2 tests"), None);
    }
}
