//! Prints a gate report, and writes it to the `--output` files.

use std::path::PathBuf;

use super::CliExitCode;
use super::choice_parser::build_choice_parser;
use super::output::{detect_styler, print_redacted};
use super::output_file::{OutputFile, OutputFileError};
use crate::i18n::tr;
use crate::render::{ReportFormat, TextStyler, render_report};
use crate::report::Report;
use crate::util::choice::Choice;

#[derive(clap::Args)]
pub(super) struct ReportOutputArgs {
    /// Exit with code 1 on FLAG as well as on BLOCK
    #[arg(long)]
    pub strict: bool,
    /// The output format
    #[arg(long, value_parser = build_choice_parser::<ReportFormat>(), default_value = "human", ignore_case = true)]
    format: ReportFormat,
    /// Also write the report to a file; repeatable
    #[arg(long = "output", value_name = "FORMAT=FILE", value_parser = parse_output_argument)]
    outputs: Vec<(ReportFormat, PathBuf)>,
}

#[derive(Debug, thiserror::Error)]
#[error("{}", tr!("expected FORMAT=FILE, such as sarif=out.sarif; the formats are human, json, sarif, github, markdown and gitlab"))]
struct InvalidOutputArgumentError;

fn parse_output_argument(argument: &str) -> Result<(ReportFormat, PathBuf), InvalidOutputArgumentError> {
    let (format_name, path) = argument.split_once('=').ok_or(InvalidOutputArgumentError)?;
    match ReportFormat::from_choice_name(format_name) {
        Some(format) if !path.is_empty() => Ok((format, path.into())),
        _ => Err(InvalidOutputArgumentError),
    }
}

impl ReportOutputArgs {
    /// Removes the earlier report at each `--output` path. Call it before anything else that can fail.
    pub fn prepare_outputs(&self) -> Result<Reporter<'_>, OutputFileError> {
        // Every path is prepared, even if an earlier one is rejected.
        let mut results = Vec::new();
        for (format, path) in &self.outputs {
            results.push(OutputFile::prepare(path).map(|file| (*format, file)));
        }
        let files = results.into_iter().collect::<Result<_, _>>()?;
        Ok(Reporter { options: self, files })
    }
}

pub(super) struct Reporter<'a> {
    options: &'a ReportOutputArgs,
    files: Vec<(ReportFormat, OutputFile)>,
}

impl Reporter<'_> {
    /// Writes `report` to every output, and returns the exit code of its verdict.
    pub fn emit_report(self, report: &Report) -> miette::Result<CliExitCode> {
        print_redacted(&render_report(report, self.options.format, detect_styler()))?;
        for (format, file) in self.files {
            file.write(&render_report(report, format, TextStyler(false)))?;
        }
        Ok(CliExitCode::from_failure_flag(report.compute_verdict().is_failure(self.options.strict)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn output_argument_is_split_at_the_first_equals_sign() {
        let (format, path) = parse_output_argument("SARIF=a=b.sarif").unwrap();
        assert_eq!(format.get_choice_name(), "sarif");
        assert_eq!(path, PathBuf::from("a=b.sarif"));
    }

    #[test]
    fn output_argument_needs_a_known_format_and_a_path() {
        for argument in ["out.sarif", "sarif=", "xml=out.xml"] {
            assert!(parse_output_argument(argument).is_err(), "{argument}");
        }
    }
}
