//! The options that are converted to requests of the `evals` module.

use crate::cli::choice_parser::build_choice_parser;
use crate::evals::{
    CaseSplit, EvalCase, EvalProfile, EvalProposal, EvalRun, ProfileMode, PromotionDecision, PromotionVerdict,
    RiskLevel, RunSplit, RunVerdict,
};
use crate::util::choice::Choice;

#[derive(clap::Args)]
pub struct EvalProfileArgs {
    /// The name of the profile
    name: String,
    /// The kind of agent configuration
    #[arg(long, value_parser = build_choice_parser::<ProfileMode>(), default_value = ProfileMode::default().get_choice_name())]
    mode: ProfileMode,
    /// A one-line summary of how this profile differs from others
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// A full description of the profile
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// A stage that the profile enables; repeatable
    #[arg(long = "enable", value_name = "STAGE")]
    enabled_stages: Vec<String>,
    /// A stage that the profile disables; repeatable
    #[arg(long = "disable", value_name = "STAGE")]
    disabled_stages: Vec<String>,
    /// How the profile verifies work
    #[arg(long, value_name = "TEXT")]
    verifier_policy: Option<String>,
    /// The profile's limits on tokens, time or cost
    #[arg(long, value_name = "TEXT")]
    budget_notes: Option<String>,
    /// A tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The kind of source that the record came from
    #[arg(long, hide = true)]
    source_type: Option<String>,
    /// The path of the source that the record came from
    #[arg(long, hide = true)]
    source_path: Option<String>,
}

impl From<EvalProfileArgs> for EvalProfile {
    fn from(args: EvalProfileArgs) -> Self {
        Self {
            name: args.name,
            mode: args.mode,
            summary: args.summary,
            description: args.description,
            enabled_stages: args.enabled_stages,
            disabled_stages: args.disabled_stages,
            verifier_policy: args.verifier_policy,
            budget_notes: args.budget_notes,
            tags: args.tags,
            source_type: args.source_type,
            source_path: args.source_path,
        }
    }
}

#[derive(clap::Args)]
pub struct EvalCaseArgs {
    /// A one-line title
    title: String,
    /// The case's split. Optimization cases are for tuning; holdout and regression cases decide a promotion
    #[arg(long, value_parser = build_choice_parser::<CaseSplit>(), default_value = CaseSplit::default().get_choice_name(), ignore_case = true)]
    split: CaseSplit,
    /// The category of the task
    #[arg(long = "family", value_name = "TEXT")]
    task_family: Option<String>,
    /// The prompt that the agent receives
    #[arg(long, value_name = "TEXT")]
    prompt: Option<String>,
    /// An acceptance criterion; repeatable
    #[arg(long = "criterion", value_name = "TEXT")]
    acceptance_criteria: Vec<String>,
    /// A file that the agent must produce; repeatable
    #[arg(long = "artifact", value_name = "PATH")]
    expected_artifacts: Vec<String>,
    /// A command or its id; repeatable. Closing a contract that ran all of these commands records a run
    #[arg(long = "check", value_name = "COMMAND")]
    verification_checks: Vec<String>,
    /// A tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// The kind of source that the record came from
    #[arg(long, hide = true)]
    source_type: Option<String>,
    /// The path of the source that the record came from
    #[arg(long, hide = true)]
    source_path: Option<String>,
}

impl From<EvalCaseArgs> for EvalCase {
    fn from(args: EvalCaseArgs) -> Self {
        Self {
            title: args.title,
            split: args.split,
            task_family: args.task_family,
            prompt: args.prompt,
            task: Default::default(),
            acceptance_criteria: args.acceptance_criteria,
            expected_artifacts: args.expected_artifacts,
            verification_checks: args.verification_checks,
            tags: args.tags,
            source_type: args.source_type,
            source_path: args.source_path,
        }
    }
}

