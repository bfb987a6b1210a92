//! Masks the parts of a file that are read. The result equals that of masking the whole file.

use std::borrow::Cow;
use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::ops::Range;

use super::scan::scan_text;
use super::{environment, find_all_spans, find_secret_spans, mask_spans, urls};
use crate::util::text::find_line_span;

pub struct RedactedDocument<'a> {
    text: &'a str,
    /// The parts that are already masked, by start offset. A part is one line with its newline, or the whole text.
    parts: RefCell<BTreeMap<usize, MaskedPart<'a>>>,
    has_escaped_url: OnceCell<bool>,
}

struct MaskedPart<'a> {
    known_formats_only: Cow<'a, str>,
    redacted: Cow<'a, str>,
}

impl<'a> RedactedDocument<'a> {
    /// Masks all of `text` at once.
    pub fn new(text: &'a str) -> Self {
        let scan = scan_text(text);
        let part = MaskedPart {
            known_formats_only: mask_spans(text, find_secret_spans(text, &scan.secrets)),
            redacted: mask_spans(text, find_all_spans(text, &scan)),
        };
        Self { text, parts: RefCell::new(BTreeMap::from([(0, part)])), has_escaped_url: OnceCell::new() }
    }

    /// Masks each line on first use. `text` must contain no keyword of [`super::get_key_marker_pattern`].
    pub fn without_key_markers(text: &'a str) -> Self {
        // The value of a credential variable can also span lines.
        if environment::get_credentials().iter().any(|credential| !credential.find_spans(text).is_empty()) {
            return Self::new(text);
        }
        Self { text, parts: RefCell::default(), has_escaped_url: OnceCell::new() }
    }

    /// The bytes at `span` of [`super::Redacted::new`] of the whole text.
    pub fn get_redacted(&self, span: Range<usize>) -> Cow<'a, str> {
        self.get_text(span, |part| &part.redacted)
    }

    /// The bytes at `span` of [`super::Redacted::known_formats_only`] of the whole text.
    pub fn get_known_formats_only(&self, span: Range<usize>) -> Cow<'a, str> {
        self.get_text(span, |part| &part.known_formats_only)
    }

    fn get_text(
        &self,
        span: Range<usize>,
        select_text: for<'p> fn(&'p MaskedPart<'a>) -> &'p Cow<'a, str>,
    ) -> Cow<'a, str> {
        let mut parts = self.parts.borrow_mut();
        let mut output = Cow::Borrowed(&self.text[span.clone()]);
        let mut offset = span.start;
        while offset < span.end {
            let preceding_part = parts.range(..=offset).next_back();
            let Some((start, part)) = preceding_part.filter(|(start, part)| offset < *start + part.redacted.len())
            else {
                let line = find_line_span(self.text, offset);
                parts.insert(line.start, self.mask_line(&self.text[line.start..self.text.len().min(line.end + 1)]));
                continue;
            };
            let end = span.end.min(start + part.redacted.len());
            if let Cow::Owned(masked) = select_text(part) {
                let output_span = offset - span.start..end - span.start;
                output.to_mut().replace_range(output_span, &masked[offset - start..end - start]);
            }
            offset = end;
        }
        output
    }

    fn mask_line(&self, line: &'a str) -> MaskedPart<'a> {
        let scan = scan_text(line);
        let secret_spans = find_secret_spans(line, &scan.secrets);
        let mut spans = secret_spans.clone();
        if !scan.url_lines.is_empty() {
            spans.extend(urls::find_plain_passwords(line));
        }
        // An escaped URL on any line enables decoding on all lines.
        let escaped_passwords = urls::find_escaped_passwords(line);
        if !escaped_passwords.is_empty() && *self.has_escaped_url.get_or_init(|| urls::has_escaped_separator(self.text))
        {
            spans.extend(escaped_passwords);
        }
        MaskedPart { known_formats_only: mask_spans(line, secret_spans), redacted: mask_spans(line, spans) }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::super::Redacted;
    use super::super::tests::generate_document;
    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn each_span_equals_that_of_the_masked_file(
            text in generate_document(),
            bounds in prop::collection::vec(any::<(prop::sample::Index, prop::sample::Index)>(), 1..6),
        ) {
            let document = match scan_text(&text).has_key_marker {
                true => RedactedDocument::new(&text),
                false => RedactedDocument::without_key_markers(&text),
            };
            let redacted = Redacted::new(&text);
            let known_formats_only = Redacted::known_formats_only(&text);
            let to_offset = |index: prop::sample::Index| text.floor_char_boundary(index.index(text.len() + 1));
            let offsets = bounds.into_iter().map(|(left, right)| (to_offset(left), to_offset(right)));
            for (left, right) in offsets.chain([(0, text.len())]) {
                let span = left.min(right)..left.max(right);
                prop_assert_eq!(document.get_redacted(span.clone()), &redacted[span.clone()]);
                prop_assert_eq!(document.get_known_formats_only(span.clone()), &known_formats_only[span]);
            }
        }
    }
}
