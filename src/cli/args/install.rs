//! The options that are converted to requests of the `install` module.

use crate::cli::choice_parser::build_choice_parser;
use crate::install::{AgentClient, InstallEditOptions, InstallOptions, InstallScope};
use crate::util::choice::Choice;

#[derive(clap::Args)]
pub struct InstallOptionsArgs {
    /// The agent clients to configure [default: those detected in the repository]
    #[arg(long, value_parser = build_choice_parser::<AgentClient>(), value_delimiter = ',', value_name = "NAME,…", ignore_case = true)]
    clients: Vec<AgentClient>,
    #[command(flatten)]
    edits: InstallEditOptionsArgs,
}

impl From<InstallOptionsArgs> for InstallOptions {
    fn from(args: InstallOptionsArgs) -> Self {
        Self { clients: args.clients, edits: args.edits.into() }
    }
}

#[derive(clap::Args)]
pub struct InstallEditOptionsArgs {
    /// Whether to edit the project's files or the user's
    #[arg(long, value_parser = build_choice_parser::<InstallScope>(), default_value = InstallScope::default().get_choice_name(), ignore_case = true)]
    scope: InstallScope,
    /// Print the edits without writing files
    #[arg(long)]
    dry_run: bool,
    /// Remove the entries that this command installed
    #[arg(long)]
    uninstall: bool,
}

impl From<InstallEditOptionsArgs> for InstallEditOptions {
    fn from(args: InstallEditOptionsArgs) -> Self {
        Self { scope: args.scope, dry_run: args.dry_run, uninstall: args.uninstall }
    }
}
