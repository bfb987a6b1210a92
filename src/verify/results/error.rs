//! The reasons for which a result file is unusable.

use std::io;

use miette::Diagnostic;
use thiserror::Error;

use crate::i18n::tr;

#[derive(Debug, Error, Diagnostic)]
#[error("{}", tr!("{path} cannot be used as results: {cause}", path, cause))]
#[diagnostic(help("{}", tr!("Provide the results of a complete run: JSON Lines, JUnit XML, promptfoo JSON or an inspect log.")))]
pub struct ResultsError {
    pub path: String,
    pub cause: ResultsParseError,
}

/// Each message is a clause that the caller appends to the file's path.
#[derive(Debug, Error)]
pub enum ResultsParseError {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Xml(#[from] quick_xml::Error),
    #[error(transparent)]
    Json(JsonError),
    #[error("{}", tr!("this run did not write the file"))]
    NotWritten,
    #[error("{}", tr!("a symlink resolves to a path outside the repository"))]
    OutsideRepository,
    #[error("{}", tr!("the file exceeds the 256 MiB limit"))]
    TooLarge,
    #[error("{}", tr!("the file is empty"))]
    Empty,
    #[error("{}", tr!("the file contains no executed case"))]
    NoTrials,
    #[error("{}", tr!("expected one JSON object per line, but the file is a JSON array"))]
    JsonArray,
    #[error("{}", tr!("line {line_number} {cause}", line_number, cause))]
    InvalidLine { line_number: usize, cause: TrialError },
    #[error("{}", tr!("the file is not JUnit XML"))]
    NotJunit,
    #[error("{}", tr!("the file is truncated"))]
    TruncatedXml,
    #[error("{}", tr!("the file is not promptfoo JSON: {cause}", cause))]
    NotPromptfoo { cause: JsonError },
    #[error("{}", tr!("the run stopped before all cases finished"))]
    IncompleteRun,
    #[error("{}", tr!("the score of `{case}` is missing or is not a number", case))]
    InvalidScore { case: String },
    #[error("{}", tr!("the archive is truncated or corrupt: {cause}", cause))]
    CorruptArchive { cause: zip::result::ZipError },
    #[error("{}", tr!("the archive has no {name}, so it is not a finished inspect log", name))]
    MissingArchiveMember { name: &'static str },
    #[error("{}", tr!("the file is not an inspect log: {cause}", cause))]
    NotInspectLog { cause: JsonError },
    #[error("{}", tr!("the run's status is {status}", status))]
    UnsuccessfulRun { status: String },
    #[error("{}", tr!("the log contains only {actual_count} of the run's {expected_count} samples", actual_count, expected_count))]
    MissingSamples { actual_count: usize, expected_count: usize },
}

#[derive(Debug, Error)]
pub enum JsonError {
    #[error("{}", tr!("the JSON is truncated at line {line_number}", line_number))]
    Truncated { line_number: usize },
    #[error(transparent)]
    Invalid(serde_json::Error),
}

impl From<serde_json::Error> for JsonError {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() { Self::Truncated { line_number: error.line() } } else { Self::Invalid(error) }
    }
}

/// An invalid JSON Lines record. Each message follows "line N".
#[derive(Debug, Error)]
pub enum TrialError {
    #[error("{}", tr!("is truncated"))]
    Truncated,
    #[error("{}", tr!("contains NaN or Infinity"))]
    NonFiniteNumber,
    #[error("{}", tr!("is not a result: {cause}", cause))]
    Malformed { cause: String },
    #[error("{}", tr!("has format version {version}, but only version 1 is supported", version))]
    UnsupportedVersion { version: u64 },
    #[error("{}", tr!("has no name in `case`"))]
    MissingCaseName,
    #[error("{}", tr!("has neither `passed` nor `score`"))]
    MissingOutcome,
    #[error("{}", tr!("has a negative `cost_usd`, `tokens` or `seconds`"))]
    NegativeUsage,
    #[error("{}", tr!("has a `score` that is too large to compare"))]
    ScoreTooLarge,
}
