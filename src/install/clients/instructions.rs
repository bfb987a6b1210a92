//! Plans the edits that install skills and the harness section of AGENTS.md and similar files.

use std::path::Path;

use super::edits;
use super::installer::Installer;
use super::options::{EditMode, InstallScope};
use super::plan::FileMode;
use super::registry::{AgentClient, ClientLocation, get_shared_skills_location};
use crate::config::Commentary;
use crate::config::Config;
use crate::install::error::InstallError;
use crate::prompts::{self, expand_prompt};

const GENERATED_FILE_MARKER: &str = "Written by `harness install`";

impl Installer<'_> {
    pub(super) fn configure_instructions(&mut self, client: AgentClient) -> Result<(), InstallError> {
        self.configure_skills(client.get_skills_location())?;
        let instructions_path = match client {
            // Claude Code reads AGENTS.md only if there is no CLAUDE.md.
            AgentClient::ClaudeCode => {
                ["CLAUDE.md", ".claude/CLAUDE.md"].into_iter().find(|path| self.repo.get_root().join(path).exists())
            }
            AgentClient::Gemini => Some("GEMINI.md"),
            _ => None,
        };
        match instructions_path {
            Some(path) => self.edit_instructions_section(path),
            None => Ok(()),
        }
    }

    pub(super) fn configure_shared_instructions(&mut self) -> Result<(), InstallError> {
        self.configure_skills(get_shared_skills_location())?;
        self.edit_instructions_section("AGENTS.md")
    }

    /// Writes or removes a generated file. An existing file without `GENERATED_FILE_MARKER` belongs to the user, and
    /// is not modified.
    pub(super) fn edit_generated_file(&mut self, path: &Path, content: &str) -> Result<(), InstallError> {
        self.plan.edit_file(path, FileMode::Regular, |text| {
            if !text.is_empty() && !text.contains(GENERATED_FILE_MARKER) {
                return Ok(text.to_owned());
            }
            Ok(match self.mode {
                EditMode::Install => format!(
                    "{content}\n<!-- {GENERATED_FILE_MARKER}, which keeps it up to date while this line is here. -->\n"
                ),
                EditMode::Uninstall => String::new(),
            })
        })
    }

    fn configure_skills(&mut self, location: ClientLocation) -> Result<(), InstallError> {
        let Some(directory) = self.resolve_location(location) else { return Ok(()) };
        for (path, skill) in prompts::render_skills(self.load_commentary()) {
            self.edit_generated_file(&directory.join(path), &skill)?;
        }
        Ok(())
    }

    /// Loads the `commentary` setting for a project installation. An invalid configuration is ignored here, because
    /// `doctor` reports it.
    fn load_commentary(&self) -> Option<Commentary> {
        if self.mode == EditMode::Uninstall || self.scope == InstallScope::User {
            return None;
        }
        *self.commentary.get_or_init(|| {
            let snapshot = self.repo.load_working_tree().ok()?;
            Some(Config::from_snapshot(&snapshot).ok()?.commentary)
        })
    }

    fn edit_instructions_section(&mut self, path: &str) -> Result<(), InstallError> {
        if self.scope == InstallScope::User {
            return Ok(());
        }
        self.plan.edit_file(Path::new(path), FileMode::Regular, |text| {
            // A file that imports AGENTS.md would contain the section twice.
            let mode = if text.contains("@AGENTS.md") { EditMode::Uninstall } else { self.mode };
            edits::edit_markdown_section(text, &expand_prompt(prompts::AGENT_INSTRUCTIONS), mode)
        })
    }
}
