//! Test runners: how to read their results, and how to run only some of their tests. `rules/runners/` describes them.

mod output;
mod selection;

pub(super) use output::{FileIndex, TestOutputParser, resolve_test_paths, retain_if_any};
#[cfg(unix)]
pub(super) use selection::is_single_invocation;
pub(super) use selection::{SelectionRequest, select_tests};

use crate::state::TestResult;

/// A test, as the syntax tree of its file declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DeclaredTest {
    pub file: String,
    /// The names of the enclosing classes, modules or `describe` blocks, separated by spaces.
    pub group: String,
    pub name: String,
    pub line: usize,
}

/// The tests that a selected run must include.
#[derive(Clone, Debug)]
pub enum TestTarget {
    /// Every test in this file, which is relative to the repository root.
    File(String),
    /// One test, with all of its parameter rows.
    Declared(DeclaredTest),
    /// One result of an earlier run.
    Reported(TestResult),
}
