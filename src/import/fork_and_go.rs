//! Imports fork-and-go's `harness.config.json` and its plans, which are named `NNNN-slug.md`.

use serde_json::Value;

use super::contract::ImportedContract;
use super::error::Result;
use super::importer::{Importer, to_file_stem};
use super::json::{get_array_items, get_non_blank_string, get_str_or_empty};
use crate::config::{ConfigFile, ContractStatus, get_contract_id, markdown, normalize_relative_path};
use crate::contracts::NewContract;
use crate::i18n::tr;
use crate::redact::Redacted;

const CONFIG_FILE_NAME: &str = "harness.config.json";

const RUNNER_TABLE: &[&str] = &["runner"];
const DEV_SERVER_TABLE: &[&str] = &["runner", "dev_server"];
const E2E_TABLE: &[&str] = &["runner", "e2e"];

struct PlanFile {
    id: String,
    file: ConfigFile,
    is_in_completed_directory: bool,
}

pub(super) fn import_records(importer: &mut Importer<'_>) -> Result<bool> {
    let Some(tool_config) = importer.read_json_files(CONFIG_FILE_NAME)?.pop() else { return Ok(false) };
    let plans = read_plans(importer, &tool_config)?;
    for plan in &plans {
        importer.import_contract("plan", convert_plan(plan, &plans)?);
    }
    for (key, value) in tool_config.as_object().into_iter().flatten() {
        if let Some(nested_settings) = value.as_object() {
            for (nested_key, nested_value) in nested_settings {
                import_runner_setting(importer, &format!("{key}.{nested_key}"), nested_value, &tool_config);
            }
        } else {
            import_runner_setting(importer, key, value, &tool_config);
        }
    }
    Ok(true)
}

fn parse_plan_number(id: &str) -> Option<u64> {
    id.split('-').next()?.parse().ok()
}

fn read_plans(importer: &Importer<'_>, tool_config: &Value) -> Result<Vec<PlanFile>> {
    let mut plans = Vec::new();
    for (key, default_path) in [("planDir", "docs/exec-plans/active"), ("completedDir", "docs/exec-plans/completed")] {
        for file in importer.read_files(tool_config[key].as_str().unwrap_or(default_path), ".md")? {
            let stem = get_contract_id(&file.path);
            if parse_plan_number(stem).is_some() {
                plans.push(PlanFile { id: to_file_stem(stem), file, is_in_completed_directory: key == "completedDir" });
            }
        }
    }
    Ok(plans)
}

/// Converts `plan` to a contract, and resolves its dependencies in `plans`.
fn convert_plan(plan: &PlanFile, plans: &[PlanFile]) -> Result<ImportedContract> {
    let file = &plan.file;
    let (yaml_span, body_offset) = markdown::find_front_matter(&file.text).unwrap_or((0..0, 0));
    let front_matter: Value = if yaml_span.is_empty() {
        Value::Null
    } else {
        serde_saphyr::from_str(&file.text[yaml_span]).map_err(|error| file.convert_yaml_error(&error))?
    };
    let heading = file.text[body_offset..].lines().find_map(|line| line.strip_prefix("# "));
    let tasks = markdown::parse_tasks(&file.text, body_offset);
    let definition = NewContract {
        title: get_non_blank_string(&front_matter["title"]).unwrap_or_else(|| heading.unwrap_or(&plan.id).into()),
        goal: Some(format!("Implement the plan in {}.", file.path)),
        tasks: tasks.iter().map(|task| task.text.clone()).collect(),
        depends_on: get_array_items(&front_matter["depends_on"])
            .iter()
            .map(|dependency| resolve_dependency(dependency, plans))
            .collect(),
        ..NewContract::default()
    };
    let status = match get_str_or_empty(&front_matter["status"]) {
        _ if plan.is_in_completed_directory => ContractStatus::Done,
        "completed" => ContractStatus::Done,
        "blocked" => ContractStatus::Blocked,
        _ => ContractStatus::Planned,
    };
    let completed_task_indexes = (0..tasks.len()).filter(|index| tasks[*index].done).collect();
    Ok(ImportedContract { id: plan.id.clone(), status, definition, completed_task_indexes })
}

