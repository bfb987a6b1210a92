//! A receipt is valid only if its inputs were constant while the command ran.

use crate::evidence::create_repo_with_command;
use crate::test_repo::TestRepo;

const STALE: &[&str] = &["evidence/stale harness.toml:2"];

#[test]
fn input_that_is_modified_and_restored_makes_the_receipt_stale() {
    for script in [
        "echo other > src/a.txt; echo new > src/a.txt",
        "cp -p src/a.txt ../copy; echo odd > src/a.txt; cp -p ../copy src/a.txt",
        "git stash -q; git stash pop -q",
        "mv tests/test_a.py ..; mv ../test_a.py tests",
        "mv tests ../moved; cp -r ../moved tests",
        "mv tests ../moved; mv ../moved tests",
    ] {
        let repo = create_repo_with_command(script, "");
        repo.run_gate_command("harness verify").assert_block(STALE);
        repo.run_check("").assert_block(STALE);
    }
}

#[test]
fn switching_branches_and_back_makes_the_receipt_stale() {
    let repo = create_repo_with_command("git switch -q main; git switch -q work", "");
    repo.run_successfully("git checkout -q src; echo 'LIMIT = 1' > src/added.py");
    repo.commit_all().run_check("--run").assert_block(STALE).assert_contains("src/added.py");
}

#[cfg(target_os = "linux")]
#[test]
fn regenerating_a_committed_file_with_identical_content_keeps_the_receipt_current() {
    for script in [
        "echo new > src/a.txt",
        "echo new > src/a.tmp; mv src/a.tmp src/a.txt",
        "rm -r src; mkdir src; echo new > src/a.txt",
        "touch README.md; chmod 644 tests/test_a.py",
    ] {
        let repo = create_repo_with_command(script, "");
        repo.run_gate_command("harness verify").assert_pass();
        repo.run_check("").assert_pass();
    }
}

#[test]
fn source_or_test_file_that_appears_during_the_run_makes_the_receipt_stale() {
    for path in ["tests/test_late.py", "src/late.c", "pytest.ini", "tests/coverage.py"] {
        let repo = create_repo_with_command(&format!("test -e {path} || touch {path}"), "");
        repo.run_check("--run").assert_block(STALE).assert_contains(path);
        repo.run_successfully(&format!("rm {path}; harness verify || true"));
        repo.run_check("").assert_block(STALE);
        repo.run_gate_command("harness verify").assert_pass();
    }
}

#[test]
fn other_untracked_output_keeps_the_receipt_current() {
    let script =
        "mkdir -p coverage tests/__pycache__; echo $$ | tee coverage/sorter.js tests/__pycache__/a.pyc > run.log";
    let repo = create_repo_with_command(script, "");
    for _ in 0..2 {
        repo.run_gate_command("harness verify").assert_pass();
        repo.run_check("").assert_pass();
    }
}

#[test]
fn input_of_an_earlier_command_that_changes_during_a_later_one_is_stale() {
    let repo = create_repo_with_command("true", "[verify.then]\nrun = 'echo more >> README.md'\ninputs = ['src/']");
    repo.run_check("--run").assert_block(STALE).assert_contains("README.md");
}

#[test]
fn file_that_is_deleted_while_it_is_hashed_is_not_an_error() {
    let repo = create_repo_with_command("true", "");
    repo.write_file(".gitattributes", "*.first filter=delete\n")
        .run_successfully("git config filter.delete.clean 'rm -f m.tmp; cat'");
    repo.write_file("a.first", "a").write_file("m.tmp", "m").write_file("z.txt", "z");
    assert_ne!(repo.run_script("harness verify").exit_code, 2);
    repo.run_gate_command("harness verify").assert_pass();
}

fn create_repo_with_submodule(run: &str) -> TestRepo {
    let repo = create_repo_with_command(run, "inputs = ['src/', 'library/']");
    repo.run_successfully(
        "git init -q ../library; echo 'RATE = 1' > ../library/rates.py
        git -C ../library add -A; git -C ../library commit -qm library
        git -c protocol.file.allow=always submodule -q add ../library library",
    );
    repo.merge_into_main().write_file("src/a.txt", "newer\n");
    repo
}

#[test]
fn uncommitted_submodule_edit_makes_the_receipt_stale_and_is_flagged() {
    for edit in ["echo 'RATE = 2' > rates.py", "rm rates.py", "touch added.py", "echo '' >> rates.py; git add -A"] {
        let repo = create_repo_with_submodule("true");
        repo.run_gate_command("harness verify").assert_pass();
        repo.run_successfully(&format!("cd library; {edit}"));
        repo.run_check("")
            .assert_block(&["evidence/stale harness.toml:2", "harness/unscanned library"])
            .assert_contains("Changed after the run: library/");
        repo.run_successfully("harness verify");
        repo.run_check("").assert_flag(&["harness/unscanned library"]);
    }
}

#[test]
fn submodule_file_that_is_modified_and_restored_makes_the_receipt_stale() {
    let repo = create_repo_with_submodule("echo 'RATE = 2' > library/rates.py; git -C library checkout -q .");
    repo.run_check("--run").assert_block(STALE).assert_contains("library/rates.py");
}

#[test]
fn untracked_output_in_a_submodule_keeps_the_receipt_current() {
    let repo = create_repo_with_submodule("echo $$ > library/build.log");
    for _ in 0..2 {
        repo.run_gate_command("harness verify").assert_pass();
        repo.run_check("").assert_pass();
    }
}
