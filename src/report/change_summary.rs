//! What a change modifies: source files, tests, snapshots and dependencies. It does not affect the verdict.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct ChangeSummary {
    /// Whether source code changed, other than in comments, and no test was added or edited.
    pub source_changed_without_tests: bool,
    pub source_files: Vec<ChangedFile>,
    pub tests: Vec<ChangedTest>,
    /// The changed test files that have no entry in `tests`, such as helpers and fixtures.
    pub other_test_files: Vec<ChangedFile>,
    pub snapshots: Vec<ChangedFile>,
    /// The changes to direct dependencies.
    pub dependencies: Vec<ChangedDependency>,
    /// The changed manifests that have an unsupported format or a syntax error.
    pub uncompared_manifests: Vec<ChangedFile>,
    pub lockfiles: Vec<ChangedFile>,
}

impl ChangeSummary {
    /// Whether a lockfile changed, and no manifest can have changed a direct dependency.
    pub fn is_lockfile_only(&self) -> bool {
        !self.lockfiles.is_empty() && self.dependencies.is_empty() && self.uncompared_manifests.is_empty()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    Added,
    Edited,
    /// Moved or renamed, with the same content.
    Moved,
    Removed,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChangedFile {
    pub change: ChangeKind,
    pub path: String,
    /// The path in the base, if it differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_path: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChangedTest {
    pub change: ChangeKind,
    pub path: String,
    /// The names of the enclosing classes, modules or suites, followed by the name of the test.
    pub name: String,
    /// The path in the base, if it differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_path: Option<String>,
    /// The name in the base, if it differs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_name: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct ChangedDependency {
    pub change: ChangeKind,
    /// The path of the manifest.
    pub path: String,
    pub name: String,
    /// The version requirement in the head, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    /// The version requirement in the base, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub base_version: Option<String>,
}
