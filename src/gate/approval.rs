//! Local approval of findings.

use super::pipeline::check_repository;
use super::{CheckOptions, GateError};
use crate::repo::Repo;
use crate::report::{Finding, Report};
use crate::state::State;

/// Returns a report of the findings that approval would waive, and the findings that would remain.
pub fn partition_approvable_findings(repo: &Repo, options: &CheckOptions) -> Result<(Report, Vec<Finding>), GateError> {
    let mut report = check_repository(repo, options, &())?;
    let remaining_findings = check_repository(repo, &CheckOptions { approved: true, ..options.clone() }, &())?.findings;
    report
        .findings
        .retain(|finding| remaining_findings.iter().all(|remaining| remaining.fingerprint != finding.fingerprint));
    Ok((report, remaining_findings))
}

/// Stores an approval of the findings of `report`, for the branch of `report`.
pub fn approve_findings(repo: &Repo, report: &Report) -> Result<(), GateError> {
    let fingerprints = report.findings.iter().map(|finding| finding.fingerprint.clone()).collect();
    Ok(State::from_snapshot(&repo.load_working_tree()?).store_approval(report.branch.as_deref(), fingerprints)?)
}
