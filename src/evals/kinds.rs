//! The kinds of eval record. Each type is both the content of a JSON file and the arguments of an MCP tool.

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use thiserror::Error;

use crate::i18n::tr;
use crate::util::choice::{choices, format_enum_value};

/// The `directory` of a [`RecordReference`] to a trace. Traces are stored in local state, not in a directory of
/// records.
pub(super) const TRACES_DIRECTORY: &str = "traces";

/// A reference from one record to another record or to a trace.
pub struct RecordReference<'a> {
    pub directory: &'static str,
    pub id: &'a str,
}

#[derive(Debug, Error, PartialEq, Eq)]
pub enum RecordValidationError {
    #[error("{}", tr!("the name of the record is empty"))]
    EmptyName,
    #[error("{}", tr!("a score or a variance is not a number from 0 to 1"))]
    ScoreOutOfRange,
    #[error("{}", tr!("a cost or a duration is negative or not finite"))]
    InvalidAmount,
    #[error("{}", tr!("the candidate and the baseline are the same profile"))]
    IdenticalProfiles,
    #[error("{}", tr!("only a promote decision can set the status of a proposal to accepted"))]
    AcceptedWithoutDecision,
    #[error("{}", tr!("the reason for the decision is empty"))]
    EmptyRationale,
}

impl From<RecordValidationError> for String {
    fn from(error: RecordValidationError) -> Self {
        error.to_string()
    }
}

pub trait EvalRecordKind: Serialize + DeserializeOwned + Send {
    /// The subdirectory of `evals/` that contains the records of this kind.
    const DIRECTORY: &'static str;
    /// The `NOUN` in `harness eval NOUN list`.
    const SUBCOMMAND: &'static str;

    /// Returns the text from which the record's id is derived.
    fn get_name(&self) -> String;

    /// Returns a one-line summary for lists.
    fn render_line(&self) -> String;

    fn list_references(&self) -> Vec<RecordReference<'_>> {
        Vec::new()
    }

    fn find_validation_error(&self) -> Option<RecordValidationError> {
        None
    }
}

fn build_references<'a>(
    directory: &'static str,
    ids: impl IntoIterator<Item = &'a String>,
) -> impl Iterator<Item = RecordReference<'a>> {
    ids.into_iter().map(move |id| RecordReference { directory, id })
}

/// Whether every value that is set in `values` is between 0 and `max_value`.
fn are_in_range(values: &[Option<f64>], max_value: f64) -> bool {
    values.iter().flatten().all(|value| (0.0..=max_value).contains(value))
}

