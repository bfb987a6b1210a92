//! Plans the edits that configure a client's MCP server and hooks.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::edits::{self, GATE_SERVER};
use super::options::{EditMode, InstallScope};
use super::plan::{EditPlan, FileEditSummary, FileMode};
use super::registry::{AgentClient, ClientLocation, HOOK_COMMAND};
use crate::config::Commentary;
use crate::i18n::tr;
use crate::install::error::InstallError;
use crate::repo::Repo;

#[derive(Serialize)]
pub struct InstallReport {
    schema: u32,
    pub clients: Vec<String>,
    pub files: Vec<FileEditSummary>,
    #[serde(rename = "next")]
    pub next_steps: Vec<String>,
}

/// Collects file edits and manual steps. No file is written before `finish_install`.
pub(in crate::install) struct Installer<'a> {
    pub(super) repo: &'a Repo,
    pub(super) scope: InstallScope,
    pub(super) mode: EditMode,
    /// Caches the `commentary` setting of the configuration.
    pub(super) commentary: OnceCell<Option<Commentary>>,
    pub(super) plan: EditPlan,
    next_steps: Vec<String>,
}

impl<'a> Installer<'a> {
    pub(super) fn new(repo: &'a Repo, scope: InstallScope, mode: EditMode) -> Self {
        let plan = EditPlan::new(repo.get_root());
        Self { repo, scope, mode, commentary: OnceCell::new(), plan, next_steps: Vec::new() }
    }

    pub(super) fn finish_install(
        self,
        clients: Vec<AgentClient>,
        dry_run: bool,
    ) -> Result<InstallReport, InstallError> {
        if !dry_run {
            self.plan.apply_edits()?;
        }
        let clients = clients.into_iter().map(AgentClient::get_name).collect();
        Ok(InstallReport { schema: 1, clients, files: self.plan.summarize_edits(dry_run), next_steps: self.next_steps })
    }

    /// Returns whether no edit and no manual step is planned.
    pub(super) fn is_noop(&self) -> bool {
        self.plan.is_empty() && self.next_steps.is_empty()
    }

    /// Records a manual `step` for the user. An uninstallation has no manual steps.
    pub(super) fn add_next_step(&mut self, step: impl Into<String>) {
        if self.mode == EditMode::Install {
            self.next_steps.push(step.into());
        }
    }

    /// Selects the path of `location` for this scope. A project path is relative to the repository root.
    pub(super) fn resolve_location(&self, location: ClientLocation) -> Option<PathBuf> {
        let project_path = location
            .project_paths
            .iter()
            .find(|path| self.repo.get_root().join(path).exists())
            .or(location.project_paths.first())
            .map(PathBuf::from);
        match self.scope {
            InstallScope::Auto => project_path.or(location.user_path),
            InstallScope::Project => project_path,
            InstallScope::User => location.user_path,
        }
    }

    pub(in crate::install) fn configure_server(&mut self, client: AgentClient) -> Result<(), InstallError> {
        let Some(path) = self.resolve_location(client.get_server_location()) else {
            let name = client.get_name();
            self.add_next_step(tr!(
                "{name} supports MCP servers only in user settings. Run `harness install --clients {name} --scope user`.",
                name
            ));
            return Ok(());
        };
        let (servers_key, entry) = client.build_server_entry(path.is_relative());
        self.plan.edit_file(&path, FileMode::Regular, |text| match client {
            AgentClient::Codex => {
                edits::edit_toml_server(text, GATE_SERVER, "command = \"harness\"\nargs = [\"mcp\"]\n", self.mode)
            }
            _ => edits::edit_json_server(text, servers_key, GATE_SERVER, &entry, self.mode),
        })
    }

    pub(in crate::install) fn configure_hooks(&mut self, client: AgentClient) -> Result<(), InstallError> {
        let Some(path) = self.resolve_location(client.get_hook_location()) else { return Ok(()) };
        if client == AgentClient::Cline {
            return self.configure_cline_hooks(&path);
        }
        let requires_version = matches!(client, AgentClient::Cursor | AgentClient::Vscode);
        self.plan.edit_file(&path, FileMode::Regular, |text| {
            edits::edit_hooks(text, &client.build_hook_entries(), requires_version, self.mode)
        })
    }

    /// Cline runs one script per event from `hooks_directory`.
    fn configure_cline_hooks(&mut self, hooks_directory: &Path) -> Result<(), InstallError> {
        let root = self.repo.get_root();
        if root.join(hooks_directory).parent().is_some_and(Path::is_file) {
            self.add_next_step(tr!(
                "Cline's hooks require .clinerules to be a directory. Convert the file to a directory, and run `harness install` again."
            ));
            return Ok(());
        }
        for (event, _) in AgentClient::Cline.build_hook_entries() {
            let script_path = hooks_directory.join(event);
            // Only one program can read the event from stdin, so the command cannot be added to the user's script.
            let is_user_script = std::fs::read_to_string(root.join(&script_path))
                .is_ok_and(|text| !text.is_empty() && !text.contains(HOOK_COMMAND));
            if is_user_script {
                self.add_next_step(tr!(
                    "{} already exists. Edit it to call `{HOOK_COMMAND}`.",
                    script_path.display(),
                    HOOK_COMMAND
                ));
                continue;
            }
            self.plan.edit_file(&script_path, FileMode::Executable, |text| {
                edits::edit_shell_script(text, &format!("exec {HOOK_COMMAND}"), self.mode)
            })?;
        }
        Ok(())
    }
}
