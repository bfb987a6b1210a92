//! Pairs deleted files with added files. Git's rename detection does not cover an unstaged `mv`.

use std::cmp::Reverse;
use std::collections::HashMap;

use rayon::prelude::*;

use super::{FileChange, FileEntry, Repo, Result};
use crate::util::text::hash_ignoring_whitespace;

/// A line that occurs in more deleted files than this does not identify a rename source, and is ignored.
const MAX_CANDIDATE_COUNT: usize = 16;

/// Git's default similarity threshold: half of the larger file.
const MIN_SHARED_PERCENT: usize = 50;

pub(super) fn detect_renames(repo: &Repo, mut files: Vec<FileChange>) -> Result<Vec<FileChange>> {
    let deleted: Vec<usize> = (0..files.len()).filter(|&index| files[index].new.is_none()).collect();
    let added: Vec<usize> = (0..files.len()).filter(|&index| files[index].old.is_none()).collect();
    if deleted.is_empty() || added.is_empty() {
        return Ok(files);
    }
    repo.compute_content_ids(
        files.iter_mut().filter(|file| file.old.is_none()).filter_map(|file| file.new.as_mut()).collect(),
    )?;

    // Pair identical content first with the same file name, then with any name.
    for requires_same_name in [true, false] {
        let build_key = |entry: &FileEntry| {
            Some((entry.blob.clone()?, requires_same_name.then(|| get_file_name(entry).to_owned())))
        };
        let mut sources: HashMap<_, Vec<usize>> = HashMap::new();
        for &index in deleted.iter().rev() {
            if let Some(key) = files[index].old.as_ref().and_then(build_key) {
                sources.entry(key).or_default().push(index);
            }
        }
        for &index in &added {
            let unpaired = files[index].new.as_ref().filter(|_| files[index].old.is_none());
            if let Some(source_index) = unpaired.and_then(build_key).and_then(|key| sources.get_mut(&key)?.pop()) {
                files[index].old = files[source_index].old.take();
            }
        }
    }

    let sources: Vec<_> = deleted.iter().filter_map(|&index| Some((index, files[index].old.as_ref()?))).collect();
    let unpaired = added.iter().filter(|&&index| files[index].old.is_none());
    let targets: Vec<_> = unpaired.filter_map(|&index| Some((index, files[index].new.as_ref()?))).collect();
    if !sources.is_empty() && !targets.is_empty() {
        for (source_index, target_index) in find_similar_pairs(repo, &sources, &targets)? {
            if files[target_index].old.is_none() {
                files[target_index].old = files[source_index].old.take();
            }
        }
    }
    files.retain(|file| file.old.is_some() || file.new.is_some());
    Ok(files)
}

fn get_file_name(entry: &FileEntry) -> &str {
    entry.path.rsplit('/').next().unwrap_or_default()
}

fn hash_lines(repo: &Repo, entry: &FileEntry) -> Result<Vec<u64>> {
    let text = repo.read_text(entry)?.unwrap_or_default();
    let mut hashes: Vec<u64> =
        text.lines().filter(|line| !line.trim().is_empty()).map(|line| hash_ignoring_whitespace(&[line])).collect();
    hashes.sort_unstable();
    hashes.dedup();
    Ok(hashes)
}

/// Returns the source and target indexes of files that share most of their lines, most similar first.
fn find_similar_pairs(
    repo: &Repo,
    sources: &[(usize, &FileEntry)],
    targets: &[(usize, &FileEntry)],
) -> Result<Vec<(usize, usize)>> {
    let old_lines = sources.par_iter().map(|(_, entry)| hash_lines(repo, entry)).collect::<Result<Vec<_>>>()?;
    let mut sources_by_line: HashMap<u64, Vec<usize>> = HashMap::new();
    for (index, lines) in old_lines.iter().enumerate() {
        for &line in lines {
            sources_by_line.entry(line).or_default().push(index);
        }
    }
    let find_candidates = |&(target_index, entry): &(usize, &FileEntry)| -> Result<Vec<_>> {
        let lines = hash_lines(repo, entry)?;
        let mut match_counts: HashMap<usize, usize> = HashMap::new();
        for &index in lines
            .iter()
            .filter_map(|line| sources_by_line.get(line))
            .filter(|indexes| indexes.len() <= MAX_CANDIDATE_COUNT)
            .flatten()
        {
            *match_counts.entry(index).or_default() += 1;
        }
        let mut candidates: Vec<_> =
            match_counts.into_iter().map(|(index, match_count)| (Reverse(match_count), index)).collect();
        candidates.sort_unstable();
        let scored = candidates.into_iter().take(MAX_CANDIDATE_COUNT).filter_map(|(_, index)| {
            let source_lines = &old_lines[index];
            let (source_index, old_entry) = sources[index];
            let shared_count = lines.iter().filter(|line| source_lines.binary_search(line).is_ok()).count();
            let percent = shared_count * 100 / lines.len().max(source_lines.len());
            (percent >= MIN_SHARED_PERCENT).then_some((
                Reverse(percent),
                get_file_name(old_entry) != get_file_name(entry),
                source_index,
                target_index,
            ))
        });
        Ok(scored.collect())
    };
    let mut pairs = targets.par_iter().map(find_candidates).collect::<Result<Vec<_>>>()?.concat();
    pairs.sort_unstable();
    Ok(pairs.into_iter().map(|(_, _, source_index, target_index)| (source_index, target_index)).collect())
}
