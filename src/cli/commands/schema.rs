//! `harness schema`.

use crate::cli::CliExitCode;
use crate::cli::output::write_stdout;
use crate::config::generate_config_schema;
use crate::render::{build_report_schema, to_json};

#[derive(clap::Args)]
pub struct SchemaArgs {
    /// The schema to print
    #[arg(value_enum, ignore_case = true)]
    kind: SchemaKind,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum SchemaKind {
    Config,
    Report,
}

pub(super) fn run_schema_command(args: &SchemaArgs) -> miette::Result<CliExitCode> {
    let schema = match args.kind {
        SchemaKind::Config => generate_config_schema(),
        SchemaKind::Report => build_report_schema(),
    };
    write_stdout(&to_json(&schema))?;
    Ok(CliExitCode::Success)
}
