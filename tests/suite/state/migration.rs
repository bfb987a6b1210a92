//! State with the file names of earlier releases opens without a write, and the first writer migrates all of it.

use serde_json::{Value, json};

use crate::test_repo::{TestRepo, assert_contains_all};

/// The lint command fails if the working tree contains a file that a formatter would select.
const CONFIG: &str = r#"[verify.test]
run = "cat app.sh"

[verify.lint]
run = "! find .harness-state -type f | grep -vE '(\\.(record|records|log|gitignore)|/lock)$'"
"#;
const LIST_FILES: &str = "find .harness-state -type f -printf '%p %T@ %m\\n' | sort";

/// Gives each record the name that earlier releases used. Their content is the same.
const RESTORE_LEGACY_NAMES: &str = r#"cd .harness-state
for path in $(find . -name '*.record'); do mv $path ${path%.record}.json; done
for path in $(find . -path './traces/*.log'); do mv $path ${path%.log}.txt; done
sed 's/\.log"/.txt"/' traces.records > traces.jsonl; touch -r traces.records traces.jsonl; rm traces.records"#;

/// Writes three traces, a checkpoint, a run and two receipts. `label` distinguishes the records of each call.
fn write_legacy_state(repo: &TestRepo, label: &str) {
    repo.write_file("app.sh", format!("output={label}\n"));
    repo.run_successfully(&format!(
        "harness trace add decision decision-{label}; harness spec checkpoint create checkpoint-{label}; harness verify"
    ));
    let run_log = json!({ "version": 1, "runs": [{ "number": 1, "opened": label }] });
    repo.write_file(".harness-state/runs/export.record", run_log.to_string());
    repo.run_successfully(RESTORE_LEGACY_NAMES);
}

fn create_legacy_repo() -> TestRepo {
    let repo = TestRepo::new(&[("harness.toml", CONFIG), ("app.sh", "output=base\n")]);
    write_legacy_state(&repo, "first");
    repo
}

/// Simulates an earlier release that runs after the migration, and so starts from empty state.
fn write_conflicting_state(repo: &TestRepo) {
    repo.run_successfully("harness trace add note migrated; mv .harness-state ../migrated");
    write_legacy_state(repo, "second");
    repo.run_successfully("cp -a ../migrated/. .harness-state/");
}

fn list_traces(repo: &TestRepo) -> Vec<Value> {
    let log = repo.run_json("harness trace list -n 100");
    assert_eq!(log["damaged"], Value::Array(Vec::new()));
    log["traces"].as_array().unwrap().clone()
}

/// Reads each trace's output from the path that the trace reports.
fn read_trace_outputs(repo: &TestRepo) -> String {
    list_traces(repo).iter().filter_map(|trace| trace["raw"].as_str()).map(|path| repo.read_file(path)).collect()
}

fn assert_no_legacy_file(repo: &TestRepo) {
    assert_eq!(repo.run_successfully("find .harness-state -name '*.json*' -o -name '*.txt'"), "");
}

#[test]
fn read_only_commands_open_legacy_state_without_writing() {
    let repo = create_legacy_repo();
    let files = repo.run_successfully(LIST_FILES);
    repo.run_check("").assert_pass();
    assert_contains_all(&repo.run_successfully("harness spec checkpoint list"), &["checkpoint-first"]);
    assert_contains_all(&read_trace_outputs(&repo), &["output=first"]);
    repo.write_file("app.sh", "output=edited\n").run_check("").assert_contains("evidence/stale");
    assert_eq!(repo.run_successfully(LIST_FILES), files);
}

#[test]
fn first_writer_renames_every_record_and_preserves_modification_times() {
    let repo = create_legacy_repo();
    for name in ["jobs/tax/job.json", "jobs/tax/events.jsonl", "daemon/daemon.json", "sessions/a.json"] {
        repo.write_file(&format!(".harness-state/{name}"), "{\"version\":1}\n");
    }
    let list_metadata = "find .harness-state -type f ! -path '*/checkpoints/2.*' -printf '%i %T@ %m %s\\n' | sort";
    let metadata = repo.run_successfully(list_metadata);
    repo.run_successfully("harness spec checkpoint create second");
    assert_no_legacy_file(&repo);
    assert_eq!(repo.run_successfully(list_metadata), metadata);
    repo.run_check("").assert_pass();
    assert_contains_all(&read_trace_outputs(&repo), &["output=first"]);
}

