//! Computes the file contents that a proposal produces, and writes a set of files with rollback.

use std::{fs, io};

use super::{EditError, Proposal, ProposalEdit, Result, SpecError};
use crate::config::{ConfigFile, load_toml_rules};
use crate::workspace::{Workspace, WorkspaceError};

pub(super) struct FileRewrite {
    pub path: String,
    /// `None` if the file does not exist.
    pub old_text: Option<String>,
    pub new_text: String,
}

impl FileRewrite {
    pub fn changes_file(&self) -> bool {
        self.old_text.as_ref() != Some(&self.new_text)
    }
}

pub(super) fn read_file_if_exists(workspace: &Workspace, path: &str) -> Result<Option<String>> {
    match workspace.resolve_repo_path(path).and_then(fs::read_to_string) {
        Ok(text) => Ok(Some(text)),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(source) => Err(WorkspaceError::Edit { path: path.into(), source }.into()),
    }
}

/// Writes `rewrites`, then calls `after_write`. If a write or `after_write` fails, restores every file.
pub(super) fn write_with_rollback(
    workspace: &Workspace,
    rewrites: &[FileRewrite],
    after_write: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let result = write_new_texts(workspace, rewrites).and_then(|()| after_write());
    if result.is_err() {
        for rewrite in rewrites {
            workspace.write_or_remove_file(&rewrite.path, rewrite.old_text.as_deref().map(str::as_bytes))?;
        }
    }
    result
}

fn write_new_texts(workspace: &Workspace, rewrites: &[FileRewrite]) -> Result<()> {
    for rewrite in rewrites {
        workspace.write_or_remove_file(&rewrite.path, Some(rewrite.new_text.as_bytes()))?;
    }
    Ok(())
}

/// Returns the rewrites that approving `proposal` would apply to the current content on disk.
pub(super) fn plan_rewrites(workspace: &Workspace, proposal: &Proposal) -> Result<Vec<FileRewrite>> {
    let layout = workspace.get_layout();
    let mut rewrites: Vec<FileRewrite> = Vec::new();
    for edit in &proposal.edits {
        if !edit.has_valid_target_file(layout) || rewrites.iter().any(|rewrite| rewrite.path == edit.file) {
            return Err(EditError::InvalidFile { target: edit.target.clone(), file: edit.file.clone() }.into());
        }
        let old_text = read_file_if_exists(workspace, &edit.file)?;
        let new_text = edit.apply_to_text(layout, old_text.as_deref().unwrap_or_default())?;
        let rewrite = FileRewrite { path: edit.file.clone(), old_text, new_text };
        if let Some(rule_id) = edit.target.strip_prefix("rule/")
            && rewrite.changes_file()
        {
            validate_new_rule(workspace, edit, rule_id)?;
        }
        rewrites.push(rewrite);
    }
    Ok(rewrites)
}

/// Requires that `edit` defines only the rule `rule_id`, and that the configuration does not use that id yet.
fn validate_new_rule(workspace: &Workspace, edit: &ProposalEdit, rule_id: &str) -> Result<()> {
    let rules = load_toml_rules(&ConfigFile { path: edit.target.clone(), text: edit.after.clone() })?;
    if workspace.get_config().find_rule(rule_id).is_some() || rules.iter().map(|rule| &rule.id).ne([rule_id]) {
        return Err(SpecError::InvalidNewRule { id: rule_id.to_owned() });
    }
    Ok(())
}
