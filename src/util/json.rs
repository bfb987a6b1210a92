//! Parses JSON from agents, which may contain invalid Unicode.
//!
//! JavaScript and Python write an unpaired surrogate escape when a string was truncated inside a character.

use std::ops::RangeInclusive;

use serde_json::Value;

const HIGH_SURROGATES: RangeInclusive<u16> = 0xD800..=0xDBFF;
const LOW_SURROGATES: RangeInclusive<u16> = 0xDC00..=0xDFFF;
const REPLACEMENT_ESCAPE: &[u8] = br"\ufffd";
const ESCAPE_LENGTH: usize = REPLACEMENT_ESCAPE.len();

/// Replaces invalid UTF-8 and each unpaired surrogate with U+FFFD, and parses the result.
pub fn parse_lossy(bytes: &[u8]) -> serde_json::Result<Value> {
    let mut json = String::from_utf8_lossy(bytes).into_owned().into_bytes();
    replace_unpaired_surrogates(&mut json);
    serde_json::from_slice(&json)
}

fn replace_unpaired_surrogates(json: &mut [u8]) {
    let mut offset = 0;
    while let Some(distance) = json.get(offset..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        offset += distance;
        let Some(code_unit) = parse_unicode_escape(json, offset) else {
            // Skip the escaped character too, since it may be a backslash.
            offset += 2;
            continue;
        };
        let is_high = HIGH_SURROGATES.contains(&code_unit);
        let next_code_unit = parse_unicode_escape(json, offset + ESCAPE_LENGTH);
        if is_high && next_code_unit.is_some_and(|next| LOW_SURROGATES.contains(&next)) {
            offset += ESCAPE_LENGTH;
        } else if is_high || LOW_SURROGATES.contains(&code_unit) {
            json[offset..offset + ESCAPE_LENGTH].copy_from_slice(REPLACEMENT_ESCAPE);
        }
        offset += ESCAPE_LENGTH;
    }
}

/// The UTF-16 code unit of the `\uXXXX` escape at `offset`.
fn parse_unicode_escape(json: &[u8], offset: usize) -> Option<u16> {
    let digits = json.get(offset..offset + ESCAPE_LENGTH)?.strip_prefix(br"\u")?;
    u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn escaped_backslash_does_not_start_a_unicode_escape() {
        assert_eq!(parse_lossy(br#""\\ud83d \\\uD83D""#).unwrap(), "\\ud83d \\\u{fffd}");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn escapes_decode_as_lossy_utf16(code_units in prop::collection::vec(0xD700_u16..0xE100, 0..8)) {
            let escapes: String = code_units.iter().map(|code_unit| format!("\\u{code_unit:04x}")).collect();
            let value = parse_lossy(format!("\"{escapes}\"").as_bytes()).unwrap();
            prop_assert_eq!(value, String::from_utf16_lossy(&code_units));
        }

        #[test]
        fn valid_json_is_unchanged_and_truncated_json_is_an_error(text in r#"[\\ud83c"é\n\x01]{0,20}"#) {
            let json = serde_json::to_vec(&text).unwrap();
            prop_assert_eq!(parse_lossy(&json).unwrap(), text);
            for length in 0..json.len() {
                prop_assert!(parse_lossy(&json[..length]).is_err());
            }
        }
    }
}
