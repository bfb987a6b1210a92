//! The number of mutants with each result.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct MutantCounts {
    /// A test failed.
    pub killed: usize,
    /// Every test passed.
    pub survived: usize,
    /// The coverage report shows that the mutated statement never runs.
    pub uncovered: usize,
    /// The mutant does not compile.
    pub unviable: usize,
    /// The tests did not finish, which counts as detection.
    pub timed_out: usize,
    /// The mutant has no result, usually because `mutation_timeout` expired.
    pub not_run: usize,
}

impl MutantCounts {
    pub fn add_counts(&mut self, other: Self) {
        self.killed += other.killed;
        self.survived += other.survived;
        self.uncovered += other.uncovered;
        self.unviable += other.unviable;
        self.timed_out += other.timed_out;
        self.not_run += other.not_run;
    }

    pub fn count_executed(&self) -> usize {
        self.killed + self.survived + self.timed_out
    }
}
