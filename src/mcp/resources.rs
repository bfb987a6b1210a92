//! The MCP resources under `harness://`.

use std::path::Path;

use miette::Result;
use rmcp::ErrorData;
use rmcp::model::{ReadResourceResult, Resource, ResourceContents, ResourceTemplate};
use serde_json::{Value, json};

use super::Toolset;
use super::error::{RequestError, ToolError};
use super::response::{build_response, format_tool_error};
use super::tool::{ToolContext, ToolEffect};
use crate::evals::{self, EvalCase, EvalProfile, EvalRecord, EvalRecordKind, EvalRun};
use crate::knowledge::NoteFilter;
use crate::state::TraceKind;
use crate::{audit, contracts};

const URI_SCHEME: &str = "harness://";
const ID_PLACEHOLDER: &str = "{id}";
const MAX_RECENT_ITEM_COUNT: usize = 20;

/// Reads a resource. The second parameter is the id in the URI, which is empty unless the resource is a template.
type ResourceReader = fn(&ToolContext, &str) -> Result<Value>;

struct ResourceDefinition {
    /// The URI without its scheme. The path of a template ends in `ID_PLACEHOLDER`.
    path: &'static str,
    toolset: Toolset,
    description: &'static str,
    reader: ResourceReader,
}

const RESOURCES: &[ResourceDefinition] = &[
    ResourceDefinition {
        path: "state",
        toolset: Toolset::Work,
        description: "The current verdict, contract and commands",
        reader: |context, _| Ok(json!(contracts::build_status_overview(&context.open_workspace()?, None)?)),
    },
    ResourceDefinition {
        path: "contracts",
        toolset: Toolset::Work,
        description: "All contracts",
        reader: |context, _| Ok(json!({ "contracts": contracts::list_contracts(&context.open_workspace()?)? })),
    },
    ResourceDefinition {
        path: "contract/{id}",
        toolset: Toolset::Work,
        description: "The contract with this id",
        reader: |context, id| Ok(json!(contracts::get_contract_record(&context.open_workspace()?, id)?)),
    },
    ResourceDefinition {
        path: "traces/recent",
        toolset: Toolset::Work,
        description: "The most recent traces",
        reader: |context, _| {
            let workspace = context.open_workspace()?;
            Ok(json!(contracts::list_traces(&workspace, None, None, MAX_RECENT_ITEM_COUNT)?))
        },
    },
    ResourceDefinition {
        path: "gates/recent",
        toolset: Toolset::Work,
        description: "The current verdict and the most recent verifications",
        reader: read_recent_gate_results,
    },
    ResourceDefinition {
        path: "governance/policy",
        toolset: Toolset::Work,
        description: "The configured policy",
        reader: |context, _| Ok(json!({ "policy": audit::describe_policy(&context.open_workspace()?) })),
    },
    ResourceDefinition {
        path: "governance/report",
        toolset: Toolset::Work,
        description: "The audit report, as Markdown",
        reader: |context, _| {
            let report = audit::build_governance_report(&context.open_workspace()?, None)?;
            Ok(json!({ "markdown": report.render_markdown() }))
        },
    },
    ResourceDefinition {
        path: "harness/spec",
        toolset: Toolset::Work,
        description: "The configuration in natural language, as Markdown",
        reader: |context, _| {
            let report = audit::build_portable_spec(&context.open_workspace()?)?;
            Ok(json!({ "markdown": report.render_markdown() }))
        },
    },
    ResourceDefinition {
        path: "observability/report",
        toolset: Toolset::Work,
        description: "The observability report, as Markdown",
        reader: |context, _| {
            let report = audit::build_observability_report(&context.open_workspace()?, None, (10, 10))?;
            Ok(json!({ "markdown": report.render_markdown() }))
        },
    },
    ResourceDefinition {
        path: "knowledge/index",
        toolset: Toolset::Knowledge,
        description: "An index of all notes",
        reader: |context, _| list_notes(context, usize::MAX),
    },
    ResourceDefinition {
        path: "knowledge/recent",
        toolset: Toolset::Knowledge,
        description: "The most recent notes",
        reader: |context, _| list_notes(context, MAX_RECENT_ITEM_COUNT),
    },
    ResourceDefinition {
        path: "knowledge/item/{id}",
        toolset: Toolset::Knowledge,
        description: "The full text of the note with this id",
        reader: read_note,
    },
    ResourceDefinition {
        path: "evals/cases",
        toolset: Toolset::Evals,
        description: "All eval cases",
        reader: |context, _| Ok(serialize_records(evals::list_eval_records::<EvalCase>(&context.open_workspace()?)?)),
    },
    ResourceDefinition {
        path: "evals/runs",
        toolset: Toolset::Evals,
        description: "All eval runs",
        reader: |context, _| Ok(serialize_records(evals::list_eval_records::<EvalRun>(&context.open_workspace()?)?)),
    },
    ResourceDefinition {
        path: "eval-case/{id}",
        toolset: Toolset::Evals,
        description: "The eval case with this id",
        reader: |context, id| find_record(evals::list_eval_records::<EvalCase>(&context.open_workspace()?)?, id),
    },
    ResourceDefinition {
        path: "eval-run/{id}",
        toolset: Toolset::Evals,
        description: "The eval run with this id",
        reader: |context, id| find_record(evals::list_eval_records::<EvalRun>(&context.open_workspace()?)?, id),
    },
    ResourceDefinition {
        path: "harness-profiles",
        toolset: Toolset::Evals,
        description: "All configuration profiles",
        reader: |context, _| {
            Ok(serialize_records(evals::list_eval_records::<EvalProfile>(&context.open_workspace()?)?))
        },
    },
    ResourceDefinition {
        path: "harness-profile/{id}",
        toolset: Toolset::Evals,
        description: "The configuration profile with this id",
        reader: |context, id| find_record(evals::list_eval_records::<EvalProfile>(&context.open_workspace()?)?, id),
    },
    ResourceDefinition {
        path: "harness-proposals",
        toolset: Toolset::Evals,
        description: "All configuration proposals",
        reader: |context, _| Ok(serialize_records(evals::list_eval_proposals(&context.open_workspace()?)?)),
    },
    ResourceDefinition {
        path: "harness-proposal/{id}",
        toolset: Toolset::Evals,
        description: "The configuration proposal with this id",
        reader: |context, id| find_record(evals::list_eval_proposals(&context.open_workspace()?)?, id),
    },
    ResourceDefinition {
        path: "promotion-decisions",
        toolset: Toolset::Evals,
        description: "All promotion decisions",
        reader: |context, _| Ok(serialize_records(evals::list_promotion_decisions(&context.open_workspace()?)?)),
    },
    ResourceDefinition {
        path: "promotion-decision/{id}",
        toolset: Toolset::Evals,
        description: "The promotion decision with this id",
        reader: |context, id| find_record(evals::list_promotion_decisions(&context.open_workspace()?)?, id),
    },
];

