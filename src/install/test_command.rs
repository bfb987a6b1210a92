//! Detects the most likely test command of a subproject.

use super::ecosystem::Ecosystem;
use super::node_package::NodePackage;
use super::project_files::ProjectFiles;
use super::proposed_command::{CommandKind, ProposedCommand};
use super::python_package::PythonPackage;
use crate::config::join_path;
use crate::repo::Result;

/// The number of Python test files that are read to distinguish pytest from unittest.
const MAX_SAMPLED_TEST_FILE_COUNT: usize = 20;

/// Returns `None` if nothing in `files` indicates a test command.
pub(super) fn propose_test_command(files: ProjectFiles<'_>, ecosystem: Ecosystem) -> Result<Option<ProposedCommand>> {
    let run = match ecosystem {
        Ecosystem::Cargo => {
            let is_workspace = files.read_file("Cargo.toml")?.contains("[workspace");
            Some(if is_workspace { "cargo test --workspace" } else { "cargo test" }.into())
        }
        Ecosystem::Go => files.has_file("go.mod").then(|| "go test ./...".into()),
        Ecosystem::Maven => Some(if files.has_file("mvnw") { "./mvnw -B test" } else { "mvn -B test" }.into()),
        Ecosystem::Gradle => Some(if files.has_file("gradlew") { "./gradlew test" } else { "gradle test" }.into()),
        Ecosystem::Node => return Ok(NodePackage::load_package(files, files)?.propose_test_command()),
        Ecosystem::Python => {
            let package = PythonPackage::load_package(files)?;
            detect_python_runner(files)?.map(|runner| package.format_module_command(&runner))
        }
        Ecosystem::Make => {
            let makefile = files.read_files(&["GNUmakefile", "makefile", "Makefile"])?;
            find_test_target(&makefile).map(|target| format!("make {target}"))
        }
    };
    Ok(run.map(|run| ProposedCommand::new("test", CommandKind::Test, run, files.directory)))
}

/// Returns the test runner's module name and arguments.
pub(super) fn detect_python_runner(files: ProjectFiles<'_>) -> Result<Option<String>> {
    let test_files: Vec<_> = files
        .list_entries("")
        .iter()
        .filter(|entry| entry.path.ends_with(".py") && files.is_test_source(&entry.path))
        .take(MAX_SAMPLED_TEST_FILE_COUNT)
        .collect();
    let mut test_source = String::new();
    for entry in &test_files {
        test_source += &files.snapshot.repo.read_text(entry)?.unwrap_or_default();
    }
    let manifests_mention_pytest = files
        .read_files(&["pyproject.toml", "setup.cfg", "tox.ini", "requirements.txt", "requirements-dev.txt"])?
        .contains("pytest");
    if test_files.is_empty() && !manifests_mention_pytest {
        return Ok(None);
    }

    let uses_pytest = manifests_mention_pytest || test_source.contains("pytest") || files.has_file("pytest.ini");
    if uses_pytest || !test_source.contains("unittest") {
        // No `-q`: together with a `-q` in `addopts`, it would suppress the test counts.
        return Ok(Some("pytest".into()));
    }
    // unittest does not discover tests in a directory that is not a package, unless it is the start directory.
    let tests_directory = join_path(files.directory, "tests/");
    let needs_start_directory =
        !files.has_file("tests/__init__.py") && test_files.iter().any(|entry| entry.path.starts_with(&tests_directory));
    let start_option = if needs_start_directory { " -s tests" } else { "" };
    Ok(Some(format!("unittest discover{start_option}")))
}

fn find_test_target(makefile: &str) -> Option<&'static str> {
    let targets = makefile.lines().filter_map(|line| Some(line.split_once(':')?.0.trim_end()));
    ["test", "check"].into_iter().find(|candidate| targets.clone().any(|target| target == *candidate))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn make_target_test_takes_precedence_over_check() {
        assert_eq!(find_test_target("check:\n\tlint\ntest : build\n\trun\n"), Some("test"));
        assert_eq!(find_test_target("check:\n\tlint\n"), Some("check"));
        assert_eq!(find_test_target(".PHONY: test\nunit-test:\n\trun\n"), None);
    }
}
