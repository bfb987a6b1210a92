//! Finds the test runner in a simple command, after its assignments and wrappers.

use super::definition::{RUNNERS, RunnerDefinition, WRAPPERS, WrapperAction, WrapperDefinition};
use super::shell::Word;
use crate::config::{get_file_name, get_parent_directory, join_path};

/// A simple command that starts a test runner.
pub(super) struct RunnerCall {
    pub runner: &'static RunnerDefinition,
    /// The assignments, the wrappers, the program and its subcommand.
    pub launcher: Vec<Word>,
    pub arguments: Vec<Word>,
    /// The operand that applies if `arguments` has no operand and no option after `--`.
    pub default_operand: Option<&'static str>,
}

/// Returns the name of the program `word`, without its directory, extension and version.
pub(super) fn get_program_name(word: &Word) -> &str {
    let file_name = get_file_name(&word.value);
    let mut extensions = [".js", ".mjs", ".cjs", ".cmd", ".bat", ".exe", ".phar"].into_iter();
    let name = extensions.find_map(|extension| file_name.strip_suffix(extension)).unwrap_or(file_name);
    if name.starts_with("python3") { "python" } else { name.split('@').next().unwrap_or(name) }
}

/// Returns the index of the subcommand in `words`, which follows the program and a rustup toolchain (`+nightly`).
fn find_subcommand_index(words: &[Word]) -> usize {
    if words.get(1).is_some_and(|word| word.value.starts_with('+')) { 2 } else { 1 }
}

/// Returns the number of leading `words` that `command` matches.
fn match_command(command: &str, words: &[Word]) -> Option<usize> {
    let mut expected_words = command.split(' ');
    if expected_words.next()? != get_program_name(words.first()?) {
        return None;
    }
    let mut length = find_subcommand_index(words);
    for expected in expected_words {
        if words.get(length)?.value != expected {
            return None;
        }
        length += 1;
    }
    Some(length)
}

/// Returns the wrapper that `words` starts with, and the number of words before the command that it runs.
fn match_wrapper(words: &[Word]) -> Option<(&'static WrapperDefinition, usize)> {
    let (wrapper, mut length) = WRAPPERS.iter().find_map(|wrapper| {
        Some((wrapper, wrapper.commands.iter().find_map(|command| match_command(command, words))?))
    })?;
    while let Some(option) = words.get(length).filter(|word| word.value.starts_with('-')) {
        if wrapper.reject.contains(option.value.split('=').next()?) {
            return None;
        }
        length += if wrapper.values.contains(&option.value) { 2 } else { 1 };
    }
    length += wrapper.operand_count;
    (length < words.len()).then_some((wrapper, length))
}

/// Splits `words` into the variables that it sets and the command that it runs.
pub(super) fn split_assignments(mut words: &[Word]) -> (Vec<&Word>, &[Word]) {
    let mut assignments = Vec::new();
    while let Some(first) = words.first() {
        if first.is_assignment() {
            assignments.push(first);
            words = &words[1..];
            continue;
        }
        match match_wrapper(words) {
            Some((wrapper, 1)) if wrapper.action == WrapperAction::SetVariables => words = &words[1..],
            Some((wrapper, length)) if wrapper.action == WrapperAction::Remove => words = &words[length..],
            _ => break,
        }
    }
    (assignments, words)
}

fn match_runner(words: &[Word]) -> Option<RunnerCall> {
    RUNNERS.iter().find_map(|runner| {
        let (command, length) =
            runner.commands.iter().find_map(|command| Some((command, match_command(command, words)?)))?;
        let arguments = words[length..].to_vec();
        let required = &runner.required_arguments;
        if !required.is_empty() && !arguments.iter().any(|word| required.contains(&word.value)) {
            return None;
        }
        let mut launcher = words[..length].to_vec();
        if let Some(replacement) = runner.replace_commands.get(command) {
            let (program, subcommand) = replacement.split_once(' ')?;
            if program == get_program_name(&words[0]) {
                launcher.truncate(find_subcommand_index(words));
            } else {
                launcher = vec![Word::from_plain_text(program)];
            }
            launcher.extend(subcommand.split(' ').map(Word::from_plain_text));
        }
        let default_operand = runner.default_operands.get(command).map(String::as_str);
        Some(RunnerCall { runner, launcher, arguments, default_operand })
    })
}

pub(super) fn find_runner_call(mut words: &[Word]) -> Option<RunnerCall> {
    let mut launcher: Vec<Word> = Vec::new();
    let mut package_runner_index = None;
    loop {
        let first = words.first()?;
        if first.is_assignment() {
            launcher.push(first.clone());
            words = &words[1..];
            continue;
        }
        if let Some(index) = package_runner_index.filter(|_| first.value == "node") {
            launcher.truncate(index);
        }
        if let Some(mut call) = match_runner(words) {
            call.launcher.splice(..0, launcher);
            return Some(call);
        }
        let (wrapper, length) = match_wrapper(words)?;
        match wrapper.action {
            WrapperAction::Remove => {}
            // After `python -m`, the next word is already the module to run.
            WrapperAction::ReplaceWithPython if launcher.last().is_some_and(|word| word.value == "-m") => {}
            WrapperAction::ReplaceWithPython => {
                if first.source != first.value {
                    return None;
                }
                let program = if cfg!(windows) { "python" } else { "python3" };
                launcher.push(Word::from_plain_text(&join_path(get_parent_directory(&first.value), program)));
                launcher.push(Word::from_plain_text("-m"));
            }
            WrapperAction::Keep | WrapperAction::RunPackage | WrapperAction::SetVariables => {
                package_runner_index = (wrapper.action == WrapperAction::RunPackage).then_some(launcher.len());
                launcher.extend_from_slice(&words[..length]);
                launcher.extend(wrapper.add.split_whitespace().map(Word::from_plain_text));
            }
        }
        words = &words[length..];
    }
}
