//! A minimal MCP client that supports both handshakes: `initialize` and `server/discover`.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::test_repo::TestRepo;

pub struct McpClient {
    server: Child,
    responses: BufReader<ChildStdout>,
    /// The `_meta` of each request, which replaces `initialize` in protocol version 2026-07-28.
    meta: Option<Value>,
    /// The user's response to each elicitation. Null if the client lacks the elicitation capability.
    pub elicitation_response: Value,
    pub elicitation_prompts: Vec<String>,
}

impl McpClient {
    pub fn new(repo: &TestRepo) -> Self {
        Self::start_server(repo, "--toolsets all", false, Value::Null)
    }

    pub fn start_server(repo: &TestRepo, options: &str, uses_discovery: bool, elicitation_response: Value) -> Self {
        Self::from_command(
            repo.build_command(&format!("exec harness mcp {options}")),
            uses_discovery,
            elicitation_response,
        )
    }

    pub fn from_command(mut command: Command, uses_discovery: bool, elicitation_response: Value) -> Self {
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let capabilities = if elicitation_response.is_null() { json!({}) } else { json!({ "elicitation": {} }) };
        let client_info = json!({ "name": "test", "version": "1" });
        let meta = uses_discovery.then(|| {
            json!({
                "io.modelcontextprotocol/protocolVersion": "2026-07-28",
                "io.modelcontextprotocol/clientCapabilities": capabilities,
                "io.modelcontextprotocol/clientInfo": client_info,
            })
        });
        let mut client = Self {
            responses: BufReader::new(server.stdout.take().unwrap()),
            server,
            meta,
            elicitation_response,
            elicitation_prompts: Vec::new(),
        };
        let handshake_result = if uses_discovery {
            client.send_request("server/discover", json!({}))
        } else {
            client.send_request(
                "initialize",
                json!({ "protocolVersion": "2025-06-18", "capabilities": capabilities, "clientInfo": client_info }),
            )
        };
        assert!(handshake_result["instructions"].is_string(), "{handshake_result}");
        if !uses_discovery {
            client.send_message(json!({ "method": "notifications/initialized" }));
        }
        client
    }

    fn send_message(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    /// Returns the `result` of the response, or the entire message if it is an error.
    pub fn send_request(&mut self, method: &str, mut params: Value) -> Value {
        if let Some(meta) = &self.meta {
            params["_meta"] = meta.clone();
        }
        self.send_message(json!({ "id": "ours", "method": method, "params": params }));
        loop {
            let mut line = String::new();
            self.responses.read_line(&mut line).unwrap();
            let message: Value = serde_json::from_str(&line).unwrap();
            if message["method"] != "elicitation/create" {
                return message.get("result").unwrap_or(&message).clone();
            }
            self.elicitation_prompts.push(message["params"]["message"].as_str().unwrap().into());
            self.send_message(json!({ "id": message["id"], "result": self.elicitation_response }));
        }
    }

    pub fn try_call_tool(&mut self, tool: &str, arguments: Value) -> Value {
        let mut params = json!({ "name": format!("harness_{tool}"), "arguments": arguments });
        let result = self.send_request("tools/call", params.clone());
        let Some(input_requests) = result["inputRequests"].as_object() else { return result };
        for (key, input_request) in input_requests {
            self.elicitation_prompts.push(input_request["params"]["message"].as_str().unwrap().into());
            params["inputResponses"][key] = self.elicitation_response.clone();
        }
        params["requestState"] = result["requestState"].clone();
        let final_result = self.send_request("tools/call", params.clone());
        assert!(
            self.send_request("tools/call", params)["error"].is_object(),
            "the server accepted a replayed `requestState`"
        );
        final_result
    }

    #[track_caller]
    pub fn call_tool(&mut self, tool: &str, arguments: Value) -> Value {
        let result = self.try_call_tool(tool, arguments);
        assert!(result["isError"] == false, "{tool}: {result:#}");
        result["structuredContent"].clone()
    }

    #[track_caller]
    pub fn assert_tool_error(&mut self, tool: &str, arguments: Value, expected_text: &str) {
        let result = self.try_call_tool(tool, arguments);
        assert!(
            (result["isError"] == true || result["error"].is_object()) && result.to_string().contains(expected_text),
            "{result:#}"
        );
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        let _ = self.server.wait();
    }
}
