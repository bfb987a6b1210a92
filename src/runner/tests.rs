//! Runs complete jobs and plans with a scripted agent, in temporary git repositories.

use serde_json::{Value, json};

use super::error::{PlanError, Result, RunnerError};
use super::options::{AgentOptions, RunnerOptions};
use super::planning::plan_contracts;
use super::state_machine::run_job_in_target;
use super::summary::JobSummary;
use super::test_project::TestProject;
use crate::agent::fake_driver::{FakeDriver, FakeTurn, RecordedTurn};
use crate::agent::{AgentError, TurnMode};
use crate::config::runner::AgentProvider;
use crate::report::Verdict;
use crate::state::{JobPhase, JobStatus, JobUsage};
use crate::workspace::Workspace;

const WORKTREE_PATH: &str = ".harness-state/worktrees/tax";

struct JobRun {
    summary: JobSummary,
    turns: Vec<RecordedTurn>,
}

impl JobRun {
    /// Asserts the job's final status and the mode of each agent turn.
    #[track_caller]
    fn assert_outcome(&self, expected_status: JobStatus, expected_modes: &[TurnMode]) {
        assert_eq!(self.summary.status, expected_status, "{:?}", self.summary.reason);
        assert_eq!(self.turns.iter().map(|turn| turn.mode).collect::<Vec<_>>(), expected_modes);
    }

    #[track_caller]
    fn assert_reason_contains(&self, expected_text: &str) {
        let reason = self.summary.reason.as_deref().unwrap();
        assert!(reason.contains(expected_text), "{reason}");
    }
}

fn create_project(runner_table: &str) -> TestProject {
    TestProject::new(runner_table, &[("tax", "")])
}

fn build_merge_options() -> RunnerOptions {
    RunnerOptions { merge: true, ..RunnerOptions::default() }
}

fn try_run_job(
    project: &TestProject,
    options: &RunnerOptions,
    selected_phases: &[JobPhase],
    script: Vec<FakeTurn>,
) -> Result<JobRun> {
    let driver = FakeDriver::new(script);
    let _driver_guard = driver.install_for_thread();
    let summary = run_job_in_target(&project.open_target(options), "tax", options, selected_phases, &|_| {})?;
    Ok(JobRun { summary, turns: driver.get_recorded_turns() })
}

fn run_job(project: &TestProject, options: &RunnerOptions, script: Vec<FakeTurn>) -> JobRun {
    try_run_job(project, options, &[], script).unwrap()
}

/// Only the rate 20 passes the project's check.
fn build_edit_turn(rate: u32) -> FakeTurn {
    FakeTurn::from_text("Done.").with_file("tax.txt", &format!("rate={rate}\n"))
}

fn build_review_turn(verdict: &str, findings: Value) -> FakeTurn {
    FakeTurn::from_text(&json!({ "verdict": verdict, "summary": "Reviewed.", "findings": findings }).to_string())
}

fn build_approval_turn() -> FakeTurn {
    build_review_turn("approve", json!([]))
}

fn build_transient_failure() -> FakeTurn {
    FakeTurn::from_error(AgentError::Transient(AgentProvider::Claude, "overloaded".into()))
}

#[test]
fn passing_job_is_merged_and_its_worktree_is_removed() {
    let project = create_project("");
    let run = run_job(&project, &build_merge_options(), vec![build_edit_turn(20), build_approval_turn()]);
    run.assert_outcome(JobStatus::Done, &[TurnMode::Exec, TurnMode::Review]);
    assert!(run.turns[1].prompt.contains("+rate=20"));
    assert_eq!(project.run_git(&["show", "main:tax.txt"]), "rate=20");
    assert!(project.run_git(&["show", "main:harness/contracts/tax.md"]).contains("status: done"));
    assert_eq!(project.run_git(&["branch", "--list", "task/*"]), "");
    assert!(!project.resolve_path(WORKTREE_PATH).exists());
}

