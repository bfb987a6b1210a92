//! `[verify.ID]` tables, and `[policy]`.

use std::time::Duration;

use serde::Deserialize;

use super::conventions::CONVENTIONS;
use super::problem::SettingProblem;
use super::runner::ConfigDuration;
use super::spanned::{Spanned, SpannedStrings, compile_path_patterns};
use super::{
    ConfigFile, ConfigLayout, LoadError, PathPatterns, PatternAnchor, STATE_DIR, get_file_name, get_parent_directory,
    has_extension, normalize_relative_path, strip_directory_prefix,
};
use crate::util::text::compute_digest;

const MAX_RETRY_COUNT: u32 = 10;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20 * 60);
const DEFAULT_MUTATION_TIMEOUT: Duration = Duration::from_secs(2 * 60);
const COVERAGE_EXTENSIONS: &[&str] = &["info", "json", "lcov", "out", "xml"];
const RESULT_EXTENSIONS: &[&str] = &["eval", "json", "jsonl", "ndjson", "xml"];

/// A verification command. A passing run of it is evidence.
#[derive(Clone, PartialEq)]
pub struct VerifyCommand {
    pub id: String,
    pub run: String,
    /// The working directory. It is empty for the repository root.
    pub cwd: String,
    /// `None` selects every file except for the configuration.
    pub inputs: Option<PathPatterns>,
    /// The paths of the `external` rules that this command verifies. They are also inputs.
    pub external_rule_paths: Vec<PathPatterns>,
    pub timeout: Duration,
    pub prove: bool,
    /// The number of times that the failed tests run again.
    pub retries: u32,
    pub diagnostics: Option<DiagnosticsSource>,
    /// The file or directory that the command writes a coverage report to.
    pub coverage: Option<String>,
    pub mutate: bool,
    /// The total time for mutants.
    pub mutation_timeout: Duration,
    pub results: Option<String>,
    /// The path of the committed results that `results` is compared with.
    pub baseline: Option<String>,
    /// The file that defines the command. `offset` is the byte offset of the definition.
    pub file: String,
    pub offset: usize,
}

/// The location of a linter's diagnostics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiagnosticsSource {
    Output,
    /// A file that the command writes, relative to the repository root.
    File(String),
}

impl DiagnosticsSource {
    /// Returns the value of the `diagnostics` key.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Output => "-",
            Self::File(path) => path,
        }
    }
}

/// Removes the prefix `verify/` from a check id, which leaves the command id.
pub fn strip_verify_prefix(name: &str) -> &str {
    name.strip_prefix("verify/").unwrap_or(name)
}

impl VerifyCommand {
    pub fn with_defaults(id: String, run: &str, file: &str, offset: usize) -> Self {
        Self {
            id,
            run: run.trim().to_owned(),
            cwd: String::new(),
            inputs: None,
            external_rule_paths: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            prove: false,
            retries: 0,
            diagnostics: None,
            coverage: None,
            mutate: false,
            mutation_timeout: DEFAULT_MUTATION_TIMEOUT,
            results: None,
            baseline: None,
            file: file.to_owned(),
            offset,
        }
    }

    /// Computes a digest of `run`, `cwd`, `results` and `diagnostics`. The id does not affect it.
    pub fn compute_key(&self) -> String {
        let parts = [&self.run, &self.cwd, self.results.as_deref().unwrap_or_default()];
        compute_digest(parts.into_iter().chain(self.diagnostics.as_ref().map(DiagnosticsSource::as_str)))
    }

    pub fn format_check_id(&self) -> String {
        format!("verify/{}", self.id)
    }

    /// Builds a predicate for the command's input paths. It is fastest on sorted paths.
    pub fn build_input_filter<'a>(&'a self, layout: &'a ConfigLayout) -> impl FnMut(&str) -> bool + 'a {
        let mut is_selected = self.build_path_filter(layout);
        move |path| !self.is_result_file(path) && is_selected(path)
    }

    /// Whether `path` is at or below `results`, and has a result format. A source file there is an input.
    fn is_result_file(&self, path: &str) -> bool {
        let is_diagnostics = matches!(&self.diagnostics, Some(DiagnosticsSource::File(file)) if file == path);
        let is_coverage = self.coverage.as_deref().is_some_and(|coverage| {
            path == coverage
                || strip_directory_prefix(path, coverage).is_some() && has_extension(path, COVERAGE_EXTENSIONS)
        });
        if is_diagnostics || is_coverage {
            return !CONVENTIONS.is_source_file(path) && !CONVENTIONS.is_build_config(get_file_name(path));
        }
        self.results
            .as_deref()
            .is_some_and(|results| path == results || strip_directory_prefix(path, results).is_some())
            && has_extension(path, RESULT_EXTENSIONS)
            && !CONVENTIONS.is_build_config(get_file_name(path))
    }

