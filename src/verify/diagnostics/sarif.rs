//! Converts the results of a SARIF log to diagnostics.

use percent_encoding::percent_decode_str;
use serde_json::Value;

use super::json::{get_position, get_string};
use super::sarif_log::{SarifRuleIndex, get_array_items, is_open_problem, list_execution_failures};
use super::{DiagnosticsError, ReportedDiagnostic};
use crate::state::{DiagnosticKind, LintDiagnostic};

/// Ends a cycle of `uriBaseId` references.
const MAX_URI_BASE_DEPTH: usize = 8;

pub(super) fn parse_sarif_log(log: &Value) -> Result<Vec<ReportedDiagnostic>, DiagnosticsError> {
    let runs = get_array_items(&log["runs"]);
    if runs.is_empty() {
        return Err(DiagnosticsError::MissingSarifResults);
    }
    let mut diagnostics = Vec::new();
    for run in runs {
        let failures = list_execution_failures(run);
        if !failures.is_empty() {
            return Err(DiagnosticsError::Crashed { line: failures.join(" ") });
        }
        let results = run["results"].as_array().ok_or(DiagnosticsError::MissingSarifResults)?;
        let rule_index = SarifRuleIndex::from_run(run);
        let problems = results.iter().filter(|result| is_open_problem(result));
        diagnostics.extend(problems.map(|result| convert_result(run, &rule_index, result).into()));
    }
    Ok(diagnostics)
}

fn convert_result<'a>(run: &Value, rule_index: &SarifRuleIndex<'a>, result: &'a Value) -> LintDiagnostic {
    let rule = rule_index.find_result_rule(result).unwrap_or(&Value::Null);
    let location = &result["locations"][0]["physicalLocation"];
    let region = &location["region"];
    LintDiagnostic {
        // In SARIF, a result without a level is a warning.
        kind: match rule_index.find_level(result) {
            None | Some("warning" | "note" | "none") => DiagnosticKind::Warning,
            Some(_) => DiagnosticKind::Error,
        },
        path: resolve_artifact_path(run, &location["artifactLocation"]),
        line: get_position(&region["startLine"]),
        column: get_position(&region["startColumn"]),
        end_line: get_position(&region["endLine"]),
        end_column: get_position(&region["endColumn"]),
        code: [&result["ruleId"], &result["rule"]["id"], &rule["id"]].into_iter().find_map(get_string),
        message: format_message(&result["message"], rule),
    }
}

fn format_message(message: &Value, rule: &Value) -> String {
    let template = &rule["messageStrings"][message["id"].as_str().unwrap_or_default()]["text"];
    let candidates = [&message["text"], template, &rule["shortDescription"]["text"]];
    let mut text = candidates.into_iter().find_map(get_string).unwrap_or_default();
    for (index, argument) in get_array_items(&message["arguments"]).iter().enumerate() {
        text = text.replace(&format!("{{{index}}}"), argument.as_str().unwrap_or_default());
    }
    text
}

/// Returns the path of `artifact_location`. It is relative if `run` does not define its `uriBaseId`.
fn resolve_artifact_path(run: &Value, artifact_location: &Value) -> Option<String> {
    let mut location = artifact_location;
    if location["uri"].is_null() {
        location = &run["artifacts"][usize::try_from(location["index"].as_u64()?).ok()?]["location"];
    }
    let mut uri = get_string(&location["uri"])?;
    for _ in 0..MAX_URI_BASE_DEPTH {
        let Some(base_id) = location["uriBaseId"].as_str() else { break };
        location = &run["originalUriBaseIds"][base_id];
        if let Some(base_uri) = location["uri"].as_str()
            && !uri.starts_with('/')
            && !uri.starts_with("file:")
        {
            uri = format!("{}/{uri}", base_uri.strip_suffix('/').unwrap_or(base_uri));
        }
    }
    Some(percent_decode_str(&uri).decode_utf8_lossy().into_owned())
}
