//! Renders a draft as the spec's Markdown files. A model's text is escaped, so that it cannot start another entry.

use std::collections::BTreeMap;

use super::draft::{DraftEntryHeader, DraftNode, HasEntryHeader, SpecDraft, trim_non_empty};
use crate::config::ConfigLayout;
use crate::config::markdown::{escape_markdown, format_code_span};
use crate::config::screen::LayoutBlock;
use crate::config::spec::{self, ASSUMPTION_MARKER, SpecSection};
use crate::i18n::tr;
use crate::util::choice::format_enum_value;
use crate::util::text::{collapse_whitespace, outln};

const CODE_FENCE: &str = "```";

pub(super) struct SpecPage {
    /// The level-1 heading line.
    pub heading: String,
    pub entries_text: String,
}

/// The pages by path, relative to the configuration directory.
pub(super) type SpecPages = BTreeMap<String, SpecPage>;

fn escape_title(text: &str) -> String {
    escape_markdown(&text.replace(ASSUMPTION_MARKER, "").replace('❓', ""))
}

/// Collapses `text` to one line that does not start a Markdown block.
fn escape_line(text: &str) -> String {
    let line = collapse_whitespace(&text.replace('❓', ""));
    let remainder = line.trim_start_matches(|character: char| character.is_ascii_digit());
    let leading_digits = &line[..line.len() - remainder.len()];
    let starts_block =
        remainder.starts_with(['#', '-', '+', '*', '>', '<', '=', '~', '.', ')']) || line.starts_with(CODE_FENCE);
    if starts_block { format!("{leading_digits}\\{remainder}") } else { line }
}

/// Whether every backtick fence in `text` is unindented and belongs to a pair that opens and closes a code block.
fn has_balanced_fences(text: &str) -> bool {
    let mut is_in_code_block = false;
    for line in text.lines().filter(|line| line.trim_start().starts_with(CODE_FENCE)) {
        let Some(info_string) = line.strip_prefix(CODE_FENCE) else { return false };
        let is_valid = if is_in_code_block { info_string.trim().is_empty() } else { !info_string.contains('`') };
        if !is_valid {
            return false;
        }
        is_in_code_block = !is_in_code_block;
    }
    !is_in_code_block
}

/// Preserves paragraphs, lists and closed code blocks. Escapes headings, HTML blocks and verify lines, and removes
/// question markers.
fn escape_body(text: &str) -> String {
    let text = text.replace('❓', "");
    let preserves_fences = has_balanced_fences(&text);
    let mut is_in_code_block = false;
    let mut escaped_lines = Vec::new();
    for line in text.lines() {
        let line =
            if spec::parse_verify_command(line).is_some() { line.replacen(':', "&#58;", 1) } else { line.to_owned() };
        let is_fence = preserves_fences && line.starts_with(CODE_FENCE);
        if is_fence {
            is_in_code_block = !is_in_code_block;
        }
        escaped_lines.push(if is_in_code_block || is_fence { line } else { escape_block_start(&line) });
    }
    escaped_lines.join("\n")
}

/// Escapes `line` if it would start a heading, a code block or an HTML block, or would underline a heading.
fn escape_block_start(line: &str) -> String {
    let content = line.trim_start();
    let is_underline = !content.is_empty() && content.trim_end().chars().all(|character| "=-".contains(character));
    let starts_block = is_underline || ["#", CODE_FENCE, "~~~", "<"].iter().any(|marker| content.starts_with(marker));
    if starts_block { format!("\\{content}") } else { line.trim_end().to_owned() }
}

fn render_body(text: Option<&String>) -> Option<String> {
    trim_non_empty(text).map(escape_body)
}

fn render_assumption_marker(header: &DraftEntryHeader<'_>) -> String {
    if header.is_assumption || header.question.is_some() { format!(" `{ASSUMPTION_MARKER}`") } else { String::new() }
}

fn render_question(header: &DraftEntryHeader<'_>) -> Option<String> {
    header.question.map(|question| format!("> ❓ {}", collapse_whitespace(question)))
}

