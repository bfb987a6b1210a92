//! Text decoding, line and column lookup, escaping for terminals, and hashing.

mod encoding;

use std::borrow::Cow;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;

pub use encoding::{decode_lossless, escape_utf8, format_escapes, has_escapes, is_escape, replace_escapes};
use sha2::{Digest, Sha256};

use crate::i18n::tr;

/// `writeln!` to a `String`, which cannot fail.
macro_rules! outln {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = writeln!($out, $($format)*);
    }};
}
pub(crate) use outln;

/// Decodes `bytes` according to their byte order mark, or else as UTF-8, and converts CRLF to LF.
/// Invalid bytes become U+FFFD: text that is compared needs [`decode_lossless`].
pub fn decode_text(bytes: &[u8]) -> String {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    normalize_crlf(text)
}

fn normalize_crlf(text: Cow<'_, str>) -> String {
    match memchr::memchr(b'\r', text.as_bytes()) {
        Some(_) => text.replace("\r\n", "\n"),
        None => text.into_owned(),
    }
}

/// Converts a lone `\r` to `\n`. It is a line ending in Markdown and YAML, but not for git or in source files.
pub fn normalize_line_endings(text: String) -> String {
    if text.contains('\r') { text.replace('\r', "\n") } else { text }
}

/// Returns the byte range of the line that contains `offset`, without its line ending.
pub fn find_line_span(text: &str, offset: usize) -> Range<usize> {
    let bytes = text.as_bytes();
    let start = memchr::memrchr(b'\n', &bytes[..offset]).map_or(0, |index| index + 1);
    start..memchr::memchr(b'\n', &bytes[offset..]).map_or(bytes.len(), |index| offset + index)
}

/// Converts byte offsets to 1-based line numbers and character columns.
pub struct LineIndex<'a> {
    text: &'a str,
    line_starts: Vec<usize>,
    /// The character count before each block of `BLOCK_BYTES`, so that column lookup is fast on a minified line.
    block_char_offsets: Vec<usize>,
}

const BLOCK_BYTES: usize = 1024;

fn count_chars(bytes: &[u8]) -> usize {
    if bytes.is_ascii() { bytes.len() } else { bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() }
}

impl<'a> LineIndex<'a> {
    pub fn new(text: &'a str) -> Self {
        let line_starts =
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|index| index + 1)).collect();
        let mut block_char_offsets = vec![0];
        let mut total = 0;
        for block in text.as_bytes().chunks(BLOCK_BYTES) {
            total += count_chars(block);
            block_char_offsets.push(total);
        }
        Self { text, line_starts, block_char_offsets }
    }

    pub fn count_lines(&self) -> usize {
        self.line_starts.len() - usize::from(self.text.ends_with('\n'))
    }

    pub fn get_line_number(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    pub fn get_position(&self, offset: usize) -> (usize, usize) {
        let line = self.get_line_number(offset);
        (line, self.count_chars_before(offset) - self.count_chars_before(self.line_starts[line - 1]) + 1)
    }

    /// Returns the byte range of `line` without its line ending, or an empty range if there is no such line.
    pub fn get_line_span(&self, line: usize) -> Range<usize> {
        match line.checked_sub(1).and_then(|index| self.line_starts.get(index)) {
            Some(&start) => start..self.line_starts.get(line).map_or(self.text.len(), |next| next - 1),
            None => 0..0,
        }
    }

    pub fn get_line_text(&self, line: usize) -> &'a str {
        &self.text[self.get_line_span(line)]
    }

    fn count_chars_before(&self, offset: usize) -> usize {
        let block = offset / BLOCK_BYTES;
        self.block_char_offsets[block] + count_chars(&self.text.as_bytes()[block * BLOCK_BYTES..offset])
    }
}

/// Whether `character` is a control, bidirectional or invisible character. Joiners are excluded, because emoji and
/// some scripts need them.
pub fn is_hidden(character: char) -> bool {
    character.is_control()
        || is_escape(character)
        || matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        || matches!(character, '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// Escapes hidden characters, so that `text` prints on one line and cannot control a terminal.
pub fn escape_hidden_chars(text: &str) -> Cow<'_, str> {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) || !text.contains(is_hidden) {
        return Cow::Borrowed(text);
    }
    let mut escaped = String::new();
    for character in format_escapes(text, r"\x").chars() {
        match character {
            '\t' => escaped.push_str("    "),
            character if is_hidden(character) => escaped.extend(character.escape_default()),
            character => escaped.push(character),
        }
    }
    Cow::Owned(escaped)
}

/// Applies [`escape_hidden_chars`] to each line of `text`, and ends each with a newline.
pub fn escape_lines(text: &str) -> String {
    text.lines().map(|line| escape_hidden_chars(line) + "\n").collect()
}

