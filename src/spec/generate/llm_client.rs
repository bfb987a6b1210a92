//! Requests one JSON answer from a model, over the Anthropic API or an OpenAI-compatible API.

use std::net::IpAddr;
use std::time::Duration;

use jiff::Timestamp;
use miette::Diagnostic;
use serde_json::{Value, json};
use thiserror::Error;
use ureq::http::{HeaderMap, Response, Uri};

use super::GenerationRequest;
use super::settings::{ModelProvider, ModelSettings, UserSettings, read_env_variable};
use crate::i18n::tr;
use crate::redact::Redacted;
use crate::util::retry::{AttemptError, RetryPolicy, retry_with_backoff};

/// The API key for any provider. It takes precedence over the provider's own variable.
const GENERIC_KEY_VARIABLE: &str = "HARNESS_MODEL_API_KEY";
pub(super) const API_KEY_VARIABLES: [&str; 4] =
    [GENERIC_KEY_VARIABLE, "ANTHROPIC_API_KEY", "OPENROUTER_API_KEY", "OPENAI_API_KEY"];
const DEFAULT_MAX_TOKEN_COUNT: u64 = 16_000;
const DEFAULT_RETRY_COUNT: u32 = 2;
const DEFAULT_TIMEOUT_SECONDS: u64 = 300;
const MAX_TIMEOUT_SECONDS: u64 = 86_400;
const INITIAL_RETRY_DELAY: Duration = Duration::from_millis(500);
const MAX_RETRY_DELAY: Duration = Duration::from_secs(60);
const MAX_SERVER_TEXT_CHARS: usize = 300;
const SUBMIT_TOOL_NAME: &str = "submit";

#[derive(Debug, Error, Diagnostic)]
pub enum ModelError {
    #[error("{}", tr!("no model is configured"))]
    #[diagnostic(help("{}", tr!(
        "Set ANTHROPIC_API_KEY or OPENROUTER_API_KEY, or HARNESS_MODEL_BASE_URL for a local server. Over MCP, the calling agent can act as the model."
    )))]
    NotConfigured,

    #[error("{}", tr!("an API key is set, but no provider or base URL is"))]
    #[diagnostic(help("{}", format_settings_help()))]
    MissingProvider,

    #[error("{}", tr!("no model is selected: HARNESS_MODEL is not set"))]
    #[diagnostic(help("{}", format_settings_help()))]
    MissingModelName,

    #[error("{}", tr!("the model's base URL is not a valid http or https URL"))]
    #[diagnostic(help("{}", format_settings_help()))]
    InvalidBaseUrl,

    #[error("{}", tr!("an API key is sent to a remote host only over https"))]
    #[diagnostic(help("{}", format_settings_help()))]
    InsecureBaseUrl,

    #[error("{}", tr!("cannot reach {host}: {cause}", host, cause))]
    #[diagnostic(help("{}", tr!("Check the URL and the network. For a slow model, increase `timeout_seconds`.")))]
    Unreachable { host: String, cause: String },

    #[error("{}", tr!("{host} returned HTTP {status}: {message}", host, status, message))]
    #[diagnostic(help("{}", format_http_help(*status, *retry_after, *is_transient)))]
    HttpStatus { host: String, status: u16, message: String, retry_after: Option<Duration>, is_transient: bool },

    #[error("{}", tr!("the model refused: {reason}", reason))]
    #[diagnostic(help("{}", tr!("Rephrase the request, or use another model. No file was written.")))]
    Refused { reason: String },

    #[error("{}", tr!("the model's response was truncated at the token limit"))]
    #[diagnostic(help("{}", tr!("Request a smaller change, or increase `max_tokens` under [model] in {}. No file was written.", UserSettings::get_path().display())))]
    Truncated,

    #[error("{}", tr!("the response from {host} is not in the format of a model API", host))]
    #[diagnostic(help("{}", tr!("Check the provider and `base_url`.")))]
    MalformedResponse { host: String },
}

fn format_settings_help() -> String {
    tr!("Fix the setting in the environment, or under [model] in {}.", UserSettings::get_path().display())
}

fn format_http_help(status: u16, retry_after: Option<Duration>, is_transient: bool) -> String {
    match (status, retry_after) {
        (401 | 403, _) => tr!("Check the API key in the environment.").into(),
        (_, Some(delay)) => tr!("Retry in {} s, as the server requests.", delay.as_secs()),
        _ if is_transient => tr!("Try again later.").into(),
        _ => tr!("Check the model name and the base URL.").into(),
    }
}

