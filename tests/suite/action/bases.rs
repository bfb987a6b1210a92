//! Tests the base commit selected for each event, and the history fetched to reach it.

use std::fs;

use serde_json::json;

use super::{ActionFixture, VIOLATION, build_push_event};

#[test]
fn pull_request_produces_annotations_summary_and_reports_outside_checkout() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let event = fixture.add_commit("main", &["main"], &[("src/theirs.js", VIOLATION)]).open_pull_request();
    let job = fixture.check_out_shallow("refs/pull/1/merge").run_action("pull_request", &event, "");
    job.assert_blocks_introduced_findings(&fixture.resolve_revision("main"));
    assert!(job.run.stdout.contains("\n::error file=src/new.js,line=1,"), "{}", job.run.stdout);
    assert!(job.summary.contains("BLOCK") && job.summary.contains("no-console"), "{}", job.summary);
    assert!(fs::read_to_string(&job.outputs["sarif-file"]).unwrap().contains(r#""ruleId": "no-console""#));
    assert_eq!(fixture.run_in_checkout("git status --porcelain --ignored"), "");
}

#[test]
fn outdated_branch_is_checked_without_fetching_full_history() {
    let mut fixture = ActionFixture::new();
    fixture.advance_main(300).add_and_remove_secret("main", "src/later-key.js");
    let merge_base = fixture.resolve_revision("main");
    let old_commit = fixture.resolve_revision("main~250");
    fixture.add_commit("work", &["main"], &[("src/new.js", VIOLATION)]).add_and_remove_secret("work", "src/key.js");
    let event = fixture.advance_main(70).open_pull_request();
    for (reference, base) in [("refs/pull/1/merge", fixture.resolve_revision("main")), ("refs/pull/1/head", merge_base)]
    {
        fixture
            .check_out_shallow(reference)
            .run_action("pull_request", &event, "")
            .assert_blocks_introduced_findings(&base);
        assert_eq!(fixture.run_in_checkout(&format!("git cat-file -e {old_commit} || echo absent")), "absent");
    }
}

#[test]
fn commits_merged_from_base_are_not_attributed_to_pull_request() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let merge_base = fixture.resolve_revision("main");
    fixture.add_and_remove_secret("main", "src/their-key.js").add_commit(
        "main",
        &["main"],
        &[("src/theirs.js", VIOLATION)],
    );
    let merged_commit = fixture.resolve_revision("main");
    fixture.add_commit("work", &["work", "main"], &[("src/theirs.js", VIOLATION), ("src/their-key.js", "")]);
    // Merging the old branch `late` makes `merge_base` reachable at a much lower depth than `merged_commit`.
    fixture.advance_main(90).add_commit("late", &[&merge_base], &[]).add_commit("main", &["main", "late"], &[]);
    let event = fixture.open_pull_request();
    fixture
        .check_out_shallow("refs/pull/1/merge")
        .run_action("pull_request", &event, "")
        .assert_blocks_introduced_findings(&fixture.resolve_revision("main"));
    fixture
        .check_out_shallow("refs/pull/1/head")
        .run_action("pull_request", &event, "")
        .assert_blocks_introduced_findings(&merged_commit);
}

#[test]
fn full_and_deep_clones_are_not_truncated() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let merge_base = fixture.resolve_revision("main");
    let event = fixture.advance_main(2).open_pull_request();
    fixture
        .check_out("refs/pull/1/head", "")
        .run_action("pull_request", &event, "")
        .assert_blocks_introduced_findings(&merge_base);
    assert_eq!(fixture.run_in_checkout("git rev-parse --is-shallow-repository"), "false");
    fixture
        .check_out("refs/pull/1/head", "--depth=50")
        .run_action("pull_request", &event, "")
        .assert_blocks_introduced_findings(&merge_base);
    assert!(fixture.run_in_checkout("git rev-list HEAD").lines().count() >= 50);
}

#[test]
fn partial_and_sparse_clones_fetch_missing_files() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let merge_base = fixture.resolve_revision("main");
    let event = fixture.open_pull_request();
    for options in ["--depth=1 --filter=blob:none", "--filter=tree:0"] {
        fixture.check_out("refs/pull/1/head", options);
        assert_eq!(fixture.run_in_checkout("ls"), "harness.toml");
        fixture.run_action("pull_request", &event, "").assert_blocks_introduced_findings(&merge_base);
    }
}

#[test]
fn push_and_merge_queue_use_previous_commit_as_base() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let before = fixture.resolve_revision("main");
    let after = fixture.add_commit("main", &["work"], &[]).advance_main(30).resolve_revision("main");
    let event = build_push_event("refs/heads/main", &before, &after);
    fixture
        .check_out_shallow("refs/heads/main")
        .run_action("push", &event, "")
        .assert_blocks_introduced_findings(&before);
    let event = json!({"merge_group": {"base_sha": before, "head_sha": after}});
    fixture.check_out_shallow(&after).run_action("merge_group", &event, "").assert_blocks_introduced_findings(&before);
}

