//! Imports the task index, goals, milestone tables and runs of Agent Harness.

use serde_json::Value;

use super::contract::ImportedContract;
use super::error::Result;
use super::importer::{Importer, to_file_stem};
use super::json::{collect_strings, get_non_blank_string, get_str_or_empty, parse_json_file};
use crate::config::roadmap::Roadmap;
use crate::config::{
    ConfigFile, ConfigLayout, ContractStatus, Priority, get_contract_id, get_parent_directory, markdown,
};
use crate::i18n::tr;
use crate::state::TraceKind;
use crate::util::text::to_slug;

/// The sections of a goal or its spec whose items become tasks.
const CHECKLIST_SECTIONS: [&str; 4] =
    ["Spec Acceptance Checklist", "Source Task Acceptance Map", "Milestone Completion Map", "Required Gate Evidence"];

struct ImportedMilestone {
    id: String,
    title: String,
}

impl ImportedMilestone {
    fn format_roadmap_line(&self) -> String {
        format!("- [ ] {}: {}", self.id, self.title)
    }
}

pub(super) fn import_records(importer: &mut Importer<'_>) -> Result<bool> {
    let mut config_files = importer.read_json_files(".harness/config.json")?;
    config_files.extend(importer.read_json_files(".agent-harness/config.json")?);
    let tool_config = config_files.into_iter().next().unwrap_or_default();
    let paths = &tool_config["paths"];
    let goal_files = importer.read_files(&get_path_or(&paths["goals"], "harness/goals"), ".md")?;
    if tool_config.is_null() && goal_files.iter().all(|file| !file.text.starts_with("# Goal:")) {
        return Ok(false);
    }

    let mut contracts = Vec::new();
    let index_path = get_path_or(&paths["taskIndex"], &get_path_or(&paths["tasks"], "harness/tasks.md"));
    let archive_path = get_path_or(&tool_config["artifactPolicy"]["tasks"]["archive"], "harness/tasks-archive.md");
    for path in [index_path, archive_path] {
        for file in importer.read_files(&path, ".md")? {
            parse_task_index(&mut contracts, &file.text);
        }
    }
    for file in &goal_files {
        import_goal(importer, &mut contracts, file)?;
    }
    let mut milestones = Vec::new();
    for file in importer.read_files(&get_path_or(&paths["milestones"], "harness/milestones"), ".md")? {
        if let Some(milestone) = import_milestone(importer, &mut contracts, &file) {
            milestones.push(milestone);
        }
    }
    for contract in contracts {
        importer.import_contract(tr!("goal or entry"), contract);
    }
    import_roadmap(importer, &milestones)?;
    import_runs(importer, &get_path_or(&paths["runs"], ".harness/runs"))?;
    import_settings(importer, &tool_config);
    importer.record_skipped(
        get_path_or(&paths["status"], "harness/status.md"),
        tr!("`harness status` computes the status"),
    );
    importer.record_skipped(
        tr!("specs and mental models"),
        tr!("these files are not moved; each contract refers to its own spec"),
    );
    Ok(true)
}

fn get_path_or(configured_path: &Value, default_path: &str) -> String {
    get_non_blank_string(configured_path).unwrap_or_else(|| default_path.into())
}

/// Returns the value of the first `name: value` line, which may be a list item or a heading.
fn find_field(text: &str, name: &str) -> Option<String> {
    let mut fields = text.lines().filter_map(|line| line.trim_start_matches([' ', '-', '#']).split_once(':'));
    let (_, value) = fields.find(|(field_name, _)| field_name.eq_ignore_ascii_case(name))?;
    Some(value.trim().trim_matches('`').to_owned())
}

/// Returns the body of the level-2 section `title`, or an empty string if there is none.
fn find_section<'t>(text: &'t str, title: &str) -> &'t str {
    let mut sections = text.split("\n## ").filter_map(|section| section.split_once('\n'));
    sections.find(|(heading, _)| heading.trim().eq_ignore_ascii_case(title)).map_or("", |(_, body)| body.trim())
}

