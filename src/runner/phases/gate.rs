//! The `gate` phase: runs the gate on a clean checkout. Only commands that the base defines or a user approved run.

use std::collections::BTreeSet;

use crate::config::catalog;
use crate::contracts::render_closing_record;
use crate::gate::{self, CheckOptions, EvidenceMode, GateError};
use crate::i18n::{tr, trln};
use crate::render::{ReportFormat, TextStyler, render_report};
use crate::report::{Finding, Report, Verdict};
use crate::runner::checkout::{describe_missing_files, install_dependencies, run_in_checkout};
use crate::runner::files::format_paths;
use crate::runner::halt::PhaseResult;
use crate::runner::job_context::JobContext;
use crate::runner::phase_outcome::{mark_tree_passed, request_fix, request_review};
use crate::runner::scripts::clean_worktree;
use crate::runner::worktree::Worktree;
use crate::state::State;
use crate::util::text::{escape_hidden_chars, format_diagnostic};

/// A command that the change adds and that no user has approved.
struct UnapprovedCommand {
    /// The file that defines the command.
    path: String,
    script: String,
}

struct GateOutcome {
    report: Report,
    /// If this is not empty, no command ran for `report`.
    unapproved_commands: Vec<UnapprovedCommand>,
}

pub fn run_gate_phase(context: &mut JobContext<'_>, worktree: &Worktree) -> PhaseResult {
    let nested_repositories = worktree.repo.list_nested_repositories()?;
    if !nested_repositories.is_empty() {
        let feedback = tr!(
            "These directories are nested git repositories, so their files are missing from the commit: {}. Remove the `.git` entry from each one to commit its files, or add the directory to .gitignore.",
            format_paths(&nested_repositories)
        );
        return block_change(context, worktree, feedback);
    }
    run_in_checkout(context, worktree, |context, checkout| run_gate_in_checkout(context, worktree, checkout))
}

fn run_gate_in_checkout(context: &mut JobContext<'_>, worktree: &Worktree, checkout: &Worktree) -> PhaseResult {
    let tree_id = checkout.resolve_head_tree()?;
    State::from_repo(&checkout.repo).copy_traces_from(&State::from_repo(&worktree.repo))?;
    let options = CheckOptions {
        base: Some(context.target.get_base_ref()),
        contract: Some(context.job.contract.clone()),
        approvals: Some(context.job.approved.iter().cloned().collect()),
        ..CheckOptions::default()
    };
    let result = match check_new_commands(checkout, &options, &context.job.approved) {
        Ok(Some(outcome)) => Ok(outcome),
        Ok(None) => {
            if let Some(feedback) = install_dependencies(context, worktree, checkout)? {
                return block_change(context, worktree, feedback);
            }
            let options = CheckOptions { mode: EvidenceMode::Run, ..options };
            let result = gate::check_repository(&checkout.repo, &options, &context.event_log);
            clean_worktree(context, checkout)?;
            result.map(|report| GateOutcome { report, unapproved_commands: Vec::new() })
        }
        Err(error) => Err(error),
    };
    let outcome = match result {
        Ok(outcome) => outcome,
        // The base configuration has already loaded, so the agent's edit caused this error.
        Err(error @ (GateError::Config(_) | GateError::Contract(_))) => {
            return block_change(context, worktree, tr!("The gate cannot run: {}", format_diagnostic(&error)));
        }
        Err(error) => return Err(error.into()),
    };
    apply_gate_outcome(context, worktree, checkout, outcome, tree_id)
}

/// Stores the report and the verdict in the job, then marks `tree_id` as passed or requests a fix or a review.
fn apply_gate_outcome(
    context: &mut JobContext<'_>,
    worktree: &Worktree,
    checkout: &Worktree,
    outcome: GateOutcome,
    tree_id: String,
) -> PhaseResult {
    let GateOutcome { mut report, unapproved_commands } = outcome;
    // After a user merges the work, no code change remains for a command to verify.
    if context.job.is_merged_by_user && !report.touches_code {
        report.findings.retain(|finding| finding.rule != catalog::CONTRACT_UNVERIFIABLE);
    }
    let is_empty_change = !report.touches_code && !context.job.is_merged_by_user;
    let has_secret = report.findings.iter().any(|finding| finding.rule.is_in_group(catalog::SECRETS_GROUP));
    let verdict = match report.compute_verdict() {
        Verdict::Pass if !unapproved_commands.is_empty() => Verdict::Flag,
        _ if is_empty_change || has_secret => Verdict::Block,
        verdict => verdict,
    };
    context.job.verdict = Some(verdict);
    context.job.changes_code = report.touches_code;
    context.job.report = render_report(&report, ReportFormat::Markdown, TextStyler(false)).into_string();
    context.job.closing_note = render_closing_record(&report, None, &[]);
    if verdict == Verdict::Pass {
        context.event_log.log_note(format!("{}  {}", verdict.as_str(), report.format_headline()));
        return mark_tree_passed(context, tree_id);
    }

    let mut feedback = render_report(&report, ReportFormat::Human, TextStyler(false)).into_string();
    let review_findings: Vec<&Finding> =
        report.findings.iter().filter(|finding| !context.fix_history.is_fixable(finding)).collect();
    if review_findings.len() == report.findings.len() && unapproved_commands.is_empty() && !is_empty_change {
        return request_review(context, worktree, &feedback);
    }
    for finding in review_findings {
        let location = escape_hidden_chars(&finding.format_location().unwrap_or_default()).into_owned();
        trln!(feedback, "\nMake no change for `{}` at {location}: a reviewer decides it.", finding.rule, location);
    }
    context.fix_history.record_sent_findings(&report.findings);
    for UnapprovedCommand { path, script } in &unapproved_commands {
        trln!(
            feedback,
            "\n{path} defines the command `{script}`, which is not on the base branch, so no command was run. Remove it.",
            path,
            script
        );
    }
    if is_empty_change {
        trln!(feedback, "\nNo file outside the configuration has changed, so the contract is not implemented.");
    }
    if verdict == Verdict::Block {
        feedback.push_str(&describe_missing_files(worktree, checkout)?);
    }
    request_fix(context, worktree, feedback)
}

fn block_change(context: &mut JobContext<'_>, worktree: &Worktree, feedback: String) -> PhaseResult {
    context.job.verdict = Some(Verdict::Block);
    request_fix(context, worktree, feedback)
}

/// Returns `None` if the change adds no command, or if a user approved every command that it adds.
fn check_new_commands(
    checkout: &Worktree,
    options: &CheckOptions,
    approved_fingerprints: &BTreeSet<String>,
) -> Result<Option<GateOutcome>, GateError> {
    let new_commands = gate::list_new_commands(&checkout.repo, options)?;
    if new_commands.is_empty() {
        return Ok(None);
    }
    let report = gate::check_repository(&checkout.repo, &CheckOptions { partial: true, ..options.clone() }, &())?;
    let unapproved_commands: Vec<UnapprovedCommand> = new_commands
        .into_iter()
        .filter(|(path, _)| !is_config_change_approved(&report, path, approved_fingerprints))
        .map(|(path, script)| UnapprovedCommand { path, script })
        .collect();
    if unapproved_commands.is_empty() {
        return Ok(None);
    }
    Ok(Some(GateOutcome { report, unapproved_commands }))
}

fn is_config_change_approved(report: &Report, path: &str, approved_fingerprints: &BTreeSet<String>) -> bool {
    report.waived.iter().any(|finding| {
        finding.rule == catalog::HARNESS_CHANGED
            && finding.path.as_deref() == Some(path)
            && approved_fingerprints.contains(&finding.fingerprint)
    })
}
