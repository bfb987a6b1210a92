//! Reads other tools' files, and collects the converted files, settings, traces and proposals.

use std::collections::BTreeMap;

use serde_json::Value;
use toml_edit::{DocumentMut, Table};

use super::error::{ImportError, Result};
use super::json::{get_non_blank_string, get_str_or_empty, parse_json_file};
use super::report::{ImportReport, ImportedRecord, SkippedRecord};
use crate::config::{ConfigFile, normalize_relative_path};
use crate::contracts::{self, TraceInput};
use crate::i18n::tr;
use crate::knowledge::NewNote;
use crate::redact::Redacted;
use crate::repo::{ROOT_FILE, Repo};
use crate::spec::{self, SpecChange};
use crate::state::{State, TraceKind};
use crate::util::files::has_symlink_component;
use crate::util::text::to_slug;
use crate::workspace::Workspace;

const MAX_TRACE_SUMMARY_LENGTH: usize = 3000;

/// Buffers all output until `write_changes`, so that a read error leaves the repository unmodified.
pub(super) struct Importer<'a> {
    pub workspace: &'a Workspace,
    pub config_directory: String,
    pub report: ImportReport,
    /// The text of harness.toml before the import, if the file exists.
    original_config_text: Option<String>,
    config_document: DocumentMut,
    existing_trace_summaries: Vec<String>,
    /// Maps the path of each new file to its text.
    pending_files: BTreeMap<String, String>,
    pending_traces: Vec<TraceInput>,
    /// Each spec change to propose, with its name in `report`.
    pending_proposals: Vec<(String, SpecChange)>,
}

impl<'a> Importer<'a> {
    pub(super) fn new(workspace: &'a Workspace) -> Result<Self> {
        let original_config_text = workspace.get_files().read_text(ROOT_FILE)?;
        let config_document = match &original_config_text {
            Some(text) => parse_config_document(text)?,
            None => generate_config_document(workspace)?,
        };
        let config_directory = config_document
            .get("dir")
            .and_then(|directory| normalize_relative_path(directory.as_str()?).ok())
            .unwrap_or_else(|| workspace.get_config().layout.dir.clone());
        let existing_traces = State::from_snapshot(workspace.get_files()).load_traces()?.traces;
        Ok(Self {
            workspace,
            config_directory,
            report: ImportReport::default(),
            original_config_text,
            config_document,
            existing_trace_summaries: existing_traces.into_iter().map(|trace| trace.entry.summary).collect(),
            pending_files: BTreeMap::new(),
            pending_traces: Vec::new(),
            pending_proposals: Vec::new(),
        })
    }

    /// Reads the files at or under `path` whose lowercase path ends with `suffix`, including files that git ignores.
    pub(super) fn read_files(&self, path: &str, suffix: &str) -> Result<Vec<ConfigFile>> {
        let path =
            normalize_relative_path(path).map_err(|reason| ImportError::InvalidPath { path: path.into(), reason })?;
        let repo = self.workspace.get_repo();
        let file_paths = list_disk_files(repo, &path)?;
        let snapshot = repo.load_disk_snapshot(&file_paths.iter().map(String::as_str).collect::<Vec<_>>());
        let entries = snapshot.get_entries().iter().filter(|entry| entry.path.to_lowercase().ends_with(suffix));
        entries.map(|entry| Ok(ConfigFile::from_entry(&snapshot, entry)?)).collect()
    }

    pub(super) fn read_json_files(&self, path: &str) -> Result<Vec<Value>> {
        self.read_files(path, ".json")?.iter().map(parse_json_file).collect()
    }

    pub(super) fn record_imported(&mut self, kind: &'static str, name: &str, destination: &str, is_new: bool) {
        let name = Redacted::known_formats_only(name).into();
        self.report.imported.push(ImportedRecord { kind, name, destination: destination.into(), is_new });
    }

