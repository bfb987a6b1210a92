//! Selects the one step that `harness next` recommends.

use serde::Serialize;

use super::Result;
use super::advisories::list_advisories;
use super::agent_guidance::{format_code_location, get_agent_help, is_test_gap, list_detail_lines, needs_reviewer};
use super::roadmap::{ContractBoard, find_milestone};
use super::status_context::{StatusContext, is_failure, truncate_item, with_status_context};
use crate::config::{Contract, ContractStatus, catalog};
use crate::i18n::tr;
use crate::knowledge::Note;
use crate::report::{Finding, Level, Report};
use crate::state::TraceKind;
use crate::workspace::Workspace;

const MAX_NOTE_COUNT: usize = 5;
const MAX_DETAIL_COUNT: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum NextStepKind {
    Fix,
    Task,
    Verify,
    Test,
    Review,
    Close,
    Start,
    Unblock,
    Observe,
    Plan,
    Ship,
}

#[derive(Serialize)]
pub struct NextStep {
    pub kind: NextStepKind,
    pub action: String,
    pub reasons: Vec<String>,
}

impl NextStep {
    fn new(kind: NextStepKind, action: impl Into<String>) -> Self {
        Self { kind, action: action.into(), reasons: Vec::new() }
    }

    fn from_finding(kind: NextStepKind, finding: &Finding) -> Self {
        let message = truncate_item(&finding.message);
        let summary = match format_code_location(finding) {
            Some(location) => format!("{location}: {message}"),
            None => message,
        };
        let mut reasons = vec![summary];
        reasons.extend(list_detail_lines(finding, MAX_DETAIL_COUNT));
        Self { kind, action: truncate_item(&finding.help), reasons }
    }

    fn with_reason(mut self, reason: String) -> Self {
        self.reasons.push(reason);
        self
    }
}

#[derive(Serialize)]
pub struct NextStepReport {
    schema: u32,
    pub step: NextStep,
    pub advisories: Vec<String>,
    #[serde(flatten)]
    pub board: ContractBoard,
    /// At most `MAX_NOTE_COUNT` notes about the changed files.
    pub lessons: Vec<Note>,
}

/// `milestone_query` restricts the board to the contracts of one milestone and their dependencies.
pub fn recommend_next_step(
    workspace: &Workspace,
    contract_id: Option<&str>,
    milestone_query: Option<&str>,
) -> Result<NextStepReport> {
    with_status_context(workspace, contract_id, |context| {
        let milestone = milestone_query.map(|query| find_milestone(&context.roadmap, query)).transpose()?;
        let board = ContractBoard::from_contracts(context.all_contracts, &context.roadmap, milestone);
        let mut notes = context.find_relevant_notes();
        notes.truncate(MAX_NOTE_COUNT);
        Ok(NextStepReport {
            schema: 1,
            step: select_next_step(context, &board),
            advisories: list_advisories(context),
            board,
            lessons: notes,
        })
    })
}

/// Returns the first step that applies. The candidates are listed in order of precedence.
pub(super) fn select_next_step(context: &StatusContext<'_>, board: &ContractBoard) -> NextStep {
    let report = context.report;
    let open_contract = context.current_contracts.iter().copied().find(|contract| !contract.status.is_closed());
    recommend_observation(context)
        .or_else(|| open_contract.and_then(recommend_unblocking))
        .or_else(|| recommend_for_blocking_finding(report, NextStepKind::Fix, is_failed_command))
        .or_else(|| recommend_for_blocking_finding(report, NextStepKind::Fix, requires_fix))
        .or_else(|| recommend_for_last_failure(context))
        .or_else(|| open_contract.and_then(recommend_open_task))
        .or_else(|| recommend_for_blocking_finding(report, NextStepKind::Task, is_incomplete_work))
        .or_else(|| recommend_for_blocking_finding(report, NextStepKind::Verify, requires_verification))
        .or_else(|| recommend_adding_tests(report))
        .or_else(|| recommend_for_blocking_finding(report, NextStepKind::Review, needs_reviewer))
        .or_else(|| open_contract.map(|contract| recommend_for_open_contract(report, contract)))
        .unwrap_or_else(|| recommend_without_contract(report, board))
}

fn is_failed_command(finding: &Finding) -> bool {
    finding.rule == catalog::EVIDENCE_FAILED
}

fn requires_verification(finding: &Finding) -> bool {
    [catalog::EVIDENCE_MISSING, catalog::EVIDENCE_STALE].contains(&finding.rule)
}

fn is_incomplete_work(finding: &Finding) -> bool {
    [catalog::CONTRACT_TASK_OPEN, catalog::CONTRACT_OUTPUT_MISSING].contains(&finding.rule)
}

fn requires_fix(finding: &Finding) -> bool {
    !requires_verification(finding) && !is_incomplete_work(finding) && !is_test_gap(finding) && !needs_reviewer(finding)
}

