//! Stores each eval record in its own JSON file, so that two branches can add records without a merge conflict.

use std::cmp::Reverse;
use std::fmt::Display;

use jiff::Timestamp;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::kinds::{RecordReference, RecordValidationError, TRACES_DIRECTORY};
use super::{EvalCase, EvalProfile, EvalProposal, EvalRecordKind, EvalRun, EvalsError, Result};
use crate::config::{ConfigFile, LoadError, MAX_CONFIG_FILE_BYTES, get_contract_id, has_extension};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::render::to_json;
use crate::repo::FileEntry;
use crate::workspace::Workspace;

const FORMAT_VERSION: u64 = 1;

type LoadResult<T> = std::result::Result<T, LoadError>;

#[derive(Clone, Debug, Serialize)]
pub struct EvalRecord<T> {
    pub id: String,
    #[serde(rename = "at")]
    pub created_at: Option<Timestamp>,
    /// The contract whose receipts produced the record. If it is `None`, the record is self-reported.
    #[serde(rename = "receipts_of")]
    pub source_contract_id: Option<String>,
    /// The inconsistencies between this record and other records.
    pub warnings: Vec<String>,
    #[serde(flatten)]
    pub fields: T,
}

/// A record kind that [`add_eval_record`] accepts. It excludes promotion decisions, which `add_promotion` must first
/// check against the recorded runs.
pub trait DirectlyStoredRecord {}
impl DirectlyStoredRecord for EvalProfile {}
impl DirectlyStoredRecord for EvalCase {}
impl DirectlyStoredRecord for EvalRun {}
impl DirectlyStoredRecord for EvalProposal {}

impl<T: EvalRecordKind> EvalRecord<T> {
    pub fn render_line(&self) -> String {
        let origin =
            self.source_contract_id.as_ref().map(|id| format!(" (from the receipts of {id})")).unwrap_or_default();
        format!("{}  {}{origin}", self.id, self.fields.render_line().trim_end())
    }

    fn parse_file(file: &ConfigFile) -> LoadResult<Self> {
        let to_load_error = |cause: &dyn Display| {
            file.build_error(
                None,
                tr!("the file is not a valid eval {}: {cause}", T::SUBCOMMAND, cause),
                tr!("Fix or delete the file."),
            )
        };
        let mut members: Map<String, Value> =
            serde_json::from_str(&file.text).map_err(|error| to_load_error(&error))?;
        if let Some(version) = members.remove("version")
            && version != FORMAT_VERSION
        {
            return Err(file.build_version_error(None, version));
        }
        let mut take_member = |key| members.remove(key).unwrap_or_default();
        let created_at = Deserialize::deserialize(take_member("at")).map_err(|error| to_load_error(&error))?;
        let source_contract_id =
            Deserialize::deserialize(take_member("receipts_of")).map_err(|error| to_load_error(&error))?;
        let fields: T = serde_json::from_value(members.into()).map_err(|error| to_load_error(&error))?;
        if let Some(error) = fields.find_validation_error() {
            return Err(to_load_error(&error));
        }
        let id = get_contract_id(&file.path).to_owned();
        Ok(Self { id, created_at, source_contract_id, warnings: Vec::new(), fields })
    }
}

fn get_evals_directory(workspace: &Workspace, subdirectory: &str) -> String {
    format!("{}/evals/{subdirectory}", workspace.get_layout().dir)
}

fn list_record_files<'a>(workspace: &'a Workspace, subdirectory: &str) -> Vec<&'a FileEntry> {
    let layout = workspace.get_layout();
    let is_record = |entry: &&FileEntry| {
        layout.has_root_file && has_extension(&entry.path, &["json"]) && !layout.baselines.contains(&entry.path)
    };
    let entries = workspace.get_files().list_entries_under(&get_evals_directory(workspace, subdirectory));
    entries.iter().filter(is_record).collect()
}

fn has_eval_record(workspace: &Workspace, subdirectory: &str, id: &str) -> bool {
    workspace.get_files().get(&format!("{}/{id}.json", get_evals_directory(workspace, subdirectory))).is_some()
}

