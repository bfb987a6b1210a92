//! Converts spec changes in the JSON format that a model writes to proposals.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::proposal_queue::{
    build_proposal, create_proposal, enqueue_proposal, list_pending_proposals, with_locked_workspace,
};
use super::{Proposal, ProposalRequest, Result, SpecError, has_explicit_keys, load_spec};
use crate::config::markdown::escape_markdown;
use crate::config::screen::LayoutBlock;
use crate::config::spec::{Spec, SpecSection};
use crate::i18n::tr;
use crate::util::choice::{choices, format_enum_value};
use crate::util::text::to_slug;
use crate::workspace::Workspace;

choices! {
    SpecChangeTarget { #[default] Entry, DesignRule }
    SpecChangeOperation { #[default] Create, Update, Delete }
    SpecEntryType { Constitution, Structure, Design, #[default] Requirement, Step, Decision }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SpecChange {
    target: SpecChangeTarget,
    #[serde(rename = "op")]
    operation: SpecChangeOperation,
    rationale: String,
    entry_type: Option<SpecEntryType>,
    /// Only requirements and steps accept a custom key. Other keys are the title in lower case with hyphens
    key: Option<String>,
    title: Option<String>,
    body: Option<String>,
    #[serde(default)]
    data: SpecChangeData,
    phase: Option<u32>,
    rule: Option<String>,
    scope: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SpecChangeData {
    kind: Option<String>,
    parent: Option<String>,
    path: Option<String>,
    #[serde(rename = "why")]
    reason: Option<String>,
    verify: Option<String>,
    layout: Option<LayoutBlock>,
    /// Marks the entry as an assumption
    question: Option<String>,
}

pub(super) enum ChangeSetOutcome {
    Queued(Vec<Proposal>),
    /// Nothing was queued. Contains one message for each invalid change.
    Invalid(Vec<String>),
}

/// The in-memory state after some of the changes in a set have been applied.
struct ChangeSetBuilder {
    spec: Spec,
    /// The pending proposals, followed by the proposals for the applied changes.
    queue: Vec<Proposal>,
    /// Maps the key that a change requested to the key that its entry received.
    assigned_keys: HashMap<String, String>,
}

impl ChangeSetBuilder {
    /// Applies `change` to `spec` and appends its proposal to `queue`, unless the change has no effect.
    fn apply_change(&mut self, workspace: &Workspace, mut change: SpecChange) -> Result<()> {
        let requested_key = change.key.take();
        change.key = requested_key
            .as_ref()
            .map(|key| self.assigned_keys.get(key).unwrap_or(key))
            .filter(|key| !change.has_key_conflict(key, &self.queue))
            .cloned();
        let request = change.into_proposal_request(&self.spec, &self.assigned_keys)?;
        let proposal = build_proposal(workspace, &self.spec, &request, &self.queue)?;

        let edit = &proposal.edits[0];
        let old_text = self.spec.files.iter().find(|file| file.path == edit.file).map_or("", |file| &file.text);
        let new_text = edit.apply_to_text(workspace.get_layout(), old_text)?;
        if new_text == old_text {
            return Ok(());
        }
        self.spec.replace_file(workspace.get_layout(), &edit.file, new_text);
        if let Some(requested_key) = requested_key
            && let Some(entry) = self.spec.entries.iter().find(|entry| entry.text == edit.after)
        {
            self.assigned_keys.insert(requested_key, entry.key.clone());
        }
        self.queue.push(proposal);
        Ok(())
    }
}

pub fn propose_spec_change(workspace: &Workspace, change: SpecChange) -> Result<Proposal> {
    let request = change.into_proposal_request(&load_spec(workspace)?, &HashMap::new())?;
    create_proposal(workspace, &request)
}

/// Queues all of `changes`, or none if any is invalid. A change may depend on earlier changes in the set.
pub(super) fn propose_spec_changes(workspace: &Workspace, changes: Vec<SpecChange>) -> Result<ChangeSetOutcome> {
    with_locked_workspace(workspace, |workspace| propose_changes_under_lock(workspace, changes))
}

fn propose_changes_under_lock(workspace: &Workspace, changes: Vec<SpecChange>) -> Result<ChangeSetOutcome> {
    let mut builder = ChangeSetBuilder {
        spec: load_spec(workspace)?,
        queue: list_pending_proposals(workspace)?,
        assigned_keys: HashMap::new(),
    };
    let pending_count = builder.queue.len();
    let mut error_messages = Vec::new();
    for (index, change) in sort_parents_first(changes) {
        if let Err(error) = builder.apply_change(workspace, change) {
            error_messages.push(tr!("Change {}: {error}.", index + 1, error));
        }
    }
    if !error_messages.is_empty() {
        return Ok(ChangeSetOutcome::Invalid(error_messages));
    }
    let mut queued_proposals = Vec::new();
    for proposal in builder.queue.split_off(pending_count) {
        queued_proposals.push(enqueue_proposal(workspace, proposal, &builder.queue)?);
    }
    Ok(ChangeSetOutcome::Queued(queued_proposals))
}

/// Orders `changes` so that each follows the change that creates its parent. Returns each with its original index.
fn sort_parents_first(changes: Vec<SpecChange>) -> Vec<(usize, SpecChange)> {
    let find_parent_index = |change: &SpecChange| {
        let parent_key = change.data.parent.as_ref()?;
        changes.iter().position(|candidate| candidate.creates_entry(parent_key))
    };
    let parent_indices: Vec<Option<usize>> = changes.iter().map(find_parent_index).collect();
    let mut indexed_changes: Vec<_> = changes.into_iter().enumerate().collect();
    indexed_changes.sort_by_cached_key(|(index, _)| {
        // `take` ends the iteration if the parents form a cycle.
        let ancestor_indices: Vec<usize> =
            std::iter::successors(Some(*index), |index| parent_indices[*index]).take(parent_indices.len()).collect();
        (ancestor_indices.iter().max().copied(), ancestor_indices.len())
    });
    indexed_changes
}

impl SpecChange {
    /// Whether this change creates an entry whose key or title matches `name`.
    fn creates_entry(&self, name: &str) -> bool {
        self.operation == SpecChangeOperation::Create
            && (self.key.as_deref() == Some(name)
                || self.title.as_ref().is_some_and(|title| to_slug(title) == to_slug(name)))
    }

    /// Whether this change creates an entry, and a proposal in `queue` already assigns `key` to a different new entry.
    fn has_key_conflict(&self, key: &str, queue: &[Proposal]) -> bool {
        if self.operation != SpecChangeOperation::Create {
            return false;
        }
        let (Some(entry_type), Some(title)) = (self.entry_type, &self.title) else {
            return false;
        };
        let target = format!("{}/{key}", format_enum_value(&entry_type));
        queue.iter().flat_map(|proposal| &proposal.edits).any(|edit| {
            edit.target == target && edit.before.is_empty() && !edit.after.contains(&escape_markdown(title))
        })
    }

    fn resolve_section(&self) -> Result<SpecSection> {
        match self.target {
            SpecChangeTarget::DesignRule => {
                if self.operation == SpecChangeOperation::Create && self.rule.is_none() && self.title.is_none() {
                    return Err(SpecError::MissingDesignRuleText);
                }
                Ok(SpecSection::DesignRule)
            }
            SpecChangeTarget::Entry => {
                let entry_type = self.entry_type.ok_or(SpecError::MissingEntryType)?;
                Ok(SpecSection::from_name(&format_enum_value(&entry_type)).unwrap_or(SpecSection::Requirement))
            }
        }
    }

    /// Returns the key of the existing entry that this change refers to, or else the key that the change requests. An
    /// empty key means that one is generated.
    fn resolve_key(&self, spec: &Spec, section: SpecSection, title: Option<&str>) -> String {
        let title_slug = title.filter(|_| !has_explicit_keys(section)).map(to_slug);
        let candidate_keys = [self.key.clone(), self.key.as_deref().map(to_slug), title_slug];
        for key in candidate_keys.into_iter().flatten() {
            if let Some(entry) = spec.filter_entries(section).find(|entry| entry.key.eq_ignore_ascii_case(&key)) {
                return entry.key.clone();
            }
        }
        let uses_requested_key =
            has_explicit_keys(section) || title.is_none() || self.operation == SpecChangeOperation::Delete;
        if uses_requested_key { self.key.clone().unwrap_or_default() } else { String::new() }
    }

    /// Builds a request that updates the entry if `spec` contains it, and otherwise creates it. `assigned_keys` maps
    /// the keys that earlier changes in the set requested to the keys that they received.
    fn into_proposal_request(self, spec: &Spec, assigned_keys: &HashMap<String, String>) -> Result<ProposalRequest> {
        let section = self.resolve_section()?;
        let title = match &self.rule {
            Some(rule) => ProposalRequest::from_design_rule(rule, self.scope.as_deref(), "").title,
            None => self.title.clone(),
        };
        let key = self.resolve_key(spec, section, title.as_deref());
        let request = ProposalRequest {
            target: format!("{}/{key}", section.as_str()),
            why: self.rationale,
            ..ProposalRequest::default()
        };
        if self.operation == SpecChangeOperation::Delete {
            return Ok(ProposalRequest { delete: true, ..request });
        }
        let SpecChangeData { kind, parent, path, reason, verify, question, layout } = self.data;
        let parent = parent
            .filter(|parent| !parent.trim().is_empty())
            .map(|parent| assigned_keys.get(&parent).cloned().unwrap_or(parent));
        let phase = self.phase.filter(|_| section == SpecSection::Step);
        Ok(ProposalRequest {
            title,
            body: self.body,
            reason,
            layout,
            kind,
            parent,
            path,
            verify,
            question,
            phase,
            ..request
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn sort_nodes(nodes: &[(&str, Option<&str>)]) -> serde_json::Result<Vec<usize>> {
        let mut changes = Vec::new();
        for (title, parent) in nodes {
            changes.push(serde_json::from_value(json!({
                "target": "entry", "op": "create", "rationale": "Test.", "title": title, "data": { "parent": parent },
            }))?);
        }
        Ok(sort_parents_first(changes).into_iter().map(|(index, _)| index).collect())
    }

    #[test]
    fn child_is_sorted_after_the_change_that_creates_its_parent() -> serde_json::Result<()> {
        assert_eq!(sort_nodes(&[("Cart", Some("web-shop")), ("Docs", None), ("Web shop", None)])?, [1, 2, 0]);
        Ok(())
    }

    #[test]
    fn parent_cycle_keeps_the_original_order() -> serde_json::Result<()> {
        assert_eq!(sort_nodes(&[("A", Some("b")), ("B", Some("a"))])?, [0, 1]);
        Ok(())
    }
}
