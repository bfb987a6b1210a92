//! Derives the id and status of each task from a contract's task list and a run's claims.

use serde::Serialize;

use crate::config::Contract;
use crate::config::markdown::MarkdownTask;
use crate::config::roadmap::split_id_and_title;
use crate::state::{ClaimState, TaskClaim};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TaskStatus {
    /// A predecessor is incomplete.
    Waiting,
    Ready,
    Claimed,
    /// Submitted, but not yet accepted by the gate.
    Candidate,
    /// Accepted in another working tree, and still incomplete in this one.
    Accepted,
    Done,
}

impl TaskStatus {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Waiting => "waiting",
            Self::Ready => "ready",
            Self::Claimed => "claimed",
            Self::Candidate => "candidate",
            Self::Accepted => "accepted",
            Self::Done => "done",
        }
    }
}

#[derive(Serialize)]
pub struct TaskState {
    /// The index in the contract's task list.
    #[serde(skip)]
    pub(super) index: usize,
    /// The task's label, or its number if it has no unique label.
    pub id: String,
    pub text: String,
    #[serde(rename = "state")]
    pub status: TaskStatus,
    /// The labels of the incomplete predecessors.
    pub waits_for: Vec<String>,
    pub claim: Option<TaskClaim>,
}

/// Returns the labels in a trailing "(after a, b)" clause of `task_text`.
fn parse_predecessors(task_text: &str) -> Vec<&str> {
    if let Some(prefix) = task_text.trim_end_matches('.').strip_suffix(')')
        && let Some((_, clause)) = prefix.rsplit_once('(')
        && let Some((keyword, label_list)) = clause.split_once(' ')
        && keyword.trim_end_matches(':').eq_ignore_ascii_case("after")
    {
        let labels: Vec<&str> = label_list.split(',').map(str::trim).collect();
        // A label has no spaces, so "(after the release)" is prose.
        if !labels.iter().any(|label| label.contains(' ')) {
            return labels;
        }
    }
    Vec::new()
}

/// Returns a distinct id for each task: its label, or its number if the label is missing or is also another task's id.
fn assign_task_ids(tasks: &[MarkdownTask]) -> Vec<String> {
    let mut ids: Vec<String> = Vec::new();
    for (index, task) in tasks.iter().enumerate() {
        ids.push(split_id_and_title(&task.text).map_or_else(|| (index + 1).to_string(), |(label, _)| label.to_owned()));
    }
    // Repeat, because a number that replaces a label may equal another task's numeric label.
    loop {
        let is_ambiguous = |index: &usize| ids.iter().filter(|id| id.eq_ignore_ascii_case(&ids[*index])).count() > 1;
        let ambiguous_indexes: Vec<usize> = (0..ids.len()).filter(is_ambiguous).collect();
        if ambiguous_indexes.is_empty() {
            return ids;
        }
        for index in ambiguous_indexes {
            ids[index] = (index + 1).to_string();
        }
    }
}

pub(super) fn list_task_states(contract: &Contract, claims: &[TaskClaim]) -> Vec<TaskState> {
    let tasks = contract.get_tasks();
    let ids = assign_task_ids(tasks);
    let is_complete = |label: &str| ids.iter().zip(tasks).any(|(id, task)| task.done && id.eq_ignore_ascii_case(label));
    let mut states = Vec::with_capacity(tasks.len());
    for (index, (id, task)) in ids.iter().zip(tasks).enumerate() {
        let waits_for: Vec<String> =
            parse_predecessors(&task.text).into_iter().filter(|label| !is_complete(label)).map(String::from).collect();
        let claim = claims.iter().find(|claim| claim.task == *id).cloned();
        let status = match claim.as_ref().map(|claim| claim.state) {
            Some(ClaimState::Claimed) => TaskStatus::Claimed,
            Some(ClaimState::Candidate) => TaskStatus::Candidate,
            _ if task.done => TaskStatus::Done,
            Some(ClaimState::Accepted) => TaskStatus::Accepted,
            None if waits_for.is_empty() => TaskStatus::Ready,
            None => TaskStatus::Waiting,
        };
        states.push(TaskState { index, id: id.clone(), text: task.text.clone(), status, waits_for, claim });
    }
    states
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::ConfigFile;

    fn list_unclaimed_states(task_list: &str) -> Vec<TaskState> {
        let file = ConfigFile { path: "export.md".into(), text: format!("---\ntitle: Export\n---\n{task_list}") };
        list_task_states(&Contract::from_file(file).unwrap(), &[])
    }

    #[test]
    fn after_clause_yields_labels_but_prose_does_not() {
        assert_eq!(parse_predecessors("Ship it (After: api, ui)."), ["api", "ui"]);
        assert!(parse_predecessors("Ship it (after the release)").is_empty());
        assert!(parse_predecessors("Ship it (before api)").is_empty());
    }

    #[test]
    fn task_waits_only_for_incomplete_predecessors() {
        let states =
            list_unclaimed_states("- [x] db: Schema\n- [ ] api: Routes (after db)\n- [ ] Page (after db, api)\n");
        let statuses: Vec<TaskStatus> = states.iter().map(|task| task.status).collect();
        assert_eq!(statuses, [TaskStatus::Done, TaskStatus::Ready, TaskStatus::Waiting]);
        assert_eq!(states[2].waits_for, ["api"]);
    }

    #[test]
    fn duplicate_labels_are_replaced_by_task_numbers() {
        let states = list_unclaimed_states("- [ ] api: Read\n- [ ] API: Write\n- [ ] ui: Page\n");
        let ids: Vec<&str> = states.iter().map(|task| task.id.as_str()).collect();
        assert_eq!(ids, ["1", "2", "ui"]);
    }
}
