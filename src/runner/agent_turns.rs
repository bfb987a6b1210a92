//! Runs agent turns with budgets, retries and rate limit pauses.

use std::cell::Cell;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;

use super::event_log::EventLog;
use super::halt::{HaltReason, PhaseResult};
use super::job_branch::commit_worktree;
use super::job_context::JobContext;
use super::worktree::Worktree;
use crate::agent::{self, AgentError, AgentEvent, AgentListener, AgentResponse, AgentTurn, CodexBackend, TurnMode};
use crate::config::Contract;
use crate::config::runner::AgentProvider;
use crate::i18n::tr;
use crate::process::{check_interrupt, sleep_unless_interrupted};
use crate::prompts::{expand_prompt, quote_untrusted_text};
use crate::state::{JobStatus, JobUsage, RunnerJob};
use crate::util::retry::{AttemptError, retry_with_backoff};

const MAX_RETRY_COUNT: u32 = 2;
const MIN_RATE_LIMIT_PAUSE: Duration = Duration::from_secs(1);
const RATE_LIMIT_POLL_INTERVAL: Duration = Duration::from_secs(10);

/// Accumulates a turn's usage, and stores each update immediately so that it survives a killed process.
struct UsageTracker<'a> {
    context: &'a JobContext<'a>,
    total_usage: Cell<JobUsage>,
}

impl AgentListener for UsageTracker<'_> {
    fn handle_event(&self, event: AgentEvent) {
        self.context.event_log.log_agent_event(&event);
        if let AgentEvent::Usage(added_usage) = event {
            let JobUsage { tokens, cost_usd } = self.total_usage.get();
            let total_usage = JobUsage {
                tokens: tokens.saturating_add(added_usage.tokens),
                cost_usd: ((cost_usd + added_usage.cost_usd) * 1e6).round() / 1e6,
            };
            self.total_usage.set(total_usage);
            let _ = self.context.write_job(RunnerJob { usage: total_usage, ..self.context.job.clone() });
        }
    }

    fn should_cancel(&self) -> bool {
        check_interrupt().is_err()
            || self.context.settings.max_tokens.is_some_and(|max_tokens| self.total_usage.get().tokens > max_tokens)
    }
}

/// Returns the expanded `template`, followed by the text of `contract`.
pub fn build_contract_prompt(template: &str, contract: &Contract) -> String {
    let contract_text = quote_untrusted_text(&contract.file.text);
    format!("{}\nThe contract, from {}:\n{contract_text}\n", expand_prompt(template), contract.file.path)
}

/// Builds a turn in which the agent cannot edit files.
pub fn build_read_only_turn<'a>(
    prompt: &str,
    working_directory: &'a Path,
    model: Option<&'a str>,
    timeout: Duration,
) -> AgentTurn<'a> {
    AgentTurn { model, ..AgentTurn::new(prompt, working_directory, TurnMode::Review, timeout) }
}

/// Runs a turn that belongs to no job, and therefore has no budget.
pub fn run_standalone_turn(
    provider: AgentProvider,
    turn: &AgentTurn<'_>,
    event_log: &EventLog<'_>,
) -> agent::Result<AgentResponse> {
    let driver = agent::create_driver(provider, CodexBackend::AppServer);
    agent::run_with_retries(&*driver, turn, MAX_RETRY_COUNT, event_log)
}

/// Runs a turn that can edit `worktree`, and commits the edits even if the turn fails.
pub fn run_edit_turn(context: &mut JobContext<'_>, worktree: &Worktree, prompt: &str) -> PhaseResult<AgentResponse> {
    let settings = context.settings;
    let turn = AgentTurn {
        model: settings.model.as_deref(),
        ..AgentTurn::new(prompt, worktree.get_root(), TurnMode::Exec, settings.timeout.0)
    };
    let result = run_budgeted_turn(context, settings.provider, turn);
    commit_worktree(context, worktree)?;
    result
}