/// Splits a Markdown list into its top-level items, each including its nested lines.
fn parse_list_items(text: &str) -> Vec<String> {
    format!("\n{text}").split("\n- ").map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// Converts each body row of each Markdown table to `Column: cell` lines, which `find_field` can read.
fn parse_table_rows(text: &str) -> Vec<String> {
    let lines: Vec<&str> = text.lines().collect();
    let mut rows = Vec::new();
    for table in lines.split(|line| !line.trim_start().starts_with('|')) {
        let [header, _separator, body @ ..] = table else { continue };
        for line in body {
            let cells = split_cells(header).zip(split_cells(line));
            rows.push(cells.map(|(column_name, cell)| format!("{column_name}: {cell}\n")).collect());
        }
    }
    rows
}

fn split_cells(line: &str) -> impl Iterator<Item = &str> {
    line.trim().trim_matches('|').split('|').map(str::trim)
}

fn parse_status(status_text: &str) -> Option<ContractStatus> {
    match status_text.split([' ', '.', '(']).next()?.to_lowercase().as_str() {
        "doing" | "review" | "watching" | "signal" | "triage" | "active" => Some(ContractStatus::Active),
        "blocked" | "paused" | "action-needed" => Some(ContractStatus::Blocked),
        "done" | "completed" | "closed" => Some(ContractStatus::Done),
        "cancelled" => Some(ContractStatus::Dropped),
        _ => None,
    }
}

/// Splits text such as "P1 Title" into the priority and the title.
fn split_priority(text: &str) -> (Option<Priority>, &str) {
    if let Some((prefix, title)) = text.split_once(' ')
        && prefix.starts_with('P')
        && let Ok(priority) = Priority::try_from(prefix.to_owned())
    {
        return (Some(priority), title.trim());
    }
    (None, text)
}

/// Appends a contract whose id is the slug of `title`, with a numeric suffix if that id is in use.
fn add_contract<'c>(contracts: &'c mut Vec<ImportedContract>, title: &str) -> &'c mut ImportedContract {
    let stem = to_file_stem(&to_slug(title));
    let mut candidate_ids = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    let id = candidate_ids.find(|id| contracts.iter().all(|contract| contract.id != *id)).unwrap_or_default();
    let contract = contracts.push_mut(ImportedContract { id, ..ImportedContract::default() });
    contract.definition.title = title.into();
    contract
}

/// Agent Harness identifies an entry by its title. The first match is used, so the index overrides the archive.
fn find_or_add_contract<'c>(contracts: &'c mut Vec<ImportedContract>, title: &str) -> &'c mut ImportedContract {
    match contracts.iter().position(|contract| contract.definition.title.to_lowercase() == title.to_lowercase()) {
        Some(index) => &mut contracts[index],
        None => add_contract(contracts, title),
    }
}

/// Applies the `Name: value` lines in `fields`. `default_status` comes from the entry's checkbox and section.
fn apply_entry_fields(
    contract: &mut ImportedContract,
    priority: Option<Priority>,
    fields: &str,
    default_status: ContractStatus,
) {
    let status_text = find_field(fields, "Status").unwrap_or_default();
    contract.status = match parse_status(&status_text) {
        Some(ContractStatus::Dropped) => ContractStatus::Dropped,
        Some(status) if default_status != ContractStatus::Done => status,
        _ => default_status,
    };
    contract.definition.priority = priority.or_else(|| find_field(fields, "Priority")?.try_into().ok());
    if let Some(task) = find_field(fields, "Acceptance") {
        contract.definition.tasks.push(task);
    }
    for name in ["Type", "Doc", "Source", "Notes"] {
        if let Some(value) = find_field(fields, name).filter(|value| !value.is_empty()) {
            contract.add_note(name, &[value]);
        }
    }
    if contract.status == ContractStatus::Blocked
        && let Some((_, reason)) = status_text.split_once('(')
    {
        contract.add_note("Blocked", &[reason.trim_end_matches(')').to_owned()]);
    }
}

/// Adds a contract for each checklist item and each table row in `text`.
fn parse_task_index(contracts: &mut Vec<ImportedContract>, text: &str) {
    for section in text.split("\n## ") {
        let is_blocked = section.to_lowercase().starts_with("blocked");
        for task in markdown::parse_tasks(section, 0) {
            let default_status = if task.done {
                ContractStatus::Done
            } else if is_blocked {
                ContractStatus::Blocked
            } else {
                ContractStatus::Planned
            };
            let (priority, title) = split_priority(&task.text);
            apply_entry_fields(add_contract(contracts, title), priority, &section[task.item_span], default_status);
        }
    }
    for row in parse_table_rows(text) {
        if let Some(title) = find_field(&row, "Goal").or_else(|| find_field(&row, "Task")) {
            apply_entry_fields(add_contract(contracts, &title), None, &row, ContractStatus::Planned);
        }
    }
}