    pub(super) fn record_skipped(&mut self, name: impl AsRef<str>, reason: impl Into<String>) {
        let name = Redacted::known_formats_only(name.as_ref()).into();
        self.report.skipped.push(SkippedRecord { name, reason: reason.into() });
    }

    /// Queues a file with the redacted `text`, unless it exists. `relative_path` is relative to `config_directory`.
    pub(super) fn import_file(&mut self, kind: &'static str, name: &str, relative_path: &str, text: &str) {
        let path = format!("{}/{relative_path}", self.config_directory);
        if self.pending_files.contains_key(&path) {
            self.record_skipped(name, tr!("another record is imported to {path}", path));
            return;
        }
        let is_new = self.workspace.get_repo().get_root().join(&path).symlink_metadata().is_err();
        self.record_imported(kind, name, &path, is_new);
        if is_new {
            self.pending_files.insert(path, Redacted::known_formats_only(text).into());
        }
    }

    /// Queues a knowledge note. The current time is used if `date` is not a valid timestamp.
    pub(super) fn import_note(&mut self, kind: &'static str, id: &str, date: &Value, note: &NewNote) {
        let path = format!("knowledge/{}.md", to_file_stem(id));
        let timestamp = get_str_or_empty(date).parse().unwrap_or_else(|_| jiff::Timestamp::now());
        self.import_file(kind, id, &path, &note.render_markdown(timestamp));
    }

    /// Queues a trace, unless `id` was already imported. Traces are not evidence, so its result remains unverified.
    pub(super) fn import_trace(
        &mut self,
        kind: &'static str,
        id: &str,
        trace_kind: TraceKind,
        summary: &str,
        record: &Value,
    ) {
        let marker = format!("(imported {id})");
        let is_new = !self.existing_trace_summaries.iter().any(|existing_summary| existing_summary.ends_with(&marker));
        self.record_imported(kind, id, tr!("the local traces"), is_new);
        if !is_new {
            return;
        }
        let contract_id = get_non_blank_string(&record["contractId"]).map(|id| to_file_stem(&id));
        let summary = format!("{} {marker}", Redacted::known_formats_only(summary).truncate(MAX_TRACE_SUMMARY_LENGTH));
        self.pending_traces.push(TraceInput {
            raw_output: get_non_blank_string(&record["raw"]),
            ..TraceInput::new(trace_kind, summary, contract_id)
        });
    }

    /// Sets `key` in the harness.toml table at `table_path`, unless the key already has a value.
    pub(super) fn import_setting(&mut self, name: &str, table_path: &[&str], key: &str, value: toml_edit::Value) {
        if let Some(table) = get_or_insert_table(&mut self.config_document, table_path) {
            let Some(existing_value) = table.get(key) else {
                table.insert(key, value.into());
                self.record_imported("setting", name, ROOT_FILE, true);
                return;
            };
            if existing_value.to_string().trim() == value.to_string() {
                self.record_imported("setting", name, ROOT_FILE, false);
                return;
            }
        }
        self.record_skipped(name, tr!("{ROOT_FILE} already sets `{key}`; add {value} manually", ROOT_FILE, key, value));
    }

    /// Adds a `[verify.ID]` table that runs `command`, unless an existing table runs it.
    pub(super) fn import_command(&mut self, command: &str) {
        let id = self.find_command_id(command).unwrap_or_else(|| to_slug(command));
        let value = Redacted::known_formats_only(command).into_string().into();
        self.import_setting(command, &["verify", &id], "run", value);
    }

    fn find_command_id(&self, command: &str) -> Option<String> {
        let mut tables = self.config_document.get("verify")?.as_table_like()?.iter();
        let (id, _) = tables.find(|(_, table)| table.get("run").and_then(|run| run.as_str()) == Some(command))?;
        Some(id.to_owned())
    }

    pub(super) fn queue_proposal(&mut self, name: &str, change: SpecChange) {
        self.pending_proposals.push((name.to_owned(), change));
    }

