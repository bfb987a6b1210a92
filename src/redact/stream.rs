//! Masks command output as it arrives, and keeps its head and tail.

use std::borrow::Cow;
use std::collections::VecDeque;

use super::key_lines::KeyTracker;
use super::{Redacted, find_stateless_spans, mask_spans, scan_text};

const DEFAULT_CAPACITY_BYTES: usize = (1 << 20) - 128;
/// A longer line is emitted in parts, so that memory use is bounded.
const MAX_PENDING_BYTES: usize = 256 << 10;
/// The context that is searched on each side of a part. A secret up to this length is found wherever a part ends.
const CONTEXT_BYTES: usize = 32 << 10;

/// The masked head and tail of a stream.
pub struct RedactedLog {
    /// The unmasked text of the current line.
    pending: String,
    /// The prefix of `pending` that was already emitted, and is kept as context.
    emitted_length: usize,
    key_tracker: KeyTracker,
    max_half_bytes: usize,
    head: String,
    is_head_full: bool,
    tail: VecDeque<u8>,
    omitted_bytes: usize,
}

impl Default for RedactedLog {
    fn default() -> Self {
        Self::with_capacity(DEFAULT_CAPACITY_BYTES)
    }
}

impl RedactedLog {
    fn with_capacity(max_bytes: usize) -> Self {
        Self {
            pending: String::new(),
            emitted_length: 0,
            key_tracker: KeyTracker::default(),
            max_half_bytes: max_bytes / 2,
            head: String::new(),
            is_head_full: false,
            tail: VecDeque::new(),
            omitted_bytes: 0,
        }
    }

    /// Appends `chunk`, which may end anywhere. Returns the text that it completes, as a terminal would display it.
    pub fn push(&mut self, chunk: &str) -> Option<Redacted> {
        let mut completed = String::new();
        for part in chunk.split_inclusive('\n') {
            self.pending.push_str(part);
            if part.ends_with('\n') {
                completed.push_str(&self.emit_line());
            } else if self.pending.len() > MAX_PENDING_BYTES {
                let end = self.pending.floor_char_boundary(self.pending.len() - CONTEXT_BYTES);
                completed.push_str(&self.emit_until(end));
                let context_start = self.pending.floor_char_boundary(end - CONTEXT_BYTES);
                self.pending.drain(..context_start);
                self.emitted_length = end - context_start;
            }
        }
        (!completed.is_empty()).then_some(Redacted(completed))
    }

    /// Ends the stream. Returns its last line if that has no newline.
    pub fn flush(&mut self) -> Option<Redacted> {
        (!self.pending.is_empty()).then(|| Redacted(self.emit_line()))
    }

    /// The head and tail of the text that was returned so far.
    pub fn get_text(&self) -> Redacted {
        let is_continuation_byte = |byte: &u8| byte & 0xC0 == 0x80;
        let tail: Vec<u8> = self.tail.iter().copied().skip_while(is_continuation_byte).collect();
        let marker = match self.omitted_bytes {
            0 => String::new(),
            byte_count => format!("\n[{byte_count} bytes left out]\n"),
        };
        Redacted(format!("{}{marker}{}", self.head, String::from_utf8_lossy(&tail)))
    }

    /// The head and tail of `text`, which is a complete stream.
    pub fn redact_complete(text: &str) -> Redacted {
        let mut log = Self::default();
        log.push(text);
        log.flush();
        log.get_text()
    }

    fn emit_line(&mut self) -> String {
        let line = self.emit_until(self.pending.len());
        self.pending.clear();
        self.emitted_length = 0;
        line
    }

    fn emit_until(&mut self, end: usize) -> String {
        let masked = mask_line(&self.pending);
        let part = &masked[self.emitted_length..end];
        let rendered = render_terminal_line(part);
        // Removing control sequences can join the parts of a secret.
        let rendered = if rendered == part { rendered } else { mask_line(&rendered).into_owned() };
        let text = mask_spans(&rendered, self.key_tracker.find_spans(&rendered)).into_owned();
        self.store_text(&text);
        text
    }

    fn store_text(&mut self, text: &str) {
        self.is_head_full |= self.head.len() + text.len() > self.max_half_bytes;
        if !self.is_head_full {
            self.head.push_str(text);
            return;
        }
        self.tail.extend(text.as_bytes());
        let excess_bytes = self.tail.len().saturating_sub(self.max_half_bytes);
        self.tail.drain(..excess_bytes);
        self.omitted_bytes += excess_bytes;
    }
}

fn mask_line(line: &str) -> Cow<'_, str> {
    mask_spans(line, find_stateless_spans(line, &scan_text(line)))
}

/// What a terminal displays for `line`: no color codes, and only the last update of a progress bar. It is not masked.
pub fn render_terminal_line(line: &str) -> String {
    let plain = anstream::adapter::strip_str(line).to_string();
    let newline = if plain.ends_with('\n') { "\n" } else { "" };
    let last_update = plain.trim_end_matches(['\r', '\n']).rsplit('\r').next().unwrap_or_default();
    format!("{last_update}{newline}")
}

#[cfg(test)]
mod tests {
    use super::super::tests::generate_alphanumeric;
    use super::*;

    fn redact_in_chunks(text: &str, chunk_length: usize) -> String {
        let mut log = RedactedLog::default();
        for chunk in text.as_bytes().chunks(chunk_length) {
            log.push(&String::from_utf8_lossy(chunk));
        }
        log.flush();
        log.get_text().into()
    }

    #[test]
    fn token_is_masked_at_every_chunk_boundary() {
        let text = format!("a \x1b[32mghp_{}\x1b[0m b\nend", generate_alphanumeric(36));
        for chunk_length in 1..text.len() {
            assert_eq!(redact_in_chunks(&text, chunk_length), format!("a ghp_{} b\nend", "*".repeat(36)));
        }
    }

    #[test]
    fn tokens_are_masked_where_a_long_line_is_split() {
        let create_line = |suffix: &str| format!("ghp_{suffix} ").repeat(8000);
        let redacted = redact_in_chunks(&create_line(&generate_alphanumeric(36)), 64 << 10);
        assert!(redacted == create_line(&"*".repeat(36)));
    }

    #[test]
    fn every_line_of_a_key_is_masked_after_a_log_prefix() {
        let create_output = |body: &str, last_line: &str| {
            let label = "PRIVATE KEY";
            format!(
                "web-1 | -----BEGIN {label}-----\nweb-1 | {body}\ndb-1 | ready\nweb-1 | {body}\n\
                 web-1 | {last_line}-----END {label}-----\n{}\n",
                generate_alphanumeric(40)
            )
        };
        let output = create_output(&generate_alphanumeric(64), "Qx7=");
        let expected = create_output(&"*".repeat(64), "****");
        assert_eq!(redact_in_chunks(&output, 50), expected);
        assert_eq!(*Redacted::new(&output), expected);
    }

    #[test]
    fn summary_after_a_lone_key_header_is_kept() {
        let separator = "=".repeat(30);
        let output = format!(
            "E assert '-----BEGIN {}-----'\n/home/runner/work/shop/tests/keys.py\n{separator} 1 failed {separator}\n",
            "PRIVATE KEY"
        );
        assert_eq!(redact_in_chunks(&output, 1000), output);
    }

    #[test]
    fn only_the_head_and_tail_are_kept() {
        let mut log = RedactedLog::with_capacity(8);
        log.push("one\ntwo\nthree\nééé\n");
        assert_eq!(&*log.get_text(), "one\n\n[13 bytes left out]\né\n");
    }
}
