//! The command line: each command parses its arguments, calls the library and prints the result.

mod args;
mod choice_parser;
mod commands;
mod help;
mod language;
mod logging;
mod output;
mod output_file;
mod progress;
mod prompt;
mod reporter;
mod supervision;
mod table;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::str::FromStr;

use clap::{CommandFactory, Parser, Subcommand};
use commands::CliCommand;
use commands::hook::send_hook_reply;

use crate::hook;
use crate::i18n::{self, Locale};
use crate::process;
use crate::repo::Repo;
use crate::workspace::Workspace;

const EXIT_CODES_HELP: &str = "Exit codes: 0 for PASS or FLAG, 1 for BLOCK, 2 for an error.";

/// A gate for code written by coding agents. `harness check` reports PASS, FLAG or BLOCK.
#[derive(Parser)]
#[command(name = "harness", version, max_term_width = 110, after_help = EXIT_CODES_HELP)]
struct Cli {
    /// Run as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 100)]
    directory: Option<PathBuf>,

    /// The language of messages: en or zh-CN
    #[arg(long = "lang", value_name = "TAG", global = true, display_order = 101)]
    #[arg(env = "HARNESS_LANG", hide_env_values = true, value_parser = parse_optional_locale)]
    locale: Option<OptionalLocale>,

    /// Write a debug log to standard error. HARNESS_LOG selects other levels
    #[arg(short, long, global = true, display_order = 102)]
    verbose: bool,

    #[command(subcommand)]
    command: CliCommand,
}

/// `None` for an empty `HARNESS_LANG`. The alias keeps clap from treating this `Option` as an optional value.
type OptionalLocale = Option<Locale>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum CliExitCode {
    Success = 0,
    Failure = 1,
    /// The command could not produce a result. From a hook, this code denies an edit.
    Error = 2,
    Interrupted = 130,
}

impl CliExitCode {
    fn from_failure_flag(is_failure: bool) -> Self {
        if is_failure { Self::Failure } else { Self::Success }
    }
}

impl From<CliExitCode> for ExitCode {
    fn from(exit_code: CliExitCode) -> Self {
        Self::from(exit_code as u8)
    }
}

/// Returns the definition of every command and option, from which completions and the reference are generated.
pub fn build_cli_definition() -> clap::Command {
    Cli::command()
}

/// Runs the command that the process's arguments name.
pub fn run_cli() -> ExitCode {
    let Cli { directory, locale, verbose, command } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.use_stderr() && is_called_as_hook() => {
            return send_hook_reply(hook::build_failure_reply(&error.kind())).into();
        }
        Err(error) => return report_parse_error(&error).into(),
    };
    // The watchdog starts no thread, so that it also works where the thread or memory limit is nearly reached.
    if let CliCommand::Watchdog { parent_pid } = command {
        process::run_watchdog(parent_pid);
        return ExitCode::SUCCESS;
    }
    process::enable_watchdog();
    language::select_language(locale.flatten(), directory.as_deref());
    let is_hook = matches!(command, CliCommand::Hook);
    if let Err(error) = logging::install_logger(verbose) {
        output::print_error(&error.into());
        // An agent treats a failed hook as a denial, so a hook continues without a log.
        if !is_hook {
            output_file::remove_reports_after_usage_error(&std::env::args_os().collect::<Vec<_>>());
            return CliExitCode::Error.into();
        }
    }
    let directory = directory.map(output::set_working_directory);
    let exit_code = match process::run_with_worker_pool(|| commands::run_command(directory, command)) {
        Ok(Ok(exit_code)) => exit_code,
        Ok(Err(error)) => {
            output::print_error(&error);
            if process::check_interrupt().is_err() { CliExitCode::Interrupted } else { CliExitCode::Error }
        }
        Err(error) if is_hook => send_hook_reply(hook::build_failure_reply(&error)),
        Err(error) => {
            output::print_error(&error.into());
            CliExitCode::Error
        }
    };
    exit_code.into()
}

fn open_workspace(directory: Option<&Path>) -> miette::Result<Workspace> {
    Ok(Workspace::from_repo(&Repo::discover_repository(directory)?)?)
}

fn open_workspace_with_change(directory: Option<&Path>) -> miette::Result<Workspace> {
    Ok(Workspace::from_repo_with_change(&Repo::discover_repository(directory)?)?)
}

/// Whether the command is `hook`, even if the other arguments are invalid.
fn is_called_as_hook() -> bool {
    let is_command_name = |argument: &OsString| argument.to_str().is_some_and(CliCommand::has_subcommand);
    std::env::args_os().skip(1).find(is_command_name).is_some_and(|name| name == "hook")
}

fn parse_optional_locale(tag: &str) -> Result<OptionalLocale, <Locale as FromStr>::Err> {
    if tag.is_empty() { Ok(None) } else { tag.parse().map(Some) }
}

/// Prints the help, the version or the usage error that `error` represents.
fn report_parse_error(error: &clap::Error) -> CliExitCode {
    let arguments: Vec<_> = std::env::args_os().collect();
    if error.use_stderr() {
        output_file::remove_reports_after_usage_error(&arguments);
    }
    language::select_language_from_arguments(&arguments);
    let is_english = i18n::get_locale() == Locale::English;
    // The help is translated and grouped only here, so that a command that runs does not pay for it.
    let mut definition = build_cli_definition();
    if !is_english {
        definition = language::localize_command(definition);
    }
    if let Err(help_output) = help::group_commands(definition).try_get_matches_from(arguments)
        && help_output.kind().as_str().is_none()
    {
        help_output.exit();
    }
    if is_english {
        error.exit();
    }
    for line in language::format_usage_error(error).lines() {
        output::print_stderr_line(line);
    }
    CliExitCode::Error
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_documented(command: &clap::Command) {
        assert!(command.get_about().is_some(), "`{command}` has no help text");
        for argument in command.get_arguments() {
            assert!(argument.get_help().is_some(), "`{}` of `{command}` has no help text", argument.get_id());
        }
        for subcommand in command.get_subcommands() {
            assert_documented(subcommand);
        }
    }

    #[test]
    fn definition_passes_the_assertions_of_clap() {
        build_cli_definition().debug_assert();
    }

    #[test]
    fn every_command_and_argument_has_a_help_text() {
        assert_documented(&build_cli_definition());
    }
}
