//! The working tree's snapshot, configuration and local state, on which every feature operates.

mod contract_lookup;
mod error;
mod files;

pub(crate) use error::impl_from_via_variant;
pub use error::{Result, WorkspaceError};

use crate::config::{Config, ConfigLayout};
use crate::repo::{Change, Repo, Snapshot};
use crate::state::State;

/// A snapshot of the working tree, with its configuration and local state.
pub struct Workspace {
    files: Snapshot,
    config: Config,
    state: State,
    change: Option<Change>,
}

impl Workspace {
    pub fn from_repo(repo: &Repo) -> Result<Self> {
        Self::from_snapshot(repo.load_working_tree()?)
    }

    /// For a read-only caller that also runs the gate: one git file listing serves both the snapshot and the change.
    pub fn from_repo_with_change(repo: &Repo) -> Result<Self> {
        let change = crate::gate::load_working_change(repo)?;
        let workspace = Self::from_snapshot(change.head.clone())?;
        Ok(Self { change: Some(change), ..workspace })
    }

    /// Uses the default layout if the configuration fails to load, so that a checkpoint can still be restored.
    pub fn from_repo_with_fallback(repo: &Repo) -> Result<Self> {
        let files = repo.load_working_tree()?;
        let layout = ConfigLayout { has_root_file: true, ..ConfigLayout::default() };
        let config = Config::from_snapshot(&files).unwrap_or(Config { layout, ..Config::default() });
        Ok(Self { config, state: State::from_snapshot(&files), files, change: None })
    }

    pub fn from_snapshot(files: Snapshot) -> Result<Self> {
        Ok(Self { config: Config::from_snapshot(&files)?, state: State::from_snapshot(&files), files, change: None })
    }

    pub fn get_files(&self) -> &Snapshot {
        &self.files
    }

    pub fn get_config(&self) -> &Config {
        &self.config
    }

    pub fn get_layout(&self) -> &ConfigLayout {
        &self.config.layout
    }

    pub(crate) fn get_state(&self) -> &State {
        &self.state
    }

    /// `None` unless the workspace was loaded by [`Self::from_repo_with_change`].
    pub(crate) fn get_change(&self) -> Option<&Change> {
        self.change.as_ref()
    }

    pub fn get_repo(&self) -> &Repo {
        &self.files.repo
    }

    pub fn require_config(&self) -> Result<()> {
        if self.config.layout.has_root_file { Ok(()) } else { Err(WorkspaceError::MissingConfig) }
    }
}
