//! Git commands for the runner's branches and worktrees. A check never calls those that write.

use std::path::{Path, PathBuf};

use super::git::{capture_output, check_exit_status};
use super::os_path::to_os_path;
use super::{FileEntry, FileKind, Repo, RepoError, Result, Snapshot, listing};
use crate::process::{detach_process_group, register_with_watchdog, retry_network_operation};

pub const REMOTE: &str = "origin";

/// A git hook may be a file in the working tree, which an agent could have written.
const DISABLE_HOOKS_ARGS: [&str; 2] = ["-c", "core.hooksPath=/dev/null"];

impl Repo {
    fn read_stdout(&self, args: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.get_git()?.run_command(args)?.stdout).trim_end().to_owned())
    }

    /// The command completes even if this process is killed, so it leaves no lock file or partial checkout.
    fn run_write_command(&self, args: &[&str]) -> Result<()> {
        let mut command = self.get_git()?.build_user_command(&[&DISABLE_HOOKS_ARGS[..], args].concat());
        check_exit_status(args, capture_output(detach_process_group(&mut command))?).map(drop)
    }

    fn run_remote_command(&self, args: &[&str]) -> Result<Vec<u8>> {
        let mut command = self.get_git()?.build_user_command(args);
        register_with_watchdog(&mut command).env("GIT_TERMINAL_PROMPT", "0");
        Ok(check_exit_status(args, capture_output(&mut command)?)?.stdout)
    }

    /// Returns the object id of `revision`, or `None` if it is unknown.
    pub fn resolve_revision(&self, revision: &str) -> Result<Option<String>> {
        self.get_git()?.run_query(&["rev-parse", "-q", "--verify", "--end-of-options", revision])
    }

    /// Like [`Self::resolve_revision`], but an unknown `revision` is an error.
    pub fn resolve_existing_revision(&self, revision: &str) -> Result<String> {
        self.read_stdout(&["rev-parse", "--verify", "--end-of-options", revision])
    }

    pub fn load_commit_snapshot(&self, commit: &str) -> Result<Snapshot> {
        listing::list_commit_files(self, commit)
    }

    pub fn is_ancestor(&self, ancestor: &str, descendant: &str) -> Result<bool> {
        Ok(self.get_git()?.run_query(&["merge-base", "--is-ancestor", ancestor, descendant])?.is_some())
    }

    /// Whether `commit` was merged or squashed into `base`. Git before 2.38 cannot detect a squash.
    pub fn contains_commit_changes(&self, base: &str, commit: &str) -> Result<bool> {
        let compute_merged_tree = || self.read_stdout(&["merge-tree", "--write-tree", base, commit]).ok();
        Ok(self.is_ancestor(commit, base)?
            || compute_merged_tree() == Some(self.resolve_existing_revision(&format!("{base}^{{tree}}"))?))
    }

    /// Returns the merge base of `other` and HEAD.
    pub fn find_merge_base(&self, other: &str) -> Result<Option<String>> {
        self.get_git()?.run_query(&["merge-base", "--end-of-options", other, "HEAD"])
    }

    /// Whether the message of a commit in `base..HEAD` contains `line` as a complete line.
    pub fn has_commit_message_line(&self, line: &str, base: &str) -> Result<bool> {
        Ok(self
            .read_stdout(&["log", "--format=%B", &format!("{base}..HEAD"), "--"])?
            .lines()
            .any(|message_line| message_line == line))
    }

    pub fn list_remotes(&self) -> Result<Vec<String>> {
        Ok(self.read_stdout(&["remote"])?.lines().map(str::to_owned).collect())
    }

    pub fn get_remote_url(&self) -> Result<String> {
        self.read_stdout(&["remote", "get-url", REMOTE])
    }

    pub fn is_config_enabled(&self, key: &str) -> Result<bool> {
        Ok(self.get_git()?.run_query(&["config", "--type=bool", "--get", key])?.is_some_and(|value| value == "true"))
    }

    pub fn set_config(&self, key: &str, value: &str) -> Result<()> {
        self.run_write_command(&["config", key, value])
    }

    /// Whether git can parse `range` as a revision or a range of revisions.
    pub fn is_revision_range(&self, range: &str) -> bool {
        self.read_stdout(&["rev-list", "--max-count=0", "--end-of-options", range, "--"]).is_ok()
    }

    /// Returns the diffstat and patch of `range`, which has the syntax of `git diff`.
    pub fn read_patch(&self, range: &str) -> Result<String> {
        let options = ["--no-color", "--no-ext-diff", "--no-textconv", "--stat=200", "--patch", "--end-of-options"];
        let mut command = self.get_git()?.build_command(&["-c", "diff.autoRefreshIndex=false", "diff"]);
        let output = capture_output(command.args(options).args([range, "--"]))?;
        Ok(String::from_utf8_lossy(&check_exit_status(&["diff"], output)?.stdout).trim_end().to_owned())
    }

    /// Returns the tip of `branch` on the remote, or `None` if the remote has no such branch.
    pub fn query_remote_commit(&self, branch: &str) -> Result<Option<String>> {
        let output = retry_network_operation(|| {
            self.run_remote_command(&["ls-remote", REMOTE, &format!("refs/heads/{branch}")])
        })?;
        Ok(String::from_utf8_lossy(&output).split_whitespace().next().map(str::to_owned))
    }

    pub fn fetch_branch(&self, branch: &str) -> Result<()> {
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{REMOTE}/{branch}");
        retry_network_operation(|| {
            self.run_remote_command(&["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", REMOTE, &refspec])
        })
        .map(drop)
    }

    /// Pushes `commit` to the remote's `branch`, without force.
    pub fn push_commit(&self, commit: &str, branch: &str) -> Result<()> {
        self.run_remote_command(&["push", "--quiet", REMOTE, &format!("{commit}:refs/heads/{branch}")]).map(drop)
    }

    /// Checks out `branch` in `directory`. A missing branch is created at `start`.
    pub fn add_worktree(&self, directory: &Path, branch: &str, start: &str) -> Result<()> {
        if self.resolve_revision(&format!("refs/heads/{branch}"))?.is_none() {
            self.run_write_command(&["branch", "--no-track", "--", branch, start])?;
        }
        let path = directory.to_string_lossy();
        // A manually deleted worktree is still registered, and its branch counts as checked out.
        if !directory.exists() {
            let _ = self.run_write_command(&["worktree", "remove", &path]);
        }
        self.run_write_command(&["worktree", "add", "--quiet", &path, branch])
    }

    /// Checks `commit` out in `directory`. `--force` replaces the registration of a deleted worktree at that path.
    pub fn add_detached_worktree(&self, directory: &Path, commit: &str) -> Result<()> {
        self.run_write_command(&[
            "worktree",
            "add",
            "--quiet",
            "--force",
            "--detach",
            &directory.to_string_lossy(),
            commit,
        ])
    }

    /// Deletes `directory` with every file in it, committed or not.
    pub fn remove_worktree(&self, directory: &Path) -> Result<()> {
        self.run_write_command(&["worktree", "remove", "--force", &directory.to_string_lossy()])
    }

    pub fn delete_branch(&self, branch: &str) -> Result<()> {
        self.run_write_command(&["branch", "--delete", "--force", "--", branch])
    }

    /// Returns the git directory of the linked worktree at `directory`. It is read from the main repository's
    /// records, because the worktree's `.git` file is untrusted.
    pub fn find_worktree_git_directory(&self, directory: &Path) -> Result<Option<PathBuf>> {
        let records =
            std::fs::read_dir(self.get_git_directories()?.1.join("worktrees")).into_iter().flatten().flatten();
        let points_to_directory = |record: &PathBuf| {
            let git_file =
                std::fs::read(record.join("gitdir")).map(|bytes| record.join(to_os_path(bytes.trim_ascii_end())));
            git_file.is_ok_and(|git_file| {
                git_file.parent().and_then(|worktree_root| dunce::canonicalize(worktree_root).ok()).as_deref()
                    == Some(directory)
            })
        };
        Ok(records.map(|record| record.path()).find(points_to_directory))
    }

    /// Returns the path of the worktree in which `branch` is checked out.
    pub fn find_branch_worktree(&self, branch: &str) -> Result<Option<PathBuf>> {
        let output = self.get_git()?.run_command(&[
            "for-each-ref",
            "--format=%(worktreepath)",
            &format!("refs/heads/{branch}"),
        ])?;
        Ok(Some(output.stdout.trim_ascii_end()).filter(|path| !path.is_empty()).map(to_os_path))
    }

    /// Advances `branch` from `from` to `commit`. Fails if that would overwrite an edit in its worktree.
    pub fn fast_forward_branch(&self, branch: &str, from: &str, commit: &str) -> Result<()> {
        match self.find_branch_worktree(branch)? {
            Some(directory) => Self::discover_repository(Some(&directory))?.run_write_command(&[
                "merge",
                "--quiet",
                "--ff-only",
                "--no-autostash",
                "--no-overwrite-ignore",
                commit,
            ]),
            None => self.run_write_command(&["update-ref", &format!("refs/heads/{branch}"), commit, from]),
        }
    }

    /// Merges `commit` and returns the conflicting paths, which keep their conflict markers.
    /// With `prefers_theirs`, conflicting hunks are resolved in favour of `commit`.
    pub fn merge_commit(&self, commit: &str, message: &str, prefers_theirs: bool) -> Result<Vec<String>> {
        let mut args = vec!["merge", "--quiet", "--ff", "--message", message, commit];
        if prefers_theirs {
            args.push("--strategy-option=theirs");
        }
        match self.run_write_command(&args) {
            Err(error) if !self.is_merging() => Err(error),
            Err(_) => {
                Ok(self.read_stdout(&["diff", "--name-only", "--diff-filter=U"])?.lines().map(str::to_owned).collect())
            }
            Ok(()) => Ok(Vec::new()),
        }
    }

    pub fn is_merging(&self) -> bool {
        self.git.as_ref().is_some_and(|git| !git.read_merge_heads().is_empty())
    }

    /// The untracked directories that are git repositories of their own. Git does not list the files in them.
    pub fn list_nested_repositories(&self) -> Result<Vec<PathBuf>> {
        let untracked = listing::list_untracked_files(self, &[])?;
        Ok(untracked
            .get_entries()
            .iter()
            .filter(|entry| entry.kind == FileKind::Submodule)
            .map(FileEntry::to_relative_path)
            .collect())
    }

    /// Stages every file that git would add, except nested repositories: a gitlink has none of their content.
    fn stage_all_files(&self) -> Result<()> {
        let nested_repositories = self.list_nested_repositories()?;
        let exclusions: Vec<String> =
            nested_repositories.iter().map(|path| format!(":(exclude,literal){}", path.display())).collect();
        let mut args = vec!["add", "--all", "--", "."];
        args.extend(exclusions.iter().map(String::as_str));
        self.run_write_command(&args)?;

        // A gitlink may have been staged earlier, or may have replaced a tracked file.
        let index = listing::list_index_files(self)?;
        let mut new_gitlinks: Vec<&FileEntry> =
            index.get_entries().iter().filter(|entry| entry.kind == FileKind::Submodule).collect();
        for parent in std::iter::once("HEAD".to_owned()).chain(self.get_git()?.read_merge_heads()) {
            if !new_gitlinks.is_empty() {
                let files = self.load_commit_snapshot(&parent)?;
                new_gitlinks.retain(|entry| files.get(&entry.path).is_none_or(|old| old.kind != FileKind::Submodule));
            }
        }
        for entry in new_gitlinks {
            self.get_git()?.run_with_stdin(
                &["update-index", "--force-remove", "-z", "--stdin"],
                &[entry.get_name_bytes(), b"\0"].concat(),
            )?;
        }
        Ok(())
    }

    /// Commits the files that [`Self::stage_all_files`] stages. Returns false if there is nothing to commit.
    pub fn commit_all_files(&self, message: &str, amend: bool) -> Result<bool> {
        self.stage_all_files()?;
        if !self.is_merging()
            && self.get_git()?.run_query(&["diff-index", "--cached", "--quiet", "HEAD", "--"])?.is_some()
        {
            return Ok(false);
        }
        let mut args = vec!["commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--message", message];
        if amend && !self.is_merging() {
            args.push("--amend");
        }
        self.run_write_command(&args)?;
        Ok(true)
    }

    /// Stages the edits to tracked files, and returns them as a patch for `git apply`.
    pub fn export_tracked_edits(&self) -> Result<Vec<u8>> {
        self.run_write_command(&["add", "--update"])?;
        Ok(self.get_git()?.run_command(&["diff-index", "--cached", "--patch", "--binary", "HEAD", "--"])?.stdout)
    }

    /// Resets the tracked files to HEAD.
    pub fn restore_tracked_files(&self) -> Result<()> {
        self.run_write_command(&["reset", "--quiet", "--hard"])
    }

    pub fn list_untracked_paths(&self) -> Result<Vec<PathBuf>> {
        Ok(listing::list_untracked_files(self, &[])?.get_entries().iter().map(FileEntry::to_relative_path).collect())
    }

    /// Creates an unreferenced commit of the working tree on top of `parent`, without modifying the index or any file.
    pub fn create_dangling_commit(&self, parent: &str) -> Result<String> {
        let index_directory = tempfile::tempdir().map_err(RepoError::Spawn)?;
        let run_with_temp_index = |args: &[&str]| -> Result<String> {
            let mut command = self.get_git()?.build_command(
                &[&DISABLE_HOOKS_ARGS[..], &["-c", "user.name=harness", "-c", "user.email=harness@localhost"], args]
                    .concat(),
            );
            let output = capture_output(command.env("GIT_INDEX_FILE", index_directory.path().join("index")))?;
            Ok(String::from_utf8_lossy(&check_exit_status(args, output)?.stdout).trim_end().to_owned())
        };
        run_with_temp_index(&["read-tree", parent])?;
        run_with_temp_index(&["add", "--all"])?;
        run_with_temp_index(&[
            "commit-tree",
            "--no-gpg-sign",
            "-p",
            parent,
            "-m",
            "Work in progress",
            &run_with_temp_index(&["write-tree"])?,
        ])
    }

    /// Whether this repository has a file, a commit or a stash that its remotes do not have.
    pub fn has_unpublished_work(&self) -> Result<bool> {
        let status = ["status", "--porcelain", "--ignored", "--untracked-files=normal", "--ignore-submodules=none"];
        let local_commits = ["rev-list", "--max-count=1", "--all", "--not", "--remotes"];
        Ok(!self.read_stdout(&status)?.is_empty() || !self.read_stdout(&local_commits)?.is_empty())
    }

    pub fn is_clean(&self) -> Result<bool> {
        Ok(self
            .read_stdout(&["status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=dirty"])?
            .is_empty())
    }
}
