//! Parses the native result format: one JSON object per trial.

use serde::Deserialize;
use serde_json::{Value, json};

use super::error::TrialError;
use super::{ResultsParseError, ResultsParseResult, Trial, TrialResults, format_case_name};

use crate::util::text::contains_word;

#[derive(Deserialize)]
struct TrialRecord {
    version: Option<Value>,
    case: Value,
    split: Option<String>,
    passed: Option<bool>,
    score: Option<f64>,
    #[serde(default)]
    error: Value,
    cost_usd: Option<f64>,
    tokens: Option<f64>,
    seconds: Option<f64>,
    grading: Option<String>,
}

pub(super) fn parse_json_lines(text: &str) -> ResultsParseResult<TrialResults> {
    let non_empty_lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
    // Files that were joined with `cat` keep their byte order marks.
    let trials = non_empty_lines.map(|(index, line)| {
        parse_trial(line.trim_start_matches('\u{feff}'))
            .map_err(|cause| ResultsParseError::InvalidLine { line_number: index + 1, cause })
    });
    Ok(TrialResults { trials: trials.collect::<ResultsParseResult<_>>()?, ..TrialResults::default() })
}

fn parse_trial(text: &str) -> Result<Trial, TrialError> {
    let TrialRecord { version, case, split, passed, score, error, cost_usd, tokens, seconds, grading } =
        serde_json::from_str(text).map_err(|error| classify_parse_error(text, &error))?;
    let has_error = !error.is_null() && ![json!(false), json!(0), json!(""), json!([]), json!({})].contains(&error);
    if let Some(version) = version.and_then(|version| version.as_u64()).filter(|version| *version > 1) {
        return Err(TrialError::UnsupportedVersion { version });
    }
    if !(case.is_number() || case.as_str().is_some_and(|name| !name.trim().is_empty())) {
        return Err(TrialError::MissingCaseName);
    }
    if passed.is_none() && score.is_none() && !has_error {
        return Err(TrialError::MissingOutcome);
    }
    if [cost_usd, tokens, seconds].into_iter().flatten().any(|amount| amount < 0.0) {
        return Err(TrialError::NegativeUsage);
    }
    // The variance calculation squares the score, and the result must be finite.
    if score.is_some_and(|score| score.abs() > 1e100) {
        return Err(TrialError::ScoreTooLarge);
    }
    Ok(Trial { case: format_case_name(&case), split, passed, score, cost_usd, tokens, seconds, grading, test: None }
        .fail_on_error(has_error))
}

fn classify_parse_error(text: &str, error: &serde_json::Error) -> TrialError {
    if error.is_eof() {
        return TrialError::Truncated;
    }
    if error.is_syntax() && (contains_word(text, "NaN") || contains_word(text, "Infinity")) {
        return TrialError::NonFiniteNumber;
    }
    // The position in serde's message is relative to the record, not to the file.
    let message = error.to_string();
    let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
    TrialError::Malformed { cause: cause.replace("field", "key") }
}
