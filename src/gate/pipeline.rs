//! Loads a change and its configuration, evaluates the change and returns the report.

use std::collections::HashSet;
use std::path::Path;

use super::evaluate::evaluate_session;
use super::session::CheckSession;
use super::{CheckOptions, EvidenceMode, GateError, commands, report_builder};
use crate::analysis::SourceCache;
use crate::ci::CiJob;
use crate::config::Config;
use crate::repo::{BaseSource, Change, ChangeSelection, HeadSource, PendingChange, Repo};
use crate::report::Report;
use crate::verify::ProgressListener;

const MAX_SPECULATIVE_CHANGE_FILE_COUNT: usize = 50;
/// The limit without a base. It is higher because no base version is read and no tests are compared.
const MAX_SPECULATIVE_SCAN_FILE_COUNT: usize = 500;

/// Loads the configuration of the working tree that contains `directory`.
pub fn load_current_config(directory: Option<&Path>) -> Result<Config, GateError> {
    Ok(Config::from_snapshot(&Repo::discover_repository(directory)?.load_working_tree()?)?)
}

/// Starts loading the change that `options` selects. The second value is whether this process runs in a CI job.
fn start_change(repo: &Repo, options: &CheckOptions) -> Result<(PendingChange, bool), GateError> {
    let needs_ci_event = !options.check_all_files && options.base.is_none() && options.side != HeadSource::Index;
    let ci_job = if needs_ci_event { CiJob::from_environment(repo.get_root())? } else { CiJob::default() };
    let selection = ChangeSelection {
        head_source: options.side.clone(),
        base: options.base.clone(),
        ci_base: ci_job.base,
        session_start: options.session_start.clone(),
        path_filter: options.path_filter.clone(),
        all_files: options.check_all_files,
    };
    Ok((repo.start_change(&selection)?, ci_job.in_ci))
}

pub(super) fn load_change(repo: &Repo, options: &CheckOptions) -> Result<Change, GateError> {
    let (pending_change, _) = start_change(repo, options)?;
    let (change, _) = pending_change.wait_for_change()?;
    Ok(change)
}

/// Loads the change from the default base to the working tree, for a caller that also reads its files.
pub fn load_working_change(repo: &Repo) -> Result<Change, GateError> {
    load_change(repo, &CheckOptions::default())
}

pub fn check_repository(
    repo: &Repo,
    options: &CheckOptions,
    progress: &dyn ProgressListener,
) -> Result<Report, GateError> {
    let (pending_change, is_in_ci) = start_change(repo, options)?;
    let tracked_change = pending_change.get_tracked_change();
    let sources = SourceCache::new(tracked_change);

    // Evaluate the tracked files while git lists the untracked ones. If it finds any, this result is discarded, but
    // `sources` keeps the parsed files.
    let mut speculative_result = None;
    if options.mode == EvidenceMode::Receipts
        && pending_change.is_listing_untracked()
        && let Ok(config) = Config::from_snapshot(&tracked_change.head)
        && is_small_change(tracked_change, &config)
    {
        speculative_result = Some(evaluate_change(tracked_change, &config, &sources, options, progress));
    }

    let (change, has_untracked_files) = pending_change.wait_for_change()?;
    if let Some(base) = &change.base
        && base.source == BaseSource::Guess
        && is_in_ci
        && change.files.is_empty()
        && !options.mode.is_verify()
    {
        return Err(GateError::EmptyInCi { base: base.name.clone() });
    }
    match speculative_result {
        Some(result) if !has_untracked_files => result,
        _ => evaluate_change(&change, &Config::from_snapshot(&change.head)?, &sources, options, progress),
    }
}

/// Checks a change that is already loaded. `config` must be the configuration of `change.head`.
pub fn check_change(change: &Change, config: &Config, options: &CheckOptions) -> Result<Report, GateError> {
    evaluate_change(change, config, &SourceCache::new(change), options, &())
}

/// Returns the defining file and the command line of each command that the head has and the base does not.
pub fn list_new_commands(repo: &Repo, options: &CheckOptions) -> Result<Vec<(String, String)>, GateError> {
    let change = load_change(repo, options)?;
    let config = Config::from_snapshot(&change.head)?;
    let sources = SourceCache::new(&change);
    Ok(commands::list_added_commands(&CheckSession::new(&change, &config, &sources, options, &())?))
}

/// Whether `change` is small enough that evaluating it twice is cheap.
fn is_small_change(change: &Change, config: &Config) -> bool {
    if change.base.is_some() {
        return change.files.len() <= MAX_SPECULATIVE_CHANGE_FILE_COUNT;
    }
    let mut is_scanned = config.build_scan_filter();
    change.files.iter().filter(|file| is_scanned(file.get_path())).nth(MAX_SPECULATIVE_SCAN_FILE_COUNT).is_none()
}

fn evaluate_change(
    change: &Change,
    config: &Config,
    sources: &SourceCache,
    options: &CheckOptions,
    progress: &dyn ProgressListener,
) -> Result<Report, GateError> {
    let session = CheckSession::new(change, config, sources, options, progress)?;
    let mut evaluation = evaluate_session(&session)?;
    // For a merge, report only the findings that are new relative to every parent.
    for parent_change in &change.other_parents {
        let parent_evaluation =
            evaluate_session(&CheckSession::new(parent_change, config, sources, options, progress)?)?;
        let new_fingerprints: HashSet<&String> = parent_evaluation
            .findings
            .iter()
            .filter(|finding| finding.waiver_reason.is_none())
            .map(|finding| &finding.fingerprint)
            .collect();
        evaluation.findings.retain(|finding| new_fingerprints.contains(&finding.fingerprint));
    }
    Ok(report_builder::build_report(&session, evaluation))
}
