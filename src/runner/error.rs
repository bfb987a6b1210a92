//! The errors of the runner, the planner and the daemon.

use std::io;
use std::path::{Path, PathBuf};

use miette::Diagnostic;
use thiserror::Error;

use crate::agent::AgentError;
use crate::ci::GhError;
use crate::config::{ContractStatus, LoadError};
use crate::contracts::ContractsError;
use crate::gate::GateError;
use crate::i18n::tr;
use crate::loopback::ListenError;
use crate::process::ProcessError;
use crate::repo::RepoError;
use crate::spec::SpecError;
use crate::state::StateError;
use crate::workspace::WorkspaceError;

pub type Result<T> = std::result::Result<T, RunnerError>;

#[derive(Debug, Error, Diagnostic)]
pub enum RunnerError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Workspace(#[from] WorkspaceError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Contracts(#[from] ContractsError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Agent(#[from] AgentError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Gh(#[from] GhError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Daemon(#[from] DaemonError),

    #[error("{}", tr!("cannot write {}", path.display()))]
    #[diagnostic(help("{}", tr!("Check that its directory is writable and that the disk is not full.")))]
    Write { path: PathBuf, source: io::Error },
    #[error("{}", tr!("cannot read {}", path.display()))]
    #[diagnostic(help("{}", tr!("Check the path and its permissions.")))]
    Read { path: PathBuf, source: io::Error },

    #[error("{}", tr!("the repository has no default branch to use as the base"))]
    #[diagnostic(help("{}", tr!("Specify the base branch with --base.")))]
    NoDefaultBranch,
    #[error("{}", tr!("{base_ref} has no harness.toml", base_ref))]
    #[diagnostic(help("{}", format_commit_help(base_ref, *is_remote)))]
    ConfigNotOnBase { base_ref: String, is_remote: bool },
    #[error("{}", tr!("Codex reports no cost, so `max_cost_usd` alone cannot limit it"))]
    #[diagnostic(help("{}", tr!("Set `max_tokens` too.")))]
    UnenforceableCostLimit,

    #[error("{}", tr!("the contract `{id}` is not on {base_ref}", id, base_ref))]
    #[diagnostic(help("{}", format_commit_help(base_ref, *is_remote)))]
    ContractNotOnBase { id: String, base_ref: String, is_remote: bool },
    #[error("{}", tr!("the contract `{id}` has the status `{}`", id, status.as_str()))]
    #[diagnostic(help("{}", tr!("Set its status to `planned`, and commit the change.")))]
    ContractNotRunnable { id: String, status: ContractStatus },
    #[error("{}", tr!("the contract `{id}` is already done", id))]
    #[diagnostic(help("{}", tr!("Write a new contract for further work.")))]
    ContractAlreadyDone { id: String },
    #[error("{}", tr!("the `branch` of the contract `{id}` is the base branch", id))]
    #[diagnostic(help("{}", tr!("Remove `branch` from the contract, and commit the change.")))]
    ContractBranchIsBase { id: String },
    #[error("{}", tr!("`{id}` depends on `{dependency}`, which is not done on {base_ref}", id, dependency, base_ref))]
    #[diagnostic(help("{}", tr!("Complete `{dependency}` first. `harness next` lists the contracts that are ready.", dependency)))]
    DependencyNotDone { id: String, dependency: String, base_ref: String },

    #[error("{}", tr!("another process is running the job `{id}`", id))]
    #[diagnostic(help("{}", tr!("Run `harness daemon status` to see the job's status.")))]
    JobLocked { id: String },
    #[error("{}", tr!("the job `{id}` was started with the base branch {base_branch}", id, base_branch))]
    #[diagnostic(help("{}", tr!("Add `--base {base_branch}`.", base_branch)))]
    BaseBranchMismatch { id: String, base_branch: String },
    #[error("{}", tr!("a user closed or merged {url}, and its branch still exists", url))]
    #[diagnostic(help("{}", tr!("Reopen the pull request to continue, or run `git push origin --delete {branch}` to restart the job.", branch)))]
    PullRequestClosed { url: String, branch: String },
    #[error("{}", tr!("{directory} is not on the branch {branch}", directory, branch))]
    #[diagnostic(help("{}", tr!("In that worktree, switch to {branch} or finish the rebase. Then retry.", branch)))]
    WorktreeOnWrongBranch { directory: String, branch: String },
    #[error("{}", tr!("{} is not a registered git worktree", directory.display()))]
    #[diagnostic(help("{}", tr!("Run `git worktree repair` and retry.")))]
    WorktreeNotRegistered { directory: PathBuf },
    #[error(transparent)]
    #[diagnostic(help("{}", tr!("Fix `setup` under [runner] in harness.toml.")))]
    SetupFailed(ScriptFailure),

    #[error("{}", tr!("the goal is empty"))]
    #[diagnostic(help("{}", tr!("Describe the goal in a few sentences.")))]
    EmptyGoal,
    #[error("{}", tr!("the agent's plan is invalid: {}", _0))]
    #[diagnostic(help("{}", tr!("No file was written. Retry with a more detailed goal or a more capable model.")))]
    InvalidPlan(PlanError),
    #[error("{}", tr!("the repository has no spec"))]
    #[diagnostic(help("{}", tr!("Draft one with `harness spec init \"DESCRIPTION\"`, or `harness spec reverse` for existing code.")))]
    MissingSpec,
}

