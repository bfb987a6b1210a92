//! The list of all checks.

use super::{Check, contract, evals, evidence, external, harness, integrity, lint, roadmap, rules, scope, spec, tasks};

/// The checks in execution order, which is also the order of `checks[]` in the report.
///
/// A check sees only the results of the checks before it. Commands run when `EvidenceCheck` requests their evidence,
/// so the checks before it read the working tree before a command can modify it.
pub const CHECKS: &[&dyn Check] = &[
    &rules::RulesCheck,
    &integrity::IntegrityCheck,
    &tasks::TasksCheck,
    &scope::ScopeCheck,
    &scope::BudgetCheck,
    &contract::ContractPresenceCheck,
    &contract::ContractCompletionCheck,
    &evals::BaselineFileCheck,
    &spec::SpecCheck,
    &roadmap::RoadmapCheck,
    &evidence::EvidenceCheck,
    &lint::LintCheck,
    &evals::EvalCheck,
    &external::ExternalRulesCheck,
    &contract::ContractGatesCheck,
    &harness::HarnessCheck,
];

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::CHECKS;

    #[test]
    fn check_names_are_unique() {
        let names: HashSet<&str> = CHECKS.iter().map(|check| check.get_name()).collect();
        assert_eq!(names.len(), CHECKS.len());
    }
}
