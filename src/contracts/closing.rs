//! Marks a contract done, and records the gate's result in its file.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::file_edit::set_contract_status;
use super::record::ContractRecord;
use super::runs::{ContractRunRecord, load_latest_run, require_no_pending_action, sanitize_text};
use super::{ContractsError, Result};
use crate::config::ContractStatus;
use crate::config::markdown::escape_markdown;
use crate::evals::{self, EvalRecord, EvalRun};
use crate::gate::{self, CheckOptions};
use crate::report::{CheckStatus, Report};
use crate::verify::ProgressListener;
use crate::workspace::Workspace;

/// The result of [`close_contract`].
pub struct CloseOutcome {
    pub report: Report,
    /// `None` if the verdict prevented closing.
    pub contract: Option<ContractRecord>,
    /// One run for each eval case whose checks all ran.
    pub eval_runs: Vec<EvalRecord<EvalRun>>,
}

/// Runs the gate for contract `id`, and marks the contract done unless the verdict is a failure.
pub fn close_contract(
    workspace: &Workspace,
    id: &str,
    notes: &[String],
    options: CheckOptions,
    listener: &dyn ProgressListener,
) -> Result<CloseOutcome> {
    let contract = workspace.load_contract(id)?;
    if contract.status == ContractStatus::Dropped {
        return Err(ContractsError::Dropped { id: id.into() });
    }
    let run = load_latest_run(workspace, &contract)?;
    if let Some(run) = &run {
        require_no_pending_action(id, &run.checkpoint)?;
    }
    let options = CheckOptions { contract: Some(contract.id.clone()), ..options };
    let report = gate::check_repository(workspace.get_repo(), &options, listener)?;
    if report.base.is_none() {
        return Err(ContractsError::NoBaseCommit);
    }
    if report.compute_verdict().is_failure(options.strict) {
        return Ok(CloseOutcome { contract: None, eval_runs: Vec::new(), report });
    }
    let is_newly_closed = contract.status != ContractStatus::Done;
    let eval_cases = if is_newly_closed { evals::list_eval_records(workspace)? } else { Vec::new() };
    let closing_record = is_newly_closed.then(|| render_closing_record(&report, run.as_ref(), notes));
    let closed_contract =
        set_contract_status(workspace, &contract, ContractStatus::Done, None, closing_record.as_deref())?;
    let eval_runs = evals::record_eval_runs(workspace, &eval_cases, &contract.id, &report)?;
    Ok(CloseOutcome { contract: Some(closed_contract), eval_runs, report })
}

/// Marks contract `id` done without running the gate. The caller must already have a verdict for the current content.
pub fn mark_contract_done(workspace: &Workspace, id: &str, closing_record: String) -> Result<()> {
    let contract = workspace.load_contract(id)?;
    let has_closing_record = contract.status == ContractStatus::Done && contract.file.text.contains("\nClosed: ");
    let note = (!has_closing_record).then_some(closing_record);
    set_contract_status(workspace, &contract, ContractStatus::Done, None, note.as_deref())?;
    Ok(())
}

/// Renders the summary that is appended to a closed contract. It is for reviewers: the gate never uses it as evidence.
pub fn render_closing_record(report: &Report, run: Option<&ContractRunRecord>, notes: &[String]) -> String {
    let mut lines = Vec::new();
    for check in &report.checks {
        if check.status != CheckStatus::Skipped
            && let Some(reason) = &check.reason
        {
            lines.push(format!("Evidence: {} {}: {reason}", check.id, check.status.as_str()));
        }
    }
    let flagged_lines: BTreeSet<String> =
        report.findings.iter().map(|finding| format!("Flagged: {}", finding.rule)).collect();
    lines.extend(flagged_lines);
    if let Some(run) = run {
        for task in &run.tasks {
            if let Some(claim) = &task.claim
                && let Some(summary) = &claim.summary
            {
                lines.push(format!("Task {}, as reported by {}: {summary}", task.id, claim.worker));
            }
        }
        lines.extend(run.checkpoint.observed.iter().map(|observation| format!("Observed: {observation}")));
    }
    lines.extend(notes.iter().map(|note| format!("Note: {note}")));

    let date = Timestamp::now().strftime("%Y-%m-%d");
    let mut record = format!("Closed: {date}, with the verdict {}.", report.compute_verdict().as_str());
    for line in &lines {
        record.push_str("\n- ");
        record.push_str(&escape_markdown(&sanitize_text(line)));
    }
    record
}
