//! The errors of spec operations.

use miette::Diagnostic;
use thiserror::Error;

use super::edit::EditError;
use crate::config::LoadError;
use crate::config::spec::SpecSection;
use crate::gate::GateError;
use crate::i18n::tr;
use crate::repo::RepoError;
use crate::state::StateError;
use crate::util::text::suggest_correction;
use crate::workspace::{WorkspaceError, impl_from_via_variant};

#[derive(Debug, Error, Diagnostic)]
pub enum SpecError {
    #[error(transparent)]
    #[diagnostic(transparent)]
    Workspace(#[from] WorkspaceError),

    #[error(transparent)]
    #[diagnostic(transparent)]
    Edit(#[from] EditError),

    #[error("{}", tr!("there is no pending proposal `{id}`", id))]
    #[diagnostic(help("{}", suggest_name(id, pending_ids, tr!("Run `harness spec pending` to list the pending proposals."))))]
    UnknownProposal { id: String, pending_ids: Vec<String> },

    #[error("{}", tr!("proposal `{id}` has already been decided", id))]
    #[diagnostic(help("{}", tr!("If {path} still exists, rename or delete it.", path)))]
    AlreadyDecided { id: String, path: String },

    #[error("{}", tr!("the proposal would not change any file"))]
    #[diagnostic(help("{}", tr!("Specify a new value. `harness spec propose --help` lists the options.")))]
    EmptyProposal,

    #[error("{}", tr!("the reason for the proposal is empty"))]
    #[diagnostic(help("{}", tr!("Explain to the reviewer why the change is needed.")))]
    EmptyReason,

    #[error("{}", tr!("the proposal must define exactly one rule, with the unused id `{id}`", id))]
    #[diagnostic(help("{}", tr!("Choose another id. To change an existing rule, edit its file.")))]
    InvalidNewRule { id: String },

    #[error("{}", tr!("the spec has no section `{name}`", name))]
    #[diagnostic(help("{}", suggest_correction(name, valid_names.iter().copied(), &tr!("Use one of: {}.", valid_names.join(", ")))))]
    UnknownSection { name: String, valid_names: Vec<&'static str> },

    #[error("{}", tr!("the key `{key}` contains whitespace", key))]
    #[diagnostic(help("{}", tr!("Write the key as `harness spec show --keys` prints it.")))]
    WhitespaceInKey { key: String },

    #[error("{}", tr!("the layout is invalid: {cause}", cause))]
    #[diagnostic(help("{}", tr!("Fix the `layout` value and retry.")))]
    InvalidLayout { cause: &'static str },

    #[error("{}", tr!("the verify command has more than one line"))]
    #[diagnostic(help("{}", tr!("Join the lines with &&, or move them to a script.")))]
    MultilineCommand,

    #[error("{}", tr!("a {target_kind} does not accept {option_names}", target_kind, option_names))]
    #[diagnostic(help("{}", tr!("`harness spec propose --help` lists the options for each kind of target.")))]
    UnsupportedOption { target_kind: String, option_names: &'static str },

    #[error("{}", tr!("the rule has no id or no definition"))]
    #[diagnostic(help("{}", tr!("Write rule/ID, with --toml or with --template {}.", template_names.join(tr!(" or ")))))]
    IncompleteRule { template_names: Vec<String> },

    #[error("{}", tr!("a policy proposal needs a valid key and a value"))]
    #[diagnostic(help("{}", tr!("Write policy/KEY --toml VALUE, where KEY is one of: {}.", valid_keys.join(", "))))]
    IncompletePolicy { valid_keys: &'static [&'static str] },

    #[error("{}", tr!("there is no {} `{key}`", section.as_str(), key))]
    #[diagnostic(help("{}", suggest_name(key, known_keys, tr!(
        "Run `harness spec show --keys` to list the keys. A new entry needs --title, and only a requirement or a step accepts a custom key."
    ))))]
    UnknownKey { section: SpecSection, key: String, known_keys: Vec<String> },

    #[error("{}", tr!("a new entry needs a title"))]
    #[diagnostic(help("{}", tr!("Add --title.")))]
    MissingTitle,

    #[error("{}", tr!("the spec already contains `{}/{key}`", section.as_str(), key))]
    #[diagnostic(help("{}", tr!("To change that entry, use it as the target. To add an entry, choose another title.")))]
    DuplicateEntry { section: SpecSection, key: String },

    #[error("{}", tr!("the new design rule has no text"))]
    #[diagnostic(help("{}", tr!("Set `rule`.")))]
    MissingDesignRuleText,

    #[error("{}", tr!("the entry has no `entry_type`"))]
    #[diagnostic(help("{}", tr!("Set `entry_type`.")))]
    MissingEntryType,

    #[error("{}", tr!("the spec has no entry named `{name}`", name))]
    #[diagnostic(help("{}", suggest_name(
        name.rsplit('/').next().unwrap_or(name),
        known_names,
        tr!("Run `harness spec show --keys` to list the entries.")
    )))]
    UnknownEntry { name: String, known_names: Vec<String> },

    #[error("{}", tr!("a {} has no layout", section.as_str()))]
    #[diagnostic(help("{}", tr!("Specify a structure node or an entry of DESIGN.md.")))]
    LayoutNotSupported { section: SpecSection },

    #[error("{}", tr!("there is no checkpoint {id}", id))]
    #[diagnostic(help("{}", tr!("Run `harness spec checkpoint list` to list the checkpoints.")))]
    UnknownCheckpoint { id: u64 },

    #[error("{}", tr!("there is no security rule `{key}`", key))]
    #[diagnostic(help("{}", suggest_correction(key, valid_keys.iter().copied(), &tr!("Use any of: {}.", valid_keys.join(", ")))))]
    UnknownSecurityRule { key: String, valid_keys: Vec<&'static str> },
}

impl_from_via_variant!(SpecError::Workspace: GateError, RepoError, LoadError, StateError);

pub type Result<T> = std::result::Result<T, SpecError>;

/// Suggests the item of `known_names` that is closest to `name`, or returns `fallback_help` if none is close.
fn suggest_name(name: &str, known_names: &[String], fallback_help: &str) -> String {
    suggest_correction(name, known_names.iter().map(String::as_str), fallback_help)
}
