//! Scans the change's commit messages and intermediate file versions for secrets, because a push publishes both.

use std::collections::HashSet;

use rayon::prelude::*;

use super::scanner::RuleScanner;
use super::unscanned::build_unscanned_finding;
use crate::analysis::base_matching::Occurrence;
use crate::analysis::{LoadedSource, UnscannedReason};
use crate::checks::{CheckContext, CheckOutcome};
use crate::config::secrets;
use crate::i18n::{tr, translate_message};
use crate::repo::{Commit, CommitHistory, FileEntry, Result};
use crate::report::{CheckResult, Finding, Level, abbreviate_id};
use crate::syntax::SourceFile;

/// `head_keys` contains the exact match key of each occurrence in the head. Those secrets are reported separately.
pub(super) fn check_history(
    context: &CheckContext<'_>,
    scanner: &RuleScanner<'_>,
    head_keys: &HashSet<u64>,
    outcome: &mut CheckOutcome,
) -> Result<()> {
    let commits = match context.change.load_history()? {
        CommitHistory::Complete(commits) if commits.is_empty() => return Ok(()),
        CommitHistory::Complete(commits) => commits,
        CommitHistory::Shallow => {
            let reason =
                tr!("this shallow clone does not contain the change's earlier commits; run `git fetch --unshallow`");
            outcome.checks.push(CheckResult::new_skipped(CheckResult::SECRETS_HISTORY_ID, reason));
            return Ok(());
        }
    };
    outcome.checks.push(CheckResult::new_passed(CheckResult::SECRETS_HISTORY_ID));

    let scans: Vec<CommitScan> =
        commits.par_iter().map(|commit| scan_commit(context, scanner, head_keys, commit)).collect::<Result<_>>()?;
    let mut reported_secrets = HashSet::new();
    let mut reported_paths = HashSet::new();
    for (commit, scan) in commits.iter().zip(scans) {
        for occurrence in scan.file_secrets {
            if reported_secrets.insert(occurrence.keys.exact) {
                outcome.findings.push(create_commit_finding(occurrence.item, &commit.id));
            }
        }
        for occurrence in scan.message_secrets {
            outcome.findings.push(create_message_finding(occurrence.item, &commit.id));
        }
        for (path, reason) in scan.unscanned_files {
            if reported_paths.insert(path.clone()) {
                outcome.findings.push(create_unscanned_finding(&path, &reason, &commit.id));
            }
        }
    }
    Ok(())
}

#[derive(Default)]
struct CommitScan {
    file_secrets: Vec<Occurrence<Finding>>,
    message_secrets: Vec<Occurrence<Finding>>,
    /// The path of each file that could not be searched, and the reason.
    unscanned_files: Vec<(String, UnscannedReason)>,
}

fn scan_commit(
    context: &CheckContext<'_>,
    scanner: &RuleScanner<'_>,
    head_keys: &HashSet<u64>,
    commit: &Commit,
) -> Result<CommitScan> {
    let is_superseded = |entry: &&FileEntry| {
        context.change.head.get(&entry.path).is_none_or(|current| current.blob != entry.blob)
            && !context.config.exclude.is_match(&entry.path)
    };
    let mut scan = scan_files(context, scanner, commit.new_entries.iter().filter(is_superseded).collect())?;
    scan.file_secrets.retain(|occurrence| !head_keys.contains(&occurrence.keys.exact));
    if !scan.file_secrets.is_empty() {
        let parent_scan = scan_files(context, scanner, commit.old_entries.iter().collect())?;
        let preexisting: HashSet<u64> =
            parent_scan.file_secrets.iter().map(|occurrence| occurrence.keys.exact).collect();
        scan.file_secrets.retain(|occurrence| !preexisting.contains(&occurrence.keys.exact));
    }
    scan.message_secrets = scanner.scan_secrets(&SourceFile::from_snippet(&commit.message, None));
    Ok(scan)
}

fn scan_files(context: &CheckContext<'_>, scanner: &RuleScanner<'_>, entries: Vec<&FileEntry>) -> Result<CommitScan> {
    let scan_file = |entry: &FileEntry| {
        let mut scan = CommitScan::default();
        match context.sources.load_source(entry)? {
            LoadedSource::Source(source) | LoadedSource::NulHeavy(source) => {
                scan.file_secrets = scanner.scan_secrets(&source)
            }
            LoadedSource::Unscanned(reason) => scan.unscanned_files.push((entry.path.clone(), reason)),
            LoadedSource::Binary | LoadedSource::Pointer => {}
        }
        Ok(scan)
    };
    let mut combined_scan = CommitScan::default();
    for scan in entries.into_par_iter().map(scan_file).collect::<Result<Vec<_>>>()? {
        combined_scan.file_secrets.extend(scan.file_secrets);
        combined_scan.unscanned_files.extend(scan.unscanned_files);
    }
    Ok(combined_scan)
}

fn get_format_name(rule_id: &str) -> &'static str {
    let format = secrets::get_formats().iter().find(|format| format.id == rule_id);
    format.map(|format| translate_message(&format.name)).unwrap_or_default()
}

fn create_message_finding(finding: Finding, commit_id: &str) -> Finding {
    let format_name = get_format_name(&finding.rule);
    let short_id = abbreviate_id(commit_id);
    let secret_fingerprint = finding.fingerprint.clone();
    Finding {
        message: tr!("{format_name} in the message of commit {short_id}.", format_name, short_id),
        help: tr!("Reword the commit (`git rebase -i {short_id}^`). If it was pushed, revoke the secret.", short_id),
        path: None,
        region: None,
        max_level: Level::Flag,
        ..finding
    }
    .with_identity(&[secret_fingerprint.as_bytes(), commit_id.as_bytes()])
}

fn create_unscanned_finding(path: &str, reason: &UnscannedReason, commit_id: &str) -> Finding {
    let short_id = abbreviate_id(commit_id);
    let message =
        tr!("The version of this file in commit {short_id} was not searched for secrets: {reason}.", short_id, reason);
    let help = tr!("Review that version, or rewrite the branch without it (`git rebase -i {short_id}^`).", short_id);
    Finding { help, max_level: Level::Flag, ..build_unscanned_finding(path, &message) }
        .with_identity(&[commit_id.as_bytes()])
}

fn create_commit_finding(finding: Finding, commit_id: &str) -> Finding {
    let format_name = get_format_name(&finding.rule);
    let short_id = abbreviate_id(commit_id);
    let secret_fingerprint = finding.fingerprint.clone();
    Finding {
        message: tr!(
            "{format_name} in commit {short_id}, at line {}. It was removed later, but remains in the git history.",
            format_name,
            short_id,
            finding.get_line_number().unwrap_or(1)
        ),
        help: tr!(
            "Remove the secret from the history (`git rebase -i {short_id}^`). If that commit was pushed, revoke the secret.",
            short_id
        ),
        // The region refers to the file at `commit_id`, and would point at unrelated code in the head.
        region: None,
        max_level: Level::Flag,
        ..finding
    }
    .with_identity(&[secret_fingerprint.as_bytes(), commit_id.as_bytes()])
}
