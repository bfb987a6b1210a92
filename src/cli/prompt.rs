//! Interactive prompts, which only a user at a terminal may answer.

use std::io::{self, IsTerminal};

use miette::Diagnostic;
use thiserror::Error;

use super::output::write_stdout;
use crate::i18n::tr;

#[derive(Debug, Error, Diagnostic)]
#[error("{}", tr!("this command requires an interactive terminal"))]
#[diagnostic(help("{}", tr!("Ask a reviewer to run `harness {command}` in a terminal.", command)))]
pub(super) struct NoTerminalError {
    command: &'static str,
}

/// Can be constructed only if standard input and standard output are terminals.
pub(super) struct TerminalPrompter(());

impl TerminalPrompter {
    /// Without a terminal, returns an error that tells the reviewer to run `command`.
    pub fn require_terminal(command: &'static str) -> Result<Self, NoTerminalError> {
        if io::stdin().is_terminal() && io::stdout().is_terminal() {
            Ok(Self(()))
        } else {
            Err(NoTerminalError { command })
        }
    }

    /// Prints `question` and reads one line. Returns `None` at the end of the input.
    pub fn read_answer(&self, question: &str) -> miette::Result<Option<String>> {
        write_stdout(question)?;
        Ok(io::stdin().lines().next().and_then(Result::ok).map(|answer| answer.trim().to_owned()))
    }

    pub fn request_confirmation(&self, question: &str) -> miette::Result<bool> {
        let answer = self.read_answer(&format!("{question} [y/N] "))?;
        Ok(answer.is_some_and(|answer| matches!(answer.to_lowercase().as_str(), "y" | "yes")))
    }
}
