//! Compares the results of eval commands with their committed baselines.

use super::{Check, CheckContext, CheckError, CheckFrequency, CheckOutcome};
use crate::config::{ConfigFile, LoadError, VerifyCommand, catalog};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::{FileContent, Snapshot};
use crate::report::{
    CheckStatus, EvalComparison, Finding, FindingId, Level, MetricChange, Significance, SplitComparison,
};
use crate::state::ReceiptLookup;
use crate::util::text::{format_count, format_list};
use crate::verify::results::{self, HOLDOUT_SPLIT, OPTIMIZATION_SPLIT, REGRESSION_SPLIT, TrialResults};

const MAX_COST_RATIO: f64 = 1.2;
/// Sums of costs have rounding errors. This tolerance keeps an increase of exactly 20% within the limit.
const COST_RATIO_TOLERANCE: f64 = 1e-9;
const MAX_LISTED_NAME_COUNT: usize = 10;

/// Rejects a changed file that is exempt from the other checks as a baseline, but does not contain results.
pub(super) struct BaselineFileCheck;

impl Check for BaselineFileCheck {
    fn get_name(&self) -> &'static str {
        "eval-baselines"
    }

    fn get_frequency(&self) -> CheckFrequency {
        CheckFrequency::Once
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let layout = &context.config.layout;
        for path in layout.baselines.iter().filter(|path| layout.is_config_path(path)) {
            if context.change.files.iter().any(|file| file.get_path() == path) {
                load_baseline(&context.change.head, path)?;
            }
        }
        Ok(CheckOutcome::default())
    }
}

/// Revises the result of each command that passed the evidence check and has a `baseline`.
pub(super) struct EvalCheck;

impl Check for EvalCheck {
    fn get_name(&self) -> &'static str {
        "eval"
    }

    fn runs_in_verify_mode(&self) -> bool {
        true
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut outcome = CheckOutcome::default();
        for command in &context.config.commands {
            if let Some(baseline_path) = &command.baseline {
                check_eval_command(context, command, baseline_path, &mut outcome)?;
            }
        }
        Ok(outcome)
    }
}

fn check_eval_command(
    context: &CheckContext<'_>,
    command: &VerifyCommand,
    baseline_path: &str,
    outcome: &mut CheckOutcome,
) -> Result<(), CheckError> {
    let id = command.format_check_id();
    let result_index =
        context.earlier_results.iter().position(|result| result.id == id && result.status == CheckStatus::Passed);
    let Some(result_index) = result_index else { return Ok(()) };
    let Some(run_text) = find_run_results(context, command)? else { return Ok(()) };
    let snapshot = if context.is_base { context.change.get_base_snapshot() } else { &context.change.head };
    let baseline = match load_baseline(snapshot, baseline_path) {
        // The change may add the first baseline or repair an invalid one. Only the head baseline applies then.
        Ok(None) | Err(LoadError::File(_)) if context.is_base => return Ok(()),
        load_result => load_result?,
    };

    let mut result = context.earlier_results[result_index].clone();
    if let Some(baseline) = baseline
        && let Ok(run) = TrialResults::from_text(run_text)
    {
        let comparison = results::compare_to_baseline(&id, &baseline, &run);
        let findings = build_comparison_findings(&comparison, baseline_path);
        let is_blocking = |finding: &Finding| {
            context.config.get_effective_level(&finding.rule, finding.level).min(finding.max_level) == Level::Block
        };
        let conclusion = if findings.iter().any(is_blocking) {
            result.status = CheckStatus::Failed;
            tr!("worse than its baseline")
        } else {
            tr!("no blocking regression")
        };
        result.reason = result.reason.map(|run_summary| format!("{conclusion} ({run_summary})"));
        outcome.findings.extend(findings);
        outcome.evals.push(comparison);
    } else {
        result.status = CheckStatus::Unverified;
        result.reason = Some(tr!("no baseline exists").into());
        let message =
            tr!("`{id}` ran, but its baseline {baseline_path} does not exist, or git ignores it.", id, baseline_path);
        let help = tr!("Run `harness eval accept {}`, and commit the baseline. Git must not ignore it.", command.id);
        let finding = catalog::create_finding(catalog::EVIDENCE_UNVERIFIED, Some(&command.file), message);
        outcome.findings.push(Finding { help, ..finding }.with_identity(&[id.as_bytes()]));
    }
    outcome.revised_checks.push((result_index, result));
    Ok(())
}

/// Returns the JSON Lines results of `command`, if it has a current receipt.
fn find_run_results<'a>(context: &CheckContext<'a>, command: &VerifyCommand) -> Result<Option<&'a str>, CheckError> {
    let command_key = command.compute_key();
    let evidence = context.evidence.collect_evidence()?.iter().find(|evidence| evidence.command_key == command_key);
    Ok(match evidence.map(|evidence| &evidence.lookup) {
        Some(ReceiptLookup::Current(receipt)) => receipt.run.cases.as_deref(),
        _ => None,
    })
}

