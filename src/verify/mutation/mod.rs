//! Mutation testing: runs the tests on faulty versions of the code, in a temporary tree.

mod changed_code;
mod confirmation;
mod exercised_code;
mod generation;
mod group_runner;
mod kill_cache;
mod mutant;
mod queue;
mod related_tests;
mod test_comparison;
mod warm;
mod worker;

use std::time::Instant;

use super::proof::ProofPlan;
use super::tree_runner::TreeRunner;
use super::{CommandJob, ProgressListener, Result, VerifyError};
use crate::config::VerifyCommand;
use crate::state::{CachedKill, MutationProblem, MutationResult, ProofOutcome, Receipt};

/// The inputs of mutation testing for one command.
pub(super) struct MutationContext<'a> {
    pub job: &'a CommandJob<'a>,
    pub command: &'a VerifyCommand,
    pub plan: &'a ProofPlan<'a>,
    /// The passing run in the working tree, with its coverage and its proof.
    pub receipt: &'a Receipt,
    /// The kills of the command's previous receipt.
    pub earlier_kills: &'a [CachedKill],
    pub listener: &'a dyn ProgressListener,
}

pub(super) fn run_mutation(context: &MutationContext<'_>, tree_runner: &mut TreeRunner<'_>) -> Result<MutationResult> {
    let mut result = MutationResult::default();
    match add_results(context, tree_runner, &mut result) {
        Err(VerifyError::TempTree(error)) => {
            result.problems.push(MutationProblem::TempTree { cause: error.to_string() })
        }
        outcome => outcome?,
    }
    Ok(result)
}

fn add_results(
    context: &MutationContext<'_>,
    tree_runner: &mut TreeRunner<'_>,
    result: &mut MutationResult,
) -> Result<()> {
    let start_time = Instant::now();
    let timeout = context.command.mutation_timeout;
    // If the base's tests fail on the new code, they would fail for every mutant too.
    let old_tests = context.receipt.proof.as_ref().and_then(|proof| proof.old_tests.as_ref());
    let compares_tests = context.plan.edits_base_tests() && matches!(old_tests, None | Some(ProofOutcome::Passed));
    let changed_code_timeout = if compares_tests { timeout * 2 / 3 } else { timeout };
    changed_code::mutate_changed_code(context, tree_runner, start_time + changed_code_timeout, result)?;
    if compares_tests {
        test_comparison::compare_test_versions(context, tree_runner, start_time + timeout, result)?;
    }
    Ok(())
}
