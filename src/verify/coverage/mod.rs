//! Reads the coverage report of a run, and finds the changed statements that it did not execute.

mod error;
mod exclusions;
mod formats;
mod measurement;
mod paths;
mod record;
mod rules;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use error::ReportError;
use formats::PathFilter;
use measurement::FileMeasurement;
use paths::PathResolver;
use record::{CoverageReport, FileRecord};
use rules::RULES;

use super::{CommandJob, Result};
use crate::analysis::changed_code::{ChangedSource, find_changed_code};
use crate::config::{VerifyCommand, detect_language, get_file_name, join_path};
use crate::redact::Redacted;
use crate::repo::{FileStamp, Snapshot};
use crate::state::{CoverageResult, FileReportStatus};
use crate::syntax::SupportLang;
use crate::util::text::{decode_lossless, normalize_line_endings};

const MAX_REPORT_BYTES: u64 = 256 << 20;
const MAX_CAUSE_LENGTH: usize = 300;

pub(super) struct CoverageReader {
    root: PathBuf,
    cwd: String,
    /// The value of `coverage`.
    path: String,
    /// The candidate reports before the run.
    existing_files: BTreeMap<String, FileStamp>,
}

/// A report that cannot be used.
struct UnusableReport {
    path: String,
    error: ReportError,
}

/// The merged content of the reports that a run wrote, by repository path.
#[derive(Default)]
struct MergedReports<'a> {
    records: HashMap<&'a str, FileRecord>,
    ambiguous_paths: HashSet<&'a str>,
}

impl CoverageReader {
    /// Returns `None` if `command` has no `coverage`. `root` is the tree in which the command is about to run.
    pub(super) fn from_command(command: &VerifyCommand, root: &Path) -> Option<Self> {
        let path = command.coverage.clone()?;
        let existing_files = list_report_files(root, &path);
        Some(Self { root: root.to_owned(), cwd: command.cwd.clone(), path, existing_files })
    }

    /// Looks up the changed statements of `job` in the reports that were written since `from_command`.
    pub(super) fn compare_with_change(self, job: &CommandJob<'_>, snapshot: &Snapshot) -> Result<CoverageResult> {
        let changed_sources = find_changed_code(job.change, job.sources, &job.build_source_filter())?;
        let changed_names: HashSet<&str> =
            changed_sources.iter().map(|changed| get_file_name(&changed.source.path)).collect();
        let is_needed = |path: &str| path.rsplit(['/', '\\']).next().is_some_and(|name| changed_names.contains(name));
        let reports = match self.read_reports(snapshot, &is_needed) {
            Ok(reports) => reports,
            Err(UnusableReport { path, error }) => {
                let cause = Redacted::new(&error.to_string()).truncate(MAX_CAUSE_LENGTH).into_string();
                return Ok(CoverageResult::Unusable { path: Redacted::new(&path).into_string(), cause });
            }
        };

        let added_settings = exclusions::find_added_settings(job.change, job.sources)?;
        let empty_record = FileRecord::default();
        let measure_file = |changed: &ChangedSource| {
            let status = reports.classify_file(changed);
            let record =
                reports.records.get(changed.source.path.as_str()).filter(|_| status == FileReportStatus::Listed);
            let exclusions = exclusions::find_added_exclusions(changed, &added_settings);
            FileMeasurement { changed, status, record: record.unwrap_or(&empty_record), exclusions }
                .measure_changed_lines()
        };
        Ok(CoverageResult::Files(changed_sources.iter().filter_map(measure_file).collect()))
    }

    fn read_reports<'a>(
        &'a self,
        snapshot: &'a Snapshot,
        is_needed: PathFilter<'_>,
    ) -> std::result::Result<MergedReports<'a>, UnusableReport> {
        let is_directory = self.root.join(&self.path).is_dir();
        let mut resolver = PathResolver::new(&self.root, &self.cwd, snapshot);
        let mut merged = MergedReports::default();
        // The error if no report has a file of the repository.
        let mut fallback_error = if is_directory { ReportError::NoReportInDirectory } else { ReportError::NotWritten };
        for (path, stamp) in list_report_files(&self.root, &self.path) {
            if self.existing_files.get(&path) == Some(&stamp) {
                continue;
            }
            let report = match read_report(&self.root.join(&path), is_needed) {
                Ok(report) => report,
                // Tools write summaries and logs next to their reports, and an empty report for a package without tests.
                Err(ReportError::UnknownFormat | ReportError::Empty) if is_directory => continue,
                Err(error) => return Err(UnusableReport { path, error }),
            };
            fallback_error = match report.files.first() {
                Some(file) => ReportError::NoMatchingFile { example_path: file.path.clone() },
                None => ReportError::NoFiles,
            };
            for (file, matching_paths) in report.files.iter().zip(resolver.resolve_report(&report, &path)) {
                match matching_paths[..] {
                    [only_path] => merged.records.entry(only_path).or_default().merge_record(&file.record),
                    _ => merged.ambiguous_paths.extend(matching_paths),
                }
            }
        }
        if merged.records.is_empty() {
            return Err(UnusableReport { path: self.path.clone(), error: fallback_error });
        }
        Ok(merged)
    }
}

impl MergedReports<'_> {
    fn classify_file(&self, changed: &ChangedSource) -> FileReportStatus {
        let path = changed.source.path.as_str();
        let language = detect_measured_language(path);
        // Some tools count the empty text after the last newline as a line.
        let max_line = changed.source.text.split('\n').count();
        match self.records.get(path) {
            Some(record) if record.get_last_line() > max_line && !RULES.inlining_extensions.is_match(path) => {
                FileReportStatus::OtherVersion
            }
            Some(_) => FileReportStatus::Listed,
            None if self.ambiguous_paths.contains(path) => FileReportStatus::AmbiguousPath,
            None if self.records.keys().any(|listed_path| detect_measured_language(listed_path) == language) => {
                FileReportStatus::Omitted
            }
            None => FileReportStatus::OtherLanguage,
        }
    }
}

/// Detects the language of `path`. One tool measures JavaScript and TypeScript, so they count as one language.
fn detect_measured_language(path: &str) -> Option<SupportLang> {
    match detect_language(path)? {
        SupportLang::TypeScript | SupportLang::Tsx => Some(SupportLang::JavaScript),
        language => Some(language),
    }
}

/// Lists the file `path`, or the candidate reports in the directory `path`. All paths are relative to `root`.
fn list_report_files(root: &Path, path: &str) -> BTreeMap<String, FileStamp> {
    let full_path = root.join(path);
    let entries = ignore::WalkBuilder::new(&full_path).standard_filters(false).build().flatten();
    entries
        .filter(|entry| entry.depth() == 0 || RULES.report_extensions.is_match(&entry.file_name().to_string_lossy()))
        .filter_map(|entry| {
            let metadata = fs::metadata(entry.path()).ok().filter(fs::Metadata::is_file)?;
            let inner_path = entry.path().strip_prefix(&full_path).ok()?.to_string_lossy().replace('\\', "/");
            Some((join_path(path, &inner_path), FileStamp::from(&metadata)))
        })
        .collect()
}

fn read_report(path: &Path, is_needed: PathFilter<'_>) -> std::result::Result<CoverageReport, ReportError> {
    if fs::metadata(path)?.len() > MAX_REPORT_BYTES {
        return Err(ReportError::TooLarge);
    }
    let text = normalize_line_endings(decode_lossless(&fs::read(path)?));
    formats::parse_report(&text, is_needed)
}
