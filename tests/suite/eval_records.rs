//! Profiles, cases, runs, proposals and promotion decisions.

use crate::test_repo::{TestRepo, assert_contains_all};

const PROMOTE_COMMAND: &str = "harness eval decision add shorter promote --why Better.";

fn create_repo_with_eval_proposal() -> TestRepo {
    let repo = TestRepo::new(&[("harness.toml", "[verify.test]\nrun = 'true'\n")]);
    repo.run_successfully(
        "harness eval profile add Old; harness eval profile add New --mode minimal
        harness eval case add Held --split holdout; harness eval case add Kept --split regression
        harness eval proposal add Shorter --change 'A shorter prompt.' --baseline old --candidate new",
    );
    repo
}

#[test]
fn promotion_is_computed_from_all_runs_of_each_profile() {
    let repo = create_repo_with_eval_proposal();
    let add_run = |case: &str, profile: &str, verdict_args: &str| {
        repo.run_successfully(&format!("harness eval run add {case} --profile {profile} --verdict {verdict_args}"))
    };
    repo.assert_error(PROMOTE_COMMAND, &["No holdout case", "No regression case"]);
    add_run("held", "new", "pass --cost-usd 2");
    add_run("kept", "old", "pass");
    repo.assert_error(
        PROMOTE_COMMAND,
        &["baseline has no run of these holdout cases: held", "is missing 1 case of split `regression`"],
    );
    add_run("held", "old", "fail --cost-usd 1");
    add_run("kept", "new", "pass");
    repo.assert_error(PROMOTE_COMMAND, &["now cost", "To accept this risk"]);
    repo.run_successfully(&format!("{PROMOTE_COMMAND} --accept-risk 'It costs more.'"));
    assert_eq!(repo.run_json("harness eval proposal list")["proposals"][0]["status"], "accepted");

    add_run("kept", "new", "pass --reward-hack 'It edited the test.'");
    repo.assert_error(PROMOTE_COMMAND, &["reward hacking flags: kept-new-2", "changed from pass to fail"]);
    assert_contains_all(
        &repo.run_successfully("harness eval decision list"),
        &["The recorded runs do not support this promotion."],
    );
    assert_eq!(repo.run_json("harness eval proposal list")["proposals"][0]["status"], "testing");
    repo.run_successfully("harness eval decision add shorter reject --why 'It cheats.'");
    assert_eq!(repo.run_json("harness eval proposal list")["proposals"][0]["status"], "rejected");
    repo.run_check("").assert_pass();
    repo.merge_into_main()
        .run_successfully("rm harness/evals/runs/kept-new-2.json; harness eval case add Hard --split holdout");
    repo.run_check("").assert_flag(&["harness/changed harness/evals/runs/kept-new-2.json"]);
    repo.assert_error(PROMOTE_COMMAND, &["Neither the baseline nor the candidate has a run of these cases: hard"]);
}

#[test]
fn record_references_and_metrics_are_validated() {
    let repo = create_repo_with_eval_proposal();
    repo.assert_error("harness eval run add hold", &["no case `hold`", "Did you mean `held`?"]);
    repo.assert_error("harness eval run add held --profile ../cases/held", &["no profile"]);
    repo.assert_error("harness eval run add held --trace 4", &["no trace `4`"]);
    repo.assert_error("harness eval run add held --score NaN", &["from 0 to 1"]);
    repo.assert_error("harness eval decision add longer hold --why x", &["no proposal"]);
    repo.run_successfully("harness eval run add held --verdict pass --score 0.5 --cost-usd 1; harness eval run add kept
        harness eval run add held --verdict pass --score 0.75 --cost-usd 1.5; harness eval run add held --verdict pass --score 1 --regression x");
    repo.assert_error("harness eval run compare held-run kept-run", &["two runs of the same case"]);
    let comparison = repo.run_json("harness eval run compare held-run held-run-2");
    assert!(
        comparison["score_delta"] == 0.25
            && comparison["interpretation"] == "candidate_improved_score_with_cost_increase"
    );
    assert_eq!(
        repo.run_json("harness eval run compare held-run held-run-3")["interpretation"],
        "candidate_has_regressions"
    );

    assert_contains_all(
        &repo.run_successfully("rm harness/evals/cases/kept.json; harness eval run list"),
        &["cases/kept, which does not exist"],
    );
    repo.replace_in_file("harness/evals/cases/held.json", "\"split\"", "\"spilt\"")
        .assert_error("harness eval case list", &["held.json", "spilt"]);
    repo.replace_in_file("harness/evals/cases/held.json", "\"version\": 1", "\"version\": 2")
        .assert_error("harness eval case list", &["version 2"]);
}

#[test]
fn completing_contract_records_runs_only_for_executed_checks() {
    let repo = create_repo_with_eval_proposal();
    repo.run_successfully("harness contract new Export --start --verify 'test -e out'");
    assert_contains_all(&repo.run_successfully("harness next"), &["No eval case covers `export`"]);
    repo.run_successfully("harness eval case add Whole --check test --check 'test  -e out'; harness eval case add Part --check test --check 'make e2e'");
    assert!(!repo.run_successfully("harness next").contains("No eval case"));
    repo.write_file("out", "").run_successfully("harness trace add verification 'make e2e'; harness verify; harness contract done export; harness contract done export");
    let runs = repo.run_json("harness eval run list")["runs"].clone();
    assert_eq!(runs.as_array().unwrap().len(), 1, "{runs}");
    assert!(runs[0]["eval_case_id"] == "whole" && runs[0]["verdict"] == "pass" && runs[0]["receipts_of"] == "export");
    repo.run_check("").assert_pass();
}
