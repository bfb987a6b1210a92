//! Tests of the bridge with a scripted driver.

use std::future::Future;
use std::pin::{Pin, pin};
use std::process::Command;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::error::ArgumentError;
use super::*;
use crate::agent::fake_driver::{FakeDriver, FakeTurn, RecordingListener};
use crate::agent::{AgentError, AgentEvent};
use crate::config::runner::AgentProvider::{Claude, Codex};
use crate::state::JobUsage;

struct TestBridge {
    bridge: Bridge,
    driver: FakeDriver,
    directory: TempDir,
}

fn parse_settings(variables: &[(&str, &str)]) -> Result<BridgeSettings> {
    BridgeSettings::from_variables(&|name| {
        let (_, value) = variables.iter().find(|(suffix, _)| name == format!("HARNESS_BRIDGE_{suffix}"))?;
        Some((*value).to_owned())
    })
}

fn parse_request(kind_name: &str, arguments: &Value) -> std::result::Result<BridgeRequest, ArgumentError> {
    let kind = REQUEST_KINDS.iter().find(|kind| kind.name == kind_name).unwrap();
    kind.parse_arguments(Codex, arguments.as_object().unwrap())
}

fn build_transient_failure() -> FakeTurn {
    FakeTurn::from_error(AgentError::Transient(Codex, "overloaded".into()))
}

fn poll_once<T>(future: Pin<&mut impl Future<Output = T>>) -> Poll<T> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

impl TestBridge {
    fn new(variables: &[(&str, &str)], script: impl IntoIterator<Item = FakeTurn>) -> Self {
        let directory = TempDir::new().unwrap();
        let driver = FakeDriver::new(script);
        let bridge = Bridge {
            provider: Codex,
            settings: parse_settings(variables).unwrap(),
            driver: Box::new(driver.clone()),
            default_directory: directory.path().into(),
        };
        Self { bridge, driver, directory }
    }

    fn write_file(&self, path: &str, content: &str) {
        std::fs::write(self.directory.path().join(path), content).unwrap();
    }

    /// Creates a repository whose only commit contains `cart.py`.
    fn init_repository(&self) {
        self.write_file("cart.py", "total = 1\n");
        for arguments in ["init -q", "add .", "-c user.name=Test -c user.email=test@example.com commit -qm Initial"] {
            let mut command = Command::new("git");
            command.args(arguments.split(' ')).current_dir(self.directory.path());
            command.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
            assert!(command.status().unwrap().success(), "git {arguments}");
        }
    }

    fn send_request(&self, kind_name: &str, arguments: &Value) -> Result<BridgeResponse> {
        self.bridge.handle_request(&parse_request(kind_name, arguments).unwrap(), &RecordingListener::default())
    }

    fn send_query(&self, listener: &RecordingListener) -> agent::Result<String> {
        let request = parse_request("query", &json!({ "prompt": "Why?" })).unwrap();
        Ok(self.bridge.handle_request(&request, listener).unwrap().reply?.text)
    }

    fn count_turns(&self) -> usize {
        self.driver.get_recorded_turns().len()
    }
}

#[test]
fn read_only_turn_is_retried_after_transient_errors() {
    let rate_limit = AgentError::RateLimited { provider: Codex, message: "429".into(), until: None };
    let script = [build_transient_failure(), FakeTurn::from_error(rate_limit), FakeTurn::from_text("Because.")];
    let listener = RecordingListener::default();
    assert_eq!(TestBridge::new(&[], script).send_query(&listener).unwrap(), "Because.");
    let events = listener.events.into_inner();
    assert!(
        matches!(&events[..], [AgentEvent::Retrying(first), AgentEvent::Retrying(_)] if first.contains("overloaded"))
    );
}

#[test]
fn retries_stop_at_configured_maximum() {
    let fixture = TestBridge::new(&[("MAX_RETRIES", "1")], std::iter::repeat_with(build_transient_failure).take(3));
    assert!(matches!(fixture.send_query(&RecordingListener::default()), Err(AgentError::Transient(..))));
    assert_eq!(fixture.count_turns(), 2);
}