/// Loads the record in `entry`, with a warning for each reference to a missing record.
fn load_with_warnings<T: EvalRecordKind>(workspace: &Workspace, entry: &FileEntry) -> LoadResult<EvalRecord<T>> {
    let mut record = EvalRecord::<T>::parse_file(&ConfigFile::from_entry(workspace.get_files(), entry)?)?;
    for RecordReference { directory, id } in record.fields.list_references() {
        // Traces are local state, so they are expected to be missing on other machines.
        if directory != TRACES_DIRECTORY && !has_eval_record(workspace, directory, id) {
            record.warnings.push(tr!("The record refers to {directory}/{id}, which does not exist.", directory, id));
        }
    }
    Ok(record)
}

/// Returns the records of kind `T`, newest first.
pub fn list_eval_records<T: EvalRecordKind>(workspace: &Workspace) -> Result<Vec<EvalRecord<T>>> {
    // Collect every result first, so that the reported error does not depend on thread scheduling.
    let load_results: Vec<LoadResult<EvalRecord<T>>> = list_record_files(workspace, T::DIRECTORY)
        .into_par_iter()
        .map(|entry| load_with_warnings(workspace, entry))
        .collect();
    let mut records = load_results.into_iter().collect::<LoadResult<Vec<_>>>()?;
    records.sort_by_key(|record| Reverse(record.created_at));
    Ok(records)
}

pub fn load_eval_record<T: EvalRecordKind>(workspace: &Workspace, id: &str) -> Result<EvalRecord<T>> {
    match list_record_files(workspace, T::DIRECTORY).into_iter().find(|entry| get_contract_id(&entry.path) == id) {
        Some(entry) => Ok(EvalRecord::parse_file(&ConfigFile::from_entry(workspace.get_files(), entry)?)?),
        None => Err(build_unknown_record_error(workspace, T::DIRECTORY, id)),
    }
}

fn build_unknown_record_error(workspace: &Workspace, directory: &'static str, id: &str) -> EvalsError {
    let entries = list_record_files(workspace, directory);
    let known_ids = entries.into_iter().map(|entry| get_contract_id(&entry.path).to_owned()).collect();
    EvalsError::UnknownRecord { directory, id: id.to_owned(), known_ids }
}

/// Requires that `fields` are valid, and that every record and trace that they refer to exists.
pub(super) fn validate_eval_record<T: EvalRecordKind>(workspace: &Workspace, fields: &T) -> Result<()> {
    workspace.require_config()?;
    if let Some(cause) = fields.find_validation_error() {
        return Err(EvalsError::InvalidRecord { subcommand: T::SUBCOMMAND, cause });
    }
    if fields.get_name().trim().is_empty() {
        return Err(EvalsError::InvalidRecord { subcommand: T::SUBCOMMAND, cause: RecordValidationError::EmptyName });
    }
    let traces = workspace.get_state().load_traces()?.traces;
    for RecordReference { directory, id } in fields.list_references() {
        let exists = if directory == TRACES_DIRECTORY {
            traces.iter().any(|trace| trace.id.to_string() == id)
        } else {
            has_eval_record(workspace, directory, id)
        };
        if !exists {
            return Err(build_unknown_record_error(workspace, directory, id));
        }
    }
    Ok(())
}

pub fn add_eval_record<T: EvalRecordKind + DirectlyStoredRecord>(
    workspace: &Workspace,
    fields: &T,
) -> Result<EvalRecord<T>> {
    store_eval_record(workspace, fields, None)
}

pub(super) fn store_eval_record<T: EvalRecordKind>(
    workspace: &Workspace,
    fields: &T,
    source_contract_id: Option<&str>,
) -> Result<EvalRecord<T>> {
    validate_eval_record(workspace, fields)?;
    let mut members = json!(fields).as_object().cloned().unwrap_or_default();
    members.insert("version".into(), json!(FORMAT_VERSION));
    members.insert("at".into(), json!(Timestamp::now()));
    members.insert("receipts_of".into(), json!(source_contract_id));
    members.retain(|_, value| !value.is_null() && *value != json!([]));
    let text = Redacted::known_formats_only(&to_json(&members)).into_string();
    if text.len() > MAX_CONFIG_FILE_BYTES {
        return Err(EvalsError::RecordTooLarge);
    }
    let directory = get_evals_directory(workspace, T::DIRECTORY);
    let path = workspace.create_numbered_file(&directory, &fields.get_name(), "json", &text)?;
    Ok(EvalRecord::parse_file(&ConfigFile { path, text })?)
}
