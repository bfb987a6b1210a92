//! `harness run`.

use std::path::Path;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use strum::VariantArray;

use crate::cli::CliExitCode;
use crate::cli::args::runner::RunnerOptionsArgs;
use crate::cli::choice_parser::describe_variant;
use crate::cli::output::print_json;
use crate::cli::supervision::{install_child_cleanup, print_log_entry};
use crate::repo::Repo;
use crate::state::{JobPhase, JobStatus};
use crate::util::choice::Choice;
use crate::{process, runner};

#[derive(clap::Args)]
pub struct RunArgs {
    /// The contract's id
    contract: String,
    /// Run only these phases, even if they already ran, and stop when another phase is due
    #[arg(long = "phase", value_name = "NAME,…", value_delimiter = ',', ignore_case = true, value_parser = build_phase_parser())]
    phases: Vec<Option<JobPhase>>,
    #[command(flatten)]
    options: RunnerOptionsArgs,
}

/// Parses a phase name. The value `all` is parsed as `None`.
fn build_phase_parser() -> impl TypedValueParser<Value = Option<JobPhase>> {
    let names = JobPhase::VARIANTS.iter().map(describe_variant).chain(["all".into()]);
    PossibleValuesParser::new(names).map(|name| JobPhase::from_choice_name(&name))
}

pub(super) fn run_job_command(directory: Option<&Path>, args: RunArgs) -> miette::Result<CliExitCode> {
    install_child_cleanup()?;
    let repo = Repo::discover_repository(directory)?;
    // An empty filter selects every phase.
    let phase_filter: Vec<JobPhase> = args.phases.into_iter().collect::<Option<_>>().unwrap_or_default();
    let summary = runner::run_job(&repo, &args.contract, &args.options.into(), &phase_filter, &print_log_entry)?;
    print_json(&summary)?;
    Ok(match summary.status {
        JobStatus::Done | JobStatus::Ready => CliExitCode::Success,
        JobStatus::Waiting | JobStatus::Stopped => CliExitCode::Failure,
        _ if process::check_interrupt().is_err() => CliExitCode::Interrupted,
        _ => CliExitCode::Error,
    })
}