    pub(super) fn write_changes(mut self) -> Result<ImportReport> {
        let config_text = self.config_document.to_string();
        if self.original_config_text.as_ref() != Some(&config_text) {
            self.workspace.write_or_remove_file(ROOT_FILE, Some(config_text.as_bytes()))?;
        }
        for (path, text) in &self.pending_files {
            self.workspace.write_or_remove_file(path, Some(text.as_bytes()))?;
        }
        // Reload the workspace, so that traces can refer to the imported contracts.
        let workspace = Workspace::from_repo(self.workspace.get_repo())?;
        for trace in &mut self.pending_traces {
            if trace.contract.as_ref().is_some_and(|id| !workspace.has_contract(id)) {
                trace.contract = None;
            }
        }
        if !self.pending_traces.is_empty() {
            contracts::add_traces(&workspace, std::mem::take(&mut self.pending_traces))?;
        }
        for (name, change) in std::mem::take(&mut self.pending_proposals) {
            if let Err(error) = spec::propose_spec_change(&Workspace::from_repo(workspace.get_repo())?, change) {
                self.report.imported.retain(|record| record.name != name);
                self.record_skipped(name, error.to_string());
            }
        }
        Ok(self.report)
    }
}

fn parse_config_document(text: &str) -> Result<DocumentMut> {
    text.parse().map_err(|error| ImportError::InvalidConfig { error: Box::new(error) })
}

/// Generates the initial harness.toml for a repository that has none.
fn generate_config_document(workspace: &Workspace) -> Result<DocumentMut> {
    let snapshot = workspace.get_files();
    let mut document = parse_config_document(&crate::install::generate_config(snapshot)?)?;
    // `generate_config` sets `dir` if harness/ contains unrelated files. Unless they are source code, they are the
    // source tool's data, and harness/ can be the configuration directory.
    if !snapshot.list_entries_under("harness").iter().any(|entry| workspace.get_config().is_code(&entry.path)) {
        document.remove("dir");
    }
    Ok(document)
}

/// Returns the table at `table_path`, creating missing tables, or `None` if a key on the path is not a table.
fn get_or_insert_table<'a>(document: &'a mut DocumentMut, table_path: &[&str]) -> Option<&'a mut Table> {
    let mut table = document.as_table_mut();
    for key in table_path {
        let mut implicit_table = Table::new();
        implicit_table.set_implicit(true);
        table = table.entry(key).or_insert(implicit_table.into()).as_table_mut()?;
    }
    Some(table)
}

/// Lists the files at or under `path`, relative to the repository root, without applying ignore rules.
fn list_disk_files(repo: &Repo, path: &str) -> Result<Vec<String>> {
    let absolute_path = repo.get_root().join(path);
    if has_symlink_component(repo.get_root(), &absolute_path) {
        return Err(ImportError::Symlink { path: path.into() });
    }
    let mut file_paths = Vec::new();
    if !absolute_path.exists() {
        return Ok(file_paths);
    }
    for entry in ignore::WalkBuilder::new(&absolute_path).standard_filters(false).build() {
        let entry = entry.map_err(|error| ImportError::Read { path: path.into(), error: Box::new(error) })?;
        if !entry.path().is_dir()
            && let Ok(relative_path) = entry.path().strip_prefix(repo.get_root())
        {
            file_paths.push(relative_path.to_string_lossy().replace('\\', "/"));
        }
    }
    Ok(file_paths)
}

/// Converts `id` to a file stem. Unlike `to_slug`, it does not truncate.
pub(super) fn to_file_stem(id: &str) -> String {
    let words: Vec<&str> =
        id.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    if words.is_empty() { "untitled".into() } else { words.join("-").to_lowercase() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn file_stem_has_no_path_separators_and_is_never_empty() {
        assert_eq!(to_file_stem("../Export CSV_v2"), "export-csv-v2");
        assert_eq!(to_file_stem("../.."), "untitled");
    }
}
