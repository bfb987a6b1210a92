//! The async runtime that both servers run on.

use std::time::Duration;

use rmcp::service::ServerInitializeError;
use rmcp::{ErrorData, ServerHandler, ServiceExt};

use super::error::{McpServerError, RequestError};
use super::transport::StdioTransport;
use crate::process::get_stack_size;

const SHUTDOWN_TIMEOUT: Duration = Duration::from_millis(200);

/// Runs `server` on standard input and output until the client disconnects.
pub(super) fn serve_stdio(server: impl ServerHandler) -> Result<(), McpServerError> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .thread_stack_size(get_stack_size())
        .build()
        .map_err(McpServerError::Runtime)?;
    let transport = StdioTransport::start_reader().map_err(McpServerError::Transport)?;
    let result = runtime.block_on(async {
        match server.serve(transport).await {
            Ok(service) => service.waiting().await.map(drop).map_err(McpServerError::ServiceTask),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(McpServerError::Initialization(Box::new(error))),
        }
    });
    // A tool call may still be running. Every write is atomic, so abandoning the call leaves no partial file.
    runtime.shutdown_timeout(SHUTDOWN_TIMEOUT);
    result
}

/// Runs `task` on the blocking thread pool, so that the runtime thread can keep serving the client.
pub(super) async fn run_blocking<T: Send + 'static>(task: impl FnOnce() -> T + Send + 'static) -> Result<T, ErrorData> {
    tokio::task::spawn_blocking(task).await.map_err(|_| RequestError::HandlerPanicked.into())
}
