//! `harness plan`: an agent splits a goal into contracts.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;

use super::agent_turns::{build_read_only_turn, run_standalone_turn};
use super::error::{PlanError, Result, RunnerError};
use super::event_log::{EventLog, EventLogCallback};
use super::options::AgentOptions;
use crate::agent;
use crate::analysis::contract_graph::ContractGraph;
use crate::config::{ConfigFile, Contract};
use crate::contracts::{self, ContractRecord, NewContract};
use crate::prompts::{self, expand_prompt, quote_untrusted_text};
use crate::redact::Redacted;
use crate::spec;
use crate::util::text::{outln, to_slug};
use crate::workspace::Workspace;

const MAX_SPEC_LENGTH: usize = 100_000;
const MAX_LISTED_CONTRACT_COUNT: usize = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PlanResponse {
    contracts: Vec<PlannedContract>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct PlannedContract {
    /// A lowercase identifier with words separated by hyphens
    id: String,
    title: String,
    goal: String,
    /// The conditions that must be true when the contract is complete
    tasks: Vec<String>,
    /// The files and directories that the contract may change, including its tests
    scope: Vec<String>,
    /// Shell commands that fail until the contract is complete, in addition to the project's commands
    verify: Vec<String>,
    /// The ids of prerequisite contracts, either in this plan or already existing
    depends_on: Vec<String>,
}

/// Writes the contracts with the status `planned`, in dependency order. If any is invalid, none is written.
pub fn plan_contracts(
    workspace: &Workspace,
    goal: &str,
    agent_options: &AgentOptions,
    dry_run: bool,
    on_entry: EventLogCallback<'_>,
) -> Result<Vec<ContractRecord>> {
    workspace.require_config()?;
    if goal.trim().is_empty() {
        return Err(RunnerError::EmptyGoal);
    }
    let settings = agent_options.override_settings(&workspace.get_config().runner);
    let event_log = EventLog::from_callback(on_entry);
    let prompt = build_plan_prompt(workspace, goal)?;
    let turn =
        build_read_only_turn(&prompt, workspace.get_repo().get_root(), settings.model.as_deref(), settings.timeout.0);
    let plan: PlanResponse =
        agent::request_structured_output(turn, |turn| run_standalone_turn(settings.provider, &turn, &event_log))?;

    let mut contracts = Vec::new();
    for planned_contract in plan.contracts {
        contracts.push(parse_contract(workspace, &planned_contract.into_contract(workspace))?);
    }
    let graph = ContractGraph::new(&contracts);
    validate_plan(workspace, &contracts, &graph).map_err(RunnerError::InvalidPlan)?;
    let sorted_contracts = graph.sort_contracts_topologically(&contracts.iter().collect::<Vec<_>>());
    if !dry_run {
        for contract in &sorted_contracts {
            workspace.write_or_remove_file(&contract.file.path, Some(contract.file.text.as_bytes()))?;
        }
    }
    Ok(sorted_contracts.into_iter().map(Into::into).collect())
}

fn build_plan_prompt(workspace: &Workspace, goal: &str) -> Result<String> {
    let open_contract_list: String = contracts::list_contracts(workspace)?
        .into_iter()
        .filter(|contract| !contract.status.is_closed())
        .take(MAX_LISTED_CONTRACT_COUNT)
        .map(|contract| format!("{}: {}\n", contract.id, contract.title))
        .collect();
    let spec_text = Redacted::new(&spec::build_spec_excerpt(workspace, &[])?.markdown).truncate(MAX_SPEC_LENGTH);
    let mut prompt = expand_prompt(prompts::PLAN_PROMPT);
    for (heading, text) in [("The goal", goal), ("The open contracts", &open_contract_list), ("The spec", &spec_text)] {
        outln!(prompt, "\n{heading}:\n{}", quote_untrusted_text(text));
    }
    Ok(prompt)
}

impl PlannedContract {
    fn into_contract(self, workspace: &Workspace) -> NewContract {
        let Self { id, title, goal, tasks, scope, verify, depends_on } = self;
        let depends_on =
            depends_on.into_iter().map(|id| if workspace.has_contract(&id) { id } else { to_slug(&id) }).collect();
        NewContract {
            id: Some(to_slug(&Redacted::known_formats_only(&id))),
            title,
            goal: Some(goal),
            tasks,
            scope,
            verify,
            depends_on,
            ..NewContract::default()
        }
    }
}

fn parse_contract(workspace: &Workspace, draft: &NewContract) -> Result<Contract> {
    let directory = workspace.get_config().layout.get_contracts_directory();
    let path = format!("{directory}/{}.md", draft.id.as_deref().unwrap_or_default());
    let text = Redacted::known_formats_only(&draft.render_markdown(None)).into();
    Ok(Contract::from_file(ConfigFile { path, text })?)
}

fn validate_plan(
    workspace: &Workspace,
    contracts: &[Contract],
    graph: &ContractGraph<'_>,
) -> std::result::Result<(), PlanError> {
    if contracts.is_empty() {
        return Err(PlanError::Empty);
    }
    let mut planned_ids = HashSet::new();
    for contract in contracts {
        let id = contract.id.clone();
        if matches!(id.as_str(), "" | "readme") {
            return Err(PlanError::InvalidId { id });
        }
        let is_repeated = !planned_ids.insert(&contract.id);
        if is_repeated
            || workspace.has_contract(&id)
            || workspace.get_repo().get_root().join(&contract.file.path).exists()
        {
            return Err(PlanError::DuplicateId { id });
        }
        if contract.title.is_empty() || contract.get_tasks().is_empty() {
            return Err(PlanError::IncompleteContract { id });
        }
        for dependency in &contract.depends_on {
            if graph.get(dependency).is_none() && !workspace.has_contract(dependency) {
                return Err(PlanError::UnknownDependency { id, dependency: dependency.clone() });
            }
        }
    }
    match graph.find_cycles().first().and_then(|cycle| cycle.first()) {
        Some(contract) => Err(PlanError::DependencyCycle { id: contract.id.clone() }),
        None => Ok(()),
    }
}
