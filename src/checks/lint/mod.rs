//! Reports the new diagnostics in the receipts of commands with `diagnostics`.

mod findings;
mod limitations;

use super::{Check, CheckContext, CheckError, CheckOutcome};
use crate::config::VerifyCommand;
use crate::i18n::tr;
use crate::report::{CheckResult, CheckStatus};
use crate::state::{LintResult, Receipt, ReceiptLookup};

pub(super) struct LintCheck;

impl Check for LintCheck {
    fn get_name(&self) -> &'static str {
        "lint"
    }

    fn runs_in_verify_mode(&self) -> bool {
        true
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut outcome = CheckOutcome::default();
        for (index, result) in context.earlier_results.iter().enumerate() {
            if !result.is_command() || result.status != CheckStatus::Passed {
                continue;
            }
            let is_linter =
                |command: &&VerifyCommand| command.diagnostics.is_some() && command.format_check_id() == result.id;
            let Some(command) = context.config.commands.iter().find(is_linter) else { continue };
            let command_key = command.compute_key();
            let evidence =
                context.evidence.collect_evidence()?.iter().find(|evidence| evidence.command_key == command_key);
            let Some(ReceiptLookup::Current(receipt @ Receipt { lint: Some(lint), .. })) =
                evidence.map(|evidence| &evidence.lookup)
            else {
                continue;
            };

            let diagnostic_findings = findings::build_findings(context, command, lint)?;
            let status = if diagnostic_findings.has_blocking_finding || lint.has_unexplained_failure {
                CheckStatus::Failed
            } else if lint.limitations.is_empty() && lint.possibly_new.is_empty() {
                CheckStatus::Passed
            } else {
                CheckStatus::Unverified
            };
            let reason = format!("{}; {}", format_diagnostic_counts(lint), receipt.run.format_summary());
            outcome.revised_checks.push((index, CheckResult { status, reason: Some(reason), ..result.clone() }));
            outcome.findings.extend(diagnostic_findings.findings);
            outcome.findings.extend(limitations::build_findings(context, command, &receipt.run, lint)?);
        }
        Ok(outcome)
    }
}

fn format_diagnostic_counts(lint: &LintResult) -> String {
    let counts = tr!("diagnostics: {} new, {} pre-existing", lint.new.len(), lint.preexisting_count);
    match lint.total_count.saturating_sub(lint.new.len() + lint.preexisting_count) {
        0 => counts,
        unattributed_count => tr!("{counts}, {unattributed_count} unattributed", counts, unattributed_count),
    }
}