#[test]
fn blocked_change_is_sent_to_fixer_and_amended() {
    let project = create_project("");
    let script = vec![build_edit_turn(19), build_edit_turn(20), build_approval_turn()];
    let run = run_job(&project, &build_merge_options(), script);
    run.assert_outcome(JobStatus::Done, &[TurnMode::Exec, TurnMode::Exec, TurnMode::Review]);
    assert!(run.turns[1].prompt.contains("evidence/failed"), "{}", run.turns[1].prompt);
    assert_eq!(run.summary.fix_passes, 1);
    assert!(!project.run_git(&["log", "--patch", "main"]).contains("rate=19"));
}

#[test]
fn requested_changes_are_fixed_and_reviewed_again() {
    let project = create_project("");
    let findings = json!([{ "severity": "high", "path": "tax.txt", "line": 1, "message": "Add the unit." }]);
    let minor_findings = json!([{ "severity": "low", "path": "", "line": 0, "message": "Add an example." }]);
    let script = vec![
        build_edit_turn(20),
        build_review_turn("request_changes", findings),
        FakeTurn::from_text("Done.").with_file("tax.txt", "rate=20 percent\n"),
        build_review_turn("approve", minor_findings),
    ];
    let run = run_job(&project, &build_merge_options(), script);
    run.assert_outcome(JobStatus::Done, &[TurnMode::Exec, TurnMode::Review, TurnMode::Exec, TurnMode::Review]);
    assert!(run.turns[2].prompt.contains("[high] tax.txt:1: Add the unit."));
    assert_eq!(run.summary.follow_ups, ["[low]: Add an example."]);
    assert_eq!(project.run_git(&["show", "main:tax.txt"]), "rate=20 percent");
}

#[test]
fn approval_with_blocking_finding_does_not_pass() {
    let project = create_project("max_fix_passes = 0");
    let findings = json!([{ "severity": "medium", "path": "tax.txt", "line": 0, "message": "Add the unit." }]);
    let script = vec![build_edit_turn(20), build_review_turn("approve", findings)];
    let run = run_job(&project, &build_merge_options(), script);
    run.assert_outcome(JobStatus::Waiting, &[TurnMode::Exec, TurnMode::Review]);
    run.assert_reason_contains("[medium] tax.txt: Add the unit.");
}

#[test]
fn job_waits_at_fix_limit_and_resumes_after_user_fix() {
    let project = create_project("max_fix_passes = 1");
    let run = run_job(&project, &build_merge_options(), vec![build_edit_turn(18), build_edit_turn(19)]);
    run.assert_outcome(JobStatus::Waiting, &[TurnMode::Exec, TurnMode::Exec]);
    assert_eq!(run.summary.verdict, Some(Verdict::Block));
    assert!(!project.resolve_path("tax.txt").exists());

    project.write_file(&format!("{WORKTREE_PATH}/tax.txt"), "rate=20\n");
    let run = run_job(&project, &build_merge_options(), vec![build_approval_turn()]);
    run.assert_outcome(JobStatus::Done, &[TurnMode::Review]);
}

#[test]
fn fix_attempt_without_edit_halts_job() {
    let script = vec![build_edit_turn(19), FakeTurn::from_text("The check is wrong.")];
    let run = run_job(&create_project(""), &build_merge_options(), script);
    run.assert_outcome(JobStatus::Waiting, &[TurnMode::Exec, TurnMode::Exec]);
    run.assert_reason_contains("The check is wrong.");
}

/// Creates a project whose command runs `test_body` as a unit test of tax.py.
fn create_python_project(command_settings: &str, test_body: &str) -> TestProject {
    let project = create_project("");
    project.write_file("harness.toml", &format!("[verify.test]\nrun = 'python3 -B -m unittest'\n{command_settings}\n"));
    project.write_file("tax.py", "def add_tax(net):\n    return net\n");
    let test =
        format!("import unittest, tax\nclass Case(unittest.TestCase):\n    def test_tax(self):\n        {test_body}\n");
    project.write_file("test_tax.py", &test);
    project.commit_all_files();
    project
}

fn build_python_edit_turn(comment: &str) -> FakeTurn {
    FakeTurn::from_text("Done.").with_file("tax.py", &format!("# {comment}\ndef add_tax(net):\n    return net + 7\n"))
}

