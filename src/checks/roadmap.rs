//! Reports dependency cycles between contracts, and completed milestones that have open contracts.

use std::collections::{BTreeMap, HashSet};

use super::{Check, CheckContext, CheckError, CheckFrequency, CheckOutcome};
use crate::analysis::contract_graph::ContractGraph;
use crate::analysis::{FindingLocator, contract_selection};
use crate::config::roadmap::{Milestone, Roadmap};
use crate::config::{ConfigFile, Contract, ContractStatus, FileRole, catalog};
use crate::i18n::tr;
use crate::repo::FileChange;
use crate::report::Finding;
use crate::util::text::{format_count, format_list};

const MAX_LISTED_CONTRACT_COUNT: usize = 10;

/// A description of the state of each open contract, by contract id.
type OpenContracts<'a> = BTreeMap<&'a str, &'static str>;

pub(super) struct RoadmapCheck;

impl Check for RoadmapCheck {
    fn get_name(&self) -> &'static str {
        "roadmap"
    }

    fn get_frequency(&self) -> CheckFrequency {
        CheckFrequency::Once
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let change = context.change;
        let layout = &context.config.layout;
        let is_roadmap_or_contract =
            |path: &str| Roadmap::is_roadmap_path(layout, path) || layout.get_role(path) == Some(FileRole::Contract);
        if !change.files.iter().flat_map(FileChange::list_paths).any(is_roadmap_or_contract) {
            return Ok(CheckOutcome::default());
        }
        let roadmap = Roadmap::from_snapshot(&change.head, layout)?;
        // If the base roadmap fails to load, treat every completed milestone as newly completed.
        let base_roadmap = match change.base {
            Some(_) => Roadmap::from_snapshot(change.get_base_snapshot(), layout).unwrap_or_default(),
            None => Roadmap::default(),
        };
        let is_newly_completed = |milestone: &Milestone| {
            !base_roadmap.milestones.iter().any(|base| base.is_complete && base.has_id(&milestone.id))
        };
        let completed_milestones = roadmap.milestones.iter().filter(|milestone| milestone.is_complete);
        let contracts = load_contracts(context, completed_milestones.clone().any(is_newly_completed))?;

        let mut findings = check_cycles(context, &contracts);
        let Some(roadmap_file) = &roadmap.file else { return Ok(findings.into()) };
        for milestone in completed_milestones {
            let open_contracts = if is_newly_completed(milestone) {
                list_open_contracts(context, milestone, &contracts)
            } else {
                list_newly_open_contracts(context, milestone)
            };
            if !open_contracts.is_empty() {
                findings.push(build_milestone_finding(roadmap_file, milestone, &open_contracts));
            }
        }
        Ok(findings.into())
    }
}

/// Loads all head contracts if the change completes a milestone or modifies a dependency, and otherwise none.
fn load_contracts(context: &CheckContext<'_>, completes_milestone: bool) -> Result<Vec<Contract>, CheckError> {
    let modifies_dependencies = context.change.base.is_none()
        || context
            .contracts
            .iter()
            .any(|versions| get_dependency_ids(versions.old.as_ref()) != get_dependency_ids(versions.new.as_ref()));
    let mut contracts = Vec::new();
    if !modifies_dependencies && !completes_milestone {
        return Ok(contracts);
    }
    for load_result in contract_selection::load_each_contract(&context.change.head, &context.config.layout) {
        match load_result {
            Ok(contract) => contracts.push(contract),
            // The invalid contract may belong to the completed milestone.
            Err(error) if completes_milestone => return Err(error.into()),
            // The error is reported for the change that selects this contract.
            Err(_) => {}
        }
    }
    Ok(contracts)
}

/// A missing or dropped contract has no dependencies.
fn get_dependency_ids(contract: Option<&Contract>) -> &[String] {
    match contract {
        Some(contract) if contract.status != ContractStatus::Dropped => &contract.depends_on,
        _ => &[],
    }
}

fn is_new_dependency(context: &CheckContext<'_>, contract: &Contract, dependency_id: &String) -> bool {
    match context.contracts.iter().find(|versions| versions.id == contract.id) {
        Some(versions) => !get_dependency_ids(versions.old.as_ref()).contains(dependency_id),
        None => context.change.base.is_none(),
    }
}

