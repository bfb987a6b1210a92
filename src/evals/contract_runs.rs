//! Records eval runs from the commands that ran for a contract.

use super::records::{list_eval_records, store_eval_record};
use super::{EvalCase, EvalRecord, EvalRun, Result, RunVerdict};
use crate::config::{Contract, VerifyCommand, strip_verify_prefix};
use crate::report::{CheckStatus, Report};
use crate::util::text::collapse_whitespace;
use crate::verify::results::statistics::compute_mean;
use crate::workspace::Workspace;

/// Whether `case_check`, an item of a case's `verification_checks`, equals `command_line` or `command_id`.
fn matches_command(case_check: &str, command_id: &str, command_line: &str) -> bool {
    let case_check = collapse_whitespace(case_check);
    case_check == collapse_whitespace(command_line)
        || strip_verify_prefix(&case_check) == strip_verify_prefix(command_id)
}

/// Returns 1 if the command `case_check` passed without a lost eval case, 0 if it failed, or `None` if it did not run.
fn score_check(case_check: &str, report: &Report) -> Option<f64> {
    let check = report.list_executed_checks().find(|check| {
        check.is_command() && matches_command(case_check, &check.id, check.command.as_deref().unwrap_or_default())
    })?;
    let mut splits = report.evals.iter().filter(|eval| eval.id == check.id).flat_map(|eval| &eval.splits);
    Some(f64::from(check.status == CheckStatus::Passed && splits.all(|split| split.lost.is_empty())))
}

/// Returns `None` unless `case` has verification checks and all of them ran.
fn build_eval_run(case: &EvalRecord<EvalCase>, report: &Report) -> Option<EvalRun> {
    let check_scores: Vec<f64> =
        case.fields.verification_checks.iter().map(|check| score_check(check, report)).collect::<Option<_>>()?;
    if check_scores.is_empty() {
        return None;
    }
    let score = compute_mean(&check_scores);
    let verdict = if score == 1.0 { RunVerdict::Pass } else { RunVerdict::Fail };
    Some(EvalRun { eval_case_id: case.id.clone(), verdict, score: Some(score), ..EvalRun::default() })
}

/// Records a run for each of `cases` whose checks all ran on the content that `report` covers.
pub(crate) fn record_eval_runs(
    workspace: &Workspace,
    cases: &[EvalRecord<EvalCase>],
    contract_id: &str,
    report: &Report,
) -> Result<Vec<EvalRecord<EvalRun>>> {
    let mut records = Vec::new();
    for run in cases.iter().filter_map(|case| build_eval_run(case, report)) {
        records.push(store_eval_record(workspace, &run, Some(contract_id))?);
    }
    Ok(records)
}

/// Returns the `contracts` that would record no eval run when they are closed. The result is empty if the project has
/// no eval cases.
pub(crate) fn list_uncovered_contracts<'c>(
    workspace: &Workspace,
    contracts: &[&'c Contract],
) -> Result<Vec<&'c Contract>> {
    if contracts.is_empty() {
        return Ok(Vec::new());
    }
    let cases = list_eval_records::<EvalCase>(workspace)?;
    if cases.is_empty() {
        return Ok(Vec::new());
    }
    let is_covered = |contract: &Contract| {
        let commands: Vec<&VerifyCommand> = contract.commands.iter().chain(&workspace.get_config().commands).collect();
        cases.iter().any(|case| is_verified_by(&case.fields, &commands))
    };
    Ok(contracts.iter().copied().filter(|contract| !is_covered(contract)).collect())
}

/// Whether `case` has verification checks and each of them is one of `commands`.
fn is_verified_by(case: &EvalCase, commands: &[&VerifyCommand]) -> bool {
    let has_command = |check: &String| commands.iter().any(|command| matches_command(check, &command.id, &command.run));
    !case.verification_checks.is_empty() && case.verification_checks.iter().all(has_command)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_check_matches_a_command_by_id_or_by_command_line() {
        assert!(matches_command("test", "verify/test", "cargo test"));
        assert!(matches_command(" cargo  test ", "verify/test", "cargo test"));
        assert!(!matches_command("cargo", "verify/test", "cargo test"));
    }
}
