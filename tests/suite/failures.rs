//! Failed runs: locations, logs, retries, flaky tests and tests that also fail on the base.

use crate::test_repo::TestRepo;

const COMMAND: &str = "python3 -m unittest discover -s tests -t .";
const PRICE_TEST: &str = "import unittest
from shop import price

class Price(unittest.TestCase):
    def test_net(self):
        self.assertEqual(price.net(12), 10)
";
const LEGACY_TEST: &str = "import unittest

class Legacy(unittest.TestCase):
    def test_rounding(self):
        self.assertEqual(round(2.5), 3)
";
const FLAKY_TEST: &str = "import os, pathlib, unittest

class Flaky(unittest.TestCase):
    def test_second_attempt(self):
        marker = pathlib.Path(os.environ['HOME'], 'attempted')
        was_attempted = marker.exists()
        marker.touch()
        self.assertTrue(was_attempted)
";
const COUNTED_TEST: &str = "import os, unittest

class Counted(unittest.TestCase):
    def test_counted(self):
        with open(os.environ['HOME'] + '/runs', 'a') as log:
            self.assertEqual(log.write('x'), 1)
";

fn create_project(command: &str, settings: &str, extra_files: &[(&str, &str)]) -> TestRepo {
    let config = format!("packs = []\n[verify.test]\nrun = '''{command}'''\n{settings}\n");
    let files = [
        ("harness.toml", config.as_str()),
        ("shop/__init__.py", ""),
        ("shop/price.py", "def net(gross):\n    return gross - 2\n"),
        ("tests/__init__.py", ""),
        ("tests/test_price.py", PRICE_TEST),
    ];
    let repo = TestRepo::new(&[&files, extra_files].concat());
    repo.write_file("shop/limits.py", "MAX_WEIGHT = 30\n");
    repo
}

#[test]
fn failure_is_located_at_the_assertion_with_its_message_and_log() {
    let repo = create_project(COMMAND, "", &[]);
    repo.replace_in_file("shop/price.py", "- 2", "- 3");
    let expected = ["evidence/failed tests/test_price.py:6"];
    repo.run_check("--run").assert_block(&expected).assert_contains("9 != 10").assert_contains("Full log: /");
    assert!(!repo.root.join(".harness-state").exists());
    repo.run_gate_command("harness verify").assert_block(&expected);
    repo.run_check("").assert_block(&expected).assert_contains("Full log: .harness-state/logs/");
    assert!(repo.run_successfully("cat .harness-state/logs/*.log").contains("Traceback"));
}

#[test]
fn failure_on_the_base_is_approvable_and_a_new_failure_is_not() {
    let repo = create_project(COMMAND, "prove = true", &[("tests/test_legacy.py", LEGACY_TEST)]);
    repo.run_check("--run").assert_block(&["evidence/failing-on-base tests/test_legacy.py:5"]);
    repo.run_check("--run --approved").assert_pass();
    repo.replace_in_file("shop/price.py", "- 2", "- 3")
        .run_check("--run --approved")
        .assert_block(&["evidence/failed tests/test_price.py:6"])
        .assert_contains("Also fails on the base");
}

#[test]
fn edited_failing_test_is_not_a_pre_existing_failure() {
    let repo = create_project(COMMAND, "prove = true", &[("tests/test_legacy.py", LEGACY_TEST)]);
    repo.replace_in_file("tests/test_legacy.py", ", 3)", ", 4)")
        .run_check("--run --approved")
        .assert_block(&["evidence/failed tests/test_legacy.py:5"]);
}

#[test]
fn approval_does_not_hide_failures_after_an_early_exit() {
    let repo =
        create_project(&format!("{COMMAND} --failfast"), "prove = true", &[("tests/test_legacy.py", LEGACY_TEST)]);
    repo.replace_in_file("shop/price.py", "- 2", "- 3")
        .run_check("--run --approved")
        .assert_block(&["evidence/failed tests/test_price.py:6"]);
}

