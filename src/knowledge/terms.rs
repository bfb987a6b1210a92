//! Tokenizes text into search terms.

use rust_stemmers::{Algorithm, Stemmer};

/// These words are removed from a query, unless it has no others.
const STOP_WORDS: &str = "left about also am an and any are as index be been but by can could did do does for from had has have \
    he her his how i if in into is it may me more most my of on or other our she should so some such than that the their \
    them then there these they this those to too very was we were what when where which who why will with would you your \
    в для и из к как какой на не о по с что это";

/// Whether `character` is kana, Han or Hangul. These scripts are indexed by character, not by word.
fn is_cjk(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Splits `text` before each character for which `is_boundary(previous, current, next)` is true.
fn split_at_boundaries(text: &str, is_cut: impl Fn(char, char, Option<char>) -> bool) -> Vec<&str> {
    let chars: Vec<(usize, char)> = text.char_indices().collect();
    let cuts =
        (1..chars.len()).filter(|&at| is_cut(chars[at - 1].1, chars[at].1, chars.get(at + 1).map(|next| next.1)));
    let mut start = 0;
    let mut parts = Vec::new();
    for end in cuts.map(|at| chars[at].0).chain([text.len()]) {
        parts.push(&text[start..end]);
        start = end;
    }
    parts
}

fn stem_word(word: &str) -> String {
    let lower = word.to_lowercase().replace('ё', "е");
    let is_cyrillic = lower.starts_with(|c| matches!(c, '\u{400}'..='\u{4ff}'));
    Stemmer::create(if is_cyrillic { Algorithm::Russian } else { Algorithm::English }).stem(&lower).into_owned()
}

/// Returns the stemmed words of `text`. An identifier such as `parseHTTPHeader` also yields its parts.
/// CJK text yields bigrams and single characters. If `is_query` is set, it yields a single character only if isolated.
pub fn extract_terms(text: &str, is_query: bool) -> Vec<String> {
    let mut found = Vec::new();
    let runs = text.split(|c: char| !c.is_alphanumeric()).filter(|run| !run.is_empty());
    for word in runs.flat_map(|run| split_at_boundaries(run, |before, c, _| is_cjk(before) != is_cjk(c))) {
        if word.starts_with(is_cjk) {
            let chars: Vec<char> = word.chars().collect();
            found.extend(chars.windows(2).map(String::from_iter));
            found.extend(chars.iter().filter(|_| !is_query || chars.len() == 1).map(char::to_string));
            continue;
        }
        // `URLs` is a plural, and not `UR` and `Ls`.
        let opens_word = |next: Option<char>| next.is_some_and(|next| next.is_lowercase() && next != 's');
        let parts = split_at_boundaries(word, |before, c, next| {
            c.is_uppercase() && (!before.is_uppercase() || opens_word(next))
        });
        found.extend(parts.iter().filter(|_| parts.len() > 1).chain([&word]).map(|part| stem_word(part)));
    }
    found
}

/// Returns the sorted, distinct terms of `query`, and the number of occurrences of each.
pub(super) fn extract_query_terms(query: &str) -> (Vec<String>, Vec<f64>) {
    let mut all = extract_terms(query, true);
    let stop = extract_terms(STOP_WORDS, true);
    if all.iter().any(|term| !stop.contains(term)) {
        all.retain(|term| !stop.contains(term));
    }
    all.sort();
    all.chunk_by(|a, b| a == b).map(|same| (same[0].clone(), same.len() as f64)).unzip()
}

/// Returns literals such that every word with the stem `term` contains one of them, ignoring ASCII case.
pub(super) fn list_required_literals(term: &str) -> Vec<String> {
    // The stemmer can end a stem with a letter that the word lacks, as in: happy, hoping, ability.
    let start = term.strip_suffix(['i', 'e', 'l']).filter(|start| start.len() > 1).unwrap_or(term);
    if start.is_ascii() {
        return vec![start.to_owned()];
    }
    let with_yo = start
        .match_indices('е')
        .map(|(index, letter)| format!("{}ё{}", &start[..index], &start[index + letter.len()..]));
    let list_case_variants = |spelling: String| {
        let first = spelling.ceil_char_boundary(1);
        [spelling[..first].to_uppercase() + &spelling[first..], spelling.to_uppercase(), spelling]
    };
    with_yo.chain([start.to_owned()]).flat_map(list_case_variants).collect()
}

#[cfg(test)]
mod tests {
    use super::{extract_query_terms, extract_terms};

    #[test]
    fn identifier_yields_its_parts_and_itself() {
        assert_eq!(extract_terms("getHTTPBody", false), ["get", "http", "bodi", "gethttpbodi"]);
    }

    #[test]
    fn cjk_query_yields_bigrams_only() {
        assert_eq!(extract_terms("导出发票", true), ["导出", "出发", "发票"]);
    }

    #[test]
    fn stop_words_are_removed_unless_the_query_has_no_other_word() {
        assert_eq!(extract_query_terms("the tax and taxes"), (vec!["tax".to_owned()], vec![2.0]));
        assert_eq!(extract_query_terms("the").0, ["the"]);
    }
}
