//! Proof runs: the base's tests on the head's code, and the new tests on the base's code.

use crate::evidence::{assert_process_exits, wait_for_file};
use crate::test_repo::TestRepo;

const OLD_TESTS_FAIL: &[&str] = &["evidence/old-tests-fail harness.toml:3"];
const NEW_TESTS_IDLE: &[&str] = &["evidence/new-tests-idle harness.toml:3"];
const UNITTEST_COMMAND: &str = "python3 -m unittest discover -s tests";
const TEST_SOURCE: &str = "import unittest
from shop import price

class Price(unittest.TestCase):
    def test_net(self):
        self.assertEqual(price.net(12), 10)
";

fn format_config(test_command: &str) -> String {
    format!("packs = []\n[verify.test]\nrun = '''{test_command}'''\nprove = true\n")
}

/// Creates a Python project with a `src` layout and an editable install, which imports from the working tree's absolute path.
fn create_python_project(test_command: &str, tax: u8) -> TestRepo {
    let code = format!("def net(gross):\n    return gross - {tax}\n");
    let files = [
        ("harness.toml", &*format_config(test_command)),
        ("src/shop/__init__.py", ""),
        ("src/shop/price.py", &code),
        ("tests/test_price.py", TEST_SOURCE),
    ];
    let repo = TestRepo::new(&files);
    repo.run_successfully("site=$(python3 -m site --user-site); mkdir -p $site; echo $PWD/src > $site/shop.pth");
    repo
}

#[test]
fn editing_a_failing_test_to_pass_blocks() {
    let repo = create_python_project(UNITTEST_COMMAND, 3);
    repo.replace_in_file("tests/test_price.py", "10)", "9)").append_to_file("src/shop/price.py", "# Reviewed.\n");
    let snapshot_working_tree =
        || repo.run_successfully("git status --porcelain --ignored; find . -type f -exec cksum {} + | sort");
    let initial_snapshot = snapshot_working_tree();
    repo.run_check("--run").assert_block(OLD_TESTS_FAIL).assert_contains("test_net");
    assert_eq!(initial_snapshot, snapshot_working_tree());
    repo.run_check("--run --approved").assert_pass();
}

#[test]
fn runner_settings_in_a_manifest_are_reverted_with_the_tests() {
    let repo = create_python_project(&format!("{UNITTEST_COMMAND} $(sed -n 's/^addopts = //p' setup.cfg)"), 3);
    repo.append_to_file("tests/test_price.py", "    def test_easy(self):\n        self.assertTrue(price)\n");
    repo.write_file("setup.cfg", "[metadata]\nname = shop\n\n[tool:pytest]\naddopts = -q\n").merge_into_main();
    repo.replace_in_file("setup.cfg", "-q", "-k easy")
        .run_check("--run")
        .assert_block(OLD_TESTS_FAIL)
        .assert_contains("test_net");
    repo.merge_into_main().replace_in_file("setup.cfg", "shop", "store");
    assert_eq!(repo.run_check("--run").assert_pass().get_check_status("proof/test/old-tests"), None);
}

