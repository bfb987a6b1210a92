//! Hooks and the MCP server, on a corpus in which ten files have changed.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::BINARY_PATH;
use crate::corpus::Corpus;
use crate::timing::{print_comparison_row, time_command};

pub fn benchmark_hooks_and_mcp(corpus: &Corpus) {
    let diff_output = corpus.run_command(&["git", "diff", "--name-only"]);
    let changed_paths: Vec<&str> = diff_output.lines().collect();
    for (event, operation) in
        [("PreToolUse", "Hook before an edit"), ("PostToolUse", "Hook after an edit with a finding")]
    {
        let time_edit_hook = |path: &&str| {
            time_hook(
                corpus,
                &json!({ "hook_event_name": event, "tool_name": "Edit", "tool_input": { "file_path": path } }),
            )
        };
        print_comparison_row(operation, "git status", || {
            (
                changed_paths.iter().map(time_edit_hook).sum::<Duration>() / changed_paths.len() as u32,
                time_command(corpus, &["git", "status"]),
            )
        });
    }
    let time_check = || time_command(corpus, &[BINARY_PATH, "check"]);
    print_comparison_row("Stop hook", "check", || {
        (time_hook(corpus, &json!({ "hook_event_name": "Stop" })), time_check())
    });

    print_comparison_row("MCP, startup and `tools/list`", "node -e 0", || {
        let start_time = Instant::now();
        let mut server = McpServer::start(corpus, &[]);
        server.send_request("tools/list", &json!({}));
        (start_time.elapsed(), time_command(corpus, &["node", "-e", "0"]))
    });
    let server = std::cell::RefCell::new(McpServer::start(corpus, &[]));
    server.borrow_mut().send_request("tools/list", &json!({}));
    let process_status =
        std::fs::read_to_string(format!("/proc/{}/status", server.borrow().child.id())).unwrap_or_default();
    let peak_memory = process_status.lines().find_map(|line| line.strip_prefix("VmHWM:")).unwrap_or("unknown");
    println!("| MCP, peak memory after `tools/list` | {} | | |", peak_memory.trim());
    print_comparison_row("MCP, `harness_check`", "check", || {
        (server.borrow_mut().send_request("tools/call", &json!({ "name": "harness_check" })).0, time_check())
    });
}

pub fn time_hook(corpus: &Corpus, event: &Value) -> Duration {
    let start_time = Instant::now();
    let mut child =
        corpus.build_command(&[BINARY_PATH, "hook"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    write!(child.stdin.take().unwrap(), "{event}").unwrap();
    let response = String::from_utf8(child.wait_with_output().unwrap().stdout).unwrap();
    assert!(!response.contains("not checked"), "{response}");
    start_time.elapsed()
}

pub struct McpServer {
    child: Child,
    responses: BufReader<ChildStdout>,
}

impl McpServer {
    pub fn start(corpus: &Corpus, options: &[&str]) -> Self {
        let mut child = corpus
            .build_command(&[&[BINARY_PATH, "mcp"], options].concat())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut server = Self { responses: BufReader::new(child.stdout.take().unwrap()), child };
        let client_info = json!({ "name": "bench", "version": "1" });
        server.send_request(
            "initialize",
            &json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client_info }),
        );
        server.send_message(&json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        server
    }

    fn send_message(&mut self, message: &Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    pub fn send_request(&mut self, method: &str, params: &Value) -> (Duration, Value) {
        let start_time = Instant::now();
        let mut response = String::new();
        self.send_message(&json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        self.responses.read_line(&mut response).unwrap();
        assert!(response.contains("\"result\"") && !response.contains("\"isError\":true"), "{params}: {response}");
        (start_time.elapsed(), serde_json::from_str(&response).unwrap())
    }
}

impl Drop for McpServer {
    fn drop(&mut self) {
        self.child.wait().unwrap();
    }
}
