//! The repository that jobs run in: its base branch, its locks, and whether pushing and merging are enabled.

use std::fs::File;
use std::time::Duration;

use super::error::{Result, RunnerError};
use super::options::RunnerOptions;
use crate::analysis::contract_selection;
use crate::ci::{GhClient, PullRequestState};
use crate::config::runner::RunnerSettings;
use crate::config::{Config, Contract, ContractStatus};
use crate::i18n::tr;
use crate::process::sleep_unless_interrupted;
use crate::repo::{REMOTE, Repo, RepoError, Snapshot};
use crate::state::{JobStatus, RunnerJob, State};
use crate::util::text::compute_digest;

const LOCK_POLL_INTERVAL: Duration = Duration::from_millis(20);
const MAX_LOCK_ATTEMPT_COUNT: u32 = 20;

pub struct TargetRepo {
    /// The main working tree.
    pub repo: Repo,
    pub state: State,
    pub base_branch: String,
    /// `None` unless pushing is enabled and the remote exists.
    pub gh: Option<GhClient>,
    pub is_merge_enabled: bool,
}

/// The tip commit of the base branch at the time it was loaded.
pub struct BaseTip {
    pub commit: String,
    pub files: Snapshot,
    pub config: Config,
}

impl BaseTip {
    pub fn load_contract(&self, id: &str) -> Result<Option<Contract>> {
        Ok(contract_selection::load_contract(&self.files, &self.config.layout, id)?)
    }

    /// Returns a digest of the contract and the settings that a job's passed phases depend on.
    pub fn compute_requirements_digest(&self, id: &str) -> Result<String> {
        let RunnerSettings { setup, ci, dev_server, e2e, .. } = &self.config.runner;
        let contract = self.load_contract(id)?.map(|contract| contract.file.text);
        Ok(compute_digest([contract.unwrap_or_default(), format!("{:?}", (setup, ci, dev_server, e2e))]))
    }

    pub fn is_contract_done(&self, id: &str) -> Result<bool> {
        Ok(self.load_contract(id)?.is_some_and(|contract| contract.status == ContractStatus::Done))
    }
}

/// Opens the main working tree and its state, which all linked worktrees share.
pub fn open_main_worktree(repo: &Repo) -> Result<(Repo, State)> {
    let root = repo.find_main_root()?;
    let repo = if root == repo.get_root() { repo.clone() } else { Repo::discover_repository(Some(&root))? };
    let state = State::from_snapshot(&repo.load_working_tree()?);
    Ok((repo, state))
}

pub fn format_job_lock_name(contract_id: &str) -> String {
    format!("job-{contract_id}")
}

/// Returns `None` if `repo` has no remote named [`REMOTE`].
fn create_gh_client(repo: &Repo) -> Result<Option<GhClient>> {
    let remotes = repo.list_remotes()?;
    if !remotes.iter().any(|name| name == REMOTE) {
        return Ok(None);
    }
    let remote_url = if remotes.len() > 1 { Some(repo.get_remote_url()?) } else { None };
    GhClient::check_program()?;
    Ok(Some(GhClient { root: repo.get_root().into(), remote_url }))
}

impl TargetRepo {
    pub fn from_options(repo: &Repo, options: &RunnerOptions) -> Result<Self> {
        let (repo, state) = open_main_worktree(repo)?;
        let branch = match &options.base {
            Some(branch) => branch.clone(),
            None => repo.find_default_branch()?.ok_or(RunnerError::NoDefaultBranch)?,
        };
        // Only the command line and git's configuration enable these, so that a cloned file cannot.
        let is_push_enabled = options.push || repo.is_config_enabled("harness.push")?;
        let is_merge_enabled = options.merge || repo.is_config_enabled("harness.merge")?;
        let gh = if is_push_enabled { create_gh_client(&repo)? } else { None };
        let base_branch = branch.strip_prefix("origin/").unwrap_or(&branch).to_owned();
        Ok(Self { repo, state, base_branch, gh, is_merge_enabled })
    }

