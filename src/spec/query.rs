//! Read-only queries for the current spec and for the git history of an entry.

use std::collections::BTreeMap;

use serde::Serialize;

use super::proposal::render_line_diff;
use super::proposal_queue::list_pending_proposals;
use super::{Result, SpecError, load_spec};
use crate::config::ConfigLayout;
use crate::config::spec::{self, Spec, SpecEntry, SpecSection};
use crate::i18n::tr;
use crate::workspace::Workspace;

#[derive(Serialize)]
pub struct SpecExcerpt {
    schema: u32,
    /// The text of the selected entries, or of all spec files if there is no selection.
    pub markdown: String,
    pub entries: Vec<SpecEntry>,
    /// The reference and the question of each entry that is an assumption.
    pub questions: Vec<(String, String)>,
}

#[derive(Serialize)]
pub struct SpecEntryVersion {
    /// `None` for the uncommitted version.
    pub commit: Option<String>,
    pub origin: String,
    /// Empty if this version removed the entry.
    pub text: String,
    pub diff: String,
}

#[derive(Serialize)]
pub struct SpecStatistics {
    #[serde(rename = "entries")]
    entry_counts: BTreeMap<&'static str, usize>,
    #[serde(rename = "rules")]
    rule_count: usize,
    #[serde(rename = "pending")]
    pending_proposal_count: usize,
    #[serde(rename = "checkpoints")]
    checkpoint_count: usize,
    #[serde(rename = "open_questions")]
    open_question_count: usize,
}

/// Whether `name` is the section, the key or the reference of `entry`.
fn matches_name(entry: &SpecEntry, name: &str) -> bool {
    SpecSection::from_name(name) == Some(entry.section)
        || entry.key.eq_ignore_ascii_case(name)
        || entry.format_reference().eq_ignore_ascii_case(name)
}

fn is_section_name(name: &str) -> bool {
    SpecSection::from_name(name).is_some()
}

fn has_open_question(entry: &SpecEntry) -> bool {
    entry.assumption || entry.question.is_some()
}

fn build_unknown_entry_error(spec: &Spec, name: &str) -> SpecError {
    let keys = spec.entries.iter().map(|entry| entry.key.as_str());
    let known_names = keys.chain(SpecSection::ALL.map(SpecSection::as_str)).map(str::to_owned).collect();
    SpecError::UnknownEntry { name: name.to_owned(), known_names }
}

pub fn compute_spec_statistics(workspace: &Workspace) -> Result<SpecStatistics> {
    let spec = load_spec(workspace)?;
    let mut entry_counts = BTreeMap::new();
    for entry in &spec.entries {
        *entry_counts.entry(entry.section.as_str()).or_default() += 1;
    }
    Ok(SpecStatistics {
        entry_counts,
        rule_count: workspace.get_config().rules.len(),
        pending_proposal_count: list_pending_proposals(workspace)?.len(),
        checkpoint_count: workspace.get_state().list_checkpoint_ids().len(),
        open_question_count: spec.entries.iter().filter(|entry| has_open_question(entry)).count(),
    })
}

/// Each of `names` is `SECTION`, `KEY` or `SECTION/KEY`. If `names` is empty, the excerpt is the entire spec.
pub fn build_spec_excerpt(workspace: &Workspace, names: &[String]) -> Result<SpecExcerpt> {
    let spec = load_spec(workspace)?;
    for name in names {
        if !is_section_name(name) && !spec.entries.iter().any(|entry| matches_name(entry, name)) {
            return Err(build_unknown_entry_error(&spec, name));
        }
    }
    let is_selected = |entry: &&SpecEntry| names.is_empty() || names.iter().any(|name| matches_name(entry, name));
    let entries: Vec<SpecEntry> = spec.entries.iter().filter(is_selected).cloned().collect();
    let texts: Vec<String> = if names.is_empty() {
        spec.files.iter().map(|file| format!("<!-- {} -->\n{}", file.path, file.text.trim_end())).collect()
    } else {
        entries.iter().map(|entry| entry.text.clone()).collect()
    };
    let mut questions = Vec::new();
    for entry in entries.iter().filter(|entry| has_open_question(entry)) {
        let question = entry.question.clone().unwrap_or_else(|| tr!("Is this right? {}", entry.title));
        questions.push((entry.format_reference(), question));
    }
    Ok(SpecExcerpt { schema: 1, markdown: texts.join("\n\n"), entries, questions })
}

/// Returns the reference of the entry `name`, which must be in a section that supports layouts.
pub fn resolve_screen_reference(workspace: &Workspace, name: &str) -> Result<String> {
    let spec = load_spec(workspace)?;
    let Some(entry) = spec.entries.iter().find(|entry| matches_name(entry, name) && !is_section_name(name)) else {
        return Err(build_unknown_entry_error(&spec, name));
    };
    match entry.section {
        SpecSection::Structure | SpecSection::Design => Ok(entry.format_reference()),
        section => Err(SpecError::LayoutNotSupported { section }),
    }
}

/// Returns each version of the entry `name` in the git history and the working tree, oldest first.
pub fn list_entry_versions(workspace: &Workspace, name: &str) -> Result<Vec<SpecEntryVersion>> {
    let spec = load_spec(workspace)?;
    let layout = workspace.get_layout();
    let current_entry = spec.entries.iter().find(|entry| matches_name(entry, name));
    let can_contain_entry = |path: &str| match current_entry {
        Some(entry) => entry.section.is_defined_in(layout, path),
        None => SpecSection::ALL.into_iter().any(|section| section.is_defined_in(layout, path)),
    };
    let mut versions = Vec::new();
    let mut containing_path = None;
    for revision in workspace.get_repo().list_revisions(&layout.dir, &can_contain_entry)? {
        let entry = revision.files.iter().find_map(|(path, text)| find_entry_in_file(layout, path, text, name));
        // If the commit changed the file that contained the entry and no changed file has the entry, it was removed.
        let changes_containing_file = revision.files.iter().any(|(path, _)| Some(path) == containing_path.as_ref());
        if entry.is_some() || changes_containing_file {
            containing_path = entry.as_ref().map(|entry| entry.file.clone());
            let text = entry.map(|entry| entry.text).unwrap_or_default();
            push_if_changed(&mut versions, Some(revision.commit), revision.description, text);
        }
    }
    let current_text = current_entry.map(|entry| entry.text.clone()).unwrap_or_default();
    push_if_changed(&mut versions, None, tr!("not committed").into(), current_text);
    if versions.is_empty() || is_section_name(name) {
        return Err(build_unknown_entry_error(&spec, name));
    }
    Ok(versions)
}

fn find_entry_in_file(layout: &ConfigLayout, path: &str, text: &str, name: &str) -> Option<SpecEntry> {
    spec::parse_entries(layout, path, text).into_iter().find(|entry| matches_name(entry, name))
}

/// Appends a version to `versions`, unless `text` equals the text of the last version.
fn push_if_changed(versions: &mut Vec<SpecEntryVersion>, commit: Option<String>, origin: String, text: String) {
    let previous_text = versions.last().map_or("", |version| version.text.as_str());
    if previous_text != text {
        let diff = render_line_diff(previous_text, &text);
        versions.push(SpecEntryVersion { commit, origin, text, diff });
    }
}
