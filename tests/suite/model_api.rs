//! A mock of a model's API, and the drafting commands against it.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::mcp::client::McpClient;
use crate::spec_generation::build_spec_draft;
use crate::test_repo::{TestRepo, assert_contains_all, generate_fake_secret};

/// An HTTP status line with optional headers, and a response body.
type MockResponse = (&'static str, String);

struct MockApi {
    url: String,
    /// The HTTP header section and the JSON body of each received request.
    requests: Receiver<(String, Value)>,
}

fn start_mock_api(responses: Vec<MockResponse>) -> MockApi {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (sender, requests) = mpsc::channel();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for ((status, body), stream) in responses.into_iter().zip(listener.incoming()) {
            let mut reader = BufReader::new(stream.unwrap());
            let headers: Vec<String> =
                reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
            let length =
                headers.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            let request = serde_json::from_reader(reader.by_ref().take(length.unwrap())).unwrap();
            sender.send((headers.join("\n"), request)).unwrap();
            write!(
                reader.get_mut(),
                "HTTP/1.1 {status}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{body}",
                body.len()
            )
            .unwrap();
        }
    });
    MockApi { url, requests }
}

const PROVIDERS: [&str; 2] = ["anthropic", "openai"];
const API_KEY: &str = "a-made-up-key";

fn build_model_response(provider: &str, model_output: &Value, is_truncated: bool) -> MockResponse {
    let body = match provider {
        "anthropic" => {
            json!({ "content": [{ "type": "tool_use", "input": model_output }], "stop_reason": if is_truncated { "max_tokens" } else { "tool_use" } })
        }
        _ => {
            json!({ "choices": [{ "message": { "content": format!("```json\n{model_output}\n```") }, "finish_reason": if is_truncated { "length" } else { "stop" } }] })
        }
    };
    ("200 OK", body.to_string())
}

fn format_spec_command(provider: &str, api: &MockApi, command: &str) -> String {
    format!(
        "HARNESS_MODEL_PROVIDER={provider} HARNESS_MODEL_BASE_URL={}/v1/ HARNESS_MODEL_API_KEY={API_KEY} harness spec {command}",
        api.url
    )
}

#[test]
fn both_providers_receive_the_mcp_prompt_and_transient_errors_are_retried() {
    let description = format!("A shop. {}", generate_fake_secret("ghp_<alnum:36>"));
    let mcp_prompt = McpClient::new(&TestRepo::new(&[])).call_tool("init", json!({ "description": description }));
    for provider in PROVIDERS {
        let transient_errors = [
            ("429 Too Many Requests\r\nRetry-After: 0", "{}".into()),
            ("500 Oops\r\nretry-after-ms: 1", "<html>".into()),
        ];
        let drafts = vec![
            build_model_response(provider, &json!({}), false),
            build_model_response(provider, &build_spec_draft(), false),
        ];
        let repo = TestRepo::new(&[]);
        let api = start_mock_api([transient_errors.to_vec(), drafts].concat());
        assert_contains_all(
            &repo.run_successfully(&format_spec_command(provider, &api, &format!("init '{description}'"))),
            &["Wrote harness.toml", "Which database?"],
        );
        let requests: Vec<(String, Value)> = api.requests.try_iter().collect();
        let (headers, body) = &requests[0];
        let (path, system, schema) = match provider {
            "anthropic" => ("POST /v1/messages ", &body["system"], &body["tools"][0]["input_schema"]),
            _ => (
                "POST /v1/chat/completions ",
                &body["messages"][0]["content"],
                &body["response_format"]["json_schema"]["schema"],
            ),
        };
        assert!(headers.starts_with(path) && headers.contains(API_KEY) && !body.to_string().contains(&description));
        let context = &body["messages"].as_array().unwrap().last().unwrap()["content"];
        assert_eq!(
            [system, schema, context],
            [&mcp_prompt["instructions"], &mcp_prompt["schema"], &mcp_prompt["context"]]
        );
        assert!(requests.len() == 4 && requests[3].1.to_string().contains("The draft is empty"));
    }
}

#[test]
fn permanent_api_errors_are_reported_and_write_no_files() {
    for provider in PROVIDERS {
        let refusal =
            json!({ "content": [], "stop_reason": "refusal", "choices": [{ "message": { "refusal": "No." } }] });
        let cases: [(Vec<MockResponse>, &str); 8] = [
            (vec![build_model_response(provider, &build_spec_draft(), true)], "truncated at the token limit"),
            (vec![("200 OK", refusal.to_string())], "the model refused: No."),
            (vec![("200 OK\r\nx: y", "{}".into())], "is not in the format of a model API"),
            (
                vec![("401 No", json!({ "error": { "message": format!("Bad key {API_KEY}") } }).to_string())],
                "401: Bad key ****",
            ),
            (vec![("429 Slow\r\nRetry-After: 3600", String::new())], "Retry in 3600 s"),
            (vec![("500 Oops\r\nRetry-After: 0", "down".into()); 3], "500: down"),
            (vec![("307 Moved\r\nLocation: /elsewhere", String::new())], "307"),
            (
                vec![build_model_response(provider, &json!({ "structure": 3 }), false); 2],
                "does not match the schema: structure",
            ),
        ];
        for (responses, expected_message) in cases {
            let repo = TestRepo::new(&[]);
            let expected_request_count = responses.len();
            let api = start_mock_api(responses);
            assert!(
                !repo
                    .assert_error(&format_spec_command(provider, &api, "init Shop"), &[expected_message])
                    .contains(API_KEY)
            );
            assert_eq!(
                (api.requests.try_iter().count(), repo.run_successfully("git status --porcelain")),
                (expected_request_count, String::new())
            );
        }
    }
}

#[test]
fn api_key_is_sent_only_to_a_user_configured_url() {
    let repo = TestRepo::new(&[("harness.toml", "")]);
    let api =
        start_mock_api(vec![build_model_response("openai", &json!({ "reply": "Nothing.", "changes": [] }), false)]);
    repo.write_file(".config/harness/config.toml", format!("[model]\nbase_url = '{}'\n", api.url));
    repo.assert_error("XDG_CONFIG_HOME=.config harness spec chat Hello", &["no model is configured"]);
    McpClient::new(&repo).assert_tool_error(
        "configure",
        json!({ "model": { "base_url": api.url } }),
        "nothing was changed",
    );
    repo.run_successfully(&format!(
        "cp -r .config ~; ANTHROPIC_API_KEY={API_KEY} OPENAI_API_KEY={API_KEY} harness spec chat Hello"
    ));
    assert!(!api.requests.recv().unwrap().0.contains(API_KEY));
    repo.write_file("../home/.config/harness/config.toml", format!("[model]\napi_key = '{API_KEY}'\n"));
    assert!(
        !repo
            .assert_error("harness spec chat Hello", &["line 2", "Set API keys in environment variables"])
            .contains(API_KEY)
    );
}

#[test]
fn unresponsive_server_times_out() {
    let repo = TestRepo::new(&[]);
    let unresponsive_listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let config =
        format!("[model]\nbase_url = 'http://{}'\ntimeout_seconds = 1\n", unresponsive_listener.local_addr().unwrap());
    repo.write_file("../home/.config/harness/config.toml", config).assert_error("harness spec init Shop", &["timeout"]);
}
