//! The observability report: recent traces, eval records, notes and proposals, and the gaps in what has been checked.

use serde_json::{Map, Value, json};

use super::findings::{collect_audit_findings, compute_audit_verdict, with_audit_context};
use super::record_lines::{render_contract_lines, render_trace_line};
use super::report::AuditSection;
use super::{AuditReport, Result};
use crate::contracts::{ContractRecord, StatusContext};
use crate::evals::{
    self, CaseSplit, EvalCase, EvalProfile, EvalProposal, EvalRecord, EvalRecordKind, EvalRun, PromotionDecision,
};
use crate::i18n::tr;
use crate::knowledge::{self, NoteFilter, NoteSearchResult};
use crate::redact::Redacted;
use crate::report::{CheckStatus, Report, Verdict};
use crate::spec::{self, Proposal};
use crate::state::{Trace, TraceKind};
use crate::util::text::format_count;
use crate::workspace::Workspace;

const MAX_OUTPUT_LINE_COUNT: usize = 5;
const MAX_OUTPUT_LINE_CHARS: usize = 200;

/// The committed records that the report summarizes.
struct ProjectRecords {
    cases: Vec<EvalRecord<EvalCase>>,
    runs: Vec<EvalRecord<EvalRun>>,
    profile_count: usize,
    eval_proposals: Vec<EvalRecord<EvalProposal>>,
    decisions: Vec<EvalRecord<PromotionDecision>>,
    spec_proposals: Vec<Proposal>,
    recent_notes: NoteSearchResult,
    note_count: usize,
}

impl ProjectRecords {
    fn from_workspace(workspace: &Workspace, max_note_count: usize) -> Result<Self> {
        let note_store = knowledge::open_note_store(workspace);
        Ok(Self {
            cases: evals::list_eval_records(workspace)?,
            runs: evals::list_eval_records(workspace)?,
            profile_count: evals::list_eval_records::<EvalProfile>(workspace)?.len(),
            eval_proposals: evals::list_eval_proposals(workspace)?,
            decisions: evals::list_promotion_decisions(workspace)?,
            spec_proposals: spec::list_pending_proposals(workspace)?,
            recent_notes: note_store.list_notes(&NoteFilter::default(), max_note_count),
            note_count: note_store.count_notes(),
        })
    }

    /// Whether eval cases exist, but none is in `split`.
    fn lacks_split(&self, split: CaseSplit) -> bool {
        !self.cases.is_empty() && self.cases.iter().all(|case| case.fields.split != split)
    }

    fn has_undecided_eval_proposal(&self) -> bool {
        let is_decided = |id: &str| self.decisions.iter().any(|decision| decision.fields.proposal_id == id);
        self.eval_proposals.iter().any(|proposal| !is_decided(&proposal.id))
    }

    fn has_eval_warnings(&self) -> bool {
        self.runs.iter().any(|run| !run.warnings.is_empty())
            || self.eval_proposals.iter().any(|proposal| !proposal.warnings.is_empty())
            || self.decisions.iter().any(|decision| !decision.warnings.is_empty())
    }
}

/// `max_note_count` limits the list of notes, and `max_item_count` limits every other list.
pub fn build_observability_report(
    workspace: &Workspace,
    contract_id: Option<&str>,
    (max_item_count, max_note_count): (usize, usize),
) -> Result<AuditReport> {
    let records = ProjectRecords::from_workspace(workspace, max_note_count)?;
    with_audit_context(workspace, contract_id, |context| {
        build_report_from_context(workspace, context, &records, max_item_count)
    })
}

fn build_report_from_context(
    workspace: &Workspace,
    context: &StatusContext<'_>,
    records: &ProjectRecords,
    max_item_count: usize,
) -> Result<AuditReport> {
    let verdict = compute_audit_verdict(&collect_audit_findings(workspace, context));
    let gaps = list_gaps(workspace, context, records, verdict)?;
    let contracts: Vec<ContractRecord> = context.current_contracts.iter().map(|&contract| contract.into()).collect();
    let recent_traces = context.traces.iter().rev().take(max_item_count);
    let trace_lines: Vec<String> = recent_traces.map(|trace| render_trace_with_output(workspace, trace)).collect();
    let cases = take_first(&records.cases, max_item_count);
    let runs = take_first(&records.runs, max_item_count);
    let eval_proposals = take_first(&records.eval_proposals, max_item_count);
    let decisions = take_first(&records.decisions, max_item_count);
    let spec_proposal_lines: Vec<String> = take_first(&records.spec_proposals, max_item_count)
        .iter()
        .map(|proposal| format!("{}  {}: {}", proposal.id, proposal.render_title(), proposal.why))
        .collect();
    let notes = &records.recent_notes.notes;

    let record_counts = [
        ("contracts", tr!("contract"), context.all_contracts.len()),
        ("traces", tr!("trace"), context.traces.len()),
        ("notes", tr!("note"), records.note_count),
        ("profiles", tr!("profile"), records.profile_count),
        ("eval_cases", tr!("eval case"), records.cases.len()),
        ("eval_runs", tr!("eval run"), records.runs.len()),
        ("harness_proposals", tr!("eval proposal"), records.eval_proposals.len()),
        ("promotion_decisions", tr!("promotion decision"), records.decisions.len()),
        ("spec_proposals", tr!("spec proposal"), records.spec_proposals.len()),
    ];
    let count_by_key: Map<String, Value> =
        record_counts.iter().map(|&(key, _, count)| (key.to_owned(), json!(count))).collect();
    let data = json!({
        "audit": verdict,
        "counts": count_by_key,
        "blind_spots": gaps,
        "contracts": contracts,
        "traces": trace_lines,
        "evals": context.report.evals,
        "cases": cases,
        "runs": runs,
        "proposals": eval_proposals,
        "decisions": decisions,
        "spec_proposals": spec_proposal_lines,
        "knowledge": notes,
    });

    let count_list = record_counts.map(|(_, noun, count)| format_count(count, noun)).join(", ");
    let summary = tr!(
        "The audit verdict is {}. Recorded: {count_list}. The lists below contain only the newest items.",
        verdict.as_str(),
        count_list
    );
    let gap_list: String =
        if gaps.is_empty() { tr!("None.").into() } else { gaps.iter().map(|gap| format!("- {gap}\n")).collect() };
    let eval_lines =
        render_split_lines(context.report).chain(render_record_lines(cases)).chain(render_record_lines(runs));
    let proposal_lines =
        render_record_lines(eval_proposals).chain(render_record_lines(decisions)).chain(spec_proposal_lines);
    let sections = vec![
        AuditSection::new(tr!("State"), summary, []),
        AuditSection::new(tr!("Gaps"), gap_list, []),
        AuditSection::from_lines(tr!("Contract"), contracts.iter().flat_map(render_contract_lines)),
        AuditSection::from_lines(tr!("Traces"), trace_lines),
        AuditSection::from_lines(tr!("Evals"), eval_lines),
        AuditSection::from_lines(tr!("Knowledge"), notes.iter().map(|hit| hit.note.render_line())),
        AuditSection::from_lines(tr!("Proposals"), proposal_lines),
    ];
    Ok(AuditReport::new(tr!("Observability report"), data, sections))
}

