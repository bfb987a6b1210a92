//! The proof: runs the base's tests on the head's code, and the added tests on the base's code, in a temporary tree.

mod affected_tests;
mod edited_tests;
mod expected_values;
mod new_tests;
mod old_tests;
mod plan;
mod renames;
mod runner;
mod rust_tests;
mod test_edits;

pub(super) use edited_tests::EditedTestFile;
pub(super) use plan::{ProofPlan, declares_tests};
pub(super) use renames::split_words;
use runner::{ProofRunner, build_unverified_outcome};
pub(super) use test_edits::{list_tests, remove_tests, to_declared_test};

use super::tree_runner::TreeRunner;
use super::{CommandJob, Result, VerifyError};
use crate::config::VerifyCommand;
use crate::i18n::tr;
use crate::state::{CommandResult, Proof, ProofOutcome};
use crate::util::text::compute_digest;

/// Output up to this length is only the package manager's banner.
const MAX_BANNER_LINE_COUNT: usize = 4;

/// Hashes the base content of the changed inputs, and the classification of each as test or code.
pub(super) fn compute_base_key(job: &CommandJob<'_>) -> String {
    let changed_inputs = job.list_changed_inputs();
    let mut parts: Vec<String> = changed_inputs
        .iter()
        .filter_map(|file| file.old.as_ref())
        .map(|entry| format!("{} {} {}", entry.path, super::get_content_id(entry), job.is_test(&entry.path)))
        .collect();
    parts.sort_unstable();
    // Added test files are part of the key too. Requiring a known language excludes the output files of a run.
    let added_paths = changed_inputs.iter().filter(|file| file.old.is_none()).map(|file| file.get_path());
    let added_test_paths =
        added_paths.filter(|path| crate::config::detect_language(path).is_some() && job.is_test(path));
    parts.extend(added_test_paths.map(str::to_owned));
    compute_digest(parts)
}

pub(super) fn run_proof(
    job: &CommandJob<'_>,
    command: &VerifyCommand,
    plan: &ProofPlan<'_>,
    working_tree_result: &CommandResult,
    tree_runner: &mut TreeRunner<'_>,
) -> Result<Proof> {
    let mut runner = ProofRunner::new(job, command, plan, tree_runner, working_tree_result.has_passed());
    let mut proof = Proof { base: compute_base_key(job), ..Proof::default() };
    if plan.edits_base_tests() {
        proof.old_tests = Some(recover_from_temp_tree_error(old_tests::run_base_tests(&mut runner, &mut proof))?);
    }
    let has_only_banner = working_tree_result.tests.is_none()
        && !working_tree_result.has_uncounted_tests
        && working_tree_result.output.trim().lines().count() <= MAX_BANNER_LINE_COUNT;
    if matches!(proof.old_tests, None | Some(ProofOutcome::Passed)) && has_only_banner && plan.has_relevant_changes() {
        let outcome = recover_from_temp_tree_error(old_tests::check_missing_tests(&mut runner))?;
        if !matches!(outcome, ProofOutcome::Passed) {
            proof.old_tests = Some(outcome);
        }
    }
    if plan.has_new_tests_with_code() {
        let outcome = new_tests::run_added_tests(&mut runner, working_tree_result, &mut proof);
        proof.new_tests = Some(recover_from_temp_tree_error(outcome)?);
    }
    Ok(proof)
}

/// Converts a failure to create the temporary tree into an unverified outcome.
fn recover_from_temp_tree_error(result: Result<ProofOutcome>) -> Result<ProofOutcome> {
    match result {
        Err(VerifyError::TempTree(error)) => {
            Ok(build_unverified_outcome(tr!("the temporary tree could not be created: {error}", error), None))
        }
        result => result,
    }
}
