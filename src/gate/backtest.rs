//! Checks past commits with the current configuration.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;
use serde::Serialize;

use super::evaluate::evaluate_session;
use super::report_builder::build_report;
use super::session::CheckSession;
use super::{CheckOptions, GateError};
use crate::analysis::SourceCache;
use crate::config::Config;
use crate::redact::Redacted;
use crate::repo::{HistoricalCommit, Repo};
use crate::report::{Finding, FindingId, Level, Verdict, abbreviate_id};
use crate::verify::ProgressListener;

#[derive(Serialize)]
pub struct BacktestReport {
    schema: u32,
    pub commits: usize,
    pub blocked: usize,
    pub flagged: usize,
    /// Sorted by level and then by commit count, both descending.
    pub rules: Vec<RuleStatistics>,
    /// The commits that could not be checked, each as its id and the error message.
    pub skipped: Vec<String>,
}

/// The commits in which one rule reported a finding.
#[derive(Serialize)]
pub struct RuleStatistics {
    pub rule: String,
    pub level: Level,
    pub commits: Vec<CommitMatch>,
}

/// The findings of one rule in one commit. The location, message and details are those of the first finding.
#[derive(Serialize)]
pub struct CommitMatch {
    pub commit: String,
    pub subject: String,
    pub findings: usize,
    #[serde(rename = "place")]
    pub location: Option<String>,
    pub message: String,
    pub details: Vec<String>,
}

/// Checks the last `commit_count` first-parent commits of `head`, each against its first parent and without evidence.
pub fn run_backtest(
    repo: &Repo,
    head: &str,
    commit_count: usize,
    progress: &dyn ProgressListener,
) -> Result<BacktestReport, GateError> {
    let config = Config::from_snapshot(&repo.load_working_tree()?)?;
    let commits = repo.list_recent_commits(head, commit_count)?;
    let completed_count = AtomicUsize::new(0);
    let results: Vec<_> = commits
        .par_iter()
        .with_max_len(1)
        .map(|commit| check_commit(commit, &config))
        .inspect(|_| progress.report_scan_progress(completed_count.fetch_add(1, Ordering::Relaxed) + 1, commits.len()))
        .collect();

    let mut report =
        BacktestReport { schema: 1, commits: 0, blocked: 0, flagged: 0, rules: Vec::new(), skipped: Vec::new() };
    let mut statistics_by_rule = BTreeMap::new();
    for (commit, result) in commits.iter().zip(results) {
        match result {
            Ok((verdict, findings)) => {
                report.commits += 1;
                report.blocked += usize::from(verdict == Verdict::Block);
                report.flagged += usize::from(verdict == Verdict::Flag);
                for finding in findings {
                    record_finding(&mut statistics_by_rule, commit, finding);
                }
            }
            Err(error) => report.skipped.push(format!("{}: {error}", abbreviate_id(&commit.id))),
        }
    }
    report.rules = statistics_by_rule.into_values().collect();
    report.rules.sort_by_key(|statistics| Reverse((statistics.level, statistics.commits.len())));
    Ok(report)
}

fn check_commit(commit: &HistoricalCommit, config: &Config) -> Result<(Verdict, Vec<Finding>), GateError> {
    let options = CheckOptions { partial: true, ..CheckOptions::default() };
    let change = commit.compute_change()?;
    let sources = SourceCache::new(&change);
    let session = CheckSession::from_past_commit(&change, config, &sources, &options);
    let report = build_report(&session, evaluate_session(&session)?);
    Ok((report.compute_verdict(), report.findings))
}

fn record_finding(
    statistics_by_rule: &mut BTreeMap<FindingId, RuleStatistics>,
    commit: &HistoricalCommit,
    finding: Finding,
) {
    let statistics = statistics_by_rule.entry(finding.rule.clone()).or_insert_with(|| RuleStatistics {
        rule: finding.rule.to_string(),
        level: finding.level,
        commits: Vec::new(),
    });
    match statistics.commits.last_mut() {
        Some(last_match) if last_match.commit == commit.id => last_match.findings += 1,
        _ => statistics.commits.push(CommitMatch {
            commit: commit.id.clone(),
            subject: Redacted::new(&commit.subject).into_string(),
            findings: 1,
            location: finding.format_location(),
            message: finding.message,
            details: finding.details,
        }),
    }
}
