//! Parses the profiles of `go test -coverprofile`.

use std::collections::BTreeMap;

use super::{PathFilter, parse_count};
use crate::verify::coverage::error::ReportError;
use crate::verify::coverage::record::{CoverageReport, FileRecord, Position, ReportedFile};

pub(super) fn is_mode_line(line: &str) -> bool {
    matches!(line.trim(), "mode: set" | "mode: count" | "mode: atomic")
}

pub(super) fn parse_go_profile(text: &str, is_needed: PathFilter<'_>) -> Result<CoverageReport, ReportError> {
    let mut records: BTreeMap<&str, FileRecord> = BTreeMap::new();
    for (line_number, line) in (1..).zip(text.lines().map(str::trim)) {
        // Concatenated profiles repeat the mode.
        if line.is_empty() || is_mode_line(line) {
            continue;
        }
        let (path, block, is_executed) = parse_block(line).ok_or(ReportError::InvalidLine { line_number })?;
        let record = records.entry(path).or_default();
        if is_needed(path) {
            record.blocks.add_item(block, is_executed);
        }
    }
    let build_file = |(path, record): (&str, FileRecord)| ReportedFile { path: path.to_owned(), module: None, record };
    Ok(CoverageReport { source_directories: Vec::new(), files: records.into_iter().map(build_file).collect() })
}

/// Parses `PATH:LINE.COLUMN,LINE.COLUMN STATEMENT_COUNT EXECUTION_COUNT`.
fn parse_block(line: &str) -> Option<(&str, (Position, Position), bool)> {
    let (path, rest) = line.rsplit_once(':')?;
    let mut fields = rest.split(' ');
    let (start, end) = fields.next()?.split_once(',')?;
    Some((path, (parse_position(start)?, parse_position(end)?), parse_count(fields.nth(1)?)?))
}

fn parse_position(text: &str) -> Option<Position> {
    let (line, column) = text.split_once('.')?;
    Some((line.parse().ok()?, column.parse().ok()?))
}
