//! `harness knowledge`.

use std::path::Path;

use crate::cli::args::knowledge::{NewNoteArgs, NoteFilterArgs};
use crate::cli::output::{RecordFormatArgs, print_stderr_line, read_input};
use crate::cli::{CliExitCode, open_workspace};
use crate::config::ConfigLayout;
use crate::i18n::{tr, trln};
use crate::knowledge::{self, NewNote, NoteSearchResult, NoteStore};
use crate::render::TextStyler;
use crate::repo::Repo;
use crate::util::text::{escape_hidden_chars, outln};

#[derive(clap::Subcommand)]
pub enum KnowledgeSubcommand {
    /// Add a note, a research result or a lesson
    Add {
        #[command(flatten)]
        note: Box<NewNoteArgs>,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// Search the notes, most relevant first
    Search {
        /// The search terms
        #[arg(required = true, value_name = "WORDS")]
        query: Vec<String>,
        /// The maximum number of notes to show
        #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
        limit: usize,
        #[command(flatten)]
        filter: NoteFilterArgs,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
    /// List the notes, newest first
    List {
        /// The maximum number of notes to show [default: all]
        #[arg(long, short = 'n', value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        filter: NoteFilterArgs,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
}

pub(super) fn run_knowledge_command(
    directory: Option<&Path>,
    subcommand: KnowledgeSubcommand,
) -> miette::Result<CliExitCode> {
    match subcommand {
        KnowledgeSubcommand::Add { note, format } => {
            let mut new_note = NewNote::from(*note);
            if new_note.body.as_deref() == Some("-") {
                new_note.body = Some(read_input(Path::new("-"))?);
            }
            let added_note = knowledge::add_note(&open_workspace(directory)?, new_note)?;
            format.print_records(&added_note, |_| tr!("Wrote {}.\n", escape_hidden_chars(&added_note.path)))?;
        }
        KnowledgeSubcommand::Search { query, limit, filter, format } => {
            let result = open_note_store(directory)?.search_notes(&query.join(" "), &filter.into(), limit);
            print_notes(&result, &format)?;
        }
        KnowledgeSubcommand::List { limit, filter, format } => {
            let result = open_note_store(directory)?.list_notes(&filter.into(), limit.unwrap_or(usize::MAX));
            print_notes(&result, &format)?;
        }
    }
    Ok(CliExitCode::Success)
}

fn open_note_store(directory: Option<&Path>) -> miette::Result<NoteStore> {
    let repo = Repo::discover_repository(directory)?;
    Ok(NoteStore::from_layout(&repo, &ConfigLayout::from_disk(&repo)?))
}

fn print_notes(result: &NoteSearchResult, format: &RecordFormatArgs) -> miette::Result<()> {
    format.print_records(result, |styler| render_notes(result, styler))?;
    for reason in &result.unread {
        print_stderr_line(&tr!("Not read: {reason}", reason));
    }
    Ok(())
}

fn render_notes(result: &NoteSearchResult, styler: TextStyler) -> String {
    if result.notes.is_empty() {
        return tr!("No note was found. Run `harness knowledge add` to add one.\n").into();
    }
    let mut text = String::new();
    for note_match in &result.notes {
        let note = &note_match.note;
        let labels = std::iter::once(&note.kind).chain(&note.tags).cloned().collect::<Vec<_>>().join(", ");
        if !text.is_empty() {
            text.push('\n');
        }
        outln!(text, "{}", styler.apply_bold(&escape_hidden_chars(&note.title)));
        outln!(text, "  {}", styler.apply_dim(&escape_hidden_chars(&format!("{}  ({labels})", note.path))));
        let excerpt = note_match.snippet.as_ref().unwrap_or(&note.summary);
        if !excerpt.is_empty() {
            outln!(text, "  {}", escape_hidden_chars(excerpt));
        }
        if let Some(parse_error) = &note.fault {
            trln!(text, "  The tags and files of this note are not read: {}.", escape_hidden_chars(parse_error));
        }
    }
    text
}
