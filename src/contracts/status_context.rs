//! Loads the data that the status, next-step, handoff and audit reports share.

use super::Result;
use super::roadmap::{ContractBoard, load_roadmap};
use super::runs::{ContractRunRecord, load_latest_run};
use crate::config::Contract;
use crate::config::roadmap::Roadmap;
use crate::gate::{self, CheckOptions};
use crate::knowledge::{self, Note};
use crate::redact::Redacted;
use crate::report::Report;
use crate::state::{Trace, TraceKind};
use crate::workspace::Workspace;

/// The maximum number of current contracts that a report describes.
pub(super) const MAX_CONTRACT_COUNT: usize = 5;
pub(super) const MAX_ITEM_CHARS: usize = 300;

pub(crate) struct StatusContext<'a> {
    pub report: &'a Report,
    pub all_contracts: &'a [Contract],
    pub current_contracts: Vec<&'a Contract>,
    /// The traces of the current contracts and the current branch, oldest first.
    pub traces: Vec<&'a Trace>,
    /// One message for each trace or run record that failed to load.
    pub load_errors: Vec<String>,
    pub roadmap: Roadmap,
    /// The latest run of each current contract.
    pub runs: Vec<ContractRunRecord>,
    pub workspace: &'a Workspace,
}

pub(super) fn is_failure(trace: &Trace) -> bool {
    trace.entry.kind == TraceKind::Failure || trace.entry.passed == Some(false)
}

/// Redacts `text` and truncates it to [`MAX_ITEM_CHARS`].
pub(super) fn truncate_item(text: &str) -> String {
    Redacted::new(text).truncate(MAX_ITEM_CHARS).into_string()
}

/// Runs the gate, for `contract_id` if it is provided, and calls `build_report` with the resulting context.
pub(crate) fn with_status_context<T>(
    workspace: &Workspace,
    contract_id: Option<&str>,
    build_report: impl FnOnce(&StatusContext<'_>) -> Result<T>,
) -> Result<T> {
    let all_contracts = workspace.load_all_contracts()?;
    let trace_log = workspace.get_state().load_traces()?;
    let report = run_gate(workspace, &all_contracts, contract_id)?;
    let selected_ids: Vec<&str> = report.contracts.iter().map(|contract| contract.id.as_str()).collect();
    let current_contracts = workspace.select_current_contracts(&all_contracts, &selected_ids)?;
    let traces =
        trace_log.traces.iter().filter(|trace| is_relevant_trace(trace, &current_contracts, &report)).collect();
    let mut load_errors = trace_log.corrupt_lines.clone();
    let mut runs = Vec::new();
    for contract in current_contracts.iter().take(MAX_CONTRACT_COUNT) {
        match load_latest_run(workspace, contract) {
            Ok(Some(run)) => runs.push(run),
            Ok(None) => {}
            Err(error) => load_errors.push(error.to_string()),
        }
    }
    build_report(&StatusContext {
        report: &report,
        all_contracts: &all_contracts,
        current_contracts,
        traces,
        load_errors,
        roadmap: load_roadmap(workspace)?,
        runs,
        workspace,
    })
}

fn run_gate(workspace: &Workspace, contracts: &[Contract], contract_id: Option<&str>) -> Result<Report> {
    let contract_branches =
        contracts.iter().filter_map(|contract| Some((contract.id.clone(), contract.branch.clone()?))).collect();
    let options = CheckOptions {
        contract: contract_id.map(str::to_owned),
        contract_branches: Some(contract_branches),
        ..CheckOptions::default()
    };
    Ok(match workspace.get_change() {
        Some(change) => gate::check_change(change, workspace.get_config(), &options)?,
        None => gate::check_repository(workspace.get_repo(), &options, &())?,
    })
}

/// A trace is relevant if it names a current contract. Another trace of the current branch is relevant only if it
/// names no contract, or if there is no current contract.
fn is_relevant_trace(trace: &Trace, current_contracts: &[&Contract], report: &Report) -> bool {
    if current_contracts.iter().any(|contract| trace.entry.contracts.contains(&contract.id)) {
        return true;
    }
    trace.entry.branch == report.branch && (trace.entry.contracts.is_empty() || current_contracts.is_empty())
}

impl StatusContext<'_> {
    pub(super) fn build_board(&self) -> ContractBoard {
        ContractBoard::from_contracts(self.all_contracts, &self.roadmap, None)
    }

    /// Returns the notes that name a changed file or an output of a current contract.
    pub(super) fn find_relevant_notes(&self) -> Vec<Note> {
        let output_paths = self.current_contracts.iter().flat_map(|contract| &contract.outputs);
        let paths: Vec<String> = self.report.changed_paths.iter().chain(output_paths).cloned().collect();
        knowledge::open_note_store(self.workspace).find_notes_for_paths(&paths)
    }

    pub(crate) fn iter_open_questions(&self) -> impl Iterator<Item = &Trace> {
        let is_answered = |question_id| self.traces.iter().any(|trace| trace.entry.answers == Some(question_id));
        self.traces
            .iter()
            .copied()
            .filter(move |trace| trace.entry.kind == TraceKind::Question && !is_answered(trace.id))
    }
}
