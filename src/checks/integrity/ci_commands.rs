//! Detects removed or narrowed test and lint commands in workflows, make targets and package scripts.

use std::ops::Range;

use super::build_rules::{BUILD_CONFIG_RULES, BuildConfigEdit, BuildLoosening};
use crate::i18n::tr;
use crate::util::text::find_line_span;

/// One invocation of a test runner, linter or type checker.
struct ToolInvocation<'a> {
    tool: &'a str,
    /// The arguments after `tool`, up to the next shell operator.
    arguments: Vec<&'a str>,
    line_span: Range<usize>,
}

fn parse_invocations(text: &str) -> Vec<ToolInvocation<'_>> {
    let mut invocations = Vec::new();
    let mut line_offset = 0;
    let mut is_in_command_block = false;
    for line in text.split('\n') {
        let line_span = line_offset..line_offset + line.len();
        line_offset = line_span.end + 1;
        let starts_block = line.trim_end().trim_end_matches(['|', '>', '-', ' ']).ends_with([':', '=', '[']);
        if starts_block || line.trim().is_empty() {
            is_in_command_block =
                ["commands", "script", "run"].iter().any(|key| line.trim_start_matches([' ', '-']).starts_with(key));
        }
        let is_command_line = (line.starts_with('\t') || is_in_command_block && !line.contains(':'))
            && !line.contains("echo")
            && !line.contains("install");
        if BUILD_CONFIG_RULES.non_command_lines.is_match(line) && !is_command_line {
            continue;
        }
        // Skip the name of a package script, which is not part of its command.
        let command = line.split_once("\": \"").map_or(line, |(_, command)| command);
        for pattern in BUILD_CONFIG_RULES.checker_commands.iter().filter_map(|regex| regex.get_pattern()) {
            for captures in pattern.get_regex().captures_iter(command) {
                let tool = captures.get_group_by_name("tool").map_or("test", |span| &command[span]);
                let arguments =
                    parse_arguments(&command[captures.get_match().map_or(0, |tool_match| tool_match.end())..]);
                invocations.push(ToolInvocation { tool, arguments, line_span: line_span.clone() });
            }
        }
    }
    invocations
}

/// Splits `text` into unquoted arguments, up to the first shell operator.
fn parse_arguments(text: &str) -> Vec<&str> {
    let words = text.split(['&', '|', ';', '>']).next().unwrap_or_default().split_whitespace();
    words.map(|word| word.trim_matches(['"', '\'', ',', '\\'])).filter(|word| !word.is_empty()).collect()
}

/// Replacing a tool with another of the same category does not remove a check.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ToolCategory {
    TypeChecker,
    Linter,
    TestRunner,
}

fn classify_tool(tool: &str) -> ToolCategory {
    match tool {
        "mypy" | "pyright" | "tsc" | "typecheck" => ToolCategory::TypeChecker,
        "ruff check" | "flake8" | "pylint" | "eslint" | "rubocop" | "phpstan" | "golangci-lint" | "staticcheck"
        | "lint" | "clippy" | "vet" => ToolCategory::Linter,
        _ => ToolCategory::TestRunner,
    }
}

/// A way in which an edit reduces what a script checks.
#[derive(PartialEq, Eq)]
enum Weakening<'a> {
    Removed(ToolCategory),
    FilterAdded { tool: &'a str, argument: &'a str },
    ArgumentRemoved { tool: &'a str, argument: &'a str },
    TargetsNarrowed { tool: &'a str, targets: Vec<&'a str> },
}

impl Weakening<'_> {
    fn format_message(&self, path: &str) -> String {
        match self {
            Self::Removed(ToolCategory::TypeChecker) => tr!("`{path}` no longer runs the type checker.", path),
            Self::Removed(ToolCategory::Linter) => tr!("`{path}` no longer runs the linter.", path),
            Self::Removed(ToolCategory::TestRunner) => tr!("`{path}` no longer runs the tests.", path),
            Self::FilterAdded { tool, argument } => {
                tr!("The argument `{argument}` was added to `{tool}`, which reduces what it checks.", argument, tool)
            }
            Self::ArgumentRemoved { tool, argument } => {
                tr!("The argument `{argument}` was removed from `{tool}`.", argument, tool)
            }
            Self::TargetsNarrowed { tool, targets } => tr!("`{}` now runs only on {}.", tool, targets.join(" ")),
        }
    }
}

