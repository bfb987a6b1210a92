//! Checks the change and its traces against the budgets of the selected contracts.

use std::time::Duration;

use rayon::prelude::*;
use similar::{DiffTag, TextDiff};

use crate::analysis::FindingLocator;
use crate::checks::{Check, CheckContext, CheckError, CheckOutcome};
use crate::config::{Contract, catalog};
use crate::i18n::tr;
use crate::repo::{FileChange, RepoError};
use crate::state::{State, Trace, TraceKind};

const DIFF_TIMEOUT: Duration = Duration::from_secs(2);

pub(in crate::checks) struct BudgetCheck;

impl Check for BudgetCheck {
    fn get_name(&self) -> &'static str {
        "budget"
    }

    fn needs_base(&self) -> bool {
        true
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let contracts: Vec<&Contract> = context.list_enforced_contracts().collect();
        let Some(first_contract) = contracts.first() else { return Ok(CheckOutcome::default()) };
        let mut meter = UsageMeter { context, contracts: &contracts, traces: None };
        let mut findings = Vec::new();
        for (index, (key, _)) in first_contract.budget.list_limits().into_iter().enumerate() {
            let Some(limit) = sum_limits(contracts.iter().map(|contract| contract.budget.list_limits()[index].1))
            else {
                continue;
            };
            let usage = meter.measure_usage(key)?;
            if usage <= limit {
                continue;
            }
            let message =
                tr!("The change uses {usage} {}, but its budget is {limit}.", usage, key.replace('_', " "), limit);
            let mut finding = catalog::create_finding(catalog::SCOPE_BUDGET, Some(&first_contract.file.path), message)
                .with_identity(&[key.as_bytes()]);
            if !context.is_base {
                FindingLocator::new(&first_contract.file.text)
                    .set_location(&mut finding, &first_contract.find_key_span("budget"));
            }
            findings.push(finding);
        }
        Ok(findings.into())
    }
}

/// The selected contracts share one budget, so the sum is unlimited (`None`) if any contract has no limit.
fn sum_limits(limits: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    limits.into_iter().try_fold(0_u64, |sum, limit| Some(sum.saturating_add(limit?)))
}

struct UsageMeter<'a> {
    context: &'a CheckContext<'a>,
    contracts: &'a [&'a Contract],
    /// The traces of `contracts`. They are loaded only if a limit needs them.
    traces: Option<Vec<Trace>>,
}

impl UsageMeter<'_> {
    /// `key` is a key of the `budget` table of a contract.
    fn measure_usage(&mut self, key: &str) -> Result<u64, CheckError> {
        let context = self.context;
        let is_counted = |file: &&FileChange| !context.config.layout.is_config_path(file.get_path());
        Ok(match key {
            "files" => context.change.files.iter().filter(is_counted).count() as u64,
            "lines" => {
                let files = context.change.files.par_iter().filter(is_counted);
                files.map(|file| count_changed_lines(context, file)).sum::<Result<u64, RepoError>>()?
            }
            "steps" => self.load_traces()?.iter().filter(|trace| trace.entry.kind == TraceKind::Attempt).count() as u64,
            "minutes" => match self.load_traces()? {
                [first, .., last] => last.created_at.duration_since(first.created_at).as_mins().unsigned_abs(),
                _ => 0,
            },
            "tool_calls" => self.load_traces()?.iter().map(|trace| trace.entry.tool_calls).fold(0, u64::saturating_add),
            _ => self.load_traces()?.iter().map(|trace| trace.entry.tokens).fold(0, u64::saturating_add),
        })
    }

    fn load_traces(&mut self) -> Result<&[Trace], CheckError> {
        if self.traces.is_none() {
            let mut traces = State::from_snapshot(&self.context.change.head).load_traces()?.traces;
            traces.retain(|trace| self.contracts.iter().any(|contract| trace.entry.contracts.contains(&contract.id)));
            self.traces = Some(traces);
        }
        Ok(self.traces.as_deref().unwrap_or_default())
    }
}

/// Returns the number of added lines plus the number of removed lines.
fn count_changed_lines(context: &CheckContext<'_>, file: &FileChange) -> Result<u64, RepoError> {
    let base_source = context.sources.get_base_source(file)?;
    let head_source = context.sources.get_source(file.new.as_ref())?;
    let base_text = base_source.as_ref().map_or("", |source| &source.text);
    let head_text = head_source.as_ref().map_or("", |source| &source.text);
    let diff = TextDiff::configure().timeout(DIFF_TIMEOUT).diff_lines(base_text, head_text);
    let edits = diff.ops().iter().filter(|edit| edit.tag() != DiffTag::Equal);
    Ok(edits.map(|edit| (edit.old_range().len() + edit.new_range().len()) as u64).sum())
}

#[cfg(test)]
mod tests {
    use super::sum_limits;

    #[test]
    fn limits_are_summed_without_overflow() {
        assert_eq!(sum_limits([Some(2), Some(3)]), Some(5));
        assert_eq!(sum_limits([Some(u64::MAX), Some(1)]), Some(u64::MAX));
    }

    #[test]
    fn contract_without_a_limit_removes_the_shared_limit() {
        assert_eq!(sum_limits([Some(2), None]), None);
    }
}
