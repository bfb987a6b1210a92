//! Determines from the recorded runs whether an eval proposal can be promoted.

use std::collections::{HashMap, HashSet};

use super::kinds::EvalProposalStatus;
use super::records::{list_eval_records, load_eval_record, store_eval_record, validate_eval_record};
use super::{
    CaseSplit, EvalCase, EvalProposal, EvalRecord, EvalRun, EvalsError, PromotionDecision, PromotionVerdict, Result,
    RunVerdict,
};
use crate::checks::evals::build_comparison_findings;
use crate::i18n::tr;
use crate::report::{EvalComparison, Level};
use crate::util::choice::format_enum_value;
use crate::util::text::format_list;
use crate::verify::results::{HOLDOUT_SPLIT, REGRESSION_SPLIT, Trial, TrialResults, compare_to_baseline};
use crate::workspace::Workspace;

const MAX_LISTED_ID_COUNT: usize = 10;

type RunRecord = EvalRecord<EvalRun>;

fn get_accept_risk_hint() -> &'static str {
    tr!(" To accept this risk, add --accept-risk.")
}

/// All recorded cases and runs.
struct EvalHistory {
    cases: Vec<EvalRecord<EvalCase>>,
    runs: Vec<RunRecord>,
}

struct ComparedRuns<'a> {
    baseline: Vec<&'a RunRecord>,
    candidate: Vec<&'a RunRecord>,
}

impl<'a> ComparedRuns<'a> {
    fn iter_all(&self) -> impl Iterator<Item = &'a RunRecord> {
        self.baseline.iter().chain(&self.candidate).copied()
    }

    /// Returns the blockers for runs that are in both groups, are tainted, or have no verdict.
    fn list_invalid_run_blockers(&self) -> Vec<String> {
        let baseline_ids: HashSet<&String> = self.baseline.iter().map(|run| &run.id).collect();
        let candidate_runs = self.candidate.iter().copied();
        let invalid_run_groups = [
            (
                tr!("These runs belong to both the baseline and the candidate"),
                collect_ids(candidate_runs.clone().filter(|run| baseline_ids.contains(&run.id))),
            ),
            (
                tr!("These runs have regressions or reward hacking flags"),
                collect_ids(candidate_runs.filter(|run| run.fields.has_regression_or_reward_hack())),
            ),
            (
                tr!("These runs have no verdict"),
                collect_ids(self.iter_all().filter(|run| run.fields.verdict == RunVerdict::Unknown)),
            ),
        ];
        invalid_run_groups
            .into_iter()
            .filter(|(_, run_ids)| !run_ids.is_empty())
            .map(|(problem, run_ids)| format!("{problem}: {}.", format_list(&run_ids, MAX_LISTED_ID_COUNT)))
            .collect()
    }
}

fn collect_ids<'a, T: 'a>(records: impl Iterator<Item = &'a EvalRecord<T>>) -> Vec<String> {
    records.map(|record| record.id.clone()).collect()
}

impl EvalHistory {
    fn from_workspace(workspace: &Workspace) -> Result<Self> {
        Ok(Self { cases: list_eval_records(workspace)?, runs: list_eval_records(workspace)? })
    }

    /// Selects the runs of the baseline and of the candidate. A profile that only one of them uses contributes all of
    /// its runs, so that a failed run cannot be omitted.
    fn partition_runs(&self, proposal: &EvalProposal, decision: &PromotionDecision) -> ComparedRuns<'_> {
        let baseline_run_ids: HashSet<&String> = proposal.baseline_run_ids.iter().collect();
        let candidate_run_ids: HashSet<&String> =
            proposal.iter_candidate_run_ids().chain(decision.iter_run_ids()).collect();

