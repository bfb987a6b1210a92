//! `harness bridge setup`: configures each agent with the other agent as an MCP server, and a skill that calls it.

use serde_json::json;

use super::edits::{self, McpServerEntry};
use super::installer::{InstallReport, Installer};
use super::options::InstallEditOptions;
use super::plan::FileMode;
use super::registry::{self, AgentClient};
use crate::config::runner::AgentProvider;
use crate::i18n::tr;
use crate::install::error::InstallError;
use crate::prompts;
use crate::repo::Repo;
use crate::util::text::format_diagnostic;

/// Codex passes only the listed environment variables to a server. Without `DEPTH_VARIABLE`, the agents could call
/// each other recursively without limit.
const FORWARDED_ENV_VARIABLES: &[&str] = &[
    crate::agent::DEPTH_VARIABLE,
    "HARNESS_BRIDGE_TIMEOUT_MS",
    "HARNESS_BRIDGE_MAX_RETRIES",
    "HARNESS_BRIDGE_DEBUG",
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CONFIG_DIR",
    "HTTPS_PROXY",
    "NO_PROXY",
];

/// Slightly longer than the bridge's timeout, so that the caller receives the bridge's timeout error.
const TOOL_TIMEOUT_SECONDS: u32 = 1860;

/// Returns the client that calls `provider` through the bridge.
fn get_calling_client(provider: AgentProvider) -> AgentClient {
    match provider {
        AgentProvider::Codex => AgentClient::ClaudeCode,
        AgentProvider::Claude => AgentClient::Codex,
    }
}

pub fn install_bridge(
    repo: &Repo,
    providers: &[AgentProvider],
    options: &InstallEditOptions,
) -> Result<InstallReport, InstallError> {
    let mut installer = Installer::new(repo, options.scope, options.get_mode());
    for &provider in providers {
        installer.configure_bridge(provider)?;
    }
    if !options.uninstall {
        for &provider in providers {
            if let Err(error) = crate::agent::check_program(provider) {
                installer.add_next_step(format_diagnostic(&error).replace('\n', ". "));
            }
            installer.add_next_step(match provider {
                AgentProvider::Codex => tr!("Restart Claude Code, allow the MCP server `codex`, and run /codex."),
                AgentProvider::Claude => tr!("Restart Codex, trust the project, and use the skill `claude`."),
            });
        }
    }
    installer.finish_install(providers.iter().copied().map(get_calling_client).collect(), options.dry_run)
}

impl Installer<'_> {
    pub(super) fn configure_bridge(&mut self, provider: AgentProvider) -> Result<(), InstallError> {
        self.configure_bridge_server(provider)?;
        let skills_location = match get_calling_client(provider) {
            AgentClient::Codex => registry::get_shared_skills_location(),
            client => client.get_skills_location(),
        };
        if let Some(directory) = self.resolve_location(skills_location) {
            let skill = prompts::BRIDGE_SKILL
                .replace("NAME", provider.as_str())
                .replace("TITLE", provider.get_display_name())
                .replace("THREAD", provider.get_conversation_field().0);
            self.edit_generated_file(&directory.join(provider.as_str()).join("SKILL.md"), &skill)?;
        }
        if provider == AgentProvider::Codex
            && let Some(directory) = self.resolve_location(registry::get_claude_subagents_location())
        {
            self.edit_generated_file(&directory.join("codex-teammate.md"), prompts::TEAMMATE_PROMPT)?;
        }
        Ok(())
    }

    fn configure_bridge_server(&mut self, provider: AgentProvider) -> Result<(), InstallError> {
        let client = get_calling_client(provider);
        let Some(path) = self.resolve_location(client.get_server_location()) else { return Ok(()) };
        let name = provider.as_str();
        let server = McpServerEntry { name, subcommand: "bridge" };
        self.plan.edit_file(&path, FileMode::Regular, |text| {
            if client == AgentClient::Codex {
                let variables = json!(FORWARDED_ENV_VARIABLES).to_string().replace(',', ", ");
                let table_body = format!(
                    "command = \"harness\"\nargs = [\"bridge\", \"serve\", \"{name}\"]\ntool_timeout_sec = {TOOL_TIMEOUT_SECONDS}\nenv_vars = {variables}\n"
                );
                edits::edit_toml_server(text, server, &table_body, self.mode)
            } else {
                let entry = json!({ "type": "stdio", "command": "harness", "args": ["bridge", "serve", name] });
                edits::edit_json_server(text, "mcpServers", server, &entry, self.mode)
            }
        })
    }
}
