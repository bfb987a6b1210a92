//! The fidelity review: an agent compares completed work with the spec. Each difference becomes a proposal.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;

use super::agent_turns::{build_read_only_turn, run_standalone_turn};
use super::error::{Result, RunnerError};
use super::event_log::{EventLog, EventLogCallback};
use super::options::{AgentOptions, select_reviewer};
use crate::agent;
use crate::config::ContractStatus;
use crate::config::runner::RunnerSettings;
use crate::contracts;
use crate::i18n::tr;
use crate::prompts::{self, expand_prompt, quote_untrusted_text};
use crate::redact::Redacted;
use crate::repo::Repo;
use crate::spec::{self, Proposal, ProposalRequest};
use crate::util::choice::{choices, format_enum_value};
use crate::workspace::Workspace;

const MAX_SPEC_LENGTH: usize = 200_000;
const MAX_LISTED_CONTRACT_COUNT: usize = 100;

choices! {
    SpecEntryKind { #[default] Step, Requirement, Decision }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FidelityResponse {
    proposals: Vec<FidelitySuggestion>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FidelitySuggestion {
    kind: SpecEntryKind,
    /// The key of the entry to change, such as REQ-003, or an empty string for a new entry
    key: String,
    title: String,
    body: String,
    /// The evidence in the code, with file paths
    #[serde(rename = "why")]
    rationale: String,
}

/// Compares the working tree and the most recent completed contracts with the spec.
pub fn review_fidelity(
    workspace: &Workspace,
    agent_options: &AgentOptions,
    on_entry: EventLogCallback<'_>,
) -> Result<Vec<Proposal>> {
    let completed_ids: Vec<String> = contracts::list_contracts(workspace)?
        .into_iter()
        .filter(|contract| contract.status == ContractStatus::Done)
        .rev()
        .take(MAX_LISTED_CONTRACT_COUNT)
        .map(|contract| contract.id)
        .collect();
    let mut settings = agent_options.override_settings(&workspace.get_config().runner);
    if agent_options.provider.is_some() || agent_options.model.is_some() {
        settings.reviewer = None;
        settings.reviewer_model = None;
    }
    if spec::load_spec(workspace)?.entries.is_empty() {
        return Err(RunnerError::MissingSpec);
    }
    let repo = workspace.get_repo();
    compare_with_spec(repo, repo.get_root(), &completed_ids, &settings, &EventLog::from_callback(on_entry))
}

/// Reads the code and the spec in `source_directory`, and writes the proposals to `proposal_repo`.
pub fn compare_with_spec(
    proposal_repo: &Repo,
    source_directory: &Path,
    completed_ids: &[String],
    settings: &RunnerSettings,
    event_log: &EventLog<'_>,
) -> Result<Vec<Proposal>> {
    let workspace = Workspace::from_repo(&Repo::discover_repository(Some(source_directory))?)?;
    let excerpt = spec::build_spec_excerpt(&workspace, &[])?;
    if excerpt.entries.is_empty() {
        return Ok(Vec::new());
    }
    let contract_list: String = completed_ids
        .iter()
        .filter_map(|id| contracts::get_contract_record(&workspace, id).ok())
        .map(|contract| format!("{}: {}\n", contract.path, contract.title))
        .collect();
    let prompt = format!(
        "{}\nThe spec:\n{}\n\nThe completed contracts:\n{}\n",
        expand_prompt(prompts::FIDELITY_PROMPT),
        quote_untrusted_text(&Redacted::new(&excerpt.markdown).truncate(MAX_SPEC_LENGTH)),
        quote_untrusted_text(&contract_list)
    );
    let (provider, model) = select_reviewer(settings);
    event_log.log_note(tr!("{} is comparing the completed work with the spec.", provider.get_display_name()));
    let turn = build_read_only_turn(&prompt, source_directory, model, settings.timeout.0);
    let response: FidelityResponse =
        agent::request_structured_output(turn, |turn| run_standalone_turn(provider, &turn, event_log))?;

    let mut proposals = Vec::new();
    for FidelitySuggestion { kind, key, title, body, rationale } in response.proposals {
        let request = ProposalRequest {
            target: format!("{}/{key}", format_enum_value(&kind)),
            title: Some(title.clone()),
            body: Some(body),
            why: rationale,
            ..ProposalRequest::default()
        };
        match spec::create_proposal(&Workspace::from_repo(proposal_repo)?, &request) {
            Ok(proposal) => proposals.push(proposal),
            Err(error) => event_log.log_note(tr!("Cannot create the proposal \"{title}\": {error}", title, error)),
        }
    }
    Ok(proposals)
}
