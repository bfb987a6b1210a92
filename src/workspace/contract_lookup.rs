//! Loads the contracts of a workspace, and resolves optional contract ids.

use super::{Result, Workspace, WorkspaceError};
use crate::analysis::contract_selection;
use crate::config::{Contract, ContractStatus};

impl Workspace {
    pub(crate) fn load_contract(&self, id: &str) -> Result<Contract> {
        let layout = self.get_layout();
        match contract_selection::load_contract(&self.files, layout, id)? {
            Some(contract) => Ok(contract),
            None => Err(contract_selection::build_unknown_contract_error(&self.files, layout, id).into()),
        }
    }

    pub fn has_contract(&self, id: &str) -> bool {
        contract_selection::find_contract_file(&self.files, self.get_layout(), id).is_some()
    }

    pub(crate) fn load_all_contracts(&self) -> Result<Vec<Contract>> {
        Ok(contract_selection::load_all_contracts(&self.files, self.get_layout())?)
    }

    /// Returns the contracts in `selected_ids`, or, if there are none, the active and blocked contracts of the current
    /// branch. Unlike the gate's selection, this includes a contract that is started but has no code changes yet.
    pub(crate) fn select_current_contracts<'a>(
        &self,
        contracts: &'a [Contract],
        selected_ids: &[&str],
    ) -> Result<Vec<&'a Contract>> {
        let branch = match &self.change {
            Some(change) => change.branch.clone(),
            None => self.get_repo().get_current_branch()?,
        };
        let selected_contracts: Vec<&Contract> =
            contracts.iter().filter(|contract| selected_ids.contains(&contract.id.as_str())).collect();
        if !selected_contracts.is_empty() {
            return Ok(selected_contracts);
        }
        let is_started_on_branch = |contract: &&Contract| {
            matches!(contract.status, ContractStatus::Active | ContractStatus::Blocked)
                && (contract.branch.is_none() || contract.branch == branch)
        };
        Ok(contracts.iter().filter(is_started_on_branch).collect())
    }

    /// Validates and returns `requested_id`. Without it, returns the ids of the current contracts.
    pub(crate) fn resolve_contract_ids(&self, requested_id: Option<&str>) -> Result<Vec<String>> {
        if let Some(id) = requested_id {
            return Ok(vec![self.load_contract(id)?.id]);
        }
        let contracts = self.load_all_contracts()?;
        let current_contracts = self.select_current_contracts(&contracts, &[])?;
        Ok(current_contracts.iter().map(|contract| contract.id.clone()).collect())
    }

    /// Validates and returns `requested_id`. Without it, there must be exactly one current contract.
    pub fn resolve_single_contract_id(&self, requested_id: Option<&str>) -> Result<String> {
        let mut ids = self.resolve_contract_ids(requested_id)?;
        match ids.len() {
            0 => Err(WorkspaceError::NoCurrentContract),
            1 => Ok(ids.remove(0)),
            _ => Err(WorkspaceError::AmbiguousContract { ids }),
        }
    }
}
