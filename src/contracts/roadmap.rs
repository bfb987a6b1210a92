//! Derives the board of ready, active and blocked contracts, and the progress of each milestone.

use std::collections::HashSet;

use serde::Serialize;

use super::record::ContractRecord;
use super::{ContractsError, Result};
use crate::analysis::contract_graph::ContractGraph;
use crate::config::roadmap::{Milestone, Roadmap};
use crate::config::{Contract, ContractStatus, Priority};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::util::text::{find_closest_match, format_list};
use crate::workspace::Workspace;

const MAX_REASON_CHARS: usize = 300;
const MAX_MILESTONE_TITLE_CHARS: usize = 100;
const MAX_LISTED_DEPENDENCY_COUNT: usize = 3;

#[derive(Serialize)]
pub struct BoardEntry {
    pub id: String,
    pub title: String,
    pub priority: Priority,
    pub milestone: Option<String>,
    /// The reason that the contract is in its column.
    #[serde(rename = "why")]
    pub reason: String,
}

/// The open contracts, in columns that are sorted by priority.
#[derive(Default, Serialize)]
pub struct ContractBoard {
    /// Planned contracts whose dependencies are all done.
    pub ready: Vec<BoardEntry>,
    pub active: Vec<BoardEntry>,
    pub blocked: Vec<BoardEntry>,
    /// The ids of the open contracts in dependency order. Present only with a milestone filter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub order: Option<Vec<String>>,
}

#[derive(Serialize)]
pub struct MilestoneProgress {
    pub id: String,
    pub title: String,
    /// Whether ROADMAP.md marks the milestone complete.
    #[serde(rename = "ticked")]
    pub is_marked_complete: bool,
    /// The number of contracts that are done.
    pub done: usize,
    /// The number of contracts, excluding dropped ones.
    pub total: usize,
}

impl ContractBoard {
    pub(super) fn from_contracts(
        contracts: &[Contract],
        roadmap: &Roadmap,
        milestone_filter: Option<&Milestone>,
    ) -> Self {
        let graph = ContractGraph::new(contracts);
        let matches_filter = |contract: &&Contract| {
            milestone_filter.is_none_or(|milestone| contract.milestone.as_ref().is_some_and(|id| milestone.has_id(id)))
        };
        let mut open_contracts: Vec<&Contract> =
            contracts.iter().filter(|contract| !contract.status.is_closed()).filter(matches_filter).collect();
        open_contracts.sort_by_cached_key(|contract| {
            (contract.priority, find_milestone_index(contract, roadmap).unwrap_or(usize::MAX))
        });
        let mut board = Self::default();
        if milestone_filter.is_some() {
            open_contracts = graph.sort_contracts_topologically(&open_contracts);
            board.order = Some(open_contracts.iter().map(|contract| contract.id.clone()).collect());
        }
        let cyclic_ids: HashSet<&str> =
            graph.find_cycles().concat().iter().map(|contract| contract.id.as_str()).collect();
        for contract in open_contracts {
            board.add_contract(contract, &graph, cyclic_ids.contains(contract.id.as_str()));
        }
        board
    }

    fn add_contract(&mut self, contract: &Contract, graph: &ContractGraph<'_>, is_in_cycle: bool) {
        let open_dependencies: Vec<String> = graph
            .list_open_dependencies(contract)
            .map(|(id, status)| format!("{id} ({})", status.map_or(tr!("no such contract"), ContractStatus::as_str)))
            .collect();
        let (column, reason) = match contract.status {
            ContractStatus::Blocked => {
                (&mut self.blocked, contract.find_block_reason().unwrap_or(tr!("no reason is given")).into())
            }
            _ if !open_dependencies.is_empty() => {
                let relation = if is_in_cycle { tr!("in a cycle with") } else { tr!("waits for") };
                (
                    &mut self.blocked,
                    format!("{relation} {}", format_list(&open_dependencies, MAX_LISTED_DEPENDENCY_COUNT)),
                )
            }
            ContractStatus::Active => (&mut self.active, describe_task_progress(contract)),
            _ if contract.depends_on.is_empty() => (&mut self.ready, tr!("has no dependencies").into()),
            _ => (&mut self.ready, tr!("its dependencies are done").into()),
        };
        column.push(BoardEntry {
            id: contract.id.clone(),
            title: contract.title.clone(),
            priority: contract.priority,
            milestone: contract.milestone.clone(),
            reason: Redacted::new(&reason).truncate(MAX_REASON_CHARS).into_string(),
        });
    }
}

fn describe_task_progress(contract: &Contract) -> String {
    let tasks = contract.get_tasks();
    let complete_count = tasks.iter().filter(|task| task.done).count();
    match &contract.branch {
        Some(branch) => tr!("{complete_count}/{} tasks on {branch}", complete_count, tasks.len(), branch),
        None => tr!("{complete_count}/{} tasks", complete_count, tasks.len()),
    }
}

