//! The trace log: one JSON line for each trace, with its raw output in a separate file.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::names::{TRACE_LOG, format_trace_output_name};
use super::{Result, State, StateError, StoredRecord, decode_record, encode_record};
use crate::i18n::tr;
use crate::redact::{RedactedLog, serialize_redacted};

/// The traces of `verify` are pruned to this count when there are twice as many. Other traces are never pruned.
const RETAINED_VERIFY_TRACE_COUNT: usize = 50;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "kebab-case")]
pub enum TraceKind {
    Attempt,
    Failure,
    Success,
    Verification,
    Decision,
    Question,
    Note,
}

impl TraceKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Attempt => "attempt",
            Self::Failure => "failure",
            Self::Success => "success",
            Self::Verification => "verification",
            Self::Decision => "decision",
            Self::Question => "question",
            Self::Note => "note",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct NewTrace {
    pub kind: TraceKind,
    #[serde(serialize_with = "serialize_redacted")]
    pub summary: String,
    pub branch: Option<String>,
    pub contracts: Vec<String>,
    /// Set only by `verify`. Any other trace is a claim, and is never evidence.
    pub passed: Option<bool>,
    /// The id of the question that a decision answers.
    pub answers: Option<u64>,
    pub tool_calls: u64,
    pub tokens: u64,
}

impl NewTrace {
    pub fn new(kind: TraceKind, summary: String, branch: Option<String>, contracts: Vec<String>) -> Self {
        Self { kind, summary, branch, contracts, passed: None, answers: None, tool_calls: 0, tokens: 0 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    pub id: u64,
    #[serde(rename = "at")]
    pub created_at: Timestamp,
    #[serde(flatten)]
    pub entry: NewTrace,
    /// The path of the raw output file, relative to the repository root.
    pub raw: Option<String>,
}

impl Trace {
    /// Returns the name of the trace's kind. A verification that harness did not observe is labelled as claimed.
    pub fn get_label(&self) -> &'static str {
        let is_claim = self.entry.kind == TraceKind::Verification && self.entry.passed.is_none();
        if is_claim { tr!("verification (claimed)") } else { self.entry.kind.as_str() }
    }
}

#[derive(Default, Serialize)]
pub struct TraceLog {
    /// The valid traces, oldest first.
    pub traces: Vec<Trace>,
    /// One error message for each corrupt line.
    #[serde(rename = "damaged")]
    pub corrupt_lines: Vec<String>,
}

/// Returns the path of the raw output of the trace `id`, relative to the repository root.
fn format_raw_output_path(id: u64) -> String {
    format!("{}/{}", super::STATE_DIR, format_trace_output_name(id))
}

impl State {
    pub fn load_traces(&self) -> Result<TraceLog> {
        let mut log = TraceLog::default();
        let (stored_name, record) = self.read_current_or_legacy(TRACE_LOG);
        let bytes = match record {
            StoredRecord::Corrupt(corruption) => {
                return Ok(TraceLog { corrupt_lines: vec![corruption.to_string()], ..log });
            }
            record => record.into_option().unwrap_or_default(),
        };
        for (index, line) in
            bytes.split(|&byte| byte == b'\n').enumerate().filter(|(_, line)| !line.trim_ascii().is_empty())
        {
            match decode_record::<Trace>(line, &format!("{stored_name}:{}", index + 1))? {
                StoredRecord::Found(mut trace) => {
                    // A migrated trace still stores the legacy path of its output.
                    if stored_name == TRACE_LOG && trace.raw.is_some() {
                        trace.raw = Some(format_raw_output_path(trace.id));
                    }
                    log.traces.push(trace);
                }
                StoredRecord::Corrupt(corruption) => log.corrupt_lines.push(corruption.to_string()),
                StoredRecord::Absent => {}
            }
        }
        Ok(log)
    }

