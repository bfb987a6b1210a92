//! Approvals in the merge queue, and on the push after a merge.

use serde_json::json;

use super::api::build_review;
use super::{ActionFixture, JobResult, build_push_event};

#[derive(Clone, Copy)]
enum MergeMethod {
    Merge,
    Squash,
    Rebase,
}

impl ActionFixture {
    /// Merges a pull request with two commits, the first of which writes `path`.
    fn merge_pull_request(&mut self, number: u64, method: MergeMethod, path: &str, approved: bool) -> &mut Self {
        let before = self.resolve_revision("main");
        let files = [(path, "a")];
        let head =
            self.add_commit("work", &["main"], &files).add_commit("work", &["work"], &[]).resolve_revision("work");
        match method {
            MergeMethod::Merge => self.add_commit("main", &["main", "work"], &files),
            MergeMethod::Squash => self.add_commit("main", &["main"], &files),
            MergeMethod::Rebase => self.add_commit("main", &["main"], &files).advance_main(1),
        };
        let body = if approved { "/harness approve" } else { "Looks good." };
        self.api.set_reviews(number, &head, vec![build_review("write", &head, body)]);
        let pull_request = json!({
            "number": number, "merged_at": "2026-01-01T00:00:00Z",
            "merge_commit_sha": self.resolve_revision("main"), "base": {"ref": "main"},
        });
        for commit in self.remote.run_successfully(&format!("git rev-list {before}..main")).lines() {
            self.api.lock_state().pull_requests_by_commit.insert(commit.to_owned(), json!([pull_request]));
        }
        self
    }

    fn run_push_event(&self, before: &str, setup: &str) -> JobResult {
        self.check_out_shallow("refs/heads/main").run_action(
            "push",
            &build_push_event("refs/heads/main", before, &self.resolve_revision("main")),
            setup,
        )
    }

    fn run_merge_group_event(&self, number: u64, parent_commit: &str, base: &str) -> JobResult {
        let queue_ref = format!("refs/heads/gh-readonly-queue/main/pr-{number}-{parent_commit}");
        let event = json!({"merge_group": {"head_ref": queue_ref, "base_sha": base, "head_sha": self.resolve_revision("main")}});
        self.check_out_shallow("refs/heads/main").run_action("merge_group", &event, "")
    }
}

#[test]
fn approval_applies_in_merge_queue_and_after_every_merge_method() {
    let mut fixture = ActionFixture::create_with_protected_path();
    for (number, method) in [(1, MergeMethod::Merge), (2, MergeMethod::Squash), (3, MergeMethod::Rebase)] {
        let before = fixture.resolve_revision("main");
        fixture.merge_pull_request(number, method, &format!("db/{number}.sql"), true);
        fixture.run_merge_group_event(number, &before, &before).assert_outcome(0, true);
        fixture
            .run_push_event(&before, "")
            .assert_outcome(0, true)
            .assert_summary_contains(&format!("approved #{number}"));
    }
}

#[test]
fn approval_of_earlier_head_is_invalid() {
    let mut fixture = ActionFixture::create_with_protected_path();
    let before = fixture.resolve_revision("main");
    let earlier_head = fixture.merge_pull_request(1, MergeMethod::Squash, "db/1.sql", true).resolve_revision("work~1");
    fixture.api.set_reviews(
        1,
        &fixture.resolve_revision("work"),
        vec![build_review("write", &earlier_head, "/harness approve")],
    );
    fixture.run_merge_group_event(1, &before, &before).assert_outcome(1, false);
    fixture.run_push_event(&before, "").assert_outcome(1, false).assert_summary_contains("another commit");
}

#[test]
fn approval_does_not_cover_another_pull_request() {
    let mut fixture = ActionFixture::create_with_protected_path();
    let before = fixture.resolve_revision("main");
    let first_merge = fixture.merge_pull_request(1, MergeMethod::Rebase, "db/1.sql", false).resolve_revision("main");
    fixture.merge_pull_request(2, MergeMethod::Rebase, "db/2.sql", true);
    fixture.run_merge_group_event(2, &first_merge, &first_merge).assert_outcome(0, true);
    fixture
        .run_merge_group_event(2, &first_merge, &before)
        .assert_outcome(1, false)
        .assert_summary_contains("must not cover");
    fixture
        .run_push_event(&before, "")
        .assert_outcome(1, false)
        .assert_summary_contains("`scope/protected`")
        .assert_summary_contains("must not cover");
}

