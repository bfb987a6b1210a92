//! Tools that require the user's approval.

use miette::Result;
use serde_json::{Value, json};

use super::common::{IdArgument, serialize_proposal, serialize_proposals};
use crate::gate::{self, CheckOptions};
use crate::i18n::tr;
use crate::mcp::Toolset;
use crate::mcp::elicitation::{ElicitationPrompt, ElicitationResponse};
use crate::mcp::error::ToolError;
use crate::mcp::response::{ADVICE_KEY, format_tool_error};
use crate::mcp::tool::ToolEffect::Destructive;
use crate::mcp::tool::{McpTool, ToolContext, ToolResponse, arguments, build_structured_response};
use crate::render::{self, TextStyler};
use crate::report::Report;
use crate::spec::{self, Proposal};
use crate::util::choice::choices;
use crate::util::text::{collapse_whitespace, format_count};
use crate::workspace::Workspace;

/// A longer list is unreadable in a form, and must be approved in a terminal.
const MAX_ELICITED_FINDING_COUNT: usize = 30;

choices! {
    ReviewSubject { Proposals, Findings, #[default] All }
    CheckpointAction { Create, #[default] List, Restore }
}

arguments! {
    ReviewArguments { ; limit: Option<usize>, subject: ReviewSubject }
    DecisionArguments { ;
        change_id: Option<IdArgument>,
        change_ids: Vec<IdArgument>,
        /// Shown to the user
        note: Option<String>,
        /// Ignored: the decision is attributed to the user who responds
        actor: Option<String>
    }
    CheckpointArguments { action: CheckpointAction ; label: Option<String>, checkpoint_id: Option<IdArgument> }
}

pub(super) fn list_tools() -> Vec<McpTool> {
    vec![
        McpTool::new(
            "harness_review",
            Toolset::Default,
            Destructive,
            "Ask the user to review pending proposals and findings that require approval.",
            handle_review,
        ),
        McpTool::new(
            "harness_approve",
            Toolset::Spec,
            Destructive,
            "Ask the user to approve the specified proposals.",
            |context, arguments| {
                handle_decision(context, arguments, tr!("The agent recommends approving this proposal."))
            },
        ),
        McpTool::new(
            "harness_reject",
            Toolset::Spec,
            Destructive,
            "Ask the user to reject the specified proposals.",
            |context, arguments| {
                handle_decision(context, arguments, tr!("The agent recommends rejecting this proposal."))
            },
        ),
        McpTool::new(
            "harness_checkpoint",
            Toolset::Spec,
            Destructive,
            "Create or list checkpoints of the spec and the rules, or ask the user to restore one.",
            handle_checkpoint,
        ),
    ]
}

fn handle_review(context: &ToolContext, ReviewArguments { limit, subject }: ReviewArguments) -> Result<ToolResponse> {
    let mut proposals = Vec::new();
    if subject != ReviewSubject::Findings {
        proposals = spec::list_pending_proposals(&context.open_workspace()?)?;
        proposals.truncate(limit.unwrap_or(10));
    }
    let mut approvable_report = None;
    if subject != ReviewSubject::Proposals {
        match gate::partition_approvable_findings(&context.repo, &CheckOptions::default()) {
            Ok((report, _)) if report.base.is_some() && !report.findings.is_empty() => approvable_report = Some(report),
            Err(error) if proposals.is_empty() => return Err(error.into()),
            // Proposals do not require a base commit, so they are reviewed even if the gate cannot run.
            Ok(_) | Err(_) => {}
        }
    }
    elicit_decisions(context, proposals, None, approvable_report)
}

fn handle_decision(context: &ToolContext, arguments: DecisionArguments, recommendation: &str) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let ids = arguments.change_id.iter().chain(&arguments.change_ids);
    let proposals = ids.map(|id| find_pending_proposal(&workspace, id)).collect::<Result<Vec<_>>>()?;
    if proposals.is_empty() {
        return Err(ToolError::MissingProposalId.into());
    }
    let agent_message = match arguments.note {
        Some(note) => format!("{recommendation} {}", tr!("Agent's note: {}", collapse_whitespace(&note))),
        None => recommendation.to_owned(),
    };
    elicit_decisions(context, proposals, Some(&agent_message), None)
}

/// An integer `id` is a 1-based position in the list of pending proposals.
fn find_pending_proposal(workspace: &Workspace, id: &IdArgument) -> Result<Proposal> {
    match id {
        IdArgument::Name(name) => Ok(spec::load_pending_proposal(workspace, name)?),
        &IdArgument::Number(position) => {
            let index = position.checked_sub(1).ok_or(ToolError::UnknownProposalPosition { position })?;
            let proposal = spec::list_pending_proposals(workspace)?.into_iter().nth(index as usize);
            Ok(proposal.ok_or(ToolError::UnknownProposalPosition { position })?)
        }
    }
}

/// Elicits one decision for each of `proposals`, followed by one decision for all the findings in `report`.
pub(super) fn elicit_decisions(
    context: &ToolContext,
    proposals: Vec<Proposal>,
    agent_message: Option<&str>,
    report: Option<Report>,
) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let mut prompts: Vec<ElicitationPrompt> =
        proposals.iter().map(|proposal| build_proposal_prompt(&workspace, proposal, agent_message)).collect();
    if let Some(report) = &report
        && report.findings.len() <= MAX_ELICITED_FINDING_COUNT
    {
        prompts.push(build_findings_prompt(report));
    }
    let context = context.clone();
    let callback =
        move |responses: Vec<ElicitationResponse>| apply_decisions(&context, &proposals, report.as_ref(), &responses);
    Ok(ToolResponse::Elicit { prompts, callback: Box::new(callback) })
}

