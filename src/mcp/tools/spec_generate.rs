//! Tools that generate the spec, with the caller or a model API as the model, and render it as HTML.

use std::ffi::OsString;
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard};

use miette::Result;
use serde_json::{Map, Value, json};

use super::common::{IdArgument, PENDING_APPROVAL_ADVICE, serialize_proposals};
use crate::mcp::Toolset;
use crate::mcp::error::ToolError;
use crate::mcp::response::ADVICE_KEY;
use crate::mcp::tool::ToolEffect::{Additive, Destructive, OpenWorld, ReadOnly};
use crate::mcp::tool::{McpTool, ToolContext, ToolResponse, arguments, build_structured_response};
use crate::spec;
use crate::spec::generate::{
    self, DesignSystemImport, GenerationKind, GenerationMode, GenerationOutcome, GenerationRequest, GenerationStatus,
    LlmClient, UserSettings,
};
use crate::state::State;
use crate::util::choice::choices;
use crate::util::sync::lock_mutex;
use crate::view::{self, Focus, ViewOptions, ViewServer};

choices! {
    RenderFocus { #[default] Verdict, Structure, Mockup, Spec, Review }
    RenderOutput { #[default] Auto, Webview, Browser }
}

arguments! {
    HelloArguments { ;
        editor: Option<String>,
        /// Whether you can answer generation requests. Default: true
        agent_model: Option<bool>,
        /// Whether your client can display HTML. Default: true
        webview: Option<bool>
    }
    InitArguments { description: String ; project_name: Option<String> }
    ReverseArguments { ; hint: Option<String>, analysis: Option<String> }
    ChatArguments { message: String ; }
    ProposeStructureArguments { instruction: String ; }
    SubmitGenerationArguments { request_id: IdArgument, result: Map<String, Value> ; }
    RenderArguments { ; focus: RenderFocus, output: Option<RenderOutput> }
    SketchArguments { r#ref: String ;
        /// Open the URL with the program in the BROWSER environment variable. Default: true
        open_browser: Option<bool>
    }
    SetTokensArguments { tokens: Map<String, Value> ; rules: Option<Value>, source: Option<String> }
    SyncDesignSystemArguments { ; import_rules: Option<bool> }
    ModelArguments { ;
        mode: Option<GenerationMode>,
        model: Option<String>,
        provider: Option<String>,
        api_key: Option<String>,
        base_url: Option<String>
    }
    RenderSettingsArguments { ; output: Option<RenderOutput>, port: Option<u16> }
    DesignServerArguments { ;
        enabled: Option<bool>,
        command: Option<String>,
        args: Option<Vec<String>>,
        env: Option<Map<String, Value>>
    }
    ConfigureArguments { ;
        model: Option<ModelArguments>,
        render: Option<RenderSettingsArguments>,
        design_mcp: Option<DesignServerArguments>
    }
}

/// The settings from `harness_hello` and `harness_configure`. They are kept in memory until the server exits.
struct ClientPreferences {
    mode: GenerationMode,
    model: Option<String>,
    provides_model: bool,
    output: RenderOutput,
    supports_webview: bool,
    port: u16,
    is_design_sync_enabled: bool,
}

fn lock_preferences() -> MutexGuard<'static, ClientPreferences> {
    static CLIENT_PREFERENCES: Mutex<ClientPreferences> = Mutex::new(ClientPreferences {
        mode: GenerationMode::Auto,
        model: None,
        provides_model: true,
        output: RenderOutput::Auto,
        supports_webview: true,
        port: 0,
        is_design_sync_enabled: true,
    });
    lock_mutex(&CLIENT_PREFERENCES)
}

pub(super) fn list_tools() -> Vec<McpTool> {
    vec![
        McpTool::new(
            "harness_hello",
            Toolset::Assembly,
            Additive,
            "Declare your client's capabilities. They determine what each `auto` mode selects.",
            handle_hello,
        ),
        McpTool::new(
            "harness_configure",
            Toolset::Assembly,
            Additive,
            "Set the modes of this server process. Only the user can set API keys, URLs and commands.",
            handle_configure,
        ),
        McpTool::new(
            "harness_init",
            Toolset::Assembly,
            OpenWorld,
            "Generate the spec of a new project. Fails if a spec exists.",
            handle_init,
        ),
        McpTool::new(
            "harness_reverse",
            Toolset::Assembly,
            OpenWorld,
            "Generate the spec from the existing code. Fails if a spec exists.",
            handle_reverse,
        ),
        McpTool::new(
            "harness_chat",
            Toolset::Assembly,
            OpenWorld,
            "Generate spec proposals from a natural-language request.",
            handle_chat,
        ),
        McpTool::new(
            "harness_propose_structure",
            Toolset::Assembly,
            OpenWorld,
            "Generate structure proposals from a natural-language instruction.",
            handle_propose_structure,
        ),
        McpTool::new(
            "harness_submit_generation",
            Toolset::Assembly,
            Additive,
            "Submit the result of a generation request. Each request accepts one result.",
            handle_submit_generation,
        ),
        McpTool::new(
            "harness_set_design_tokens",
            Toolset::Assembly,
            Destructive,
            "Set the design tokens for mockups. Each entry of `rules` becomes a proposal.",
            handle_set_tokens,
        ),
        McpTool::new(
            "harness_sync_design_system",
            Toolset::Assembly,
            OpenWorld,
            "Import design tokens and rules from the MCP server in the user's settings.",
            handle_sync_design_system,
        ),
        McpTool::new(
            "harness_render",
            Toolset::Assembly,
            ReadOnly,
            "Render the `harness view` page as an HTML resource, or serve it at a URL for the user.",
            handle_render,
        ),
        McpTool::new(
            "harness_sketch",
            Toolset::Assembly,
            Additive,
            "Serve a layout editor for the user. Saving a layout creates a proposal.",
            handle_sketch,
        ),
    ]
}

/// Returns `None` if the caller acts as the model. An API key in the environment does not select the API by itself,
/// so that the user is not billed unexpectedly.
fn resolve_llm_client() -> Result<Option<LlmClient>> {
    let mut settings = UserSettings::load_settings()?.model;
    let preferences = lock_preferences();
    settings.model = preferences.model.clone().or(settings.model);
    let is_native = match [preferences.mode, settings.mode].into_iter().find(|mode| *mode != GenerationMode::Auto) {
        Some(mode) => mode == GenerationMode::Native,
        None => preferences.provides_model,
    };
    if is_native {
        return Ok(None);
    }
    Ok(Some(LlmClient::from_settings(&settings)?))
}

fn build_modes_response() -> Result<ToolResponse> {
    let mode = match resolve_llm_client() {
        Ok(Some(_)) => "universal",
        Ok(None) => "native",
        Err(_) => "not_configured",
    };
    let output = if should_use_browser(None) { "browser" } else { "webview" };
    let is_design_sync_enabled = lock_preferences().is_design_sync_enabled;
    build_structured_response(json!({ "mode": mode, "output": output, "design_mcp": is_design_sync_enabled }))
}

fn should_use_browser(requested_output: Option<RenderOutput>) -> bool {
    let preferences = lock_preferences();
    let output = requested_output.filter(|output| *output != RenderOutput::Auto).unwrap_or(preferences.output);
    match output {
        RenderOutput::Auto => !preferences.supports_webview,
        RenderOutput::Webview => false,
        RenderOutput::Browser => true,
    }
}

fn handle_hello(_: &ToolContext, arguments: HelloArguments) -> Result<ToolResponse> {
    lock_preferences().provides_model = arguments.agent_model.unwrap_or(true);
    lock_preferences().supports_webview = arguments.webview.unwrap_or(true);
    build_modes_response()
}

impl ConfigureArguments {
    /// Whether the arguments select a model API or a program to run, which only the user may do.
    fn has_restricted_setting(&self) -> bool {
        let sets_endpoint = self
            .model
            .as_ref()
            .is_some_and(|model| model.provider.is_some() || model.api_key.is_some() || model.base_url.is_some());
        let sets_command = self
            .design_mcp
            .as_ref()
            .is_some_and(|server| server.command.is_some() || server.args.is_some() || server.env.is_some());
        sets_endpoint || sets_command
    }
}

impl ClientPreferences {
    fn apply_arguments(&mut self, arguments: ConfigureArguments) {
        if let Some(model_arguments) = arguments.model {
            self.mode = model_arguments.mode.unwrap_or(self.mode);
            if model_arguments.model.is_some() {
                self.model = model_arguments.model;
            }
        }
        if let Some(render_arguments) = arguments.render {
            self.output = render_arguments.output.unwrap_or(self.output);
            self.port = render_arguments.port.unwrap_or(self.port);
        }
        if let Some(is_enabled) = arguments.design_mcp.and_then(|server| server.enabled) {
            self.is_design_sync_enabled = is_enabled;
        }
    }
}

fn handle_configure(_: &ToolContext, arguments: ConfigureArguments) -> Result<ToolResponse> {
    if arguments.has_restricted_setting() {
        return Err(ToolError::RestrictedSetting { settings_path: UserSettings::get_path() }.into());
    }
    lock_preferences().apply_arguments(arguments);
    build_modes_response()
}

fn handle_init(context: &ToolContext, arguments: InitArguments) -> Result<ToolResponse> {
    let inputs =
        [("The description", Some(arguments.description.as_str())), ("Its name", arguments.project_name.as_deref())];
    start_generation(context, GenerationKind::Init, &inputs)
}

fn handle_reverse(context: &ToolContext, arguments: ReverseArguments) -> Result<ToolResponse> {
    let inputs = [("A hint", arguments.hint.as_deref()), ("An analysis", arguments.analysis.as_deref())];
    start_generation(context, GenerationKind::Reverse, &inputs)
}

fn handle_chat(context: &ToolContext, arguments: ChatArguments) -> Result<ToolResponse> {
    start_generation(context, GenerationKind::Chat, &[("The request", Some(&arguments.message))])
}

fn handle_propose_structure(context: &ToolContext, arguments: ProposeStructureArguments) -> Result<ToolResponse> {
    start_generation(context, GenerationKind::Structure, &[("The request", Some(&arguments.instruction))])
}

/// `inputs` contains the heading and the text of each section that is added to the prompt.
fn start_generation(
    context: &ToolContext,
    kind: GenerationKind,
    inputs: &[(&str, Option<&str>)],
) -> Result<ToolResponse> {
    let request = generate::build_generation_request(&context.open_workspace()?, kind, inputs)?;
    match resolve_llm_client()? {
        Some(client) => build_outcome_response(generate::run_generation(&context.repo, &client, request)?),
        None => delegate_generation(context, &request),
    }
}

/// Stores `request` and returns it for the caller to answer. The response is verbatim, because its `context` is
/// already quoted and the model requires all of it.
fn delegate_generation(context: &ToolContext, request: &GenerationRequest) -> Result<ToolResponse> {
    let value = json!({
        ADVICE_KEY: "Follow `instructions`, and pass the result to harness_submit_generation with this request_id.",
        "status": if request.faults.is_empty() { "needs_agent" } else { "rework_needed" },
        "request_id": State::from_repo(&context.repo).open_request(request)?,
        "instructions": request.instructions,
        "schema": request.schema,
        "context": request.context,
    });
    Ok(ToolResponse::Verbatim { value, html: None })
}

fn handle_submit_generation(context: &ToolContext, arguments: SubmitGenerationArguments) -> Result<ToolResponse> {
    let request_id = arguments.request_id.parse_number()?;
    let request = State::from_repo(&context.repo)
        .take_request(request_id)?
        .ok_or(ToolError::UnknownGenerationRequest { request_id })?;
    match generate::process_answer(&context.repo, request, arguments.result.into())? {
        GenerationStatus::Done(outcome) => build_outcome_response(outcome),
        GenerationStatus::Retry(retry_request) => delegate_generation(context, &retry_request),
    }
}

fn build_outcome_response(outcome: GenerationOutcome) -> Result<ToolResponse> {
    let (status, advice) = if !outcome.files.is_empty() {
        (
            "assembled",
            "The draft spec was written. Ask the user to review it and answer its questions. Later changes require proposals.",
        )
    } else if outcome.proposals.is_empty() {
        ("unchanged", "No change was proposed. Show `reply` to the user.")
    } else {
        ("queued", PENDING_APPROVAL_ADVICE)
    };
    build_structured_response(json!({
        ADVICE_KEY: advice,
        "status": status,
        "files": outcome.files,
        "questions": outcome.questions,
        "warnings": outcome.warnings,
        "reply": outcome.reply,
        "proposals": serialize_proposals(&outcome.proposals),
    }))
}

fn handle_set_tokens(context: &ToolContext, arguments: SetTokensArguments) -> Result<ToolResponse> {
    let source = arguments.source.as_deref().unwrap_or("an agent");
    let rules = arguments.rules.unwrap_or_default();
    build_design_response(generate::set_tokens(&context.open_workspace()?, &arguments.tokens.into(), &rules, source)?)
}

fn handle_sync_design_system(context: &ToolContext, arguments: SyncDesignSystemArguments) -> Result<ToolResponse> {
    if !lock_preferences().is_design_sync_enabled {
        return Err(ToolError::DesignSyncDisabled.into());
    }
    let should_import_rules = arguments.import_rules.unwrap_or(true);
    build_design_response(generate::sync_design_system(&context.open_workspace()?, should_import_rules)?)
}

fn build_design_response(import: DesignSystemImport) -> Result<ToolResponse> {
    build_structured_response(json!({
        ADVICE_KEY: (!import.proposals.is_empty()).then_some(PENDING_APPROVAL_ADVICE),
        "path": import.path,
        "tokens": import.tokens,
        "defaulted": import.defaulted,
        "proposals": serialize_proposals(&import.proposals),
    }))
}

/// Starts an HTTP server that runs until this process exits, and returns its URL. Only the first server uses the
/// configured port; later servers bind a free port.
fn start_view_server(context: &ToolContext, options: ViewOptions) -> Result<String> {
    let port = std::mem::take(&mut lock_preferences().port);
    let server = ViewServer::bind_port(&context.repo, options, port)?;
    let url = server.get_url();
    std::thread::spawn(|| server.serve_requests());
    Ok(url)
}

fn handle_render(context: &ToolContext, arguments: RenderArguments) -> Result<ToolResponse> {
    let focus = match arguments.focus {
        RenderFocus::Verdict => Focus::Verdict,
        RenderFocus::Structure => Focus::Structure,
        RenderFocus::Mockup => Focus::Screens,
        RenderFocus::Spec => Focus::Spec,
        RenderFocus::Review => Focus::Proposals,
    };
    let options = ViewOptions { focus, ..ViewOptions::default() };
    if should_use_browser(arguments.output) {
        let value = json!({ ADVICE_KEY: "Give this URL to the user.", "url": start_view_server(context, options)? });
        return Ok(ToolResponse::Verbatim { value, html: None });
    }
    let html = view::render_page(&context.repo, &options)?.into_string();
    let advice = "The HTML page is attached. If your client cannot display it, call again with output \"browser\".";
    Ok(ToolResponse::Verbatim { value: json!({ ADVICE_KEY: advice }), html: Some(html) })
}

fn handle_sketch(context: &ToolContext, arguments: SketchArguments) -> Result<ToolResponse> {
    let screen = spec::resolve_screen_reference(&context.open_workspace()?, &arguments.r#ref)?;
    let options = ViewOptions { focus: Focus::Screens, sketch: Some(screen), can_propose: true, base: None };
    let url = start_view_server(context, options)?;
    if arguments.open_browser.unwrap_or(true)
        && let Some(browser) = std::env::var_os("BROWSER")
    {
        launch_browser(browser, &url);
    }
    let advice = "Give this URL to the user. Saving a layout creates a proposal.";
    Ok(ToolResponse::Verbatim { value: json!({ ADVICE_KEY: advice, "url": url }), html: None })
}

/// The browser does not inherit standard input or output, because they carry the MCP messages.
fn launch_browser(program: OsString, url: &str) {
    let mut command = Command::new(program);
    command.arg(url).current_dir(std::env::temp_dir()).stdin(Stdio::null()).stdout(Stdio::null());
    std::thread::spawn(move || command.status());
}
