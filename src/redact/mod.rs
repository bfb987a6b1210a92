//! The boundary between external text and everything that harness prints, stores or sends.
//!
//! [`Redacted`] can only be built by masking, and owns every truncation, so a secret is never truncated before it is
//! recognized. [`RedactedLog`] does the same for a stream. Masking replaces each byte of a secret with `*`, which
//! preserves byte offsets and line numbers.

mod base64_data;
mod detection;
mod document;
mod environment;
mod escapes;
mod formats;
mod json;
mod key_lines;
mod scan;
mod stream;
mod urls;

use std::borrow::Cow;
use std::fmt;
use std::ops::{Deref, Range};
use std::sync::LazyLock;

pub use detection::{Secret, find_secrets_in_regions};
pub use document::RedactedDocument;
pub use formats::{CredentialFormat, SECRET_ID_PATTERN, get_formats};
pub use json::serialize_redacted;
use key_lines::KeyTracker;
use regex_automata::meta::Regex;
pub use scan::get_key_marker_pattern;
use scan::{TextScan, scan_text};
pub use stream::{RedactedLog, render_terminal_line};

/// Text in which secrets are masked.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Redacted(String);

impl Redacted {
    /// Masks known credential formats, private keys, URL passwords and the values of credential variables.
    pub fn new(text: &str) -> Self {
        Self(mask_spans(text, find_all_spans(text, &scan_text(text))).into_owned())
    }

    /// [`Self::new`], without a copy of `text`.
    pub fn from_string(mut text: String) -> Self {
        redact_in_place(&mut text);
        Self(text)
    }

    /// Masks only what the `secrets` pack reports, so the result does not depend on the environment.
    ///
    /// For identities, such as the name of an eval case, and for the content of files that the user commits.
    pub fn known_formats_only(text: &str) -> Self {
        Self(mask_spans(text, find_secret_spans(text, &scan_text(text).secrets)).into_owned())
    }

    /// Also masks values that only resemble credentials. For repository content that is sent to a model provider.
    pub fn with_heuristics(text: &str) -> Self {
        const PATTERNS: [&str; 4] = [
            r#"://[^\s:/@]*:([^\s/@"'`]+)@"#,
            r"\bsk-([[:word:]-]{32,})",
            r#"(?i)(?:passw(?:or)?d|pwd|secret|token|(?:api|access|secret|private)[_-]?key)["']?[ \t]*(?:[:=][ \t]*["']|=)([^\s"'`]{6,})"#,
            r"(?i)(?:passw(?:or)?d[ \t]*:|secret[ \t]*:|token[ \t]*:|key[ \t]*:|bearer)[ \t]+([[:word:]+/=.-]*[0-9][[:word:]+/=.-]{7,}|[[:word:]+/=-]{16,})",
        ];
        #[expect(clippy::expect_used, reason = "the patterns are constant, and a test uses each")]
        static REGEX: LazyLock<Regex> = LazyLock::new(|| Regex::new_many(&PATTERNS).expect("valid regexes"));
        let redacted = Self::new(text);
        let groups = REGEX.captures_iter(&redacted.0).filter_map(|captures| captures.get_group(1));
        Self(mask_spans(&redacted, groups.map(|group| group.range()).collect()).into_owned())
    }

    pub fn into_string(self) -> String {
        self.0
    }

    /// Keeps at most `max_char_count` characters. The last one is an ellipsis if any were removed.
    #[must_use]
    pub fn truncate(self, max_char_count: usize) -> Self {
        if self.0.chars().nth(max_char_count).is_none() {
            return self;
        }
        Self(self.0.chars().take(max_char_count.saturating_sub(1)).chain(['…']).collect())
    }

    /// Keeps the last `line_count` lines, without trailing white space.
    #[must_use]
    pub fn keep_last_lines(self, line_count: usize) -> Self {
        let text = self.0.trim_end();
        let newline = text.rmatch_indices('\n').nth(line_count.saturating_sub(1));
        Self(newline.map_or(text, |(offset, _)| &text[offset + 1..]).to_owned())
    }

    #[must_use]
    pub fn remove_blank_lines(self) -> Self {
        Self(self.0.split_inclusive('\n').filter(|line| !line.trim().is_empty()).collect())
    }

    /// Replaces each run of white space with one space.
    #[must_use]
    pub fn join_lines(self) -> Self {
        Self(crate::util::text::collapse_whitespace(&self.0))
    }
}

impl Deref for Redacted {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Redacted {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.0)
    }
}

impl From<Redacted> for String {
    fn from(redacted: Redacted) -> Self {
        redacted.0
    }
}

/// Replaces `text` with [`Redacted::new`] of it.
pub fn redact_in_place(text: &mut String) {
    let spans = find_all_spans(text, &scan_text(text));
    mask_in_place(text, spans);
}

/// The spans to mask for `secrets`, which were found in `text`. Fingerprints depend on them.
fn find_secret_spans(text: &str, secrets: &[Secret]) -> Vec<Range<usize>> {
    secrets.iter().map(|secret| secret.get_masked_span(text)).collect()
}

