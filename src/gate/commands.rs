//! Selects the commands to check, and collects their evidence from receipts or by running them.

use std::time::Duration;

use super::session::CheckSession;
use super::{EvidenceMode, GateError};
use crate::checks::{BaseConfig, CheckError, CommandEvidence, EvidenceProvider};
use crate::config::{VerifyCommand, strip_verify_prefix};
use crate::redact::Redacted;
use crate::repo::ROOT_FILE;
use crate::report::SkipReason;
use crate::state::{NewTrace, Receipt, ReceiptLookup, State, TraceKind};
use crate::verify::{CommandExecution, CommandJob, UntrackedOutputFiles};

const MAX_TRACE_LINE_COUNT: usize = 40;

impl EvidenceProvider for CheckSession<'_> {
    fn collect_evidence(&self) -> Result<&[CommandEvidence], CheckError> {
        if let Some(evidence) = self.evidence.get() {
            return Ok(evidence);
        }
        let evidence = read_or_produce_evidence(self)?;
        Ok(self.evidence.get_or_init(|| evidence))
    }

    fn get_skip_reason(&self, command: &VerifyCommand, is_required: bool) -> Option<SkipReason> {
        if self.options.partial {
            return Some(SkipReason::WorkInProgress);
        }
        if is_command_listed(&self.options.skipped_commands, command) {
            return Some(SkipReason::Delegated);
        }
        match &self.options.mode {
            EvidenceMode::Verify(names) if !names.is_empty() => {
                (!is_command_listed(names, command)).then_some(SkipReason::NotRequested)
            }
            EvidenceMode::Verify(_) if self.change.files.iter().all(|file| file.get_path() == ROOT_FILE) => None,
            EvidenceMode::Receipts if self.change.base.is_none() => Some(SkipReason::NoBase),
            _ => (!is_required).then_some(SkipReason::InputsUnchanged),
        }
    }
}

fn is_command_listed(names: &[String], command: &VerifyCommand) -> bool {
    names.iter().any(|name| strip_verify_prefix(name) == command.id)
}

/// Returns an error if the options name a command that neither the head nor the base defines.
pub(super) fn validate_command_names(session: &CheckSession<'_>) -> Result<(), GateError> {
    let requested_names = match &session.options.mode {
        EvidenceMode::Verify(names) => names.as_slice(),
        EvidenceMode::Receipts | EvidenceMode::Run => &[],
    };
    let mut configured_ids: Vec<&str> = Vec::new();
    for context in session.list_contexts() {
        configured_ids.extend(context.list_commands().map(|(command, _)| command.id.as_str()));
    }
    for name in session.options.skipped_commands.iter().chain(requested_names) {
        if !configured_ids.contains(&strip_verify_prefix(name)) {
            let configured_ids = configured_ids.into_iter().map(str::to_owned).collect();
            return Err(GateError::UnknownCommand { name: name.clone(), configured_ids });
        }
    }
    Ok(())
}

/// Builds a job from every declaration of `command`. The base context contributes inputs even if the change is approved.
pub(super) fn build_command_job<'a>(session: &'a CheckSession<'_>, command: &VerifyCommand) -> CommandJob<'a> {
    let command_key = command.compute_key();
    let mut declarations = Vec::new();
    for context in session.list_contexts() {
        for (declaration, _) in context.list_commands() {
            if declaration.compute_key() == command_key {
                declarations.push((declaration, context.config));
            }
        }
    }
    CommandJob { declarations, change: session.change, sources: session.sources }
}

/// Returns one job for each distinct command that is not skipped.
fn list_command_jobs<'a>(session: &'a CheckSession<'_>) -> Vec<CommandJob<'a>> {
    let mut jobs: Vec<CommandJob<'a>> = Vec::new();
    for context in session.list_enforced_contexts() {
        for (command, is_required) in context.list_commands() {
            if session.get_skip_reason(command, is_required).is_some() {
                continue;
            }
            let command_key = command.compute_key();
            if jobs.iter().all(|job| job.get_command().compute_key() != command_key) {
                jobs.push(build_command_job(session, command));
            }
        }
    }
    jobs
}

fn read_or_produce_evidence(session: &CheckSession<'_>) -> Result<Vec<CommandEvidence>, CheckError> {
    let mut jobs = list_command_jobs(session);
    let state = State::from_snapshot(&session.change.head);
    let lookups = match session.options.mode {
        EvidenceMode::Receipts => jobs.iter().map(|job| job.find_receipt(&state)).collect::<Result<Vec<_>, _>>()?,
        EvidenceMode::Run | EvidenceMode::Verify(_) => {
            if matches!(&session.options.mode, EvidenceMode::Verify(names) if names.is_empty()) {
                jobs.sort_by_cached_key(|job| find_last_duration(job, &state));
            }
            let receipts = run_jobs(session, &jobs, &state)?;
            receipts.into_iter().map(|receipt| (ReceiptLookup::Current(receipt), Vec::new())).collect()
        }
    };
    let mut evidence = Vec::new();
    for (job, (lookup, changed_inputs)) in jobs.iter().zip(lookups) {
        let is_proof_missing = match &lookup {
            ReceiptLookup::Current(receipt) => receipt.run.has_passed() && job.is_proof_missing(receipt)?,
            _ => false,
        };
        let has_base_failures =
            matches!(&lookup, ReceiptLookup::Current(receipt) if job.has_current_base_failures(receipt));
        let is_measurement_missing =
            matches!(&lookup, ReceiptLookup::Current(receipt) if job.is_measurement_missing(receipt));
        let command_key = job.get_command().compute_key();
        evidence.push(CommandEvidence {
            command_key,
            lookup,
            changed_inputs,
            is_proof_missing,
            has_base_failures,
            is_measurement_missing,
        });
    }
    Ok(evidence)
}

