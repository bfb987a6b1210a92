//! Builds and groups `integrity/*` findings.

use crate::config::catalog;
use crate::i18n::tr;
use crate::report::{Finding, FindingId};

/// If a file has more findings with one id than this, they are reported as one finding.
const MAX_UNGROUPED_FINDING_COUNT: usize = 3;
const MAX_DETAIL_COUNT: usize = 10;

pub(super) fn build_integrity_finding(id: FindingId, path: &str, message: impl Into<String>) -> Finding {
    catalog::create_finding(id, Some(path), message)
}

/// Replaces the entries of `details` beyond `MAX_DETAIL_COUNT` with their count.
pub(super) fn truncate_details(mut details: Vec<String>) -> Vec<String> {
    if details.len() > MAX_DETAIL_COUNT {
        let omitted_count = details.len() - MAX_DETAIL_COUNT;
        details.truncate(MAX_DETAIL_COUNT);
        details.push(tr!("…and {omitted_count} more", omitted_count));
    }
    details
}

/// Sorts `findings`, and merges each large group that has the same path and id.
pub(super) fn group_findings(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings
        .sort_by(|left, right| (&left.path, &left.rule, left.region).cmp(&(&right.path, &right.rule, right.region)));
    let mut grouped_findings = Vec::new();
    for group in findings.chunk_by(|left, right| left.path == right.path && left.rule == right.rule) {
        // Findings that are not approvable stay separate, because each one needs its own waiver.
        let should_merge = group.len() > MAX_UNGROUPED_FINDING_COUNT
            && catalog::find_definition(&group[0].rule).is_some_and(|definition| definition.approvable);
        if should_merge {
            grouped_findings.push(merge_findings(group));
        } else {
            grouped_findings.extend_from_slice(group);
        }
    }
    grouped_findings
}

/// Returns the first finding of `group`, with the messages of the others appended to its details.
fn merge_findings(group: &[Finding]) -> Finding {
    let mut details = group[0].details.clone();
    for finding in &group[1..] {
        details.push(match finding.get_line_number() {
            Some(line_number) => tr!("Also on line {line_number}: {}", line_number, finding.message),
            None => tr!("Also: {}", finding.message),
        });
    }
    let identity: Vec<&[u8]> = group.iter().map(|finding| finding.fingerprint.as_bytes()).collect();
    group[0].clone().with_details(truncate_details(details)).with_identity(&identity)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn count_grouped_findings(paths: &[&str]) -> usize {
        let build_finding =
            |path: &&str| build_integrity_finding(catalog::INTEGRITY_ASSERTION_WEAKENED, path, "message");
        group_findings(paths.iter().map(build_finding).collect()).len()
    }

    #[test]
    fn findings_are_merged_per_file_above_the_limit() {
        assert_eq!(count_grouped_findings(&["a.py"; 3]), 3);
        assert_eq!(count_grouped_findings(&["a.py", "a.py", "b.py", "a.py", "a.py"]), 2);
    }

    #[test]
    fn truncated_details_end_with_the_omitted_count() {
        let details = truncate_details(vec![String::new(); MAX_DETAIL_COUNT + 2]);
        assert_eq!(details[MAX_DETAIL_COUNT..], ["…and 2 more"]);
    }
}
