//! Decodes the base64 data around an encoded keyword, and maps offsets in the result back to the source.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use memchr::memmem;

/// Enough for the part of a key header that precedes its keyword. A multiple of 4.
const MAX_LEADING_CHAR_COUNT: usize = 48;
/// More than the encoded length of any private key.
const MAX_TRAILING_CHAR_COUNT: usize = 32 << 10;

/// The base64 characters that are the same wherever a keyword occurs at one byte alignment.
pub(super) struct EncodedKeyword {
    pub text: String,
    /// The index of the first character of `text` within its group of 4.
    group_index: usize,
}

/// The encodings of `keyword` at each of the 3 byte alignments.
pub(super) fn encode_keyword(keyword: &str) -> [EncodedKeyword; 3] {
    [0, 1, 2].map(|alignment: usize| {
        let encoded = BASE64_STANDARD_NO_PAD.encode(" ".repeat(alignment) + keyword);
        let start = (alignment * 8).div_ceil(6);
        let end = (alignment + keyword.len()) * 8 / 6;
        EncodedKeyword { text: encoded[start..end].to_owned(), group_index: start }
    })
}

pub(super) struct DecodedData {
    /// The decoded bytes, with `?` for each one that is not ASCII.
    pub text: String,
    /// The source offset of each base64 character.
    source_offsets: Vec<usize>,
}

impl DecodedData {
    pub(super) fn get_source_span(&self, span: &Range<usize>) -> Range<usize> {
        self.source_offsets[span.start * 8 / 6]..self.source_offsets[(span.end * 8).div_ceil(6) - 1] + 1
    }
}

pub(super) fn decode_around_keywords(text: &str, keywords: &[EncodedKeyword]) -> Vec<DecodedData> {
    let mut decodings = Vec::new();
    for keyword in keywords {
        let mut decoded_end = 0;
        for offset in memmem::find_iter(text.as_bytes(), &keyword.text) {
            // A bundle contains many keywords. Skip one that is far from the end of the previous window.
            if offset < decoded_end {
                continue;
            }
            if let Some(data) = decode_around_offset(text.as_bytes(), offset, keyword.group_index) {
                let middle = data.source_offsets.get(MAX_TRAILING_CHAR_COUNT / 2);
                decoded_end = middle.copied().unwrap_or_default();
                decodings.push(data);
            }
        }
    }
    decodings
}

fn decode_around_offset(bytes: &[u8], keyword_offset: usize, group_index: usize) -> Option<DecodedData> {
    let is_data = |offset: &usize| bytes[*offset].is_ascii_alphanumeric() || b"+/-_".contains(&bytes[*offset]);
    let is_data_or_space = |offset: &usize| is_data(offset) || bytes[*offset].is_ascii_whitespace();

    let leading_offsets = (0..keyword_offset).rev().take_while(is_data_or_space).filter(is_data);
    let mut source_offsets: Vec<usize> = leading_offsets.take(MAX_LEADING_CHAR_COUNT + group_index).collect();
    let excess_count = source_offsets.len().checked_sub(group_index)? % 4;
    source_offsets.truncate(source_offsets.len() - excess_count);
    source_offsets.reverse();
    let trailing_offsets = (keyword_offset..bytes.len()).take_while(is_data_or_space).filter(is_data);
    source_offsets.extend(trailing_offsets.take(MAX_TRAILING_CHAR_COUNT));
    source_offsets.truncate(source_offsets.len() / 4 * 4);

    let to_standard_alphabet = |offset: &usize| match bytes[*offset] {
        b'-' => b'+',
        b'_' => b'/',
        byte => byte,
    };
    let encoded: Vec<u8> = source_offsets.iter().map(to_standard_alphabet).collect();
    let decoded = BASE64_STANDARD_NO_PAD.decode(encoded).ok()?;
    let text = decoded.into_iter().map(|byte| if byte.is_ascii() { char::from(byte) } else { '?' }).collect();
    Some(DecodedData { text, source_offsets })
}
