//! Collects the data that the page displays, as JSON.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::ViewOptions;
use super::excerpt::build_marked_excerpt;
use crate::checks::spec::{find_undeclared_directories, has_matching_path};
use crate::config::get_parent_directory;
use crate::config::screen::LayoutBlock;
use crate::config::spec::{Spec, SpecEntry, SpecSection};
use crate::config::tokens::DesignTokens;
use crate::contracts::{self, Result};
use crate::evals::{self, EvalRun};
use crate::gate::{self, CheckOptions};
use crate::redact::Redacted;
use crate::repo::{Repo, Snapshot};
use crate::report::{Finding, Report, SnippetLine};
use crate::spec::{self, Proposal};
use crate::util::text::{escape_lines, is_hidden};
use crate::workspace::Workspace;

fn serialize_snippet(lines: &[SnippetLine]) -> Vec<Value> {
    let line = |line: &SnippetLine| {
        let highlight = line.highlight.clone().unwrap_or(0..0);
        json!({ "number": line.number, "parts": [&line.text[..highlight.start], &line.text[highlight.clone()], &line.text[highlight.end..]] })
    };
    lines.iter().map(line).collect()
}

fn serialize_finding(finding: &Finding, files: &Snapshot) -> Result<Value> {
    let excerpt = build_marked_excerpt(finding, files)?;
    let code = if excerpt.lines.is_empty() { &finding.snippet } else { &excerpt.lines };
    Ok(json!({
        "rule": finding.rule, "level": finding.level, "path": finding.path, "line": finding.get_line_number(), "message": finding.message,
        "details": finding.details, "help": finding.help, "output": finding.output, "reason": finding.waiver_reason,
        "before": serialize_snippet(&finding.base_snippet), "code": serialize_snippet(code),
        "diffs": finding.diffs, "has_marked_lines": !excerpt.lines.is_empty(), "omitted_line_count": excerpt.omitted_count,
    }))
}

pub(super) fn serialize_proposal(proposal: &Proposal, approval_blocker: Option<String>) -> Value {
    json!({ "id": proposal.id, "title": proposal.render_title(), "why": proposal.why, "diff": proposal.render_diff(), "decision": proposal.decision, "obstacle": approval_blocker })
}

fn serialize_nodes(workspace: &Workspace, spec: &Spec, report: Option<&Report>) -> Vec<Value> {
    let mut finding_counts: HashMap<&str, usize> = HashMap::new();
    for path in report.iter().flat_map(|report| &report.findings).filter_map(|finding| finding.path.as_deref()) {
        let ancestors = std::iter::successors(Some(path), |ancestor| {
            (!ancestor.is_empty()).then(|| get_parent_directory(ancestor))
        });
        for ancestor in ancestors {
            *finding_counts.entry(ancestor).or_default() += 1;
        }
    }
    // The index and end offset of each node that can be an ancestor of the current one.
    let mut open_nodes: Vec<(usize, usize)> = Vec::new();
    let mut nodes = Vec::new();
    for (index, entry) in spec.filter_entries(SpecSection::Structure).enumerate() {
        open_nodes.retain(|(_, end)| entry.span.start < *end);
        let parent = open_nodes.last().map(|(index, _)| *index);
        let path = entry.path.as_deref();
        open_nodes.push((index, entry.end));
        nodes.push(json!({
            "ref": entry.format_reference(), "title": entry.title, "kind": entry.get_node_kind(), "parent": parent, "path": path,
            "text": entry.extract_description(), "question": entry.question, "assumption": entry.assumption,
            "missing": path.is_some_and(|path| !has_matching_path(workspace.get_files(), path)),
            "findings": path.and_then(|path| finding_counts.get(path)).unwrap_or(&0),
        }));
    }
    nodes
}

/// Escapes control, direction and invisible characters in every string.
pub(super) fn sanitize_json(value: &mut Value) {
    match value {
        Value::String(text) if text.contains(|character| character != '\n' && is_hidden(character)) => {
            *text = escape_lines(&Redacted::new(text)).trim_end_matches('\n').to_owned();
        }
        Value::Array(items) => items.iter_mut().for_each(sanitize_json),
        Value::Object(members) => members.values_mut().for_each(sanitize_json),
        _ => {}
    }
}

pub(super) fn collect_page_data(repo: &Repo, options: &ViewOptions) -> Result<Value> {
    let workspace = Workspace::from_repo(repo)?;
    let spec = spec::load_spec(&workspace)?;
    let check_result =
        gate::check_repository(repo, &CheckOptions { base: options.base.clone(), ..CheckOptions::default() }, &());
    let report = check_result.as_ref().ok();
    let entry = |entry: &SpecEntry| {
        json!({
            "ref": entry.format_reference(), "part": entry.section, "key": entry.key, "title": entry.title, "text": entry.extract_description(),
            "assumption": entry.assumption, "question": entry.question, "verify": entry.verify,
        })
    };
    let screen = |entry: &SpecEntry| {
        let reference = entry.format_reference();
        let layout = LayoutBlock::parse_layout(&entry.text);
        let is_screen =
            layout.is_some() || entry.get_node_kind() == Some("screen") || options.sketch.as_ref() == Some(&reference);
        is_screen.then(|| json!({ "ref": reference, "title": entry.title, "layout": layout }))
    };
    let findings = |list: fn(&Report) -> &[Finding]| {
        let findings = report.map_or(&[][..], list).iter();
        findings.map(|finding| serialize_finding(finding, workspace.get_files())).collect::<Result<Vec<_>>>()
    };
    let (contracts, roadmap, milestones) = contracts::load_roadmap_overview(&workspace)?;
    let mut page_data = json!({
        "project": repo.get_root().file_name().unwrap_or_default().to_string_lossy(),
        "focus": options.focus, "can_propose": options.can_propose, "sketch": options.sketch,
        "verdict": report.map(Report::compute_verdict),
        "headline": check_result.as_ref().map_or_else(ToString::to_string, Report::format_headline),
        "comparison": report.map(Report::describe_comparison).unwrap_or_default(),
        "findings": findings(|report| &report.findings)?, "waived": findings(|report| &report.waived)?,
        "checks": report.map_or(&[][..], |report| &report.checks), "evals": report.map_or(&[][..], |report| &report.evals),
        "nodes": serialize_nodes(&workspace, &spec, report),
        "undeclared": find_undeclared_directories(workspace.get_config(), &spec, workspace.get_files()).into_iter().map(|(directory, _)| directory).collect::<Vec<_>>(),
        "entries": spec.entries.iter().filter(|entry| entry.section != SpecSection::Structure).map(entry).collect::<Vec<_>>(),
        "contracts": contracts, "board": roadmap, "milestones": milestones,
        "screens": spec.entries.iter().filter_map(screen).collect::<Vec<_>>(),
        "tokens": DesignTokens::from_snapshot(workspace.get_files(), &workspace.get_config().layout)?,
        "pending": spec::list_pending_proposals(&workspace)?.iter().map(|proposal| serialize_proposal(proposal, spec::find_approval_blocker(&workspace, proposal))).collect::<Vec<_>>(),
        "history": spec::list_decided_proposals(&workspace)?.iter().rev().map(|proposal| serialize_proposal(proposal, None)).collect::<Vec<_>>(),
        "eval_runs": evals::list_eval_records::<EvalRun>(&workspace)?,
    });
    sanitize_json(&mut page_data);
    Ok(page_data)
}