#[test]
fn surviving_mutant_is_sent_to_fixer_once() {
    let project = create_python_project("mutate = true", "self.assertIsNotNone(tax.add_tax(1))");
    let script = vec![build_python_edit_turn("First"), build_python_edit_turn("Second")];
    let run = run_job(&project, &build_merge_options(), script);
    run.assert_outcome(JobStatus::Waiting, &[TurnMode::Exec, TurnMode::Exec]);
    assert!(run.turns[1].prompt.contains("- return net + 7"), "{}", run.turns[1].prompt);
    run.assert_reason_contains("harness approve");
}

#[test]
fn failure_on_the_base_waits_for_approval_without_a_fix_attempt() {
    let project = create_python_project("prove = true", "self.fail()");
    let run = run_job(&project, &build_merge_options(), vec![build_python_edit_turn("First")]);
    run.assert_outcome(JobStatus::Waiting, &[TurnMode::Exec]);
    run.assert_reason_contains("evidence/failing-on-base");
    run.assert_reason_contains("harness approve");
}

#[test]
fn command_added_by_agent_is_not_run() {
    let project = create_project("max_fix_passes = 0");
    let config = project.run_git(&["show", "main:harness.toml"]);
    let edited_config = format!("{config}\n[verify.added]\nrun = \"git tag added-command-ran\"\n");
    let script = vec![build_edit_turn(20).with_file("harness.toml", &edited_config)];
    let run = run_job(&project, &build_merge_options(), script);
    run.assert_outcome(JobStatus::Waiting, &[TurnMode::Exec]);
    run.assert_reason_contains("git tag added-command-ran");
    assert_eq!(project.run_git(&["tag", "--list"]), "");
}

#[test]
fn token_budget_stops_job_and_higher_budget_resumes_it() {
    let project = create_project("max_tokens = 100");
    let usage = JobUsage { tokens: 150, cost_usd: 0.0 };
    let run = run_job(&project, &build_merge_options(), vec![build_edit_turn(19).with_usage(usage)]);
    run.assert_outcome(JobStatus::Stopped, &[TurnMode::Exec]);
    assert_eq!(project.run_git(&["show", "task/tax:tax.txt"]), "rate=19");

    let options = RunnerOptions { max_tokens: Some(1000), ..build_merge_options() };
    let run = run_job(&project, &options, vec![build_edit_turn(20).with_usage(usage), build_approval_turn()]);
    run.assert_outcome(JobStatus::Done, &[TurnMode::Exec, TurnMode::Review]);
    assert_eq!(run.summary.spent.tokens, 300);
}

#[test]
fn each_turn_receives_remaining_cost_budget() {
    let usage = JobUsage { tokens: 1, cost_usd: 0.5 };
    let script = vec![build_edit_turn(19).with_usage(usage), build_edit_turn(20).with_usage(usage)];
    let run = run_job(&create_project("max_cost_usd = 1.0"), &build_merge_options(), script);
    run.assert_outcome(JobStatus::Stopped, &[TurnMode::Exec, TurnMode::Exec]);
    assert_eq!([run.turns[0].max_cost_usd, run.turns[1].max_cost_usd], [Some(1.0), Some(0.5)]);
    assert_eq!(run.summary.phase, JobPhase::Review);
}

#[test]
fn job_fails_after_two_retries_of_transient_error() {
    let script = vec![build_transient_failure(), build_transient_failure(), build_transient_failure()];
    let run = run_job(&create_project(""), &build_merge_options(), script);
    run.assert_outcome(JobStatus::Failed, &[TurnMode::Exec; 3]);
    run.assert_reason_contains("overloaded");
}

