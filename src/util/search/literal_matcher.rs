//! Finds many short literals in one pass, ignoring ASCII case.

use std::array;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use aho_corasick::Anchored;
use aho_corasick::automaton::{Automaton, StateID};
use aho_corasick::dfa::DFA;
use aho_corasick::nfa::noncontiguous::NFA;

/// The DFA is several times as fast as the NFA. Its construction cost is amortized after about this many bytes.
const DFA_THRESHOLD_BYTES: usize = 128 << 10;

/// Each transition depends on the previous one, so this many segments of the text are interleaved to hide latency.
const LANE_COUNT: usize = 8;

/// In a shorter text, the overlap of the lanes costs more than the interleaving saves.
const MIN_INTERLEAVED_BYTES: usize = 256;

pub(super) struct LiteralMatcher {
    nfa: NFA,
    dfa: OnceLock<Option<DFA>>,
    searched_byte_count: AtomicUsize,
}

impl LiteralMatcher {
    /// Returns `None` if `literals` is empty or exceeds the capacity of an automaton.
    pub(super) fn new<'a>(literals: impl Iterator<Item = &'a [u8]>) -> Option<Self> {
        let nfa = NFA::builder().ascii_case_insensitive(true).prefilter(false).build(literals).ok()?;
        (nfa.patterns_len() > 0).then(|| Self { nfa, dfa: OnceLock::new(), searched_byte_count: AtomicUsize::new(0) })
    }

    /// Returns the literal's index and the offset of its last byte for each occurrence, unordered and with duplicates.
    pub(super) fn find_literals(&self, text: &[u8]) -> Vec<(usize, usize)> {
        let uses_nfa = self.dfa.get().is_none()
            && self.searched_byte_count.fetch_add(text.len(), Ordering::Relaxed) + text.len() < DFA_THRESHOLD_BYTES;
        let build_dfa = || DFA::builder().build_from_noncontiguous(&self.nfa).ok();
        match (!uses_nfa).then(|| self.dfa.get_or_init(build_dfa)) {
            Some(Some(dfa)) => run_automaton(dfa, text),
            _ => run_automaton(&self.nfa, text),
        }
    }
}

#[expect(clippy::expect_used, reason = "both automata are built for unanchored searches")]
fn run_automaton(automaton: &impl Automaton, text: &[u8]) -> Vec<(usize, usize)> {
    let start = automaton.start_state(Anchored::No).expect("an unanchored start");
    let mut hits = Vec::new();
    let mut advance_state = |state: &mut StateID, byte: u8, offset: usize| {
        *state = automaton.next_state(Anchored::No, *state, byte);
        if automaton.is_special(*state) {
            record_matches(automaton, *state, offset, &mut hits);
        }
    };
    if text.len() < MIN_INTERLEAVED_BYTES {
        let mut state = start;
        for (offset, &byte) in text.iter().enumerate() {
            advance_state(&mut state, byte, offset);
        }
        return hits;
    }
    let lane_length = text.len() / LANE_COUNT;
    let lanes: [&[u8]; LANE_COUNT] = array::from_fn(|lane| &text[lane * lane_length..][..lane_length]);
    let mut states = [start; LANE_COUNT];
    for lane_offset in 0..lane_length {
        for (lane, (state, bytes)) in states.iter_mut().zip(lanes).enumerate() {
            advance_state(state, bytes[lane_offset], lane * lane_length + lane_offset);
        }
    }
    // Each lane continues into the next to find literals that cross the boundary. The last lane continues to the end.
    for (lane, state) in states.iter_mut().enumerate() {
        let lane_end = (lane + 1) * lane_length;
        for (offset, &byte) in text.iter().enumerate().skip(lane_end).take(automaton.max_pattern_len() + LANE_COUNT) {
            advance_state(state, byte, offset);
        }
    }
    hits
}

#[cold]
fn record_matches(automaton: &impl Automaton, state: StateID, offset: usize, hits: &mut Vec<(usize, usize)>) {
    if automaton.is_match(state) {
        hits.extend(
            (0..automaton.match_len(state)).map(|index| (automaton.match_pattern(state, index).as_usize(), offset)),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn literal_is_found_at_every_offset_across_lanes() {
        let matcher = LiteralMatcher::new([&b"token"[..]].into_iter()).unwrap();
        let lengths = [45, MIN_INTERLEAVED_BYTES + 2];
        for (length, offset) in lengths.into_iter().flat_map(|length| (0..=length).map(move |offset| (length, offset)))
        {
            let text = format!("{}ToKen{}", ".".repeat(offset), ".".repeat(length - offset));
            let mut hits = matcher.find_literals(text.as_bytes());
            hits.dedup();
            assert_eq!(hits, [(0, offset + 4)]);
        }
    }
}