struct ProviderDefaults {
    /// The prefix of the provider's `_API_KEY` and `_BASE_URL` environment variables.
    variable_prefix: &'static str,
    base_url: &'static str,
    model: Option<&'static str>,
}

fn get_provider_defaults(provider: ModelProvider) -> ProviderDefaults {
    match provider {
        ModelProvider::Anthropic => ProviderDefaults {
            variable_prefix: "ANTHROPIC",
            base_url: "https://api.anthropic.com",
            model: Some("claude-sonnet-4-5"),
        },
        ModelProvider::Openrouter => ProviderDefaults {
            variable_prefix: "OPENROUTER",
            base_url: "https://openrouter.ai/api",
            model: Some("anthropic/claude-sonnet-4.5"),
        },
        ModelProvider::Openai => {
            ProviderDefaults { variable_prefix: "OPENAI", base_url: "https://api.openai.com", model: None }
        }
    }
}

fn read_provider_key(provider: ModelProvider) -> Option<String> {
    read_env_variable(&format!("{}_API_KEY", get_provider_defaults(provider).variable_prefix))
}

/// Returns the first provider whose API key is set in the environment.
fn detect_provider() -> Result<ModelProvider, ModelError> {
    let providers = [ModelProvider::Anthropic, ModelProvider::Openrouter, ModelProvider::Openai];
    match providers.into_iter().find(|&provider| read_provider_key(provider).is_some()) {
        Some(provider) => Ok(provider),
        None if read_env_variable(GENERIC_KEY_VARIABLE).is_some() => Err(ModelError::MissingProvider),
        None => Err(ModelError::NotConfigured),
    }
}

fn build_endpoint_url(provider: ModelProvider, base_url: &str) -> Option<Uri> {
    let root_url = base_url.trim_end_matches('/').trim_end_matches("/v1");
    let endpoint_path = if provider == ModelProvider::Anthropic { "messages" } else { "chat/completions" };
    let url: Uri = format!("{root_url}/v1/{endpoint_path}").parse().ok()?;
    matches!(url.scheme_str(), Some("http" | "https")).then_some(url)
}

pub struct LlmClient {
    provider: ModelProvider,
    url: Uri,
    api_key: Option<String>,
    model: String,
    settings: ModelSettings,
}

impl LlmClient {
    pub fn from_settings(settings: &ModelSettings) -> Result<Self, ModelError> {
        // A base URL without a provider is the user's own server, which must not receive a provider's API key.
        let is_custom_server = settings.provider.is_none() && settings.base_url.is_some();
        let provider = match settings.provider {
            Some(provider) => provider,
            None if is_custom_server => ModelProvider::Openai,
            None => detect_provider()?,
        };
        let defaults = get_provider_defaults(provider);
        let base_url =
            settings.base_url.clone().or_else(|| read_env_variable(&format!("{}_BASE_URL", defaults.variable_prefix)));
        let provider_key = if is_custom_server { None } else { read_provider_key(provider) };
        let api_key = read_env_variable(GENERIC_KEY_VARIABLE).or(provider_key);
        if api_key.is_none() && base_url.is_none() {
            return Err(ModelError::NotConfigured);
        }
        let model = match settings.model.as_deref().or(defaults.model) {
            Some(model) => model,
            None if base_url.is_some() => "default",
            None => return Err(ModelError::MissingModelName),
        };
        let url = build_endpoint_url(provider, base_url.as_deref().unwrap_or(defaults.base_url))
            .ok_or(ModelError::InvalidBaseUrl)?;
        let client = Self { provider, url, api_key, model: model.to_owned(), settings: settings.clone() };
        if client.api_key.is_some() && client.url.scheme_str() == Some("http") && !client.is_loopback() {
            return Err(ModelError::InsecureBaseUrl);
        }
        Ok(client)
    }

    fn get_host(&self) -> String {
        self.url.host().unwrap_or_default().to_owned()
    }

    fn is_loopback(&self) -> bool {
        let host = self.get_host();
        host == "localhost" || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    }

    /// Returns a description such as "claude-sonnet-4-5 at api.anthropic.com".
    pub fn describe_endpoint(&self) -> String {
        tr!("{} at {}", self.model, self.get_host())
    }

    /// Redacts and truncates `text` from the server, which may echo the API key.
    fn sanitize_server_text(&self, text: &str) -> String {
        let text = self.api_key.as_ref().map_or(text.into(), |api_key| text.replace(api_key, "****"));
        Redacted::new(&text).join_lines().truncate(MAX_SERVER_TEXT_CHARS).into_string()
    }

