//! Runs the registered checks with the head and base configurations, and keeps the more severe version of each finding.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Instant;

use super::session::CheckSession;
use super::waiver_index::WaiverIndex;
use super::{GateError, commands, waiver_validation};
use crate::analysis::test_extraction::TestFilePair;
use crate::checks::registry::CHECKS;
use crate::checks::{BaseConfig, Check, CheckContext, CheckError, CheckFrequency, CheckOutcome, ScanSummary};
use crate::config::catalog;
use crate::i18n::tr;
use crate::report::{CheckResult, CheckStatus, EvalComparison, FileCounts, Finding, Level};
use crate::state::State;

/// The merged results of all contexts.
#[derive(Default)]
pub(super) struct GateEvaluation {
    /// Includes waived findings.
    pub findings: Vec<Finding>,
    pub checks: Vec<CheckResult>,
    pub evals: Vec<EvalComparison>,
    pub file_counts: FileCounts,
    pub is_approved: bool,
    /// The tests of the changed files, if a check extracted them with the head configuration.
    pub test_pairs: Option<Vec<TestFilePair>>,
}

/// The accumulated output of the checks in one context.
struct ContextResults<'a> {
    context: CheckContext<'a>,
    findings: Vec<Finding>,
    checks: Vec<CheckResult>,
    evals: Vec<EvalComparison>,
    scan: ScanSummary,
    test_pairs: Option<Vec<TestFilePair>>,
}

impl<'a> ContextResults<'a> {
    fn new(context: CheckContext<'a>) -> Self {
        Self {
            context,
            findings: Vec::new(),
            checks: Vec::new(),
            evals: Vec::new(),
            scan: ScanSummary::default(),
            test_pairs: None,
        }
    }

    fn run_check(&self, check: &dyn Check) -> Result<CheckOutcome, CheckError> {
        let start_time = tracing::enabled!(tracing::Level::DEBUG).then(Instant::now);
        let outcome = check.run(&CheckContext { earlier_results: &self.checks, ..self.context })?;
        if let Some(start_time) = start_time {
            let elapsed_ms = start_time.elapsed().as_micros() as f64 / 1000.0;
            tracing::debug!(check = check.get_name(), elapsed_ms, "check finished");
        }
        Ok(outcome)
    }

    fn add_outcome(&mut self, outcome: CheckOutcome) {
        for file in &outcome.verified_test_files {
            for finding in self.findings.iter_mut().filter(|finding| file.refutes_finding(finding)) {
                finding.waiver_reason = Some(file.reason.clone());
            }
        }
        self.findings.extend(outcome.findings);
        for (index, result) in outcome.revised_checks {
            self.checks[index] = result;
        }
        self.checks.extend(outcome.checks);
        self.evals.extend(outcome.evals);
        if let Some(scan) = outcome.scan {
            self.scan = scan;
        }
        if outcome.test_pairs.is_some() {
            self.test_pairs = outcome.test_pairs;
        }
    }
}

pub(super) fn evaluate_session(session: &CheckSession<'_>) -> Result<GateEvaluation, GateError> {
    let options = session.options;
    commands::validate_command_names(session)?;
    let mut results_by_context = run_checks(session)?;

    let approved_fingerprints = match &options.approvals {
        Some(fingerprints) => fingerprints,
        None => &State::from_snapshot(&session.change.head).load_approved_fingerprints(session.branch.as_deref())?,
    };
    let is_approved = |finding: &Finding| options.approved || approved_fingerprints.contains(&finding.fingerprint);
    let waiver_findings = apply_waivers(session, &mut results_by_context, &is_approved)?;

    let mut evaluation = GateEvaluation { is_approved: options.approved, ..GateEvaluation::default() };
    let mut findings_by_fingerprint = HashMap::new();
    for ContextResults { context, findings, checks, evals, scan, test_pairs } in results_by_context {
        if !context.is_base {
            evaluation.test_pairs = test_pairs;
        }
        if !context.is_base || scan.file_counts.checked > evaluation.file_counts.checked {
            evaluation.file_counts = scan.file_counts;
        }
        merge_check_results(&mut evaluation.checks, checks);
        merge_eval_comparisons(&mut evaluation.evals, evals, context.is_base);
        for mut finding in findings.into_iter().chain(waiver_findings.iter().cloned()) {
            apply_configured_level(&context, &mut finding);
            if is_approved(&finding) {
                evaluation.is_approved = true;
                apply_approval(&context, &mut finding);
            }
            insert_if_more_severe(&mut findings_by_fingerprint, finding);
        }
    }
    evaluation.findings = findings_by_fingerprint.into_values().collect();
    Ok(evaluation)
}

