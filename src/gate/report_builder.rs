//! Builds the report from an evaluation: sorts the findings, masks secrets and adds the data that renderers need.

use std::collections::BTreeMap;

use rayon::prelude::*;

use super::EvidenceMode;
use super::evaluate::GateEvaluation;
use super::session::CheckSession;
use crate::analysis::change_summary::summarize_change;
use crate::analysis::test_extraction::TestFilePair;
use crate::checks::integrity::extract_test_pairs;
use crate::config::{Contract, catalog, strip_directory_prefix};
use crate::redact::{Redacted, redact_in_place};
use crate::repo::{FileEntry, ROOT_FILE};
use crate::report::{
    ChangeSummary, CheckResult, CheckStatus, ContractSummary, EvalComparison, Finding, Report, ReportKind, RuleInfo,
};

pub(super) fn build_report(session: &CheckSession<'_>, mut evaluation: GateEvaluation) -> Report {
    let change = session.change;
    evaluation.findings.par_sort_unstable_by(Finding::compare_by_severity);
    evaluation.findings.par_iter_mut().with_min_len(256).for_each(mask_finding);
    let (waived, findings): (Vec<_>, Vec<_>) =
        evaluation.findings.into_iter().partition(|finding| finding.waiver_reason.is_some());

    let rules = collect_rule_info(session, &findings);
    for check in &mut evaluation.checks {
        for text in check.command.iter_mut().chain(&mut check.reason).chain(&mut check.details) {
            redact_in_place(text);
        }
        if check.status == CheckStatus::Passed
            && findings.iter().any(|finding| is_finding_of_check(finding, &check.id, &rules))
        {
            check.status = CheckStatus::Failed;
        }
    }
    for comparison in &mut evaluation.evals {
        mask_comparison(comparison);
    }

    let contracts = session
        .contracts
        .iter()
        .filter(|versions| versions.is_selected)
        .filter_map(|versions| versions.new.as_ref().or(versions.old.as_ref()))
        .map(summarize_contract)
        .collect();
    let fallback_entry =
        change.head.get(ROOT_FILE).or_else(|| change.head.get_entries().iter().find(|entry| entry.is_file()));
    let missing_paths = findings
        .iter()
        .filter_map(|finding| finding.path.as_ref())
        .filter(|path| !change.head.get(path).is_some_and(FileEntry::is_file))
        .cloned()
        .collect();
    Report {
        kind: match session.options.mode {
            EvidenceMode::Verify(_) => ReportKind::CommandsOnly,
            _ if session.options.partial => ReportKind::InProgress,
            _ => ReportKind::Done,
        },
        touches_code: change.files.iter().any(|file| !session.head_config.layout.is_config_path(file.get_path())),
        change_summary: session.needs_change_summary().then(|| build_change_summary(session, evaluation.test_pairs)),
        missing_paths,
        findings,
        waived,
        checks: evaluation.checks,
        evals: evaluation.evals,
        changed_paths: if change.base.is_some() { change.list_paths() } else { Vec::new() },
        files: evaluation.file_counts,
        head_source: change.head_source.clone(),
        head: change.head_commit.clone(),
        branch: session.branch.clone(),
        base: change.base.clone(),
        approved: evaluation.is_approved,
        contracts,
        rules,
        fallback_path: fallback_entry.map_or(ROOT_FILE, |entry| &entry.path).to_owned(),
    }
}

/// `test_pairs` is `None` if the integrity pack is disabled.
fn build_change_summary(session: &CheckSession<'_>, test_pairs: Option<Vec<TestFilePair>>) -> ChangeSummary {
    // A read error must not affect the verdict. Without `test_pairs`, the summary lists test files by path.
    let test_pairs = test_pairs.or_else(|| extract_test_pairs(&session.get_head_context()).ok()).unwrap_or_default();
    let mut summary = summarize_change(session.change, session.head_config, session.sources, &test_pairs);
    mask_change_summary(&mut summary);
    summary
}

fn mask_change_summary(summary: &mut ChangeSummary) {
    let file_lists = [
        &mut summary.source_files,
        &mut summary.other_test_files,
        &mut summary.snapshots,
        &mut summary.uncompared_manifests,
        &mut summary.lockfiles,
    ];
    for file in file_lists.into_iter().flatten() {
        mask_identifier(&mut file.path);
        file.base_path.iter_mut().for_each(mask_identifier);
    }
    for test in &mut summary.tests {
        mask_identifier(&mut test.path);
        test.base_path.iter_mut().for_each(mask_identifier);
        redact_in_place(&mut test.name);
        test.base_name.iter_mut().for_each(redact_in_place);
    }
    for dependency in &mut summary.dependencies {
        mask_identifier(&mut dependency.path);
    }
}

