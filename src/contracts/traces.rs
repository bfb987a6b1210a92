//! Appends to and queries the trace log of attempts, failures and decisions.

use super::{ContractsError, Result};
use crate::redact::Redacted;
use crate::state::{NewTrace, Trace, TraceKind, TraceLog};
use crate::workspace::Workspace;

const MAX_SUMMARY_CHARS: usize = 4000;

/// An event that a caller reports, before validation and redaction.
pub struct TraceInput {
    pub kind: TraceKind,
    pub summary: String,
    pub raw_output: Option<String>,
    /// `None` attaches the trace to the current contracts.
    pub contract: Option<String>,
    pub answered_question_id: Option<u64>,
    pub tool_call_count: u64,
    pub token_count: u64,
}

impl TraceInput {
    pub fn new(kind: TraceKind, summary: String, contract: Option<String>) -> Self {
        Self {
            kind,
            summary,
            raw_output: None,
            contract,
            answered_question_id: None,
            tool_call_count: 0,
            token_count: 0,
        }
    }
}

pub fn add_trace(workspace: &Workspace, input: TraceInput) -> Result<Trace> {
    Ok(add_traces(workspace, vec![input])?.remove(0))
}

/// Writes nothing if any of `inputs` is invalid.
pub fn add_traces(workspace: &Workspace, inputs: Vec<TraceInput>) -> Result<Vec<Trace>> {
    let needs_current_ids = inputs.iter().any(|input| input.contract.is_none());
    let current_ids = if needs_current_ids { workspace.resolve_contract_ids(None)? } else { Vec::new() };
    let branch = workspace.get_repo().get_current_branch()?;
    let mut entries = Vec::new();
    for input in inputs {
        let entry = build_trace_entry(workspace, &input, branch.clone(), &current_ids)?;
        entries.push((entry, input.raw_output));
    }
    Ok(workspace.get_state().add_traces(entries)?)
}

fn build_trace_entry(
    workspace: &Workspace,
    input: &TraceInput,
    branch: Option<String>,
    current_contract_ids: &[String],
) -> Result<NewTrace> {
    if input.summary.trim().is_empty() {
        return Err(ContractsError::EmptyTraceSummary);
    }
    if let Some(trace_id) = input.answered_question_id {
        let log = workspace.get_state().load_traces()?;
        if !log.traces.iter().any(|trace| trace.id == trace_id && trace.entry.kind == TraceKind::Question) {
            return Err(ContractsError::NotAQuestion { trace_id });
        }
    }
    let contract_ids = match &input.contract {
        Some(id) => workspace.resolve_contract_ids(Some(id))?,
        None => current_contract_ids.to_vec(),
    };
    let summary = Redacted::new(input.summary.trim()).truncate(MAX_SUMMARY_CHARS).into_string();
    Ok(NewTrace {
        answers: input.answered_question_id,
        tool_calls: input.tool_call_count,
        tokens: input.token_count,
        ..NewTrace::new(input.kind, summary, branch, contract_ids)
    })
}

/// Returns the last `max_count` traces that match `kind` and `contract_id`, oldest first.
pub fn list_traces(
    workspace: &Workspace,
    kind: Option<TraceKind>,
    contract_id: Option<&str>,
    max_count: usize,
) -> Result<TraceLog> {
    let mut log = workspace.get_state().load_traces()?;
    log.traces.retain(|trace| {
        kind.is_none_or(|kind| trace.entry.kind == kind)
            && contract_id.is_none_or(|contract_id| trace.entry.contracts.iter().any(|id| id == contract_id))
    });
    log.traces.drain(..log.traces.len().saturating_sub(max_count));
    Ok(log)
}
