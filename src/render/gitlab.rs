//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::to_json;
use crate::report::{Finding, Level, Report};

pub(super) fn render_gitlab(report: &Report) -> String {
    to_json(&report.findings.iter().map(|finding| build_issue(report, finding)).collect::<Value>())
}

fn build_issue(report: &Report, finding: &Finding) -> Value {
    let (path, text) = report.build_annotation(finding);
    json!({
        "description": text.replace('\n', " "),
        "check_name": finding.rule,
        "fingerprint": finding.fingerprint,
        "severity": if finding.level == Level::Block { "blocker" } else { "minor" },
        "location": { "path": path, "lines": { "begin": finding.get_line_number().unwrap_or(1) } },
    })
}
