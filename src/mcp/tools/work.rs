//! Tools for the gate, contracts and traces.

use miette::Result;
use serde_json::{Value, json};

use super::common::{IdArgument, NoArguments, format_labelled_lists};
use crate::config::{Budget, ContractStatus};
use crate::contracts::{self, NewContract, TraceInput};
use crate::gate::{self, CheckOptions};
use crate::mcp::Toolset;
use crate::mcp::response::ADVICE_KEY;
use crate::mcp::tool::ToolEffect::{Additive, GateReport, ReadOnly};
use crate::mcp::tool::{McpTool, ToolContext, ToolResponse, arguments, build_structured_response};
use crate::state::TraceKind;
use crate::util::choice::{choices, format_enum_value};
use crate::workspace::Workspace;
use crate::{render, spec};

/// The percentages of the caller's context budget from which `harness_compact_context` suggests each action.
const COMPACT_THRESHOLD_PERCENT: f64 = 70.0;
const BLOCK_THRESHOLD_PERCENT: f64 = 85.0;

choices! {
    WorkStatus { #[default] Idle, Planning, Executing, Blocked, Verifying, Done }
    ReportedResult { Pass, Fail, #[default] Unknown }
}

arguments! {
    CheckArguments { ;
        /// Skip the completion and evidence checks
        partial: bool,
        /// Check all files; include pre-existing findings
        all: bool,
        base: Option<String>,
        contract_id: Option<String>
    }
    NextStepArguments { ; contract_id: Option<String>, milestone: Option<String>, max_traces: Option<usize> }
    CompactContextArguments { ; contract_id: Option<String>, max_traces: Option<usize>, budget_used_pct: Option<f64> }
    ListStateArguments { ; max_traces: Option<usize> }
    CreateContractArguments { title: String, goal: String ;
        completion_conditions: Vec<String>,
        /// Path patterns that may be modified
        scope: Vec<String>,
        output_paths: Vec<String>,
        /// Shell commands that must pass
        verification_commands: Vec<String>,
        required_inputs: Vec<String>,
        permissions: Vec<String>,
        failure_taxonomy: Vec<String>,
        max_steps: Option<u64>,
        max_minutes: Option<u64>,
        max_tool_calls: Option<u64>,
        parent_contract_id: Option<String>,
        notes: Option<String>
    }
    UpdateStateArguments { ;
        status: Option<WorkStatus>,
        active_contract_id: Option<String>,
        focus: Option<String>,
        note: Option<String>,
        decision: Option<String>,
        open_question: Option<String>,
        resolve_question_id: Option<IdArgument>
    }
    TraceArguments { kind: TraceKind, summary: String ;
        /// The raw output
        raw: Option<String>,
        contract_id: Option<String>,
        evidence_paths: Vec<String>,
        follow_up: Option<String>
    }
    VerificationArguments { command_or_check: String, status: ReportedResult, raw_output: String ;
        contract_id: Option<String>,
        exit_code: Option<i64>,
        summary: Option<String>,
        evidence_paths: Vec<String>,
        started_at: Option<String>,
        finished_at: Option<String>,
        follow_up: Option<String>
    }
    EvalGateArguments { ;
        contract_id: Option<String>,
        /// Tasks to mark complete, each with its exact text from the contract
        checked_conditions: Vec<String>,
        evidence: Vec<String>,
        /// Recorded as self-reported. Only `fail` has an effect: the contract stays open
        verdict: ReportedResult,
        notes: Option<String>
    }
}

pub(super) fn list_tools() -> Vec<McpTool> {
    vec![
        McpTool::new(
            "harness_check",
            Toolset::Default,
            GateReport,
            "Check the change. Returns pass, flag or block, with findings. Reads `harness verify` receipts; runs no command.",
            handle_check,
        ),
        McpTool::new(
            "harness_status",
            Toolset::Default,
            ReadOnly,
            "Get the current verdict, contract, commands and spec statistics.",
            handle_status,
        ),
        McpTool::new(
            "harness_next_step",
            Toolset::Default,
            ReadOnly,
            "Get the recommended next step, with advisories and lessons for changed files.",
            handle_next_step,
        ),
        McpTool::new(
            "harness_create_contract",
            Toolset::Default,
            Additive,
            "Create and start a contract: a unit of work with completion conditions and a scope.",
            handle_create_contract,
        ),
        McpTool::new(
            "harness_update_state",
            Toolset::Default,
            Additive,
            "Record a decision or question, or set the contract's status. `done` closes it unless the gate blocks.",
            handle_update_state,
        ),
        McpTool::new(
            "harness_record_trace",
            Toolset::Default,
            Additive,
            "Log an attempt, failure or result. A trace is never evidence.",
            handle_record_trace,
        ),
        McpTool::new(
            "harness_compact_context",
            Toolset::Default,
            ReadOnly,
            "Get a handoff summary for the next agent.",
            handle_compact_context,
        ),
        McpTool::new(
            "harness_record_verification",
            Toolset::Work,
            Additive,
            "Log the self-reported result of a check that you ran. Only `harness verify` satisfies the gate.",
            handle_record_verification,
        ),
        McpTool::new(
            "harness_eval_gate",
            Toolset::Work,
            Additive,
            "Mark tasks complete, and close the contract unless the gate blocks.",
            handle_eval_gate,
        ),
        McpTool::new(
            "harness_list",
            Toolset::Work,
            ReadOnly,
            "Get the current status, all contracts and the most recent traces.",
            handle_list_state,
        ),
    ]
}

/// Returns null, which omits the member from the response, if `max_trace_count` is 0.
fn serialize_recent_traces(workspace: &Workspace, contract_id: Option<&str>, max_trace_count: usize) -> Result<Value> {
    if max_trace_count == 0 {
        return Ok(Value::Null);
    }
    Ok(json!(contracts::list_traces(workspace, None, contract_id, max_trace_count)?.traces))
}

/// Returns `headline`, followed by one line for each non-empty list in `details`.
fn format_trace_summary(headline: String, details: &[(&str, &[String])]) -> String {
    let mut lines = vec![headline];
    lines.extend(format_labelled_lists(details));
    lines.join("\n")
}

impl ReportedResult {
    fn to_trace_kind(self) -> TraceKind {
        if self == Self::Fail { TraceKind::Failure } else { TraceKind::Verification }
    }
}

fn handle_check(context: &ToolContext, arguments: CheckArguments) -> Result<ToolResponse> {
    let options = CheckOptions {
        partial: arguments.partial,
        check_all_files: arguments.all,
        base: arguments.base,
        contract: arguments.contract_id,
        ..CheckOptions::default()
    };
    build_structured_response(render::to_json_value(&gate::check_repository(&context.repo, &options, &())?))
}

fn handle_status(context: &ToolContext, _: NoArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace_with_change()?;
    let mut response = json!(contracts::build_status_overview(&workspace, None)?);
    response["spec"] = json!(spec::compute_spec_statistics(&workspace)?);
    build_structured_response(response)
}

fn handle_next_step(context: &ToolContext, arguments: NextStepArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace_with_change()?;
    let contract_id = arguments.contract_id.as_deref();
    let mut response = json!(contracts::recommend_next_step(&workspace, contract_id, arguments.milestone.as_deref())?);
    response["traces"] = serialize_recent_traces(&workspace, contract_id, arguments.max_traces.unwrap_or(0))?;
    build_structured_response(response)
}

fn handle_list_state(context: &ToolContext, arguments: ListStateArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let traces = serialize_recent_traces(&workspace, None, arguments.max_traces.unwrap_or(5))?;
    build_structured_response(json!({
        "state": contracts::build_status_overview(&workspace, None)?,
        "contracts": contracts::list_contracts(&workspace)?,
        "traces": traces,
    }))
}

fn handle_create_contract(context: &ToolContext, arguments: CreateContractArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    if let Some(parent_id) = &arguments.parent_contract_id {
        // Return an error if the parent contract does not exist.
        contracts::get_contract_record(&workspace, parent_id)?;
    }
    let notes = format_labelled_lists(&[
        ("Part of", arguments.parent_contract_id.as_slice()),
        ("Inputs", &arguments.required_inputs),
        ("Permissions", &arguments.permissions),
        ("Failure modes", &arguments.failure_taxonomy),
        ("Notes", arguments.notes.as_slice()),
    ]);
    let contract = NewContract {
        title: arguments.title,
        goal: Some(arguments.goal),
        tasks: arguments.completion_conditions,
        scope: arguments.scope,
        outputs: arguments.output_paths,
        verify: arguments.verification_commands,
        budget: Budget {
            steps: arguments.max_steps,
            minutes: arguments.max_minutes,
            tool_calls: arguments.max_tool_calls,
            ..Budget::default()
        },
        notes,
        start: true,
        ..NewContract::default()
    };
    build_structured_response(contracts::create_contract(&workspace, &contract)?)
}

/// Closes the contract unless the gate blocks, and returns the outcome with the gate's findings.
fn try_close_contract(workspace: &Workspace, contract_id: &str) -> Result<Value> {
    let outcome = contracts::close_contract(workspace, contract_id, &[], CheckOptions::default(), &())?;
    let advice = if outcome.contract.is_some() {
        "The contract is done."
    } else {
        "The contract is still open, because the gate blocks. Fix the findings and retry."
    };
    let report = render::to_json_value(&outcome.report);
    Ok(json!({
        ADVICE_KEY: advice,
        "verdict": report["verdict"],
        "findings": report["findings"],
        "contract": outcome.contract,
        "eval_runs": outcome.eval_runs,
    }))
}

impl UpdateStateArguments {
    fn changes_contract_status(&self) -> bool {
        matches!(self.status, Some(WorkStatus::Blocked | WorkStatus::Done)) || self.active_contract_id.is_some()
    }

    fn build_traces(&self, answered_question_id: Option<u64>) -> Vec<TraceInput> {
        let build_trace = |kind, summary| TraceInput::new(kind, summary, self.active_contract_id.clone());
        let mut traces = Vec::new();
        if self.decision.is_some() || answered_question_id.is_some() {
            let summary = self.decision.clone().unwrap_or_else(|| "Resolved.".into());
            traces.push(TraceInput { answered_question_id, ..build_trace(TraceKind::Decision, summary) });
        }
        if let Some(question) = &self.open_question {
            traces.push(build_trace(TraceKind::Question, question.clone()));
        }
        if let Some(focus) = &self.focus {
            traces.push(build_trace(TraceKind::Note, format!("Focus: {focus}")));
        }
        if let Some(note) = &self.note {
            traces.push(build_trace(TraceKind::Note, note.clone()));
        }
        if let Some(status) = &self.status
            && !self.changes_contract_status()
        {
            traces.push(build_trace(TraceKind::Note, format!("Status: {}", format_enum_value(status))));
        }
        traces
    }
}

fn handle_update_state(context: &ToolContext, arguments: UpdateStateArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let answered_question_id = arguments.resolve_question_id.as_ref().map(IdArgument::parse_number).transpose()?;
    let contract_id = if arguments.changes_contract_status() {
        Some(workspace.resolve_single_contract_id(arguments.active_contract_id.as_deref())?)
    } else {
        None
    };
    let mut traces = Vec::new();
    for trace_input in arguments.build_traces(answered_question_id) {
        traces.push(contracts::add_trace(&workspace, trace_input)?);
    }
    let mut response = match (contract_id, arguments.status) {
        (Some(id), Some(WorkStatus::Done)) => try_close_contract(&workspace, &id)?,
        (Some(id), Some(WorkStatus::Blocked)) => {
            let reason = arguments.note.as_deref().unwrap_or("No reason was given.");
            json!({ "contract": contracts::block_or_drop_contract(&workspace, &id, ContractStatus::Blocked, reason)? })
        }
        (Some(id), _) => json!({ "contract": contracts::start_contract(&workspace, &id)? }),
        (None, _) => json!({}),
    };
    response["traces"] = json!(traces);
    build_structured_response(response)
}

fn suggest_context_action(budget_used_percent: f64) -> &'static str {
    if budget_used_percent >= BLOCK_THRESHOLD_PERCENT {
        "block"
    } else if budget_used_percent >= COMPACT_THRESHOLD_PERCENT {
        "compact_now"
    } else {
        "ok"
    }
}

fn handle_compact_context(context: &ToolContext, arguments: CompactContextArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let contract_id = arguments.contract_id.as_deref();
    let mut response = json!(contracts::build_handoff_report(&workspace, contract_id)?);
    response["traces"] = serialize_recent_traces(&workspace, contract_id, arguments.max_traces.unwrap_or(6))?;
    response["suggestion"] = json!(arguments.budget_used_pct.map(suggest_context_action));
    build_structured_response(response)
}

fn handle_record_trace(context: &ToolContext, arguments: TraceArguments) -> Result<ToolResponse> {
    let summary = format_trace_summary(
        arguments.summary,
        &[("Evidence", &arguments.evidence_paths), ("Follow-up", arguments.follow_up.as_slice())],
    );
    let trace_input =
        TraceInput { raw_output: arguments.raw, ..TraceInput::new(arguments.kind, summary, arguments.contract_id) };
    build_structured_response(contracts::add_trace(&context.open_workspace()?, trace_input)?)
}

fn handle_record_verification(context: &ToolContext, arguments: VerificationArguments) -> Result<ToolResponse> {
    let exit_code = arguments.exit_code.map(|code| code.to_string());
    let timestamps: Vec<String> = arguments.started_at.into_iter().chain(arguments.finished_at).collect();
    let summary = format_trace_summary(
        format!("`{}`: {}", arguments.command_or_check, format_enum_value(&arguments.status)),
        &[
            ("Summary", arguments.summary.as_slice()),
            ("Exit code", exit_code.as_slice()),
            ("Time", &timestamps),
            ("Evidence", &arguments.evidence_paths),
            ("Follow-up", arguments.follow_up.as_slice()),
        ],
    );
    let trace_input = TraceInput {
        raw_output: Some(arguments.raw_output),
        ..TraceInput::new(arguments.status.to_trace_kind(), summary, arguments.contract_id)
    };
    let mut response = json!(contracts::add_trace(&context.open_workspace()?, trace_input)?);
    response[ADVICE_KEY] = "The result was recorded as self-reported. Run `harness verify` to produce evidence.".into();
    build_structured_response(response)
}

fn handle_eval_gate(context: &ToolContext, arguments: EvalGateArguments) -> Result<ToolResponse> {
    let contract_id = context.open_workspace()?.resolve_single_contract_id(arguments.contract_id.as_deref())?;
    contracts::complete_tasks_by_text(&context.open_workspace()?, &contract_id, &arguments.checked_conditions)?;
    let summary = format_trace_summary(
        format!("Self-reported verdict: {}", format_enum_value(&arguments.verdict)),
        &[("Evidence", &arguments.evidence), ("Notes", arguments.notes.as_slice())],
    );
    // Reopen the workspace, so that it includes the tasks that were just marked complete.
    let workspace = context.open_workspace()?;
    let trace_input = TraceInput::new(arguments.verdict.to_trace_kind(), summary, Some(contract_id.clone()));
    contracts::add_trace(&workspace, trace_input)?;
    if arguments.verdict == ReportedResult::Fail {
        return build_structured_response(json!({ ADVICE_KEY: "The failure was recorded. The contract stays open." }));
    }
    build_structured_response(try_close_contract(&workspace, &contract_id)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn list_trace_summaries(arguments: Value, answered_question_id: Option<u64>) -> Vec<String> {
        let arguments: UpdateStateArguments = serde_json::from_value(arguments).unwrap();
        arguments.build_traces(answered_question_id).into_iter().map(|trace| trace.summary).collect()
    }

    #[test]
    fn status_is_traced_only_if_it_does_not_change_a_contract() {
        assert_eq!(list_trace_summaries(json!({ "status": "planning" }), None), ["Status: planning"]);
        assert!(list_trace_summaries(json!({ "status": "done" }), None).is_empty());
        assert!(list_trace_summaries(json!({ "status": "planning", "active_contract_id": "a" }), None).is_empty());
    }

    #[test]
    fn resolving_a_question_always_records_a_decision() {
        assert_eq!(list_trace_summaries(json!({}), Some(3)), ["Resolved."]);
        assert_eq!(list_trace_summaries(json!({ "decision": "Use commas." }), Some(3)), ["Use commas."]);
    }

    #[test]
    fn context_thresholds_are_inclusive() {
        assert_eq!([69.9, 70.0, 85.0].map(suggest_context_action), ["ok", "compact_now", "block"]);
    }
}
