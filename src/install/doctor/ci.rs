//! Checks that a CI job runs the gate and fetches enough history to find the base commit.

use super::problem::{DoctorOutcome, SetupProblem};
use crate::config::has_extension;
use crate::i18n::tr;
use crate::install::files::read_text_or_empty;
use crate::install::init::PLACEHOLDER_ACTION;
use crate::repo::Repo;

/// Text that shows that a job fetches the base commit or does not need it.
const HISTORY_INDICATORS: [&str; 4] = ["fetch-depth: 0", "GIT_DEPTH: 0", "git fetch", "check --all"];

/// Succeeds if any workflow is valid. Otherwise reports the problem of the last workflow that mentions the gate.
pub(super) fn check_ci_job(repo: &Repo) -> DoctorOutcome {
    let snapshot = repo.load_working_tree()?;
    let github_workflows = snapshot
        .list_entries_under(".github/workflows")
        .iter()
        .filter(|entry| has_extension(&entry.path, &["yml", "yaml"]));
    let mut problem = SetupProblem::MissingCiJob;
    for entry in github_workflows.chain(snapshot.get(".gitlab-ci.yml")) {
        let path = entry.path.to_string();
        let text = repo.read_text(entry)?.unwrap_or_default();
        let lines: Vec<&str> = text.lines().map(|line| line.split('#').next().unwrap_or_default().trim()).collect();
        let contains_text = |expected: &str| lines.iter().any(|line| line.replace(['"', '\''], "").contains(expected));
        let runs_check = contains_text("harness check");
        let has_history = HISTORY_INDICATORS.into_iter().any(contains_text);
        if contains_text(PLACEHOLDER_ACTION) {
            problem = SetupProblem::PlaceholderAction { path };
        } else if lines.iter().any(|line| uses_harness_action(repo, line)) || (runs_check && has_history) {
            return Ok(tr!("{path} fetches the base commit and runs the gate.", path));
        } else if runs_check {
            problem = SetupProblem::ShallowClone { path };
        }
    }
    Err(problem)
}

/// Returns whether the workflow `line` is a `uses:` step for a remote or local copy of the harness Action.
fn uses_harness_action(repo: &Repo, line: &str) -> bool {
    let Some((_, reference)) = line.split_once("uses:") else { return false };
    let reference = reference.trim_matches([' ', '"', '\'']);
    if reference.starts_with("./") {
        read_text_or_empty(&repo.get_root().join(reference).join("action.yml")).contains("name: harness")
    } else {
        reference.contains("/harness@")
    }
}