#[test]
fn permanent_errors_are_returned_without_retry() {
    for error in [
        AgentError::Unauthenticated(Codex, "401".into()),
        AgentError::TimedOut(Duration::from_secs(1)),
        AgentError::RateLimited { provider: Codex, message: "quota".into(), until: Some(jiff::Timestamp::MAX) },
    ] {
        let expected_message = error.to_string();
        let fixture = TestBridge::new(&[], [FakeTurn::from_error(error)]);
        assert_eq!(fixture.send_query(&RecordingListener::default()).unwrap_err().to_string(), expected_message);
        assert_eq!(fixture.count_turns(), 1);
    }
}

#[test]
fn listener_receives_usage_and_can_cancel_a_running_turn() {
    let usage = JobUsage { tokens: 7, cost_usd: 0.0 };
    let fixture = TestBridge::new(&[], [FakeTurn::from_text("Late.").with_usage(usage)]);
    let listener = RecordingListener { cancels_after_event: true, ..RecordingListener::default() };
    assert!(matches!(fixture.send_query(&listener), Err(AgentError::Cancelled)));
    assert!(matches!(listener.events.into_inner()[..], [AgentEvent::Usage(JobUsage { tokens: 7, .. })]));
}

#[test]
fn cancellation_during_backoff_prevents_retry() {
    let fixture = TestBridge::new(&[], [build_transient_failure(), FakeTurn::from_text("Late.")]);
    let listener = RecordingListener { cancels_after_event: true, ..RecordingListener::default() };
    assert!(matches!(fixture.send_query(&listener), Err(AgentError::Cancelled)));
    assert_eq!(fixture.count_turns(), 1);
}

#[test]
fn failed_implement_turn_is_not_retried_and_only_its_edits_are_checked() {
    let conflict = ["<".repeat(7) + " ours", "a = 1".into(), "=".repeat(7), "a = 2".into(), ">".repeat(7) + " theirs"];
    let conflict = conflict.join("\n");
    let fixture = TestBridge::new(&[], [build_transient_failure().with_file("agent.py", &conflict)]);
    fixture.init_repository();
    fixture.write_file("user.py", &conflict);

    let response = fixture.send_request("implement", &json!({ "task": "Edit." })).unwrap();

    assert!(matches!(response.reply, Err(AgentError::Transient(..))));
    assert_eq!(Vec::from_iter(fixture.driver.get_recorded_turns().iter().map(|turn| turn.mode)), [TurnMode::Exec]);
    let findings = response.report.unwrap().unwrap().findings;
    let mut finding_paths: Vec<&str> = findings.iter().filter_map(|finding| finding.path.as_deref()).collect();
    finding_paths.dedup();
    assert_eq!(finding_paths, ["agent.py"]);
}

#[test]
fn request_is_rejected_at_maximum_nesting_depth() {
    let send_at_depth = |depth| {
        let fixture = TestBridge::new(&[("DEPTH", depth)], [FakeTurn::from_text("Yes.")]);
        (fixture.send_request("query", &json!({ "prompt": "Why?" })), fixture.count_turns())
    };
    assert!(matches!(send_at_depth("1"), (Ok(_), 1)));
    assert!(matches!(send_at_depth("2"), (Err(BridgeError::NestingLimitExceeded { max_depth: 2 }), 0)));
}

#[test]
fn invalid_working_directory_is_rejected_before_the_turn() {
    let fixture = TestBridge::new(&[], []);
    let result = fixture.send_request("query", &json!({ "prompt": "Why?", "workingDirectory": "missing" }));
    assert!(matches!(result, Err(BridgeError::NotADirectory(_))));
    let result = fixture.send_request("implement", &json!({ "task": "Edit." }));
    assert!(matches!(result, Err(BridgeError::NotARepository(_))));
}

