//! The early exit of a phase.

use super::error::RunnerError;
use crate::state::JobStatus;

/// The reason that a run ends before its contract is closed.
pub enum HaltReason {
    /// The job is stored with `status`, and `message` names the cause and the next step.
    Status {
        status: JobStatus,
        message: String,
    },
    /// The base branch changed the job's requirements or already contains its work, so the job must be reloaded.
    Restart,
    Error(RunnerError),
}

impl<E: Into<RunnerError>> From<E> for HaltReason {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

pub type PhaseResult<T = ()> = Result<T, HaltReason>;

/// Halts the job until a user resolves the problem that `message` describes.
pub fn halt_for_user<T>(message: String) -> PhaseResult<T> {
    Err(HaltReason::Status { status: JobStatus::Waiting, message })
}

/// Halts a job that has no failure, but that this run cannot advance.
pub fn halt_as_ready<T>(message: String) -> PhaseResult<T> {
    Err(HaltReason::Status { status: JobStatus::Ready, message })
}
