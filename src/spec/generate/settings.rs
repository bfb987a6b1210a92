//! The user configuration. Repository content and tool arguments cannot control where an API key is sent or which
//! program is started.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs, io};

use serde::Deserialize;

use crate::config::{ConfigFile, LoadError};
use crate::i18n::tr;
use crate::util::choice::{Choice, choices};
use crate::util::text::decode_text;

const PROVIDER_VARIABLE: &str = "HARNESS_MODEL_PROVIDER";

choices! {
    GenerationMode { #[default] Auto, Native, Universal }
    ModelProvider { #[default] Anthropic, Openai, Openrouter }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct UserSettings {
    #[serde(rename = "version")]
    _version: Option<i64>,
    pub model: ModelSettings,
    pub design_mcp: Option<McpServerCommand>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    pub mode: GenerationMode,
    pub provider: Option<ModelProvider>,
    pub model: Option<String>,
    pub base_url: Option<String>,
    pub timeout_seconds: Option<u64>,
    pub retries: Option<u32>,
    pub max_tokens: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct McpServerCommand {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// Returns the trimmed value of the environment variable `name`, or `None` if it is unset or blank.
pub(super) fn read_env_variable(name: &str) -> Option<String> {
    env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl UserSettings {
    /// Returns the path of the user configuration. A relative `XDG_CONFIG_HOME` or home directory is ignored, because
    /// it would resolve inside the repository.
    pub fn get_path() -> PathBuf {
        let config_home = read_env_variable("XDG_CONFIG_HOME")
            .map(PathBuf::from)
            .filter(|directory| directory.is_absolute())
            .or_else(|| env::home_dir().filter(|home| home.is_absolute()).map(|home| home.join(".config")))
            .unwrap_or_else(|| "/etc".into());
        config_home.join("harness/config.toml")
    }

    /// Loads the user configuration. Environment variables override the file.
    pub fn load_settings() -> Result<Self, LoadError> {
        let mut settings = Self::read_file()?;
        settings.model.apply_env_overrides()?;
        Ok(settings)
    }

    fn read_file() -> Result<Self, LoadError> {
        let path = Self::get_path();
        // A diagnostic quotes the source line, which could contain an API key, so errors are built without the text.
        let error_source = ConfigFile { path: path.display().to_string(), text: String::new() };
        let text = match fs::read(&path) {
            Ok(bytes) => decode_text(&bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(error) => {
                return Err(error_source.build_error(
                    None,
                    tr!("cannot read the user configuration: {error}", error),
                    tr!("Check the permissions of the file."),
                ));
            }
        };
        toml::from_str(&text).map_err(|error| {
            let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
            error_source.build_error(
                None,
                tr!("line {line}: {}", line, error.message()),
                tr!("docs/reference/configuration.md lists the settings. Set API keys in environment variables."),
            )
        })
    }
}

impl ModelSettings {
    fn apply_env_overrides(&mut self) -> Result<(), LoadError> {
        if let Some(name) = read_env_variable(PROVIDER_VARIABLE) {
            let Some(provider) = ModelProvider::from_choice_name(&name) else {
                let error_source = ConfigFile { path: PROVIDER_VARIABLE.into(), text: String::new() };
                return Err(error_source.build_error(
                    None,
                    tr!("there is no provider `{name}`", name),
                    tr!("Use anthropic, openai or openrouter."),
                ));
            };
            self.provider = Some(provider);
        }
        if let Some(model) = read_env_variable("HARNESS_MODEL") {
            self.model = Some(model);
        }
        if let Some(base_url) = read_env_variable("HARNESS_MODEL_BASE_URL") {
            self.base_url = Some(base_url);
        }
        Ok(())
    }
}
