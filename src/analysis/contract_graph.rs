//! The dependency graph of contracts.

use std::collections::HashMap;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::config::{Contract, ContractStatus};

pub struct ContractGraph<'a> {
    contracts: &'a [Contract],
    index_by_id: HashMap<&'a str, usize>,
}

impl<'a> ContractGraph<'a> {
    pub fn new(contracts: &'a [Contract]) -> Self {
        Self {
            contracts,
            index_by_id: contracts.iter().enumerate().map(|(index, contract)| (contract.id.as_str(), index)).collect(),
        }
    }

    pub fn get(&self, id: &str) -> Option<&'a Contract> {
        self.index_by_id.get(id).map(|index| &self.contracts[*index])
    }

    /// The id of each dependency of `contract` that is not done, with its status, or `None` if it does not exist.
    pub fn list_open_dependencies(
        &self,
        contract: &'a Contract,
    ) -> impl Iterator<Item = (&'a str, Option<ContractStatus>)> {
        let dependencies =
            contract.depends_on.iter().map(|id| (id.as_str(), self.get(id).map(|dependency| dependency.status)));
        dependencies.filter(|(_, status)| *status != Some(ContractStatus::Done))
    }

    /// The groups of contracts that form a dependency cycle. The dependencies of a dropped contract are ignored.
    pub fn find_cycles(&self) -> Vec<Vec<&'a Contract>> {
        let remaining_contracts =
            self.contracts.iter().enumerate().filter(|(_, contract)| contract.status != ContractStatus::Dropped);
        let edges = remaining_contracts.flat_map(|(dependent_index, contract)| {
            contract
                .depends_on
                .iter()
                .filter_map(move |id| Some((dependent_index, *self.index_by_id.get(id.as_str())?)))
        });
        let graph = DiGraph::<(), (), usize>::from_edges(edges);
        let mut components = kosaraju_scc(&graph);
        components.retain(|component| component.len() > 1 || graph.contains_edge(component[0], component[0]));
        for component in &mut components {
            component.sort();
        }
        components
            .iter()
            .map(|component| component.iter().map(|node| &self.contracts[node.index()]).collect())
            .collect()
    }

    /// The open contracts in `selected` and their open transitive dependencies. Each contract follows its dependencies;
    /// otherwise the order of `selected` is preserved.
    pub fn sort_contracts_topologically(&self, selected: &[&'a Contract]) -> Vec<&'a Contract> {
        let mut is_visited = vec![false; self.contracts.len()];
        let mut order = Vec::new();
        let mut stack: Vec<(&Contract, bool)> = selected.iter().rev().map(|contract| (*contract, false)).collect();
        while let Some((contract, are_dependencies_visited)) = stack.pop() {
            if are_dependencies_visited {
                order.push(contract);
            } else if !contract.status.is_closed() {
                let index = self.index_by_id[contract.id.as_str()];
                if is_visited[index] {
                    continue;
                }
                is_visited[index] = true;
                stack.push((contract, true));
                stack.extend(contract.depends_on.iter().rev().filter_map(|id| Some((self.get(id)?, false))));
            }
        }
        order
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::ConfigFile;

    fn build_contract(id: &str, status: &str, dependencies: &str) -> Contract {
        let text = format!("---\ntitle: T\nstatus: {status}\ndepends_on: [{dependencies}]\n---\n");
        Contract::from_file(ConfigFile { path: format!("{id}.md"), text }).unwrap()
    }

    #[test]
    fn open_dependencies_include_missing_contracts_and_exclude_done_ones() {
        let contracts = [
            build_contract("a", "active", "b, c, missing"),
            build_contract("b", "done", ""),
            build_contract("c", "active", ""),
        ];
        let dependencies: Vec<_> = ContractGraph::new(&contracts).list_open_dependencies(&contracts[0]).collect();
        assert_eq!(dependencies, [("c", Some(ContractStatus::Active)), ("missing", None)]);
    }

    #[test]
    fn dropped_contract_breaks_cycle() {
        for (status, expected_cycle_count) in [("active", 1), ("dropped", 0)] {
            let contracts = [build_contract("a", "active", "b"), build_contract("b", status, "a")];
            assert_eq!(ContractGraph::new(&contracts).find_cycles().len(), expected_cycle_count);
        }
    }
}