        let mut baseline_profile_ids = self.collect_profile_ids(&baseline_run_ids);
        if let Some(profile_id) = &proposal.baseline_profile_id {
            baseline_profile_ids.insert(profile_id);
        }
        let mut candidate_profile_ids = self.collect_profile_ids(&candidate_run_ids);
        if let Some(profile_id) = &proposal.target_profile_id
            && !baseline_profile_ids.contains(profile_id)
        {
            candidate_profile_ids.insert(profile_id);
        }
        ComparedRuns {
            baseline: self.select_runs(&baseline_run_ids, &(&baseline_profile_ids - &candidate_profile_ids)),
            candidate: self.select_runs(&candidate_run_ids, &(&candidate_profile_ids - &baseline_profile_ids)),
        }
    }

    fn collect_profile_ids(&self, run_ids: &HashSet<&String>) -> HashSet<&String> {
        self.runs
            .iter()
            .filter(|run| run_ids.contains(&run.id))
            .flat_map(|run| &run.fields.harness_profile_id)
            .collect()
    }

    /// Returns the runs that are in `run_ids` or that use one of `profile_ids`.
    fn select_runs(&self, run_ids: &HashSet<&String>, profile_ids: &HashSet<&String>) -> Vec<&RunRecord> {
        let uses_profile = |run: &EvalRun| run.harness_profile_id.as_ref().is_some_and(|id| profile_ids.contains(id));
        self.runs.iter().filter(|run| run_ids.contains(&run.id) || uses_profile(&run.fields)).collect()
    }

    /// Converts each of `runs` that has a verdict to a trial.
    fn build_results(&self, runs: &[&RunRecord]) -> TrialResults {
        let split_by_case: HashMap<&String, _> = self.cases.iter().map(|case| (&case.id, case.fields.split)).collect();
        let build_trial = |run: &EvalRun| Trial {
            case: run.eval_case_id.clone(),
            split: split_by_case.get(&run.eval_case_id).map(format_enum_value),
            passed: Some(run.has_passed()),
            score: run.score.filter(|_| !run.has_regression_or_reward_hack()),
            cost_usd: run.cost_usd,
            tokens: run.get_token_count(),
            seconds: run.wall_clock_seconds,
            ..Trial::default()
        };
        let runs_with_verdict = runs.iter().map(|run| &run.fields).filter(|run| run.verdict != RunVerdict::Unknown);
        TrialResults { trials: runs_with_verdict.map(build_trial).collect(), ..TrialResults::default() }
    }

    /// Returns one sentence for each reason that `proposal` cannot be promoted.
    fn list_promotion_blockers(&self, proposal: &EvalProposal, decision: &PromotionDecision) -> Vec<String> {
        let runs = self.partition_runs(proposal, decision);
        let comparison =
            compare_to_baseline("candidate", &self.build_results(&runs.baseline), &self.build_results(&runs.candidate));
        let mut blockers = runs.list_invalid_run_blockers();
        for split_name in [HOLDOUT_SPLIT, REGRESSION_SPLIT] {
            if let Some(blocker) = self.find_split_blocker(&comparison, split_name) {
                blockers.push(blocker);
            }
        }

        let accepts_risks = decision.accepted_risks.iter().any(|risk| !risk.trim().is_empty());
        let untested_case_ids = self.list_untested_case_ids(&runs);
        if !untested_case_ids.is_empty() && !accepts_risks {
            blockers.push(tr!(
                "Neither the baseline nor the candidate has a run of these cases: {}.{}",
                format_list(&untested_case_ids, MAX_LISTED_ID_COUNT),
                get_accept_risk_hint()
            ));
        }
        for finding in build_comparison_findings(&comparison, "") {
            let is_blocking = finding.level == Level::Block;
            if is_blocking || !accepts_risks {
                let case_list = finding.details.first().map(|cases| format!(" ({cases})")).unwrap_or_default();
                let hint = if is_blocking { "" } else { get_accept_risk_hint() };
                blockers.push(format!("{}{case_list}{hint}", finding.message));
            }
        }
        blockers
    }

    /// Returns a blocker unless the split `split_name` has paired runs, a passing case, and a score that did not
    /// decrease.
    fn find_split_blocker(&self, comparison: &EvalComparison, split_name: &str) -> Option<String> {
        let unpaired_case_ids =
            collect_ids(self.cases.iter().filter(|case| {
                format_enum_value(&case.fields.split) == split_name && comparison.added.contains(&case.id)
            }));
        if !unpaired_case_ids.is_empty() {
            let case_list = format_list(&unpaired_case_ids, MAX_LISTED_ID_COUNT);
            return Some(tr!(
                "The baseline has no run of these {split_name} cases: {case_list}.",
                split_name,
                case_list
            ));
        }
        let Some(split) = comparison.find_split(split_name).filter(|split| split.cases > 0) else {
            return Some(tr!("No {split_name} case has a run of both the baseline and the candidate.", split_name));
        };
        if split.pass_rate.is_some_and(|rate| rate.after == 0.0) {
            Some(tr!("The candidate passes no {split_name} case.", split_name))
        } else if split.difference < 0.0 {
            Some(tr!("Scores on {split_name} cases decreased: {}.", split_name, split.format_estimate()))
        } else {
            None
        }
    }

    /// Returns the holdout and regression cases that have no run in `runs`.
    fn list_untested_case_ids(&self, runs: &ComparedRuns<'_>) -> Vec<String> {
        let tested_case_ids: HashSet<&String> = runs.iter_all().map(|run| &run.fields.eval_case_id).collect();
        collect_ids(self.cases.iter().filter(|case| {
            matches!(case.fields.split, CaseSplit::Holdout | CaseSplit::Regression)
                && !tested_case_ids.contains(&case.id)
        }))
    }
}

