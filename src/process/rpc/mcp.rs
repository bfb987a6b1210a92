//! A minimal MCP client, which starts a server and sends it sequential requests.

use std::io;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use thiserror::Error;

use super::client::{JsonRpcClient, JsonRpcProtocol, extract_result};
use crate::i18n::tr;

const MCP_PROTOCOL: JsonRpcProtocol =
    JsonRpcProtocol { includes_version_field: true, build_response: None, topic_pointer: None };

#[derive(Debug, Error)]
enum McpRequestError {
    #[error("{}", tr!("the server did not respond to `{method}`", method))]
    NoResponse { method: String },
    #[error("{}", tr!("the server did not respond to `{method}`, and printed: {stderr_tail}", method, stderr_tail))]
    NoResponseWithStderr { method: String, stderr_tail: String },
    #[error("{}", tr!("the server rejected `{method}`: {message}", method, message))]
    Rejected { method: String, message: String },
}

/// Terminates the server and its descendants when dropped.
pub struct McpConnection {
    client: JsonRpcClient,
    deadline: Instant,
}

impl McpConnection {
    /// `timeout` is the total for the handshake and all later requests.
    pub fn connect_to_server(command: Command, timeout: Duration) -> io::Result<Self> {
        let client = JsonRpcClient::spawn_server(command, MCP_PROTOCOL)?;
        let mut connection = Self { client, deadline: Instant::now() + timeout };
        let client_info = json!({ "name": "harness", "version": env!("CARGO_PKG_VERSION") });
        connection.send_request(
            "initialize",
            &json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client_info }),
        )?;
        connection.client.send_notification("notifications/initialized");
        Ok(connection)
    }

    pub fn send_request(&mut self, method: &str, params: &Value) -> io::Result<Value> {
        let (response_sender, response_receiver) = mpsc::channel();
        self.client.send_request(method, params, &response_sender);
        let remaining_time = self.deadline.saturating_duration_since(Instant::now());
        let response = response_receiver.recv_timeout(remaining_time).ok().filter(Value::is_object);
        let method = method.to_owned();
        let result = match response {
            Some(response) => extract_result(response).map_err(|message| McpRequestError::Rejected { method, message }),
            None => Err(self.build_no_response_error(method)),
        };
        result.map_err(io::Error::other)
    }

    fn build_no_response_error(&self, method: String) -> McpRequestError {
        let stderr_tail = self.client.read_stderr_tail();
        if stderr_tail.is_empty() {
            McpRequestError::NoResponse { method }
        } else {
            McpRequestError::NoResponseWithStderr { method, stderr_tail }
        }
    }
}
