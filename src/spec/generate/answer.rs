//! Validates a model's answer, and applies it as an initial spec or as proposals.

use std::fmt::Display;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::draft::SpecDraft;
use super::draft_writer::write_spec_draft;
use super::request::build_retry_request;
use super::{GenerateError, GenerationKind, GenerationOutcome, GenerationRequest, Result, SpecChangeSet};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::repo::Repo;
use crate::spec::change::{ChangeSetOutcome, propose_spec_changes};
use crate::workspace::Workspace;

const MAX_SCHEMA_ERROR_CHARS: usize = 400;

pub enum GenerationStatus {
    Done(GenerationOutcome),
    Retry(GenerationRequest),
}

/// Applies `answer`. The first invalid answer to a request produces a retry, and the second is an error. An invalid
/// answer is never written.
pub fn process_answer(repo: &Repo, request: GenerationRequest, mut answer: Value) -> Result<GenerationStatus> {
    sanitize_answer(&mut answer);
    let is_first_attempt = request.faults.is_empty();
    match apply_answer(repo, request.purpose, &answer) {
        Err(GenerateError::InvalidAnswer { validation_errors }) if is_first_attempt => {
            Ok(GenerationStatus::Retry(build_retry_request(request, &answer, validation_errors)))
        }
        result => result.map(GenerationStatus::Done),
    }
}

fn apply_answer(repo: &Repo, purpose: GenerationKind, answer: &Value) -> Result<GenerationOutcome> {
    match purpose {
        GenerationKind::Init | GenerationKind::Reverse => {
            let mut draft: SpecDraft = parse_answer(answer)?;
            draft.disambiguate_node_titles();
            write_spec_draft(repo, purpose, &draft)
        }
        GenerationKind::Chat | GenerationKind::Structure => {
            let SpecChangeSet { reply, changes } = parse_answer(answer)?;
            match propose_spec_changes(&Workspace::from_repo(repo)?, changes)? {
                ChangeSetOutcome::Queued(proposals) => {
                    Ok(GenerationOutcome { reply: Some(reply), proposals, ..GenerationOutcome::default() })
                }
                ChangeSetOutcome::Invalid(validation_errors) => Err(GenerateError::InvalidAnswer { validation_errors }),
            }
        }
    }
}

/// Redacts secrets in `value`, and removes null members, which models write for fields that they mean to omit.
fn sanitize_answer(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(sanitize_answer),
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(sanitize_answer);
        }
        Value::String(text) => *text = Redacted::known_formats_only(text).into_string(),
        _ => {}
    }
}

fn parse_answer<T: DeserializeOwned>(answer: &Value) -> Result<T> {
    if !answer.is_object() {
        return Err(build_schema_error(tr!("expected a JSON object, but received {answer}", answer)));
    }
    serde_path_to_error::deserialize(answer).map_err(build_schema_error)
}

fn build_schema_error(cause: impl Display) -> GenerateError {
    let cause = Redacted::new(&cause.to_string()).truncate(MAX_SCHEMA_ERROR_CHARS);
    let message = tr!("The answer does not match the schema: {cause}", cause);
    GenerateError::InvalidAnswer { validation_errors: vec![message] }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn null_members_are_removed_at_every_depth() {
        let mut answer = json!({ "reply": null, "changes": [{ "key": null, "phase": 1 }] });
        sanitize_answer(&mut answer);
        assert_eq!(answer, json!({ "changes": [{ "phase": 1 }] }));
    }

    #[test]
    fn schema_error_names_the_path_of_the_invalid_field() {
        let result = parse_answer::<SpecDraft>(&json!({ "steps": [{ "key": "a", "title": 1 }] }));
        assert!(result.is_err_and(|error| error.to_string().contains("steps[0].title")));
    }
}