pub fn add_promotion(workspace: &Workspace, decision: &PromotionDecision) -> Result<EvalRecord<PromotionDecision>> {
    validate_eval_record(workspace, decision)?;
    if decision.decision == PromotionVerdict::Promote {
        let history = EvalHistory::from_workspace(workspace)?;
        let proposal = load_eval_record(workspace, &decision.proposal_id)?;
        let blockers = history.list_promotion_blockers(&proposal.fields, decision);
        if !blockers.is_empty() {
            return Err(EvalsError::PromotionBlocked { proposal_id: decision.proposal_id.clone(), blockers });
        }
    }
    store_eval_record(workspace, decision, None)
}

/// Returns the decisions, with a warning for each current blocker of a promotion. Promotions are checked again because
/// a decision file can be written manually, and later runs can contradict it.
pub fn list_promotion_decisions(workspace: &Workspace) -> Result<Vec<EvalRecord<PromotionDecision>>> {
    let history = EvalHistory::from_workspace(workspace)?;
    let proposals = list_eval_records::<EvalProposal>(workspace)?;
    let mut decisions = list_eval_records::<PromotionDecision>(workspace)?;
    for decision in decisions.iter_mut().filter(|decision| decision.fields.decision == PromotionVerdict::Promote) {
        let Some(proposal) = proposals.iter().find(|proposal| proposal.id == decision.fields.proposal_id) else {
            continue;
        };
        for blocker in history.list_promotion_blockers(&proposal.fields, &decision.fields) {
            decision.warnings.push(tr!("The recorded runs do not support this promotion. {blocker}", blocker));
        }
    }
    Ok(decisions)
}

/// Returns the proposals, each with the status that results from its latest decision.
pub fn list_eval_proposals(workspace: &Workspace) -> Result<Vec<EvalRecord<EvalProposal>>> {
    let decisions = list_promotion_decisions(workspace)?;
    let mut proposals = list_eval_records::<EvalProposal>(workspace)?;
    for proposal in &mut proposals {
        if let Some(latest_decision) = decisions.iter().find(|decision| decision.fields.proposal_id == proposal.id) {
            proposal.fields.status = match latest_decision.fields.decision {
                PromotionVerdict::Promote if latest_decision.warnings.is_empty() => EvalProposalStatus::Accepted,
                PromotionVerdict::Reject => EvalProposalStatus::Rejected,
                _ => EvalProposalStatus::Testing,
            };
        }
    }
    Ok(proposals)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each of `runs` is a run id and a profile id.
    fn build_history(runs: &[(&str, &str)]) -> EvalHistory {
        let runs = runs.iter().map(|&(id, profile_id)| EvalRecord {
            id: id.into(),
            created_at: None,
            source_contract_id: None,
            warnings: Vec::new(),
            fields: EvalRun { harness_profile_id: Some(profile_id.into()), ..EvalRun::default() },
        });
        EvalHistory { cases: Vec::new(), runs: runs.collect() }
    }

    fn list_candidate_ids(history: &EvalHistory) -> Vec<String> {
        let proposal = EvalProposal {
            baseline_run_ids: vec!["a".into()],
            candidate_run_ids: vec!["b".into()],
            ..EvalProposal::default()
        };
        collect_ids(history.partition_runs(&proposal, &PromotionDecision::default()).candidate.into_iter())
    }

    #[test]
    fn candidate_includes_unlisted_runs_of_its_profile() {
        assert_eq!(list_candidate_ids(&build_history(&[("a", "old"), ("b", "new"), ("c", "new")])), ["b", "c"]);
    }

    #[test]
    fn shared_profile_contributes_only_listed_runs() {
        assert_eq!(list_candidate_ids(&build_history(&[("a", "old"), ("b", "old"), ("c", "old")])), ["b"]);
    }
}
