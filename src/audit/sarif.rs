//! Extracts the failures from a SARIF log.

use serde_json::Value;
use thiserror::Error;

use crate::i18n::tr;
use crate::util::text::collapse_whitespace;
use crate::verify::diagnostics::sarif_log::{
    SarifRuleIndex, get_array_items, is_open_problem, list_execution_failures,
};

const SARIF_LEVELS: [&str; 4] = ["error", "warning", "note", "none"];

#[derive(Debug, Error)]
pub enum SarifError {
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    #[error("{}", tr!("the level {level} is not one of {}", level, SARIF_LEVELS.join(", ")))]
    UnknownLevel { level: String },
    #[error("{}", tr!("it has no runs, or a run has no `results` array"))]
    MissingResults,
}

#[derive(Default)]
pub(super) struct SarifSummary {
    pub tool_names: Vec<String>,
    /// One line for each result of level `error`, and the errors of each tool that did not finish.
    pub failures: Vec<String>,
}

pub(super) fn parse_sarif_log(text: &str) -> Result<SarifSummary, SarifError> {
    let log: Value = serde_json::from_str(text)?;
    let runs = get_array_items(&log["runs"]);
    validate_runs(runs)?;
    let mut summary = SarifSummary::default();
    for run in runs {
        summary.tool_names.push(run["tool"]["driver"]["name"].as_str().unwrap_or("a SARIF tool").to_owned());
        summary.failures.extend(list_execution_failures(run));
        let rule_index = SarifRuleIndex::from_run(run);
        let failed_results = get_array_items(&run["results"]).iter().filter(|result| is_failure(result, &rule_index));
        summary.failures.extend(failed_results.map(format_result));
    }
    summary.tool_names.dedup();
    Ok(summary)
}

fn validate_runs(runs: &[Value]) -> Result<(), SarifError> {
    for result in runs.iter().flat_map(|run| get_array_items(&run["results"])) {
        let level = &result["level"];
        if !level.is_null() && !SARIF_LEVELS.iter().any(|valid_level| level == valid_level) {
            return Err(SarifError::UnknownLevel { level: level.to_string() });
        }
    }
    if runs.is_empty() || runs.iter().any(|run| !run["results"].is_array()) {
        return Err(SarifError::MissingResults);
    }
    Ok(())
}

fn is_failure<'a>(result: &'a Value, rule_index: &SarifRuleIndex<'a>) -> bool {
    rule_index.find_level(result) == Some("error") && is_open_problem(result)
}

/// Formats `result` as `URI:LINE MESSAGE`.
fn format_result(result: &Value) -> String {
    let location = &result["locations"][0]["physicalLocation"];
    let uri = location["artifactLocation"]["uri"].as_str().unwrap_or_default();
    let line_suffix = location["region"]["startLine"].as_u64().map(|line| format!(":{line}")).unwrap_or_default();
    let message = result["message"]["text"].as_str().unwrap_or_default();
    collapse_whitespace(&format!("{uri}{line_suffix} {message}"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn result_level_falls_back_to_the_override_and_then_the_rule_default() -> Result<(), SarifError> {
        let rules = ["a", "b"].map(|id| json!({ "id": id, "defaultConfiguration": { "level": "error" } }));
        let rule_override = json!({ "descriptor": { "index": 1 }, "configuration": { "level": "note" } });
        let log = json!({ "runs": [{
            "tool": { "driver": { "name": "scanner", "rules": rules } },
            "invocations": [{ "ruleConfigurationOverrides": [rule_override] }],
            "results": [
                { "ruleId": "a/variant", "message": { "text": "default" } },
                { "ruleId": "b", "message": { "text": "overridden" } },
                { "ruleId": "b", "level": "error", "message": { "text": "explicit" } },
                { "ruleId": "a", "suppressions": [{}], "message": { "text": "suppressed" } },
            ],
        }] });
        assert_eq!(parse_sarif_log(&log.to_string())?.failures, ["default", "explicit"]);
        Ok(())
    }

    #[test]
    fn log_without_results_or_with_an_unknown_level_is_rejected() {
        assert!(matches!(parse_sarif_log(r#"{"runs": [{}]}"#), Err(SarifError::MissingResults)));
        let result = parse_sarif_log(r#"{"runs": [{"results": [{"level": "fatal"}]}]}"#);
        assert!(matches!(result, Err(SarifError::UnknownLevel { .. })));
    }
}
