//! Finds credentials of known formats, in plain, escaped and base64-encoded text, and rejects placeholders.

use std::collections::HashMap;
use std::ops::Range;

use regex_automata::Input;

use super::base64_data::decode_around_keywords;
use super::escapes::{DecodedText, decode_escapes};
use super::formats::CredentialFormat;
use crate::util::search::find_all;

/// A key body is long enough to contain the shorter placeholder words by chance.
const KEY_PLACEHOLDERS: &[&str] = &["example", "placeholder", "redacted"];
const TOKEN_PLACEHOLDERS: &[&str] = &[
    "changeme",
    "change_me",
    "dummy",
    "sample",
    "your_",
    "your-",
    "_here",
    "-here",
    "xxxxx",
    "*****",
    "abcdefg",
    "a1b2c3d4",
];

/// The provider's prefix of a token stays readable, up to this length.
const MAX_VISIBLE_PREFIX_BYTES: usize = 4;

#[derive(Clone)]
pub struct Secret {
    pub format: &'static CredentialFormat,
    /// The location of the finding, and the input of its fingerprint.
    pub span: Range<usize>,
    /// `span`, extended to the rest of a secret that continues after an escape sequence.
    pub full_span: Range<usize>,
}

impl Secret {
    pub(super) fn get_masked_span(&self, text: &str) -> Range<usize> {
        let secret = text[self.full_span.clone()].to_ascii_lowercase();
        let prefix =
            self.format.pattern.get_required_literals().iter().find(|keyword| secret.as_bytes().starts_with(keyword));
        let visible_length = prefix.map_or(0, |keyword| keyword.len().min(MAX_VISIBLE_PREFIX_BYTES));
        self.full_span.start + visible_length..self.full_span.end
    }
}

