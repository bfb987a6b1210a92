//! Tools for initialization, policy proposals and audit reports.

use miette::Result;
use serde_json::json;

use super::common::{NoArguments, format_labelled_lists, serialize_proposal};
use crate::install::{self, InitOptions};
use crate::mcp::Toolset;
use crate::mcp::response::ADVICE_KEY;
use crate::mcp::tool::ToolEffect::{Additive, ReadOnly};
use crate::mcp::tool::{McpTool, ToolContext, ToolResponse, arguments, build_structured_response};
use crate::spec::{self, ProposalRequest};
use crate::{audit, contracts};

arguments! {
    BootstrapArguments { ;
        /// Ignored: the repository identifies the project
        project_name: Option<String>,
        /// Ignored: existing files are never overwritten
        force: bool
    }
    AuditArguments { ;
        contract_id: Option<String>,
        /// Ignored: all traces are audited
        max_traces: Option<usize>,
        /// Ignored: the gate runs on the current change
        max_gates: Option<usize>
    }
    ObservabilityArguments { ; contract_id: Option<String>, max_traces: Option<usize>, max_knowledge: Option<usize> }
    ExportConfigArguments { ; max_traces: Option<usize> }
    PolicyArguments { ;
        allowed_write_roots: Option<Vec<String>>,
        forbidden_paths: Option<Vec<String>>,
        required_verification: Vec<String>,
        require_trace_raw: Option<bool>,
        require_completion_gate: Option<bool>,
        network_allowed: Option<bool>,
        install_packages_allowed: Option<bool>,
        subagent_policy: Option<String>,
        notes: Option<String>
    }
}

pub(super) fn list_tools() -> Vec<McpTool> {
    vec![
        McpTool::new(
            "harness_bootstrap",
            Toolset::Work,
            Additive,
            "Generate harness.toml for this repository, unless it exists.",
            handle_bootstrap,
        ),
        McpTool::new(
            "harness_migrate",
            Toolset::Work,
            ReadOnly,
            "Check that this version can read the configuration and the stored records.",
            handle_migrate,
        ),
        McpTool::new(
            "harness_write_governance_policy",
            Toolset::Work,
            Additive,
            "Propose a policy change for the user to approve.",
            handle_write_policy,
        ),
        McpTool::new(
            "harness_audit_governance",
            Toolset::Work,
            ReadOnly,
            "Audit a contract. Returns pass, flag or block, with the supporting evidence.",
            handle_audit,
        ),
        McpTool::new(
            "harness_export_governance_report",
            Toolset::Work,
            ReadOnly,
            "Export the audit report of a contract as Markdown.",
            handle_export_audit,
        ),
        McpTool::new(
            "harness_export_observability_report",
            Toolset::Work,
            ReadOnly,
            "Export the contract, traces, evals, notes and gaps in the evidence as Markdown.",
            handle_export_observability,
        ),
        McpTool::new(
            "harness_export_nl_harness",
            Toolset::Work,
            ReadOnly,
            "Export this repository's configuration in natural language.",
            handle_export_config,
        ),
    ]
}

fn handle_bootstrap(context: &ToolContext, _: BootstrapArguments) -> Result<ToolResponse> {
    let options = InitOptions { workflow: false, action: None, pre_commit: false };
    build_structured_response(install::init_repo(&context.repo, &options)?)
}

fn handle_migrate(context: &ToolContext, _: NoArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let contract_count = contracts::list_contracts(&workspace)?.len();
    let trace_log = contracts::list_traces(&workspace, None, None, 0)?;
    build_structured_response(json!({
        ADVICE_KEY: "All files use format version 1. No migration is required.",
        "contracts": contract_count,
        "damaged": trace_log.corrupt_lines,
    }))
}

fn handle_audit(context: &ToolContext, arguments: AuditArguments) -> Result<ToolResponse> {
    let report = audit::build_governance_report(&context.open_workspace()?, arguments.contract_id.as_deref())?;
    let mut report_data = report.get_data().clone();
    report_data["status"] = report_data["verdict"].clone();
    build_structured_response(report_data)
}

fn handle_export_audit(context: &ToolContext, arguments: AuditArguments) -> Result<ToolResponse> {
    let report = audit::build_governance_report(&context.open_workspace()?, arguments.contract_id.as_deref())?;
    build_structured_response(json!({ "markdown": report.render_markdown() }))
}

fn handle_export_observability(context: &ToolContext, arguments: ObservabilityArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let limits = (arguments.max_traces.unwrap_or(10), arguments.max_knowledge.unwrap_or(8));
    let report = audit::build_observability_report(&workspace, arguments.contract_id.as_deref(), limits)?;
    build_structured_response(json!({ "markdown": report.render_markdown() }))
}

fn handle_export_config(context: &ToolContext, arguments: ExportConfigArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let traces = contracts::list_traces(&workspace, None, None, arguments.max_traces.unwrap_or(5))?.traces;
    let markdown = audit::build_portable_spec(&workspace)?.render_markdown();
    build_structured_response(json!({ "markdown": markdown, "traces": traces }))
}

fn handle_write_policy(context: &ToolContext, policy: PolicyArguments) -> Result<ToolResponse> {
    let workspace = context.open_workspace()?;
    let mut proposals = Vec::new();
    for request in build_policy_requests(policy) {
        let proposal = spec::create_proposal(&workspace, &request)?;
        proposals.push(serialize_proposal(&proposal));
    }
    let advice = "The proposals have no effect until the user approves them. The gate enforces only the path settings; \
        the other settings are added to the constitution as text. \
        To require a command, ask the user to add a [verify.ID] table to harness.toml.";
    build_structured_response(json!({ ADVICE_KEY: advice, "proposals": proposals }))
}

/// Returns one request per path setting in `policy`, and one constitution entry for all its other settings.
fn build_policy_requests(policy: PolicyArguments) -> Vec<ProposalRequest> {
    let rationale = policy.notes.unwrap_or_else(|| "An agent requested this policy.".into());
    let mut requests = Vec::new();
    for (key, paths) in [("write_roots", policy.allowed_write_roots), ("protected", policy.forbidden_paths)] {
        let Some(paths) = paths else { continue };
        requests.push(ProposalRequest {
            target: format!("policy/{key}"),
            toml: Some(toml::Value::from(paths).to_string()),
            why: rationale.clone(),
            ..ProposalRequest::default()
        });
    }
    let constitution_lines = format_labelled_lists(&[
        ("- Run before finishing", &policy.required_verification),
        ("- Store raw output with traces", policy.require_trace_raw.map(format_yes_no).as_slice()),
        ("- Close contracts only through the gate", policy.require_completion_gate.map(format_yes_no).as_slice()),
        ("- Use the network", policy.network_allowed.map(format_yes_no).as_slice()),
        ("- Install packages", policy.install_packages_allowed.map(format_yes_no).as_slice()),
        ("- Subagents", policy.subagent_policy.as_slice()),
    ]);
    if !constitution_lines.is_empty() {
        requests.push(ProposalRequest {
            target: "constitution/agent-policy".into(),
            title: Some("Agent policy".into()),
            body: Some(constitution_lines.join("\n")),
            why: rationale,
            ..ProposalRequest::default()
        });
    }
    requests
}

fn format_yes_no(value: bool) -> String {
    if value { "yes" } else { "no" }.to_owned()
}
