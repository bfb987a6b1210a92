//! Applies waiver comments and `[[allow]]` entries to findings.

use std::collections::BTreeMap;

use super::session::CheckSession;
use crate::analysis::base_matching::{self, BaseMatch, Occurrence, OccurrencesByFile};
use crate::analysis::waivers::{self, Waiver};
use crate::checks::CheckContext;
use crate::config::catalog;
use crate::i18n::tr;
use crate::repo::Result;
use crate::report::Finding;
use crate::syntax::SourceFile;

/// The waiver comments in the changed files, each with its relation to the base.
pub(super) struct WaiverIndex {
    pub waivers_by_path: BTreeMap<String, Vec<(Waiver, BaseMatch)>>,
    /// The waivers of other files, which are read only for a linter's diagnostic. It can be in an unchanged file, and
    /// `harness verify` scans no file.
    unscanned_waivers_by_path: BTreeMap<String, Vec<(Waiver, BaseMatch)>>,
}

impl WaiverIndex {
    /// `waivers_by_context` has one list per context, because each configuration excludes different files.
    pub(super) fn from_occurrences(
        session: &CheckSession<'_>,
        waivers_by_context: Vec<OccurrencesByFile<Waiver>>,
    ) -> Result<Self> {
        let list_base_keys = |source: &SourceFile| {
            // A waiver in an excluded file was never reviewed, so it counts as new.
            if session.list_contexts().any(|context| context.config.exclude.is_match(&source.path)) {
                return Vec::new();
            }
            waivers::find_waivers(source).into_iter().map(|waiver| waiver.keys).collect()
        };
        let occurrences = merge_occurrences(waivers_by_context);
        let matches = base_matching::match_against_base(session.change, session.sources, occurrences, list_base_keys)?;
        let mut waivers_by_path: BTreeMap<String, Vec<_>> = BTreeMap::new();
        for ((file_index, waiver), base_match) in matches {
            let path = session.change.files[file_index].get_path().to_owned();
            waivers_by_path.entry(path).or_default().push((waiver, base_match));
        }
        Ok(Self { waivers_by_path, unscanned_waivers_by_path: BTreeMap::new() })
    }

    fn get_file_waivers(
        &mut self,
        context: &CheckContext<'_>,
        finding: &Finding,
    ) -> Option<&mut Vec<(Waiver, BaseMatch)>> {
        let path = finding.path.as_ref()?;
        if self.waivers_by_path.contains_key(path)
            || context.config.list_matching_linters(&finding.rule).next().is_none()
        {
            return self.waivers_by_path.get_mut(path);
        }
        // If the file cannot be read, its findings are not waived.
        let load_waivers = || load_file_waivers(context, path).unwrap_or_default();
        Some(self.unscanned_waivers_by_path.entry(path.clone()).or_insert_with(load_waivers))
    }

    /// Sets the `waiver_reason` of `finding`, and marks the waivers that cover it as used. A waiver that the change
    /// adds applies only if `is_approved`.
    pub(super) fn apply_waivers(&mut self, context: &CheckContext<'_>, finding: &mut Finding, is_approved: bool) {
        let mut effective_reason = context.find_allow_entry(finding).map(|entry| entry.reason.clone());
        let mut proposed_reason = context
            .config
            .allows
            .iter()
            .find(|entry| entry.matches_finding(&finding.rule, finding.path.as_deref()))
            .map(|entry| entry.reason.clone());
        // A comment in a test file cannot waive the failure of a command.
        let is_test_failure = finding.rule == catalog::EVIDENCE_FAILED
            && finding.path.as_deref().is_some_and(|path| !context.config.layout.is_config_path(path));
        if !is_test_failure && let Some(waivers) = self.get_file_waivers(context, finding) {
            for index in context.find_covering_waivers(waivers.len(), |index| &waivers[index].0, finding) {
                let (waiver, base_match) = &mut waivers[index];
                waiver.is_used = true;
                proposed_reason.get_or_insert_with(|| waiver.reason.clone());
                if is_waiver_effective(*base_match, finding) || context.change.base.is_none() {
                    effective_reason.get_or_insert_with(|| waiver.reason.clone());
                }
            }
        }
        // Mutation testing may already have waived the finding.
        finding.waiver_reason = effective_reason.or(finding.waiver_reason.take());
        if finding.waiver_reason.is_some() || proposed_reason.is_none() {
            return;
        }
        if is_approved {
            finding.waiver_reason = proposed_reason;
        } else {
            let detail = tr!("The waiver is new for this finding. It applies after a reviewer approves the change.");
            finding.details.push(detail.into());
        }
    }
}

