//! Reads the content of an entry from disk or from git.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use super::{FileEntry, Repo, RepoError, Result};
use crate::i18n::tr;
use crate::util::text;

/// Larger files are reported as unscanned.
pub const MAX_SOURCE_BYTES: u64 = 16 << 20;

/// The length of the prefix that is examined to distinguish text from binary content.
const BINARY_SAMPLE_BYTES: usize = 8000;

pub enum FileContent {
    Text(String),
    /// Contains the decoded text if the file is within the size limit, because its name may identify it as text.
    Binary(Option<String>),
    TooLarge(u64),
    Unreadable(io::Error),
    /// A symlink or a submodule, which is never followed.
    SymlinkOrSubmodule,
}

impl Repo {
    /// Invalid bytes become U+FFFD, so the text is for display or for a caller that checks `is_misencoded`.
    pub fn read_content(&self, entry: &FileEntry) -> Result<FileContent> {
        self.read_with_decoder(entry, text::decode_text)
    }

    /// Reads text for searching or comparison: different bytes decode to different text.
    pub fn read_lossless(&self, entry: &FileEntry) -> Result<FileContent> {
        self.read_with_decoder(entry, text::decode_lossless)
    }

    fn read_with_decoder(&self, entry: &FileEntry, decode: fn(&[u8]) -> String) -> Result<FileContent> {
        if !entry.is_file() {
            return Ok(FileContent::SymlinkOrSubmodule);
        }
        let (bytes, size) = match self.read_bytes_and_size(entry)? {
            Ok(bytes_and_size) => bytes_and_size,
            Err(error) => return Ok(FileContent::Unreadable(error)),
        };
        let text = decode(&bytes);
        let is_too_large = size > MAX_SOURCE_BYTES;
        Ok(if is_binary(&text) {
            FileContent::Binary((!is_too_large).then_some(text))
        } else if is_too_large {
            FileContent::TooLarge(size)
        } else {
            FileContent::Text(text)
        })
    }

    fn read_bytes_and_size(&self, entry: &FileEntry) -> Result<io::Result<(Vec<u8>, u64)>> {
        // Read the stored blob, because a checkout conversion could hide the committed content.
        let is_converted =
            entry.is_stored && self.git.as_ref().is_some_and(|git| git.has_checkout_conversion.load(Ordering::Relaxed));
        match &entry.blob {
            Some(id) if !entry.on_disk || is_converted => {
                let object =
                    self.get_git()?.read_object(id)?.ok_or_else(|| RepoError::MissingObject { id: id.clone() })?;
                Ok(Ok((object.bytes, object.size)))
            }
            _ => Ok(self.read_from_disk(entry)),
        }
    }

    /// Whether [`Self::read_content`] replaces invalid bytes of `entry` with U+FFFD.
    pub fn is_misencoded(&self, entry: &FileEntry) -> Result<bool> {
        Ok(self.read_bytes_and_size(entry)?.is_ok_and(|(bytes, _)| encoding_rs::UTF_8.decode(&bytes).2))
    }

    /// Returns the bytes of the stored `entry` with checkout filters applied.
    pub fn read_checkout_bytes(&self, entry: &FileEntry) -> Result<Vec<u8>> {
        let (path, id) = (format!("--path={}", entry.path), entry.blob.as_deref().unwrap_or_default());
        let args: &[&str] =
            if entry.is_file() { &["cat-file", "--filters", &path, id] } else { &["cat-file", "blob", id] };
        Ok(self.get_git()?.run_command(args)?.stdout)
    }

    /// Returns the text of `entry`, or `None` if it is not a readable text file within the size limit.
    pub fn read_text(&self, entry: &FileEntry) -> Result<Option<String>> {
        Ok(match self.read_lossless(entry)? {
            FileContent::Text(text) => Some(text),
            _ => None,
        })
    }

    pub(super) fn get_disk_path(&self, entry: &FileEntry) -> PathBuf {
        self.root.join(entry.to_relative_path())
    }

    fn read_from_disk(&self, entry: &FileEntry) -> io::Result<(Vec<u8>, u64)> {
        let path = self.get_disk_path(entry);
        // An entry with a blob id is a regular file. Any other could be a FIFO, which would block when opened.
        if entry.blob.is_none() && !fs::symlink_metadata(&path)?.is_file() {
            return Err(io::Error::other(tr!("not a regular file")));
        }
        let mut file = File::open(path)?;
        let size = file.metadata()?.len();
        Ok((read_within_limit(&mut file, size)?, size))
    }
}

/// Reads `size` bytes, or only `BINARY_SAMPLE_BYTES` if `size` exceeds `MAX_SOURCE_BYTES`.
pub(super) fn read_within_limit(reader: &mut impl Read, size: u64) -> io::Result<Vec<u8>> {
    let byte_count = if size > MAX_SOURCE_BYTES { BINARY_SAMPLE_BYTES as u64 } else { size };
    let mut bytes = Vec::with_capacity(byte_count as usize);
    reader.take(byte_count).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Requires several control characters. Git's test, any NUL byte, would let one byte exempt a source file.
fn is_binary(text: &str) -> bool {
    let sample = &text[..text.floor_char_boundary(BINARY_SAMPLE_BYTES)];
    if memchr::memchr(0, sample.as_bytes()).is_none() {
        return false;
    }
    // The ratio must not depend on the decoder, and an escape character is longer than U+FFFD.
    let sample = text::replace_escapes(sample);
    let control_count = sample.bytes().filter(|byte| matches!(byte, 0..=8 | 14..=26 | 28..=31)).count();
    control_count > 2 && control_count * 50 > sample.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn single_nul_does_not_make_source_binary() {
        assert!(!is_binary("let key = 1; // \0\n"));
        assert!(is_binary("\x7fELF\x02\x01\x01\0\0\0\0"));
    }

    #[test]
    fn oversized_file_is_only_sampled() {
        assert_eq!(read_within_limit(&mut io::repeat(b'a'), MAX_SOURCE_BYTES + 1).unwrap().len(), BINARY_SAMPLE_BYTES);
    }
}