/// Returns the results of the head context, followed by those of the base context if it is enforced.
fn run_checks<'a>(session: &'a CheckSession<'_>) -> Result<Vec<ContextResults<'a>>, CheckError> {
    let mut results_by_context: Vec<_> = session.list_enforced_contexts().map(ContextResults::new).collect();
    let has_distinct_base_config = session.base_config.get_distinct_config().is_some();
    for &check in CHECKS.iter().filter(|check| is_applicable(**check, session)) {
        let head_outcome = results_by_context[0].run_check(check)?;
        if let Some(base_results) = results_by_context.get_mut(1) {
            match check.get_frequency() {
                CheckFrequency::Once => base_results.findings.extend_from_slice(&head_outcome.findings),
                CheckFrequency::PerConfig if !has_distinct_base_config => {}
                CheckFrequency::PerConfig | CheckFrequency::PerContext => {
                    let base_outcome = base_results.run_check(check)?;
                    base_results.add_outcome(base_outcome);
                }
            }
        }
        results_by_context[0].add_outcome(head_outcome);
    }
    Ok(results_by_context)
}

fn is_applicable(check: &dyn Check, session: &CheckSession<'_>) -> bool {
    (session.change.base.is_some() || !check.needs_base())
        && (!session.options.partial || check.runs_in_partial_mode())
        && (!session.options.mode.is_verify() || check.runs_in_verify_mode())
        && (!session.is_backtest || check.runs_in_backtest())
}

