//! The Markdown format of a proposal. Approval applies the diff in the file, so the reviewer approves exactly the text
//! that they read.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use similar::{ChangeTag, TextDiff};
use thiserror::Error;

use super::ProposalEdit;
use crate::config::{ConfigFile, LoadError, get_contract_id, markdown};
use crate::i18n::tr;
use crate::util::text::outln;

/// Starts the reason of a proposal that was created from a work summary. It is stored and parsed again.
pub(super) const SUMMARY_REASON_PREFIX: &str = "From a summary of work.";
const FORMAT_VERSION: u64 = 1;
const DIFF_FENCE_OPEN: &str = "````diff";
const DIFF_FENCE_CLOSE: &str = "````";

#[derive(Clone, Debug, Serialize)]
pub struct Proposal {
    pub id: String,
    pub path: String,
    pub proposed: Timestamp,
    pub why: String,
    pub edits: Vec<ProposalEdit>,
    pub decision: Option<ProposalDecision>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProposalDecision {
    pub approved: bool,
    pub by: String,
    pub at: Timestamp,
    pub note: Option<String>,
}

#[derive(Deserialize)]
struct ProposalFrontMatter {
    version: u64,
    proposed: Option<Timestamp>,
    decision: Option<ProposalDecision>,
}

#[derive(Debug, Error, PartialEq, Eq)]
enum ProposalSyntaxError {
    #[error("{}", tr!("the front matter is missing"))]
    MissingFrontMatter,
    #[error("{}", tr!("the diff is missing"))]
    MissingDiff,
    #[error("{}", tr!("the `proposed` timestamp is missing"))]
    MissingTimestamp,
    #[error("{}", tr!("the diff does not start with an @@ header"))]
    MissingHunkHeader,
    #[error("{}", tr!("a line of the diff does not start with +, - or a space"))]
    InvalidLinePrefix,
}

impl Proposal {
    /// Returns a title such as "Add requirement/REQ-003".
    pub fn render_title(&self) -> String {
        let titles: Vec<String> =
            self.edits.iter().map(|edit| format!("{} {}", get_edit_verb(edit), edit.target)).collect();
        titles.join("; ")
    }

    /// Returns the text shown to the reviewer. Each line of the reason has a prefix, so that it cannot imitate the
    /// diff.
    pub fn render_details(&self) -> String {
        let quoted_reason: String = self.why.lines().map(|line| format!("  │ {line}\n")).collect();
        format!("{}  ({})\n{quoted_reason}\n{}", self.render_title(), self.id, self.render_diff())
    }

    pub fn is_from_summary(&self) -> bool {
        self.why.starts_with(SUMMARY_REASON_PREFIX)
    }

    pub fn render_diff(&self) -> String {
        let mut diff = String::new();
        for edit in &self.edits {
            let parent_clause = edit.parent.as_ref().map(|parent| format!(" under {parent}")).unwrap_or_default();
            outln!(diff, "@@ {}{parent_clause} in {} @@", edit.target, edit.file);
            diff.push_str(&render_line_diff(&edit.before, &edit.after));
        }
        diff
    }

    pub(super) fn render_markdown(&self) -> String {
        let mut front_matter = format!("---\nversion: {FORMAT_VERSION}\nproposed: {}\n", self.proposed);
        if let Some(decision) = &self.decision {
            outln!(front_matter, "decision:\n  approved: {}", decision.approved);
            // A JSON string is also a valid YAML string.
            outln!(front_matter, "  by: {}", serde_json::json!(decision.by));
            outln!(front_matter, "  at: {}", decision.at);
            outln!(front_matter, "  note: {}", serde_json::json!(decision.note));
        }
        format!("{front_matter}---\n{}\n\n{DIFF_FENCE_OPEN}\n{}{DIFF_FENCE_CLOSE}\n", self.why, self.render_diff())
    }

    pub(super) fn parse_file(file: &ConfigFile) -> Result<Self, LoadError> {
        let to_load_error = |cause: ProposalSyntaxError| {
            file.build_error(
                None,
                tr!("the file is not a valid proposal: {cause}", cause),
                tr!("Delete the file, and run `harness spec propose` again."),
            )
        };
        let (yaml_span, body_offset) = markdown::find_front_matter(&file.text)
            .ok_or_else(|| to_load_error(ProposalSyntaxError::MissingFrontMatter))?;
        let front_matter: ProposalFrontMatter =
            serde_saphyr::from_str(&file.text[yaml_span]).map_err(|error| file.convert_yaml_error(&error))?;
        if front_matter.version != FORMAT_VERSION {
            return Err(file.build_version_error(None, front_matter.version));
        }
        let (reason, diff) = file.text[body_offset..]
            .rsplit_once(&format!("\n{DIFF_FENCE_OPEN}"))
            .ok_or_else(|| to_load_error(ProposalSyntaxError::MissingDiff))?;
        let edits = parse_diff(diff).map_err(to_load_error)?;
        let proposed = front_matter.proposed.ok_or_else(|| to_load_error(ProposalSyntaxError::MissingTimestamp))?;
        Ok(Self {
            id: get_contract_id(&file.path).to_owned(),
            path: file.path.clone(),
            proposed,
            why: reason.trim().to_owned(),
            edits,
            decision: front_matter.decision,
        })
    }
}

fn get_edit_verb(edit: &ProposalEdit) -> &'static str {
    if edit.before.is_empty() {
        "Add"
    } else if edit.after.is_empty() {
        "Remove"
    } else if edit.is_move() {
        "Move"
    } else {
        "Change"
    }
}

