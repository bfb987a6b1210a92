//! The top-level commands, one per file. A new command also needs a group in `help.rs`.

mod approve;
mod archive;
mod attest;
mod backtest;
mod bridge;
mod check;
mod completions;
mod contract;
mod daemon;
mod doctor;
mod eval;
mod explain;
mod handoff;
pub(super) mod hook;
mod import;
mod init;
mod install;
mod intake;
mod knowledge;
mod mcp;
mod next;
mod plan;
mod report;
mod rules;
mod run;
mod schema;
mod spec;
mod status;
mod trace;
mod verify;
mod view;

use std::path::Path;

use super::output::RecordFormatArgs;
use super::{CliExitCode, EXIT_CODES_HELP};

#[derive(clap::Subcommand)]
pub(super) enum CliCommand {
    /// Check the change and report PASS, FLAG or BLOCK
    #[command(after_help = EXIT_CODES_HELP)]
    Check(check::CheckArgs),
    /// Run the required verification commands and store receipts
    Verify(verify::VerifyArgs),
    /// Explain a finding and how to fix it
    Explain(explain::ExplainArgs),
    /// List the rules or test their examples
    #[command(subcommand)]
    Rules(rules::RulesSubcommand),
    /// Review and approve the findings interactively
    Approve(approve::ApproveArgs),
    /// Record the result of an external check
    Attest(attest::AttestArgs),
    /// Check past commits with the current configuration
    Backtest(backtest::BacktestArgs),
    /// Create a harness.toml for this repository
    Init(init::InitArgs),
    /// Install agent hooks, the MCP server, a commit hook and instructions
    Install(install::InstallArgs),
    /// Diagnose the configuration, the agent clients and CI
    Doctor(RecordFormatArgs),
    /// Import the records of another tool
    Import(import::ImportArgs),
    /// Print a shell completion script
    Completions(completions::CompletionsArgs),
    /// Print the JSON Schema of harness.toml or of the report
    Schema(schema::SchemaArgs),
    /// Create, start and close contracts, which define units of work
    #[command(subcommand)]
    Contract(contract::ContractSubcommand),
    /// Show the verdict and the progress of the contracts
    Status(status::StatusArgs),
    /// Recommend the next step, and list the open contracts
    Next(next::NextArgs),
    /// Record an idea and list similar work
    Intake(intake::IntakeArgs),
    /// Record and list attempts, failures and decisions
    #[command(subcommand)]
    Trace(trace::TraceSubcommand),
    /// Print a summary for the next developer or agent
    Handoff(handoff::HandoffArgs),
    /// Archive finished contracts and delete old runs
    Archive(archive::ArchiveArgs),
    /// Draft and read the spec, and review proposed changes
    #[command(subcommand)]
    Spec(spec::SpecSubcommand),
    /// Add and search notes
    #[command(subcommand)]
    Knowledge(knowledge::KnowledgeSubcommand),
    /// Compare eval results and manage eval records
    #[command(subcommand)]
    Eval(eval::EvalSubcommand),
    /// Print an audit, an activity report or a configuration summary
    Report(report::ReportArgs),
    /// Show the verdict, spec, proposals and evals in a browser
    View(view::ViewArgs),
    /// Use an agent to split a goal into contracts
    Plan(plan::PlanArgs),
    /// Use agents to implement and review a contract in a worktree
    Run(run::RunArgs),
    /// Run ready contracts continuously
    #[command(subcommand)]
    Daemon(daemon::DaemonSubcommand),
    /// Handle one agent hook event from standard input
    Hook,
    /// Run the MCP server on standard input and output
    Mcp(mcp::McpArgs),
    /// Let Claude Code and Codex call each other
    #[command(subcommand)]
    Bridge(bridge::BridgeSubcommand),
    /// Terminate the child processes of a harness process after it exits
    #[command(name = "keep", hide = true)]
    Watchdog {
        /// The id of the process to monitor
        parent_pid: u32,
    },
}

/// Runs `command`. `directory` is the value of `-C`.
pub(super) fn run_command(directory: Option<&Path>, command: CliCommand) -> miette::Result<CliExitCode> {
    match command {
        CliCommand::Check(args) => check::run_check_command(directory, &args),
        CliCommand::Verify(args) => verify::run_verify_command(directory, &args),
        CliCommand::Explain(args) => explain::run_explain_command(directory, &args),
        CliCommand::Rules(subcommand) => rules::run_rules_command(directory, &subcommand),
        CliCommand::Approve(args) => approve::run_approve_command(directory, &args),
        CliCommand::Attest(args) => attest::run_attest_command(directory, &args),
        CliCommand::Backtest(args) => backtest::run_backtest_command(directory, &args),
        CliCommand::Init(args) => init::run_init_command(directory, &args),
        CliCommand::Install(args) => install::run_install_command(directory, args),
        CliCommand::Doctor(format) => doctor::run_doctor_command(directory, &format),
        CliCommand::Import(args) => import::run_import_command(directory, &args),
        CliCommand::Completions(args) => completions::run_completions_command(&args),
        CliCommand::Schema(args) => schema::run_schema_command(&args),
        CliCommand::Contract(subcommand) => contract::run_contract_command(directory, subcommand),
        CliCommand::Status(args) => status::run_status_command(directory, &args),
        CliCommand::Next(args) => next::run_next_command(directory, &args),
        CliCommand::Intake(args) => intake::run_intake_command(directory, &args),
        CliCommand::Trace(subcommand) => trace::run_trace_command(directory, subcommand),
        CliCommand::Handoff(args) => handoff::run_handoff_command(directory, &args),
        CliCommand::Archive(args) => archive::run_archive_command(directory, &args),
        CliCommand::Spec(subcommand) => spec::run_spec_command(directory, subcommand),
        CliCommand::Knowledge(subcommand) => knowledge::run_knowledge_command(directory, subcommand),
        CliCommand::Eval(subcommand) => eval::run_eval_command(directory, subcommand),
        CliCommand::Report(args) => report::run_report_command(directory, &args),
        CliCommand::View(args) => view::run_view_command(directory, &args),
        CliCommand::Plan(args) => plan::run_plan_command(directory, args),
        CliCommand::Run(args) => run::run_job_command(directory, args),
        CliCommand::Daemon(subcommand) => daemon::run_daemon_command(directory, subcommand),
        CliCommand::Hook => Ok(hook::run_hook_command(directory)),
        CliCommand::Mcp(args) => mcp::run_mcp_command(directory, &args),
        CliCommand::Bridge(subcommand) => bridge::run_bridge_command(directory, subcommand),
        CliCommand::Watchdog { .. } => unreachable!("the watchdog returns before the worker pool starts"),
    }
}
