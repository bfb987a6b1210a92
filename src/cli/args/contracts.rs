//! The options that are converted to requests of the `contracts` module.

use crate::cli::choice_parser::build_choice_parser;
use crate::config::Priority;
use crate::contracts::{CheckpointUpdate, NewContract};

#[derive(clap::Args)]
pub struct NewContractArgs {
    /// A one-line title
    title: String,
    /// The contract's id and file name [default: derived from the title]
    #[arg(long)]
    id: Option<String>,
    /// A description of the goal
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    goal: Option<String>,
    /// A task that must be completed; repeatable
    #[arg(long = "task", value_name = "TEXT", allow_hyphen_values = true)]
    tasks: Vec<String>,
    /// A path pattern that the work may edit; repeatable
    #[arg(long, value_name = "PATTERN")]
    scope: Vec<String>,
    /// A path pattern that the work must not edit; repeatable
    #[arg(long, value_name = "PATTERN")]
    forbid: Vec<String>,
    /// A file that must exist when the work is done; repeatable
    #[arg(long = "output", value_name = "PATH")]
    outputs: Vec<String>,
    /// A command that must pass; repeatable
    #[arg(long, value_name = "COMMAND")]
    verify: Vec<String>,
    /// A contract that must be done first; repeatable
    #[arg(long, value_name = "ID")]
    depends_on: Vec<String>,
    /// The id of a command or `external` rule that must pass, whichever files change; repeatable
    #[arg(long = "gate", value_name = "ID")]
    gates: Vec<String>,
    /// The milestone in ROADMAP.md that contains the contract
    #[arg(long, value_name = "ID")]
    milestone: Option<String>,
    /// The priority of the contract [default: P2]
    #[arg(long, value_parser = build_choice_parser::<Priority>(), ignore_case = true)]
    priority: Option<Priority>,
    /// Activate the contract on the current branch
    #[arg(long)]
    start: bool,
}

impl From<NewContractArgs> for NewContract {
    fn from(args: NewContractArgs) -> Self {
        Self {
            title: args.title,
            id: args.id,
            goal: args.goal,
            tasks: args.tasks,
            scope: args.scope,
            forbid: args.forbid,
            outputs: args.outputs,
            verify: args.verify,
            depends_on: args.depends_on,
            gates: args.gates,
            milestone: args.milestone,
            priority: args.priority,
            start: args.start,
            budget: Default::default(),
            notes: Default::default(),
        }
    }
}

#[derive(clap::Args)]
pub struct CheckpointUpdateArgs {
    /// The revision that you last read. The update is rejected if a newer revision exists
    #[arg(long, value_name = "N")]
    revision: u64,
    /// The current stage of the work
    #[arg(long, value_name = "TEXT")]
    stage: Option<String>,
    /// The first action to take when the work resumes
    #[arg(long, value_name = "TEXT")]
    next: Option<String>,
    /// The reason for pausing the run. An update without this option resumes the run
    #[arg(long, value_name = "TEXT")]
    paused: Option<String>,
    /// An external action, such as a deployment. Record it before you perform it
    #[arg(long = "outside", value_name = "TEXT")]
    external_action: Option<String>,
    /// Whether the external action happened, and the evidence for that
    #[arg(long, value_name = "TEXT")]
    observed: Option<String>,
}

impl From<CheckpointUpdateArgs> for CheckpointUpdate {
    fn from(args: CheckpointUpdateArgs) -> Self {
        Self {
            revision: args.revision,
            stage: args.stage,
            next: args.next,
            paused: args.paused,
            outside: args.external_action,
            observed: args.observed,
        }
    }
}
