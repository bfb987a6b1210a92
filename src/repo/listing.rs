//! Lists the files of a commit, the index or the working tree.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, Metadata};
use std::sync::atomic::Ordering;

use super::git::Git;
use super::snapshot::escape_file_name;
use super::{FileEntry, FileKind, Repo, Result, Snapshot, run_concurrently};

pub(super) struct TrackedFiles {
    pub snapshot: Snapshot,
    /// The paths that may differ from the index, each with its index entry.
    pub unstaged: Vec<(String, Option<FileEntry>)>,
}

pub(super) fn split_records(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut start = 0;
    memchr::memchr_iter(0, output).map(move |end| &output[std::mem::replace(&mut start, end + 1)..end])
}

/// Splits `record` into `N` fields and the remainder, which is a path and may contain separators.
pub(super) fn split_fields<const N: usize>(record: &[u8]) -> ([&[u8]; N], &[u8]) {
    let mut rest = record;
    let fields = std::array::from_fn(|_| {
        let end = memchr::memchr2(b' ', b'\t', rest).unwrap_or(rest.len());
        let word = &rest[..end];
        rest = rest.get(end + 1..).unwrap_or_default();
        word
    });
    (fields, rest)
}

/// Appends `--` and `pathspecs` to `args`. Empty `pathspecs` select all paths.
fn append_pathspecs<'a>(args: &[&'a str], pathspecs: &'a [String]) -> Vec<&'a str> {
    args.iter().copied().chain(["--"]).chain(pathspecs.iter().map(String::as_str)).collect()
}

fn parse_stored_entry(name: &[u8], mode: &[u8], id: &[u8]) -> Option<FileEntry> {
    Some(FileEntry::new(name, FileKind::from_mode(mode)?, Some(id), false))
}

pub(super) fn list_commit_files(repo: &Repo, id: &str) -> Result<Snapshot> {
    let output = repo.get_git()?.run_command(&["ls-tree", "-r", "-z", id])?.stdout;
    let entries =
        split_records(&output).map(split_fields).filter_map(|([mode, _, id], name)| parse_stored_entry(name, mode, id));
    Ok(Snapshot::new(repo, entries.collect()))
}

pub(super) fn list_index_files(repo: &Repo) -> Result<Snapshot> {
    let output = repo.get_git()?.run_command(&["ls-files", "-z", "--stage"])?.stdout;
    let entries =
        split_records(&output).map(split_fields).filter_map(|([mode, id, _], name)| parse_stored_entry(name, mode, id));
    Ok(Snapshot::new(repo, entries.collect()))
}

/// Lists the tracked files and the untracked files that are not ignored, in their state on disk.
pub(super) fn list_working_tree_files(repo: &Repo) -> Result<Snapshot> {
    if repo.git.is_none() {
        return list_directory_files(repo);
    }
    let (untracked, tracked) = run_concurrently(|| list_untracked_files(repo, &[]), || list_tracked_files(repo, &[]));
    Ok(tracked?.snapshot.merge_snapshot(untracked?))
}

/// Lists the untracked files that are not ignored. This directory traversal is the slowest step of a check.
pub(super) fn list_untracked_files(repo: &Repo, pathspecs: &[String]) -> Result<Snapshot> {
    let output = repo
        .get_git()?
        .run_command(&append_pathspecs(&["ls-files", "-z", "--others", "--exclude-standard"], pathspecs))?;
    // Git lists a nested repository as a directory.
    let stat_name = |name: &[u8]| {
        stat_entry(repo, FileEntry::new_untracked(name.strip_suffix(b"/").unwrap_or(name), FileKind::File))
    };
    let mut snapshot = Snapshot::new(repo, split_records(&output.stdout).filter_map(stat_name).collect());
    let warnings = String::from_utf8_lossy(&output.stderr);
    let denied_directories =
        warnings.lines().filter_map(|line| line.strip_prefix("warning: could not open directory '"));
    let denied_directories: BTreeSet<_> =
        denied_directories.filter_map(|rest| rest.rsplit_once("/': ")).map(|(directory, _)| directory).collect();
    // Git also warns about a directory that another process deleted during the listing.
    let still_exists = |directory: &&str| !matches!(repo.get_root().join(directory).try_exists(), Ok(false));
    snapshot.unreadable_directories = denied_directories.into_iter().filter(still_exists).map(str::to_owned).collect();
    Ok(snapshot)
}

