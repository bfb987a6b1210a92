//! Runs a linter in the temporary tree, and caches its results for the base.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::config::conventions::CONVENTIONS;
use crate::config::{VerifyCommand, get_file_name};
use crate::i18n::tr;
use crate::process::Termination;
use crate::repo::{FileChange, FileEntry};
use crate::state::{CommandResult, DiagnosticKind, LintDiagnostic};
use crate::util::files::replace_file;
use crate::util::text::compute_digest;
use crate::verify::tree_runner::TreeRunner;
use crate::verify::{CommandJob, FileOverlay, Result, VerifyError, hash_inputs};

const CACHE_FILE_PREFIX: &str = "lint-";
const MAX_CACHE_FILE_COUNT: usize = 32;

/// The result of a linter that finished.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LinterRun {
    pub exit_code: i32,
    pub diagnostics: Vec<LintDiagnostic>,
    /// The line of the output or the script that shows that diagnostics may be missing.
    pub incomplete_cause: Option<String>,
}

/// The error is the reason why the run has no result.
pub(super) type LinterOutcome = std::result::Result<LinterRun, String>;

impl LinterRun {
    pub(super) fn from_result(result: &CommandResult) -> LinterOutcome {
        let (Termination::Exit(exit_code), Some(diagnostics)) = (result.termination, &result.diagnostics) else {
            return Err(result.failure_reason.clone().unwrap_or_else(|| result.format_summary()));
        };
        let (notices, diagnostics): (Vec<_>, Vec<_>) =
            diagnostics.iter().cloned().partition(|diagnostic| diagnostic.kind == DiagnosticKind::IncompleteRun);
        Ok(Self { exit_code, diagnostics, incomplete_cause: notices.into_iter().next().map(|notice| notice.message) })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CachePolicy {
    Reuse,
    Refresh,
}

pub(super) struct BaseLinter<'r, 'a> {
    pub job: &'r CommandJob<'r>,
    pub command: &'r VerifyCommand,
    pub tree_runner: &'r mut TreeRunner<'a>,
    pub cache_policy: CachePolicy,
    pub has_used_cache: bool,
}

impl BaseLinter<'_, '_> {
    /// Lints the base, with the head's version of each of `head_files`.
    pub(super) fn lint_base(&mut self, head_files: &[&FileChange]) -> Result<LinterOutcome> {
        recover_from_temp_tree_error(self.read_cache_or_lint_base(head_files))
    }

    /// Lints the unmodified head, which shows whether the linter works in the temporary tree.
    pub(super) fn run_control(&mut self) -> Result<LinterOutcome> {
        let purpose = tr!("the unmodified change, to validate the temporary tree");
        let populated = self.tree_runner.populate_tree(&FileOverlay::new());
        let result = populated.and_then(|()| self.tree_runner.run_tests(&[], &self.job.change.head, purpose));
        recover_from_temp_tree_error(result.map(|result| LinterRun::from_result(&result)))
    }

    /// Lints the base with the build output of the changed packages. Returns `None` if no run has omitted any.
    pub(super) fn lint_base_with_build_output(&mut self) -> Result<Option<LinterRun>> {
        let result = match self.tree_runner.include_changed_build_output() {
            Ok(false) => return Ok(None),
            Ok(true) => self.tree_runner.run_base(tr!("the base's code with the working tree's build output")),
            Err(error) => Err(error),
        };
        Ok(recover_from_temp_tree_error(result.map(|result| LinterRun::from_result(&result)))?.ok())
    }

    fn read_cache_or_lint_base(&mut self, head_files: &[&FileChange]) -> Result<LinterOutcome> {
        let cache_directory = self.tree_runner.get_cache_path()?;
        let cache_file = cache_directory.join([CACHE_FILE_PREFIX, &self.compute_cache_key(head_files)?].concat());
        if self.cache_policy == CachePolicy::Reuse
            && let Ok(bytes) = fs::read(&cache_file)
            && let Ok(run) = serde_json::from_slice(&bytes)
        {
            self.has_used_cache = true;
            return Ok(Ok(run));
        }
        let result = if head_files.is_empty() {
            self.tree_runner.run_base(tr!("the base, to find its pre-existing diagnostics"))?
        } else {
            let mut overlay = self.tree_runner.build_base_overlay();
            overlay.retain(|path, _| !head_files.iter().flat_map(|file| file.list_paths()).any(|kept| kept == *path));
            self.tree_runner.populate_tree(&overlay)?;
            let purpose = tr!("the base's code with the new linter configuration");
            self.tree_runner.run_tests(&[], self.job.change.get_base_snapshot(), purpose)?
        };
        let outcome = LinterRun::from_result(&result);
        if let Ok(run) = &outcome
            && let Ok(bytes) = serde_json::to_vec(run)
        {
            prune_cache(&cache_directory);
            // If this fails, the base is linted again next time.
            let _ = replace_file(&cache_file, &bytes, 0o600);
        }
        Ok(outcome)
    }

    /// Hashes the command, every file of the base, `head_files`, and the lockfiles of the installed packages.
    fn compute_cache_key(&self, head_files: &[&FileChange]) -> Result<String> {
        let change = self.job.change;
        let head_paths: Vec<&str> = head_files.iter().flat_map(|file| file.list_paths()).collect();
        let is_used_from_head = |entry: &FileEntry| {
            head_paths.contains(&entry.path.as_str())
                || CONVENTIONS.installed_lockfiles.is_match(get_file_name(&entry.path))
        };
        Ok(compute_digest([
            env!("CARGO_PKG_VERSION").to_owned(),
            self.command.compute_key(),
            hash_inputs(&change.get_base_snapshot().list_with_content_ids(|_| true)?),
            hash_inputs(&change.head.list_with_content_ids(is_used_from_head)?),
            head_paths.join("\0"),
        ]))
    }
}

fn recover_from_temp_tree_error(result: Result<LinterOutcome>) -> Result<LinterOutcome> {
    match result {
        Err(VerifyError::TempTree(error)) => Ok(Err(tr!("the temporary tree could not be created: {error}", error))),
        result => result,
    }
}

/// Deletes the oldest results in `directory`, so that one more fits within `MAX_CACHE_FILE_COUNT`.
fn prune_cache(directory: &Path) {
    let entries = fs::read_dir(directory).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(CACHE_FILE_PREFIX))
        .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path())))
        .collect();
    files.sort();
    for (_, path) in files.iter().rev().skip(MAX_CACHE_FILE_COUNT - 1) {
        let _ = fs::remove_file(path);
    }
}
