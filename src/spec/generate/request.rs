//! Builds the prompt, the context and the answer schema of a generation request.

use serde_json::Value;

use super::code_structure::with_code_structure;
use super::draft::SpecDraft;
use super::markdown::render_pages;
use super::{GenerateError, GenerationKind, GenerationRequest, Result, SpecChangeSet};
use crate::prompts::{self, expand_prompt, quote_untrusted_text};
use crate::redact::Redacted;
use crate::spec::{Proposal, build_spec_excerpt, list_pending_proposals};
use crate::util::text::format_list;
use crate::workspace::Workspace;

const MAX_INPUT_BYTES: usize = 200_000;
const MAX_SPEC_BYTES: usize = 400_000;
const MAX_EXCERPT_CHARS: usize = 6000;
const MAX_LISTED_FILE_COUNT: usize = 400;
const EXCERPT_FILE_NAMES: [&str; 7] =
    ["README.md", "package.json", "Cargo.toml", "pyproject.toml", "go.mod", "pom.xml", "AGENTS.md"];

/// Each of `inputs` is a heading and the caller's text for it. The first text is required, except for
/// [`GenerationKind::Reverse`].
pub fn build_generation_request(
    workspace: &Workspace,
    purpose: GenerationKind,
    inputs: &[(&str, Option<&str>)],
) -> Result<GenerationRequest> {
    purpose.check_preconditions(workspace)?;
    let first_text = inputs.first().and_then(|(_, text)| *text).unwrap_or_default();
    if purpose != GenerationKind::Reverse && first_text.trim().is_empty() {
        return Err(GenerateError::EmptyInput);
    }
    let mut context = String::new();
    for (heading, text) in inputs {
        let Some(text) = text.filter(|text| !text.trim().is_empty()) else { continue };
        if text.len() > MAX_INPUT_BYTES {
            return Err(GenerateError::InputTooLarge);
        }
        append_context_section(&mut context, heading, text);
    }
    match purpose {
        GenerationKind::Init => {}
        GenerationKind::Reverse => append_repo_context(&mut context, workspace)?,
        GenerationKind::Chat => append_spec_context(&mut context, workspace, &[])?,
        GenerationKind::Structure => append_spec_context(&mut context, workspace, &["structure".to_owned()])?,
    }
    let (prompt, schema) = match purpose {
        GenerationKind::Init => (prompts::INIT_PROMPT, prompts::generate_schema::<SpecDraft>()),
        GenerationKind::Reverse => (prompts::REVERSE_PROMPT, prompts::generate_schema::<SpecDraft>()),
        GenerationKind::Chat => (prompts::CHAT_PROMPT, prompts::generate_schema::<SpecChangeSet>()),
        GenerationKind::Structure => (prompts::STRUCTURE_PROMPT, prompts::generate_schema::<SpecChangeSet>()),
    };
    let instructions = expand_prompt(prompt);
    Ok(GenerationRequest { purpose, instructions, context, schema, faults: Vec::new() })
}

/// Extends `request` with the invalid `answer` and its `validation_errors`, so that the model can correct it.
pub(super) fn build_retry_request(
    mut request: GenerationRequest,
    answer: &Value,
    validation_errors: Vec<String>,
) -> GenerationRequest {
    let answer_text = Redacted::new(&answer.to_string()).truncate(MAX_INPUT_BYTES);
    append_context_section(&mut request.context, "Your first answer", &answer_text);
    append_context_section(&mut request.context, "Validation errors", &validation_errors.join("\n"));
    request.instructions.extend(["\n", prompts::REWORK_PROMPT]);
    GenerationRequest { faults: validation_errors, ..request }
}

/// Appends the redacted and quoted `text` under `heading`, unless `text` is empty.
fn append_context_section(context: &mut String, heading: &str, text: &str) {
    if !text.is_empty() {
        *context += &format!("## {heading}\n\n{}\n\n", quote_untrusted_text(&Redacted::with_heuristics(text)));
    }
}

/// Appends the structure derived from imports, the file list, and excerpts of `EXCERPT_FILE_NAMES`.
fn append_repo_context(context: &mut String, workspace: &Workspace) -> Result<()> {
    let draft = with_code_structure(workspace, |structure| structure.build_draft())?;
    let structure_text: String = render_pages(&draft).into_values().map(|page| page.entries_text).collect();
    append_context_section(context, "Structure derived from imports", &structure_text);

    let files = workspace.get_files();
    let exclude_patterns = &workspace.get_config().exclude;
    let mut paths: Vec<String> = files
        .get_entries()
        .iter()
        .map(|entry| entry.path.clone())
        .filter(|path| !exclude_patterns.is_match(path))
        .collect();
    paths.sort_by_key(|path| path.matches('/').count());
    append_context_section(context, "Files", &format_list(&paths, MAX_LISTED_FILE_COUNT));

    for file_name in EXCERPT_FILE_NAMES.into_iter().filter(|file_name| !exclude_patterns.is_match(file_name)) {
        if let Some(text) = files.read_text(file_name)? {
            append_context_section(context, file_name, &Redacted::with_heuristics(&text).truncate(MAX_EXCERPT_CHARS));
        }
    }
    Ok(())
}

/// Appends the entries of `section_names` (all entries if it is empty), and the titles of the pending proposals.
fn append_spec_context(context: &mut String, workspace: &Workspace, section_names: &[String]) -> Result<()> {
    let entries = build_spec_excerpt(workspace, section_names)?.entries;
    let spec_text: String =
        entries.iter().map(|entry| format!("[{}]\n{}\n\n", entry.format_reference(), entry.text)).collect();
    if spec_text.len() > MAX_SPEC_BYTES {
        return Err(GenerateError::SpecTooLarge);
    }
    append_context_section(context, "The spec", &spec_text);
    let pending_titles: Vec<String> = list_pending_proposals(workspace)?.iter().map(Proposal::render_title).collect();
    append_context_section(context, "Pending proposals", &pending_titles.join("\n"));
    Ok(())
}
