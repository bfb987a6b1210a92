//! A token-authenticated HTTP server on 127.0.0.1. It rejects a request with a foreign `Host` or `Origin` header.

mod connection;

use std::net::{Ipv4Addr, TcpListener};
use std::time::{Duration, Instant};
use std::{io, thread};

use connection::{Admission, Connection, ConnectionQueue};
use miette::Diagnostic;
use serde_json::{Value, json};
use thiserror::Error;

use crate::i18n::tr;
use crate::redact::Redacted;
use crate::util::text::compute_digest;

const MAX_HEAD_BYTES: usize = 16 << 10;
const MAX_BODY_BYTES: usize = 256 << 10;
/// The total time to receive a request, and again to send its response.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(10);
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(10);

#[derive(Debug, Error, Diagnostic)]
#[error("{}", tr!("cannot listen on 127.0.0.1:{port}", port))]
#[diagnostic(help("{}", tr!("Choose another port, or omit the port to use a free one.")))]
pub struct ListenError {
    port: u16,
    pub source: io::Error,
}

pub struct Listener {
    socket: TcpListener,
    pub port: u16,
    pub token: String,
}

pub struct Request<'a> {
    pub method: String,
    pub path: String,
    pub query: String,
    headers: Vec<(String, String)>,
    token: &'a str,
    admission: &'a Admission<'a>,
    /// The part of the body that has been received.
    received: Vec<u8>,
    deadline: Instant,
}

pub struct Response {
    pub status: &'static str,
    pub content_type: &'static str,
    pub body: Redacted,
}

impl Response {
    pub fn from_json(status: &'static str, body: &Value) -> Self {
        Self { status, content_type: "application/json", body: Redacted::from_json(&format!("{body}\n")) }
    }
}

pub fn build_error_response(status: &'static str, message: impl std::fmt::Display) -> Response {
    Response::from_json(status, &json!({ "error": message.to_string() }))
}

/// Appends the next chunk of the request to `received`. Fails at `deadline` or at the end of the stream.
fn read_chunk(connection: &Connection, received: &mut Vec<u8>, deadline: Instant) -> Result<(), Response> {
    let mut chunk = [0; 4096];
    match connection.read(&mut chunk, deadline) {
        Ok(size @ 1..) => {
            received.extend(&chunk[..size]);
            Ok(())
        }
        _ => Err(build_error_response("400 Bad Request", tr!("The request is incomplete."))),
    }
}

impl Request<'_> {
    pub fn get_header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(header_name, _)| header_name.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    /// If `candidate` is the token, the connection becomes authenticated and other connections cannot evict it.
    /// Hashes are compared, so that the duration reveals nothing about the token.
    pub fn is_token(&self, candidate: &str) -> bool {
        let is_valid = compute_digest([candidate]) == compute_digest([self.token]);
        if is_valid {
            self.admission.leave_queue();
        }
        is_valid
    }

    pub fn read_body(&mut self) -> Result<&[u8], Response> {
        let length = self
            .get_header("content-length")
            .and_then(|length| length.parse().ok())
            .filter(|length| *length <= MAX_BODY_BYTES);
        let length = length.ok_or_else(|| {
            build_error_response(
                "413 Content Too Large",
                tr!("The request must have a Content-Length of at most 256 KiB."),
            )
        })?;
        while self.received.len() < length {
            read_chunk(&self.admission.connection, &mut self.received, self.deadline)?;
        }
        Ok(&self.received[..length])
    }
}

impl Listener {
    /// Listens on `port`, or on a free port if `port` is 0, and generates the token.
    pub fn bind(port: u16) -> Result<Self, ListenError> {
        let bind = || -> io::Result<Self> {
            let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            let mut secret = [0; 32];
            getrandom::fill(&mut secret).map_err(|error| io::Error::other(error.to_string()))?;
            Ok(Self { port: socket.local_addr()?.port(), socket, token: compute_digest([secret]) })
        };
        bind().map_err(|source| ListenError { port, source })
    }

