//! Local records under `.harness-state/`. Writes are atomic and hold a lock. Reads take no lock.

mod approvals;
mod checkpoints;
mod coverage;
mod diagnostics;
mod files;
mod jobs;
mod legacy;
mod logs;
mod mutation;
pub mod names;
mod proof;
mod receipt_store;
mod receipts;
mod requests;
mod runs;
mod sessions;
mod test_results;
mod traces;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub use checkpoints::Checkpoint;
pub use coverage::*;
pub use diagnostics::*;
pub use jobs::{DaemonRecord, JobPhase, JobStatus, JobUsage, RunnerJob};
use miette::Diagnostic;
pub use mutation::{
    CachedKill, LostKill, MutationKind, MutationProblem, MutationResult, SurvivingMutant, TestComparison,
};
pub use proof::{AddedTestResult, AddedTestStatus, Proof, ProofOutcome};
pub use receipts::{BaseFailures, CommandResult, Flakiness, FlakinessSource, Receipt, ReceiptLookup, ReceiptOrigin};
pub use runs::{ClaimState, ContractRun, RunCheckpoint, TaskClaim};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
pub use sessions::HookSession;
pub use test_results::{TestCounts, TestResult, TestStatus};
use thiserror::Error;
pub use traces::{NewTrace, Trace, TraceKind, TraceLog};

use crate::config::STATE_DIR;
use crate::i18n::tr;
use crate::repo::{Repo, Snapshot};
use crate::util::files::{has_symlink_component, replace_file};

const VERSION: u64 = 1;

#[derive(Debug, Error, Diagnostic)]
pub enum StateError {
    #[error("{}", tr!("cannot write {}", path.display()))]
    #[diagnostic(help("{}", tr!("Check that the directory is writable and that the disk has free space. Existing records are intact.")))]
    Write { path: PathBuf, source: io::Error },
    #[error("{}", tr!("{path} has format version {version}, but this harness supports only version {VERSION}", path, version, VERSION))]
    #[diagnostic(help("{}", tr!("Upgrade harness, or delete that file.")))]
    UnsupportedVersion { path: String, version: u64 },
    #[error("{}", tr!("{STATE_DIR} is tracked by git, is a symlink or contains a symlink, so its records are not trusted", STATE_DIR))]
    #[diagnostic(help("{}", tr!("Run `git rm -r --cached {STATE_DIR}`, and delete it.", STATE_DIR)))]
    Untrusted,
    #[error("{0}")]
    #[diagnostic(help("{}", tr!("Delete that file. The other records are intact.")))]
    Corrupt(CorruptRecord),
}

/// The reason why a record is unusable. `name` is its path relative to the state directory.
#[derive(Debug, Error)]
pub enum CorruptRecord {
    #[error("{}", tr!("the path {STATE_DIR}/{name} contains a symlink, and symlinks are not followed", STATE_DIR, name))]
    Symlink { name: String },
    #[error("{}", tr!("{STATE_DIR}/{name} cannot be read: {error}", STATE_DIR, name, error))]
    Unreadable { name: String, error: io::Error },
    #[error("{}", tr!("{STATE_DIR}/{name} is corrupt: {cause}", STATE_DIR, name, cause))]
    Malformed { name: String, cause: serde_json::Error },
    #[error("{}", tr!("{STATE_DIR}/{name} is corrupt: {version} is not a valid format version", STATE_DIR, name, version))]
    InvalidVersion { name: String, version: u64 },
}

pub type Result<T> = std::result::Result<T, StateError>;

pub struct State {
    directory: PathBuf,
    /// False if the directory is tracked or is a symlink. Anyone could have written such records, so they read as absent.
    trusted: bool,
}

/// The result of reading a record.
enum StoredRecord<T> {
    Found(T),
    Absent,
    Corrupt(CorruptRecord),
}

impl<T> StoredRecord<T> {
    fn into_option(self) -> Option<T> {
        match self {
            Self::Found(record) => Some(record),
            _ => None,
        }
    }
}

#[derive(Serialize, Deserialize)]
struct VersionedRecord<T> {
    version: u64,
    #[serde(flatten)]
    record: T,
}

impl State {
    pub fn from_snapshot(snapshot: &Snapshot) -> Self {
        let state = Self::from_repo(&snapshot.repo);
        Self {
            trusted: state.trusted && !snapshot.list_entries_under(STATE_DIR).iter().any(|entry| entry.tracked),
            ..state
        }
    }

    /// Skips the check for tracked state files, so use it only for records that are not evidence.
    pub fn from_repo(repo: &Repo) -> Self {
        Self::from_root(repo.get_root())
    }

    fn from_root(root: &Path) -> Self {
        let directory = root.join(STATE_DIR);
        Self { trusted: !directory.is_symlink(), directory }
    }

