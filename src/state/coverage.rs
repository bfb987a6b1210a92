//! The changed statements that a run did not execute.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CoverageResult {
    /// The report `path` is missing or invalid. `cause` is masked.
    Unusable { path: String, cause: String },
    /// One entry for each file with changed executable statements.
    Files(Vec<FileCoverage>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FileCoverage {
    pub path: String,
    pub status: FileReportStatus,
    /// The changed lines whose statements all ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub executed: Vec<LineRange>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncovered: Vec<UncoveredCode>,
    /// The changed lines for which the report has no data, although the change adds no exclusion.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unlisted: Vec<LineRange>,
}

/// What a coverage report contains about a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FileReportStatus {
    Listed,
    /// The report has other files in this language, but not this one.
    Omitted,
    /// The report has no file in this language.
    OtherLanguage,
    /// A path in the report matches this file and another one.
    AmbiguousPath,
    /// The report has lines past the end of the file.
    OtherVersion,
}

/// Changed lines of one function that did not run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UncoveredCode {
    /// The masked name, or `None` outside a named function.
    pub function: Option<String>,
    /// Whether an exclusion that the change adds keeps the lines from being measured.
    pub is_excluded: bool,
    pub lines: Vec<LineRange>,
}

/// The first and the last of consecutive 1-based lines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineRange(pub usize, pub usize);

impl LineRange {
    pub fn group_lines(lines: &BTreeSet<usize>) -> Vec<Self> {
        let mut ranges: Vec<Self> = Vec::new();
        for &line in lines {
            match ranges.last_mut() {
                Some(Self(_, last)) if *last + 1 == line => *last = line,
                _ => ranges.push(Self(line, line)),
            }
        }
        ranges
    }

    pub fn list_lines(ranges: &[Self]) -> impl Iterator<Item = usize> {
        ranges.iter().flat_map(|&Self(first, last)| first..=last)
    }
}

impl CoverageResult {
    pub fn get_files(&self) -> &[FileCoverage] {
        match self {
            Self::Unusable { .. } => &[],
            Self::Files(files) => files,
        }
    }

    /// Whether `line` of the file `path` has a changed statement that counts as not executed.
    pub fn is_line_uncovered(&self, path: &str, line: usize) -> bool {
        let files = self.get_files().iter().filter(|file| file.path == path);
        let mut ranges = files.flat_map(|file| &file.uncovered).flat_map(|code| &code.lines);
        ranges.any(|&LineRange(first, last)| (first..=last).contains(&line))
    }
}
