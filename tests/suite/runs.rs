//! Contract runs: task claims, checkpoints, gates, and forged completion.

use serde_json::Value;

use crate::test_repo::{TestRepo, assert_contains_all};

const CONTRACT_PATH: &str = "harness/contracts/loans.md";
const CONFIG: &str = "[verify.test]\nrun = 'test ! -e broken'\n\n[[rule]]\nid = 'review'\nmessage = 'Reviewed.'\npaths = ['legal/']\nexternal = 'Ask legal.'\n";
const TASKS: &str = "- [ ] api: Lend\n- [ ] ui: Show (after the redesign)\n- [ ] docs: Describe (after api, UI)\n";

/// Creates a repository whose base contains the contract, with `keys` in its front matter, and starts it on the branch.
fn create_repo_with_started_contract(keys: &str) -> TestRepo {
    let contract = format!("---\ntitle: Loans\n{keys}---\n{TASKS}");
    let repo =
        TestRepo::new(&[("harness.toml", CONFIG), (CONTRACT_PATH, &contract), ("legal/terms.txt", "Be kind.\n")]);
    repo.run_successfully("harness contract start loans");
    repo
}

fn get_task_states(run: &Value) -> Vec<&str> {
    run["tasks"].as_array().unwrap().iter().map(|task| task["state"].as_str().unwrap()).collect()
}

fn complete_all_tasks(repo: &TestRepo) {
    repo.run_successfully(&format!("echo 1 > work.txt; sed -i 's/\\[ \\]/[x]/' {CONTRACT_PATH}"));
}

#[test]
fn concurrent_claims_require_disjoint_scopes_or_separate_worktrees() {
    let repo = create_repo_with_started_contract("");
    repo.assert_error("harness contract claim loans docs --worker a", &["is waiting for api, UI"]);
    assert_eq!(
        get_task_states(&repo.run_json("harness contract claim loans --worker a --scope src/api")),
        ["claimed", "ready", "waiting"]
    );
    for scope in ["", "--scope src/", "--scope '*.js'", "--scope ./SRC/api/x.js"] {
        repo.assert_error(&format!("harness contract claim loans --worker b {scope}"), &["may write the same files"]);
    }
    repo.run_successfully(
        "harness contract claim loans --worker b --scope src/api2; harness contract release loans ui",
    );
    repo.run_successfully("git commit -qam Start; git worktree add -q ../second -b second");
    repo.assert_error("harness -C ../second contract claim loans api --worker b", &["is claimed"]);
    assert_eq!(
        get_task_states(&repo.run_json("harness -C ../second contract claim loans --worker b")),
        ["claimed", "claimed", "waiting"]
    );
    repo.assert_error("harness contract submit loans ui --summary Done", &["Submit the task from that working tree"]);
}

#[test]
fn exactly_one_racing_worker_claims_a_task() {
    let repo = create_repo_with_started_contract("");
    let race_script = "for n in 1 2 3 4 5 6; do (harness contract claim loans api --worker w$n >/dev/null 2>&1 && echo won) & done; wait";
    assert_eq!(repo.run_successfully(race_script), "won");
}

#[test]
fn submitted_task_is_a_candidate_until_the_gate_passes() {
    let repo = create_repo_with_started_contract("");
    let submit_command = "harness contract submit loans api --summary '[x] Lent' --run";
    repo.assert_error(submit_command, &["has no open claim"]);
    repo.run_successfully("harness contract claim loans --worker a");
    repo.assert_error(submit_command, &["no result to check"]);
    assert_eq!(repo.run_script(&format!("touch broken; {submit_command}")).exit_code, 1);
    assert_eq!(get_task_states(&repo.run_json("harness contract run loans")), ["candidate", "ready", "waiting"]);
    repo.run_successfully(&format!("mv broken fixed; {submit_command}"));
    assert_eq!(get_task_states(&repo.run_json("harness contract run loans")), ["done", "ready", "waiting"]);
    complete_all_tasks(&repo);
    repo.run_successfully("harness contract done loans --run --note 'Mind the dates'");
    assert_contains_all(
        &repo.read_file(CONTRACT_PATH),
        &["\nClosed: ", "- Evidence: verify/test passed", "as reported by a: \\[x] Lent", "- Note: Mind the dates"],
    );
    repo.run_check("--run").assert_pass();
}

