//! The request handlers of `harness mcp`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, GetPromptRequestParams, GetPromptResponse,
    Implementation, ListPromptsResult, ListResourceTemplatesResult, ListResourcesResult, ListToolsResult,
    PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse, ResourceContents, ServerCapabilities,
    ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

use super::elicitation::{self, SuspendedCallQueue};
use super::error::{McpServerError, RequestError};
use super::runtime::{run_blocking, serve_stdio};
use super::tool::{McpTool, ToolResponse};
use super::{Toolset, prompts, resources, response, tools};
use crate::prompts::{SERVER_INSTRUCTIONS, expand_prompt};

const VIEW_RESOURCE_URI: &str = "ui://harness/view";

struct McpServer {
    working_directory: Option<PathBuf>,
    enabled_toolsets: Vec<Toolset>,
    tools: Vec<Arc<McpTool>>,
    suspended_calls: SuspendedCallQueue,
}

/// Serves the default tools and `toolsets` on standard input and output until the client disconnects.
pub fn serve_mcp(working_directory: Option<&Path>, toolsets: &[Toolset]) -> Result<(), McpServerError> {
    serve_stdio(McpServer::new(working_directory, toolsets))
}

impl McpServer {
    fn new(working_directory: Option<&Path>, toolsets: &[Toolset]) -> Self {
        Self {
            working_directory: working_directory.map(Path::to_owned),
            enabled_toolsets: toolsets.into(),
            tools: tools::list_all_tools().into_iter().map(Arc::new).collect(),
            suspended_calls: SuspendedCallQueue::default(),
        }
    }

    fn is_toolset_enabled(&self, toolset: Toolset) -> bool {
        toolset == Toolset::Default
            || self.enabled_toolsets.contains(&toolset)
            || self.enabled_toolsets.contains(&Toolset::All)
    }

    fn find_tool(&self, name: &str) -> Result<Arc<McpTool>, RequestError> {
        match self.tools.iter().find(|tool| tool.name == name) {
            Some(tool) if self.is_toolset_enabled(tool.toolset) => Ok(Arc::clone(tool)),
            Some(tool) => Err(RequestError::DisabledTool { name: name.into(), toolset: tool.toolset }),
            None => {
                let known_names = self.tools.iter().map(|tool| tool.name).collect();
                Err(RequestError::UnknownTool { name: name.into(), known_names })
            }
        }
    }
}

fn build_verbatim_result(value: Value, html: Option<String>) -> CallToolResult {
    let mut result = CallToolResult::structured(value);
    if let Some(html) = html {
        let resource = ResourceContents::text(html, VIEW_RESOURCE_URI).with_mime_type("text/html");
        result.content.push(ContentBlock::resource(resource));
    }
    result
}

impl ServerHandler for McpServer {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().enable_prompts().build())
            .with_server_info(Implementation::new("harness", env!("CARGO_PKG_VERSION")))
            .with_instructions(expand_prompt(SERVER_INSTRUCTIONS).trim())
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let enabled_tools = self.tools.iter().filter(|tool| self.is_toolset_enabled(tool.toolset));
        Ok(ListToolsResult::with_all_items(enabled_tools.map(|tool| tool.build_definition()).collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = self.find_tool(&request.name)?;
        let mut arguments = request.arguments.clone().unwrap_or_default();
        let cursor = tool.take_cursor(&mut arguments);
        let output = if let Some((callback, responses)) = self.suspended_calls.resume_call(&request)? {
            run_blocking(move || callback(responses)).await?
        } else {
            let invoked_tool = Arc::clone(&tool);
            let working_directory = self.working_directory.clone();
            match run_blocking(move || invoked_tool.invoke_handler(working_directory.as_deref(), arguments)).await? {
                Ok(ToolResponse::Structured(value)) => Ok(value),
                Ok(ToolResponse::Verbatim { value, html }) => return Ok(build_verbatim_result(value, html).into()),
                Ok(ToolResponse::Elicit { prompts, callback }) => {
                    if elicitation::should_suspend_call(&prompts, &context) {
                        return Ok(self.suspended_calls.suspend_call(tool.name, &prompts, callback).into());
                    }
                    let responses = elicitation::elicit_responses(&prompts, &context).await;
                    run_blocking(move || callback(responses)).await?
                }
                Err(error) => Err(error),
            }
        };
        let result = match output.and_then(|value| response::build_response(value, tool.effect, cursor.as_deref())) {
            Ok(value) => CallToolResult::structured(value),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(response::format_tool_error(&error))]),
        };
        Ok(result.into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(resources::list_resources(|toolset| self.is_toolset_enabled(toolset))))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let templates = resources::list_resource_templates(|toolset| self.is_toolset_enabled(toolset));
        Ok(ListResourceTemplatesResult::with_all_items(templates))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let resource_request =
            resources::resolve_resource_uri(&request.uri, |toolset| self.is_toolset_enabled(toolset))?;
        let working_directory = self.working_directory.clone();
        Ok(run_blocking(move || resource_request.read_resource(working_directory.as_deref())).await??.into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        Ok(ListPromptsResult::with_all_items(prompts::list_available_prompts(&|name| self.find_tool(name).is_ok())))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        Ok(prompts::render_prompt(&request.name, request.arguments.unwrap_or_default())?.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tool_is_found_only_if_its_toolset_is_enabled() {
        let server = McpServer::new(None, &[Toolset::Spec]);
        assert!(server.find_tool("harness_check").is_ok());
        assert!(server.find_tool("harness_approve").is_ok());
        assert!(matches!(
            server.find_tool("harness_list"),
            Err(RequestError::DisabledTool { toolset: Toolset::Work, .. })
        ));
        assert!(McpServer::new(None, &[Toolset::All]).find_tool("harness_list").is_ok());
    }

    #[test]
    fn misspelled_tool_name_gets_a_suggestion() {
        let Err(error) = McpServer::new(None, &[]).find_tool("harness_chekc") else { panic!("expected an error") };
        assert!(error.to_string().contains("`harness_check`"), "{error}");
    }
}
