//! The MCP server of the bridge, which exposes another coding agent as six tools.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::mpsc;

use super::error::{McpServerError, RequestError};
use super::runtime::{run_blocking, serve_stdio};
use crate::agent::{AgentEvent, AgentListener, AgentResponse, TurnMode};
use crate::bridge::{Bridge, BridgeRequest, BridgeRequestKind, BridgeResponse, REQUEST_KINDS, TurnQueue};
use crate::redact::Redacted;
use crate::render::{ReportFormat, TextStyler, render_report};
use crate::util::text::format_diagnostic;

/// The maximum time between progress notifications. Some clients time out a call that reports no progress.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(10);
const MAX_REPORT_LENGTH: usize = 8000;
const MAX_PROGRESS_MESSAGE_LENGTH: usize = 200;

struct BridgeServer {
    bridge: Arc<Bridge>,
    turn_queue: TurnQueue,
    debug_logger: fn(&str),
}

/// Serves `bridge` on standard input and output until the client disconnects. If debugging is enabled,
/// `debug_logger` receives each progress message.
pub fn serve_bridge(bridge: Bridge, debug_logger: fn(&str)) -> Result<(), McpServerError> {
    let turn_queue = bridge.create_turn_queue();
    let debug_logger = if bridge.settings.debug { debug_logger } else { |_: &str| () };
    serve_stdio(BridgeServer { bridge: Arc::new(bridge), turn_queue, debug_logger })
}

struct BridgeCallListener {
    progress_sender: mpsc::UnboundedSender<String>,
    is_cancelled: Arc<AtomicBool>,
}

impl AgentListener for BridgeCallListener {
    fn handle_event(&self, event: AgentEvent) {
        if let AgentEvent::Message(text) | AgentEvent::ToolCall(text) | AgentEvent::Retrying(text) = event {
            let message = Redacted::new(&text).join_lines().truncate(MAX_PROGRESS_MESSAGE_LENGTH).into_string();
            let _ = self.progress_sender.send(message);
        }
    }

    fn should_cancel(&self) -> bool {
        self.is_cancelled.load(Ordering::Relaxed) || self.progress_sender.is_closed()
    }
}

fn build_error_result(message: &str) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(message)])
}

impl BridgeServer {
    fn format_tool_name(&self, kind: &BridgeRequestKind) -> String {
        format!("{}_{}", self.bridge.provider.as_str(), kind.name)
    }

    fn build_tool_definition(&self, kind: &BridgeRequestKind) -> Tool {
        let schema = kind.build_input_schema(self.bridge.provider).as_object().cloned().unwrap_or_default();
        let description = format!("Ask {} to {}.", self.bridge.provider.get_display_name(), kind.description);
        let can_edit = kind.mode == TurnMode::Exec;
        let annotations = ToolAnnotations::new().read_only(!can_edit).destructive(can_edit).open_world(true);
        Tool::new(self.format_tool_name(kind), description, schema).with_annotations(annotations)
    }

    fn find_request_kind(&self, tool_name: &str) -> Result<&'static BridgeRequestKind, RequestError> {
        REQUEST_KINDS
            .iter()
            .find(|kind| self.format_tool_name(kind) == tool_name)
            .ok_or_else(|| RequestError::UnknownTool { name: tool_name.into(), known_names: Vec::new() })
    }

    async fn run_turn(
        &self,
        request: BridgeRequest,
        listener: BridgeCallListener,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        let permit =
            context.ct.run_until_cancelled(self.turn_queue.acquire_permit(request.conversation_id.as_deref())).await;
        let Some(_permit) = permit else { return Ok(build_error_result("The call was cancelled.")) };
        let bridge = Arc::clone(&self.bridge);
        Ok(match run_blocking(move || bridge.handle_request(&request, &listener)).await? {
            Ok(response) => self.build_tool_result(response),
            Err(error) => build_error_result(&format_diagnostic(&error)),
        })
    }

    /// Puts all of `response` in both the structured content and the text, because a client may pass only one of
    /// them to its model.
    fn build_tool_result(&self, response: BridgeResponse) -> CallToolResult {
        let is_failure = response.reply.is_err();
        let reply = response
            .reply
            .unwrap_or_else(|error| AgentResponse { text: format_diagnostic(&error), conversation_id: None });
        let mut text = Redacted::new(&reply.text).into_string();
        let mut structured_content = json!({ "answer": text });
        if let Some(gate_result) = response.report {
            let (verdict, report_text) = match gate_result {
                Ok(report) => (
                    report.compute_verdict().as_str().to_lowercase().into(),
                    render_report(&report, ReportFormat::Human, TextStyler(false)).into_string(),
                ),
                Err(error) => {
                    (Value::Null, format!("The gate could not check the edits: {}", format_diagnostic(&error)))
                }
            };
            let report_text = Redacted::new(report_text.trim_end()).truncate(MAX_REPORT_LENGTH).into_string();
            text += &format!("\n\n{report_text}");
            structured_content["verdict"] = verdict;
            structured_content["gate"] = report_text.into();
        }
        if let Some(conversation_id) = reply.conversation_id {
            let (field_name, _) = self.bridge.provider.get_conversation_field();
            text += &format!("\n\n{field_name}: {conversation_id}");
            structured_content[field_name] = conversation_id.into();
        }
        if is_failure {
            return build_error_result(&text);
        }
        let mut result = CallToolResult::structured(structured_content);
        result.content = vec![ContentBlock::text(text)];
        result
    }
}

impl ServerHandler for BridgeServer {
    fn get_info(&self) -> ServerConfig {
        let name = format!("harness-bridge-{}", self.bridge.provider.as_str());
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(name, env!("CARGO_PKG_VERSION")))
            .with_instructions(format!(
                "{} has no access to your conversation. Include all required context in each request.",
                self.bridge.provider.get_display_name()
            ))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(REQUEST_KINDS.iter().map(|kind| self.build_tool_definition(kind)).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let kind = self.find_request_kind(&request.name)?;
        let arguments = request.arguments.clone().unwrap_or_default();
        let bridge_request = match kind.parse_arguments(self.bridge.provider, &arguments) {
            Ok(bridge_request) => bridge_request,
            Err(error) => return Ok(build_error_result(&error.to_string()).into()),
        };
        let (progress_sender, mut progress_receiver) = mpsc::unbounded_channel();
        let is_cancelled = Arc::new(AtomicBool::new(false));
        let listener = BridgeCallListener { progress_sender, is_cancelled: Arc::clone(&is_cancelled) };
        let mut turn = std::pin::pin!(self.run_turn(bridge_request, listener, &context));
        for progress in 1_u32.. {
            // Await a cancelled turn until it exits. Otherwise the next turn of its conversation would overlap it.
            let message = tokio::select! {
                biased;
                Some(message) = progress_receiver.recv() => message,
                result = &mut turn => return result.map(Into::into),
                () = context.ct.cancelled(), if !is_cancelled.load(Ordering::Relaxed) => {
                    is_cancelled.store(true, Ordering::Relaxed);
                    continue;
                }
                () = tokio::time::sleep(HEARTBEAT_INTERVAL) => "Working…".to_owned(),
            };
            (self.debug_logger)(&format!("{} {}: {message}", request.name, context.id));
            if let Some(token) = context.meta.get_progress_token()
                && !context.ct.is_cancelled()
            {
                let notification = ProgressNotificationParam::new(token, progress.into()).with_message(message);
                let _ = context.peer.notify_progress(notification).await;
            }
        }
        turn.await.map(Into::into)
    }
}
