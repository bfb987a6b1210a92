//! Reads input files, and writes redacted text to standard output and standard error.

use std::fs::File;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};
use miette::{Diagnostic, GraphicalReportHandler, GraphicalTheme};
use serde::Serialize;
use thiserror::Error;

use crate::i18n::tr;
use crate::redact::Redacted;
use crate::render::{TextStyler, escape_workflow_commands, to_json};
use crate::util::text::{decode_lossless, escape_hidden_chars, escape_lines, has_escapes};

const MAX_INPUT_BYTES: u64 = 256 << 20;

/// The value of `-C`.
static WORKING_DIRECTORY: OnceLock<PathBuf> = OnceLock::new();

#[derive(Debug, Error, Diagnostic)]
pub(super) enum OutputError {
    #[error("{}", tr!("cannot write to standard output"))]
    #[diagnostic(help("{}", tr!("Check the file or pipe that standard output is redirected to.")))]
    Stdout(#[source] io::Error),
    #[error("{}", tr!("cannot read {}", path.display()))]
    #[diagnostic(help("{}", tr!("Check the path and its permissions.")))]
    Read { path: PathBuf, source: io::Error },
    #[error("{}", tr!("{} exceeds the 256 MiB limit", _0.display()))]
    #[diagnostic(help("{}", tr!("Pass a smaller file.")))]
    InputTooLarge(PathBuf),
    #[error("{}", tr!("{} is not valid UTF-8", _0.display()))]
    #[diagnostic(help("{}", tr!("Save it as UTF-8.")))]
    InvalidEncoding(PathBuf),
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum RecordFormat {
    #[default]
    Human,
    Json,
}

#[derive(clap::Args)]
pub(super) struct RecordFormatArgs {
    /// The output format
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: RecordFormat,
}

impl RecordFormatArgs {
    /// Prints `records` as JSON, or the result of `render_text`, depending on `--format`.
    pub fn print_records(
        &self,
        records: &impl Serialize,
        render_text: impl FnOnce(TextStyler) -> String,
    ) -> Result<(), OutputError> {
        match self.format {
            RecordFormat::Json => print_json(records),
            RecordFormat::Human => write_stdout(&escape_workflow_commands(&render_text(detect_styler()))),
        }
    }
}

pub(super) fn detect_styler() -> TextStyler {
    TextStyler(io::stdout().is_terminal() && AutoStream::choice(&io::stdout()) != ColorChoice::Never)
}

pub(super) fn write_stdout(text: &str) -> Result<(), OutputError> {
    print_redacted(&Redacted::new(text))
}

pub(super) fn print_json(value: &impl Serialize) -> Result<(), OutputError> {
    print_redacted(&Redacted::from_json(&to_json(value)))
}

/// Writes `text` to standard output. A broken pipe is not an error, so that the exit code still reports the verdict.
pub(super) fn print_redacted(text: &Redacted) -> Result<(), OutputError> {
    let mut stdout = AutoStream::always(io::stdout().lock());
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(OutputError::Stdout(error)),
        _ => Ok(()),
    }
}

/// Prints untrusted `text` with secrets masked, and with control characters and workflow commands escaped.
pub(super) fn print_sanitized(text: &str) -> Result<(), OutputError> {
    write_stdout(&escape_workflow_commands(&escape_lines(&Redacted::new(text))))
}

/// Stores the value of `-C` for [`resolve_argument_path`], and returns it. Later calls have no effect.
pub(super) fn set_working_directory(directory: PathBuf) -> &'static Path {
    WORKING_DIRECTORY.get_or_init(|| directory)
}

/// Resolves a `path` from the command line against the `-C` directory.
pub(super) fn resolve_argument_path(path: &Path) -> PathBuf {
    WORKING_DIRECTORY.get().map_or_else(|| path.to_owned(), |directory| directory.join(path))
}

/// Reads the text of the file at `path`, or of standard input for `-`. Invalid bytes are an error.
pub(super) fn read_input(path: &Path) -> Result<String, OutputError> {
    let text = decode_lossless(&read_input_bytes(path)?);
    if has_escapes(&text) { Err(OutputError::InvalidEncoding(path.into())) } else { Ok(text) }
}

/// Reads the file at `path`, or standard input for `-`.
pub(super) fn read_input_bytes(path: &Path) -> Result<Vec<u8>, OutputError> {
    let to_read_error = |source| OutputError::Read { path: path.into(), source };
    let reader: Box<dyn Read> = if path.as_os_str() == "-" {
        Box::new(io::stdin())
    } else {
        Box::new(File::open(resolve_argument_path(path)).map_err(to_read_error)?)
    };
    let mut bytes = Vec::new();
    let byte_count = reader.take(MAX_INPUT_BYTES + 1).read_to_end(&mut bytes).map_err(to_read_error)?;
    if byte_count as u64 > MAX_INPUT_BYTES {
        return Err(OutputError::InputTooLarge(path.into()));
    }
    Ok(bytes)
}

pub(super) fn print_error(error: &miette::Report) {
    let plain_text = render_error(error, GraphicalTheme::unicode_nocolor());
    let sanitized_text = escape_workflow_commands(&escape_lines(&Redacted::new(&plain_text)));
    // Color codes could split a secret or hide a control character, so only an error with neither is colored.
    let uses_color = sanitized_text == plain_text && io::stderr().is_terminal();
    let text = if uses_color { render_error(error, GraphicalTheme::unicode()) } else { sanitized_text };
    let _ = anstream::stderr().write_all(text.as_bytes());
}

fn render_error(error: &miette::Report, theme: GraphicalTheme) -> String {
    let mut text = String::new();
    let _ = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).render_report(&mut text, error.as_ref());
    text
}

/// Prints `line` to standard error, so that standard output contains only the requested format.
pub(super) fn print_stderr_line(line: &str) {
    let _ = writeln!(io::stderr(), "{}", escape_workflow_commands(&escape_hidden_chars(&Redacted::new(line))));
}
