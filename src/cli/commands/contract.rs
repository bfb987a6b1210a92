//! `harness contract`.

use std::path::Path;

use serde_json::json;
use unicode_width::UnicodeWidthStr;

use crate::cli::args::contracts::{CheckpointUpdateArgs, NewContractArgs};
use crate::cli::output::{RecordFormatArgs, print_stderr_line};
use crate::cli::progress::TerminalProgress;
use crate::cli::reporter::ReportOutputArgs;
use crate::cli::table::render_table;
use crate::cli::{CliExitCode, open_workspace};
use crate::config::ContractStatus;
use crate::contracts::{self, ContractRecord, ContractRunRecord};
use crate::gate::{CheckOptions, EvidenceMode};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::render::TextStyler;
use crate::util::text::{escape_hidden_chars, outln};

#[derive(clap::Subcommand)]
pub enum ContractSubcommand {
    /// Create a contract with its scope, tasks and commands
    New {
        #[command(flatten)]
        contract: Box<NewContractArgs>,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Activate a contract on the current branch, and start a run
    Start(ContractIdArgs),
    /// List the contracts
    List {
        /// Include archived contracts
        #[arg(long = "all")]
        include_archived: bool,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Show a contract's fields and tasks
    Show(ContractIdArgs),
    /// Mark a contract as done, unless the gate blocks
    Done(DoneArgs),
    /// Mark a contract as blocked
    Block(StatusChangeArgs),
    /// Mark a contract as dropped
    Drop(StatusChangeArgs),
    /// Show the checkpoint and the task states of the latest run
    Run(ContractIdArgs),
    /// Assign a ready task to a worker
    Claim {
        #[command(flatten)]
        contract: ContractIdArgs,
        /// The task's label or number [default: the first ready task]
        task: Option<String>,
        /// The name of the worker
        #[arg(long, value_name = "NAME")]
        worker: String,
        /// A path pattern that this worker may edit; repeatable [default: the contract's scope]
        #[arg(long, value_name = "PATTERN")]
        scope: Vec<String>,
    },
    /// Submit a claimed task. It is marked complete if the gate accepts the work
    Submit(SubmitArgs),
    /// Release a claimed task, so that another worker can claim it
    Release {
        #[command(flatten)]
        contract: ContractIdArgs,
        /// The task's label or number
        task: String,
    },
    /// Record the progress of a run, so that it can resume after a crash
    Checkpoint {
        #[command(flatten)]
        contract: ContractIdArgs,
        #[command(flatten)]
        update: CheckpointUpdateArgs,
    },
}

#[derive(clap::Args)]
pub struct ContractIdArgs {
    /// The contract's id
    id: String,
    #[command(flatten)]
    format: RecordFormatArgs,
}

#[derive(clap::Args)]
pub struct StatusChangeArgs {
    #[command(flatten)]
    contract: ContractIdArgs,
    /// The reason, which is recorded in the contract
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

#[derive(clap::Args)]
pub struct DoneArgs {
    /// The contract's id
    id: String,
    /// A note to record in the contract with its evidence; repeatable
    #[arg(long = "note", value_name = "TEXT")]
    notes: Vec<String>,
    #[command(flatten)]
    gate: GateArgs,
}

#[derive(clap::Args)]
pub struct SubmitArgs {
    /// The contract's id
    id: String,
    /// The task's label or number
    task: String,
    /// A summary of the completed work
    #[arg(long, value_name = "TEXT")]
    summary: String,
    #[command(flatten)]
    gate: GateArgs,
}

#[derive(clap::Args)]
struct GateArgs {
    /// Compare with the merge base of REV
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Run the required commands instead of reading their receipts
    #[arg(long = "run")]
    run_commands: bool,
    #[command(flatten)]
    report_output: ReportOutputArgs,
}

impl GateArgs {
    fn to_check_options(&self) -> CheckOptions {
        CheckOptions {
            base: self.base.clone(),
            strict: self.report_output.strict,
            mode: if self.run_commands { EvidenceMode::Run } else { EvidenceMode::Receipts },
            ..CheckOptions::default()
        }
    }
}

pub(super) fn run_contract_command(
    directory: Option<&Path>,
    subcommand: ContractSubcommand,
) -> miette::Result<CliExitCode> {
    match subcommand {
        ContractSubcommand::New { contract, format } => {
            print_contract(&contracts::create_contract(&open_workspace(directory)?, &(*contract).into())?, &format)
        }
        ContractSubcommand::Start(ContractIdArgs { id, format }) => {
            print_contract(&contracts::start_contract(&open_workspace(directory)?, &id)?, &format)
        }
        ContractSubcommand::List { include_archived, format } => list_contracts(directory, include_archived, &format),
        ContractSubcommand::Show(ContractIdArgs { id, format }) => {
            print_contract(&contracts::get_contract_record(&open_workspace(directory)?, &id)?, &format)
        }
        ContractSubcommand::Done(args) => close_contract(directory, &args),
        ContractSubcommand::Block(args) => change_status(directory, &args, ContractStatus::Blocked),
        ContractSubcommand::Drop(args) => change_status(directory, &args, ContractStatus::Dropped),
        ContractSubcommand::Run(ContractIdArgs { id, format }) => {
            print_run(&contracts::get_run_record(&open_workspace(directory)?, &id)?, &format)
        }
        ContractSubcommand::Claim { contract, task, worker, scope } => {
            let run =
                contracts::claim_task(&open_workspace(directory)?, &contract.id, task.as_deref(), &worker, &scope)?;
            print_run(&run, &contract.format)
        }
        ContractSubcommand::Submit(args) => submit_task(directory, &args),
        ContractSubcommand::Release { contract, task } => {
            print_run(&contracts::release_task(&open_workspace(directory)?, &contract.id, &task)?, &contract.format)
        }
        ContractSubcommand::Checkpoint { contract, update } => {
            let run = contracts::update_run_checkpoint(&open_workspace(directory)?, &contract.id, &update.into())?;
            print_run(&run, &contract.format)
        }
    }
}

fn list_contracts(
    directory: Option<&Path>,
    include_archived: bool,
    format: &RecordFormatArgs,
) -> miette::Result<CliExitCode> {
    let mut contracts = contracts::list_contracts(&open_workspace(directory)?)?;
    contracts.retain(|contract| include_archived || !contract.archived);
    let records = json!({ "schema": 1, "contracts": contracts });
    format.print_records(&records, |styler| render_contract_list(&contracts, styler))?;
    Ok(CliExitCode::Success)
}

fn change_status(
    directory: Option<&Path>,
    args: &StatusChangeArgs,
    status: ContractStatus,
) -> miette::Result<CliExitCode> {
    let workspace = open_workspace(directory)?;
    let contract = contracts::block_or_drop_contract(&workspace, &args.contract.id, status, &args.reason)?;
    print_contract(&contract, &args.contract.format)
}

fn close_contract(directory: Option<&Path>, DoneArgs { id, notes, gate }: &DoneArgs) -> miette::Result<CliExitCode> {
    let reporter = gate.report_output.prepare_outputs()?;
    let outcome = contracts::close_contract(
        &open_workspace(directory)?,
        id,
        notes,
        gate.to_check_options(),
        &TerminalProgress::new(gate.run_commands),
    )?;
    reporter.emit_report(&outcome.report)?;
    let is_closed = outcome.contract.is_some();
    if is_closed {
        print_stderr_line(&tr!("`{id}` is done.", id));
    } else {
        print_stderr_line(&tr!("`{id}` is not done. The contract was not changed.", id));
    }
    for eval_run in &outcome.eval_runs {
        print_stderr_line(&tr!("Recorded the eval run {}", eval_run.render_line()));
    }
    Ok(CliExitCode::from_failure_flag(!is_closed))
}

fn submit_task(
    directory: Option<&Path>,
    SubmitArgs { id, task, summary, gate }: &SubmitArgs,
) -> miette::Result<CliExitCode> {
    let reporter = gate.report_output.prepare_outputs()?;
    let (report, is_accepted) = contracts::submit_task(
        &open_workspace(directory)?,
        id,
        task,
        summary,
        gate.to_check_options(),
        &TerminalProgress::new(gate.run_commands),
    )?;
    reporter.emit_report(&report)?;
    if is_accepted {
        print_stderr_line(&tr!("Task `{task}` was accepted and marked complete.", task));
    } else {
        print_stderr_line(&tr!("Task `{task}` was not accepted, and is still a candidate.", task));
    }
    Ok(CliExitCode::from_failure_flag(!is_accepted))
}

fn print_contract(contract: &ContractRecord, format: &RecordFormatArgs) -> miette::Result<CliExitCode> {
    format.print_records(contract, |styler| render_contract(contract, styler))?;
    Ok(CliExitCode::Success)
}

fn print_run(run: &ContractRunRecord, format: &RecordFormatArgs) -> miette::Result<CliExitCode> {
    format.print_records(run, |styler| render_run(run, styler))?;
    Ok(CliExitCode::Success)
}

pub(super) fn format_task_progress(contract: &ContractRecord) -> String {
    tr!("{}/{} tasks", contract.tasks.iter().filter(|task| task.done).count(), contract.tasks.len())
}

fn render_contract_list(contracts: &[ContractRecord], styler: TextStyler) -> String {
    let Some(id_width) = contracts.iter().map(|contract| contract.id.width()).max() else {
        return tr!("There are no contracts. Run `harness contract new TITLE` to create one.\n").into();
    };
    let mut text = String::new();
    for contract in contracts {
        outln!(
            text,
            "{:7}  {}{}  {:>11}  {}",
            contract.status.as_str(),
            styler.apply_bold(&escape_hidden_chars(&contract.id)),
            " ".repeat(id_width - contract.id.width()),
            format_task_progress(contract),
            escape_hidden_chars(&contract.title)
        );
    }
    text
}

pub(super) fn render_contract(contract: &ContractRecord, styler: TextStyler) -> String {
    let mut text = format!(
        "{}  {}\n{}\n",
        styler.apply_bold(&escape_hidden_chars(&contract.title)),
        contract.status.as_str(),
        styler.apply_dim(&escape_hidden_chars(&contract.path))
    );
    if !contract.goal.is_empty() {
        outln!(text, "\n{}", escape_hidden_chars(&contract.goal));
    }
    let budget_limits = contract.budget.format_limits();
    let mut fields = vec![
        ("branch", contract.branch.as_slice()),
        ("scope", contract.scope.as_deref().unwrap_or_default()),
        ("forbid", &contract.forbid),
        ("outputs", &contract.outputs),
        ("verify", &contract.verify),
        ("gates", &contract.gates),
        ("budget", &budget_limits),
        ("milestone", contract.milestone.as_slice()),
        (tr!("depends on"), &contract.depends_on),
        ("requirements", &contract.requirements),
    ];
    fields.retain(|(_, values)| !values.is_empty());
    if !fields.is_empty() {
        text.push('\n');
    }
    for (label, values) in fields {
        outln!(text, "  {label:12} {}", escape_hidden_chars(&values.join(", ")));
    }
    if !contract.tasks.is_empty() {
        text.push('\n');
    }
    for task in &contract.tasks {
        outln!(text, "  [{}] {}", if task.done { 'x' } else { ' ' }, escape_hidden_chars(&task.text));
    }
    text
}

fn render_run(run: &ContractRunRecord, styler: TextStyler) -> String {
    let checkpoint = &run.checkpoint;
    let title = tr!("Run {} of {}", run.number, escape_hidden_chars(&run.contract));
    let mut text = tr!("{}  {}, at revision {}\n", styler.apply_bold(&title), run.state, checkpoint.revision);

    let mut checkpoint_rows = Vec::new();
    for (label, value) in [
        (tr!("Stage"), &checkpoint.stage),
        (tr!("Next"), &checkpoint.next_action),
        (tr!("Paused"), &checkpoint.paused),
        (tr!("Unconfirmed action"), &checkpoint.external_action),
    ] {
        if let Some(value) = value {
            checkpoint_rows.push([label.into(), value.clone()]);
        }
    }
    checkpoint_rows.extend(checkpoint.observed.iter().map(|observation| [tr!("Observed").into(), observation.clone()]));
    text.push_str(&render_table(checkpoint_rows));

    if !run.tasks.is_empty() {
        text.push('\n');
    }
    let task_rows = run.tasks.iter().map(|task| {
        let worker = task.claim.as_ref().map(|claim| claim.worker.clone()).unwrap_or_default();
        let description = task.text.strip_prefix(&format!("{}: ", task.id)).unwrap_or(&task.text);
        [task.id.clone(), task.status.as_str().to_owned(), worker, Redacted::new(description).truncate(100).into()]
    });
    text + &render_table(task_rows)
}
