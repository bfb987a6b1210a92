//! Snapshots the working tree before an `implement` turn, so that the gate checks only the edits of that turn.

use std::path::Path;

use super::{BridgeError, Result};
use crate::gate::{self, CheckOptions, GateError};
use crate::repo::{HeadSource, Repo};
use crate::report::Report;

pub(super) struct WorkingTreeBaseline {
    repo: Repo,
    commit: String,
    was_clean: bool,
}

impl WorkingTreeBaseline {
    /// Fails if `directory` is outside a repository with a commit, or is the home directory or one of its ancestors.
    pub fn capture_baseline(directory: &Path) -> Result<Self> {
        let not_a_repository = || BridgeError::NotARepository(directory.into());
        let repo = Repo::discover_without_filters(Some(directory)).map_err(GateError::from)?;
        let contains_home = std::env::home_dir().is_some_and(|home| home.starts_with(directory));
        if !repo.is_in_git() || contains_home {
            return Err(not_a_repository());
        }
        let head = repo.resolve_revision("HEAD").map_err(GateError::from)?.ok_or_else(not_a_repository)?;
        let was_clean = repo.is_clean().map_err(GateError::from)?;
        let commit = if was_clean { head } else { repo.create_dangling_commit(&head).map_err(GateError::from)? };
        Ok(Self { repo, commit, was_clean })
    }

    /// Uses existing receipts only: the server runs outside the sandbox, so it must not run project commands.
    pub fn evaluate_change(self) -> Result<Report> {
        let side = if self.was_clean {
            HeadSource::WorkingTree
        } else {
            HeadSource::Commit(self.repo.create_dangling_commit(&self.commit).map_err(GateError::from)?)
        };
        let options = CheckOptions { base: Some(self.commit), side, ..CheckOptions::default() };
        Ok(gate::check_repository(&self.repo, &options, &())?)
    }
}
