//! Snapshots of a repository and the change between two of them, through the `git` program.

mod base;
mod base_resolver;
mod branches;
mod cat_file;
mod change;
mod change_loader;
mod commit_changes;
mod content;
mod content_id;
mod error;
mod file_change;
mod file_stamp;
mod git;
mod history;
mod listing;
mod os_path;
mod pending_change;
mod renames;
mod revisions;
mod snapshot;
mod submodules;
mod tracking;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Instant;

pub use base::{Base, BaseRequest, BaseSource, SessionStart};
pub use branches::REMOTE;
pub use change::{Change, ChangeSelection, HeadSource};
pub use commit_changes::HistoricalCommit;
pub use content::{FileContent, MAX_SOURCE_BYTES};
pub use error::RepoError;
pub use file_change::FileChange;
pub use file_stamp::FileStamp;
pub use history::{Commit, CommitHistory};
pub use pending_change::PendingChange;
pub use revisions::Revision;
pub use snapshot::{FileEntry, FileKind, Snapshot};

use git::Git;

/// The name of the file that marks a project's root outside git.
pub const ROOT_FILE: &str = "harness.toml";

pub type Result<T> = std::result::Result<T, RepoError>;

/// A project directory, with or without a git repository. Cheap to clone.
#[derive(Clone)]
pub struct Repo {
    root: Arc<Path>,
    git: Option<Arc<Git>>,
}

impl Repo {
    /// Finds the repository that contains `directory`, which defaults to the current directory.
    pub fn discover_repository(directory: Option<&Path>) -> Result<Self> {
        let requested_path = directory.unwrap_or(Path::new("."));
        let start = dunce::canonicalize(requested_path)
            .map_err(|source| RepoError::UnreadableDirectory { path: requested_path.into(), source })?;
        Ok(match Git::discover_repository(&start, directory.is_some())? {
            Some(git) => Self { root: git.get_root().into(), git: Some(Arc::new(git)) },
            None => {
                let root: PathBuf =
                    start.ancestors().find(|ancestor| ancestor.join(ROOT_FILE).exists()).unwrap_or(&start).into();
                Self { root: root.into(), git: None }
            }
        })
    }

    /// Like [`Self::discover_repository`], for a caller that runs outside an agent's sandbox. Disables the filter
    /// programs in the repository's local git configuration, because the agent may have written it.
    pub fn discover_without_filters(directory: Option<&Path>) -> Result<Self> {
        let load_overrides = || git::build_filter_overrides(directory.unwrap_or(Path::new(".")));
        let (overrides, repo) = run_concurrently(load_overrides, || Self::discover_repository(directory));
        let mut repo = repo?;
        if let Some(git) = repo.git.as_mut().and_then(Arc::get_mut) {
            git.config_overrides = overrides?;
            git.ignores_local_filters = true;
        }
        Ok(repo)
    }

    pub fn is_in_git(&self) -> bool {
        self.git.is_some()
    }

    pub fn is_ignored(&self, path: &str) -> Result<bool> {
        let Some(git) = &self.git else { return Ok(false) };
        Ok(git.run_query(&["check-ignore", "--", &format!("./{path}")])?.is_some())
    }

    /// Returns the hooks directory and the git directory that all worktrees of this repository share.
    pub fn get_git_directories(&self) -> Result<(PathBuf, PathBuf)> {
        let args = ["rev-parse", "--path-format=absolute", "--git-path", "hooks", "--git-common-dir"];
        let output = self.get_git()?.run_command(&args)?.stdout;
        let mut lines = output.split(|&byte| byte == b'\n').map(os_path::to_os_path);
        Ok((lines.next().unwrap_or_default(), lines.next().unwrap_or_default()))
    }

    /// Returns the root of the main worktree, which differs from `root` in a linked worktree.
    pub fn find_main_root(&self) -> Result<PathBuf> {
        if self.is_in_git() {
            let (_, common_directory) = self.get_git_directories()?;
            if common_directory.ends_with(".git")
                && let Some(main_root) = common_directory.parent()
            {
                return Ok(main_root.into());
            }
        }
        Ok(self.get_root().into())
    }

    /// Records the current commit and branch as the start of an agent session. Returns `None` outside git.
    pub fn capture_session_start(&self) -> Result<Option<SessionStart>> {
        let Some(git) = self.git.as_deref() else { return Ok(None) };
        let commit = base::read_head_commit(git)?.map(|head| head.id);
        let branch = base::get_current_branch(git)?;
        Ok(base::find_default_branch(git)?.map(|default_branch| SessionStart {
            was_on_default: branch.as_ref() == Some(&default_branch),
            default_branch,
            commit,
        }))
    }

    pub fn get_root(&self) -> &Path {
        &self.root
    }

    /// Lists the tracked files and the untracked files that are not ignored, in their state on disk.
    pub fn load_working_tree(&self) -> Result<Snapshot> {
        listing::list_working_tree_files(self)
    }

    /// Returns a snapshot of the `paths` that exist on disk, including ignored ones.
    pub fn load_disk_snapshot(&self, paths: &[&str]) -> Snapshot {
        let stat_path =
            |path: &&str| listing::stat_entry(self, FileEntry::new_untracked(path.as_bytes(), FileKind::File));
        Snapshot::new(self, paths.iter().filter_map(stat_path).collect())
    }

    /// Lists ignored paths relative to the root. The contents of an ignored directory are not listed separately.
    pub fn list_ignored_paths(&self) -> Result<Vec<PathBuf>> {
        let output = self.get_git()?.run_command(&[
            "ls-files",
            "-z",
            "--others",
            "--ignored",
            "--exclude-standard",
            "--directory",
        ])?;
        Ok(listing::split_records(&output.stdout)
            .map(|name| os_path::to_os_path(name.strip_suffix(b"/").unwrap_or(name)))
            .collect())
    }

    /// Returns the target of a symlink that is stored in git.
    pub fn read_stored_symlink(&self, entry: &FileEntry) -> Result<PathBuf> {
        Ok(os_path::to_os_path(&self.read_checkout_bytes(entry)?))
    }

    /// Returns a value that changes when a checkout, reset, stash or commit updates `HEAD`.
    pub fn read_head_stamps(&self) -> Option<[Option<FileStamp>; 2]> {
        let git_directory = self.git.as_deref()?.get_git_directory();
        Some(["HEAD", "logs/HEAD"].map(|name| FileStamp::from_path(&git_directory.join(name))))
    }

    pub fn get_current_branch(&self) -> Result<Option<String>> {
        self.git.as_deref().map_or(Ok(None), base::get_current_branch)
    }

    /// Returns the name of the remote's default branch, falling back to the current branch.
    pub fn find_default_branch(&self) -> Result<Option<String>> {
        self.git.as_deref().map_or(Ok(None), base::find_default_branch)
    }

    fn get_git(&self) -> Result<&Git> {
        self.git.as_deref().ok_or_else(|| RepoError::NotGit { path: self.get_root().into() })
    }
}

/// Runs two closures that mostly wait for git concurrently, without blocking the worker pool.
fn run_concurrently<A: Send, B>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B) -> (A, B) {
    std::thread::scope(|scope| {
        let first = scope.spawn(first);
        let second = second();
        (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
    })
}

fn pipe_stdio(command: &mut Command) -> &mut Command {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped())
}

/// Reads the clock only if debug logging is enabled.
fn start_debug_timer() -> Option<Instant> {
    tracing::enabled!(tracing::Level::DEBUG).then(Instant::now)
}
