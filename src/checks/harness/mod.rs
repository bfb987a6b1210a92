//! Findings about the configuration, and about files that the gate cannot check.

mod changed_files;
mod config_diff;
mod dead_rules;
mod submodules;

use super::{Check, CheckContext, CheckError, CheckFrequency, CheckOutcome};
use crate::config::{STATE_DIR, catalog, get_file_name};
use crate::i18n::tr;
use crate::repo::ROOT_FILE;
use crate::report::Finding;
use crate::util::text::format_count;

pub(super) struct HarnessCheck;

impl Check for HarnessCheck {
    fn get_name(&self) -> &'static str {
        "harness"
    }

    fn get_frequency(&self) -> CheckFrequency {
        CheckFrequency::Once
    }

    fn runs_in_backtest(&self) -> bool {
        false
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut findings = changed_files::check_config_files(context)?;
        findings.extend(context.contracts.iter().filter_map(changed_files::check_contract_terms));
        findings.extend(changed_files::check_eval_records(context)?);
        findings.extend(dead_rules::check_dead_rules(context)?);
        if let Some(finding) = check_committed_state(context) {
            findings.push(finding);
        }
        findings.extend(check_nested_config_files(context));
        if !context.is_limited_to_paths {
            findings.extend(submodules::check_submodules(context.change)?);
        }
        Ok(findings.into())
    }
}

fn check_committed_state(context: &CheckContext<'_>) -> Option<Finding> {
    let head = &context.change.head;
    let tracked_entries: Vec<_> =
        head.list_entries_under(STATE_DIR).iter().chain(head.get(STATE_DIR)).filter(|entry| entry.tracked).collect();
    let first_path = &tracked_entries.first()?.path;
    let message = tr!("Git tracks {} under {STATE_DIR}/.", format_count(tracked_entries.len(), tr!("file")), STATE_DIR);
    Some(catalog::create_finding(catalog::HARNESS_STATE_COMMITTED, Some(first_path), message))
}

/// Reports each harness.toml that the change adds or moves to a subdirectory.
fn check_nested_config_files(context: &CheckContext<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for file in &context.change.files {
        let path = file.get_path();
        let is_new_path = file.new.is_some() && (file.old.is_none() || file.get_removed_path().is_some());
        if is_new_path
            && path != ROOT_FILE
            && get_file_name(path) == ROOT_FILE
            && !context.config.layout.is_config_path(path)
            && !context.config.exclude.is_match(path)
        {
            let message = tr!("This file has no effect, because only the harness.toml at the repository root is read.");
            let help = tr!("Move its settings to the root harness.toml, and limit its rules with `paths`.").into();
            findings.push(Finding { help, ..catalog::create_finding(catalog::HARNESS_UNSCANNED, Some(path), message) });
        }
    }
    findings
}