/// The secrets in the `regions` of `text` that the keyword prefilter selected. A region consists of whole lines.
pub fn find_secrets_in_regions(text: &str, regions: Vec<(&'static CredentialFormat, Range<usize>)>) -> Vec<Secret> {
    // A minified line contains the keywords of many formats, and is decoded once.
    let mut decoded_regions: HashMap<Range<usize>, Vec<DecodedText>> = HashMap::new();
    let mut secrets = Vec::new();
    for (format, region) in regions {
        let region_text = &text[region.clone()];
        let decodings = decoded_regions.entry(region.clone()).or_insert_with(|| decode_escapes(region_text));
        let mut candidates = find_candidates(format, region_text);
        for decoded in decodings {
            let escaped = find_candidates(format, &decoded.text).into_iter().filter(|candidate| candidate.is_secret);
            merge_spans(&mut candidates, escaped.map(|candidate| decoded.get_source_span(&candidate.span)).collect());
        }
        let add_offset = |span: Range<usize>| region.start + span.start..region.start + span.end;
        for candidate in candidates.into_iter().filter(|candidate| candidate.is_secret) {
            secrets.push(Secret {
                format,
                span: add_offset(candidate.span),
                full_span: add_offset(candidate.full_span),
            });
        }
    }
    secrets
}

struct Candidate {
    span: Range<usize>,
    full_span: Range<usize>,
    /// False for a placeholder or a documented example.
    is_secret: bool,
}

/// Adds secrets that were found in decoded text. One that overlaps a candidate only extends it, so that decoding
/// neither duplicates a finding nor turns a placeholder into one. `candidates` stays sorted by offset.
fn merge_spans(candidates: &mut Vec<Candidate>, spans: Vec<Range<usize>>) {
    let mut added: Vec<Candidate> = Vec::new();
    for span in spans {
        let index = candidates.partition_point(|candidate| candidate.span.end <= span.start);
        let overlapping = candidates.get_mut(index).filter(|candidate| candidate.span.start < span.end);
        match overlapping.or(added.last_mut().filter(|last| span.start < last.span.end && last.span.start < span.end)) {
            Some(Candidate { full_span, .. }) => {
                *full_span = full_span.start.min(span.start)..full_span.end.max(span.end)
            }
            None => added.push(Candidate { span: span.clone(), full_span: span, is_secret: true }),
        }
    }
    candidates.extend(added);
    candidates.sort_by_key(|candidate| candidate.span.start);
}

fn find_candidates(format: &CredentialFormat, text: &str) -> Vec<Candidate> {
    let mut candidates = match_pattern(format, text);
    let mut encoded_spans = Vec::new();
    for data in decode_around_keywords(text, &format.encoded_keywords) {
        // The data may be a JSON document, in which the key is escaped.
        let mut spans = find_secret_spans(format, &data.text);
        for decoded in decode_escapes(&data.text) {
            spans.extend(find_secret_spans(format, &decoded.text).iter().map(|span| decoded.get_source_span(span)));
        }
        encoded_spans.extend(spans.iter().map(|span| data.get_source_span(span)));
    }
    encoded_spans.sort_by_key(|span| span.start);
    merge_spans(&mut candidates, encoded_spans);
    candidates
}

fn find_secret_spans(format: &CredentialFormat, text: &str) -> Vec<Range<usize>> {
    let secrets = match_pattern(format, text).into_iter().filter(|candidate| candidate.is_secret);
    secrets.map(|candidate| candidate.span).collect()
}

fn match_pattern(format: &CredentialFormat, text: &str) -> Vec<Candidate> {
    let classify_match = |match_span: Range<usize>| {
        let regex = format.pattern.get_regex();
        let mut captures = regex.create_captures();
        regex.captures(Input::new(text).range(match_span), &mut captures);
        let matched_bytes = &text.as_bytes()[captures.get_match()?.range()];
        let group = captures.iter().skip(1).flatten().next()?;
        let span = text.floor_char_boundary(group.start)..text.ceil_char_boundary(group.end);
        let is_ignored = format.ignore.as_ref().is_some_and(|ignore| ignore.get_regex().is_match(matched_bytes));
        let is_secret = !is_ignored && !is_placeholder(&text[span.clone()], format.pattern.multiline);
        Some(Candidate { full_span: span.clone(), span, is_secret })
    };
    find_all(&format.pattern, text).into_iter().filter_map(classify_match).collect()
}

fn is_placeholder(secret: &str, is_key: bool) -> bool {
    let lowercase = secret.to_ascii_lowercase();
    let mut words = KEY_PLACEHOLDERS.iter().chain(if is_key { &[] } else { TOKEN_PLACEHOLDERS });
    let bytes = crate::util::text::remove_whitespace(secret);
    let predictable_count = bytes.windows(2).filter(|pair| pair[1].wrapping_sub(pair[0]) <= 1).count();
    words.any(|word| lowercase.contains(word)) || predictable_count * 100 > bytes.len() * 60
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};

    use super::super::tests::generate_alphanumeric;
    use super::*;

    fn find_secrets(text: &str) -> Vec<Secret> {
        super::super::scan_text(text).secrets
    }

    fn create_pem(label: &str, body: &str) -> String {
        format!("-----BEGIN {label}-----\n{body}\n{body}\n-----END {label}-----\n")
    }

    #[test]
    fn token_is_found_once_after_each_escape() {
        let token = format!("ghp_{}", generate_alphanumeric(36));
        let prefixes = [
            " ",
            r"\n",
            r"\\n",
            r"\t",
            r"\r",
            r"\0",
            r"\012",
            r"\x20",
            r"\u0020",
            r"\u3001",
            r"\U0001F511",
            r"\u001b[32m",
            r"\x1b[1;32m",
            r"\033[0m",
            r"\e[K",
            r"\u{1b}[32m",
            "^[[32m",
            "\x1b[38;5;2m",
            "\x1b(B",
            "%20",
            "%3D",
            "%253D",
            "%E3%80%81",
            "%1B%5B32m",
            "&#10;",
            "&#x1b;[32m",
            "\u{fffd}A",
            "\u{10ff81}_",
            "\u{341}A",
        ];
        for prefix in prefixes {
            let text = format!("token{prefix}{token}{}", if prefix.contains('[') { prefix } else { "" });
            let secrets: Vec<_> = find_secrets(&text).into_iter().map(|secret| &text[secret.full_span]).collect();
            assert_eq!(secrets, [&token], "after {prefix:?}");
            assert!(find_secrets(&format!("token{prefix}ghp_{}", "x".repeat(36))).is_empty(), "after {prefix:?}");
        }
        assert!(find_secrets(&format!("n{token} 100%{}", token.replace("ghp", "zghp"))).is_empty());
    }

    #[test]
    fn token_is_found_when_a_color_code_splits_it() {
        assert_eq!(find_secrets(&format!("\x1b[31mghp_\x1b[m\x1b[K{}", generate_alphanumeric(36))).len(), 1);
    }

    #[test]
    fn base64_key_is_found_at_every_alignment_and_line_offset() {
        let pem = create_pem("RSA PRIVATE KEY", &generate_alphanumeric(64));
        for padding_length in 0..60 {
            let document = format!("{}{pem}", "#".repeat(padding_length));
            let encoded = BASE64_STANDARD.encode(&document);
            let lines: Vec<_> = encoded.as_bytes().chunks(76).map(String::from_utf8_lossy).collect();
            let json = BASE64_URL_SAFE_NO_PAD.encode(serde_json::json!({ "key": document }).to_string());
            for data in [&encoded, &lines.join("\n  "), &lines.join(r"\n"), &json] {
                assert_eq!(find_secrets(&format!("key: {data}\nnext: 1\n")).len(), 1, "{data}");
            }
        }
    }

    #[test]
    fn base64_certificates_and_placeholders_are_not_secrets() {
        let body = generate_alphanumeric(64);
        let documents = [
            create_pem("CERTIFICATE", &body),
            create_pem("PUBLIC KEY", &body),
            create_pem("PRIVATE KEY", "..."),
            create_pem("PRIVATE KEY", &"A".repeat(64)),
        ];
        for document in documents {
            assert!(find_secrets(&BASE64_STANDARD.encode(&document)).is_empty(), "{document}");
        }
    }
}
