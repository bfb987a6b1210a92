//! Parses diagnostics in the text formats of `rules/diagnostics.toml`.

use percent_encoding::percent_decode_str;

use super::rules::{LINTER_RULES, NamedGroups, TextFormat};
use super::{ReportedDiagnostic, parse_severity};
use crate::state::LintDiagnostic;

pub(super) struct TextParser<'t> {
    /// For each format, the groups of the header that applies to the next line.
    headers: Vec<Option<NamedGroups<'t>>>,
}

/// Splits `line` into the package directory that its workspace prefix names, if any, and the text after the prefix.
pub(super) fn strip_workspace_prefix(line: &str) -> (Option<&str>, &str) {
    match LINTER_RULES.workspace_prefix.capture_groups(line) {
        Some((groups, remainder)) => (groups.get("directory").copied(), remainder),
        None => (None, line),
    }
}

impl<'t> TextParser<'t> {
    pub(super) fn new() -> Self {
        Self { headers: vec![None; LINTER_RULES.formats.len()] }
    }

    /// Returns the diagnostic that `line` completes. `directory` comes from the workspace prefix of the line.
    pub(super) fn parse_line(&mut self, line: &'t str, directory: Option<&str>) -> Option<ReportedDiagnostic> {
        let line = line.trim_end();
        if line.is_empty() {
            return None;
        }
        let mut first_match = None;
        for (format, header) in LINTER_RULES.formats.iter().zip(&mut self.headers) {
            let is_expected = format.header.is_none() || header.is_some();
            if first_match.is_none()
                && is_expected
                && let Some((mut groups, _)) = format.pattern.capture_groups(line)
            {
                groups.extend(header.iter().flatten());
                first_match = Some((format, groups));
                if format.shares_header {
                    continue;
                }
            }
            match format.header.as_ref().and_then(|pattern| pattern.capture_groups(line)) {
                Some((groups, _)) => *header = Some(groups),
                // A message of several lines does not end the list below a shared header.
                None if format.shares_header => {}
                None => *header = None,
            }
        }
        let (format, groups) = first_match?;
        let reported = build_diagnostic(format, groups)?;
        Some(ReportedDiagnostic { directory: directory.map(str::to_owned), ..reported })
    }
}

/// Returns `None` if `groups` describe a note.
fn build_diagnostic(format: &TextFormat, mut groups: NamedGroups<'_>) -> Option<ReportedDiagnostic> {
    for pattern in &LINTER_RULES.message_patterns {
        if !groups.contains_key("code")
            && let Some((mut message_groups, _)) = pattern.capture_groups(groups.get("message")?)
        {
            if groups.contains_key("severity") && message_groups.remove("severity").is_some() {
                continue;
            }
            groups.extend(message_groups);
        }
    }
    let get_number = |name| groups.get(name)?.parse().ok().filter(|number| *number > 0);
    let get_text = |name| {
        let text: &str = groups.get(name)?;
        Some(if format.percent_encoded { percent_decode_str(text).decode_utf8_lossy().into() } else { text.to_owned() })
    };
    let diagnostic = LintDiagnostic {
        kind: parse_severity(groups.get("severity").unwrap_or(&"error"))?,
        path: get_text("path"),
        line: get_number("line"),
        column: get_number("column"),
        code: groups.get("code").map(|code| code.trim_end_matches(':').to_owned()),
        message: get_text("message")?,
        ..LintDiagnostic::default()
    };
    let has_diagnostic_fields = ["column", "severity", "code"].iter().any(|name| groups.contains_key(name));
    let has_file_name = diagnostic.path.as_ref().is_none_or(|path| {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        extension.starts_with(char::is_alphabetic) && !path.contains([' ', '"', '\''])
    });
    Some(ReportedDiagnostic {
        diagnostic,
        directory: None,
        requires_known_path: !has_diagnostic_fields || !has_file_name,
    })
}