fn write_heading_entry(
    output: &mut String,
    heading_prefix: &str,
    header: &DraftEntryHeader<'_>,
    paragraphs: [Option<String>; 2],
) {
    outln!(output, "\n{heading_prefix}{}{}", escape_title(header.title), render_assumption_marker(header));
    for paragraph in paragraphs.into_iter().chain([render_question(header)]).flatten() {
        outln!(output, "\n{paragraph}");
    }
}

fn write_list_entry(
    output: &mut String,
    indent: &str,
    title_line: &str,
    header: &DraftEntryHeader<'_>,
    body: Option<&String>,
    layout: Option<&LayoutBlock>,
) {
    outln!(output, "{indent}- {title_line}{}", render_assumption_marker(header));
    let body_line = trim_non_empty(body).map(escape_line);
    let layout_lines = layout.map(|layout| layout.render_lines("")).unwrap_or_default();
    for line in body_line.into_iter().chain(layout_lines).chain(render_question(header)) {
        outln!(output, "{indent}  {line}");
    }
}

/// Writes the descendants of `parent_key` in `nodes` as a nested list.
fn write_nodes(output: &mut String, nodes: &[DraftNode], parent_key: Option<&str>, indent: &str) {
    for node in nodes.iter().filter(|node| node.get_parent_key() == parent_key) {
        let mut title_line = format!("_{}_ **{}**", format_enum_value(&node.kind), escape_title(&node.title));
        if let Some(path) = trim_non_empty(node.path.as_ref()) {
            title_line += &format!(" — {}", format_code_span(path));
        }
        let header = node.get_header();
        write_list_entry(output, indent, &title_line, &header, node.description.as_ref(), node.layout.as_ref());
        write_nodes(output, nodes, Some(header.key), &format!("{indent}  "));
    }
}

fn write_constitution(output: &mut String, draft: &SpecDraft) {
    for principle in &draft.constitution {
        write_heading_entry(output, "## ", &principle.get_header(), [render_body(principle.body.as_ref()), None]);
    }
    if !draft.decisions.is_empty() {
        output.push_str("\n## Decisions\n\n");
    }
    for decision in &draft.decisions {
        let title_line = format!("**{}**", escape_title(&decision.title));
        write_list_entry(output, "", &title_line, &decision.get_header(), decision.body.as_ref(), None);
    }
}

fn write_design(output: &mut String, draft: &SpecDraft) {
    for pattern in &draft.design {
        let layout_text = pattern.layout.as_ref().map(|layout| layout.render_lines("").join("\n"));
        write_heading_entry(output, "## ", &pattern.get_header(), [render_body(pattern.body.as_ref()), layout_text]);
    }
    if !draft.design_rules.is_empty() {
        output.push_str("\n## Global rules\n\n");
    }
    for design_rule in &draft.design_rules {
        let scope_suffix = match trim_non_empty(design_rule.scope.as_ref()) {
            None | Some("global") => String::new(),
            Some(scope) => format!(" ({})", escape_title(scope)),
        };
        outln!(output, "- {}{scope_suffix}", escape_line(&design_rule.rule));
    }
}

/// Whether `key` has the form of `REQ-001`.
fn is_numbered_id(key: &str) -> bool {
    let Some((prefix, number)) = key.rsplit_once('-') else { return false };
    prefix.starts_with(|character: char| character.is_ascii_alphabetic())
        && number.parse::<u32>().is_ok()
        && key.chars().all(|character| character.is_ascii_alphanumeric() || character == '-')
}

/// Returns the keys of `entries` if all are numbered ids. Otherwise generates sequential ids with `prefix`.
fn assign_ids<T: HasEntryHeader>(entries: &[T], prefix: &str) -> Vec<String> {
    if entries.iter().all(|entry| is_numbered_id(entry.get_header().key)) {
        entries.iter().map(|entry| entry.get_header().key.to_owned()).collect()
    } else {
        (1..=entries.len()).map(|number| format!("{prefix}-{number:03}")).collect()
    }
}

/// Returns the entries text of the page `path`. If `pages` has no such page, inserts one with `title` as its heading.
fn get_or_insert_page<'a>(pages: &'a mut SpecPages, path: &str, title: &str) -> &'a mut String {
    let page = pages
        .entry(path.to_owned())
        .or_insert_with(|| SpecPage { heading: format!("# {title}\n"), entries_text: String::new() });
    &mut page.entries_text
}