fn find_milestone_index(contract: &Contract, roadmap: &Roadmap) -> Option<usize> {
    roadmap.find_milestone_index(contract.milestone.as_ref()?)
}

pub(super) fn compute_milestone_progress(contracts: &[Contract], roadmap: &Roadmap) -> Vec<MilestoneProgress> {
    let mut milestones: Vec<MilestoneProgress> = roadmap
        .milestones
        .iter()
        .map(|milestone| MilestoneProgress {
            id: milestone.id.clone(),
            title: Redacted::new(&milestone.title).truncate(MAX_MILESTONE_TITLE_CHARS).into(),
            is_marked_complete: milestone.is_complete,
            done: 0,
            total: 0,
        })
        .collect();
    for contract in contracts.iter().filter(|contract| contract.status != ContractStatus::Dropped) {
        if let Some(index) = find_milestone_index(contract, roadmap) {
            milestones[index].total += 1;
            milestones[index].done += usize::from(contract.status == ContractStatus::Done);
        }
    }
    milestones
}

/// Returns the one milestone whose id is `query` or a word of `query`, as in "m5" or "Complete M5".
pub(super) fn find_milestone<'a>(roadmap: &'a Roadmap, query: &str) -> Result<&'a Milestone> {
    let words: Vec<&str> = query
        .split_whitespace()
        .map(|word| word.trim_matches(|character: char| !character.is_alphanumeric()))
        .collect();
    let matching_milestones: Vec<&Milestone> = roadmap
        .milestones
        .iter()
        .filter(|milestone| milestone.has_id(query) || words.iter().any(|word| milestone.has_id(word)))
        .collect();
    match matching_milestones[..] {
        [milestone] => Ok(milestone),
        [] => {
            let ids = roadmap.milestones.iter().map(|milestone| milestone.id.as_str());
            let suggestion = find_closest_match(query, ids).map(str::to_owned);
            Err(ContractsError::UnknownMilestone { query: query.into(), suggestion })
        }
        _ => Err(ContractsError::AmbiguousMilestone { query: query.into() }),
    }
}

pub(super) fn load_roadmap(workspace: &Workspace) -> Result<Roadmap> {
    Ok(Roadmap::from_snapshot(workspace.get_files(), workspace.get_layout())?)
}

pub fn load_board(workspace: &Workspace) -> Result<(Vec<Contract>, ContractBoard)> {
    let contracts = workspace.load_all_contracts()?;
    let board = ContractBoard::from_contracts(&contracts, &load_roadmap(workspace)?, None);
    Ok((contracts, board))
}

pub fn load_roadmap_overview(
    workspace: &Workspace,
) -> Result<(Vec<ContractRecord>, ContractBoard, Vec<MilestoneProgress>)> {
    let contracts = workspace.load_all_contracts()?;
    let roadmap = load_roadmap(workspace)?;
    Ok((
        contracts.iter().map(ContractRecord::from).collect(),
        ContractBoard::from_contracts(&contracts, &roadmap, None),
        compute_milestone_progress(&contracts, &roadmap),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::ConfigFile;

    fn parse_contract(id: &str, front_matter: &str) -> Contract {
        let text = format!("---\ntitle: {id}\n{front_matter}\n---\n");
        Contract::from_file(ConfigFile { path: format!("{id}.md"), text }).unwrap()
    }

    fn list_entry_ids(column: &[BoardEntry]) -> Vec<&str> {
        column.iter().map(|entry| entry.id.as_str()).collect()
    }

    #[test]
    fn board_sorts_by_priority_and_blocks_on_open_dependencies() {
        let contracts = [
            parse_contract("api", "status: planned\ndepends_on: [schema]"),
            parse_contract("hotfix", "status: planned\npriority: P0"),
            parse_contract("page", "status: planned\ndepends_on: [api]"),
            parse_contract("schema", "status: done"),
        ];
        let board = ContractBoard::from_contracts(&contracts, &Roadmap::default(), None);
        assert_eq!(list_entry_ids(&board.ready), ["hotfix", "api"]);
        assert_eq!(list_entry_ids(&board.blocked), ["page"]);
    }

    #[test]
    fn milestone_query_must_match_exactly_one_id() {
        let milestones =
            ["M1", "M2"].map(|id| Milestone { id: id.into(), title: String::new(), is_complete: false, span: 0..0 });
        let roadmap = Roadmap { file: None, milestones: milestones.into() };
        assert_eq!(find_milestone(&roadmap, "Complete m2.").unwrap().id, "M2");
        assert!(matches!(find_milestone(&roadmap, "M1 and M2"), Err(ContractsError::AmbiguousMilestone { .. })));
        assert!(matches!(find_milestone(&roadmap, "M3"), Err(ContractsError::UnknownMilestone { .. })));
    }
}
