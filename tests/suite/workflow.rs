//! `next`, `status`, `trace` and `handoff`.

use crate::contracts::create_repo_with_contract;
use crate::test_repo::{TestRepo, generate_fake_secret};

const CONTRACT_PATH: &str = "harness/contracts/export.md";

#[track_caller]
fn assert_next_step(repo: &TestRepo, kind: &str, expected_text: &str) {
    let next: serde_json::Value = serde_json::from_str(&repo.run_successfully("harness next --format json")).unwrap();
    assert!(next["step"]["kind"] == kind && next.to_string().contains(expected_text), "{next:#}");
}

#[test]
fn next_advances_from_the_first_task_to_review() {
    let repo = create_repo_with_contract();
    repo.replace_in_file(CONTRACT_PATH, "test -e", "grep -q ROW").merge_into_main();
    assert_next_step(&repo, "task", "Rows are joined");
    repo.write_file("README.md", "stray");
    assert_next_step(&repo, "fix", "outside the scope");
    repo.write_file("README.md", "").write_file("shop/export.py", "x\n").run_script("harness verify");
    assert_next_step(&repo, "fix", "failed: exit 1");
    repo.write_file("shop/export.py", "ROW\n")
        .write_file(CONTRACT_PATH, repo.read_file(CONTRACT_PATH).replace("[ ]", "[x]"));
    assert_next_step(&repo, "verify", "last result was a failure");
    repo.run_successfully("harness verify");
    assert_next_step(&repo, "close", "harness contract done export");
    assert!(repo.run_successfully("harness status").contains("export: Export rows (active, 2/2 tasks)"));
    repo.run_successfully("harness contract done export");
    assert_next_step(&repo, "ship", "review");
    repo.merge_into_main().run_successfully(
        "harness contract new Import --depends-on export; harness contract new Later --depends-on import",
    );
    assert_next_step(&repo, "start", "\"ready\":[{\"id\":\"import\",\"title\":\"Import\",");
}

#[test]
fn claimed_verification_is_not_evidence_and_repeated_failures_are_reported() {
    let repo = create_repo_with_contract();
    repo.write_file("shop/export.py", "ROW\n").run_successfully("harness trace add verification 'All tests pass.'");
    repo.run_check("").assert_contains("evidence/missing");
    assert!(repo.run_successfully("harness trace list").contains("(claimed)"));
    repo.run_successfully("for n in 1 2 3; do harness trace add failure \"Try $n.\"; done");
    assert_next_step(&repo, "fix", "3 consecutive failures");
}

#[test]
fn handoff_is_complete_bounded_and_escaped() {
    let repo = create_repo_with_contract();
    let secret = generate_fake_secret("ghp_<alnum:36>");
    repo.append_to_file(CONTRACT_PATH, &format!("- [ ] {}\n", "long ".repeat(500)).repeat(200))
        .write_file("../raw", format!("```\n{secret}\nKeyError: row\n"));
    repo.run_successfully(
        "harness trace add question 'Which separator?'; harness trace add question 'Quote <all>?'
        harness trace add decision Commas. --answers 1; harness trace add failure 'Export crashes.' --raw ../raw",
    );
    let handoff = repo.run_successfully("harness handoff");
    for expected_text in [
        "Export rows",
        "Rows are joined",
        "192 more",
        "Export crashes.",
        "| KeyError: row",
        "| ```",
        "Commas.",
        r"(2) Quote \<all\>?",
    ] {
        assert!(handoff.contains(expected_text), "{expected_text}: {handoff}");
    }
    assert!(handoff.len() < 6000 && !handoff.contains("separator") && !handoff.contains(&secret), "{handoff}");
    repo.assert_error("harness trace add decision No. --answers 3", &["not a question"]);
}

#[test]
fn markdown_summary_lists_contract_then_commands_then_findings() {
    let repo = create_repo_with_contract();
    repo.write_file("shop/export.py", "ROW\n").replace_in_file(CONTRACT_PATH, "[ ]", "[x]");
    let summary = repo.run_script("harness check --run --format markdown").stdout;
    let find_offset =
        |expected_text: &str| summary.find(expected_text).unwrap_or_else(|| panic!("{expected_text}: {summary}"));
    assert!(
        find_offset("1 of 2 tasks complete") < find_offset("✅ `verify/export:1` (`test -e shop/export.py`)")
            && find_offset("Executed checks") < find_offset("Findings, by severity")
    );
}

#[test]
fn strict_done_rejects_a_flag_verdict() {
    let repo = TestRepo::new(&[("harness.toml", ""), ("a.txt", "a")]);
    repo.append_to_file("a.txt", "b").run_successfully("harness contract new Tax --start");
    assert_eq!(repo.run_script("harness contract done tax --strict").exit_code, 1);
    assert!(repo.read_file("harness/contracts/tax.md").contains("status: active"));
    assert!(repo.run_successfully("harness contract done tax").contains("contract/unverifiable"));
}
