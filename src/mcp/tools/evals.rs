//! Tools for eval records, which measure the effect of a configuration change.

use miette::Result;
use serde_json::json;

use super::common::LimitArguments;
use crate::evals::{
    self, DirectlyStoredRecord, EvalCase, EvalProfile, EvalProposal, EvalRecord, EvalRecordKind, EvalRun,
    PromotionDecision,
};
use crate::mcp::Toolset;
use crate::mcp::tool::ToolEffect::{Additive, ReadOnly};
use crate::mcp::tool::{McpTool, ToolContext, ToolResponse, arguments, build_structured_response};

arguments! {
    CompareRunsArguments { baseline_run_id: String, candidate_run_id: String ; }
}

pub(super) fn list_tools() -> Vec<McpTool> {
    vec![
        McpTool::new(
            "harness_record_harness_profile",
            Toolset::Evals,
            Additive,
            "Record a configuration profile to evaluate.",
            handle_add_record::<EvalProfile>,
        ),
        McpTool::new(
            "harness_record_eval_case",
            Toolset::Evals,
            Additive,
            "Record a task as an eval case.",
            handle_add_case,
        ),
        McpTool::new(
            "harness_record_eval_run",
            Toolset::Evals,
            Additive,
            "Record one run of an eval case. The result is self-reported, and is not evidence for the gate.",
            handle_add_record::<EvalRun>,
        ),
        McpTool::new(
            "harness_record_harness_proposal",
            Toolset::Evals,
            Additive,
            "Record a proposed configuration change to evaluate.",
            handle_add_record::<EvalProposal>,
        ),
        McpTool::new(
            "harness_record_promotion_decision",
            Toolset::Evals,
            Additive,
            "Record the decision on a configuration proposal. `promote` requires supporting eval runs.",
            handle_add_promotion,
        ),
        McpTool::new(
            "harness_compare_eval_runs",
            Toolset::Evals,
            ReadOnly,
            "Compare two runs of one eval case.",
            handle_compare_runs,
        ),
        McpTool::new(
            "harness_list_harness_profiles",
            Toolset::Evals,
            ReadOnly,
            "List the most recent configuration profiles.",
            handle_list_profiles,
        ),
        McpTool::new(
            "harness_list_eval_cases",
            Toolset::Evals,
            ReadOnly,
            "List the most recent eval cases.",
            handle_list_cases,
        ),
        McpTool::new(
            "harness_list_eval_runs",
            Toolset::Evals,
            ReadOnly,
            "List the most recent eval runs.",
            handle_list_runs,
        ),
        McpTool::new(
            "harness_list_harness_proposals",
            Toolset::Evals,
            ReadOnly,
            "List the most recent configuration proposals.",
            handle_list_proposals,
        ),
        McpTool::new(
            "harness_list_promotion_decisions",
            Toolset::Evals,
            ReadOnly,
            "List the most recent promotion decisions.",
            handle_list_promotions,
        ),
    ]
}

fn handle_add_record<T: EvalRecordKind + DirectlyStoredRecord>(
    context: &ToolContext,
    fields: T,
) -> Result<ToolResponse> {
    build_structured_response(evals::add_eval_record(&context.open_workspace()?, &fields)?)
}

fn handle_add_case(context: &ToolContext, mut eval_case: EvalCase) -> Result<ToolResponse> {
    // `task` is an alias of `prompt`, and is not stored.
    let task = eval_case.task.take();
    eval_case.prompt = eval_case.prompt.or(task);
    handle_add_record(context, eval_case)
}

fn handle_add_promotion(context: &ToolContext, decision: PromotionDecision) -> Result<ToolResponse> {
    build_structured_response(evals::add_promotion(&context.open_workspace()?, &decision)?)
}

fn handle_compare_runs(context: &ToolContext, arguments: CompareRunsArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    build_structured_response(evals::compare_eval_runs(
        &workspace,
        &arguments.baseline_run_id,
        &arguments.candidate_run_id,
    )?)
}

fn handle_list_profiles(context: &ToolContext, arguments: LimitArguments) -> Result<ToolResponse> {
    let profiles = evals::list_eval_records::<EvalProfile>(&context.open_workspace()?)?;
    build_list_response(profiles, arguments.limit.unwrap_or(20))
}

fn handle_list_cases(context: &ToolContext, arguments: LimitArguments) -> Result<ToolResponse> {
    let cases = evals::list_eval_records::<EvalCase>(&context.open_workspace()?)?;
    build_list_response(cases, arguments.limit.unwrap_or(10))
}

fn handle_list_runs(context: &ToolContext, arguments: LimitArguments) -> Result<ToolResponse> {
    let runs = evals::list_eval_records::<EvalRun>(&context.open_workspace()?)?;
    build_list_response(runs, arguments.limit.unwrap_or(10))
}

fn handle_list_proposals(context: &ToolContext, arguments: LimitArguments) -> Result<ToolResponse> {
    let proposals = evals::list_eval_proposals(&context.open_workspace()?)?;
    build_list_response(proposals, arguments.limit.unwrap_or(20))
}

fn handle_list_promotions(context: &ToolContext, arguments: LimitArguments) -> Result<ToolResponse> {
    let decisions = evals::list_promotion_decisions(&context.open_workspace()?)?;
    build_list_response(decisions, arguments.limit.unwrap_or(20))
}

fn build_list_response<T: EvalRecordKind>(mut records: Vec<EvalRecord<T>>, limit: usize) -> Result<ToolResponse> {
    let total_count = records.len();
    records.truncate(limit);
    build_structured_response(json!({ T::DIRECTORY: records, "total": total_count }))
}
