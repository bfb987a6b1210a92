//! `harness install`: adds the gate to the settings of coding agents, or removes it.

mod bridge;
mod commit_hook;
mod edits;
mod installer;
mod instructions;
mod options;
mod plan;
mod registry;

pub use bridge::install_bridge;
pub use installer::InstallReport;
use installer::Installer;
use options::EditMode;
pub use options::{InstallEditOptions, InstallOptions, InstallScope};
pub use registry::AgentClient;
pub(super) use registry::{HOOK_COMMAND, get_codex_home};

use super::error::InstallError;
use crate::i18n::tr;
use crate::repo::{ROOT_FILE, Repo};

pub(super) fn detect_clients(repo: &Repo) -> impl Iterator<Item = AgentClient> + '_ {
    AgentClient::iter_all()
        .filter(|client| client.list_marker_paths().iter().any(|path| repo.get_root().join(path).exists()))
}

pub fn install_clients(repo: &Repo, options: &InstallOptions) -> Result<InstallReport, InstallError> {
    let InstallEditOptions { scope, dry_run, uninstall } = options.edits;
    let clients = select_clients(repo, options);
    let mut installer = Installer::new(repo, scope, options.edits.get_mode());
    for &client in &clients {
        installer.configure_server(client)?;
        installer.configure_hooks(client)?;
        installer.configure_instructions(client)?;
        if uninstall && let Some(provider) = client.get_bridge_provider() {
            installer.configure_bridge(provider)?;
        }
    }
    // The files that all clients share are removed only with the last client.
    let keeps_shared_files =
        uninstall && detect_clients(repo).any(|client| !clients.contains(&client) && has_server(repo, scope, client));
    if !keeps_shared_files {
        installer.configure_shared_instructions()?;
        if scope != InstallScope::User && repo.is_in_git() {
            installer.configure_commit_hook()?;
        }
    }
    add_final_steps(&mut installer, &clients);
    installer.finish_install(clients, dry_run)
}

/// Returns the first scope in which `configure` plans no change, which means that it is already installed there.
pub(super) fn find_installed_scope(
    repo: &Repo,
    configure: impl Fn(&mut Installer<'_>) -> Result<(), InstallError>,
) -> Result<Option<InstallScope>, InstallError> {
    for scope in [InstallScope::Auto, InstallScope::User] {
        let mut installer = Installer::new(repo, scope, EditMode::Install);
        configure(&mut installer)?;
        if installer.is_noop() {
            return Ok(Some(scope));
        }
    }
    Ok(None)
}

fn select_clients(repo: &Repo, options: &InstallOptions) -> Vec<AgentClient> {
    match options.clients.as_slice() {
        [] if options.edits.uninstall && options.edits.scope == InstallScope::User => AgentClient::iter_all().collect(),
        [] => detect_clients(repo).collect(),
        requested_clients => AgentClient::iter_all()
            .filter(|client| requested_clients.contains(client) || requested_clients.contains(&AgentClient::All))
            .collect(),
    }
}

/// Returns whether the settings of `client` contain the gate's MCP server, by planning its removal.
fn has_server(repo: &Repo, scope: InstallScope, client: AgentClient) -> bool {
    let mut installer = Installer::new(repo, scope, EditMode::Uninstall);
    installer.configure_server(client).is_ok() && !installer.is_noop()
}

fn add_final_steps(installer: &mut Installer<'_>, clients: &[AgentClient]) {
    if clients.is_empty() {
        installer.add_next_step(tr!(
            "No coding agent was detected. Specify the clients, for example `harness install --clients claude-code,codex`."
        ));
    }
    if !installer.repo.get_root().join(ROOT_FILE).exists() {
        installer.add_next_step(tr!("Run `harness init` to configure the test command."));
    }
    if clients.contains(&AgentClient::Codex) {
        installer.add_next_step(tr!(
            "Start Codex in this directory, trust the project, and trust the hooks with /hooks. Codex skips untrusted hooks."
        ));
    }
    installer.add_next_step(tr!("Run `harness doctor` to check the installation."));
}