#[test]
fn approved_base_failure_reports_the_steps_that_did_not_run() {
    let repo = create_project(&format!("{COMMAND} && false"), "prove = true", &[("tests/test_legacy.py", LEGACY_TEST)]);
    assert_eq!(repo.run_check("--run --approved").get_check_status("proof/test/remaining-tests"), Some("unverified"));
}

#[test]
fn unnamed_failure_is_never_pre_existing() {
    create_project("exit 1", "prove = true", &[])
        .run_check("--run --approved")
        .assert_block(&["evidence/failed harness.toml:3"]);
}

#[test]
fn retry_runs_only_the_failed_test_and_flags_it() {
    let files = [("tests/test_flaky.py", FLAKY_TEST), ("tests/test_counted.py", COUNTED_TEST)];
    let repo = create_project(COMMAND, "retries = 2", &files);
    repo.run_check("--run").assert_flag(&["evidence/flaky tests/test_flaky.py:8"]);
    assert_eq!(repo.read_file("../home/runs"), "x");
}

#[test]
fn retry_does_not_skip_the_steps_after_the_tests() {
    let repo = create_project(&format!("{COMMAND} && false"), "retries = 1", &[("tests/test_flaky.py", FLAKY_TEST)]);
    repo.run_check("--run").assert_block(&["evidence/failed harness.toml:3"]);
}

#[test]
fn persistent_failure_blocks_after_its_retries() {
    let files = [("tests/test_flaky.py", FLAKY_TEST), ("tests/test_legacy.py", LEGACY_TEST)];
    create_project(COMMAND, "retries = 2", &files)
        .run_check("--run")
        .assert_block(&["evidence/failed tests/test_legacy.py:5"]);
}

#[test]
fn retries_that_the_change_adds_do_not_apply() {
    let repo = create_project(COMMAND, "", &[("tests/test_flaky.py", FLAKY_TEST)]);
    let report = repo.append_to_file("harness.toml", "retries = 1\n").run_check("--run");
    report.assert_contains("evidence/failed").assert_contains("increased from 0 to 1");
}

#[test]
fn pass_after_a_failure_stays_flaky_until_the_content_changes() {
    let repo = create_project(COMMAND, "", &[("tests/test_flaky.py", FLAKY_TEST)]);
    repo.run_successfully("! harness verify; harness verify; harness verify");
    repo.run_check("").assert_flag(&["evidence/flaky tests/test_flaky.py:8"]);
    repo.append_to_file("shop/limits.py", "MIN_WEIGHT = 1\n").run_successfully("harness verify");
    repo.run_check("").assert_pass();
}

#[test]
fn pass_after_installing_a_program_is_not_flaky() {
    let repo = create_project("~/tool", "", &[]);
    repo.run_successfully("! harness verify; echo true > ~/tool; chmod +x ~/tool; harness verify");
    repo.run_check("").assert_pass();
}

#[test]
fn verify_runs_the_quickest_command_first_and_stale_skips_current_receipts() {
    let config =
        "[verify.a]\nrun = 'sleep 0.3; echo a >> ~/order'\n[verify.b]\nrun = 'echo b >> ~/order'\ninputs = ['b/']\n";
    let repo = TestRepo::new(&[("harness.toml", config)]);
    repo.write_file("b/x", "1").run_successfully("harness verify; harness verify; harness verify --stale");
    repo.write_file("y", "1").run_successfully("harness verify --stale");
    assert_eq!(repo.read_file("../home/order").replace('\n', ""), "abbaa");
    repo.run_check("").assert_pass();
}

#[test]
fn receipt_of_a_command_that_uses_the_base_commit_expires_with_the_base() {
    let repo = create_project("echo $HARNESS_BASE_COMMIT > ~/base", "", &[]);
    repo.commit_all().write_file("notes.txt", "1").run_successfully("harness verify");
    assert_eq!(repo.read_file("../home/base").trim(), repo.run_successfully("git rev-parse main"));
    repo.run_check("--base HEAD").assert_block(&["evidence/stale harness.toml:3"]);
}

