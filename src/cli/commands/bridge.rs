//! `harness bridge`.

use std::path::Path;

use super::install::render_install_report;
use crate::bridge::Bridge;
use crate::cli::CliExitCode;
use crate::cli::args::install::InstallEditOptionsArgs;
use crate::cli::choice_parser::build_choice_parser;
use crate::cli::output::{RecordFormatArgs, print_stderr_line};
use crate::config::runner::AgentProvider;
use crate::install::{self, InstallEditOptions};
use crate::repo::Repo;
use crate::{mcp, process};

#[derive(clap::Subcommand)]
pub enum BridgeSubcommand {
    /// Serve an agent as MCP tools on standard input and output
    Serve {
        /// The agent that answers the tool calls
        #[arg(value_parser = build_choice_parser::<AgentProvider>(), ignore_case = true)]
        provider: AgentProvider,
    },
    /// Install the bridge and its skills in Claude Code and Codex
    Setup {
        /// The agent that answers the tool calls [default: both]
        #[arg(value_parser = build_choice_parser::<AgentProvider>(), ignore_case = true)]
        provider: Option<AgentProvider>,
        #[command(flatten)]
        edit_options: InstallEditOptionsArgs,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
}

pub(super) fn run_bridge_command(
    directory: Option<&Path>,
    subcommand: BridgeSubcommand,
) -> miette::Result<CliExitCode> {
    match subcommand {
        BridgeSubcommand::Serve { provider } => {
            process::start_watchdog().map_err(process::ProcessError::Shell)?;
            mcp::serve_bridge(Bridge::new(provider, directory)?, print_stderr_line)?;
        }
        BridgeSubcommand::Setup { provider, edit_options, format } => {
            let edit_options = InstallEditOptions::from(edit_options);
            let providers = match provider {
                Some(provider) => vec![provider],
                None => vec![AgentProvider::Codex, AgentProvider::Claude],
            };
            let report = install::install_bridge(&Repo::discover_repository(directory)?, &providers, &edit_options)?;
            format.print_records(&report, |styler| render_install_report(&report, edit_options.dry_run, styler))?;
        }
    }
    Ok(CliExitCode::Success)
}
