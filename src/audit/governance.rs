//! The governance report: the gate's verdict, and whether the contract defines conditions that the gate can check.

use serde_json::json;

use super::findings::{AuditFinding, collect_audit_findings, compute_audit_verdict, with_audit_context};
use super::portable::describe_policy;
use super::record_lines::{render_contract_lines, render_trace_line};
use super::report::AuditSection;
use super::{AuditReport, Result};
use crate::contracts::{ContractRecord, StatusContext};
use crate::i18n::tr;
use crate::report::{Finding, Report, Verdict};
use crate::state::TraceKind;
use crate::workspace::Workspace;

pub fn build_governance_report(workspace: &Workspace, contract_id: Option<&str>) -> Result<AuditReport> {
    with_audit_context(workspace, contract_id, |context| Ok(build_report_from_context(workspace, context)))
}

fn build_report_from_context(workspace: &Workspace, context: &StatusContext<'_>) -> AuditReport {
    let gate_report = context.report;
    let gate_verdict = gate_report.compute_verdict();
    let findings = collect_audit_findings(workspace, context);
    let verdict = compute_audit_verdict(&findings);
    let contracts: Vec<ContractRecord> = context.current_contracts.iter().map(|&contract| contract.into()).collect();
    let claim_lines: Vec<String> = context
        .traces
        .iter()
        .filter(|trace| trace.entry.kind == TraceKind::Verification && trace.entry.passed.is_none())
        .map(|trace| render_trace_line(trace))
        .collect();
    let waiver_lines: Vec<String> = gate_report.waived.iter().map(render_waiver_line).collect();
    let policy_lines = describe_policy(workspace);

    let count_findings = |level| findings.iter().filter(|finding| finding.level == level).count();
    let data = json!({
        "verdict": verdict,
        "gate": {
            "verdict": gate_verdict,
            "headline": gate_report.format_headline(),
            "comparison": gate_report.describe_comparison(),
        },
        "counts": {
            "block": count_findings(Verdict::Block),
            "flag": count_findings(Verdict::Flag),
            "traces": context.traces.len(),
        },
        "contracts": contracts,
        "findings": findings,
        "checks": gate_report.checks,
        "waived": waiver_lines,
        "claims": claim_lines,
        "policy": policy_lines,
    });

    let gate_summary = tr!("The gate's verdict is {}: {}.", gate_verdict.as_str(), gate_report.format_headline());
    let mut sections = vec![
        AuditSection::new(tr!("Verdict"), gate_summary, [gate_report.describe_comparison()]),
        AuditSection::from_lines(tr!("Findings"), findings.iter().map(AuditFinding::render_text)),
        AuditSection::from_lines(tr!("Contract"), contracts.iter().flat_map(render_contract_lines)),
        AuditSection::from_lines(tr!("Checks"), render_check_lines(gate_report)),
        AuditSection::from_lines(tr!("Waived"), waiver_lines),
        AuditSection::from_lines(tr!("Policy"), policy_lines),
    ];
    if !claim_lines.is_empty() {
        let introduction = tr!("These verifications are self-reported. They are not evidence.");
        sections.push(AuditSection::new(tr!("Claims"), introduction, claim_lines));
    }
    let mut report = AuditReport::new(tr!("Governance audit"), data, sections);
    report.verdict = Some(verdict);
    report
}

fn render_check_lines(gate_report: &Report) -> impl Iterator<Item = String> {
    gate_report.checks.iter().map(|check| {
        let command = check.command.as_ref().map(|command| format!(" `{command}`")).unwrap_or_default();
        let reason = check.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
        format!("{} {}{command}{reason}", check.status.as_str(), check.id)
    })
}

fn render_waiver_line(finding: &Finding) -> String {
    let location = finding.format_location().unwrap_or_default();
    format!("{} {location}: {}", finding.rule, finding.waiver_reason.as_deref().unwrap_or_default())
}
