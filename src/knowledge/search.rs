//! Ranks whole notes by BM25, with more weight on titles and tags.
//!
//! Only candidate words are stemmed. One automaton finds them by the prefixes of the query terms.

use std::collections::HashMap;
use std::ops::Range;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::Serialize;

use super::terms::{extract_query_terms, extract_terms, list_required_literals};
use super::{Note, NoteFilter, NoteSearchResult, NoteStore, note};
use crate::config::get_contract_id;
use crate::redact::Redacted;
use crate::util::text::collapse_whitespace;

const BM25_K1: f64 = 1.2;
const BM25_B: f64 = 0.75;
const TITLE_WEIGHT: f32 = 3.0;
const TAG_WEIGHT: f32 = 2.0;
const MAX_DFA_TERM_COUNT: usize = 256;
const MAX_SNIPPET_BYTES: usize = 240;

#[derive(Serialize)]
pub struct SearchHit {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(flatten)]
    pub note: Note,
    /// The excerpt that contains the most distinct query terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<String>,
}

impl SearchHit {
    pub(super) fn from_note(note: Note) -> Self {
        Self { score: None, note, snippet: None }
    }
}

struct SearchQuery {
    /// Sorted.
    terms: Vec<String>,
    term_counts: Vec<f64>,
    prefix_matcher: AhoCorasick,
}

/// Maps a word to the indexes of the query terms that it contains.
type TermIndexCache = HashMap<String, Vec<usize>>;

impl SearchQuery {
    fn new(text: &str) -> Option<Self> {
        let (terms, term_counts) = extract_query_terms(text);
        let mut builder = AhoCorasick::builder();
        builder.ascii_case_insensitive(true).kind((terms.len() <= MAX_DFA_TERM_COUNT).then_some(AhoCorasickKind::DFA));
        Some(Self {
            prefix_matcher: builder.build(terms.iter().flat_map(|term| list_required_literals(term))).ok()?,
            terms,
            term_counts,
        })
    }

    /// Calls `on_match` with the index of each query term in `text`, and the offset of the word that contains it.
    fn find_terms(&self, text: &str, term_cache: &mut TermIndexCache, mut on_match: impl FnMut(usize, usize)) {
        let mut end = 0;
        while let Some(hit) = self.prefix_matcher.find(aho_corasick::Input::new(text).range(end..)) {
            let start = text[..hit.start()].trim_end_matches(char::is_alphanumeric).len();
            end = text.len() - text[hit.end()..].trim_start_matches(char::is_alphanumeric).len();
            let word = &text[start..end];
            if !term_cache.contains_key(word) {
                let term_indexes =
                    extract_terms(word, false).into_iter().filter_map(|term| self.terms.binary_search(&term).ok());
                term_cache.insert(word.to_owned(), term_indexes.collect());
            }
            for &term in &term_cache[word] {
                on_match(term, start);
            }
        }
    }

    fn count_terms<'p>(&self, path: &'p str, text: &str, term_cache: &mut TermIndexCache) -> TermFrequencies<'p> {
        let fields = note::list_field_spans(text);
        let body_start = note::find_body_start(text);
        let get_weight = |(key, span): (&str, Range<usize>)| match key.to_ascii_lowercase().as_str() {
            "title" => Some((span, TITLE_WEIGHT)),
            "tags" => Some((span, TAG_WEIGHT)),
            "summary" | "files" | "source" => Some((span, 1.0)),
            _ => None,
        };
        let mut weights: Vec<_> = fields.into_iter().filter_map(get_weight).collect();
        let mut counts = vec![0.0; self.terms.len()];
        if weights.iter().all(|(_, weight)| *weight != TITLE_WEIGHT) {
            match note::find_heading_span(text) {
                Some(span) => weights.push((span, TITLE_WEIGHT)),
                None => self.find_terms(get_contract_id(path), term_cache, |term, _| counts[term] += TITLE_WEIGHT),
            }
        }
        weights.push((body_start..text.len(), 1.0));
        self.find_terms(text, term_cache, |term, offset| {
            counts[term] += weights.iter().find(|(span, _)| span.contains(&offset)).map_or(0.0, |(_, weight)| *weight);
        });
        TermFrequencies {
            path,
            char_count: text.chars().count() as f64,
            weighted_counts: counts,
            passes_prefilter: true,
        }
    }

    fn extract_snippet(&self, text: &str) -> Option<String> {
        let masked = Redacted::new(text);
        let mut hits = Vec::new();
        let body = &masked[note::find_body_start(&masked)..];
        self.find_terms(body, &mut TermIndexCache::new(), |term, offset| hits.push((offset, term)));
        let count_distinct_terms = |index: usize| {
            let nearby_hits =
                hits[index..].iter().take_while(|(offset, _)| *offset < hits[index].0 + MAX_SNIPPET_BYTES * 2 / 3);
            nearby_hits.map(|(_, term)| term).collect::<std::collections::HashSet<_>>().len()
        };
        let best_offset = hits[(0..hits.len()).rev().max_by_key(|&index| count_distinct_terms(index))?].0;
        let context_start = body.floor_char_boundary(best_offset.saturating_sub(MAX_SNIPPET_BYTES / 4));
        let start = if context_start == 0 {
            0
        } else {
            body[context_start..best_offset].find([' ', '\n']).map_or(context_start, |space| context_start + space)
        };
        let end = body.floor_char_boundary(start + MAX_SNIPPET_BYTES);
        let get_ellipsis = |is_truncated| if is_truncated { "…" } else { "" };
        Some(
            [
                get_ellipsis(start > 0),
                &collapse_whitespace(&body[start..end]),
                get_ellipsis(end < body.trim_end().len()),
            ]
            .concat(),
        )
    }
}