#[test]
fn rate_limits_do_not_count_toward_retry_limit() {
    let build_rate_limit = || {
        let message = "too many requests".into();
        FakeTurn::from_error(AgentError::RateLimited { provider: AgentProvider::Claude, message, until: None })
    };
    let project = create_project("rate_limit_pause = \"1ms\"");
    let script = vec![
        build_transient_failure(),
        build_rate_limit(),
        build_transient_failure(),
        build_rate_limit(),
        build_edit_turn(20),
    ];
    let run = try_run_job(&project, &build_merge_options(), &[JobPhase::Implement], script).unwrap();
    run.assert_outcome(JobStatus::Ready, &[TurnMode::Exec; 5]);
    assert_eq!(run.summary.phase, JobPhase::Gate);
    assert_eq!(run.summary.paused_until, None);
}

#[test]
fn resumed_job_merges_new_base_commits_without_second_review() {
    let project = create_project("");
    let run = run_job(&project, &RunnerOptions::default(), vec![build_edit_turn(20), build_approval_turn()]);
    run.assert_outcome(JobStatus::Ready, &[TurnMode::Exec, TurnMode::Review]);
    assert!(!project.resolve_path("tax.txt").exists());

    project.write_file("notes.txt", "A concurrent change.\n");
    project.commit_all_files();
    run_job(&project, &build_merge_options(), vec![]).assert_outcome(JobStatus::Done, &[]);
    assert!(project.resolve_path("tax.txt").exists() && project.resolve_path("notes.txt").exists());
}

#[test]
fn failed_setup_fails_job_before_any_turn() {
    let run = run_job(&create_project("setup = \"exit 7\""), &build_merge_options(), vec![]);
    run.assert_outcome(JobStatus::Failed, &[]);
    run.assert_reason_contains("`exit 7`");
    run.assert_reason_contains("`setup`");
}

#[test]
fn locked_job_is_rejected() {
    let project = create_project("");
    let _job_lock = project.open_target(&RunnerOptions::default()).try_acquire_job_lock("tax").unwrap();
    let result = try_run_job(&project, &RunnerOptions::default(), &[], vec![]);
    assert!(matches!(result, Err(RunnerError::JobLocked { .. })));
}

/// Runs the planner with an agent that returns `planned_contracts`, each an id and its dependencies.
fn run_planner(project: &TestProject, planned_contracts: &[(&str, &[&str])]) -> Result<Vec<String>> {
    let to_json = |(id, dependencies): &(&str, &[&str])| {
        json!({
            "id": id, "title": "Title", "goal": "Goal", "tasks": ["Task"], "scope": [], "verify": [],
            "depends_on": dependencies,
        })
    };
    let plan = json!({ "contracts": planned_contracts.iter().map(to_json).collect::<Vec<_>>() });
    let _driver_guard = FakeDriver::new([FakeTurn::from_text(&plan.to_string())]).install_for_thread();
    let workspace = Workspace::from_repo(&project.open_repo())?;
    let contracts = plan_contracts(&workspace, "Sell online", &AgentOptions::default(), false, &|_| {})?;
    Ok(contracts.into_iter().map(|contract| contract.id).collect())
}

#[test]
fn plan_is_written_in_dependency_order() {
    let project = create_project("");
    assert_eq!(run_planner(&project, &[("pay", &["cart", "tax"]), ("cart", &[])]).unwrap(), ["cart", "pay"]);
    assert!(project.resolve_path("harness/contracts/pay.md").exists());
}

#[test]
fn invalid_plan_writes_no_contract() {
    let project = create_project("");
    let get_plan_error = |planned_contracts: &[(&str, &[&str])]| match run_planner(&project, planned_contracts) {
        Err(RunnerError::InvalidPlan(error)) => error,
        result => panic!("expected an invalid plan, got {result:?}"),
    };
    assert_eq!(get_plan_error(&[]), PlanError::Empty);
    assert_eq!(get_plan_error(&[("cart", &[]), ("tax", &[])]), PlanError::DuplicateId { id: "tax".into() });
    assert!(matches!(get_plan_error(&[("cart", &["pay"])]), PlanError::UnknownDependency { .. }));
    assert!(matches!(get_plan_error(&[("cart", &["pay"]), ("pay", &["cart"])]), PlanError::DependencyCycle { .. }));
    assert_eq!(project.run_git(&["status", "--porcelain"]), "");
}
