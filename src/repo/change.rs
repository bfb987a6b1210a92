//! The difference between the base and the head.

use std::collections::{BTreeMap, HashSet};
use std::sync::OnceLock;

use super::file_change::is_modified;
use super::listing::RawChange;
use super::{Base, BaseRequest, FileChange, FileEntry, FileKind, Repo, Result, SessionStart, Snapshot, renames};

/// Selects the head to check and the base to compare it with.
#[derive(Clone, Debug, Default)]
pub struct ChangeSelection {
    pub head_source: HeadSource,
    pub base: Option<String>,
    pub ci_base: Option<BaseRequest>,
    pub session_start: Option<SessionStart>,
    /// If not empty, only these files and directories of the working tree are examined for changes.
    pub path_filter: Vec<String>,
    /// Use no base, so that every file counts as added.
    pub all_files: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum HeadSource {
    #[default]
    WorkingTree,
    Index,
    Commit(String),
}

pub struct Change {
    pub head: Snapshot,
    pub head_source: HeadSource,
    /// The checked commit, or HEAD if the working tree is checked.
    pub head_commit: Option<String>,
    pub branch: Option<String>,
    /// `None` if all files are checked without a base.
    pub base: Option<Base>,
    pub files: Vec<FileChange>,
    /// The same head compared with each additional parent of a staged merge.
    pub other_parents: Vec<Change>,
    pub(super) base_snapshot: OnceLock<Snapshot>,
}

/// The base's entry for each path that may have changed, or `None` if the base lacks the path.
pub(super) type BaseEntries = BTreeMap<String, Option<FileEntry>>;

impl Change {
    /// Returns the base's files. They are derived from the change, which avoids listing the base tree.
    pub fn get_base_snapshot(&self) -> &Snapshot {
        self.base_snapshot.get_or_init(|| {
            let changed_paths: HashSet<&str> =
                self.files.iter().filter(|file| file.new.is_some()).map(FileChange::get_path).collect();
            let unchanged_entries =
                self.head.get_entries().iter().filter(|entry| !changed_paths.contains(entry.path.as_str()));
            let old_entries = self.files.iter().filter_map(|file| file.old.as_ref());
            Snapshot::new(&self.head.repo, unchanged_entries.chain(old_entries).cloned().collect())
        })
    }

    pub fn list_paths(&self) -> Vec<String> {
        self.files.iter().flat_map(FileChange::list_paths).map(str::to_owned).collect()
    }

    /// Adds `paths` to the change as if they were edited. The new entries are marked as symlinks, so that no check
    /// reads their content.
    #[must_use]
    pub fn with_edits_to(mut self, paths: &[String]) -> Self {
        let changed_paths = self.list_paths();
        let build_edit = |path: &String| FileChange {
            old: self.head.get(path).cloned(),
            new: Some(FileEntry::new_untracked(path.as_bytes(), FileKind::Symlink)),
        };
        let edits: Vec<FileChange> =
            paths.iter().filter(|path| !changed_paths.contains(path)).map(build_edit).collect();
        self.files.extend(edits);
        self
    }

    pub fn get_repo(&self) -> &Repo {
        &self.head.repo
    }

    pub(super) fn new(
        head: Snapshot,
        side: &HeadSource,
        base: Option<Base>,
        base_entries: BaseEntries,
    ) -> Result<Self> {
        let files = if base.as_ref().is_some_and(|base| base.commit.is_some()) {
            let build_file_change = |(path, old): (String, _)| FileChange { old, new: head.get(&path).cloned() };
            renames::detect_renames(
                &head.repo,
                base_entries.into_iter().map(build_file_change).filter(is_modified).collect(),
            )?
        } else {
            head.get_entries().iter().map(|entry| FileChange { old: None, new: Some(entry.clone()) }).collect()
        };
        let side = side.clone();
        let base_snapshot = OnceLock::new();
        Ok(Self {
            head,
            head_source: side,
            head_commit: None,
            branch: None,
            base,
            files,
            other_parents: Vec::new(),
            base_snapshot,
        })
    }
}

pub(super) fn collect_base_entries(diff: Vec<RawChange>) -> BaseEntries {
    diff.into_iter().map(|mut change| (change.path, change.old.pop())).collect()
}
