//! Tests that the verdict follows the test runner's results, even if the exit code is 0.

use crate::evidence::create_repo_with_command;
use crate::test_repo::{GateReport, TestRepo};

fn check_output(output: impl AsRef<[u8]>) -> GateReport {
    create_repo_with_command("cat ../log", "").write_file("../log", output).run_check("--run")
}

fn check_node_tests(source: &str) -> GateReport {
    let config = "packs = []\n[verify.test]\nrun = 'node --test | cat'\n";
    let repo = TestRepo::new(&[("harness.toml", config), ("cart.test.js", source)]);
    repo.write_file("cart.txt", "changed").run_check("--run")
}

#[track_caller]
fn assert_blocked_by(report: &GateReport, finding_id: &str) {
    assert_eq!(report.0["verdict"], "block", "{}", report.0);
    assert_eq!(report.0["findings"][0]["rule"], finding_id, "{}", report.0);
}

#[test]
fn load_error_fails_the_run() {
    for recording in [
        include_str!("../data/runners/jest/load-error.txt"),
        include_str!("../data/runners/vitest/load-error.txt"),
        include_str!("../data/runners/go/load-error.txt"),
        include_str!("../data/runners/cargo/load-error.txt"),
    ] {
        assert_blocked_by(&check_output(recording), "evidence/failed");
    }
}

#[test]
fn vitest_failure_has_the_same_id_in_every_environment() {
    for recording in [
        include_str!("../data/runners/vitest/ci.txt"),
        include_str!("../data/runners/vitest/claudecode.txt"),
        include_str!("../data/runners/vitest/projects-coloured.txt"),
        include_str!("../data/runners/vitest/pnpm-recursive.txt"),
    ] {
        let report = check_output(recording.replace('\n', "\r\n"));
        assert_blocked_by(report.assert_contains("test/cart.test.js > cart > computes the total"), "evidence/failed");
    }
}

#[test]
fn nested_failure_that_a_passing_test_prints_does_not_fail_the_run() {
    let output = "running 1 test\nFAILED tests/test_a.py::test_b\n1 failed in 0.1s\ntest a ... ok\n\
                  test result: ok. 1 passed; 0 failed; 0 ignored;\n";
    check_output(output).assert_pass().assert_contains("1 passed");
}

#[test]
fn node_file_without_tests_is_not_a_passed_test() {
    assert_blocked_by(&check_node_tests("// No tests.\n"), "evidence/no-tests");
}

#[test]
fn node_script_with_top_level_assertions_is_a_passed_test() {
    check_node_tests("require('node:assert').equal(1 + 1, 2);\n").assert_pass().assert_contains("1 passed");
}

#[test]
fn failed_node_hook_fails_the_run() {
    let source = "const { after, describe, it } = require('node:test');\n\
                  describe('cart', () => { after(() => { throw new Error('teardown'); }); it('adds', () => {}); });\n";
    assert_blocked_by(&check_node_tests(source), "evidence/failed");
}