/// Marks the waived findings in `results_by_context`, and returns the findings about invalid and unused waivers.
fn apply_waivers(
    session: &CheckSession<'_>,
    results_by_context: &mut [ContextResults<'_>],
    is_approved: &dyn Fn(&Finding) -> bool,
) -> Result<Vec<Finding>, GateError> {
    let mut waivers_by_context = Vec::new();
    for results in results_by_context.iter_mut() {
        waivers_by_context.push(std::mem::take(&mut results.scan.waivers));
    }
    let mut waiver_index = WaiverIndex::from_occurrences(session, waivers_by_context)?;
    for results in results_by_context.iter_mut() {
        for finding in &mut results.findings {
            let is_finding_approved = is_approved(finding);
            waiver_index.apply_waivers(&results.context, finding, is_finding_approved);
        }
    }
    let mut findings = waiver_validation::check_waiver_comments(session, &waiver_index)?;
    if !session.options.mode.is_verify() {
        let head_results = &results_by_context[0];
        findings.extend(waiver_validation::check_allow_entries(&head_results.context, &head_results.findings)?);
    }
    Ok(findings)
}

fn apply_configured_level(context: &CheckContext<'_>, finding: &mut Finding) {
    finding.level = context.config.get_effective_level(&finding.rule, finding.level).min(finding.max_level);
    if matches!(context.base_config, BaseConfig::Invalid(_)) && finding.rule == catalog::HARNESS_CHANGED {
        // The base configuration failed to load. Force harness/changed to at least Flag, so that the head
        // configuration cannot suppress it.
        finding.level = finding.level.max(Level::Flag);
        finding.waiver_reason = None;
    }
}

/// Waives an approved `finding` if it is approvable, or if the base context reported it.
fn apply_approval(context: &CheckContext<'_>, finding: &mut Finding) {
    if context.is_base || catalog::find_definition(&finding.rule).is_some_and(|definition| definition.approvable) {
        finding.waiver_reason.get_or_insert_with(|| tr!("Approved.").into());
    }
}

/// Keeps one finding per fingerprint: one that is not waived if there is any, and then the one with the highest level.
fn insert_if_more_severe(findings_by_fingerprint: &mut HashMap<String, Finding>, finding: Finding) {
    if finding.level == Level::Off {
        return;
    }
    let get_severity = |finding: &Finding| (finding.waiver_reason.is_none(), finding.level);
    match findings_by_fingerprint.entry(finding.fingerprint.clone()) {
        Entry::Vacant(entry) => {
            entry.insert(finding);
        }
        Entry::Occupied(mut entry) => {
            if get_severity(&finding) > get_severity(entry.get()) {
                entry.insert(finding);
            }
        }
    }
}

/// Adds `results` to `merged_results`. An id that is in both lists is kept once, with the worse status.
fn merge_check_results(merged_results: &mut Vec<CheckResult>, results: Vec<CheckResult>) {
    let get_severity =
        |result: &CheckResult| (result.is_required(), result.status != CheckStatus::Skipped, result.status);
    for result in results {
        let Some(existing) = merged_results.iter_mut().find(|existing| existing.id == result.id) else {
            merged_results.push(result);
            continue;
        };
        if existing.command.is_some() && result.command.is_some() && existing.command != result.command {
            // The change modifies the command, and both versions ran.
            merged_results.push(CheckResult { id: format!("{} (base)", result.id), ..result });
        } else if get_severity(&result) > get_severity(existing) {
            *existing = result;
        }
    }
}

fn merge_eval_comparisons(
    merged_comparisons: &mut Vec<EvalComparison>,
    comparisons: Vec<EvalComparison>,
    is_base: bool,
) {
    for mut comparison in comparisons {
        if merged_comparisons.contains(&comparison) {
            continue;
        }
        if is_base {
            comparison.id.push_str(" (base)");
        }
        merged_comparisons.push(comparison);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::SkipReason;

    fn create_result(status: CheckStatus, command: Option<&str>) -> CheckResult {
        CheckResult { status, command: command.map(str::to_owned), ..CheckResult::new_passed("verify/test") }
    }

    fn merge_two_results(head_result: CheckResult, base_result: CheckResult) -> Vec<(String, CheckStatus)> {
        let mut results = vec![head_result];
        merge_check_results(&mut results, vec![base_result]);
        results.into_iter().map(|result| (result.id, result.status)).collect()
    }

    #[test]
    fn merged_result_has_the_worse_status() {
        let results = merge_two_results(
            create_result(CheckStatus::Passed, Some("pytest")),
            create_result(CheckStatus::Failed, Some("pytest")),
        );
        assert_eq!(results, [("verify/test".into(), CheckStatus::Failed)]);
    }

    #[test]
    fn executed_result_replaces_a_skipped_one() {
        let results = merge_two_results(
            create_result(CheckStatus::Skipped, None),
            create_result(CheckStatus::Passed, Some("pytest")),
        );
        assert_eq!(results, [("verify/test".into(), CheckStatus::Passed)]);
    }

    #[test]
    fn command_that_either_configuration_requires_is_required() {
        let mut results = vec![CheckResult::from_skip_reason("verify/test", SkipReason::InputsUnchanged)];
        merge_check_results(&mut results, vec![CheckResult::from_skip_reason("verify/test", SkipReason::Delegated)]);
        assert_eq!(results[0].skip_reason, Some(SkipReason::Delegated));
    }

    #[test]
    fn modified_command_keeps_both_results() {
        let results = merge_two_results(
            create_result(CheckStatus::Passed, Some("true")),
            create_result(CheckStatus::Failed, Some("pytest")),
        );
        assert_eq!(
            results,
            [("verify/test".into(), CheckStatus::Passed), ("verify/test (base)".into(), CheckStatus::Failed)]
        );
    }

    #[test]
    fn unwaived_flag_replaces_a_waived_block() {
        let finding = catalog::create_finding(catalog::SCOPE_OUTSIDE, Some("a.py"), "");
        let mut findings = HashMap::new();
        insert_if_more_severe(&mut findings, Finding { level: Level::Off, ..finding.clone() });
        assert!(findings.is_empty());
        insert_if_more_severe(
            &mut findings,
            Finding { level: Level::Block, waiver_reason: Some("Generated.".into()), ..finding.clone() },
        );
        insert_if_more_severe(&mut findings, Finding { level: Level::Flag, ..finding.clone() });
        assert_eq!(findings[&finding.fingerprint].level, Level::Flag);
    }
}