impl<'a> ToolInvocation<'a> {
    /// Returns the arguments that are paths or test ids.
    fn list_targets(&self) -> Vec<&'a str> {
        let is_option_value =
            |index: usize| index > 0 && BUILD_CONFIG_RULES.options_with_value.is_match(self.arguments[index - 1]);
        let is_path = |argument: &str| {
            (argument.contains('/')
                || argument.contains("::")
                || argument.contains(".test.")
                || argument.ends_with(".py"))
                && !argument.starts_with(['-', '$', '{'])
                && !argument.contains(['=', '$'])
        };
        self.arguments
            .iter()
            .enumerate()
            .filter(|(index, argument)| is_path(argument) && !is_option_value(*index))
            .map(|(_, argument)| argument.trim_start_matches("./"))
            .collect()
    }

    /// Whether this invocation has a strictness argument with the option name of `old_argument`.
    fn has_strictness_argument(&self, old_argument: &str) -> bool {
        let option_name = old_argument.trim_matches('-').split('=').next().unwrap_or(old_argument);
        self.arguments.iter().any(|argument| {
            BUILD_CONFIG_RULES.strictness_arguments.is_match(argument) && argument.contains(option_name)
        })
    }

    /// Returns the first way in which this invocation checks less than `old`.
    fn find_weakening(&self, old: &ToolInvocation<'a>) -> Option<Weakening<'a>> {
        let tool = self.tool;
        for &argument in &self.arguments {
            if BUILD_CONFIG_RULES.filter_arguments.is_match(argument) && !old.arguments.contains(&argument) {
                return Some(Weakening::FilterAdded { tool, argument });
            }
        }
        for &argument in &old.arguments {
            if BUILD_CONFIG_RULES.strictness_arguments.is_match(argument) && !self.has_strictness_argument(argument) {
                return Some(Weakening::ArgumentRemoved { tool, argument });
            }
        }
        let targets = self.list_targets();
        are_targets_narrowed(&old.list_targets(), &targets).then_some(Weakening::TargetsNarrowed { tool, targets })
    }
}

/// Whether `new_targets` selects fewer files than `old_targets`. An empty list selects every file.
fn are_targets_narrowed(old_targets: &[&str], new_targets: &[&str]) -> bool {
    let is_broad = |target: &&str| {
        matches!(target.trim_end_matches('/'), "..." | "test" | "tests" | "src" | "") || target.contains('*')
    };
    if new_targets.is_empty() {
        return false;
    }
    if old_targets.is_empty() {
        return !new_targets.iter().any(is_broad);
    }
    let is_covered = |old_target: &&str| {
        new_targets.iter().any(|new_target| {
            old_target.starts_with(new_target.trim_end_matches(['/', '*', '.'])) || new_target.contains("**")
        })
    };
    !old_targets.iter().all(is_covered)
        && new_targets.iter().all(|target| !is_broad(target) || old_targets.contains(target))
}

