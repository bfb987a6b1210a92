//! `harness doctor`: checks the configuration, the clients, the MCP server and CI, and reports a fix for each problem.

mod ci;
mod client;
mod codex;
mod problem;

use std::process::Command;
use std::time::Duration;

use miette::Diagnostic;
use serde::Serialize;
use serde_json::json;

use super::clients::{AgentClient, detect_clients};
use crate::analysis::contract_selection;
use crate::config::Config;
use crate::config::spec::Spec;
use crate::i18n::tr;
use crate::process::rpc::McpConnection;
use crate::repo::{ChangeSelection, Repo};
use crate::util::text::{collapse_whitespace, format_count};
use problem::{DoctorOutcome, SetupProblem};

const SERVER_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub struct DoctorCheck {
    pub id: String,
    pub ok: bool,
    pub message: String,
    pub fix: Option<String>,
}

impl DoctorCheck {
    fn from_outcome(id: &str, outcome: DoctorOutcome) -> Self {
        let id = id.to_owned();
        match outcome {
            Ok(message) => Self { id, ok: true, message, fix: None },
            Err(problem) => {
                let fix = match problem.help() {
                    Some(help) => collapse_whitespace(&help.to_string()),
                    None => tr!("Run `harness check` for details.").into(),
                };
                Self { id, ok: false, message: collapse_whitespace(&problem.to_string()), fix: Some(fix) }
            }
        }
    }
}

pub fn run_doctor_checks(repo: &Repo) -> Vec<DoctorCheck> {
    let clients: Vec<AgentClient> = detect_clients(repo).collect();
    let mut checks = Vec::new();
    let mut record_outcome = |id: &str, outcome| checks.push(DoctorCheck::from_outcome(id, outcome));
    record_outcome("harness", check_config(repo));
    record_outcome("base", check_base(repo));
    for &client in &clients {
        record_outcome(&format!("client/{}", client.get_name()), client::check_client(repo, client));
    }
    if clients.is_empty() {
        record_outcome("clients", Ok(tr!("No coding agent was detected in this repository.").into()));
    }
    if clients.contains(&AgentClient::Codex) {
        record_outcome("codex-trust", codex::check_codex_trust(repo));
    }
    record_outcome("server", check_mcp_server(repo));
    record_outcome("ci", ci::check_ci_job(repo));
    checks
}

fn check_config(repo: &Repo) -> DoctorOutcome {
    let snapshot = repo.load_working_tree()?;
    let config = Config::from_snapshot(&snapshot)?;
    if !config.layout.has_root_file {
        return Err(SetupProblem::MissingConfig);
    }
    Spec::from_snapshot(&snapshot, &config.layout)?;
    for path in &config.layout.baselines {
        crate::checks::evals::load_baseline(&snapshot, path)?;
    }
    let contract_count = contract_selection::load_all_contracts(&snapshot, &config.layout)?.len();
    let counts = [
        format_count(config.commands.len(), tr!("command")),
        format_count(config.rules.len(), tr!("rule")),
        format_count(contract_count, tr!("contract")),
    ];
    Ok(tr!("The configuration is valid: {}.", counts.join(", ")))
}

fn check_base(repo: &Repo) -> DoctorOutcome {
    let base = repo.compute_change(&ChangeSelection::default())?.base.ok_or(SetupProblem::NotGitRepository)?;
    Ok(tr!("Changes are compared with {}.", base.name))
}

/// Starts `harness mcp` from PATH, as a client does, and checks its tool list.
fn check_mcp_server(repo: &Repo) -> DoctorOutcome {
    let mut command = Command::new("harness");
    command.arg("mcp").current_dir(repo.get_root());
    let response = McpConnection::connect_to_server(command, SERVER_TIMEOUT)
        .and_then(|mut connection| connection.send_request("tools/list", &json!({})))
        .map_err(|error| SetupProblem::ServerUnavailable { error })?;
    let tools = response["tools"].as_array().ok_or(SetupProblem::MissingGateTools)?;
    if !tools.iter().any(|tool| tool["name"] == "harness_check") {
        return Err(SetupProblem::MissingGateTools);
    }
    Ok(tr!("`harness mcp` responds and lists {}.", format_count(tools.len(), tr!("tool"))))
}
