//! `harness handoff`.

use std::path::Path;

use crate::cli::output::RecordFormatArgs;
use crate::cli::{CliExitCode, open_workspace_with_change};
use crate::contracts::{self, HandoffReport};
use crate::i18n::{tr, trln};
use crate::render::escape_markdown;
use crate::util::text::{escape_hidden_chars, outln};

#[derive(clap::Args)]
pub struct HandoffArgs {
    /// The contract's id [default: the selected contract]
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_handoff_command(directory: Option<&Path>, args: &HandoffArgs) -> miette::Result<CliExitCode> {
    let handoff = contracts::build_handoff_report(&open_workspace_with_change(directory)?, args.contract.as_deref())?;
    args.format.print_records(&handoff, |_| render_handoff(&handoff))?;
    Ok(CliExitCode::Success)
}

fn render_handoff(handoff: &HandoffReport) -> String {
    let mut markdown =
        tr!("# Hand-off\n\nThe verdict is {}: {}.\n", handoff.verdict.as_str(), escape_markdown(&handoff.headline));
    for contract in &handoff.contracts {
        trln!(
            markdown,
            "\n## Contract: {}\n\n{}",
            escape_markdown(&contract.title),
            escape_markdown(format!("{} (`{}`)", contract.goal, contract.path).trim())
        );
        write_section(&mut markdown, tr!("Scope:"), &contract.scope);
        write_section(&mut markdown, tr!("Open tasks:"), &contract.open_tasks);
    }
    write_section(&mut markdown, tr!("## Findings"), &handoff.findings);
    write_section(&mut markdown, tr!("## Last failure"), handoff.last_failure.as_slice());
    if !handoff.last_failure_output.is_empty() {
        markdown.push_str("\n```text\n");
        for line in &handoff.last_failure_output {
            outln!(markdown, "| {}", escape_hidden_chars(line));
        }
        markdown.push_str("```\n");
    }
    write_section(&mut markdown, tr!("## Decisions, newest first"), &handoff.decisions);
    write_section(&mut markdown, tr!("## Open questions"), &handoff.open_questions);
    write_section(&mut markdown, tr!("## Lessons about these files"), &handoff.lessons);
    let next_step_items = [std::slice::from_ref(&handoff.next.action), &handoff.next.reasons].concat();
    write_section(&mut markdown, tr!("## Next"), &next_step_items);
    markdown
}

/// Appends `heading` and a list of `items`, unless there are no items.
fn write_section(markdown: &mut String, heading: &str, items: &[String]) {
    if items.is_empty() {
        return;
    }
    outln!(markdown, "\n{heading}\n");
    for item in items {
        outln!(markdown, "- {}", escape_markdown(item));
    }
}
