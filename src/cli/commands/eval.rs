//! `harness eval`.

use std::path::{Path, PathBuf};

use serde_json::json;

use crate::cli::args::evals::{EvalCaseArgs, EvalProfileArgs, EvalProposalArgs, EvalRunArgs, PromotionDecisionArgs};
use crate::cli::output::{RecordFormatArgs, resolve_argument_path};
use crate::cli::reporter::ReportOutputArgs;
use crate::cli::{CliExitCode, open_workspace};
use crate::evals::{
    self, EvalCase, EvalProfile, EvalProposal, EvalRecord, EvalRecordKind, EvalRun, EvalRunDiff, PromotionDecision,
};
use crate::gate;
use crate::i18n::{tr, trln};
use crate::redact::Redacted;
use crate::util::text::{collapse_whitespace, escape_lines, format_count, outln};
use crate::workspace::Workspace;

#[derive(clap::Subcommand)]
pub enum EvalSubcommand {
    /// Compare two result files case by case
    Compare {
        /// The baseline results: JSON Lines, JUnit XML, promptfoo JSON or an Inspect log
        baseline: PathBuf,
        /// The results to compare with the baseline
        candidate: PathBuf,
        #[command(flatten)]
        report_output: ReportOutputArgs,
    },
    /// Replace an eval's baseline with its latest results
    Accept {
        /// The id of a command that has a `baseline`
        id: String,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Manage profiles, which describe agent configurations
    #[command(subcommand, alias = "profiles")]
    Profile(EvalRecordSubcommand<EvalProfileArgs>),
    /// Manage cases, which are the tasks that an eval measures
    #[command(subcommand, alias = "cases")]
    Case(EvalRecordSubcommand<EvalCaseArgs>),
    /// Manage runs, which record attempts at a case
    #[command(subcommand, alias = "runs")]
    Run(EvalRunSubcommand),
    /// Manage proposals, which are configuration changes under evaluation
    #[command(subcommand, alias = "proposals")]
    Proposal(EvalRecordSubcommand<EvalProposalArgs>),
    /// Manage decisions on proposals
    #[command(subcommand, alias = "decisions")]
    Decision(EvalRecordSubcommand<PromotionDecisionArgs>),
}

#[derive(clap::Subcommand)]
pub enum EvalRecordSubcommand<T: clap::Args> {
    /// Add a record
    Add {
        #[command(flatten)]
        fields: Box<T>,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// List the records, newest first
    List {
        /// The maximum number of records to show [default: all]
        #[arg(long, short = 'n', value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
}

#[derive(clap::Subcommand)]
pub enum EvalRunSubcommand {
    #[command(flatten)]
    Record(EvalRecordSubcommand<EvalRunArgs>),
    /// Compare two runs of one case
    Compare {
        /// The id of the baseline run
        baseline: String,
        /// The id of the candidate run
        candidate: String,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
}

pub(super) fn run_eval_command(directory: Option<&Path>, subcommand: EvalSubcommand) -> miette::Result<CliExitCode> {
    match subcommand {
        EvalSubcommand::Compare { baseline, candidate, report_output } => {
            let reporter = report_output.prepare_outputs()?;
            let report = gate::compare_results(&resolve_argument_path(&baseline), &resolve_argument_path(&candidate))?;
            return reporter.emit_report(&report);
        }
        EvalSubcommand::Accept { id, format } => accept_results(directory, &id, &format)?,
        EvalSubcommand::Profile(action) => {
            run_record_command::<_, EvalProfile>(directory, action, evals::add_eval_record, evals::list_eval_records)?
        }
        EvalSubcommand::Case(action) => {
            run_record_command::<_, EvalCase>(directory, action, evals::add_eval_record, evals::list_eval_records)?
        }
        EvalSubcommand::Run(EvalRunSubcommand::Record(action)) => {
            run_record_command::<_, EvalRun>(directory, action, evals::add_eval_record, evals::list_eval_records)?
        }
        EvalSubcommand::Run(EvalRunSubcommand::Compare { baseline, candidate, format }) => {
            let diff = evals::compare_eval_runs(&open_workspace(directory)?, &baseline, &candidate)?;
            format.print_records(&diff, |_| escape_lines(&render_run_diff(&diff)))?;
        }
        EvalSubcommand::Proposal(action) => run_record_command::<_, EvalProposal>(
            directory,
            action,
            evals::add_eval_record,
            evals::list_eval_proposals,
        )?,
        EvalSubcommand::Decision(action) => run_record_command::<_, PromotionDecision>(
            directory,
            action,
            evals::add_promotion,
            evals::list_promotion_decisions,
        )?,
    }
    Ok(CliExitCode::Success)
}

fn accept_results(directory: Option<&Path>, command_id: &str, format: &RecordFormatArgs) -> miette::Result<()> {
    let baseline = evals::accept_eval_results(&open_workspace(directory)?, command_id)?;
    let mut text = tr!("Wrote {} to {}.\n", format_count(baseline.trials, tr!("result")), baseline.path);
    for loosening in &baseline.loosened {
        outln!(text, "  - {}", collapse_whitespace(loosening));
    }
    text.push_str(tr!(
        "Commit the file. The previous baseline is also enforced until the change is approved or merged."
    ));
    Ok(format.print_records(&baseline, |_| escape_lines(&text))?)
}

fn run_record_command<A: clap::Args, T: EvalRecordKind + From<A>>(
    directory: Option<&Path>,
    action: EvalRecordSubcommand<A>,
    add_record: fn(&Workspace, &T) -> evals::Result<EvalRecord<T>>,
    list_records: fn(&Workspace) -> evals::Result<Vec<EvalRecord<T>>>,
) -> miette::Result<()> {
    let workspace = open_workspace(directory)?;
    match action {
        EvalRecordSubcommand::Add { fields, format } => {
            let record = add_record(&workspace, &T::from(*fields))?;
            format.print_records(&record, |_| render_record(&record))?;
        }
        EvalRecordSubcommand::List { limit, format } => {
            let mut records = list_records(&workspace)?;
            records.truncate(limit.unwrap_or(usize::MAX));
            format.print_records(&json!({ "schema": 1, T::DIRECTORY: records }), |_| render_record_list(&records))?;
        }
    }
    Ok(())
}

fn render_record_list<T: EvalRecordKind>(records: &[EvalRecord<T>]) -> String {
    if records.is_empty() {
        return tr!("There are no records. Run `harness eval {} add` to add one.\n", T::SUBCOMMAND);
    }
    records.iter().map(render_record).collect()
}

fn render_record<T: EvalRecordKind>(record: &EvalRecord<T>) -> String {
    let summary = Redacted::new(&record.render_line()[record.id.len()..]).join_lines().truncate(200);
    let mut text = format!("{}  {summary}\n", record.id);
    for warning in &record.warnings {
        outln!(text, "  {}", collapse_whitespace(warning));
    }
    escape_lines(&text)
}

fn render_run_diff(diff: &EvalRunDiff) -> String {
    let mut text = format!("{}: {}\n", diff.case, diff.interpretation.replace('_', " "));
    trln!(text, "  verdict     {}", diff.verdict_change);
    let metric_deltas = [
        (tr!("score"), diff.score_delta),
        (tr!("cost (USD)"), diff.cost_delta_usd),
        (tr!("tokens"), diff.total_token_delta),
        (tr!("seconds"), diff.wall_clock_delta_seconds),
        (tr!("tool calls"), diff.tool_call_delta),
        (tr!("model calls"), diff.llm_call_delta),
    ];
    for (label, delta) in metric_deltas {
        if let Some(delta) = delta {
            outln!(text, "  {label:11} {delta:+}");
        }
    }
    for problem in diff.regressions.iter().chain(&diff.reward_hack_flags) {
        outln!(text, "  - {}", collapse_whitespace(problem));
    }
    text
}