    /// Serves until the process exits, with one thread per connection, because browsers open idle connections.
    /// `respond` must call `Request::is_token` before it does any slow work.
    pub fn serve(self, respond: impl Fn(&mut Request<'_>) -> Result<Response, Response> + Sync) {
        let queue = ConnectionQueue::default();
        let listener = &self;
        let respond = &respond;
        thread::scope(|scope| {
            for stream in self.socket.incoming() {
                let Ok(stream) = stream else {
                    // The process may be out of file descriptors until a connection closes.
                    thread::sleep(ACCEPT_RETRY_DELAY);
                    continue;
                };
                let admission = queue.admit_connection(stream);
                let _ =
                    thread::Builder::new().spawn_scoped(scope, move || listener.handle_connection(&admission, respond));
            }
        });
    }

    fn handle_connection(
        &self,
        admission: &Admission<'_>,
        respond: &(impl Fn(&mut Request<'_>) -> Result<Response, Response> + Sync),
    ) -> io::Result<()> {
        let result = match self.read_request(admission) {
            // Only a complete request gets the large stack that parsing source files needs.
            Ok(mut request) => thread::scope(|scope| {
                let builder = thread::Builder::new().stack_size(crate::process::get_stack_size());
                let handler = builder.spawn_scoped(scope, || respond(&mut request))?;
                handler.join().map_err(|_| io::Error::from(io::ErrorKind::Other))
            })?,
            Err(rejection) => Err(rejection),
        };
        let (Ok(Response { status, content_type: kind, body }) | Err(Response { status, content_type: kind, body })) =
            result;
        let head = format!(
            "HTTP/1.1 {status}\r\nContent-Type: {kind}; charset=utf-8\r\nContent-Length: {}\r\nConnection: close\r\n\
             Cache-Control: no-store\r\nReferrer-Policy: same-origin\r\nX-Content-Type-Options: nosniff\r\nX-Frame-Options: DENY\r\n\r\n",
            body.len()
        );
        admission.connection.write_all((head + &body).as_bytes(), Instant::now() + TRANSFER_TIMEOUT)?;
        admission.connection.drain_input()
    }

    fn read_request<'a>(&'a self, admission: &'a Admission<'a>) -> Result<Request<'a>, Response> {
        let mut received = Vec::new();
        let deadline = Instant::now() + TRANSFER_TIMEOUT;
        while memchr::memmem::find(&received, b"\r\n\r\n").is_none() {
            if received.len() > MAX_HEAD_BYTES {
                return Err(build_error_response(
                    "431 Request Header Fields Too Large",
                    tr!("The request headers exceed 16 KiB."),
                ));
            }
            read_chunk(&admission.connection, &mut received, deadline)?;
        }
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        let Ok(httparse::Status::Complete(size)) = head.parse(&received) else {
            return Err(build_error_response("400 Bad Request", tr!("This is not an HTTP request.")));
        };
        let target = head.path.unwrap_or_default();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let request = Request {
            method: head.method.unwrap_or_default().to_owned(),
            path: path.to_owned(),
            query: query.to_owned(),
            headers: head
                .headers
                .iter()
                .map(|header| (header.name.to_owned(), String::from_utf8_lossy(header.value).into_owned()))
                .collect(),
            token: &self.token,
            admission,
            received: received[size..].to_vec(),
            deadline,
        };
        let is_listener_host = |host: &str| {
            ["127.0.0.1", "localhost"].iter().any(|name| host.eq_ignore_ascii_case(&format!("{name}:{}", self.port)))
        };
        let is_same_origin = request
            .get_header("origin")
            .is_none_or(|origin| origin.strip_prefix("http://").is_some_and(is_listener_host));
        if !request.get_header("host").is_some_and(is_listener_host) || !is_same_origin {
            return Err(build_error_response(
                "403 Forbidden",
                tr!("The Host and Origin headers must match this server's address."),
            ));
        }
        Ok(request)
    }
}