/// Renders `draft`, which must have no validation errors. Pages without entries are omitted.
pub(super) fn render_pages(draft: &SpecDraft) -> SpecPages {
    let mut pages = SpecPages::new();
    write_constitution(
        get_or_insert_page(&mut pages, SpecSection::Constitution.get_file_name(), "Constitution"),
        draft,
    );
    write_design(get_or_insert_page(&mut pages, SpecSection::Design.get_file_name(), "Design"), draft);

    let structure_text = get_or_insert_page(&mut pages, SpecSection::Structure.get_file_name(), "Structure");
    structure_text.push('\n');
    write_nodes(structure_text, &draft.structure, None, "");

    for (requirement, id) in draft.requirements.iter().zip(assign_ids(&draft.requirements, "REQ")) {
        let reason_line =
            trim_non_empty(requirement.reason.as_ref()).map(|reason| format!("_Why:_ {}", collapse_whitespace(reason)));
        let paragraphs = [render_body(requirement.ears_statement.as_ref()), reason_line];
        let output = get_or_insert_page(&mut pages, SpecSection::Requirement.get_file_name(), "Specification");
        write_heading_entry(output, &format!("## {id} — "), &requirement.get_header(), paragraphs);
    }
    for (step, id) in draft.steps.iter().zip(assign_ids(&draft.steps, "STEP")) {
        let phase = step.phase.unwrap_or(1);
        let verify_line =
            trim_non_empty(step.verify.as_ref()).map(|command| format!("verify: {}", format_code_span(command)));
        let paragraphs = [render_body(step.body.as_ref()), verify_line];
        let output = get_or_insert_page(&mut pages, &format!("tasks/phase-{phase}.md"), &format!("Phase {phase}"));
        write_heading_entry(output, &format!("## {id} — "), &step.get_header(), paragraphs);
    }
    pages.retain(|_, page| !page.entries_text.trim().is_empty());
    pages
}

/// Parses `pages`, and returns an error message for each section whose entry count differs from that of `draft`.
pub(super) fn list_round_trip_errors(draft: &SpecDraft, pages: &SpecPages) -> Vec<String> {
    let layout = ConfigLayout { has_root_file: true, ..ConfigLayout::default() };
    let parsed_entries: Vec<_> = pages
        .iter()
        .flat_map(|(path, page)| spec::parse_entries(&layout, &format!("{}/{path}", layout.dir), &page.entries_text))
        .collect();
    let expected_counts = [
        (SpecSection::Constitution, draft.constitution.len()),
        (SpecSection::Decision, draft.decisions.len()),
        (SpecSection::Structure, draft.structure.len()),
        (SpecSection::Design, draft.design.len()),
        (SpecSection::DesignRule, draft.design_rules.len()),
        (SpecSection::Requirement, draft.requirements.len()),
        (SpecSection::Step, draft.steps.len()),
    ];
    let mut errors = Vec::new();
    for (section, expected_count) in expected_counts {
        if parsed_entries.iter().filter(|entry| entry.section == section).count() != expected_count {
            errors.push(tr!(
                "An entry of the section `{}` does not parse as one entry after it is written. No principle may be titled \"Decisions\", and no title in `design` may end in \"rules\".",
                section.as_str()
            ));
        }
    }
    errors
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heading_is_escaped_only_outside_a_closed_code_block() {
        assert_eq!(escape_body("# Title\n```sh\n# comment\n```"), "\\# Title\n```sh\n# comment\n```");
        assert_eq!(escape_body("```sh\n# comment"), "\\```sh\n\\# comment");
    }

    #[test]
    fn single_line_cannot_start_a_list() {
        assert_eq!(escape_line("12. first\nsecond"), "12\\. first second");
        assert_eq!(escape_line("12 items"), "12 items");
    }

    #[test]
    fn numbered_id_needs_a_prefix_and_a_number() {
        assert!(is_numbered_id("REQ-001"));
        assert!(!["login", "1-2", "REQ-one", "R Q-1"].into_iter().any(is_numbered_id));
    }
}