/// Returns `None` if `snapshot` has no file at `path`.
pub fn load_baseline(snapshot: &Snapshot, path: &str) -> Result<Option<TrialResults>, LoadError> {
    let Some(entry) = snapshot.get(path) else { return Ok(None) };
    let parse_result = match snapshot.repo.read_lossless(entry)? {
        FileContent::Text(text) => {
            TrialResults::from_text(&text).and_then(TrialResults::require_trials).map_err(|error| error.to_string())
        }
        FileContent::TooLarge(_) => Err(tr!("the file exceeds the 16 MiB limit").into()),
        _ => Err(tr!("the file is not a readable text file").into()),
    };
    parse_result.map(Some).map_err(|cause| {
        let file = ConfigFile { path: path.to_owned(), text: String::new() };
        let help = tr!("Fix the file, or regenerate it with `harness eval accept`.");
        file.build_error(None, tr!("this baseline cannot be used: {cause}", cause), help)
    })
}

/// Returns the findings of `comparison`, each located in the file at `path`.
pub fn build_comparison_findings(comparison: &EvalComparison, path: &str) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        comparison.splits.iter().flat_map(|split| build_split_findings(split, path)).collect();
    if comparison.is_worse_overall && comparison.splits.iter().all(|split| split.assessment != Significance::Worse) {
        let message = tr!("The pass rate over all splits combined decreased significantly.");
        findings.push(catalog::create_finding(catalog::EVAL_WORSE, Some(path), message));
    }
    if comparison.is_cost_missing {
        let message = tr!("The run reports no costs, so its cost cannot be compared with the baseline.");
        findings.push(catalog::create_finding(catalog::EVAL_COST, Some(path), message));
    }
    if let Some(split) = comparison.find_split(OPTIMIZATION_SPLIT)
        && split.difference > 0.0
        && comparison.find_split(HOLDOUT_SPLIT).is_none()
    {
        let difference = format!("{:+.3}", split.difference);
        let message =
            tr!("Split `optimization` improved by {difference}, but no `holdout` case confirms it.", difference);
        let finding = catalog::create_finding(catalog::EVAL_NO_HOLDOUT, Some(path), message);
        findings.push(finding.with_identity(&[&split.difference.to_le_bytes()]));
    }
    let total_cost = comparison.splits.iter().filter_map(|split| split.cost_usd).reduce(MetricChange::add_change);
    if let Some(cost) = total_cost
        && cost.after > cost.before * (MAX_COST_RATIO + COST_RATIO_TOLERANCE)
    {
        let message = tr!(
            "The same cases now cost ${}, up from ${}.",
            format!("{:.4}", cost.after),
            format!("{:.4}", cost.before)
        );
        let finding = catalog::create_finding(catalog::EVAL_COST, Some(path), message);
        findings.push(finding.with_identity(&[&cost.after.to_le_bytes()]));
    }
    findings
}

fn build_split_findings(split: &SplitComparison, path: &str) -> Vec<Finding> {
    let name = Redacted::new(&split.name).truncate(60);
    let format_case_count = |count| format_count(count, tr!("case"));
    let mut findings = Vec::new();
    if !split.missing.is_empty() {
        let message = tr!("The run is missing {} of split `{name}`.", format_case_count(split.missing.len()), name);
        findings.push(create_case_finding(catalog::EVAL_CASE_MISSING, path, message, &split.missing));
    }
    if split.assessment == Significance::Worse {
        let estimate = split.format_estimate();
        let case_count = format_case_count(split.cases);
        let message = tr!(
            "The score of split `{name}` decreased significantly: {estimate}, over {case_count}.",
            name,
            estimate,
            case_count
        );
        let detail =
            tr!("{} changed from pass to fail, and {} from fail to pass.", split.lost.len(), split.gained.len());
        let finding = catalog::create_finding(catalog::EVAL_WORSE, Some(path), message).with_details(vec![detail]);
        findings.push(finding.with_identity(&[name.as_bytes(), &split.difference.to_le_bytes()]));
    }
    if !split.regraded.is_empty() {
        let message = tr!(
            "The grading criteria changed for {} of split `{name}`.",
            format_case_count(split.regraded.len()),
            name
        );
        findings.push(create_case_finding(catalog::EVAL_REGRADED, path, message, &split.regraded));
    }
    if !split.lost.is_empty() {
        let message = tr!("{} of split `{name}` changed from pass to fail.", format_case_count(split.lost.len()), name);
        let level = if split.name == REGRESSION_SPLIT { Level::Block } else { Level::Flag };
        findings.push(Finding { level, ..create_case_finding(catalog::EVAL_REGRESSION, path, message, &split.lost) });
    }
    findings
}

/// Creates a finding that lists `case_names` and is identified by them.
fn create_case_finding(id: FindingId, path: &str, message: String, case_names: &[String]) -> Finding {
    let display_names: Vec<String> =
        case_names.iter().map(|name| Redacted::new(name).truncate(100).into_string()).collect();
    let identity: Vec<&[u8]> = case_names.iter().map(String::as_bytes).collect();
    catalog::create_finding(id, Some(path), message)
        .with_details(vec![format_list(&display_names, MAX_LISTED_NAME_COUNT)])
        .with_identity(&identity)
}