#[test]
fn added_command_and_workspace_lockfile_make_a_command_required() {
    let command = "[verify.core]\nrun = 'false'\ncwd = 'packages/core'\ninputs = ['packages/core/']\n";
    let repo = TestRepo::new(&[("harness.toml", "packs = []\n"), ("packages/core/a.js", ""), ("pnpm-lock.yaml", "a")]);
    repo.append_to_file("harness.toml", command).write_file("notes.txt", "1");
    repo.run_check("").assert_contains("evidence/missing");
    repo.merge_into_main()
        .write_file("pnpm-lock.yaml", "b")
        .run_check("")
        .assert_block(&["evidence/missing harness.toml:3"]);
}

#[test]
fn added_test_has_its_own_result_and_no_other_test_runs_again() {
    let repo = create_project(COMMAND, "prove = true", &[("tests/test_counted.py", COUNTED_TEST)]);
    repo.replace_in_file("shop/price.py", "gross - 2", "max(0, gross - 2)");
    repo.append_to_file("tests/test_price.py", "    def test_zero(self):\n        self.assertEqual(price.net(0), 0)\n");
    repo.write_file(
        "tests/test_limits.py",
        LEGACY_TEST.replace("unittest\n", "unittest, shop.limits\n").replace("3)", "2)"),
    );
    let report = repo.run_check("--run");
    report.assert_pass().assert_contains("test_zero: failed without the change");
    report.assert_contains("test_rounding: could not load on the base");
    assert_eq!(report.get_check_status("proof/test/old-tests"), None);
    assert_eq!(repo.read_file("../home/runs"), "x");
}

#[test]
fn rename_passes_unless_an_expected_value_changes_with_it() {
    let repo = create_project(COMMAND, "prove = true", &[]);
    repo.run_successfully("sed -i 's/net(\\([g1]\\)/get_net(\\1/' shop/price.py tests/test_price.py");
    repo.run_check("--run").assert_pass().assert_contains("after a rename: `net` → `get_net`");
    repo.replace_in_file("shop/price.py", "- 2", "- 3").replace_in_file("tests/test_price.py", "10)", "9)");
    repo.run_check("--run").assert_flag(&["evidence/old-tests-fail harness.toml:3"]);
}