fn import_goal(importer: &Importer<'_>, contracts: &mut Vec<ImportedContract>, file: &ConfigFile) -> Result<()> {
    let text = &file.text;
    let Some(heading) = find_field(text, "Goal") else { return Ok(()) };
    // The second code span of the section is the goal's entry in the task index.
    let entry_title = find_section(text, "Source Task").split('`').nth(3).map(|entry| split_priority(entry).1);
    let contract = find_or_add_contract(contracts, entry_title.unwrap_or(&heading));
    // The goal's status overrides the status in the index.
    if let Some(status) = find_field(text, "Status").and_then(|status_text| parse_status(&status_text)) {
        contract.status = status;
    }
    contract.definition.goal = Some(parse_list_items(find_section(text, "Scope")).join(" "));
    contract.definition.tasks.extend(parse_list_items(find_section(text, "Completion Conditions")));
    let spec_files = match find_field(text, "Spec") {
        Some(spec_path) if spec_path.ends_with(".md") => importer.read_files(&spec_path, ".md")?,
        _ => Vec::new(),
    };
    for title in CHECKLIST_SECTIONS {
        let mut sections = std::iter::once(file).chain(&spec_files).map(|source| find_section(&source.text, title));
        for item in parse_list_items(sections.find(|section| !section.is_empty()).unwrap_or_default()) {
            add_checklist_item(contract, &item);
        }
    }
    let verification_section = find_section(text, "Verification");
    contract.definition.verify = parse_commands(verification_section);
    if contract.definition.verify.is_empty() && !verification_section.is_empty() {
        contract.definition.tasks.push(verification_section.into());
    }
    for title in ["Non-Goals", "Pause Conditions", "State Sync Notes"] {
        contract.add_note(title, &parse_list_items(find_section(text, title)));
    }
    contract.add_note("Imported from", std::slice::from_ref(&file.path));
    Ok(())
}

fn add_checklist_item(contract: &mut ImportedContract, item: &str) {
    let task = find_field(item, "Acceptance")
        .unwrap_or_else(|| item.lines().next().unwrap_or_default().replace("Gate: ", "Pass the gate "));
    if find_field(item, "Status").is_some_and(|status| status == "satisfied") {
        contract.add_note("Claimed", &[format!("{task}: {}", find_field(item, "Evidence").unwrap_or_default())]);
        contract.completed_task_indexes.push(contract.definition.tasks.len());
    }
    if let Some(unblocker) = find_field(item, "Unblocker").filter(|unblocker| unblocker != "N/A") {
        contract.add_note("Waits for", &[unblocker]);
    }
    contract.definition.tasks.push(task);
}

/// Returns the lines of the first fenced code block in `section`, except blank lines and comments.
fn parse_commands(section: &str) -> Vec<String> {
    let code_block = section.split("```").nth(1).unwrap_or_default();
    let lines = code_block.lines().skip(1).map(str::trim);
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).map(Into::into).collect()
}

/// Sets the milestone and the dependencies of each goal in the tables of `file`.
fn import_milestone(
    importer: &mut Importer<'_>,
    contracts: &mut Vec<ImportedContract>,
    file: &ConfigFile,
) -> Option<ImportedMilestone> {
    let heading = find_field(&file.text, "Milestone")?;
    let (id, title) = heading
        .split_once(' ')
        .filter(|(id, _)| id.contains(|character: char| character.is_ascii_digit()))
        .unwrap_or((get_contract_id(&file.path), &heading));
    let rows = parse_table_rows(&file.text);
    for row in &rows {
        let Some(goal_title) = find_field(row, "Goal") else { continue };
        let dependencies = find_field(row, "Depends on").unwrap_or_default().to_lowercase();
        let dependency_ids = resolve_dependencies(contracts, &dependencies);
        let declares_dependencies =
            dependencies.contains(char::is_alphanumeric) && !matches!(dependencies.as_str(), "none" | "n/a");
        if declares_dependencies && dependency_ids.is_empty() {
            importer.record_skipped(
                tr!("{goal_title}: depends on {dependencies}", goal_title, dependencies),
                tr!("no entry has that title"),
            );
        }
        let definition = &mut find_or_add_contract(contracts, &goal_title).definition;
        definition.milestone = Some(id.into());
        definition.depends_on = dependency_ids;
    }
    for deferred_item in rows.iter().filter_map(|row| find_field(row, "Item")) {
        importer.record_skipped(
            format!("{}: {deferred_item}", file.path),
            tr!("the item is deferred; record it with `harness intake`"),
        );
    }
    Some(ImportedMilestone { id: id.into(), title: title.into() })
}

