//! `harness spec review`, `approve` and `reject`.

use crate::cli::CliExitCode;
use crate::cli::output::print_sanitized;
use crate::cli::prompt::TerminalPrompter;
use crate::i18n::tr;
use crate::repo::Repo;
use crate::spec::{self, Proposal};
use crate::util::text::format_count;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct DecisionArgs {
    /// The ids of the proposals, as listed by `harness spec pending`
    #[arg(required = true)]
    ids: Vec<String>,
    /// The reason, which is recorded with the decision
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decision {
    Approve,
    Reject,
}

pub(super) fn run_decision_command(
    repo: &Repo,
    args: &DecisionArgs,
    decision: Decision,
) -> miette::Result<CliExitCode> {
    let prompter = TerminalPrompter::require_terminal("spec review")?;
    let workspace = Workspace::from_repo(repo)?;
    let proposals: Vec<Proposal> =
        args.ids.iter().map(|id| spec::load_pending_proposal(&workspace, id)).collect::<Result<_, _>>()?;
    let question = match decision {
        Decision::Approve => tr!("\nApprove?"),
        Decision::Reject => tr!("\nReject?"),
    };
    for proposal in &proposals {
        print_sanitized(&proposal.render_details())?;
        if !prompter.request_confirmation(question)? {
            print_sanitized(tr!("The proposal is still pending."))?;
            return Ok(CliExitCode::Failure);
        }
        apply_decision(repo, proposal, decision, args.note.as_deref())?;
    }
    Ok(CliExitCode::Success)
}

pub(super) fn review_proposals(repo: &Repo, proposals: &[Proposal]) -> miette::Result<()> {
    let prompter = TerminalPrompter::require_terminal("spec review")?;
    for (index, proposal) in proposals.iter().enumerate() {
        print_sanitized(&tr!("\n{} of {}: {}", index + 1, proposals.len(), proposal.render_details()))?;
        let blocker = spec::find_approval_blocker(&Workspace::from_repo(repo)?, proposal);
        if let Some(reason) = &blocker {
            print_sanitized(&tr!("\nThis proposal cannot be approved: {reason}.", reason))?;
        }
        let approve_choice = if blocker.is_none() { tr!("[a]pprove, ") } else { "" };
        let Some(answer) = prompter.read_answer(&tr!("\n{}[r]eject, [S]kip or [q]uit? ", approve_choice))? else {
            break;
        };
        let decision = match answer.to_lowercase().as_str() {
            "a" | "approve" if blocker.is_none() => Decision::Approve,
            "r" | "reject" => Decision::Reject,
            "q" | "quit" => break,
            _ => continue,
        };
        let note = prompter.read_answer(tr!("Reason (optional): "))?;
        apply_decision(repo, proposal, decision, note.as_deref())?;
    }
    let pending_count = spec::list_pending_proposals(&Workspace::from_repo(repo)?)?.len();
    Ok(print_sanitized(&tr!("\n{} left.", format_count(pending_count, tr!("proposal"))))?)
}

/// Reloads the workspace, since an earlier decision may have changed the spec or the configuration.
fn apply_decision(repo: &Repo, proposal: &Proposal, decision: Decision, note: Option<&str>) -> miette::Result<()> {
    let is_approved = decision == Decision::Approve;
    let decided_proposal = spec::decide_proposal(&Workspace::from_repo(repo)?, proposal, is_approved, note)?;
    let outcome = if is_approved { tr!("Applied") } else { tr!("Rejected") };
    Ok(print_sanitized(&tr!("{outcome}. The decision is recorded in {}.", outcome, decided_proposal.path))?)
}
