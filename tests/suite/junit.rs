//! Tests the verdicts for the dialects of JUnit XML.

use crate::test_repo::{GateReport, TestRepo, generate_fake_secret};

fn check_command(command: &str, path: &str, content: impl AsRef<[u8]>) -> (TestRepo, GateReport) {
    let config = format!("packs = []\n[verify.test]\nrun = '{command}'\nresults = 'report.xml'\n");
    let repo = TestRepo::new(&[("harness.toml", &config), (".gitignore", "report.xml\n"), ("cart.txt", "old\n")]);
    repo.write_file(path, content).write_file("cart.txt", "new\n");
    let report = repo.run_check("--run");
    (repo, report)
}

/// The command exits with 0, so only `xml` decides the verdict.
fn check_report(xml: impl AsRef<[u8]>) -> GateReport {
    check_command("cp ../recorded.xml report.xml", "../recorded.xml", xml).1
}

#[track_caller]
fn assert_only_finding(report: &GateReport, expected_id: &str) {
    let findings = report.list_findings("findings");
    assert!(matches!(&findings[..], [finding] if finding.starts_with(expected_id)), "{findings:?}");
}

#[test]
fn declared_errors_without_an_element_fail_the_run() {
    let report = check_report(r#"<testsuite tests="3" errors="2"><testcase name="adds"/></testsuite>"#);
    assert_only_finding(&report, "evidence/failed");
}

#[test]
fn failing_todo_test_does_not_fail_the_run() {
    let source = "const { test } = require('node:test');\ntest('total', () => {});\n\
                  test('discount', { todo: true }, () => { throw new Error('not implemented'); });\n";
    let command = "node --test --test-reporter=junit --test-reporter-destination=report.xml ../cart.test.js";
    check_command(command, "../cart.test.js", source).1.assert_pass().assert_contains("1 passed, 1 skipped");
}

#[test]
fn encoding_and_line_endings_do_not_change_the_result() {
    let xml = format!("\u{feff}{}", include_str!("../data/junit/bun-failing.xml").replace('\n', "\r\n"));
    let utf16: Vec<u8> = xml.replace("UTF-8", "UTF-16").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [xml.into_bytes(), utf16] {
        check_report(bytes).assert_contains("prices 4 item(s)").assert_contains("3 failed");
    }
}

#[test]
fn secret_in_a_failure_is_not_stored() {
    let secret = generate_fake_secret("ghp_<alnum:36>");
    let xml = format!(r#"<testsuite><testcase name="a {secret}"><failure message="{secret}"/></testcase></testsuite>"#);
    let (repo, report) = check_command("cp ../recorded.xml report.xml", "../recorded.xml", xml);
    assert_only_finding(&report, "evidence/failed");
    repo.run_script("harness verify");
    assert_eq!(repo.run_script(&format!("grep -r {secret} .harness-state")).exit_code, 1);
}

#[test]
fn failure_in_one_project_is_a_regression_against_a_stored_baseline() {
    let format_suite = |project: &str, content: &str| {
        format!(
            r#"<testsuite name="a.ts" hostname="{project}"><testcase classname="a.ts" name="loads">{content}</testcase></testsuite>"#
        )
    };
    let suites = [format_suite("chromium", ""), format_suite("firefox", ""), format_suite("webkit", "<failure/>")];
    let repo = TestRepo::new(&[
        ("baseline.jsonl", &"{\"case\":\"a.ts.loads\",\"passed\":true}\n".repeat(3)),
        ("candidate.xml", &format!("<testsuites>{}</testsuites>", suites.concat())),
    ]);
    assert_only_finding(&repo.run_gate_command("harness eval compare baseline.jsonl candidate.xml"), "eval/regression");
}