    /// Returns the remote-tracking name of the base branch if pushing is enabled, and otherwise its local name.
    pub fn get_base_ref(&self) -> String {
        if self.gh.is_some() { format!("{REMOTE}/{}", self.base_branch) } else { self.base_branch.clone() }
    }

    pub fn resolve_tree_id(&self, commit: &str) -> Result<String> {
        Ok(self.repo.resolve_existing_revision(&format!("{commit}^{{tree}}"))?)
    }

    /// Waits for the lock `name`, which all runs in this repository share.
    pub fn acquire_lock(&self, name: &str) -> Result<File> {
        loop {
            match self.state.try_acquire_lock(name)? {
                Some(lock) => return Ok(lock),
                None => sleep_unless_interrupted(LOCK_POLL_INTERVAL)?,
            }
        }
    }

    /// Returns `None` if another process owns the lock. Retries briefly, because a status query also acquires it.
    pub fn try_acquire_lock_with_retry(&self, name: &str) -> Result<Option<File>> {
        for _ in 0..MAX_LOCK_ATTEMPT_COUNT {
            match self.state.try_acquire_lock(name)? {
                Some(lock) => return Ok(Some(lock)),
                None => sleep_unless_interrupted(LOCK_POLL_INTERVAL)?,
            }
        }
        Ok(None)
    }

    pub fn try_acquire_job_lock(&self, id: &str) -> Result<Option<File>> {
        self.try_acquire_lock_with_retry(&format_job_lock_name(id))
    }

    /// Stores `status` and `reason` in the job `id`, unless another process owns its lock.
    pub fn set_job_status(&self, id: &str, status: JobStatus, reason: Option<String>) -> Result<()> {
        let Some(lock) = self.try_acquire_job_lock(id)? else { return Ok(()) };
        let job =
            self.state.load_job(id)?.unwrap_or_else(|| RunnerJob { contract: id.to_owned(), ..RunnerJob::default() });
        Ok(self.state.store_job(&lock, &RunnerJob { status, reason, ..job })?)
    }

    pub fn fetch_branch(&self, branch: &str) -> Result<()> {
        let _git_lock = self.acquire_lock("git")?;
        Ok(self.repo.fetch_branch(branch)?)
    }

    /// Returns the tip commit of the base branch, after fetching it if pushing is enabled.
    fn resolve_base_commit(&self) -> Result<String> {
        if self.gh.is_some() {
            self.fetch_branch(&self.base_branch)?;
        }
        let base_ref = self.get_base_ref();
        let namespace = if self.gh.is_some() { "remotes" } else { "heads" };
        let commit = self.repo.resolve_revision(&format!("refs/{namespace}/{base_ref}"))?;
        Ok(commit.ok_or_else(|| RepoError::UnknownRevision {
            role: tr!("base").into(),
            fetch: format!("git fetch {REMOTE} {0}:{0}", self.base_branch),
            name: base_ref,
        })?)
    }

    pub fn load_base_tip(&self) -> Result<BaseTip> {
        let commit = self.resolve_base_commit()?;
        let files = self.repo.load_commit_snapshot(&commit)?;
        let config = Config::from_snapshot(&files)?;
        if !config.layout.has_root_file {
            return Err(RunnerError::ConfigNotOnBase { base_ref: self.get_base_ref(), is_remote: self.gh.is_some() });
        }
        Ok(BaseTip { commit, files, config })
    }

    /// Whether a user has merged the pull request or the branch of `job`.
    pub fn is_job_merged(&self, job: &RunnerJob, tip: &BaseTip) -> Result<bool> {
        if let Some((gh, pull_request)) = self.gh.as_ref().zip(job.pull_request.as_ref()) {
            return Ok(gh.get_status(pull_request)?.state == PullRequestState::Merged);
        }
        match self.repo.resolve_revision(&format!("refs/heads/{}", job.branch))? {
            Some(head_commit) if job.changes_code => {
                Ok(self.repo.contains_commit_changes(&tip.commit, &head_commit)?)
            }
            _ => Ok(false),
        }
    }
}
