//! `harness completions`.

use crate::cli::output::write_stdout;
use crate::cli::{CliExitCode, build_cli_definition};

#[derive(clap::Args)]
pub struct CompletionsArgs {
    /// The shell to generate the script for
    #[arg(value_enum, ignore_case = true)]
    shell: clap_complete::Shell,
}

pub(super) fn run_completions_command(args: &CompletionsArgs) -> miette::Result<CliExitCode> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut build_cli_definition(), "harness", &mut script);
    write_stdout(&String::from_utf8_lossy(&script))?;
    Ok(CliExitCode::Success)
}
