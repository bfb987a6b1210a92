//! Distinguishes occurrences that a change introduces from those that already exist in its base.

use std::collections::HashMap;

use rayon::prelude::*;

use super::SourceCache;
use crate::repo::{Change, Result};
use crate::syntax::SourceFile;

const SIMILAR_KEY_COUNT: usize = 3;

/// The hashes that match an occurrence in the head to one in the base. A base occurrence is matched at most once.
#[derive(Clone, Copy)]
pub struct MatchKeys {
    pub exact: u64,
    /// A hash of the adjacent lines. It determines which of two equal occurrences is the pre-existing one.
    pub context: u64,
    /// Fallback keys within the same file for when `exact` has changed, as for a function whose body was edited.
    pub similar: [Option<u64>; SIMILAR_KEY_COUNT],
    /// The key for matching an occurrence in another file of the change.
    pub cross_file: Option<u64>,
}

pub struct Occurrence<T> {
    pub item: T,
    pub keys: MatchKeys,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BaseMatch {
    New,
    /// The base has a similar occurrence in the same file.
    Edited,
    /// The base has the same occurrence with a different context.
    Moved,
    Unchanged,
}

/// Occurrences grouped by the index of their file in `Change::files`.
pub type OccurrencesByFile<T> = Vec<(usize, Vec<Occurrence<T>>)>;

/// Classifies each of `occurrences`. `find_base_keys` scans the base version of a file, and is called only for files
/// that can affect the result.
pub fn match_against_base<T: Send>(
    change: &Change,
    sources: &SourceCache,
    mut occurrences: OccurrencesByFile<T>,
    find_base_keys: impl Fn(&SourceFile) -> Vec<MatchKeys> + Sync,
) -> Result<Vec<(T, BaseMatch)>> {
    let load_base_keys = |file_index: usize| -> Result<Vec<MatchKeys>> {
        let source = sources.get_base_source(&change.files[file_index])?;
        Ok(source.map(|source| find_base_keys(&source)).unwrap_or_default())
    };
    occurrences.retain(|(_, file_occurrences)| !file_occurrences.is_empty());
    let mut has_occurrences = vec![false; change.files.len()];
    for (file_index, _) in &occurrences {
        has_occurrences[*file_index] = true;
    }
    let (classified_by_file, unmatched_keys): (Vec<_>, Vec<_>) = occurrences
        .into_par_iter()
        .map(|(file_index, file_occurrences)| Ok(match_within_file(file_occurrences, load_base_keys(file_index)?)))
        .collect::<Result<_>>()?;
    let mut classified: Vec<_> = classified_by_file.into_iter().flatten().collect();

    if classified.iter().any(|(occurrence, status)| *status == BaseMatch::New && occurrence.keys.cross_file.is_some()) {
        let other_files = (0..change.files.len()).into_par_iter().filter(|&file_index| !has_occurrences[file_index]);
        let mut base_keys = [unmatched_keys, other_files.map(load_base_keys).collect::<Result<_>>()?].concat().concat();
        match_by_key(&mut classified, &mut base_keys, BaseMatch::Moved, |keys| Some((keys.cross_file?, keys.context)));
        match_by_key(&mut classified, &mut base_keys, BaseMatch::Moved, |keys| Some((keys.cross_file?, 0)));
    }
    Ok(classified.into_iter().map(|(occurrence, status)| (occurrence.item, status)).collect())
}

/// Classifies the `occurrences` of one file, and returns them with the `base_keys` that remain unmatched.
fn match_within_file<T>(
    occurrences: Vec<Occurrence<T>>,
    mut base_keys: Vec<MatchKeys>,
) -> (Vec<(Occurrence<T>, BaseMatch)>, Vec<MatchKeys>) {
    let mut classified: Vec<_> = occurrences.into_iter().map(|occurrence| (occurrence, BaseMatch::New)).collect();
    match_by_key(&mut classified, &mut base_keys, BaseMatch::Unchanged, |keys| Some((keys.exact, keys.context)));
    match_by_key(&mut classified, &mut base_keys, BaseMatch::Moved, |keys| Some((keys.exact, 0)));
    for index in 0..SIMILAR_KEY_COUNT {
        match_by_key(&mut classified, &mut base_keys, BaseMatch::Edited, |keys| Some((keys.similar[index]?, 0)));
    }
    (classified, base_keys)
}

/// Assigns `status` to each new occurrence whose key equals that of an entry in `base_keys`, and removes that entry.
fn match_by_key<T>(
    classified: &mut [(Occurrence<T>, BaseMatch)],
    base_keys: &mut Vec<MatchKeys>,
    status: BaseMatch,
    get_key: impl Fn(&MatchKeys) -> Option<(u64, u64)>,
) {
    if base_keys.is_empty() {
        return;
    }
    let mut unmatched_indices: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, (occurrence, current_status)) in classified.iter().enumerate().rev() {
        if *current_status == BaseMatch::New
            && let Some(key) = get_key(&occurrence.keys)
        {
            unmatched_indices.entry(key).or_default().push(index);
        }
    }
    let mut retained_count = 0;
    for base_index in 0..base_keys.len() {
        let keys = base_keys[base_index];
        if let Some(key) = get_key(&keys)
            && let Some(index) = unmatched_indices.get_mut(&key).and_then(Vec::pop)
        {
            classified[index].1 = status;
        } else {
            base_keys[retained_count] = keys;
            retained_count += 1;
        }
    }
    base_keys.truncate(retained_count);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_keys(exact: u64, context: u64, similar: Option<u64>) -> MatchKeys {
        MatchKeys { exact, context, similar: [None, similar, None], cross_file: None }
    }

    /// Returns the status of each of `head_keys`, and the `exact` hash of each unmatched base key.
    fn classify_keys(head_keys: &[MatchKeys], base_keys: &[MatchKeys]) -> (Vec<BaseMatch>, Vec<u64>) {
        let occurrences = head_keys.iter().map(|&keys| Occurrence { item: (), keys }).collect();
        let (classified, unmatched_keys) = match_within_file(occurrences, base_keys.to_vec());
        (classified.iter().map(|(_, status)| *status).collect(), unmatched_keys.iter().map(|keys| keys.exact).collect())
    }

    #[test]
    fn context_identifies_which_duplicate_is_new() {
        let (statuses, _) =
            classify_keys(&[build_keys(1, 10, None), build_keys(1, 20, None)], &[build_keys(1, 20, None)]);
        assert_eq!(statuses, [BaseMatch::New, BaseMatch::Unchanged]);
    }

    #[test]
    fn moved_and_edited_occurrences_consume_their_base_keys() {
        let head_keys = [build_keys(1, 10, None), build_keys(2, 10, Some(7))];
        let base_keys = [build_keys(1, 11, None), build_keys(4, 10, None), build_keys(3, 10, Some(7))];
        assert_eq!(classify_keys(&head_keys, &base_keys), (vec![BaseMatch::Moved, BaseMatch::Edited], vec![4]));
    }
}