/// Reports each cycle that contains a new dependency, on the first contract that declares one.
fn check_cycles(context: &CheckContext<'_>, contracts: &[Contract]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for cycle in ContractGraph::new(contracts).find_cycles() {
        let member_ids: HashSet<&str> = cycle.iter().map(|contract| contract.id.as_str()).collect();
        let adds_cycle_edge = |contract: &&Contract| {
            contract
                .depends_on
                .iter()
                .any(|id| member_ids.contains(id.as_str()) && is_new_dependency(context, contract, id))
        };
        if let Some(contract) = cycle.iter().copied().find(adds_cycle_edge) {
            findings.push(build_cycle_finding(contract, &cycle));
        }
    }
    findings
}

fn build_cycle_finding(contract: &Contract, cycle: &[&Contract]) -> Finding {
    let quoted_ids: Vec<String> = cycle.iter().map(|member| format!("`{}`", member.id)).collect();
    let message = match quoted_ids.as_slice() {
        [id] => tr!("{id} depends on itself.", id),
        _ => tr!("These contracts form a dependency cycle: {}.", format_list(&quoted_ids, MAX_LISTED_CONTRACT_COUNT)),
    };
    let mut finding = catalog::create_finding(catalog::ROADMAP_CYCLE, Some(&contract.file.path), message)
        .with_identity(&[quoted_ids.concat().as_bytes()]);
    FindingLocator::new(&contract.file.text).set_location(&mut finding, &contract.find_key_span("depends_on"));
    finding
}

fn build_milestone_finding(
    roadmap_file: &ConfigFile,
    milestone: &Milestone,
    open_contracts: &OpenContracts<'_>,
) -> Finding {
    let contract_count = format_count(open_contracts.len(), tr!("contract"));
    let message =
        tr!("Milestone {} is marked complete, with {contract_count} still open.", milestone.id, contract_count);
    let identity: Vec<&[u8]> = open_contracts.keys().map(|id| id.as_bytes()).chain([milestone.id.as_bytes()]).collect();
    let details = open_contracts
        .iter()
        .take(MAX_LISTED_CONTRACT_COUNT)
        .map(|(id, state)| tr!("`{id}` is {state}.", id, state))
        .collect();
    let mut finding = catalog::create_finding(catalog::ROADMAP_MILESTONE_OPEN, Some(&roadmap_file.path), message)
        .with_identity(&identity)
        .with_details(details);
    FindingLocator::new(&roadmap_file.text).set_location(&mut finding, &milestone.span);
    finding
}

fn is_open_in_milestone(contract: &Contract, milestone: &Milestone) -> bool {
    !contract.status.is_closed() && contract.milestone.as_ref().is_some_and(|id| milestone.has_id(id))
}

/// Returns the contracts that the change opens in `milestone`, which was already complete on the base.
fn list_newly_open_contracts<'a>(context: &CheckContext<'a>, milestone: &Milestone) -> OpenContracts<'a> {
    context
        .contracts
        .iter()
        .filter(|versions| !versions.old.as_ref().is_some_and(|base| is_open_in_milestone(base, milestone)))
        .filter_map(|versions| versions.new.as_ref())
        .filter(|contract| is_open_in_milestone(contract, milestone))
        .map(|contract| (contract.id.as_str(), contract.status.as_str()))
        .collect()
}

/// Returns all open contracts of `milestone`, which the change marks complete.
fn list_open_contracts<'a>(
    context: &CheckContext<'a>,
    milestone: &Milestone,
    head_contracts: &'a [Contract],
) -> OpenContracts<'a> {
    let mut open_contracts = OpenContracts::new();
    // The base terms also apply: removing a contract from the milestone does not complete the contract.
    for versions in context.contracts {
        if versions.old.as_ref().is_some_and(|base| is_open_in_milestone(base, milestone))
            && versions.new.as_ref().is_none_or(|head| !head.status.is_closed())
        {
            open_contracts.insert(&versions.id, tr!("incomplete, and the change removes it from the milestone"));
        }
    }
    // The status of a contract that is still in the milestone replaces that description.
    for contract in head_contracts.iter().filter(|contract| is_open_in_milestone(contract, milestone)) {
        open_contracts.insert(&contract.id, contract.status.as_str());
    }
    open_contracts
}
