//! Lists the proposal files, and adds proposals to the queue of pending ones.

use jiff::Timestamp;

use super::edit_builder::build_proposal_edits;
use super::rewrite::{FileRewrite, plan_rewrites};
use super::{Proposal, ProposalRequest, Result, SpecError, load_spec};
use crate::config::spec::Spec;
use crate::config::{ConfigFile, has_extension};
use crate::redact::Redacted;
use crate::util::text::to_slug;
use crate::workspace::Workspace;

fn load_proposals(workspace: &Workspace, subdirectory: &str) -> Result<Vec<Proposal>> {
    let layout = workspace.get_layout();
    if !layout.has_root_file {
        return Ok(Vec::new());
    }
    let entries = workspace.get_files().list_entries_under(&format!("{}/{subdirectory}", layout.dir));
    let mut proposals = Vec::new();
    for entry in entries.iter().filter(|entry| has_extension(&entry.path, &["md"])) {
        let file = ConfigFile::from_entry(workspace.get_files(), entry)?;
        // Users also keep their own Markdown files in these directories.
        if file.text.contains("\nproposed:") {
            proposals.push(Proposal::parse_file(&file)?);
        }
    }
    proposals.sort_by_key(|proposal| proposal.decision.as_ref().map_or(proposal.proposed, |decision| decision.at));
    Ok(proposals)
}

/// Returns the proposals that have no decision, oldest first.
pub fn list_pending_proposals(workspace: &Workspace) -> Result<Vec<Proposal>> {
    load_proposals(workspace, "proposals")
}

/// Returns the approved and rejected proposals, oldest decision first.
pub fn list_decided_proposals(workspace: &Workspace) -> Result<Vec<Proposal>> {
    load_proposals(workspace, "decisions")
}

pub fn load_pending_proposal(workspace: &Workspace, id: &str) -> Result<Proposal> {
    let mut pending_proposals = list_pending_proposals(workspace)?;
    match pending_proposals.iter().position(|proposal| proposal.id == id) {
        Some(index) => Ok(pending_proposals.swap_remove(index)),
        None => Err(SpecError::UnknownProposal {
            id: id.to_owned(),
            pending_ids: pending_proposals.into_iter().map(|proposal| proposal.id).collect(),
        }),
    }
}

/// Runs `operation` under the state lock, on a workspace that is loaded after the lock is acquired. A new entry's id
/// depends on the spec and the pending proposals, which another process may have changed since `workspace` was loaded.
pub(super) fn with_locked_workspace<T>(
    workspace: &Workspace,
    operation: impl FnOnce(&Workspace) -> Result<T>,
) -> Result<T> {
    workspace.require_config()?;
    let _lock = workspace.get_state().acquire_lock()?;
    operation(&Workspace::from_repo(workspace.get_repo())?)
}

pub fn create_proposal(workspace: &Workspace, request: &ProposalRequest) -> Result<Proposal> {
    with_locked_workspace(workspace, |workspace| propose_under_lock(workspace, request))
}

fn propose_under_lock(workspace: &Workspace, request: &ProposalRequest) -> Result<Proposal> {
    let pending_proposals = list_pending_proposals(workspace)?;
    let proposal = build_proposal(workspace, &load_spec(workspace)?, request, &pending_proposals)?;
    if !plan_rewrites(workspace, &proposal)?.iter().any(FileRewrite::changes_file) {
        return Err(SpecError::EmptyProposal);
    }
    enqueue_proposal(workspace, proposal, &pending_proposals)
}

/// Converts `request` to a proposal against `spec`. A new entry gets a key that `pending_proposals` do not use.
pub(super) fn build_proposal(
    workspace: &Workspace,
    spec: &Spec,
    request: &ProposalRequest,
    pending_proposals: &[Proposal],
) -> Result<Proposal> {
    workspace.require_config()?;
    let reason = request.why.trim();
    if reason.is_empty() {
        return Err(SpecError::EmptyReason);
    }
    let pending_targets: Vec<&str> =
        pending_proposals.iter().flat_map(|proposal| &proposal.edits).map(|edit| edit.target.as_str()).collect();
    let mut edits = build_proposal_edits(workspace, spec, request, &pending_targets)?;
    for edit in &mut edits {
        edit.after = Redacted::known_formats_only(&edit.after).into_string();
    }
    Ok(Proposal {
        id: String::new(),
        path: String::new(),
        proposed: Timestamp::now(),
        why: Redacted::known_formats_only(reason).replace("\r\n", "\n"),
        edits,
        decision: None,
    })
}

/// Assigns an id to `proposal` and writes its file. If one of `pending_proposals` has the same edits, returns that
/// proposal instead.
pub(super) fn enqueue_proposal(
    workspace: &Workspace,
    mut proposal: Proposal,
    pending_proposals: &[Proposal],
) -> Result<Proposal> {
    if let Some(duplicate) = pending_proposals.iter().find(|pending| pending.edits == proposal.edits) {
        return Ok(duplicate.clone());
    }
    let file_stem = to_slug(&proposal.edits[0].target);
    let config_directory = &workspace.get_layout().dir;
    workspace.create_unique_file(&file_stem, |id| {
        let is_decided = workspace.get_files().get(&format!("{config_directory}/decisions/{id}.md")).is_some();
        if is_decided {
            return None;
        }
        proposal.id = id.to_owned();
        proposal.path = format!("{config_directory}/proposals/{id}.md");
        Some((proposal.path.clone(), proposal.render_markdown()))
    })?;
    Ok(proposal)
}
