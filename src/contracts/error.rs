//! The errors of contract operations.

use miette::Diagnostic;
use thiserror::Error;

use super::task_state::TaskStatus;
use crate::config::{ContractStatus, LoadError};
use crate::evals::EvalsError;
use crate::gate::GateError;
use crate::i18n::tr;
use crate::repo::RepoError;
use crate::spec::SpecError;
use crate::state::StateError;
use crate::workspace::{WorkspaceError, impl_from_via_variant};

#[derive(Debug, Error, Diagnostic)]
pub enum ContractsError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Workspace(#[from] WorkspaceError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Spec(#[from] SpecError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Evals(#[from] EvalsError),

    #[error("{}", tr!("the contract title is empty"))]
    #[diagnostic(help("{}", tr!("Provide a one-line title.")))]
    EmptyTitle,

    #[error("{}", tr!("`{id}` is not a valid contract id", id))]
    #[diagnostic(help("{}", tr!("Start with a letter or digit, and use only letters, digits, `-`, `_` and `.`. The id `readme` is reserved.")))]
    InvalidId { id: String },

    #[error("{}", tr!("contract `{id}` already exists", id))]
    #[diagnostic(help("{}", tr!("Choose another id.")))]
    DuplicateId { id: String },

    #[error("{}", tr!("milestone `{id}` does not exist", id))]
    #[diagnostic(help("{}", tr!("Add `- [ ] {id}: Title` to {config_directory}/ROADMAP.md.", id, config_directory)))]
    UndeclaredMilestone { id: String, config_directory: String },

    #[error("{}", tr!("no milestone matches `{query}`", query))]
    #[diagnostic(help("{}", format_suggestion(suggestion.as_deref(), tr!("Declare each milestone as a line `- [ ] ID: Title` in ROADMAP.md."))))]
    UnknownMilestone { query: String, suggestion: Option<String> },

    #[error("{}", tr!("`{query}` matches more than one milestone", query))]
    #[diagnostic(help("{}", tr!("Specify one milestone, and give each milestone a unique id in ROADMAP.md.")))]
    AmbiguousMilestone { query: String },

    #[error("{}", tr!("`{id}` depends on `{dependency}`, which is {}", id, dependency, status.as_str()))]
    #[diagnostic(help("{}", tr!("Complete `{dependency}` first. `harness next` lists the contracts that are ready.", dependency)))]
    UnfinishedDependency { id: String, dependency: String, status: ContractStatus },

    #[error("{}", tr!("the reason is empty"))]
    #[diagnostic(help("{}", tr!("State why the contract is blocked or dropped.")))]
    EmptyReason,

    #[error("{}", tr!("contract `{id}` was dropped", id))]
    #[diagnostic(help("{}", tr!("To resume it, run `harness contract start {id}`.", id)))]
    Dropped { id: String },

    #[error("{}", tr!("contract `{id}` is already done", id))]
    #[diagnostic(help("{}", tr!("Create a new contract for further work.")))]
    AlreadyDone { id: String },

    #[error("{}", tr!("there is no git base commit to check the change against"))]
    #[diagnostic(help("{}", tr!("Run `git init` and create a base commit first.")))]
    NoBaseCommit,

    #[error("{}", tr!("contract `{id}` has no run", id))]
    #[diagnostic(help("{}", tr!("Run `harness contract start {id}`.", id)))]
    NotStarted { id: String },

    #[error("{}", tr!("contract `{id}` has no run on this machine", id))]
    #[diagnostic(help("{}", tr!("Run `harness contract start {id}`.", id)))]
    NoLocalRun { id: String },

    #[error("{}", tr!("the terms of `{id}` have changed since run {run_number} was opened", id, run_number))]
    #[diagnostic(help("{}", tr!("Run `harness contract start {id}`.", id)))]
    OutdatedRun { id: String, run_number: u64 },

    #[error("{}", tr!("the value of --outside or --observed is empty"))]
    #[diagnostic(help("{}", tr!("Describe the action or its result in one line.")))]
    EmptyCheckpointText,

    #[error("{}", tr!("the checkpoint is at revision {current_revision}, but this update is based on revision {update_revision}", current_revision, update_revision))]
    #[diagnostic(help("{}", tr!("Read the current checkpoint with `harness contract run {id}`, then retry.", id)))]
    RevisionConflict { id: String, current_revision: u64, update_revision: u64 },

    #[error("{}", tr!("the checkpoint has no pending external action"))]
    #[diagnostic(help("{}", tr!("Omit --observed.")))]
    NoPendingAction,

    #[error("{}", tr!("this external action may have happened already: {action}", action))]
    #[diagnostic(help("{}", tr!("Check its result instead of repeating it. Then run `harness contract checkpoint {id} --revision N --observed TEXT`.", id)))]
    UnobservedAction { id: String, action: String },

    #[error("{}", tr!("contract `{id}` is {}", id, status.as_str()))]
    #[diagnostic(help("{}", tr!("Only the tasks of an active contract can be claimed. `harness next` lists the active contracts.")))]
    NotActive { id: String, status: ContractStatus },

    #[error("{}", tr!("contract `{id}` has no task `{task_id}`", id, task_id))]
    #[diagnostic(help("{}", format_suggestion(suggestion.as_deref(), tr!("`harness contract run ID` lists the tasks."))))]
    UnknownTaskId { id: String, task_id: String, suggestion: Option<String> },

    #[error("{}", tr!("contract `{id}` has no task \"{task_text}\"", id, task_text))]
    #[diagnostic(help("{}", format_suggestion(suggestion.as_deref(), tr!("Provide the exact text of the task."))))]
    UnknownTaskText { id: String, task_text: String, suggestion: Option<String> },

    #[error("{}", tr!("the tasks of `{id}` changed while this command ran", id))]
    #[diagnostic(help("{}", tr!("Review {path}, and run the command again.", path)))]
    TaskListChanged { id: String, path: String },

    #[error("{}", tr!("task `{task_id}` is waiting for {}", task_id, predecessors.join(", ")))]
    #[diagnostic(help("{}", tr!("Complete those tasks first. If a name is not a task label, correct the \"(after …)\" clause.")))]
    TaskWaiting { task_id: String, predecessors: Vec<String> },

    #[error("{}", tr!("task `{task_id}` is {}", task_id, status.as_str()))]
    #[diagnostic(help("{}", tr!("`harness contract run {id}` shows the state of each task.", id)))]
    TaskNotReady { id: String, task_id: String, status: TaskStatus },

    #[error("{}", tr!("no task of `{id}` is ready", id))]
    #[diagnostic(help("{}", tr!("`harness contract run {id}` shows the state of each task.", id)))]
    NoReadyTask { id: String },

    #[error("{}", tr!("task `{task_id}` is {} and has no open claim", task_id, status.as_str()))]
    #[diagnostic(help("{}", tr!("Claim a ready task first.")))]
    TaskNotClaimed { task_id: String, status: TaskStatus },

    #[error("{}", tr!("{worker} may write the same files in this working tree, for task `{task_id}`", worker, task_id))]
    #[diagnostic(help("{}", tr!("Use another working tree (`git worktree add`), or give each worker a separate --scope.")))]
    ScopeConflict { worker: String, task_id: String },

    #[error("{}", tr!("task `{task_id}` was claimed in {worktree}", task_id, worktree))]
    #[diagnostic(help("{}", tr!("Submit the task from that working tree.")))]
    WrongWorktree { task_id: String, worktree: String },

    #[error("{}", tr!("no file other than the configuration has changed, so there is no result to check"))]
    #[diagnostic(help("{}", tr!("Implement the task before you submit it.")))]
    NoCodeChange,

    #[error("{}", tr!("the idea is empty or exceeds the limit of 20,000 bytes"))]
    #[diagnostic(help("{}", tr!("Describe the idea in a few sentences.")))]
    InvalidIdeaLength,

    #[error("{}", tr!("idea `{id}` does not exist", id))]
    #[diagnostic(help("{}", format_suggestion(suggestion.as_deref(), tr!("`harness intake` lists the ideas."))))]
    UnknownIdea { id: String, suggestion: Option<String> },

    #[error("{}", tr!("contract `{id}` already exists", id))]
    #[diagnostic(help("{}", tr!("Rename or delete {path}.", path)))]
    IdeaIdConflict { id: String, path: String },

    #[error("{}", tr!("the trace summary is empty"))]
    #[diagnostic(help("{}", tr!("Describe the event in one sentence.")))]
    EmptyTraceSummary,

    #[error("{}", tr!("trace {trace_id} is not a question", trace_id))]
    #[diagnostic(help("{}", tr!("`harness trace list --kind question` lists the questions.")))]
    NotAQuestion { trace_id: u64 },
}

impl_from_via_variant!(ContractsError::Workspace: GateError, RepoError, LoadError, StateError);

pub type Result<T> = std::result::Result<T, ContractsError>;

fn format_suggestion(suggestion: Option<&str>, default_help: &str) -> String {
    match suggestion {
        Some(name) => tr!("Did you mean `{name}`?", name),
        None => default_help.to_owned(),
    }
}
