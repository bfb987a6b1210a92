//! Local state survives crashes and concurrent writers, and a corrupt record is never evidence.

mod migration;

use serde_json::Value;

use crate::evidence::create_repo_with_command;
use crate::test_repo::TestRepo;

fn list_traces(repo: &TestRepo) -> Value {
    serde_json::from_str(&repo.run_successfully("harness trace list -n 10000 --format json")).unwrap()
}

#[test]
fn corrupt_receipt_is_reported_and_newer_format_is_rejected() {
    let repo = create_repo_with_command("true", "");
    repo.run_successfully(
        "harness verify; cp .harness-state/receipts/* ../good; truncate -s 40 .harness-state/receipts/*",
    );
    repo.run_check("")
        .assert_block(&["evidence/missing harness.toml:2"])
        .assert_contains(".harness-state/receipts/")
        .assert_contains("is corrupt");
    repo.run_successfully("sed 's/\"version\":1/\"version\":2/' ../good > $(ls .harness-state/receipts/*)");
    repo.assert_error("harness check", &["format version 2"]);
}

#[test]
fn committed_or_symlinked_state_is_not_trusted() {
    let repo = create_repo_with_command("true", "");
    repo.run_successfully("harness verify; mv .harness-state ../state; ln -s ../state .harness-state");
    repo.run_check("").assert_block(&["evidence/missing harness.toml:2"]);
    repo.assert_error("harness verify", &["link"]);
    repo.run_successfully("rm .harness-state; mv ../state .harness-state; git add -Af");
    repo.run_check("").assert_contains("evidence/missing").assert_contains("harness/state-committed");
}

#[test]
fn concurrent_writers_lose_no_records() {
    let repo = create_repo_with_command("true", "");
    repo.run_successfully("for writer in 1 2 3 4 5 6 7 8; do (for n in 1 2 3; do harness trace add attempt $writer-$n; done; harness verify) > /dev/null & done; wait");
    let log = list_traces(&repo);
    let ids: Vec<u64> = log["traces"].as_array().unwrap().iter().map(|trace| trace["id"].as_u64().unwrap()).collect();
    assert_eq!(ids, (1..=32).collect::<Vec<_>>());
    repo.run_check("").assert_pass();
}

#[test]
fn partial_line_does_not_corrupt_other_traces() {
    let repo = create_repo_with_command("true", "");
    repo.run_successfully("harness trace add attempt first; printf '{\"version\":1,\"id\":2,\"a' >> .harness-state/traces.records; harness trace add attempt second");
    let log = list_traces(&repo);
    assert_eq!((&log["traces"][0]["summary"], &log["traces"][1]["summary"]), (&"first".into(), &"second".into()));
    assert!(log["damaged"][0].as_str().unwrap().contains("traces.records:2"));
}

#[test]
fn write_over_the_file_size_limit_preserves_existing_state() {
    let repo = create_repo_with_command("seq 5000", "");
    repo.run_successfully("harness verify; harness trace add attempt first");
    let limit_file_size = "trap '' XFSZ; ulimit -f 1;";
    repo.assert_error(&format!("{limit_file_size} harness verify"), &["cannot write"]);
    repo.assert_error(&format!("{limit_file_size} harness trace add attempt {}", "x".repeat(2000)), &["cannot write"]);
    repo.run_check("").assert_pass();
    let log = list_traces(&repo);
    assert_eq!((log["traces"].as_array().unwrap().len(), &log["damaged"]), (2, &Value::Array(Vec::new())));
}

#[test]
fn state_size_is_bounded_and_user_traces_are_retained() {
    let repo = create_repo_with_command("true", "");
    repo.run_successfully("harness trace add decision 'Use cents.'; for n in $(seq 105); do echo $n > src/a.txt; harness verify > /dev/null; done");
    assert!(repo.run_successfully("find .harness-state -type f | wc -l").trim().parse::<u32>().unwrap() < 80);
    assert_eq!(list_traces(&repo)["traces"][0]["summary"], "Use cents.");
    repo.run_check("").assert_pass();
}