/// Returns the duration of the command's newest receipt. A command without one has a duration of zero, so it runs first.
fn find_last_duration(job: &CommandJob<'_>, state: &State) -> Duration {
    // No receipt has empty inputs, so this finds the newest one. An unreadable receipt is reported later.
    match state.find_receipt(&job.get_command().compute_key(), "") {
        Ok(ReceiptLookup::Stale(receipt)) => Duration::try_from_secs_f64(receipt.run.seconds).unwrap_or_default(),
        _ => Duration::ZERO,
    }
}

fn run_jobs(session: &CheckSession<'_>, jobs: &[CommandJob<'_>], state: &State) -> Result<Vec<Receipt>, CheckError> {
    let mut output_files = UntrackedOutputFiles::new();
    let mut executions = Vec::new();
    for job in jobs {
        if session.options.reuses_receipts
            && let Some(execution) = job.find_passing_execution(state)?
        {
            output_files.extend(state.load_created_files()?);
            executions.push(execution);
            continue;
        }
        executions.push(if session.options.mode.is_verify() {
            run_and_store_receipt(session, job, state, &mut output_files)?
        } else {
            job.run_command(&mut output_files, None, session.progress)?
        });
    }
    // A later command, such as a formatter, or another process may have changed the inputs of an earlier command.
    if let [earlier_executions @ .., _] = executions.as_mut_slice()
        && !earlier_executions.is_empty()
    {
        let working_tree = session.change.get_repo().load_working_tree()?;
        for (job, execution) in jobs.iter().zip(earlier_executions) {
            let changed_paths = job.list_changes_since(execution, &working_tree, &output_files)?;
            let modified_inputs = &mut execution.receipt.modified_inputs;
            modified_inputs.extend(changed_paths);
            modified_inputs.sort();
            modified_inputs.dedup();
        }
    }
    Ok(executions.into_iter().map(|execution| execution.receipt).collect())
}

/// Runs `job`, and stores its receipt and a trace. Sets `output_files` to the untracked output of all commands so far.
fn run_and_store_receipt(
    session: &CheckSession<'_>,
    job: &CommandJob<'_>,
    state: &State,
    output_files: &mut UntrackedOutputFiles,
) -> Result<CommandExecution, CheckError> {
    state.ensure_writable()?;
    let previous_output_files = state.load_created_files()?;
    output_files.clone_from(&previous_output_files);
    let execution = job.run_command(output_files, Some(state), session.progress)?;
    let receipt = &execution.receipt;
    // Keep the entries that a concurrent `verify` process stored while the command ran.
    state.store_receipt(receipt, |stored_files| {
        stored_files.retain(|path, _| !previous_output_files.contains_key(path));
        stored_files.extend(output_files.clone());
    })?;
    let contract_ids =
        session.contracts.iter().filter(|versions| versions.is_selected).map(|versions| versions.id.clone()).collect();
    let summary = format!("`{}`: {}", Redacted::new(&receipt.command), receipt.run.format_summary());
    let trace = NewTrace::new(TraceKind::Verification, summary, session.branch.clone(), contract_ids);
    state.add_trace(
        NewTrace { passed: Some(receipt.run.is_usable_for(job.get_command())), ..trace },
        Some(&receipt.run.get_output_tail(MAX_TRACE_LINE_COUNT).join("\n")),
    )?;
    Ok(execution)
}

/// Returns the defining file and the command line of each command that the head has and the base does not.
pub(super) fn list_added_commands(session: &CheckSession<'_>) -> Vec<(String, String)> {
    let config_commands = match &session.base_config {
        BaseConfig::Unchanged => session.head_config.commands.as_slice(),
        BaseConfig::Distinct(base_config) => &base_config.commands,
        BaseConfig::Invalid(_) => &[],
    };
    let contract_commands =
        session.contracts.iter().flat_map(|versions| &versions.old).flat_map(|contract| &contract.commands);
    let base_keys: Vec<String> =
        config_commands.iter().chain(contract_commands).map(VerifyCommand::compute_key).collect();
    session
        .get_head_context()
        .list_commands()
        .filter(|(command, _)| !base_keys.contains(&command.compute_key()))
        .map(|(command, _)| (command.file.clone(), command.run.clone()))
        .collect()
}