/// The spans to mask in a complete `text`.
fn find_all_spans(text: &str, scan: &TextScan) -> Vec<Range<usize>> {
    let mut spans = find_stateless_spans(text, scan);
    if scan.has_key_marker {
        spans.extend(KeyTracker::default().find_spans(text));
    }
    spans
}

/// The spans to mask that do not depend on earlier lines of a stream.
fn find_stateless_spans(text: &str, scan: &TextScan) -> Vec<Range<usize>> {
    let mut spans = find_secret_spans(text, &scan.secrets);
    spans.extend(urls::find_passwords(text, &scan.url_lines));
    for credential in environment::get_credentials() {
        spans.extend(credential.find_spans(text));
    }
    spans
}

fn mask_spans(text: &str, spans: Vec<Range<usize>>) -> Cow<'_, str> {
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = text.to_owned();
    mask_in_place(&mut masked, spans);
    Cow::Owned(masked)
}

fn mask_in_place(text: &mut String, spans: Vec<Range<usize>>) {
    for span in spans {
        let span = text.floor_char_boundary(span.start)..text.ceil_char_boundary(span.end);
        let mask: String = text[span.clone()].bytes().map(|byte| if byte == b'\n' { '\n' } else { '*' }).collect();
        text.replace_range(span, &mask);
    }
}

#[cfg(test)]
mod tests {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Deterministic random-looking alphanumeric characters, so that no source file contains a credential.
    pub(super) fn generate_alphanumeric(length: usize) -> String {
        const ALPHABET: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";
        let mut state = length as u64;
        let mut generate_char = || {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            char::from(ALPHABET[(state >> 33) as usize % ALPHABET.len()])
        };
        (0..length).map(|_| generate_char()).collect()
    }

    /// Texts of tokens, URLs, escapes and newlines. Half of them also have parts of private keys.
    pub(super) fn generate_document() -> impl Strategy<Value = String> {
        let literals = [
            "\n",
            "\n",
            "\n",
            "\n\n\n\n\n",
            " ",
            " ",
            "é",
            "ab12",
            "db://",
            "db://app:pw@db ",
            r"db:\/\/app:pw",
            "db%3A%2F%2F",
            "db%3a%2F%2fapp:pw",
            "db&#58;//app:pw",
            "app%3Apw",
            "@db.acme.io",
            "%40db",
            r"\x40db",
            "&amp;#64;db",
            r"\n",
            "\x1b[m",
            "ghp_",
        ];
        let mut fragments: Vec<String> = literals.map(String::from).into();
        fragments.extend([generate_alphanumeric(36), format!(" ghp_{} ", generate_alphanumeric(36))]);
        let header = format!("-----BEGIN {0} {1}-----", "PRIVATE", "KEY");
        let body = format!("\n{}\n", generate_alphanumeric(64));
        let key_fragments = [
            BASE64_STANDARD.encode(format!("{header}{body}")),
            header.replace("BEGIN", "END"),
            header.replace(' ', "+"),
            header.replace("KEY-----", "KEY"),
            header,
            "Private-Lines: 1".into(),
            body.clone(),
            body,
        ];
        let concatenate = |fragments: Vec<String>| {
            prop::collection::vec(prop::sample::select(fragments), 0..30).prop_map(|parts| parts.concat())
        };
        prop_oneof![concatenate(fragments.clone()), concatenate([&fragments[..], &key_fragments[..]].concat())]
    }

    /// Runs the URL and key detectors on every line of `text`, with no prefilter.
    fn redact_exhaustively(text: &str) -> String {
        let mut spans = find_secret_spans(text, &scan_text(text).secrets);
        spans.extend(urls::find_plain_passwords(text));
        for decoded in escapes::decode_escapes(text).iter().filter(|_| urls::has_escaped_separator(text)) {
            spans.extend(urls::find_plain_passwords(&decoded.text).iter().map(|span| decoded.get_source_span(span)));
        }
        let mut key_tracker = KeyTracker::default();
        let mut offset = 0;
        for line in text.split_inclusive('\n') {
            spans.extend(key_tracker.find_line_spans(line).iter().map(|span| offset + span.start..offset + span.end));
            offset += line.len();
        }
        mask_spans(text, spans).into_owned()
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn prefilters_skip_no_secret(text in generate_document()) {
            prop_assert_eq!(Redacted::new(&text).into_string(), redact_exhaustively(&text));
            prop_assert_eq!(Redacted::new(&text), Redacted::from_string(text));
        }
    }

    #[test]
    fn truncation_never_exposes_part_of_a_token() {
        let suffix = generate_alphanumeric(36);
        for max_char_count in 0..50 {
            let truncated = Redacted::new(&format!("key ghp_{suffix}")).truncate(max_char_count);
            assert!(truncated.chars().skip(8).all(|c| c == '*' || c == '…'), "{truncated}");
        }
    }

    #[test]
    fn line_methods_keep_the_tail() {
        let tail = Redacted::new("a\nb\n\n c \n\n").remove_blank_lines().keep_last_lines(2).join_lines();
        assert_eq!(&*tail, "b c");
    }
}
