//! Classifies findings by who can resolve them, and words them for an agent.

use crate::config::{catalog, has_extension};
use crate::i18n::tr;
use crate::report::Finding;

const MAX_DIFF_COUNT: usize = 2;

/// Whether an agent can resolve `finding` by adding tests or assertions.
pub fn is_test_gap(finding: &Finding) -> bool {
    [catalog::EVIDENCE_UNCOVERED, catalog::EVIDENCE_MUTANT_SURVIVED, catalog::EVIDENCE_TESTS_WEAKENED]
        .contains(&finding.rule)
}

/// Whether `finding` is about a test failure that the change may not have caused, so that a reviewer must decide.
pub fn needs_reviewer(finding: &Finding) -> bool {
    [catalog::EVIDENCE_FAILING_ON_BASE, catalog::EVIDENCE_FLAKY].contains(&finding.rule)
}

/// Returns the location of `finding`, unless it is the declaration of a command, which is not the file to fix.
pub fn format_code_location(finding: &Finding) -> Option<String> {
    // Commands are declared in TOML files and in contracts, and a finding there has no snippet.
    let is_at_command = finding.rule.is_in_group(catalog::EVIDENCE_GROUP)
        && finding.snippet.is_empty()
        && finding.path.as_deref().is_some_and(|path| has_extension(path, &["toml", "md"]));
    finding.format_location().filter(|_| !is_at_command)
}

/// The built-in help of these findings offers a waiver or an exclusion. Those are a reviewer's decision, so the agent
/// gets only the fix.
pub fn get_agent_help(finding: &Finding) -> &str {
    if finding.rule == catalog::HARNESS_UNSCANNED {
        tr!("Fix the cause that the message names, so that the file can be checked.")
    } else if finding.rule == catalog::SECURITY_SQL_CONCAT {
        tr!("Pass the values as parameters.")
    } else if finding.rule == catalog::SECURITY_UNSAFE_DESERIALIZE {
        tr!("Use a format that contains only data, or a safe loader.")
    } else if finding.rule == catalog::EVIDENCE_MUTANT_SURVIVED {
        tr!("Add an assertion that fails for this mutant. If the mutant behaves like the original, tell the user.")
    } else {
        &finding.help
    }
}

/// Lists the first `max_detail_count` details of `finding`, and its first diffs.
pub fn list_detail_lines(finding: &Finding, max_detail_count: usize) -> Vec<String> {
    let mut lines: Vec<String> = finding.details.iter().take(max_detail_count).cloned().collect();
    // The last detail of a failed run is the path of its log.
    if finding.rule.is_in_group(catalog::EVIDENCE_GROUP) && finding.details.len() > max_detail_count {
        lines.extend(finding.details.last().cloned());
    }
    for diff in finding.diffs.iter().take(MAX_DIFF_COUNT) {
        lines.extend(diff.format_with_heading());
    }
    if finding.diffs.len() > MAX_DIFF_COUNT {
        lines.push(tr!("…and {} more, which `harness check` lists.", finding.diffs.len() - MAX_DIFF_COUNT));
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn location_is_omitted_only_for_a_command_declaration() {
        let format_location = |id, path| format_code_location(&catalog::create_finding(id, Some(path), ""));
        assert_eq!(format_location(catalog::EVIDENCE_FAILED, "harness.toml"), None);
        assert_eq!(format_location(catalog::EVIDENCE_FAILED, "harness/contracts/tax.md"), None);
        assert_eq!(format_location(catalog::EVIDENCE_FAILED, "test_tax.py").as_deref(), Some("test_tax.py"));
        assert_eq!(format_location(catalog::HARNESS_CHANGED, "harness.toml").as_deref(), Some("harness.toml"));
    }
}
