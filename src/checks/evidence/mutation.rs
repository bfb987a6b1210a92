//! Reports surviving mutants, and the kills that an edit of the tests loses.

use std::collections::BTreeMap;

use super::reporter::{CommandReporter, MAX_LISTED_NAME_COUNT};
use crate::checks::VerifiedTestFile;
use crate::config::catalog;
use crate::i18n::tr;
use crate::repo::Result;
use crate::report::{CheckStatus, CodeDiff, Finding, MutantCounts};
use crate::state::{LostKill, MutationKind, MutationProblem, MutationResult, SurvivingMutant, TestComparison};
use crate::util::text::{format_count, format_list};

pub(super) fn check_mutation(reporter: &mut CommandReporter<'_>, result: &MutationResult) -> Result<()> {
    let check_id = format!("mutation/{}", reporter.command.id);
    let counts = result.counts;
    let mut findings = build_survivor_findings(reporter, &result.survivors)?;
    for problem in &result.problems {
        findings.push(build_problem_finding(reporter, problem)?);
    }
    if findings.is_empty() && counts.not_run > 0 && counts.count_executed() == 0 {
        findings.push(build_timeout_finding(reporter)?);
    }
    let status = match counts {
        MutantCounts { survived: 1.., .. } => CheckStatus::Failed,
        _ if counts.not_run > 0 || !result.problems.is_empty() => CheckStatus::Unverified,
        _ => CheckStatus::Passed,
    };
    let check = reporter.add_result(&check_id, status, describe_counts(counts), findings);
    check.mutants = Some(counts);
    if !result.unchecked_lines.is_empty() {
        check.details.push(tr!("Not checked: {}", format_list(&result.unchecked_lines, MAX_LISTED_NAME_COUNT)));
    }
    if let Some(comparison) = &result.test_comparison {
        check_test_comparison(reporter, &format!("{check_id}/edited-tests"), comparison)?;
    }
    Ok(())
}

fn describe_counts(counts: MutantCounts) -> String {
    let labeled_counts = [
        (counts.killed, tr!("killed by a test")),
        (counts.timed_out, tr!("timed out")),
        (counts.survived, tr!("survived")),
        (counts.uncovered, tr!("uncovered")),
        (counts.unviable, tr!("did not compile")),
        (counts.not_run, tr!("not run")),
    ];
    let total_count: usize = labeled_counts.iter().map(|(count, _)| count).sum();
    if total_count == 0 {
        return tr!("the change has no code to mutate").into();
    }
    let nonzero_counts = labeled_counts.iter().filter(|(count, _)| *count > 0);
    let parts: Vec<String> = nonzero_counts.map(|(count, label)| format!("{count} {label}")).collect();
    format!("{}: {}", format_count(total_count, tr!("mutant")), parts.join(", "))
}

fn build_survivor_findings(reporter: &CommandReporter<'_>, survivors: &[SurvivingMutant]) -> Result<Vec<Finding>> {
    let mut survivors_by_function: BTreeMap<(&str, &str), Vec<&SurvivingMutant>> = BTreeMap::new();
    for survivor in survivors {
        survivors_by_function.entry((&survivor.path, &survivor.function)).or_default().push(survivor);
    }
    let mut findings = Vec::new();
    for ((path, function), mut survivors) in survivors_by_function {
        survivors.sort_by_key(|survivor| survivor.line);
        let message = if function.is_empty() {
            tr!("The tests still pass when this module-level code is broken.").into()
        } else {
            tr!("The tests still pass when `{function}` is broken.", function)
        };
        let mut finding = reporter.build_located_finding(
            catalog::EVIDENCE_MUTANT_SURVIVED,
            path,
            Some(survivors[0].line),
            message,
        )?;
        finding.diffs = survivors.iter().copied().map(build_diff).collect();
        finding.marked_lines = survivors.iter().map(|survivor| survivor.line..=survivor.line).collect();
        finding.marked_lines.dedup();
        // An approval covers these survivors, and not those of later edits to the function.
        let mutated_lines =
            survivors.iter().flat_map(|survivor| survivor.original_lines.iter().chain(&survivor.mutated_lines));
        let identity: Vec<&[u8]> =
            std::iter::once(function.as_bytes()).chain(mutated_lines.map(String::as_bytes)).collect();
        findings.push(finding.with_identity(&identity));
    }
    Ok(findings)
}

fn describe_missing_assertion(kind: MutationKind) -> &'static str {
    match kind {
        MutationKind::ReplaceBody => tr!("no test calls this function."),
        MutationKind::ReplaceValue => tr!("no test asserts the exact value of this expression."),
        MutationKind::DeleteStatement => tr!("no test asserts the effect of this statement."),
        MutationKind::ForceTrue => tr!("no test asserts the outcome when this condition is false."),
        MutationKind::ForceFalse => tr!("no test asserts the outcome when this condition is true."),
        MutationKind::NegateComparison => tr!("no test asserts an outcome that depends on this comparison."),
        MutationKind::ShiftBoundary => tr!("no test asserts the outcome when both sides of this comparison are equal."),
        MutationKind::SwapLogical => tr!("no test asserts the outcome when only one of these operands is true."),
        MutationKind::FailBranch => tr!("no test executes this branch."),
        MutationKind::ChangeArithmetic => tr!("no test asserts the exact result of this calculation."),
    }
}

