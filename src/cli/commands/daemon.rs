//! `harness daemon`.

use std::path::Path;

use crate::cli::CliExitCode;
use crate::cli::args::runner::DaemonSettingsArgs;
use crate::cli::output::{RecordFormatArgs, print_stderr_line};
use crate::cli::supervision::install_child_cleanup;
use crate::i18n::trln;
use crate::process;
use crate::render::TextStyler;
use crate::repo::Repo;
use crate::runner::daemon::{self, DaemonStatus};
use crate::state::JobStatus;
use crate::util::choice::format_enum_value;
use crate::util::text::{collapse_whitespace, escape_hidden_chars, format_list, outln};

const MAX_LISTED_CONTRACT_COUNT: usize = 10;

#[derive(clap::Subcommand)]
pub enum DaemonSubcommand {
    /// Start a background process that runs ready contracts
    Start {
        #[command(flatten)]
        settings: DaemonSettingsArgs,
        /// Run in the foreground, for example under a service manager
        #[arg(long)]
        foreground: bool,
        /// Detach from the controlling terminal
        #[arg(long, hide = true)]
        detached: bool,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Stop the daemon and its runs. The runs resume at the next start
    Stop(RecordFormatArgs),
    /// Show the status of the daemon and of each contract's run
    Status(RecordFormatArgs),
}

pub(super) fn run_daemon_command(
    directory: Option<&Path>,
    subcommand: DaemonSubcommand,
) -> miette::Result<CliExitCode> {
    let repo = Repo::discover_repository(directory)?;
    match subcommand {
        DaemonSubcommand::Start { settings, foreground: true, detached, .. } => {
            if detached {
                process::detach_from_terminal();
            }
            install_child_cleanup()?;
            daemon::run_daemon(&repo, &settings.into(), &print_timestamped_line)?;
        }
        DaemonSubcommand::Start { settings, format, .. } => {
            print_daemon_status(&daemon::start_daemon(&repo, &settings.into())?, &format)?;
        }
        DaemonSubcommand::Stop(format) => print_daemon_status(&daemon::stop_daemon(&repo)?, &format)?,
        DaemonSubcommand::Status(format) => print_daemon_status(&daemon::get_daemon_status(&repo)?, &format)?,
    }
    Ok(CliExitCode::Success)
}

fn print_timestamped_line(line: &str) {
    print_stderr_line(&format!("{}  {}", jiff::Timestamp::now().strftime("%F %TZ"), collapse_whitespace(line)));
}

fn print_daemon_status(status: &DaemonStatus, format: &RecordFormatArgs) -> miette::Result<()> {
    Ok(format.print_records(status, |styler| render_daemon_status(status, styler))?)
}

fn render_daemon_status(status: &DaemonStatus, styler: TextStyler) -> String {
    let mut text = String::new();
    match status.url.as_ref().zip(status.pid) {
        Some((url, pid)) => trln!(text, "The daemon is running at {url}, as process {pid}.", url, pid),
        None => trln!(text, "No daemon is running."),
    }
    if status.frozen {
        trln!(text, "The daemon is frozen: nothing runs until POST /unfreeze.");
    } else if status.paused {
        trln!(text, "The daemon is paused: no new run starts until POST /resume.");
    }
    if let Some(problem) = &status.problem {
        trln!(text, "The daemon cannot poll for contracts: {}", escape_hidden_chars(&collapse_whitespace(problem)));
    }
    let mut completed_contract_ids = Vec::new();
    for job in &status.jobs {
        if job.status == JobStatus::Done {
            completed_contract_ids.push(job.contract.clone());
            continue;
        }
        outln!(
            text,
            "\n{:8} {}  {}",
            format_enum_value(&job.status),
            styler.apply_bold(&escape_hidden_chars(&job.contract)),
            styler.apply_dim(&format_enum_value(&job.phase))
        );
        for line in job.reason.as_deref().unwrap_or_default().lines() {
            outln!(text, "{}", format!("  {}", escape_hidden_chars(line)).trim_end());
        }
    }
    if !completed_contract_ids.is_empty() {
        trln!(
            text,
            "\nDone: {}",
            escape_hidden_chars(&format_list(&completed_contract_ids, MAX_LISTED_CONTRACT_COUNT))
        );
    }
    text
}
