//! Spec checkpoints: local backups of the spec and rule files, with one record for each backup.

use std::collections::BTreeMap;

use jiff::Timestamp;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, percent_encode};
use serde::{Deserialize, Serialize};

use super::names::{CHECKPOINTS_DIRECTORY, RECORD_EXTENSION, format_checkpoint_name};
use super::{Result, State};

const ESCAPED_CHARACTERS: &AsciiSet = &CONTROLS.add(b'%');

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Checkpoint {
    pub id: u64,
    pub label: String,
    #[serde(rename = "at")]
    pub created_at: Timestamp,
    /// The content of each file by path. It is percent-encoded, because a file may not be UTF-8.
    files: BTreeMap<String, String>,
}

impl Checkpoint {
    /// Serializes the checkpoint without the content of its files.
    pub fn to_summary_json(&self) -> serde_json::Value {
        serde_json::json!({ "id": self.id, "label": self.label, "at": self.created_at, "files": self.files.keys().collect::<Vec<_>>() })
    }

    pub fn decode_files(&self) -> Vec<(String, Vec<u8>)> {
        self.files.iter().map(|(path, text)| (path.clone(), percent_decode_str(text).collect())).collect()
    }
}

impl State {
    pub fn list_checkpoint_ids(&self) -> Vec<u64> {
        let names = self.list_newest_first(CHECKPOINTS_DIRECTORY);
        let mut ids: Vec<u64> =
            names.iter().filter_map(|name| name.strip_suffix(RECORD_EXTENSION)?.parse().ok()).collect();
        ids.sort_unstable();
        ids
    }

    /// Loads all checkpoints, oldest first.
    pub fn load_checkpoints(&self) -> Result<Vec<Checkpoint>> {
        let read_checkpoint = |id| self.read_valid_record(&format_checkpoint_name(id));
        self.list_checkpoint_ids().into_iter().filter_map(|id| read_checkpoint(id).transpose()).collect()
    }

    pub fn add_checkpoint(&self, label: &str, files: Vec<(String, Vec<u8>)>) -> Result<Checkpoint> {
        let lock = self.acquire_lock()?;
        let id = self.list_checkpoint_ids().last().map_or(1, |last_id| last_id + 1);
        let files = files
            .into_iter()
            .map(|(path, bytes)| (path, percent_encode(&bytes, ESCAPED_CHARACTERS).to_string()))
            .collect();
        let checkpoint = Checkpoint { id, label: label.to_owned(), created_at: Timestamp::now(), files };
        self.write_record(&lock, &format_checkpoint_name(id), &checkpoint)?;
        Ok(checkpoint)
    }
}