#[test]
fn verify_migrates_before_it_runs_a_linter() {
    let repo = create_legacy_repo();
    repo.write_file("app.sh", "output=edited\n").run_gate_command("harness verify").assert_pass();
}

#[test]
fn migration_skips_project_files_and_symlinked_directories() {
    let repo = create_legacy_repo();
    repo.write_file(".harness-state/jobs/tax/leftovers/job.json", "{}").write_file("../outside/job.json", "{}");
    repo.run_successfully(
        "ln -s ../../outside .harness-state/sessions; ln -s ../../../outside .harness-state/jobs/linked
        harness trace add note migrated; test -f ../outside/job.json; test -f .harness-state/jobs/tax/leftovers/job.json",
    );
}

#[test]
fn partial_migration_is_readable_and_is_completed() {
    let repo = create_legacy_repo();
    // Where a rename is implemented as a hard link and a removal, a kill leaves both names.
    repo.run_successfully(
        "cd .harness-state; ln checkpoints/1.json checkpoints/1.record; ln traces.jsonl traces.records
        for path in traces/*.txt; do mv $path ${path%.txt}.log; done",
    );
    let trace_count = list_traces(&repo).len();
    assert_eq!(trace_count, 3);
    assert_eq!(repo.run_successfully("harness spec checkpoint list | grep -c checkpoint-first"), "1");
    repo.run_successfully("harness trace add note migrated; test ! -e .harness-state/superseded");
    assert_no_legacy_file(&repo);
    assert_eq!(list_traces(&repo).len(), trace_count + 1);
}

#[test]
fn records_that_an_earlier_release_writes_after_the_migration_are_merged_once() {
    let repo = create_legacy_repo();
    write_conflicting_state(&repo);
    repo.run_check("").assert_pass();
    assert_eq!(list_traces(&repo).len(), 7);
    repo.run_successfully("cp -a .harness-state ../conflicting; harness trace add note merged");
    // A kill after a merge leaves its legacy file.
    repo.run_successfully(
        "cd ../conflicting; cp --parents traces.jsonl checkpoints/*.json runs/*.json \"$OLDPWD/.harness-state\"; cd -
        harness trace add note resumed; test ! -e .harness-state/superseded",
    );
    assert_no_legacy_file(&repo);
    let ids: Vec<u64> = list_traces(&repo).iter().map(|trace| trace["id"].as_u64().unwrap()).collect();
    assert_eq!(ids, (1..=9).collect::<Vec<_>>());
    assert_contains_all(&read_trace_outputs(&repo), &["output=first", "output=second"]);
    assert_eq!(repo.run_successfully("harness spec checkpoint list | grep -cE 'checkpoint-(first|second)'"), "2");
    let run_log: Value = serde_json::from_str(&repo.read_file(".harness-state/runs/export.record")).unwrap();
    assert_eq!(run_log["runs"].as_array().unwrap().len(), 2);
}

#[test]
fn file_that_cannot_be_merged_is_preserved() {
    let repo = create_legacy_repo();
    repo.write_file(".harness-state/approvals.record", r#"{"version":1,"approvals":[]}"#)
        .write_file(".harness-state/approvals.json", "corrupt")
        .write_file(".harness-state/jobs/tax/job.record", "older")
        .write_file(".harness-state/jobs/tax/job.json", "newer")
        .run_successfully("touch -t 202001010000 .harness-state/jobs/tax/job.record; harness trace add note migrated");
    assert_eq!(repo.read_file(".harness-state/jobs/tax/job.record"), "newer");
    assert_eq!(repo.read_file(".harness-state/superseded/1-jobs-tax-job.record"), "older");
    assert_eq!(repo.read_file(".harness-state/superseded/1-approvals.record"), "corrupt");
}

#[test]
fn corrupt_legacy_record_is_reported_by_its_own_name() {
    let repo = create_legacy_repo();
    repo.write_file(".harness-state/checkpoints/1.json", "{");
    repo.assert_error("harness spec checkpoint list", &["checkpoints/1.json"]);
}
