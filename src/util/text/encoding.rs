//! Lossless decoding: different bytes never decode to equal text.
//!
//! Each invalid UTF-8 sequence becomes one *escape character* of private use plane 16, where lossy decoding would put
//! one U+FFFD. Columns are therefore the same in both, and `replace_escapes` gives the lossy text.

use std::borrow::Cow;
use std::fmt::Write;
use std::ops::Range;

use encoding_rs::{Encoding, UTF_8, UTF_16BE};
use quick_xml::events::Event;

/// The escape characters of invalid sequences of one, two and three bytes start at these code points.
const ONE_BYTE_START: u32 = 0x10_9000;
const TWO_BYTE_START: u32 = 0x10_9800;
const THREE_BYTE_START: u32 = 0x10_A000;
const ESCAPE_CODE_POINTS: Range<u32> = ONE_BYTE_START..0x10_F000;

/// The first UTF-8 byte of every escape character.
const ESCAPE_LEAD_BYTE: u8 = 0xF4;

/// Decodes a file by its byte order mark, else by its XML declaration, else as UTF-8. CRLF becomes LF.
pub fn decode_lossless(bytes: &[u8]) -> String {
    let (encoding, bom_length) = Encoding::for_bom(bytes).unwrap_or_else(|| (get_xml_encoding(bytes), 0));
    let body = &bytes[bom_length..];
    let text = match encoding.decode_without_bom_handling_and_without_replacement(body) {
        Some(text) if !has_escapes(&text) => text,
        _ if encoding.output_encoding() != encoding => Cow::Owned(escape_utf16(body, encoding == UTF_16BE)),
        _ => Cow::Owned(escape_utf8(body)),
    };
    super::normalize_crlf(text)
}

/// The encoding that an XML declaration at the start of `bytes` names, or UTF-8.
fn get_xml_encoding(bytes: &[u8]) -> &'static Encoding {
    if !bytes.starts_with(b"<?xml") {
        return UTF_8;
    }
    let Ok(Event::Decl(declaration)) = quick_xml::Reader::from_reader(bytes).read_event() else { return UTF_8 };
    let Some(Ok(label)) = declaration.encoding() else { return UTF_8 };
    // A declaration that is readable as ASCII is not in UTF-16, and `output_encoding` maps that label to UTF-8.
    Encoding::for_label(label.as_bytes()).map_or(UTF_8, Encoding::output_encoding)
}

/// Decodes UTF-8, with one escape character for each invalid byte.
pub fn escape_utf8(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            push_character(&mut text, character);
        }
        text.extend(encode_escape(chunk.invalid()));
    }
    text
}

fn escape_utf16(bytes: &[u8], is_big_endian: bool) -> String {
    let (byte_pairs, odd_byte) = bytes.as_chunks::<2>();
    let read_code_unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let mut text = String::with_capacity(bytes.len());
    for decoded in char::decode_utf16(byte_pairs.iter().copied().map(read_code_unit)) {
        match decoded {
            Ok(character) => push_character(&mut text, character),
            Err(error) => push_byte_escapes(&mut text, &error.unpaired_surrogate().to_be_bytes()),
        }
    }
    push_byte_escapes(&mut text, odd_byte);
    text
}

/// A literal escape character is escaped byte by byte, so that it differs from the sequence that it would denote.
fn push_character(text: &mut String, character: char) {
    if is_escape(character) {
        push_byte_escapes(text, character.encode_utf8(&mut [0; 4]).as_bytes());
    } else {
        text.push(character);
    }
}

fn push_byte_escapes(text: &mut String, bytes: &[u8]) {
    text.extend(bytes.chunks(1).filter_map(encode_escape));
}

/// `sequence` is one byte, or the first two or three bytes of a longer UTF-8 sequence. `None` if it is empty.
fn encode_escape(sequence: &[u8]) -> Option<char> {
    let extract_bits = |byte: u8, mask: u8| u32::from(byte & mask);
    let code_point = match *sequence {
        [byte] => ONE_BYTE_START + u32::from(byte),
        [lead, second] => TWO_BYTE_START + (extract_bits(lead, 0x1F) << 6 | extract_bits(second, 0x3F)),
        [lead, second, third] => {
            THREE_BYTE_START
                + (extract_bits(lead, 0x07) << 12 | extract_bits(second, 0x3F) << 6 | extract_bits(third, 0x3F))
        }
        _ => return None,
    };
    char::from_u32(code_point)
}

