//! Tests receipts: a command's result is valid only for the content that it ran on.

use std::time::{Duration, Instant};

use crate::test_repo::{TestRepo, generate_fake_secret};

const MISSING_FINDINGS: &[&str] = &["evidence/missing harness.toml:2"];
const STALE_FINDINGS: &[&str] = &["evidence/stale harness.toml:2"];
const FAILED_FINDINGS: &[&str] = &["evidence/failed harness.toml:2"];

/// Creates a repository with an uncommitted edit to src/a.txt, whose `verify.test` has `command` and `extra_config`.
pub fn create_repo_with_command(command: &str, extra_config: &str) -> TestRepo {
    let config = format!("[verify.test]\nrun = '''{command}'''\n{extra_config}\n");
    let repo =
        TestRepo::new(&[("harness.toml", &config), ("src/a.txt", "old\n"), ("tests/test_a.py", ""), ("README.md", "")]);
    repo.write_file("src/a.txt", "new\n");
    repo
}

#[test]
fn receipt_validity_depends_only_on_input_content() {
    let repo = create_repo_with_command("echo run >> ../runs", "inputs = ['src/']");
    repo.run_check("").assert_block(MISSING_FINDINGS);
    repo.run_check("--partial").assert_pass().assert_contains("work in progress");
    assert!(!repo.root.join("../runs").exists());
    repo.run_gate_command("harness verify").assert_pass();
    repo.append_to_file("README.md", "more")
        .commit_all()
        .run_check("")
        .assert_pass()
        .assert_contains("1 command passed");
    repo.run_check("--head HEAD").assert_pass();
    for edit_command in [
        "echo x >> src/a.txt",
        "touch src/b.txt",
        "chmod +x src/a.txt",
        "git mv src/a.txt src/c.txt",
        "touch Cargo.lock",
        "touch conftest.py",
    ] {
        repo.run_successfully(edit_command);
        repo.run_check("").assert_block(STALE_FINDINGS).assert_contains("Changed after the run");
        repo.run_successfully("git reset -q --hard; git clean -qfd");
        repo.run_check("").assert_pass();
    }
    assert_eq!(repo.read_file("../runs"), "run\n");
}

#[test]
fn edit_to_assume_unchanged_file_makes_receipt_stale() {
    let repo = create_repo_with_command("true", "");
    repo.commit_all()
        .run_successfully("harness verify; git update-index --assume-unchanged src/a.txt; echo x >> src/a.txt");
    repo.run_check("").assert_block(STALE_FINDINGS);
}

#[test]
fn command_is_required_only_when_inputs_change() {
    let repo = create_repo_with_command("false", "inputs = ['lib/']");
    assert_eq!(repo.run_check("--run").assert_pass().get_check_status("verify/test"), Some("skipped"));
    repo.run_gate_command("harness verify").assert_pass().assert_contains("no command passed");
    repo.run_gate_command("harness verify test").assert_block(FAILED_FINDINGS);
    repo.assert_error("harness verify tset", &["Did you mean `test`?"]);
    repo.run_successfully("git checkout -q .");
    repo.run_gate_command("harness verify").assert_block(FAILED_FINDINGS);
    TestRepo::create_sample_app()
        .write_file("a", "")
        .run_check("")
        .assert_pass()
        .assert_contains("no command is configured");
}

#[test]
fn latest_receipt_applies_and_run_flag_ignores_receipts() {
    let repo = create_repo_with_command("test ! -e ../broken", "");
    repo.run_check("--run").assert_pass();
    assert!(!repo.root.join(".harness-state").exists());
    repo.run_successfully("harness verify; touch ../broken");
    repo.run_check("").assert_pass();
    repo.run_check("--run").assert_block(FAILED_FINDINGS);
    repo.run_gate_command("harness verify").assert_block(FAILED_FINDINGS);
    repo.run_check("--approved").assert_block(FAILED_FINDINGS);
    assert_eq!(
        repo.run_check("--run --skip verify/test").assert_pass().get_check_status("verify/test"),
        Some("skipped")
    );
}

