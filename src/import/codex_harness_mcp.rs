//! Imports the contracts, traces, gates, knowledge and eval records that codex-harness-mcp stores in `.codex-harness/`.

use serde_json::{Map, Value, json};

use super::contract::ImportedContract;
use super::error::Result;
use super::importer::{Importer, to_file_stem};
use super::json::{collect_strings, get_array_items, get_non_blank_string, get_str_or_empty, parse_json_file};
use crate::config::{Budget, ContractStatus, get_contract_id};
use crate::contracts::NewContract;
use crate::evals::{EvalCase, EvalProfile, EvalProposal, EvalRecordKind, EvalRun, PromotionDecision};
use crate::i18n::tr;
use crate::knowledge::{NewNote, NoteKind};
use crate::redact::Redacted;
use crate::render::to_json;
use crate::state::TraceKind;
use crate::util::choice::Choice;
use crate::util::text::collapse_whitespace;

const STORE_DIRECTORY: &str = ".codex-harness";
const MAX_DECISION_TITLE_LENGTH: usize = 80;
const UNSUPPORTED_POLICY_KEYS: [&str; 6] =
    ["requireTraceRaw", "requireCompletionGate", "networkAllowed", "installPackagesAllowed", "subagentPolicy", "notes"];

pub(super) fn import_records(importer: &mut Importer<'_>) -> Result<bool> {
    if !importer.workspace.get_repo().get_root().join(STORE_DIRECTORY).is_dir() {
        return Ok(false);
    }
    let state = read_records(importer, "state.json")?.pop().unwrap_or_default();
    let gates = read_records(importer, "gates")?;
    for policy in read_records(importer, "policy.json")? {
        import_policy(importer, &policy);
    }
    for record in read_records(importer, "contracts")? {
        importer.import_contract("contract", convert_contract(&record, &state, &gates));
    }
    import_traces(importer)?;
    for gate in &gates {
        let summary = format!("The completion gate reported {}", get_str_or_empty(&gate["verdict"]));
        importer.import_trace("gate", get_str_or_empty(&gate["id"]), TraceKind::Verification, &summary, gate);
    }
    for question in get_array_items(&state["openQuestions"]) {
        importer.import_trace(
            "question",
            get_str_or_empty(&question["id"]),
            TraceKind::Question,
            get_str_or_empty(&question["text"]),
            question,
        );
    }
    for item in read_records(importer, "knowledge")? {
        import_knowledge_item(importer, &item);
    }
    import_decisions(importer)?;
    import_eval_records::<EvalProfile>(importer, tr!("eval profile"), "harness-profiles")?;
    import_eval_records::<EvalCase>(importer, tr!("eval case"), "evals/cases")?;
    import_eval_records::<EvalRun>(importer, tr!("eval run"), "evals/runs")?;
    import_eval_records::<EvalProposal>(importer, tr!("eval proposal"), "harness-proposals")?;
    import_eval_records::<PromotionDecision>(importer, tr!("eval decision"), "promotion-decisions")?;
    if !get_array_items(&state["events"]).is_empty() {
        importer.record_skipped(
            tr!("{STORE_DIRECTORY}/state.json: events and counters", STORE_DIRECTORY),
            tr!("this data duplicates the imported records"),
        );
    }
    if importer.workspace.get_repo().get_root().join(STORE_DIRECTORY).join("events.db").exists() {
        importer.record_skipped(format!("{STORE_DIRECTORY}/events.db"), tr!("importing databases is not supported"));
    }
    Ok(true)
}

fn import_decisions(importer: &mut Importer<'_>) -> Result<()> {
    for file in importer.read_files(&format!("{STORE_DIRECTORY}/decisions"), ".md")? {
        let body = extract_untrusted_data(&file.text).unwrap_or(&file.text).trim();
        let note = NewNote {
            title: Redacted::known_formats_only(body).truncate(MAX_DECISION_TITLE_LENGTH).into(),
            body: Some(body.into()),
            tags: vec!["decision".into()],
            ..NewNote::default()
        };
        importer.import_note("decision", get_contract_id(&file.path), &Value::Null, &note);
    }
    Ok(())
}

/// Returns the content of the `<untrusted-data>` element in `text`.
fn extract_untrusted_data(text: &str) -> Option<&str> {
    let (_, after_tag_name) = text.split_once("<untrusted-data")?;
    let (_, after_start_tag) = after_tag_name.split_once('>')?;
    let (content, _) = after_start_tag.rsplit_once("</untrusted-data")?;
    Some(content)
}

