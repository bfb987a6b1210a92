//! The git worktree in which a job's agents edit files.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::{Result, RunnerError, map_write_error};
use super::files::move_into;
use super::target_repo::{BaseTip, TargetRepo};
use crate::config::STATE_DIR;
use crate::repo::{REMOTE, Repo};
use crate::state::RunnerJob;

pub struct Worktree {
    pub repo: Repo,
    /// The worktree's administrative directory, which its `.git` file must point to.
    git_directory: PathBuf,
    /// Receives the files that are removed from the worktree without being committed.
    backup_directory: PathBuf,
}

pub fn get_worktree_directory(target: &TargetRepo, contract_id: &str) -> PathBuf {
    target.repo.get_root().join(STATE_DIR).join("worktrees").join(contract_id)
}

fn get_backup_directory(target: &TargetRepo, contract_id: &str) -> Result<PathBuf> {
    Ok(target.state.prepare_path(&format!("jobs/{contract_id}/leftovers"))?)
}

/// Restores the `.git` file in `directory`. An agent may have replaced it to make git load another configuration.
fn restore_git_file(directory: &Path, git_directory: &Path, backup_directory: &Path) -> Result<()> {
    let git_file = directory.join(".git");
    let expected_text = format!("gitdir: {}\n", git_directory.display());
    if !git_file.is_symlink() && fs::read_to_string(&git_file).is_ok_and(|text| text == expected_text) {
        return Ok(());
    }
    if git_file.symlink_metadata().is_ok() {
        // Rename the entry: as `.git`, it would make a directory in `backup_directory` a repository with the agent's configuration.
        let moved_path = move_into(&backup_directory.join("replaced-git"), directory, Path::new(".git"))?;
        let unique_name = format!("git-{}", jiff::Timestamp::now().as_nanosecond());
        map_write_error(&moved_path, fs::rename(&moved_path, moved_path.with_file_name(unique_name)))?;
    }
    map_write_error(&git_file, fs::write(&git_file, expected_text))
}

impl Worktree {
    pub fn find_for_contract(target: &TargetRepo, contract_id: &str) -> Result<Option<Self>> {
        let directory = get_worktree_directory(target, contract_id);
        let Some(git_directory) = target.repo.find_worktree_git_directory(&directory)? else { return Ok(None) };
        let backup_directory = get_backup_directory(target, contract_id)?;
        restore_git_file(&directory, &git_directory, &backup_directory)?;
        Ok(Some(Self { repo: Repo::discover_repository(Some(&directory))?, git_directory, backup_directory }))
    }

    /// Opens the worktree that `git worktree add` has just created in `directory`.
    fn open_new(target: &TargetRepo, directory: &Path, backup_directory: PathBuf) -> Result<Self> {
        let Some(git_directory) = target.repo.find_worktree_git_directory(directory)? else {
            return Err(RunnerError::WorktreeNotRegistered { directory: directory.to_owned() });
        };
        Ok(Self { repo: Repo::discover_repository(Some(directory))?, git_directory, backup_directory })
    }

    /// Checks HEAD out in `directory`, detached.
    pub fn create_checkout(&self, target: &TargetRepo, directory: &Path) -> Result<Self> {
        let _git_lock = target.acquire_lock("git")?;
        target.repo.add_detached_worktree(directory, &self.resolve_head()?)?;
        Self::open_new(target, directory, self.backup_directory.clone())
    }

    /// Deletes the checkout that [`Self::create_checkout`] created at `directory`, if it exists.
    /// Agents never write to a checkout, so no work is lost.
    pub fn remove_checkout(target: &TargetRepo, directory: &Path) -> Result<()> {
        if !directory.exists() {
            return Ok(());
        }
        let is_registered = target.repo.find_worktree_git_directory(directory)?.is_some();
        // `git worktree remove` alone rejects a worktree whose `.git` file a command has changed.
        map_write_error(directory, fs::remove_dir_all(directory))?;
        if is_registered {
            let _git_lock = target.acquire_lock("git")?;
            target.repo.remove_worktree(directory)?;
        }
        Ok(())
    }

    /// Starts from the remote branch if another machine has pushed it, and otherwise from `tip`.
    pub fn create_for_job(target: &TargetRepo, job: &RunnerJob, tip: &BaseTip) -> Result<Self> {
        let _git_lock = target.acquire_lock("git")?;
        let directory = target.state.prepare_path(&format!("worktrees/{}", job.contract))?;
        let mut start_point = tip.commit.clone();
        if target.gh.is_some() && target.repo.query_remote_commit(&job.branch)?.is_some() {
            target.repo.fetch_branch(&job.branch)?;
            start_point = format!("refs/remotes/{REMOTE}/{}", job.branch);
        }
        target.repo.add_worktree(&directory, &job.branch, &start_point)?;
        target.repo.set_config(&format!("branch.{}.harnessBase", job.branch), &target.get_base_ref())?;
        Self::open_new(target, &directory, get_backup_directory(target, &job.contract)?)
    }

    pub fn get_root(&self) -> &Path {
        self.repo.get_root()
    }

    pub fn resolve_head(&self) -> Result<String> {
        Ok(self.repo.resolve_existing_revision("HEAD")?)
    }

    pub fn resolve_head_tree(&self) -> Result<String> {
        Ok(self.repo.resolve_existing_revision("HEAD^{tree}")?)
    }

    /// Amends an unpushed commit, so that a secret that a fix removes does not remain in the history.
    pub fn commit_changes(&self, job: &mut RunnerJob, message: &str) -> Result<()> {
        restore_git_file(self.get_root(), &self.git_directory, &self.backup_directory)?;
        self.remove_mount_points()?;
        let is_merge = self.repo.is_merging();
        let should_amend = job.unpushed_commit == Some(self.resolve_head()?);
        if self.repo.commit_all_files(message, should_amend)? {
            job.unpushed_commit = if is_merge { None } else { Some(self.resolve_head()?) };
        }
        Ok(())
    }

    /// Claude Code's sandbox creates empty mount points such as `.bashrc`, which remain if it is killed.
    fn remove_mount_points(&self) -> Result<()> {
        for path in self.repo.list_untracked_paths()? {
            if self.is_mount_point(&path) {
                self.move_to_backup(&path)?;
            }
        }
        Ok(())
    }

    fn is_mount_point(&self, path: &Path) -> bool {
        let metadata = self.get_root().join(path).symlink_metadata();
        path.to_string_lossy().starts_with('.')
            && metadata.is_ok_and(|metadata| metadata.len() == 0 && metadata.permissions().readonly())
    }

    pub fn get_backup_directory(&self) -> &Path {
        &self.backup_directory
    }

    /// `path` is relative to the root.
    pub fn move_to_backup(&self, path: &Path) -> Result<()> {
        move_into(&self.backup_directory, self.get_root(), path).map(drop)
    }

    /// Moves the untracked output of the project's commands to the backup directory, so that it is never committed.
    pub fn move_untracked_to_backup(&self) -> Result<()> {
        self.repo.list_untracked_paths()?.iter().try_for_each(|path| self.move_to_backup(path))
    }

    /// Moves the state directory away, so that an approval that an agent wrote there has no effect.
    pub fn clear_state(&self) -> Result<()> {
        if self.get_root().join(STATE_DIR).symlink_metadata().is_ok() {
            self.move_to_backup(Path::new(STATE_DIR))?;
        }
        Ok(())
    }
}