fn build_proposal_prompt(workspace: &Workspace, proposal: &Proposal, agent_message: Option<&str>) -> ElicitationPrompt {
    let mut text = proposal.render_details().to_string();
    if let Some(reason) = spec::find_approval_blocker(workspace, proposal) {
        text.push('\n');
        text.push_str(&tr!("This proposal cannot be approved: {reason}.", reason));
    }
    if let Some(agent_message) = agent_message {
        text.push('\n');
        text.push_str(agent_message);
    }
    ElicitationPrompt(text)
}

fn build_findings_prompt(report: &Report) -> ElicitationPrompt {
    let finding_count = format_count(report.findings.len(), tr!("finding"));
    let findings = render::render_findings(&report.findings, TextStyler(false));
    ElicitationPrompt(tr!("Approve {finding_count} on this machine?\n{findings}", finding_count, findings))
}

/// Records the user's decisions. `responses` is in the order of the prompts of [`elicit_decisions`].
fn apply_decisions(
    context: &ToolContext,
    proposals: &[Proposal],
    report: Option<&Report>,
    responses: &[ElicitationResponse],
) -> Result<Value> {
    let mut decided_proposals = Vec::new();
    let mut failures = Vec::new();
    for (proposal, response) in proposals.iter().zip(responses) {
        let ElicitationResponse::Decided { approved, note } = response else { continue };
        // Reopen the workspace, because an earlier approval may have changed the spec.
        match spec::decide_proposal(&context.open_workspace()?, proposal, *approved, note.as_deref()) {
            Ok(proposal) => decided_proposals.push(serialize_proposal(&proposal)),
            Err(error) => failures.push(json!({ "id": proposal.id, "error": format_tool_error(&error.into()) })),
        }
    }

    let mut approved_finding_count = 0;
    let mut pending_finding_count = 0;
    if let Some(report) = report {
        if responses.get(proposals.len()).is_some_and(ElicitationResponse::is_approved) {
            gate::approve_findings(&context.repo, report)?;
            approved_finding_count = report.findings.len();
        } else {
            pending_finding_count = report.findings.len();
        }
    }

    let pending_proposals = spec::list_pending_proposals(&context.open_workspace()?)?;
    let is_elicitation_unsupported = responses.contains(&ElicitationResponse::Unsupported);
    Ok(json!({
        ADVICE_KEY: format_review_advice(pending_proposals.len(), pending_finding_count, is_elicitation_unsupported),
        "status": if is_elicitation_unsupported { "queue_only" } else { "reviewed" },
        "decided": decided_proposals,
        "refused": failures,
        "pending": serialize_proposals(&pending_proposals),
        "findings": { "approved": approved_finding_count, "waiting": pending_finding_count },
    }))
}

fn format_review_advice(
    pending_proposal_count: usize,
    pending_finding_count: usize,
    is_elicitation_unsupported: bool,
) -> String {
    let commands = match (pending_proposal_count, pending_finding_count) {
        (0, 0) => return "No proposal or finding requires review.".into(),
        (_, 0) => "`harness spec review`",
        (0, _) => "`harness approve`",
        _ => "`harness spec review` and `harness approve`",
    };
    if is_elicitation_unsupported {
        format!("This client does not support elicitation. Ask the user to run {commands} in a terminal.")
    } else {
        format!("Some items are still pending. Do not ask again: the user can run {commands} in a terminal.")
    }
}

fn handle_checkpoint(context: &ToolContext, arguments: CheckpointArguments) -> Result<ToolResponse> {
    let workspace = Workspace::from_repo_with_fallback(&context.repo)?;
    match arguments.action {
        CheckpointAction::Create => {
            let checkpoint = spec::create_checkpoint(&workspace, &arguments.label.unwrap_or_default())?;
            build_structured_response(checkpoint.to_summary_json())
        }
        CheckpointAction::List => {
            let summaries: Vec<Value> =
                spec::list_checkpoints(&workspace)?.iter().map(|checkpoint| checkpoint.to_summary_json()).collect();
            build_structured_response(json!({ "checkpoints": summaries }))
        }
        CheckpointAction::Restore => {
            let checkpoint_id = arguments.checkpoint_id.ok_or(ToolError::MissingCheckpointId)?.parse_number()?;
            elicit_restore(context, &workspace, checkpoint_id)
        }
    }
}

fn elicit_restore(context: &ToolContext, workspace: &Workspace, checkpoint_id: u64) -> Result<ToolResponse> {
    let checkpoint = spec::load_checkpoint(workspace, checkpoint_id)?;
    let diff = spec::render_restore_diff(workspace, &checkpoint)?;
    if diff.is_empty() {
        let advice = "The files already match the checkpoint.";
        return build_structured_response(json!({ ADVICE_KEY: advice, "restored": false }));
    }
    let prompt = ElicitationPrompt(tr!("Restore checkpoint {}?\n{diff}", checkpoint.id, diff));
    let repo = context.repo.clone();
    let callback = move |responses: Vec<ElicitationResponse>| {
        let workspace = Workspace::from_repo_with_fallback(&repo)?;
        let is_approved = responses.iter().all(ElicitationResponse::is_approved);
        // The approval applies only to the diff that the user saw.
        if !is_approved || spec::render_restore_diff(&workspace, &checkpoint)? != diff {
            let advice = format!(
                "The checkpoint was not restored. The user can run `harness spec checkpoint restore {}`.",
                checkpoint.id
            );
            return Ok(json!({ ADVICE_KEY: advice, "restored": false }));
        }
        let replaced_state = spec::restore_checkpoint(&workspace, &checkpoint)?;
        Ok(json!({ "restored": true, "replaced": replaced_state.to_summary_json() }))
    };
    Ok(ToolResponse::Elicit { prompts: vec![prompt], callback: Box::new(callback) })
}
