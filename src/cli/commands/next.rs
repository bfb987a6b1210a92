//! `harness next`.

use std::path::Path;

use crate::cli::output::RecordFormatArgs;
use crate::cli::table::render_table;
use crate::cli::{CliExitCode, open_workspace_with_change};
use crate::contracts::{self, ContractBoard, NextStep};
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::render::TextStyler;
use crate::util::text::{escape_hidden_chars, format_list, outln};

const MAX_ROW_COUNT: usize = 10;
const MAX_ORDERED_ID_COUNT: usize = 50;

#[derive(clap::Args)]
pub struct NextArgs {
    /// List only this milestone's open contracts, in order. A phrase such as "Complete m5" also works
    milestone: Option<String>,
    /// The contract's id [default: the selected contract]
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_next_command(directory: Option<&Path>, args: &NextArgs) -> miette::Result<CliExitCode> {
    let recommendation = contracts::recommend_next_step(
        &open_workspace_with_change(directory)?,
        args.contract.as_deref(),
        args.milestone.as_deref(),
    )?;
    args.format.print_records(&recommendation, |styler| {
        let mut text = render_next_step(&recommendation.step, &recommendation.advisories, styler);
        for lesson in &recommendation.lessons {
            outln!(text, "{} {}", styler.apply_dim(tr!("Lesson:")), escape_hidden_chars(&lesson.render_line()));
        }
        text + &render_roadmap(&recommendation.board, styler)
    })?;
    Ok(CliExitCode::Success)
}

pub(super) fn render_next_step(step: &NextStep, advisories: &[String], styler: TextStyler) -> String {
    let mut text = format!("{} {}\n", styler.apply_bold(tr!("Next:")), escape_hidden_chars(&step.action));
    for reason in &step.reasons {
        outln!(text, "  {}", escape_hidden_chars(reason));
    }
    for advisory in advisories {
        outln!(text, "{} {}", styler.apply_dim(tr!("Note:")), escape_hidden_chars(advisory));
    }
    text
}

fn render_roadmap(board: &ContractBoard, styler: TextStyler) -> String {
    let mut text = String::new();
    let sections = [(tr!("Active"), &board.active), (tr!("Ready"), &board.ready), (tr!("Blocked"), &board.blocked)];
    for (heading, contracts) in sections {
        if contracts.is_empty() {
            continue;
        }
        let rows = contracts.iter().take(MAX_ROW_COUNT).map(|contract| {
            [
                contract.priority.as_str().into(),
                contract.milestone.clone().unwrap_or_default(),
                contract.id.clone(),
                Redacted::new(&contract.title).truncate(50).into(),
                contract.reason.clone(),
            ]
        });
        outln!(text, "\n{}", styler.apply_bold(heading));
        text.push_str(&render_table(rows));
        if contracts.len() > MAX_ROW_COUNT {
            trln!(text, "  …and {} more", contracts.len() - MAX_ROW_COUNT);
        }
    }
    match board.order.as_deref() {
        Some([]) => trln!(text, "\nThis milestone has no open contract."),
        Some(ordered_ids) => {
            let id_list = format_list(ordered_ids, MAX_ORDERED_ID_COUNT);
            outln!(text, "\n{} {}", styler.apply_bold(tr!("In order:")), escape_hidden_chars(&id_list));
        }
        None => {}
    }
    text
}
