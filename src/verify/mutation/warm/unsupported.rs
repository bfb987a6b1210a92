//! Systems other than Unix start a new process for each mutant.

use std::path::Path;
use std::time::Duration;

use crate::state::CommandResult;
use crate::verify::Result;
use crate::verify::execute::CommandRun;

pub(in crate::verify) enum WarmRunner {}

impl WarmRunner {
    pub fn start_runner(_runner: &str, _run: &CommandRun<'_>, _scratch_directory: &Path) -> Result<Option<Self>> {
        Ok(None)
    }

    pub fn run_tests(
        &mut self,
        _run: &CommandRun<'_>,
        _mutated_line: Option<(&str, usize)>,
        _timeout: Duration,
    ) -> Result<Option<CommandResult>> {
        match *self {}
    }
}
