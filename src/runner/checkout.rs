//! A clean checkout of a job's commit. The project's commands run there, so an uncommitted file cannot make them pass.

use std::path::{Path, PathBuf};

use super::dependencies::DependencyCopier;
use super::error::Result;
use super::files::{format_paths, list_files};
use super::halt::PhaseResult;
use super::job_context::JobContext;
use super::scripts::{clean_worktree, run_script};
use super::uncommitted::list_uncommitted_paths;
use super::worktree::Worktree;
use crate::config::STATE_DIR;
use crate::i18n::tr;
use crate::util::text::format_diagnostic;

/// A directory with more uncommitted files is listed by its own name.
const MAX_FILE_COUNT_PER_DIRECTORY: usize = 5;

/// The checkout is at the same depth as the worktree, so that a relative path in a command resolves identically.
fn get_checkout_directory(context: &JobContext<'_>) -> Result<PathBuf> {
    Ok(context.target.state.prepare_path(&format!("checkouts/{}", context.job.contract))?)
}

/// Removes the job's checkout, including one that a killed run created.
pub fn remove_checkout(context: &JobContext<'_>) -> Result<()> {
    Worktree::remove_checkout(context.target, &get_checkout_directory(context)?)
}

/// Calls `run_check` with a new checkout of the worktree's HEAD, and removes the checkout afterwards.
pub fn run_in_checkout<'a>(
    context: &mut JobContext<'a>,
    worktree: &Worktree,
    run_check: impl FnOnce(&mut JobContext<'a>, &Worktree) -> PhaseResult,
) -> PhaseResult {
    remove_checkout(context)?;
    let checkout = worktree.create_checkout(context.target, &get_checkout_directory(context)?)?;
    let result = run_check(context, &checkout);
    if let Err(error) = remove_checkout(context) {
        context.event_log.log_note(format_diagnostic(&error));
    }
    result
}

/// Runs `setup` in `checkout`, then copies the dependencies that only `worktree` has.
/// Returns the feedback for the fixer if `setup` fails.
pub fn install_dependencies(
    context: &JobContext<'_>,
    worktree: &Worktree,
    checkout: &Worktree,
) -> Result<Option<String>> {
    if let Some(script) = &context.settings.setup {
        if let Some(failure) = run_script(context, checkout, script, context.settings.timeout.0)? {
            return Ok(Some(format!("{failure}{}", describe_missing_files(worktree, checkout)?)));
        }
        clean_worktree(context, checkout)?;
    }
    let copier = DependencyCopier::new(worktree.get_root(), checkout.get_root());
    for path in list_uncommitted_paths(worktree)? {
        copier.copy_if_dependency(&path)?;
    }
    Ok(None)
}

/// A paragraph for the fixer that names the files that `worktree` has and `checkout` lacks. Empty if there are none.
pub fn describe_missing_files(worktree: &Worktree, checkout: &Worktree) -> Result<String> {
    let copier = DependencyCopier::new(worktree.get_root(), checkout.get_root());
    let mut missing_paths = Vec::new();
    for path in list_uncommitted_paths(worktree)? {
        if path == Path::new(STATE_DIR) || copier.is_dependency(&path) {
            continue;
        }
        let files = list_files(&worktree.get_root().join(&path))?;
        let relative_paths: Vec<PathBuf> = match files.len() {
            1..=MAX_FILE_COUNT_PER_DIRECTORY => files
                .iter()
                .filter_map(|file| file.strip_prefix(worktree.get_root()).ok())
                .map(Path::to_owned)
                .collect(),
            _ => vec![path],
        };
        missing_paths.extend(relative_paths.into_iter().filter(|path| !checkout.get_root().join(path).exists()));
    }
    if missing_paths.is_empty() {
        return Ok(String::new());
    }
    let paragraph = tr!(
        "The commands ran in a clean checkout of the commit. These paths exist in the worktree, but git ignores them, so they are missing from the commit: {}. If the code needs one, move it to a path that is not ignored, or edit .gitignore.",
        format_paths(&missing_paths)
    );
    Ok(format!("\n\n{paragraph}\n"))
}
