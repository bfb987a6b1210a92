//! Detects snapshot files that were rewritten although no source code or test changed.

use std::collections::HashSet;

use super::findings::build_integrity_finding;
use super::source_change::SourceChange;
use crate::analysis::FindingLocator;
use crate::checks::CheckContext;
use crate::config::catalog;
use crate::config::languages::INTEGRITY_PATTERNS;
use crate::i18n::tr;
use crate::repo::{FileChange, Result};
use crate::report::Finding;
use crate::util::text::find_line_span;

pub(super) fn check_snapshots(
    context: &CheckContext<'_>,
    files: &[&FileChange],
    source_change: &SourceChange<'_>,
) -> Result<Vec<Finding>> {
    let (snapshots, other_files): (Vec<&FileChange>, Vec<&FileChange>) =
        files.iter().partition(|file| INTEGRITY_PATTERNS.snapshots.is_match(file.get_path()));
    if snapshots.is_empty()
        || other_files.iter().any(|file| context.config.is_test(file.get_path()))
        || source_change.get_summary()?.has_changed
    {
        return Ok(Vec::new());
    }
    let mut findings = Vec::new();
    for file in snapshots {
        let (Some(old_source), Some(new_source)) =
            (context.sources.get_base_source(file)?, context.sources.get_source(file.new.as_ref())?)
        else {
            continue;
        };
        let new_lines: HashSet<&str> = new_source.text.lines().collect();
        let Some(removed_line) = old_source.text.lines().find(|line| !new_lines.contains(line)) else { continue };
        let byte_pairs = old_source.text.bytes().zip(new_source.text.bytes());
        let common_prefix_length = byte_pairs.take_while(|(old_byte, new_byte)| old_byte == new_byte).count();
        let difference_offset = new_source.text.floor_char_boundary(common_prefix_length);
        let mut finding = build_integrity_finding(
            catalog::INTEGRITY_EXPECTATION_CHANGED,
            file.get_path(),
            tr!("The snapshot `{}` was rewritten, but no source code or test changed.", file.get_path()),
        )
        .with_exact_byte_identity(&[new_source.text.as_bytes()]);
        FindingLocator::new(&new_source.text)
            .set_location(&mut finding, &find_line_span(&new_source.text, difference_offset));
        finding.base_snippet = FindingLocator::new(&old_source.text)
            .build_snippet(&find_line_span(&old_source.text, old_source.text.find(removed_line).unwrap_or(0)));
        findings.push(finding);
    }
    Ok(findings)
}
