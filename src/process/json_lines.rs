//! A child process that reads text on stdin and writes JSON Lines to stdout.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use serde_json::Value;

use super::ChildProcess;
use super::output::OutputCapture;

const MAX_LINE_BYTES: u64 = 32 << 20;
const EXIT_GRACE_PERIOD: Duration = Duration::from_secs(1);

/// Terminates the child and its descendants on drop.
pub struct JsonLinesProcess {
    child: ChildProcess,
    stderr_log: OutputCapture,
}

impl JsonLinesProcess {
    /// Returns the process, a sender for its stdin, and a receiver for the JSON objects on its stdout.
    /// Stdin closes when every sender is dropped. Lines that are not JSON objects are skipped.
    pub fn spawn_command(mut command: Command) -> io::Result<(Self, Sender<String>, Receiver<Value>)> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = ChildProcess::spawn_command(command)?;
        let pipes = (child.inner.stdin().take(), child.inner.stdout().take(), child.inner.stderr().take());
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else {
            return Err(io::ErrorKind::BrokenPipe.into());
        };

        let (input_sender, input_receiver) = mpsc::channel::<String>();
        thread::spawn(move || input_receiver.iter().try_for_each(|text| stdin.write_all(text.as_bytes())));
        let (message_sender, message_receiver) = mpsc::sync_channel(64);
        thread::spawn(move || {
            let mut reader = BufReader::new(stdout);
            let mut line = Vec::new();
            while (&mut reader).take(MAX_LINE_BYTES).read_until(b'\n', &mut line).is_ok_and(|size| size > 0) {
                let message = serde_json::from_slice(&std::mem::take(&mut line)).ok().filter(Value::is_object);
                if let Some(message) = message
                    && message_sender.send(message).is_err()
                {
                    return;
                }
            }
        });
        let stderr_log = OutputCapture::start(stderr)?;
        Ok((Self { child, stderr_log }, input_sender, message_receiver))
    }

    /// Waits up to `EXIT_GRACE_PERIOD` for a child that has closed its stdout to exit.
    pub fn wait_for_exit(&mut self) {
        self.child.wait_with_timeout(EXIT_GRACE_PERIOD);
    }

    /// Returns the last three lines of stderr, joined into one line.
    pub fn read_stderr_tail(&self) -> String {
        self.stderr_log.read_text().remove_blank_lines().keep_last_lines(3).join_lines().truncate(600).into()
    }
}

impl Drop for JsonLinesProcess {
    fn drop(&mut self) {
        self.child.request_termination(EXIT_GRACE_PERIOD);
    }
}