/// Reads the JSON records at `store_path`, oldest first. A Markdown view without a JSON record is imported as a note.
fn read_records(importer: &mut Importer<'_>, store_path: &str) -> Result<Vec<Value>> {
    let path = format!("{STORE_DIRECTORY}/{store_path}");
    let files = importer.read_files(&path, ".json")?;
    let record_files = files.iter().filter(|file| !file.path.ends_with("/knowledge/index.json"));
    let mut records = record_files.map(parse_json_file).collect::<Result<Vec<_>>>()?;
    records.sort_by(|left, right| get_str_or_empty(&left["ts"]).cmp(get_str_or_empty(&right["ts"])));
    for view in importer.read_files(&path, ".md")? {
        let id = get_contract_id(&view.path);
        if records.iter().any(|record| record["id"] == id) {
            continue;
        }
        let title = view.text.lines().next().unwrap_or_default().trim_start_matches(['#', ' ']).into();
        let note = NewNote { title, body: Some(view.text.clone()), ..NewNote::default() };
        importer.import_note("view", id, &Value::Null, &note);
        importer.record_skipped(&view.path, tr!("the JSON record is missing, so the file is imported only as a note"));
    }
    Ok(records)
}

fn import_policy(importer: &mut Importer<'_>, policy: &Value) {
    for (source_key, key) in [("allowedWriteRoots", "write_roots"), ("forbiddenPaths", "protected")] {
        let paths = collect_strings(&policy[source_key]);
        // In codex-harness-mcp, the write root "." allows the entire project.
        let is_unrestricted = key == "write_roots" && paths.iter().any(|path| path == ".");
        if !paths.is_empty() && !is_unrestricted {
            importer.import_setting(source_key, &["policy"], key, paths.iter().collect());
        }
    }
    for command in collect_strings(&policy["requiredVerification"]) {
        importer.import_command(&command);
    }
    for key in UNSUPPORTED_POLICY_KEYS {
        if !policy[key].is_null() {
            importer.record_skipped(
                tr!("{STORE_DIRECTORY}/policy.json: {key}", STORE_DIRECTORY, key),
                tr!("harness.toml has no equivalent setting; consider an instruction in AGENTS.md"),
            );
        }
    }
}

fn convert_contract(record: &Value, state: &Value, gates: &[Value]) -> ImportedContract {
    let last_gate = gates.iter().rfind(|gate| gate["contractId"] == record["id"]);
    let get_limit = |key| record["budget"][key].as_u64();
    let status = match last_gate {
        Some(gate) if gate["verdict"] == "pass" => ContractStatus::Done,
        _ if state["activeContractId"] != record["id"] => ContractStatus::Planned,
        _ if state["status"] == "blocked" => ContractStatus::Blocked,
        _ => ContractStatus::Active,
    };
    let definition = NewContract {
        title: get_str_or_empty(&record["title"]).into(),
        goal: get_non_blank_string(&record["goal"]),
        tasks: collect_strings(&record["completionConditions"]),
        outputs: collect_strings(&record["outputPaths"]),
        verify: collect_strings(&record["verificationCommands"]),
        budget: Budget {
            steps: get_limit("maxSteps"),
            minutes: get_limit("maxMinutes"),
            tool_calls: get_limit("maxToolCalls"),
            ..Budget::default()
        },
        ..NewContract::default()
    };
    // codex-harness-mcp identifies a condition by its text. Each checked condition completes at most one task.
    let mut completed_task_indexes = Vec::new();
    for condition in last_gate.map(|gate| collect_strings(&gate["checkedConditions"])).unwrap_or_default() {
        let is_match = |index: &usize| {
            collapse_whitespace(&definition.tasks[*index]) == collapse_whitespace(&condition)
                && !completed_task_indexes.contains(index)
        };
        if let Some(index) = (0..definition.tasks.len()).find(is_match) {
            completed_task_indexes.push(index);
        }
    }
    let mut contract = ImportedContract {
        id: to_file_stem(get_str_or_empty(&record["id"])),
        status,
        definition,
        completed_task_indexes,
    };
    contract.add_note("Part of", get_non_blank_string(&record["parentContractId"]).as_slice());
    contract.add_note("Inputs", &collect_strings(&record["requiredInputs"]));
    contract.add_note("Permitted", &collect_strings(&record["permissions"]));
    contract.add_note("Failure taxonomy", &collect_strings(&record["failureTaxonomy"]));
    contract.add_note("Note", get_non_blank_string(&record["notes"]).as_slice());
    contract
}