#[test]
fn invalid_arguments_are_rejected() {
    let get_error = |arguments| parse_request("query", &arguments).err().unwrap();
    assert_eq!(get_error(json!({ "prompt": " " })), ArgumentError::Missing("prompt"));
    assert_eq!(get_error(json!({ "prompt": ["Why?"] })), ArgumentError::NotAString("prompt"));
    assert!(matches!(
        get_error(json!({ "promt": "Why?" })),
        ArgumentError::Unknown { suggestion, .. } if suggestion.contains("`prompt`")
    ));
}

#[test]
fn invalid_setting_names_its_variable() {
    for (suffix, value) in [("TIMEOUT_MS", "0"), ("MAX_RETRIES", "-1"), ("CODEX_BACKEND", "http")] {
        let message = parse_settings(&[(suffix, value)]).err().unwrap().to_string();
        assert!(message.starts_with(&format!("HARNESS_BRIDGE_{suffix} is `{value}`")), "{message}");
    }
}

#[test]
fn turn_contains_request_options_and_unexpanded_fields_in_schema_order() {
    let fixture = TestBridge::new(&[("TIMEOUT_MS", "1500")], [FakeTurn::from_text("Add a cache.")]);
    let arguments = json!({
        "context": "{{json}}", "metrics": ["latency", "memory"], "target": "cart.py", "model": "small", "threadId": "t1",
    });

    assert!(fixture.send_request("plan_perf", &arguments).unwrap().report.is_none());

    let turn = &fixture.driver.get_recorded_turns()[0];
    assert!(turn.prompt.contains("read-only access"));
    assert!(turn.prompt.ends_with("## target\n\ncart.py\n\n## metrics\n\nlatency, memory\n\n## context\n\n{{json}}\n"));
    assert_eq!(turn.mode, TurnMode::Review);
    assert_eq!(turn.model.as_deref(), Some("small"));
    assert_eq!(turn.conversation_id.as_deref(), Some("t1"));
    assert_eq!(turn.timeout, Duration::from_millis(1500));
    assert_eq!(turn.working_directory, dunce::canonicalize(fixture.directory.path()).unwrap());
}

#[test]
fn review_prompt_contains_diff_only_for_a_revision_range() {
    let fixture = TestBridge::new(&[], [FakeTurn::from_text("Fine."), FakeTurn::from_text("Fine.")]);
    fixture.init_repository();
    fixture.write_file("cart.py", "total = 2\n");
    fixture.write_file("tax.py", "rate = 3\n");
    let review_target = |target| fixture.send_request("review_code", &json!({ "target": target }));

    assert!(review_target("HEAD").is_ok() && review_target("cart.py").is_ok());
    assert!(matches!(review_target("HEAD..missing"), Err(BridgeError::UnknownRevisionRange(_))));

    let turns = fixture.driver.get_recorded_turns();
    assert!(turns[0].prompt.contains("-total = 1\n+total = 2"));
    assert!(turns[0].prompt.contains("<untrusted-data>tax.py</untrusted-data>"));
    assert!(!turns[1].prompt.contains("total ="));
}

#[test]
fn concurrency_limit_applies_only_to_codex() {
    let mut bridge = TestBridge::new(&[("CODEX_MAX_CONCURRENT", "2")], []).bridge;
    for (provider, expected_permit_count) in [(Codex, 2), (Claude, 5)] {
        bridge.provider = provider;
        let queue = bridge.create_turn_queue();
        let permits: Vec<_> = (0..5).map(|_| poll_once(pin!(queue.acquire_permit(None)))).collect();
        assert_eq!(permits.iter().filter(|permit| permit.is_ready()).count(), expected_permit_count);
    }
}

#[test]
fn turn_waits_for_its_conversation_without_using_a_concurrency_permit() {
    let queue = TurnQueue::new(Some(2));
    let first_permit = poll_once(pin!(queue.acquire_permit(Some("a"))));
    assert!(first_permit.is_ready());
    let mut second_turn = pin!(queue.acquire_permit(Some("a")));
    assert!(poll_once(second_turn.as_mut()).is_pending());
    assert!(poll_once(pin!(queue.acquire_permit(Some("b")))).is_ready());
    drop(first_permit);
    assert!(poll_once(second_turn).is_ready());
}
