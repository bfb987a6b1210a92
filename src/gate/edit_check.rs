//! Checks individual files without scanning the rest of the working tree, for the hooks before and after an edit.

use super::pipeline::{check_change, check_repository, load_change};
use super::{CheckOptions, GateError};
use crate::config::{Config, ConfigLayout, FileRole, STATE_DIR, catalog, strip_directory_prefix};
use crate::i18n::tr;
use crate::repo::{Change, Repo};
use crate::report::{Finding, FindingGroup, Report};

/// The groups whose findings may be resolved by a change to another file.
const CROSS_FILE_GROUPS: [FindingGroup; 3] = [catalog::INTEGRITY_GROUP, catalog::TASKS_GROUP, catalog::CONTRACT_GROUP];

/// A file that an agent may not edit without approval.
pub struct EditRestriction {
    pub path: String,
    pub reason: String,
}

/// Loads the changes to `paths` and to the configuration files.
fn load_partial_change(
    repo: &Repo,
    options: &CheckOptions,
    layout: &ConfigLayout,
    paths: &[String],
) -> Result<Change, GateError> {
    let path_filter = layout.list_config_paths().chain(paths.iter().cloned()).collect();
    load_change(repo, &CheckOptions { path_filter, ..options.clone() })
}

fn check_partial_change(change: &Change, options: &CheckOptions) -> Result<Report, GateError> {
    check_change(change, &Config::from_snapshot(&change.head)?, options)
}

fn filter_findings_by_path(report: Report, paths: &[String]) -> Vec<Finding> {
    let mut findings = report.findings;
    findings.retain(|finding| finding.path.as_ref().is_some_and(|path| paths.contains(path)));
    findings
}

/// Returns the new findings in `paths`. `is_full_write` means that the agent wrote the entire content of the files.
pub fn check_edited_files(
    repo: &Repo,
    options: &CheckOptions,
    paths: &[String],
    is_full_write: bool,
) -> Result<Vec<Finding>, GateError> {
    let options = CheckOptions { partial: true, ..options.clone() };
    let change = load_partial_change(repo, &options, &ConfigLayout::from_disk(repo)?, paths)?;
    let findings = filter_findings_by_path(check_partial_change(&change, &options)?, paths);
    // A file that is not in the base may be the target of a rename, in which case its findings may be pre-existing.
    let may_be_renamed = |path: &str| {
        let mut added_entries = change.files.iter().filter(|file| file.old.is_none()).flat_map(|file| &file.new);
        added_entries.any(|entry| entry.path == path && (entry.tracked || !is_full_write))
    };
    let needs_full_check = |finding: &Finding| {
        CROSS_FILE_GROUPS.iter().any(|group| finding.rule.is_in_group(*group))
            || finding.path.as_deref().is_some_and(may_be_renamed)
    };
    if findings.iter().any(needs_full_check) {
        return Ok(filter_findings_by_path(check_repository(repo, &options, &())?, paths));
    }
    Ok(findings)
}

/// Returns the restrictions on editing `paths`, except those that a reviewer has approved.
pub fn list_edit_restrictions(
    repo: &Repo,
    options: &CheckOptions,
    paths: &[String],
) -> Result<Vec<EditRestriction>, GateError> {
    let options = CheckOptions { partial: true, ..options.clone() };
    let layout = ConfigLayout::from_disk(repo).unwrap_or_default();
    let check_result = load_partial_change(repo, &options, &layout, paths)
        .and_then(|change| check_partial_change(&change.with_edits_to(paths), &options));
    let mut restrictions = Vec::new();
    for path in paths {
        if let Some(reason) = find_restriction_reason(repo, &layout, check_result.as_ref().ok(), path)? {
            restrictions.push(EditRestriction { path: path.clone(), reason });
        }
    }
    // A restriction takes precedence over an error, so that an invalid configuration is still protected.
    if restrictions.is_empty() {
        check_result?;
    }
    Ok(restrictions)
}

/// `report` is the result of checking a simulated edit of `path`, or `None` if that check returned an error.
fn find_restriction_reason(
    repo: &Repo,
    layout: &ConfigLayout,
    report: Option<&Report>,
    path: &str,
) -> Result<Option<String>, GateError> {
    if strip_directory_prefix(path, STATE_DIR).is_some() {
        return Ok(Some(tr!("The file contains local state, which only `harness` may write.").to_owned()));
    }
    let is_at_path = |finding: &&Finding| finding.path.as_deref() == Some(path);
    if layout.get_role(path).is_some_and(FileRole::is_gate_config) {
        let mut waived_findings = report.iter().flat_map(|report| &report.waived).filter(is_at_path);
        if !waived_findings.any(|finding| finding.rule == catalog::HARNESS_CHANGED) {
            return Ok(Some(tr!("The file is part of the configuration that checks this change.").to_owned()));
        }
    }
    let scope_finding = report
        .iter()
        .flat_map(|report| &report.findings)
        .filter(is_at_path)
        .find(|finding| finding.rule == catalog::SCOPE_PROTECTED || finding.rule == catalog::SCOPE_OUTSIDE);
    Ok(match scope_finding {
        Some(finding) if finding.rule == catalog::SCOPE_PROTECTED => {
            Some(tr!("The file matches `protected` in the policy.").to_owned())
        }
        // A file that git ignores is never part of a change, so the scope does not apply to it.
        Some(finding) if !repo.is_ignored(path)? => Some(finding.message.clone()),
        _ => None,
    })
}