fn read_recent_gate_results(context: &ToolContext, _: &str) -> Result<Value> {
    let workspace = context.open_workspace()?;
    let status = contracts::build_status_overview(&workspace, None)?;
    let trace_log = contracts::list_traces(&workspace, Some(TraceKind::Verification), None, MAX_RECENT_ITEM_COUNT)?;
    Ok(json!({
        "verdict": status.verdict,
        "headline": status.headline,
        "commands": status.commands,
        "verifications": trace_log.traces,
    }))
}

fn list_notes(context: &ToolContext, max_note_count: usize) -> Result<Value> {
    Ok(json!(context.open_note_store()?.list_notes(&NoteFilter::default(), max_note_count)))
}

fn read_note(context: &ToolContext, id: &str) -> Result<Value> {
    let (note, text) =
        context.open_note_store()?.get_note(id).ok_or_else(|| ToolError::UnknownNote { id: id.into() })?;
    Ok(json!({ "note": note, "text": text }))
}

fn serialize_records<T: EvalRecordKind>(records: Vec<EvalRecord<T>>) -> Value {
    json!({ T::DIRECTORY: records })
}

fn find_record<T: EvalRecordKind>(records: Vec<EvalRecord<T>>, id: &str) -> Result<Value> {
    match records.iter().find(|record| record.id == id) {
        Some(record) => Ok(json!(record)),
        None => Err(ToolError::UnknownEvalRecord { kind: T::SUBCOMMAND, id: id.into() }.into()),
    }
}

impl ResourceDefinition {
    fn is_template(&self) -> bool {
        self.path.ends_with(ID_PLACEHOLDER)
    }

    fn format_uri(&self) -> String {
        format!("{URI_SCHEME}{}", self.path)
    }

