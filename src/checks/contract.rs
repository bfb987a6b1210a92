//! Checks that a change has a contract, and that its selected contracts are complete.

use super::{Check, CheckContext, CheckError, CheckOutcome};
use crate::analysis::FindingLocator;
use crate::analysis::contract_selection::{self, ContractVersions};
use crate::config::{Contract, ContractStatus, PathPatterns, PatternAnchor, RuleKind, catalog, subtract_tasks};
use crate::i18n::tr;
use crate::repo::{FileChange, FileContent, FileEntry, Snapshot};
use crate::report::{CheckStatus, Finding, FindingId};

/// Enforces `require_contract`, which also applies to work in progress.
pub(super) struct ContractPresenceCheck;

impl Check for ContractPresenceCheck {
    fn get_name(&self) -> &'static str {
        "contract-presence"
    }

    fn needs_base(&self) -> bool {
        true
    }

    fn runs_in_backtest(&self) -> bool {
        false
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut outcome = CheckOutcome::default();
        let mut changed_paths = context.change.files.iter().flat_map(FileChange::list_paths);
        if context.config.policy.require_contract
            && context.list_selected_contracts().next().is_none()
            && changed_paths.any(|path| !context.config.layout.is_config_path(path))
        {
            let message = tr!("The policy requires a contract, but the change selects none.");
            outcome.findings.push(catalog::create_finding(catalog::CONTRACT_MISSING, None, message));
        }
        Ok(outcome)
    }
}

/// Checks the outputs, dependencies and tasks of the selected contracts.
pub(super) struct ContractCompletionCheck;

impl Check for ContractCompletionCheck {
    fn get_name(&self) -> &'static str {
        "contract-completion"
    }

    fn needs_base(&self) -> bool {
        true
    }

    fn runs_in_partial_mode(&self) -> bool {
        false
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut findings = Vec::new();
        let has_required_command = context.list_commands().any(|(_, is_required)| is_required);
        for versions in context.list_selected_contracts() {
            if let Some(contract) = context.get_contract_version(versions) {
                findings.extend(check_completion(context, versions, contract, has_required_command)?);
            }
        }
        Ok(findings.into())
    }
}

/// Checks the `gates` that are not commands. A command in `gates` is required, so the evidence check reports it.
pub(super) struct ContractGatesCheck;

impl Check for ContractGatesCheck {
    fn get_name(&self) -> &'static str {
        "contract-gates"
    }

    fn runs_in_partial_mode(&self) -> bool {
        false
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut findings = Vec::new();
        for versions in context.list_selected_contracts() {
            let Some(contract) = context.get_contract_version(versions) else { continue };
            let reported_version = versions.new.as_ref().unwrap_or(contract);
            for gate in &contract.gates {
                let Some(message) = describe_open_gate(context, gate) else { continue };
                let mut finding = create_contract_finding(catalog::CONTRACT_GATE_OPEN, reported_version, gate, message);
                FindingLocator::new(&reported_version.file.text)
                    .set_location(&mut finding, &reported_version.find_key_span("gates"));
                findings.push(finding);
            }
        }
        Ok(findings.into())
    }
}

/// `identity` distinguishes the finding from others with the same `id` in `contract`.
fn create_contract_finding(id: FindingId, contract: &Contract, identity: &str, message: String) -> Finding {
    catalog::create_finding(id, Some(&contract.file.path), message).with_identity(&[identity.as_bytes()])
}

