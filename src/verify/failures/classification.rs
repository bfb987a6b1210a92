//! Classifies a failed run with the patterns in `rules/runners/failures.toml`.

use std::fs;
use std::sync::LazyLock;

use regex_automata::meta::Regex;
use serde::Deserialize;

use crate::config::catalog::parse_embedded_toml;
use crate::process::Termination;
use crate::state::{CommandResult, TestResult, TestStatus};
use crate::util::json::parse_lossy;
use crate::verify::execute::CommandRun;

/// The exit codes of a POSIX shell for a program that is not executable or does not exist.
const MISSING_PROGRAM_EXIT_CODES: [i32; 2] = [126, 127];

#[derive(Deserialize)]
struct FailurePattern {
    regex: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct FailurePatterns {
    environment: FailurePattern,
    stop_option: FailurePattern,
    stop_output: FailurePattern,
    continue_output: FailurePattern,
    other_check_output: FailurePattern,
    test_step: FailurePattern,
}

const PATTERNS_TOML: &str = include_str!("../../../rules/runners/failures.toml");
static PATTERNS: LazyLock<FailurePatterns> = LazyLock::new(|| parse_embedded_toml(PATTERNS_TOML));

impl FailurePattern {
    #[expect(clippy::expect_used, reason = "the tests run every built-in pattern")]
    fn compile_regex(&self) -> Regex {
        Regex::new(&self.regex).expect("a built-in pattern is valid")
    }
}

static ENVIRONMENT_REGEX: LazyLock<Regex> = LazyLock::new(|| PATTERNS.environment.compile_regex());

/// Whether `result` may have failed because a file, package, program or service is missing.
pub(in crate::verify) fn is_environment_failure(result: &TestResult) -> bool {
    result.message.iter().flat_map(|message| message.lines()).any(|line| ENVIRONMENT_REGEX.is_match(line))
}

/// Whether installing or starting something could make `run` pass without a change to its inputs.
pub(super) fn is_setup_failure(run: &CommandResult) -> bool {
    if matches!(run.termination, Termination::Exit(code) if MISSING_PROGRAM_EXIT_CODES.contains(&code)) {
        return true;
    }
    let mut failures = run.list_failed_results().peekable();
    if failures.peek().is_none() {
        return run.output.lines().any(|line| ENVIRONMENT_REGEX.is_match(line));
    }
    failures.all(|result| result.status == TestStatus::LoadError || is_environment_failure(result))
}

/// Whether the test runner may have skipped tests after a failure in `run`, which is a run of `script`.
pub(super) fn has_skipped_tests(script: &str, run: &CommandResult) -> bool {
    let stop_option = PATTERNS.stop_option.compile_regex();
    list_command_lines(script, run).any(|line| stop_option.is_match(line))
        || PATTERNS.stop_output.compile_regex().is_match(&run.output)
            && !PATTERNS.continue_output.compile_regex().is_match(&run.output)
}

/// Whether the command checks more than its tests, so that a failing test hides another result: a later step, or a
/// coverage threshold.
pub(super) fn has_other_checks(command_run: &CommandRun<'_>, run: &CommandResult) -> bool {
    let command = command_run.command;
    let manifest = fs::read(command_run.root.join(&command.cwd).join("package.json")).unwrap_or_default();
    let has_post_script = parse_lossy(&manifest).is_ok_and(|manifest| {
        let mut script_names = manifest["scripts"].as_object().into_iter().flatten().map(|(name, _)| name);
        script_names
            .any(|name| name.strip_prefix("post").is_some_and(|name| command.run.split(' ').any(|word| word == name)))
    });
    has_post_script
        || has_later_steps(&command.run, run)
        || PATTERNS.other_check_output.compile_regex().is_match(&run.output)
}

/// Whether `script` has a step after its tests.
fn has_later_steps(script: &str, run: &CommandResult) -> bool {
    let test_step = PATTERNS.test_step.compile_regex();
    list_command_lines(script, run).any(|line| {
        let steps = line.split("&&").flat_map(|step| step.split([';', '\n'])).filter(|step| !step.trim().is_empty());
        let steps: Vec<&str> = steps.collect();
        steps.split_last().is_some_and(|(_, earlier_steps)| earlier_steps.iter().any(|step| test_step.is_match(*step)))
    })
}

/// Returns `script`, followed by the package scripts that a package manager echoed in the output of `run`.
fn list_command_lines<'a>(script: &'a str, run: &'a CommandResult) -> impl Iterator<Item = &'a str> {
    let echoed_scripts = run.output.lines().filter_map(|line| line.strip_prefix("> ").or(line.strip_prefix("$ ")));
    // pytest marks the failing source line with `>` and further indentation.
    std::iter::once(script).chain(echoed_scripts.filter(|line| !line.starts_with(' ')))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn build_run(exit_code: i32, output: &str) -> CommandResult {
        CommandResult { output: output.into(), ..CommandResult::new(Termination::Exit(exit_code), 0.0) }
    }

    #[test]
    fn every_pattern_matches_only_its_matching_examples() {
        #[derive(Deserialize)]
        struct Examples {
            regex: String,
            matches: Vec<String>,
            other: Vec<String>,
        }
        for (name, examples) in parse_embedded_toml::<BTreeMap<String, Examples>>(PATTERNS_TOML) {
            let regex = Regex::new(&examples.regex).unwrap();
            for example in &examples.matches {
                assert!(regex.is_match(example), "{name} does not match {example}");
            }
            for example in &examples.other {
                assert!(!regex.is_match(example), "{name} matches {example}");
            }
        }
    }

    #[test]
    fn only_steps_after_the_tests_are_skipped() {
        assert!(has_later_steps("pytest && mypy", &build_run(1, "")));
        assert!(has_later_steps("set -e; pytest; mypy", &build_run(1, "")));
        assert!(has_later_steps("npm test", &build_run(1, "> jest && eslint .\n")));
        assert!(!has_later_steps("pnpm build && pnpm test", &build_run(1, "> vitest run\n")));
    }

    #[test]
    fn cargo_stops_early_unless_it_lists_the_failed_targets() {
        let output = "error: test failed, to rerun pass `--lib`\n";
        assert!(has_skipped_tests("cargo test", &build_run(101, output)));
        assert!(!has_skipped_tests("cargo test", &build_run(101, &format!("{output}error: 1 target failed:\n"))));
    }

    #[test]
    fn missing_program_or_package_is_a_setup_failure() {
        assert!(is_setup_failure(&build_run(127, "")));
        assert!(is_setup_failure(&build_run(1, "python3: No module named pytest")));
        assert!(!is_setup_failure(&build_run(1, "")));
    }
}
