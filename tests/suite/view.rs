//! The HTTP server of `harness view`. tests/browser tests the page in a browser.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;

use serde_json::json;

use crate::mcp::client::McpClient;
use crate::spec_generation::create_repo_with_generated_spec;
use crate::test_repo::{assert_contains_all, generate_fake_secret};

/// Sends `request` to the host of `url`, as printed by harness, after substituting `TOKEN` and `HOST`.
fn send_http_request(url: &str, request: &str, body: &str) -> String {
    let (host, token) = url.trim().trim_start_matches("http://").split_once("/?token=").unwrap();
    let mut stream = TcpStream::connect(host).unwrap();
    let mut response = String::new();
    let headers = request.replace("TOKEN", token).replace("HOST", host).replace('\n', "\r\n");
    write!(stream, "{headers}\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    stream.read_to_string(&mut response).unwrap();
    response
}

const SKETCH_BODY: &str =
    r#"{"ref": "structure/订单", "layout": {"el": "page", "dir": "row", "children": [{"el": "chart", "span": 4}]}}"#;
const SKETCH_REQUEST: &str = "POST /sketch?token=TOKEN HTTP/1.1\nHost: HOST";

#[test]
fn server_accepts_only_authorized_requests_and_only_creates_proposals() {
    let repo = create_repo_with_generated_spec();
    let mut url = String::new();
    let mut server =
        repo.build_command("exec harness view").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    BufReader::new(server.stdout.take().unwrap()).read_line(&mut url).unwrap();
    let oversize_body = " ".repeat(300_000);
    let oversize_headers = format!("{SKETCH_REQUEST}\nX: {}", "x".repeat(40_000));
    let cases = [
        ("GET /?token=TOKEN HTTP/1.1\nHost: HOST", "", "200"),
        ("GET / HTTP/1.1\nHost: HOST", "", "403"),
        ("GET /?token=TOKEN0 HTTP/1.1\nHost: HOST", "", "403"),
        ("GET /?token=TOKEN HTTP/1.1\nHost: shop.example", "", "403"),
        (&format!("{SKETCH_REQUEST}\nOrigin: http://shop.example"), SKETCH_BODY, "403"),
        ("POST /approve?token=TOKEN HTTP/1.1\nHost: HOST", "{}", "404"),
        (SKETCH_REQUEST, &oversize_body, "413"),
        (&oversize_headers, "", "431"),
        (SKETCH_REQUEST, &SKETCH_BODY.replace("structure/订单", "policy/protected"), "400"),
        (SKETCH_REQUEST, &SKETCH_BODY.replace('4', "13"), "400"),
        (&format!("{SKETCH_REQUEST}\nOrigin: http://HOST"), SKETCH_BODY, "200"),
    ];
    let statuses = cases.map(|(request, body, _)| send_http_request(&url, request, body)[9..12].to_owned());
    server.kill().and_then(|()| server.wait()).unwrap();
    assert_eq!(statuses, cases.map(|case| case.2));
    assert_contains_all(
        &repo.run_successfully("cat harness/proposals/*"),
        &["-    table", "+    page row\n+      chart 4/12"],
    );
    assert!(!repo.read_file("harness/STRUCTURE.md").contains("chart"));
}

#[test]
fn file_and_mcp_tool_render_the_same_escaped_page() {
    let repo = create_repo_with_generated_spec();
    let secret = generate_fake_secret("ghp_<alnum:36>");
    repo.append_to_file("harness/SPEC.md", &format!("\n</script><!-- /*DATA*/ {secret}\n"))
        .run_successfully("harness view --output ../page.html");
    let page = repo.read_file("../page.html");
    let mut client = McpClient::new(&repo);
    assert_eq!(client.try_call_tool("render", json!({}))["content"][1]["resource"]["text"], page);
    assert!(page.matches("</script>").count() == 2 && page.contains("\\u003c/script>") && !page.contains(&secret));
    let url = client.call_tool("render", json!({ "output": "browser" }))["url"].clone();
    assert_contains_all(&send_http_request(url.as_str().unwrap(), SKETCH_REQUEST, SKETCH_BODY), &["404"]);
    let url = client.call_tool("sketch", json!({ "ref": "订单" }))["url"].clone();
    assert_contains_all(&send_http_request(url.as_str().unwrap(), SKETCH_REQUEST, SKETCH_BODY), &["200 OK"]);
}
