//! Parses LCOV tracefiles.

use std::collections::HashMap;

use super::{PathFilter, parse_count};
use crate::verify::coverage::error::ReportError;
use crate::verify::coverage::record::{CoverageReport, ReportedFile};

pub(super) fn is_lcov(text: &str) -> bool {
    let first_record = text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    first_record.is_some_and(|line| line.starts_with("TN:") || line.starts_with("SF:"))
}

/// A record whose `end_of_record` has not been read yet.
#[derive(Default)]
struct OpenRecord<'a> {
    file: ReportedFile,
    is_needed: bool,
    /// The first lines of the functions with each name or index.
    function_lines: HashMap<&'a str, Vec<usize>>,
    function_counts: Vec<(&'a str, bool)>,
}

pub(super) fn parse_lcov(text: &str, is_needed: PathFilter<'_>) -> Result<CoverageReport, ReportError> {
    let mut report = CoverageReport::default();
    let mut open_record: Option<OpenRecord<'_>> = None;
    for (line_number, line) in (1..).zip(text.lines().map(str::trim)) {
        match (line.split_once(':'), &mut open_record) {
            (Some(("SF", _)), Some(_)) => return Err(ReportError::Truncated),
            (Some(("SF", path)), None) => {
                let file = ReportedFile { path: path.to_owned(), ..ReportedFile::default() };
                open_record = Some(OpenRecord { file, is_needed: is_needed(path), ..OpenRecord::default() });
            }
            (Some((key, value)), Some(record)) if record.is_needed => {
                record.add_entry(key, value).ok_or(ReportError::InvalidLine { line_number })?;
            }
            (Some(("DA", _)), None) => return Err(ReportError::InvalidLine { line_number }),
            (None, _) if line == "end_of_record" => report.files.extend(open_record.take().map(OpenRecord::into_file)),
            _ => {}
        }
    }
    if open_record.is_some() { Err(ReportError::Truncated) } else { Ok(report) }
}

impl<'a> OpenRecord<'a> {
    /// Returns `None` if `value` is invalid for `key`.
    fn add_entry(&mut self, key: &str, value: &'a str) -> Option<()> {
        let mut fields = value.split(',');
        match key {
            "DA" => self.file.record.lines.add_item(fields.next()?.parse().ok()?, parse_count(fields.next()?)?),
            // `FN:FIRST_LINE,NAME` or `FN:FIRST_LINE,LAST_LINE,NAME`. A name may contain commas.
            "FN" => {
                let (line, rest) = value.split_once(',')?;
                let with_last_line = rest.split_once(',').filter(|(last_line, _)| last_line.parse::<usize>().is_ok());
                let name = with_last_line.map_or(rest, |(_, name)| name);
                self.function_lines.entry(name).or_default().extend(line.parse::<usize>().ok());
            }
            "FNDA" => {
                let (count, name) = value.split_once(',')?;
                self.function_counts.extend(parse_count(count).map(|is_executed| (name, is_executed)));
            }
            "FNL" => self.function_lines.entry(fields.next()?).or_default().push(fields.next()?.parse().ok()?),
            "FNA" => self.function_counts.push((fields.next()?, parse_count(fields.next()?)?)),
            _ => {}
        }
        Some(())
    }

    fn into_file(mut self) -> ReportedFile {
        for (name, is_executed) in self.function_counts {
            // The count of a name that several functions share cannot be attributed.
            if let Some(&[line]) = self.function_lines.get(name).map(Vec::as_slice) {
                self.file.record.functions.add_item(line, is_executed);
            }
        }
        self.file
    }
}
