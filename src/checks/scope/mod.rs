//! Checks that a change stays within its permitted paths and its budget.

mod budget;
mod dependencies;

use std::collections::HashMap;

pub(super) use budget::BudgetCheck;

use super::{Check, CheckContext, CheckError, CheckOutcome};
use crate::config::{Contract, catalog};
use crate::i18n::tr;
use crate::repo::FileChange;
use crate::report::{Finding, Level};
use crate::util::text::format_list;

const MAX_LISTED_CONTRACT_COUNT: usize = 3;
const MAX_LISTED_PATTERN_COUNT: usize = 30;

pub(super) struct ScopeCheck;

impl Check for ScopeCheck {
    fn get_name(&self) -> &'static str {
        "scope"
    }

    fn needs_base(&self) -> bool {
        true
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut findings = check_protected_files(context)?;
        let contracts: Vec<&Contract> = context.list_enforced_contracts().collect();
        for path in context.change.files.iter().flat_map(FileChange::list_paths) {
            if !context.config.layout.is_config_path(path)
                && let Some(message) = find_scope_violation(context, &contracts, path)
            {
                findings.push(catalog::create_finding(catalog::SCOPE_OUTSIDE, Some(path), message).with_identity(&[]));
            }
        }
        if context.config.get_effective_level(&catalog::SCOPE_NEW_DEPENDENCY, Level::Off) != Level::Off {
            findings.extend(dependencies::check_new_dependencies(context)?);
        }
        Ok(findings.into())
    }
}

fn check_protected_files(context: &CheckContext<'_>) -> Result<Vec<Finding>, CheckError> {
    let mut protected_files: HashMap<&str, &FileChange> = HashMap::new();
    for file in &context.change.files {
        for path in file.list_paths().filter(|path| context.config.policy.protected.is_match(path)) {
            protected_files.insert(path, file);
        }
    }
    if protected_files.is_empty() {
        return Ok(Vec::new());
    }
    // The fingerprint includes the blob id, so that an approval does not cover a later edit.
    let head_entries =
        context.change.head.list_with_content_ids(|entry| protected_files.contains_key(entry.path.as_str()))?;
    let blob_ids: HashMap<&str, &str> =
        head_entries.iter().filter_map(|entry| Some((entry.path.as_str(), entry.blob.as_deref()?))).collect();
    let mut findings = Vec::new();
    for (path, file) in protected_files {
        let blob_id = blob_ids.get(path).copied().unwrap_or_default();
        let finding =
            catalog::create_finding(catalog::SCOPE_PROTECTED, Some(path), describe_protected_change(path, file));
        findings.push(finding.with_identity(&[blob_id.as_bytes()]));
    }
    Ok(findings)
}

/// `path` is the protected path. For a rename, it can be either the source or the target.
fn describe_protected_change(path: &str, file: &FileChange) -> String {
    match (&file.old, &file.new, file.get_removed_path()) {
        (None, _, _) => tr!("A protected file was added.").into(),
        (_, None, _) => tr!("A protected file was deleted.").into(),
        (_, _, None) => tr!("A protected file was edited.").into(),
        (_, _, Some(source_path)) if source_path == path => tr!("A protected file was moved to {}.", file.get_path()),
        (_, _, Some(source_path)) => tr!("A protected file was moved here from {source_path}.", source_path),
    }
}

/// Returns a message if `contracts` or the policy do not permit changing `path`.
fn find_scope_violation(context: &CheckContext<'_>, contracts: &[&Contract], path: &str) -> Option<String> {
    if let Some(contract) = contracts.iter().find(|contract| contract.forbid.is_match(path)) {
        return Some(tr!("The contract `{}` forbids changing this file.", contract.id));
    }
    let permits_path = |contract: &&Contract| contract.scope.as_ref().is_none_or(|scope| scope.is_match(path));
    if !contracts.is_empty() && !contracts.iter().any(permits_path) {
        let quoted_ids: Vec<String> = contracts.iter().map(|contract| format!("`{}`", contract.id)).collect();
        let names = if quoted_ids.len() > MAX_LISTED_CONTRACT_COUNT {
            format_list(&quoted_ids, MAX_LISTED_CONTRACT_COUNT)
        } else {
            quoted_ids.join(tr!(" and "))
        };
        let patterns: Vec<String> =
            contracts.iter().flat_map(|contract| &contract.scope).flat_map(|scope| &scope.sources).cloned().collect();
        let pattern_list = format_list(&patterns, MAX_LISTED_PATTERN_COUNT);
        return Some(tr!("This file is outside the scope of {names}: {}", names, pattern_list));
    }
    let write_roots = context.config.policy.write_roots.as_ref().filter(|roots| !roots.is_match(path))?;
    Some(tr!("This file is outside the policy's write roots: {}", write_roots.sources.join(", ")))
}
