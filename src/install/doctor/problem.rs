//! The problems that `harness doctor` reports, each with its fix as the diagnostic's help.

use std::path::PathBuf;

use miette::Diagnostic;
use thiserror::Error;

use crate::config::LoadError;
use crate::i18n::tr;
use crate::install::clients::AgentClient;
use crate::install::error::InstallError;
use crate::repo::RepoError;
use crate::util::text::format_list;

/// A success message, or the problem that the check detected.
pub(super) type DoctorOutcome = Result<String, SetupProblem>;

#[derive(Debug, Error, Diagnostic)]
pub(super) enum SetupProblem {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] RepoError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Load(#[from] LoadError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Install(#[from] InstallError),

    #[error("{}", tr!("harness.toml does not exist, so no test command is required."))]
    #[diagnostic(help("{}", tr!("Run `harness init`.")))]
    MissingConfig,

    #[error("{}", tr!("This directory is not in a git repository, so there is no change to check."))]
    #[diagnostic(help("{}", tr!("Run `git init` and create a commit.")))]
    NotGitRepository,

    #[error("{}", tr!("Neither the MCP server nor the hooks are configured."))]
    #[diagnostic(help("{}", format_install_help(client)))]
    ClientNotConfigured { client: AgentClient },

    #[error("{}", tr!("The MCP server is not configured."))]
    #[diagnostic(help("{}", format_install_help(client)))]
    MissingServer { client: AgentClient },

    #[error("{}", tr!("A hook is missing."))]
    #[diagnostic(help("{}", format_install_help(client)))]
    MissingHook { client: AgentClient },

    #[error("{}", tr!("The client is configured, but a setting disables the MCP server or the hooks."))]
    #[diagnostic(help("{}", tr!("Remove {setting} from {}.", setting, path.display())))]
    DisabledBySetting { setting: &'static str, path: PathBuf },

    #[error("{}", tr!("Agents cannot use `harness mcp`: {error}.", error))]
    #[diagnostic(help("{}", get_path_help()))]
    ServerUnavailable { error: std::io::Error },

    #[error("{}", tr!("`harness mcp` does not list the gate's tools."))]
    #[diagnostic(help("{}", get_path_help()))]
    MissingGateTools,

    #[error("{}", tr!("Codex's config.toml is not valid TOML: {}", error.message()))]
    #[diagnostic(help("{}", tr!("Fix the syntax error.")))]
    InvalidCodexConfig { error: Box<toml::de::Error> },

    #[error("{}", tr!("Codex does not trust this project, so it skips the hooks and the server."))]
    #[diagnostic(help("{}", tr!("Start Codex in this directory, trust the project, and then trust the hooks with /hooks.")))]
    UntrustedProject,

    #[error("{}", tr!("Codex skips these untrusted hooks: {}.", format_list(events, events.len())))]
    #[diagnostic(help("{}", tr!("Start Codex in this directory, and trust the hooks with /hooks.")))]
    UntrustedHooks { events: Vec<String> },

    #[error("{}", tr!("No CI job runs the gate. Local checks can be bypassed, so only CI enforces it."))]
    #[diagnostic(help("{}", tr!("Run `harness init --workflow`.")))]
    MissingCiJob,

    #[error("{}", tr!("{path} still has a placeholder for the Action.", path))]
    #[diagnostic(help("{}", tr!("Replace OWNER/harness@000… with the repository and commit of the harness Action.")))]
    PlaceholderAction { path: String },

    #[error("{}", tr!("{path} runs the gate on a shallow clone, which does not contain the base commit.", path))]
    #[diagnostic(help("{}", tr!("Set `fetch-depth: 0` on the checkout step, or `GIT_DEPTH: 0` on GitLab.")))]
    ShallowClone { path: String },
}

fn format_install_help(client: &AgentClient) -> String {
    tr!("Run `harness install --clients {}`.", client.get_name())
}

fn get_path_help() -> &'static str {
    tr!("Add this executable to PATH as `harness`, before any other program with that name.")
}
