//! Opens the note store of a workspace, and creates notes.

use jiff::Timestamp;

use super::error::{KnowledgeError, Result};
use crate::config::{MAX_CONFIG_FILE_BYTES, PathPatterns, PatternAnchor};
use crate::knowledge::{NewNote, Note, NoteStore};
use crate::redact::Redacted;
use crate::workspace::Workspace;

pub fn open_note_store(workspace: &Workspace) -> NoteStore {
    NoteStore::from_layout(workspace.get_repo(), workspace.get_layout())
}

pub fn add_note(workspace: &Workspace, mut new_note: NewNote) -> Result<Note> {
    workspace.require_config()?;
    if new_note.title.trim().is_empty() {
        return Err(KnowledgeError::EmptyTitle);
    }
    if new_note.render_body().is_empty() && new_note.summary.as_ref().is_none_or(|summary| summary.trim().is_empty()) {
        return Err(KnowledgeError::EmptyContent);
    }
    let root = format!("{}/", workspace.get_repo().get_root().display()).replace('\\', "/");
    for file in &mut new_note.files {
        *file = file.replace('\\', "/").trim_start_matches(&root).trim_start_matches("./").to_owned();
    }
    if let Err(error) = PathPatterns::new(new_note.files.clone(), PatternAnchor::Anywhere) {
        return Err(KnowledgeError::InvalidPattern {
            pattern: new_note.files[error.index].clone(),
            cause: error.message,
        });
    }
    new_note.contract = workspace.resolve_contract_ids(new_note.contract.as_deref())?.into_iter().next();
    let text = Redacted::known_formats_only(&new_note.render_markdown(Timestamp::now())).into_string();
    if text.len() > MAX_CONFIG_FILE_BYTES {
        return Err(KnowledgeError::TooLarge);
    }
    let path = workspace.create_numbered_file(
        &workspace.get_layout().get_knowledge_directory(),
        &new_note.title,
        "md",
        &text,
    )?;
    Ok(Note::parse_markdown(&path, &text))
}
