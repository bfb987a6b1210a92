//! Retries read-only turns after transient errors.

use std::time::{Duration, Instant};

use super::{AgentDriver, AgentError, AgentEvent, AgentListener, AgentResponse, AgentTurn, Result, TurnMode};
use crate::util::retry::{AttemptError, retry_with_backoff};

const CANCELLATION_POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Runs `turn`, and retries it up to `max_retry_count` times after a transient error.
///
/// A [`TurnMode::Exec`] turn is never retried, because the failed attempt may have edited files.
pub fn run_with_retries(
    driver: &dyn AgentDriver,
    turn: &AgentTurn<'_>,
    max_retry_count: u32,
    listener: &dyn AgentListener,
) -> Result<AgentResponse> {
    let classify_error = |error: AgentError| {
        if error.is_transient() && turn.mode != TurnMode::Exec {
            AttemptError::from_transient(error)
        } else {
            AttemptError::Permanent(error)
        }
    };
    retry_with_backoff(
        driver.get_retry_policy(max_retry_count),
        |_| driver.run_turn(turn, listener).map_err(classify_error),
        |error, delay| {
            listener.handle_event(AgentEvent::Retrying(error.to_string()));
            sleep_unless_cancelled(delay, listener)
        },
    )
}

fn sleep_unless_cancelled(delay: Duration, listener: &dyn AgentListener) -> Result<()> {
    let deadline = Instant::now() + delay;
    while !listener.should_cancel() {
        let remaining_time = deadline.saturating_duration_since(Instant::now());
        if remaining_time.is_zero() {
            return Ok(());
        }
        std::thread::sleep(remaining_time.min(CANCELLATION_POLL_INTERVAL));
    }
    Err(AgentError::Cancelled)
}
