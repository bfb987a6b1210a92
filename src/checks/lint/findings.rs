//! Converts new diagnostics to findings.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use crate::analysis::{FindingLocator, waivers};
use crate::checks::CheckContext;
use crate::config::{VerifyCommand, get_lint_help};
use crate::i18n::tr;
use crate::repo::Result;
use crate::report::{Finding, Level};
use crate::state::{DiagnosticKind, LintDiagnostic, LintResult};
use crate::util::text::LineIndex;

pub(super) struct DiagnosticFindings {
    pub findings: Vec<Finding>,
    /// Whether a finding has the level Block after `[levels]`, and no waiver names it.
    pub has_blocking_finding: bool,
}

pub(super) fn build_findings(
    context: &CheckContext<'_>,
    command: &VerifyCommand,
    lint: &LintResult,
) -> Result<DiagnosticFindings> {
    let new_findings = lint.new.iter().map(|diagnostic| (diagnostic, create_finding(command, diagnostic)));
    let possibly_new_findings = lint.possibly_new.iter().map(|diagnostic| {
        let detail = tr!("This diagnostic may be pre-existing: the linter has no complete result for the base.");
        let finding = create_finding(command, diagnostic).with_details(vec![detail.into()]);
        (diagnostic, Finding { max_level: Level::Flag, ..finding })
    });
    let mut findings_by_path: BTreeMap<Option<&str>, Vec<_>> = BTreeMap::new();
    for (diagnostic, finding) in new_findings.chain(possibly_new_findings) {
        findings_by_path.entry(diagnostic.path.as_deref()).or_default().push((diagnostic, finding));
    }

    let mut result = DiagnosticFindings { findings: Vec::new(), has_blocking_finding: false };
    for (path, mut file_findings) in findings_by_path {
        // Fingerprints number equal findings, and must not depend on the order of the linter's output.
        file_findings.sort_by_key(|&(diagnostic, _)| (diagnostic.line, diagnostic.column, &diagnostic.message));
        let source = context.sources.get_source(path.and_then(|path| context.change.head.get(path)))?;
        let file_waivers = source.as_deref().map(waivers::find_waivers).unwrap_or_default();
        let text = source.as_ref().map_or("", |source| &source.text);
        let line_index = LineIndex::new(text);
        let mut locator = FindingLocator::new(text);
        let mut occurrence_counts: HashMap<_, u64> = HashMap::new();
        for (diagnostic, finding) in file_findings {
            let finding = if let Some(span) = find_span(text, &line_index, diagnostic) {
                let identity = locator.expand_span_to_lines(&(span.start..span.start));
                locator.build_occurrence(finding, span, identity).item
            } else {
                let occurrence_count = occurrence_counts.entry((&diagnostic.code, &diagnostic.message)).or_default();
                *occurrence_count += 1;
                finding.with_identity(&[diagnostic.message.as_bytes(), &occurrence_count.to_le_bytes()])
            };
            let level = context.config.get_effective_level(&finding.rule, finding.level).min(finding.max_level);
            result.has_blocking_finding |= level == Level::Block
                && context.find_allow_entry(&finding).is_none()
                && context
                    .find_covering_waivers(file_waivers.len(), |index| &file_waivers[index].item, &finding)
                    .is_empty();
            result.findings.push(finding);
        }
    }
    Ok(result)
}

fn create_finding(command: &VerifyCommand, diagnostic: &LintDiagnostic) -> Finding {
    let (level, default_code) = match diagnostic.kind {
        DiagnosticKind::Error => (Level::Block, "error"),
        DiagnosticKind::Warning | DiagnosticKind::IncompleteRun => (Level::Flag, "warning"),
    };
    let id = command.create_lint_id(diagnostic.code.as_deref().unwrap_or(default_code));
    Finding::new(id, level, diagnostic.path.as_deref(), &diagnostic.message, get_lint_help())
}

/// Returns the bytes of `text` that `diagnostic` refers to. Without an end position, they extend to the end of the line.
fn find_span(text: &str, line_index: &LineIndex<'_>, diagnostic: &LintDiagnostic) -> Option<Range<usize>> {
    let line = diagnostic.line.filter(|_| !text.is_empty())?;
    let get_offset = |line: usize, column: usize| {
        let line_span = line_index.get_line_span(line.clamp(1, line_index.count_lines()));
        let character = text[line_span.clone()].char_indices().nth(column.saturating_sub(1));
        character.map_or(line_span.end, |(offset, _)| line_span.start + offset)
    };
    let indentation_length =
        line_index.get_line_text(line).chars().take_while(|character| character.is_whitespace()).count();
    let start = get_offset(line, diagnostic.column.unwrap_or(indentation_length + 1));
    let end = get_offset(diagnostic.end_line.unwrap_or(line), diagnostic.end_column.unwrap_or(usize::MAX));
    Some(start..end.max(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn span_counts_characters_and_stays_inside_the_text() {
        let text = "  é = load()\nend\n";
        let get_text = |line, column, end_column| {
            let diagnostic = LintDiagnostic { line: Some(line), column, end_column, ..LintDiagnostic::default() };
            &text[find_span(text, &LineIndex::new(text), &diagnostic).unwrap()]
        };
        assert_eq!(get_text(1, Some(7), Some(11)), "load");
        assert_eq!(get_text(1, None, None), "é = load()");
        assert_eq!(get_text(1, Some(99), Some(2)), "");
        assert_eq!(get_text(99, Some(1), None), "end");
    }
}
