//! Detects the format of a coverage report from its content, and parses it.

mod go;
mod json;
mod lcov;
mod xml;

use super::error::ReportError;
use super::record::CoverageReport;

/// Selects the reported paths whose data is needed. A parser may leave the records of other files empty.
pub(super) type PathFilter<'a> = &'a dyn Fn(&str) -> bool;

pub(super) fn parse_report(text: &str, is_needed: PathFilter<'_>) -> Result<CoverageReport, ReportError> {
    match text.trim_start() {
        "" => Err(ReportError::Empty),
        start if start.starts_with('<') => xml::parse_xml_report(text, is_needed),
        start if start.starts_with('{') => json::parse_json_report(text, is_needed),
        start if go::is_mode_line(start.lines().next().unwrap_or_default()) => go::parse_go_profile(text, is_needed),
        _ if lcov::is_lcov(text) => lcov::parse_lcov(text, is_needed),
        _ => Err(ReportError::UnknownFormat),
    }
}

/// Parses an execution count, and returns whether the code ran. Some tools write fractions, or overflow to negative.
fn parse_count(text: &str) -> Option<bool> {
    text.trim().parse::<f64>().ok().filter(|count| count.is_finite()).map(|count| count != 0.0)
}