/// Returns one sentence for each kind of evidence or record that is missing or unresolved.
fn list_gaps(
    workspace: &Workspace,
    context: &StatusContext<'_>,
    records: &ProjectRecords,
    verdict: Verdict,
) -> Result<Vec<&'static str>> {
    let has_passed_command = context.report.list_command_checks().any(|check| check.status == CheckStatus::Passed);
    let has_unverified_check = context.report.checks.iter().any(|check| check.status == CheckStatus::Unverified);
    let has_open_task = context.current_contracts.iter().any(|contract| contract.list_open_tasks().next().is_some());
    let has_uncovered_contract = !evals::list_uncovered_contracts(workspace, &context.current_contracts)?.is_empty();
    let has_only_self_reported_runs =
        !records.runs.is_empty() && records.runs.iter().all(|run| run.source_contract_id.is_none());
    let has_load_errors = !context.load_errors.is_empty() || !records.recent_notes.unread.is_empty();
    let possible_gaps = [
        (context.current_contracts.is_empty(), tr!("No contract is active.")),
        (context.traces.is_empty(), tr!("No trace has been recorded.")),
        (!has_passed_command, tr!("No command has passed on this content.")),
        (has_unverified_check, tr!("A check is unverified.")),
        (has_open_task, tr!("A task is open.")),
        (context.iter_open_questions().next().is_some(), tr!("A question has no answer.")),
        (verdict != Verdict::Pass, tr!("The audit does not pass: see `harness report governance`.")),
        (records.note_count == 0, tr!("No knowledge note has been recorded.")),
        (records.cases.is_empty(), tr!("No eval case has been recorded to measure the configuration.")),
        (!records.cases.is_empty() && records.runs.is_empty(), tr!("No eval case has a run.")),
        (records.lacks_split(CaseSplit::Holdout), tr!("There is no holdout case, so gains may be overfitting.")),
        (records.lacks_split(CaseSplit::Regression), tr!("There is no regression case.")),
        (has_uncovered_contract, tr!("No eval case covers the contract.")),
        (has_only_self_reported_runs, tr!("Every eval run is self-reported.")),
        (records.has_undecided_eval_proposal(), tr!("An eval proposal has no decision.")),
        (!records.spec_proposals.is_empty(), tr!("A spec proposal is waiting for review.")),
        (
            records.has_eval_warnings(),
            tr!("An eval record refers to a missing record, or the recorded runs do not support a promotion."),
        ),
        (has_load_errors, tr!("A trace or a note cannot be read.")),
    ];
    Ok(possible_gaps.into_iter().filter(|(applies, _)| *applies).map(|(_, message)| message).collect())
}

/// Renders `trace`. Unless it passed, appends the last non-blank lines of its output.
fn render_trace_with_output(workspace: &Workspace, trace: &Trace) -> String {
    let mut text = render_trace_line(trace);
    if trace.entry.kind != TraceKind::Failure && trace.entry.passed == Some(true) {
        return text;
    }
    let raw_output = workspace.get_state().read_raw_output(trace).unwrap_or_default();
    let last_lines: Vec<&str> =
        raw_output.lines().rev().filter(|line| !line.trim().is_empty()).take(MAX_OUTPUT_LINE_COUNT).collect();
    for line in last_lines.into_iter().rev() {
        text.push('\n');
        text.push_str(&Redacted::new(line).truncate(MAX_OUTPUT_LINE_CHARS));
    }
    text
}

fn render_split_lines(gate_report: &Report) -> impl Iterator<Item = String> {
    gate_report.evals.iter().flat_map(|eval| {
        eval.splits.iter().map(move |split| {
            format!("{}, {}: {}, {}", eval.id, split.name, split.format_estimate(), split.assessment.get_label())
        })
    })
}

/// Renders each of `records`, followed by its warnings.
fn render_record_lines<T: EvalRecordKind>(records: &[EvalRecord<T>]) -> impl Iterator<Item = String> {
    records.iter().map(|record| {
        let mut text = record.render_line();
        for warning in &record.warnings {
            text.extend(["\n", warning]);
        }
        text
    })
}

fn take_first<T>(items: &[T], max_count: usize) -> &[T] {
    &items[..items.len().min(max_count)]
}
