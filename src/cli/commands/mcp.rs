//! `harness mcp`.

use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::choice_parser::build_choice_parser;
use crate::mcp::{self, Toolset};

#[derive(clap::Args)]
pub struct McpArgs {
    /// The toolsets to serve in addition to the twelve default tools, with their resources and prompts
    #[arg(long, value_parser = build_choice_parser::<Toolset>(), value_delimiter = ',', value_name = "NAME,…", ignore_case = true)]
    toolsets: Vec<Toolset>,
}

pub(super) fn run_mcp_command(directory: Option<&Path>, args: &McpArgs) -> miette::Result<CliExitCode> {
    mcp::serve_mcp(directory, &args.toolsets)?;
    Ok(CliExitCode::Success)
}
