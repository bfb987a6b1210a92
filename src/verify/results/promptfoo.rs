//! Parses the output of `promptfoo eval -o FILE.json`.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{
    ResultsParseError, ResultsParseResult, Trial, TrialResults, format_case_name, get_metadata_split,
    hash_grading_criteria,
};

use crate::redact::Redacted;
use crate::util::text::compute_digest;

/// `failureReason` of a row whose provider or grader returned an error.
const ERROR_FAILURE_REASON: u8 = 2;
const MAX_NAME_LENGTH: usize = 80;

#[derive(Deserialize)]
struct PromptfooOutput {
    results: PromptfooSummary,
    #[serde(default)]
    config: Value,
}

#[derive(Deserialize)]
struct PromptfooSummary {
    results: Vec<PromptfooRow>,
    /// One entry per combination of provider and prompt.
    #[serde(default)]
    prompts: Vec<IgnoredAny>,
    #[serde(default)]
    stats: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PromptfooRow {
    success: bool,
    score: Option<f64>,
    failure_reason: Option<u8>,
    error: Option<String>,
    #[serde(default)]
    test_case: PromptfooTestCase,
    #[serde(default)]
    provider: Value,
    #[serde(default)]
    prompt_idx: usize,
    cost: Option<f64>,
    latency_ms: Option<f64>,
    #[serde(default)]
    token_usage: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PromptfooTestCase {
    description: Option<String>,
    vars: BTreeMap<String, Value>,
    assert: Value,
    metadata: Value,
}

impl PromptfooRow {
    fn get_provider_name(&self) -> &str {
        let get_non_empty = |key: &str| self.provider[key].as_str().filter(|name| !name.is_empty());
        get_non_empty("label").or_else(|| get_non_empty("id")).unwrap_or_default()
    }

    /// Formats the variables or assertions that identify the test. Its index changes when tests are reordered.
    fn format_inputs(&self) -> String {
        let vars = self.test_case.vars.iter().map(|(name, value)| format!("{name}={}", format_case_name(value)));
        let inputs =
            vars.reduce(|joined, var| joined + ", " + &var).unwrap_or_else(|| self.test_case.assert.to_string());
        let masked = Redacted::known_formats_only(&inputs);
        match masked.clone().join_lines().truncate(MAX_NAME_LENGTH) {
            truncated if truncated == masked => inputs,
            truncated => format!("{truncated} #{}", &compute_digest([&inputs])[..8]),
        }
    }
}

pub(super) fn parse_promptfoo_output(text: &str) -> ResultsParseResult<TrialResults> {
    let PromptfooOutput { results: PromptfooSummary { results: rows, prompts, stats }, config } =
        serde_json::from_str(text).map_err(|error| ResultsParseError::NotPromptfoo { cause: error.into() })?;
    let expected_row_count = config["tests"].as_array().map_or(0, Vec::len) * prompts.len();
    let has_timed_out = |row: &PromptfooRow| {
        row.error.as_ref().is_some_and(|message| message.starts_with("Evaluation exceeded max duration"))
    };
    if rows.iter().any(has_timed_out) || rows.len() < expected_row_count && stats["durationMs"].is_null() {
        return Err(ResultsParseError::IncompleteRun);
    }

    let mut inputs_by_description: HashMap<&str, HashSet<String>> = HashMap::new();
    let mut prompts_by_provider: HashMap<&str, Vec<usize>> = HashMap::new();
    for row in &rows {
        inputs_by_description
            .entry(row.test_case.description.as_deref().unwrap_or_default())
            .or_default()
            .insert(row.format_inputs());
        let prompt_indexes = prompts_by_provider.entry(row.get_provider_name()).or_default();
        if let Err(index) = prompt_indexes.binary_search(&row.prompt_idx) {
            prompt_indexes.insert(index, row.prompt_idx);
        }
    }
    let convert_row = |row: &PromptfooRow| {
        let mut case = match row.test_case.description.as_deref().unwrap_or_default() {
            "" => row.format_inputs(),
            description if inputs_by_description[description].len() == 1 => description.to_owned(),
            description => format!("{description} ({})", row.format_inputs()),
        };
        // A sole provider or prompt is omitted from the name, so that cases still pair when it is what changed.
        let prompt_indexes = &prompts_by_provider[row.get_provider_name()];
        if prompts_by_provider.len() > 1 {
            case.push_str(&format!(" [{}]", row.get_provider_name()));
        }
        if prompt_indexes.len() > 1 {
            let prompt_number = prompt_indexes.partition_point(|index| *index <= row.prompt_idx);
            case.push_str(&format!(" [prompt {prompt_number}]"));
        }
        let has_error = row.failure_reason == Some(ERROR_FAILURE_REASON);
        // JavaScript writes NaN as null.
        if row.score.is_none() && !has_error {
            return Err(ResultsParseError::InvalidScore { case });
        }
        let trial = Trial {
            case,
            split: get_metadata_split(&row.test_case.metadata),
            grading: hash_grading_criteria(&row.test_case.assert),
            passed: Some(row.success),
            score: row.score,
            cost_usd: row.cost,
            tokens: row.token_usage["total"].as_f64(),
            seconds: row.latency_ms.map(|time| time / 1000.0),
            test: None,
        };
        Ok(trial.fail_on_error(has_error))
    };
    Ok(TrialResults {
        trials: rows.iter().map(convert_row).collect::<ResultsParseResult<_>>()?,
        ..TrialResults::default()
    })
}