/// Returns the id of the plan whose number matches `dependency` (a string or a number), or else `dependency` as text.
fn resolve_dependency(dependency: &Value, plans: &[PlanFile]) -> String {
    let reference =
        get_non_blank_string(dependency).unwrap_or_else(|| dependency.to_string().trim_end_matches(".0").into());
    let plan_number = parse_plan_number(&reference);
    plans.iter().find(|plan| parse_plan_number(&plan.id) == plan_number).map_or(reference, |plan| plan.id.clone())
}

fn import_runner_setting(importer: &mut Importer<'_>, source_key: &str, value: &Value, tool_config: &Value) {
    let name = format!("{CONFIG_FILE_NAME}: {source_key}");
    match convert_runner_setting(source_key, value, tool_config) {
        Some((table_path, key, value)) => importer.import_setting(&name, table_path, key, value),
        None if matches!(source_key, "planDir" | "completedDir" | "$schema") => {}
        None => importer.record_skipped(name, tr!("harness.toml has no equivalent setting")),
    }
}

/// Returns the table path, the key and the value in harness.toml for `source_key`. A key of `dev_server` or `e2e` is
/// converted only if `tool_config` has all required keys of that table.
fn convert_runner_setting(
    source_key: &str,
    value: &Value,
    tool_config: &Value,
) -> Option<(&'static [&'static str], &'static str, toml_edit::Value)> {
    let string: Option<toml_edit::Value> =
        get_non_blank_string(value).map(|text| Redacted::known_formats_only(&text).into_string().into());
    let number = value.as_i64().filter(|number| (1..=i64::from(u32::MAX)).contains(number));
    let has_setting = |table: &str, key: &str| get_non_blank_string(&tool_config[table][key]).is_some();
    let has_dev_server = has_setting("devServer", "command") && has_setting("devServer", "url");
    Some(match source_key {
        "agent.provider" if matches!(get_str_or_empty(value), "claude" | "codex") => {
            (RUNNER_TABLE, "provider", string?)
        }
        "agent.model" => (RUNNER_TABLE, "model", string?),
        "agent.maxReviewPasses" => (RUNNER_TABLE, "max_fix_passes", number?.into()),
        "budget.ceilingTokens" => (RUNNER_TABLE, "max_tokens", number?.into()),
        "fidelity.everyNPlans" => (RUNNER_TABLE, "fidelity_every", number?.into()),
        "devServer.command" if has_dev_server => (DEV_SERVER_TABLE, "run", string?),
        "devServer.url" if has_dev_server => (DEV_SERVER_TABLE, "url", string?),
        "devServer.readyTimeoutSec" if has_dev_server => (DEV_SERVER_TABLE, "timeout", format!("{}s", number?).into()),
        "e2e.command" => (E2E_TABLE, "run", string?),
        "e2e.artifactDirs" if has_setting("e2e", "command") => {
            let paths: Option<toml_edit::Array> = get_array_items(value)
                .iter()
                .map(|path| normalize_relative_path(get_str_or_empty(path)).ok())
                .collect();
            (E2E_TABLE, "artifacts", paths?.into())
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn dev_server_timeout_requires_command_and_url() {
        let convert_timeout = |dev_server: Value| {
            convert_runner_setting("devServer.readyTimeoutSec", &json!(30), &json!({ "devServer": dev_server }))
                .map(|(_, key, value)| format!("{key} = {value}"))
        };
        assert_eq!(convert_timeout(json!({ "command": "serve", "url": "/" })).as_deref(), Some("timeout = \"30s\""));
        assert_eq!(convert_timeout(json!({ "command": "serve" })), None);
    }
}
