//! Reports the parts of a linter's result that its diagnostics do not verify.

use crate::analysis::FindingLocator;
use crate::checks::CheckContext;
use crate::config::{VerifyCommand, catalog};
use crate::i18n::tr;
use crate::repo::Result;
use crate::report::Finding;
use crate::state::{CommandResult, LintDiagnostic, LintLimitation, LintResult};
use crate::util::text::{find_line_span, format_list};

const MAX_OUTPUT_LINE_COUNT: usize = 15;
const MAX_LISTED_FILE_COUNT: usize = 5;

/// Returns findings that are located at the declaration of `command`.
pub(super) fn build_findings(
    context: &CheckContext<'_>,
    command: &VerifyCommand,
    run: &CommandResult,
    lint: &LintResult,
) -> Result<Vec<Finding>> {
    let mut findings: Vec<Finding> =
        lint.limitations.iter().map(|limitation| build_finding(command, run, limitation)).collect();
    if lint.has_unexplained_failure {
        let message = tr!(
            "`{}` failed ({}) without a new diagnostic, but passes on the base.",
            command.format_check_id(),
            run.termination
        );
        let finding = catalog::create_finding(catalog::EVIDENCE_FAILED, Some(&command.file), message)
            .with_identity(&[command.compute_key().as_bytes()]);
        findings.push(Finding { output: run.get_output_tail(MAX_OUTPUT_LINE_COUNT), ..finding });
    }
    if !findings.is_empty()
        && !context.is_base
        && let Some(source) = context.sources.get_source(context.change.head.get(&command.file))?
    {
        let locator = FindingLocator::new(&source.text);
        for finding in &mut findings {
            locator.set_location(finding, &find_line_span(&source.text, command.offset));
        }
    }
    Ok(findings)
}

fn build_finding(command: &VerifyCommand, run: &CommandResult, limitation: &LintLimitation) -> Finding {
    let id = command.format_check_id();
    // `identity` distinguishes the findings of one command, and does not depend on the language.
    let create_finding = |identity: &str, message: String, help: &str| {
        let finding = catalog::create_finding(catalog::EVIDENCE_UNVERIFIED, Some(&command.file), message)
            .with_identity(&[command.compute_key().as_bytes(), identity.as_bytes()]);
        Finding { help: help.to_owned(), ..finding }
    };
    match limitation {
        LintLimitation::IncompleteRun { cause } => create_finding(
            "incomplete",
            tr!("`{id}` may not have reported every diagnostic.", id),
            tr!("Fix the error that stops the linter, or change the command: run one linter, in a supported format, with no limit on its diagnostics."),
        )
        .with_details(vec![tr!("Cause: {cause}", cause)]),
        LintLimitation::Unattributed { cause, count, examples } => create_finding(
            &format!("unattributed {count}"),
            tr!("`{id}` has no complete result for the base, so diagnostics on unchanged lines may be new: {count}.", id, count),
            tr!("Ask a reviewer to check whether the change causes them. The comparison requires a command that also works in a temporary copy of the files."),
        )
        .with_details([vec![tr!("Cause: {cause}", cause)], format_examples(examples, *count)].concat()),
        LintLimitation::ConfigChanged { files, count, examples } => create_finding(
            &format!("configuration {count}"),
            tr!("The edit to {} makes `{id}` report more diagnostics in existing code: {count}.", format_list(files, MAX_LISTED_FILE_COUNT), id, count),
            tr!("Fix them, or ask a reviewer to confirm the edit. After the merge, they are pre-existing."),
        )
        .with_details(format_examples(examples, *count)),
        LintLimitation::PackagesChanged { lockfile } => create_finding(
            "packages",
            tr!("{lockfile} changed, so the updated packages may cause the diagnostics that `{id}` counts as pre-existing.", lockfile, id),
            tr!("The base ran with the packages that are installed now. Fix the diagnostics, or ask a reviewer to compare them with a run on the base branch."),
        ),
        LintLimitation::ExitCodeChanged { base_exit_code } => Finding {
            output: run.get_output_tail(MAX_OUTPUT_LINE_COUNT),
            ..create_finding(
                "exit-code",
                tr!("`{id}` failed ({}) without a new error, but its exit code on the base is {base_exit_code}.", id, run.termination, base_exit_code),
                tr!("Check in its output whether the linter stopped early."),
            )
        },
    }
}

/// Returns a line for each of `examples`, followed by the number of the others among `total_count` diagnostics.
fn format_examples(examples: &[LintDiagnostic], total_count: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for LintDiagnostic { path, line, code, message, .. } in examples {
        let line_suffix = line.map(|line| format!(":{line}")).unwrap_or_default();
        let location = path.as_ref().map(|path| format!("{path}{line_suffix}: ")).unwrap_or_default();
        let code_prefix = code.as_ref().map(|code| format!("{code} ")).unwrap_or_default();
        lines.push(format!("{location}{code_prefix}{message}"));
    }
    if total_count > examples.len() {
        lines.push(tr!("…and {} more", total_count - examples.len()));
    }
    lines
}