#[derive(clap::Args)]
pub struct EvalRunArgs {
    /// The id of the case
    #[arg(value_name = "CASE")]
    eval_case_id: String,
    /// The id of the profile that the run used
    #[arg(long = "profile", value_name = "ID")]
    harness_profile_id: Option<String>,
    /// The result of the run
    #[arg(long, value_parser = build_choice_parser::<RunVerdict>(), default_value = RunVerdict::default().get_choice_name(), ignore_case = true)]
    verdict: RunVerdict,
    /// The score, from 0 to 1
    #[arg(long)]
    score: Option<f64>,
    /// The name of the model
    #[arg(long)]
    model: Option<String>,
    /// The provider of the model
    #[arg(long)]
    provider: Option<String>,
    /// The model's reasoning effort setting
    #[arg(long, value_name = "TEXT")]
    reasoning_effort: Option<String>,
    /// The number of input tokens
    #[arg(long, value_name = "N")]
    prompt_tokens: Option<u64>,
    /// The number of output tokens
    #[arg(long, value_name = "N")]
    completion_tokens: Option<u64>,
    /// The total number of tokens
    #[arg(long = "tokens", value_name = "N")]
    total_tokens: Option<u64>,
    /// The cost in US dollars
    #[arg(long, value_name = "USD")]
    cost_usd: Option<f64>,
    /// The duration in seconds
    #[arg(long = "seconds", value_name = "N")]
    wall_clock_seconds: Option<f64>,
    /// The number of tool calls
    #[arg(long, value_name = "N")]
    tool_calls: Option<u64>,
    /// The number of model calls
    #[arg(long, value_name = "N")]
    llm_calls: Option<u64>,
    /// The id of a related trace; repeatable
    #[arg(long = "trace", value_name = "ID")]
    trace_ids: Vec<String>,
    /// The id of a related verification; repeatable
    #[arg(long = "verification", hide = true)]
    verification_ids: Vec<String>,
    /// A regression that the run caused; repeatable. The run then counts as failed
    #[arg(long = "regression", value_name = "TEXT")]
    regressions: Vec<String>,
    /// Evidence of reward hacking; repeatable. The run then counts as failed
    #[arg(long = "reward-hack", value_name = "TEXT")]
    reward_hack_flags: Vec<String>,
    /// Notes on the run
    #[arg(long, value_name = "TEXT")]
    notes: Option<String>,
    /// The number of repeated trials
    #[arg(long, hide = true)]
    k_shot_n: Option<u64>,
    /// The variance across the repeated trials
    #[arg(long, hide = true)]
    k_shot_variance: Option<f64>,
    /// The 95th percentile across the repeated trials
    #[arg(long, hide = true)]
    k_shot_p95: Option<f64>,
    /// The split that the run belongs to
    #[arg(long, value_parser = build_choice_parser::<RunSplit>(), hide = true)]
    holdout_split: Option<RunSplit>,
    /// Whether the case was checked for contamination
    #[arg(long, hide = true)]
    contamination_check: Option<bool>,
}

impl From<EvalRunArgs> for EvalRun {
    fn from(args: EvalRunArgs) -> Self {
        Self {
            eval_case_id: args.eval_case_id,
            harness_profile_id: args.harness_profile_id,
            verdict: args.verdict,
            score: args.score,
            model: args.model,
            provider: args.provider,
            reasoning_effort: args.reasoning_effort,
            prompt_tokens: args.prompt_tokens,
            completion_tokens: args.completion_tokens,
            total_tokens: args.total_tokens,
            cost_usd: args.cost_usd,
            wall_clock_seconds: args.wall_clock_seconds,
            tool_calls: args.tool_calls,
            llm_calls: args.llm_calls,
            trace_ids: args.trace_ids,
            verification_ids: args.verification_ids,
            regressions: args.regressions,
            reward_hack_flags: args.reward_hack_flags,
            notes: args.notes,
            k_shot_n: args.k_shot_n,
            k_shot_variance: args.k_shot_variance,
            k_shot_p95: args.k_shot_p95,
            holdout_split: args.holdout_split,
            contamination_check: args.contamination_check,
        }
    }
}

