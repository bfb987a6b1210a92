//! JSON-RPC over the standard input and output of a child process.

mod client;
mod mcp;

pub use client::{JsonRpcClient, JsonRpcProtocol, extract_result};
pub use mcp::McpConnection;
