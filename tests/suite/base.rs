//! Tests the selection of the base commit.

use serde_json::{Value, json};

use crate::test_repo::TestRepo;

const LOWER_BRANCH_FINDING: &str = "no-console src/lower.js:1";
const UPPER_BRANCH_FINDING: &str = "no-console src/upper.js:1";

/// Creates the branch `work` on `main` and the branch `upper` on `work`. Each adds one finding.
fn create_stacked_branches() -> TestRepo {
    let repo = TestRepo::create_sample_app();
    repo.write_file("src/lower.js", "console.log('lower')\n").commit_all().run_successfully("git switch -qc upper");
    repo.write_file("src/upper.js", "console.log('upper')\n").commit_all();
    repo
}

fn prepare_github_command(repo: &TestRepo, event_name: &str, event: &Value) -> String {
    repo.write_file("../event.json", event.to_string());
    format!("CI=true GITHUB_EVENT_NAME={event_name} GITHUB_EVENT_PATH=../event.json harness check")
}

#[test]
fn base_sources_follow_precedence_order() {
    let repo = create_stacked_branches();
    repo.run_check("")
        .assert_block(&[LOWER_BRANCH_FINDING, UPPER_BRANCH_FINDING])
        .assert_contains("\"base_name\":\"main\"");
    repo.run_successfully("git update-ref refs/remotes/origin/main work");
    repo.run_check("").assert_block(&[UPPER_BRANCH_FINDING]).assert_contains("origin/main");
    repo.run_successfully("git config branch.upper.harnessBase main");
    repo.run_check("").assert_block(&[LOWER_BRANCH_FINDING, UPPER_BRANCH_FINDING]);
    repo.run_gate_command("HARNESS_BASE=work harness check").assert_block(&[UPPER_BRANCH_FINDING]);
    repo.run_gate_command("HARNESS_BASE=work harness check --base HEAD").assert_pass();
}

#[test]
fn tag_does_not_shadow_default_branch() {
    let repo = create_stacked_branches();
    repo.run_successfully("git tag main; git tag origin/main");
    repo.run_check("").assert_block(&[LOWER_BRANCH_FINDING, UPPER_BRANCH_FINDING]);
}

#[test]
fn unreachable_base_error_suggests_fetch_command() {
    let repo = create_stacked_branches();
    repo.assert_error(
        "harness check --base origin/release",
        &["git fetch origin +release:refs/remotes/origin/release"],
    );
    repo.assert_error("harness check --base=--output=x", &["not a commit"]);
    repo.run_successfully("git clone -q --depth 1 --no-single-branch \"file://$PWD\" ../shallow");
    repo.assert_error("harness -C ../shallow check --base origin/main", &["git fetch --unshallow"]);
    repo.run_successfully("git branch -qD main");
    repo.assert_error("harness check", &["cannot determine the base", "--base"]);
}

#[test]
fn empty_change_fails_in_ci_only_with_inferred_base() {
    let repo = TestRepo::create_sample_app();
    repo.run_check("").assert_pass().assert_contains("--base and --all");
    repo.assert_error("CI=true harness check", &["empty", "--base"]);
    repo.run_gate_command("CI=true harness check --base main").assert_pass();
}

#[test]
fn pull_request_base_is_first_parent_of_merge_commit() {
    let repo = create_stacked_branches();
    let stale_base = repo.run_successfully("git rev-parse main");
    let head = repo.run_successfully("git rev-parse upper");
    let event = json!({"pull_request": {"base": {"ref": "main", "sha": stale_base}, "head": {"sha": head}}});
    repo.run_successfully("git switch -q main");
    repo.write_file("src/theirs.js", "console.log('theirs')\n").commit_all();
    repo.assert_error(&prepare_github_command(&repo, "pull_request_target", &event), &["empty"]);
    repo.run_successfully("git switch -q --detach; git merge -q --no-ff -m merge upper");
    repo.run_gate_command(&prepare_github_command(&repo, "pull_request", &event))
        .assert_block(&[LOWER_BRANCH_FINDING, UPPER_BRANCH_FINDING]);
    repo.run_successfully("git switch -q --detach upper");
    repo.run_gate_command(&prepare_github_command(&repo, "pull_request", &event))
        .assert_block(&[LOWER_BRANCH_FINDING, UPPER_BRANCH_FINDING]);
}

