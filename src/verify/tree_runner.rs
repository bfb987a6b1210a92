//! Runs a command, or some of its tests, on other versions of the change in one temporary tree.

use std::ffi::OsString;
use std::path::PathBuf;

use super::execute::CommandRun;
use super::runners::TestTarget;
use super::temp_tree::OverlayContent;
use super::{CommandJob, FileOverlay, ProgressListener, Result, TempTree, UntrackedOutputFiles};
use crate::config::VerifyCommand;
use crate::i18n::tr;
use crate::repo::{FileChange, Snapshot};
use crate::state::CommandResult;

pub(super) struct TreeRunner<'a> {
    job: &'a CommandJob<'a>,
    command: &'a VerifyCommand,
    listener: &'a dyn ProgressListener,
    /// The changed files, without the untracked output of commands.
    changed_files: Vec<&'a FileChange>,
    /// Created by the first run.
    temp_tree: Option<TempTree>,
}

/// A command as it runs in a temporary tree.
pub(super) struct TreeCommand {
    pub command: VerifyCommand,
    pub root: PathBuf,
    pub env: Vec<(&'static str, OsString)>,
    /// The test runner, if `command` is a selection.
    pub runner: Option<&'static str>,
}

impl TreeCommand {
    pub(super) fn to_command_run<'a>(&'a self, snapshot: &'a Snapshot) -> CommandRun<'a> {
        let Self { command, root, env, .. } = self;
        CommandRun { command, snapshot, root, env: env.clone(), purpose: Some(tr!("the tests on a mutant")), log: None }
    }
}

impl<'a> TreeRunner<'a> {
    pub(super) fn new(
        job: &'a CommandJob<'a>,
        command: &'a VerifyCommand,
        output_files: &UntrackedOutputFiles,
        listener: &'a dyn ProgressListener,
    ) -> Self {
        let changed_files =
            job.change.files.iter().filter(|file| !output_files.contains_key(file.get_path())).collect();
        Self { job, command, listener, changed_files, temp_tree: None }
    }

    fn get_temp_tree(&mut self) -> Result<&mut TempTree> {
        Ok(match &mut self.temp_tree {
            Some(temp_tree) => temp_tree,
            empty => empty.insert(TempTree::new(self.job.change.get_repo())?),
        })
    }

    /// Returns a private directory for this repository's cached results. It expires with the dependency cache.
    pub(super) fn get_cache_path(&mut self) -> Result<PathBuf> {
        Ok(self.get_temp_tree()?.prepare_result_cache()?)
    }

    /// Returns the overlay that turns the head into the base.
    pub(super) fn build_base_overlay(&self) -> FileOverlay<'a> {
        let paths = self.changed_files.iter().flat_map(|file| file.list_paths());
        let mut overlay: FileOverlay<'a> = paths.map(|path| (path, OverlayContent::Absent)).collect();
        for entry in self.changed_files.iter().filter_map(|file| file.old.as_ref()) {
            overlay.insert(&entry.path, OverlayContent::File(entry));
        }
        overlay
    }

    /// Runs the entire command on the base's files. Paths in the result are resolved against the base.
    pub(super) fn run_base(&mut self, purpose: &str) -> Result<CommandResult> {
        self.populate_tree(&self.build_base_overlay())?;
        self.run_tests(&[], self.job.change.get_base_snapshot(), purpose)
    }

    /// Rebuilds the tree from the head and `overlay`.
    pub(super) fn populate_tree(&mut self, overlay: &FileOverlay<'_>) -> Result<()> {
        let head = &self.job.change.head;
        self.get_temp_tree()?.populate_tree(head, overlay)
    }

    /// Makes later runs use the working tree's build output of the changed packages. Returns whether that adds any.
    pub(super) fn include_changed_build_output(&mut self) -> Result<bool> {
        Ok(self.get_temp_tree()?.include_changed_build_output())
    }

    /// Whether runs use build output that contains the head's code, whichever version they test.
    pub(super) fn has_changed_build_output(&self) -> bool {
        self.temp_tree.as_ref().is_some_and(TempTree::has_changed_build_output)
    }

    /// Returns a runner for the same command with its own temporary tree.
    pub(super) fn create_sibling(&self) -> Self {
        Self { changed_files: self.changed_files.clone(), temp_tree: None, ..*self }
    }

    pub(super) fn get_head(&self) -> &'a Snapshot {
        &self.job.change.head
    }

    /// Replaces the file at `path` in the populated tree with `bytes`, and returns its previous content.
    pub(super) fn swap_file(&mut self, path: &str, bytes: &[u8]) -> Result<Vec<u8>> {
        Ok(self.get_temp_tree()?.swap_file(path, bytes)?)
    }

    /// Creates an empty private directory outside the tree.
    pub(super) fn prepare_scratch_directory(&mut self) -> Result<PathBuf> {
        Ok(self.get_temp_tree()?.prepare_scratch_directory()?)
    }

    /// Returns the command and the environment for the populated tree.
    pub(super) fn prepare_command(&mut self) -> Result<TreeCommand> {
        let Self { job, command, .. } = *self;
        let changed_paths = job.change.files.iter().flat_map(FileChange::list_paths);
        let temp_tree = self.get_temp_tree()?;
        let mut env = temp_tree.build_environment(command, changed_paths.filter(|path| !job.is_test(path)))?;
        env.extend(job.build_environment());
        let command = VerifyCommand { run: temp_tree.rewrite_command(&command.run), ..command.clone() };
        Ok(TreeCommand { command, root: temp_tree.get_root(), env, runner: None })
    }

    /// Runs `targets` in the populated tree, or the entire command if `targets` is empty or cannot be selected.
    /// `snapshot` lists the test files.
    pub(super) fn run_tests(
        &mut self,
        targets: &[TestTarget],
        snapshot: &Snapshot,
        purpose: &str,
    ) -> Result<CommandResult> {
        let tree_command = self.prepare_command()?;
        let run = CommandRun { purpose: Some(purpose), ..tree_command.to_command_run(snapshot) };
        let listener = self.listener;
        if !targets.is_empty()
            && let Some(result) = run.execute_selection(targets, listener)?
        {
            return Ok(result);
        }
        Ok(run.execute_command(listener)?)
    }
}
