//! Runs one verify command, and parses its output and result files.

use std::cell::RefCell;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use super::ProgressListener;
use super::diagnostics::DiagnosticsReader;
use super::runners::{SelectionRequest, TestOutputParser, TestTarget, resolve_test_paths, select_tests};
use crate::config::{VerifyCommand, has_extension};
use crate::i18n::tr;
use crate::process::{ProcessError, ShellCommand, Termination};
use crate::redact::{self, Redacted, RedactedLog};
use crate::repo::Snapshot;
use crate::state::{CommandResult, TestCounts};
use crate::verify::results::{ResultsParseError, TrialResults};

const MAX_LOG_BYTES: usize = 32 << 20;

/// The parameters of one run of a command.
#[derive(Clone)]
pub(super) struct CommandRun<'a> {
    pub command: &'a VerifyCommand,
    /// Lists the files that paths in the output refer to.
    pub snapshot: &'a Snapshot,
    /// The working tree, or a temporary tree.
    pub root: &'a Path,
    pub env: Vec<(&'static str, OsString)>,
    /// Describes an additional run. It is `None` for the run that produces the receipt.
    pub purpose: Option<&'a str>,
    /// Receives the masked output, up to `MAX_LOG_BYTES`.
    pub log: Option<&'a RefCell<String>>,
}

impl CommandRun<'_> {
    /// Runs only `targets`, or every test without stopping at a failure if `targets` is empty. Returns `None` if the
    /// tests cannot be selected, or if the selected command ran none.
    pub(super) fn execute_selection(
        &self,
        targets: &[TestTarget],
        listener: &dyn ProgressListener,
    ) -> Result<Option<CommandResult>, ProcessError> {
        let request =
            SelectionRequest { command: self.command, root: self.root, targets, stop_at_first_failure: false };
        let Some(selection) = select_tests(&request) else { return Ok(None) };
        let command = VerifyCommand { run: selection.script, results: None, ..self.command.clone() };
        let env = self.env.iter().cloned().chain(selection.env).collect();
        let result = CommandRun { command: &command, env, ..self.clone() }.execute_command(listener)?;
        let has_tests = result.tests.as_ref().is_some_and(|tests| tests.count_executed() > 0);
        let is_valid = has_tests || result.termination == Termination::Timeout;
        Ok(is_valid.then_some(CommandResult { is_selection: true, ..result }))
    }

    pub(super) fn execute_command(&self, listener: &dyn ProgressListener) -> Result<CommandResult, ProcessError> {
        let command = self.command;
        let working_directory = self.root.join(&command.cwd);
        if !working_directory.is_dir() || !self.is_inside_root(&working_directory) {
            let failure_reason = Some(tr!("`cwd` {} is not a directory in the repository", command.cwd));
            return Ok(CommandResult { failure_reason, ..CommandResult::new(Termination::Exit(1), 0.0) });
        }
        let results_path = command.results.as_ref().map(|path| self.root.join(path));
        let existing_files = results_path.as_deref().map(list_result_files).unwrap_or_default();
        let mut diagnostics_reader = DiagnosticsReader::from_command(command, self.root);

        let mut run = self.run_script(&working_directory, diagnostics_reader.as_mut(), listener)?;
        if let Some(name) = &command.results {
            self.add_file_results(&mut run, name, &existing_files);
        }
        if let Some(reader) = diagnostics_reader {
            match reader.read_diagnostics(run.termination, self.snapshot) {
                Ok(diagnostics) => run.diagnostics = Some(diagnostics),
                Err(error) => run.failure_reason = Some(Redacted::new(&error.to_string()).into_string()),
            }
        }
        if let Some(tests) = &mut run.tests {
            self.resolve_tests(tests);
        }
        Ok(run)
    }

    /// Makes the paths in `tests` relative to the root, and masks the ids of failures.
    pub(super) fn resolve_tests(&self, tests: &mut TestCounts) {
        resolve_test_paths(tests, self.root, &self.command.cwd, self.snapshot);
        let failed_results = tests.results.iter_mut().filter(|result| result.status.is_failure());
        for id in tests.failures.iter_mut().chain(failed_results.map(|result| &mut result.id)) {
            *id = Redacted::known_formats_only(id).into();
        }
    }

    fn is_inside_root(&self, path: &Path) -> bool {
        dunce::canonicalize(path).is_ok_and(|canonical_path| canonical_path.starts_with(self.root))
    }

    fn run_script(
        &self,
        working_directory: &Path,
        mut diagnostics_reader: Option<&mut DiagnosticsReader>,
        listener: &dyn ProgressListener,
    ) -> Result<CommandResult, ProcessError> {
        let command = self.command;
        listener.report_command_start(command, self.purpose);
        let start_time = Instant::now();
        let mut output = RedactedLog::default();
        let mut parser = TestOutputParser::new();
        let emit_output = |text: Option<Redacted>| {
            let Some(text) = text else { return };
            listener.report_output_line(&text);
            let Some(mut log) = self.log.map(RefCell::borrow_mut).filter(|log| log.len() < MAX_LOG_BYTES) else {
                return;
            };
            log.push_str(&text);
            if log.len() >= MAX_LOG_BYTES {
                log.push_str(tr!("\n[The log is truncated at 32 MiB.]\n"));
            }
        };
        let shell_command =
            ShellCommand { script: &command.run, working_directory, env: &self.env, timeout: command.timeout };
        let termination = shell_command.run_script(|line| {
            // Parse the unmasked line: masking must not change the results.
            let rendered_line = redact::render_terminal_line(line);
            parser.parse_line(&rendered_line);
            if let Some(reader) = &mut diagnostics_reader {
                reader.read_line(&rendered_line);
            }
            emit_output(output.push(line));
        });
        emit_output(output.flush());
        listener.report_command_end();
        let (tests, has_uncounted_tests) = parser.into_summary();
        Ok(CommandResult {
            tests,
            has_uncounted_tests,
            output: output.get_text().into(),
            ..CommandResult::new(termination?, start_time.elapsed().as_secs_f64())
        })
    }

    /// Replaces the tests of `run` with those in the files at `name` that are not in `existing_files`.
    fn add_file_results(&self, run: &mut CommandResult, name: &str, existing_files: &[(PathBuf, SystemTime)]) {
        let written_files: Vec<PathBuf> = list_result_files(&self.root.join(name))
            .into_iter()
            .filter(|file| !existing_files.contains(file))
            .map(|(path, _)| path)
            .collect();
        let is_eval = self.command.baseline.is_some();
        // A temporary tree has symlinks to copied dependencies, and the working tree run has already passed this check.
        let results = if self.purpose.is_some() || written_files.iter().all(|file| self.is_inside_root(file)) {
            read_results(written_files, is_eval)
        } else {
            Err(ResultsParseError::OutsideRepository)
        };
        match results {
            Ok(results) => {
                run.tests = Some(results.count_tests());
                run.cases = is_eval.then(|| results.to_json_lines());
            }
            Err(error) => {
                run.failure_reason =
                    Some(tr!("cannot use the `results` at {name}: {}", name, Redacted::new(&error.to_string())));
            }
        }
    }
}

