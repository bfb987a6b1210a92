//! Parses the logs of the UK AI Security Institute's inspect: `.json`, and `.eval`, a zip archive of JSON files.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Cursor;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use zip::ZipArchive;

use super::{
    PASS_THRESHOLD, ResultsParseError, ResultsParseResult, Trial, TrialResults, format_case_name, get_metadata_split,
    hash_grading_criteria, read_limited_bytes,
};

use crate::util::text;

#[derive(Deserialize)]
struct InspectLog {
    status: String,
    #[serde(default)]
    invalidated: bool,
    eval: InspectTask,
    results: Option<InspectTotals>,
    samples: Option<Vec<InspectSample>>,
}

#[derive(Deserialize)]
struct InspectTask {
    task: String,
}

#[derive(Deserialize)]
struct InspectTotals {
    total_samples: usize,
}

#[derive(Deserialize)]
struct InspectSample {
    id: Value,
    epoch: u64,
    #[serde(default)]
    metadata: Value,
    #[serde(default)]
    target: Value,
    scores: Option<BTreeMap<String, InspectScore>>,
    error: Option<IgnoredAny>,
    #[serde(default)]
    model_usage: BTreeMap<String, Value>,
    total_time: Option<f64>,
}

#[derive(Deserialize)]
struct InspectScore {
    #[serde(default)]
    value: Value,
}

pub(super) fn parse_inspect_log(text: &str) -> ResultsParseResult<TrialResults> {
    convert_log(deserialize_json(text)?)
}

pub(super) fn read_archive(bytes: &[u8]) -> ResultsParseResult<TrialResults> {
    let mut archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|cause| ResultsParseError::CorruptArchive { cause })?;
    let mut read_member = |name: &'static str| -> ResultsParseResult<String> {
        let file = archive.by_name(name).map_err(|_| ResultsParseError::MissingArchiveMember { name })?;
        let size = file.size();
        Ok(replace_non_finite_numbers(&text::decode_lossless(&read_limited_bytes(file, size)?)).into_owned())
    };
    let header: InspectLog = deserialize_json(&read_member("header.json")?)?;
    convert_log(InspectLog { samples: Some(deserialize_json(&read_member("summaries.json")?)?), ..header })
}

fn deserialize_json<T: DeserializeOwned>(text: &str) -> ResultsParseResult<T> {
    serde_json::from_str(text).map_err(|error| ResultsParseError::NotInspectLog { cause: error.into() })
}

fn convert_log(log: InspectLog) -> ResultsParseResult<TrialResults> {
    if log.status != "success" || log.invalidated {
        let status = if log.invalidated { "invalidated".to_owned() } else { log.status };
        return Err(ResultsParseError::UnsuccessfulRun { status });
    }
    // A retried sample is logged again, and the last entry replaces the earlier ones.
    let samples = log.samples.unwrap_or_default().into_iter();
    let samples: BTreeMap<_, _> =
        samples.map(|sample| ((format_case_name(&sample.id), sample.epoch), sample)).collect();
    let expected_count = log.results.map_or(0, |totals| totals.total_samples);
    if samples.len() < expected_count {
        return Err(ResultsParseError::MissingSamples { actual_count: samples.len(), expected_count });
    }
    let convert_sample = |((id, _), sample): ((String, u64), InspectSample)| {
        let case = format!("{}/{id}", log.eval.task);
        let values = sample.scores.iter().flatten().flat_map(|(_, score)| match &score.value {
            Value::Array(values) => values.iter().collect(),
            Value::Object(values) => values.values().collect(),
            value => vec![value],
        });
        let scores = values.map(parse_score).collect::<Option<Vec<f64>>>().unwrap_or_default();
        if scores.is_empty() && sample.error.is_none() {
            return Err(ResultsParseError::InvalidScore { case });
        }
        let sum_usage = |key: &str| {
            sample.model_usage.values().filter_map(|usage| usage[key].as_f64()).reduce(|sum, amount| sum + amount)
        };
        let trial = Trial {
            case,
            split: get_metadata_split(&sample.metadata),
            passed: Some(scores.iter().all(|score| *score > PASS_THRESHOLD)),
            score: Some(scores.iter().sum::<f64>() / scores.len() as f64),
            grading: hash_grading_criteria(&sample.target),
            cost_usd: sum_usage("total_cost"),
            tokens: sum_usage("total_tokens"),
            seconds: sample.total_time,
            test: None,
        };
        Ok(trial.fail_on_error(sample.error.is_some()))
    };
    Ok(TrialResults {
        trials: samples.into_iter().map(convert_sample).collect::<ResultsParseResult<_>>()?,
        ..TrialResults::default()
    })
}

/// Converts a score `value` to a number in the same way as inspect's metrics.
fn parse_score(value: &Value) -> Option<f64> {
    let Some(word) = value.as_str() else { return value.as_f64().or(value.as_bool().map(f64::from)) };
    match word.to_lowercase().as_str() {
        "c" | "yes" | "true" => Some(1.0),
        "p" => Some(0.5),
        "i" | "n" | "no" | "false" => Some(0.0),
        word => word.parse().ok().filter(|number: &f64| number.is_finite()),
    }
}

/// Replaces unquoted `NaN` and `Infinity` with `null`. Python writes them for metrics, although they are not valid JSON.
pub(super) fn replace_non_finite_numbers(json: &str) -> Cow<'_, str> {
    if !json.contains("NaN") && !json.contains("Infinity") {
        return Cow::Borrowed(json);
    }
    let mut valid_json = String::with_capacity(json.len());
    let mut in_string = false;
    for piece in json.split_inclusive('"') {
        if in_string {
            valid_json.push_str(piece);
        } else {
            valid_json.push_str(&piece.replace("-Infinity", "null").replace("Infinity", "null").replace("NaN", "null"));
        }
        in_string ^= piece.bytes().rev().skip(1).take_while(|byte| *byte == b'\\').count() % 2 == 0;
    }
    Cow::Owned(valid_json)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn non_finite_numbers_are_replaced_only_outside_strings() {
        assert_eq!(replace_non_finite_numbers(r#"["\"NaN\\", NaN, -Infinity]"#), r#"["\"NaN\\", null, null]"#);
    }
}