fn find_blocking_finding(report: &Report, predicate: fn(&Finding) -> bool) -> Option<&Finding> {
    report.findings.iter().find(|finding| finding.level == Level::Block && predicate(finding))
}

fn recommend_for_blocking_finding(
    report: &Report,
    kind: NextStepKind,
    predicate: fn(&Finding) -> bool,
) -> Option<NextStep> {
    find_blocking_finding(report, predicate).map(|finding| NextStep::from_finding(kind, finding))
}

fn recommend_adding_tests(report: &Report) -> Option<NextStep> {
    let finding = report.findings.iter().find(|finding| is_test_gap(finding))?;
    let step =
        NextStep { action: get_agent_help(finding).into(), ..NextStep::from_finding(NextStepKind::Test, finding) };
    if finding.level == Level::Block {
        return Some(step);
    }
    Some(step.with_reason(
        tr!("This finding does not block. If no test can resolve it, tell the user why, and continue.").into(),
    ))
}

fn recommend_observation(context: &StatusContext<'_>) -> Option<NextStep> {
    let (run, action) = context.runs.iter().find_map(|run| Some((run, run.checkpoint.external_action.as_ref()?)))?;
    let id = &run.contract;
    let revision = run.checkpoint.revision;
    let instruction = tr!(
        "Check the result of the external action, then run `harness contract checkpoint {id} --revision {revision} --observed TEXT`.",
        id,
        revision
    );
    let reason = tr!("This external action may have happened already: {action}", action);
    Some(NextStep::new(NextStepKind::Observe, instruction).with_reason(reason))
}

fn recommend_unblocking(contract: &Contract) -> Option<NextStep> {
    if contract.status != ContractStatus::Blocked {
        return None;
    }
    let id = &contract.id;
    let step = NextStep::new(
        NextStepKind::Unblock,
        tr!("Resolve the blocker of `{id}`, then run `harness contract start {id}`.", id),
    );
    Some(match contract.find_block_reason() {
        Some(reason) => step.with_reason(tr!("Blocked: {}", truncate_item(reason))),
        None => step,
    })
}

/// Applies if the latest trace that records an attempt or a result is a failure.
fn recommend_for_last_failure(context: &StatusContext<'_>) -> Option<NextStep> {
    let last_result = context.traces.iter().rfind(|trace| {
        is_failure(trace)
            || trace.entry.passed.is_some()
            || matches!(trace.entry.kind, TraceKind::Success | TraceKind::Attempt)
    })?;
    if !is_failure(last_result) {
        return None;
    }
    let is_from_verify = last_result.entry.passed.is_some();
    let step = if !is_from_verify {
        NextStep::new(NextStepKind::Fix, tr!("Find the cause of the last failure, then run `harness verify`."))
    } else if find_blocking_finding(context.report, requires_verification).is_some() {
        NextStep::new(NextStepKind::Verify, tr!("Run `harness verify` to check whether your edit fixed the failure."))
    } else {
        return None;
    };
    Some(step.with_reason(tr!("The last result was a failure: {}", truncate_item(&last_result.entry.summary))))
}

fn recommend_open_task(contract: &Contract) -> Option<NextStep> {
    let task = contract.list_open_tasks().next()?;
    let instruction =
        tr!("Do this task, then mark it complete in {}: {}", contract.file.path, truncate_item(&task.text));
    Some(NextStep::new(NextStepKind::Task, instruction))
}

/// Applies when `contract` has no open task and no finding blocks.
fn recommend_for_open_contract(report: &Report, contract: &Contract) -> NextStep {
    // The gate selects no contract until the change contains code.
    if report.contracts.is_empty() {
        NextStep::new(
            NextStepKind::Task,
            tr!("Implement contract `{}`: {}", contract.id, truncate_item(&contract.title)),
        )
    } else {
        NextStep::new(NextStepKind::Close, tr!("Run `harness contract done {}`.", contract.id))
    }
}

fn recommend_without_contract(report: &Report, board: &ContractBoard) -> NextStep {
    let has_code_changes = report.base.is_some() && report.touches_code;
    if !has_code_changes && let Some(entry) = board.ready.first() {
        NextStep::new(
            NextStepKind::Start,
            tr!("Run `harness contract start {}`: {}", entry.id, truncate_item(&entry.title)),
        )
    } else if let Some(finding) = report.findings.first() {
        NextStep::from_finding(NextStepKind::Review, finding)
    } else if has_code_changes {
        NextStep::new(NextStepKind::Ship, tr!("The gate passes. Commit the change and request a review."))
    } else {
        NextStep::new(
            NextStepKind::Plan,
            tr!("No work is in progress. Make a change, or plan one with `harness contract new TITLE`."),
        )
    }
}