/// `contract` is the version in `versions` that applies in `context`.
fn check_completion(
    context: &CheckContext<'_>,
    versions: &ContractVersions,
    contract: &Contract,
    has_required_command: bool,
) -> Result<Vec<Finding>, CheckError> {
    // Report on the head version of the file, so that the findings of both contexts have the same fingerprint.
    let reported_version = versions.new.as_ref().unwrap_or(contract);
    let mut locator = FindingLocator::new(&reported_version.file.text);
    let create_key_finding = |id, key, identity: &str, message| {
        let mut finding = create_contract_finding(id, reported_version, identity, message);
        if versions.new.is_some() {
            locator.set_location(&mut finding, &reported_version.find_key_span(key));
        }
        finding
    };

    let mut findings = Vec::new();
    let head = &context.change.head;
    for output in &contract.outputs {
        if let Some(message) = describe_missing_output(head, output)? {
            findings.push(create_key_finding(catalog::CONTRACT_OUTPUT_MISSING, "outputs", output, message));
        }
    }
    for id in &contract.depends_on {
        let dependency = contract_selection::load_contract(head, &context.config.layout, id)?;
        let message = match dependency.map(|dependency| dependency.status) {
            Some(ContractStatus::Done) => continue,
            Some(status) => tr!("The contract depends on `{id}`, which is {}.", id, status.as_str()),
            None => tr!("The contract depends on `{id}`, which does not exist.", id),
        };
        findings.push(create_key_finding(catalog::CONTRACT_DEPENDENCY_OPEN, "depends_on", id, message));
    }
    if !has_required_command && !context.is_base {
        let message = tr!("No command verifies the contract `{}`.", contract.id);
        findings.push(create_key_finding(catalog::CONTRACT_UNVERIFIABLE, "title", &contract.id, message));
    }

    let create_task_finding =
        |text: &str, message| create_contract_finding(catalog::CONTRACT_TASK_OPEN, reported_version, text, message);
    if context.is_base {
        let deleted_tasks = subtract_tasks(contract.get_tasks(), versions.new.iter().flat_map(Contract::get_tasks));
        for task in deleted_tasks.into_iter().filter(|task| !task.done) {
            let message = tr!("An incomplete task was deleted or reworded: {}", task.text);
            findings.push(create_task_finding(&task.text, message));
        }
    } else {
        for task in contract.list_open_tasks() {
            let finding = create_task_finding(&task.text, tr!("This task is incomplete: {}", task.text));
            findings.push(locator.build_occurrence(finding, task.span.clone(), task.span.clone()).item);
        }
    }
    Ok(findings)
}

/// Returns `None` if `gate` is a command, or an `external` rule that passed, was attested or was skipped.
fn describe_open_gate(context: &CheckContext<'_>, gate: &str) -> Option<String> {
    if context.config.commands.iter().any(|command| command.id == gate) {
        return None;
    }
    let is_external = context.config.find_rule(gate).is_some_and(|rule| matches!(rule.kind, RuleKind::External { .. }));
    let result = if is_external { context.earlier_results.iter().find(|result| result.id == gate) } else { None };
    match result.map(|result| result.status) {
        Some(CheckStatus::Passed | CheckStatus::Attested | CheckStatus::Skipped) => None,
        Some(CheckStatus::Failed) => Some(tr!("The gate `{gate}` has failed.", gate)),
        Some(CheckStatus::Unverified) => Some(tr!("The gate `{gate}` has not been checked.", gate)),
        None => Some(tr!("The gate `{gate}` is neither a command nor an enabled `external` rule.", gate)),
    }
}

/// Returns `None` if `output` matches a file in `head` that is not blank.
fn describe_missing_output(head: &Snapshot, output: &str) -> Result<Option<String>, CheckError> {
    // An exact path takes precedence, because a file name such as `[id].tsx` is also a valid pattern.
    let entries: Vec<&FileEntry> = match head.get(output) {
        Some(entry) => vec![entry],
        None => {
            let pattern = PathPatterns::new(vec![output.to_owned()], PatternAnchor::Root).unwrap_or_default();
            let mut matches_output = pattern.build_filter();
            head.get_entries().iter().filter(|entry| matches_output(&entry.path)).collect()
        }
    };
    if entries.is_empty() {
        return Ok(Some(tr!("The output `{output}` does not exist, or git ignores it.", output)));
    }
    for entry in entries {
        match head.repo.read_content(entry)? {
            FileContent::Text(text) if text.trim().is_empty() => {}
            FileContent::Unreadable(_) | FileContent::SymlinkOrSubmodule => {}
            _ => return Ok(None),
        }
    }
    Ok(Some(tr!("The output `{output}` is empty.", output)))
}
