//! Runs a verify command to produce a receipt, and looks up the receipt for the current content.

mod coverage;
pub(crate) mod diagnostics;
mod execute;
mod failures;
mod input_monitor;
mod mutation;
mod proof;
pub mod results;
mod run;
mod runners;
mod temp_tree;
mod tree_runner;
mod write_counter;

use std::borrow::{Borrow, Cow};
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::io;
use std::path::Path;

use input_monitor::{can_be_output, list_differing_paths};
use miette::Diagnostic;
pub use temp_tree::{FileOverlay, TempTree};
pub(crate) use temp_tree::{PathMap, copy_file, create_symlink};
use thiserror::Error;

use crate::analysis::SourceCache;
use crate::config::{Config, VerifyCommand};
use crate::i18n::tr;
use crate::process::ProcessError;
use crate::repo::{Change, FileChange, FileEntry, FileKind, RepoError, Snapshot};
use crate::state::{BaseFailures, Receipt, ReceiptLookup, ReceiptOrigin, State, StateError};
use crate::util::text::compute_digest;

const BASE_COMMIT_VARIABLE: &str = "HARNESS_BASE_COMMIT";

#[derive(Debug, Error, Diagnostic)]
pub enum VerifyError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] RepoError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    Process(#[from] ProcessError),
    #[error(transparent)]
    #[diagnostic(transparent)]
    State(#[from] StateError),
    #[error("{}", tr!("cannot create the temporary tree"))]
    #[diagnostic(help("{}", tr!("Check that the temporary directory (TMPDIR) is writable and has free space.")))]
    TempTree(#[from] io::Error),
}

pub type Result<T> = std::result::Result<T, VerifyError>;

/// Receives progress events for display.
pub trait ProgressListener: Sync {
    fn report_scan_progress(&self, _scanned_count: usize, _total_count: usize) {}
    fn report_command_start(&self, _command: &VerifyCommand, _purpose: Option<&str>) {}
    fn report_output_line(&self, _line: &str) {}
    fn report_mutation_progress(&self, _completed_count: usize, _total_count: usize) {}
    fn report_command_end(&self) {}
}

/// Ignores all events.
impl ProgressListener for () {}

/// A command with each of its declarations in the configurations and contracts. The strictest settings apply.
pub struct CommandJob<'a> {
    pub declarations: Vec<(&'a VerifyCommand, &'a Config)>,
    pub change: &'a Change,
    pub sources: &'a SourceCache,
}

/// A finished run of a command in the working tree.
pub struct CommandExecution {
    pub receipt: Receipt,
    /// The inputs as they were when the command started.
    inputs: Vec<FileEntry>,
}

/// Maps the path of each untracked output file to its content id.
pub type UntrackedOutputFiles = BTreeMap<String, String>;

fn get_content_id(entry: &FileEntry) -> &str {
    entry.blob.as_deref().unwrap_or("unreadable")
}

impl<'a> CommandJob<'a> {
    pub fn get_command(&self) -> &'a VerifyCommand {
        self.declarations[0].0
    }

    /// Returns the variables that every run of the command receives.
    fn build_environment(&self) -> Vec<(&'static str, OsString)> {
        let base_commit = self.change.base.as_ref().and_then(|base| base.commit.as_deref());
        vec![(BASE_COMMIT_VARIABLE, base_commit.unwrap_or_default().into())]
    }

    fn should_prove(&self) -> bool {
        self.change.base.is_some() && self.declarations.iter().any(|(command, _)| command.prove)
    }

    pub fn build_input_filter(&self) -> impl FnMut(&str) -> bool + 'a {
        let mut filters: Vec<_> =
            self.declarations.iter().map(|(command, config)| command.build_input_filter(&config.layout)).collect();
        move |path| filters.iter_mut().any(|is_input| is_input(path))
    }

    pub fn is_test(&self, path: &str) -> bool {
        self.declarations.iter().any(|(_, config)| config.is_test(path))
    }

    /// Like `build_input_filter`. A submodule also matches as a directory, and its files match if it does.
    fn build_entry_filter(&self, snapshot: &Snapshot) -> impl FnMut(&FileEntry) -> bool {
        let mut is_input = self.build_input_filter();
        let submodules = snapshot.get_entries().iter().filter(|entry| entry.kind == FileKind::Submodule);
        let input_submodules: Vec<&str> = submodules
            .map(|entry| entry.path.as_str())
            .filter(|path| is_input(path) || is_input(&format!("{path}/.git")))
            .collect();
        move |entry| {
            is_input(&entry.path) || input_submodules.iter().any(|path| Path::new(&entry.path).starts_with(path))
        }
    }

    /// Whether `path` is an input of another command whose `cwd` is closer to it. If this command's `cwd` also contains
    /// `path`, the other command must satisfy `has_feature`, so that one of the two still checks the file.
    fn belongs_to_other_command(&self, path: &str, has_feature: fn(&VerifyCommand) -> bool) -> bool {
        let contains_path = |command: &VerifyCommand| Path::new(path).starts_with(&command.cwd);
        let (own_command, config) = self.declarations[0];
        config.commands.iter().filter(|command| contains_path(command) && !command.cwd.is_empty()).any(|command| {
            let is_closer =
                !contains_path(own_command) || command.cwd.len() > own_command.cwd.len() && has_feature(command);
            is_closer && command.diagnostics.is_none() && command.build_input_filter(&config.layout)(path)
        })
    }

    /// Builds a predicate for the inputs that are not tests, and that some configuration does not exclude.
    fn build_source_filter(&self) -> impl Fn(&str) -> bool + '_ {
        let is_input = RefCell::new(self.build_input_filter());
        move |path| {
            is_input.borrow_mut()(path)
                && self.declarations.iter().any(|(_, config)| !config.is_test(path) && !config.exclude.is_match(path))
        }
    }

    /// Like `build_input_filter`, for a changed file.
    fn build_change_filter(&self) -> impl FnMut(&FileChange) -> bool + 'a {
        let mut is_input = self.build_input_filter();
        move |file| file.matches_filter(&mut is_input)
    }

    fn list_changed_inputs(&self) -> Vec<&'a FileChange> {
        let mut is_input = self.build_change_filter();
        self.change.files.iter().filter(|file| is_input(file)).collect()
    }

    /// The inputs in `snapshot` and the edited ones in its submodules, in path order, each with the id of its content.
    /// Git's index has the id of every file that is not edited.
    fn list_inputs<'s>(&self, snapshot: &'s Snapshot) -> Result<Vec<Cow<'s, FileEntry>>> {
        let mut is_input = self.build_entry_filter(snapshot);
        let mut inputs = snapshot.list_with_content_ids(&mut is_input)?;
        let submodule_edits = snapshot.list_submodule_edits()?;
        if !submodule_edits.is_empty() {
            inputs.extend(submodule_edits.iter().filter(|entry| is_input(entry)).map(Cow::Borrowed));
            inputs.sort_by(|left, right| left.path.cmp(&right.path));
        }
        Ok(inputs)
    }

    /// Like `list_inputs`, without the untracked output of commands.
    fn list_inputs_without_output(
        &self,
        snapshot: &Snapshot,
        output_files: &UntrackedOutputFiles,
    ) -> Result<Vec<FileEntry>> {
        let inputs = self.list_inputs(snapshot)?.into_iter();
        Ok(inputs.filter(|entry| !output_files.contains_key(&entry.path)).map(Cow::into_owned).collect())
    }

    /// Maps each input that differs from the base to its mode and content id, or to an empty string if it is deleted.
    fn map_changed_content_ids(
        &self,
        snapshot: &Snapshot,
        inputs: &[impl Borrow<FileEntry>],
    ) -> Result<BTreeMap<String, String>> {
        let find_id = |path: &str| {
            let index = inputs.binary_search_by(|entry| entry.borrow().path.as_str().cmp(path)).ok()?;
            let entry: &FileEntry = inputs[index].borrow();
            Some([entry.kind.to_mode(), get_content_id(entry)].concat())
        };
        let changed = self.list_changed_inputs().into_iter().filter(|_| self.change.base.is_some());
        let mut ids: BTreeMap<String, String> = changed
            .flat_map(FileChange::list_paths)
            .map(|path| (path.to_owned(), find_id(path).unwrap_or_default()))
            .collect();
        for edit in snapshot.list_submodule_edits()? {
            ids.extend(find_id(&edit.path).map(|id| (edit.path.clone(), id)));
        }
        Ok(ids)
    }

    /// Looks up the receipt for the checked content. If it is stale, also returns the inputs that changed since its run.
    pub fn find_receipt(&self, state: &State) -> Result<(ReceiptLookup, Vec<String>)> {
        let output_files = state.load_created_files()?;
        let mut inputs = self.list_inputs(&self.change.head)?;
        let mut current_ids = self.map_changed_content_ids(&self.change.head, &inputs)?;
        inputs.retain(|entry| output_files.get(&entry.path).is_none_or(|output_id| output_id != get_content_id(entry)));
        let lookup = state.find_receipt(&self.get_command().compute_key(), &hash_inputs(&inputs))?;
        let lookup = match lookup {
            ReceiptLookup::Current(receipt)
                if !self.has_same_environment(&receipt) || !diagnostics::is_comparison_current(self, &receipt) =>
            {
                ReceiptLookup::Stale(receipt)
            }
            lookup => lookup,
        };
        let requires_cases = self.declarations.iter().any(|(command, _)| command.baseline.is_some());
        if matches!(&lookup, ReceiptLookup::Current(Receipt { run, .. }) if requires_cases && run.cases.is_none() && run.failure_reason.is_none())
        {
            return Ok((ReceiptLookup::Missing, Vec::new()));
        }
        let ReceiptLookup::Stale(receipt) = &lookup else { return Ok((lookup, Vec::new())) };
        // The files that a receipt of another branch or base lists are not part of this change.
        let has_same_origin = receipt.origin.as_ref().is_none_or(|origin| *origin == self.compute_origin());
        let reverted_paths: Vec<String> = receipt
            .changed
            .keys()
            .filter(|path| has_same_origin && !current_ids.contains_key(*path))
            .cloned()
            .collect();
        current_ids.retain(|path, id| {
            receipt.changed.get(path) != Some(id)
                && output_files.get(path).is_none_or(|output_id| !id.ends_with(output_id.as_str()))
        });
        Ok((lookup, current_ids.into_keys().chain(reverted_paths).collect()))
    }

    /// Returns the stored run that makes another one unnecessary: it is current, it passed, and it has its proof.
    pub fn find_passing_execution(&self, state: &State) -> Result<Option<CommandExecution>> {
        let (ReceiptLookup::Current(receipt), _) = self.find_receipt(state)? else { return Ok(None) };
        let has_passed = receipt.run.is_usable_for(self.get_command())
            && !receipt.run.has_no_executed_tests()
            && receipt.modified_inputs.is_empty();
        if !has_passed || self.is_measurement_missing(&receipt) || self.is_proof_missing(&receipt)? {
            return Ok(None);
        }
        let inputs = self.list_inputs_without_output(&self.change.head, &state.load_created_files()?)?;
        Ok(Some(CommandExecution { receipt, inputs }))
    }

    /// Whether the receipt lacks a proof that this change requires.
    pub fn is_proof_missing(&self, receipt: &Receipt) -> Result<bool> {
        let has_current_proof = receipt.proof.as_ref().is_some_and(|proof| proof.base == proof::compute_base_key(self));
        Ok(self.should_prove() && !has_current_proof && proof::ProofPlan::from_job(self)?.is_needed())
    }

    /// Whether `coverage` or `mutate` is set, and `receipt` lacks its result for the current base.
    pub fn is_measurement_missing(&self, receipt: &Receipt) -> bool {
        let needs_coverage = self.declarations.iter().any(|(command, _)| command.coverage.is_some());
        let needs_mutation = self.declarations.iter().any(|(command, _)| command.mutate);
        if self.change.base.is_none() || !needs_coverage && !needs_mutation {
            return false;
        }
        needs_coverage && receipt.coverage.is_none()
            || needs_mutation && receipt.mutation.is_none()
            || receipt.measured_base != Some(self.compute_measured_base())
    }

    /// Unlike the key of a proof, it also depends on which source files are added.
    fn compute_measured_base(&self) -> String {
        let added_files = self.list_changed_inputs().into_iter().filter(|file| file.old.is_none());
        let added_paths = added_files.map(FileChange::get_path).filter(|path| !can_be_output(&self.change.head, path));
        let base_key = proof::compute_base_key(self);
        compute_digest(std::iter::once(base_key.as_str()).chain(added_paths))
    }

    /// Whether the failures in `receipt` were compared with the current base.
    pub fn has_current_base_failures(&self, receipt: &Receipt) -> bool {
        let is_current = |failures: &BaseFailures| failures.base == proof::compute_base_key(self);
        self.should_prove() && receipt.base_failures.as_ref().is_some_and(is_current)
    }

    fn compute_origin(&self) -> ReceiptOrigin {
        let base_commit = self.change.base.as_ref().and_then(|base| base.commit.clone());
        ReceiptOrigin { branch: compute_digest(&self.change.branch), base_commit }
    }

    /// False if the command line uses the base commit, and `receipt` was made with another one.
    fn has_same_environment(&self, receipt: &Receipt) -> bool {
        !self.get_command().run.contains(BASE_COMMIT_VARIABLE)
            || receipt.origin.as_ref().is_some_and(|origin| origin.base_commit == self.compute_origin().base_commit)
    }

    /// Returns the inputs in `current` that differ from those that `execution` ran on.
    pub fn list_changes_since(
        &self,
        execution: &CommandExecution,
        current: &Snapshot,
        output_files: &UntrackedOutputFiles,
    ) -> Result<Vec<String>> {
        let inputs = self.list_inputs_without_output(current, output_files)?;
        Ok(list_differing_paths(&execution.inputs, &inputs))
    }
}

