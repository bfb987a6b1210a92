//! The built-in findings: their ids, and their definitions from `rules/findings.toml`.

use std::sync::LazyLock;

use serde::Deserialize;

use super::secrets;
use crate::i18n::translate_message;
use crate::report::{Finding, FindingGroup, FindingId, Level, RuleInfo};

macro_rules! declare_finding_ids {
    ($($constant:ident = $id:literal,)+) => {
        $(pub const $constant: FindingId = FindingId::from_static($id);)+
        const DECLARED_IDS: &[FindingId] = &[$($constant),+];
    };
}

declare_finding_ids! {
    HARNESS_CHANGED = "harness/changed",
    HARNESS_DEAD_RULE = "harness/dead-rule",
    HARNESS_UNSCANNED = "harness/unscanned",
    HARNESS_STATE_COMMITTED = "harness/state-committed",

    WAIVER_INVALID = "waiver/invalid",
    WAIVER_UNUSED = "waiver/unused",

    SCOPE_PROTECTED = "scope/protected",
    SCOPE_OUTSIDE = "scope/outside",
    SCOPE_BUDGET = "scope/budget",
    SCOPE_NEW_DEPENDENCY = "scope/new-dependency",

    CONTRACT_MISSING = "contract/missing",
    CONTRACT_TASK_OPEN = "contract/task-open",
    CONTRACT_OUTPUT_MISSING = "contract/output-missing",
    CONTRACT_DEPENDENCY_OPEN = "contract/dependency-open",
    CONTRACT_GATE_OPEN = "contract/gate-open",
    CONTRACT_UNVERIFIABLE = "contract/unverifiable",

    ROADMAP_CYCLE = "roadmap/cycle",
    ROADMAP_MILESTONE_OPEN = "roadmap/milestone-open",

    EVIDENCE_MISSING = "evidence/missing",
    EVIDENCE_STALE = "evidence/stale",
    EVIDENCE_FAILED = "evidence/failed",
    EVIDENCE_FAILING_ON_BASE = "evidence/failing-on-base",
    EVIDENCE_FLAKY = "evidence/flaky",
    EVIDENCE_NO_TESTS = "evidence/no-tests",
    EVIDENCE_OLD_TESTS_FAIL = "evidence/old-tests-fail",
    EVIDENCE_NEW_TESTS_IDLE = "evidence/new-tests-idle",
    EVIDENCE_UNCOVERED = "evidence/uncovered",
    EVIDENCE_MUTANT_SURVIVED = "evidence/mutant-survived",
    EVIDENCE_TESTS_WEAKENED = "evidence/tests-weakened",
    EVIDENCE_UNVERIFIED = "evidence/unverified",
    EVIDENCE_ATTESTED = "evidence/attested",

    INTEGRITY_TEST_FOCUSED = "integrity/test-focused",
    INTEGRITY_CONFLICT_MARKER = "integrity/conflict-marker",
    INTEGRITY_TEST_REMOVED = "integrity/test-removed",
    INTEGRITY_TEST_SKIPPED = "integrity/test-skipped",
    INTEGRITY_ASSERTION_WEAKENED = "integrity/assertion-weakened",
    INTEGRITY_EXPECTATION_CHANGED = "integrity/expectation-changed",
    INTEGRITY_TEST_SPECIAL_CASED = "integrity/test-special-cased",
    INTEGRITY_RUNNER_RIGGED = "integrity/runner-rigged",
    INTEGRITY_CHECK_SUPPRESSED = "integrity/check-suppressed",
    INTEGRITY_CI_WEAKENED = "integrity/ci-weakened",
    INTEGRITY_STUB = "integrity/stub",

    TASKS_FILE_MISSING = "tasks/file-missing",
    TASKS_FILE_UNTOUCHED = "tasks/file-untouched",
    TASKS_NOTHING_CHANGED = "tasks/nothing-changed",

    SPEC_MISSING_PATH = "spec/missing-path",
    SPEC_UNDECLARED_AREA = "spec/undeclared-area",
    SPEC_UNVERIFIABLE_STEP = "spec/unverifiable-step",
    SPEC_UNKNOWN_REQUIREMENT = "spec/unknown-requirement",

    SECURITY_SQL_CONCAT = "security/sql-concat",
    SECURITY_INTERNAL_ERROR = "security/internal-error",
    SECURITY_SHELL_CONCAT = "security/shell-concat",
    SECURITY_TLS_OFF = "security/tls-off",
    SECURITY_UNSAFE_DESERIALIZE = "security/unsafe-deserialize",

    EVAL_CASE_MISSING = "eval/case-missing",
    EVAL_WORSE = "eval/worse",
    EVAL_REGRESSION = "eval/regression",
    EVAL_REGRADED = "eval/regraded",
    EVAL_NO_HOLDOUT = "eval/no-holdout",
    EVAL_COST = "eval/cost",
}

