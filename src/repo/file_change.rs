//! The base and head entries of one changed file.

use super::FileEntry;

/// One file that was added, deleted, edited or renamed.
#[derive(Clone, Debug)]
pub struct FileChange {
    pub old: Option<FileEntry>,
    pub new: Option<FileEntry>,
}

impl FileChange {
    /// Returns the path in the head, or the path in the base if the file was deleted.
    pub fn get_path(&self) -> &str {
        self.new.as_ref().or(self.old.as_ref()).map_or("", |entry| &entry.path)
    }

    /// Returns the file's path, followed by its old path if it was renamed.
    pub fn list_paths(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.get_path()).chain(self.get_removed_path().filter(|_| self.new.is_some()))
    }

    /// Whether `filter` accepts one of the file's paths. A submodule also matches as a directory.
    pub fn matches_filter(&self, mut filter: impl FnMut(&str) -> bool) -> bool {
        let is_submodule = self.old.iter().chain(&self.new).any(|entry| entry.kind == super::FileKind::Submodule);
        self.list_paths().any(|path| filter(path) || is_submodule && filter(&format!("{path}/.git")))
    }

    /// Returns the old path of a deleted or renamed file.
    pub fn get_removed_path(&self) -> Option<&str> {
        let old = self.old.as_ref()?.path.as_str();
        self.new.as_ref().is_none_or(|new| new.path != old).then_some(old)
    }
}

pub(super) fn is_modified(file: &FileChange) -> bool {
    match (&file.old, &file.new) {
        (Some(old), Some(new)) => old.kind != new.kind || old.blob != new.blob,
        (old, new) => old.is_some() || new.is_some(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    use crate::repo::FileKind;

    fn build_entry(path: &str, kind: FileKind) -> Option<FileEntry> {
        Some(FileEntry::new(path.as_bytes(), kind, Some(b"1"), false))
    }

    #[test]
    fn rename_has_two_paths_and_deletion_has_one() {
        let rename = FileChange { old: build_entry("a", FileKind::File), new: build_entry("b", FileKind::File) };
        assert_eq!(rename.list_paths().collect::<Vec<_>>(), ["b", "a"]);
        let deletion = FileChange { new: None, ..rename };
        assert_eq!(deletion.list_paths().collect::<Vec<_>>(), ["a"]);
        assert_eq!(deletion.get_removed_path(), Some("a"));
    }

    #[test]
    fn mode_change_is_a_modification() {
        let old = build_entry("a", FileKind::File);
        assert!(!is_modified(&FileChange { old: old.clone(), new: old.clone() }));
        assert!(is_modified(&FileChange { old, new: build_entry("a", FileKind::Executable) }));
    }
}
