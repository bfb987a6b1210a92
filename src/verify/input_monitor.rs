//! Detects inputs that change while a command runs, including those that are restored before it exits.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::write_counter::{ActivityByPath, WriteCounter};
use super::{CommandJob, Result, UntrackedOutputFiles};
use crate::config::conventions::CONVENTIONS;
use crate::repo::{FileEntry, FileKind, FileStamp, Snapshot};

pub(super) struct InputMonitor<'a> {
    job: &'a CommandJob<'a>,
    files: Vec<MonitoredFile>,
    head_stamps: Option<[Option<FileStamp>; 2]>,
    write_counter: Option<WriteCounter>,
}

struct MonitoredFile {
    entry: FileEntry,
    absolute_path: PathBuf,
    stamp: Option<FileStamp>,
}

impl<'a> InputMonitor<'a> {
    /// Starts to monitor the inputs in `snapshot` and in its submodules, except the untracked output in `output_files`.
    pub(super) fn start_monitoring(
        job: &'a CommandJob<'a>,
        snapshot: &Snapshot,
        output_files: &UntrackedOutputFiles,
    ) -> Result<Self> {
        let submodule_files = snapshot.list_submodule_files()?;
        let mut is_input = job.build_entry_filter(snapshot);
        let entries: Vec<&FileEntry> = snapshot
            .get_entries()
            .iter()
            .chain(&submodule_files)
            .filter(|entry| entry.on_disk && entry.kind != FileKind::Submodule)
            .filter(|entry| is_input(entry) && !output_files.contains_key(&entry.path))
            .collect();
        let read_stamp = |entry: &&FileEntry| {
            let absolute_path = snapshot.repo.get_root().join(entry.to_relative_path());
            MonitoredFile { entry: (*entry).clone(), stamp: FileStamp::from_path(&absolute_path), absolute_path }
        };
        let files: Vec<MonitoredFile> = entries.par_iter().map(read_stamp).collect();
        let parents: BTreeSet<&Path> = files.iter().filter_map(|file| file.absolute_path.parent()).collect();
        let ancestors = parents.into_iter().flat_map(Path::ancestors);
        let directories: BTreeSet<&Path> =
            ancestors.filter(|path| path.starts_with(snapshot.repo.get_root())).collect();
        let write_counter = WriteCounter::start_counting(directories.into_iter().map(Path::to_owned).collect());
        Ok(Self { job, files, head_stamps: snapshot.repo.read_head_stamps(), write_counter })
    }

    /// Returns the inputs whose content may have differed at some time since monitoring started, whatever it is now.
    pub(super) fn list_touched_inputs(&self) -> Vec<String> {
        let activity = self.write_counter.as_ref().and_then(WriteCounter::read_activity);
        let has_head_moved = self.job.change.get_repo().read_head_stamps() != self.head_stamps;
        let is_touched = |file: &&MonitoredFile| match &activity {
            Some(activity) => self.has_possibly_changed(file, activity, has_head_moved),
            None => FileStamp::from_path(&file.absolute_path) != file.stamp,
        };
        self.files.par_iter().filter(is_touched).map(|file| file.entry.path.clone()).collect()
    }

    /// False for a file that was written at most once: comparing its final content decides for that one.
    fn has_possibly_changed(&self, file: &MonitoredFile, activity: &ActivityByPath, has_head_moved: bool) -> bool {
        let get_activity = |path: &Path| activity.get(path).copied().unwrap_or_default();
        if get_activity(&file.absolute_path).write_count > 1 {
            return true;
        }
        // A build may delete its committed output first. A checkout or a stash removes files in the same way.
        let was_removed = file.absolute_path.ancestors().any(|path| get_activity(path).removal_count > 0);
        if was_removed {
            return has_head_moved || !file.entry.tracked || self.job.is_test(&file.entry.path);
        }
        // A write from another host to a shared file system produces no event.
        let get_modified = |stamp: Option<FileStamp>| stamp.map(|stamp| stamp.modification_time);
        !activity.contains_key(&file.absolute_path)
            && get_modified(FileStamp::from_path(&file.absolute_path)) != get_modified(file.stamp)
    }
}

/// Whether the untracked file at `path` can be a command's output. Source and test code cannot, unless it is in a
/// conventional output directory that has no tracked file.
pub(super) fn can_be_output(snapshot: &Snapshot, path: &str) -> bool {
    if !CONVENTIONS.is_source_file(path) {
        return true;
    }
    let is_output_directory = |directory: &Path| {
        CONVENTIONS.output_directories.iter().any(|name| directory.ends_with(name))
            && !snapshot.list_entries_under(&directory.to_string_lossy()).iter().any(|entry| entry.tracked)
    };
    Path::new(path).ancestors().skip(1).any(is_output_directory)
}

/// Returns the paths at which the two lists differ in presence, mode or content, in order.
pub(super) fn list_differing_paths(before: &[FileEntry], after: &[FileEntry]) -> Vec<String> {
    fn collect_keys(entries: &[FileEntry]) -> HashSet<(&str, &str, Option<&str>)> {
        entries.iter().map(|entry| (entry.path.as_str(), entry.kind.to_mode(), entry.blob.as_deref())).collect()
    }
    let before = collect_keys(before);
    let after = collect_keys(after);
    let paths: BTreeSet<&str> = before.symmetric_difference(&after).map(|(path, _, _)| *path).collect();
    paths.into_iter().map(str::to_owned).collect()
}