fn import_traces(importer: &mut Importer<'_>) -> Result<()> {
    for file in importer.read_files(&format!("{STORE_DIRECTORY}/traces"), ".jsonl")? {
        for (line, line_number) in file.text.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty()) {
            let Ok(trace) = serde_json::from_str::<Value>(line) else {
                importer.record_skipped(format!("{}:{line_number}", file.path), tr!("this line is not valid JSON"));
                continue;
            };
            let kind = Choice::from_choice_name(get_str_or_empty(&trace["kind"])).unwrap_or(TraceKind::Note);
            let mut summary = get_non_blank_string(&trace["summary"]).unwrap_or_else(|| trace.to_string());
            if let Some(follow_up) = get_non_blank_string(&trace["followUp"]) {
                summary += &format!(". Next: {follow_up}");
            }
            importer.import_trace("trace", get_str_or_empty(&trace["id"]), kind, &summary, &trace);
        }
    }
    Ok(())
}

fn import_knowledge_item(importer: &mut Importer<'_>, item: &Value) {
    let note = NewNote {
        title: get_str_or_empty(&item["title"]).into(),
        kind: Choice::from_choice_name(get_str_or_empty(&item["kind"]).trim_start_matches("implementation_"))
            .or(Some(NoteKind::Note)),
        body: get_non_blank_string(&item["content"]),
        summary: get_non_blank_string(&item["summary"]),
        findings: collect_strings(&item["keyFindings"]),
        evidence: collect_strings(&item["evidence"]),
        tags: collect_strings(&item["tags"]),
        files: collect_strings(&item["filesChanged"]),
        source: get_non_blank_string(&item["source"]["url"]).or_else(|| get_non_blank_string(&item["source"]["path"])),
        confidence: get_non_blank_string(&item["confidence"]),
        contract: get_non_blank_string(&item["contractId"]).map(|id| to_file_stem(&id)),
        memory: get_non_blank_string(&item["memoryType"]),
        ..NewNote::default()
    };
    importer.import_note("knowledge", get_str_or_empty(&item["id"]), &item["ts"], &note);
}

/// Copies the non-empty fields of `record` to `fields`, with `prefix` before each key. The eval records of harness have
/// the same fields, but in snake case and without nesting.
fn flatten_record(record: &Value, prefix: &str, fields: &mut Map<String, Value>) {
    for (key, value) in record.as_object().into_iter().flatten() {
        if value.is_null() || value.as_array().is_some_and(Vec::is_empty) {
            continue;
        }
        match key.as_str() {
            "metrics" => flatten_record(value, "", fields),
            "source" => flatten_record(value, "source_", fields),
            "id" | "ts" => {}
            _ => {
                fields.insert(format!("{prefix}{}", to_snake_case(key)), value.clone());
            }
        }
    }
}

fn to_snake_case(camel_case: &str) -> String {
    let mut snake_case = String::new();
    for character in camel_case.chars() {
        if character.is_ascii_uppercase() {
            snake_case.push('_');
        }
        snake_case.push(character.to_ascii_lowercase());
    }
    snake_case
}

fn import_eval_records<T: EvalRecordKind>(
    importer: &mut Importer<'_>,
    kind: &'static str,
    directory: &str,
) -> Result<()> {
    for record in read_records(importer, directory)? {
        let id = get_str_or_empty(&record["id"]);
        let mut fields = Map::new();
        flatten_record(&record, "", &mut fields);
        // harness computes promotions from eval results, so an imported promotion is recorded as unverified.
        if record["decision"] == "promote" {
            let rationale = format!("Claimed as promoted: {}", get_str_or_empty(&record["rationale"]));
            fields.insert("decision".into(), json!("needs_more_evidence"));
            fields.insert("rationale".into(), json!(rationale));
        }
        if record["status"] == "accepted" {
            fields.insert("status".into(), json!("testing"));
        }
        match serde_json::from_value::<T>(fields.clone().into()).map(|parsed| parsed.find_validation_error()) {
            Ok(None) => {
                let timestamp: Option<jiff::Timestamp> = get_str_or_empty(&record["ts"]).parse().ok();
                fields.insert("version".into(), json!(1));
                fields.insert("at".into(), json!(timestamp));
                let path = format!("evals/{}/{}.json", T::DIRECTORY, to_file_stem(id));
                importer.import_file(kind, id, &path, &to_json(&fields));
            }
            Ok(Some(validation_error)) => importer.record_skipped(id, validation_error),
            Err(error) => importer.record_skipped(id, error.to_string()),
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_eval_fields_are_flattened_to_snake_case() {
        let record = json!({ "id": "a", "tags": [], "metrics": { "toolCalls": 2 }, "source": { "path": "b" } });
        let mut fields = Map::new();
        flatten_record(&record, "", &mut fields);
        assert_eq!(Value::from(fields), json!({ "tool_calls": 2, "source_path": "b" }));
    }
}