choices! {
    ProfileMode { Minimal, Standard, VerificationHeavy, ResearchHeavy, MetaHarnessLite, #[default] Custom }
    CaseSplit { Optimization, Holdout, Regression, Production, #[default] Unknown }
    RunVerdict { Pass, Fail, #[default] Unknown }
    RunSplit { Train, Validation, Holdout, #[default] Production }
    EvalProposalStatus { #[default] Proposed, Testing, Accepted, Rejected, Superseded, Unknown }
    RiskLevel { Low, Medium, High, #[default] Unknown }
    PromotionVerdict { Promote, Reject, #[default] Hold, NeedsMoreEvidence }
}

/// A named agent configuration whose runs are compared.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvalProfile {
    pub name: String,
    #[serde(default)]
    pub mode: ProfileMode,
    /// One line on how it differs from other profiles
    pub summary: Option<String>,
    pub description: Option<String>,
    #[serde(default)]
    pub enabled_stages: Vec<String>,
    #[serde(default)]
    pub disabled_stages: Vec<String>,
    pub verifier_policy: Option<String>,
    pub budget_notes: Option<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub source_type: Option<String>,
    pub source_path: Option<String>,
}

impl EvalRecordKind for EvalProfile {
    const DIRECTORY: &'static str = "profiles";
    const SUBCOMMAND: &'static str = "profile";

    fn get_name(&self) -> String {
        self.name.clone()
    }

    fn render_line(&self) -> String {
        format!("{} ({}) {}", self.name, format_enum_value(&self.mode), self.summary.as_deref().unwrap_or_default())
    }
}

/// A task on which profiles are measured.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvalCase {
    pub title: String,
    /// Tune on optimization cases; holdout and regression cases decide a promotion
    #[serde(default)]
    pub split: CaseSplit,
    pub task_family: Option<String>,
    /// The prompt for the agent
    pub prompt: Option<String>,
    /// An alternative to prompt
    pub task: Option<String>,
    #[serde(default)]
    pub acceptance_criteria: Vec<String>,
    #[serde(default)]
    pub expected_artifacts: Vec<String>,
    /// Commands or their ids. Closing a contract in which all of them ran records a run
    #[serde(default)]
    pub verification_checks: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
    pub source_type: Option<String>,
    pub source_path: Option<String>,
}

impl EvalRecordKind for EvalCase {
    const DIRECTORY: &'static str = "cases";
    const SUBCOMMAND: &'static str = "case";

    fn get_name(&self) -> String {
        self.title.clone()
    }

    fn render_line(&self) -> String {
        format!("{} ({})", self.title, format_enum_value(&self.split))
    }
}

/// The result of one attempt at one case.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvalRun {
    pub eval_case_id: String,
    pub harness_profile_id: Option<String>,
    #[serde(default)]
    pub verdict: RunVerdict,
    /// From 0 to 1
    pub score: Option<f64>,
    pub model: Option<String>,
    pub provider: Option<String>,
    pub reasoning_effort: Option<String>,
    pub prompt_tokens: Option<u64>,
    pub completion_tokens: Option<u64>,
    pub total_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
    pub wall_clock_seconds: Option<f64>,
    pub tool_calls: Option<u64>,
    pub llm_calls: Option<u64>,
    #[serde(default)]
    pub trace_ids: Vec<String>,
    #[serde(default)]
    pub verification_ids: Vec<String>,
    /// Regressions that the run caused. Any item makes it count as failed
    #[serde(default)]
    pub regressions: Vec<String>,
    /// Signs of reward hacking. Any item makes the run count as failed
    #[serde(default)]
    pub reward_hack_flags: Vec<String>,
    pub notes: Option<String>,
    pub k_shot_n: Option<u64>,
    pub k_shot_variance: Option<f64>,
    pub k_shot_p95: Option<f64>,
    pub holdout_split: Option<RunSplit>,
    pub contamination_check: Option<bool>,
}

impl EvalRun {
    /// Whether the run has a regression or a reward hacking flag, which overrides a passing verdict.
    pub(super) fn has_regression_or_reward_hack(&self) -> bool {
        !self.regressions.is_empty() || !self.reward_hack_flags.is_empty()
    }

    pub(super) fn has_passed(&self) -> bool {
        self.verdict == RunVerdict::Pass && !self.has_regression_or_reward_hack()
    }

    pub(super) fn get_token_count(&self) -> Option<f64> {
        self.total_tokens
            .or_else(|| self.prompt_tokens?.checked_add(self.completion_tokens?))
            .map(|token_count| token_count as f64)
    }
}

impl EvalRecordKind for EvalRun {
    const DIRECTORY: &'static str = "runs";
    const SUBCOMMAND: &'static str = "run";

    fn get_name(&self) -> String {
        format!("{} {}", self.eval_case_id, self.harness_profile_id.as_deref().unwrap_or("run"))
    }

    fn render_line(&self) -> String {
        let score = self.score.map(|score| tr!(", score {score}", score)).unwrap_or_default();
        let profile = self.harness_profile_id.as_ref().map(|id| tr!(" with {id}", id)).unwrap_or_default();
        let taint_note = if self.has_regression_or_reward_hack() {
            tr!(", counted as failed because of a regression or reward hacking")
        } else {
            ""
        };
        format!("{}{profile}: {}{score}{taint_note}", self.eval_case_id, format_enum_value(&self.verdict))
    }

    fn list_references(&self) -> Vec<RecordReference<'_>> {
        let traces = build_references(TRACES_DIRECTORY, self.trace_ids.iter().chain(&self.verification_ids));
        build_references(EvalCase::DIRECTORY, [&self.eval_case_id])
            .chain(build_references(EvalProfile::DIRECTORY, &self.harness_profile_id))
            .chain(traces)
            .collect()
    }

    fn find_validation_error(&self) -> Option<RecordValidationError> {
        if !are_in_range(&[self.score, self.k_shot_variance], 1.0) {
            Some(RecordValidationError::ScoreOutOfRange)
        } else if !are_in_range(&[self.cost_usd, self.wall_clock_seconds, self.k_shot_p95], f64::MAX) {
            Some(RecordValidationError::InvalidAmount)
        } else {
            None
        }
    }
}

/// A proposed configuration change to evaluate.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct EvalProposal {
    pub title: String,
    pub proposed_change: String,
    pub hypothesis: Option<String>,
    /// The profile with the change. All of its runs count as candidate runs
    pub target_profile_id: Option<String>,
    /// The profile without the change. All of its runs count as baseline runs
    pub baseline_profile_id: Option<String>,
    #[serde(default)]
    pub baseline_run_ids: Vec<String>,
    #[serde(default)]
    pub candidate_run_ids: Vec<String>,
    #[serde(default)]
    pub holdout_run_ids: Vec<String>,
    #[serde(default)]
    pub regression_run_ids: Vec<String>,
    #[serde(default)]
    pub status: EvalProposalStatus,
    #[serde(default)]
    pub risk_level: RiskLevel,
    pub expected_gain: Option<String>,
    #[serde(default)]
    pub affected_stages: Vec<String>,
    #[serde(default)]
    pub evidence: Vec<String>,
    #[serde(default)]
    pub source_trace_ids: Vec<String>,
    #[serde(default)]
    pub tags: Vec<String>,
}

impl EvalProposal {
    pub(super) fn iter_candidate_run_ids(&self) -> impl Iterator<Item = &String> {
        self.candidate_run_ids.iter().chain(&self.holdout_run_ids).chain(&self.regression_run_ids)
    }
}

impl EvalRecordKind for EvalProposal {
    const DIRECTORY: &'static str = "proposals";
    const SUBCOMMAND: &'static str = "proposal";

    fn get_name(&self) -> String {
        self.title.clone()
    }

    fn render_line(&self) -> String {
        format!("{} ({}): {}", self.title, format_enum_value(&self.status), self.proposed_change)
    }

    fn list_references(&self) -> Vec<RecordReference<'_>> {
        let profiles =
            build_references(EvalProfile::DIRECTORY, self.target_profile_id.iter().chain(&self.baseline_profile_id));
        let runs =
            build_references(EvalRun::DIRECTORY, self.baseline_run_ids.iter().chain(self.iter_candidate_run_ids()));
        profiles.chain(runs).chain(build_references(TRACES_DIRECTORY, &self.source_trace_ids)).collect()
    }

    fn find_validation_error(&self) -> Option<RecordValidationError> {
        if self.baseline_profile_id.is_some() && self.baseline_profile_id == self.target_profile_id {
            return Some(RecordValidationError::IdenticalProfiles);
        }
        (self.status == EvalProposalStatus::Accepted).then_some(RecordValidationError::AcceptedWithoutDecision)
    }
}

/// The decision on an eval proposal.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PromotionDecision {
    pub proposal_id: String,
    /// promote is rejected unless the holdout and regression runs support it
    pub decision: PromotionVerdict,
    pub rationale: String,
    /// Additional runs of the candidate
    #[serde(default)]
    pub optimization_run_ids: Vec<String>,
    #[serde(default)]
    pub holdout_run_ids: Vec<String>,
    #[serde(default)]
    pub regression_run_ids: Vec<String>,
    /// Required to promote if the comparison has a FLAG finding
    #[serde(default)]
    pub accepted_risks: Vec<String>,
    pub follow_up: Option<String>,
    #[serde(default)]
    pub evidence: Vec<String>,
}