#[test]
fn first_test_script_of_a_project_is_not_tampering() {
    let test_command = "sh -c \"$(jq -r .scripts.test package.json)\"";
    let repo = TestRepo::new(&[
        ("harness.toml", &format_config(test_command)),
        ("package.json", r#"{"scripts": {"test": "exit 1"}}"#),
    ]);
    repo.write_file("test/a.sh", "true\n")
        .replace_in_file("package.json", "exit 1", "sh test/a.sh")
        .run_check("--run")
        .assert_pass();
    repo.write_file("test/a.sh", "false\n")
        .merge_into_main()
        .replace_in_file("package.json", "sh test/a.sh", "true")
        .run_check("--run")
        // The script names no failing test, so the failures on the base and on the head may differ.
        .assert_flag(OLD_TESTS_FAIL);
}

#[test]
fn behaviour_changed_with_its_test_flags_despite_an_editable_install() {
    let repo = create_python_project(UNITTEST_COMMAND, 2);
    repo.replace_in_file("src/shop/price.py", "2", "3").replace_in_file("tests/test_price.py", "10)", "9)");
    repo.run_gate_command("harness verify").assert_flag(OLD_TESTS_FAIL);
    repo.commit_all().run_check("").assert_flag(OLD_TESTS_FAIL);
}

#[test]
fn test_refactoring_runs_the_command_one_extra_time() {
    let repo = create_python_project(&format!("echo run >> $HOME/runs; {UNITTEST_COMMAND}"), 2);
    repo.run_successfully("git mv tests/test_price.py tests/test_net.py");
    assert_eq!(repo.run_check("--run").assert_pass().get_check_status("proof/test/old-tests"), Some("passed"));
    assert_eq!(repo.read_file("../home/runs"), "run\nrun\n");
}

#[test]
fn new_test_must_fail_without_the_change() {
    let repo = create_python_project(UNITTEST_COMMAND, 2);
    repo.append_to_file(
        "tests/test_price.py",
        "    def test_gross(self):\n        self.assertEqual(price.net(2), 0)\n",
    );
    repo.write_file("CHANGELOG.md", "More tests.").run_check("--run").assert_pass();
    // A new test that duplicates an existing assertion is also flagged.
    repo.append_to_file(
        "tests/test_price.py",
        "    def test_again(self):\n        self.assertEqual(price.net(12), 10)\n",
    );
    repo.append_to_file("src/shop/price.py", "def gross(net):\n    return net + 2\n")
        .run_check("--run")
        .assert_flag(NEW_TESTS_IDLE)
        .assert_contains("test_gross")
        .assert_contains("test_again");
    let report = repo.replace_in_file("tests/test_price.py", "net(2), 0", "gross(0), 2").run_check("--run");
    assert_eq!(report.assert_pass().get_check_status("proof/test/new-tests"), Some("passed"));
}

#[test]
fn run_that_fails_only_in_the_temporary_tree_is_unverified() {
    let repo = create_python_project(&format!("git rev-parse HEAD && {UNITTEST_COMMAND}"), 3);
    repo.replace_in_file("tests/test_price.py", "10)", "9)")
        .run_check("--run")
        .assert_flag(&["evidence/unverified harness.toml:3"]);
}

#[test]
fn proof_expires_when_the_base_changes() {
    let repo = create_python_project(UNITTEST_COMMAND, 3);
    repo.replace_in_file("tests/test_price.py", "10)", "9)")
        .commit_all()
        .append_to_file("tests/test_price.py", "# Note.\n")
        .run_successfully("harness verify --base HEAD");
    repo.run_check("--base HEAD").assert_pass();
    repo.run_check("").assert_flag(&["evidence/unverified harness.toml:3"]);
}

#[test]
fn temporary_tree_is_removed_after_sigterm_and_sigkill() {
    let repo = create_python_project(
        &format!("test -e .git || {{ echo $$ > $HOME/pid; exec sleep 600; }}; {UNITTEST_COMMAND}"),
        2,
    );
    repo.append_to_file("tests/test_price.py", "LIMIT = 1\n").run_successfully("mkdir ../tmp");
    let start_and_signal_verify = |signal: &str| {
        repo.run_successfully("rm -f ../home/pid");
        let mut verify_process =
            repo.build_command("TMPDIR=$PWD/../tmp exec harness verify 2> /dev/null").spawn().unwrap();
        wait_for_file(&repo, "../home/pid");
        repo.run_successfully(&format!("kill -{signal} {}", verify_process.id()));
        verify_process.wait().unwrap();
    };
    start_and_signal_verify("KILL");
    repo.run_successfully("kill $(cat ../home/pid) || true; test -n \"$(ls ../tmp)\"");
    start_and_signal_verify("TERM");
    assert_process_exits(&repo, "../home/pid");
    assert_eq!(repo.run_successfully("ls ../tmp"), "");
}

#[test]
fn temporary_tree_has_dependencies_and_its_own_workspace_symlinks() {
    let test_command = ". node_modules/tool/check.sh; . node_modules/@own/price/net.sh; . tests/test.sh; case $PWD in */tree) rm -rf node_modules/*; esac";
    let files = [
        ("harness.toml", &*format_config(test_command)),
        (".gitignore", "node_modules\n"),
        ("packages/price/net.sh", "net=10\n"),
        ("tests/test.sh", "check 10\n"),
    ];
    let repo = TestRepo::new(&files);
    repo.write_file("node_modules/tool/check.sh", "check() { test $net = $1 || exit 1; }\n");
    repo.run_successfully("mkdir node_modules/@own; ln -s ../../packages/price node_modules/@own/price");
    repo.write_file("packages/price/net.sh", "net=9\n")
        .write_file("tests/test.sh", "check 9\n")
        .run_check("--run")
        .assert_flag(OLD_TESTS_FAIL);
    assert!(repo.root.join("node_modules/tool/check.sh").exists());
}

#[test]
fn inline_rust_tests_are_separated_from_source_code() {
    let library = "pub mod price {\n    pub fn net(gross: u8) -> u8 { gross - 3 }\n\n    #[cfg(test)]\n    mod tests {\n        #[test]\n        fn net() { assert_eq!(super::net(12), 10); }\n    }\n}\n";
    let rustc = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
    let test_command = format!("RUSTC={} {} test --lib", rustc.display(), env!("CARGO"));
    let manifest = "[package]\nname = 'shop'\nedition = '2021'\n";
    let repo = TestRepo::new(&[
        ("harness.toml", &format_config(&test_command)),
        ("Cargo.toml", manifest),
        (".gitignore", "target\n"),
        ("src/lib.rs", library),
    ]);
    repo.replace_in_file("src/lib.rs", "10)", "9)")
        .run_gate_command("harness verify")
        .assert_block(OLD_TESTS_FAIL)
        .assert_contains("price::tests::net");
    repo.merge_into_main()
        .replace_in_file("src/lib.rs", "- 3", "- 2")
        .replace_in_file("src/lib.rs", "9)", "10)")
        .run_check("--run")
        .assert_flag(OLD_TESTS_FAIL);
    repo.merge_into_main().replace_in_file(
        "src/lib.rs",
        "#[test]",
        "#[test]\nfn more() { assert_eq!(super::net(2), 0); }\n#[test]",
    );
    repo.append_to_file("src/lib.rs", "pub fn untested() {}\n").run_check("--run").assert_flag(NEW_TESTS_IDLE);
}

#[test]
fn ignored_runner_settings_and_ignored_source_are_absent_from_the_temporary_tree() {
    let repo = create_python_project(&format!("{UNITTEST_COMMAND} $(cat pytest.ini 2>/dev/null)"), 2);
    repo.write_file(".gitignore", "pytest.ini\n__pycache__\n").merge_into_main().write_file("pytest.ini", "-k easy");
    repo.replace_in_file("src/shop/price.py", "- 2", "- 3").replace_in_file(
        "tests/test_price.py",
        "(12)",
        "(gross=12)",
    );
    repo.append_to_file("tests/test_price.py", "    def test_easy(self):\n        self.assertTrue(price)\n");
    repo.run_check("--run").assert_contains("not in the temporary tree");

    let repo = create_python_project(UNITTEST_COMMAND, 2);
    repo.write_file(".gitignore", "extra.py\n").write_file("src/shop/extra.py", "VAT = 2\n");
    repo.append_to_file("src/shop/price.py", "from .extra import VAT\n");
    repo.append_to_file("tests/test_price.py", "    def test_vat(self):\n        self.assertEqual(price.VAT, 2)\n");
    repo.run_check("--run").assert_contains("not in the temporary tree");
}

#[test]
fn run_that_stops_reporting_tests_is_unverified() {
    let repo = create_python_project(UNITTEST_COMMAND, 2);
    repo.append_to_file("src/shop/price.py", "import os\nos._exit(0)\n");
    repo.run_check("--run")
        .assert_flag(&["evidence/unverified harness.toml:3"])
        .assert_contains("ran 1 test on the base");
    create_python_project("true", 2).append_to_file("src/shop/price.py", "VAT = 2\n").run_check("--run").assert_pass();
}

#[test]
fn tests_in_an_undeclared_rust_module_are_unverified() {
    let repo = TestRepo::new(&[("harness.toml", &format_config("true")), ("src/lib.rs", "")]);
    repo.write_file("src/close.rs", "fn close() {}\n#[test]\nfn closes() { assert_eq!(close(), ()); }\n");
    repo.run_check("--run")
        .assert_flag(&["evidence/unverified harness.toml:3"])
        .assert_contains("no `mod` declaration includes src/close.rs");
    repo.write_file("src/lib.rs", "mod close;\n").run_check("--run").assert_pass();
}

#[test]
fn missing_program_is_reported_with_installation_help() {
    let repo = TestRepo::new(&[("a.txt", "")]);
    let output = repo.write_file("harness.toml", format_config("no-such-runner")).run_script("harness verify");
    assert!(output.exit_code == 1 && output.stdout.contains("Install it"), "{}", output.stdout);
}
