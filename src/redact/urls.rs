//! Finds the password of any URL. Unlike `secrets/url-password`, this includes local hosts and weak passwords.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::escapes::decode_escapes;
use crate::util::text::find_line_span;

pub(super) const SCHEME_SEPARATOR: &str = "://";
pub(super) const ESCAPED_SEPARATORS: [&str; 3] = [r":\/\/", "%3A%2F%2F", "%3a%2f%2f"];

static SEPARATOR_FINDER: LazyLock<Finder<'static>> = LazyLock::new(|| Finder::new(SCHEME_SEPARATOR));

/// `url_lines` must include every line of `text` that contains a plain or escaped separator.
pub(super) fn find_passwords(text: &str, url_lines: &[Range<usize>]) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    for line in url_lines {
        let line_spans = find_plain_passwords(&text[line.clone()]).into_iter();
        spans.extend(line_spans.map(|span| line.start + span.start..line.start + span.end));
    }
    if url_lines.iter().any(|line| has_escaped_separator(&text[line.clone()])) {
        spans.extend(find_escaped_passwords(text));
    }
    spans
}

pub(super) fn has_escaped_separator(text: &str) -> bool {
    ESCAPED_SEPARATORS.iter().any(|separator| text.contains(separator))
}

/// The passwords in the decodings of `text`. Only lines that can contain a plain or escaped `@` are decoded.
pub(super) fn find_escaped_passwords(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let mut offsets: Vec<usize> = memchr::memchr3_iter(b'@', b'%', b'\\', bytes).collect();
    offsets.extend(memchr::memchr_iter(b'#', bytes).filter(|&offset| text[..offset].ends_with(['&', ';'])));
    offsets.sort();

    let mut spans = Vec::new();
    let mut line = 0..0;
    for offset in offsets {
        if line.contains(&offset) {
            continue;
        }
        line = find_line_span(text, offset);
        for decoded in decode_escapes(&text[line.clone()]) {
            let line_spans = find_plain_passwords(&decoded.text).into_iter().map(|span| decoded.get_source_span(&span));
            spans.extend(line_spans.map(|span| line.start + span.start..line.start + span.end));
        }
    }
    spans
}

pub(super) fn find_plain_passwords(text: &str) -> Vec<Range<usize>> {
    let find_password = |separator_offset: usize| {
        let start = separator_offset + SCHEME_SEPARATOR.len();
        let is_delimiter = |c: char| c.is_whitespace() || c.is_control() || "/\"`<>\\".contains(c);
        let authority = text[start..].split(is_delimiter).next()?;
        let (user_info, _) = authority.rsplit_once('@')?;
        let (user, password) = user_info.split_once(':')?;
        let is_password = !user.contains(['[', '?', '#']) && !is_port(password) && !is_template(password);
        is_password.then(|| start + user.len() + 1..start + user_info.len())
    };
    SEPARATOR_FINDER.find_iter(text.as_bytes()).filter_map(find_password).collect()
}

/// In `host:8443?to=ops@acme.io`, the `@` is not part of the authority.
fn is_port(password: &str) -> bool {
    password.starts_with(|c: char| c.is_ascii_digit())
        && password.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['?', '#', ',', ';', '\'', ')'])
}

fn is_template(password: &str) -> bool {
    let is_variable_name = |name: &str| name.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    let is_enclosed = |(start, end): &(&str, &str)| password.starts_with(start) && password.ends_with(end);
    matches!(password, "" | "%s")
        || password.strip_prefix('$').is_some_and(is_variable_name)
        || [("${", "}"), ("#{", "}"), ("{", "}"), ("$(", ")"), ("%(", ")s"), ("[", "]")].iter().any(is_enclosed)
}

#[cfg(test)]
mod tests {
    use super::super::scan_text;
    use super::*;

    #[test]
    fn password_is_found_in_plain_and_escaped_urls() {
        let cases = [
            ("postgres://app:pw@localhost/shop", "pw"),
            ("'redis://:p@ss#1@cache:6379'", "p@ss#1"),
            (r"amqp:\/\/app:pw@queue\/", "pw"),
            ("next=https%3A%2F%2Fapp%3Ap%2521%40db%2F", "p%2521"),
        ];
        for (text, expected) in cases {
            let passwords: Vec<_> =
                find_passwords(text, &scan_text(text).url_lines).into_iter().map(|span| &text[span]).collect();
            assert_eq!(passwords, [expected]);
        }
    }

    #[test]
    fn ports_and_templates_are_not_passwords() {
        let text = "https://acme.io:8443?to=ops@acme.io https://acme.io:5000/app@1 ssh://git@host:22 \
                    db://app:${PASSWORD}@db db://app:$PASSWORD@db db://app:{}@db http://[::1]:80?a=b@c";
        assert!(find_passwords(text, &scan_text(text).url_lines).is_empty());
    }
}
