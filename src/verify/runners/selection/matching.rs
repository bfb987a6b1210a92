//! Matches the results of a run with its targets.

use std::sync::LazyLock;

use super::definition::MultilineRegex;
use super::names::strip_parameters;
use super::tree::strip_directory;
use crate::config::{get_file_name, get_parent_directory, has_extension};
use crate::state::{TestResult, TestStatus};
use crate::verify::runners::{DeclaredTest, TestTarget};

impl TestTarget {
    /// Whether `result` belongs to this target: it is the test, one of its parameter rows or subtests, or the load
    /// error of its file or package.
    pub fn matches_result(&self, result: &TestResult) -> bool {
        let is_load_error = is_file_load_error(result);
        match self {
            Self::File(file) if is_load_error => is_load_error_of(result, file),
            Self::File(file) => is_in_file(result, file).unwrap_or(false),
            Self::Declared(test) if is_load_error => is_load_error_of(result, &test.file),
            Self::Declared(test) => is_in_file(result, &test.file).unwrap_or(true) && matches_name(test, result),
            Self::Reported(reported) => matches_reported(reported, result),
        }
    }
}

fn is_file_load_error(result: &TestResult) -> bool {
    result.status == TestStatus::LoadError && result.name_parts.is_empty()
}

/// Compares locations and names before ids, because an id is unique only within its own run.
fn matches_reported(reported: &TestResult, result: &TestResult) -> bool {
    let compare_known = |left: &Option<String>, right: &Option<String>| Some(left.as_ref()? == right.as_ref()?);
    let are_containers_equal = compare_known(&reported.container, &result.container);
    let are_files_equal = compare_known(&reported.file, &result.file);
    let is_same_location = match reported.runner.as_str() {
        // A compile error without a container stops the whole build.
        "cargo" | "nextest" | "maven" | "gradle" | "dotnet" if is_file_load_error(result) => {
            return are_containers_equal.unwrap_or(true);
        }
        "go" => are_containers_equal.or(are_files_equal),
        _ if are_containers_equal == Some(false) => Some(false),
        _ => are_files_equal.or(are_containers_equal),
    };
    let is_whole_file = is_file_load_error(result) || is_file_load_error(reported);
    match is_same_location {
        Some(is_same_location) => is_same_location && (is_whole_file || reported.name_parts == result.name_parts),
        None => reported.id == result.id,
    }
}

/// Whether `result` is a test in `file`. Returns `None` if its location is too imprecise to exclude that.
fn is_in_file(result: &TestResult, file: &str) -> Option<bool> {
    if let Some(result_file) = &result.file {
        return Some(result_file == file);
    }
    let container = result.container.as_deref()?;
    let path_without_extension = file.rsplit_once('.').map_or(file, |(path, _)| path);
    match result.runner.as_str() {
        "go" => (!has_extension(file, &["go"])).then_some(false),
        "cargo" if container.starts_with("tests/") && has_path_suffix(file, container) => Some(true),
        "cargo" | "nextest" => (!is_in_cargo_target(file, container)).then_some(false),
        "unittest" => Some(has_path_suffix(path_without_extension, &container.replace('.', "/"))),
        "vitest" | "playwright" => None,
        _ => {
            let class = container.split(['$', '+']).next()?.rsplit(['.', '\\']).next()?;
            (class == get_file_name(path_without_extension)).then_some(true)
        }
    }
}

fn has_path_suffix(path: &str, suffix: &str) -> bool {
    path == suffix || path.ends_with(&format!("/{suffix}"))
}

/// Whether `file` may be compiled into `container`, a cargo target's root file or a nextest binary id.
fn is_in_cargo_target(file: &str, container: &str) -> bool {
    let path = format!("/{file}");
    let integration_name = match container.split_once("::") {
        Some((_, name)) => Some(name).filter(|name| !name.contains('/')),
        None => strip_directory(container, "tests").and_then(|rest| rest.split(['/', '.']).next()),
    };
    let is_member = match integration_name {
        // A file in a subdirectory of `tests` may be a module of any integration test.
        Some(name) => {
            path.rsplit_once("/tests/").is_some_and(|(_, rest)| rest.contains('/') || rest == format!("{name}.rs"))
        }
        None => !container.starts_with("doc:") && (path.contains("/src/") || has_path_suffix(file, container)),
    };
    is_member && has_extension(file, &["rs"])
}

