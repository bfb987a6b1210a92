//! A mock of the parts of GitHub's API that the Action reads.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread;

use serde_json::{Value, json};

const PAGE_SIZE: usize = 100;

pub struct MockGithubApi {
    pub url: String,
    state: Arc<Mutex<MockGithubState>>,
}

#[derive(Default)]
pub struct MockGithubState {
    /// The head commit and the reviews of each pull request, by number.
    pub pull_requests: HashMap<u64, (String, Vec<Value>)>,
    /// The pull requests that contain each commit.
    pub pull_requests_by_commit: HashMap<String, Value>,
    /// A path suffix, and the status and body returned for every request whose path has that suffix.
    pub injected_error: Option<(&'static str, u16, &'static str)>,
}

/// Builds a review in the COMMENTED state. The mock uses `login` as the author's permission; `bot` has write access.
pub fn build_review(login: &str, commit: &str, body: &str) -> Value {
    let author = json!({"__typename": if login == "bot" { "Bot" } else { "User" }, "login": login});
    json!({
        "author": author, "body": body, "commit": {"oid": commit},
        "editor": null, "lastEditedAt": null, "state": "COMMENTED",
    })
}

impl MockGithubApi {
    pub fn start_server() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let api = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = Arc::clone(&api.state);
        thread::spawn(move || {
            for stream in listener.incoming() {
                handle_request(&stream.unwrap(), &state);
            }
        });
        api
    }

    pub fn lock_state(&self) -> MutexGuard<'_, MockGithubState> {
        self.state.lock().unwrap()
    }

    pub fn set_reviews(&self, number: u64, head: &str, reviews: Vec<Value>) {
        self.lock_state().pull_requests.insert(number, (head.to_owned(), reviews));
    }
}

fn handle_request(mut stream: &TcpStream, state: &Mutex<MockGithubState>) {
    let mut reader = BufReader::new(stream);
    let lines: Vec<String> = reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
    let get_header = |name: &str| lines.iter().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    let mut body = vec![0; get_header("Content-Length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let path = lines[0].split([' ', '?']).nth(1).unwrap();

    let state = state.lock().unwrap();
    let (status, response_body) = match state.injected_error {
        _ if get_header("Authorization") != Some("Bearer made-up-token") => (401, String::new()),
        Some((suffix, status, response_body)) if path.ends_with(suffix) => (status, response_body.to_owned()),
        _ => state
            .route_request(path, &body)
            .map_or((404, String::new()), |response_body| (200, response_body.to_string())),
    };
    write!(
        stream,
        "HTTP/1.1 {status} Mock\r\nContent-Length: {}\r\nConnection: close\r\n\r\n{response_body}",
        response_body.len()
    )
    .unwrap();
}

impl MockGithubState {
    fn route_request(&self, path: &str, body: &[u8]) -> Option<Value> {
        let path = path.strip_prefix("/api/v3/repos").or(path.strip_prefix("/repos")).unwrap_or(path);
        match path.split('/').collect::<Vec<_>>()[1..] {
            ["graphql"] | ["api", "graphql"] => {
                self.get_review_page(&serde_json::from_slice::<Value>(body).ok()?["variables"])
            }
            ["o", "r", "collaborators", "bot", "permission"] => Some(json!({"permission": "write"})),
            ["o", "r", "collaborators", login, "permission"] => Some(json!({"permission": login})),
            ["o", "r", "commits", commit_id, "pulls"] => {
                Some(self.pull_requests_by_commit.get(commit_id).cloned().unwrap_or(json!([])))
            }
            _ => None,
        }
    }

    fn get_review_page(&self, variables: &Value) -> Option<Value> {
        let (head, reviews) = self.pull_requests.get(&variables["number"].as_u64()?).cloned().unwrap_or_default();
        let start = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let end = reviews.len().min(start + PAGE_SIZE);
        let page_info = json!({"hasNextPage": end < reviews.len(), "endCursor": end.to_string()});
        let pull_request =
            json!({"headRefOid": head, "reviews": {"pageInfo": page_info, "nodes": reviews[start..end]}});
        (variables["owner"] == "o" && variables["name"] == "r")
            .then(|| json!({"data": {"repository": {"pullRequest": pull_request}}}))
    }
}
