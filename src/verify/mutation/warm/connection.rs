//! The protocol between harness and a server.
//!
//! The server connects to `socket` in `HARNESS_WARM_DIRECTORY`. Each request and each response is one line of JSON.
//! The server's stdout and stderr are appended to `output` in that directory, which it truncates before each run.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use crate::process::{ChildProcess, ProcessError, ShellCommand, Termination, check_interrupt};
use crate::verify::Result;

pub(super) const OUTPUT_FILE_NAME: &str = "output";
const POLL_INTERVAL: Duration = Duration::from_millis(5);

#[derive(Serialize)]
pub(super) struct Request<'a> {
    /// The mutated file, relative to `HARNESS_WARM_ROOT`. It is `None` for the unmutated run.
    pub path: Option<&'a str>,
    pub line: Option<usize>,
    /// In seconds.
    pub timeout: f64,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Response {
    Finished(Termination),
    /// The server itself has loaded the mutated file.
    Unsupported,
    /// No response arrived in time, and the tests are still running.
    #[serde(skip)]
    Overdue,
    #[serde(skip)]
    Disconnected,
}

/// Dropping it terminates the server and its descendants.
pub(super) struct Connection {
    process: ChildProcess,
    reader: BufReader<UnixStream>,
}

impl Connection {
    /// Starts `command`. Returns `None` if no server connects within its timeout.
    pub fn start_server(command: &ShellCommand<'_>, directory: &Path) -> Result<Option<Self>> {
        let socket_path = directory.join("socket");
        if socket_path.exists() {
            fs::remove_file(&socket_path)?;
        }
        // This fails for a path of more than about 100 bytes.
        let Ok(listener) = UnixListener::bind(&socket_path) else { return Ok(None) };
        listener.set_nonblocking(true)?;
        let output = File::options().create(true).append(true).open(directory.join(OUTPUT_FILE_NAME))?;
        let mut process =
            command.spawn_script(output.try_clone()?.into(), output.into()).map_err(ProcessError::from)?;
        let start_time = Instant::now();
        while start_time.elapsed() < command.timeout && process.poll_exit_status()?.is_none() {
            check_interrupt()?;
            if let Ok((stream, _)) = listener.accept() {
                stream.set_nonblocking(false)?;
                stream.set_read_timeout(Some(POLL_INTERVAL))?;
                return Ok(Some(Self { process, reader: BufReader::new(stream) }));
            }
            std::thread::sleep(POLL_INTERVAL);
        }
        Ok(None)
    }

    pub fn send_request(&mut self, request: &Request<'_>, timeout: Duration) -> Result<Response> {
        let mut message = serde_json::to_vec(request).map_err(std::io::Error::from)?;
        message.push(b'\n');
        if self.reader.get_mut().write_all(&message).is_err() {
            return Ok(Response::Disconnected);
        }
        let start_time = Instant::now();
        let mut line = Vec::new();
        while start_time.elapsed() < timeout {
            check_interrupt()?;
            match self.reader.read_until(b'\n', &mut line) {
                Ok(_) => return Ok(serde_json::from_slice(&line).unwrap_or(Response::Disconnected)),
                Err(error) if error.kind() == ErrorKind::WouldBlock && self.process.poll_exit_status()?.is_none() => {}
                Err(_) => return Ok(Response::Disconnected),
            }
        }
        Ok(Response::Overdue)
    }
}