#[test]
fn pull_request_needing_no_approval_does_not_invalidate_other_approvals() {
    let mut fixture = ActionFixture::create_with_protected_path();
    let config = "[policy]\nprotected = ['db/']\n[verify.ok]\nrun = 'true'\n";
    let before = fixture.add_commit("main", &["main"], &[("harness.toml", config)]).resolve_revision("main");
    fixture.merge_pull_request(1, MergeMethod::Rebase, "a.txt", false).merge_pull_request(
        2,
        MergeMethod::Merge,
        "db/2.sql",
        true,
    );
    fixture.merge_pull_request(3, MergeMethod::Squash, "db/3.sql", true).merge_pull_request(
        4,
        MergeMethod::Merge,
        "b.txt",
        false,
    );
    fixture.run_push_event(&before, "export INPUT_RUN=true INPUT_STRICT=true").assert_outcome(0, true);

    fixture.add_commit("main", &["main"], &[("harness.toml", &config.replace("'db/'", ""))]);
    fixture
        .run_push_event(&before, "export INPUT_RUN=true")
        .assert_outcome(0, true)
        .assert_summary_contains("have findings: `harness/changed`");
    fixture.run_push_event(&before, "export INPUT_RUN=true INPUT_STRICT=true").assert_outcome(1, false);
}

#[test]
fn approval_does_not_cover_edits_in_the_merge_commit() {
    for (added_path, exit_code, is_approved) in [("notes.txt", 0, true), ("db/unreviewed.sql", 1, false)] {
        let mut fixture = ActionFixture::create_with_protected_path();
        let before = fixture.resolve_revision("main");
        let head = fixture.add_commit("work", &["main"], &[("db/1.sql", "a")]).resolve_revision("work");
        let merge = fixture
            .add_commit("main", &["main", "work"], &[("db/1.sql", "a"), (added_path, "b")])
            .resolve_revision("main");
        fixture.api.set_reviews(1, &head, vec![build_review("write", &head, "/harness approve")]);
        let pull_request = json!({
            "number": 1, "merged_at": "2026-01-01T00:00:00Z", "merge_commit_sha": merge, "base": {"ref": "main"},
        });
        fixture.api.lock_state().pull_requests_by_commit.insert(merge, json!([pull_request]));
        fixture
            .run_push_event(&before, "")
            .assert_outcome(exit_code, is_approved)
            .assert_summary_contains("differs from an automatic merge");
    }
}

#[test]
fn direct_push_does_not_inherit_approval() {
    let mut fixture = ActionFixture::create_with_protected_path();
    let before = fixture.resolve_revision("main");
    let merged_commit = fixture.merge_pull_request(1, MergeMethod::Squash, "db/1.sql", true).resolve_revision("main");
    let pull_request = fixture.api.lock_state().pull_requests_by_commit[&merged_commit][0].clone();
    let after = fixture.add_commit("main", &["main"], &[("db/2.sql", "a")]).resolve_revision("main");
    fixture.run_push_event(&merged_commit, "").assert_outcome(1, false);
    fixture.run_push_event(&before, "").assert_outcome(1, false).assert_summary_contains("must not cover");

    // An approved pull request contains the commit, but is open, targets another branch, or has another merge commit.
    for (key, value) in
        [("merged_at", json!(null)), ("base", json!({"ref": "next"})), ("merge_commit_sha", json!(merged_commit))]
    {
        let mut pull_request = pull_request.clone();
        pull_request["merge_commit_sha"] = after.clone().into();
        pull_request[key] = value;
        fixture.api.lock_state().pull_requests_by_commit.insert(after.clone(), json!([pull_request]));
        fixture.run_push_event(&merged_commit, "").assert_outcome(1, false);
    }
    fixture
        .advance_main(300)
        .run_push_event(&before, "")
        .assert_outcome(1, false)
        .assert_summary_contains("over 300 commits");
}
