//! The `[runner]` table: the agents that work on a contract, and their limits.

use std::time::Duration;

use jiff::SignedDuration;
use serde::{Deserialize, Serialize};

use super::normalize_relative_path;
use super::problem::ValueError;
use crate::util::choice::choices;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    schemars::JsonSchema,
    strum::VariantArray,
    strum::EnumMessage,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "kebab-case")]
#[schemars(rename = "Provider")]
pub enum AgentProvider {
    #[default]
    #[serde(alias = "claude-code", alias = "Claude")]
    #[strum(serialize = "claude", serialize = "claude-code")]
    Claude,
    #[serde(alias = "Codex")]
    Codex,
}

impl AgentProvider {
    /// Returns the provider's name, which is also the name of its executable.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub fn get_display_name(self) -> &'static str {
        match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
        }
    }

    pub fn get_package_name(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
        }
    }

    /// Returns the name and the description of the bridge argument that continues a conversation.
    pub fn get_conversation_field(self) -> (&'static str, &'static str) {
        match self {
            Self::Claude => {
                ("threadKey", "An arbitrary key. Calls with the same key in the same directory share one conversation")
            }
            Self::Codex => ("threadId", "The thread id from an earlier reply, to continue that conversation"),
        }
    }
}

choices! {
    MergeMethod { #[default] Squash, Merge, Rebase }
}

/// A duration with a unit, such as 90s, 20m or 1h.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(rename = "Time")]
pub struct ConfigDuration(pub Duration);

impl std::str::FromStr for ConfigDuration {
    type Err = ValueError;

    fn from_str(text: &str) -> Result<Self, ValueError> {
        let duration = text.trim().to_lowercase().parse::<SignedDuration>().ok().filter(SignedDuration::is_positive);
        duration
            .map(|duration| Self(duration.unsigned_abs()))
            .ok_or_else(|| ValueError::InvalidDuration { text: text.to_owned() })
    }
}

impl TryFrom<String> for ConfigDuration {
    type Error = ValueError;

    fn try_from(text: String) -> Result<Self, ValueError> {
        text.parse()
    }
}

const fn from_minutes(count: u64) -> ConfigDuration {
    ConfigDuration(Duration::from_secs(count * 60))
}

/// A relative path inside the repository.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(try_from = "String")]
#[schemars(rename = "Inside")]
pub struct RepoRelativePath(pub String);

impl TryFrom<String> for RepoRelativePath {
    type Error = ValueError;

    fn try_from(path: String) -> Result<Self, ValueError> {
        normalize_relative_path(&path).map(Self).map_err(|cause| ValueError::InvalidPath { path, cause })
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerSettings {
    /// The agent that implements contracts and fixes findings.
    pub provider: AgentProvider,
    pub model: Option<String>,
    /// The agent that reviews the work. The default is `provider`.
    pub reviewer: Option<AgentProvider>,
    pub reviewer_model: Option<String>,
    /// A command that runs once in each new worktree, to install dependencies.
    pub setup: Option<String>,
    pub max_fix_passes: u32,
    pub max_tokens: Option<u64>,
    pub max_cost_usd: Option<f64>,
    /// The timeout for each agent turn, and for `setup`.
    pub timeout: ConfigDuration,
    /// The duration of the pause after a rate limit that specifies no reset time.
    pub rate_limit_pause: ConfigDuration,
    /// Whether a pull request must have checks.
    pub ci: bool,
    pub ci_timeout: ConfigDuration,
    pub label: String,
    pub merge_method: MergeMethod,
    /// The number of completed contracts between comparisons of the work with the spec. 0 disables the comparison.
    pub fidelity_every: usize,
    pub dev_server: Option<DevServerSettings>,
    pub e2e: Option<EndToEndSettings>,
}

impl Default for RunnerSettings {
    fn default() -> Self {
        Self {
            provider: AgentProvider::default(),
            model: None,
            reviewer: None,
            reviewer_model: None,
            setup: None,
            max_fix_passes: 5,
            max_tokens: None,
            max_cost_usd: None,
            timeout: from_minutes(60),
            rate_limit_pause: from_minutes(15),
            ci: true,
            ci_timeout: from_minutes(60),
            label: "harness".into(),
            merge_method: MergeMethod::default(),
            fidelity_every: 5,
            dev_server: None,
            e2e: None,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "DevServer")]
pub struct DevServerSettings {
    pub run: String,
    /// The server is ready when this URL responds.
    pub url: String,
    #[serde(default = "DevServerSettings::default_timeout")]
    pub timeout: ConfigDuration,
}

impl DevServerSettings {
    fn default_timeout() -> ConfigDuration {
        from_minutes(2)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "EndToEnd")]
pub struct EndToEndSettings {
    pub run: String,
    /// The files and directories to keep from each run.
    #[serde(default)]
    pub artifacts: Vec<RepoRelativePath>,
    #[serde(default = "EndToEndSettings::default_timeout")]
    pub timeout: ConfigDuration,
}

impl EndToEndSettings {
    fn default_timeout() -> ConfigDuration {
        from_minutes(20)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn duration_must_be_positive_and_have_unit() {
        assert_eq!(" 1H ".parse().ok(), Some(from_minutes(60)));
        for text in ["90", "0s", "-1m"] {
            assert!(text.parse::<ConfigDuration>().is_err(), "{text}");
        }
    }
}
