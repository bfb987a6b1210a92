//! Serves the page on the loopback interface, to clients that have the token.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{ViewOptions, page_data, render_page};
use crate::config::screen::LayoutBlock;
use crate::i18n::tr;
use crate::loopback::{ListenError, Listener, Request, Response};
use crate::repo::Repo;
use crate::spec::{self, ProposalRequest};
use crate::workspace::Workspace;

pub struct ViewServer {
    listener: Listener,
    repo: Repo,
    options: ViewOptions,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SketchRequest {
    r#ref: String,
    layout: LayoutBlock,
}

fn build_json_response(status: &'static str, mut body: Value) -> Response {
    page_data::sanitize_json(&mut body);
    Response::from_json(status, &body)
}

fn build_error_response(status: &'static str, message: impl std::fmt::Display) -> Response {
    build_json_response(status, json!({ "error": message.to_string() }))
}

impl ViewServer {
    /// Binds `port`, or any free port if it is 0.
    pub fn bind_port(repo: &Repo, options: ViewOptions, port: u16) -> Result<Self, ListenError> {
        Ok(Self { listener: Listener::bind(port)?, repo: repo.clone(), options })
    }

    pub fn get_url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.listener.port, self.listener.token)
    }

    /// Handles requests until the process exits.
    pub fn serve_requests(self) {
        self.listener.serve(move |request| handle_request(&self.repo, &self.options, request));
    }
}

fn handle_request(repo: &Repo, options: &ViewOptions, request: &mut Request<'_>) -> Result<Response, Response> {
    if !request.is_token(request.query.split('&').find_map(|pair| pair.strip_prefix("token=")).unwrap_or_default()) {
        return Err(build_error_response(
            "403 Forbidden",
            tr!("Open the full URL that harness printed, including its token."),
        ));
    }
    match (request.method.as_str(), request.path.as_str()) {
        ("GET", "/") => {
            let body =
                render_page(repo, options).map_err(|error| build_error_response("500 Internal Server Error", error))?;
            Ok(Response { status: "200 OK", content_type: "text/html", body })
        }
        ("POST", "/sketch") if options.can_propose => {
            propose_sketch(repo, request.read_body()?).map_err(|error| build_error_response("400 Bad Request", error))
        }
        _ => Err(build_error_response(
            "404 Not Found",
            tr!("This path does not exist. To approve a proposal, run `harness spec review`."),
        )),
    }
}

fn propose_sketch(repo: &Repo, body: &[u8]) -> Result<Response, Box<dyn std::error::Error>> {
    let sketch: SketchRequest = serde_json::from_slice(body)?;
    let workspace = Workspace::from_repo(repo)?;
    let proposal_request = ProposalRequest {
        target: spec::resolve_screen_reference(&workspace, &sketch.r#ref)?,
        why: "A sketch.".into(),
        layout: Some(sketch.layout),
        ..ProposalRequest::default()
    };
    Ok(build_json_response(
        "200 OK",
        page_data::serialize_proposal(&spec::create_proposal(&workspace, &proposal_request)?, None),
    ))
}
