//! The parts of a change that a verdict does not cover, and the checks that do not apply to it.

use super::{CheckResult, CheckStatus, Report};
use crate::i18n::tr;
use crate::util::text::{format_count, format_list};

const MAX_UNCHECKED_ID_COUNT: usize = 50;
const MAX_UNREQUIRED_ID_COUNT: usize = 3;

pub struct UncheckedItem<'a> {
    pub description: String,
    pub details: &'a [String],
}

impl Report {
    /// Describes the required checks that did not run and the files that were not scanned. A PASS does not cover them.
    pub fn list_unchecked_items(&self) -> Vec<UncheckedItem<'_>> {
        let unchecked_results = self.checks.iter().filter(|check| {
            check.is_required()
                && matches!(check.status, CheckStatus::Attested | CheckStatus::Skipped | CheckStatus::Unverified)
        });
        let mut items = Vec::new();
        for group in group_by_skip_reason(unchecked_results) {
            let description = describe_group(&group, MAX_UNCHECKED_ID_COUNT);
            items.push(UncheckedItem { description, details: &group[0].details });
        }
        if let Some(description) = self.describe_unchecked_files() {
            items.push(UncheckedItem { description, details: &[] });
        }
        items
    }

    /// Describes the checks that do not apply to the change, with one line per reason.
    pub fn list_unrequired_items(&self) -> Vec<String> {
        let groups = group_by_skip_reason(self.checks.iter().filter(|check| !check.is_required()));
        groups.iter().map(|group| describe_group(group, MAX_UNREQUIRED_ID_COUNT)).collect()
    }

    fn describe_unchecked_files(&self) -> Option<String> {
        let categories = [
            (self.files.unscanned, tr!("unscanned file")),
            (self.files.binary, tr!("binary file")),
            (self.files.links, tr!("symbolic or submodule link")),
            (self.files.excluded, tr!("excluded file")),
            (self.files.uncovered, tr!("uncovered file")),
        ];
        let file_counts: Vec<String> = categories
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, noun)| format_count(count, noun))
            .collect();
        (!file_counts.is_empty()).then(|| file_counts.join(", "))
    }
}

/// Groups the `checks` that have the same `skip_reason`. A check without one is a separate group.
fn group_by_skip_reason<'a>(checks: impl Iterator<Item = &'a CheckResult>) -> Vec<Vec<&'a CheckResult>> {
    let mut groups: Vec<Vec<&CheckResult>> = Vec::new();
    for check in checks {
        match groups.iter_mut().find(|group| check.skip_reason.is_some() && group[0].skip_reason == check.skip_reason) {
            Some(group) => group.push(check),
            None => groups.push(vec![check]),
        }
    }
    groups
}

/// `group` must not be empty.
fn describe_group(group: &[&CheckResult], max_id_count: usize) -> String {
    let ids: Vec<String> = group.iter().map(|check| check.id.clone()).collect();
    let reason = match group[0].skip_reason {
        Some(skip_reason) if group.len() > 1 => skip_reason.describe_reason_for_group(),
        _ => group[0].reason.as_deref().unwrap_or(tr!("skipped")),
    };
    format!("{}: {reason}", format_list(&ids, max_id_count))
}