/// Parses `diff`, whose first line is the remainder of the opening fence's line.
fn parse_diff(diff: &str) -> Result<Vec<ProposalEdit>, ProposalSyntaxError> {
    let mut edits: Vec<ProposalEdit> = Vec::new();
    for line in diff.lines().skip(1).take_while(|line| line.trim_end() != DIFF_FENCE_CLOSE) {
        if let Some(edit) = parse_hunk_header(line) {
            edits.push(edit);
            continue;
        }
        let edit = edits.last_mut().ok_or(ProposalSyntaxError::MissingHunkHeader)?;
        // An editor may have trimmed the leading space of a blank context line.
        let line = if line.is_empty() { " " } else { line };
        match line.split_at_checked(1) {
            Some(("-", text)) => edit.before.extend([text, "\n"]),
            Some(("+", text)) => edit.after.extend([text, "\n"]),
            Some((" ", text)) => {
                edit.before.extend([text, "\n"]);
                edit.after.extend([text, "\n"]);
            }
            _ => return Err(ProposalSyntaxError::InvalidLinePrefix),
        }
    }
    if edits.is_empty() {
        return Err(ProposalSyntaxError::MissingDiff);
    }
    for edit in &mut edits {
        edit.before.truncate(edit.before.trim_end().len());
        edit.after.truncate(edit.after.trim_end().len());
    }
    Ok(edits)
}

/// Parses `@@ TARGET [under PARENT] in FILE @@` as an edit with empty texts.
fn parse_hunk_header(line: &str) -> Option<ProposalEdit> {
    let (location, file) = line.strip_prefix("@@ ")?.trim_end().strip_suffix(" @@")?.split_once(" in ")?;
    let (target, parent) = match location.split_once(" under ") {
        Some((target, parent)) => (target, Some(parent.to_owned())),
        None => (location, None),
    };
    Some(ProposalEdit { target: target.to_owned(), parent, file: file.to_owned(), ..ProposalEdit::default() })
}

/// Returns every line of `old_text` and `new_text`, prefixed with `-`, `+` or a space.
pub(super) fn render_line_diff(old_text: &str, new_text: &str) -> String {
    let old_lines: Vec<&str> = old_text.lines().collect();
    let new_lines: Vec<&str> = new_text.lines().collect();
    let get_prefix = |tag| match tag {
        ChangeTag::Delete => "-",
        ChangeTag::Insert => "+",
        ChangeTag::Equal => " ",
    };
    TextDiff::from_slices(&old_lines, &new_lines)
        .iter_all_changes()
        .flat_map(|change| [get_prefix(change.tag()), change.value(), "\n"])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markdown_round_trip_preserves_edits_and_decision() -> Result<(), LoadError> {
        let edit = ProposalEdit {
            target: "structure/cart".into(),
            parent: Some("shop".into()),
            file: "harness/STRUCTURE.md".into(),
            before: "- **Cart**\n\n  Old text".into(),
            after: "- **Cart**\n\n  New text".into(),
        };
        let decision = ProposalDecision { approved: true, by: "A: B".into(), at: Timestamp::UNIX_EPOCH, note: None };
        let proposal = Proposal {
            id: "cart".into(),
            path: "harness/decisions/cart.md".into(),
            proposed: Timestamp::UNIX_EPOCH,
            why: "A reason with a fence:\n````diff\n+injected".into(),
            edits: vec![edit],
            decision: Some(decision),
        };
        let file = ConfigFile { path: proposal.path.clone(), text: proposal.render_markdown() };
        assert_eq!(serde_json::json!(Proposal::parse_file(&file)?), serde_json::json!(proposal));
        assert_eq!(proposal.render_title(), "Move structure/cart");
        Ok(())
    }

    #[test]
    fn malformed_diff_reports_its_cause() {
        assert_eq!(parse_diff("\n````"), Err(ProposalSyntaxError::MissingDiff));
        assert_eq!(parse_diff("\n+text\n````"), Err(ProposalSyntaxError::MissingHunkHeader));
        assert_eq!(parse_diff("\n@@ a/b in c.md @@\né\n````"), Err(ProposalSyntaxError::InvalidLinePrefix));
    }
}
