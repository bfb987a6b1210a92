//! Reads the settings in a runner's configuration file that affect test selection.

use super::arguments::Arguments;
use super::definition::{ConfigSyntax, MultilineRegex, RunnerDefinition};
use super::shell::Word;
use super::tree::{Tree, list_ancestors, resolve_path, strip_directory};
use crate::config::{get_file_name, get_parent_directory, join_path};

#[derive(Default)]
pub(super) struct RunnerSettings {
    /// The path of the configuration file.
    pub file: Option<String>,
    /// The options that the file or a variable adds to each command.
    pub options: Arguments,
    /// The paths that the runner searches if the command has no operand.
    pub paths: Vec<String>,
    pub file_name_patterns: Vec<String>,
    pub excluded_directory_patterns: Vec<String>,
    pub is_recursive: bool,
    pub has_name_filter: bool,
}

impl RunnerSettings {
    pub fn read(
        tree: Tree<'_>,
        runner: &RunnerDefinition,
        directory: &str,
        launcher: &[Word],
        arguments: &Arguments,
    ) -> Self {
        let syntax = &runner.config;
        let file = match arguments.list_values(|name| syntax.option.contains(name)).last() {
            Some(path) => resolve_path(directory, path),
            None if syntax.pin_argument.is_some() => {
                find_config_file(tree, syntax, &find_common_ancestor(directory, &arguments.operands))
            }
            None => find_config_file(tree, syntax, directory),
        };
        let text = file.as_deref().and_then(|path| read_section(tree, syntax, path)).unwrap_or_default();
        let mut option_words = list_setting_words(&syntax.options, &text);
        for (name, value) in launcher.iter().filter_map(|word| word.value.split_once('=')) {
            if syntax.options_variable.as_deref() == Some(name) {
                option_words.extend(value.split_whitespace().map(str::to_owned));
            }
        }
        // Each word is parsed with its successor only, so that one unknown option does not hide the others.
        let option_words: Vec<Word> = option_words.iter().map(|word| Word::from_plain_text(word)).collect();
        let mut options = Arguments::default();
        for index in (0..option_words.len()).filter(|&index| option_words[index].value.starts_with('-')) {
            let words = &option_words[index..option_words.len().min(index + 2)];
            let parse_words = |words| Arguments::parse(words, &runner.options, &tree.root.join(directory));
            let parsed = parse_words(words).or_else(|| parse_words(&words[..1]));
            options.options.extend(parsed.unwrap_or_default().options);
        }
        let is_in_directory = file.as_deref().is_some_and(|path| get_parent_directory(path) == directory);
        Self {
            paths: if is_in_directory { list_setting_words(&syntax.paths, &text) } else { Vec::new() },
            file_name_patterns: list_setting_words(&syntax.file_names, &text),
            excluded_directory_patterns: list_setting_words(&syntax.excluded_directories, &text),
            is_recursive: syntax.recursive.is_match(&text),
            has_name_filter: syntax.name_filter.is_match(&text),
            options,
            file,
        }
    }
}

/// Finds the runner's configuration file in `directory` or its nearest ancestor that has one.
pub(super) fn find_config_file(tree: Tree<'_>, syntax: &ConfigSyntax, directory: &str) -> Option<String> {
    list_ancestors(directory)
        .flat_map(|ancestor| syntax.files.iter().map(move |file| join_path(ancestor, &file.name)))
        .find(|path| read_section(tree, syntax, path).is_some())
}

/// Reads the file `path` from the start of the runner's section. Returns `None` if it has no such section.
fn read_section(tree: Tree<'_>, syntax: &ConfigSyntax, path: &str) -> Option<String> {
    let text = tree.read_text(path)?;
    let file = syntax.files.iter().find(|file| get_file_name(path) == file.name);
    let offset = file.map_or(Some(0), |file| text.find(&file.section))?;
    Some(text[offset..].to_owned())
}

/// Finds the deepest path that contains all `operands`, which is `directory` if there are none.
fn find_common_ancestor(directory: &str, operands: &[Word]) -> String {
    let paths: Vec<String> = operands.iter().filter_map(|word| resolve_path(directory, &word.value)).collect();
    let Some(first) = paths.first() else { return directory.to_owned() };
    let contains_all = |ancestor: &&str| paths.iter().all(|path| strip_directory(path, ancestor).is_some());
    list_ancestors(first).find(contains_all).unwrap_or_default().to_owned()
}

/// Lists the words in the first group of `pattern`, without comments, quotes and list punctuation.
fn list_setting_words(pattern: &MultilineRegex, text: &str) -> Vec<String> {
    let Some(regex) = pattern.get_regex() else { return Vec::new() };
    let mut captures = regex.create_captures();
    regex.captures(text, &mut captures);
    let value = captures.get_group(1).map_or("", |span| &text[span.range()]);
    value
        .lines()
        .flat_map(|line| line.split('#').next().unwrap_or_default().split([' ', '\t', '"', '\'']))
        .map(|word| word.trim_matches(['[', ']', ',']))
        .filter(|word| !matches!(*word, "" | "-"))
        .map(str::to_owned)
        .collect()
}
