//! Finds the body of a private key line by line, after its header.
//!
//! The `private-key` format needs the whole key, with only punctuation between its lines. Command output arrives one
//! line at a time, often with a log prefix on each.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::base64_data::{EncodedKeyword, encode_keyword};
use crate::util::text::find_line_span;

/// Armor headers and interleaved output may separate the lines of a key. This many end it.
const MAX_GAP_LINE_COUNT: usize = 8;
const MIN_BODY_LENGTH: usize = 24;
const KEY_LABEL: &str = "PRIVATE KEY";
const PUTTY_HEADER: &str = "Private-Lines:";

static ENCODED_LABELS: LazyLock<[EncodedKeyword; 3]> = LazyLock::new(|| encode_keyword(KEY_LABEL));

#[derive(Default)]
pub(super) struct KeyTracker {
    /// The number of further lines in which a body is expected. 0 outside a key.
    remaining_line_count: usize,
    /// The column at which the body starts in the previous line, if that line has one.
    body_column: Option<usize>,
}

impl KeyTracker {
    /// The spans of key bodies in `text`, which continues the text of the previous call.
    pub(super) fn find_spans(&mut self, text: &str) -> Vec<Range<usize>> {
        let marker_offsets = find_marker_offsets(text);
        let mut spans = Vec::new();
        let mut offset = 0;
        while offset < text.len() {
            if self.remaining_line_count == 0 {
                let next_index = marker_offsets.partition_point(|&marker_offset| marker_offset < offset);
                let Some(&marker_offset) = marker_offsets.get(next_index) else { break };
                offset = marker_offset;
            }
            let line = find_line_span(text, offset);
            offset = text.len().min(line.end + 1);
            let line_spans = self.find_line_spans(&text[line.start..offset]).into_iter();
            spans.extend(line_spans.map(|span| line.start + span.start..line.start + span.end));
        }
        spans
    }

    pub(super) fn find_line_spans(&mut self, line: &str) -> Vec<Range<usize>> {
        let body_start = find_body_start(line);
        let start = if self.remaining_line_count > 0 { Some(0) } else { body_start };
        let Some(start) = start else { return Vec::new() };
        let footer_offset = ["--END ", "-- END ", "Private-MAC:"].iter().filter_map(|footer| line.rfind(footer)).max();
        let footer_offset =
            footer_offset.filter(|offset| *offset >= start && find_header_end(&line[*offset..]).is_none());
        let end = footer_offset.unwrap_or(line.len());

        let runs = find_base64_runs(line, start..end);
        let mut spans: Vec<_> = runs.iter().filter(|run| is_body(&line[(*run).clone()])).cloned().collect();
        let has_body = !spans.is_empty();
        let previous_column = self.body_column;
        self.body_column = spans.first().map(|span| span.start).filter(|_| footer_offset.is_none());
        if !has_body && let Some(column) = previous_column {
            // The last line of a body can be as short as one group of 4 characters.
            let is_last_group = |run: &&Range<usize>| {
                line[..run.end].ends_with('=')
                    || (run.len().is_multiple_of(4) && (run.start == column || run.len() >= 12))
            };
            spans.extend(runs.last().filter(is_last_group).cloned());
        }
        self.remaining_line_count = match footer_offset {
            Some(_) => 0,
            None if has_body || body_start.is_some() => MAX_GAP_LINE_COUNT,
            None => self.remaining_line_count - 1,
        };
        spans
    }
}

/// [`find_body_start`] finds nothing in a line that contains none of these.
pub(super) fn list_key_markers() -> impl Iterator<Item = &'static str> {
    [KEY_LABEL, PUTTY_HEADER].into_iter().chain(ENCODED_LABELS.iter().map(|label| label.text.as_str()))
}

/// The offsets of the key markers in `text`, in ascending order.
fn find_marker_offsets(text: &str) -> Vec<usize> {
    static FINDERS: LazyLock<Vec<Finder<'static>>> = LazyLock::new(|| list_key_markers().map(Finder::new).collect());
    let mut offsets: Vec<usize> = FINDERS.iter().flat_map(|finder| finder.find_iter(text.as_bytes())).collect();
    offsets.sort_unstable();
    offsets
}

fn find_header_end(line: &str) -> Option<usize> {
    let header_offset = line.find("-BEGIN ").or_else(|| line.find("- BEGIN "))?;
    Some(header_offset + line[header_offset..].find(KEY_LABEL)? + KEY_LABEL.len())
}

/// The offset after a PEM, SSH2 or PuTTY header, or the offset of a base64-encoded one.
fn find_body_start(line: &str) -> Option<usize> {
    find_header_end(line)
        .or_else(|| line.find(PUTTY_HEADER).map(|offset| offset + PUTTY_HEADER.len()))
        .or_else(|| ENCODED_LABELS.iter().find_map(|label| line.find(&label.text)))
}

/// The runs of base64 characters within `range`. The letter of an escape such as `\n` is not part of one.
fn find_base64_runs(line: &str, range: Range<usize>) -> Vec<Range<usize>> {
    let bytes = line.as_bytes();
    let mut runs: Vec<Range<usize>> = Vec::new();
    for offset in range {
        let is_escape = offset > 0 && bytes[offset - 1] == b'\\' && b"nrt".contains(&bytes[offset]);
        if is_escape || !(bytes[offset].is_ascii_alphanumeric() || b"+/=".contains(&bytes[offset])) {
            continue;
        }
        match runs.last_mut() {
            Some(run) if run.end == offset => run.end += 1,
            _ => runs.push(offset..offset + 1),
        }
    }
    // A lone `+` is string concatenation or a diff marker, and a run of `=` is a separator line.
    runs.retain(|run| bytes[run.clone()].iter().any(u8::is_ascii_alphanumeric));
    runs
}

fn is_body(run: &str) -> bool {
    let uppercase_count = run.bytes().filter(u8::is_ascii_uppercase).count();
    // About 40% of base64 characters are uppercase, and far fewer in a path or an identifier.
    run.len() >= MIN_BODY_LENGTH && uppercase_count * 8 >= run.len()
}
