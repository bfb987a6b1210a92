//! Parses the JSON reports of coverage.py and Istanbul.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::PathFilter;
use crate::verify::coverage::error::ReportError;
use crate::verify::coverage::record::{CoverageReport, FileRecord, ReportedFile};

#[derive(Deserialize)]
struct PythonReport {
    files: BTreeMap<String, PythonFile>,
}

#[derive(Deserialize)]
struct PythonFile {
    executed_lines: Vec<usize>,
    missing_lines: Vec<usize>,
}

#[derive(Deserialize)]
struct IstanbulFile {
    #[serde(rename = "statementMap")]
    statements: HashMap<u32, IstanbulStatement>,
    #[serde(rename = "s")]
    counts: HashMap<u32, Option<f64>>,
}

#[derive(Deserialize)]
struct IstanbulStatement {
    start: IstanbulPosition,
}

#[derive(Deserialize)]
struct IstanbulPosition {
    line: Option<u32>,
    /// 0-based.
    column: Option<u32>,
}

pub(super) fn parse_json_report(text: &str, is_needed: PathFilter<'_>) -> Result<CoverageReport, ReportError> {
    let files = if text.contains("\"statementMap\"") {
        convert_files(serde_json::from_str(text)?, is_needed, convert_istanbul_file)
    } else if text.contains("\"executed_lines\"") {
        convert_files(serde_json::from_str::<PythonReport>(text)?.files, is_needed, convert_python_file)
    } else if serde_json::from_str::<BTreeMap<String, IgnoredAny>>(text).is_ok_and(|object| object.is_empty()) {
        Vec::new()
    } else {
        return Err(ReportError::UnknownFormat);
    };
    Ok(CoverageReport { source_directories: Vec::new(), files })
}

fn convert_files<F>(
    files: BTreeMap<String, F>,
    is_needed: PathFilter<'_>,
    convert_file: fn(F) -> FileRecord,
) -> Vec<ReportedFile> {
    let build_file = |(path, file): (String, F)| {
        let record = if is_needed(&path) { convert_file(file) } else { FileRecord::default() };
        ReportedFile { path, module: None, record }
    };
    files.into_iter().map(build_file).collect()
}

fn convert_python_file(file: PythonFile) -> FileRecord {
    let mut record = FileRecord::default();
    for (lines, is_executed) in [(file.executed_lines, true), (file.missing_lines, false)] {
        for line in lines {
            record.lines.add_item(line, is_executed);
        }
    }
    record
}

fn convert_istanbul_file(file: IstanbulFile) -> FileRecord {
    let mut record = FileRecord::default();
    for (id, IstanbulStatement { start }) in file.statements {
        let Some(line) = start.line else { continue };
        let is_executed = file.counts.get(&id).copied().flatten().is_some_and(|count| count != 0.0);
        record.lines.add_item(line as usize, is_executed);
        if let Some(column) = start.column {
            record.statements.add_item((line as usize, column as usize + 1), is_executed);
        }
    }
    record
}