    /// Builds a predicate for the paths that `inputs` selects. Unlike `build_input_filter`, it accepts result files.
    pub fn build_path_filter<'a>(&'a self, layout: &'a ConfigLayout) -> impl FnMut(&str) -> bool + 'a {
        let mut matches_inputs = self.inputs.as_ref().map(PathPatterns::build_filter);
        move |path| {
            let is_state = path == STATE_DIR || strip_directory_prefix(path, STATE_DIR).is_some();
            if is_state || self.baseline.as_deref() == Some(path) && layout.is_config_path(path) {
                return false;
            }
            let Some(matches_inputs) = &mut matches_inputs else { return !layout.is_config_path(path) };
            matches_inputs(path)
                || self.external_rule_paths.iter().any(|paths| paths.is_match(path))
                || self.is_at_or_above_cwd(get_parent_directory(path))
                    && CONVENTIONS.is_build_config(get_file_name(path))
        }
    }

    fn is_at_or_above_cwd(&self, directory: &str) -> bool {
        directory.is_empty() || directory == self.cwd || strip_directory_prefix(&self.cwd, directory).is_some()
    }
}

#[derive(Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "StoredCommand")]
pub(super) struct RawVerifyCommand {
    run: Spanned<String>,
    cwd: Option<Spanned<String>>,
    /// The command is required if a change edits these paths. The default is every file except for the configuration.
    inputs: Option<Spanned<SpannedStrings>>,
    timeout: Option<Spanned<String>>,
    /// Also run the base's tests on the new code, and the new tests on the base's code.
    #[serde(default)]
    prove: bool,
    /// The number of times that the failed tests run again. A test that then passes is flagged as flaky.
    retries: Option<Spanned<u32>>,
    /// The file that a linter writes its diagnostics to, or `-` for its output. Only new diagnostics are findings.
    diagnostics: Option<Spanned<String>>,
    /// The file or directory that the command writes a coverage report to. Changed statements that never ran are flagged.
    coverage: Option<Spanned<String>>,
    /// Also mutate the changed code, and flag the mutants that pass the tests.
    #[serde(default)]
    mutate: bool,
    /// The total time for mutants. The default is 2m.
    mutation_timeout: Option<Spanned<String>>,
    /// The file or directory that the command writes its results to.
    results: Option<Spanned<String>>,
    /// The committed results to compare with. Setting this key makes the command an eval.
    pub(super) baseline: Option<Spanned<String>>,
}

impl RawVerifyCommand {
    pub(super) fn compile_command(self, id: &Spanned<String>, file: &ConfigFile) -> Result<VerifyCommand, LoadError> {
        let is_id_character = |character: char| character.is_alphanumeric() || "-_.".contains(character);
        if id.get_ref().is_empty() || !id.get_ref().chars().all(is_id_character) {
            return Err(file.locate_problem(id.span(), SettingProblem::InvalidCommandId { id: id.get_ref() }));
        }
        if self.run.get_ref().trim().is_empty() {
            return Err(file.locate_problem(self.run.span(), SettingProblem::EmptyRun));
        }
        if let Some(inputs) = &self.inputs
            && inputs.get_ref().is_empty()
        {
            return Err(file.locate_problem(inputs.span(), SettingProblem::EmptyInputs));
        }
        let results = self.results.as_ref().map(|results| parse_path(file, results)).transpose()?;
        let results = results.filter(|path| !path.is_empty());
        Ok(VerifyCommand {
            baseline: self.parse_baseline(file, results.as_deref())?,
            retries: self.parse_retries(file)?,
            diagnostics: self.parse_diagnostics(file)?,
            coverage: self.parse_coverage(file)?,
            mutate: self.mutate,
            mutation_timeout: self
                .mutation_timeout
                .map_or(Ok(DEFAULT_MUTATION_TIMEOUT), |timeout| parse_timeout(file, &timeout))?,
            cwd: self.cwd.map(|cwd| parse_path(file, &cwd)).transpose()?.unwrap_or_default(),
            inputs: self
                .inputs
                .map(|inputs| compile_path_patterns(file, inputs.get_ref(), PatternAnchor::Anywhere))
                .transpose()?,
            timeout: self.timeout.map_or(Ok(DEFAULT_TIMEOUT), |timeout| parse_timeout(file, &timeout))?,
            prove: self.prove,
            results,
            ..VerifyCommand::with_defaults(id.get_ref().clone(), self.run.get_ref(), &file.path, self.run.span().start)
        })
    }

    fn parse_retries(&self, file: &ConfigFile) -> Result<u32, LoadError> {
        let Some(retries) = &self.retries else { return Ok(0) };
        let problem = match *retries.get_ref() {
            count if count > MAX_RETRY_COUNT => SettingProblem::TooManyRetries { max_count: MAX_RETRY_COUNT },
            1.. if self.baseline.is_some() => SettingProblem::ConflictingKeys { key: "retries", other_key: "baseline" },
            count => return Ok(count),
        };
        Err(file.locate_problem(retries.span(), problem))
    }

