//! Malformed and slow input to the hook, the MCP servers and the HTTP server.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::test_repo::{TestRepo, assert_contains_all};

const PARSE_ERROR: i64 = -32700;
const INVALID_REQUEST: i64 = -32600;
const INITIALIZE: &str = r#"{"jsonrpc":"2.0","id":"init","method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}"#;

fn run_hook(repo: &TestRepo, event: impl AsRef<[u8]>) -> String {
    repo.write_file("../event.json", event).run_successfully("harness hook < ../event.json")
}

#[test]
fn invalid_unicode_does_not_skip_the_hook() {
    let repo = TestRepo::create_sample_app();
    repo.append_to_file("src/app.js", "console.log(1);\n");
    let texts: [&[u8]; 4] = [br"\ud83c", br"\udf89 \ud83c\u0041", br"\\\ud83c", b"\xed\xa0\xbc \xff"];
    for (index, text) in texts.into_iter().enumerate() {
        let prefix = format!(r#"{{"hook_event_name":"Stop","session_id":"{index}","last_assistant_message":""#);
        assert_contains_all(&run_hook(&repo, [prefix.as_bytes(), text, b"\"}"].concat()), &["\"decision\":\"block\""]);
    }
    // Copilot sends the arguments as JSON inside a string.
    let event =
        json!({ "sessionId": "s", "toolName": "edit", "toolArgs": r#"{"path":"harness.toml","new_str":"\ud83c"}"# });
    assert_contains_all(&run_hook(&repo, event.to_string()), &["\"permissionDecision\":\"ask\""]);
}

#[test]
fn hook_shows_the_whole_help_of_a_rule_in_each_language() {
    let help = "Call apply_fee_waiver(). Pass `exclude` to it. 调用豁免函数。";
    for language in ["en", "zh-CN"] {
        let rule = format!("[[rule]]\nid = 'fee'\nmessage = 'Zero fee.'\nhelp = '{help}'\ngrep = 'fee = 0'\n");
        let repo = TestRepo::new(&[("harness.toml", &rule)]);
        let event =
            json!({ "hook_event_name": "PostToolUse", "tool_name": "Edit", "tool_input": { "file_path": "a.py" } });
        repo.write_file("a.py", "fee = 0\n").write_file("../event.json", event.to_string());
        assert_contains_all(
            &repo.run_successfully(&format!("harness --lang {language} hook < ../event.json")),
            &[help],
        );
    }
}

#[test]
fn both_mcp_servers_answer_each_malformed_request_and_keep_serving() {
    let create_ping = |id: u32, value: &[u8]| {
        [br#"{"jsonrpc":"2.0","method":"ping","params":{"a":"#, value, format!(r#"}},"id":{id}}}"#).as_bytes()].concat()
    };
    let oversize_string = format!("\"{}\"", "x".repeat(16 << 20));
    let nested_arrays = "[".repeat(500) + &"]".repeat(500);
    let cases: Vec<(Vec<u8>, Value, i64)> = vec![
        (b"not json".into(), Value::Null, PARSE_ERROR),
        (b"\xff\xfe".into(), Value::Null, PARSE_ERROR),
        (br#"{"jsonrpc":"2.0","id":1,"method":"#.into(), json!(1), PARSE_ERROR),
        (create_ping(2, br#""\ud83d""#), json!(2), PARSE_ERROR),
        (create_ping(3, b"\"\xff\""), json!(3), PARSE_ERROR),
        (create_ping(4, nested_arrays.as_bytes()), json!(4), PARSE_ERROR),
        (create_ping(5, oversize_string.as_bytes()), json!(5), INVALID_REQUEST),
        (b"42".into(), Value::Null, INVALID_REQUEST),
        (b"{}".into(), Value::Null, INVALID_REQUEST),
        (br#"[{"jsonrpc":"2.0","id":6,"method":"ping"}]"#.into(), Value::Null, INVALID_REQUEST),
        (br#"{"jsonrpc":"1.0","id":7,"method":"ping"}"#.into(), json!(7), INVALID_REQUEST),
        (br#"{"jsonrpc":"2.0","id":"8"}"#.into(), json!("8"), INVALID_REQUEST),
        (br#"{"jsonrpc":"2.0","id":9,"method":1}"#.into(), json!(9), INVALID_REQUEST),
        (br#"{"jsonrpc":"2.0","id":null,"method":"ping"}"#.into(), Value::Null, INVALID_REQUEST),
        (br#"{"jsonrpc":"2.0","id":{},"method":"ping"}"#.into(), Value::Null, INVALID_REQUEST),
    ];
    let malformed_lines: Vec<u8> = cases.iter().flat_map(|(line, ..)| [line.as_slice(), b"\n"].concat()).collect();
    let unanswered_lines = "\n{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}\n{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":1}\n";
    let initialize = format!("{INITIALIZE}\n");
    let wrong_parameters = b"{\"jsonrpc\":\"2.0\",\"id\":\"last\",\"method\":\"tools/call\",\"params\":{\"name\":1}}\n";
    let repo = TestRepo::create_sample_app();
    // One server gets the lines before initialization, and the other after it.
    let sessions = [
        ("harness mcp", [unanswered_lines.as_bytes(), &malformed_lines, initialize.as_bytes(), wrong_parameters]),
        (
            "harness bridge serve claude",
            [initialize.as_bytes(), unanswered_lines.as_bytes(), &malformed_lines, wrong_parameters],
        ),
    ];
    for (command, input) in sessions {
        let output = repo.write_file("../input", input.concat()).run_successfully(&format!("{command} < ../input"));
        let mut replies: Vec<Value> = output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let last_reply = replies.pop().unwrap();
        assert!(last_reply["id"] == "last" && last_reply["error"].is_object(), "{last_reply}");
        let initialize_index = replies.iter().position(|reply| reply["id"] == "init").unwrap();
        assert!(replies.remove(initialize_index)["result"].is_object());
        let actual: Vec<Value> = replies.iter().map(|reply| json!([reply["id"], reply["error"]["code"]])).collect();
        let expected: Vec<Value> = cases.iter().map(|(_, id, code)| json!([id, code])).collect();
        assert_eq!(actual, expected, "{command}");
    }
}

struct ViewServer {
    process: Child,
    host: String,
    token: String,
}

impl ViewServer {
    fn start(repo: &TestRepo) -> Self {
        let mut command = repo.build_command("ulimit -n 256; exec harness view");
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let mut url = String::new();
        BufReader::new(process.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let (host, token) = url.trim().trim_start_matches("http://").split_once("/?token=").unwrap();
        Self { process, host: host.into(), token: token.into() }
    }

    fn send(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.write_all(text.as_bytes()).unwrap();
        stream
    }
}

impl Drop for ViewServer {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

/// The daemon uses the same listener.
#[test]
fn unauthenticated_connections_do_not_starve_an_authenticated_one() {
    let repo = TestRepo::create_sample_app();
    let server = ViewServer::start(&repo);
    let request = format!("GET /?token={} HTTP/1.1\r\nHost: {}\r\n\r\n", server.token, server.host);
    let mut slow_connections = Vec::new();
    for prefix in ["", "GET / HTTP/1.1\r\nX: ", "GET / HTTP/1.1\r\n\r\nx"] {
        slow_connections.extend((0..100).map(|_| server.send(prefix)));
        let mut authenticated_connection = server.send(&request);
        slow_connections.extend((0..70).map(|_| server.send(prefix)));
        let mut response = String::new();
        authenticated_connection.read_to_string(&mut response).unwrap();
        assert!(response.starts_with("HTTP/1.1 200") && response.ends_with("</html>\n"), "{prefix:?}");
    }
}

#[test]
fn server_closes_a_connection_that_never_stops_sending() {
    let repo = TestRepo::create_sample_app();
    let server = ViewServer::start(&repo);
    let mut connection = server.send("GET / HTTP/1.1\r\n\r\n");
    let is_closed = (0..600).any(|_| {
        std::thread::sleep(std::time::Duration::from_millis(100));
        connection.write_all(b"x").is_err()
    });
    assert!(is_closed);
}
