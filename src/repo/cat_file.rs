//! Reads git objects through long-lived `git cat-file` processes.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command};
use std::sync::Mutex;
use std::time::Instant;

use super::content::read_within_limit;
use super::{RepoError, Result, pipe_stdio, start_debug_timer};
use crate::util::sync::lock_mutex;

/// The idle processes. Each thread takes or spawns its own, so that objects are decompressed in parallel.
#[derive(Default)]
pub(super) struct CatFilePool(Mutex<Vec<CatFileProcess>>);

pub(super) struct GitObject {
    pub id: String,
    pub size: u64,
    /// The content, or only a prefix of it if `size` exceeds `MAX_SOURCE_BYTES`.
    pub bytes: Vec<u8>,
}

impl CatFilePool {
    /// Calls `build_command` for a new `git cat-file --batch` process if none is idle.
    pub(super) fn read_object(&self, name: &str, build_command: impl FnOnce() -> Command) -> Result<Option<GitObject>> {
        let idle_process = lock_mutex(&self.0).pop();
        let mut process = match idle_process {
            Some(process) => process,
            None => CatFileProcess::spawn_process(build_command())?,
        };
        match process.read_object(name) {
            Ok(object) => {
                lock_mutex(&self.0).push(process);
                Ok(object)
            }
            Err(error) => Err(process.into_error(name, &error)),
        }
    }
}

struct CatFileProcess {
    child: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// Set only if debug logging is enabled.
    start_time: Option<Instant>,
}

impl CatFileProcess {
    fn spawn_process(mut command: Command) -> Result<Self> {
        let start_time = start_debug_timer();
        let mut child = pipe_stdio(&mut command).spawn().map_err(RepoError::Spawn)?;
        tracing::debug!(arguments = "cat-file --batch", "git started");
        match (child.stdin.take(), child.stdout.take()) {
            (Some(input), Some(output)) => Ok(Self { child, input, output: BufReader::new(output), start_time }),
            _ => Err(RepoError::Spawn(io::ErrorKind::BrokenPipe.into())),
        }
    }

    fn read_object(&mut self, name: &str) -> io::Result<Option<GitObject>> {
        self.input.write_all(format!("{name}\n").as_bytes())?;
        let mut header = String::new();
        self.output.read_line(&mut header)?;
        let fields: Vec<&str> = header.split_whitespace().collect();
        let (id, size) = match fields[..] {
            [.., "missing" | "ambiguous"] => return Ok(None),
            [id, _, size] => (id, size.parse::<u64>().map_err(io::Error::other)?),
            _ => return Err(io::ErrorKind::UnexpectedEof.into()),
        };
        let mut body = (&mut self.output).take(size);
        let bytes = read_within_limit(&mut body, size)?;
        io::copy(&mut body, &mut io::sink())?;
        // Git sends a newline after the object. It is missing if git exited during the transfer.
        self.output.read_exact(&mut [0])?;
        Ok(Some(GitObject { id: id.to_owned(), size, bytes }))
    }

    fn into_error(mut self, name: &str, error: &io::Error) -> RepoError {
        let _ = self.child.kill();
        let stderr = self.child.stderr.take().and_then(|pipe| io::read_to_string(pipe).ok()).unwrap_or_default();
        match stderr.trim() {
            message if message.contains("promisor") => RepoError::MissingObject { id: name.to_owned() },
            "" => RepoError::Git { command: "cat-file".into(), stderr: error.to_string() },
            message => RepoError::Git { command: "cat-file".into(), stderr: message.to_owned() },
        }
    }
}

impl Drop for CatFileProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        if let Ok(status) = self.child.wait()
            && let Some(start_time) = self.start_time
        {
            tracing::debug!(arguments = "cat-file --batch", %status, duration = ?start_time.elapsed(), "git was terminated");
        }
    }
}
