//! The reasons for which a coverage report is unusable.

use std::io;

use thiserror::Error;

use crate::i18n::tr;

/// Each message is a clause that the caller appends to the report's path.
#[derive(Debug, Error)]
pub(super) enum ReportError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Xml(#[from] quick_xml::Error),
    #[error(transparent)]
    Json(serde_json::Error),
    #[error("{}", tr!("this run did not write the file"))]
    NotWritten,
    #[error("{}", tr!("this run wrote no coverage report in the directory"))]
    NoReportInDirectory,
    #[error("{}", tr!("the file exceeds the 256 MiB limit"))]
    TooLarge,
    #[error("{}", tr!("the file is empty"))]
    Empty,
    #[error("{}", tr!("the file is truncated"))]
    Truncated,
    #[error("{}", tr!("the file is not LCOV, Cobertura, coverage.py JSON, Istanbul JSON, a Go profile or JaCoCo XML"))]
    UnknownFormat,
    #[error("{}", tr!("line {line_number} is not a valid coverage record", line_number))]
    InvalidLine { line_number: usize },
    #[error("{}", tr!("it lists no source file"))]
    NoFiles,
    #[error("{}", tr!("none of its paths, such as `{example_path}`, identifies a file in the repository", example_path))]
    NoMatchingFile { example_path: String },
}

impl From<serde_json::Error> for ReportError {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() { Self::Truncated } else { Self::Json(error) }
    }
}