crate::workspace::impl_from_via_variant!(RunnerError::Workspace: RepoError, LoadError, StateError, GateError);

/// A `[runner]` command that did not exit with code 0.
#[derive(Debug, Error)]
#[error("{}", tr!("`{script}` failed: {termination}.\n{output_tail}", script, termination, output_tail))]
pub struct ScriptFailure {
    pub script: String,
    pub termination: crate::process::Termination,
    /// The last lines of the output, redacted.
    pub output_tail: String,
}

#[derive(Debug, Error, PartialEq, Eq)]
pub enum PlanError {
    #[error("{}", tr!("it contains no contract"))]
    Empty,
    #[error("{}", tr!("`{id}` is not a valid contract id", id))]
    InvalidId { id: String },
    #[error("{}", tr!("the contract `{id}` already exists", id))]
    DuplicateId { id: String },
    #[error("{}", tr!("`{id}` has no title or no task", id))]
    IncompleteContract { id: String },
    #[error("{}", tr!("`{id}` depends on `{dependency}`, which does not exist", id, dependency))]
    UnknownDependency { id: String, dependency: String },
    #[error("{}", tr!("`{id}` is part of a dependency cycle", id))]
    DependencyCycle { id: String },
}

#[derive(Debug, Error, Diagnostic)]
pub enum DaemonError {
    #[error("{}", tr!("a daemon is already running in this repository"))]
    #[diagnostic(help("{}", tr!("Run `harness daemon stop` to stop it.")))]
    AlreadyRunning,
    #[error("{}: {}", _0, _0.source)]
    #[diagnostic(help("{}", tr!("Specify another port with --port.")))]
    Listen(ListenError),
    #[error("{}", tr!("cannot start a `harness` child process"))]
    #[diagnostic(help("{}", tr!("Check that the `harness` executable still exists, and retry.")))]
    Spawn(#[source] io::Error),
    #[error("{}", tr!("the daemon did not start:\n{output}", output))]
    #[diagnostic(help("{}", tr!("See the daemon's log in {}.", log_path.display())))]
    ExitedDuringStartup { output: String, log_path: PathBuf },
    #[error("{}", tr!("the daemon did not stop within the timeout"))]
    #[diagnostic(help("{}", tr!("Terminate process {pid}. Its jobs resume at the next start.", pid)))]
    StopTimedOut { pid: u32 },
    #[error("{}", tr!("the job `{id}` is not blocked", id))]
    #[diagnostic(help("{}", tr!("Run `harness daemon status` to see the job's status.")))]
    JobNotBlocked { id: String },
}

fn format_commit_help(base_ref: &str, is_remote: bool) -> String {
    if is_remote {
        tr!("The runner reads only files that are on {base_ref}. Commit it and push it to that branch.", base_ref)
    } else {
        tr!("The runner reads only files that are on {base_ref}. Commit it to that branch.", base_ref)
    }
}

pub fn map_write_error<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|source| RunnerError::Write { path: path.into(), source })
}

pub fn map_read_error<T>(path: &Path, result: io::Result<T>) -> Result<T> {
    result.map_err(|source| RunnerError::Read { path: path.into(), source })
}
