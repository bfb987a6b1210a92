//! Generates the initial spec, and converts later requests in natural language to proposals.
//!
//! [`build_generation_request`] builds the prompt and [`process_answer`] applies the answer. The same two functions are
//! used whether the model is the calling agent or an HTTP API.

mod answer;
mod code_structure;
mod description;
mod design_system;
mod draft;
mod draft_writer;
mod error;
mod llm_client;
mod markdown;
mod request;
mod settings;

pub use answer::{GenerationStatus, process_answer};
pub use design_system::{DesignSystemImport, set_tokens, sync_design_system};
pub use draft_writer::generate_spec_from_code;
pub use error::{GenerateError, Result};
pub use llm_client::{LlmClient, ModelError};
pub use request::build_generation_request;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
pub use settings::{GenerationMode, ModelSettings, UserSettings};

use crate::repo::Repo;
use crate::spec::{Proposal, SpecChange, load_spec};
use crate::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum GenerationKind {
    Init,
    Reverse,
    Chat,
    Structure,
}

impl GenerationKind {
    /// An initial draft requires an empty spec. The other kinds require a configured repository.
    fn check_preconditions(self, workspace: &Workspace) -> Result<()> {
        match self {
            Self::Init | Self::Reverse if !load_spec(workspace)?.entries.is_empty() => Err(GenerateError::SpecExists),
            Self::Chat | Self::Structure if !workspace.get_layout().has_root_file => Err(GenerateError::MissingSpec),
            _ => Ok(()),
        }
    }
}

/// The prompt and the answer schema that are sent to a model.
#[derive(Clone, Serialize, Deserialize)]
pub struct GenerationRequest {
    pub purpose: GenerationKind,
    pub instructions: String,
    /// The untrusted input. Each section is quoted, and secrets are redacted.
    pub context: String,
    pub schema: Value,
    /// The validation errors of the first answer. Empty unless this request is a retry.
    pub faults: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SpecChangeSet {
    /// One or two sentences for the user
    reply: String,
    changes: Vec<SpecChange>,
}

#[derive(Default, Serialize)]
pub struct GenerationOutcome {
    /// The paths that were written. Empty for changes to an existing spec, which only create proposals.
    pub files: Vec<String>,
    pub questions: Vec<(String, String)>,
    pub warnings: Vec<String>,
    pub reply: Option<String>,
    pub proposals: Vec<Proposal>,
}

/// Sends `request` to the model API of `client` and applies the answer.
pub fn run_generation(repo: &Repo, client: &LlmClient, mut request: GenerationRequest) -> Result<GenerationOutcome> {
    loop {
        let answer = client.request_completion(&request)?;
        match process_answer(repo, request, answer)? {
            GenerationStatus::Done(outcome) => return Ok(outcome),
            GenerationStatus::Retry(retry_request) => request = retry_request,
        }
    }
}
