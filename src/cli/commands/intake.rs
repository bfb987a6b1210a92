//! `harness intake`.

use std::path::Path;

use serde_json::json;

use crate::cli::choice_parser::build_choice_parser;
use crate::cli::output::RecordFormatArgs;
use crate::cli::table::render_table;
use crate::cli::{CliExitCode, open_workspace};
use crate::config::Priority;
use crate::contracts;
use crate::i18n::tr;
use crate::util::text::escape_hidden_chars;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct IntakeArgs {
    /// A short description of the idea. Omit it to list the recorded ideas
    idea: Option<String>,
    /// The priority of the idea
    #[arg(long, value_parser = build_choice_parser::<Priority>(), ignore_case = true, requires = "idea")]
    priority: Option<Priority>,
    /// List duplicates and related work without recording the idea
    #[arg(long, requires = "idea")]
    dry_run: bool,
    /// Convert the idea with this id to a planned contract
    #[arg(long, value_name = "ID", conflicts_with_all = ["idea", "dry_run", "priority"])]
    accept: Option<String>,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_intake_command(directory: Option<&Path>, args: &IntakeArgs) -> miette::Result<CliExitCode> {
    let workspace = open_workspace(directory)?;
    if let Some(description) = &args.idea {
        record_idea(&workspace, description, args)?;
    } else if let Some(idea_id) = &args.accept {
        let contract = contracts::accept_idea(&workspace, idea_id)?;
        args.format.print_records(&contract, |_| {
            tr!("Created {}. Add the tasks, scope and commands to that file.\n", escape_hidden_chars(&contract.path))
        })?;
    } else {
        list_ideas(&workspace, &args.format)?;
    }
    Ok(CliExitCode::Success)
}

fn record_idea(workspace: &Workspace, description: &str, args: &IntakeArgs) -> miette::Result<()> {
    let intake = contracts::record_idea(workspace, description, args.priority, args.dry_run)?;
    let message = match &intake.idea {
        Some(idea) if intake.recorded => {
            tr!("Recorded {}. Run `harness intake --accept {}` to convert it to a contract.", idea.path, idea.id)
        }
        Some(idea) => {
            tr!(
                "The idea is already in {}. Run `harness intake --accept {}` to convert it to a contract.",
                idea.path,
                idea.id
            )
        }
        None => tr!("Nothing was recorded.").into(),
    };
    let heading = if intake.similar.is_empty() { tr!("No similar work is planned.") } else { tr!("Similar work:") };
    let rows =
        intake.similar.iter().map(|item| [item.relation.into(), item.id.clone(), item.kind.into(), item.title.clone()]);
    args.format
        .print_records(&intake, |_| format!("{}\n{heading}\n{}", escape_hidden_chars(&message), render_table(rows)))?;
    Ok(())
}

fn list_ideas(workspace: &Workspace, format: &RecordFormatArgs) -> miette::Result<()> {
    let ideas = contracts::list_ideas(workspace)?;
    format.print_records(&json!({ "schema": 1, "ideas": ideas }), |_| {
        if ideas.is_empty() {
            return tr!("There are no ideas. Run `harness intake \"IDEA\"` to record one.\n").into();
        }
        render_table(ideas.iter().map(|idea| [idea.priority.as_str().into(), idea.id.clone(), idea.title.clone()]))
    })?;
    Ok(())
}
