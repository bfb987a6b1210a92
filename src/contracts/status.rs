//! Builds the report of `harness status`.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Result;
use super::advisories::list_advisories;
use super::next_step::{NextStep, select_next_step};
use super::record::ContractRecord;
use super::roadmap::{MilestoneProgress, compute_milestone_progress};
use super::status_context::{MAX_CONTRACT_COUNT, with_status_context};
use crate::report::{CheckResult, Verdict};
use crate::state::Trace;
use crate::workspace::Workspace;

const MAX_MILESTONE_COUNT: usize = 10;

#[derive(Serialize)]
pub struct StatusOverview {
    schema: u32,
    pub verdict: Verdict,
    pub headline: String,
    pub comparison: String,
    pub branch: Option<String>,
    pub current: Vec<ContractRecord>,
    /// The number of contracts with each status.
    pub contracts: BTreeMap<&'static str, usize>,
    /// At most `MAX_MILESTONE_COUNT` milestones. Complete milestones are omitted first.
    pub milestones: Vec<MilestoneProgress>,
    /// The number of milestones that were omitted.
    pub more_milestones: usize,
    pub commands: Vec<CheckResult>,
    pub last_trace: Option<Trace>,
    pub next: NextStep,
    pub advisories: Vec<String>,
}

pub fn build_status_overview(workspace: &Workspace, contract_id: Option<&str>) -> Result<StatusOverview> {
    with_status_context(workspace, contract_id, |context| {
        let report = context.report;
        let mut status_counts = BTreeMap::new();
        for contract in context.all_contracts {
            *status_counts.entry(contract.status.as_str()).or_default() += 1;
        }
        let milestones = compute_milestone_progress(context.all_contracts, &context.roadmap);
        let omitted_milestone_count = milestones.len().saturating_sub(MAX_MILESTONE_COUNT);
        Ok(StatusOverview {
            schema: 1,
            verdict: report.compute_verdict(),
            headline: report.format_headline(),
            comparison: report.describe_comparison(),
            branch: report.branch.clone(),
            current: context
                .current_contracts
                .iter()
                .copied()
                .take(MAX_CONTRACT_COUNT)
                .map(ContractRecord::from)
                .collect(),
            contracts: status_counts,
            milestones: truncate_milestones(milestones, MAX_MILESTONE_COUNT),
            more_milestones: omitted_milestone_count,
            commands: report.list_command_checks().cloned().collect(),
            last_trace: context.traces.last().map(|&trace| trace.clone()),
            next: select_next_step(context, &context.build_board()),
            advisories: list_advisories(context),
        })
    })
}

/// Reduces `milestones` to `max_count` by omitting the earliest complete milestones, then the last remaining ones.
fn truncate_milestones(milestones: Vec<MilestoneProgress>, max_count: usize) -> Vec<MilestoneProgress> {
    let mut excess_count = milestones.len().saturating_sub(max_count);
    let mut retained_milestones = Vec::new();
    for milestone in milestones {
        if milestone.is_marked_complete && excess_count > 0 {
            excess_count -= 1;
        } else {
            retained_milestones.push(milestone);
        }
    }
    retained_milestones.truncate(max_count);
    retained_milestones
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn truncation_omits_complete_milestones_first() {
        let list_retained_ids = |max_count| -> Vec<String> {
            let milestones =
                [("M1", false), ("M2", true), ("M3", true), ("M4", false)].map(|(id, is_complete)| MilestoneProgress {
                    id: id.into(),
                    title: String::new(),
                    is_marked_complete: is_complete,
                    done: 0,
                    total: 0,
                });
            truncate_milestones(milestones.into(), max_count).into_iter().map(|milestone| milestone.id).collect()
        };
        assert_eq!(list_retained_ids(3), ["M1", "M3", "M4"]);
        assert_eq!(list_retained_ids(1), ["M1"]);
    }
}