/// Lists the tracked files in their state on disk. Files outside `pathspecs` are assumed to match the index.
pub(super) fn list_tracked_files(repo: &Repo, pathspecs: &[String]) -> Result<TrackedFiles> {
    let git = repo.get_git()?;
    let (edited, output) = run_concurrently(
        || list_edited_files(git, pathspecs),
        || git.run_command(&["ls-files", "-z", "-v", "--stage"]),
    );
    let edited = edited?;
    let output = output?;

    let mut entries = Vec::new();
    let mut unstaged = Vec::new();
    let mut unchecked_entries = Vec::new();
    for record in split_records(&output.stdout) {
        let ([tag, mode, id, _], name) = split_fields(record);
        let Some(staged) = parse_stored_entry(name, mode, id) else { continue };
        if let Some(kind) = edited.get(&staged.path) {
            if let Some(kind) = *kind {
                entries.push(FileEntry::new(name, kind, None, true));
            }
            unstaged.push((staged.path.clone(), Some(staged)));
        } else if tag == b"H" || staged.kind == FileKind::Submodule {
            entries.push(FileEntry { on_disk: true, ..staged });
        } else {
            // `git status` skips files marked assume-unchanged or skip-worktree, so they are hashed here.
            match stat_entry(repo, FileEntry::new(name, staged.kind, None, true)) {
                None if tag.eq_ignore_ascii_case(b"S") => entries.push(staged),
                on_disk => {
                    if let Some(entry) = on_disk {
                        unchecked_entries.push(entry);
                    }
                    unstaged.push((staged.path.clone(), Some(staged)));
                }
            }
        }
    }
    repo.compute_content_ids(unchecked_entries.iter_mut().collect())?;
    entries.append(&mut unchecked_entries);
    for entry in entries.iter().filter(|entry| entry.path.ends_with(".gitattributes")) {
        let text = repo.read_text(entry)?.unwrap_or_default();
        if text.split_whitespace().any(|word| word == "ident" || word.starts_with("working-tree-encoding")) {
            git.has_checkout_conversion.store(true, Ordering::Relaxed);
        }
    }
    Ok(TrackedFiles { snapshot: Snapshot::new(repo, entries), unstaged })
}

