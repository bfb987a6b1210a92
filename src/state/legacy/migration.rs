//! Renames the legacy files. Each step is atomic, and the next writer resumes after a kill.

use std::fs::{self, File};
use std::io::ErrorKind;

use serde_json::Value;

use super::merge::{merge_files, merge_traces, parse_untyped_record};
use super::{LegacyFile, LegacyKind};
use crate::state::{Result, State, StateError, names};
use crate::util::files::{has_symlink_component, move_file};

/// Receives each file that conflicts with another file for the same record, and cannot be merged with it.
const SUPERSEDED_DIRECTORY: &str = "superseded";
const RECORD_DIRECTORIES: [&str; 7] = ["", "checkpoints/", "daemon/", "receipts/", "runs/", "sessions/", "traces/"];

impl State {
    /// Runs for each write, because an earlier release can create a legacy file at any time.
    pub(in crate::state) fn migrate_legacy_files(&self, _lock: &File) -> Result<()> {
        let files = self.list_legacy_files();
        if let Some(trace_log) = files.iter().find(|file| file.kind == LegacyKind::TraceLog) {
            self.renumber_trace_outputs(trace_log)?;
        }
        for file in &files {
            if !self.has_entry(&file.legacy_name) {
                continue;
            }
            if self.has_entry(&file.current_name) {
                self.resolve_conflict(file)?;
            } else {
                self.rename_entry(&file.legacy_name, &file.current_name)?;
            }
        }
        Ok(())
    }

    /// Returns the files in migration order.
    fn list_legacy_files(&self) -> Vec<LegacyFile> {
        let mut prefixes = Vec::from(RECORD_DIRECTORIES.map(String::from));
        prefixes.extend(self.list_entry_names("jobs/").into_iter().map(|job_directory| job_directory + "/"));
        let entry_names = prefixes.iter().flat_map(|prefix| self.list_entry_names(prefix));
        let mut files: Vec<LegacyFile> = entry_names.filter_map(|name| LegacyFile::from_legacy_name(&name)).collect();
        files.sort();
        files
    }

    /// Lists the directory `prefix`, which is empty or ends with a slash. Each name starts with `prefix`.
    fn list_entry_names(&self, prefix: &str) -> Vec<String> {
        // A trailing slash would make the symlink check resolve the symlink.
        let directory = self.directory.join(prefix.trim_end_matches('/'));
        if has_symlink_component(&self.directory, &directory) {
            return Vec::new();
        }
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        entries.filter_map(|entry| Some(format!("{prefix}{}", entry.file_name().to_str()?))).collect()
    }

    fn has_entry(&self, name: &str) -> bool {
        self.directory.join(name).symlink_metadata().is_ok()
    }

    /// Preserves the modification time and the permissions, and never replaces a file.
    fn rename_entry(&self, source_name: &str, destination_name: &str) -> Result<()> {
        let path = self.directory.join(destination_name);
        match move_file(&self.directory.join(source_name), &path) {
            // A job writes its records under its own lock. The next migration resolves that conflict.
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(()),
            result => result.map_err(|source| StateError::Write { path, source }),
        }
    }

    /// Returns the current and the legacy content, if both files exist and are readable.
    fn read_both_files(&self, file: &LegacyFile) -> Option<(Vec<u8>, Vec<u8>)> {
        Some((self.read_file(&file.current_name).into_option()?, self.read_file(&file.legacy_name).into_option()?))
    }

    /// If two trace logs will be merged, moves the output of each legacy trace to the id that the merge assigns.
    fn renumber_trace_outputs(&self, trace_log: &LegacyFile) -> Result<()> {
        let Some((current_bytes, legacy_bytes)) = self.read_both_files(trace_log) else { return Ok(()) };
        let output_names = self.list_entry_names("traces/");
        for (legacy_id, id) in merge_traces(&current_bytes, &legacy_bytes).ids {
            if let Some(output) = LegacyFile::from_current_name(&names::format_trace_output_name(legacy_id))
                && output_names.contains(&output.legacy_name)
            {
                self.rename_entry(&output.legacy_name, &names::format_trace_output_name(id))?;
            }
        }
        Ok(())
    }

    fn resolve_conflict(&self, file: &LegacyFile) -> Result<()> {
        if self.copy_legacy_content(file)? {
            let path = self.directory.join(&file.legacy_name);
            fs::remove_file(&path).map_err(|source| StateError::Write { path, source })
        } else if self.should_replace_current_file(file) {
            self.move_to_superseded(&file.current_name, file)?;
            self.rename_entry(&file.legacy_name, &file.current_name)
        } else {
            self.move_to_superseded(&file.legacy_name, file)
        }
    }

    /// Adds the content of the legacy file to the current records. Returns false if that is not possible.
    fn copy_legacy_content(&self, file: &LegacyFile) -> Result<bool> {
        let Some((current_bytes, legacy_bytes)) = self.read_both_files(file) else { return Ok(false) };
        if current_bytes == legacy_bytes {
            return Ok(true);
        }
        if file.kind == LegacyKind::Checkpoint {
            return self.copy_legacy_checkpoint(&legacy_bytes);
        }
        let Some(merged_bytes) = merge_files(file.kind, &current_bytes, &legacy_bytes) else { return Ok(false) };
        self.write_bytes(&file.current_name, &merged_bytes)?;
        Ok(true)
    }

    /// Stores the checkpoint under the next unused id, unless a killed migration already did.
    fn copy_legacy_checkpoint(&self, legacy_bytes: &[u8]) -> Result<bool> {
        let Some(mut checkpoint) = parse_untyped_record(legacy_bytes) else { return Ok(false) };
        let ids = self.list_checkpoint_ids();
        for &id in &ids {
            checkpoint["id"] = Value::from(id);
            let bytes = self.read_file(&names::format_checkpoint_name(id)).into_option().unwrap_or_default();
            if parse_untyped_record(&bytes).as_ref() == Some(&checkpoint) {
                return Ok(true);
            }
        }
        let id = ids.last().map_or(1, |last_id| last_id + 1);
        checkpoint["id"] = Value::from(id);
        self.write_bytes(&names::format_checkpoint_name(id), format!("{checkpoint}\n").as_bytes())?;
        Ok(true)
    }

    /// Moves `source_name`, which is one of the two names of `file`, to an unused name in `SUPERSEDED_DIRECTORY`.
    fn move_to_superseded(&self, source_name: &str, file: &LegacyFile) -> Result<()> {
        let path = self.resolve_safe_path(SUPERSEDED_DIRECTORY)?;
        fs::create_dir_all(&path).map_err(|source| StateError::Write { path, source })?;
        let format_name =
            |number: u64| format!("{SUPERSEDED_DIRECTORY}/{number}-{}", file.current_name.replace('/', "-"));
        let mut number = 1;
        while self.has_entry(&format_name(number)) {
            number += 1;
        }
        self.rename_entry(source_name, &format_name(number))
    }
}