    /// Lists the file names in `subdirectory`, by descending modification time. A legacy file has its current name.
    fn list_newest_first(&self, subdirectory: &str) -> Vec<String> {
        let entries = fs::read_dir(self.directory.join(subdirectory)).into_iter().flatten().flatten();
        let mut files: Vec<(SystemTime, String)> = entries
            .filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.file_name().into_string().ok()?)))
            .collect();
        files.sort_unstable_by(|left, right| right.cmp(left));
        let mut names = Vec::with_capacity(files.len());
        let mut listed_names = HashSet::new();
        for (_, file_name) in files {
            let name = legacy::to_current_file_name(subdirectory, file_name);
            if listed_names.insert(name.clone()) {
                names.push(name);
            }
        }
        names
    }

    fn read_bytes(&self, name: &str) -> StoredRecord<Vec<u8>> {
        self.read_current_or_legacy(name).1
    }

    /// Reads exactly the file `name`, and never its legacy file.
    fn read_file(&self, name: &str) -> StoredRecord<Vec<u8>> {
        if !self.trusted {
            return StoredRecord::Absent;
        }
        let path = self.directory.join(name);
        if has_symlink_component(&self.directory, &path) {
            return StoredRecord::Corrupt(CorruptRecord::Symlink { name: name.to_owned() });
        }
        match fs::read(path) {
            Ok(bytes) => StoredRecord::Found(bytes),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
                StoredRecord::Absent
            }
            Err(error) => StoredRecord::Corrupt(CorruptRecord::Unreadable { name: name.to_owned(), error }),
        }
    }

    fn read_record<T: DeserializeOwned>(&self, name: &str) -> Result<StoredRecord<T>> {
        let (stored_name, record) = self.read_current_or_legacy(name);
        Ok(match record {
            StoredRecord::Found(bytes) => decode_record(&bytes, &stored_name)?,
            StoredRecord::Absent => StoredRecord::Absent,
            StoredRecord::Corrupt(corruption) => StoredRecord::Corrupt(corruption),
        })
    }

    /// Returns an error if the record is corrupt. Use it for records that must not be silently discarded.
    fn read_valid_record<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        match self.read_record(name)? {
            StoredRecord::Corrupt(corruption) => Err(StateError::Corrupt(corruption)),
            record => Ok(record.into_option()),
        }
    }

    /// Checks that records can be written, so that a caller can fail before it does expensive work.
    pub fn ensure_writable(&self) -> Result<()> {
        self.acquire_lock().map(drop)
    }

    /// Acquires the write lock, which is held until the returned file is dropped or the process exits.
    /// Also migrates any legacy files.
    pub fn acquire_lock(&self) -> Result<File> {
        if !self.trusted {
            return Err(StateError::Untrusted);
        }
        let gitignore_path = self.directory.join(".gitignore");
        if fs::read(&gitignore_path).ok().as_deref() != Some(b"*\n") {
            write_atomically(&gitignore_path, b"*\n")?;
        }
        let path = self.resolve_safe_path("lock")?;
        let lock_result =
            File::options().append(true).create(true).open(&path).and_then(|file| file.lock().map(|()| file));
        let lock = lock_result.map_err(|source| StateError::Write { path, source })?;
        self.migrate_legacy_files(&lock)?;
        Ok(lock)
    }

    fn write_record(&self, _lock: &File, name: &str, record: &impl Serialize) -> Result<()> {
        self.write_bytes(name, &encode_record(record))
    }

    fn write_bytes(&self, name: &str, bytes: &[u8]) -> Result<()> {
        write_atomically(&self.resolve_safe_path(name)?, bytes)
    }

    /// Rejects a `name` whose path contains a symlink, which could redirect a hook's write out of the agent's sandbox.
    fn resolve_safe_path(&self, name: &str) -> Result<PathBuf> {
        let path = self.directory.join(name);
        if has_symlink_component(&self.directory, &path) { Err(StateError::Untrusted) } else { Ok(path) }
    }
}

#[expect(clippy::expect_used, reason = "records have only string keys")]
fn encode_record(record: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(&VersionedRecord { version: VERSION, record }).expect("a record is valid JSON");
    line.push(b'\n');
    line
}

fn decode_record<T: DeserializeOwned>(bytes: &[u8], name: &str) -> Result<StoredRecord<T>> {
    #[derive(Deserialize)]
    struct IgnoredFields {}
    let corruption = match serde_json::from_slice::<VersionedRecord<T>>(bytes) {
        Ok(VersionedRecord { version: VERSION, record }) => return Ok(StoredRecord::Found(record)),
        Ok(VersionedRecord { version, .. }) => CorruptRecord::InvalidVersion { name: name.to_owned(), version },
        Err(cause) => CorruptRecord::Malformed { name: name.to_owned(), cause },
    };
    // A record with a newer version may have different fields, and is not corrupt.
    match serde_json::from_slice::<VersionedRecord<IgnoredFields>>(bytes) {
        Ok(VersionedRecord { version, .. }) if version > VERSION => {
            Err(StateError::UnsupportedVersion { path: format!("{STATE_DIR}/{name}"), version })
        }
        _ => Ok(StoredRecord::Corrupt(corruption)),
    }
}

/// Replaces the file at `path` atomically, and preserves its permissions. A new file has mode 600.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    replace_file(path, bytes, 0o600).map_err(|source| StateError::Write { path: path.into(), source })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Serialize, Deserialize)]
    struct Counter {
        count: u64,
    }

    #[test]
    fn record_round_trips_with_version() {
        let bytes = encode_record(&Counter { count: 3 });
        assert_eq!(bytes, b"{\"version\":1,\"count\":3}\n");
        assert!(matches!(decode_record(&bytes, "a.record"), Ok(StoredRecord::Found(Counter { count: 3 }))));
    }

    #[test]
    fn newer_version_is_an_error_even_with_different_fields() {
        let result = decode_record::<Counter>(br#"{"version":2,"total":3}"#, "a.record");
        assert!(matches!(result, Err(StateError::UnsupportedVersion { version: 2, .. })));
    }

    #[test]
    fn truncated_record_and_invalid_version_are_corrupt() {
        for json in [r#"{"version":1,"cou"#, r#"{"version":0,"count":3}"#] {
            assert!(matches!(decode_record::<Counter>(json.as_bytes(), "a.record"), Ok(StoredRecord::Corrupt(_))));
        }
    }
}
