//! The JSON-RPC connection to a `codex app-server` process.

use serde_json::{Value, json};
use tempfile::TempDir;

use super::CODEX;
use crate::agent::{AgentError, Result};
use crate::process::rpc::{JsonRpcClient, JsonRpcProtocol};

const METHOD_NOT_FOUND: i32 = -32601;

/// Routes notifications by thread id, so that each turn receives only those of its own thread.
const APP_SERVER_PROTOCOL: JsonRpcProtocol = JsonRpcProtocol {
    includes_version_field: false,
    build_response: Some(build_decline_response),
    topic_pointer: Some("/params/threadId"),
};

pub(super) struct AppServerConnection {
    pub client: JsonRpcClient,
    _temp_directory: TempDir,
}

/// Declines every request from the server, because no user is available to approve one.
fn build_decline_response(request: &Value) -> Value {
    let id = &request["id"];
    match request["method"].as_str().unwrap_or_default() {
        "item/commandExecution/requestApproval" | "item/fileChange/requestApproval" => {
            json!({ "id": id, "result": { "decision": "decline" } })
        }
        "mcpServer/elicitation/request" => json!({ "id": id, "result": { "action": "decline" } }),
        _ => json!({ "id": id, "error": { "code": METHOD_NOT_FOUND, "message": "This client is non-interactive." } }),
    }
}

impl AppServerConnection {
    pub fn spawn_server() -> Result<Self> {
        let (mut command, temp_directory) = super::build_codex_command()?;
        command.arg("app-server").current_dir(temp_directory.path());
        let client = JsonRpcClient::spawn_server(command, APP_SERVER_PROTOCOL)
            .map_err(|error| AgentError::SpawnFailed(CODEX, error))?;
        Ok(Self { client, _temp_directory: temp_directory })
    }
}
