//! Starts, blocks and drops contracts.

use super::file_edit::set_contract_status;
use super::record::ContractRecord;
use super::runs::open_contract_run;
use super::{ContractsError, Result};
use crate::config::{Contract, ContractStatus};
use crate::util::text::collapse_whitespace;
use crate::workspace::Workspace;

/// Returns the current branch, or `None` on the default branch. A contract that recorded the default branch would
/// apply to every later change on it.
pub(super) fn get_feature_branch(workspace: &Workspace) -> Result<Option<String>> {
    let default_branch = workspace.get_repo().find_default_branch()?;
    Ok(workspace.get_repo().get_current_branch()?.filter(|branch| Some(branch) != default_branch.as_ref()))
}

pub fn start_contract(workspace: &Workspace, id: &str) -> Result<ContractRecord> {
    let contract = load_unfinished_contract(workspace, id)?;
    for dependency in &contract.depends_on {
        let status = workspace.load_contract(dependency)?.status;
        if status != ContractStatus::Done {
            return Err(ContractsError::UnfinishedDependency { id: id.into(), dependency: dependency.clone(), status });
        }
    }
    let branch = get_feature_branch(workspace)?;
    open_contract_run(workspace, &contract)?;
    set_contract_status(workspace, &contract, ContractStatus::Active, branch.as_deref(), None)
}

/// Sets `status`, which is `Blocked` or `Dropped`, and appends `reason` to the contract file.
pub fn block_or_drop_contract(
    workspace: &Workspace,
    id: &str,
    status: ContractStatus,
    reason: &str,
) -> Result<ContractRecord> {
    if reason.trim().is_empty() {
        return Err(ContractsError::EmptyReason);
    }
    let contract = load_unfinished_contract(workspace, id)?;
    let label = if status == ContractStatus::Blocked { "Blocked" } else { "Dropped" };
    let note = format!("{label}: {}", collapse_whitespace(reason));
    set_contract_status(workspace, &contract, status, None, Some(&note))
}

fn load_unfinished_contract(workspace: &Workspace, id: &str) -> Result<Contract> {
    let contract = workspace.load_contract(id)?;
    if contract.status == ContractStatus::Done {
        return Err(ContractsError::AlreadyDone { id: id.into() });
    }
    Ok(contract)
}
