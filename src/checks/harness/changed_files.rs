//! Reports changes to the configuration, the spec, contract terms and eval records.

use super::config_diff::{self, ConfigLoosening};
use crate::analysis::contract_selection::ContractVersions;
use crate::checks::{BaseConfig, CheckContext};
use crate::config::{Config, Contract, FileRole, catalog, markdown, strip_directory_prefix};
use crate::i18n::tr;
use crate::repo::{FileChange, FileEntry, ROOT_FILE, Result};
use crate::report::Finding;
use crate::util::text::{compute_digest, format_count};
use crate::verify::results::{self, TrialResults};

fn create_changed_finding(path: &str, message: impl Into<String>) -> Finding {
    catalog::create_finding(catalog::HARNESS_CHANGED, Some(path), message)
}

/// Reports each changed configuration or spec file, with the loosenings that it contains.
pub(super) fn check_config_files(context: &CheckContext<'_>) -> Result<Vec<Finding>> {
    let head_config = context.config;
    let (base_config, loosenings) = match context.base_config {
        BaseConfig::Unchanged if context.change.base.is_none() => return Ok(Vec::new()),
        BaseConfig::Unchanged => (head_config, Vec::new()),
        BaseConfig::Distinct(config) => (config.as_ref(), config_diff::diff_configs(config, head_config)),
        BaseConfig::Invalid(cause) => {
            let message =
                tr!("The base configuration failed to load, so only the head configuration checked this change.");
            return Ok(vec![create_changed_finding(ROOT_FILE, message).with_details(vec![cause.clone()])]);
        }
    };
    let files: Vec<&FileChange> = context
        .change
        .files
        .iter()
        .filter(|file| {
            is_config_or_spec(base_config, file.old.as_ref()) || is_config_or_spec(head_config, file.new.as_ref())
        })
        .collect();

    let mut findings = Vec::new();
    let mut added_files = Vec::new();
    for file in &files {
        let path = file.get_path();
        let is_spec =
            [base_config, head_config].iter().any(|config| config.layout.get_role(path) == Some(FileRole::Spec));
        let base_text = read_comparable_text(context, file.old.as_ref(), is_spec)?;
        let head_text = read_comparable_text(context, file.new.as_ref(), is_spec)?;
        if base_text == head_text && file.get_removed_path().is_none() {
            continue;
        }
        let mut details: Vec<String> = loosenings
            .iter()
            .filter(|loosening| is_caused_by_file(loosening, file, &files))
            .map(|loosening| loosening.description.clone())
            .collect();
        if file.list_paths().any(|path| base_config.layout.get_role(path) == Some(FileRole::Baseline)) {
            let base_results = parse_baseline(base_text.as_deref());
            let head_results = parse_baseline(head_text.as_deref());
            details.extend(results::describe_baseline_loosening(&base_results, &head_results));
        }
        let message = match (&base_text, &head_text) {
            (_, None) if path == ROOT_FILE => tr!("The configuration was deleted."),
            _ if !details.is_empty() => tr!("The configuration was loosened."),
            (None, _) if path == ROOT_FILE => tr!("A configuration was added. It loosens no check."),
            (None, _) => {
                added_files.push((path, head_text.unwrap_or_default()));
                continue;
            }
            (_, None) if is_spec => tr!("This spec file was deleted."),
            _ if is_spec => tr!("The spec was edited."),
            _ => tr!("The configuration was edited. No check was loosened."),
        };
        let finding = create_changed_finding(path, message).with_details(details);
        findings.push(finding.with_identity(&[head_text.unwrap_or_default().as_bytes()]));
    }
    // Report all added files as one finding, so that a new set of rules needs only one approval.
    if let Some((first_path, _)) = added_files.first() {
        let file_count = format_count(added_files.len(), tr!("file"));
        let message = tr!("The change adds {file_count} to the configuration. No check was loosened.", file_count);
        let identity: Vec<&[u8]> =
            added_files.iter().flat_map(|(path, text)| [path.as_bytes(), text.as_bytes()]).collect();
        findings.push(create_changed_finding(first_path, message).with_identity(&identity));
    }
    Ok(findings)
}

