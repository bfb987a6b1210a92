//! Delimits untrusted text in a prompt, so that a model can distinguish it from instructions.

use crate::redact::Redacted;
use crate::util::text::escape_lines;

pub const UNTRUSTED_DATA_TAG: &str = "untrusted-data";
const MAX_PATCH_BYTES: usize = 200_000;

/// Whether `text`, which follows a `<`, could be read as an opening or closing [`UNTRUSTED_DATA_TAG`].
fn starts_with_tag_name(text: &str) -> bool {
    text.trim_start_matches(|character: char| character == '/' || character == '\\' || character.is_whitespace())
        .get(..UNTRUSTED_DATA_TAG.len())
        .is_some_and(|tag_name| tag_name.eq_ignore_ascii_case(UNTRUSTED_DATA_TAG))
}

/// Redacts secrets in `text`, and escapes non-printable characters and every [`UNTRUSTED_DATA_TAG`] tag.
pub fn escape_untrusted_text(text: &str) -> String {
    let printable_text = escape_lines(&Redacted::new(text));
    let mut escaped_text = String::with_capacity(printable_text.len());
    for (index, segment) in printable_text.trim_end_matches('\n').split('<').enumerate() {
        if index > 0 {
            escaped_text.push_str(if starts_with_tag_name(segment) { "&lt;" } else { "<" });
        }
        escaped_text.push_str(segment);
    }
    escaped_text
}

pub fn quote_untrusted_text(text: &str) -> String {
    format!("<{UNTRUSTED_DATA_TAG}>{}</{UNTRUSTED_DATA_TAG}>", escape_untrusted_text(text))
}

/// Quotes up to `MAX_PATCH_BYTES` of `patch`, which must start with its file list so that truncation omits no path.
pub fn quote_diff(patch: &str) -> String {
    let patch = Redacted::new(patch);
    let included_text = &patch[..patch.floor_char_boundary(MAX_PATCH_BYTES)];
    let truncation_notice = if included_text.len() < patch.len() {
        "The diff is truncated. Read the listed files for the remaining changes.\n"
    } else {
        ""
    };
    format!("The change:\n{}\n{truncation_notice}", quote_untrusted_text(included_text))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_delimiter_tags_are_escaped() {
        assert_eq!(
            escape_untrusted_text("a < b </ Untrusted-Data> <untrusted-data>\n"),
            "a < b &lt;/ Untrusted-Data> &lt;untrusted-data>"
        );
    }

    #[test]
    fn oversized_diff_has_truncation_notice() {
        assert!(!quote_diff("+line\n").contains("truncated"));
        let quoted_diff = quote_diff(&"+line\n".repeat(MAX_PATCH_BYTES / 5));
        assert!(quoted_diff.contains("</untrusted-data>\nThe diff is truncated."));
    }
}