/// Whether the load error `result` prevented the tests in `file` from running.
fn is_load_error_of(result: &TestResult, file: &str) -> bool {
    if result.file.as_deref() == Some(file) {
        return true;
    }
    let container = result.container.as_deref();
    let directory = get_parent_directory(file);
    match result.runner.as_str() {
        "go" if !has_extension(file, &["go"]) => false,
        "go" => match &result.file {
            Some(result_file) => get_parent_directory(result_file) == directory,
            None => {
                container.is_some_and(|path| directory.is_empty() || get_file_name(path) == get_file_name(directory))
            }
        },
        "cargo" | "nextest" => {
            container.map_or(has_extension(file, &["rs"]), |target| is_in_cargo_target(file, target))
        }
        // These tools compile all tests of a module together.
        "maven" | "gradle" if container.is_none() => has_extension(file, &["java", "kt", "groovy", "scala"]),
        "dotnet" if container.is_none() => has_extension(file, &["cs"]),
        "pytest" if result.file.as_deref().is_some_and(|path| get_file_name(path) == "conftest.py") => {
            result.file.as_deref().is_some_and(|path| strip_directory(file, get_parent_directory(path)).is_some())
        }
        _ => is_in_file(result, file) == Some(true),
    }
}

fn matches_name(test: &DeclaredTest, result: &TestResult) -> bool {
    let parts: Vec<&str> = result.name_parts.iter().map(|part| strip_parameters(part)).collect();
    let groups: Vec<&str> = test.group.split_whitespace().collect();
    let mut name_indices = (0..parts.len()).filter(|&index| parts[index] == test.name);
    match test.file.rsplit('.').next() {
        Some("go") => name_indices.any(|index| index == 0 || index == 1 && result.file.is_some()),
        Some("rs") => name_indices.any(|index| {
            parts[..index].ends_with(&groups) && matches_rust_module(&test.file, &parts[..index - groups.len()], result)
        }),
        Some("py") => {
            let is_inherited = test.group.contains("Mixin") || test.group.contains("Base");
            name_indices.any(|index| parts[..index] == groups || is_inherited && index > 0)
        }
        Some("java" | "kt" | "cs" | "php") if !test.name.contains(' ') => {
            let class = result.container.as_deref().and_then(|name| name.rsplit(['.', '$', '+', '\\']).next());
            let is_same_class = |group: &&str| class.is_none_or(|class| class == *group) || parts.contains(group);
            name_indices.next().is_some() && groups.last().is_none_or(is_same_class)
        }
        _ => matches_title(test, result),
    }
}

/// Whether `modules`, the path before a test's inline modules, can be the module of `file`.
fn matches_rust_module(file: &str, modules: &[&str], result: &TestResult) -> bool {
    let module = match get_file_name(file).trim_end_matches(".rs") {
        "lib" | "main" => return modules.is_empty(),
        "mod" => get_file_name(get_parent_directory(file)),
        stem => stem,
    };
    match modules.last() {
        // With `#[path]`, a module's name differs from its file's name.
        Some(last) => *last == module || result.file.is_some() && file.contains("src/") && module.contains("test"),
        None => !file.contains("src/") || file.contains("src/bin/"),
    }
}

/// Matches a test whose name is a string. The names of its subtests follow its own name.
fn matches_title(test: &DeclaredTest, result: &TestResult) -> bool {
    let normalize_title = |title: &str| title.replace(['>', '›'], " ").split_whitespace().collect::<Vec<_>>().join(" ");
    // RSpec prints no space before a group such as `#total`.
    let remove_method_spaces = |title: String| title.replace(" #", "#").replace(" .", ".").replace(" ::", "::");
    let template = remove_method_spaces(normalize_title(&format!("{} {}", test.group, test.name)));
    let segments = split_template(&template);
    let part_count = result.name_parts.len();
    let has_subtests = matches!(result.runner.as_str(), "node" | "deno");
    let matches_prefix = |length: usize| {
        matches_segments(&segments, &remove_method_spaces(normalize_title(&result.name_parts[..length].join(" "))))
    };
    let is_same_declaration = result.line == Some(test.line) && result.name_parts.last() == Some(&test.name);
    is_same_declaration || (1..=part_count).filter(|&length| has_subtests || length == part_count).any(matches_prefix)
}

/// Splits `template` at its placeholders: `%s`, `$name`, `${code}`, `#{code}` and `"+code+"`.
fn split_template(template: &str) -> Vec<&str> {
    static PLACEHOLDER: LazyLock<MultilineRegex> =
        LazyLock::new(|| r#"%[sdifjopOc#$%]|[$#]\{[^}]*\}|\$[A-Za-z0-9_.#]+|"\+.*?(?:\+"|$)"#.to_owned().into());
    match template.contains(['%', '$', '#', '+']).then(|| PLACEHOLDER.get_regex()).flatten() {
        Some(regex) => regex.split(template).map(|span| &template[span.range()]).collect(),
        None => vec![template],
    }
}

/// Whether `text` consists of `segments` in order, with any text between them.
fn matches_segments(segments: &[&str], text: &str) -> bool {
    let [first, middle @ .., last] = segments else { return segments == [text] };
    let Some(mut rest) = text.strip_prefix(first) else { return false };
    for segment in middle {
        let Some((_, after)) = rest.split_once(segment) else { return false };
        rest = after;
    }
    rest.ends_with(last)
}