struct TermFrequencies<'p> {
    path: &'p str,
    /// The length in characters, which ranks as well as a word count and needs no tokenization.
    char_count: f64,
    /// The weighted number of occurrences, indexed by query term.
    weighted_counts: Vec<f32>,
    passes_prefilter: bool,
}

impl NoteStore {
    /// Returns up to `limit` notes that match `query` and `filter`, highest score first.
    pub fn search_notes(&self, query: &str, filter: &NoteFilter, limit: usize) -> NoteSearchResult {
        let Some(query) = SearchQuery::new(query) else {
            return NoteSearchResult { schema: 1, notes: Vec::new(), unread: Vec::new() };
        };
        let (frequencies, unread) = self.scan_notes(TermIndexCache::new, |term_cache, path, text| TermFrequencies {
            passes_prefilter: filter.matches_prefilter(text),
            ..query.count_terms(path, text, term_cache)
        });
        let note_count = frequencies.len() as f64;
        let average_length =
            frequencies.iter().map(|note_frequencies| note_frequencies.char_count).sum::<f64>() / note_count;
        let idf = |term: usize| {
            let document_frequency =
                frequencies.iter().filter(|note_frequencies| note_frequencies.weighted_counts[term] > 0.0).count()
                    as f64;
            query.term_counts[term] * ((note_count - document_frequency + 0.5) / (document_frequency + 0.5)).ln_1p()
        };
        let idf_values: Vec<f64> = (0..query.terms.len()).map(idf).collect();
        let score = |note_frequencies: &TermFrequencies<'_>| {
            let damping = BM25_K1 * (1.0 - BM25_B + BM25_B * note_frequencies.char_count / average_length.max(1.0));
            let terms = note_frequencies.weighted_counts.iter().map(|&count| f64::from(count)).zip(&idf_values);
            terms.map(|(count, idf)| idf * count * (BM25_K1 + 1.0) / (count + damping)).sum::<f64>()
        };
        let ranked = frequencies
            .iter()
            .filter(|note_frequencies| note_frequencies.passes_prefilter)
            .map(|note_frequencies| (score(note_frequencies), note_frequencies.path));
        let mut ranked: Vec<(f64, &str)> = ranked.filter(|(score, _)| *score > 0.0).collect();
        ranked.sort_unstable_by(|left, right| right.0.total_cmp(&left.0).then_with(|| left.1.cmp(right.1)));
        let hit = |(score, path): (f64, &str)| {
            let text = self.read_note_text(path, &mut Vec::new()).ok()?;
            let note = Some(Note::parse_markdown(path, &text)).filter(|note| filter.matches_note(note))?;
            Some(SearchHit {
                score: Some((score * 1000.0).round() / 1000.0),
                note,
                snippet: query.extract_snippet(&text),
            })
        };
        NoteSearchResult { schema: 1, notes: ranked.into_iter().filter_map(hit).take(limit).collect(), unread }
    }
}