/// The inverse of `encode_escape`.
fn decode_escape(escape: char) -> Vec<u8> {
    let build_continuation = |bits: u32| 0x80 | (bits & 0x3F) as u8;
    let code_point = u32::from(escape);
    if code_point >= THREE_BYTE_START {
        let bits = code_point - THREE_BYTE_START;
        vec![0xF0 | (bits >> 12) as u8, build_continuation(bits >> 6), build_continuation(bits)]
    } else if code_point >= TWO_BYTE_START {
        let bits = code_point - TWO_BYTE_START;
        vec![0xE0 | (bits >> 6) as u8, build_continuation(bits)]
    } else {
        vec![(code_point - ONE_BYTE_START) as u8]
    }
}

/// Whether `character` denotes bytes that `decode_lossless` could not decode.
pub fn is_escape(character: char) -> bool {
    ESCAPE_CODE_POINTS.contains(&u32::from(character))
}

pub fn has_escapes(text: &str) -> bool {
    memchr::memchr_iter(ESCAPE_LEAD_BYTE, text.as_bytes()).any(|offset| text[offset..].starts_with(is_escape))
}

/// The text that lossy decoding gives: U+FFFD for each escape character.
pub fn replace_escapes(text: &str) -> Cow<'_, str> {
    if has_escapes(text) { Cow::Owned(text.replace(is_escape, "\u{FFFD}")) } else { Cow::Borrowed(text) }
}

/// Formats each undecoded byte as `prefix` and two hexadecimal digits, such as `\xE9`.
pub fn format_escapes<'a>(text: &'a str, prefix: &str) -> Cow<'a, str> {
    if !has_escapes(text) {
        return Cow::Borrowed(text);
    }
    let mut formatted = String::with_capacity(text.len());
    for character in text.chars() {
        if is_escape(character) {
            for byte in decode_escape(character) {
                let _ = write!(formatted, "{prefix}{byte:02X}");
            }
        } else {
            formatted.push(character);
        }
    }
    Cow::Owned(formatted)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn restore_bytes(text: &str) -> Vec<u8> {
        let restore = |character: char| match is_escape(character) {
            true => decode_escape(character),
            false => character.to_string().into_bytes(),
        };
        text.chars().flat_map(restore).collect()
    }

    /// Lead and continuation bytes at the boundaries of the UTF-8 ranges and of the escape characters.
    fn generate_bytes() -> impl Strategy<Value = Vec<u8>> {
        let boundary_bytes = b"a\n\x80\x88\x89\x8E\x8F\x90\xA0\xBF\xC2\xE0\xE9\xED\xF0\xF1\xF4\xF5".to_vec();
        prop::collection::vec(prop::sample::select(boundary_bytes), 0..24)
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn decoding_round_trips(bytes in generate_bytes()) {
            prop_assert_eq!(restore_bytes(&decode_lossless(&bytes)), bytes);
        }

        #[test]
        fn replacing_escapes_equals_lossy_decoding(bytes in generate_bytes()) {
            let lossy_text = crate::util::text::decode_text(&bytes);
            prop_assume!(!has_escapes(&lossy_text));
            prop_assert_eq!(replace_escapes(&decode_lossless(&bytes)).into_owned(), lossy_text);
        }
    }

    #[test]
    fn literal_escape_character_differs_from_the_byte_that_it_denotes() {
        let escaped_text = decode_lossless(b"caf\xE9");
        assert_eq!(format_escapes(&escaped_text, r"\x"), r"caf\xE9");
        assert_ne!(decode_lossless(escaped_text.as_bytes()), escaped_text);
    }

    #[test]
    fn unpaired_utf16_surrogates_stay_distinct() {
        assert_eq!(format_escapes(&decode_lossless(b"\xFF\xFEa\0\x01\xD8b\0c"), "%"), "a%D8%01b%63");
        assert_eq!(format_escapes(&decode_lossless(b"\xFE\xFF\0a\xD8\x02"), "%"), "a%D8%02");
    }

    #[test]
    fn xml_declaration_selects_the_encoding() {
        let decode_body = |label: &str, body: &[u8]| {
            let declaration = format!("<?xml version='1.0' encoding='{label}'?>");
            let text = decode_lossless(&[declaration.as_bytes(), body].concat());
            format_escapes(&text[declaration.len()..], "%").into_owned()
        };
        assert_eq!(decode_body("ISO-8859-1", b"caf\xE9"), "café");
        assert_eq!(decode_body("gb2312", b"\xB4\xFD"), "待");
        assert_eq!(decode_body("utf-16", "café".as_bytes()), "café");
        assert_eq!(decode_body("unknown", b"caf\xE9"), "caf%E9");
        assert_eq!(decode_body("Shift_JIS", b"a\xFF"), "a%FF");
    }
}
