//! Reports tasks that the change marks complete without a matching edit.

mod text;

use super::{Check, CheckContext, CheckError, CheckFrequency, CheckOutcome};
use crate::analysis::FindingLocator;
use crate::config::markdown::{self, MarkdownTask};
use crate::config::{FileRole, RulePack, catalog, get_file_name, has_extension, subtract_tasks};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::{FileChange, Snapshot};
use crate::report::{CheckResult, Finding};
use crate::syntax::SourceFile;
use crate::util::text::{format_count, format_list};

const MAX_LISTED_PATH_COUNT: usize = 3;

pub(super) struct TasksCheck;

impl Check for TasksCheck {
    fn get_name(&self) -> &'static str {
        "tasks"
    }

    fn get_frequency(&self) -> CheckFrequency {
        CheckFrequency::PerConfig
    }

    fn needs_base(&self) -> bool {
        true
    }

    fn run(&self, context: &CheckContext<'_>) -> Result<CheckOutcome, CheckError> {
        let mut outcome = CheckOutcome::default();
        if !context.config.packs.contains(&RulePack::Tasks) {
            return Ok(outcome);
        }
        let files = &context.change.files;
        let has_non_plan_edits = files
            .iter()
            .flat_map(FileChange::list_paths)
            .any(|path| classify_file(context, path) == PlanRole::Unrelated);
        for file in files.iter().filter(|file| is_checked_task_list(context, file.get_path())) {
            let Some(task_list) = context.sources.get_source(file.new.as_ref())? else { continue };
            let base_tasks =
                context.sources.get_base_source(file)?.map(|source| parse_tasks(&source)).unwrap_or_default();
            let head_tasks = parse_tasks(&task_list);
            let mut completed_tasks = list_newly_completed_tasks(&base_tasks, &head_tasks);
            if outcome.checks.is_empty() && !completed_tasks.is_empty() {
                outcome.checks.push(CheckResult::new_passed("tasks"));
            }
            completed_tasks.retain(|task| text::requires_edit(&task.text));

            let mut locator = FindingLocator::new(&task_list.text);
            let mut add_finding = |finding, task: &MarkdownTask| {
                outcome.findings.push(locator.build_occurrence(finding, task.span.clone(), task.span.clone()).item);
            };
            // A new list with completed tasks only records earlier work. A new contract is verified by its commands.
            let is_new_list = file.old.is_none();
            if has_non_plan_edits {
                for task in completed_tasks {
                    if let Some(finding) = check_task_paths(context, task, &task_list) {
                        add_finding(finding, task);
                    }
                }
            } else if let Some(first_task) = completed_tasks.first()
                && !is_new_list
                && !is_plan_only_work(context, &completed_tasks)
            {
                let task_count = format_count(completed_tasks.len(), tr!("task"));
                let message = tr!("The change marks {task_count} complete, but edits only planning files.", task_count);
                let finding = catalog::create_finding(catalog::TASKS_NOTHING_CHANGED, Some(&task_list.path), message);
                add_finding(finding, first_task);
            }
        }
        Ok(outcome)
    }
}

/// The role of a file in a plan: a contract, the spec, or the files of Spec Kit, OpenSpec or Kiro.
#[derive(Clone, Copy, PartialEq, Eq)]
enum PlanRole {
    TaskList,
    /// Any other file of a plan or of the configuration.
    Document,
    Unrelated,
}

fn classify_file(context: &CheckContext<'_>, path: &str) -> PlanRole {
    match context.config.layout.get_role(path) {
        Some(FileRole::Contract) => PlanRole::TaskList,
        Some(FileRole::Spec) if path.contains("/tasks/") => PlanRole::TaskList,
        Some(_) => PlanRole::Document,
        None if !is_third_party_plan_file(path) => PlanRole::Unrelated,
        None if get_file_name(path).eq_ignore_ascii_case("tasks.md") => PlanRole::TaskList,
        None => PlanRole::Document,
    }
}

fn is_third_party_plan_file(path: &str) -> bool {
    let is_under = |directory: &str| path.starts_with(directory) || path.contains(&format!("/{directory}"));
    let is_spec_kit_file = is_under("specs/") && has_extension(path, &["md"]);
    is_spec_kit_file || is_under("openspec/") || is_under(".kiro/") || is_under(".specify/")
}

