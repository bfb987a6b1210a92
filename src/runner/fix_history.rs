//! Tracks the test gaps that the fixer has received, so that an equivalent mutant does not use up every fix attempt.

use std::collections::HashSet;

use crate::contracts::{is_test_gap, needs_reviewer};
use crate::report::Finding;
use crate::util::text::compute_digest;

/// The history of one run of a job. A user who runs the job again starts a new history.
#[derive(Default)]
pub struct FixHistory {
    sent_gap_keys: HashSet<String>,
}

impl FixHistory {
    /// Whether the fixer should receive `finding`. Otherwise, it needs a reviewer.
    pub fn is_fixable(&self, finding: &Finding) -> bool {
        if is_test_gap(finding) {
            return list_gap_keys(finding).iter().any(|key| !self.sent_gap_keys.contains(key));
        }
        !needs_reviewer(finding)
    }

    pub fn record_sent_findings(&mut self, findings: &[Finding]) {
        self.sent_gap_keys.extend(findings.iter().filter(|finding| is_test_gap(finding)).flat_map(list_gap_keys));
    }
}

/// Lists a key for each mutant of `finding`, because its fingerprint changes when a test kills only some of them.
fn list_gap_keys(finding: &Finding) -> Vec<String> {
    if finding.diffs.is_empty() {
        return vec![finding.fingerprint.clone()];
    }
    let keys = finding
        .diffs
        .iter()
        .map(|diff| compute_digest([diff.path.clone(), diff.removed_lines.join("\n"), diff.added_lines.join("\n")]));
    keys.collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::catalog;
    use crate::report::CodeDiff;

    fn create_survivor_finding(mutated_lines: &[&str]) -> Finding {
        let mut finding = catalog::create_finding(catalog::EVIDENCE_MUTANT_SURVIVED, Some("a.py"), "");
        for mutated_line in mutated_lines {
            finding.diffs.push(CodeDiff {
                caption: String::new(),
                path: "a.py".into(),
                line: 1,
                removed_lines: vec!["a < b".into()],
                added_lines: vec![(*mutated_line).into()],
            });
        }
        finding
    }

    #[test]
    fn finding_is_fixable_only_while_it_has_an_unsent_mutant() {
        let mut history = FixHistory::default();
        history.record_sent_findings(&[create_survivor_finding(&["True", "a <= b"])]);
        assert!(!history.is_fixable(&create_survivor_finding(&["a <= b"])));
        assert!(history.is_fixable(&create_survivor_finding(&["a <= b", "False"])));
    }
}
