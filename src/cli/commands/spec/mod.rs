//! `harness spec`.

mod checkpoint;
mod generate;
mod review;

use std::path::{Path, PathBuf};

use review::Decision;
use serde_json::json;

use crate::cli::CliExitCode;
use crate::cli::args::runner::AgentOptionsArgs;
use crate::cli::args::spec::ProposalRequestArgs;
use crate::cli::output::{RecordFormatArgs, read_input};
use crate::cli::supervision::{install_child_cleanup, print_log_entry};
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::repo::Repo;
use crate::report::abbreviate_id;
use crate::runner::review_fidelity;
use crate::spec::{self, Proposal, SpecExcerpt, WorkSummary};
use crate::util::text::{collapse_whitespace, escape_lines, outln};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum SpecSubcommand {
    /// Print the spec or parts of it, with its open questions
    Show {
        /// Parts such as `requirement`, or entries such as `REQ-001` or `structure/core`
        names: Vec<String>,
        /// Print only the reference and title of each entry
        #[arg(long = "keys")]
        keys_only: bool,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Propose a change for a reviewer to approve or reject
    Propose {
        #[command(flatten)]
        request: Box<ProposalRequestArgs>,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Create a proposal for each decision and open question in a work summary
    Summarize {
        /// A JSON file with the lists decisions, open_questions, completed_tasks and touched_files; - reads standard input
        file: PathBuf,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Use an agent to compare finished work with the spec and propose updates
    Fidelity {
        #[command(flatten)]
        agent: AgentOptionsArgs,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// List the pending proposals
    Pending(RecordFormatArgs),
    /// Review each pending proposal interactively
    Review,
    /// Approve and apply proposals interactively
    Approve(review::DecisionArgs),
    /// Reject proposals interactively
    Reject(review::DecisionArgs),
    /// List the approved and rejected proposals, newest first
    History(RecordFormatArgs),
    /// Show every version of an entry
    Versions {
        /// The entry's reference, such as `REQ-001` or `structure/core`
        #[arg(value_name = "REF")]
        reference: String,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Save or restore a copy of the spec and the rules
    #[command(subcommand)]
    Checkpoint(checkpoint::CheckpointSubcommand),
    #[command(flatten)]
    Generate(generate::GenerateSubcommand),
}

#[derive(Debug, thiserror::Error, miette::Diagnostic)]
#[error("{}", tr!("{} is not a work summary", path.display()))]
#[diagnostic(help(r#"Write it as {{"decisions": ["…"], "open_questions": ["…"]}}."#))]
struct InvalidSummaryError {
    path: PathBuf,
    source: serde_json::Error,
}

pub(super) fn run_spec_command(directory: Option<&Path>, subcommand: SpecSubcommand) -> miette::Result<CliExitCode> {
    let repo = Repo::discover_repository(directory)?;
    // A checkpoint must be restorable when the current configuration is invalid.
    let workspace = if matches!(subcommand, SpecSubcommand::Checkpoint(_)) {
        Workspace::from_repo_with_fallback(&repo)?
    } else {
        Workspace::from_repo(&repo)?
    };
    match subcommand {
        SpecSubcommand::Show { names, keys_only, format } => {
            let excerpt = spec::build_spec_excerpt(&workspace, &names)?;
            format.print_records(&excerpt, |_| escape_lines(&render_excerpt(&excerpt, keys_only)))?;
        }
        SpecSubcommand::Propose { request, format } => {
            let proposal = spec::create_proposal(&workspace, &(*request).into())?;
            let next_step =
                tr!("The proposal is pending in {} until a reviewer runs `harness spec review`.", proposal.path);
            format
                .print_records(&proposal, |_| escape_lines(&format!("{}\n{next_step}", proposal.render_details())))?;
        }
        SpecSubcommand::Summarize { file, format } => {
            let summary: WorkSummary = serde_json::from_str(&read_input(&file)?)
                .map_err(|source| InvalidSummaryError { path: file, source })?;
            let proposals = spec::propose_from_summary(&workspace, &summary)?;
            print_proposals(&workspace, &proposals, tr!("The summary contains no new decision or question."), &format)?;
        }
        SpecSubcommand::Fidelity { agent, format } => {
            install_child_cleanup()?;
            let proposals = review_fidelity(&workspace, &agent.into(), &print_log_entry)?;
            print_proposals(&workspace, &proposals, tr!("The review produced no proposal."), &format)?;
        }
        SpecSubcommand::Pending(format) => {
            let proposals = spec::list_pending_proposals(&workspace)?;
            print_proposals(&workspace, &proposals, tr!("No proposal is pending."), &format)?;
        }
        SpecSubcommand::History(format) => {
            let mut proposals = spec::list_decided_proposals(&workspace)?;
            proposals.reverse();
            print_proposals(&workspace, &proposals, tr!("No proposal has been approved or rejected."), &format)?;
        }
        SpecSubcommand::Review => review::review_proposals(&repo, &spec::list_pending_proposals(&workspace)?)?,
        SpecSubcommand::Approve(args) => return review::run_decision_command(&repo, &args, Decision::Approve),
        SpecSubcommand::Reject(args) => return review::run_decision_command(&repo, &args, Decision::Reject),
        SpecSubcommand::Versions { reference, format } => print_entry_versions(&workspace, &reference, &format)?,
        SpecSubcommand::Generate(action) => generate::run_generate_command(&workspace, &action)?,
        SpecSubcommand::Checkpoint(action) => return checkpoint::run_checkpoint_command(&workspace, &action),
    }
    Ok(CliExitCode::Success)
}

fn print_entry_versions(workspace: &Workspace, reference: &str, format: &RecordFormatArgs) -> miette::Result<()> {
    let versions = spec::list_entry_versions(workspace, reference)?;
    let mut sections = Vec::new();
    for (index, version) in versions.iter().enumerate() {
        let commit_prefix = version.commit.as_deref().map(|id| format!("{} ", abbreviate_id(id))).unwrap_or_default();
        sections.push(format!("{}. {commit_prefix}{}\n{}", index + 1, version.origin, version.diff));
    }
    Ok(format.print_records(&json!({ "schema": 1, "versions": versions }), |_| escape_lines(&sections.join("\n")))?)
}

fn render_excerpt(excerpt: &SpecExcerpt, keys_only: bool) -> String {
    if excerpt.markdown.is_empty() {
        return tr!("No spec entry was found. Run `harness spec propose` to propose one.").into();
    }
    if keys_only {
        return excerpt
            .entries
            .iter()
            .map(|entry| format!("{}  {}\n", entry.format_reference(), entry.title))
            .collect();
    }
    let mut markdown = excerpt.markdown.clone();
    if !excerpt.questions.is_empty() {
        markdown.push_str(tr!("\n\n# Open questions\n\n"));
    }
    for (reference, question) in &excerpt.questions {
        outln!(markdown, "- {reference}: {question}");
    }
    markdown
}

fn print_proposals(
    workspace: &Workspace,
    proposals: &[Proposal],
    empty_message: &str,
    format: &RecordFormatArgs,
) -> miette::Result<()> {
    format.print_records(&json!({ "schema": 1, "proposals": proposals }), |_| {
        let text: String = proposals.iter().map(|proposal| render_proposal(workspace, proposal)).collect();
        escape_lines(if text.is_empty() { empty_message } else { &text })
    })?;
    Ok(())
}

fn render_proposal(workspace: &Workspace, proposal: &Proposal) -> String {
    let reason = Redacted::new(&proposal.why).join_lines().truncate(200);
    let mut text = format!("{}  {}\n  {reason}\n", proposal.id, proposal.render_title());
    if let Some(decision) = &proposal.decision {
        let note = decision.note.as_deref().map(|note| format!(": {}", collapse_whitespace(note))).unwrap_or_default();
        let outcome = if decision.approved { tr!("Approved") } else { tr!("Rejected") };
        trln!(text, "  {outcome} by {} on {}{note}", outcome, decision.by, decision.at.strftime("%F"), note);
    } else if let Some(blocker) = spec::find_approval_blocker(workspace, proposal) {
        trln!(text, "  This proposal cannot be approved: {}.", collapse_whitespace(&blocker));
    }
    text
}
