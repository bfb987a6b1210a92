//! Reports inconsistencies between the spec and the directory structure, the steps and the contracts.

use std::collections::HashSet;

use super::{Check, CheckContext, CheckError, CheckFrequency, CheckOutcome};
use crate::analysis::{FindingLocator, contract_selection};
use crate::config::spec::{Spec, SpecEntry, SpecSection};
use crate::config::{Config, ContractStatus, FileRole, PathPatterns, PatternAnchor, catalog, strip_directory_prefix};
use crate::i18n::tr;
use crate::repo::{FileChange, Snapshot};
use crate::report::{CheckResult, Finding, FindingId};
use crate::util::text::{find_line_span, suggest_correction};

pub(super) struct SpecCheck;

impl Check for SpecCheck {
    fn get_name(&self) -> &'static str {
        "spec"
    }

    fn get_frequency(&self) -> CheckFrequency {
        CheckFrequency::Once
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let CheckContext { config, change, .. } = *context;
        let base_config = context.base_config.get_distinct_config().unwrap_or(config);
        let spec = Spec::from_snapshot(&change.head, &config.layout)?;
        let modifies_role = |role| {
            change.files.iter().flat_map(FileChange::list_paths).any(|path| {
                config.layout.get_role(path) == Some(role) || base_config.layout.get_role(path) == Some(role)
            })
        };
        let modifies_spec = modifies_role(FileRole::Spec);
        let includes_references = modifies_spec || modifies_role(FileRole::Contract);
        let mut findings = check_snapshot(config, &spec, &change.head, includes_references);

        let may_spec_differ = modifies_spec || modifies_role(FileRole::Settings);
        if change.base.is_some() && (may_spec_differ || !findings.is_empty()) {
            let base_snapshot = change.get_base_snapshot();
            // A base spec that fails to load is treated as empty, so no finding is pre-existing.
            let base_spec = Spec::from_snapshot(base_snapshot, &base_config.layout).unwrap_or_default();
            // Until approval, the base structure also applies, so that editing the spec cannot hide drift.
            if may_spec_differ && !context.is_approved {
                findings.extend(check_structure_drift(config, &base_spec, &change.head));
            }
            findings =
                filter_new_findings(findings, check_snapshot(config, &base_spec, base_snapshot, includes_references));
        }
        let mut outcome = CheckOutcome::from(findings);
        if !spec.files.is_empty() {
            outcome.checks.push(CheckResult::new_passed("spec"));
        }
        Ok(outcome)
    }
}

/// `includes_references` enables the check of requirement references, which loads every contract.
fn check_snapshot(config: &Config, spec: &Spec, snapshot: &Snapshot, includes_references: bool) -> Vec<Finding> {
    let mut findings = check_structure_drift(config, spec, snapshot);
    findings.extend(check_unverifiable_steps(spec));
    if includes_references {
        findings.extend(check_requirement_references(config, spec, snapshot));
    }
    findings
}

/// Removes duplicates from `findings`, and the findings that are also in `base_findings`.
fn filter_new_findings(findings: Vec<Finding>, base_findings: Vec<Finding>) -> Vec<Finding> {
    let mut seen_fingerprints: HashSet<String> = base_findings.into_iter().map(|finding| finding.fingerprint).collect();
    let mut new_findings = Vec::new();
    for finding in findings {
        if seen_fingerprints.insert(finding.fingerprint.clone()) {
            new_findings.push(finding);
        }
    }
    new_findings
}

fn build_spec_finding(spec: &Spec, entry: &SpecEntry, id: FindingId, message: String, identity: &str) -> Finding {
    let mut finding = catalog::create_finding(id, Some(&entry.file), message).with_identity(&[identity.as_bytes()]);
    if let Some(file) = spec.files.iter().find(|file| file.path == entry.file) {
        FindingLocator::new(&file.text).set_location(&mut finding, &find_line_span(&file.text, entry.span.start));
    }
    finding
}

