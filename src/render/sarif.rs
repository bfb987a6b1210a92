//! SARIF 2.1.0, with the additional constraints of GitHub code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_sarif::sarif::{
    self, ArtifactLocation, Invocation, Location, MultiformatMessageString, Notification, PhysicalLocation,
    ReportingConfiguration, ReportingDescriptor, ResultLevel, Run, Sarif, ToolComponent,
};

use super::to_json;
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::report::{Finding, Level, Region, Report, RuleInfo};

/// GitHub rejects an upload with more results.
const MAX_RESULT_COUNT: usize = 25_000;
/// GitHub rejects a result with more locations, including the primary one.
const MAX_LOCATION_COUNT: usize = 1000;
const MAX_DESCRIPTION_LENGTH: usize = 1024;
const MAX_RULE_NAME_LENGTH: usize = 255;
const SCHEMA_URL: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const UNSAFE_IN_URI: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

pub(super) fn render_sarif(report: &Report) -> String {
    let rules: Vec<_> = report.rules.values().map(build_rule_descriptor).collect();
    let results: Vec<_> =
        report.findings.iter().take(MAX_RESULT_COUNT).map(|finding| build_result(report, finding)).collect();
    let invocation = Invocation::builder()
        .execution_successful(true)
        .tool_execution_notifications(build_notifications(report))
        .build();
    let run = Run::builder()
        .tool(ToolComponent::builder().name("harness").semantic_version(env!("CARGO_PKG_VERSION")).rules(rules).build())
        .invocations([invocation])
        .column_kind("unicodeCodePoints")
        .results(results)
        .build();
    to_json(&Sarif::builder().schema(SCHEMA_URL).version("2.1.0").runs([run]).build())
}

/// Builds notes for the verdict, for truncation of the results, and for each item that was not checked or not required.
fn build_notifications(report: &Report) -> Vec<Notification> {
    let verdict = report.compute_verdict().as_str();
    let mut messages = vec![format!("{verdict}: {}. {}", report.format_headline(), report.describe_comparison())];
    if report.findings.len() > MAX_RESULT_COUNT {
        messages.push(tr!(
            "Only the most severe {MAX_RESULT_COUNT} of {} findings are listed.",
            MAX_RESULT_COUNT,
            report.findings.len()
        ));
    }
    for line in report.list_unchecked_items().into_iter().map(|item| item.description) {
        messages.push(tr!("Not checked: {line}", line));
    }
    for line in report.list_unrequired_items() {
        messages.push(tr!("Not required: {line}", line));
    }
    messages.iter().map(|message| Notification::builder().message(message).level("note").build()).collect()
}

fn is_valid_help_uri(url: &str) -> bool {
    url.starts_with("http")
        && url.chars().all(|character| character.is_ascii_alphanumeric() || ":/?#.-_~=&%+".contains(character))
}

fn to_result_level(level: Level) -> ResultLevel {
    if level == Level::Block { ResultLevel::Error } else { ResultLevel::Warning }
}

fn build_rule_descriptor(rule: &RuleInfo) -> ReportingDescriptor {
    let build_message = |text: &str| {
        let text = if text.trim().is_empty() { &rule.id } else { text };
        MultiformatMessageString::from(&Redacted::new(text).truncate(MAX_DESCRIPTION_LENGTH).into_string())
    };
    let mut descriptor = ReportingDescriptor::builder()
        .id(&rule.id)
        .name(Redacted::new(&rule.id).truncate(MAX_RULE_NAME_LENGTH).into_string())
        .short_description(build_message(&rule.summary))
        .full_description(build_message(&rule.description))
        .help(build_message(&rule.help))
        .default_configuration(ReportingConfiguration::builder().level(to_result_level(rule.level).to_string()).build())
        .build();
    descriptor.help_uri = rule.url.clone().filter(|url| is_valid_help_uri(url));
    descriptor
}

fn build_result(report: &Report, finding: &Finding) -> sarif::Result {
    let (path, text) = report.build_annotation(finding);
    let Region { line, column, end_line, end_column } =
        finding.region.unwrap_or(Region { line: 1, column: 1, end_line: 1, end_column: 1 });
    let region = sarif::Region::builder()
        .start_line(line as i64)
        .start_column(column as i64)
        .end_line(end_line as i64)
        .end_column(end_column as i64)
        .build();
    let mut result = sarif::Result::builder()
        .rule_id(finding.rule.as_str())
        .level(to_result_level(finding.level))
        .message(&escape_hyperlinks(&text))
        .locations([build_location(path, region)])
        // `primaryLocationLineHash` is omitted: GitHub's upload action computes it, and warns if it differs.
        .partial_fingerprints([("harness/v1".to_owned(), finding.fingerprint.clone())])
        .build();
    result.rule_index = report.rules.keys().position(|id| id == finding.rule.as_str()).map(|index| index as i64);
    result.related_locations = Some(build_related_locations(report, finding)).filter(|locations| !locations.is_empty());
    result
}

/// Builds a location for each diff of `finding`, and for each range of marked lines at which no diff starts.
fn build_related_locations(report: &Report, finding: &Finding) -> Vec<Location> {
    let mut entries = Vec::new();
    for diff in &finding.diffs {
        let text = [vec![diff.caption.clone()], diff.format_lines()].concat().join("\n");
        entries.push((diff.path.as_str(), diff.line..=diff.line, text));
    }
    if let Some(path) = &finding.path {
        let summary = report.rules.get(finding.rule.as_str()).map_or(&finding.message, |rule| &rule.summary);
        for lines in &finding.marked_lines {
            if !finding.diffs.iter().any(|diff| diff.path == *path && lines.contains(&diff.line)) {
                entries.push((path.as_str(), lines.clone(), summary.clone()));
            }
        }
    }
    let mut locations = Vec::new();
    for (id, (path, lines, text)) in (1..MAX_LOCATION_COUNT).zip(entries) {
        let region = sarif::Region::builder().start_line(*lines.start() as i64).end_line(*lines.end() as i64).build();
        let mut location = build_location(path, region);
        location.id = Some(id as i64);
        location.message = Some(sarif::Message::from(&escape_hyperlinks(&text)));
        locations.push(location);
    }
    locations
}

fn build_location(path: &str, region: sarif::Region) -> Location {
    let artifact_location =
        ArtifactLocation::builder().uri(utf8_percent_encode(path, UNSAFE_IN_URI).to_string()).build();
    let physical_location = PhysicalLocation::builder().artifact_location(artifact_location).region(region).build();
    Location::builder().physical_location(physical_location).build()
}

/// SARIF parses `[text](target)` in a message as a hyperlink.
fn escape_hyperlinks(text: &str) -> String {
    text.replace("](", "] (")
}