/// Archived lists are not checked, because a plan is archived after its work has been merged.
fn is_checked_task_list(context: &CheckContext<'_>, path: &str) -> bool {
    classify_file(context, path) == PlanRole::TaskList
        && !context.config.exclude.is_match(path)
        && !path.contains("/archive/")
}

fn parse_tasks(source: &SourceFile) -> Vec<MarkdownTask> {
    markdown::parse_tasks(&source.text, markdown::find_body_start(&source.text))
}

/// Returns the completed head tasks that match no completed base task, by text or by label.
fn list_newly_completed_tasks<'a>(
    base_tasks: &'a [MarkdownTask],
    head_tasks: &'a [MarkdownTask],
) -> Vec<&'a MarkdownTask> {
    let completed_base_tasks = base_tasks.iter().filter(|task| task.done);
    let was_label_completed =
        |label: &str| completed_base_tasks.clone().any(|task| text::get_task_label(&task.text) == Some(label));
    let mut tasks = subtract_tasks(head_tasks.iter().filter(|task| task.done), completed_base_tasks.clone());
    tasks.retain(|task| !text::get_task_label(&task.text).is_some_and(was_label_completed));
    tasks
}

/// Whether the change edits a planning document, and all `tasks` describe such edits.
fn is_plan_only_work(context: &CheckContext<'_>, tasks: &[&MarkdownTask]) -> bool {
    context.change.files.iter().any(|file| classify_file(context, file.get_path()) == PlanRole::Document)
        && tasks.iter().all(|task| text::is_planning_task(&task.text))
}

/// Whether `path` is `named_path`, relative to the repository root or to any subdirectory.
fn has_path_suffix(path: &str, named_path: &str) -> bool {
    path.strip_suffix(named_path).is_some_and(|prefix| prefix.is_empty() || prefix.ends_with('/'))
}

/// Returns a finding if `task` names files and the change edits none of them.
fn check_task_paths(context: &CheckContext<'_>, task: &MarkdownTask, task_list: &SourceFile) -> Option<Finding> {
    let named_paths = text::extract_paths(&task.text);
    // Search the entire list item, because its nested lines often name the files that are edited.
    let item_text = &task_list.text[task.item_span.clone()];
    let is_mentioned = |path: &str| {
        named_paths.iter().any(|named_path| get_file_name(path) == get_file_name(named_path))
            || item_text.contains(path)
    };
    if named_paths.is_empty() || context.change.files.iter().flat_map(FileChange::list_paths).any(is_mentioned) {
        return None;
    }
    let head = &context.change.head;
    let (existing_paths, mut missing_paths): (Vec<&str>, Vec<&str>) = named_paths
        .into_iter()
        .partition(|named_path| head.get_entries().iter().any(|entry| has_path_suffix(&entry.path, named_path)));
    missing_paths.retain(|path| is_expected_in_repository(head, path));

    let (id, message) = if !existing_paths.is_empty() {
        let paths = format_quoted_paths(&existing_paths);
        (
            catalog::TASKS_FILE_UNTOUCHED,
            tr!("This task is marked complete, but the change does not edit {paths}.", paths),
        )
    } else if !missing_paths.is_empty() && !text::is_removal_task(&task.text) {
        let paths = format_quoted_paths(&missing_paths);
        (catalog::TASKS_FILE_MISSING, tr!("This task is marked complete, but there is no {paths}.", paths))
    } else {
        return None;
    };
    let task_text = Redacted::new(&task.text).truncate(200).into_string();
    Some(catalog::create_finding(id, Some(&task_list.path), message).with_details(vec![task_text]))
}

/// Whether `path` is a source file, or a data file whose top-level directory exists and is not `openspec/`.
fn is_expected_in_repository(snapshot: &Snapshot, path: &str) -> bool {
    let top_level_directory = path.split('/').next().unwrap_or_default();
    text::has_source_extension(path)
        || top_level_directory != "openspec" && !snapshot.list_entries_under(top_level_directory).is_empty()
}

fn format_quoted_paths(paths: &[&str]) -> String {
    let quoted_paths: Vec<String> = paths.iter().map(|path| format!("`{path}`")).collect();
    format_list(&quoted_paths, MAX_LISTED_PATH_COUNT)
}