/// Formats `number` with the singular or plural of `noun`: "1 file", "2 files".
pub fn format_count(number: usize, noun: &str) -> String {
    if number == 1 { tr!("{number} {noun}", number, noun) } else { tr!("{number} {noun}s", number, noun) }
}

/// Joins the first `max_item_count` items with commas, followed by the count of the remaining items.
pub fn format_list(items: &[String], max_item_count: usize) -> String {
    let shown = items[..items.len().min(max_item_count)].join(", ");
    if items.len() > max_item_count { tr!("{shown} and {} more", shown, items.len() - max_item_count) } else { shown }
}

/// Returns the candidate of which `word` is most likely a typo.
pub fn find_closest_match<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = candidates.into_iter().map(|name| {
        let lower = name.to_lowercase();
        (strsim::normalized_damerau_levenshtein(&word, &lower).max(strsim::jaro(&word, &lower) - 0.25), name)
    });
    scored.filter(|(score, _)| *score >= 0.55).max_by(|left, right| left.0.total_cmp(&right.0)).map(|(_, name)| name)
}

/// Returns "Did you mean …?" for the candidate closest to `word`, or `fallback` if none is similar.
pub fn suggest_correction<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>, fallback: &str) -> String {
    find_closest_match(word, candidates).map_or_else(|| fallback.to_owned(), |name| tr!("Did you mean `{name}`?", name))
}

pub fn contains_word(text: &str, word: &str) -> bool {
    find_word_offsets(text, word).next().is_some()
}

/// Returns the offsets at which `word` occurs in `text` between word boundaries.
pub fn find_word_offsets<'t>(text: &'t str, word: &'t str) -> impl Iterator<Item = usize> + 't {
    let is_word_character = |character: char| character.is_alphanumeric() || "_$".contains(character);
    memchr::memmem::find_iter(text.as_bytes(), word.as_bytes()).filter(move |&index| {
        !word.is_empty()
            && !text[..index].ends_with(is_word_character)
            && !text[index + word.len()..].starts_with(is_word_character)
    })
}

pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Converts `title` to a slug such as `export-invoices`.
pub fn to_slug(title: &str) -> String {
    const MAX_SLUG_LENGTH: usize = 50;
    let words = title.split(|character: char| !character.is_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").to_lowercase().chars().take(MAX_SLUG_LENGTH).collect();
    slug.trim_end_matches('-').to_owned()
}

pub fn remove_whitespace(text: &str) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.retain(|byte| !byte.is_ascii_whitespace());
    bytes
}

/// Hashes `parts` without their whitespace. The result is only comparable within one process.
pub fn hash_ignoring_whitespace(parts: &[&str]) -> u64 {
    let mut hasher = DefaultHasher::new();
    for part in parts {
        hasher.write(&remove_whitespace(part));
        hasher.write_u8(b' ');
    }
    hasher.finish()
}

/// Returns 32 hex digits of SHA-256 over `parts`. The result is stable across processes and releases.
pub fn compute_digest<P: AsRef<[u8]>>(parts: impl IntoIterator<Item = P>) -> String {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.as_ref().len() as u64).to_le_bytes());
        hasher.update(part);
    }
    let prefix = hasher.finalize()[..16].iter().fold(0_u128, |prefix, &byte| prefix << 8 | u128::from(byte));
    format!("{prefix:032x}")
}

/// Formats `error` and its causes on one line, followed by its help on a second line.
pub fn format_diagnostic(error: &dyn miette::Diagnostic) -> String {
    let causes = std::iter::successors(error.source(), |cause| cause.source());
    let text = causes.fold(error.to_string(), |text, cause| format!("{text}: {cause}"));
    error.help().map_or(text.clone(), |help| format!("{text}\n{help}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn column_counts_characters_across_blocks() {
        let text = format!("a\n{}x", "é".repeat(BLOCK_BYTES));
        let index = LineIndex::new(&text);
        assert_eq!(index.get_position(text.len() - 1), (2, BLOCK_BYTES + 1));
        assert_eq!(index.get_line_text(1), "a");
        assert_eq!(index.get_line_span(3), 0..0);
    }

    #[test]
    fn terminal_control_characters_are_escaped() {
        assert_eq!(escape_hidden_chars("a\x1b[2J\n\u{202e}é"), r"a\u{1b}[2J\n\u{202e}é");
    }

    #[test]
    fn truncated_list_reports_the_omitted_count() {
        let items = ["a", "b", "c"].map(String::from);
        assert_eq!(format_list(&items, 3), "a, b, c");
        assert_eq!(format_list(&items, 1), "a and 2 more");
    }

    #[test]
    fn word_search_requires_word_boundaries() {
        assert_eq!(find_word_offsets("add_tax $add add(", "add").collect::<Vec<_>>(), [13]);
        assert!(!contains_word("text", ""));
    }

    #[test]
    fn digest_depends_on_part_boundaries() {
        assert_ne!(compute_digest(["ab", "c"]), compute_digest(["a", "bc"]));
    }
}
