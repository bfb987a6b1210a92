//! Builds a runner's name filter from targets.

use super::definition::{Escape, NameKind, NameSyntax, ReportedPart};
use super::shell::is_identifier;
use super::tree::Tree;
use crate::state::{TestResult, TestStatus};
use crate::verify::runners::{DeclaredTest, TestTarget};

/// Returns the name that selects `target` within its file. Returns `None` if the whole file must run.
pub(super) fn find_filter_name(tree: Tree<'_>, syntax: &NameSyntax, target: &TestTarget) -> Option<String> {
    let name = match target {
        TestTarget::File(_) => return None,
        TestTarget::Declared(test) if syntax.top_level_only && !test.group.is_empty() => return None,
        TestTarget::Declared(test) if syntax.kind == NameKind::Title && !has_literal_title(tree, test) => return None,
        TestTarget::Declared(test) => test.name.as_str(),
        TestTarget::Reported(result) => get_reported_name(syntax, result)?,
    };
    let is_valid = match syntax.kind {
        NameKind::Identifier => is_identifier(name),
        NameKind::Title => is_printed_verbatim(name),
    };
    (is_valid && !syntax.unsupported.is_match(name)).then(|| name.to_owned())
}

fn get_reported_name<'a>(syntax: &NameSyntax, result: &'a TestResult) -> Option<&'a str> {
    if result.status == TestStatus::LoadError {
        return None;
    }
    let name = match syntax.reported_part {
        ReportedPart::First => result.name_parts.first()?,
        ReportedPart::Last => result.name_parts.last()?,
        ReportedPart::None => return None,
    };
    Some(if syntax.kind == NameKind::Identifier { strip_parameters(name) } else { name })
}

/// Removes the parameter row from the name of a test function: `test_total[1]`, `adds(int)[2]`, `test_a (i=1)`.
pub(super) fn strip_parameters(name: &str) -> &str {
    name.split(['[', '(', '{', ' ']).next().unwrap_or(name)
}

/// Whether `title` has no sign of having been escaped, truncated or masked.
fn is_printed_verbatim(title: &str) -> bool {
    !title.trim().is_empty()
        && !title.contains(|character: char| character.is_control() || matches!(character, '\\' | '…' | '\u{fffd}'))
        && !title.contains("***")
}

/// Whether the source declares `test` with a plain string. `test.name` alone does not distinguish `it(name, …)` from
/// `it("name", …)`.
fn has_literal_title(tree: Tree<'_>, test: &DeclaredTest) -> bool {
    let Some(file) = tree.extract_tests(&test.file) else { return false };
    let is_literal = |declaration: &str| {
        let Some((before, after)) = declaration.split_once(&test.name) else { return false };
        let Some(quote) = before.chars().next_back().filter(|quote| "'\"`".contains(*quote)) else { return false };
        let Some(rest) = after.strip_prefix(quote).map(str::trim_start) else { return false };
        let is_table = before.contains(".each") || before.contains(".for");
        let is_template =
            test.name.contains("${") || test.name.contains("#{") || is_table && test.name.contains(['%', '$']);
        !is_template && (rest.starts_with([',', ')', '{']) || rest.starts_with("do"))
    };
    let mut declarations =
        file.tests.iter().filter(|other| other.name == test.name && other.group == test.group).peekable();
    declarations.peek().is_some() && declarations.all(|other| is_literal(&file.source.text[other.span.clone()]))
}

/// Escapes `text`. Only the characters that every regex dialect permits after a backslash are escaped.
pub(super) fn escape_text(escape: Escape, text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if escape == Escape::Regex && r"\^$.*+?()[]{}|/".contains(character) {
            escaped.push('\\');
        }
        escaped.push(character);
    }
    escaped
}

/// Builds the unquoted arguments that select `names`.
pub(super) fn build_name_arguments(syntax: &NameSyntax, names: &[String]) -> Vec<String> {
    let mut values: Vec<String> = names.iter().map(|name| escape_text(syntax.escape, name)).collect();
    values.sort();
    values.dedup();
    if let Some(separator) = syntax.separator.as_deref().filter(|_| !values.is_empty()) {
        values = vec![values.join(separator)];
    }
    let fill_template =
        |value: &String| syntax.argument.split(' ').map(|word| word.replace("{}", value)).collect::<Vec<_>>();
    values.iter().flat_map(fill_template).collect()
}
