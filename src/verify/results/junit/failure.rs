//! Extracts the location and the message of a JUnit test case from its attributes and its stack trace.

use std::sync::LazyLock;

use regex_automata::meta::Regex;

use super::document::{FailureElement, JunitCase};
use crate::redact::Redacted;
use crate::util::text::format_escapes;

pub(super) const PYTEST_COLLECTION_MESSAGE: &str = "collection failure";
const MAX_MESSAGE_LINE_COUNT: usize = 5;
const MAX_MESSAGE_CHAR_COUNT: usize = 500;
/// Distinguishes a source path from a dotted name or from `host:port`.
const SOURCE_EXTENSIONS: &[&str] = &[
    "c", "cc", "cjs", "cpp", "cs", "cts", "exs", "fs", "go", "groovy", "java", "js", "jsx", "kt", "mjs", "mts", "php",
    "py", "rb", "rs", "scala", "swift", "ts", "tsx",
];
/// A path that contains one of these is in a dependency or in the runtime.
const LIBRARY_PATH_PARTS: &[&str] =
    &["node_modules/", "site-packages/", "/lib/python", "/rustc/", "/.cargo/", "/gems/", "/vendor/", "ext:"];

#[derive(Clone, Copy)]
struct StackFrame<'a> {
    path: &'a str,
    line: usize,
}

impl StackFrame<'_> {
    /// Splits the last component of the path into its stem and its extension.
    fn split_file_name(&self) -> (&str, &str) {
        get_file_name(self.path).rsplit_once('.').unwrap_or_default()
    }
}

pub(super) fn get_file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

pub(super) fn is_source_path(text: &str) -> bool {
    text.rsplit_once('.').is_some_and(|(_, extension)| SOURCE_EXTENSIONS.contains(&extension))
}

/// Finds `PATH:LINE`, Python's `"PATH", line LINE` or .NET's `PATH:line LINE` in `line`.
fn parse_frame(line: &str) -> Option<StackFrame<'_>> {
    #[expect(clippy::expect_used, reason = "the pattern is constant, and the tests use it")]
    static REGEX: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"([^\s"'()<>]+\.[a-z]+)(?::|:line |", line )([0-9]+)"#).expect("a valid regex"));
    REGEX.captures_iter(line).find_map(|captures| {
        let path = line[captures.get_group(1)?.range()].trim_start_matches("file://");
        let line_number = line[captures.get_group(2)?.range()].parse().ok()?;
        is_source_path(path).then_some(StackFrame { path, line: line_number })
    })
}

/// Returns the file of `case` as the runner printed it, and the failing line or else the declaration's line.
pub(super) fn find_location(case: &JunitCase, failure: Option<&FailureElement>) -> (Option<String>, Option<usize>) {
    let text = anstream::adapter::strip_str(failure.map_or("", |failure| &failure.text)).to_string();
    // Playwright's heading, `FILE:LINE:COLUMN › NAME`, has the line of the declaration.
    let frames: Vec<StackFrame<'_>> = text
        .lines()
        .filter(|line| !line.contains(" › "))
        .filter_map(parse_frame)
        .filter(|frame| !LIBRARY_PATH_PARTS.iter().any(|part| frame.path.replace('\\', "/").contains(part)))
        .collect();
    let Some(file) = get_declared_file(case) else {
        let frame = find_test_frame(&case.class_name, &frames);
        return (frame.map(|frame| frame.path.to_owned()), frame.map(|frame| frame.line));
    };
    match frames.iter().find(|frame| has_path_suffix(frame.path, file) || has_path_suffix(file, frame.path)) {
        // The longer path is less ambiguous. Playwright's `classname`, for example, is relative to `testDir`.
        Some(frame) if frame.path.len() > file.len() => (Some(frame.path.to_owned()), Some(frame.line)),
        Some(frame) => (Some(file.to_owned()), Some(frame.line)),
        None => (Some(file.to_owned()), case.line),
    }
}

/// Vitest, Playwright and Deno have no `file` attribute. They use the path as `classname` and as the suite's name.
fn get_declared_file(case: &JunitCase) -> Option<&str> {
    if !case.file.is_empty() {
        return Some(&case.file);
    }
    (case.class_name == case.suite_name && is_source_path(&case.class_name)).then_some(case.class_name.as_str())
}

/// Whether the last components of `path` equal those of `suffix`.
pub(super) fn has_path_suffix(path: &str, suffix: &str) -> bool {
    let suffix = suffix.trim_start_matches("./").trim_start_matches('/');
    path.strip_suffix(suffix).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with(['/', '\\']))
}

/// Prefers a frame whose file stem is the innermost possible component of `class_name`, such as `CartTest` of
/// `shop.CartTest$Discount`. The fallback is the last frame, except on the JVM, whose frames do not identify libraries.
fn find_test_frame<'a>(class_name: &str, frames: &[StackFrame<'a>]) -> Option<StackFrame<'a>> {
    let find_by_stem = |stem: &str| frames.iter().find(|frame| frame.split_file_name().0 == stem);
    let is_jvm_frame = |frame: &StackFrame<'_>| matches!(frame.split_file_name().1, "java" | "kt" | "scala" | "groovy");
    let matching_frame = class_name.rsplit(['.', '$', ':', '+']).find_map(find_by_stem);
    matching_frame.or_else(|| frames.last().filter(|frame| !is_jvm_frame(frame))).copied()
}

/// Returns the first lines of the assertion or exception message, with secrets masked.
pub(super) fn extract_message(failure: &FailureElement) -> Option<String> {
    // nextest's `message` has only the panic's location, and that of a pytest collection error is constant.
    let has_message = !failure.message.trim().is_empty()
        && !failure.message.contains(" panicked at ")
        && failure.message != PYTEST_COLLECTION_MESSAGE;
    let source = if has_message { prepend_exception_type(failure) } else { failure.text.clone() };
    let source = Redacted::new(&anstream::adapter::strip_str(&format_escapes(&source, r"\x")).to_string());
    let mut lines: Vec<&str> = source.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
    if failure.message == PYTEST_COLLECTION_MESSAGE {
        lines = lines.iter().filter_map(|line| line.strip_prefix("E ")).map(str::trim).collect();
        lines.drain(..lines.len().saturating_sub(1));
    } else if !has_message {
        lines.retain(|line| !line.starts_with("at ") && !line.starts_with("note: ") && parse_frame(line).is_none());
    }
    if lines.len() > MAX_MESSAGE_LINE_COUNT {
        lines.truncate(MAX_MESSAGE_LINE_COUNT);
        lines.push("…");
    }
    let message = Redacted::new(&lines.join("\n")).truncate(MAX_MESSAGE_CHAR_COUNT).into_string();
    Some(message).filter(|message| !message.is_empty())
}

/// Some runners use `type` for a category such as `testCodeFailure` or `FAILURE`, which is omitted.
fn prepend_exception_type(failure: &FailureElement) -> String {
    let FailureElement { exception_type, message, .. } = failure;
    let is_exception_class = exception_type.ends_with("Error") || exception_type.ends_with("Exception");
    if is_exception_class && !message.contains(exception_type.as_str()) {
        format!("{exception_type}: {}", message.trim_start())
    } else {
        message.clone()
    }
}
