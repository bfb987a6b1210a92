//! Collects the diagnostics of one run of a linter, and determines whether the run is complete.

use std::fs;
use std::path::{Path, PathBuf};

use super::json::{JsonParser, parse_leading_json};
use super::paths::PathResolver;
use super::rules::LINTER_RULES;
use super::text::{TextParser, strip_workspace_prefix};
use super::{DiagnosticsError, MAX_REPORT_BYTES, ReportedDiagnostic};
use crate::config::{DiagnosticsSource, VerifyCommand};
use crate::process::Termination;
use crate::redact::{Redacted, render_terminal_line};
use crate::repo::{FileStamp, Snapshot};
use crate::state::{DiagnosticKind, LintDiagnostic};
use crate::util::text::{decode_text, normalize_line_endings};

const MAX_MESSAGE_LENGTH: usize = 500;
const MAX_CODE_LENGTH: usize = 100;

pub(in crate::verify) struct DiagnosticsReader {
    script: String,
    cwd: String,
    root: PathBuf,
    source: DiagnosticsSource,
    /// The stamp of the `diagnostics` file before the run, if it existed.
    initial_stamp: Option<FileStamp>,
    /// The output of the command. It stops growing when it exceeds `MAX_REPORT_BYTES`.
    output: String,
}

impl DiagnosticsReader {
    /// Returns `None` if `command` has no `diagnostics`. `root` is the tree in which the command is about to run.
    pub(in crate::verify) fn from_command(command: &VerifyCommand, root: &Path) -> Option<Self> {
        let source = command.diagnostics.clone()?;
        let initial_stamp = match &source {
            DiagnosticsSource::File(path) => FileStamp::from_path(&root.join(path)),
            DiagnosticsSource::Output => None,
        };
        Some(Self {
            script: command.run.clone(),
            cwd: command.cwd.clone(),
            root: root.to_owned(),
            source,
            initial_stamp,
            output: String::new(),
        })
    }

    /// Receives one unmasked line of output, without colour codes. A very long line arrives in several chunks, and
    /// only its last chunk ends with a newline.
    pub(in crate::verify) fn read_line(&mut self, line: &str) {
        if self.output.len() <= MAX_REPORT_BYTES {
            self.output.push_str(line);
        }
    }

    /// An error becomes the `failure_reason` of the run. Otherwise the exit code does not fail the run.
    pub(in crate::verify) fn read_diagnostics(
        self,
        termination: Termination,
        snapshot: &Snapshot,
    ) -> Result<Vec<LintDiagnostic>, DiagnosticsError> {
        self.collect_diagnostics(termination, snapshot.get_entries().iter().map(|entry| entry.path.as_str()))
    }

    /// `paths` are the files of the tree.
    pub(super) fn collect_diagnostics<'a>(
        &'a self,
        termination: Termination,
        paths: impl Iterator<Item = &'a str>,
    ) -> Result<Vec<LintDiagnostic>, DiagnosticsError> {
        // A shell exits with 126 or 127 if a program cannot start, and with 128 + N if signal N ends it.
        if matches!(termination, Termination::Timeout | Termination::Signal | Termination::Exit(126 | 127 | 129..=159))
        {
            return Err(DiagnosticsError::NotFinished { termination });
        }
        if self.output.len() > MAX_REPORT_BYTES {
            return Err(DiagnosticsError::TooLarge);
        }
        let has_failed = termination != Termination::Exit(0);
        let mut reported = match &self.source {
            DiagnosticsSource::Output => parse_report(&self.output, has_failed)?,
            DiagnosticsSource::File(path) => {
                let mut reported = parse_report(&self.read_written_file(path)?, has_failed)?;
                for line in self.output.lines() {
                    reported.extend(check_run_status(strip_workspace_prefix(line).1, has_failed)?);
                }
                reported
            }
        };
        if has_failed && can_skip_later_steps(&self.script) {
            reported.push(build_incomplete_notice(&self.script));
        }
        let resolver = PathResolver::new(&self.root, &self.cwd, paths);
        let diagnostics: Vec<LintDiagnostic> =
            reported.into_iter().filter_map(|item| resolver.resolve_diagnostic(item)).map(mask_diagnostic).collect();
        if has_failed && diagnostics.iter().all(|diagnostic| diagnostic.kind == DiagnosticKind::IncompleteRun) {
            return Err(DiagnosticsError::NoDiagnostics { termination });
        }
        Ok(diagnostics)
    }

    fn read_written_file(&self, path: &str) -> Result<String, DiagnosticsError> {
        let file = self.root.join(path);
        let stamp = FileStamp::from_path(&file);
        if stamp.is_none() || stamp == self.initial_stamp {
            return Err(DiagnosticsError::NotWritten { path: path.to_owned() });
        }
        let to_read_error = |error| DiagnosticsError::Unreadable { path: path.to_owned(), error };
        let metadata = file.symlink_metadata().map_err(to_read_error)?;
        if !metadata.is_file() || !dunce::canonicalize(&file).map_err(to_read_error)?.starts_with(&self.root) {
            return Err(DiagnosticsError::NotRegularFile { path: path.to_owned() });
        }
        if metadata.len() > MAX_REPORT_BYTES as u64 {
            return Err(DiagnosticsError::TooLarge);
        }
        let text = normalize_line_endings(decode_text(&fs::read(&file).map_err(to_read_error)?));
        Ok(text.split_inclusive('\n').map(render_terminal_line).collect())
    }
}

