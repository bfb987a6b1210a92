//! Writes a draft to the repository as its initial spec.

use super::code_structure::with_code_structure;
use super::draft::SpecDraft;
use super::markdown::{SpecPages, list_round_trip_errors, render_pages};
use super::{GenerateError, GenerationKind, GenerationOutcome, Result};
use crate::install::{self, FileActionKind, InitOptions};
use crate::repo::Repo;
use crate::spec::rewrite::{FileRewrite, read_file_if_exists, write_with_rollback};
use crate::spec::{build_spec_excerpt, create_proposal, load_spec};
use crate::state::State;
use crate::workspace::Workspace;

/// Generates the structure section from the source code, without a model.
pub fn generate_spec_from_code(workspace: &Workspace) -> Result<GenerationOutcome> {
    GenerationKind::Reverse.check_preconditions(workspace)?;
    let draft = with_code_structure(workspace, |structure| structure.build_draft())?;
    if draft.structure.is_empty() {
        return Err(GenerateError::NoSourceCode);
    }
    write_spec_draft(workspace.get_repo(), GenerationKind::Reverse, &draft)
}

pub(super) fn write_spec_draft(repo: &Repo, purpose: GenerationKind, draft: &SpecDraft) -> Result<GenerationOutcome> {
    require_no_errors(draft.list_validation_errors())?;
    let pages = render_pages(draft);
    require_no_errors(list_round_trip_errors(draft, &pages))?;

    let lock = State::from_repo(repo).acquire_lock()?;
    let init_result = install::init_repo(repo, &InitOptions { workflow: false, action: None, pre_commit: false })?;
    let workspace = Workspace::from_repo(repo)?;
    purpose.check_preconditions(&workspace)?;
    let created_files = init_result.files.into_iter().filter(|file| file.action == FileActionKind::Created);
    let mut written_paths: Vec<String> = created_files.map(|file| file.path).collect();
    written_paths.extend(append_spec_pages(&workspace, pages)?);
    // `create_proposal` acquires the same lock.
    drop(lock);

    let workspace = Workspace::from_repo(repo)?;
    let mut proposals = Vec::new();
    if purpose == GenerationKind::Reverse {
        for request in with_code_structure(&workspace, |structure| structure.build_layer_rule_requests())? {
            proposals.push(create_proposal(&workspace, &request)?);
        }
    }
    Ok(GenerationOutcome {
        files: written_paths,
        questions: build_spec_excerpt(&workspace, &[])?.questions,
        warnings: draft.list_warnings(),
        reply: None,
        proposals,
    })
}

fn require_no_errors(validation_errors: Vec<String>) -> Result<()> {
    if validation_errors.is_empty() { Ok(()) } else { Err(GenerateError::InvalidAnswer { validation_errors }) }
}

/// Appends the entries of each page to its file, and returns the paths. Only a missing or blank file receives the
/// page's heading. If any write fails, every file is restored.
fn append_spec_pages(workspace: &Workspace, pages: SpecPages) -> Result<Vec<String>> {
    let spec = load_spec(workspace)?;
    let mut rewrites = Vec::new();
    for (file_name, page) in pages {
        let default_path = format!("{}/{file_name}", workspace.get_layout().dir);
        let path = match spec.files.iter().find(|file| file.path.eq_ignore_ascii_case(&default_path)) {
            Some(file) => file.path.clone(),
            None => default_path,
        };
        let old_text = read_file_if_exists(workspace, &path)?;
        let prefix = old_text.as_deref().filter(|text| !text.trim().is_empty()).unwrap_or(&page.heading);
        let new_text = append_text(prefix, &page.entries_text);
        rewrites.push(FileRewrite { path, old_text, new_text });
    }
    write_with_rollback(workspace, &rewrites, || Ok(()))?;
    Ok(rewrites.into_iter().map(|rewrite| rewrite.path).collect())
}

/// Appends `suffix` to `text` on a new line, using the line endings of `text`.
fn append_text(text: &str, suffix: &str) -> String {
    let separator = if text.ends_with('\n') { "" } else { "\n" };
    let mut addition = format!("{separator}{suffix}");
    if text.contains("\r\n") {
        addition = addition.replace('\n', "\r\n");
    }
    format!("{text}{addition}")
}
