//! One keyword pass over a text, which tells every detector where to look.

use std::ops::Range;
use std::sync::LazyLock;

use super::detection::{Secret, find_secrets_in_regions};
use super::formats::get_formats;
use super::{key_lines, urls};
use crate::util::search::{TextPattern, TextSearch};

pub(super) struct TextScan {
    /// Every secret of a known format, whichever packs are enabled.
    pub secrets: Vec<Secret>,
    /// The lines that contain a plain or escaped `://`.
    pub url_lines: Vec<Range<usize>>,
    /// Whether the text contains a keyword of [`get_key_marker_pattern`].
    pub has_key_marker: bool,
}

/// The keywords of every secret that can span lines. Only its required literals are meaningful.
pub fn get_key_marker_pattern() -> &'static TextPattern {
    static PATTERN: LazyLock<TextPattern> = LazyLock::new(|| {
        let mut keywords: Vec<String> = key_lines::list_key_markers().map(str::to_owned).collect();
        for format in get_formats().iter().filter(|format| format.pattern.multiline) {
            let literals = format.pattern.get_required_literals().iter();
            keywords.extend(literals.map(|literal| String::from_utf8_lossy(literal).into_owned()));
        }
        TextPattern::new_built_in(String::new(), keywords, true)
    });
    &PATTERN
}

pub(super) fn scan_text(text: &str) -> TextScan {
    const URL_INDEX: usize = 0;
    const KEY_MARKER_INDEX: usize = 1;
    const FIRST_FORMAT_INDEX: usize = 2;
    static URL_PATTERN: LazyLock<TextPattern> = LazyLock::new(|| {
        let separators = urls::ESCAPED_SEPARATORS.into_iter().chain([urls::SCHEME_SEPARATOR]);
        TextPattern::new_built_in(String::new(), separators.map(str::to_owned).collect(), false)
    });
    static SEARCH: LazyLock<TextSearch<'static>> = LazyLock::new(|| {
        let format_patterns = get_formats().iter().map(|format| &format.pattern);
        TextSearch::new([&*URL_PATTERN, get_key_marker_pattern()].into_iter().chain(format_patterns).collect())
    });

    let mut url_lines = Vec::new();
    let mut has_key_marker = false;
    let mut secret_regions = Vec::new();
    for (index, region) in SEARCH.find_candidate_regions(text, |_| true) {
        match index {
            URL_INDEX => url_lines.push(region),
            KEY_MARKER_INDEX => has_key_marker = true,
            _ => secret_regions.push((&get_formats()[index - FIRST_FORMAT_INDEX], region)),
        }
    }
    TextScan { secrets: find_secrets_in_regions(text, secret_regions), url_lines, has_key_marker }
}
