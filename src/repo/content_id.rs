//! Computes the git object ids of files in the working tree.

use std::fs::{self, File};

use super::git::{Git, check_exit_status};
use super::snapshot::escape_file_name;
use super::{FileEntry, FileKind, FileStamp, Repo, Result};
use crate::util::text;

impl Repo {
    /// Sets `blob` on each entry that lacks it, without storing an object.
    ///
    /// A file that is unreadable, or that another process modifies while git reads it, gets no id.
    pub(super) fn compute_content_ids(&self, entries: Vec<&mut FileEntry>) -> Result<()> {
        let Some(git) = self.git.as_deref() else {
            for entry in entries {
                entry.blob = fs::read(self.get_disk_path(entry)).ok().map(|bytes| text::compute_digest([bytes]));
            }
            return Ok(());
        };
        let mut files = Vec::new();
        for entry in entries.into_iter().filter(|entry| entry.blob.is_none()) {
            let path = self.get_disk_path(entry);
            let Ok(metadata) = fs::symlink_metadata(&path) else { continue };
            if let Ok(target) = fs::read_link(&path) {
                let id = git.run_with_stdin(&["hash-object", "--stdin"], target.as_os_str().as_encoded_bytes())?;
                entry.blob = Some(escape_file_name(id.trim_ascii()));
            } else if entry.kind == FileKind::Submodule {
                let git_directory = format!("--git-dir={}/.git", path.display());
                entry.blob = git.run_query(&[&git_directory, "rev-parse", "-q", "--verify", "HEAD"]).ok().flatten();
            } else if metadata.is_file() && File::open(&path).is_ok() {
                files.push((entry, FileStamp::from(&metadata)));
            }
        }
        self.hash_files(git, files)
    }

    /// Git exits at the first file that it cannot read. If that file changed after its stamp was taken, hashing
    /// resumes with the remaining files. Any other failure is an error.
    fn hash_files(&self, git: &Git, mut files: Vec<(&mut FileEntry, FileStamp)>) -> Result<()> {
        let args = ["hash-object", "--stdin-paths"];
        while !files.is_empty() {
            let input: Vec<u8> = files.iter().flat_map(|(entry, _)| quote_path(entry.get_name_bytes())).collect();
            let output = git.spawn_with_stdin(&args, &input)?;
            let ids: Vec<&[u8]> = output.stdout.split(|&byte| byte == b'\n').filter(|id| !id.is_empty()).collect();
            let hashed_count = ids.len().min(files.len());
            for ((entry, _), id) in files.drain(..hashed_count).zip(ids) {
                entry.blob = Some(escape_file_name(id));
            }
            let is_unchanged = |(entry, stamp): &(&mut FileEntry, FileStamp)| {
                FileStamp::from_path(&self.get_disk_path(entry)) == Some(*stamp)
            };
            if files.first().is_none_or(is_unchanged) {
                return check_exit_status(&args, output).map(drop);
            }
            files.retain(is_unchanged);
        }
        Ok(())
    }
}

/// Formats `path` as one C-quoted line of git's standard input.
fn quote_path(path: &[u8]) -> Vec<u8> {
    let mut line = vec![b'"'];
    for &byte in path {
        match byte {
            b'"' | b'\\' | b'\n' | b'\r' => line.extend(format!("\\{byte:03o}").bytes()),
            _ => line.push(byte),
        }
    }
    line.extend(b"\"\n");
    line
}