#[test]
fn command_output_files_keep_receipt_current_until_edited() {
    let repo = create_repo_with_command("echo $$ > report.txt", "[verify.lint]\nrun = 'echo $$ > lint.txt'");
    repo.run_successfully("harness verify; echo more >> src/a.txt; harness verify");
    repo.commit_all().run_check("").assert_pass();
    repo.append_to_file("report.txt", "forged").run_check("").assert_contains("evidence/stale");
}

#[test]
fn command_that_modifies_inputs_has_stale_receipt() {
    let repo = create_repo_with_command("echo x >> src/a.txt", "");
    repo.run_gate_command("harness verify").assert_block(STALE_FINDINGS).assert_contains("src/a.txt");
    repo.run_check("").assert_block(STALE_FINDINGS);
    repo.run_check("--run").assert_block(STALE_FINDINGS);
}

#[test]
fn changed_command_reports_base_and_head_versions() {
    let repo = create_repo_with_command("echo old", "");
    let report =
        repo.replace_in_file("harness.toml", "echo old", "echo new").write_file("more.txt", "a").run_check("--run");
    assert_eq!(
        [report.get_check_status("verify/test"), report.get_check_status("verify/test (base)")],
        [Some("passed"); 2]
    );
}

#[test]
fn base_command_is_enforced_until_approved() {
    let repo = create_repo_with_command("false", "");
    repo.replace_in_file("harness.toml", "false", "echo hi");
    repo.run_gate_command("harness verify").assert_block(&["evidence/failed harness.toml"]);
    repo.run_check("")
        .assert_block(&["evidence/failed harness.toml", "harness/changed harness.toml"])
        .assert_contains("instead of `false`");
    repo.run_check("--approved").assert_pass();
}

#[test]
fn failure_reports_test_names_and_redacted_output_tail() {
    let secret = generate_fake_secret("ghp_<alnum:36>");
    let repo = create_repo_with_command("cat ../log; exit 1", "");
    repo.write_file(
        "../log",
        format!(
            "{}FAILED tests/test_a.py::test_b - {secret}\n\x1b[31m1 failed, 2 passed in 0.1s\x1b[0m\n",
            "noise\n".repeat(400_000)
        ),
    );
    repo.run_gate_command("harness verify")
        .assert_block(&["evidence/failed tests/test_a.py"])
        .assert_contains("`tests/test_a.py::test_b` fails")
        .assert_contains("2 passed, 1 failed")
        .assert_contains("ghp_****");
    assert_eq!(repo.run_script(&format!("grep -rq {secret} .harness-state")).exit_code, 1);
    assert!(repo.run_successfully("cat .harness-state/receipts/*").len() < 1_300_000);
}

