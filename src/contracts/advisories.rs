//! Collects the non-blocking advisories that `harness status` and `harness next` print after the next step.

use super::roadmap::compute_milestone_progress;
use super::runs::{ContractRunRecord, ContractRunState};
use super::status_context::{StatusContext, is_failure};
use super::task_state::TaskStatus;
use crate::config::roadmap::Roadmap;
use crate::config::{Contract, catalog};
use crate::i18n::tr;
use crate::report::Level;
use crate::state::{Trace, TraceKind};
use crate::util::text::{format_count, format_list};
use crate::{evals, spec};

/// After this many consecutive failures, another retry is unlikely to succeed.
const CONSECUTIVE_FAILURE_THRESHOLD: usize = 3;
const MAX_LISTED_ID_COUNT: usize = 5;

pub(super) fn list_advisories(context: &StatusContext<'_>) -> Vec<String> {
    let mut advisories = context.load_errors.clone();
    add_roadmap_advisories(&mut advisories, context.all_contracts, &context.roadmap);
    for run in &context.runs {
        add_run_advisories(&mut advisories, run);
    }
    let failure_count = count_consecutive_failures(&context.traces);
    if failure_count >= CONSECUTIVE_FAILURE_THRESHOLD {
        advisories
            .push(tr!("{failure_count} consecutive failures. Try another approach, or ask the user.", failure_count));
    }
    let flagged_findings = context.report.findings.iter().filter(|finding| finding.level == Level::Flag);
    let budget_findings = flagged_findings.clone().filter(|finding| finding.rule == catalog::SCOPE_BUDGET);
    advisories.extend(budget_findings.map(|finding| finding.message.clone()));

    // A corrupt proposal or eval record becomes an advisory, so that the next step is still reported.
    let proposal_count = match spec::list_pending_proposals(context.workspace) {
        Ok(proposals) => proposals.len(),
        Err(error) => {
            advisories.push(error.to_string());
            0
        }
    };
    match evals::list_uncovered_contracts(context.workspace, &context.current_contracts) {
        Ok(contracts) => advisories.extend(contracts.iter().map(|contract| {
            tr!("No eval case covers `{}`. `harness eval case add TITLE --check COMMAND` adds one.", contract.id)
        })),
        Err(error) => advisories.push(error.to_string()),
    }

    let review_queues = [
        (proposal_count, tr!("proposal"), "harness spec pending"),
        (flagged_findings.count(), tr!("flagged finding"), "harness check"),
        (context.iter_open_questions().count(), tr!("open question"), "harness handoff"),
    ];
    for (item_count, noun, command) in review_queues {
        if item_count > 0 {
            advisories.push(tr!("{} to review: see `{command}`.", format_count(item_count, noun), command));
        }
    }
    if context.report.list_command_checks().next().is_none() {
        advisories
            .push(tr!("No verification command is configured. Add a [verify.test] table to harness.toml.").into());
    }
    advisories
}

/// Reports inconsistencies between `roadmap` and `contracts`.
fn add_roadmap_advisories(advisories: &mut Vec<String>, contracts: &[Contract], roadmap: &Roadmap) {
    let has_unknown_milestone = |contract: &&Contract| {
        roadmap.file.is_some()
            && !contract.status.is_closed()
            && contract.milestone.as_ref().is_some_and(|id| roadmap.find_milestone_index(id).is_none())
    };
    let contract_ids: Vec<String> =
        contracts.iter().filter(has_unknown_milestone).map(|contract| contract.id.clone()).collect();
    if !contract_ids.is_empty() {
        advisories.push(tr!(
            "These contracts name a milestone that is not in ROADMAP.md: {}.",
            format_list(&contract_ids, MAX_LISTED_ID_COUNT)
        ));
    }
    let milestone_ids: Vec<String> = compute_milestone_progress(contracts, roadmap)
        .into_iter()
        .filter(|milestone| !milestone.is_marked_complete && milestone.total > 0 && milestone.done == milestone.total)
        .map(|milestone| milestone.id)
        .collect();
    if !milestone_ids.is_empty() {
        advisories.push(tr!(
            "These milestones are finished and can be marked complete in ROADMAP.md: {}.",
            format_list(&milestone_ids, MAX_LISTED_ID_COUNT)
        ));
    }
}

fn add_run_advisories(advisories: &mut Vec<String>, run: &ContractRunRecord) {
    let id = &run.contract;
    let is_in_use = run.checkpoint.revision > 0 || run.tasks.iter().any(|task| task.claim.is_some());
    if run.state == ContractRunState::Outdated && is_in_use {
        advisories.push(tr!("The terms of `{id}` have changed. `harness contract start {id}` opens a new run.", id));
    }
    for task in run.tasks.iter().filter(|task| task.status == TaskStatus::Accepted) {
        advisories.push(tr!(
            "Task `{}` was accepted in another working tree. Merge that work, and do not repeat it.",
            task.id
        ));
    }
    if let Some(reason) = &run.checkpoint.paused {
        advisories.push(tr!("`{id}` was paused: {reason}", id, reason));
    }
    if let Some(next_action) = &run.checkpoint.next_action {
        advisories.push(tr!("The next action in the checkpoint of `{id}` is: {next_action}", id, next_action));
    }
}

/// Counts the failures since the last success in `traces`, which is ordered oldest first.
fn count_consecutive_failures(traces: &[&Trace]) -> usize {
    traces
        .iter()
        .rev()
        .filter(|trace| is_failure(trace) || trace.entry.passed.is_some() || trace.entry.kind == TraceKind::Success)
        .take_while(|trace| is_failure(trace))
        .count()
}