pub const HARNESS_GROUP: FindingGroup = FindingGroup::from_pattern("harness/*");
pub const CONTRACT_GROUP: FindingGroup = FindingGroup::from_pattern("contract/*");
pub const EVIDENCE_GROUP: FindingGroup = FindingGroup::from_pattern("evidence/*");
pub const INTEGRITY_GROUP: FindingGroup = FindingGroup::from_pattern("integrity/*");
pub const TASKS_GROUP: FindingGroup = FindingGroup::from_pattern("tasks/*");
pub const SPEC_GROUP: FindingGroup = FindingGroup::from_pattern("spec/*");
pub const SECURITY_GROUP: FindingGroup = FindingGroup::from_pattern("security/*");
pub const EVAL_GROUP: FindingGroup = FindingGroup::from_pattern("eval/*");
/// Its ids come from the diagnostics of linters. A user-defined rule can also have this prefix.
pub const LINT_GROUP: FindingGroup = FindingGroup::from_pattern("lint/*");
/// Its ids come from `rules/secrets.toml`, which `redact` loads.
pub const SECRETS_GROUP: FindingGroup = FindingGroup::from_pattern(crate::redact::SECRET_ID_PATTERN);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FindingDefinition {
    pub id: String,
    pub level: Level,
    #[serde(default = "default_approvable")]
    pub approvable: bool,
    pub summary: String,
    pub description: String,
    pub help: String,
}

fn default_approvable() -> bool {
    true
}

/// Parses data that is compiled into the binary.
#[expect(clippy::expect_used, reason = "the tests load every file under rules/")]
pub fn parse_embedded_toml<T: serde::de::DeserializeOwned>(text: &str) -> T {
    toml::from_str(text).expect("a built-in rule file is valid")
}

pub fn list_definitions() -> &'static [FindingDefinition] {
    #[derive(Deserialize)]
    struct FindingCatalog {
        finding: Vec<FindingDefinition>,
    }
    static CATALOG: LazyLock<FindingCatalog> =
        LazyLock::new(|| parse_embedded_toml(include_str!("../../rules/findings.toml")));
    &CATALOG.finding
}

pub fn find_definition(id: &str) -> Option<&'static FindingDefinition> {
    list_definitions().iter().find(|definition| definition.id == id)
}

/// Creates a built-in finding with the default level and help of `id`.
pub fn create_finding(id: FindingId, path: Option<&str>, message: impl Into<String>) -> Finding {
    debug_assert!(DECLARED_IDS.contains(&id), "{id} is not a built-in finding id");
    match find_definition(&id) {
        Some(definition) => Finding::new(id, definition.level, path, message, translate_message(&definition.help)),
        None => Finding::new(id, Level::Block, path, message, ""),
    }
}

/// Returns every built-in id, including those of secret formats.
pub fn list_ids<'a>() -> impl Iterator<Item = &'a str> {
    list_definitions()
        .iter()
        .map(|definition| definition.id.as_str())
        .chain(secrets::get_formats().iter().map(|format| format.id.as_str()))
}

impl FindingDefinition {
    pub fn to_rule_info(&self) -> RuleInfo {
        RuleInfo {
            id: self.id.clone(),
            level: self.level,
            kind: "built-in",
            summary: translate_message(&self.summary).to_owned(),
            description: translate_message(&self.description).to_owned(),
            help: translate_message(&self.help).to_owned(),
            file: None,
            url: None,
            bad: Vec::new(),
            good: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn constants_and_definitions_have_the_same_ids() {
        let mut declared_ids: Vec<&str> = DECLARED_IDS.iter().map(FindingId::as_str).collect();
        let mut defined_ids: Vec<&str> = list_definitions().iter().map(|definition| definition.id.as_str()).collect();
        declared_ids.sort_unstable();
        defined_ids.sort_unstable();
        assert_eq!(declared_ids, defined_ids);
        assert!(declared_ids.is_sorted_by(|left, right| left < right), "an id is declared twice");
    }

    #[test]
    fn every_group_has_a_finding() {
        for group in [
            HARNESS_GROUP,
            CONTRACT_GROUP,
            EVIDENCE_GROUP,
            INTEGRITY_GROUP,
            TASKS_GROUP,
            SPEC_GROUP,
            SECURITY_GROUP,
            EVAL_GROUP,
            SECRETS_GROUP,
        ] {
            assert!(list_ids().any(|id| group.contains_id(id)), "{group:?} is empty");
        }
    }
}
