//! Approves or rejects a pending proposal.

use jiff::Timestamp;

use super::rewrite::{plan_rewrites, write_with_rollback};
use super::{Proposal, ProposalDecision, Result, SpecError};
use crate::redact::Redacted;
use crate::workspace::Workspace;

/// Returns the error message that approving `proposal` would produce, or `None` if its edits still apply.
pub fn find_approval_blocker(workspace: &Workspace, proposal: &Proposal) -> Option<String> {
    plan_rewrites(workspace, proposal).err().map(|error| error.to_string())
}

/// Records the reviewer's decision, and applies the edits if `approved` is true. `proposal` is the version that the
/// reviewer read: its file is not read again.
pub fn decide_proposal(
    workspace: &Workspace,
    proposal: &Proposal,
    approved: bool,
    note: Option<&str>,
) -> Result<Proposal> {
    let _lock = workspace.get_state().acquire_lock()?;
    let note = note.map(|note| Redacted::known_formats_only(note.trim()).into_string()).filter(|note| !note.is_empty());
    let decision = ProposalDecision { approved, by: workspace.get_repo().get_user_name()?, at: Timestamp::now(), note };
    let path = format!("{}/decisions/{}.md", workspace.get_layout().dir, proposal.id);
    let decided_proposal = Proposal { decision: Some(decision), path, ..proposal.clone() };

    let is_pending_file_missing = workspace.resolve_repo_path(&proposal.path).is_ok_and(|path| !path.exists());
    if is_pending_file_missing || workspace.get_files().get(&decided_proposal.path).is_some() {
        return Err(SpecError::AlreadyDecided { id: proposal.id.clone(), path: proposal.path.clone() });
    }

    let rewrites = if approved { plan_rewrites(workspace, proposal)? } else { Vec::new() };
    write_with_rollback(workspace, &rewrites, || {
        // Reload the workspace, so that edits that make the configuration invalid are rolled back.
        Workspace::from_repo(workspace.get_repo())?;
        let markdown = decided_proposal.render_markdown();
        Ok(workspace.write_or_remove_file(&decided_proposal.path, Some(markdown.as_bytes()))?)
    })?;
    workspace.write_or_remove_file(&proposal.path, None)?;
    Ok(decided_proposal)
}
