//! The stdio transport of both servers. Unlike rmcp's own, it answers every malformed request.

use std::sync::Arc;
use std::{io, thread};

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::AsyncWriteExt;
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinHandle;

use super::framing::{Frame, read_frame};
use crate::redact::Redacted;

pub(super) struct StdioTransport {
    frames: mpsc::Receiver<Frame>,
    writer: Arc<Mutex<tokio::io::Stdout>>,
    /// The error response that is being written. It is a task, since rmcp may cancel `receive` at any await point.
    pending_error: Option<JoinHandle<io::Result<()>>>,
    has_sent_request: bool,
}

impl StdioTransport {
    /// Starts a thread that reads standard input until end of file.
    pub(super) fn start_reader() -> io::Result<Self> {
        let (sender, frames) = mpsc::channel(1);
        thread::Builder::new().spawn(move || {
            let mut input = io::stdin().lock();
            while let Ok(Some(frame)) = read_frame(&mut input) {
                if sender.blocking_send(frame).is_err() {
                    break;
                }
            }
        })?;
        let writer = Arc::new(Mutex::new(tokio::io::stdout()));
        Ok(Self { frames, writer, pending_error: None, has_sent_request: false })
    }
}

/// The only writer of a server's standard output. It redacts secrets in every message that can contain one.
async fn write_message(writer: Arc<Mutex<tokio::io::Stdout>>, message: ServerJsonRpcMessage) -> io::Result<()> {
    let mut line = serde_json::to_string(&message)? + "\n";
    if !is_built_in_text(&message) {
        line = Redacted::from_json(&line).into_string();
    }
    let mut stdout = writer.lock().await;
    stdout.write_all(line.as_bytes()).await?;
    stdout.flush().await
}

/// The startup replies contain only text that is compiled into the binary. Loading the credential formats to redact
/// them would be the largest part of the startup time.
fn is_built_in_text(message: &ServerJsonRpcMessage) -> bool {
    let JsonRpcMessage::Response(response) = message else { return false };
    matches!(
        response.result,
        rmcp::model::ServerResult::InitializeResult(_) | rmcp::model::ServerResult::ListToolsResult(_)
    )
}

impl Transport<RoleServer> for StdioTransport {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_sent_request |= matches!(message, JsonRpcMessage::Request(_));
        write_message(Arc::clone(&self.writer), message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            if let Some(task) = &mut self.pending_error {
                let result = task.await;
                self.pending_error = None;
                if !matches!(result, Ok(Ok(()))) {
                    return None;
                }
            }
            match self.frames.recv().await? {
                // rmcp stops the server if an unsolicited response precedes initialization.
                Frame::Message(JsonRpcMessage::Response(_) | JsonRpcMessage::Error(_)) if !self.has_sent_request => {}
                Frame::Message(message) => return Some(message),
                Frame::Malformed(id, error) => {
                    self.pending_error = Some(tokio::spawn(write_message(
                        Arc::clone(&self.writer),
                        ServerJsonRpcMessage::error(error, id),
                    )));
                }
                Frame::Ignored => {}
            }
        }
    }

    async fn close(&mut self) -> io::Result<()> {
        self.writer.lock().await.flush().await
    }
}
