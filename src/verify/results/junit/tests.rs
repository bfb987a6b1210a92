//! Tests the parser on the XML that real runners wrote, and on variants of it.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::state::{TestCounts, TestResult, TestStatus};
use crate::verify::results::TrialResults;

fn read_recording(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/data/junit/{name}.xml", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn count_tests(xml: &str) -> TestCounts {
    TrialResults::from_text(xml).unwrap().count_tests()
}

fn list_results(recording: &str, status: TestStatus) -> Vec<TestResult> {
    count_tests(&read_recording(recording)).results.into_iter().filter(|result| result.status == status).collect()
}

fn format_location(result: &TestResult) -> String {
    let file = result.file.as_deref().unwrap_or("?").trim_start_matches("/repository/").trim_start_matches("./");
    format!("{file}:{}", result.line.unwrap_or(0))
}

#[test]
fn recordings_have_the_runners_counts() {
    for (recording, expected) in [
        ("bun-failing", (3, 3, 1)),
        ("bun-hook", (2, 1, 0)),
        ("deno-failing", (2, 5, 1)),
        ("jest-failing", (3, 3, 1)),
        ("jest-hook", (2, 2, 0)),
        ("maven-failing", (1, 3, 1)),
        ("maven-retried", (1, 0, 0)),
        ("maven-exhausted", (0, 1, 0)),
        ("mocha-failing", (3, 3, 1)),
        ("mocha-hook", (2, 1, 0)),
        ("node-failing", (3, 3, 1)),
        ("node-hook", (2, 2, 0)),
        ("node-subtests", (3, 1, 0)),
        ("node-todo", (2, 0, 1)),
        ("phpunit-failing", (2, 4, 1)),
        ("playwright-hook", (2, 1, 1)),
        ("playwright-projects", (2, 2, 0)),
        ("pytest-failing", (2, 3, 1)),
        ("pytest-hook", (5, 2, 1)),
        ("pytest-retried", (6, 0, 1)),
        ("pytest-subtests", (1, 2, 0)),
        ("rspec-failing", (2, 3, 1)),
        ("vitest-failing", (3, 3, 1)),
        ("vitest-hook", (2, 1, 2)),
        ("vitest-projects", (5, 3, 1)),
        ("vitest-unhandled", (7, 1, 1)),
    ] {
        let counts = count_tests(&read_recording(recording));
        assert_eq!((counts.passed, counts.failed, counts.skipped), expected, "{recording}");
        let ids: std::collections::HashSet<&String> = counts.results.iter().map(|result| &result.id).collect();
        assert_eq!(ids.len() as u64, expected.0 + expected.1 + expected.2, "{recording}");
    }
}

#[test]
fn failure_has_the_line_in_the_test_file_and_the_message() {
    for (recording, name, expected_location, expected_message) in [
        ("bun-failing", "unknown code", "test/cart.test.js:11", "TypeError: undefined is not an object"),
        ("deno-failing", "unknown code", "test/cart.test.js:10", "Uncaught TypeError: Cannot read"),
        ("gradle-failing", "unknownCode", "CartTest.java:28", "java.lang.IllegalArgumentException: unknown code"),
        ("jest-failing", "unknown code", "test/cart.test.js:10", "TypeError: Cannot read"),
        ("maven-failing", "unknownCode", "CartTest.java:28", "java.lang.IllegalArgumentException: unknown code"),
        ("mocha-failing", "unknown code", "test/cart.test.js:11", "Cannot read"),
        ("nextest-failing", "multiplies", "src/lib.rs:14", "assertion `left == right` failed\nleft: 10\nright: 15"),
        ("node-failing", "unknown code", "test/cart.test.js:12", "Cannot read"),
        ("phpunit-failing", "testUnknownCode", "tests/CartTest.php:16", "RuntimeException: unknown code NONE"),
        ("playwright-projects", "[mobile]", "test/cart.test.js:6", "expect(received).toBe(expected)"),
        ("pytest-failing", "test_unknown_code", "tests/test_cart.py:17", "KeyError: 'NONE'"),
        ("rspec-failing", "unknown code", "spec/cart_spec.rb:10", "KeyError: key not found"),
        ("vitest-failing", "unknown code", "test/cart.test.js:11", "TypeError: Cannot read"),
    ] {
        let failures = list_results(recording, TestStatus::Failed);
        let failure = failures.iter().find(|failure| failure.id.contains(name)).expect(recording);
        assert_eq!(format_location(failure), expected_location, "{recording}");
        assert!(failure.message.as_ref().unwrap().contains(expected_message), "{recording}: {failure:?}");
    }
}

#[test]
fn result_has_container_name_parts_and_duration() {
    let failure = &list_results("vitest-failing", TestStatus::Failed)[1];
    assert_eq!(failure.id, "test/cart.test.js.cart > discount > ignores an unknown code");
    assert_eq!(failure.container.as_deref(), Some("test/cart.test.js"));
    assert_eq!(failure.name_parts, ["cart", "discount", "ignores an unknown code"]);
    assert!(failure.seconds.is_some_and(|seconds| seconds > 0.0));
    assert_eq!(format_location(&list_results("phpunit-failing", TestStatus::Skipped)[0]), "tests/CartTest.php:30");
}

