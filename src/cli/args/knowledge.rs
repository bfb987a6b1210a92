//! The options that are converted to requests of the `knowledge` module.

use crate::cli::choice_parser::build_choice_parser;
use crate::knowledge::{NewNote, NoteFilter, NoteKind};

#[derive(clap::Args)]
pub struct NoteFilterArgs {
    /// Show only notes of this kind
    #[arg(long, value_parser = build_choice_parser::<NoteKind>(), ignore_case = true)]
    kind: Option<NoteKind>,
    /// Show only notes with at least one of these tags; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Show only notes about this file; repeatable
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,
    /// Show only notes from this contract
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
    /// Show only notes of this memory type
    #[arg(long, value_parser = ["episodic", "semantic", "procedural"], hide = true)]
    memory: Option<String>,
}

impl From<NoteFilterArgs> for NoteFilter {
    fn from(args: NoteFilterArgs) -> Self {
        Self { kind: args.kind, tags: args.tags, files: args.files, contract: args.contract, memory: args.memory }
    }
}

#[derive(clap::Args)]
pub struct NewNoteArgs {
    /// A one-line title
    title: String,
    /// The text of the note, in Markdown; - reads standard input
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    body: Option<String>,
    /// The kind of note [default: lesson with --problem, else note]
    #[arg(long, value_parser = build_choice_parser::<NoteKind>(), ignore_case = true)]
    kind: Option<NoteKind>,
    /// The problem that a lesson describes
    #[arg(long, value_name = "TEXT", requires = "solution", allow_hyphen_values = true)]
    problem: Option<String>,
    /// The solution that a lesson describes
    #[arg(long, value_name = "TEXT", requires = "problem", allow_hyphen_values = true)]
    solution: Option<String>,
    /// A short summary, shown in lists and hand-offs
    #[arg(long, value_name = "TEXT")]
    summary: Option<String>,
    /// A key finding; repeatable
    #[arg(long = "finding", value_name = "TEXT")]
    findings: Vec<String>,
    /// Supporting evidence; repeatable
    #[arg(long, value_name = "TEXT")]
    evidence: Vec<String>,
    /// A tag; repeatable
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// A related file, directory or pattern, relative to the repository root; repeatable
    #[arg(long = "file", value_name = "PATH")]
    files: Vec<String>,
    /// The source of the information, such as a URL
    #[arg(long, value_name = "TEXT")]
    source: Option<String>,
    /// Your confidence in the information
    #[arg(long, value_parser = ["low", "medium", "high"])]
    confidence: Option<String>,
    /// The contract that the note came from [default: the selected contract]
    #[arg(long, value_name = "ID")]
    contract: Option<String>,
}

impl From<NewNoteArgs> for NewNote {
    fn from(args: NewNoteArgs) -> Self {
        Self {
            title: args.title,
            body: args.body,
            kind: args.kind,
            problem: args.problem,
            solution: args.solution,
            summary: args.summary,
            findings: args.findings,
            evidence: args.evidence,
            tags: args.tags,
            files: args.files,
            source: args.source,
            confidence: args.confidence,
            contract: args.contract,
            memory: Default::default(),
        }
    }
}
