//! Writes this crate's `tracing` events to standard error, if `--verbose` or `HARNESS_LOG` enables them.

use std::io::{self, Write};

use miette::Diagnostic;
use thiserror::Error;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::layer::SubscriberExt;

use super::output::print_stderr_line;
use crate::i18n::tr;
use crate::redact::Redacted;

const LOG_LEVEL_VARIABLE: &str = "HARNESS_LOG";
const LOG_LEVELS: [Level; 5] = [Level::ERROR, Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE];

#[derive(Debug, PartialEq, Error, Diagnostic)]
#[error("{}", tr!("HARNESS_LOG has the invalid value `{value}`", value))]
#[diagnostic(help("{}", tr!("Set it to error, warn, info, debug or trace, or unset it.")))]
pub(super) struct InvalidLogLevelError {
    value: String,
}

/// Masks secrets and escapes control characters. The formatter passes one complete event to each `write` call.
struct RedactingWriter;

impl Write for RedactingWriter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // A secret can span lines, so the event is masked before it is split.
        for line in Redacted::new(&String::from_utf8_lossy(bytes)).lines() {
            print_stderr_line(line);
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Installs the global subscriber. If logging is off, nothing is installed, and an event costs one atomic load.
pub(super) fn install_logger(is_verbose: bool) -> Result<(), InvalidLogLevelError> {
    let variable_value = std::env::var_os(LOG_LEVEL_VARIABLE).unwrap_or_default();
    let Some(level) = select_log_level(is_verbose, &variable_value.to_string_lossy())? else { return Ok(()) };
    let subscriber = tracing_subscriber::registry()
        .with(fmt::layer().with_timer(fmt::time::uptime()).with_writer(|| RedactingWriter))
        .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level));
    // This fails only if a program that embeds the library installed its own subscriber, which then gets the events.
    let _ = tracing::subscriber::set_global_default(subscriber);
    tracing::debug!(version = env!("CARGO_PKG_VERSION"), arguments = ?std::env::args_os().skip(1).collect::<Vec<_>>(), "started");
    Ok(())
}

/// Returns the more detailed of the levels that the flag and the variable select. An empty variable counts as unset.
fn select_log_level(is_verbose: bool, variable_value: &str) -> Result<Option<Level>, InvalidLogLevelError> {
    let flag_level = is_verbose.then_some(Level::DEBUG);
    if variable_value.is_empty() {
        return Ok(flag_level);
    }
    match LOG_LEVELS.into_iter().find(|level| level.as_str().eq_ignore_ascii_case(variable_value)) {
        Some(variable_level) => Ok(flag_level.max(Some(variable_level))),
        None => Err(InvalidLogLevelError { value: variable_value.to_owned() }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn more_detailed_level_is_selected() {
        assert_eq!(select_log_level(false, ""), Ok(None));
        assert_eq!(select_log_level(false, "Warn"), Ok(Some(Level::WARN)));
        assert_eq!(select_log_level(true, ""), Ok(Some(Level::DEBUG)));
        assert_eq!(select_log_level(true, "error"), Ok(Some(Level::DEBUG)));
        assert_eq!(select_log_level(true, "trace"), Ok(Some(Level::TRACE)));
    }

    #[test]
    fn value_that_is_not_a_level_name_is_rejected() {
        for value in ["1", "harness=debug", "verbose"] {
            assert_eq!(select_log_level(true, value), Err(InvalidLogLevelError { value: value.into() }));
        }
    }
}
