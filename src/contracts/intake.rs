//! Records ideas. An idea has the file format of a contract, but is not enforced until it is accepted.

use std::collections::HashSet;

use rayon::prelude::*;
use serde::Serialize;

use super::creation::NewContract;
use super::record::ContractRecord;
use super::roadmap::load_roadmap;
use super::{ContractsError, Result};
use crate::config::spec::SpecSection;
use crate::config::{ConfigFile, Contract, Priority, has_extension};
use crate::knowledge::extract_terms;
use crate::redact::Redacted;
use crate::spec;
use crate::util::text::{collapse_whitespace, find_closest_match};
use crate::workspace::Workspace;

const MAX_IDEA_BYTES: usize = 20_000;
const MAX_TITLE_CHARS: usize = 100;
const MAX_SIMILAR_COUNT: usize = 5;
const DUPLICATE_THRESHOLD: f64 = 0.8;
const RELATED_THRESHOLD: f64 = 0.35;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum SimilarityRelation {
    Duplicate,
    Related,
}

impl From<SimilarityRelation> for String {
    fn from(relation: SimilarityRelation) -> Self {
        match relation {
            SimilarityRelation::Duplicate => "duplicate".into(),
            SimilarityRelation::Related => "related".into(),
        }
    }
}

#[derive(Serialize)]
pub struct SimilarityMatch {
    pub relation: SimilarityRelation,
    /// The label to print: `idea`, `milestone`, `requirement`, or the status of a contract.
    pub kind: &'static str,
    pub id: String,
    pub title: String,
    /// The Dice coefficient of the idea's terms and the title's terms, from 0 to 1.
    pub overlap: f64,
}

#[derive(Serialize)]
pub struct IntakeOutcome {
    /// `None` in a dry run, unless an identical idea exists.
    pub idea: Option<ContractRecord>,
    /// False in a dry run, or if an identical idea exists.
    pub recorded: bool,
    pub similar: Vec<SimilarityMatch>,
}

fn load_idea_files(workspace: &Workspace) -> Result<Vec<Contract>> {
    workspace.require_config()?;
    let files = workspace.get_files();
    let mut ideas = Vec::new();
    for entry in files.list_entries_under(&workspace.get_layout().get_intake_directory()) {
        if has_extension(&entry.path, &["md"]) && !entry.path.to_lowercase().ends_with("/readme.md") {
            ideas.push(Contract::from_file(ConfigFile::from_entry(files, entry)?)?);
        }
    }
    Ok(ideas)
}

/// Returns the recorded ideas, highest priority first.
pub fn list_ideas(workspace: &Workspace) -> Result<Vec<ContractRecord>> {
    let mut ideas: Vec<ContractRecord> = load_idea_files(workspace)?.iter().map(ContractRecord::from).collect();
    ideas.sort_by_key(|idea| idea.priority);
    Ok(ideas)
}

fn extract_term_set(text: &str) -> HashSet<String> {
    extract_terms(text, true).into_iter().collect()
}

/// Returns the relation and the overlap of `title` with an idea, or `None` if they are unrelated.
fn measure_similarity(idea_terms: &HashSet<String>, title: &str) -> Option<(SimilarityRelation, f64)> {
    let title_terms = extract_term_set(title);
    let shared_count = idea_terms.intersection(&title_terms).count();
    let total_count = (idea_terms.len() + title_terms.len()).max(1);
    let overlap = (200.0 * shared_count as f64 / total_count as f64).round() / 100.0;
    // An idea that contains every term of the title is related, even if its length makes `overlap` low.
    let contains_title = shared_count > 1 && shared_count == title_terms.len();
    if overlap >= DUPLICATE_THRESHOLD {
        Some((SimilarityRelation::Duplicate, overlap))
    } else if overlap >= RELATED_THRESHOLD || contains_title {
        Some((SimilarityRelation::Related, overlap))
    } else {
        None
    }
}