#[test]
fn retried_pass_is_flaky() {
    for recording in ["bun-retried", "maven-retried", "nextest-retried", "pytest-retried"] {
        assert_eq!(list_results(recording, TestStatus::Flaky).len(), 1, "{recording}");
    }
}

#[test]
fn pytest_attempts_of_a_failing_test_are_not_passes() {
    let attempt = r#"<testcase name="a"/>"#;
    let xml = format!(
        r#"<testsuite name="pytest" tests="1">{attempt}{attempt}<testcase name="a"><failure/></testcase></testsuite>"#
    );
    let counts = count_tests(&xml);
    assert_eq!((counts.passed, counts.failed), (0, 1));
}

#[test]
fn file_that_fails_to_load_is_a_load_error() {
    for (recording, expected_location, expected_message) in [
        ("node-load-error", "test/broken.test.js:0", "test failed"),
        ("pytest-load-error", "tests/test_broken.py:1", "ImportError: cannot import name 'missing'"),
        ("vitest-load-error", "test/broken.test.js:2", "Error: Cannot find module"),
    ] {
        let [error] = &list_results(recording, TestStatus::LoadError)[..] else { panic!("{recording}") };
        assert_eq!(format_location(error), expected_location);
        assert!(error.message.as_ref().unwrap().starts_with(expected_message), "{error:?}");
        assert!(error.name_parts.is_empty());
    }
}

#[test]
fn ids_do_not_depend_on_the_directory_or_the_machine() {
    let list_ids = |xml: &str| count_tests(xml).results.into_iter().map(|result| result.id).collect::<Vec<_>>();
    for recording in ["node-failing", "node-load-error", "vitest-projects"] {
        let xml = read_recording(recording);
        assert_eq!(list_ids(&xml.replace("/repository", "/base").replace("localhost", "worker")), list_ids(&xml));
    }
}

#[test]
fn case_names_for_baselines_are_classname_and_name() {
    for (recording, expected_case) in [
        ("playwright-projects", "test/cart.test.js.cart › computes the total"),
        ("node-failing", "cart.computes the total"),
        ("node-todo", "test.refunds"),
    ] {
        assert_eq!(TrialResults::from_text(&read_recording(recording)).unwrap().trials[0].case, expected_case);
    }
}

#[test]
fn status_attribute_marks_a_case_as_skipped() {
    let counts = count_tests(
        r#"<testsuite><testcase name="a" status="run"/><testcase name="b" status="notrun"/>
        <testcase name="c" status="disabled"/><testcase name="d" status="run" result="skipped"/></testsuite>"#,
    );
    assert_eq!((counts.passed, counts.failed, counts.skipped), (1, 0, 3));
}

#[test]
fn failure_outside_the_cases_is_counted_once() {
    for xml in [
        r#"<testsuites errors="2"><testsuite errors="2"><testcase name="a"/></testsuite></testsuites>"#,
        r#"<testsuites failures="1"><testsuite><testcase name="a"/></testsuite></testsuites>"#,
        r#"<testsuite errors="1"><error message="no database"/><testcase name="a"/></testsuite>"#,
        r#"<testsuites><testcase name="a"/><!-- fail 1 --></testsuites>"#,
    ] {
        assert_eq!(count_tests(xml).failures, ["(set-up)"], "{xml}");
    }
}

#[test]
fn node_file_without_tests_is_not_a_pass() {
    let counts = count_tests(r#"<testsuites><testcase name="a.js" classname="test" file="/app/a.js"/></testsuites>"#);
    assert_eq!((counts.passed, counts.skipped), (0, 1));
}

#[test]
fn appended_files_have_unique_ids() {
    let parse = || TrialResults::from_text(r#"<testsuite><testcase name="a" status="notrun"/></testsuite>"#).unwrap();
    let mut results = parse();
    results.append(parse());
    let ids: Vec<String> = results.count_tests().results.into_iter().map(|result| result.id).collect();
    assert_eq!(ids, ["a", "a #2"]);
}

const FRAGMENTS: &[&str] = &[
    "<testcase name='a'/>",
    "<testcase name='a' classname='é.js' line='-1' time='NaN'><skipped/></testcase>",
    "<testcase name='b'><failure>é.py:99999999999999999999999 &bad; é.js:3</failure></testcase>",
    "<testcase name='c'><flakyFailure/><skipped type='todo'/></testcase>",
    "<testsuite name='pytest' tests='0' errors='18446744073709551615' failures='1'/>",
    "<error/>",
    "<!-- fail 1 -->",
];

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn counts_match_results_and_truncation_is_an_error(
        fragments in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..10),
        end in any::<prop::sample::Index>(),
    ) {
        let xml = format!("<testsuites>{}</testsuites>", fragments.concat());
        let counts = count_tests(&xml);
        prop_assert_eq!(counts.passed + counts.failed + counts.skipped, counts.results.len() as u64);
        prop_assert_eq!(counts.failed, counts.failures.len() as u64);
        prop_assert!(TrialResults::from_text(&xml[..xml.floor_char_boundary(end.index(xml.len()))]).is_err());
    }
}
