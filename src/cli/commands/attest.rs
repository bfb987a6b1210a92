//! `harness attest`.

use std::path::{Path, PathBuf};

use crate::audit::{self, AttestationInput};
use crate::cli::output::{RecordFormatArgs, read_input};
use crate::cli::{CliExitCode, open_workspace};
use crate::i18n::tr;
use crate::util::text::escape_hidden_chars;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("result").required(true))]
pub struct AttestArgs {
    /// The id of an `external` rule
    id: String,
    /// Record that the check passed
    #[arg(long, group = "result", requires = "source")]
    pass: bool,
    /// Record that the check failed
    #[arg(long, group = "result", requires = "source")]
    fail: bool,
    /// Read the result from a SARIF log. A result with the level `error` fails the check
    #[arg(long, value_name = "FILE", group = "result")]
    sarif: Option<PathBuf>,
    /// The tester or tool that performed the check
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_attest_command(directory: Option<&Path>, args: &AttestArgs) -> miette::Result<CliExitCode> {
    let mut input = match &args.sarif {
        Some(path) => AttestationInput::from_sarif(&path.to_string_lossy(), &read_input(path)?)?,
        None => AttestationInput { passed: args.pass, source: String::new(), details: Vec::new() },
    };
    if let Some(source) = &args.source {
        input.source = source.clone();
    }
    let (attestation, path) = audit::record_attestation(&open_workspace(directory)?, &args.id, input)?;
    let result = if attestation.passed { tr!("attested") } else { tr!("failed") };
    let message = tr!(
        "Recorded `{}` as {result} (source: {}). The result expires when the rule's files change. Commit {path}.",
        args.id,
        result,
        attestation.source,
        path
    );
    args.format.print_records(&attestation, |_| format!("{}\n", escape_hidden_chars(&message)))?;
    Ok(CliExitCode::from_failure_flag(!attestation.passed))
}