fn find_similar_items(workspace: &Workspace, idea_text: &str, ideas: &[Contract]) -> Result<Vec<SimilarityMatch>> {
    let contracts = workspace.load_all_contracts()?;
    let roadmap = load_roadmap(workspace)?;
    let spec = spec::load_spec(workspace)?;
    let mut candidates = Vec::new();
    candidates.extend(contracts.iter().map(|contract| (contract.status.as_str(), &contract.id, &contract.title)));
    candidates.extend(ideas.iter().map(|idea| ("idea", &idea.id, &idea.title)));
    candidates.extend(roadmap.milestones.iter().map(|milestone| ("milestone", &milestone.id, &milestone.title)));
    candidates
        .extend(spec.filter_entries(SpecSection::Requirement).map(|entry| ("requirement", &entry.key, &entry.title)));

    let idea_terms = extract_term_set(idea_text);
    let mut matches: Vec<SimilarityMatch> = candidates
        .into_par_iter()
        .filter_map(|(kind, id, title)| {
            let (relation, overlap) = measure_similarity(&idea_terms, title)?;
            Some(SimilarityMatch { relation, kind, id: id.clone(), title: title.clone(), overlap })
        })
        .collect();
    matches.sort_by(|left, right| right.overlap.total_cmp(&left.overlap));
    matches.truncate(MAX_SIMILAR_COUNT);
    Ok(matches)
}

pub fn record_idea(
    workspace: &Workspace,
    idea_text: &str,
    priority: Option<Priority>,
    is_dry_run: bool,
) -> Result<IntakeOutcome> {
    if idea_text.trim().is_empty() || idea_text.len() > MAX_IDEA_BYTES {
        return Err(ContractsError::InvalidIdeaLength);
    }
    let idea_text = collapse_whitespace(&Redacted::known_formats_only(idea_text));
    let ideas = load_idea_files(workspace)?;
    let similar = find_similar_items(workspace, &idea_text, &ideas)?;
    let title = Redacted::known_formats_only(&idea_text).truncate(MAX_TITLE_CHARS).into_string();
    let goal = (title != idea_text).then_some(idea_text);
    let new_contract = NewContract { title, goal, priority, ..NewContract::default() };
    let text = new_contract.render_markdown(None);

    let draft = Contract::from_file(ConfigFile { path: String::new(), text: text.clone() })?;
    let identical_idea =
        ideas.iter().find(|idea| idea.title == draft.title && idea.extract_goal() == draft.extract_goal());
    if identical_idea.is_some() || is_dry_run {
        return Ok(IntakeOutcome { idea: identical_idea.map(ContractRecord::from), recorded: false, similar });
    }
    let directory = workspace.get_layout().get_intake_directory();
    let path = workspace.create_numbered_file(&directory, &new_contract.title, "md", &text)?;
    let idea = Contract::from_file(ConfigFile { path, text })?;
    Ok(IntakeOutcome { idea: Some(ContractRecord::from(&idea)), recorded: true, similar })
}

/// Moves the file of idea `id` to the contracts directory, which preserves any manual edits.
pub fn accept_idea(workspace: &Workspace, id: &str) -> Result<ContractRecord> {
    let ideas = load_idea_files(workspace)?;
    let Some(idea) = ideas.iter().find(|idea| idea.id == id) else {
        let suggestion = find_closest_match(id, ideas.iter().map(|idea| idea.id.as_str())).map(str::to_owned);
        return Err(ContractsError::UnknownIdea { id: id.into(), suggestion });
    };
    if workspace.has_contract(id) {
        return Err(ContractsError::IdeaIdConflict { id: id.into(), path: idea.file.path.clone() });
    }
    let path = format!("{}/{id}.md", workspace.get_layout().get_contracts_directory());
    workspace.move_file(&idea.file.path, &path)?;
    Ok(ContractRecord { path, ..ContractRecord::from(idea) })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn classify_title(idea_text: &str, title: &str) -> Option<SimilarityRelation> {
        measure_similarity(&extract_term_set(idea_text), title).map(|(relation, _)| relation)
    }

    #[test]
    fn same_terms_are_a_duplicate_and_disjoint_terms_are_unrelated() {
        assert_eq!(classify_title("export invoices", "Export invoices"), Some(SimilarityRelation::Duplicate));
        assert_eq!(classify_title("export invoices", "Reset passwords"), None);
    }

    #[test]
    fn long_idea_that_contains_the_title_is_related() {
        let idea_text =
            "export invoices nightly, compress archives, encrypt backups, notify accountants, rotate keys, purge logs";
        assert_eq!(classify_title(idea_text, "Export invoices"), Some(SimilarityRelation::Related));
    }
}
