//! Runs the examples in `rules/runners/selection/`, and tests the matching of results.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::definition::{RUNNER_FILES, WRAPPER_FILE};
use super::*;
use crate::state::{TestResult, TestStatus};
use crate::verify::runners::DeclaredTest;

#[derive(Deserialize)]
struct ExampleFile {
    #[serde(default)]
    name: String,
    example: Vec<Example>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Example {
    run: String,
    files: BTreeMap<String, String>,
    targets: Vec<ExampleTarget>,
    stop: bool,
    script: Option<String>,
    script_suffix: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum ExampleTarget {
    File(String),
    Declared {
        file: String,
        #[serde(default)]
        group: String,
        name: String,
    },
    Reported {
        file: Option<String>,
        container: Option<String>,
        name_parts: Vec<String>,
    },
}

fn build_declared(file: &str, group: &str, name: &str) -> TestTarget {
    TestTarget::Declared(DeclaredTest { file: file.into(), group: group.into(), name: name.into(), line: 1 })
}

/// Builds a failure, or a load error if `name_parts` is empty.
fn build_result(runner: &str, file: Option<&str>, container: Option<&str>, name_parts: &[&str]) -> TestResult {
    TestResult {
        id: format!("{file:?} {container:?} {name_parts:?}"),
        runner: runner.into(),
        container: container.map(str::to_owned),
        name_parts: name_parts.iter().map(|&part| part.to_owned()).collect(),
        file: file.map(str::to_owned),
        line: None,
        status: if name_parts.is_empty() { TestStatus::LoadError } else { TestStatus::Failed },
        seconds: None,
        message: None,
    }
}

fn build_target(runner: &str, target: &ExampleTarget) -> TestTarget {
    match target {
        ExampleTarget::File(file) => TestTarget::File(file.clone()),
        ExampleTarget::Declared { file, group, name } => build_declared(file, group, name),
        ExampleTarget::Reported { file, container, name_parts } => {
            let name_parts: Vec<&str> = name_parts.iter().map(String::as_str).collect();
            TestTarget::Reported(build_result(runner, file.as_deref(), container.as_deref(), &name_parts))
        }
    }
}

fn select_example(runner: &str, example: &Example, shell: Shell) -> Option<String> {
    let root = tempfile::tempdir().unwrap();
    let targets: Vec<TestTarget> = example.targets.iter().map(|target| build_target(runner, target)).collect();
    let empty_files = targets.iter().filter_map(strategies::get_target_file).map(|path| (path, ""));
    for (path, text) in empty_files.chain(example.files.iter().map(|(path, text)| (path.as_str(), text.as_str()))) {
        let path = root.path().join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    let command = VerifyCommand::with_defaults("test".into(), &example.run, "harness.toml", 0);
    let request = SelectionRequest {
        command: &command,
        root: root.path(),
        targets: &targets,
        stop_at_first_failure: example.stop,
    };
    select_tests_for_shell(&request, shell).map(|selection| selection.script)
}

#[test]
#[cfg(unix)]
fn examples_produce_their_scripts() {
    let mut failures = Vec::new();
    for text in RUNNER_FILES.into_iter().chain([WRAPPER_FILE]) {
        let file: ExampleFile = toml::from_str(text).unwrap();
        for example in &file.example {
            let script = select_example(&file.name, example, Shell::Posix);
            let is_expected = match &example.script_suffix {
                Some(suffix) => script.as_ref().is_some_and(|script| script.ends_with(suffix)),
                None => script == example.script,
            };
            if !is_expected {
                failures.push(format!("{}\n  expected {:?}\n  actual   {script:?}", example.run, example.script));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn cmd_selection_rejects_unquotable_paths() {
    let select_file = |file: &str| {
        let targets = vec![ExampleTarget::File(file.into())];
        select_example("node", &Example { run: "node --test".into(), targets, ..Example::default() }, Shell::Cmd)
    };
    assert_eq!(select_file("a b.test.js").unwrap(), r#"node --test --test-reporter=spec "./a b.test.js""#);
    assert_eq!(select_file("%a%.test.js"), None);
}

#[test]
fn script_above_the_length_limit_is_rejected() {
    let name_parts = vec!["a".repeat(Shell::Posix.get_max_script_bytes())];
    let targets = vec![ExampleTarget::Reported { file: Some("a.test.js".into()), container: None, name_parts }];
    let example = Example { run: "node --test".into(), targets, ..Example::default() };
    assert_eq!(select_example("node", &example, Shell::Posix), None);
}

#[test]
fn declared_function_matches_its_rows_and_load_error() {
    let target = build_declared("tests/test_a.py", "TestCart", "test_total");
    let matches = |file, parts: &[&str]| target.matches_result(&build_result("pytest", Some(file), None, parts));
    assert!(matches("tests/test_a.py", &["TestCart", "test_total[1-2]"]));
    assert!(matches("tests/test_a.py", &[]));
    assert!(matches("tests/conftest.py", &[]));
    assert!(!matches("tests/test_a.py", &["TestCart", "test_total_tax"]));
    assert!(!matches("tests/test_a.py", &["TestTax", "test_total"]));
    assert!(!matches("tests/test_b.py", &["TestCart", "test_total"]));
}

#[test]
fn declared_title_matches_its_template_in_its_group() {
    let matches = |name, parts: &[&str]| {
        build_declared("a.test.js", "my cart", name).matches_result(&build_result(
            "jest",
            Some("a.test.js"),
            None,
            parts,
        ))
    };
    assert!(matches("adds %s to $total", &["my cart", "adds 1 to 2"]));
    assert!(matches("adds ${a}", &["my", "cart", "adds 1"]));
    assert!(matches("a > b", &["my cart", "a", "b"]));
    assert!(!matches("adds", &["my cart", "adds tax"]));
    assert!(!matches("adds", &["my tax", "adds"]));
}

#[test]
fn declared_rust_test_matches_only_its_module_and_target() {
    let target = build_declared("shop/src/price.rs", "tests", "adds");
    let matches =
        |container, parts: &[&str]| target.matches_result(&build_result("cargo", None, Some(container), parts));
    assert!(matches("src/lib.rs", &["price", "tests", "adds"]));
    assert!(matches("src/lib.rs", &["price", "tests", "adds", "case_1"]));
    assert!(matches("src/lib.rs", &[]));
    assert!(!matches("src/lib.rs", &["tax", "tests", "adds"]));
    assert!(!matches("tests/cart.rs", &[]));
}

#[test]
fn reported_test_matches_the_build_error_of_its_package() {
    let target = TestTarget::Reported(build_result("go", Some("a/a_test.go"), Some("shop/a"), &["TestA"]));
    assert!(target.matches_result(&build_result("go", None, Some("shop/a"), &["TestA"])));
    assert!(target.matches_result(&build_result("go", Some("a/b_test.go"), Some("shop/a"), &[])));
    assert!(!target.matches_result(&build_result("go", None, Some("shop/b"), &["TestA"])));
}

#[test]
fn reported_test_does_not_match_an_equal_id_in_another_package() {
    let reported = build_result("jest", Some("api/a.test.js"), None, &["adds"]);
    let other = TestResult { file: Some("web/a.test.js".into()), ..reported.clone() };
    assert!(!TestTarget::Reported(reported).matches_result(&other));
}

#[test]
fn reported_rust_test_matches_a_compile_error_of_the_library() {
    let target = TestTarget::Reported(build_result("cargo", Some("tests/a.rs"), Some("tests/a.rs"), &["adds"]));
    assert!(target.matches_result(&build_result("cargo", Some("src/lib.rs"), None, &[])));
    assert!(!target.matches_result(&build_result("cargo", None, Some("tests/b.rs"), &[])));
}
