//! Converts targets to arguments, for each way in which runners address tests.

mod cargo;
mod classes;
mod files;
mod go;
mod unittest;

use super::definition::Strategy;
use super::invocation::Invocation;
use super::tree::{Tree, list_ancestors};
use crate::config::{get_parent_directory, has_extension, join_path};
use crate::verify::runners::TestTarget;

/// Whether an invocation runs a target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Inside,
    Outside,
    Unknown,
}

impl Scope {
    fn from_membership(is_inside: bool) -> Self {
        if is_inside { Self::Inside } else { Self::Outside }
    }
}

/// The changes to an invocation's arguments for one run. The default changes nothing.
#[derive(Default)]
pub(super) struct RunArguments {
    /// The names of the user's options that `selectors` replaces.
    pub replaced_options: &'static [&'static str],
    /// Unquoted operands that replace the user's operands.
    pub operands: Option<Vec<String>>,
    /// Unquoted options that select tests.
    pub selectors: Vec<String>,
}

pub(super) fn get_target_file(target: &TestTarget) -> Option<&str> {
    match target {
        TestTarget::File(file) => Some(file),
        TestTarget::Declared(test) => Some(&test.file),
        TestTarget::Reported(result) => result.file.as_deref(),
    }
}

pub(super) fn find_scope(tree: Tree<'_>, invocation: &Invocation, target: &TestTarget) -> Scope {
    let runner = invocation.runner;
    match target {
        // A JUnit file does not name the runner that wrote it.
        TestTarget::Reported(result) if result.runner == runner.name => {}
        TestTarget::Reported(result) if result.runner != "junit" => return Scope::Outside,
        _ => {
            let Some(file) = get_target_file(target) else { return Scope::Unknown };
            if !has_extension(file, &runner.extensions.iter().map(String::as_str).collect::<Vec<_>>()) {
                return Scope::Outside;
            }
            if !tree.has_file(file) || has_discovery_override(tree, invocation, file) {
                return Scope::Unknown;
            }
        }
    }
    let scope = match runner.strategy {
        Strategy::Files => files::find_scope(tree, invocation, target),
        Strategy::Unittest => unittest::find_scope(tree, invocation, target),
        Strategy::Cargo => cargo::find_scope(tree, invocation, target),
        Strategy::Go => go::find_scope(tree, invocation, target),
        Strategy::Classes => classes::find_scope(invocation, target),
    };
    scope.unwrap_or(Scope::Unknown)
}

/// Whether a file in an ancestor of `file` changes test discovery in a way that a selected run would bypass.
fn has_discovery_override(tree: Tree<'_>, invocation: &Invocation, file: &str) -> bool {
    invocation.runner.files.discovery_overrides.iter().any(|(name, pattern)| {
        list_ancestors(get_parent_directory(file))
            .filter_map(|directory| tree.read_text(&join_path(directory, name)))
            .any(|text| pattern.is_match(&text))
    })
}

/// Plans the runs that cover `targets`, which are inside the scope of `invocation`.
pub(super) fn plan_runs(tree: Tree<'_>, invocation: &Invocation, targets: &[&TestTarget]) -> Option<Vec<RunArguments>> {
    match invocation.runner.strategy {
        Strategy::Files => Some(vec![files::plan_run(tree, invocation, targets)?]),
        Strategy::Unittest => unittest::plan_runs(tree, invocation, targets),
        Strategy::Cargo => cargo::plan_runs(tree, invocation, targets),
        Strategy::Go => Some(vec![go::plan_run(tree, invocation, targets)?]),
        Strategy::Classes => Some(vec![classes::plan_run(tree, invocation, targets)?]),
    }
}
