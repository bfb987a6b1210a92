//! Argument types and formatting functions that several tools share.

use serde_json::{Value, json};

use crate::mcp::error::ToolError;
use crate::mcp::tool::arguments;
use crate::spec::Proposal;

pub(super) const PENDING_APPROVAL_ADVICE: &str = "A proposal has no effect until the user approves it. Call harness_review, or ask the user to run `harness spec review`.";

arguments! {
    NoArguments { ; }
    LimitArguments { ; limit: Option<usize> }
}

/// An id, as a string or an integer.
#[derive(serde::Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "a string or a non-negative integer")]
#[schemars(with = "String")]
pub(super) enum IdArgument {
    Number(u64),
    Name(String),
}

impl IdArgument {
    pub(super) fn parse_number(&self) -> Result<u64, ToolError> {
        match self {
            Self::Number(number) => Ok(*number),
            Self::Name(name) => name.parse().map_err(|_| ToolError::NonNumericId { id: name.clone() }),
        }
    }
}

/// Returns one line of the form `Label: a; b` for each non-empty list in `lists`.
pub(super) fn format_labelled_lists(lists: &[(&str, &[String])]) -> Vec<String> {
    lists
        .iter()
        .filter(|(_, items)| !items.is_empty())
        .map(|(label, items)| format!("{label}: {}", items.join("; ")))
        .collect()
}

pub(super) fn serialize_proposal(proposal: &Proposal) -> Value {
    let status = match &proposal.decision {
        None => "pending",
        Some(decision) if decision.approved => "approved",
        Some(_) => "rejected",
    };
    json!({
        "id": proposal.id,
        "path": proposal.path,
        "status": status,
        "title": proposal.render_title(),
        "rationale": proposal.why,
        "diff": proposal.render_diff(),
        "decided": proposal.decision,
    })
}

pub(super) fn serialize_proposals(proposals: &[Proposal]) -> Vec<Value> {
    proposals.iter().map(serialize_proposal).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numeric_id_is_accepted_as_an_integer_or_a_string() {
        let parse_id = |value: Value| serde_json::from_value::<IdArgument>(value).unwrap().parse_number().ok();
        assert_eq!(parse_id(json!(7)), Some(7));
        assert_eq!(parse_id(json!("7")), Some(7));
        assert_eq!(parse_id(json!("seven")), None);
    }

    #[test]
    fn empty_lists_are_omitted() {
        let paths = ["a.log".to_owned(), "b.log".to_owned()];
        assert_eq!(format_labelled_lists(&[("Notes", &[]), ("Evidence", &paths)]), ["Evidence: a.log; b.log"]);
    }
}
