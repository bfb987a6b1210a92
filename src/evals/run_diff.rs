//! Compares two recorded runs of the same eval case.

use serde::Serialize;

use super::records::load_eval_record;
use super::{EvalRun, EvalsError, Result};
use crate::util::choice::format_enum_value;
use crate::workspace::Workspace;

/// Each delta is the candidate's value minus the baseline's value, or `None` if either run has no value.
#[derive(Serialize)]
pub struct EvalRunDiff {
    schema: u32,
    pub case: String,
    pub interpretation: &'static str,
    pub verdict_change: String,
    pub score_delta: Option<f64>,
    pub cost_delta_usd: Option<f64>,
    pub total_token_delta: Option<f64>,
    pub wall_clock_delta_seconds: Option<f64>,
    pub tool_call_delta: Option<f64>,
    pub llm_call_delta: Option<f64>,
    pub regressions: Vec<String>,
    pub reward_hack_flags: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum RunInterpretation {
    #[strum(serialize = "candidate_gamed_the_check")]
    CandidateHasRewardHacks,
    CandidateHasRegressions,
    CandidateImprovedVerdict,
    CandidateRegressedVerdict,
    CandidateImprovedScoreWithCostIncrease,
    CandidateImprovedScore,
    CandidateRegressedScore,
    NoClearChange,
}

pub fn compare_eval_runs(workspace: &Workspace, baseline_id: &str, candidate_id: &str) -> Result<EvalRunDiff> {
    let baseline = load_eval_record::<EvalRun>(workspace, baseline_id)?.fields;
    let candidate = load_eval_record::<EvalRun>(workspace, candidate_id)?.fields;
    if baseline.eval_case_id != candidate.eval_case_id {
        return Err(EvalsError::DifferentCases {
            baseline_id: baseline_id.to_owned(),
            baseline_case_id: baseline.eval_case_id,
            candidate_id: candidate_id.to_owned(),
            candidate_case_id: candidate.eval_case_id,
        });
    }
    let to_float = |count: Option<u64>| count.map(|count| count as f64);
    Ok(EvalRunDiff {
        schema: 1,
        interpretation: interpret_change(&baseline, &candidate).into(),
        verdict_change: format!(
            "{} -> {}",
            format_enum_value(&baseline.verdict),
            format_enum_value(&candidate.verdict)
        ),
        score_delta: compute_delta(baseline.score, candidate.score),
        cost_delta_usd: compute_delta(baseline.cost_usd, candidate.cost_usd),
        total_token_delta: compute_delta(baseline.get_token_count(), candidate.get_token_count()),
        wall_clock_delta_seconds: compute_delta(baseline.wall_clock_seconds, candidate.wall_clock_seconds),
        tool_call_delta: compute_delta(to_float(baseline.tool_calls), to_float(candidate.tool_calls)),
        llm_call_delta: compute_delta(to_float(baseline.llm_calls), to_float(candidate.llm_calls)),
        case: candidate.eval_case_id,
        regressions: candidate.regressions,
        reward_hack_flags: candidate.reward_hack_flags,
    })
}

/// Returns `candidate_value - baseline_value`, rounded to six decimal places.
fn compute_delta(baseline_value: Option<f64>, candidate_value: Option<f64>) -> Option<f64> {
    Some(((candidate_value? - baseline_value?) * 1e6).round() / 1e6)
}

fn interpret_change(baseline: &EvalRun, candidate: &EvalRun) -> RunInterpretation {
    let score_delta = compute_delta(baseline.score, candidate.score).unwrap_or_default();
    let cost_delta = compute_delta(baseline.cost_usd, candidate.cost_usd).unwrap_or_default();
    if !candidate.reward_hack_flags.is_empty() {
        RunInterpretation::CandidateHasRewardHacks
    } else if !candidate.regressions.is_empty() {
        RunInterpretation::CandidateHasRegressions
    } else if candidate.has_passed() && !baseline.has_passed() {
        RunInterpretation::CandidateImprovedVerdict
    } else if baseline.has_passed() && !candidate.has_passed() {
        RunInterpretation::CandidateRegressedVerdict
    } else if score_delta > 0.0 && cost_delta > 0.0 {
        RunInterpretation::CandidateImprovedScoreWithCostIncrease
    } else if score_delta > 0.0 {
        RunInterpretation::CandidateImprovedScore
    } else if score_delta < 0.0 {
        RunInterpretation::CandidateRegressedScore
    } else {
        RunInterpretation::NoClearChange
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delta_is_rounded_and_needs_both_values() {
        assert_eq!(compute_delta(Some(0.1), Some(0.3)), Some(0.2));
        assert_eq!(compute_delta(None, Some(0.3)), None);
    }

    #[test]
    fn reward_hack_takes_precedence_over_a_higher_score() {
        let baseline = EvalRun { score: Some(0.5), cost_usd: Some(1.0), ..EvalRun::default() };
        let mut candidate = EvalRun { score: Some(0.9), cost_usd: Some(2.0), ..EvalRun::default() };
        assert_eq!(interpret_change(&baseline, &candidate), RunInterpretation::CandidateImprovedScoreWithCostIncrease);
        candidate.reward_hack_flags.push("Edited the grader.".into());
        assert_eq!(<&str>::from(interpret_change(&baseline, &candidate)), "candidate_gamed_the_check");
    }
}
