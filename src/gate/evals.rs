//! Eval operations outside a check: comparing two result files, and finding the run that becomes a new baseline.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::pipeline::load_change;
use super::session::CheckSession;
use super::{CheckOptions, GateError, commands, report_builder};
use crate::analysis::SourceCache;
use crate::checks::evals::build_comparison_findings;
use crate::config::{Config, VerifyCommand, catalog};
use crate::repo::{HeadSource, Repo};
use crate::report::{CheckResult, CheckStatus, FileCounts, Finding, Level, Report, ReportKind};
use crate::state::{CommandResult, ReceiptLookup, State};
use crate::verify::results::{ResultsError, TrialResults, compare_to_baseline};

/// Returns the stored result of `command`, if it is valid for the current content of the working tree.
pub fn find_current_result(repo: &Repo, command: &VerifyCommand) -> Result<Option<CommandResult>, GateError> {
    let options = CheckOptions::default();
    let change = load_change(repo, &options)?;
    let config = Config::from_snapshot(&change.head)?;
    let sources = SourceCache::new(&change);
    let session = CheckSession::new(&change, &config, &sources, &options, &())?;
    let job = commands::build_command_job(&session, command);
    let (lookup, _) = job.find_receipt(&State::from_snapshot(&change.head))?;
    Ok(match lookup {
        ReceiptLookup::Current(receipt) if receipt.modified_inputs.is_empty() => Some(receipt.run),
        _ => None,
    })
}

fn read_results(path: &Path) -> Result<TrialResults, ResultsError> {
    TrialResults::from_file(path)?
        .require_trials()
        .map_err(|cause| ResultsError { path: path.display().to_string(), cause })
}

/// Compares two result files, and reports the findings at their default levels.
pub fn compare_results(baseline_path: &Path, candidate_path: &Path) -> Result<Report, ResultsError> {
    let (baseline, candidate) = rayon::join(|| read_results(baseline_path), || read_results(candidate_path));
    let candidate_name = candidate_path.display().to_string();
    let mut comparison = compare_to_baseline(&candidate_name, &baseline?, &candidate?);
    report_builder::mask_comparison(&mut comparison);
    let mut findings = build_comparison_findings(&comparison, &candidate_name);
    findings.sort_by(Finding::compare_by_severity);
    let mut rules = BTreeMap::new();
    for finding in &mut findings {
        report_builder::mask_finding(finding);
        if let Some(definition) = catalog::find_definition(&finding.rule) {
            rules.insert(finding.rule.to_string(), definition.to_rule_info());
        }
    }
    let is_blocked = findings.iter().any(|finding| finding.level == Level::Block);
    let status = if is_blocked { CheckStatus::Failed } else { CheckStatus::Passed };
    Ok(Report {
        rules,
        findings,
        waived: Vec::new(),
        checks: vec![CheckResult { status, ..CheckResult::new_passed("eval") }],
        evals: vec![comparison],
        files: FileCounts { checked: 2, ..FileCounts::default() },
        head_source: HeadSource::WorkingTree,
        head: None,
        base: None,
        branch: None,
        kind: ReportKind::BaselineComparison(baseline_path.display().to_string()),
        changed_paths: Vec::new(),
        change_summary: None,
        touches_code: false,
        contracts: Vec::new(),
        approved: false,
        fallback_path: candidate_name,
        missing_paths: BTreeSet::new(),
    })
}