/// Lists the file `path`, or the candidate result files in the directory `path`, each with its modification time.
fn list_result_files(path: &Path) -> Vec<(PathBuf, SystemTime)> {
    let entries = ignore::WalkBuilder::new(path).standard_filters(false).sort_by_file_name(Ord::cmp).build().flatten();
    let files = entries.filter(|file| {
        let name = file.file_name().to_string_lossy();
        file.path().is_file() && (file.depth() == 0 || has_extension(&name, &["xml", "eval", "json", "jsonl"]))
    });
    files.filter_map(|file| Some((file.path().to_owned(), file.metadata().ok()?.modified().ok()?))).collect()
}

/// Merges the results in `files`. With `requires_trials`, results without an executed case are an error.
fn read_results(mut files: Vec<PathBuf>, requires_trials: bool) -> Result<TrialResults, ResultsParseError> {
    if files.is_empty() {
        return Err(ResultsParseError::NotWritten);
    }
    // Next to JUnit files or inspect archives, a JSON file has another purpose, such as coverage or an index.
    let has_results_extension = |path: &PathBuf| has_extension(&path.to_string_lossy(), &["xml", "eval"]);
    if files.iter().any(has_results_extension) {
        files.retain(has_results_extension);
    }
    let mut merged = TrialResults::default();
    for path in files {
        let results = TrialResults::read_file(&path)?;
        merged.append(results);
    }
    if requires_trials && merged.trials.is_empty() {
        return Err(ResultsParseError::NoTrials);
    }
    for trial in &mut merged.trials {
        trial.case = Redacted::known_formats_only(&trial.case).into();
    }
    Ok(merged)
}