/// Parses `text`, in which JSON documents and lines of text can alternate. `has_failed` is true for a nonzero exit code.
pub(super) fn parse_report(text: &str, has_failed: bool) -> Result<Vec<ReportedDiagnostic>, DiagnosticsError> {
    let mut diagnostics = Vec::new();
    let mut text_parser = TextParser::new();
    let mut json_parser = JsonParser::default();
    let mut has_supported_json = false;
    let mut unsupported_json = None;
    let mut offset = 0;
    while let Some(full_line) = text[offset..].split_inclusive('\n').next() {
        let (directory, line) = strip_workspace_prefix(full_line);
        offset += full_line.len() - line.len();
        if let Some((document, length)) = parse_leading_json(&text[offset..])? {
            match json_parser.parse_document(&document)? {
                Some(parsed) => {
                    has_supported_json = true;
                    diagnostics.extend(parsed);
                }
                None => unsupported_json = Some(&text[offset..offset + length]),
            }
            offset += length;
            continue;
        }
        diagnostics.extend(check_run_status(line, has_failed)?);
        diagnostics.extend(text_parser.parse_line(line, directory));
        offset += line.len();
    }
    if let Some(document) = unsupported_json
        && !has_supported_json
        && diagnostics.is_empty()
    {
        diagnostics.push(build_incomplete_notice(document));
    }
    Ok(diagnostics)
}

/// Returns an error if `line` shows a crash, and a notice if it shows that diagnostics may be missing.
fn check_run_status(line: &str, has_failed: bool) -> Result<Option<ReportedDiagnostic>, DiagnosticsError> {
    let line = line.trim_end();
    let is_crash = LINTER_RULES.crash.is_match(line);
    if is_crash && has_failed {
        return Err(DiagnosticsError::Crashed { line: mask_text(line, MAX_MESSAGE_LENGTH) });
    }
    let banner = LINTER_RULES.script_banner.capture_groups(line).filter(|_| has_failed);
    let script = banner.and_then(|(groups, _)| groups.get("script").copied());
    let has_skipped_steps = script.is_some_and(can_skip_later_steps);
    Ok((is_crash || has_skipped_steps || LINTER_RULES.incomplete.is_match(line)).then(|| build_incomplete_notice(line)))
}

/// Whether a linter that fails in `script` can prevent a later step from running.
pub(super) fn can_skip_later_steps(script: &str) -> bool {
    let is_setup_step = |step: &str| {
        let program = step.trim_start_matches(['(', '{', '\\', ' ', '\t', '\n']).split_whitespace().next();
        program.is_none_or(|program| {
            program.starts_with('#') || LINTER_RULES.setup_programs.iter().any(|name| name == program)
        })
    };
    let script = script.replace("\\\n", " ");
    let mut statements = script.split([';', '\n']);
    let has_errexit = statements.any(|statement| statement.trim().starts_with("set -e"));
    let script = if has_errexit { script.replace([';', '\n'], "&&") } else { script };
    let Some((earlier_steps, last_step)) = script.rsplit_once("&&") else { return false };
    let is_last_statement_setup = |step: &str| is_setup_step(step.trim().rsplit([';', '\n']).next().unwrap_or(step));
    let mut steps = earlier_steps.split("&&").skip_while(|step| is_last_statement_setup(step));
    steps.next().is_some() && !(is_setup_step(last_step) && steps.all(is_setup_step))
}

fn build_incomplete_notice(cause: &str) -> ReportedDiagnostic {
    LintDiagnostic { kind: DiagnosticKind::IncompleteRun, message: cause.to_owned(), ..Default::default() }.into()
}

fn mask_text(text: &str, max_length: usize) -> String {
    Redacted::new(text).join_lines().truncate(max_length).into_string()
}

/// Masks the text of `diagnostic`, and replaces the characters of its code that a finding id cannot contain.
fn mask_diagnostic(diagnostic: LintDiagnostic) -> LintDiagnostic {
    let is_reserved = |character: char| character.is_control() || " *,()".contains(character);
    let code = diagnostic.code.map(|code| mask_text(&code, MAX_CODE_LENGTH).replace(is_reserved, "-"));
    LintDiagnostic {
        code: code.filter(|code| !code.is_empty()),
        message: mask_text(&diagnostic.message, MAX_MESSAGE_LENGTH),
        ..diagnostic
    }
}
