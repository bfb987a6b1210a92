//! Saves and restores the on-disk content of the spec, the rules and harness.toml, including uncommitted changes.

use std::collections::BTreeSet;
use std::fs;

use super::{Result, SpecError};
use crate::config::{ConfigLayout, FileRole};
use crate::redact::Redacted;
use crate::state::Checkpoint;
use crate::util::text::decode_text;
use crate::workspace::{Workspace, WorkspaceError};

/// A path and the content of that file.
type SavedFileContent = (String, Vec<u8>);

/// One file that a restore writes or removes.
struct RestoreChange {
    path: String,
    /// `None` if the checkpoint does not contain the file.
    saved_content: Option<Vec<u8>>,
}

fn is_checkpointed(layout: &ConfigLayout, path: &str) -> bool {
    layout.get_role(path).is_some_and(|role| role.is_gate_config() || role == FileRole::Spec)
}

pub fn list_checkpoints(workspace: &Workspace) -> Result<Vec<Checkpoint>> {
    Ok(workspace.get_state().load_checkpoints()?)
}

pub fn load_checkpoint(workspace: &Workspace, id: u64) -> Result<Checkpoint> {
    list_checkpoints(workspace)?
        .into_iter()
        .find(|checkpoint| checkpoint.id == id)
        .ok_or(SpecError::UnknownCheckpoint { id })
}

/// Reads the files that a checkpoint covers, and every other file that restoring `saved_files` would overwrite.
fn read_checkpointed_files(workspace: &Workspace, saved_files: &[SavedFileContent]) -> Result<Vec<SavedFileContent>> {
    let mut paths: BTreeSet<&String> = workspace
        .get_files()
        .get_entries()
        .iter()
        .filter(|entry| entry.on_disk && is_checkpointed(workspace.get_layout(), &entry.path))
        .map(|entry| &entry.path)
        .collect();
    // The snapshot omits files that git ignores, but a restore overwrites them too.
    let root = workspace.get_repo().get_root();
    paths.extend(saved_files.iter().map(|(path, _)| path).filter(|path| root.join(path).exists()));

    let mut files = Vec::new();
    for path in paths {
        let content = workspace
            .resolve_repo_path(path)
            .and_then(fs::read)
            .map_err(|source| WorkspaceError::Edit { path: path.into(), source })?;
        files.push((path.clone(), content));
    }
    Ok(files)
}

pub fn create_checkpoint(workspace: &Workspace, label: &str) -> Result<Checkpoint> {
    workspace.require_config()?;
    let files = read_checkpointed_files(workspace, &[])?;
    Ok(workspace.get_state().add_checkpoint(&Redacted::new(label), files)?)
}

fn list_restore_changes(workspace: &Workspace, checkpoint: &Checkpoint) -> Result<Vec<RestoreChange>> {
    let saved_files = checkpoint.decode_files();
    let current_files = read_checkpointed_files(workspace, &saved_files)?;
    let writes = saved_files
        .iter()
        .filter(|saved_file| !current_files.contains(saved_file))
        .map(|(path, content)| RestoreChange { path: path.clone(), saved_content: Some(content.clone()) });
    let removals = current_files
        .iter()
        .filter(|(path, _)| saved_files.iter().all(|(saved_path, _)| saved_path != path))
        .map(|(path, _)| RestoreChange { path: path.clone(), saved_content: None });
    Ok(writes.chain(removals).collect())
}

/// Returns the diff that restoring `checkpoint` would apply, or an empty string if no file would change.
pub fn render_restore_diff(workspace: &Workspace, checkpoint: &Checkpoint) -> Result<String> {
    let mut output = String::new();
    for RestoreChange { path, saved_content } in list_restore_changes(workspace, checkpoint)? {
        let current_text = workspace.get_files().read_text(&path).ok().flatten().unwrap_or_default();
        let saved_text = saved_content.as_deref().map(decode_text).unwrap_or_default();
        let diff = similar::TextDiff::from_lines(&current_text, &saved_text);
        let action = if saved_content.is_some() { "write " } else { "remove" };
        output += &format!("{action}  {path}\n{}", diff.unified_diff().context_radius(1));
    }
    Ok(output)
}

/// Restores `checkpoint`, and returns a new checkpoint of the replaced content so that the restore can be undone.
pub fn restore_checkpoint(workspace: &Workspace, checkpoint: &Checkpoint) -> Result<Checkpoint> {
    let current_files = read_checkpointed_files(workspace, &checkpoint.decode_files())?;
    let backup = workspace.get_state().add_checkpoint(&format!("Before restoring {}", checkpoint.id), current_files)?;
    let _lock = workspace.get_state().acquire_lock()?;
    for change in list_restore_changes(workspace, checkpoint)? {
        workspace.write_or_remove_file(&change.path, change.saved_content.as_deref())?;
    }
    Ok(backup)
}
