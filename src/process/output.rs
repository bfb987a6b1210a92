//! Reads the output of a child process as text.

use std::io::{self, BufRead, BufReader, Read};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};

use crate::redact::{Redacted, RedactedLog};
use crate::util::sync::lock_mutex;

/// A longer line is split into chunks.
const MAX_CHUNK_BYTES: u64 = 64 << 10;
const MAX_CONTINUATION_BYTE_COUNT: usize = 3;
const MAX_END_POLL_COUNT: usize = 20;

/// The lines of `reader`, each with its newline. A long line is split between two characters.
pub(super) fn read_chunks(reader: impl Read) -> impl Iterator<Item = String> {
    let mut reader = BufReader::new(reader);
    std::iter::from_fn(move || {
        let mut chunk = Vec::new();
        (&mut reader).take(MAX_CHUNK_BYTES).read_until(b'\n', &mut chunk).ok().filter(|length| *length > 0)?;
        for _ in 0..MAX_CONTINUATION_BYTE_COUNT {
            if chunk.last().is_some_and(u8::is_ascii) {
                break;
            }
            let Ok(&[byte @ 0x80..=0xBF, ..]) = reader.fill_buf() else { break };
            chunk.push(byte);
            reader.consume(1);
        }
        Some(crate::util::text::escape_utf8(&chunk))
    })
}

/// Masks a pipe on a background thread, and keeps its head and tail.
pub(super) struct OutputCapture {
    log: Arc<Mutex<RedactedLog>>,
    thread: JoinHandle<()>,
}

impl OutputCapture {
    pub(super) fn start(reader: impl Read + Send + 'static) -> io::Result<Self> {
        let log = Arc::new(Mutex::new(RedactedLog::default()));
        let shared_log = Arc::clone(&log);
        let thread = thread::Builder::new().spawn(move || {
            for chunk in read_chunks(reader) {
                lock_mutex(&shared_log).push(&chunk);
            }
            lock_mutex(&shared_log).flush();
        })?;
        Ok(Self { log, thread })
    }

    /// Waits briefly for the end of the pipe, which a descendant of the child may keep open.
    pub(super) fn read_text(&self) -> Redacted {
        for _ in 0..MAX_END_POLL_COUNT {
            if self.thread.is_finished() {
                break;
            }
            thread::sleep(super::POLL_INTERVAL);
        }
        lock_mutex(&self.log).get_text()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_line_is_split_between_characters() {
        for padding_length in 0..4 {
            let text = format!("{}{}\nend", "a".repeat(padding_length), "😀".repeat(20_000));
            let chunks: Vec<String> = read_chunks(text.as_bytes()).collect();
            assert_eq!(chunks.len(), 3);
            assert!(chunks.concat() == text);
        }
    }
}
