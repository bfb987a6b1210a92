//! Reads the files that earlier releases named `.json`, `.jsonl` and `.txt`. The first writer renames them.
//!
//! An earlier release does not see the renamed files. If it runs again, it creates a second file for the same record,
//! and the two are then combined according to their `LegacyKind`.

mod merge;
mod migration;

use std::time::SystemTime;

use super::names::{LOG_EXTENSION, RECORD_EXTENSION, RECORD_LIST_EXTENSION};
use super::{State, StoredRecord};

/// The variants are in migration order. A trace's output is moved before the trace log, because an earlier release
/// reuses trace ids once that log is gone.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum LegacyKind {
    TraceOutput,
    TraceLog,
    EventLog,
    Checkpoint,
    Runs,
    /// A record with one list or map, in the field with this name.
    Collection(&'static str),
    /// A record that each write replaces.
    Replaceable,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct LegacyFile {
    kind: LegacyKind,
    legacy_name: String,
    current_name: String,
}

impl LegacyFile {
    /// `stem` is a name without its extension. Returns `None` if earlier releases had no such file.
    fn from_stem(stem: &str) -> Option<Self> {
        let components: Vec<&str> = stem.split('/').collect();
        let kind = match components[..] {
            ["traces", _] => LegacyKind::TraceOutput,
            ["traces"] => LegacyKind::TraceLog,
            ["jobs", _, "events"] => LegacyKind::EventLog,
            ["checkpoints", _] => LegacyKind::Checkpoint,
            ["runs", _] => LegacyKind::Runs,
            ["approvals"] => LegacyKind::Collection("approvals"),
            ["created"] => LegacyKind::Collection("files"),
            ["fidelity"] => LegacyKind::Collection("unreviewed"),
            ["requests"] | ["daemon", "daemon"] | ["receipts" | "sessions", _] | ["jobs", _, "job" | "setup"] => {
                LegacyKind::Replaceable
            }
            _ => return None,
        };
        let (legacy_extension, current_extension) = match kind {
            LegacyKind::TraceOutput => (".txt", LOG_EXTENSION),
            LegacyKind::TraceLog => (".jsonl", RECORD_LIST_EXTENSION),
            LegacyKind::EventLog => (".jsonl", LOG_EXTENSION),
            _ => (".json", RECORD_EXTENSION),
        };
        Some(Self {
            kind,
            legacy_name: format!("{stem}{legacy_extension}"),
            current_name: format!("{stem}{current_extension}"),
        })
    }

    fn from_current_name(name: &str) -> Option<Self> {
        Self::from_stem(name.rsplit_once('.')?.0).filter(|file| file.current_name == name)
    }

    fn from_legacy_name(name: &str) -> Option<Self> {
        Self::from_stem(name.rsplit_once('.')?.0).filter(|file| file.legacy_name == name)
    }
}

/// Returns the name that the entry `file_name` of `subdirectory` has after the migration.
pub(super) fn to_current_file_name(subdirectory: &str, file_name: String) -> String {
    match LegacyFile::from_legacy_name(&format!("{subdirectory}/{file_name}")) {
        Some(file) => file.current_name[subdirectory.len() + 1..].to_owned(),
        None => file_name,
    }
}

impl State {
    /// Reads `name`, or its legacy file if that is not migrated yet. Also returns the name of the file that was read.
    pub(super) fn read_current_or_legacy(&self, name: &str) -> (String, StoredRecord<Vec<u8>>) {
        let Some(file) = LegacyFile::from_current_name(name) else { return (name.to_owned(), self.read_file(name)) };
        // In this order, a concurrent migration cannot make both files appear absent.
        let legacy_record = self.read_file(&file.legacy_name);
        let current_record = self.read_file(name);
        if let (StoredRecord::Found(current_bytes), StoredRecord::Found(legacy_bytes)) =
            (&current_record, &legacy_record)
            && let Some(merged_bytes) = merge::merge_files(file.kind, current_bytes, legacy_bytes)
        {
            return (file.current_name, StoredRecord::Found(merged_bytes));
        }
        let uses_legacy_file = match (&current_record, &legacy_record) {
            (_, StoredRecord::Absent) => false,
            (StoredRecord::Absent, _) => true,
            _ => self.should_replace_current_file(&file),
        };
        if uses_legacy_file { (file.legacy_name, legacy_record) } else { (file.current_name, current_record) }
    }

    /// Whether the legacy file takes precedence, if both files exist and cannot be merged.
    fn should_replace_current_file(&self, file: &LegacyFile) -> bool {
        file.kind == LegacyKind::Replaceable
            && self.read_modified_time(&file.legacy_name) > self.read_modified_time(&file.current_name)
    }

    fn read_modified_time(&self, name: &str) -> Option<SystemTime> {
        self.directory.join(name).symlink_metadata().ok()?.modified().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::state::names;

    #[test]
    fn each_released_name_maps_to_its_current_name() {
        for (legacy_name, current_name) in [
            ("approvals.json", names::APPROVALS_RECORD),
            ("created.json", names::CREATED_FILES_RECORD),
            ("daemon/daemon.json", names::DAEMON_RECORD),
            ("fidelity.json", names::DRIFT_QUEUE_RECORD),
            ("requests.json", names::REQUESTS_RECORD),
            ("traces.jsonl", names::TRACE_LOG),
            ("traces/2.txt", &names::format_trace_output_name(2)),
            ("checkpoints/1.json", &names::format_checkpoint_name(1)),
            ("receipts/a-b.json", &names::format_receipt_name("a", "b")),
            ("runs/v1.2.json", &names::format_runs_name("v1.2")),
            ("sessions/a.json", &names::format_session_name("a")),
            ("jobs/tax/job.json", &names::format_job_record_name("tax")),
            ("jobs/tax/setup.json", &names::format_setup_record_name("tax")),
            ("jobs/tax/events.jsonl", &names::format_event_log_name("tax")),
        ] {
            assert_eq!(LegacyFile::from_legacy_name(legacy_name).unwrap().current_name, current_name);
            assert_eq!(LegacyFile::from_current_name(current_name).unwrap().legacy_name, legacy_name);
        }
    }

    #[test]
    fn project_files_and_current_names_are_not_legacy_files() {
        for name in ["worktrees/tax/package.json", "jobs/tax/leftovers/job.json", "jobs/a.json", "runs/a.json.record"] {
            assert_eq!(LegacyFile::from_legacy_name(name), None, "{name}");
        }
    }
}
