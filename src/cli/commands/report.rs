//! `harness report`.

use std::path::Path;

use crate::audit;
use crate::cli::output::{print_json, write_stdout};
use crate::cli::{CliExitCode, open_workspace};
use crate::render::escape_workflow_commands;
use crate::report::Verdict;

#[derive(clap::Args)]
pub struct ReportArgs {
    #[command(subcommand)]
    subcommand: ReportSubcommand,
    /// The output format
    #[arg(long, value_enum, default_value = "markdown", ignore_case = true, global = true)]
    format: AuditFormat,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum AuditFormat {
    #[value(alias = "human")]
    Markdown,
    Json,
}

#[derive(clap::Subcommand)]
enum ReportSubcommand {
    /// Audit a contract, and print the verdict with its evidence
    Governance {
        /// The contract's id [default: the selected contract]
        #[arg(long, value_name = "ID")]
        contract: Option<String>,
        /// Exit with code 1 on FLAG as well as on BLOCK
        #[arg(long)]
        strict: bool,
    },
    /// Show the contract, traces, evals, notes, proposals and missing records
    Observability {
        /// The contract's id [default: the selected contract]
        #[arg(long, value_name = "ID")]
        contract: Option<String>,
        /// The maximum number of items in each list
        #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
        limit: usize,
    },
    /// Describe this repository's configuration in prose
    Spec,
}

pub(super) fn run_report_command(directory: Option<&Path>, args: &ReportArgs) -> miette::Result<CliExitCode> {
    let workspace = open_workspace(directory)?;
    let report = match &args.subcommand {
        ReportSubcommand::Governance { contract, .. } => {
            audit::build_governance_report(&workspace, contract.as_deref())?
        }
        ReportSubcommand::Observability { contract, limit } => {
            audit::build_observability_report(&workspace, contract.as_deref(), (*limit, *limit))?
        }
        ReportSubcommand::Spec => audit::build_portable_spec(&workspace)?,
    };
    match args.format {
        AuditFormat::Markdown => write_stdout(&escape_workflow_commands(&report.render_markdown()))?,
        AuditFormat::Json => print_json(report.get_data())?,
    }
    let is_strict = matches!(args.subcommand, ReportSubcommand::Governance { strict: true, .. });
    let lowest_failing_verdict = if is_strict { Verdict::Flag } else { Verdict::Block };
    Ok(CliExitCode::from_failure_flag(report.verdict >= Some(lowest_failing_verdict)))
}
