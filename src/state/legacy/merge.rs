//! Combines a migrated file with the one that an earlier release wrote afterwards.
//!
//! Each merge is idempotent, because a process can be killed before it removes the legacy file.

use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::LegacyKind;
use crate::state::{StoredRecord, Trace, VERSION, decode_record, encode_record};

pub(super) struct MergedTraces {
    pub bytes: Vec<u8>,
    /// The id in `bytes` of each legacy trace, by its legacy id.
    pub ids: BTreeMap<u64, u64>,
}

/// Returns `None` if files of this `kind` are not merged, or if either file is corrupt or has another format version.
pub(super) fn merge_files(kind: LegacyKind, current_bytes: &[u8], legacy_bytes: &[u8]) -> Option<Vec<u8>> {
    match kind {
        LegacyKind::TraceLog => Some(merge_traces(current_bytes, legacy_bytes).bytes),
        LegacyKind::EventLog => Some(append_missing_lines(current_bytes, split_lines(legacy_bytes))),
        LegacyKind::Runs => merge_field(current_bytes, legacy_bytes, "runs", merge_runs),
        LegacyKind::Collection(field) => merge_field(current_bytes, legacy_bytes, field, merge_collection),
        LegacyKind::TraceOutput | LegacyKind::Checkpoint | LegacyKind::Replaceable => None,
    }
}

fn split_lines(bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    bytes.split(|&byte| byte == b'\n').filter(|line| !line.trim_ascii().is_empty())
}

fn append_missing_lines<'a>(bytes: &[u8], lines: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    let existing_lines: HashSet<&[u8]> = split_lines(bytes).collect();
    let mut merged_bytes = bytes.to_vec();
    if merged_bytes.last().is_some_and(|&byte| byte != b'\n') {
        merged_bytes.push(b'\n');
    }
    for line in lines {
        if !existing_lines.contains(line) {
            merged_bytes.extend(line);
            merged_bytes.push(b'\n');
        }
    }
    merged_bytes
}

fn parse_trace(line: &[u8]) -> Option<Trace> {
    decode_record(line, "").ok().and_then(StoredRecord::into_option)
}

/// Appends the legacy traces with new ids. A line that is not a valid trace is appended unchanged.
pub(super) fn merge_traces(current_bytes: &[u8], legacy_bytes: &[u8]) -> MergedTraces {
    let current_traces: Vec<Trace> = split_lines(current_bytes).filter_map(parse_trace).collect();
    let mut last_id = current_traces.iter().map(|trace| trace.id).max().unwrap_or(0);
    let mut ids = BTreeMap::new();
    let mut added_lines: Vec<Vec<u8>> = Vec::new();
    for line in split_lines(legacy_bytes) {
        let Some(mut trace) = parse_trace(line) else {
            added_lines.push(line.to_vec());
            continue;
        };
        let is_same =
            |other: &&Trace| other.created_at == trace.created_at && other.entry.summary == trace.entry.summary;
        if let Some(merged_trace) = current_traces.iter().find(is_same) {
            ids.insert(trace.id, merged_trace.id);
            continue;
        }
        last_id += 1;
        ids.insert(trace.id, last_id);
        trace.id = last_id;
        trace.entry.answers = trace.entry.answers.and_then(|question_id| ids.get(&question_id).copied());
        added_lines.push(encode_record(&trace).trim_ascii_end().to_vec());
    }
    MergedTraces { bytes: append_missing_lines(current_bytes, added_lines.iter().map(Vec::as_slice)), ids }
}

/// Parses a record without interpreting its fields. Returns `None` unless it has the supported format version.
pub(super) fn parse_untyped_record(bytes: &[u8]) -> Option<Value> {
    serde_json::from_slice::<Value>(bytes).ok().filter(|record| record["version"] == VERSION)
}

fn merge_field(
    current_bytes: &[u8],
    legacy_bytes: &[u8],
    field: &str,
    merge_values: fn(&mut Value, &Value) -> Option<()>,
) -> Option<Vec<u8>> {
    let mut record = parse_untyped_record(current_bytes)?;
    merge_values(record.get_mut(field)?, parse_untyped_record(legacy_bytes)?.get(field)?)?;
    Some(format!("{record}\n").into_bytes())
}

