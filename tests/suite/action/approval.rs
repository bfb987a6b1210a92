//! Tests which reviews approve a pull request.

use serde_json::{Value, json};

use super::api::build_review;
use super::{ActionFixture, INTRODUCED_FINDINGS, JobResult};

const APPROVE_COMMAND: &str = "/harness approve";

/// A pull request from a fork that blocks until it is approved.
struct PullRequestFixture {
    fixture: ActionFixture,
    event: Value,
    head: String,
}

impl PullRequestFixture {
    fn open() -> Self {
        let mut fixture = ActionFixture::create_with_protected_path();
        let head = fixture.add_commit("work", &["main"], &[("db/1.sql", "a")]).resolve_revision("work");
        let event = fixture.open_pull_request();
        fixture
            .add_commit("refs/pull/1/merge", &["main", &head], &[("db/1.sql", "a")])
            .check_out_shallow("refs/pull/1/merge");
        Self { fixture, event, head }
    }

    fn run_action(&self, setup: &str) -> JobResult {
        self.fixture.run_action("pull_request", &self.event, setup)
    }

    fn run_with_reviews(&self, reviews: &[Value]) -> JobResult {
        self.fixture.api.set_reviews(1, &self.head, reviews.to_vec());
        self.run_action("")
    }

    /// Builds an approving review by a user with write access, overridden by `fields`.
    fn build_approval(&self, fields: Value) -> Value {
        let mut review = build_review("write", &self.head, APPROVE_COMMAND);
        review.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        review
    }
}

#[test]
fn approval_survives_rerun_and_expires_on_push() {
    let mut pull_request = PullRequestFixture::open();
    let approved_head = pull_request.head.clone();
    pull_request
        .run_with_reviews(&[])
        .assert_outcome(1, false)
        .assert_summary_contains(&format!("    {APPROVE_COMMAND} {approved_head}\n"));
    let approval = [build_review("admin", &approved_head, APPROVE_COMMAND)];
    let job = pull_request.run_with_reviews(&approval);
    job.assert_outcome(0, true)
        .assert_summary_contains(&format!("`admin` approved #1 at {approved_head}"))
        .read_report()
        .assert_waived(&["scope/protected db/1.sql"]);
    assert!(!job.summary.contains("To approve"));
    pull_request.fixture.check_out_shallow("refs/pull/1/head");
    pull_request.run_action("").assert_outcome(0, true);
    pull_request.run_action("GITHUB_API_URL+=/api/v3").assert_outcome(0, true);

    pull_request.head = pull_request
        .fixture
        .add_commit("refs/pull/1/head", &[&approved_head], &[("db/2.sql", "b")])
        .resolve_revision("refs/pull/1/head");
    pull_request.fixture.check_out_shallow("refs/pull/1/head");
    pull_request
        .run_with_reviews(&approval)
        .assert_outcome(1, false)
        .assert_summary_contains("neither the pull request's head");
    pull_request.event["pull_request"]["head"]["sha"] = pull_request.head.clone().into();
    pull_request.run_action("").assert_outcome(1, false).assert_summary_contains("another commit");
}

#[test]
fn approval_requires_user_with_write_access() {
    let pull_request = PullRequestFixture::open();
    let mut reviews =
        ["read", "none", "bot"].map(|login| build_review(login, &pull_request.head, APPROVE_COMMAND)).to_vec();
    reviews.push(pull_request.build_approval(json!({"author": null})));
    pull_request
        .run_with_reviews(&reviews)
        .assert_outcome(1, false)
        .assert_summary_contains("`read` does not approve #1: its author has no write access")
        .assert_summary_contains("a bot");
    reviews.extend(vec![build_review("read", &pull_request.head, "Why?"); 200]);
    reviews.push(pull_request.build_approval(json!({})));
    pull_request.run_with_reviews(&reviews).assert_outcome(0, true).assert_summary_contains("`write` approved");
}

