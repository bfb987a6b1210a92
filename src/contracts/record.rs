//! The serializable form of a contract.

use serde::Serialize;

use super::Result;
use crate::config::{ARCHIVE_SUBDIRECTORY, Budget, Contract, ContractStatus, Priority, get_parent_directory};
use crate::workspace::Workspace;

#[derive(Serialize)]
pub struct TaskRecord {
    pub text: String,
    pub done: bool,
}

/// A contract as it appears in command output and MCP responses.
#[derive(Serialize)]
pub struct ContractRecord {
    pub id: String,
    pub path: String,
    pub title: String,
    pub status: ContractStatus,
    pub branch: Option<String>,
    pub goal: String,
    pub scope: Option<Vec<String>>,
    pub forbid: Vec<String>,
    pub outputs: Vec<String>,
    pub verify: Vec<String>,
    pub budget: Budget,
    pub milestone: Option<String>,
    pub depends_on: Vec<String>,
    pub requirements: Vec<String>,
    pub priority: Priority,
    pub gates: Vec<String>,
    pub archived: bool,
    pub tasks: Vec<TaskRecord>,
}

impl From<&Contract> for ContractRecord {
    fn from(contract: &Contract) -> Self {
        Self {
            id: contract.id.clone(),
            path: contract.file.path.clone(),
            title: contract.title.clone(),
            status: contract.status,
            branch: contract.branch.clone(),
            goal: contract.extract_goal(),
            scope: contract.scope.as_ref().map(|scope| scope.sources.clone()),
            forbid: contract.forbid.sources.clone(),
            outputs: contract.outputs.clone(),
            verify: contract.commands.iter().map(|command| command.run.clone()).collect(),
            budget: contract.budget,
            milestone: contract.milestone.clone(),
            depends_on: contract.depends_on.clone(),
            requirements: contract.requirements.clone(),
            priority: contract.priority,
            gates: contract.gates.clone(),
            archived: get_parent_directory(&contract.file.path).ends_with(ARCHIVE_SUBDIRECTORY),
            tasks: contract
                .get_tasks()
                .iter()
                .map(|task| TaskRecord { text: task.text.clone(), done: task.done })
                .collect(),
        }
    }
}

pub fn list_contracts(workspace: &Workspace) -> Result<Vec<ContractRecord>> {
    Ok(workspace.load_all_contracts()?.iter().map(ContractRecord::from).collect())
}

pub fn get_contract_record(workspace: &Workspace, id: &str) -> Result<ContractRecord> {
    Ok(ContractRecord::from(&workspace.load_contract(id)?))
}