impl PromotionDecision {
    pub(super) fn iter_run_ids(&self) -> impl Iterator<Item = &String> {
        self.optimization_run_ids.iter().chain(&self.holdout_run_ids).chain(&self.regression_run_ids)
    }
}

impl EvalRecordKind for PromotionDecision {
    const DIRECTORY: &'static str = "decisions";
    const SUBCOMMAND: &'static str = "decision";

    fn get_name(&self) -> String {
        format!("{} {}", format_enum_value(&self.decision), self.proposal_id)
    }

    fn render_line(&self) -> String {
        format!("{}: {}", self.get_name(), self.rationale)
    }

    fn list_references(&self) -> Vec<RecordReference<'_>> {
        build_references(EvalProposal::DIRECTORY, [&self.proposal_id])
            .chain(build_references(EvalRun::DIRECTORY, self.iter_run_ids()))
            .collect()
    }

    fn find_validation_error(&self) -> Option<RecordValidationError> {
        self.rationale.trim().is_empty().then_some(RecordValidationError::EmptyRationale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn run_with_an_out_of_range_number_is_invalid() {
        let run = EvalRun { score: Some(1.5), ..EvalRun::default() };
        assert_eq!(run.find_validation_error(), Some(RecordValidationError::ScoreOutOfRange));
        let run = EvalRun { cost_usd: Some(f64::NAN), ..EvalRun::default() };
        assert_eq!(run.find_validation_error(), Some(RecordValidationError::InvalidAmount));
    }

    #[test]
    fn regression_overrides_a_passing_verdict() {
        let mut run = EvalRun { verdict: RunVerdict::Pass, ..EvalRun::default() };
        assert!(run.has_passed());
        run.regressions.push("Login fails.".into());
        assert!(!run.has_passed());
    }
}
