//! The Markdown notes under `knowledge/`. Every query reads them from disk, so there is no index to become stale.

mod create;
mod error;
mod note;
mod search;
mod terms;

use std::collections::HashSet;
use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

pub use create::{add_note, open_note_store};
pub use error::KnowledgeError;
pub use note::{NewNote, Note, NoteFilter, NoteKind};
use rayon::prelude::*;
pub use search::SearchHit;
use serde::Serialize;
pub use terms::extract_terms;

use crate::config::{ConfigLayout, MAX_CONFIG_FILE_BYTES, PathPatterns, PatternAnchor, get_file_name, has_extension};
use crate::i18n::tr;
use crate::repo::Repo;
use crate::util::text::{decode_text, normalize_line_endings};

/// The notes of one repository.
pub struct NoteStore {
    root: PathBuf,
    /// Relative to `root`.
    paths: Vec<String>,
    listing_errors: Vec<String>,
}

#[derive(Serialize)]
pub struct NoteSearchResult {
    schema: u32,
    pub notes: Vec<SearchHit>,
    /// One message for each file that could not be read.
    pub unread: Vec<String>,
}

impl NoteStore {
    /// Lists the notes in the knowledge directory of `layout`, without following symlinks.
    pub fn from_layout(repo: &Repo, layout: &ConfigLayout) -> Self {
        let mut store = Self { root: repo.get_root().to_owned(), paths: Vec::new(), listing_errors: Vec::new() };
        let knowledge_directory = layout.get_knowledge_directory();
        let is_real_directory = dunce::canonicalize(store.root.join(&knowledge_directory))
            .is_ok_and(|canonical_path| canonical_path == store.root.join(&knowledge_directory));
        let mut pending_directories =
            if layout.has_root_file && is_real_directory { vec![knowledge_directory] } else { Vec::new() };
        while let Some(directory) = pending_directories.pop() {
            let entries = std::fs::read_dir(store.root.join(&directory));
            if let Err(error) = &entries {
                store.listing_errors.push(format!("{directory}: {error}"));
            }
            for entry in entries.into_iter().flatten().flatten() {
                let path = format!("{directory}/{}", entry.file_name().to_string_lossy());
                match entry.file_type() {
                    Ok(kind) if kind.is_dir() => pending_directories.push(path),
                    Ok(kind) if kind.is_file() && has_extension(&path, &["md"]) => store.paths.push(path),
                    _ => {}
                }
            }
        }
        store
    }

    pub fn count_notes(&self) -> usize {
        self.paths.len()
    }

    fn read_note_text(&self, path: &str, buffer: &mut Vec<u8>) -> Result<String, String> {
        buffer.clear();
        match File::open(self.root.join(path))
            .and_then(|file| file.take(MAX_CONFIG_FILE_BYTES as u64 + 1).read_to_end(buffer))
        {
            Ok(0..=MAX_CONFIG_FILE_BYTES) => Ok(normalize_line_endings(decode_text(buffer))),
            Ok(_) => Err(tr!("{path}: the file exceeds the 4 MiB limit", path)),
            Err(error) => Err(format!("{path}: {error}")),
        }
    }

    /// Calls `visit` with the path and text of each note, in parallel. Returns its results and the read errors.
    /// `create_state` builds the mutable state that `visit` reuses within one batch.
    fn scan_notes<'s, S, T: Send>(
        &'s self,
        create_state: impl Fn() -> S + Sync + Send,
        visit: impl Fn(&mut S, &'s str, &str) -> T + Sync + Send,
    ) -> (Vec<T>, Vec<String>) {
        let results = self.paths.par_iter().with_min_len(512).map_init(
            || (Vec::new(), create_state()),
            |(buffer, state), path| self.read_note_text(path, buffer).map(|text| visit(state, path, &text)),
        );
        let (values, mut unread): (Vec<T>, Vec<String>) =
            results.partition_map(|result| result.map_or_else(rayon::iter::Either::Right, rayon::iter::Either::Left));
        unread.extend(self.listing_errors.iter().cloned());
        unread.sort();
        (values, unread)
    }

    /// Returns up to `limit` notes that match `filter`, newest first.
    pub fn list_notes(&self, filter: &NoteFilter, limit: usize) -> NoteSearchResult {
        let parse_candidate =
            |(): &mut (), path, text: &str| filter.matches_prefilter(text).then(|| Note::parse_markdown(path, text));
        let (notes, unread) = self.scan_notes(|| (), parse_candidate);
        let mut notes: Vec<Note> = notes.into_iter().flatten().filter(|note| filter.matches_note(note)).collect();
        notes.sort_by(|left, right| (&right.date, &left.path).cmp(&(&left.date, &right.path)));
        NoteSearchResult { schema: 1, notes: notes.into_iter().take(limit).map(SearchHit::from_note).collect(), unread }
    }

    /// Returns the note with `id`, and its full text.
    pub fn get_note(&self, id: &str) -> Option<(Note, String)> {
        let path = self.paths.iter().filter(|path| crate::config::get_contract_id(path) == id).min()?;
        self.read_note_text(path, &mut Vec::new()).ok().map(|text| (Note::parse_markdown(path, &text), text))
    }

    /// Returns the notes whose `files` match any of `paths`. Lessons come first, and newer notes precede older ones.
    pub fn find_notes_for_paths(&self, paths: &[String]) -> Vec<Note> {
        if paths.is_empty() {
            return Vec::new();
        }
        let path_components: HashSet<&str> =
            paths.iter().flat_map(|path| path.split('/')).flat_map(note::split_list_items).collect();
        let parse_if_relevant = |(): &mut (), path, text: &str| {
            // Parsing YAML costs far more than reading the file, so the file names are compared first.
            let may_match = |word: &str| {
                word.contains(['*', '?', '{']) || path_components.contains(get_file_name(word.trim_end_matches('/')))
            };
            let is_candidate = note::find_field_span(text, "files")
                .is_some_and(|span| note::split_list_items(&text[span]).any(may_match));
            is_candidate.then(|| Note::parse_markdown(path, text)).filter(|note| matches_any_path(note, paths))
        };
        let mut notes: Vec<Note> = self.scan_notes(|| (), parse_if_relevant).0.into_iter().flatten().collect();
        let is_lesson = |note: &Note| note.kind == NoteKind::Lesson.as_str();
        notes.sort_by(|left, right| {
            (is_lesson(right), &right.date, &left.path).cmp(&(is_lesson(left), &left.date, &right.path))
        });
        notes
    }
}

/// An entry such as `[id].tsx` is compared as a literal path first, and then as a pattern.
fn matches_any_path(note: &Note, paths: &[String]) -> bool {
    note.files.iter().any(|entry| {
        paths.contains(entry)
            || PathPatterns::new(vec![entry.clone()], PatternAnchor::Anywhere)
                .is_ok_and(|pattern| paths.iter().map(String::as_str).any(pattern.build_filter()))
    })
}
