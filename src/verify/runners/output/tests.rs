//! Tests the cases that the recordings do not have: combined and nested runs, prefixes, paths and arbitrary input.

use std::fs;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::redact::render_terminal_line;
use crate::repo::{Repo, Snapshot};
use crate::state::TestStatus;

const PYTEST_HEADER: &str = "=== test session starts ===\n";
const PYTEST_FAILURE: &str = "FAILED test_a.py::test_b - assert 0\n=== 1 failed in 0.1s ===\n";
const VITEST_FAILURE: &str =
    " FAIL  a.test.js > adds\nError: 1 is not 2\n ❯ a.test.js:3:1\n      Tests  1 failed (1)\n";

pub(super) fn parse_output(output: &str) -> Option<TestCounts> {
    let mut parser = TestOutputParser::new();
    for line in output.lines() {
        parser.parse_line(&render_terminal_line(line));
    }
    parser.into_counts()
}

pub(super) fn create_snapshot(files: &[(&str, impl AsRef<[u8]>)]) -> (TempDir, Snapshot) {
    let directory = TempDir::new().unwrap();
    for (path, content) in files {
        let path = directory.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let snapshot = Repo::discover_repository(Some(directory.path())).unwrap().load_working_tree().unwrap();
    (directory, snapshot)
}

#[track_caller]
fn assert_counts(output: &str, expected_counts: (u64, u64, u64), expected_failures: &[&str]) {
    let counts = parse_output(output).unwrap();
    assert_eq!((counts.passed, counts.failed, counts.skipped), expected_counts);
    assert_eq!(counts.failures, expected_failures);
}

/// Returns `file:line` for each result of `output`, in a repository at /repository that has `files`.
fn list_positions(output: &str, cwd: &str, files: &[(&str, &str)]) -> Vec<String> {
    let mut counts = parse_output(output).unwrap();
    let (_directory, snapshot) = create_snapshot(files);
    resolve_test_paths(&mut counts, Path::new("/repository"), cwd, &snapshot);
    let format_position =
        |result: TestResult| format!("{}:{}", result.file.unwrap_or_default(), result.line.unwrap_or_default());
    counts.results.into_iter().map(format_position).collect()
}

fn add_prefix(prefix: &str, output: &str) -> String {
    output.lines().map(|line| format!("{prefix}{line}\n")).collect()
}

#[test]
fn zero_tests_differ_from_an_unknown_count() {
    assert_counts("== no tests ran in 0.01s ==", (0, 0, 0), &[]);
    assert_counts("1 test collected in 0.01s", (0, 0, 0), &[]);
    assert!(parse_output("ok  \tcart\t0.1s").is_none());
    assert!(parse_output("  ✔ Compiled\nERROR app.py - retrying\nBUILD SUCCESSFUL in 1s").is_none());
}

#[test]
fn consecutive_runs_are_added() {
    let nextest_summary = "     Summary [ 0.1s] 9 tests run: 9 passed, 0 skipped\n";
    assert_counts(&[PYTEST_HEADER, PYTEST_FAILURE, nextest_summary].concat(), (9, 1, 0), &["test_a.py::test_b"]);
    let cargo_failure = "running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed; 0 ignored;\n";
    assert_counts(&[cargo_failure, nextest_summary].concat(), (9, 1, 0), &["a"]);
    let quiet_run = ".   [100%]\n1 passed in 0.1s";
    assert_counts(&[PYTEST_HEADER, PYTEST_FAILURE, quiet_run].concat(), (1, 1, 0), &["test_a.py::test_b"]);
}

#[test]
fn second_mocha_run_keeps_its_suite_names() {
    let run = "\n  cart\n    ✔ adds\n    1) removes\n\n  1 passing\n  1 failing\n\n  1) cart\n       removes:\n     \
               Error: no\n      at a (test/a.js:1:1)\n\n\n\n";
    let counts = parse_output(&run.repeat(2)).unwrap();
    let ids: Vec<&str> = counts.results.iter().map(|result| result.id.as_str()).collect();
    assert_eq!(ids, ["cart › adds", "cart › removes", "cart › adds #2", "cart › removes #2"]);
}

#[test]
fn output_of_a_passing_test_does_not_fail_the_run() {
    let nested_session = [PYTEST_HEADER, PYTEST_FAILURE].concat();
    let printed_texts =
        [&nested_session, PYTEST_FAILURE, VITEST_FAILURE, "1 failed in 0.1s\n", "--- FAIL: TestA (0s)\n"];
    for (header, footer) in [
        (PYTEST_HEADER, "=== 1 passed in 0.1s ==="),
        (" RUN  v5.1.2 /repository\nstdout | a.test.js > logs\n", "\n      Tests  1 passed (1)"),
        ("running 1 test\n", "test result: ok. 1 passed; 0 failed; 0 ignored;"),
        ("=== RUN   TestB\n", "--- PASS: TestB (0.00s)\nok  \tshop\t0.1s"),
    ] {
        for text in printed_texts {
            assert_counts(&[header, text, footer].concat(), (1, 0, 0), &[]);
        }
    }
    assert_counts("ERROR: connect (app.db.Pool.connect)\n.\nRan 1 test in 0.1s\n\nOK", (1, 0, 0), &[]);
}

#[test]
fn failed_count_exceeds_the_names_if_some_are_missing() {
    assert_counts("FAILED test_a.py::test_b\n3 failed in 0.1s", (0, 3, 0), &["test_a.py::test_b"]);
    assert_counts("=== RUN   TestA\nsignal: killed\nFAIL\tshop\t0.1s", (0, 1, 0), &[]);
    assert_counts("Test Suites: 1 failed, 1 total\nTests:       0 total", (0, 1, 0), &[]);
}

#[test]
fn failure_keeps_its_id_if_a_passing_test_has_the_same_name() {
    let output = "running 1 test\ntest a ... ok\ntest result: ok. 1 passed; 0 failed; 0 ignored;\n\
                  running 1 test\ntest a ... FAILED\ntest result: FAILED. 0 passed; 1 failed; 0 ignored;";
    assert_counts(output, (1, 1, 0), &["a"]);
}

#[test]
fn pytest_parameter_id_can_contain_the_message_separator() {
    let output = "=== short test summary info ===\nPASSED test_a.py::test_b[a] - b]\n1 passed in 0.1s";
    assert_eq!(parse_output(output).unwrap().results[0].id, "test_a.py::test_b[a] - b]");
}

#[test]
fn vitest_console_output_ends_without_a_blank_line() {
    let start = " RUN  v5.1.2 /repository\nstdout | a.test.js > adds\nhello\n";
    assert_counts(&[start, " Test Files  1 passed (1)\n      Tests  1 passed (1)"].concat(), (1, 0, 0), &[]);
    assert_counts(&[start, "⎯⎯ Failed Tests 1 ⎯⎯\n", VITEST_FAILURE].concat(), (0, 1, 0), &["a.test.js > adds"]);
}

#[test]
fn class_skipped_in_setup_does_not_cancel_a_passed_test() {
    assert_counts("s.\nRan 1 test in 0.1s\n\nOK (skipped=1)", (1, 0, 1), &[]);
}

#[test]
fn prefixes_are_removed_and_select_the_package() {
    let files = [
        ("packages/api/package.json", r#"{"name": "@acme/api"}"#),
        ("packages/api/a.test.js", ""),
        ("packages/web/package.json", r#"{"name": "storefront"}"#),
        ("packages/web/a.test.js", ""),
    ];
    for (announcement, prefix) in [
        ("packages/web check$ vitest run\n", "packages/web check: "),
        ("", "packages/web test: "),
        ("storefront:test: cache miss, executing 1a\n", "storefront:test: "),
        ("", "[storefront]: "),
        ("storefront: > storefront@1.0.0 test\n", "storefront: "),
        ("> nx run storefront:test\n", ""),
        ("", "app-1  | packages/web test: "),
    ] {
        let output = announcement.to_owned() + &add_prefix(prefix, VITEST_FAILURE);
        assert_counts(&output, (0, 1, 0), &["a.test.js > adds"]);
        assert_eq!(list_positions(&output, "", &files), ["packages/web/a.test.js:3"], "{announcement}{prefix}");
    }
    assert_eq!(list_positions(VITEST_FAILURE, "packages/api", &files), ["packages/api/a.test.js:3"]);
    assert_eq!(list_positions(VITEST_FAILURE, "", &files), [":0"]);
}

#[test]
fn interleaved_packages_keep_separate_state() {
    let output = "[a]: FAIL a.test.js\n[b]: FAIL b.test.js\n[a]:   ● one\n[b]:   ● two\n\
                  [b]: Tests: 1 failed, 1 total\n[a]: Tests: 1 failed, 1 total";
    assert_counts(output, (0, 2, 0), &["one (a.test.js)", "two (b.test.js)"]);
}

#[test]
fn parallel_go_events_are_attributed_to_their_tests() {
    let events = [
        ("TestA", "=== RUN   TestA\n"),
        ("TestB", "=== RUN   TestB\n"),
        ("TestA", "    a_test.go:7: wrong"),
        ("TestA", " total\n"),
        ("TestB", "--- PASS: TestB (0.00s)\n"),
        ("TestA", "--- FAIL: TestA (1.50s)\n"),
    ];
    let format_event = |(test, output): (&str, &str)| {
        format!(r#"{{"Action":"output","Package":"shop","Test":"{test}","Output":{output:?}}}"#)
    };
    let failure = parse_output(&events.map(format_event).join("\n")).unwrap().results.remove(0);
    assert_eq!((failure.status, failure.line, failure.seconds), (TestStatus::Failed, Some(7), Some(1.5)));
    assert_eq!(failure.message.as_deref(), Some("wrong total"));
}

#[test]
fn go_file_name_is_resolved_in_its_package() {
    let files = [("go.mod", "module example.com/shop"), ("a_test.go", ""), ("shop/a_test.go", "")];
    for (package, expected) in [("example.com/shop", "a_test.go:7"), ("example.com/shop/shop", "shop/a_test.go:7")] {
        let output = format!("--- FAIL: TestA (0s)\n    a_test.go:7: wrong\nFAIL\t{package}\t0.1s");
        assert_eq!(list_positions(&output, "", &files), [expected]);
    }
}

#[test]
fn rust_panic_in_another_file_is_located_in_the_test_module() {
    let output = "     Running unittests src/lib.rs (target/debug/deps/shop-1a)\nrunning 1 test\n\
                  test price::tests::adds ... FAILED\n---- price::tests::adds stdout ----\n\
                  thread 'price::tests::adds' panicked at src/tax.rs:2:1:\noverflow";
    let files = [("src/lib.rs", ""), ("src/tax.rs", ""), ("src/price/mod.rs", ""), ("src/price/tests.rs", "")];
    assert_eq!(list_positions(output, "", &files), ["src/price/tests.rs:0"]);
}

#[test]
fn urls_and_container_paths_are_resolved() {
    for path in ["file:///repository/my%20tests/a.js", "/app/my tests/a.js", r"C:\app\my tests\a.js"] {
        let output = format!("  1 failing\n\n  1) adds:\n     Error: no\n      at Context.a ({path}:4:1)");
        assert_eq!(list_positions(&output, "", &[("my tests/a.js", "")]), ["my tests/a.js:4"], "{path}");
    }
}

#[test]
fn junit_class_names_are_resolved() {
    let paths = ["tests/test_cart.py", "a/com/shop/CartTest.java", "a/com/tax/CartTest.java", "Tests/TaxTests.cs"];
    let (_directory, snapshot) = create_snapshot(&paths.map(|path| (path, "")));
    for (class_name, expected_file) in [
        ("tests.test_cart.CartTest", Some(paths[0])),
        ("com.shop.CartTest$Nested", Some(paths[1])),
        ("Shop.Unit.TaxTests", Some(paths[3])),
        ("CartTest", None),
    ] {
        let mut counts = parse_output(PYTEST_FAILURE).unwrap();
        let result = &mut counts.results[0];
        (result.runner, result.container, result.file) = ("junit".into(), Some(class_name.into()), None);
        resolve_test_paths(&mut counts, Path::new("/repository"), "", &snapshot);
        assert_eq!(counts.results[0].file.as_deref(), expected_file, "{class_name}");
    }
}

/// There is no recording of these formats.
#[test]
fn dotnet_surefire_3_and_phpunit_events_are_read() {
    let vstest_output = "  Failed Shop.CartTests.Adds(price: 1.5) [12 ms]\n  Error Message:\n   Values differ\n  \
                         Stack Trace:\n     at Shop.CartTests.Adds() in /repository/t/CartTests.cs:line 9\n\
                         Passed!  - Failed:     0, Passed:     2, Skipped:     0, Total:     2, Duration: 1 ms\n\
                         Failed!  - Failed:     1, Passed:     1, Skipped:     1, Total:     3, Duration: 1 ms";
    assert_counts(vstest_output, (3, 1, 1), &["Shop.CartTests.Adds(price: 1.5)"]);
    assert_eq!(list_positions(vstest_output, "", &[("t/CartTests.cs", "")]), ["t/CartTests.cs:9"]);
    let platform_output = "failed Shop.CartTests.Adds (12ms)\n  Values differ\nTest run summary: Failed!\n  total: 3\n  \
                           failed: 1\n  succeeded: 2\n  skipped: 0";
    assert_counts(platform_output, (2, 1, 0), &["Shop.CartTests.Adds"]);
    let surefire_output = "[ERROR] shop.CartTest.adds(int, int)[1] -- Time elapsed: 0.009 s <<< FAILURE!\n\
                           [ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0";
    assert_counts(surefire_output, (1, 1, 0), &["shop.CartTest.adds(int, int)[1]"]);
    let phpunit_output = "PHPUnit Started (PHPUnit 12.0.0 using PHP 8.4.0 (cli) on Linux)\nTest Passed (CartTest::testA)\n\
                          Test Failed (CartTest::testB#0)\nFailed asserting.\nPHPUnit Finished (Shell Exit Code: 1)";
    assert_counts(phpunit_output, (1, 1, 0), &["CartTest::testB#0"]);
}

#[test]
fn every_failure_of_a_large_run_is_named() {
    let failures: String = (0..20_000).map(|index| format!("--- FAIL: TestA/{index} (0s)\n")).collect();
    assert_eq!(parse_output(&(failures + "FAIL\tshop\t1s")).unwrap().failures.len(), 20_000);
}

fn list_recorded_lines() -> Vec<String> {
    let directory = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/runners");
    let runners = rules::FORMATS.iter().map(|format| directory.join(&format.name));
    let paths =
        runners.flat_map(|runner| ["verbose.txt", "failing.txt", "load-error.txt"].map(|case| runner.join(case)));
    let recordings: String = paths.filter_map(|path| fs::read_to_string(path).ok()).collect();
    recordings.lines().map(str::to_owned).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn shuffled_output_has_unique_ids_and_counts_every_named_failure(
        lines in prop::collection::vec(prop_oneof![9 => prop::sample::select(list_recorded_lines()), 1 => ".*"], 0..200)
    ) {
        let output = lines.join("\n");
        let counts = parse_output(&output).unwrap_or_default();
        let ids: HashSet<&String> = counts.results.iter().map(|result| &result.id).collect();
        prop_assert_eq!(ids.len(), counts.results.len());
        prop_assert!(counts.failed >= counts.failures.len() as u64);
    }
}