fn build_diff(mutant: &SurvivingMutant) -> CodeDiff {
    CodeDiff {
        caption: describe_missing_assertion(mutant.kind).into(),
        path: mutant.path.clone(),
        line: mutant.line,
        removed_lines: mutant.original_lines.clone(),
        added_lines: mutant.mutated_lines.clone(),
    }
}

fn build_problem_finding(reporter: &CommandReporter<'_>, problem: &MutationProblem) -> Result<Finding> {
    let label = reporter.format_command_label();
    let key = reporter.command.compute_key();
    let mut finding;
    match problem {
        MutationProblem::TempTree { cause } => {
            finding =
                reporter.build_finding(catalog::EVIDENCE_UNVERIFIED, tr!("Mutants could not run: {cause}.", cause))?;
            finding.help = tr!("Check that the temporary directory (TMPDIR) is writable and has free space.").into();
        }
        MutationProblem::BaselineFailed { output } => {
            let message =
                tr!("Mutants could not run: the tests of {label} fail in the temporary tree without a mutant.", label);
            finding = reporter.build_finding(catalog::EVIDENCE_UNVERIFIED, message)?;
            finding.output.clone_from(output);
            finding.help = tr!("Make the tests pass repeatedly in a copy of the repository, which has no `.git` directory and no build output.").into();
        }
        MutationProblem::FileNotLoaded { path, line } => {
            let message =
                tr!("No test of {label} loads this file: the tests pass even if it has a syntax error.", label);
            finding = reporter.build_located_finding(catalog::EVIDENCE_UNVERIFIED, path, Some(*line), message)?;
            finding.help = tr!(
                "Add a test for this file. If the tests load a built or installed copy, add the build step to `run`."
            )
            .into();
        }
    }
    Ok(finding.with_identity(&[key.as_bytes(), b"mutation"]))
}

fn build_timeout_finding(reporter: &CommandReporter<'_>) -> Result<Finding> {
    let message = tr!("No mutant of {} finished within `mutation_timeout`.", reporter.format_command_label());
    let mut finding = reporter.build_finding(catalog::EVIDENCE_UNVERIFIED, message)?;
    finding.help = tr!("Increase `mutation_timeout` to at least three times the duration of the command.").into();
    Ok(finding.with_identity(&[reporter.command.compute_key().as_bytes(), b"mutation"]))
}

fn check_test_comparison(
    reporter: &mut CommandReporter<'_>,
    check_id: &str,
    comparison: &TestComparison,
) -> Result<()> {
    let mut kills_by_test: BTreeMap<(&str, Option<usize>), Vec<&LostKill>> = BTreeMap::new();
    for kill in &comparison.lost_kills {
        kills_by_test.entry((&kill.test_path, kill.test_line)).or_default().push(kill);
    }
    let mut findings = Vec::new();
    for ((path, line), kills) in kills_by_test {
        findings.push(build_weakened_finding(reporter, path, line, &kills)?);
    }
    let executed_count = format_count(comparison.mutant_count.saturating_sub(comparison.not_run_count), tr!("mutant"));
    let (status, reason) = if !findings.is_empty() {
        (CheckStatus::Failed, tr!("the edited tests miss a mutant that the base's tests detect").into())
    } else if comparison.not_run_count > 0 {
        (
            CheckStatus::Unverified,
            tr!("no kill was lost on {executed_count}, and {} did not run", executed_count, comparison.not_run_count),
        )
    } else {
        (CheckStatus::Passed, tr!("no kill was lost on {executed_count}", executed_count))
    };
    reporter.add_result(check_id, status, reason, findings);
    for path in &comparison.equivalent_paths {
        let reason = tr!(
            "The base's tests pass on the new code, and the edited tests kill every mutant that they kill ({executed_count} ran).",
            executed_count
        );
        reporter.outcome.verified_test_files.push(VerifiedTestFile { path: path.clone(), reason });
    }
    Ok(())
}

fn build_weakened_finding(
    reporter: &CommandReporter<'_>,
    path: &str,
    line: Option<usize>,
    kills: &[&LostKill],
) -> Result<Finding> {
    let message = match &kills[0].test {
        Some(test) => tr!("The base's version of `{test}` detects a fault that the edited tests miss.", test),
        None => tr!("The base's tests detect a fault that the edited tests miss.").into(),
    };
    let mut finding = reporter.build_located_finding(catalog::EVIDENCE_TESTS_WEAKENED, path, line, message)?;
    let caption = tr!("the edited tests pass with this fault.");
    finding.diffs = kills.iter().map(|kill| CodeDiff { caption: caption.into(), ..build_diff(&kill.mutant) }).collect();
    let mutated_lines =
        kills.iter().flat_map(|kill| kill.mutant.original_lines.iter().chain(&kill.mutant.mutated_lines));
    Ok(finding.with_identity(&mutated_lines.map(String::as_bytes).collect::<Vec<_>>()))
}
