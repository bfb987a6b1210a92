//! A JSON-RPC client that spawns a server and routes its messages to the channels of concurrent callers.

use std::collections::HashMap;
use std::io;
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::process::JsonLinesProcess;
use crate::util::sync::lock_mutex;

/// The parts of the protocol that differ between servers.
#[derive(Clone, Copy)]
pub struct JsonRpcProtocol {
    /// Whether outgoing requests and notifications contain `"jsonrpc": "2.0"`.
    pub includes_version_field: bool,
    /// Builds the response to a request from the server. With `None`, such requests are ignored.
    pub build_response: Option<fn(&Value) -> Value>,
    /// The JSON pointer to the field of a notification that selects its subscriber. With `None`, notifications are
    /// discarded.
    pub topic_pointer: Option<&'static str>,
}

#[derive(Default)]
struct RoutingTable {
    last_request_id: u64,
    response_senders: HashMap<u64, Sender<Value>>,
    topic_senders: HashMap<String, Sender<Value>>,
    is_closed: bool,
}

impl RoutingTable {
    /// Forwards a response or a notification to its recipient, if it has one.
    fn forward_message(&mut self, message: Value, topic_pointer: Option<&str>) {
        let recipient = match message.get("id") {
            Some(id) => id.as_u64().and_then(|id| self.response_senders.remove(&id)),
            None => {
                let topic = topic_pointer.and_then(|pointer| message.pointer(pointer)?.as_str());
                topic.and_then(|topic| self.topic_senders.get(topic).cloned())
            }
        };
        if let Some(recipient) = recipient {
            let _ = recipient.send(message);
        }
    }

    fn close_routes(&mut self) {
        self.is_closed = true;
        for recipient in self.response_senders.values().chain(self.topic_senders.values()) {
            let _ = recipient.send(Value::Null);
        }
    }
}

/// Terminates the server and its descendants when dropped.
///
/// When the server closes its output, every pending request and every subscriber receives `Value::Null`.
pub struct JsonRpcClient {
    protocol: JsonRpcProtocol,
    stdin_sender: Sender<String>,
    routes: Arc<Mutex<RoutingTable>>,
    process: Mutex<Option<JsonLinesProcess>>,
}

fn route_messages(
    messages: Receiver<Value>,
    routes: &Mutex<RoutingTable>,
    protocol: JsonRpcProtocol,
    stdin_sender: Option<Sender<String>>,
) {
    for message in messages {
        let is_request = message.get("id").is_some() && message.get("method").is_some();
        if !is_request {
            lock_mutex(routes).forward_message(message, protocol.topic_pointer);
        } else if let Some(build_response) = protocol.build_response
            && let Some(stdin_sender) = &stdin_sender
        {
            let _ = stdin_sender.send(format!("{}\n", build_response(&message)));
        }
    }
    lock_mutex(routes).close_routes();
}

impl JsonRpcClient {
    pub fn spawn_server(command: Command, protocol: JsonRpcProtocol) -> io::Result<Self> {
        let (process, stdin_sender, messages) = JsonLinesProcess::spawn_command(command)?;
        let routes = Arc::<Mutex<RoutingTable>>::default();
        let router_routes = Arc::clone(&routes);
        // A sender keeps the server's standard input open, so the router thread gets one only if it sends responses.
        let router_stdin_sender = protocol.build_response.is_some().then(|| stdin_sender.clone());
        std::thread::spawn(move || route_messages(messages, &router_routes, protocol, router_stdin_sender));
        Ok(Self { protocol, stdin_sender, routes, process: Mutex::new(Some(process)) })
    }

    pub fn is_closed(&self) -> bool {
        lock_mutex(&self.routes).is_closed
    }

    /// Terminates the server, which fails every pending request.
    pub fn terminate_server(&self) {
        lock_mutex(&self.routes).is_closed = true;
        lock_mutex(&self.process).take();
    }

    pub fn read_stderr_tail(&self) -> String {
        lock_mutex(&self.process).as_ref().map(JsonLinesProcess::read_stderr_tail).unwrap_or_default()
    }

    /// Ignores write errors: a caller detects a terminated server by the missing response.
    fn send_message(&self, mut message: Value) {
        if self.protocol.includes_version_field {
            message["jsonrpc"] = "2.0".into();
        }
        let _ = self.stdin_sender.send(format!("{message}\n"));
    }

    pub fn send_notification(&self, method: &str) {
        self.send_message(json!({ "method": method }));
    }

    /// Returns the id of the request. The response is sent to `response_sender`.
    pub fn send_request(&self, method: &str, params: &Value, response_sender: &Sender<Value>) -> u64 {
        let mut routes = lock_mutex(&self.routes);
        routes.last_request_id += 1;
        let request_id = routes.last_request_id;
        routes.response_senders.insert(request_id, response_sender.clone());
        if routes.is_closed {
            let _ = response_sender.send(Value::Null);
        }
        self.send_message(json!({ "id": request_id, "method": method, "params": params }));
        request_id
    }

    /// Forwards the notifications for `topic` to `notification_sender`.
    pub fn add_subscriber(&self, topic: &str, notification_sender: &Sender<Value>) {
        lock_mutex(&self.routes).topic_senders.insert(topic.to_owned(), notification_sender.clone());
    }

    pub fn remove_subscriber(&self, topic: &str) {
        lock_mutex(&self.routes).topic_senders.remove(topic);
    }
}

/// Returns the `result` of `response`, or the `message` of its `error`.
pub fn extract_result(mut response: Value) -> Result<Value, String> {
    match response["error"]["message"].as_str() {
        Some(error_message) => Err(error_message.to_owned()),
        None => Ok(response["result"].take()),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;

    use super::*;

    #[test]
    fn router_dispatches_by_id_and_topic_then_signals_close() {
        let protocol = JsonRpcProtocol {
            includes_version_field: false,
            build_response: Some(|request| json!({ "id": request["id"] })),
            topic_pointer: Some("/params/topic"),
        };
        let (response_sender, responses) = mpsc::channel();
        let (notification_sender, notifications) = mpsc::channel();
        let routes = Mutex::new(RoutingTable {
            response_senders: [(1, response_sender)].into(),
            topic_senders: [("a".to_owned(), notification_sender)].into(),
            ..RoutingTable::default()
        });
        let server_request = json!({ "id": 1, "method": "approve" });
        let response = json!({ "id": 1, "result": 7 });
        let notification = json!({ "method": "update", "params": { "topic": "a" } });
        let unrelated_notification = json!({ "method": "update", "params": { "topic": "b" } });
        let (message_sender, messages) = mpsc::channel();
        for message in [server_request, unrelated_notification, notification.clone(), response.clone()] {
            message_sender.send(message).unwrap();
        }
        drop(message_sender);
        let (stdin_sender, stdin_lines) = mpsc::channel();

        route_messages(messages, &routes, protocol, Some(stdin_sender));

        assert_eq!(Vec::from_iter(responses.try_iter()), [response]);
        assert_eq!(Vec::from_iter(notifications.try_iter()), [notification, Value::Null]);
        assert_eq!(Vec::from_iter(stdin_lines.try_iter()), ["{\"id\":1}\n"]);
    }

    #[test]
    fn error_response_yields_its_message() {
        assert_eq!(extract_result(json!({ "error": { "message": "denied" } })), Err("denied".to_owned()));
        assert_eq!(extract_result(json!({ "result": 7 })), Ok(json!(7)));
    }
}