/// Reads the waivers in the head's version of `path`, each with its relation to the base.
fn load_file_waivers(context: &CheckContext<'_>, path: &str) -> Result<Vec<(Waiver, BaseMatch)>> {
    let Some(source) = context.sources.get_source(context.change.head.get(path))? else { return Ok(Vec::new()) };
    let occurrences = waivers::find_waivers(&source);
    let Some(file_index) = context.change.files.iter().position(|file| file.get_path() == path) else {
        return Ok(occurrences.into_iter().map(|occurrence| (occurrence.item, BaseMatch::Unchanged)).collect());
    };
    let list_base_keys =
        |source: &SourceFile| waivers::find_waivers(source).into_iter().map(|waiver| waiver.keys).collect();
    base_matching::match_against_base(context.change, context.sources, vec![(file_index, occurrences)], list_base_keys)
}

/// Keeps one copy of each waiver, paired with its file index. A waiver is used if any context used it.
fn merge_occurrences(waivers_by_context: Vec<OccurrencesByFile<Waiver>>) -> OccurrencesByFile<(usize, Waiver)> {
    let mut occurrences_by_file: BTreeMap<usize, Vec<Occurrence<(usize, Waiver)>>> = BTreeMap::new();
    for (file_index, occurrences) in waivers_by_context.into_iter().flatten() {
        for (waiver_index, Occurrence { item: waiver, keys }) in occurrences.into_iter().enumerate() {
            let merged_occurrences = occurrences_by_file.entry(file_index).or_default();
            match merged_occurrences.get_mut(waiver_index) {
                Some(Occurrence { item: (_, merged_waiver), .. }) => merged_waiver.is_used |= waiver.is_used,
                None => merged_occurrences.push(Occurrence { item: (file_index, waiver), keys }),
            }
        }
    }
    occurrences_by_file.into_iter().collect()
}

/// Whether a waiver with this `base_match` applies to `finding` without a new approval.
fn is_waiver_effective(base_match: BaseMatch, finding: &Finding) -> bool {
    // A built-in finding without a region describes one change to a file. Its waiver does not cover later changes.
    let is_about_file_change = finding.region.is_none() && catalog::find_definition(&finding.rule).is_some();
    match base_match {
        BaseMatch::New => false,
        BaseMatch::Edited if finding.rule.is_in_group(catalog::SECRETS_GROUP) => false,
        _ => !is_about_file_change,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::report::{FindingId, Level};

    fn create_test_finding(id: FindingId) -> Finding {
        Finding::new(id, Level::Block, Some("a.py"), "", "")
    }

    #[test]
    fn new_waiver_needs_approval() {
        let finding = create_test_finding(FindingId::new("no-print"));
        assert!(!is_waiver_effective(BaseMatch::New, &finding));
        assert!(is_waiver_effective(BaseMatch::Edited, &finding));
    }

    #[test]
    fn waiver_on_an_edited_line_does_not_cover_a_secret() {
        let finding = create_test_finding(catalog::SECRETS_GROUP.create_id("token"));
        assert!(!is_waiver_effective(BaseMatch::Edited, &finding));
        assert!(is_waiver_effective(BaseMatch::Unchanged, &finding));
    }

    #[test]
    fn existing_waiver_does_not_cover_a_later_file_change() {
        assert!(!is_waiver_effective(BaseMatch::Unchanged, &create_test_finding(catalog::SCOPE_PROTECTED)));
    }
}