#[test]
fn test_counts_are_parsed_for_each_runner() {
    for (output, summary) in [
        ("===== 3 passed, 1 skipped, 2 warnings in 0.12s =====", "3 passed, 1 skipped"),
        (
            "FAIL: test_a (t.A.test_a)\nRan 5 tests in 0.001s\n\nFAILED (failures=1, errors=1, skipped=1)",
            "2 passed, 2 failed, 1 skipped",
        ),
        ("Test Suites: 1 passed, 1 total\nTests:       1 skipped, 4 passed, 5 total", "4 passed, 1 skipped"),
        (" Test Files  1 passed (1)\n      Tests  1 failed | 2 passed (3)", "2 passed, 1 failed"),
        ("  7 passing (12ms)\n  1 pending", "7 passed, 1 skipped"),
        ("# tests 3\n# pass 2\n# fail 0\n# skipped 1", "2 passed, 1 skipped"),
        (
            "test result: ok. 2 passed; 0 failed; 1 ignored; 0 measured\ntest result: ok. 3 passed; 0 failed; 0 ignored; 0 measured",
            "5 passed, 1 skipped",
        ),
        (
            "test result: FAILED. 0 passed; 1 failed; 0 ignored;\n     Summary [   0.1s] 9 tests run: 8 passed, 1 failed, 2 skipped",
            "8 passed, 1 failed, 2 skipped",
        ),
        ("--- PASS: TestA (0.00s)\n--- SKIP: TestB (0.00s)\nok  \tshop\t0.002s", "1 passed, 1 skipped"),
        ("?   \tshop/cmd\t[no test files]\nok  \tshop\t(cached)", "exit 0, in"),
        (
            "[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 0, Time elapsed: 1 s\n[INFO] Tests run: 4, Failures: 0, Errors: 0, Skipped: 1",
            "3 passed, 1 skipped",
        ),
        ("> Task :test FAILED\n6 tests completed, 2 failed", "4 passed, 2 failed"),
    ] {
        let repo = create_repo_with_command("cat ../log", "");
        let report = repo.write_file("../log", output).run_check("--run");
        assert_eq!(report.assert_contains(summary).0["verdict"] == "block", summary.contains("failed"), "{output}");
    }
}

#[test]
fn tests_with_same_name_are_disambiguated() {
    for (output, names) in [
        (
            "--- FAIL: TestV (0.00s)\n    --- FAIL: TestV/a (0.00s)\nFAIL\tshop/a\t0.1s\n--- FAIL: TestV (0.00s)\nFAIL\tshop/b\t0.1s",
            ["TestV/a (shop/a)", "TestV (shop/b)"],
        ),
        (
            "  net\n    1) works\n\n  2 failing\n\n  1) net\n       works:\n\n  2) gross\n       in cents\n         works:\n        diff:",
            ["net › works", "gross › in cents › works"],
        ),
        (
            "FAIL a.test.js\n  ● works\nFAIL b.test.js (5.1 s)\n  ● works\nTests: 2 failed, 2 total",
            ["works (a.test.js)", "works (b.test.js)"],
        ),
        (
            "    not ok 1 - works\n      location: '/t/a.js:2:3'\nnot ok 1 - net\n  location: '/t/a.js:1:1'\n  failureType: 'subtestsFailed'\nnot ok 2 - works\n  location: '/t/a.js:5:1'\n# fail 2",
            ["works (a.js:2:3)", "works (a.js:5:1)"],
        ),
        (
            "✖ net (1ms)\nℹ fail 2\n✖ failing tests:\ntest at a.js:2:3\n✖ works (1ms)\ntest at a.js:5:1\n✖ works (1ms)",
            ["works (a.js:2:3)", "works (a.js:5:1)"],
        ),
    ] {
        let report = create_repo_with_command("cat ../log; exit 1", "").write_file("../log", output).run_check("--run");
        let details = report.0["findings"][0]["details"].as_array().unwrap();
        assert_eq!(details[..details.len() - 1], names.map(|name| format!("Fails: {name}")));
    }
}

#[test]
fn successful_run_with_zero_tests_is_not_evidence() {
    let outputs = [
        "Ran 0 tests in 0.000s\n\nOK",
        "2 skipped in 0.1s",
        "?   \tshop\t[no test files]",
        "[INFO] No tests to run.",
        "> Task :test NO-SOURCE",
    ];
    let repo = create_repo_with_command("cat ../log", "");
    for output in outputs {
        repo.write_file("../log", output).run_check("--run").assert_block(&["evidence/no-tests harness.toml:2"]);
    }
    repo.run_successfully("git rm -qr tests");
    repo.merge_into_main()
        .write_file("src/a.txt", "newer")
        .run_check("--run")
        .assert_flag(&["evidence/no-tests harness.toml:2"]);
}

