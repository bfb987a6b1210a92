//! Submodules and nested repositories, whose files the parent repository does not list.

use std::collections::HashSet;
use std::fs;

use rayon::prelude::*;

use super::listing::{self, split_fields, split_records};
use super::snapshot::escape_file_name;
use super::{FileEntry, FileKind, Repo, Result, Snapshot};

const GITMODULES: &str = ".gitmodules";

/// The content id of a file that is deleted in a submodule's working tree.
const DELETED_ID: &[u8] = b"deleted";

impl Snapshot {
    /// Returns the files in checked-out submodules that differ from the submodule's `HEAD`, with their content ids.
    /// Paths are relative to the parent's root, and sorted.
    pub fn list_submodule_edits(&self) -> Result<&[FileEntry]> {
        if let Some(edits) = self.submodule_edits.get() {
            return Ok(edits);
        }
        let edits = self.collect_from_submodules(list_uncommitted_files)?;
        Ok(self.submodule_edits.get_or_init(|| edits))
    }

    /// Returns every file in checked-out submodules that git tracks or would add.
    pub fn list_submodule_files(&self) -> Result<Vec<FileEntry>> {
        self.collect_from_submodules(|submodule| {
            let snapshot = submodule.load_working_tree()?;
            Ok([snapshot.get_entries(), &snapshot.list_submodule_files()?].concat())
        })
    }

    /// Returns the paths that `.gitmodules` declares. A file that git cannot parse declares none.
    pub fn read_declared_submodules(&self) -> Result<HashSet<String>> {
        let Some(text) = self.read_text(GITMODULES)? else { return Ok(HashSet::new()) };
        let args = ["config", "-z", "--no-includes", "--file", "-", "--get-regexp", r"^submodule\..*\.path$"];
        let output = self.repo.get_git()?.spawn_with_stdin(&args, text.as_bytes())?;
        let values = split_records(&output.stdout).filter_map(|record| record.splitn(2, |&byte| byte == b'\n').nth(1));
        Ok(values.map(|path| escape_file_name(path).trim_end_matches('/').to_owned()).collect())
    }

    fn collect_from_submodules(
        &self,
        list_files: impl Fn(&Repo) -> Result<Vec<FileEntry>> + Sync,
    ) -> Result<Vec<FileEntry>> {
        let is_checked_out = |entry: &&FileEntry| {
            entry.kind == FileKind::Submodule
                && entry.on_disk
                && self.repo.get_disk_path(entry).join(".git").exists()
                && !self.repo.is_linked_worktree(entry)
        };
        let submodules: Vec<&FileEntry> = self.get_entries().iter().filter(is_checked_out).collect();
        if submodules.is_empty() {
            return Ok(Vec::new());
        }
        let list_with_prefix = |submodule: &&FileEntry| -> Result<Vec<FileEntry>> {
            let Some(repo) = self.repo.open_submodule(submodule)? else { return Ok(Vec::new()) };
            Ok(list_files(&repo)?.into_iter().map(|file| file.with_parent(submodule)).collect())
        };
        let mut files = submodules.par_iter().map(list_with_prefix).collect::<Result<Vec<_>>>()?.concat();
        files.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(files)
    }
}

impl Repo {
    /// Whether `entry` is an untracked directory that `git worktree add` created. It contains a separate change.
    pub fn is_linked_worktree(&self, entry: &FileEntry) -> bool {
        let read_git_file = || fs::read_to_string(self.get_disk_path(entry).join(".git"));
        !entry.tracked && read_git_file().is_ok_and(|text| text.trim_end().rsplit('/').nth(1) == Some("worktrees"))
    }

    /// Returns `None` if the directory's `.git` is not a repository.
    fn open_submodule(&self, entry: &FileEntry) -> Result<Option<Self>> {
        let directory = self.get_disk_path(entry);
        let repo = if self.get_git()?.ignores_local_filters {
            Self::discover_without_filters(Some(&directory))?
        } else {
            Self::discover_repository(Some(&directory))?
        };
        Ok(Some(repo).filter(|repo| repo.get_root() == directory))
    }
}

/// Lists the staged, unstaged and untracked files of `repo` and of its own submodules.
fn list_uncommitted_files(repo: &Repo) -> Result<Vec<FileEntry>> {
    let args = ["status", "--porcelain=v1", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty"];
    let output = repo.get_git()?.run_command(&args)?.stdout;
    let mut files = Vec::new();
    for record in split_records(&output) {
        // The two status letters may be spaces, so the record cannot be split on them.
        let ([_], name) = split_fields(record.get(2..).unwrap_or_default());
        let name = name.strip_suffix(b"/").unwrap_or(name);
        if record.starts_with(b"??") {
            files.extend(listing::stat_entry(repo, FileEntry::new_untracked(name, FileKind::File)));
        } else {
            let edited = listing::stat_entry(repo, FileEntry::new(name, FileKind::File, None, true));
            files.push(edited.unwrap_or_else(|| FileEntry::new(name, FileKind::File, Some(DELETED_ID), false)));
        }
    }
    repo.compute_content_ids(files.iter_mut().collect())?;
    if repo.get_root().join(GITMODULES).is_file() {
        files.extend_from_slice(listing::list_tracked_files(repo, &[])?.snapshot.list_submodule_edits()?);
    }
    Ok(files)
}