#[derive(clap::Args)]
pub struct EvalProposalArgs {
    /// A one-line title
    title: String,
    /// A description of the proposed change
    #[arg(long = "change", value_name = "TEXT")]
    proposed_change: String,
    /// The reason to expect an improvement
    #[arg(long, value_name = "TEXT")]
    hypothesis: Option<String>,
    /// The profile with the change. All of its runs count as candidate runs
    #[arg(long = "candidate", value_name = "PROFILE")]
    target_profile_id: Option<String>,
    /// The profile without the change. All of its runs count as baseline runs
    #[arg(long = "baseline", value_name = "PROFILE")]
    baseline_profile_id: Option<String>,
    /// The id of a baseline run; repeatable
    #[arg(long = "baseline-run", value_name = "RUN")]
    baseline_run_ids: Vec<String>,
    /// The id of a candidate run; repeatable
    #[arg(long = "candidate-run", value_name = "RUN")]
    candidate_run_ids: Vec<String>,
    /// The risk of the change
    #[arg(long = "risk", value_parser = build_choice_parser::<RiskLevel>(), default_value = RiskLevel::default().get_choice_name())]
    risk_level: RiskLevel,
    /// The expected improvement
    #[arg(long, value_name = "TEXT")]
    expected_gain: Option<String>,
    /// A stage that the change affects; repeatable
    #[arg(long = "stage", value_name = "STAGE")]
    affected_stages: Vec<String>,
    /// Supporting evidence; repeatable
    #[arg(long, value_name = "TEXT")]
    evidence: Vec<String>,
    /// The id of a related trace; repeatable
    #[arg(long = "trace", value_name = "ID")]
    source_trace_ids: Vec<String>,
    /// A tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
}

impl From<EvalProposalArgs> for EvalProposal {
    fn from(args: EvalProposalArgs) -> Self {
        Self {
            title: args.title,
            proposed_change: args.proposed_change,
            hypothesis: args.hypothesis,
            target_profile_id: args.target_profile_id,
            baseline_profile_id: args.baseline_profile_id,
            baseline_run_ids: args.baseline_run_ids,
            candidate_run_ids: args.candidate_run_ids,
            holdout_run_ids: Default::default(),
            regression_run_ids: Default::default(),
            status: Default::default(),
            risk_level: args.risk_level,
            expected_gain: args.expected_gain,
            affected_stages: args.affected_stages,
            evidence: args.evidence,
            source_trace_ids: args.source_trace_ids,
            tags: args.tags,
        }
    }
}

#[derive(clap::Args)]
pub struct PromotionDecisionArgs {
    /// The id of the proposal
    #[arg(value_name = "PROPOSAL")]
    proposal_id: String,
    /// The decision. promote requires holdout and regression runs that support it
    #[arg(value_parser = build_choice_parser::<PromotionVerdict>(), ignore_case = true)]
    decision: PromotionVerdict,
    /// The reason for the decision
    #[arg(long = "why", value_name = "TEXT")]
    rationale: String,
    /// The id of an additional candidate run; repeatable
    #[arg(long = "run", value_name = "RUN")]
    optimization_run_ids: Vec<String>,
    /// A risk that you accept; repeatable. Required to promote if the comparison reports FLAG
    #[arg(long = "accept-risk", value_name = "TEXT")]
    accepted_risks: Vec<String>,
    /// The work that should follow the decision
    #[arg(long, value_name = "TEXT")]
    follow_up: Option<String>,
    /// Supporting evidence; repeatable
    #[arg(long, value_name = "TEXT")]
    evidence: Vec<String>,
}

impl From<PromotionDecisionArgs> for PromotionDecision {
    fn from(args: PromotionDecisionArgs) -> Self {
        Self {
            proposal_id: args.proposal_id,
            decision: args.decision,
            rationale: args.rationale,
            optimization_run_ids: args.optimization_run_ids,
            holdout_run_ids: Default::default(),
            regression_run_ids: Default::default(),
            accepted_risks: args.accepted_risks,
            follow_up: args.follow_up,
            evidence: args.evidence,
        }
    }
}
