//! Tools for notes, research and lessons.

use miette::Result;
use serde_json::json;

use super::common::{LimitArguments, NoArguments};
use crate::knowledge::{self, NewNote, NoteFilter, NoteKind};
use crate::mcp::Toolset;
use crate::mcp::response::ADVICE_KEY;
use crate::mcp::tool::ToolEffect::{Additive, ReadOnly};
use crate::mcp::tool::{McpTool, ToolContext, ToolResponse, arguments, build_structured_response};
use crate::util::choice::{choices, format_enum_value};

choices! {
    KnowledgeKind { #[default] Knowledge, Research, ImplementationLesson, Decision, Source, Pattern, ProjectNote }
    MemoryType { Episodic, #[default] Semantic, Procedural }
    ConfidenceLevel { Low, Medium, High, #[default] Unknown }
}

arguments! {
    QueryArguments { query: String ; tags: Vec<String>, max_results: Option<usize>, memory_type: Option<MemoryType> }
    LessonArguments { title: String, problem: String, solution: String ;
        /// The lesson is shown when one of these files changes
        files_changed: Vec<String>,
        contract_id: Option<String>,
        summary: Option<String>,
        key_findings: Vec<String>,
        evidence: Vec<String>,
        tags: Vec<String>,
        confidence: ConfidenceLevel
    }
    NoteArguments { title: String ;
        content: Option<String>,
        summary: Option<String>,
        key_findings: Vec<String>,
        kind: Option<KnowledgeKind>,
        memory_type: Option<MemoryType>,
        contract_id: Option<String>,
        tags: Vec<String>,
        files_changed: Vec<String>,
        evidence: Vec<String>,
        confidence: ConfidenceLevel,
        source_type: Option<String>,
        source_url: Option<String>,
        source_path: Option<String>
    }
}

pub(super) fn list_tools() -> Vec<McpTool> {
    vec![
        McpTool::new(
            "harness_query_knowledge",
            Toolset::Default,
            ReadOnly,
            "Search the project's notes and lessons.",
            handle_query,
        ),
        McpTool::new(
            "harness_record_lesson",
            Toolset::Default,
            Additive,
            "Record a problem and its solution for future tasks.",
            handle_record_lesson,
        ),
        McpTool::new(
            "harness_record_knowledge",
            Toolset::Knowledge,
            Additive,
            "Record a note. Requires `content`, `summary` or `key_findings`.",
            |context, arguments| handle_record_note(context, arguments, KnowledgeKind::Knowledge),
        ),
        McpTool::new(
            "harness_record_research",
            Toolset::Knowledge,
            Additive,
            "Record research findings and their source.",
            |context, arguments| handle_record_note(context, arguments, KnowledgeKind::Research),
        ),
        McpTool::new(
            "harness_list_knowledge",
            Toolset::Knowledge,
            ReadOnly,
            "List the most recent notes.",
            handle_list_notes,
        ),
        McpTool::new(
            "harness_rebuild_knowledge_index",
            Toolset::Knowledge,
            ReadOnly,
            "Count the notes. Search uses no index, so none is rebuilt.",
            handle_count_notes,
        ),
    ]
}

fn handle_query(context: &ToolContext, arguments: QueryArguments) -> Result<ToolResponse> {
    let filter = NoteFilter {
        tags: arguments.tags,
        memory: arguments.memory_type.as_ref().map(format_enum_value),
        ..NoteFilter::default()
    };
    let max_result_count = arguments.max_results.unwrap_or(5);
    build_structured_response(context.open_note_store()?.search_notes(&arguments.query, &filter, max_result_count))
}

fn handle_list_notes(context: &ToolContext, arguments: LimitArguments) -> Result<ToolResponse> {
    build_structured_response(
        context.open_note_store()?.list_notes(&NoteFilter::default(), arguments.limit.unwrap_or(10)),
    )
}

fn handle_count_notes(context: &ToolContext, _: NoArguments) -> Result<ToolResponse> {
    build_structured_response(json!({
        ADVICE_KEY: "Each search reads the note files directly, so there is no index to rebuild.",
        "notes": context.open_note_store()?.count_notes(),
    }))
}

fn format_confidence(confidence: ConfidenceLevel) -> Option<String> {
    (confidence != ConfidenceLevel::Unknown).then(|| format_enum_value(&confidence))
}

fn handle_record_lesson(context: &ToolContext, arguments: LessonArguments) -> Result<ToolResponse> {
    let note = NewNote {
        title: arguments.title,
        problem: Some(arguments.problem),
        solution: Some(arguments.solution),
        summary: arguments.summary,
        findings: arguments.key_findings,
        evidence: arguments.evidence,
        tags: arguments.tags,
        files: arguments.files_changed,
        confidence: format_confidence(arguments.confidence),
        contract: arguments.contract_id,
        ..NewNote::default()
    };
    build_structured_response(knowledge::add_note(&context.open_workspace()?, note)?)
}

fn handle_record_note(
    context: &ToolContext,
    arguments: NoteArguments,
    default_kind: KnowledgeKind,
) -> Result<ToolResponse> {
    let kind = match arguments.kind.unwrap_or(default_kind) {
        KnowledgeKind::Knowledge | KnowledgeKind::ProjectNote => NoteKind::Note,
        KnowledgeKind::Research => NoteKind::Research,
        KnowledgeKind::ImplementationLesson => NoteKind::Lesson,
        KnowledgeKind::Decision => NoteKind::Decision,
        KnowledgeKind::Source => NoteKind::Source,
        KnowledgeKind::Pattern => NoteKind::Pattern,
    };
    let source_parts: Vec<String> =
        [arguments.source_type, arguments.source_url, arguments.source_path].into_iter().flatten().collect();
    let note = NewNote {
        title: arguments.title,
        kind: Some(kind),
        body: arguments.content,
        summary: arguments.summary,
        findings: arguments.key_findings,
        evidence: arguments.evidence,
        tags: arguments.tags,
        files: arguments.files_changed,
        source: (!source_parts.is_empty()).then(|| source_parts.join(" ")),
        confidence: format_confidence(arguments.confidence),
        contract: arguments.contract_id,
        memory: arguments.memory_type.as_ref().map(format_enum_value),
        ..NewNote::default()
    };
    build_structured_response(knowledge::add_note(&context.open_workspace()?, note)?)
}