/// Runs `turn` within the job's budget, and retries it after a transient error. Each attempt uses a new agent process.
pub fn run_budgeted_turn(
    context: &mut JobContext<'_>,
    provider: AgentProvider,
    mut turn: AgentTurn<'_>,
) -> PhaseResult<AgentResponse> {
    let policy = agent::create_driver(provider, CodexBackend::AppServer).get_retry_policy(MAX_RETRY_COUNT);
    let run_attempt = |retry_count| {
        let result = run_turn_until_not_rate_limited(context, provider, &mut turn).map_err(AttemptError::Permanent)?;
        match result {
            Ok(response) => Ok(response),
            Err(error @ AgentError::Transient(..)) if retry_count < MAX_RETRY_COUNT => {
                context.event_log.log_note(error.to_string());
                Err(AttemptError::from_transient(error.into()))
            }
            Err(error) => Err(AttemptError::Permanent(error.into())),
        }
    };
    retry_with_backoff(policy, run_attempt, |_, delay| Ok(sleep_unless_interrupted(delay)?))
}

/// Runs `turn`, and repeats it after each rate limit resets. The outer error halts the job.
fn run_turn_until_not_rate_limited(
    context: &mut JobContext<'_>,
    provider: AgentProvider,
    turn: &mut AgentTurn<'_>,
) -> PhaseResult<agent::Result<AgentResponse>> {
    let settings = context.settings;
    loop {
        wait_for_rate_limit(context)?;
        let usage = context.job.usage;
        turn.max_cost_usd = settings.max_cost_usd.map(|max_cost| max_cost - usage.cost_usd);
        if turn.max_cost_usd.is_some_and(|remaining_cost| remaining_cost <= 0.0)
            || settings.max_tokens.is_some_and(|max_tokens| usage.tokens >= max_tokens)
        {
            return Err(build_budget_halt(usage));
        }
        let tracker = UsageTracker { context, total_usage: Cell::new(usage) };
        let result = agent::create_driver(provider, CodexBackend::AppServer).run_turn(turn, &tracker);
        context.job.usage = tracker.total_usage.get();
        check_interrupt()?;
        match result {
            Err(AgentError::Cancelled) => return Err(build_budget_halt(context.job.usage)),
            Err(error @ AgentError::RateLimited { until: reset_time, .. }) => {
                context.job.paused_until = Some(match reset_time {
                    Some(reset_time) => reset_time.max(Timestamp::now() + MIN_RATE_LIMIT_PAUSE),
                    None => Timestamp::now() + settings.rate_limit_pause.0,
                });
                context.event_log.log_note(error.to_string());
            }
            result => return Ok(result),
        }
    }
}

fn build_budget_halt(usage: JobUsage) -> HaltReason {
    let tokens = usage.tokens;
    let cost = format!("{:.4}", usage.cost_usd);
    let message = tr!(
        "The job exhausted its budget: it used {tokens} tokens and ${cost}. To continue, run it again with a higher --max-tokens or --max-cost-usd.",
        tokens,
        cost
    );
    HaltReason::Status { status: JobStatus::Stopped, message }
}

fn wait_for_rate_limit(context: &mut JobContext<'_>) -> PhaseResult {
    let Some(resume_time) = context.job.paused_until else { return Ok(()) };
    context.job.status = JobStatus::Paused;
    context.save_job()?;
    context.event_log.log_note(tr!("Paused until {}.", resume_time.strftime("%F %T UTC")));
    // Poll the wall clock, which also advances while the machine is suspended.
    while let Ok(remaining_time) = Duration::try_from(resume_time.duration_since(Timestamp::now())) {
        sleep_unless_interrupted(remaining_time.min(RATE_LIMIT_POLL_INTERVAL))?;
    }
    context.job.status = JobStatus::Running;
    context.job.paused_until = None;
    Ok(context.save_job()?)
}
