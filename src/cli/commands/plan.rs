//! `harness plan`.

use std::path::Path;

use serde_json::json;

use super::contract::render_contract;
use crate::cli::args::runner::AgentOptionsArgs;
use crate::cli::output::RecordFormatArgs;
use crate::cli::supervision::{install_child_cleanup, print_log_entry};
use crate::cli::{CliExitCode, open_workspace};
use crate::i18n::tr;
use crate::runner;

#[derive(clap::Args)]
pub struct PlanArgs {
    /// A short description of the goal
    goal: String,
    /// Print the contracts without writing them
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    agent: AgentOptionsArgs,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_plan_command(directory: Option<&Path>, args: PlanArgs) -> miette::Result<CliExitCode> {
    install_child_cleanup()?;
    let workspace = open_workspace(directory)?;
    let contracts = runner::plan_contracts(&workspace, &args.goal, &args.agent.into(), args.dry_run, &print_log_entry)?;
    let closing_message = if args.dry_run {
        tr!("Nothing was written.")
    } else {
        tr!("Review the contracts, especially their commands, and commit them. Then start one with `harness run ID`.")
    };
    args.format.print_records(&json!({ "schema": 1, "contracts": contracts }), |styler| {
        let sections: Vec<String> = contracts.iter().map(|contract| render_contract(contract, styler)).collect();
        format!("{}\n{closing_message}\n", sections.join("\n"))
    })?;
    Ok(CliExitCode::Success)
}
