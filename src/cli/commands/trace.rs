//! `harness trace`.

use std::path::{Path, PathBuf};

use crate::cli::choice_parser::build_choice_parser;
use crate::cli::output::{RecordFormatArgs, read_input_bytes};
use crate::cli::{CliExitCode, open_workspace};
use crate::contracts::{self, TraceInput};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::render::TextStyler;
use crate::state::{Trace, TraceKind};
use crate::util::text::{decode_lossless, escape_hidden_chars, format_escapes, outln};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum TraceSubcommand {
    /// Record an event. A trace never counts as evidence
    Add(AddTraceArgs),
    /// List the latest traces
    List(ListTracesArgs),
}

#[derive(clap::Args)]
pub struct AddTraceArgs {
    /// The kind of event
    #[arg(value_parser = build_choice_parser::<TraceKind>(), ignore_case = true)]
    kind: TraceKind,
    /// A short description of the event
    summary: String,
    /// Store the text of this file with the trace; - reads standard input
    #[arg(long = "raw", value_name = "FILE")]
    raw_output_path: Option<PathBuf>,
    /// The id of the question that this trace answers
    #[arg(long = "answers", value_name = "TRACE")]
    answered_question_id: Option<u64>,
    /// The number of tool calls to count against the contract's budget
    #[arg(long = "tool-calls", value_name = "N", default_value_t = 0)]
    tool_call_count: u64,
    /// The number of tokens to count against the contract's budget
    #[arg(long = "tokens", value_name = "N", default_value_t = 0)]
    token_count: u64,
    /// The contract's id [default: the selected contract]
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
    #[command(flatten)]
    format: RecordFormatArgs,
}

#[derive(clap::Args)]
pub struct ListTracesArgs {
    /// Show only traces of this kind
    #[arg(long, value_parser = build_choice_parser::<TraceKind>(), ignore_case = true)]
    kind: Option<TraceKind>,
    /// The maximum number of traces to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Show only traces of this contract
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
    #[command(flatten)]
    format: RecordFormatArgs,
}

pub(super) fn run_trace_command(directory: Option<&Path>, subcommand: TraceSubcommand) -> miette::Result<CliExitCode> {
    let workspace = open_workspace(directory)?;
    match subcommand {
        TraceSubcommand::Add(args) => add_trace(&workspace, args)?,
        TraceSubcommand::List(args) => list_traces(&workspace, &args)?,
    }
    Ok(CliExitCode::Success)
}

fn add_trace(workspace: &Workspace, args: AddTraceArgs) -> miette::Result<()> {
    let raw_bytes = args.raw_output_path.as_deref().map(read_input_bytes).transpose()?;
    let input = TraceInput {
        kind: args.kind,
        summary: args.summary,
        raw_output: raw_bytes.map(|bytes| format_escapes(&decode_lossless(&bytes), "\\x").into_owned()),
        contract: args.contract,
        answered_question_id: args.answered_question_id,
        tool_call_count: args.tool_call_count,
        token_count: args.token_count,
    };
    let trace = contracts::add_trace(workspace, input)?;
    Ok(args.format.print_records(&trace, |styler| render_trace(&trace, styler))?)
}

fn list_traces(workspace: &Workspace, args: &ListTracesArgs) -> miette::Result<()> {
    let log = contracts::list_traces(workspace, args.kind, args.contract.as_deref(), args.limit)?;
    args.format.print_records(&log, |styler| {
        let mut text: String = log.traces.iter().map(|trace| render_trace(trace, styler)).collect();
        for corruption_warning in &log.corrupt_lines {
            outln!(text, "{}", escape_hidden_chars(corruption_warning));
        }
        if text.is_empty() { tr!("There are no traces.\n").into() } else { text }
    })?;
    Ok(())
}

fn render_trace(trace: &Trace, styler: TextStyler) -> String {
    let timestamp = trace.created_at.strftime("%Y-%m-%d %H:%MZ").to_string();
    let raw_output_path = trace.raw.as_deref().map(|path| format!("  {}", escape_hidden_chars(path)));
    format!(
        "{:>4}  {}  {}: {}{}\n",
        trace.id,
        styler.apply_dim(&timestamp),
        styler.apply_bold(trace.get_label()),
        escape_hidden_chars(&Redacted::new(&trace.entry.summary).truncate(200)),
        styler.apply_dim(&raw_output_path.unwrap_or_default())
    )
}