    fn build_request_body(&self, request: &GenerationRequest) -> Value {
        let max_tokens = self.settings.max_tokens.unwrap_or(DEFAULT_MAX_TOKEN_COUNT);
        let user_message = json!({ "role": "user", "content": request.context });
        if self.provider == ModelProvider::Anthropic {
            return json!({
                "model": self.model,
                "max_tokens": max_tokens,
                "system": request.instructions,
                "messages": [user_message],
                "tools": [{ "name": SUBMIT_TOOL_NAME, "description": "Submit the answer.", "input_schema": request.schema }],
                "tool_choice": { "type": "tool", "name": SUBMIT_TOOL_NAME },
            });
        }
        // OpenAI's newer models reject `max_tokens`, and not all other servers support `max_completion_tokens`.
        let max_tokens_key = if self.get_host() == "api.openai.com" { "max_completion_tokens" } else { "max_tokens" };
        json!({
            "model": self.model,
            max_tokens_key: max_tokens,
            "messages": [{ "role": "system", "content": request.instructions }, user_message],
            "response_format": {
                "type": "json_schema",
                "json_schema": { "name": SUBMIT_TOOL_NAME, "schema": request.schema },
            },
        })
    }

    /// Returns the model's answer. An answer that contains no JSON object is returned as a JSON string.
    pub(super) fn request_completion(&self, request: &GenerationRequest) -> Result<Value, ModelError> {
        let request_body = self.build_request_body(request).to_string();
        let policy = RetryPolicy {
            max_retry_count: self.settings.retries.unwrap_or(DEFAULT_RETRY_COUNT),
            initial_delay: INITIAL_RETRY_DELAY,
            delay_multiplier: 2,
        };
        let response = retry_with_backoff(
            policy,
            |_| self.post_request(&request_body),
            |_, delay| {
                std::thread::sleep(delay);
                Ok(())
            },
        )?;
        self.extract_answer(&response)
    }

    fn send_http_request(&self, request_body: &str) -> Result<Response<ureq::Body>, ureq::Error> {
        let timeout_seconds =
            self.settings.timeout_seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).clamp(1, MAX_TIMEOUT_SECONDS);
        let mut agent_config = ureq::Agent::config_builder()
            .timeout_global(Some(Duration::from_secs(timeout_seconds)))
            .http_status_as_error(false)
            .max_redirects(0);
        if self.is_loopback() {
            agent_config = agent_config.proxy(None);
        }
        let agent = agent_config.build().new_agent();
        let request = agent.post(&self.url).content_type("application/json");
        let request = match (self.provider, &self.api_key) {
            (ModelProvider::Anthropic, api_key) => request
                .header("anthropic-version", "2023-06-01")
                .header("x-api-key", api_key.as_deref().unwrap_or_default()),
            (_, Some(api_key)) => request.header("authorization", format!("Bearer {api_key}")),
            (_, None) => request,
        };
        request.send(request_body)
    }

    fn classify_transport_error(&self, cause: &ureq::Error) -> AttemptError<ModelError> {
        let error =
            ModelError::Unreachable { host: self.get_host(), cause: self.sanitize_server_text(&cause.to_string()) };
        // A timeout is not retried, because the server may still be processing the request and would charge twice.
        match cause {
            ureq::Error::Io(_) | ureq::Error::ConnectionFailed | ureq::Error::Protocol(_) => {
                AttemptError::Transient { error, retry_after: None }
            }
            _ => AttemptError::Permanent(error),
        }
    }

    /// Sends `request_body` once, and returns the JSON body of a successful response.
    fn post_request(&self, request_body: &str) -> Result<Value, AttemptError<ModelError>> {
        let mut response =
            self.send_http_request(request_body).map_err(|error| self.classify_transport_error(&error))?;
        let text = response.body_mut().read_to_string().map_err(|error| self.classify_transport_error(&error))?;
        let response_body: Value = serde_json::from_str(&text).unwrap_or_default();
        // OpenRouter reports an upstream provider's failure in the body of an HTTP 200 response.
        let status = match response_body["error"]["code"].as_u64() {
            Some(code) if response.status().is_success() => code as u16,
            _ => response.status().as_u16(),
        };
        if (200..300).contains(&status) {
            if response_body.is_object() {
                return Ok(response_body);
            }
            let error = ModelError::MalformedResponse { host: self.get_host() };
            return Err(AttemptError::Transient { error, retry_after: None });
        }

        let retry_after = parse_retry_after(response.headers());
        let is_transient = match response.headers().get("x-should-retry") {
            Some(should_retry) => should_retry == "true",
            None => matches!(status, 408 | 409 | 429 | 500..),
        };
        let message = self.sanitize_server_text(response_body["error"]["message"].as_str().unwrap_or(&text));
        let error = ModelError::HttpStatus { host: self.get_host(), status, message, retry_after, is_transient };
        if is_transient && retry_after.is_none_or(|delay| delay <= MAX_RETRY_DELAY) {
            Err(AttemptError::Transient { error, retry_after })
        } else {
            Err(AttemptError::Permanent(error))
        }
    }

    /// Extracts the answer from `response`, which is in either the Anthropic or the OpenAI format.
    fn extract_answer(&self, response: &Value) -> Result<Value, ModelError> {
        let choice = &response["choices"][0];
        let message = &choice["message"];
        let content_blocks = response["content"].as_array().map_or(&[][..], Vec::as_slice);
        let text: String = content_blocks
            .iter()
            .map(|block| &block["text"])
            .chain([&message["content"], &message["refusal"]])
            .filter_map(Value::as_str)
            .collect();

        let stop_reason = response["stop_reason"].as_str().or(choice["finish_reason"].as_str());
        if matches!(stop_reason, Some("max_tokens" | "length" | "model_context_window_exceeded")) {
            return Err(ModelError::Truncated);
        }
        let has_refusal_text = message["refusal"].as_str().is_some_and(|refusal| !refusal.is_empty());
        if has_refusal_text || matches!(stop_reason, Some("refusal" | "content_filter")) {
            let reason = if text.is_empty() { tr!("it gave no reason") } else { &text };
            return Err(ModelError::Refused { reason: self.sanitize_server_text(reason) });
        }
        if response["content"].is_null() && message.is_null() {
            return Err(ModelError::MalformedResponse { host: self.get_host() });
        }
        if let Some(tool_call) = content_blocks.iter().find(|block| block["type"] == "tool_use") {
            return Ok(tool_call["input"].clone());
        }
        Ok(parse_embedded_json(&text).unwrap_or_else(|| self.sanitize_server_text(&text).into()))
    }
}

