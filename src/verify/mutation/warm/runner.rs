//! Starts a server, and converts its responses to command results.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::connection::{Connection, OUTPUT_FILE_NAME, Request, Response};
use super::launch::{ServerCommand, ServerKind};
use crate::process::{ShellCommand, Termination};
use crate::redact::{self, RedactedLog};
use crate::state::CommandResult;
use crate::verify::Result;
use crate::verify::execute::CommandRun;
use crate::verify::runners::TestOutputParser;

const STARTUP_TIMEOUT: Duration = Duration::from_secs(60);
/// For one request, the Python server may run the mutant, a control, and the mutant again with a new import.
const MAX_PYTHON_RUN_COUNT: u32 = 3;
/// A mutant can print in an endless loop. The termination does not depend on the output.
const MAX_OUTPUT_BYTES: u64 = 8 << 20;

enum ServerState {
    Running(Connection),
    /// The next run starts the server again.
    Stopped,
    Unusable,
}

pub(in crate::verify) struct WarmRunner {
    /// Declared first, so that the server ends before its directory is removed.
    state: ServerState,
    command: ServerCommand,
    directory: TempDir,
}

impl WarmRunner {
    /// `run.command.run` is a selection for `runner` that stops at the first failure. `scratch_directory` is private
    /// and outside the tree. Returns `None` if `runner` has no warm mode, or if it would not be sound.
    pub fn start_runner(runner: &str, run: &CommandRun<'_>, scratch_directory: &Path) -> Result<Option<Self>> {
        let Some(command) = ServerCommand::from_script(runner, &run.command.run) else { return Ok(None) };
        let directory = TempDir::with_prefix_in("", dunce::canonicalize(scratch_directory)?)?;
        command.write_server_files(directory.path())?;
        let mut warm_runner = Self { state: ServerState::Stopped, command, directory };
        let Some(connection) = warm_runner.start_server(run)? else { return Ok(None) };
        warm_runner.state = ServerState::Running(connection);
        Ok(Some(warm_runner))
    }

    fn start_server(&self, run: &CommandRun<'_>) -> Result<Option<Connection>> {
        let shell_command = ShellCommand {
            script: &self.command.script,
            working_directory: &run.root.join(&run.command.cwd),
            env: &self.command.build_environment(run, self.directory.path()),
            timeout: STARTUP_TIMEOUT.min(run.command.timeout),
        };
        Connection::start_server(&shell_command, self.directory.path())
    }

    /// Runs the selection on the files that are in the tree now. `mutated_line` is the repository-relative path and
    /// the line of the current mutant, or `None` for an unmutated run. The first run must be unmutated.
    /// If no test reaches the line, the result is a pass whose `tests` is `None`.
    /// Returns `None` if the server cannot run this mutant. The caller then runs the selection as a new process.
    pub fn run_tests(
        &mut self,
        run: &CommandRun<'_>,
        mutated_line: Option<(&str, usize)>,
        timeout: Duration,
    ) -> Result<Option<CommandResult>> {
        let connection = match std::mem::replace(&mut self.state, ServerState::Unusable) {
            ServerState::Running(connection) => Some(connection),
            ServerState::Stopped => self.start_server(run)?,
            ServerState::Unusable => None,
        };
        let Some(mut connection) = connection else { return Ok(None) };
        let (path, line) = mutated_line.unzip();
        let response_timeout = match self.command.kind {
            ServerKind::Python => timeout.saturating_mul(MAX_PYTHON_RUN_COUNT).saturating_add(STARTUP_TIMEOUT),
            ServerKind::Vitest => timeout,
        };
        let start_time = Instant::now();
        let request = Request { path, line, timeout: timeout.as_secs_f64() };
        let response = connection.send_request(&request, response_timeout)?;
        let seconds = start_time.elapsed().as_secs_f64();
        // If the unmutated tests fail, the server may be the cause.
        let has_failed = matches!(response, Response::Finished(Termination::Exit(1..) | Termination::Signal));
        if mutated_line.is_none() && has_failed {
            return Ok(None);
        }
        let termination = match response {
            Response::Finished(termination) => {
                self.state = ServerState::Running(connection);
                termination
            }
            Response::Unsupported => {
                self.state = ServerState::Running(connection);
                return Ok(None);
            }
            Response::Overdue if self.command.kind == ServerKind::Vitest => {
                drop(connection);
                self.state = ServerState::Stopped;
                Termination::Timeout
            }
            Response::Overdue | Response::Disconnected => return Ok(None),
        };
        self.add_output(run, CommandResult::new(termination, seconds)).map(Some)
    }

    fn add_output(&self, run: &CommandRun<'_>, result: CommandResult) -> Result<CommandResult> {
        let mut bytes = Vec::new();
        File::open(self.directory.path().join(OUTPUT_FILE_NAME))?.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
        let mut output = RedactedLog::default();
        let mut parser = TestOutputParser::new();
        for line in String::from_utf8_lossy(&bytes).split_inclusive('\n') {
            parser.parse_line(&redact::render_terminal_line(line));
            output.push(line);
        }
        output.flush();
        let mut tests = parser.into_counts();
        if let Some(tests) = &mut tests {
            run.resolve_tests(tests);
        }
        Ok(CommandResult { tests, output: output.get_text().into(), ..result })
    }
}
