//! The input of a check.

use std::collections::HashSet;

use rayon::prelude::*;

use super::CheckError;
use crate::analysis::SourceCache;
use crate::analysis::base_matching::{self, BaseMatch, Occurrence, OccurrencesByFile};
use crate::analysis::contract_selection::ContractVersions;
use crate::analysis::waivers::{self, Waiver};
use crate::config::{AllowEntry, Config, Contract, RuleKind, VerifyCommand};
use crate::repo::{Change, FileChange, FileEntry, Result};
use crate::report::{CheckResult, Finding, SkipReason};
use crate::state::ReceiptLookup;
use crate::syntax::SourceFile;
use crate::verify::ProgressListener;

/// The base configuration, relative to the head configuration.
pub enum BaseConfig {
    /// The change modifies no settings or rules, or there is no base.
    Unchanged,
    Distinct(Box<Config>),
    /// The base configuration failed to load, with this error message.
    Invalid(String),
}

impl BaseConfig {
    pub fn get_distinct_config(&self) -> Option<&Config> {
        match self {
            Self::Distinct(config) => Some(config),
            Self::Unchanged | Self::Invalid(_) => None,
        }
    }
}

/// The receipt of one command, and how it relates to the current content.
pub struct CommandEvidence {
    pub command_key: String,
    pub lookup: ReceiptLookup,
    /// The inputs that changed after a stale receipt was stored.
    pub changed_inputs: Vec<String>,
    pub is_proof_missing: bool,
    /// Whether the receipt's `base_failures` are valid for the current base.
    pub has_base_failures: bool,
    /// Whether the receipt lacks coverage or mutation results for the current base.
    pub is_measurement_missing: bool,
}

/// Supplies the evidence of commands. The gate implements it.
pub trait EvidenceProvider: Sync {
    /// Returns the evidence of every command that is not skipped. The first call reads receipts or runs commands.
    fn collect_evidence(&self) -> std::result::Result<&[CommandEvidence], CheckError>;

    /// Returns why `command` is skipped, or `None` if its evidence is checked.
    fn get_skip_reason(&self, command: &VerifyCommand, is_required: bool) -> Option<SkipReason>;
}

/// A change, and one of the configurations that check it.
#[derive(Clone, Copy)]
pub struct CheckContext<'a> {
    pub config: &'a Config,
    /// Whether `config` is the base configuration. If so, the base versions of the contracts apply.
    pub is_base: bool,
    pub base_config: &'a BaseConfig,
    pub contracts: &'a [ContractVersions],
    pub change: &'a Change,
    pub sources: &'a SourceCache,
    /// Whether the change is work in progress.
    pub is_partial: bool,
    /// Whether a reviewer approved the entire change.
    pub is_approved: bool,
    /// Whether only some paths were compared with the base, as in an edit hook.
    pub is_limited_to_paths: bool,
    /// The results of the checks that already ran in this context.
    pub earlier_results: &'a [CheckResult],
    pub evidence: &'a dyn EvidenceProvider,
    pub progress: &'a dyn ProgressListener,
}

impl<'a> CheckContext<'a> {
    pub fn list_selected_contracts(&self) -> impl Iterator<Item = &'a ContractVersions> + use<'a> {
        self.contracts.iter().filter(|versions| versions.is_selected)
    }

    /// Returns the base or head version of a contract, whichever applies in this context.
    pub fn get_contract_version(&self, versions: &'a ContractVersions) -> Option<&'a Contract> {
        if self.is_base { versions.old.as_ref() } else { versions.new.as_ref() }
    }

    /// Returns the version of each selected contract that applies in this context.
    pub fn list_enforced_contracts(&self) -> impl Iterator<Item = &'a Contract> {
        self.list_selected_contracts().filter_map(|versions| self.get_contract_version(versions))
    }

    /// Whether the `gates` of a selected contract contain `id`, or an `external` rule whose `verify` is `id`.
    pub fn is_gate(&self, id: &str) -> bool {
        let is_verified_by_command = |rule_id: &str| {
            self.config.find_rule(rule_id).is_some_and(
                |rule| matches!(&rule.kind, RuleKind::External { verify: Some(command_id), .. } if command_id == id),
            )
        };
        self.list_enforced_contracts()
            .flat_map(|contract| &contract.gates)
            .any(|gate| gate == id || is_verified_by_command(gate))
    }

