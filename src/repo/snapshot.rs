//! The file list of a commit, the index or the working tree.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::PathBuf;

use super::os_path::to_os_path;
use super::{Repo, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    File,
    Executable,
    Symlink,
    Submodule,
}

impl FileKind {
    pub fn to_mode(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Symlink => "120000",
            Self::Submodule => "160000",
        }
    }

    /// Returns `None` for `000000`, git's mode for an absent file.
    pub(super) fn from_mode(mode: &[u8]) -> Option<Self> {
        match mode {
            b"000000" => None,
            b"100755" => Some(Self::Executable),
            b"120000" => Some(Self::Symlink),
            b"160000" => Some(Self::Submodule),
            _ => Some(Self::File),
        }
    }
}

#[derive(Clone, Debug)]
pub struct FileEntry {
    /// Relative to the root, with `/` separators. A byte that is not UTF-8 is escaped as `\xNN`.
    pub path: String,
    pub kind: FileKind,
    /// The git object id of the content, if it is known without reading the file.
    pub blob: Option<String>,
    /// False for an untracked file, and for every file outside git.
    pub tracked: bool,
    /// False for an entry of a commit or the index, and for a file outside a sparse checkout.
    pub on_disk: bool,
    /// Whether the object database contains `blob`. False for an id that was only computed.
    pub(super) is_stored: bool,
    /// The original bytes of the name, if `path` contains an escape.
    pub(super) raw_path: Option<Box<[u8]>>,
}

impl FileEntry {
    pub(super) fn new(name: &[u8], kind: FileKind, blob: Option<&[u8]>, on_disk: bool) -> Self {
        let path = escape_file_name(name);
        let raw_path = (path.len() != name.len()).then(|| name.into());
        Self {
            path,
            kind,
            blob: blob.map(escape_file_name),
            is_stored: blob.is_some(),
            tracked: true,
            on_disk,
            raw_path,
        }
    }

    pub(super) fn new_untracked(name: &[u8], kind: FileKind) -> Self {
        Self { tracked: false, ..Self::new(name, kind, None, true) }
    }

    /// Converts an entry of the submodule at `parent` to an entry of the parent repository.
    pub(super) fn with_parent(self, parent: &Self) -> Self {
        let name = [parent.get_name_bytes(), self.get_name_bytes()].join(&b'/');
        Self { blob: self.blob, tracked: self.tracked, ..Self::new(&name, self.kind, None, self.on_disk) }
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, FileKind::File | FileKind::Executable)
    }

    pub fn to_relative_path(&self) -> PathBuf {
        to_os_path(self.get_name_bytes())
    }

    pub(super) fn get_name_bytes(&self) -> &[u8] {
        self.raw_path.as_deref().unwrap_or(self.path.as_bytes())
    }
}

/// Converts a file name to a string, with each byte that is not UTF-8 escaped as `\xNN`.
///
/// A backslash that would read as the start of such an escape is itself escaped, so distinct names stay distinct.
pub(super) fn escape_file_name(name: &[u8]) -> String {
    if let Ok(path) = str::from_utf8(name)
        && !name.contains(&b'\\')
    {
        return path.to_owned();
    }
    let mut path = String::new();
    for chunk in name.utf8_chunks() {
        for (index, character) in chunk.valid().char_indices() {
            if starts_with_escape(&chunk.valid().as_bytes()[index..]) {
                path.push_str("\\x5C");
            } else {
                path.push(character);
            }
        }
        for byte in chunk.invalid() {
            let _ = write!(path, "\\x{byte:02X}");
        }
    }
    path
}

fn starts_with_escape(text: &[u8]) -> bool {
    matches!(text, [b'\\', b'x', b'8' | b'9' | b'A'..=b'F', b'0'..=b'9' | b'A'..=b'F', ..] | [b'\\', b'x', b'5', b'C', ..])
}

/// Every file of a commit, the index or the working tree, in path order.
#[derive(Clone)]
pub struct Snapshot {
    pub repo: Repo,
    entries: std::sync::Arc<Vec<FileEntry>>,
    /// The directories that git had no permission to list.
    pub unreadable_directories: Vec<String>,
    pub(super) submodule_edits: std::sync::OnceLock<Vec<FileEntry>>,
}

impl Snapshot {
    pub(super) fn new(repo: &Repo, mut entries: Vec<FileEntry>) -> Self {
        // Git's listings arrive as a few sorted runs, which the stable sort merges in linear time.
        entries.sort_by(|left, right| left.path.cmp(&right.path));
        entries.dedup_by(|left, right| left.path == right.path);
        Self {
            repo: repo.clone(),
            entries: entries.into(),
            unreadable_directories: Vec::new(),
            submodule_edits: Default::default(),
        }
    }

    pub(super) fn merge_snapshot(self, other: Self) -> Self {
        let mut entries = std::sync::Arc::unwrap_or_clone(self.entries);
        entries.extend_from_slice(&other.entries);
        Self { unreadable_directories: other.unreadable_directories, ..Self::new(&self.repo, entries) }
    }

    pub fn get_entries(&self) -> &[FileEntry] {
        &self.entries
    }

    /// Returns the entries that satisfy `is_selected`, each with its content id.
    pub fn list_with_content_ids(
        &self,
        mut is_selected: impl FnMut(&FileEntry) -> bool,
    ) -> Result<Vec<Cow<'_, FileEntry>>> {
        let mut entries: Vec<_> = self.entries.iter().filter(|entry| is_selected(entry)).map(Cow::Borrowed).collect();
        self.repo
            .compute_content_ids(entries.iter_mut().filter(|entry| entry.blob.is_none()).map(Cow::to_mut).collect())?;
        Ok(entries)
    }

    pub fn get(&self, path: &str) -> Option<&FileEntry> {
        self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok().map(|index| &self.entries[index])
    }

    /// Returns the entries at any depth under `directory`.
    pub fn list_entries_under(&self, directory: &str) -> &[FileEntry] {
        let prefix = format!("{directory}/");
        let following_entries = &self.entries[self.entries.partition_point(|entry| entry.path < prefix)..];
        &following_entries[..following_entries.partition_point(|entry| entry.path.starts_with(&prefix))]
    }

    pub fn read_text(&self, path: &str) -> Result<Option<String>> {
        self.get(path).map_or(Ok(None), |entry| self.repo.read_text(entry))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::escape_file_name;

    #[test]
    fn distinct_names_have_distinct_paths() {
        let pieces: [&[u8]; 7] = [b"\\", b"x", b"5C", b"E9", b"\xe9", b"\\xE9", b"\\x5C"];
        let mut names = vec![Vec::new()];
        for _ in 0..4 {
            let longer = names.iter().flat_map(|name| pieces.map(|piece| [name.as_slice(), piece].concat()));
            names.extend(longer.collect::<Vec<_>>());
        }
        let mut names_by_path = HashMap::new();
        for name in &names {
            assert_eq!(*names_by_path.entry(escape_file_name(name)).or_insert(name), name);
        }
    }

    #[test]
    fn ordinary_backslash_is_not_escaped() {
        assert_eq!(escape_file_name(br"unit\x2dname"), r"unit\x2dname");
    }
}