fn merge_collection(current: &mut Value, legacy: &Value) -> Option<()> {
    match (current, legacy) {
        (Value::Array(items), Value::Array(legacy_items)) => {
            for item in legacy_items {
                if !items.contains(item) {
                    items.push(item.clone());
                }
            }
        }
        (Value::Object(entries), Value::Object(legacy_entries)) => entries.extend(legacy_entries.clone()),
        _ => return None,
    }
    Some(())
}

/// Appends the legacy runs with new numbers. A run is identified by the time at which it was opened.
fn merge_runs(current: &mut Value, legacy: &Value) -> Option<()> {
    let runs = current.as_array_mut()?;
    for legacy_run in legacy.as_array()? {
        let mut run = legacy_run.clone();
        if let Some(merged_run) = runs.iter_mut().find(|other| other["opened"] == legacy_run["opened"]) {
            *run.get_mut("number")? = merged_run["number"].clone();
            if run["checkpoint"]["revision"].as_u64() >= merged_run["checkpoint"]["revision"].as_u64() {
                *merged_run = run;
            }
        } else {
            let last_number = runs.iter().filter_map(|other| other["number"].as_u64()).max().unwrap_or(0);
            *run.get_mut("number")? = Value::from(last_number + 1);
            runs.push(run);
        }
    }
    Some(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Also asserts that a repeated merge changes nothing.
    fn merge_twice(kind: LegacyKind, current: &str, legacy: &str) -> Vec<u8> {
        let merged_bytes = merge_files(kind, current.as_bytes(), legacy.as_bytes()).unwrap();
        assert_eq!(merge_files(kind, &merged_bytes, legacy.as_bytes()).unwrap(), merged_bytes);
        merged_bytes
    }

    fn format_trace(id: u64, summary: &str, answers: Option<u64>) -> String {
        let trace = json!({
            "version": 1, "id": id, "at": "2027-01-08T11:55:09Z", "kind": "note", "summary": summary,
            "contracts": [], "answers": answers, "tool_calls": 0, "tokens": 0,
        });
        format!("{trace}\n")
    }

    #[test]
    fn legacy_traces_are_renumbered_with_their_references() {
        let legacy = format_trace(1, "question", None) + "{\"trunc\n" + &format_trace(2, "answer", Some(1));
        let merged_bytes = merge_twice(LegacyKind::TraceLog, &format_trace(1, "first", None), &legacy);
        let traces: Vec<_> = split_lines(&merged_bytes)
            .map(|line| parse_trace(line).map(|trace| (trace.id, trace.entry.answers)))
            .collect();
        assert_eq!(traces, [Some((1, None)), Some((2, None)), None, Some((3, Some(2)))]);
    }

    #[test]
    fn legacy_runs_are_appended_with_new_numbers() {
        let format_runs =
            |opened: &str| json!({ "version": 1, "runs": [{ "number": 1, "opened": opened }] }).to_string();
        let merged_bytes = merge_twice(LegacyKind::Runs, &format_runs("a"), &format_runs("b"));
        let expected = json!([{ "number": 1, "opened": "a" }, { "number": 2, "opened": "b" }]);
        assert_eq!(parse_untyped_record(&merged_bytes).unwrap()["runs"], expected);
    }

    #[test]
    fn collections_and_logs_keep_the_entries_of_both_files() {
        let kind = LegacyKind::Collection("files");
        let merged_bytes = merge_twice(kind, r#"{"version":1,"files":{"a":1}}"#, r#"{"version":1,"files":{"b":2}}"#);
        assert_eq!(parse_untyped_record(&merged_bytes).unwrap()["files"], json!({ "a": 1, "b": 2 }));
        assert_eq!(merge_twice(LegacyKind::EventLog, "a\nb", "c\n"), b"a\nb\nc\n");
    }

    #[test]
    fn corrupt_and_newer_records_are_not_merged() {
        for legacy in [r#"{"version":1,"fi"#, r#"{"version":2,"files":[]}"#, r#"{"version":1,"files":3}"#, "[]"] {
            let current_bytes = br#"{"version":1,"files":[]}"#;
            assert_eq!(merge_files(LegacyKind::Collection("files"), current_bytes, legacy.as_bytes()), None);
        }
    }
}
