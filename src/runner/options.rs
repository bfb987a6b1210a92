//! The command-line options that override `[runner]` in harness.toml, and validation of the resulting settings.

use super::error::{Result, RunnerError};
use crate::agent;
use crate::config::runner::{AgentProvider, RunnerSettings};
use crate::i18n::get_locale;

#[derive(Clone, Default)]
pub struct AgentOptions {
    pub provider: Option<AgentProvider>,
    pub model: Option<String>,
}

impl AgentOptions {
    /// Changing the provider discards the configured model names, which belong to the other provider.
    pub(super) fn override_settings(&self, settings: &RunnerSettings) -> RunnerSettings {
        let mut settings = settings.clone();
        if let Some(provider) = self.provider
            && provider != settings.provider
        {
            settings.provider = provider;
            settings.model = None;
            if settings.reviewer.is_none() {
                settings.reviewer_model = None;
            }
        }
        settings.model = self.model.clone().or(settings.model);
        settings
    }
}

/// The options that `harness run` and the daemon share.
#[derive(Clone, Default)]
pub struct RunnerOptions {
    /// The branch to start from and to merge into. `None` selects the default branch.
    pub base: Option<String>,
    /// Whether to push to origin and open a pull request. The git setting `harness.push` also enables this.
    pub push: bool,
    /// Whether to merge work that passes. The git setting `harness.merge` also enables this.
    pub merge: bool,
    /// The agent that implements the contract and fixes findings.
    pub worker: AgentOptions,
    pub reviewer: Option<AgentProvider>,
    /// The token budget for each contract.
    pub max_tokens: Option<u64>,
    /// The cost budget for each contract.
    pub max_cost_usd: Option<f64>,
}

impl RunnerOptions {
    pub(super) fn override_settings(&self, settings: &RunnerSettings) -> RunnerSettings {
        let mut settings = self.worker.override_settings(settings);
        if self.reviewer.is_some_and(|reviewer| reviewer != get_reviewer_provider(&settings)) {
            settings.reviewer = self.reviewer;
            settings.reviewer_model = None;
        }
        settings.max_tokens = self.max_tokens.or(settings.max_tokens);
        settings.max_cost_usd = self.max_cost_usd.or(settings.max_cost_usd);
        settings
    }

    /// Returns the command-line arguments that pass these options and the locale to a child process.
    pub(super) fn to_arguments(&self) -> Vec<String> {
        let option_values = [
            ("base", self.base.clone()),
            ("provider", self.worker.provider.map(|provider| provider.as_str().to_owned())),
            ("model", self.worker.model.clone()),
            ("reviewer", self.reviewer.map(|provider| provider.as_str().to_owned())),
            ("max-tokens", self.max_tokens.map(|max_tokens| max_tokens.to_string())),
            ("max-cost-usd", self.max_cost_usd.map(|max_cost| max_cost.to_string())),
            ("lang", Some(get_locale().to_language_tag().to_owned())),
        ];
        let mut arguments = Vec::new();
        for (name, value) in option_values {
            if let Some(value) = value {
                arguments.push(format!("--{name}={value}"));
            }
        }
        if self.push {
            arguments.push("--push".to_owned());
        }
        if self.merge {
            arguments.push("--merge".to_owned());
        }
        arguments
    }
}

fn get_reviewer_provider(settings: &RunnerSettings) -> AgentProvider {
    settings.reviewer.unwrap_or(settings.provider)
}

/// Returns the provider and the model for reviews. The reviewer inherits `model` only from the same provider.
pub fn select_reviewer(settings: &RunnerSettings) -> (AgentProvider, Option<&str>) {
    let provider = get_reviewer_provider(settings);
    let inherited_model = if provider == settings.provider { settings.model.as_deref() } else { None };
    (provider, settings.reviewer_model.as_deref().or(inherited_model))
}

/// Checks that the budget can be enforced and that the selected agents are installed.
pub fn validate_settings(settings: &RunnerSettings) -> Result<()> {
    let providers = [settings.provider, get_reviewer_provider(settings)];
    if settings.max_cost_usd.is_some() && settings.max_tokens.is_none() && providers.contains(&AgentProvider::Codex) {
        return Err(RunnerError::UnenforceableCostLimit);
    }
    for provider in providers {
        agent::check_program(provider)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build_settings_with_model() -> RunnerSettings {
        RunnerSettings { model: Some("large".into()), ..RunnerSettings::default() }
    }

    #[test]
    fn provider_override_discards_models_of_other_provider() {
        let settings = RunnerSettings { reviewer_model: Some("small".into()), ..build_settings_with_model() };
        let options = AgentOptions { provider: Some(AgentProvider::Codex), model: None };
        let overridden = options.override_settings(&settings);
        assert_eq!(overridden.model, None);
        assert_eq!(select_reviewer(&overridden), (AgentProvider::Codex, None));
    }

    #[test]
    fn reviewer_inherits_model_only_from_same_provider() {
        let settings = build_settings_with_model();
        assert_eq!(select_reviewer(&settings), (AgentProvider::Claude, Some("large")));
        let options = RunnerOptions { reviewer: Some(AgentProvider::Codex), ..RunnerOptions::default() };
        assert_eq!(select_reviewer(&options.override_settings(&settings)), (AgentProvider::Codex, None));
    }

    #[test]
    fn cost_limit_without_token_limit_is_rejected_for_codex() {
        let settings =
            RunnerSettings { reviewer: Some(AgentProvider::Codex), max_cost_usd: Some(1.0), ..Default::default() };
        assert!(matches!(validate_settings(&settings), Err(RunnerError::UnenforceableCostLimit)));
    }

    #[test]
    fn arguments_contain_only_options_that_are_set() {
        let options = RunnerOptions { merge: true, max_tokens: Some(500), ..RunnerOptions::default() };
        let mut arguments = options.to_arguments();
        arguments.retain(|argument| !argument.starts_with("--lang="));
        assert_eq!(arguments, ["--max-tokens=500", "--merge"]);
    }
}
