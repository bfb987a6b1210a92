//! The definition of an MCP tool: typed arguments, and a handler that calls the library.

use std::path::Path;

use miette::Result;
use rmcp::model::{JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::Toolset;
use super::elicitation::{ElicitationCallback, ElicitationPrompt};
use super::error::ToolError;
use crate::config::ConfigLayout;
use crate::knowledge::NoteStore;
use crate::repo::Repo;
use crate::workspace::Workspace;

/// Declares the argument structs of tools. Fields before the `;` are required, and those after it are optional. The
/// doc comment of a field is its description in the input schema.
macro_rules! arguments {
    ($($name:ident {
        $($(#[$required_attribute:meta])* $required_field:ident: $required_type:ty),* ;
        $($(#[$optional_attribute:meta])* $optional_field:ident: $optional_type:ty),*
    })*) => {$(
        #[derive(serde::Deserialize, schemars::JsonSchema)]
        #[serde(deny_unknown_fields)]
        #[allow(dead_code, reason = "some documented arguments are accepted and ignored")]
        pub(super) struct $name {
            $($(#[$required_attribute])* pub $required_field: $required_type,)*
            $($(#[$optional_attribute])* #[serde(default)] pub $optional_field: $optional_type,)*
        }
    )*};
}
pub(super) use arguments;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ToolEffect {
    ReadOnly,
    /// Read-only, and returns the gate's report in the JSON format of the CLI.
    GateReport,
    /// Adds records or changes a status.
    Additive,
    /// May overwrite or delete existing data.
    Destructive,
    /// May call a model API or an MCP server that the user has configured.
    OpenWorld,
}

impl ToolEffect {
    pub(super) fn is_read_only(self) -> bool {
        matches!(self, Self::ReadOnly | Self::GateReport)
    }
}

/// The repository that a tool call operates on.
#[derive(Clone)]
pub(super) struct ToolContext {
    pub repo: Repo,
}

impl ToolContext {
    pub(super) fn from_directory(directory: Option<&Path>) -> Result<Self> {
        let repo = Repo::discover_without_filters(directory)?;
        // Some clients start the server in `/` or in the home directory, and the gate would read every file there.
        let is_root_or_home =
            repo.get_root().parent().is_none() || std::env::home_dir().is_some_and(|home| home == repo.get_root());
        if !repo.is_in_git() && is_root_or_home {
            return Err(ToolError::NotAProject { directory: repo.get_root().to_owned() }.into());
        }
        Ok(Self { repo })
    }

    pub(super) fn open_workspace(&self) -> Result<Workspace> {
        Ok(Workspace::from_repo(&self.repo)?)
    }

    pub(super) fn open_workspace_with_change(&self) -> Result<Workspace> {
        Ok(Workspace::from_repo_with_change(&self.repo)?)
    }

    pub(super) fn open_note_store(&self) -> Result<NoteStore> {
        Ok(NoteStore::from_layout(&self.repo, &ConfigLayout::from_disk(&self.repo)?))
    }
}

pub(super) enum ToolResponse {
    /// A value that is quoted as untrusted data and paginated before it is sent.
    Structured(Value),
    /// A server-generated `value` that is neither quoted nor paginated. `html` is attached as a resource.
    Verbatim { value: Value, html: Option<String> },
    /// Shows `prompts` to the user. `callback` builds the result from the responses.
    Elicit { prompts: Vec<ElicitationPrompt>, callback: ElicitationCallback },
}

pub(super) fn build_structured_response(value: impl Serialize) -> Result<ToolResponse> {
    Ok(ToolResponse::Structured(json!(value)))
}

type ToolHandler = Box<dyn Fn(&ToolContext, Value) -> Result<ToolResponse> + Send + Sync>;

pub(super) struct McpTool {
    pub name: &'static str,
    pub toolset: Toolset,
    pub effect: ToolEffect,
    description: &'static str,
    build_schema: fn() -> Value,
    handler: ToolHandler,
}

impl McpTool {
    pub(super) fn new<A: DeserializeOwned + JsonSchema + 'static>(
        name: &'static str,
        toolset: Toolset,
        effect: ToolEffect,
        description: &'static str,
        typed_handler: fn(&ToolContext, A) -> Result<ToolResponse>,
    ) -> Self {
        let handler = move |context: &ToolContext, arguments: Value| -> Result<ToolResponse> {
            let arguments = serde_path_to_error::deserialize(arguments).map_err(ToolError::InvalidArguments)?;
            typed_handler(context, arguments)
        };
        let build_schema = crate::prompts::generate_schema::<A>;
        Self { name, toolset, effect, description, build_schema, handler: Box::new(handler) }
    }

    pub(super) fn build_definition(&self) -> rmcp::model::Tool {
        let mut schema = (self.build_schema)();
        schema["properties"]["project_path"] = json!({ "type": "string" });
        let mut annotations = ToolAnnotations::new()
            .read_only(self.effect.is_read_only())
            .open_world(self.effect == ToolEffect::OpenWorld);
        if self.effect.is_read_only() {
            schema["properties"]["cursor"] = json!({ "type": "string" });
        } else {
            annotations =
                annotations.destructive(matches!(self.effect, ToolEffect::Destructive | ToolEffect::OpenWorld));
        }
        let mut schema = schema.as_object().cloned().unwrap_or_default();
        schema.remove("description");
        rmcp::model::Tool::new(self.name, self.description, schema).with_annotations(annotations)
    }

    /// Removes `cursor` from `arguments`. Only a read-only tool accepts one, because each page repeats the call.
    pub(super) fn take_cursor(&self, arguments: &mut JsonObject) -> Option<String> {
        if !self.effect.is_read_only() {
            return None;
        }
        let cursor = arguments.get("cursor")?.as_str()?.to_owned();
        arguments.remove("cursor");
        (!cursor.is_empty()).then_some(cursor)
    }

    /// Runs the handler in the repository at `project_path`, which is relative to `working_directory`. A null
    /// argument counts as absent.
    pub(super) fn invoke_handler(
        &self,
        working_directory: Option<&Path>,
        mut arguments: JsonObject,
    ) -> Result<ToolResponse> {
        arguments.retain(|_, value| !value.is_null());
        let project_directory = match arguments.remove("project_path") {
            Some(Value::String(path)) => Some(working_directory.unwrap_or(Path::new(".")).join(path)),
            Some(_) => return Err(ToolError::InvalidProjectPath.into()),
            None => working_directory.map(Path::to_owned),
        };
        (self.handler)(&ToolContext::from_directory(project_directory.as_deref())?, arguments.into())
    }
}