/// Returns the masked description of each rule in `findings`, from the head or else the base configuration.
fn collect_rule_info(session: &CheckSession<'_>, findings: &[Finding]) -> BTreeMap<String, RuleInfo> {
    let mut rules = BTreeMap::new();
    for finding in findings {
        let id = finding.rule.as_str();
        if rules.contains_key(id) {
            continue;
        }
        let rule_info = session
            .head_config
            .get_rule_info(id)
            .or_else(|| session.base_config.get_distinct_config()?.get_rule_info(id));
        if let Some(mut rule_info) = rule_info {
            redact_in_place(&mut rule_info.summary);
            redact_in_place(&mut rule_info.description);
            redact_in_place(&mut rule_info.help);
            rules.insert(id.to_owned(), rule_info);
        }
    }
    rules
}

fn is_finding_of_check(finding: &Finding, check_id: &str, rules: &BTreeMap<String, RuleInfo>) -> bool {
    match check_id {
        CheckResult::RULES_ID => rules.get(finding.rule.as_str()).is_some_and(|rule_info| rule_info.file.is_some()),
        CheckResult::SECRETS_HISTORY_ID => finding.rule.is_in_group(catalog::SECRETS_GROUP) && finding.region.is_none(),
        _ if let Some(command_id) = check_id.strip_prefix("verify/") => {
            let lint_name = catalog::LINT_GROUP.strip_prefix(&finding.rule);
            finding.level == crate::report::Level::Block
                && lint_name.is_some_and(|name| strip_directory_prefix(name, command_id).is_some())
        }
        id_prefix => strip_directory_prefix(&finding.rule, id_prefix).is_some(),
    }
}

fn summarize_contract(contract: &Contract) -> ContractSummary {
    ContractSummary {
        id: contract.id.clone(),
        title: Redacted::new(&contract.title).into_string(),
        tasks: contract.get_tasks().iter().map(|task| (task.done, Redacted::new(&task.text).into_string())).collect(),
    }
}

/// Masks the fields that may quote repository content. Snippets and output are masked before they are truncated.
pub(super) fn mask_finding(finding: &mut Finding) {
    redact_in_place(&mut finding.message);
    redact_in_place(&mut finding.help);
    for detail in &mut finding.details {
        redact_in_place(detail);
    }
    for diff in &mut finding.diffs {
        mask_identifier(&mut diff.path);
        redact_in_place(&mut diff.caption);
        diff.removed_lines.iter_mut().chain(&mut diff.added_lines).for_each(redact_in_place);
    }
    if let Some(reason) = &mut finding.waiver_reason {
        redact_in_place(reason);
    }
    if let Some(path) = &mut finding.path {
        mask_identifier(path);
    }
}

pub(super) fn mask_comparison(comparison: &mut EvalComparison) {
    for split in &mut comparison.splits {
        mask_identifier(&mut split.name);
        let case_lists = [&mut split.lost, &mut split.gained, &mut split.missing, &mut split.regraded];
        for case_name in case_lists.into_iter().flatten() {
            mask_identifier(case_name);
        }
    }
    for case_name in &mut comparison.added {
        mask_identifier(case_name);
    }
}

/// Masks only known credential formats. Callers match on paths and case names, so the values of credential variables
/// are masked in them only when they are printed.
fn mask_identifier(identifier: &mut String) {
    *identifier = Redacted::known_formats_only(identifier).into_string();
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::Region;

    #[test]
    fn check_owns_the_findings_with_its_id_as_prefix() {
        let finding = catalog::create_finding(catalog::TASKS_FILE_MISSING, None, "");
        assert!(is_finding_of_check(&finding, "tasks", &BTreeMap::new()));
        assert!(!is_finding_of_check(&finding, "task", &BTreeMap::new()));
        assert!(!is_finding_of_check(&finding, CheckResult::RULES_ID, &BTreeMap::new()));
    }

    #[test]
    fn secrets_in_diffs_are_masked() {
        let secret = format!("ghp_{}", "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL3oR5");
        let mut finding = catalog::create_finding(catalog::EVIDENCE_MUTANT_SURVIVED, None, "");
        finding.diffs.push(crate::report::CodeDiff {
            caption: secret.clone(),
            path: secret.clone(),
            line: 1,
            removed_lines: vec![secret.clone()],
            added_lines: vec![secret.clone()],
        });
        mask_finding(&mut finding);
        assert!(!format!("{:?}", finding.diffs).contains(&secret));
    }

    #[test]
    fn history_check_owns_only_secrets_without_a_region() {
        let id = catalog::SECRETS_GROUP.create_id("token");
        let mut finding = Finding::new(id, crate::report::Level::Block, Some("a.py"), "", "");
        assert!(is_finding_of_check(&finding, CheckResult::SECRETS_HISTORY_ID, &BTreeMap::new()));
        finding.region = Some(Region { line: 1, column: 1, end_line: 1, end_column: 2 });
        assert!(!is_finding_of_check(&finding, CheckResult::SECRETS_HISTORY_ID, &BTreeMap::new()));
    }
}
