//! Retries an operation with exponential backoff.

use std::time::Duration;

/// The upper bound of a computed delay. It does not apply to an explicit `retry_after`.
const MAX_BACKOFF_DELAY: Duration = Duration::from_secs(32);

#[derive(Clone, Copy, Debug)]
pub struct RetryPolicy {
    /// The maximum number of attempts after the first one.
    pub max_retry_count: u32,
    /// The delay before the first retry.
    pub initial_delay: Duration,
    /// The factor by which the delay grows after each retry.
    pub delay_multiplier: u32,
}

impl RetryPolicy {
    fn compute_delay(self, retry_count: u32) -> Duration {
        self.initial_delay.saturating_mul(self.delay_multiplier.saturating_pow(retry_count)).min(MAX_BACKOFF_DELAY)
    }
}

/// The error of one attempt, classified by whether a retry can succeed.
#[derive(Debug)]
pub enum AttemptError<E> {
    Permanent(E),
    /// `retry_after`, if set, replaces the delay that the policy computes.
    Transient {
        error: E,
        retry_after: Option<Duration>,
    },
}

impl<E> AttemptError<E> {
    pub fn from_transient(error: E) -> Self {
        Self::Transient { error, retry_after: None }
    }
}

/// Calls `run_attempt` until it succeeds, fails permanently or exceeds `policy.max_retry_count`.
///
/// `run_attempt` receives the number of attempts that preceded it. Before each retry, `wait_before_retry` receives the
/// transient error and the delay. It must sleep for that delay, or return an error to stop retrying.
pub fn retry_with_backoff<T, E>(
    policy: RetryPolicy,
    mut run_attempt: impl FnMut(u32) -> Result<T, AttemptError<E>>,
    mut wait_before_retry: impl FnMut(E, Duration) -> Result<(), E>,
) -> Result<T, E> {
    let mut retry_count = 0;
    loop {
        match run_attempt(retry_count) {
            Ok(value) => return Ok(value),
            Err(AttemptError::Transient { error, retry_after }) if retry_count < policy.max_retry_count => {
                wait_before_retry(error, retry_after.unwrap_or_else(|| policy.compute_delay(retry_count)))?;
            }
            Err(AttemptError::Transient { error, .. } | AttemptError::Permanent(error)) => return Err(error),
        }
        retry_count += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const POLICY: RetryPolicy =
        RetryPolicy { max_retry_count: 5, initial_delay: Duration::from_secs(1), delay_multiplier: 3 };

    /// Returns the result and each delay in seconds, without sleeping.
    fn record_delays(run_attempt: impl FnMut(u32) -> Result<u32, AttemptError<u32>>) -> (Result<u32, u32>, Vec<u64>) {
        let mut delays = Vec::new();
        let result = retry_with_backoff(POLICY, run_attempt, |_, delay| {
            delays.push(delay.as_secs());
            Ok(())
        });
        (result, delays)
    }

    #[test]
    fn delay_grows_up_to_maximum_and_last_error_is_returned() {
        let outcome = record_delays(|retry_count| Err(AttemptError::from_transient(retry_count)));
        assert_eq!(outcome, (Err(5), vec![1, 3, 9, 27, 32]));
    }

    #[test]
    fn permanent_error_is_not_retried() {
        assert_eq!(record_delays(|_| Err(AttemptError::Permanent(7))), (Err(7), vec![]));
    }

    #[test]
    fn retry_after_overrides_computed_delay() {
        let outcome = record_delays(|retry_count| match retry_count {
            0 => Err(AttemptError::Transient { error: 0, retry_after: Some(Duration::from_secs(45)) }),
            _ => Ok(retry_count),
        });
        assert_eq!(outcome, (Ok(1), vec![45]));
    }

    #[test]
    fn wait_error_stops_retrying() {
        let result: Result<(), _> =
            retry_with_backoff(POLICY, |_| Err(AttemptError::from_transient("busy")), |_, _| Err("cancelled"));
        assert_eq!(result, Err("cancelled"));
    }
}
