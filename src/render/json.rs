//! The JSON report. It has separate types, so that a change to the internal types cannot break its consumers.

use std::borrow::Cow;

use serde::Serialize;

use crate::repo::{BaseSource, HeadSource};
use crate::report::{
    ChangeSummary, CheckResult, CodeDiff, EvalComparison, FileCounts, Finding, Level, Report, ReportKind, SnippetLine,
    Verdict,
};
use crate::util::text::format_escapes;

/// The `\x` prefix of an escaped byte, as encoded in a JSON string.
const JSON_BYTE_PREFIX: &str = r"\\x";

#[derive(Serialize, schemars::JsonSchema)]
struct JsonReport<'a> {
    schema: u32,
    verdict: Verdict,
    headline: String,
    approved: bool,
    #[serde(rename = "judged")]
    head_source: &'static str,
    head: Option<&'a str>,
    base: Option<&'a str>,
    base_name: Option<&'a str>,
    base_source: Option<BaseSource>,
    partial: bool,
    contracts: Vec<&'a str>,
    findings: Vec<JsonFinding<'a>>,
    waived: Vec<JsonFinding<'a>>,
    checks: &'a [CheckResult],
    #[serde(skip_serializing_if = "<[EvalComparison]>::is_empty")]
    evals: &'a [EvalComparison],
    files: FileCounts,
    #[serde(skip_serializing_if = "Option::is_none")]
    change_summary: Option<&'a ChangeSummary>,
}

#[derive(Serialize, schemars::JsonSchema)]
struct JsonFinding<'a> {
    rule: &'a str,
    level: Level,
    path: Option<&'a str>,
    line: Option<usize>,
    column: Option<usize>,
    end_line: Option<usize>,
    end_column: Option<usize>,
    message: &'a str,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    details: &'a [String],
    #[serde(skip_serializing_if = "<[CodeDiff]>::is_empty")]
    diffs: &'a [CodeDiff],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    marked_lines: Vec<JsonLineRange>,
    help: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    snippet: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    before: Option<&'a str>,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    output: &'a [String],
    fingerprint: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<&'a str>,
}

/// A range of 1-based lines, including `end_line`.
#[derive(Serialize, schemars::JsonSchema)]
struct JsonLineRange {
    line: usize,
    end_line: usize,
}

fn find_highlighted_line(snippet: &[SnippetLine]) -> Option<&str> {
    snippet.iter().find(|line| line.highlight.is_some()).map(|line| line.text.as_str())
}

fn to_json_finding(finding: &Finding) -> JsonFinding<'_> {
    JsonFinding {
        rule: &finding.rule,
        level: finding.level,
        path: finding.path.as_deref(),
        line: finding.get_line_number(),
        column: finding.region.map(|region| region.column),
        end_line: finding.region.map(|region| region.end_line),
        end_column: finding.region.map(|region| region.end_column),
        message: &finding.message,
        details: &finding.details,
        diffs: &finding.diffs,
        marked_lines: finding
            .marked_lines
            .iter()
            .map(|range| JsonLineRange { line: *range.start(), end_line: *range.end() })
            .collect(),
        help: &finding.help,
        snippet: find_highlighted_line(&finding.snippet),
        before: find_highlighted_line(&finding.base_snippet),
        output: &finding.output,
        fingerprint: &finding.fingerprint,
        reason: finding.waiver_reason.as_deref(),
    }
}

pub fn build_report_schema() -> schemars::Schema {
    let settings = schemars::generate::SchemaSettings::draft07().for_serialize();
    let mut schema = settings.into_generator().into_root_schema_for::<JsonReport<'_>>();
    schema.insert("title".into(), "The report of `harness check`".into());
    schema
}

pub(super) fn render_json(report: &Report) -> String {
    to_json(&to_json_report(report))
}

#[expect(clippy::expect_used, reason = "`render_json` returns valid JSON")]
pub fn to_json_value(report: &Report) -> serde_json::Value {
    serde_json::from_str(&render_json(report)).expect("a report is valid JSON")
}

fn to_json_report(report: &Report) -> JsonReport<'_> {
    let base = report.base.as_ref();
    JsonReport {
        schema: 1,
        verdict: report.compute_verdict(),
        headline: report.format_headline(),
        approved: report.approved,
        head_source: match report.head_source {
            HeadSource::WorkingTree => "working-tree",
            HeadSource::Index => "index",
            HeadSource::Commit(_) => "commit",
        },
        head: report.head.as_deref(),
        base: base.and_then(|base| base.commit.as_deref()),
        base_name: base.map(|base| base.name.as_str()),
        base_source: base.map(|base| base.source),
        partial: report.kind == ReportKind::InProgress,
        contracts: report.contracts.iter().map(|contract| contract.id.as_str()).collect(),
        findings: report.findings.iter().map(to_json_finding).collect(),
        waived: report.waived.iter().map(to_json_finding).collect(),
        checks: &report.checks,
        evals: &report.evals,
        files: report.files,
        change_summary: report.change_summary.as_ref(),
    }
}

/// Serializes `value` as indented JSON with a trailing newline, and escapes GitHub Actions workflow commands in it.
#[expect(clippy::expect_used, reason = "the serialized types have only string keys")]
pub fn to_json(value: &impl Serialize) -> String {
    let mut json = serde_json::to_string_pretty(value).expect("a record is valid JSON") + "\n";
    if let Cow::Owned(formatted) = format_escapes(&json, JSON_BYTE_PREFIX) {
        json = formatted;
    }
    if json.contains("##[") { json.replace("##[", "##\\u005b") } else { json }
}