/// Parses the outermost JSON object in `text`. A model without structured output may surround it with a code fence or
/// a sentence.
fn parse_embedded_json(text: &str) -> Option<Value> {
    serde_json::from_str(text.get(text.find('{')?..=text.rfind('}')?)?).ok()
}

/// Returns the delay in `retry-after-ms`, or else in `retry-after`, which is a number of seconds or an HTTP date.
fn parse_retry_after(headers: &HeaderMap) -> Option<Duration> {
    let get_header = |name| headers.get(name)?.to_str().ok();
    let parse_delay = |name, seconds_per_unit: f64| {
        Duration::try_from_secs_f64(get_header(name)?.trim().parse::<f64>().ok()? * seconds_per_unit).ok()
    };
    if let Some(delay) = parse_delay("retry-after-ms", 0.001).or_else(|| parse_delay("retry-after", 1.0)) {
        return Some(delay);
    }
    let retry_time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(get_header("retry-after")?).ok()?;
    Some(Duration::try_from(retry_time.duration_since(Timestamp::now())).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use ureq::http::HeaderValue;

    use super::*;

    #[test]
    fn retry_after_accepts_a_date_seconds_and_milliseconds() {
        let mut headers = HeaderMap::new();
        assert_eq!(parse_retry_after(&headers), None);
        headers.insert("retry-after", HeaderValue::from_static("Wed, 21 Oct 2015 07:28:00 GMT"));
        assert_eq!(parse_retry_after(&headers), Some(Duration::ZERO));
        headers.insert("retry-after", HeaderValue::from_static("3"));
        assert_eq!(parse_retry_after(&headers), Some(Duration::from_secs(3)));
        headers.insert("retry-after-ms", HeaderValue::from_static("250"));
        assert_eq!(parse_retry_after(&headers), Some(Duration::from_millis(250)));
    }

    #[test]
    fn endpoint_url_has_one_version_segment_and_an_http_scheme() {
        let url = build_endpoint_url(ModelProvider::Openai, "http://localhost:8080/v1/").map(|url| url.to_string());
        assert_eq!(url.as_deref(), Some("http://localhost:8080/v1/chat/completions"));
        assert_eq!(build_endpoint_url(ModelProvider::Openai, "ftp://localhost"), None);
    }

    #[test]
    fn json_object_is_extracted_from_surrounding_text() {
        assert_eq!(parse_embedded_json("Answer:\n```json\n{\"a\": {}}\n```"), Some(json!({ "a": {} })));
        assert_eq!(parse_embedded_json("} no object {"), None);
    }
}