#[test]
fn push_and_merge_queue_events_determine_base() {
    let repo = create_stacked_branches();
    let work_commit = repo.run_successfully("git rev-parse work");
    let upper_commit = repo.run_successfully("git rev-parse upper");
    let build_push_event = |branch: &str, before: &str| json!({"ref": format!("refs/heads/{branch}"), "before": before, "after": upper_commit, "repository": {"default_branch": "main"}});
    repo.run_gate_command(&prepare_github_command(&repo, "push", &build_push_event("main", &work_commit)))
        .assert_block(&[UPPER_BRANCH_FINDING]);
    repo.run_gate_command(&prepare_github_command(&repo, "push", &build_push_event("upper", &work_commit)))
        .assert_block(&[LOWER_BRANCH_FINDING, UPPER_BRANCH_FINDING]);
    repo.run_gate_command(&prepare_github_command(&repo, "push", &build_push_event("main", &"0".repeat(40))))
        .assert_contains("src/legacy.js");
    repo.assert_error(
        &prepare_github_command(&repo, "push", &build_push_event("main", &"1".repeat(40))),
        &["git fetch origin 1111"],
    );
    let merge_group_event = json!({"merge_group": {"base_sha": work_commit, "head_sha": upper_commit}});
    repo.run_gate_command(&prepare_github_command(&repo, "merge_group", &merge_group_event))
        .assert_block(&[UPPER_BRANCH_FINDING]);
    repo.run_gate_command(&format!(
        "GITHUB_WORKSPACE=$HOME {}",
        prepare_github_command(&repo, "merge_group", &merge_group_event)
    ))
    .assert_block(&[LOWER_BRANCH_FINDING, UPPER_BRANCH_FINDING]);
    repo.assert_error("GITHUB_EVENT_NAME=push GITHUB_EVENT_PATH=harness.toml harness check", &["GitHub event"]);
}

#[test]
fn gitlab_variables_determine_base() {
    let repo = create_stacked_branches();
    let run_gitlab_check = |variables: &str| {
        repo.run_gate_command(&format!(
            "GITLAB_CI=true CI_DEFAULT_BRANCH=main CI_COMMIT_SHA=$(git rev-parse HEAD) {variables} harness check"
        ))
    };
    run_gitlab_check("CI_COMMIT_BRANCH=main CI_COMMIT_BEFORE_SHA=$(git rev-parse work)")
        .assert_block(&[UPPER_BRANCH_FINDING]);
    run_gitlab_check("CI_COMMIT_BRANCH=upper CI_COMMIT_BEFORE_SHA=$(git rev-parse work)")
        .assert_block(&[LOWER_BRANCH_FINDING, UPPER_BRANCH_FINDING]);
    let merge_request_variables =
        "CI_MERGE_REQUEST_TARGET_BRANCH_NAME=work CI_MERGE_REQUEST_DIFF_BASE_SHA=$(git rev-parse work)";
    run_gitlab_check(merge_request_variables).assert_block(&[UPPER_BRANCH_FINDING]);
    repo.run_successfully("git switch -q --detach work");
    repo.write_file("src/theirs.js", "console.log('theirs')\n")
        .commit_all()
        .run_successfully("git merge -q --no-ff -m merge upper");
    run_gitlab_check(&format!("{merge_request_variables} CI_MERGE_REQUEST_EVENT_TYPE=merged_result"))
        .assert_block(&[UPPER_BRANCH_FINDING]);
}
