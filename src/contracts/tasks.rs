//! Marks a contract's tasks complete. A task is identified by its index, since two tasks may have the same text.

use super::file_edit::rewrite_contract;
use super::{ContractsError, Result};
use crate::config::{Contract, markdown};
use crate::util::text::{collapse_whitespace, find_closest_match};
use crate::workspace::Workspace;

/// Marks the tasks at `indexes` complete in `text`, the content of a contract file.
pub fn mark_tasks_complete(text: &mut String, indexes: &[usize]) {
    let tasks = markdown::parse_tasks(text, markdown::find_body_start(text));
    // Iterate in reverse, because a replacement may shift the offsets after it.
    for (index, task) in tasks.iter().enumerate().rev() {
        if indexes.contains(&index)
            && let Some(bracket_offset) = text[task.span.clone()].find(']')
        {
            text.replace_range(task.span.start..=task.span.start + bracket_offset, "[x]");
        }
    }
}

/// `indexes` refer to `contract` as it was loaded. Fails if the file's task list has changed since then.
pub(super) fn complete_tasks(workspace: &Workspace, contract: &Contract, indexes: &[usize]) -> Result<()> {
    rewrite_contract(workspace, contract, |text, _| {
        // `contract` was parsed with its line endings normalized.
        let normalized_text = text.replace("\r\n", "\n");
        let current_tasks = markdown::parse_tasks(&normalized_text, markdown::find_body_start(&normalized_text));
        let current_texts = current_tasks.iter().map(|task| &task.text);
        if current_texts.ne(contract.get_tasks().iter().map(|task| &task.text)) {
            return Err(ContractsError::TaskListChanged { id: contract.id.clone(), path: contract.file.path.clone() });
        }
        mark_tasks_complete(text, indexes);
        Ok(())
    })?;
    Ok(())
}

/// Each of `task_texts` matches one task, so a text that several tasks share must be repeated to complete them all.
/// Tasks that are already complete are matched first, which makes the call idempotent.
pub fn complete_tasks_by_text(workspace: &Workspace, id: &str, task_texts: &[String]) -> Result<()> {
    let contract = workspace.load_contract(id)?;
    let tasks = contract.get_tasks();
    let mut indexes = Vec::new();
    for task_text in task_texts.iter().map(|text| collapse_whitespace(text)) {
        if tasks.iter().all(|task| task.text != task_text) {
            let suggestion =
                find_closest_match(&task_text, tasks.iter().map(|task| task.text.as_str())).map(str::to_owned);
            return Err(ContractsError::UnknownTaskText { id: id.into(), task_text, suggestion });
        }
        let candidates = (0..tasks.len()).filter(|index| tasks[*index].text == task_text && !indexes.contains(index));
        if let Some(index) = candidates.min_by_key(|index| !tasks[*index].done) {
            indexes.push(index);
        }
    }
    complete_tasks(workspace, &contract, &indexes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_indexed_duplicate_is_marked_complete() {
        let mut text = String::from("---\ntitle: T\n---\n- [ ] Test\n- [ ] Test\n");
        mark_tasks_complete(&mut text, &[1]);
        assert_eq!(text, "---\ntitle: T\n---\n- [ ] Test\n- [x] Test\n");
    }
}
