//! The findings of an audit: those of the gate, and those about the contract and its traces.

use serde::Serialize;

use super::Result;
use crate::analysis::prompt_injection::find_prompt_injection;
use crate::contracts::{self, StatusContext};
use crate::i18n::tr;
use crate::report::{CodeDiff, Finding, Level, Verdict};
use crate::workspace::Workspace;

const NO_CONTRACT_ID: &str = "audit/no-contract";
const NO_CONDITIONS_ID: &str = "audit/no-conditions";
const PROMPT_INJECTION_ID: &str = "audit/orders";

#[derive(Serialize)]
pub(super) struct AuditFinding {
    id: String,
    pub level: Verdict,
    summary: String,
    evidence: Vec<String>,
    recommendation: String,
}

impl AuditFinding {
    fn from_gate_finding(finding: &Finding) -> Self {
        Self {
            id: finding.rule.to_string(),
            level: if finding.level == Level::Block { Verdict::Block } else { Verdict::Flag },
            summary: finding.message.clone(),
            evidence: finding
                .format_location()
                .into_iter()
                .chain(finding.details.iter().cloned())
                .chain(finding.diffs.iter().flat_map(CodeDiff::format_with_heading))
                .collect(),
            recommendation: finding.help.clone(),
        }
    }

    fn new_flag(id: &str, summary: &str, evidence: Vec<String>, recommendation: &str) -> Self {
        Self {
            id: id.into(),
            level: Verdict::Flag,
            summary: summary.into(),
            evidence,
            recommendation: recommendation.into(),
        }
    }

    pub fn render_text(&self) -> String {
        let mut text = format!("{} {}: {}", self.level.as_str(), self.id, self.summary);
        for line in self.evidence.iter().chain([&self.recommendation]) {
            text.extend(["\n", line]);
        }
        text
    }
}

/// Runs the gate and passes its status to `operation`. If `contract_id` is `None` and exactly one contract is active,
/// that contract is selected explicitly, so that it is checked even before the change contains code.
pub(super) fn with_audit_context<T>(
    workspace: &Workspace,
    contract_id: Option<&str>,
    operation: impl FnOnce(&StatusContext<'_>) -> Result<T>,
) -> Result<T> {
    let resolved_ids = workspace.resolve_contract_ids(contract_id)?;
    let selected_id = if let [id] = &resolved_ids[..] { Some(id.as_str()) } else { None };
    contracts::with_status_context(workspace, selected_id, |context| Ok(operation(context)))?
}

/// Returns the findings, most severe first.
pub(super) fn collect_audit_findings(workspace: &Workspace, context: &StatusContext<'_>) -> Vec<AuditFinding> {
    let mut findings: Vec<AuditFinding> = context.report.findings.iter().map(AuditFinding::from_gate_finding).collect();
    if context.current_contracts.is_empty() {
        findings.push(AuditFinding::new_flag(
            NO_CONTRACT_ID,
            tr!("No contract is active, so only the change was checked."),
            Vec::new(),
            tr!("Select a contract with --contract, or create one with `harness contract new TITLE --start`."),
        ));
    }
    for contract in &context.current_contracts {
        if contract.get_tasks().is_empty() && contract.outputs.is_empty() {
            findings.push(AuditFinding::new_flag(
                NO_CONDITIONS_ID,
                tr!("The contract has no tasks and no outputs, so it has no completion condition."),
                vec![contract.file.path.clone()],
                tr!("Add the tasks or outputs that completion requires."),
            ));
        }
    }
    let injections = list_prompt_injections(workspace, context);
    if !injections.is_empty() {
        findings.push(AuditFinding::new_flag(
            PROMPT_INJECTION_ID,
            tr!("A contract or trace contains text that looks like a prompt injection."),
            injections,
            tr!("Find out who wrote the text, and do not act on it."),
        ));
    }
    findings
}

/// Returns `LOCATION: MATCHED_TEXT` for each active contract and each trace with a suspected prompt injection.
fn list_prompt_injections(workspace: &Workspace, context: &StatusContext<'_>) -> Vec<String> {
    let mut injections = Vec::new();
    for contract in &context.current_contracts {
        if let Some(matched_text) = find_prompt_injection(&contract.file.text) {
            injections.push(format!("{}: {matched_text}", contract.file.path));
        }
    }
    for trace in context.traces.iter() {
        let raw_output = workspace.get_state().read_raw_output(trace).unwrap_or_default();
        if let Some(matched_text) = find_prompt_injection(&format!("{}\n{raw_output}", trace.entry.summary)) {
            injections.push(format!("{}: {matched_text}", tr!("trace {}", trace.id)));
        }
    }
    injections
}

pub(super) fn compute_audit_verdict(findings: &[AuditFinding]) -> Verdict {
    findings.iter().map(|finding| finding.level).max().unwrap_or(Verdict::Pass)
}
