//! The daemon's HTTP API. It requires the bearer token, and rejects requests from web pages.

use std::sync::mpsc::{self, Sender};

use percent_encoding::percent_decode_str;
use serde_json::json;

use super::settings::TOKEN_PATH;
use super::status::read_daemon_status;
use crate::config::STATE_DIR;
use crate::i18n::tr;
use crate::loopback::{Listener, Request, Response, build_error_response};
use crate::runner::error::DaemonError;
use crate::runner::error::Result as RunnerResult;
use crate::runner::target_repo::TargetRepo;
use crate::state::{State, write_atomically};

#[derive(Debug, PartialEq, Eq)]
pub enum ControlCommand {
    Pause,
    Resume,
    Freeze,
    Unfreeze,
    Stop,
    Unblock { id: String },
}

pub struct ControlRequest {
    pub command: ControlCommand,
    pub result_sender: Sender<RunnerResult<()>>,
}

/// Starts the server on background threads, and returns the port that it is bound to.
pub fn start_api_server(target: &TargetRepo, port: u16, request_sender: Sender<ControlRequest>) -> RunnerResult<u16> {
    let listener = Listener::bind(port).map_err(DaemonError::Listen)?;
    let token_path = target.state.prepare_path(TOKEN_PATH)?;
    // The new token file would inherit the permissions of an existing one.
    let _ = std::fs::remove_file(&token_path);
    write_atomically(&token_path, listener.token.as_bytes())?;
    let bound_port = listener.port;
    let state = State::from_repo(&target.repo);
    std::thread::spawn(move || listener.serve(|request| handle_request(request, &state, &request_sender)));
    Ok(bound_port)
}

fn handle_request(
    request: &Request<'_>,
    state: &State,
    request_sender: &Sender<ControlRequest>,
) -> Result<Response, Response> {
    if !is_authorized(request) {
        let message = tr!(
            "Send the header `Authorization: Bearer TOKEN`, with the token from {STATE_DIR}/{TOKEN_PATH}.",
            STATE_DIR,
            TOKEN_PATH
        );
        return Err(build_error_response("403 Forbidden", message));
    }
    match (request.method.as_str(), parse_control_command(&request.path)) {
        ("GET", None) if request.path == "/state" => {}
        ("POST", Some(command)) => send_command(command, request_sender)?,
        _ => {
            let message = tr!(
                "The endpoints are GET /state, and POST /pause, /resume, /freeze, /unfreeze, /stop and /unblock/ID."
            );
            return Err(build_error_response("404 Not Found", message));
        }
    }
    let status = read_daemon_status(state).map_err(|error| build_error_response("500 Internal Server Error", error))?;
    Ok(Response::from_json("200 OK", &json!(status)))
}

fn is_authorized(request: &Request<'_>) -> bool {
    let Some((scheme, token)) = request.get_header("authorization").and_then(|value| value.split_once(' ')) else {
        return false;
    };
    request.get_header("origin").is_none() && scheme.eq_ignore_ascii_case("bearer") && request.is_token(token.trim())
}

fn parse_control_command(path: &str) -> Option<ControlCommand> {
    Some(match path {
        "/pause" => ControlCommand::Pause,
        "/resume" => ControlCommand::Resume,
        "/freeze" => ControlCommand::Freeze,
        "/unfreeze" => ControlCommand::Unfreeze,
        "/stop" => ControlCommand::Stop,
        _ => {
            let encoded_id = path.strip_prefix("/unblock/")?;
            ControlCommand::Unblock { id: percent_decode_str(encoded_id).decode_utf8_lossy().into_owned() }
        }
    })
}

/// Sends `command` to the daemon's event loop, and waits for the result.
fn send_command(command: ControlCommand, request_sender: &Sender<ControlRequest>) -> Result<(), Response> {
    let (result_sender, result_receiver) = mpsc::channel();
    let _ = request_sender.send(ControlRequest { command, result_sender });
    match result_receiver.recv() {
        Ok(result) => result.map_err(|error| build_error_response("409 Conflict", error)),
        Err(_) => Err(build_error_response("409 Conflict", tr!("The daemon is stopping."))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn path_is_parsed_as_command_with_percent_decoded_id() {
        assert_eq!(parse_control_command("/freeze"), Some(ControlCommand::Freeze));
        assert_eq!(parse_control_command("/unblock/a%20b"), Some(ControlCommand::Unblock { id: "a b".into() }));
        assert_eq!(parse_control_command("/state"), None);
    }
}
