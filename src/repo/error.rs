use std::io;
use std::path::PathBuf;

use miette::Diagnostic;
use thiserror::Error;

use crate::i18n::tr;

#[derive(Debug, Error, Diagnostic)]
pub enum RepoError {
    #[error("{}", tr!("cannot read the directory {}", path.display()))]
    #[diagnostic(help("{}", tr!("Check the path and its permissions.")))]
    UnreadableDirectory { path: PathBuf, source: io::Error },

    #[error("{}", tr!("cannot list the project's files"))]
    #[diagnostic(help("{}", tr!("Fix the path in the error above, or add it to .gitignore.")))]
    Walk(#[from] ignore::Error),

    #[error("{}", tr!("{} is not in a git repository, so there is no base commit to compare with", path.display()))]
    #[diagnostic(help("{}", tr!("Run `harness check --all` to check every file, or `git init` first.")))]
    NotGit { path: PathBuf },

    #[error("{}", tr!("cannot run git"))]
    #[diagnostic(help("{}", tr!("Install git 2.31 or later, and put it on PATH.")))]
    Spawn(#[source] io::Error),

    #[error("{}", tr!("`git {command}` failed: {stderr}", command, stderr))]
    #[diagnostic(help("{}", tr!("Fix the error that git reports and retry.")))]
    Git { command: String, stderr: String },

    #[error("{}", tr!("the name of a filter in the git configuration is not UTF-8"))]
    #[diagnostic(help("{}", tr!("Rename or remove that `filter` section in .git/config.")))]
    InvalidFilterName,

    #[error("{}", tr!("git object {id} is missing", id))]
    #[diagnostic(help(
        "{}", tr!("In a partial clone, set GIT_NO_LAZY_FETCH=0 to let git download it. Otherwise run `git fsck`.")))]
    MissingObject { id: String },

    #[error("{}", tr!("the {role} `{name}` is not a commit in this clone", role, name))]
    #[diagnostic(help("{}", tr!("Check its spelling, or fetch it: {fetch}", fetch)))]
    UnknownRevision { role: String, name: String, fetch: String },

    #[error("{}", tr!("this shallow clone does not contain the merge base with `{name}`", name))]
    #[diagnostic(help("{}", tr!("Fetch the history: git fetch --unshallow origin")))]
    Shallow { name: String },

    #[error("{}", tr!("the change has no common ancestor with `{name}`", name))]
    #[diagnostic(help("{}", tr!("Specify the base branch with --base, or check every file with --all.")))]
    UnrelatedHistory { name: String },

    #[error("{}", tr!("cannot determine the base: there is no origin/HEAD, main or master"))]
    #[diagnostic(help(
        "{}", tr!("Specify it with --base REV (`--base HEAD` checks uncommitted changes), or fetch the default branch: {fetch}", fetch)))]
    NoBase { fetch: String },
}