    fn parse_diagnostics(&self, file: &ConfigFile) -> Result<Option<DiagnosticsSource>, LoadError> {
        let Some(diagnostics) = &self.diagnostics else { return Ok(None) };
        let test_keys = [
            ("prove", self.prove),
            ("retries", self.retries.is_some()),
            ("baseline", self.baseline.is_some()),
            ("coverage", self.coverage.is_some()),
            ("mutate", self.mutate),
        ];
        if let Some((other_key, _)) = test_keys.into_iter().find(|(_, is_set)| *is_set) {
            let problem = SettingProblem::ConflictingKeys { key: "diagnostics", other_key };
            return Err(file.locate_problem(diagnostics.span(), problem));
        }
        if diagnostics.get_ref().trim() == "-" {
            return Ok(Some(DiagnosticsSource::Output));
        }
        let path = parse_path(file, diagnostics)?;
        if path.is_empty() {
            return Err(file.locate_problem(diagnostics.span(), SettingProblem::EmptyDiagnostics));
        }
        Ok(Some(DiagnosticsSource::File(path)))
    }

    fn parse_coverage(&self, file: &ConfigFile) -> Result<Option<String>, LoadError> {
        let Some(coverage) = &self.coverage else { return Ok(None) };
        let path = parse_path(file, coverage)?;
        if path.is_empty() {
            return Err(file.locate_problem(coverage.span(), SettingProblem::EmptyCoverage));
        }
        Ok(Some(path))
    }

    fn parse_baseline(&self, file: &ConfigFile, results: Option<&str>) -> Result<Option<String>, LoadError> {
        let Some(baseline) = &self.baseline else { return Ok(None) };
        let path = parse_path(file, baseline)?;
        let problem = match results {
            None => SettingProblem::BaselineWithoutResults,
            Some(results) if path.is_empty() || path == results || strip_directory_prefix(&path, results).is_some() => {
                SettingProblem::BaselineInResults
            }
            Some(_) if self.prove => SettingProblem::ConflictingKeys { key: "prove", other_key: "baseline" },
            Some(_) if self.mutate => SettingProblem::ConflictingKeys { key: "mutate", other_key: "baseline" },
            Some(_) => return Ok(Some(path)),
        };
        Err(file.locate_problem(baseline.span(), problem))
    }
}

fn parse_path(file: &ConfigFile, path: &Spanned<String>) -> Result<String, LoadError> {
    normalize_relative_path(path.get_ref())
        .map_err(|cause| file.locate_problem(path.span(), SettingProblem::InvalidPath { path: path.get_ref(), cause }))
}

fn parse_timeout(file: &ConfigFile, timeout: &Spanned<String>) -> Result<Duration, LoadError> {
    match timeout.get_ref().parse() {
        Ok(ConfigDuration(duration)) => Ok(duration),
        Err(_) => Err(file.locate_problem(timeout.span(), SettingProblem::InvalidTimeout { text: timeout.get_ref() })),
    }
}

#[derive(Default)]
pub struct Policy {
    pub protected: PathPatterns,
    /// `None` allows every path.
    pub write_roots: Option<PathPatterns>,
    pub require_contract: bool,
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(rename = "StoredPolicy")]
pub(super) struct RawPolicy {
    /// A change to these paths requires approval.
    protected: SpannedStrings,
    /// The paths that a change may edit. The default is every path.
    write_roots: Option<SpannedStrings>,
    require_contract: bool,
}

impl RawPolicy {
    pub(super) fn compile_policy(self, file: &ConfigFile) -> Result<Policy, LoadError> {
        Ok(Policy {
            protected: compile_path_patterns(file, &self.protected, PatternAnchor::Anywhere)?,
            write_roots: self
                .write_roots
                .map(|roots| compile_path_patterns(file, &roots, PatternAnchor::Root))
                .transpose()?,
            require_contract: self.require_contract,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn key_ignores_id_and_depends_on_working_directory() {
        let command = VerifyCommand::with_defaults("test".into(), " pytest ", "harness.toml", 0);
        let renamed = VerifyCommand::with_defaults("unit".into(), "pytest", "harness.toml", 9);
        assert_eq!(command.compute_key(), renamed.compute_key());
        assert_ne!(command.compute_key(), VerifyCommand { cwd: "api".into(), ..renamed }.compute_key());
    }

    #[test]
    fn default_inputs_exclude_results_state_and_configuration() {
        let defaults = VerifyCommand::with_defaults("test".into(), "pytest", "harness.toml", 0);
        let command = VerifyCommand { results: Some("out".into()), ..defaults };
        let layout = ConfigLayout::default();
        let mut paths = vec![".harness-state/lock", "harness.toml", "out/a.py", "out/junit.xml", "out/package.json"];
        let mut is_input = command.build_input_filter(&layout);
        paths.retain(|path| is_input(path));
        assert_eq!(paths, ["out/a.py", "out/package.json"]);
    }
}
