//! Loads the files of a change. Up to `MAX_CACHE_BYTES` of text is cached, so that checks share the text and trees.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, MutexGuard};

use thiserror::Error;

use crate::config::{detect_language, get_file_name, has_extension};
use crate::i18n::tr;
use crate::repo::{Change, FileChange, FileContent, FileEntry, Repo, Result};
use crate::syntax::SourceFile;
use crate::util::sync::lock_mutex;

/// The limit on cached text. A syntax tree takes about 30 times the memory of its text.
const MAX_CACHE_BYTES: usize = 2 << 20;

/// Extensions of text formats that have no bundled grammar.
const PLAIN_TEXT_EXTENSIONS: &[&str] = &[
    "astro",
    "bat",
    "cfg",
    "cmd",
    "conf",
    "config",
    "csv",
    "env",
    "gradle",
    "groovy",
    "ini",
    "ipynb",
    "jsonl",
    "key",
    "pem",
    "pl",
    "properties",
    "ps1",
    "rst",
    "snap",
    "sql",
    "svelte",
    "toml",
    "txt",
    "vue",
    "xml",
];

/// Names of text files that have no extension, or an arbitrary one as in `.env.local`.
const TEXT_FILE_STEMS: &[&str] =
    &[".env", ".netrc", ".npmrc", ".pypirc", "Dockerfile", "Gemfile", "Jenkinsfile", "Makefile", "Rakefile"];

pub enum LoadedSource {
    Source(Arc<SourceFile>),
    /// Source code whose text is mostly NUL bytes. It is searched, though little can match.
    NulHeavy(Arc<SourceFile>),
    Binary,
    /// A symlink or a submodule.
    Pointer,
    /// A file that could not be loaded.
    Unscanned(UnscannedReason),
}

/// The reason why a file's content was not searched. Each message completes a sentence about the file.
#[derive(Debug, Error)]
pub enum UnscannedReason {
    #[error("{}", tr!("its size of {} MiB exceeds the 16 MiB limit", format!("{:.1}", *size_bytes as f64 / f64::from(1 << 20))))]
    TooLarge { size_bytes: u64 },
    /// The file has the name of a text file, but its content is binary and too large to decode.
    #[error("{}", tr!("its size exceeds the 16 MiB limit"))]
    TooLargeToDecode,
    #[error("{}", tr!("it cannot be read: {error}", error))]
    Unreadable { error: io::Error },
    #[error("{}", tr!("it contains many NUL bytes, and may be UTF-16 without a byte order mark"))]
    NulHeavy,
}

#[derive(Default)]
struct CachedSources {
    sources: HashMap<(String, Option<String>), Arc<SourceFile>>,
    total_bytes: usize,
}

pub struct SourceCache {
    repo: Repo,
    /// `None` if the change has no base. Every file is then checked, and each is read only once.
    cache: Option<Mutex<CachedSources>>,
}

impl SourceCache {
    pub fn new(change: &Change) -> Self {
        Self { repo: change.get_repo().clone(), cache: change.base.as_ref().map(|_| Mutex::default()) }
    }

    fn lock_cache(&self) -> Option<MutexGuard<'_, CachedSources>> {
        self.cache.as_ref().map(lock_mutex)
    }

    fn get_cached_source(&self, entry: &FileEntry) -> Option<Arc<SourceFile>> {
        self.lock_cache().filter(|_| entry.is_file())?.sources.get(&build_cache_key(entry)).cloned()
    }

    pub fn load_source(&self, entry: &FileEntry) -> Result<LoadedSource> {
        self.load_source_incrementally(entry, None)
    }

    fn load_source_incrementally(
        &self,
        entry: &FileEntry,
        reparse_base: Option<Arc<SourceFile>>,
    ) -> Result<LoadedSource> {
        if let Some(source) = self.get_cached_source(entry) {
            return Ok(LoadedSource::Source(source));
        }
        let build_source = |text| Arc::new(SourceFile::new(&entry.path, text).with_reparse_base(reparse_base));
        let source = match self.repo.read_lossless(entry)? {
            FileContent::Text(text) => build_source(text),
            FileContent::Binary(Some(text)) if has_text_file_name(&entry.path) => {
                if text.matches('\0').count() * 4 > text.len() {
                    return Ok(LoadedSource::NulHeavy(build_source(text)));
                }
                build_source(text)
            }
            FileContent::Binary(None) if has_text_file_name(&entry.path) => {
                return Ok(LoadedSource::Unscanned(UnscannedReason::TooLargeToDecode));
            }
            FileContent::Binary(_) => return Ok(LoadedSource::Binary),
            FileContent::SymlinkOrSubmodule => return Ok(LoadedSource::Pointer),
            FileContent::TooLarge(size_bytes) => {
                return Ok(LoadedSource::Unscanned(UnscannedReason::TooLarge { size_bytes }));
            }
            FileContent::Unreadable(error) => {
                return Ok(LoadedSource::Unscanned(UnscannedReason::Unreadable { error }));
            }
        };
        if let Some(mut cache) =
            self.lock_cache().filter(|cache| cache.total_bytes + source.text.len() <= MAX_CACHE_BYTES)
        {
            cache.total_bytes += source.text.len();
            cache.sources.insert(build_cache_key(entry), Arc::clone(&source));
        }
        Ok(LoadedSource::Source(source))
    }

    /// Loads the source for `entry`. Returns `None` if there is no entry or it cannot be loaded as text.
    pub fn get_source(&self, entry: Option<&FileEntry>) -> Result<Option<Arc<SourceFile>>> {
        Ok(entry.map(|entry| self.load_source(entry)).transpose()?.and_then(LoadedSource::into_source))
    }

    /// Loads the base version of `file`. It is parsed incrementally if the head version is already parsed.
    pub fn get_base_source(&self, file: &FileChange) -> Result<Option<Arc<SourceFile>>> {
        let head_source = file.new.as_ref().and_then(|entry| self.get_cached_source(entry));
        Ok(file
            .old
            .as_ref()
            .map(|entry| self.load_source_incrementally(entry, head_source))
            .transpose()?
            .and_then(LoadedSource::into_source))
    }
}

fn has_text_file_name(path: &str) -> bool {
    let name = get_file_name(path);
    let has_known_stem =
        |stem: &&str| name.strip_prefix(stem).is_some_and(|suffix| suffix.is_empty() || suffix.starts_with('.'));
    detect_language(path).is_some()
        || has_extension(name, PLAIN_TEXT_EXTENSIONS)
        || TEXT_FILE_STEMS.iter().any(has_known_stem)
}

fn build_cache_key(entry: &FileEntry) -> (String, Option<String>) {
    (entry.path.clone(), entry.blob.clone())
}

impl LoadedSource {
    fn into_source(self) -> Option<Arc<SourceFile>> {
        match self {
            Self::Source(source) | Self::NulHeavy(source) => Some(source),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_files_are_recognized_by_language_extension_or_stem() {
        for path in ["src/a.py", "data.csv", "deploy/.env.local", "Dockerfile"] {
            assert!(has_text_file_name(path), "{path}");
        }
        for path in ["logo.png", ".envelope"] {
            assert!(!has_text_file_name(path), "{path}");
        }
    }
}
