//! Computes the working tree's change in two steps, because git lists tracked files much faster than untracked ones.

use std::thread::{self, JoinHandle};

use super::base;
use super::base_resolver::BaseResolver;
use super::change::{BaseEntries, collect_base_entries};
use super::file_change::is_modified;
use super::{
    Change, ChangeSelection, FileChange, FileEntry, HeadSource, Repo, Result, Snapshot, listing, run_concurrently,
};

pub struct PendingChange {
    change: Change,
    untracked_listing: Option<(JoinHandle<Result<Snapshot>>, BaseEntries)>,
}

impl PendingChange {
    pub(super) fn from_change(change: Change) -> Self {
        Self { change, untracked_listing: None }
    }

    pub(super) fn from_all_files(repo: &Repo) -> Result<Self> {
        let untracked = spawn_untracked_listing(repo, Vec::new());
        let change = Change::new(
            listing::list_tracked_files(repo, &[])?.snapshot,
            &HeadSource::WorkingTree,
            None,
            BaseEntries::new(),
        )?;
        Ok(Self { change, untracked_listing: Some((untracked, BaseEntries::new())) })
    }

    pub(super) fn from_working_tree(repo: &Repo, selection: &ChangeSelection) -> Result<Self> {
        let git = repo.get_git()?;
        let pathspecs: Vec<String> = selection.path_filter.iter().map(|path| format!(":(literal){path}")).collect();
        let untracked = spawn_untracked_listing(repo, pathspecs.clone());
        let diff_against_index = || -> Result<_> {
            let branch = base::get_current_branch(git)?;
            let head = base::read_head_commit(git)?;
            let resolver = BaseResolver { git, head, merge_heads: git.read_merge_heads() };
            let base = resolver.select_base(selection, branch.as_deref())?;
            let diff = base
                .commit
                .as_ref()
                .map(|commit| listing::run_raw_diff(git, &["diff-index", "--cached", commit], &pathspecs));
            Ok((branch, resolver.head, base, collect_base_entries(diff.transpose()?.unwrap_or_default())))
        };
        let (index_diff, tracked) =
            run_concurrently(diff_against_index, || listing::list_tracked_files(repo, &pathspecs));
        let tracked = tracked?;
        let (branch, head, base, mut base_entries) = index_diff?;
        add_unstaged_entries(&mut base_entries, &tracked.snapshot, tracked.unstaged)?;
        let change = Change::new(tracked.snapshot, &HeadSource::WorkingTree, Some(base), base_entries.clone())?;
        let change = Change { head_commit: head.map(|head| head.id), branch, ..change };
        Ok(Self { change, untracked_listing: Some((untracked, base_entries)) })
    }

    /// The change without its untracked files.
    pub fn get_tracked_change(&self) -> &Change {
        &self.change
    }

    pub fn is_listing_untracked(&self) -> bool {
        self.untracked_listing.as_ref().is_some_and(|(untracked, _)| !untracked.is_finished())
    }

    /// Returns the complete change, and whether it differs from [`Self::get_tracked_change`].
    pub fn wait_for_change(self) -> Result<(Change, bool)> {
        let Some((untracked, mut base_entries)) = self.untracked_listing else { return Ok((self.change, false)) };
        let untracked = untracked.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        if untracked.get_entries().is_empty() && untracked.unreadable_directories.is_empty() {
            return Ok((self.change, false));
        }
        add_unstaged_entries(
            &mut base_entries,
            &untracked,
            untracked.get_entries().iter().map(|entry| (entry.path.clone(), None)),
        )?;
        let Change { head, head_source: side, base, head_commit, branch, .. } = self.change;
        Ok((
            Change { head_commit, branch, ..Change::new(head.merge_snapshot(untracked), &side, base, base_entries)? },
            true,
        ))
    }
}

fn spawn_untracked_listing(repo: &Repo, pathspecs: Vec<String>) -> JoinHandle<Result<Snapshot>> {
    let repo = repo.clone();
    thread::spawn(move || listing::list_untracked_files(&repo, &pathspecs))
}

/// Extends `base_entries`, the diff of the base and the index, with the `unstaged` paths.
fn add_unstaged_entries(
    base_entries: &mut BaseEntries,
    disk_snapshot: &Snapshot,
    unstaged: impl IntoIterator<Item = (String, Option<FileEntry>)>,
) -> Result<()> {
    // A file with both staged and unstaged edits may be identical to the base again.
    let mut edited_twice = Vec::new();
    for (path, staged) in unstaged {
        match base_entries.get(&path) {
            Some(Some(_)) => edited_twice.extend(disk_snapshot.get(&path).cloned()),
            Some(None) => {}
            None => {
                base_entries.insert(path, staged);
            }
        }
    }
    disk_snapshot.repo.compute_content_ids(edited_twice.iter_mut().collect())?;
    for entry in edited_twice {
        let path = entry.path.clone();
        if !is_modified(&FileChange { old: base_entries.get(&path).cloned().flatten(), new: Some(entry) }) {
            base_entries.remove(&path);
        }
    }
    Ok(())
}
