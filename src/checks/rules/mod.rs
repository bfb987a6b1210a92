//! Runs the project's rules and the secrets and security packs, in one pass over the changed files.

mod examples;
mod forbidden_imports;
mod history;
mod reachability;
mod scanner;
mod undecoded;
mod unscanned;

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};

pub use examples::{expand_example, run_rule_examples};
use rayon::prelude::*;
use scanner::RuleScanner;
use unscanned::build_unscanned_finding;

use super::{Check, CheckContext, CheckError, CheckFrequency, CheckOutcome, ScanSummary};
use crate::analysis::base_matching::{Occurrence, OccurrencesByFile};
use crate::analysis::waivers::{self, Waiver};
use crate::analysis::{LoadedSource, UnscannedReason};
use crate::config::RulePack;
use crate::i18n::tr;
use crate::repo::{FileChange, RepoError};
use crate::report::{CheckResult, Finding};

#[derive(Default)]
struct FileScan {
    occurrences: Vec<Occurrence<Finding>>,
    waivers: Vec<Occurrence<Waiver>>,
    status: ScanStatus,
}

#[derive(Default)]
enum ScanStatus {
    #[default]
    Checked,
    Deleted,
    Excluded,
    Uncovered,
    Binary,
    Link,
    Unscanned(UnscannedReason),
}

pub(super) struct RulesCheck;

impl Check for RulesCheck {
    fn get_name(&self) -> &'static str {
        "rules"
    }

    fn get_frequency(&self) -> CheckFrequency {
        CheckFrequency::PerConfig
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        check_rules(context)
    }
}

fn check_rules(context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
    let files = &context.change.files;
    let scanner = RuleScanner::new(context.config);
    let scanned_count = AtomicUsize::new(0);
    let mut should_scan = context.config.build_scan_filter();
    let selected_flags: Vec<bool> =
        files.iter().map(|file| context.change.base.is_some() || should_scan(file.get_path())).collect();
    let scan_selected_file = |(file, &is_selected): (&FileChange, &bool)| {
        if !is_selected {
            return Ok(FileScan { status: ScanStatus::Uncovered, ..FileScan::default() });
        }
        let scan_result = catch_unwind(AssertUnwindSafe(|| scan_file(context, &scanner, file)));
        context.progress.report_scan_progress(scanned_count.fetch_add(1, Ordering::Relaxed) + 1, files.len());
        Ok(scan_result.map_err(|_| CheckError::RuleCrash { path: file.get_path().to_owned() })??)
    };
    // Scan time varies by a factor of 1000 between files, so larger batches would leave threads idle at the end.
    let scans: Vec<FileScan> = files
        .par_iter()
        .zip(&selected_flags)
        .with_max_len(16)
        .map(scan_selected_file)
        .collect::<Result<_, CheckError>>()?;

    let mut summary = ScanSummary::default();
    let mut outcome = CheckOutcome::default();
    let mut occurrences_by_file = OccurrencesByFile::new();
    for (index, file) in scans.into_iter().enumerate() {
        let counts = &mut summary.file_counts;
        match file.status {
            ScanStatus::Checked => counts.checked += 1,
            ScanStatus::Deleted => counts.deleted += 1,
            ScanStatus::Excluded => counts.excluded += 1,
            ScanStatus::Uncovered => counts.uncovered += 1,
            ScanStatus::Binary => counts.binary += 1,
            ScanStatus::Link => counts.links += 1,
            ScanStatus::Unscanned(reason) => {
                counts.unscanned += 1;
                let path = files[index].get_path();
                let message = tr!("`{path}` was not checked: {reason}.", path, reason);
                outcome.findings.push(build_unscanned_finding(path, &message));
            }
        }
        occurrences_by_file.push((index, file.occurrences));
        summary.waivers.push((index, file.waivers));
    }
    for directory in &context.change.head.unreadable_directories {
        if !context.config.exclude.is_match(&format!("{directory}/.")) {
            let message =
                tr!("The directory `{directory}` was not checked: git does not have permission to list it.", directory);
            outcome.findings.push(build_unscanned_finding(directory, &message));
        }
    }

    if scanner.has_rules() {
        outcome.checks.push(CheckResult::new_passed(CheckResult::RULES_ID));
    }
    if context.config.packs.contains(&RulePack::Security) {
        outcome.checks.push(CheckResult::new_passed("security"));
    }
    if scanner.has_secret_formats() {
        outcome.checks.push(CheckResult::new_passed("secrets"));
        let head_keys: HashSet<u64> = occurrences_by_file
            .iter()
            .flat_map(|(_, occurrences)| occurrences)
            .map(|occurrence| occurrence.keys.exact)
            .collect();
        history::check_history(context, &scanner, &head_keys, &mut outcome)?;
    }
    outcome.findings.extend(context.filter_new_findings(occurrences_by_file, |source| scanner.scan_source(source))?);
    outcome.findings.extend(forbidden_imports::check_forbidden_imports(context)?);
    outcome.findings.extend(reachability::check_reachability(context)?);
    Ok(CheckOutcome { scan: Some(summary), ..outcome })
}

fn scan_file(context: &CheckContext<'_>, scanner: &RuleScanner<'_>, file: &FileChange) -> Result<FileScan, RepoError> {
    let skip_file = |status| Ok(FileScan { status, ..FileScan::default() });
    let Some(entry) = &file.new else { return skip_file(ScanStatus::Deleted) };
    if context.config.exclude.is_match(&entry.path) {
        return skip_file(ScanStatus::Excluded);
    }
    let (source, status) = match context.sources.load_source(entry)? {
        LoadedSource::Source(source) => (source, ScanStatus::Checked),
        LoadedSource::NulHeavy(source) => (source, ScanStatus::Unscanned(UnscannedReason::NulHeavy)),
        LoadedSource::Binary => return skip_file(ScanStatus::Binary),
        LoadedSource::Pointer => return skip_file(ScanStatus::Link),
        LoadedSource::Unscanned(reason) => return skip_file(ScanStatus::Unscanned(reason)),
    };
    let occurrences = scanner.scan_source(&source);
    let mut waivers = waivers::find_waivers(&source);
    for occurrence in &occurrences {
        for index in context.find_covering_waivers(waivers.len(), |index| &waivers[index].item, &occurrence.item) {
            waivers[index].item.is_used = true;
        }
    }
    Ok(FileScan { occurrences, waivers, status })
}