fn list_untracked_paths(snapshot: &Snapshot) -> Result<BTreeSet<&str>> {
    let entries = snapshot.get_entries().iter().chain(snapshot.list_submodule_edits()?);
    Ok(entries.filter(|entry| !entry.tracked).map(|entry| entry.path.as_str()).collect())
}

/// Returns the untracked files in `after` that appeared since `before`, or that are in `known_output`.
fn find_output_files(
    before: &Snapshot,
    after: &Snapshot,
    known_output: &UntrackedOutputFiles,
) -> Result<UntrackedOutputFiles> {
    let untracked_before = list_untracked_paths(before)?;
    let is_output = |entry: &FileEntry| {
        let is_new = before.get(&entry.path).is_none() && !untracked_before.contains(entry.path.as_str());
        !entry.tracked && (known_output.contains_key(&entry.path) || is_new && can_be_output(after, &entry.path))
    };
    let files = after.list_with_content_ids(is_output)?;
    let submodule_files = after.list_submodule_edits()?.iter().filter(|entry| is_output(entry));
    let entries = files.iter().map(Cow::as_ref).chain(submodule_files);
    Ok(entries.map(|entry| (entry.path.clone(), get_content_id(entry).to_owned())).collect())
}

fn hash_inputs(inputs: &[impl Borrow<FileEntry>]) -> String {
    let mut listing = String::with_capacity(inputs.len() * 100);
    for entry in inputs.iter().map(Borrow::borrow) {
        listing.extend([entry.kind.to_mode(), get_content_id(entry), &entry.path, "\0"]);
    }
    compute_digest([listing])
}