fn is_config_or_spec(config: &Config, entry: Option<&FileEntry>) -> bool {
    let role = entry.and_then(|entry| config.layout.get_role(&entry.path));
    role.is_some_and(|role| role.is_gate_config() || role == FileRole::Spec)
}

/// Reads `entry`. If `is_spec`, clears its checkboxes, because completing a task is not an edit of the spec.
fn read_comparable_text(
    context: &CheckContext<'_>,
    entry: Option<&FileEntry>,
    is_spec: bool,
) -> Result<Option<String>> {
    let source = context.sources.get_source(entry)?;
    Ok(source.map(|source| if is_spec { markdown::clear_checkboxes(&source.text) } else { source.text.clone() }))
}

/// Treats a missing or invalid baseline as empty.
fn parse_baseline(text: Option<&str>) -> TrialResults {
    TrialResults::from_text(text.unwrap_or_default()).unwrap_or_default()
}

/// Whether `loosening` is reported on `file`. If the file of a loosened rule is unchanged, harness.toml is the cause.
fn is_caused_by_file(loosening: &ConfigLoosening, file: &FileChange, changed_files: &[&FileChange]) -> bool {
    let is_defining_file = |file: &FileChange| file.list_paths().any(|path| path == loosening.file);
    if changed_files.iter().copied().any(is_defining_file) {
        is_defining_file(file)
    } else {
        file.get_path() == ROOT_FILE
    }
}

/// Reports eval cases and runs that were edited, moved or deleted. Promotions depend on them, so they are append-only.
pub(super) fn check_eval_records(context: &CheckContext<'_>) -> Result<Vec<Finding>> {
    let layout = &context.config.layout;
    let is_eval_record = |path: &str| {
        strip_directory_prefix(path, &layout.dir).is_some_and(|relative_path| {
            (relative_path.starts_with("evals/cases/") || relative_path.starts_with("evals/runs/"))
                && layout.get_role(path) == Some(FileRole::Record)
        })
    };
    let mut findings = Vec::new();
    for file in &context.change.files {
        if !file.old.as_ref().is_some_and(|entry| is_eval_record(&entry.path)) {
            continue;
        }
        let head_source = context.sources.get_source(file.new.as_ref())?;
        let (message, head_text) = match &head_source {
            Some(source) => (tr!("An eval record was edited or moved."), source.text.as_str()),
            None => (tr!("An eval record was deleted."), ""),
        };
        findings.push(create_changed_finding(file.get_path(), message).with_identity(&[head_text.as_bytes()]));
    }
    Ok(findings)
}

/// Reports a contract that exists on the base, if the change deletes it or modifies its terms.
pub(super) fn check_contract_terms(versions: &ContractVersions) -> Option<Finding> {
    let base_contract = versions.old.as_ref()?;
    let (details, path) = match &versions.new {
        Some(head_contract) => {
            (config_diff::diff_contract_terms(base_contract, head_contract), &head_contract.file.path)
        }
        None => (vec![tr!("The contract was deleted.").into()], &base_contract.file.path),
    };
    if details.is_empty() {
        return None;
    }
    // The lower status is hashed, so that an approval remains valid when the status advances.
    let list_status_and_branch = |head_contract: &Contract| {
        let status = head_contract.status.min(base_contract.status);
        [status.as_str().to_owned(), head_contract.branch.clone().unwrap_or_default()]
    };
    let terms_digest = compute_digest(
        versions
            .new
            .iter()
            .flat_map(|contract| contract.list_terms_and_tasks().chain(list_status_and_branch(contract))),
    );
    let message = tr!("The terms of the contract `{}` changed.", base_contract.id);
    Some(create_changed_finding(path, message).with_identity(&[terms_digest.as_bytes()]).with_details(details))
}