#[test]
fn force_push_uses_merge_base_with_previous_head() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let merge_base = fixture.resolve_revision("main");
    let before = fixture.advance_main(3).resolve_revision("main");
    let mut event = build_push_event(
        "refs/heads/main",
        &before,
        &fixture.add_commit("main", &["work"], &[]).resolve_revision("main"),
    );
    event["forced"] = true.into();
    fixture
        .check_out_shallow("refs/heads/main")
        .run_action("push", &event, "")
        .assert_blocks_introduced_findings(&merge_base);
    fixture.remote.run_successfully("git gc -q --prune=now");
    fixture.check_out_shallow("refs/heads/main").run_action("push", &event, "").assert_error(&before);
}

#[test]
fn first_push_checks_entire_history() {
    let fixture = ActionFixture::new();
    let event = build_push_event("refs/heads/main", &"0".repeat(40), &fixture.resolve_revision("main"));
    let job = fixture.check_out_shallow("refs/heads/main").run_action("push", &event, "");
    job.read_report().assert_block(&[
        "no-console src/old.js:1",
        "harness/changed harness.toml",
        "secrets/github-token src/old-key.js",
    ]);
}

#[test]
fn branches_tags_and_other_events_use_default_branch_as_base() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let merge_base = fixture.resolve_revision("main");
    let work_commit = fixture.resolve_revision("work");
    fixture.advance_main(2).remote.run_successfully("git tag -am v1 v1 work");
    for reference in ["refs/heads/work", "refs/tags/v1"] {
        let event = build_push_event(reference, &fixture.resolve_revision("work~1"), &work_commit);
        fixture
            .check_out_shallow(reference)
            .run_action("push", &event, "")
            .assert_blocks_introduced_findings(&merge_base);
    }
    fixture
        .check_out_shallow("refs/heads/work")
        .run_action("workflow_dispatch", &json!({}), "")
        .assert_blocks_introduced_findings(&merge_base);
    fixture.check_out_shallow("refs/heads/main").run_action("schedule", &json!({}), "").assert_error("empty");
    fixture
        .run_action("schedule", &json!({}), "export INPUT_ALL=true")
        .read_report()
        .assert_block(&["no-console src/old.js:1"]);
}

#[test]
fn explicit_base_is_fetched_for_every_revision_syntax() {
    let fixture = ActionFixture::create_with_work_branch();
    let merge_base = fixture.resolve_revision("main");
    fixture.remote.run_successfully("git tag -am v1 v1 main");
    let event =
        build_push_event("refs/heads/main", &fixture.resolve_revision("work~1"), &fixture.resolve_revision("work"));
    for ref_name in ["main", "origin/main", "refs/heads/main", "refs/tags/v1", "v1", "HEAD~3", &merge_base] {
        fixture
            .check_out_shallow("work")
            .run_action("push", &event, &format!("export INPUT_BASE={ref_name}"))
            .assert_blocks_introduced_findings(&merge_base);
    }
    fixture
        .check_out_shallow("work")
        .run_action("push", &event, "export HARNESS_BASE=main")
        .assert_blocks_introduced_findings(&merge_base);
    fixture.run_action("push", &event, "export INPUT_BASE=absent").assert_error("'absent'");
}

#[test]
fn ref_names_cannot_inject_commands_or_options() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let merge_base = fixture.resolve_revision("main");
    let mut event = fixture.open_pull_request();
    let ref_name = "a$(touch${IFS}owned)`touch${IFS}owned`;'\"%0A&";
    event["pull_request"]["base"]["ref"] = ref_name.into();
    fixture.add_commit(ref_name, &["main"], &[]).check_out_shallow("refs/pull/1/head");
    fixture.run_action("pull_request", &event, "").assert_blocks_introduced_findings(&merge_base);

    for ref_name in ["--upload-pack=touch owned", "main\n::warning::forged"] {
        event["pull_request"]["base"]["ref"] = ref_name.into();
        fixture.run_action("pull_request", &event, "").assert_error("is not a valid base");
        fixture.remote.write_file("../name", ref_name);
        fixture
            .run_action("pull_request", &event, "export INPUT_BASE=$(cat ../name)")
            .assert_error("is not a valid base");
    }
    fixture.run_action("pull_request", &event, "export INPUT_BASE='*'").assert_error("'*'");
    assert_eq!(fixture.remote.run_successfully("find .. -name owned"), "");
}

#[test]
fn checkout_of_target_branch_is_rejected_for_pull_request() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let event = fixture.open_pull_request();
    fixture
        .check_out_shallow("refs/heads/main")
        .run_action("pull_request_target", &event, "")
        .assert_error("not the pull request");
}
