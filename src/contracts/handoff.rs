//! Builds the report of `harness handoff`: the context that the next agent or user needs to continue the work.

use std::collections::HashSet;

use serde::Serialize;

use super::Result;
use super::next_step::{NextStep, select_next_step};
use super::status_context::{
    MAX_CONTRACT_COUNT, MAX_ITEM_CHARS, StatusContext, is_failure, truncate_item, with_status_context,
};
use crate::config::{Contract, catalog};
use crate::i18n::tr;
use crate::knowledge::{Note, extract_terms};
use crate::redact::Redacted;
use crate::report::Verdict;
use crate::state::{Trace, TraceKind};
use crate::workspace::Workspace;

const MAX_ITEM_COUNT: usize = 10;
const MAX_GOAL_CHARS: usize = 3 * MAX_ITEM_CHARS;
const MAX_DRIFT_INPUT_CHARS: usize = 10_000;

/// Every list and string in this report is truncated to a fixed length.
#[derive(Serialize)]
pub struct HandoffReport {
    schema: u32,
    pub verdict: Verdict,
    pub headline: String,
    pub contracts: Vec<ContractBrief>,
    pub findings: Vec<String>,
    pub last_failure: Option<String>,
    /// The last output lines of `last_failure`. Empty if a later run passed.
    pub last_failure_output: Vec<String>,
    pub decisions: Vec<String>,
    pub open_questions: Vec<String>,
    /// The notes about the changed files.
    pub lessons: Vec<String>,
    /// The Jaccard similarity, from 0 to 1, of the terms in the latest traces and in the current contracts. A low
    /// value suggests that the work has drifted from the contracts.
    pub drift_score: Option<f64>,
    pub next: NextStep,
}

#[derive(Serialize)]
pub struct ContractBrief {
    pub path: String,
    pub title: String,
    pub goal: String,
    pub scope: Vec<String>,
    pub open_tasks: Vec<String>,
}

impl From<&Contract> for ContractBrief {
    fn from(contract: &Contract) -> Self {
        Self {
            path: contract.file.path.clone(),
            title: truncate_item(&contract.title),
            goal: Redacted::new(&contract.extract_goal()).truncate(MAX_GOAL_CHARS).into_string(),
            scope: truncate_items(contract.scope.iter().flat_map(|scope| &scope.sources)),
            open_tasks: truncate_items(contract.list_open_tasks().map(|task| &task.text)),
        }
    }
}

pub fn build_handoff_report(workspace: &Workspace, contract_id: Option<&str>) -> Result<HandoffReport> {
    with_status_context(workspace, contract_id, |context| {
        let report = context.report;
        let findings =
            report.findings.iter().filter(|finding| finding.rule != catalog::CONTRACT_TASK_OPEN).map(|finding| {
                format!("{} {}: {}", finding.rule, finding.format_location().unwrap_or_default(), finding.message)
            });
        let decisions = context.traces.iter().rev().filter(|trace| trace.entry.kind == TraceKind::Decision);
        let open_questions =
            context.iter_open_questions().map(|trace| format!("({}) {}", trace.id, trace.entry.summary));
        let last_failure = context.traces.iter().rfind(|trace| is_failure(trace));
        Ok(HandoffReport {
            schema: 1,
            verdict: report.compute_verdict(),
            headline: report.format_headline(),
            contracts: context
                .current_contracts
                .iter()
                .copied()
                .take(MAX_CONTRACT_COUNT)
                .map(ContractBrief::from)
                .collect(),
            findings: truncate_items(findings),
            last_failure: last_failure.map(|failure| describe_failure(context, failure)),
            last_failure_output: last_failure.map(|failure| read_failure_output(context, failure)).unwrap_or_default(),
            decisions: truncate_items(decisions.map(|trace| &trace.entry.summary)),
            open_questions: truncate_items(open_questions),
            drift_score: compute_drift_score(context),
            lessons: truncate_items(context.find_relevant_notes().iter().map(Note::render_line)),
            next: select_next_step(context, &context.build_board()),
        })
    })
}

fn has_later_passing_run(context: &StatusContext<'_>, failure: &Trace) -> bool {
    context.traces.iter().rev().take_while(|trace| trace.id > failure.id).any(|trace| trace.entry.passed == Some(true))
}

fn describe_failure(context: &StatusContext<'_>, failure: &Trace) -> String {
    let mut description = truncate_item(&failure.entry.summary);
    if has_later_passing_run(context, failure) {
        description.push_str(tr!(" (a later run passed)"));
    }
    description
}

fn read_failure_output(context: &StatusContext<'_>, failure: &Trace) -> Vec<String> {
    if has_later_passing_run(context, failure) {
        return Vec::new();
    }
    let output = context.workspace.get_state().read_raw_output(failure).unwrap_or_default();
    let lines: Vec<&str> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    truncate_items(&lines[lines.len().saturating_sub(MAX_ITEM_COUNT)..])
}

/// Returns the first [`MAX_ITEM_COUNT`] items, each truncated, followed by the count of any omitted items.
fn truncate_items(items: impl IntoIterator<Item = impl AsRef<str>>) -> Vec<String> {
    let mut items = items.into_iter();
    let mut lines: Vec<String> = items.by_ref().take(MAX_ITEM_COUNT).map(|item| truncate_item(item.as_ref())).collect();
    let omitted_count = items.count();
    if omitted_count > 0 {
        lines.push(tr!("…and {omitted_count} more", omitted_count));
    }
    lines
}

fn compute_drift_score(context: &StatusContext<'_>) -> Option<f64> {
    let extract_redacted_terms =
        |text: &str| extract_terms(&Redacted::known_formats_only(text).truncate(MAX_DRIFT_INPUT_CHARS), false);
    let mut contract_terms = HashSet::new();
    for contract in &context.current_contracts {
        contract_terms.extend(extract_redacted_terms(&contract.title));
        contract_terms.extend(extract_redacted_terms(&contract.file.text[contract.body_offset..]));
    }
    let latest_traces = context.traces.iter().rev().take(MAX_ITEM_COUNT);
    let trace_terms: HashSet<String> =
        latest_traces.flat_map(|trace| extract_redacted_terms(&trace.entry.summary)).collect();
    if contract_terms.is_empty() || trace_terms.is_empty() {
        return None;
    }
    let similarity =
        contract_terms.intersection(&trace_terms).count() as f64 / contract_terms.union(&trace_terms).count() as f64;
    Some((similarity * 100.0).round() / 100.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn omitted_count_is_appended_only_above_the_limit() {
        assert_eq!(truncate_items(["item"; MAX_ITEM_COUNT]).len(), MAX_ITEM_COUNT);
        assert_eq!(truncate_items(["item"; MAX_ITEM_COUNT + 2])[MAX_ITEM_COUNT..], ["…and 2 more"]);
    }
}