    /// Returns the percent-encoded id in `uri`, or `None` if `uri` does not refer to this resource.
    fn match_uri<'a>(&self, uri: &'a str) -> Option<&'a str> {
        let id = uri.strip_prefix(URI_SCHEME)?.strip_prefix(self.path.trim_end_matches(ID_PLACEHOLDER))?;
        let has_id = !id.is_empty();
        (has_id == self.is_template()).then_some(id)
    }
}

pub(super) fn list_resources(is_toolset_enabled: impl Fn(Toolset) -> bool) -> Vec<Resource> {
    RESOURCES
        .iter()
        .filter(|resource| is_toolset_enabled(resource.toolset) && !resource.is_template())
        .map(|resource| Resource::new(resource.format_uri(), resource.path).with_description(resource.description))
        .collect()
}

pub(super) fn list_resource_templates(is_toolset_enabled: impl Fn(Toolset) -> bool) -> Vec<ResourceTemplate> {
    RESOURCES
        .iter()
        .filter(|resource| is_toolset_enabled(resource.toolset) && resource.is_template())
        .map(|resource| {
            ResourceTemplate::new(resource.format_uri(), resource.path).with_description(resource.description)
        })
        .collect()
}

pub(super) struct ResourceRequest {
    uri: String,
    id: String,
    cursor: Option<String>,
    reader: ResourceReader,
}

fn decode_uri_component(component: &str) -> String {
    percent_encoding::percent_decode_str(component).decode_utf8_lossy().into_owned()
}

/// Finds the enabled resource for `uri`. A `?cursor=…` suffix selects the next page of a truncated resource.
pub(super) fn resolve_resource_uri(
    uri: &str,
    is_toolset_enabled: impl Fn(Toolset) -> bool,
) -> Result<ResourceRequest, RequestError> {
    let (base_uri, cursor) = match uri.split_once("?cursor=") {
        Some((base_uri, cursor)) => (base_uri, Some(decode_uri_component(cursor))),
        None => (uri, None),
    };
    for resource in RESOURCES.iter().filter(|resource| is_toolset_enabled(resource.toolset)) {
        if let Some(id) = resource.match_uri(base_uri) {
            return Ok(ResourceRequest {
                uri: uri.into(),
                id: decode_uri_component(id),
                cursor,
                reader: resource.reader,
            });
        }
    }
    Err(RequestError::UnknownResource { uri: uri.into() })
}

impl ResourceRequest {
    fn read_page(&self, working_directory: Option<&Path>) -> Result<Value> {
        let context = ToolContext::from_directory(working_directory)?;
        let value = (self.reader)(&context, &self.id)?;
        build_response(value, ToolEffect::ReadOnly, self.cursor.as_deref())
    }

    pub(super) fn read_resource(self, working_directory: Option<&Path>) -> Result<ReadResourceResult, ErrorData> {
        let page = match self.read_page(working_directory) {
            Ok(page) => page,
            Err(error) if self.id.is_empty() => return Err(ErrorData::internal_error(format_tool_error(&error), None)),
            Err(error) => return Err(ErrorData::resource_not_found(format_tool_error(&error), None)),
        };
        let contents = match page["markdown"].as_str() {
            Some(markdown) => {
                let mut text = markdown.to_owned();
                if let Some(cursor) = page["cut"][0]["cursor"].as_str() {
                    text += &format!(
                        "\n\nThis resource is truncated. Append ?cursor={cursor} to its URI for the next page."
                    );
                }
                ResourceContents::text(text, self.uri).with_mime_type("text/markdown")
            }
            None => ResourceContents::text(page.to_string(), self.uri).with_mime_type("application/json"),
        };
        Ok(ReadResourceResult::new(vec![contents]))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn id_and_cursor_are_percent_decoded() {
        let request = resolve_resource_uri("harness://contract/a%20b?cursor=tasks%3A5", |_| true).unwrap();
        assert_eq!(request.id, "a b");
        assert_eq!(request.cursor.as_deref(), Some("tasks:5"));
    }

    #[test]
    fn uri_must_match_an_enabled_resource_exactly() {
        let is_resolved = |uri: &str| resolve_resource_uri(uri, |toolset| toolset == Toolset::Work).is_ok();
        assert!(is_resolved("harness://state"));
        for uri in ["harness://state/1", "harness://contract/", "harness://knowledge/index", "file://state"] {
            assert!(!is_resolved(uri), "{uri}");
        }
    }
}