#[test]
fn results_file_overrides_exit_code() {
    let repo = create_repo_with_command("cp ../out.xml out.xml || true", "results = 'out.xml'");
    let build_junit_xml = |cases: &str| {
        format!("\u{feff}<?xml version=\"1.0\"?>\r\n<testsuite><testcase name=\"a\"/>{cases}</testsuite>")
    };
    repo.write_file("out.xml", build_junit_xml(""))
        .run_check("--run")
        .assert_block(FAILED_FINDINGS)
        .assert_contains("did not write the file");
    repo.write_file("../out.xml", build_junit_xml("<testcase name=\"b\"><skipped/></testcase>"))
        .run_check("--run")
        .assert_pass()
        .assert_contains("1 passed, 1 skipped");
    repo.write_file("../out.xml", build_junit_xml("<testcase classname=\"C\" name=\"b &amp; c\"><error/></testcase>"));
    repo.run_check("--run").assert_block(FAILED_FINDINGS).assert_contains("Fails: C.b & c");
    repo.write_file("../out.xml", "<testsuite><testcase name=\"a\"/>")
        .run_check("--run")
        .assert_block(FAILED_FINDINGS)
        .assert_contains("truncated");
}

#[test]
fn command_runs_in_configured_cwd() {
    create_repo_with_command("test -e a.txt", "cwd = 'src'").run_check("--run").assert_pass();
    create_repo_with_command("true", "cwd = 'gone'")
        .run_check("--run")
        .assert_block(FAILED_FINDINGS)
        .assert_contains("not a directory");
}

fn wait_until(description: &str, condition: impl Fn() -> bool) {
    let start_time = Instant::now();
    while !condition() {
        assert!(start_time.elapsed() < Duration::from_secs(30), "timed out after 30 seconds waiting for {description}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

pub fn wait_for_file(repo: &TestRepo, path: &str) {
    wait_until(path, || std::fs::metadata(repo.root.join(path)).is_ok_and(|metadata| metadata.len() > 0));
}

pub fn assert_process_exits(repo: &TestRepo, pid_file: &str) {
    wait_until("the child process to exit", || {
        repo.run_script(&format!("ps -o stat= -p $(cat {pid_file}) | grep -v Z")).exit_code != 0
    });
}

#[test]
fn child_processes_terminate_on_exit_or_timeout() {
    let repo = create_repo_with_command("sleep 600 & echo $! > ../pid; sleep 600", "timeout = '300ms'");
    repo.run_check("--run").assert_block(FAILED_FINDINGS).assert_contains("timed out after");
    assert_process_exits(&repo, "../pid");
    if cfg!(target_os = "linux") {
        let repo = create_repo_with_command(
            "setsid sh -c \"echo \\$\\$ > ../pid; exec sleep 600\" & until test -s ../pid; do sleep 0.05; done",
            "",
        );
        repo.run_check("--run").assert_pass();
        assert_process_exits(&repo, "../pid");
    }
}

#[test]
fn interrupt_terminates_children_and_writes_no_receipt() {
    let repo = create_repo_with_command("sleep 600 & echo $! > ../pid; wait", "");
    let mut verify_process = repo.build_command("exec harness verify 2> /dev/null").spawn().unwrap();
    wait_for_file(&repo, "../pid");
    repo.run_successfully(&format!("kill -INT {}", verify_process.id()));
    assert_eq!(verify_process.wait().unwrap().code(), Some(130));
    assert_process_exits(&repo, "../pid");
    repo.run_check("").assert_block(MISSING_FINDINGS);
}

#[test]
fn invalid_command_config_is_rejected() {
    for (extra_config, expected_error) in [
        ("timeout = 'soon'", "invalid timeout"),
        ("cwd = '../x'", "outside the repository"),
        ("inputs = []", "is empty"),
        ("input = []", "`inputs`"),
    ] {
        create_repo_with_command("true", extra_config).assert_error("harness check", &["harness.toml", expected_error]);
    }
}