fn check_structure_drift(config: &Config, spec: &Spec, snapshot: &Snapshot) -> Vec<Finding> {
    let nodes_with_paths: Vec<(&SpecEntry, &str)> =
        spec.filter_entries(SpecSection::Structure).filter_map(|node| Some((node, node.path.as_deref()?))).collect();
    let Some((first_node, _)) = nodes_with_paths.first() else { return Vec::new() };
    let mut findings = Vec::new();
    for (node, path) in &nodes_with_paths {
        if !has_matching_path(snapshot, path) {
            let message = tr!("{} is declared at `{path}`, which does not exist.", node.title, path);
            findings.push(build_spec_finding(spec, node, catalog::SPEC_MISSING_PATH, message, path));
        }
    }
    for (directory, example_path) in find_undeclared_directories(config, spec, snapshot) {
        let message = tr!("`{directory}/` contains code, but has no node in the structure.", directory);
        let finding = catalog::create_finding(catalog::SPEC_UNDECLARED_AREA, Some(&first_node.file), message)
            .with_identity(&[directory.as_bytes()])
            .with_details(vec![tr!("Example: {example_path}", example_path)]);
        findings.push(finding);
    }
    findings
}

/// Whether `snapshot` has a file or directory that matches `path`, which may be a glob.
pub fn has_matching_path(snapshot: &Snapshot, path: &str) -> bool {
    if path.is_empty() || snapshot.get(path).is_some() || !snapshot.list_entries_under(path).is_empty() {
        return true;
    }
    path.contains(['*', '{'])
        && PathPatterns::new(vec![format!("/{path}")], PatternAnchor::Root)
            .is_ok_and(|pattern| snapshot.get_entries().iter().any(|entry| pattern.is_match(&entry.path)))
}

/// Returns each top-level source directory that has no node, with the path of one of its source files. The result is
/// empty if no node has a path.
pub fn find_undeclared_directories<'s>(
    config: &Config,
    spec: &Spec,
    snapshot: &'s Snapshot,
) -> Vec<(&'s str, &'s str)> {
    let declared_paths: Vec<&str> =
        spec.filter_entries(SpecSection::Structure).filter_map(|node| node.path.as_deref()).collect();
    if declared_paths.is_empty() {
        return Vec::new();
    }
    let is_declared = |directory: &str| {
        declared_paths.iter().any(|path| {
            *path == directory || strip_directory_prefix(path, directory).is_some() || path.starts_with('*')
        })
    };
    let find_source_file = |directory: &str| {
        let mut paths = snapshot.list_entries_under(directory).iter().map(|entry| entry.path.as_str());
        paths.find(|path| config.is_code(path) && !config.is_test(path))
    };
    let mut directories: Vec<&str> =
        snapshot.get_entries().iter().filter_map(|entry| Some(entry.path.split_once('/')?.0)).collect();
    directories.dedup();
    directories
        .into_iter()
        .filter(|directory| !directory.starts_with('.') && !is_declared(directory))
        .filter_map(|directory| Some((directory, find_source_file(directory)?)))
        .collect()
}

fn check_unverifiable_steps(spec: &Spec) -> Vec<Finding> {
    let mut findings = Vec::new();
    for step in spec.filter_entries(SpecSection::Step).filter(|step| step.verify.is_none()) {
        let message = tr!("Step {} has no verification command.", step.key);
        findings.push(build_spec_finding(spec, step, catalog::SPEC_UNVERIFIABLE_STEP, message, &step.key));
    }
    findings
}

fn check_requirement_references(config: &Config, spec: &Spec, snapshot: &Snapshot) -> Vec<Finding> {
    let list_keys = || spec.filter_entries(SpecSection::Requirement).map(|requirement| requirement.key.as_str());
    // Skip contracts that fail to load. The error is reported for the change that selects the contract.
    let contracts = contract_selection::load_each_contract(snapshot, &config.layout).into_iter().flatten();
    let mut findings = Vec::new();
    for contract in contracts.filter(|contract| contract.status != ContractStatus::Dropped) {
        let file = &contract.file;
        for reference in &contract.requirements {
            if list_keys().any(|key| key.eq_ignore_ascii_case(reference.trim())) {
                continue;
            }
            let message = tr!("The contract references {reference}, but the spec has no such requirement.", reference);
            let mut finding = catalog::create_finding(catalog::SPEC_UNKNOWN_REQUIREMENT, Some(&file.path), message)
                .with_identity(&[reference.as_bytes()]);
            finding.help = suggest_correction(reference, list_keys(), &finding.help);
            if let Some(key_span) = file.find_span(0, "requirements")
                && let Some(reference_span) = file.find_span(key_span.end, reference)
            {
                FindingLocator::new(&file.text).set_location(&mut finding, &reference_span);
            }
            findings.push(finding);
        }
    }
    findings
}