fn has_tool(invocations: &[ToolInvocation<'_>], tool: &str) -> bool {
    invocations.iter().any(|invocation| invocation.tool == tool)
}

/// Whether `edit` adds a call to a script or action that may run a removed check.
fn has_added_check_wrapper(edit: &BuildConfigEdit<'_>) -> bool {
    edit.new_text.lines().any(|line| {
        let contains_any = |fragments: &[&str]| fragments.iter().any(|fragment| line.contains(fragment));
        !edit.old_text.contains(line.trim())
            && !contains_any(&["echo", "true", "exit"])
            && contains_any(&["uses:", ".sh", "make ", "run:", "\": \""])
            && contains_any(&["test", "lint", "check", "ci"])
    })
}

/// Returns the commands that `edit` removes or narrows, and that no file in `all_edits` replaces.
pub(super) fn find_weakened_commands(
    edit: &BuildConfigEdit<'_>,
    all_edits: &[&BuildConfigEdit<'_>],
) -> Vec<BuildLoosening> {
    let old_invocations = parse_invocations(&edit.old_text);
    let new_invocations = parse_invocations(&edit.new_text);
    let all_old_invocations: Vec<_> = all_edits.iter().flat_map(|edit| parse_invocations(&edit.old_text)).collect();
    let all_new_invocations: Vec<_> = all_edits.iter().flat_map(|edit| parse_invocations(&edit.new_text)).collect();
    let mut weakenings = Vec::new();
    for old in &old_invocations {
        let is_unchanged = new_invocations.iter().any(|new| new.tool == old.tool && new.arguments == old.arguments);
        let is_replacement = |new: &ToolInvocation<'_>| {
            if new.tool == old.tool {
                return new.find_weakening(old).is_none();
            }
            classify_tool(new.tool) == classify_tool(old.tool)
                && (has_tool(&new_invocations, new.tool) || !has_tool(&all_old_invocations, new.tool))
                && !has_tool(&new_invocations, old.tool)
        };
        if is_unchanged || all_new_invocations.iter().any(is_replacement) {
            continue;
        }
        let narrowing = new_invocations
            .iter()
            .filter(|new| new.tool == old.tool)
            .find_map(|new| Some((new.find_weakening(old)?, new.line_span.clone())));
        if let Some((weakening, new_span)) = narrowing {
            weakenings.push((weakening, old.line_span.clone(), Some(new_span)));
        } else if !has_added_check_wrapper(edit) {
            weakenings.push((Weakening::Removed(classify_tool(old.tool)), old.line_span.clone(), None));
        }
    }
    weakenings.dedup_by(|(left, ..), (right, ..)| left == right);
    weakenings
        .into_iter()
        .map(|(weakening, old_span, new_span)| BuildLoosening {
            message: weakening.format_message(edit.path),
            details: Vec::new(),
            old_span: Some(old_span),
            new_span,
        })
        .collect()
}

/// Whether the step or job that contains `offset` in the head text runs a check command that the base text also has.
pub(super) fn is_in_existing_check_step(edit: &BuildConfigEdit<'_>, offset: usize) -> bool {
    let text = &edit.new_text;
    let get_indent = |line: &str| line.len() - line.trim_start_matches([' ', '-']).len();
    let line_span = find_line_span(text, offset);
    let block_indent = get_indent(&text[line_span.clone()]);
    let starts_list_item = |line: &str| get_indent(line) == block_indent && line.trim_start().starts_with("- ");
    let is_in_block = |line: &&str| line.trim().is_empty() || get_indent(line) >= block_indent;
    let mut block_lines: Vec<&str> =
        text[line_span.end..].lines().take_while(|line| is_in_block(line) && !starts_list_item(line)).collect();
    for line in text[..line_span.end].lines().rev().take_while(is_in_block) {
        block_lines.push(line);
        if starts_list_item(line) {
            break;
        }
    }
    block_lines.iter().any(|line| !parse_invocations(line).is_empty() && edit.old_text.contains(line.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_messages(old_command: &str, new_command: &str) -> Vec<String> {
        let old_text = format!("check:\n\t{old_command}\n");
        let new_text = format!("check:\n\t{new_command}\n");
        let edit = BuildConfigEdit { path: "Makefile", old_text, new_text };
        find_weakened_commands(&edit, &[&edit]).into_iter().map(|loosening| loosening.message).collect()
    }

    #[test]
    fn removed_command_is_reported_unless_a_tool_of_its_category_replaces_it() {
        assert_eq!(list_messages("mypy src", "pytest"), ["`Makefile` no longer runs the type checker."]);
        assert!(list_messages("mypy src", "pyright src").is_empty());
    }

    #[test]
    fn narrowed_targets_are_reported_and_widened_targets_are_not() {
        assert_eq!(list_messages("pytest tests/", "pytest tests/unit"), ["`pytest` now runs only on tests/unit."]);
        assert!(list_messages("pytest tests/unit", "pytest tests/").is_empty());
    }
}
