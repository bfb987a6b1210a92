//! Tools that read the spec, propose changes to it, and compare the code with it.

use std::collections::BTreeSet;

use miette::Result;
use serde_json::{Value, json};

use super::common::{NoArguments, PENDING_APPROVAL_ADVICE, serialize_proposal, serialize_proposals};
use super::review::elicit_decisions;
use crate::audit::{self, AttestationInput};
use crate::mcp::Toolset;
use crate::mcp::error::ToolError;
use crate::mcp::response::ADVICE_KEY;
use crate::mcp::tool::ToolEffect::{Additive, Destructive, ReadOnly};
use crate::mcp::tool::{McpTool, ToolContext, ToolResponse, arguments, build_structured_response};
use crate::spec::{self, Proposal, ProposalRequest, SecuritySeverity, SpecChange, WorkSummary};
use crate::util::choice::{choices, format_enum_value};

choices! {
    SpecPartFilter { Constitution, Structure, Design, Requirement, Step, Decision, #[default] All }
    SpecFormat { Json, #[default] Markdown }
    ProposalStatusFilter { #[default] Pending, Approved, Rejected, All }
    HistoryFilter { Approvals, Sessions, #[default] All }
    SecurityCheckState { Passed, #[default] Failed }
}

arguments! {
    GetSpecArguments { ; r#type: SpecPartFilter, format: SpecFormat }
    DesignRuleCheck { glob: String, pattern: String ;
        /// If false, each file must match `pattern`. Default: true
        forbidden: Option<bool>
    }
    DesignRuleArguments { rule: String ;
        scope: Option<String>,
        check: Option<DesignRuleCheck>,
        /// Request the user's approval immediately
        apply_now: bool
    }
    ImportSecurityRulesArguments { ; keys: Vec<String> }
    SecurityReportArguments { ; severity: SecuritySeverity }
    SecurityViolation { file: String ; line: Option<u64>, excerpt: Option<String> }
    SecurityCheckArguments { rule_key: String, state: SecurityCheckState, source: String ;
        detail: Option<String>,
        violations: Vec<SecurityViolation>
    }
    ListProposalsArguments { ; status: ProposalStatusFilter }
    HistoryArguments { ; limit: Option<usize>, include: HistoryFilter }
    VersionsArguments { ; r#ref: Option<String> }
}

pub(super) fn list_tools() -> Vec<McpTool> {
    vec![
        McpTool::new(
            "harness_get_spec",
            Toolset::Default,
            ReadOnly,
            "Get the spec or one part of it, with its open questions.",
            handle_get_spec,
        ),
        McpTool::new(
            "harness_propose_change",
            Toolset::Default,
            Additive,
            "Propose one change to the spec for the user to approve.",
            handle_propose_change,
        ),
        McpTool::new(
            "harness_add_design_rule",
            Toolset::Spec,
            Additive,
            "Propose a design rule, optionally with a regex that enforces it.",
            handle_add_design_rule,
        ),
        McpTool::new(
            "summarize_session_to_harness",
            Toolset::Spec,
            Additive,
            "Create a proposal for each decision and open question from your session.",
            handle_summarize_session,
        ),
        McpTool::new(
            "harness_import_security_rules",
            Toolset::Spec,
            Additive,
            "Propose the built-in security rules that are not enabled yet.",
            handle_import_security_rules,
        ),
        McpTool::new(
            "harness_security_report",
            Toolset::Spec,
            ReadOnly,
            "Check all files, and report each security rule as passed, failed, attested or unverified.",
            handle_security_report,
        ),
        McpTool::new(
            "harness_submit_security_check",
            Toolset::Spec,
            Destructive,
            "Attest the result of an external check. It is self-reported, so a pass is flagged for review.",
            handle_submit_security_check,
        ),
        McpTool::new(
            "harness_verify",
            Toolset::Spec,
            ReadOnly,
            "Report drift between the code and the spec. Runs no command.",
            handle_drift_report,
        ),
        McpTool::new(
            "harness_list_pending",
            Toolset::Spec,
            ReadOnly,
            "List proposals, newest first.",
            handle_list_proposals,
        ),
        McpTool::new(
            "harness_history",
            Toolset::Spec,
            ReadOnly,
            "List decisions, session summaries and checkpoints, newest first.",
            handle_history,
        ),
        McpTool::new(
            "harness_versions",
            Toolset::Spec,
            ReadOnly,
            "List the versions of a spec entry. Without `ref`, list the entries that approved proposals changed.",
            handle_versions,
        ),
    ]
}

fn build_queued_response(proposals: &[Proposal]) -> Result<ToolResponse> {
    let advice = if proposals.is_empty() { "There are no new changes to propose." } else { PENDING_APPROVAL_ADVICE };
    let id = if let [proposal] = proposals { Some(&proposal.id) } else { None };
    build_structured_response(json!({ ADVICE_KEY: advice, "id": id, "proposals": serialize_proposals(proposals) }))
}

fn handle_get_spec(context: &ToolContext, arguments: GetSpecArguments) -> Result<ToolResponse> {
    let parts = match arguments.r#type {
        SpecPartFilter::All => Vec::new(),
        SpecPartFilter::Design => vec!["design".into(), "design-rule".into()],
        part => vec![format_enum_value(&part)],
    };
    let excerpt = spec::build_spec_excerpt(&context.open_workspace()?, &parts)?;
    let advice = excerpt.markdown.is_empty().then_some("The requested part of the spec is empty.");
    let (markdown, entries) = match arguments.format {
        SpecFormat::Json => (None, Some(excerpt.entries)),
        SpecFormat::Markdown => (Some(excerpt.markdown), None),
    };
    build_structured_response(json!({
        ADVICE_KEY: advice,
        "markdown": markdown,
        "entries": entries,
        "questions": excerpt.questions,
    }))
}

fn handle_propose_change(context: &ToolContext, change: SpecChange) -> Result<ToolResponse> {
    build_queued_response(&[spec::propose_spec_change(&context.open_workspace()?, change)?])
}

fn handle_add_design_rule(context: &ToolContext, arguments: DesignRuleArguments) -> Result<ToolResponse> {
    let rationale = "An agent requested this design rule.";
    let mut request = ProposalRequest::from_design_rule(&arguments.rule, arguments.scope.as_deref(), rationale);
    if let Some(check) = arguments.check {
        if check.forbidden.unwrap_or(true) {
            request.forbid = Some(check.pattern);
        } else {
            request.require = Some(check.pattern);
        }
        request.paths = vec![check.glob];
    }
    let proposals = vec![spec::create_proposal(&context.open_workspace()?, &request)?];
    if arguments.apply_now {
        elicit_decisions(context, proposals, None, None)
    } else {
        build_queued_response(&proposals)
    }
}

fn handle_summarize_session(context: &ToolContext, summary: WorkSummary) -> Result<ToolResponse> {
    build_queued_response(&spec::propose_from_summary(&context.open_workspace()?, &summary)?)
}

fn handle_import_security_rules(
    context: &ToolContext,
    arguments: ImportSecurityRulesArguments,
) -> Result<ToolResponse> {
    build_queued_response(&spec::propose_security_rules(&context.open_workspace()?, &arguments.keys)?)
}

fn handle_security_report(context: &ToolContext, arguments: SecurityReportArguments) -> Result<ToolResponse> {
    build_structured_response(spec::build_security_report(&context.open_workspace()?, arguments.severity)?)
}

fn format_violation(violation: SecurityViolation) -> String {
    let line_suffix = violation.line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{line_suffix} {}", violation.file, violation.excerpt.unwrap_or_default())
}

fn handle_submit_security_check(context: &ToolContext, arguments: SecurityCheckArguments) -> Result<ToolResponse> {
    let passed = arguments.state == SecurityCheckState::Passed;
    if passed && !arguments.violations.is_empty() {
        return Err(ToolError::PassedWithViolations.into());
    }
    let details = arguments.detail.into_iter().chain(arguments.violations.into_iter().map(format_violation)).collect();
    let input = AttestationInput { passed, source: arguments.source, details };
    let (attestation, path) = audit::record_attestation(&context.open_workspace()?, &arguments.rule_key, input)?;
    let state = if passed { "attested" } else { "failed" };
    build_structured_response(json!({ "state": state, "path": path, "attestation": attestation }))
}

fn handle_drift_report(context: &ToolContext, _: NoArguments) -> Result<ToolResponse> {
    build_structured_response(spec::build_drift_report(&context.open_workspace()?)?)
}

impl ProposalStatusFilter {
    fn matches_proposal(self, proposal: &Proposal) -> bool {
        let approved = proposal.decision.as_ref().map(|decision| decision.approved);
        match self {
            Self::Pending => approved.is_none(),
            Self::Approved => approved == Some(true),
            Self::Rejected => approved == Some(false),
            Self::All => true,
        }
    }
}

fn handle_list_proposals(context: &ToolContext, arguments: ListProposalsArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let pending_proposals = spec::list_pending_proposals(&workspace)?;
    let decided_proposals = spec::list_decided_proposals(&workspace)?;
    let selected_proposals: Vec<Value> = decided_proposals
        .iter()
        .chain(&pending_proposals)
        .rev()
        .filter(|proposal| arguments.status.matches_proposal(proposal))
        .map(serialize_proposal)
        .collect();
    build_structured_response(json!({ "changes": selected_proposals, "badge": pending_proposals.len() }))
}

fn handle_history(context: &ToolContext, arguments: HistoryArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let limit = arguments.limit.unwrap_or(50);
    let pending_proposals = spec::list_pending_proposals(&workspace)?;
    let decided_proposals = spec::list_decided_proposals(&workspace)?;
    let approvals: Vec<Value> = decided_proposals.iter().rev().take(limit).map(serialize_proposal).collect();
    let sessions: Vec<Value> = decided_proposals
        .iter()
        .chain(&pending_proposals)
        .rev()
        .filter(|proposal| proposal.is_from_summary())
        .take(limit)
        .map(serialize_proposal)
        .collect();
    let checkpoints: Vec<Value> = spec::list_checkpoints(&workspace)?
        .iter()
        .rev()
        .take(limit)
        .map(|checkpoint| checkpoint.to_summary_json())
        .collect();
    build_structured_response(json!({
        "approvals": (arguments.include != HistoryFilter::Sessions).then_some(approvals),
        "sessions": (arguments.include != HistoryFilter::Approvals).then_some(sessions),
        "checkpoints": (arguments.include == HistoryFilter::All).then_some(checkpoints),
    }))
}

fn handle_versions(context: &ToolContext, arguments: VersionsArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    if let Some(reference) = arguments.r#ref {
        return build_structured_response(json!({ "versions": spec::list_entry_versions(&workspace, &reference)? }));
    }
    let changed_targets: BTreeSet<String> = spec::list_decided_proposals(&workspace)?
        .into_iter()
        .filter(|proposal| ProposalStatusFilter::Approved.matches_proposal(proposal))
        .flat_map(|proposal| proposal.edits)
        .map(|edit| edit.target)
        .collect();
    build_structured_response(json!({ "ref": changed_targets }))
}