#[test]
fn mention_of_approve_command_does_not_approve() {
    let pull_request = PullRequestFixture::open();
    let mentions = [
        "> /harness approve",
        "```\n/harness approve\n```",
        "    /harness approve",
        "`/harness approve`",
        "<!--\n/harness approve\n-->",
        "Do not say\n/harness approve",
        "/harness approved",
        "/harness approve once it is fixed",
        "/harness approve 0000000",
    ];
    pull_request
        .run_with_reviews(&mentions.map(|body| pull_request.build_approval(json!({"body": body}))))
        .assert_outcome(1, false)
        .assert_summary_contains("first line");
    for body in
        ["\r\n/harness approve \r\n\r\nThanks.".to_owned(), format!("{APPROVE_COMMAND} {}", &pull_request.head[..7])]
    {
        pull_request.run_with_reviews(&[pull_request.build_approval(json!({"body": body}))]).assert_outcome(0, true);
    }
}

#[test]
fn review_must_be_submitted_and_not_edited_by_others() {
    let pull_request = PullRequestFixture::open();
    let command_with_commit = format!("{APPROVE_COMMAND} {}", pull_request.head);
    let build_edit_fields = |editor: Value| json!({"editor": editor, "lastEditedAt": "2026-01-01T00:00:00Z"});
    let invalid_reviews = [
        json!({"state": "PENDING", "body": command_with_commit}),
        json!({"state": "DISMISSED", "body": command_with_commit}),
        json!({"state": "CHANGES_REQUESTED", "body": command_with_commit}),
        json!({"state": "APPROVED"}),
        json!({"state": "APPROVED", "body": "Looks good."}),
        json!({"commit": null}),
        build_edit_fields(json!({"login": "bot"})),
        build_edit_fields(Value::Null),
    ];
    pull_request
        .run_with_reviews(&invalid_reviews.map(|fields| pull_request.build_approval(fields)))
        .assert_outcome(1, false)
        .assert_summary_contains("must name the commit")
        .assert_summary_contains("edited it");
    for fields in
        [json!({"state": "APPROVED", "body": command_with_commit}), build_edit_fields(json!({"login": "write"}))]
    {
        pull_request.run_with_reviews(&[pull_request.build_approval(fields)]).assert_outcome(0, true);
    }
}

#[test]
fn api_failure_is_reported_and_does_not_approve() {
    let pull_request = PullRequestFixture::open();
    pull_request.run_with_reviews(&[pull_request.build_approval(json!({}))]).assert_outcome(0, true);
    for injected_error in [
        ("graphql", 502, ""),
        ("graphql", 301, ""),
        ("graphql", 200, "<html>"),
        ("graphql", 200, r#"{"data": null}"#),
        ("graphql", 200, r#"{"errors": [{"message": "No access\n::error::forged"}]}"#),
        ("permission", 403, r#"{"permission": "admin"}"#),
        ("permission", 200, "{}"),
    ] {
        pull_request.fixture.api.lock_state().injected_error = Some(injected_error);
        let job = pull_request.run_action("");
        job.assert_outcome(1, false).assert_summary_contains("could not determine the approval status");
        assert!(
            job.run.stdout.starts_with("::warning ") && !job.run.stdout.contains("\n::error::forged"),
            "{injected_error:?}"
        );
    }
    pull_request
        .run_action(&pull_request.fixture.install_spy("curl", "exit 7"))
        .assert_outcome(1, false)
        .assert_summary_contains("could not determine the approval status");
}

#[test]
fn token_is_absent_from_curl_arguments_environment_and_disk() {
    let pull_request = PullRequestFixture::open();
    pull_request.run_with_reviews(&[pull_request.build_approval(json!({}))]);
    let spy_setup = pull_request
        .fixture
        .install_spy("curl", r#"{ echo "$*"; env; } >>"$TOP/seen"; PATH=$REAL_PATH exec curl "$@""#);
    pull_request.run_action(&spy_setup).assert_outcome(0, true);
    assert!(pull_request.fixture.remote.read_file("../seen").contains("/permission"));
    assert_eq!(pull_request.fixture.run_in_checkout("grep -rl made-up-token .. || true"), "");
}

#[test]
fn approval_does_not_waive_rule_or_secret_findings() {
    let mut fixture = ActionFixture::create_with_work_branch();
    let head = fixture.resolve_revision("work");
    let event = fixture.open_pull_request();
    fixture.api.set_reviews(1, &head, vec![build_review("write", &head, APPROVE_COMMAND)]);
    fixture
        .check_out_shallow("refs/pull/1/merge")
        .run_action("pull_request", &event, "")
        .assert_outcome(1, true)
        .read_report()
        .assert_block(INTRODUCED_FINDINGS);
}
