//! Decodes escape sequences for detection, and maps offsets in the result back to the source.
//!
//! The syntax of the source is unknown, so backslash escapes, percent escapes, XML references and ANSI sequences are
//! all decoded, at any nesting depth. Credentials are ASCII, so an escaped non-ASCII character becomes a space.

use std::ops::Range;

const ESCAPE: u8 = 0x1b;
const MAX_ANSI_PARAMETER_COUNT: usize = 40;
/// Nesting doubles the backslashes at each level.
const MAX_BACKSLASH_COUNT: usize = 16;

pub(super) struct DecodedText {
    pub text: String,
    /// The end of each replacement in `text`, and the span of the source that it replaced.
    replacements: Vec<(usize, Range<usize>)>,
}

impl DecodedText {
    pub(super) fn get_source_span(&self, span: &Range<usize>) -> Range<usize> {
        let get_source_offset = |offset: usize| {
            let count = self.replacements.partition_point(|(end, _)| *end <= offset);
            self.replacements[..count].last().map_or(offset, |(end, source)| source.end + offset - end)
        };
        // An ANSI sequence that was deleted directly after the span is not part of it.
        let index = self.replacements.partition_point(|(end, _)| *end < span.end);
        let last_byte_offset = get_source_offset(span.end - 1);
        let end = match self.replacements.get(index) {
            Some((_, source)) if source.start == last_byte_offset => source.end,
            _ => last_byte_offset + 1,
        };
        get_source_offset(span.start)..end
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// An ANSI sequence, or the ASCII trail byte of a Shift-JIS or GBK character, separates two words.
    Separate,
    /// An ANSI sequence is inside a word, as in the output of `grep --color`.
    Join,
}

/// The distinct decodings of `source`. Empty if it has nothing to decode.
pub(super) fn decode_escapes(source: &str) -> Vec<DecodedText> {
    let mut decodings: Vec<DecodedText> = Vec::new();
    for mode in [Mode::Separate, Mode::Join] {
        let Some(decoded) = decode_in_mode(source, mode) else { break };
        if decodings.last().is_none_or(|previous| previous.text != decoded.text) {
            decodings.push(decoded);
        }
    }
    decodings
}

fn decode_in_mode(source: &str, mode: Mode) -> Option<DecodedText> {
    let bytes = source.as_bytes();
    let mut decoded = DecodedText { text: String::new(), replacements: Vec::new() };
    let mut copied_length = 0;
    let mut offset = 0;
    while offset < bytes.len() {
        let (replacement, length) = match parse_escape(&bytes[offset..]) {
            Some((ESCAPE, length)) => {
                let sequence_length = length + measure_ansi_sequence(&bytes[offset + length..]);
                ((mode == Mode::Separate).then_some(b' '), sequence_length)
            }
            Some((byte, length)) => (Some(byte), length),
            None if mode == Mode::Separate && is_trail_byte(bytes, offset) => (Some(b' '), 1),
            None if is_inert(bytes[offset]) => {
                offset += bytes[offset..].iter().take_while(|byte| is_inert(**byte)).count();
                continue;
            }
            None => {
                offset += 1;
                continue;
            }
        };
        decoded.text.push_str(&source[copied_length..offset]);
        decoded.text.extend(replacement.map(char::from));
        decoded.replacements.push((decoded.text.len(), offset..offset + length));
        offset += length;
        copied_length = offset;
    }
    if decoded.replacements.is_empty() {
        return None;
    }
    decoded.text.push_str(&source[copied_length..]);
    Some(decoded)
}

/// Whether `byte` neither starts an escape nor can precede a trail byte.
fn is_inert(byte: u8) -> bool {
    byte.is_ascii() && !matches!(byte, ESCAPE | b'^' | b'\\' | b'%' | b'&')
}

/// The lead byte is decoded as some non-ASCII character: it can form valid UTF-8 with the byte before it.
fn is_trail_byte(bytes: &[u8], offset: usize) -> bool {
    offset > 0 && !bytes[offset - 1].is_ascii() && (bytes[offset].is_ascii_alphanumeric() || bytes[offset] == b'_')
}

/// The ASCII byte that the escape at the start of `bytes` encodes, and the length of the escape.
fn parse_escape(bytes: &[u8]) -> Option<(u8, usize)> {
    let (code_point, length) = match bytes {
        [ESCAPE, ..] => (u32::from(ESCAPE), 1),
        [b'^', b'[', b'[', ..] => (u32::from(ESCAPE), 2),
        [b'\\', ..] => parse_backslash_escape(bytes)?,
        [b'%', ..] => parse_percent_escape(bytes)?,
        [b'&', ..] => parse_xml_reference(bytes)?,
        _ => return None,
    };
    Some((u8::try_from(code_point).ok().filter(u8::is_ascii).unwrap_or(b' '), length))
}

fn parse_backslash_escape(bytes: &[u8]) -> Option<(u32, usize)> {
    let backslash_count = bytes.iter().take(MAX_BACKSLASH_COUNT).take_while(|byte| **byte == b'\\').count();
    let (code_point, length) = match &bytes[backslash_count..] {
        [b'n', ..] => (u32::from(b'\n'), 1),
        [b'r', ..] => (u32::from(b'\r'), 1),
        [b't' | b'a' | b'b' | b'f' | b'v', ..] => (u32::from(b'\t'), 1),
        [b'e' | b'E', ..] => (u32::from(ESCAPE), 1),
        [byte @ (b'/' | b'"' | b'\'' | b'=' | b':'), ..] => (u32::from(*byte), 1),
        [b'x', digits @ ..] => (parse_digits(digits, 16, 2..=2)?.0, 3),
        [b'u', b'{', digits @ ..] => {
            let (code_point, digit_count) = parse_digits(digits, 16, 1..=6)?;
            (digits.get(digit_count) == Some(&b'}')).then_some((code_point, digit_count + 3))?
        }
        [b'u', digits @ ..] => (parse_digits(digits, 16, 4..=4)?.0, 5),
        [b'U', digits @ ..] => (parse_digits(digits, 16, 8..=8)?.0, 9),
        digits => parse_digits(digits, 8, 1..=3)?,
    };
    Some((code_point, backslash_count + length))
}

fn parse_percent_escape(bytes: &[u8]) -> Option<(u32, usize)> {
    let mut length = 3;
    let mut code_point = parse_digits(&bytes[1..], 16, 2..=2)?.0;
    while code_point == u32::from(b'%')
        && let Some((inner_code_point, _)) = parse_digits(&bytes[length..], 16, 2..=2)
    {
        code_point = inner_code_point;
        length += 2;
    }
    Some((code_point, length))
}

fn parse_xml_reference(bytes: &[u8]) -> Option<(u32, usize)> {
    let mut start = 1;
    while bytes[start..].starts_with(b"amp;") {
        start += 4;
    }
    let (code_point, length) = match &bytes[start..] {
        [b'#', b'x' | b'X', digits @ ..] => parse_digits(digits, 16, 1..=6).map(|(value, count)| (value, count + 2))?,
        [b'#', digits @ ..] => parse_digits(digits, 10, 1..=7).map(|(value, count)| (value, count + 1))?,
        [b'q', b'u', b'o', b't', ..] => (u32::from(b'"'), 4),
        [b'a', b'p', b'o', b's', ..] => (u32::from(b'\''), 4),
        _ => return None,
    };
    (bytes.get(start + length) == Some(&b';')).then_some((code_point, start + length + 1))
}

/// The value and the count of the leading digits.
fn parse_digits(bytes: &[u8], radix: u32, allowed_counts: std::ops::RangeInclusive<usize>) -> Option<(u32, usize)> {
    let digits = bytes.iter().take(*allowed_counts.end()).map_while(|byte| char::from(*byte).to_digit(radix));
    let (value, count) = digits.fold((0, 0), |(value, count), digit| (value * radix + digit, count + 1));
    allowed_counts.contains(&count).then_some((value, count))
}

/// The length of the control sequence or character set designation that follows an ESC character, or 0.
fn measure_ansi_sequence(bytes: &[u8]) -> usize {
    let mut length = 0;
    for index in 0..MAX_ANSI_PARAMETER_COUNT {
        let Some(&first_byte) = bytes.get(length) else { break };
        let (byte, byte_length) = match first_byte {
            b'%' => parse_escape(&bytes[length..]).unwrap_or((first_byte, 1)),
            _ => (first_byte, 1),
        };
        length += byte_length;
        match (index, byte) {
            (0, b'[' | b'(') | (1.., b'0'..=b'?') => {}
            (1.., b'@'..=b'~') => return length,
            _ => break,
        }
    }
    0
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const FRAGMENTS: &[&str] =
        &["\\", "n", "u", "x", "{", "}", "%", "25", "1b", "&", "#", "amp;", ";", "\x1b", "[", "0", "m", "é", "^", "Z"];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn decoded_spans_map_to_the_source(
            before in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..30),
            after in prop::collection::vec(prop::sample::select(FRAGMENTS), 0..30),
        ) {
            let source = format!("{}  %51Q\\x51{}", before.concat(), after.concat());
            let decodings = decode_escapes(&source);
            prop_assert!(!decodings.is_empty());
            for decoded in decodings {
                let start = decoded.text.find("QQQ").unwrap_or_default();
                prop_assert_eq!(&source[decoded.get_source_span(&(start..start + 3))], "%51Q\\x51");
            }
        }
    }
}