#[test]
fn proof_uses_the_ignored_build_output_of_a_sibling_package() {
    let test = "const { test } = require('node:test');\nconst assert = require('node:assert');\nconst app = require('./index.js');\n";
    let repo = TestRepo::new(&[
        ("harness.toml", "packs = []\n[verify.app]\nrun = 'node --test'\ncwd = 'app'\nprove = true\n"),
        (".gitignore", "dist/\n"),
        ("core/package.json", r#"{"main": "./dist/index.js"}"#),
        ("app/index.js", "exports.limit = require('../core').limit;\n"),
        ("app/index.test.js", &format!("{test}test('loads', () => assert.ok(app));\n")),
    ]);
    repo.write_file("core/dist/index.js", "exports.limit = 1;\n").replace_in_file("app/index.js", ";", " + 1;");
    repo.append_to_file("app/index.test.js", "test('adds one', () => assert.equal(app.limit, 2));\n");
    repo.run_check("--run").assert_pass().assert_contains("adds one: failed without the change");
    repo.write_file("core/source.js", "exports.limit = 1;\n");
    repo.run_check("--run").assert_pass().assert_contains("adds one: failed without the change");
}

#[test]
fn failure_of_a_contract_command_is_never_pre_existing() {
    let contract = format!("---\ntitle: Rounding\nverify: ['{COMMAND}']\n---\n# Rounding\n");
    let files = [("tests/test_legacy.py", LEGACY_TEST), ("harness/contracts/rounding.md", contract.as_str())];
    let report = create_project(COMMAND, "prove = true", &files).run_check("--run --approved --contract rounding");
    assert!(
        report.list_findings("findings").contains(&"evidence/failed tests/test_legacy.py:5".to_owned()),
        "{}",
        report.0
    );
}

#[test]
fn waivers_for_the_test_directory_do_not_cover_a_failing_test() {
    let settings = "prove = true\n[[allow]]\nrule = '*'\npaths = ['tests/']\nreason = 'Test code.'";
    let repo = create_project(COMMAND, settings, &[("tests/test_legacy.py", LEGACY_TEST)]);
    repo.run_check("--run").assert_block(&["evidence/failing-on-base tests/test_legacy.py:5"]);
    repo.replace_in_file("harness.toml", "'*'", "'evidence/failing-on-base'").merge_into_main();
    repo.write_file("notes.txt", "1").run_check("--run").assert_pass();
    repo.replace_in_file("harness.toml", "'evidence/failing-on-base'", "'*'");
    repo.replace_in_file("tests/test_price.py", "10)", "10)  # harness: allow(evidence/failed) Known.")
        .merge_into_main();
    repo.replace_in_file("shop/price.py", "- 2", "- 3");
    repo.run_check("--run").assert_block(&["evidence/failed tests/test_price.py:6"]);
}

#[test]
fn retry_does_not_hide_a_coverage_threshold_or_a_post_script() {
    let threshold = "echo \"FAIL Required test coverage of 100% not reached.\"; exit 1";
    let test = format!(
        "{FLAKY_TEST}\nimport atexit, sys\nif '-k' not in sys.argv:\n    atexit.register(lambda: (os.system('{threshold}'), os._exit(1)))\n"
    );
    let repo = create_project(COMMAND, "retries = 1", &[("tests/test_flaky.py", &test)]);
    repo.run_check("--run").assert_block(&["evidence/failed harness.toml:3"]);

    let manifest = format!(r#"{{"scripts": {{"test": "{COMMAND}", "posttest": "exit 1"}}}}"#);
    let repo =
        create_project("npm test", "retries = 1", &[("tests/test_flaky.py", FLAKY_TEST), ("package.json", &manifest)]);
    repo.run_check("--run").assert_block(&["evidence/failed harness.toml:3"]);
}

#[test]
fn proof_runs_although_a_test_fails_on_the_base() {
    let repo = create_project(COMMAND, "prove = true", &[("tests/test_legacy.py", LEGACY_TEST)]);
    repo.replace_in_file("shop/price.py", "- 2", "- 3").replace_in_file("tests/test_price.py", "10)", "9)");
    repo.run_check("--run")
        .assert_block(&["evidence/failing-on-base tests/test_legacy.py:5", "evidence/old-tests-fail harness.toml:3"]);
}

#[test]
fn failure_with_another_exception_type_is_new() {
    let repo = create_project(COMMAND, "prove = true", &[]);
    repo.replace_in_file("tests/test_price.py", "10)", "11)").merge_into_main();
    repo.replace_in_file("shop/price.py", "gross - 2", "gross / 0");
    repo.run_check("--run --approved").assert_block(&["evidence/failed tests/test_price.py:6"]);
}

#[test]
fn base_test_that_needs_an_ignored_file_is_unverified() {
    let repo = create_project(COMMAND, "prove = true", &[(".gitignore", "local/\n")]);
    repo.write_file("local/net", "10")
        .replace_in_file("tests/test_price.py", "10)", "int(open('local/net').read()))")
        .merge_into_main();
    repo.write_file("tests/test_price.py", PRICE_TEST)
        .run_check("--run")
        .assert_flag(&["evidence/unverified harness.toml:3"]);
}

#[test]
fn pass_after_setting_a_variable_is_not_flaky() {
    let repo = create_project("test -n \"$SHOP_MODE\"", "", &[]);
    repo.run_successfully("! harness verify; SHOP_MODE=a harness verify");
    repo.run_check("").assert_pass();
}

#[test]
fn go_command_does_not_run_on_the_base_and_keeps_the_path_of_its_tree() {
    let repo =
        create_project("printf 'ok  \\tshop\\t0.1s\\n'; pwd >> ~/runs", "prove = true", &[("go.mod", "module shop\n")]);
    repo.run_check("--run").assert_pass();
    assert_eq!(repo.read_file("../home/runs").lines().count(), 1);
    repo.replace_in_file("tests/test_price.py", "(12)", "(gross=12)")
        .run_successfully("harness verify; harness verify");
    let runs = repo.read_file("../home/runs");
    let directories: Vec<&str> = runs.lines().collect();
    assert!(directories[2].contains("harness-proof-") && directories[2] == directories[4], "{runs}");
}
