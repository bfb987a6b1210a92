//! The commit that a change is compared with, and the branch and commit queries that identify it.

use serde::{Deserialize, Serialize};

use super::git::{CommitHeader, Git};
use super::{RepoError, Result};
use crate::i18n::tr;

pub(super) const DEFAULT_BRANCH_CANDIDATES: &[(&str, &str)] = &[
    ("refs/remotes/origin/HEAD", "origin/HEAD"),
    ("refs/remotes/origin/main", "origin/main"),
    ("refs/remotes/origin/master", "origin/master"),
    ("refs/heads/main", "main"),
    ("refs/heads/master", "master"),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BaseSource {
    Option,
    Environment,
    BranchSetting,
    CiEvent,
    Session,
    /// Inferred from branch names.
    Guess,
    /// HEAD, or another parent of the commit that is being created.
    Parent,
}

impl BaseSource {
    /// Describes the source for a report. Returns `None` if the base's name already identifies it.
    pub fn describe_origin(self) -> Option<&'static str> {
        match self {
            Self::Environment => Some("HARNESS_BASE"),
            Self::BranchSetting => Some(tr!("the branch's harnessBase")),
            Self::CiEvent => Some(tr!("the CI event")),
            Self::Session => Some(tr!("the start of the agent session")),
            Self::Option | Self::Guess | Self::Parent => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Base {
    /// `None` before the first commit, when every file is new.
    pub commit: Option<String>,
    pub name: String,
    pub source: BaseSource,
}

/// The base that a CI event specifies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum BaseRequest {
    /// The merge base with a remote branch.
    Branch(String),
    /// A known ancestor of `head`, which a shallow clone therefore does not have to verify.
    Ancestor { commit: String, head: Option<String> },
    /// A pull request: the first parent of its test merge commit, or else the merge base with its target.
    PullRequest { branch: String, target: Option<String>, head: Option<String>, merge: Option<String> },
    /// The first push to the default branch.
    EmptyRepository,
}

/// The commit at which an agent session started. On the default branch, no other base would include the session's
/// commits in the change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionStart {
    pub default_branch: String,
    pub was_on_default: bool,
    /// `None` before the first commit.
    pub commit: Option<String>,
}

pub(super) fn create_empty_base(source: BaseSource) -> Base {
    Base { commit: None, name: tr!("an empty repository").into(), source }
}

pub(super) fn resolve_commit(git: &Git, revision: &str, name: &str, role: &str) -> Result<CommitHeader> {
    git.read_commit(revision)?.ok_or_else(|| RepoError::UnknownRevision {
        role: role.to_owned(),
        name: name.to_owned(),
        fetch: format_fetch_command(git, name),
    })
}

/// Returns HEAD, or `None` before the first commit. A branch that points to a missing commit is an error.
pub(super) fn read_head_commit(git: &Git) -> Result<Option<CommitHeader>> {
    match git.read_commit("HEAD")? {
        None => git
            .run_query(&["rev-parse", "-q", "--verify", "HEAD"])?
            .map_or(Ok(None), |id| Err(RepoError::MissingObject { id })),
        head => Ok(head),
    }
}

pub(super) fn get_current_branch(git: &Git) -> Result<Option<String>> {
    let reference = git.run_query(&["symbolic-ref", "-q", "HEAD"])?;
    Ok(reference.and_then(|name| name.strip_prefix("refs/heads/").map(str::to_owned)))
}

pub(super) fn find_default_branch(git: &Git) -> Result<Option<String>> {
    if let Some(reference) = git.run_query(&["symbolic-ref", "-q", "refs/remotes/origin/HEAD"])? {
        return Ok(reference.strip_prefix("refs/remotes/origin/").map(str::to_owned));
    }
    for (reference, name) in &DEFAULT_BRANCH_CANDIDATES[1..] {
        if git.read_commit(reference)?.is_some() {
            return Ok(Some(name.trim_start_matches("origin/").to_owned()));
        }
    }
    get_current_branch(git)
}

pub(super) fn format_fetch_command(git: &Git, name: &str) -> String {
    let fetch = if git.read_shallow_commits().is_empty() { "git fetch" } else { "git fetch --unshallow" };
    let is_shell_safe = |character: char| character.is_alphanumeric() || "/._-".contains(character);
    match name.strip_prefix("origin/") {
        _ if name.starts_with('-') || !name.chars().all(is_shell_safe) => format!("{fetch} origin"),
        Some(branch) => format!("{fetch} origin +{branch}:refs/remotes/origin/{branch}"),
        None if name.len() >= 40 && name.chars().all(|character| character.is_ascii_hexdigit()) => {
            format!("git fetch origin {name}")
        }
        None => format!("{fetch} origin {name}:{name}"),
    }
}