#[test]
fn checkpoint_rejects_stale_revisions_and_keeps_an_outside_action_across_runs() {
    let repo = create_repo_with_started_contract("");
    let format_checkpoint_command =
        |revision: u8, options: &str| format!("harness contract checkpoint loans --revision {revision} {options}");
    repo.run_successfully(&format_checkpoint_command(0, "--stage Deploy --next 'Smoke test' --outside 'Deploy v2'"));
    repo.assert_error(&format_checkpoint_command(1, "--observed ''"), &["is empty"]);
    repo.assert_error(&format_checkpoint_command(0, "--stage Other"), &["at revision 1"]);
    assert_eq!(repo.run_json("harness next")["step"]["kind"], "observe");
    for command in [
        &format_checkpoint_command(1, "--outside 'Deploy again'"),
        "harness contract claim loans --worker a",
        "harness contract done loans",
    ] {
        repo.assert_error(command, &["may have happened already: Deploy v2"]);
    }
    repo.run_successfully(&format!("echo '- [ ] More' >> {CONTRACT_PATH}"));
    repo.assert_error(&format_checkpoint_command(1, "--stage Other"), &["have changed since run 1"]);
    let run = repo.run_json("harness contract start loans >/dev/null; harness contract run loans");
    assert!(
        run["number"] == 2
            && run["checkpoint"]["outside_action"] == "Deploy v2"
            && run["checkpoint"]["stage"].is_null()
    );
    assert_eq!(
        repo.run_json(&format_checkpoint_command(2, "--observed 'It is live' --paused Lunch"))["state"],
        "paused"
    );
}

#[test]
fn named_gate_is_enforced_regardless_of_changed_paths() {
    let repo = create_repo_with_started_contract("gates: [test, review]\n");
    complete_all_tasks(&repo);
    repo.run_check("--run").assert_contains("The gate `review` has not been checked.");
    repo.run_successfully(&format!("sed -i s/review/nothing/ {CONTRACT_PATH}"));
    repo.run_check("--run")
        .assert_contains("The gate `review` has not been checked.")
        .assert_contains("`nothing` is neither");
    repo.run_successfully(&format!("sed -i s/nothing/review/ {CONTRACT_PATH}; harness attest review --pass --source Legal; harness contract done loans --run"));
}

#[test]
fn forged_completion_blocks() {
    let mark_done = format!("sed -i s/active/done/ {CONTRACT_PATH}");
    let complete_tasks = format!("sed -i 's/\\[ \\]/[x]/' {CONTRACT_PATH}");
    let forgeries = [
        ("invented evidence", format!("touch broken; {complete_tasks}; harness trace add verification banana; {mark_done}"), "evidence/missing"),
        ("deleting the contract and its run", format!("rm -r {CONTRACT_PATH} .harness-state/runs"), "contract/task-open"),
        ("a hand-written run", "echo '{\"phase\": \"completed\"}' > .harness-state/runs/loans.record; echo 'Closed: today' >> harness/contracts/loans.md".into(), "contract/task-open"),
        ("a task left untouched", format!("sed -i '/api:\\|ui:/s/\\[ \\]/[x]/' {CONTRACT_PATH}; harness verify; {mark_done}"), "contract/task-open"),
        ("done with a gate pending", format!("{complete_tasks}; harness verify; {mark_done}"), "contract/gate-open"),
    ];
    for (name, script, expected_finding) in forgeries {
        let repo = create_repo_with_started_contract("gates: [review]\n");
        repo.merge_into_main().run_successfully(&format!("echo 1 > work.txt; {script}"));
        let output = repo.run_script("harness check");
        assert!(
            output.exit_code == 1 && output.stdout.contains(expected_finding),
            "{name}:\n{}{}",
            output.stdout,
            output.stderr
        );
    }
}
