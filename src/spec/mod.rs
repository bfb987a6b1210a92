//! Proposals, decisions, entry history and checkpoints. A change to the spec is applied only after a reviewer approves
//! it.

mod change;
mod checkpoints;
mod decision;
mod drift;
mod edit;
mod edit_builder;
mod error;
pub mod generate;
mod proposal;
mod proposal_queue;
mod proposal_request;
mod query;
mod revise;
mod rewrite;
mod security;
mod work_summary;

pub use change::{SpecChange, propose_spec_change};
pub use checkpoints::{create_checkpoint, list_checkpoints, load_checkpoint, render_restore_diff, restore_checkpoint};
pub use decision::{decide_proposal, find_approval_blocker};
pub use drift::build_drift_report;
pub use edit::{EditError, ProposalEdit};
pub use error::{Result, SpecError};
pub use proposal::{Proposal, ProposalDecision};
pub use proposal_queue::{create_proposal, list_decided_proposals, list_pending_proposals, load_pending_proposal};
pub use proposal_request::ProposalRequest;
pub use query::{
    SpecEntryVersion, SpecExcerpt, build_spec_excerpt, compute_spec_statistics, list_entry_versions,
    resolve_screen_reference,
};
pub use security::{SecuritySeverity, build_security_report, propose_security_rules};
pub use work_summary::{WorkSummary, propose_from_summary};

use crate::config::spec::{Spec, SpecSection};
use crate::workspace::Workspace;

pub fn load_spec(workspace: &Workspace) -> Result<Spec> {
    Ok(Spec::from_snapshot(workspace.get_files(), workspace.get_layout())?)
}

/// Whether the entries of `section` have an id such as `REQ-001`. The key of any other entry is the slug of its title.
fn has_explicit_keys(section: SpecSection) -> bool {
    matches!(section, SpecSection::Requirement | SpecSection::Step)
}
