//! Produces a receipt: runs a command in the working tree, and then the additional runs that its settings require.

use std::cell::RefCell;
use std::collections::BTreeSet;

use jiff::Timestamp;

use super::coverage::CoverageReader;
use super::execute::CommandRun;
use super::input_monitor::{InputMonitor, can_be_output, list_differing_paths};
use super::mutation::{self, MutationContext};
use super::proof::ProofPlan;
use super::tree_runner::TreeRunner;
use super::{
    CommandExecution, CommandJob, ProgressListener, Result, UntrackedOutputFiles, VerifyError, diagnostics, failures,
    find_output_files, hash_inputs, list_untracked_paths, proof, temp_tree,
};
use crate::config::VerifyCommand;
use crate::state::{Receipt, ReceiptLookup, State};
use crate::util::files::replace_file;
use crate::util::sync::join_thread;

const MAX_LINTER_OUTPUT_LINE_COUNT: usize = 40;

impl CommandJob<'_> {
    /// Combines the declarations into the command that runs.
    fn build_effective_command(&self) -> VerifyCommand {
        let list_commands = || self.declarations.iter().map(|(command, _)| *command);
        VerifyCommand {
            // A longer timeout is not a loosening.
            timeout: list_commands().map(|command| command.timeout).max().unwrap_or_default(),
            retries: list_commands().map(|command| command.retries).min().unwrap_or_default(),
            baseline: list_commands().find_map(|command| command.baseline.clone()),
            coverage: list_commands().find_map(|command| command.coverage.clone()),
            mutate: list_commands().any(|command| command.mutate),
            mutation_timeout: list_commands()
                .filter(|command| command.mutate)
                .map(|command| command.mutation_timeout)
                .max()
                .unwrap_or_default(),
            ..self.get_command().clone()
        }
    }

    /// Runs the command and adds its untracked output to `output_files`. With `state`, the log of a failed run is
    /// stored there, and a pass is compared with the earlier receipt for the same content.
    pub fn run_command(
        &self,
        output_files: &mut UntrackedOutputFiles,
        state: Option<&State>,
        listener: &dyn ProgressListener,
    ) -> Result<CommandExecution> {
        temp_tree::remove_stale_directories();
        let repo = self.change.get_repo();
        let before = repo.load_working_tree()?;
        let untracked_before = list_untracked_paths(&before)?;
        output_files.retain(|path, _| untracked_before.contains(path.as_str()) && can_be_output(&before, path));
        let monitor = InputMonitor::start_monitoring(self, &before, output_files)?;
        let inputs = self.list_inputs_without_output(&before, output_files)?;

        let command = self.build_effective_command();
        let log = RefCell::default();
        let command_run = CommandRun {
            command: &command,
            snapshot: &before,
            root: repo.get_root(),
            env: self.build_environment(),
            purpose: None,
            log: Some(&log),
        };
        let coverage_reader = CoverageReader::from_command(&command, repo.get_root());
        // The plan depends only on the change, so it is built while the command runs.
        let needs_plan = self.should_prove() || command.mutate && self.change.base.is_some();
        let (first_run, plan) = std::thread::scope(|scope| {
            let plan_thread = needs_plan.then(|| scope.spawn(|| ProofPlan::from_job_excluding(self, output_files)));
            (command_run.execute_command(listener), plan_thread.map(join_thread))
        });
        let first_run = first_run?;
        let (run, flakiness) = failures::retry_failed_tests(&command_run, first_run, listener)?;

        let after = repo.load_working_tree()?;
        *output_files = find_output_files(&before, &after, output_files)?;
        let mut modified = BTreeSet::from_iter(monitor.list_touched_inputs());
        modified.extend(list_differing_paths(&inputs, &self.list_inputs_without_output(&after, output_files)?));
        let mut changed = self.map_changed_content_ids(&before, &inputs)?;
        changed.retain(|path, _| !output_files.contains_key(path));
        let mut receipt = Receipt {
            command: command.run.clone(),
            key: command.compute_key(),
            inputs: hash_inputs(&inputs),
            finished: Timestamp::now(),
            changed,
            modified_inputs: Vec::new(),
            run,
            proof: None,
            lint: None,
            flakiness,
            base_failures: None,
            coverage: None,
            mutation: None,
            measured_base: None,
            log_path: None,
            variable_names: Some(failures::hash_variable_names()),
            origin: Some(self.compute_origin()),
        };

        let earlier_receipt = match state.map(|state| state.find_receipt(&receipt.key, &receipt.inputs)).transpose()? {
            Some(ReceiptLookup::Current(earlier) | ReceiptLookup::Stale(earlier)) => Some(earlier),
            _ => None,
        };
        let mut tree_runner = TreeRunner::new(self, &command, output_files, listener);
        if modified.is_empty() {
            let plan = plan.transpose()?;
            if self.change.base.is_some() && receipt.run.has_passed() && (command.mutate || command.coverage.is_some())
            {
                receipt.measured_base = Some(self.compute_measured_base());
                receipt.coverage =
                    coverage_reader.map(|reader| reader.compare_with_change(self, &before)).transpose()?;
            }
            self.compare_with_base(&mut receipt, &command_run, plan.as_ref(), &mut tree_runner, listener)?;
            if let Some(plan) = &plan
                && command.mutate
                && receipt.measured_base.is_some()
                && receipt.run.has_passed_with_tests()
            {
                let earlier_kills = earlier_receipt
                    .iter()
                    .flat_map(|earlier| &earlier.mutation)
                    .flat_map(|result| &result.cached_kills);
                let context = MutationContext {
                    job: self,
                    command: &command,
                    plan,
                    receipt: &receipt,
                    earlier_kills: &earlier_kills.cloned().collect::<Vec<_>>(),
                    listener,
                };
                receipt.mutation = Some(mutation::run_mutation(&context, &mut tree_runner)?);
                listener.report_command_end();
            }
            // The temporary tree is copied from the working tree, so it also depends on the inputs staying unchanged.
            modified.extend(monitor.list_touched_inputs());
        }
        receipt.modified_inputs = modified.into_iter().collect();
        if !receipt.run.is_usable_for(&command) || receipt.run.retry_count > 0 {
            receipt.log_path = store_log(&command, &receipt, &log.borrow(), state, &mut tree_runner)?;
        }
        if let Some(earlier_receipt) = earlier_receipt.filter(|earlier| earlier.inputs == receipt.inputs)
            && receipt.flakiness.is_none()
            && receipt.run.has_passed()
            && command.baseline.is_none()
            && command.diagnostics.is_none()
            && self.has_same_environment(&earlier_receipt)
        {
            receipt.flakiness = failures::find_earlier_failure(&earlier_receipt, &receipt);
            receipt.log_path = earlier_receipt.log_path.filter(|_| receipt.flakiness.is_some());
        }
        Ok(CommandExecution { receipt, inputs })
    }

    /// Adds the results of the runs in the temporary tree to `receipt`.
    fn compare_with_base(
        &self,
        receipt: &mut Receipt,
        command_run: &CommandRun<'_>,
        plan: Option<&ProofPlan<'_>>,
        tree_runner: &mut TreeRunner<'_>,
        listener: &dyn ProgressListener,
    ) -> Result<()> {
        let command = command_run.command;
        if command.diagnostics.is_some() && receipt.run.is_usable_for(command) {
            receipt.lint = Some(diagnostics::compare_with_base(self, command, &receipt.run, tree_runner)?);
            // Every `check` reads the receipt, and the output may list thousands of pre-existing diagnostics.
            receipt.run.output = receipt.run.get_output_tail(MAX_LINTER_OUTPUT_LINE_COUNT).join("\n");
        }
        let Some(plan) = plan.filter(|_| self.should_prove()) else { return Ok(()) };
        if !receipt.run.has_passed() {
            let run = &mut receipt.run;
            match failures::compare_failures_with_base(self, plan, command_run, run, tree_runner, listener) {
                // Without a temporary tree, every failure counts as new.
                Err(VerifyError::TempTree(_)) => {}
                base_failures => receipt.base_failures = base_failures?,
            }
        }
        // A reviewer can accept failures that the base also has, so the test edits still need their proof.
        let is_failing_on_base = receipt.base_failures.as_ref().is_some_and(|failures| failures.covers_all_failures);
        if receipt.run.has_passed_with_tests() || is_failing_on_base {
            receipt.proof = Some(proof::run_proof(self, command, plan, &receipt.run, tree_runner)?);
        }
        Ok(())
    }
}

/// Stores `log` in `state`, or else next to the dependency cache. Returns its path, or `None` if nothing was stored.
fn store_log(
    command: &VerifyCommand,
    receipt: &Receipt,
    log: &str,
    state: Option<&State>,
    tree_runner: &mut TreeRunner<'_>,
) -> Result<Option<String>> {
    if log.trim().is_empty() {
        return Ok(None);
    }
    if let Some(state) = state {
        let name = format!("{:.8}-{:.8}", receipt.key, receipt.inputs);
        return Ok(Some(state.store_log(&name, log.as_bytes())?));
    }
    // The finding has the end of the output, so an unwritable temporary directory does not prevent a verdict.
    let Ok(directory) = tree_runner.get_cache_path() else { return Ok(None) };
    let path = directory.join(format!("{:.8}.log", command.compute_key()));
    Ok(replace_file(&path, log.as_bytes(), 0o600).ok().map(|()| path.display().to_string()))
}
