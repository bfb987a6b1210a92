//! The errors of `harness init` and `harness install`.

use std::io;

use miette::Diagnostic;
use thiserror::Error;

use crate::i18n::tr;
use crate::repo::RepoError;

#[derive(Debug, Error, Diagnostic)]
pub enum InstallError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Repo(#[from] RepoError),

    #[error("{}", tr!("cannot write {path}", path))]
    #[diagnostic(help("{}", tr!("Check that the directory is writable and that the disk has free space.")))]
    Write { path: String, source: io::Error },

    #[error("{}", tr!("cannot edit {path}: {cause}", path, cause))]
    #[diagnostic(help("{}", tr!("Fix the file, or omit its client from --clients. No file was written.")))]
    Edit { path: String, cause: SettingsEditError },

    #[error("{}", tr!("`{action}` is not a valid GitHub Action reference", action))]
    #[diagnostic(help("{}", tr!("Use OWNER/REPO@COMMIT, or ./DIRECTORY for a copy in this repository.")))]
    InvalidAction { action: String },
}

/// The reason why a client's settings file cannot be edited.
#[derive(Debug, Error)]
pub enum SettingsEditError {
    #[error("{}", tr!("a symlink resolves the path to a location outside the working tree"))]
    OutsideWorkingTree,
    #[error("{}", tr!("the file is not valid UTF-8"))]
    InvalidUtf8,
    #[error("{}", tr!("the file is read-only"))]
    ReadOnly,
    #[error(transparent)]
    Read(io::Error),
    #[error("{}", tr!("the file is not valid JSON: {}", _0))]
    InvalidJson(Box<jsonc_parser::errors::ParseError>),
    #[error("{}", tr!("the file is not valid TOML: {}", _0.message()))]
    InvalidToml(Box<toml_edit::TomlError>),
    #[error("{}", tr!("the top-level JSON value is not an object"))]
    RootNotObject,
    #[error("{}", tr!("`{key}` is not an object", key))]
    NotObject { key: &'static str },
    #[error("{}", tr!("`{key}` is not an array", key))]
    NotArray { key: &'static str },
    #[error("{}", tr!("`{key}` is not a table", key))]
    NotTable { key: &'static str },
    #[error("{}", tr!("the existing server `{name}` starts another program; rename or remove that entry", name))]
    ServerConflict { name: &'static str },
    #[error("{}", tr!("the marker `{start_marker}` has no matching `{end_marker}`", start_marker, end_marker))]
    UnclosedMarker { start_marker: &'static str, end_marker: &'static str },
}
