//! Recognizes a file that `--output` wrote, from the parts of each format that no translation changes.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::report::Verdict;

/// Starts the third line of a status snapshot in every language.
pub const STATUS_MARKER: &str = "A snapshot from `harness status`.";
const HEADER_BYTES: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum OutputContent {
    Empty,
    /// `[]`: a GitLab report without findings, or any other empty JSON array.
    EmptyArray,
    Report,
    Other,
}

#[derive(Deserialize)]
#[serde(untagged)]
#[expect(dead_code, reason = "the fields only have to be present")]
enum JsonReportSignature {
    Native {
        schema: u32,
        verdict: String,
        #[serde(rename = "judged")]
        head_source: String,
        findings: IgnoredAny,
        checks: IgnoredAny,
    },
    Sarif {
        runs: [SarifRun; 1],
    },
    Gitlab(Vec<GitlabIssue>),
}

#[derive(Deserialize)]
struct SarifRun {
    tool: SarifTool,
}

#[derive(Deserialize)]
struct SarifTool {
    driver: SarifDriver,
}

#[derive(Deserialize)]
struct SarifDriver {
    name: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(dead_code, reason = "the fields only have to be present")]
struct GitlabIssue {
    description: IgnoredAny,
    check_name: IgnoredAny,
    fingerprint: IgnoredAny,
    severity: IgnoredAny,
    location: IgnoredAny,
}

pub(super) fn classify_file(path: &Path) -> io::Result<OutputContent> {
    let mut file = File::open(path)?;
    let mut header = Vec::new();
    file.by_ref().take(HEADER_BYTES).read_to_end(&mut header)?;
    if header.is_empty() {
        return Ok(OutputContent::Empty);
    }
    if has_text_signature(&String::from_utf8_lossy(&header)) {
        return Ok(OutputContent::Report);
    }
    file.rewind()?;
    Ok(match serde_json::from_reader(BufReader::new(file)) {
        Ok(JsonReportSignature::Sarif { runs: [run] }) if run.tool.driver.name != "harness" => OutputContent::Other,
        Ok(JsonReportSignature::Gitlab(issues)) if issues.is_empty() => OutputContent::EmptyArray,
        Ok(_) => OutputContent::Report,
        Err(_) => OutputContent::Other,
    })
}

fn has_text_signature(header: &str) -> bool {
    let is_verdict_report = [Verdict::Pass, Verdict::Flag, Verdict::Block].into_iter().any(|verdict| {
        let name = verdict.as_str();
        header.starts_with(&format!("{name}  "))
            || ["✅", "⚠️", "⛔"].iter().any(|icon| header.starts_with(&format!("## {icon} {name}: ")))
    });
    let is_status = header.lines().nth(2).is_some_and(|line| line.starts_with(STATUS_MARKER));
    let is_page = header.starts_with("<!doctype html>")
        && header.contains("script-src 'sha256-")
        && header.contains("<title>harness</title>");
    is_verdict_report || is_status || is_page
}
