//! Runs the Python server on real unittest projects.

use std::fs;
use std::time::Duration;

use tempfile::TempDir;

use super::WarmRunner;
use super::launch::ServerCommand;
use crate::config::VerifyCommand;
use crate::process::Termination;
use crate::repo::{Repo, Snapshot};
use crate::state::CommandResult;
use crate::verify::execute::CommandRun;

const TIMEOUT: Duration = Duration::from_secs(60);
const SOURCE: &str = "\
RATE = 2
def compute_total(count):
    if count < 0:
        return None
    return count * RATE
def format_name(name):
    return name.title()
def build_adder(step):
    def add_step(value):
        return value + step
    return add_step
add_one = build_adder(1)
";

fn create_project(test_source: &str) -> (TempDir, Snapshot) {
    let directory = TempDir::new().unwrap();
    fs::write(directory.path().join("cart.py"), SOURCE).unwrap();
    fs::write(directory.path().join("test_cart.py"), format!("import unittest, cart\n{test_source}")).unwrap();
    let snapshot = Repo::discover_repository(Some(directory.path())).unwrap().load_working_tree().unwrap();
    (directory, snapshot)
}

/// Runs each of `mutants`, which is a text in `SOURCE` and its replacement, in one server.
fn run_mutants(test_source: &str, mutants: &[(&str, &str)], timeout: Duration) -> Vec<CommandResult> {
    let (directory, snapshot) = create_project(test_source);
    let root = dunce::canonicalize(directory.path()).unwrap();
    let scratch_directory = TempDir::new().unwrap();
    let script = "PYTHONPATH=. python3 -m unittest discover -v -f";
    let command = VerifyCommand::with_defaults("test".into(), script, "harness.toml", 0);
    let run =
        CommandRun { command: &command, snapshot: &snapshot, root: &root, env: Vec::new(), purpose: None, log: None };
    let mut runner = WarmRunner::start_runner("unittest", &run, scratch_directory.path()).unwrap().unwrap();
    assert!(runner.run_tests(&run, None, TIMEOUT).unwrap().unwrap().tests.unwrap().passed > 0);
    let run_mutant = |(original, replacement): &(&str, &str)| {
        let line = SOURCE.lines().position(|line| line.contains(original)).unwrap() + 1;
        fs::write(root.join("cart.py"), SOURCE.replace(original, replacement)).unwrap();
        runner.run_tests(&run, Some(("cart.py", line)), timeout).unwrap().unwrap()
    };
    mutants.iter().map(run_mutant).collect()
}

fn list_terminations(results: &[CommandResult]) -> Vec<Termination> {
    results.iter().map(|result| result.termination).collect()
}

const INDEPENDENT_TESTS: &str = "
class CartTest(unittest.TestCase):
    def test_adder(self): self.assertEqual(cart.add_one(1), 2)
    def test_name(self): self.assertTrue(cart.format_name('a'))
    def test_total(self): self.assertEqual(cart.compute_total(3), 6)
";

#[test]
fn runs_only_the_tests_that_reach_the_mutant() {
    let mutants = [("count * RATE", "count + RATE"), ("title", "lower"), ("return None", "return 1234")];
    let results = run_mutants(INDEPENDENT_TESTS, &mutants, TIMEOUT);
    assert_eq!(list_terminations(&results), [1, 0, 0].map(Termination::Exit));
    let tests = results[0].tests.as_ref().unwrap();
    assert_eq!((tests.passed, tests.failed), (0, 1));
    assert_eq!(tests.results[0].file.as_deref(), Some("test_cart.py"));
    assert_eq!(results[1].tests.as_ref().unwrap().passed, 1);
    assert!(results[2].tests.is_none());
}

#[test]
fn applies_mutants_to_constants_and_existing_closures() {
    let mutants =
        [("RATE = 2", "RATE = 3"), ("RATE = 2", "RATE = 2."), ("value + step", "value - step"), ("+ step", "+ 1")];
    let results = run_mutants(INDEPENDENT_TESTS, &mutants, TIMEOUT);
    assert_eq!(list_terminations(&results), [1, 0, 1, 0].map(Termination::Exit));
}

#[test]
fn continues_after_a_timeout_or_an_exit() {
    let mutants = [
        ("return name.title()", "while True: pass"),
        ("return name.title()", "__import__('os')._exit(7)"),
        ("title", "lower"),
    ];
    let results = run_mutants(INDEPENDENT_TESTS, &mutants, Duration::from_secs(2));
    assert_eq!(list_terminations(&results), [Termination::Timeout, Termination::Exit(7), Termination::Exit(0)]);
}

#[test]
fn test_that_depends_on_an_earlier_test_is_not_a_detection() {
    let test_source = "
names = []
class CartTest(unittest.TestCase):
    def test_1(self): names.append('a')
    def test_2(self): self.assertTrue(cart.format_name(names.pop()))
";
    let results = run_mutants(test_source, &[("title", "lower"), ("name.title()", "None")], TIMEOUT);
    assert_eq!(list_terminations(&results), [0, 1].map(Termination::Exit));
}

#[test]
fn resource_from_an_import_does_not_cause_a_detection() {
    let test_source = "
import os, tempfile
directory = tempfile.mkdtemp(dir='.')
class CartTest(unittest.TestCase):
    def test_name(self):
        os.mkdir(directory + '/lock')
        self.assertTrue(cart.format_name('a'))
        os.rmdir(directory + '/lock')
";
    let results = run_mutants(test_source, &[("name.title()", "None"), ("title", "lower")], TIMEOUT);
    assert_eq!(list_terminations(&results), [1, 0].map(Termination::Exit));
}

#[test]
fn thread_from_an_import_runs_with_each_mutant() {
    let test_source = "
import concurrent.futures
pool = concurrent.futures.ThreadPoolExecutor(1)
pool.submit(int).result()
class CartTest(unittest.TestCase):
    def test_name(self): self.assertTrue(pool.submit(cart.format_name, 'a').result())
";
    let results = run_mutants(test_source, &[("title", "lower"), ("name.title()", "None")], TIMEOUT);
    assert_eq!(list_terminations(&results), [0, 1].map(Termination::Exit));
}

#[test]
fn test_that_starts_a_process_runs_for_every_mutant() {
    let test_source = "
import subprocess, sys
class CartTest(unittest.TestCase):
    def test_name(self):
        subprocess.run([sys.executable, '-c', 'import cart; assert cart.format_name(\"a\") == \"A\"'], check=True)
";
    let results = run_mutants(test_source, &[("title", "lower"), ("title", "upper")], TIMEOUT);
    assert_eq!(list_terminations(&results), [1, 0].map(Termination::Exit));
}

#[test]
fn rejects_scripts_with_a_build_step_or_several_runs() {
    for script in ["uv run pytest -x", "ulimit -d 4096 2>/dev/null; cd api && export A=1 && python3 -m pytest -x"] {
        assert!(ServerCommand::from_script("pytest", script).is_some(), "{script}");
    }
    for script in ["make && pytest -x", "( pytest a ) && ( pytest b )", "pytest | tee log"] {
        assert!(ServerCommand::from_script("pytest", script).is_none(), "{script}");
    }
    assert!(ServerCommand::from_script("go", "go test ./...").is_none());
}
