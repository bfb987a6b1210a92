//! Runs one combination of code and tests for a proof, and the control run that validates the temporary tree.

use super::plan::ProofVersion::Head;
use super::plan::{ProofPlan, ProofVersion};
use super::renames::Renames;
use crate::config::VerifyCommand;
use crate::i18n::tr;
use crate::state::{CommandResult, ProofOutcome};
use crate::verify::runners::TestTarget;
use crate::verify::tree_runner::TreeRunner;
use crate::verify::{CommandJob, Result};

pub(super) const MAX_OUTPUT_LINE_COUNT: usize = 12;

pub(super) struct ProofRunner<'a, 't> {
    pub job: &'a CommandJob<'a>,
    pub command: &'a VerifyCommand,
    pub plan: &'a ProofPlan<'a>,
    /// Applied to the base's tests when they run on the head's code.
    pub renames: Renames,
    tree_runner: &'a mut TreeRunner<'t>,
    /// Whether the entire command has passed in the temporary tree.
    has_valid_tree: bool,
    has_working_tree_passed: bool,
}

pub(super) enum ControlResult {
    Passed,
    /// The head passes only with the build output of changed packages. The tree now has it, so earlier runs are invalid.
    NeedsBuildOutput,
    /// The temporary tree does not reproduce the working tree's result. Contains the outcome to report.
    Failed(ProofOutcome),
}

pub(super) fn build_unverified_outcome(reason: String, run: Option<&CommandResult>) -> ProofOutcome {
    ProofOutcome::Unverified {
        reason,
        output: run.map(|run| run.get_output_tail(MAX_OUTPUT_LINE_COUNT)).unwrap_or_default(),
    }
}

impl<'a, 't> ProofRunner<'a, 't> {
    pub(super) fn new(
        job: &'a CommandJob<'a>,
        command: &'a VerifyCommand,
        plan: &'a ProofPlan<'a>,
        tree_runner: &'a mut TreeRunner<'t>,
        has_working_tree_passed: bool,
    ) -> Self {
        Self {
            job,
            command,
            plan,
            renames: Renames::new(),
            tree_runner,
            has_valid_tree: false,
            has_working_tree_passed,
        }
    }

    /// Runs `targets`, or the entire command if `targets` is empty or cannot be selected.
    pub(super) fn run_versions(
        &mut self,
        code: ProofVersion,
        tests: ProofVersion,
        targets: &[TestTarget],
        purpose: &str,
    ) -> Result<CommandResult> {
        let mut overlay = self.plan.build_overlay(code, tests)?;
        if code == Head && tests != Head {
            self.plan.rename_in_tests(&mut overlay, &self.renames)?;
        }
        self.tree_runner.populate_tree(&overlay)?;
        let change = self.job.change;
        let snapshot = if tests == Head { &change.head } else { change.get_base_snapshot() };
        let run = self.tree_runner.run_tests(targets, snapshot, purpose)?;
        self.has_valid_tree |= code == Head && !run.is_selection && run.has_passed_with_tests();
        Ok(run)
    }

    /// Runs `targets` on the unmodified head. A failure in the temporary tree is only evidence if the head passes there.
    pub(super) fn run_control(&mut self, targets: &[TestTarget]) -> Result<ControlResult> {
        if self.has_valid_tree {
            return Ok(ControlResult::Passed);
        }
        let purpose = tr!("the unmodified change, to validate the temporary tree");
        let control = self.run_versions(Head, Head, targets, purpose)?;
        if control.has_passed_with_tests() {
            return Ok(ControlResult::Passed);
        }
        if self.tree_runner.include_changed_build_output()?
            && self.run_versions(Head, Head, targets, purpose)?.has_passed_with_tests()
        {
            return Ok(ControlResult::NeedsBuildOutput);
        }
        if !self.has_working_tree_passed {
            let reason = tr!("the affected tests include one that also fails on the base");
            return Ok(ControlResult::Failed(build_unverified_outcome(reason.into(), Some(&control))));
        }
        let reason =
            tr!("the command passes in the working tree, but not in the temporary tree ({})", control.format_summary());
        Ok(ControlResult::Failed(build_unverified_outcome(reason, Some(&control))))
    }

    /// Whether a run of the base's code uses packages or build output of the head. Its result then accuses nobody.
    pub(super) fn is_base_inexact(&self) -> bool {
        self.plan.changes_installed_packages || self.tree_runner.has_changed_build_output()
    }
}
