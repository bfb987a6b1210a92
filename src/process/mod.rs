//! Runs shell commands with a timeout, and terminates their descendants.

mod child;
mod environment;
mod json_lines;
mod markers;
mod output;
pub mod rpc;
mod threads;
mod watchdog;

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

pub use child::ChildProcess;
pub use environment::{WITHHELD_VARIABLES, remove_withheld_variables, withhold_variables_from_shells};
pub use json_lines::JsonLinesProcess;
pub use markers::{detach_process_group, register_with_watchdog};
use miette::Diagnostic;
use serde::{Deserialize, Serialize};
use thiserror::Error;
pub use threads::{ThreadError, get_address_space_limit, get_stack_size, run_with_worker_pool};
pub use watchdog::{enable_watchdog, run_watchdog, start_watchdog};

use crate::i18n::tr;
use crate::redact::Redacted;
use crate::util::retry::{AttemptError, RetryPolicy, retry_with_backoff};

/// Variables that a commit hook inherits, and that would point a child's git at another repository or index.
pub const GIT_LOCATION_VARIABLES: &[&str] =
    &["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"];

const POLL_INTERVAL: Duration = Duration::from_millis(10);
/// How long to wait for output from a process that could not be terminated.
const OUTPUT_DRAIN_TIMEOUT: Duration = Duration::from_secs(1);
/// The time between SIGTERM and SIGKILL.
pub const GRACE_PERIOD: Duration = Duration::from_secs(5);

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(Debug, Error, Diagnostic)]
pub enum ProcessError {
    #[error("{}", tr!("interrupted"))]
    #[diagnostic(help("{}", tr!("The command was terminated, and no result was recorded.")))]
    Interrupted,
    #[error("{}", tr!("cannot run the shell"))]
    #[diagnostic(help("{}", tr!("Check that `sh` is on PATH.")))]
    Shell(#[from] io::Error),
}

/// Makes the running command and all later ones fail with [`ProcessError::Interrupted`]. Safe in a signal handler.
pub fn request_interrupt() {
    INTERRUPTED.store(true, Ordering::SeqCst);
}

pub fn check_interrupt() -> Result<(), ProcessError> {
    if INTERRUPTED.load(Ordering::SeqCst) { Err(ProcessError::Interrupted) } else { Ok(()) }
}

/// Starts a new session, so that this process survives the closing of its terminal.
pub fn detach_from_terminal() {
    #[cfg(unix)]
    let _ = rustix::process::setsid();
}

/// Calls the idempotent network `operation` up to three times, with delays of 1 and 3 seconds.
/// An interrupt stops the retries.
pub fn retry_network_operation<T, E>(operation: impl Fn() -> Result<T, E>) -> Result<T, E> {
    let policy = RetryPolicy { max_retry_count: 2, initial_delay: Duration::from_secs(1), delay_multiplier: 3 };
    retry_with_backoff(
        policy,
        |_| operation().map_err(AttemptError::from_transient),
        |error, delay| sleep_unless_interrupted(delay).map_err(|_| error),
    )
}

/// Sleeps for `duration`, or returns [`ProcessError::Interrupted`] as soon as an interrupt is requested.
pub fn sleep_unless_interrupted(duration: Duration) -> Result<(), ProcessError> {
    let start_time = Instant::now();
    while let Some(remaining) = duration.checked_sub(start_time.elapsed()) {
        check_interrupt()?;
        std::thread::sleep(remaining.min(5 * POLL_INTERVAL));
    }
    check_interrupt()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Termination {
    Exit(i32),
    Signal,
    Timeout,
}

impl std::fmt::Display for Termination {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exit(code) => formatter.write_str(&tr!("exit {code}", code)),
            Self::Signal => formatter.write_str(tr!("killed")),
            Self::Timeout => formatter.write_str(tr!("timed out")),
        }
    }
}

pub struct ShellCommand<'a> {
    pub script: &'a str,
    pub working_directory: &'a Path,
    pub env: &'a [(&'static str, OsString)],
    pub timeout: Duration,
}

impl ShellCommand<'_> {
    /// Starts the script without a timeout. It is terminated when the returned process is dropped.
    pub fn spawn_script(&self, stdout: Stdio, stderr: Stdio) -> io::Result<ChildProcess> {
        let mut command = build_shell_command(self.script);
        command.current_dir(self.working_directory).envs(self.env.iter().cloned());
        environment::restrict_shell_environment(&mut command);
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        tracing::debug!(script = &*Redacted::new(self.script), directory = ?self.working_directory, "starting a command");
        ChildProcess::spawn_command(command)
    }

    /// Runs the script, and passes each line of stdout and stderr to `on_line` in the order of writing.
    pub fn run_script(&self, mut on_line: impl FnMut(&str)) -> Result<Termination, ProcessError> {
        check_interrupt()?;
        let (reader, writer) = io::pipe()?;
        let mut child = self.spawn_script(writer.try_clone()?.into(), writer.into())?;

        let (sender, lines) = mpsc::sync_channel(256);
        std::thread::Builder::new().spawn(move || {
            for chunk in output::read_chunks(reader) {
                if sender.send(chunk).is_err() {
                    return;
                }
            }
        })?;
        let start_time = Instant::now();
        let mut last_poll_time = start_time;
        let mut kill_deadline: Option<Instant> = None;
        let termination = loop {
            match lines.recv_timeout(POLL_INTERVAL) {
                Ok(line) => {
                    on_line(&line);
                    if last_poll_time.elapsed() < POLL_INTERVAL {
                        continue;
                    }
                }
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(POLL_INTERVAL / 10),
                Err(RecvTimeoutError::Timeout) => {}
            }
            last_poll_time = Instant::now();
            // Output is still read during the grace period, so that a cleanup handler cannot block on a full pipe.
            if let Some(deadline) = kill_deadline {
                if last_poll_time >= deadline || !child.has_running_processes() {
                    break Ok(Termination::Timeout);
                }
                continue;
            }
            match child.poll_exit_status() {
                Ok(Some(status)) => break Ok(status.code().map_or(Termination::Signal, Termination::Exit)),
                Ok(None) if start_time.elapsed() > self.timeout || check_interrupt().is_err() => {
                    if !child.send_sigterm() {
                        break Ok(Termination::Timeout);
                    }
                    kill_deadline = Some(Instant::now() + GRACE_PERIOD);
                }
                Ok(None) => {}
                Err(error) => break Err(error),
            }
        };
        drop(child);
        tracing::debug!(script = &*Redacted::new(self.script), termination = ?termination.as_ref().ok(), duration = ?start_time.elapsed(), "command finished");
        let deadline = Instant::now() + OUTPUT_DRAIN_TIMEOUT;
        while let Some(line) =
            deadline.checked_duration_since(Instant::now()).and_then(|remaining| lines.recv_timeout(remaining).ok())
        {
            on_line(&line);
        }
        check_interrupt()?;
        Ok(termination?)
    }
}

#[cfg(unix)]
fn build_shell_command(script: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", script]);
    command
}

#[cfg(windows)]
fn build_shell_command(script: &str) -> Command {
    let mut command = Command::new("cmd");
    std::os::windows::process::CommandExt::raw_arg(command.args(["/S", "/C"]), format!("\"{script}\""));
    command
}
