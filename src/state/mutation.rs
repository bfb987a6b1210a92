//! The stored results of mutation testing.

use serde::{Deserialize, Serialize};

use crate::redact::serialize_redacted;
use crate::report::MutantCounts;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MutationKind {
    ReplaceBody,
    ReplaceValue,
    DeleteStatement,
    ForceTrue,
    ForceFalse,
    NegateComparison,
    ShiftBoundary,
    SwapLogical,
    ChangeArithmetic,
    FailBranch,
}

/// A mutant that passed the tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SurvivingMutant {
    #[serde(serialize_with = "serialize_redacted")]
    pub path: String,
    pub line: usize,
    /// The qualified name of the enclosing function. It is empty at module level.
    #[serde(serialize_with = "serialize_redacted")]
    pub function: String,
    pub kind: MutationKind,
    /// The lines before the mutation, with secrets masked.
    pub original_lines: Vec<String>,
    /// The lines after the mutation, with secrets masked.
    pub mutated_lines: Vec<String>,
}

/// A mutant that the base's tests kill, and that survives the head's tests.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LostKill {
    pub mutant: SurvivingMutant,
    /// The id of the base's test that kills the mutant, if the test runner named it.
    #[serde(serialize_with = "serialize_redacted")]
    pub test: Option<String>,
    /// The edited test file in the head, or in the base if the change deletes it.
    #[serde(serialize_with = "serialize_redacted")]
    pub test_path: String,
    /// The line of the test in the head, if it still exists.
    pub test_line: Option<usize>,
}

/// The comparison of the base's and the head's versions of the edited tests on the same mutants.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TestComparison {
    pub mutant_count: usize,
    /// The mutants that did not run on both versions.
    pub not_run_count: usize,
    pub lost_kills: Vec<LostKill>,
    /// The test files whose edited tests killed mutants on the base, and still kill all of them.
    #[serde(serialize_with = "serialize_redacted")]
    pub equivalent_paths: Vec<String>,
}

impl TestComparison {
    pub fn append(&mut self, other: Self) {
        self.mutant_count += other.mutant_count;
        self.not_run_count += other.not_run_count;
        self.lost_kills.extend(other.lost_kills);
        self.equivalent_paths.extend(other.equivalent_paths);
    }
}

/// A mutant that a test killed. `verify` does not run it again while both digests are unchanged.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CachedKill {
    /// A digest of the mutant, its function and the test setup.
    pub mutant_key: String,
    /// A digest of the killing test, and of the code outside tests in its file.
    pub test_digest: String,
    #[serde(serialize_with = "serialize_redacted")]
    pub test_path: String,
}

/// The reason why some mutants have no trustworthy result.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum MutationProblem {
    TempTree {
        #[serde(serialize_with = "serialize_redacted")]
        cause: String,
    },
    /// The unmutated tests failed in the temporary tree.
    BaselineFailed { output: Vec<String> },
    /// The tests passed although the file had a syntax error.
    FileNotLoaded {
        #[serde(serialize_with = "serialize_redacted")]
        path: String,
        line: usize,
    },
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct MutationResult {
    pub counts: MutantCounts,
    pub survivors: Vec<SurvivingMutant>,
    /// The `path:line` of each line with a mutant that did not run, or whose survival was not confirmed.
    #[serde(serialize_with = "serialize_redacted")]
    pub unchecked_lines: Vec<String>,
    pub problems: Vec<MutationProblem>,
    /// Set if the change edits tests, and their base versions pass on the new code.
    pub test_comparison: Option<TestComparison>,
    pub cached_kills: Vec<CachedKill>,
}