    /// Returns every command, and whether the change requires it.
    pub fn list_commands(&self) -> impl Iterator<Item = (&'a VerifyCommand, bool)> + '_ {
        let contract_commands = self.list_enforced_contracts().flat_map(|contract| &contract.commands);
        self.config
            .commands
            .iter()
            .map(|command| {
                (command, self.has_changed_input(command) || self.is_gate(&command.id) || self.is_added(command))
            })
            .chain(contract_commands.map(|command| (command, true)))
    }

    fn is_added(&self, command: &VerifyCommand) -> bool {
        self.base_config.get_distinct_config().is_some_and(|base_config| {
            let key = command.compute_key();
            base_config.commands.iter().all(|base_command| base_command.compute_key() != key)
        })
    }

    fn has_changed_input(&self, command: &VerifyCommand) -> bool {
        let files = &self.change.files;
        let layout = &self.config.layout;
        let mut is_input = command.build_input_filter(layout);
        if files.iter().any(|file| file.matches_filter(&mut is_input)) {
            return true;
        }
        // A JSON or XML file that the base has under `results` may be source, so editing it requires the command.
        let mut base_paths = files.iter().filter_map(|file| Some(file.old.as_ref()?.path.as_str()));
        command.results.is_some() && base_paths.any(command.build_path_filter(layout))
    }

    /// Returns the `[[allow]]` entry that waives `finding`. Entries that the change adds are ignored, because they
    /// need approval.
    pub fn find_allow_entry(&self, finding: &Finding) -> Option<&AllowEntry> {
        let base_config = self.base_config.get_distinct_config();
        self.config.allows.iter().find(|entry| {
            entry.matches_finding(&finding.rule, finding.path.as_deref())
                && base_config
                    .is_none_or(|config| config.allows.iter().any(|base_entry| base_entry.is_equivalent_to(entry)))
        })
    }

    /// Returns the indices of the waivers that cover `finding`. `get_waiver` indexes the waivers in file order.
    pub fn find_covering_waivers<'w>(
        &self,
        waiver_count: usize,
        get_waiver: impl Fn(usize) -> &'w Waiver,
        finding: &Finding,
    ) -> Vec<usize> {
        let is_syntax_rule =
            || self.config.find_rule(&finding.rule).is_some_and(|rule| matches!(rule.kind, RuleKind::Syntax(_)));
        let mut indices = waivers::find_candidate_waivers(waiver_count, &get_waiver, finding);
        indices.retain(|&index| {
            let waiver = get_waiver(index);
            waiver.covers_finding(finding, waiver.is_ast_grep_ignore && is_syntax_rule())
        });
        indices
    }

    fn remove_waived_findings(&self, source: &SourceFile, occurrences: &mut Vec<Occurrence<Finding>>) {
        if occurrences.is_empty() {
            return;
        }
        let waivers = waivers::find_waivers(source);
        occurrences.retain(|Occurrence { item: finding, .. }| {
            self.find_allow_entry(finding).is_none()
                && self.find_covering_waivers(waivers.len(), |index| &waivers[index].item, finding).is_empty()
        });
    }

    /// Returns the new findings of a rule that depends on several files, in the files that `is_covered` accepts.
    /// Set `includes_unchanged_files` if the change may have caused violations in files that it does not modify.
    pub(super) fn collect_cross_file_findings(
        &self,
        is_covered: &(dyn Fn(&str) -> bool + Sync),
        includes_unchanged_files: bool,
        scan_head: impl Fn(&SourceFile) -> Vec<Occurrence<Finding>> + Sync,
        scan_base: impl Fn(&SourceFile) -> Vec<Occurrence<Finding>> + Sync,
    ) -> Result<Vec<Finding>> {
        let read_source = |entry: Option<&FileEntry>| {
            self.sources
                .get_source(entry.filter(|entry| is_covered(&entry.path) && !self.config.exclude.is_match(&entry.path)))
        };
        let scan_changed_file = |(index, file): (usize, &FileChange)| {
            Ok((index, read_source(file.new.as_ref())?.map(|source| scan_head(&source)).unwrap_or_default()))
        };
        let occurrences = self.change.files.par_iter().enumerate().map(scan_changed_file).collect::<Result<_>>()?;
        let scan_covered_base =
            |source: &SourceFile| if is_covered(&source.path) { scan_base(source) } else { Vec::new() };
        let mut findings = self.filter_new_findings(occurrences, scan_covered_base)?;
        if !includes_unchanged_files || self.change.base.is_none() {
            return Ok(findings);
        }

        let changed_paths: HashSet<&str> = self.change.files.iter().map(FileChange::get_path).collect();
        let scan_unchanged_file = |entry: &FileEntry| -> Result<Vec<Finding>> {
            if changed_paths.contains(entry.path.as_str()) {
                return Ok(Vec::new());
            }
            let Some(source) = read_source(Some(entry))? else { return Ok(Vec::new()) };
            let mut occurrences = scan_head(&source);
            self.remove_waived_findings(&source, &mut occurrences);
            if !occurrences.is_empty() {
                let base_occurrences = scan_base(&source);
                occurrences
                    .retain(|head| base_occurrences.iter().all(|base| base.item.fingerprint != head.item.fingerprint));
            }
            Ok(occurrences.into_iter().map(|occurrence| occurrence.item).collect())
        };
        let findings_by_file: Vec<Vec<Finding>> =
            self.change.head.get_entries().par_iter().map(scan_unchanged_file).collect::<Result<_>>()?;
        findings.extend(findings_by_file.into_iter().flatten());
        Ok(findings)
    }

    /// Removes the pre-existing findings, which `scan_base` also reports on the base. A finding that was waived on
    /// the base is not pre-existing, so removing a waiver reports its finding again.
    pub(super) fn filter_new_findings(
        &self,
        occurrences: OccurrencesByFile<Finding>,
        scan_base: impl Fn(&SourceFile) -> Vec<Occurrence<Finding>> + Sync,
    ) -> Result<Vec<Finding>> {
        let list_base_keys = |source: &SourceFile| {
            if self.config.exclude.is_match(&source.path) {
                return Vec::new();
            }
            let mut base_occurrences = scan_base(source);
            self.remove_waived_findings(source, &mut base_occurrences);
            base_occurrences.into_iter().map(|occurrence| occurrence.keys).collect()
        };
        let matches = base_matching::match_against_base(self.change, self.sources, occurrences, list_base_keys)?;
        Ok(matches
            .into_iter()
            .filter(|(_, base_match)| *base_match == BaseMatch::New)
            .map(|(finding, _)| finding)
            .collect())
    }
}