/// Returns the ids of the contracts named in `dependencies`: one lowercase title, or several separated by `,` or `;`.
fn resolve_dependencies(contracts: &[ImportedContract], dependencies: &str) -> Vec<String> {
    let is_dependency = |contract: &&ImportedContract| {
        let title = contract.definition.title.to_lowercase();
        dependencies == title || dependencies.split([',', ';']).any(|dependency| dependency.trim() == title)
    };
    contracts.iter().filter(is_dependency).map(|contract| contract.id.clone()).collect()
}

/// Creates ROADMAP.md, or reports the `milestones` that are missing from an existing roadmap.
fn import_roadmap(importer: &mut Importer<'_>, milestones: &[ImportedMilestone]) -> Result<()> {
    let layout = ConfigLayout { has_root_file: true, dir: importer.config_directory.clone(), ..Default::default() };
    let roadmap = Roadmap::from_snapshot(importer.workspace.get_files(), &layout)?;
    if let Some(file) = &roadmap.file {
        for milestone in milestones.iter().filter(|milestone| roadmap.find_milestone_index(&milestone.id).is_none()) {
            importer.record_skipped(
                tr!("milestone {}", milestone.id),
                tr!("{} already exists and is not modified; add `{}`", file.path, milestone.format_roadmap_line()),
            );
        }
    } else if !milestones.is_empty() {
        let lines: Vec<String> = milestones.iter().map(ImportedMilestone::format_roadmap_line).collect();
        let text = format!("# Roadmap\n\n{}\n", lines.join("\n"));
        importer.import_file("roadmap", tr!("the milestones"), "ROADMAP.md", &text);
    }
    Ok(())
}

fn import_runs(importer: &mut Importer<'_>, runs_directory: &str) -> Result<()> {
    for file in importer.read_files(runs_directory, "/status.json")? {
        if file.path.contains("/agents/") {
            continue;
        }
        let run = parse_json_file(&file)?;
        let [goal_path, phase, summary, verification] =
            ["goalPath", "phase", "summary", "verificationSummary"].map(|key| get_str_or_empty(&run[key]));
        let trace_summary = format!("{goal_path} {phase}: {summary}. {verification}");
        let run_directory = file.path.trim_end_matches("/status.json");
        importer.import_trace("run", run_directory, TraceKind::Verification, &trace_summary, &run);
    }
    for file in importer.read_files(runs_directory, "/run.md")? {
        let run_directory = get_parent_directory(&file.path);
        if importer.read_json_files(&format!("{run_directory}/status.json"))?.is_empty() {
            importer.record_skipped(run_directory, tr!("this run has no status.json"));
        }
    }
    Ok(())
}

fn import_settings(importer: &mut Importer<'_>, tool_config: &Value) {
    let commentary = get_str_or_empty(&tool_config["communication"]["commentary"]);
    if matches!(commentary, "minimal" | "balanced" | "audit") {
        importer.import_setting("commentary", &[], "commentary", commentary.into());
    }
    for key in ["preflight", "stateSync"] {
        for instruction in collect_strings(&tool_config["adapter"][key]) {
            importer.record_skipped(instruction, tr!("add this agent instruction to AGENTS.md"));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn table_rows_are_converted_to_fields() {
        let rows = parse_table_rows("Text\n| Goal | Status |\n|---|---|\n| Export | `done` |\n\n| Empty |\n|---|\n");
        assert_eq!(rows, ["Goal: Export\nStatus: `done`\n"]);
        assert_eq!(find_field(&rows[0], "status").as_deref(), Some("done"));
    }

    #[test]
    fn duplicate_titles_get_distinct_ids() {
        let mut contracts = Vec::new();
        parse_task_index(&mut contracts, "- [ ] P1 Load\n- [x] Load\n");
        assert_eq!(resolve_dependencies(&contracts, "export; load"), ["load", "load-2"]);
        assert!(contracts[1].status == ContractStatus::Done);
    }

    #[test]
    fn commands_exclude_the_language_tag_and_comments() {
        assert_eq!(parse_commands("Run:\n```sh\n# unit tests\nmake test\n\n```\n"), ["make test"]);
        assert!(parse_commands("Check manually.").is_empty());
    }
}
