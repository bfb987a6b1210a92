//! Finds JSON documents in a linter's output, and converts those of SARIF, ESLint and cargo to diagnostics.

use std::collections::HashSet;

use serde::de::IgnoredAny;
use serde_json::Value;

use super::sarif::parse_sarif_log;
use super::sarif_log::get_array_items;
use super::{DiagnosticsError, ReportedDiagnostic, parse_severity};
use crate::state::{DiagnosticKind, LintDiagnostic};
use crate::util::json::parse_lossy;

/// Invalid JSON that has one of these keys near its start is a corrupt report, not other output.
const REPORT_KEYS: [&str; 5] = [r#""$schema""#, r#""runs""#, r#""version""#, r#""filePath""#, r#""reason""#];
const MAX_REPORT_KEY_OFFSET: usize = 40;

/// Parses the JSON array or object at the start of `text`. Returns it with its length in bytes.
pub(super) fn parse_leading_json(text: &str) -> Result<Option<(Value, usize)>, DiagnosticsError> {
    if !text.starts_with(['{', '[']) {
        return Ok(None);
    }
    let mut stream = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    if let Some(Err(error)) = stream.next() {
        let start = &text[..text.floor_char_boundary(MAX_REPORT_KEY_OFFSET)];
        let first_key =
            start.trim_start_matches(|character: char| "{[".contains(character) || character.is_whitespace());
        let is_report = REPORT_KEYS.iter().any(|key| first_key.starts_with(key));
        return if is_report { Err(DiagnosticsError::InvalidJson { error }) } else { Ok(None) };
    }
    let length = stream.byte_offset();
    // A prefix such as `[0] ` is text.
    if !text[..length].contains('"') {
        return Ok(None);
    }
    let document = parse_lossy(&text.as_bytes()[..length]).map_err(|error| DiagnosticsError::InvalidJson { error })?;
    Ok(Some((document, length)))
}

#[derive(Default)]
pub(super) struct JsonParser {
    /// cargo repeats a diagnostic for each target that compiles its file.
    cargo_diagnostics: HashSet<LintDiagnostic>,
}

impl JsonParser {
    /// Returns `None` if the format of `document` is not supported.
    pub(super) fn parse_document(
        &mut self,
        document: &Value,
    ) -> Result<Option<Vec<ReportedDiagnostic>>, DiagnosticsError> {
        if document.get("runs").is_some() {
            return parse_sarif_log(document).map(Some);
        }
        if document["reason"].is_string() {
            return Ok(Some(self.parse_cargo_record(document).into_iter().collect()));
        }
        // ESLint's `json-with-metadata` format wraps the list of files.
        let files = get_array_items(document.get("results").unwrap_or(document));
        let is_eslint = !files.is_empty() && files.iter().all(|file| file["messages"].is_array());
        Ok(is_eslint.then(|| files.iter().flat_map(parse_eslint_file).collect()))
    }

    fn parse_cargo_record(&mut self, record: &Value) -> Option<ReportedDiagnostic> {
        if record["reason"] == "build-finished" && record["success"] == false {
            let notice = LintDiagnostic {
                kind: DiagnosticKind::IncompleteRun,
                message: record.to_string(),
                ..Default::default()
            };
            return Some(notice.into());
        }
        let message = &record["message"];
        let kind = parse_severity(message["level"].as_str()?)?;
        let code = get_string(&message["code"]["code"]);
        let primary_span = get_array_items(&message["spans"]).iter().find(|span| span["is_primary"] == true);
        // A summary such as "2 warnings emitted" has neither.
        if primary_span.is_none() && code.is_none() {
            return None;
        }
        let mut span = primary_span.unwrap_or(&Value::Null);
        let is_external = |name: &str| name.starts_with('<') || std::path::Path::new(name).has_root();
        while span["file_name"].as_str().is_some_and(is_external) && span["expansion"]["span"].is_object() {
            span = &span["expansion"]["span"];
        }
        let diagnostic = LintDiagnostic {
            kind,
            path: get_string(&span["file_name"]),
            line: get_position(&span["line_start"]),
            column: get_position(&span["column_start"]),
            end_line: get_position(&span["line_end"]),
            end_column: get_position(&span["column_end"]),
            code,
            message: get_string(&message["message"])?,
        };
        // Paths are relative to the workspace root, which is the package's directory or one of its ancestors.
        let directory = record["manifest_path"].as_str().and_then(|path| path.strip_suffix("Cargo.toml"));
        let is_first_occurrence = self.cargo_diagnostics.insert(diagnostic.clone());
        is_first_occurrence.then(|| ReportedDiagnostic { directory: directory.map(str::to_owned), ..diagnostic.into() })
    }
}

fn parse_eslint_file(file: &Value) -> impl Iterator<Item = ReportedDiagnostic> {
    get_array_items(&file["messages"]).iter().map(|message| {
        ReportedDiagnostic::from(LintDiagnostic {
            kind: if message["severity"] == 1 { DiagnosticKind::Warning } else { DiagnosticKind::Error },
            path: get_string(&file["filePath"]),
            line: get_position(&message["line"]),
            column: get_position(&message["column"]),
            end_line: get_position(&message["endLine"]),
            end_column: get_position(&message["endColumn"]),
            code: get_string(&message["ruleId"]),
            message: get_string(&message["message"]).unwrap_or_default(),
        })
    })
}

pub(super) fn get_string(value: &Value) -> Option<String> {
    value.as_str().map(str::to_owned)
}

/// Returns `value` if it is a 1-based line or column.
pub(super) fn get_position(value: &Value) -> Option<usize> {
    usize::try_from(value.as_u64()?).ok().filter(|position| *position > 0)
}
