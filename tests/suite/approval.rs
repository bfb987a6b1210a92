//! Tests `harness approve` in a terminal.

use crate::test_repo::{NO_CONSOLE_RULE, TestRepo};

/// Runs `harness` with `args` in a pseudo-terminal, writes `answers` to its input, and returns its output.
pub fn run_in_terminal(repo: &TestRepo, args: &str, answers: &str) -> String {
    let spawn_script = "import pty, sys; pty.spawn(sys.argv[1:])";
    repo.run_script(&format!("echo '{answers}' | NO_COLOR=1 python3 -c '{spawn_script}' harness {args}")).stdout
}

fn run_approve(repo: &TestRepo, answer: &str) -> String {
    run_in_terminal(repo, "approve", answer)
}

fn create_repo_with_protected_change() -> TestRepo {
    let repo = TestRepo::new(&[
        ("harness.toml", &format!("[policy]\nprotected = ['db/']\n{NO_CONSOLE_RULE}")),
        ("src/a.js", ""),
    ]);
    repo.write_file("db/1.sql", "create\n");
    repo
}

#[test]
fn approve_requires_terminal_and_confirmation() {
    let repo = create_repo_with_protected_change();
    repo.assert_error("echo y | harness approve", &["terminal"]);
    assert!(run_approve(&repo, "n").contains("scope/protected"));
    repo.run_check("").assert_block(&["scope/protected db/1.sql"]);
}

#[test]
fn approval_covers_only_displayed_content_on_same_branch() {
    let repo = create_repo_with_protected_change();
    assert!(run_approve(&repo, "y").contains("Approved"));
    repo.run_check("").assert_pass().assert_waived(&["scope/protected db/1.sql"]).assert_contains("(approved)");
    repo.run_successfully("git add -A");
    repo.run_check("--staged").assert_pass();
    repo.commit_all().write_file("db/2.sql", "").run_check("").assert_block(&["scope/protected db/2.sql"]);
    repo.run_successfully("rm db/2.sql; echo drop >> db/1.sql");
    repo.run_check("").assert_block(&["scope/protected db/1.sql"]);
    repo.run_successfully("git checkout -q .; git switch -qc other");
    repo.run_check("").assert_block(&["scope/protected db/1.sql"]);
}

#[test]
fn approval_activates_waivers_but_does_not_clear_unwaived_findings() {
    let repo = create_repo_with_protected_change();
    repo.write_file("src/a.js", "console.log(1) // harness: allow(no-console) output\nconsole.log(2)\n");
    assert!(run_approve(&repo, "y").contains("cannot clear 1 other finding"));
    repo.run_check("")
        .assert_block(&["no-console src/a.js:2"])
        .assert_waived(&["scope/protected db/1.sql", "no-console src/a.js:1"]);
}

#[test]
fn finding_help_does_not_mention_approved_flag() {
    assert!(
        harness::config::catalog::list_definitions().iter().all(|definition| !definition.help.contains("--approved"))
    );
}