/// Maps each tracked path that differs from the index to its kind on disk, or to `None` if it is deleted.
///
/// `git status` applies filters before it compares, so line-ending conversion and LFS cause no false changes.
fn list_edited_files(git: &Git, pathspecs: &[String]) -> Result<HashMap<String, Option<FileKind>>> {
    let args = ["status", "--porcelain=v2", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty"];
    let output = git.run_command(&append_pathspecs(&args, pathspecs))?.stdout;
    let edited = split_records(&output).filter_map(|record| match record.first()? {
        b'1' => {
            let ([_, state, _, _, _, mode, _, _], name) = split_fields(record);
            (!state.ends_with(b".")).then(|| (escape_file_name(name), FileKind::from_mode(mode)))
        }
        b'u' => {
            let ([_, _, _, _, _, _, mode, _, _, _], name) = split_fields(record);
            Some((escape_file_name(name), FileKind::from_mode(mode)))
        }
        _ => None,
    });
    Ok(edited.collect())
}

/// Returns `entry` with its kind on disk, or `None` if the path does not exist.
pub(super) fn stat_entry(repo: &Repo, mut entry: FileEntry) -> Option<FileEntry> {
    match fs::symlink_metadata(repo.get_disk_path(&entry)) {
        Ok(metadata) if !entry.tracked && is_special_file(&metadata) => return None,
        Ok(metadata) => entry.kind = get_file_kind(&metadata),
        Err(error) if error.kind() == std::io::ErrorKind::PermissionDenied => {}
        Err(_) => return None,
    }
    Some(entry)
}

/// Whether this is a device, FIFO or socket, which git cannot add.
///
/// Git still lists one that is bind-mounted over a regular file, as sandboxes do with /dev/null.
fn is_special_file(metadata: &Metadata) -> bool {
    !metadata.is_file() && !metadata.is_dir() && !metadata.is_symlink()
}

fn get_file_kind(metadata: &Metadata) -> FileKind {
    #[cfg(unix)]
    let executable = std::os::unix::fs::MetadataExt::mode(metadata) & 0o100 != 0;
    #[cfg(not(unix))]
    let executable = false;
    match metadata.file_type() {
        kind if kind.is_symlink() => FileKind::Symlink,
        kind if kind.is_dir() => FileKind::Submodule,
        _ if executable => FileKind::Executable,
        _ => FileKind::File,
    }
}

/// Lists the files of a project outside git, except those that `.gitignore` excludes.
fn list_directory_files(repo: &Repo) -> Result<Snapshot> {
    let mut walk = ignore::WalkBuilder::new(repo.get_root());
    walk.standard_filters(false)
        .git_ignore(true)
        .require_git(false)
        .filter_entry(|directory_entry| directory_entry.file_name() != ".git");
    let mut entries = Vec::new();
    for directory_entry in walk.build() {
        let directory_entry = directory_entry?;
        let Some(kind) = directory_entry.file_type().filter(|kind| kind.is_file() || kind.is_symlink()) else {
            continue;
        };
        if directory_entry.metadata().is_ok_and(|metadata| is_special_file(&metadata)) {
            continue;
        }
        let parts = directory_entry.path().strip_prefix(repo.get_root()).unwrap_or(directory_entry.path()).iter();
        let name = parts.map(|part| part.as_encoded_bytes()).collect::<Vec<_>>().join(&b'/');
        entries.push(FileEntry::new_untracked(&name, if kind.is_file() { FileKind::File } else { FileKind::Symlink }));
    }
    Ok(Snapshot::new(repo, entries))
}

/// One record of git's raw diff format: the path's entry in each parent, and its new entry.
pub(super) struct RawChange {
    pub path: String,
    pub old: Vec<FileEntry>,
    pub new: Option<FileEntry>,
}

/// Parses the output of `diff-tree --stdin` into commit ids and their changes.
pub(super) fn parse_commit_diffs(output: &[u8]) -> Vec<(String, Vec<RawChange>)> {
    let mut commits: Vec<(String, Vec<RawChange>)> = Vec::new();
    let mut records = split_records(output);
    while let Some(record) = records.next() {
        match commits.last_mut().filter(|_| record.starts_with(b":")) {
            Some((_, changes)) => changes.push(parse_raw_change(record, records.next().unwrap_or_default())),
            None => commits.push((escape_file_name(record), Vec::new())),
        }
    }
    commits
}

/// Parses a `:mode mode id id status` header, which starts with one colon per parent, for the path `name`.
fn parse_raw_change(header: &[u8], name: &[u8]) -> RawChange {
    let parent_count = header.iter().take_while(|&&byte| byte == b':').count();
    let fields: Vec<&[u8]> = header[parent_count..].split(|&byte| byte == b' ').collect();
    let parse_entry =
        |index: usize| parse_stored_entry(name, fields.get(index)?, fields.get(index + parent_count + 1)?);
    RawChange {
        path: escape_file_name(name),
        old: (0..parent_count).filter_map(parse_entry).collect(),
        new: parse_entry(parent_count),
    }
}

pub(super) fn run_raw_diff(git: &Git, command: &[&str], pathspecs: &[String]) -> Result<Vec<RawChange>> {
    let output =
        git.run_command(&append_pathspecs(&[&command[..1], RAW_DIFF_ARGS, &command[1..]].concat(), pathspecs))?.stdout;
    let mut records = split_records(&output);
    Ok(std::iter::from_fn(|| Some(parse_raw_change(records.next()?, records.next()?))).collect())
}

pub(super) const RAW_DIFF_ARGS: &[&str] =
    &["-r", "-z", "--raw", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_field_keeps_its_separators() {
        let ([mode, id], path) = split_fields(b"100644 a1\tmy file\t.txt");
        assert_eq!([mode, id, path], [&b"100644"[..], b"a1", b"my file\t.txt"]);
    }

    #[test]
    fn raw_diffs_are_grouped_by_commit() {
        let output = b"c1\0:000000 100644 00 a1 A\0:added\0c2\0::100644 100644 100755 a1 a2 a3 MM\0merged\0c3\0";
        let commits = parse_commit_diffs(output);
        assert_eq!(commits.iter().map(|(_, changes)| changes.len()).collect::<Vec<_>>(), [1, 1, 0]);
        let addition = &commits[0].1[0];
        assert_eq!(addition.path, ":added");
        assert!(addition.old.is_empty());
        let merge = &commits[1].1[0];
        assert_eq!(merge.old.iter().map(|entry| entry.blob.as_deref()).collect::<Vec<_>>(), [Some("a1"), Some("a2")]);
        assert_eq!(merge.new.as_ref().unwrap().kind, FileKind::Executable);
    }
}
