//! Converts the decisions and open questions in an agent's work summary to proposals.

use std::collections::HashSet;

use serde::Deserialize;

use super::proposal::SUMMARY_REASON_PREFIX;
use super::proposal_queue::create_proposal;
use super::{Proposal, ProposalRequest, Result, load_spec};
use crate::config::spec::SpecSection;
use crate::redact::Redacted;
use crate::util::text::{collapse_whitespace, to_slug};
use crate::workspace::Workspace;

const MAX_TITLE_CHARS: usize = 80;

/// The summary that an agent reports after it finishes its work.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WorkSummary {
    completed_tasks: Vec<String>,
    decisions: Vec<String>,
    open_questions: Vec<String>,
    touched_files: Vec<String>,
}

impl WorkSummary {
    fn render_reason(&self) -> String {
        let mut reason = SUMMARY_REASON_PREFIX.to_owned();
        for (label, items) in [("Completed", &self.completed_tasks), ("Files", &self.touched_files)] {
            if !items.is_empty() {
                reason += &format!("\n\n{label}: {}", collapse_whitespace(&items.join("; ")));
            }
        }
        reason
    }

    /// Returns one request for each decision, followed by one for each open question.
    fn build_requests(&self) -> Vec<ProposalRequest> {
        let reason = self.render_reason();
        let build_request = |text: &str| {
            let plain_text = text.replace(['*', '`', '<', '['], "");
            ProposalRequest {
                target: SpecSection::Decision.as_str().into(),
                why: reason.clone(),
                title: Some(Redacted::known_formats_only(&plain_text).truncate(MAX_TITLE_CHARS).into_string()),
                ..ProposalRequest::default()
            }
        };
        let mut requests = Vec::new();
        for decision in &self.decisions {
            let text = collapse_whitespace(decision);
            let request = build_request(&text);
            let body = (request.title.as_ref() != Some(&text)).then_some(text);
            requests.push(ProposalRequest { body, ..request });
        }
        for question in &self.open_questions {
            let text = collapse_whitespace(question);
            let request = build_request(&text);
            requests.push(ProposalRequest { question: Some(text), ..request });
        }
        requests
    }
}

/// Creates one proposal for each decision and each open question in `summary` that the spec does not contain yet.
pub fn propose_from_summary(workspace: &Workspace, summary: &WorkSummary) -> Result<Vec<Proposal>> {
    let spec = load_spec(workspace)?;
    let mut seen_contents = HashSet::new();
    let mut proposals = Vec::new();
    for request in summary.build_requests() {
        let key = to_slug(request.title.as_deref().unwrap_or_default());
        if key.is_empty() || spec.filter_entries(SpecSection::Decision).any(|entry| entry.key == key) {
            continue;
        }
        if seen_contents.insert((key, request.body.clone(), request.question.clone())) {
            proposals.push(create_proposal(workspace, &request)?);
        }
    }
    Ok(proposals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decision_has_a_body_only_if_its_title_omits_text() {
        let summary =
            WorkSummary { decisions: vec!["Use  SQLite".into(), "Use `WAL` mode".into()], ..WorkSummary::default() };
        let requests = summary.build_requests();
        assert_eq!(requests[0].title.as_deref(), Some("Use SQLite"));
        assert_eq!(requests[0].body, None);
        assert_eq!(requests[1].title.as_deref(), Some("Use WAL mode"));
        assert_eq!(requests[1].body.as_deref(), Some("Use `WAL` mode"));
    }

    #[test]
    fn reason_omits_empty_lists() {
        let summary = WorkSummary { touched_files: vec!["a.rs".into(), "b.rs".into()], ..WorkSummary::default() };
        assert_eq!(summary.render_reason(), format!("{SUMMARY_REASON_PREFIX}\n\nFiles: a.rs; b.rs"));
    }
}