    pub fn read_raw_output(&self, trace: &Trace) -> Option<String> {
        trace.raw.as_ref()?;
        let bytes = self.read_bytes(&format_trace_output_name(trace.id)).into_option()?;
        Some(crate::util::text::decode_text(&bytes))
    }

    pub fn add_trace(&self, entry: NewTrace, raw_output: Option<&str>) -> Result<Trace> {
        Ok(self.add_traces(vec![(entry, raw_output.map(str::to_owned))])?.remove(0))
    }

    /// Appends `entries`, each of which is a trace and its optional raw output.
    pub fn add_traces(&self, entries: Vec<(NewTrace, Option<String>)>) -> Result<Vec<Trace>> {
        let _lock = self.acquire_lock()?;
        let log = self.load_traces()?;
        let first_id = log.traces.iter().map(|trace| trace.id).max().unwrap_or(0) + 1;
        let mut new_traces = Vec::new();
        for (id, (entry, raw_output)) in (first_id..).zip(entries) {
            let raw = raw_output.map(|output| self.store_raw_output(id, &output)).transpose()?;
            new_traces.push(Trace { id, created_at: Timestamp::now(), entry, raw });
        }
        let path = self.resolve_safe_path(TRACE_LOG)?;
        append_traces(&path, &new_traces).map_err(|source| StateError::Write { path, source })?;
        self.prune_traces(&log.traces)?;
        Ok(new_traces)
    }

    /// Replaces the trace log with that of `source`. The gate computes a contract's budget from it.
    pub fn copy_traces_from(&self, source: &Self) -> Result<()> {
        let Some(bytes) = source.read_bytes(TRACE_LOG).into_option() else { return Ok(()) };
        self.ensure_writable()?;
        self.write_bytes(TRACE_LOG, &bytes)
    }

    /// Stores the redacted `output` of the trace `id`. Returns the file's path relative to the repository root.
    fn store_raw_output(&self, id: u64, output: &str) -> Result<String> {
        self.write_bytes(&format_trace_output_name(id), RedactedLog::redact_complete(output).as_bytes())?;
        Ok(format_raw_output_path(id))
    }

    fn prune_traces(&self, traces: &[Trace]) -> Result<()> {
        let verify_trace_ids: Vec<u64> =
            traces.iter().filter(|trace| trace.entry.passed.is_some()).map(|trace| trace.id).collect();
        if verify_trace_ids.len() < 2 * RETAINED_VERIFY_TRACE_COUNT {
            return Ok(());
        }
        let expired_ids = &verify_trace_ids[..verify_trace_ids.len() - RETAINED_VERIFY_TRACE_COUNT];
        let is_expired =
            |line: &[u8]| serde_json::from_slice::<Trace>(line).is_ok_and(|trace| expired_ids.contains(&trace.id));
        let Some(log) = self.read_bytes(TRACE_LOG).into_option() else { return Ok(()) };
        let retained_lines: Vec<&[u8]> =
            log.split_inclusive(|&byte| byte == b'\n').filter(|line| !is_expired(line)).collect();
        self.write_bytes(TRACE_LOG, &retained_lines.concat())?;
        for &id in expired_ids {
            let _ = fs::remove_file(self.directory.join(format_trace_output_name(id)));
        }
        Ok(())
    }
}

/// Appends `traces` to the log at `path`. If the write fails, the log is truncated to its original length.
fn append_traces(path: &Path, traces: &[Trace]) -> io::Result<()> {
    let mut bytes = Vec::new();
    // A writer that was killed may have left an incomplete line.
    if fs::read(path).is_ok_and(|log| log.last().is_some_and(|&byte| byte != b'\n')) {
        bytes.push(b'\n');
    }
    bytes.extend(traces.iter().flat_map(encode_record));
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    let original_length = file.metadata()?.len();
    let result = file.write_all(&bytes).and_then(|()| file.sync_data());
    if result.is_err() {
        let _ = file.set_len(original_length);
    }
    result
}
