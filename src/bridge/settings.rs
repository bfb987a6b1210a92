//! Reads the bridge's settings from the `HARNESS_BRIDGE_*` environment variables.

use std::num::NonZeroU32;
use std::time::Duration;

use super::error::SettingFormat;
use super::{BridgeError, Result};
use crate::agent::CodexBackend;
use crate::util::choice::Choice;

const VARIABLE_PREFIX: &str = "HARNESS_BRIDGE_";
const DEFAULT_TIMEOUT_MS: u32 = 1_800_000;
const DEFAULT_MAX_RETRY_COUNT: u32 = 2;
const DEFAULT_MAX_CODEX_CONCURRENCY: u32 = 4;

pub struct BridgeSettings {
    /// Whether to log each agent event to standard error.
    pub debug: bool,
    /// The number of ancestor agents that `harness` started.
    pub(super) nesting_depth: u32,
    pub(super) timeout: Duration,
    pub(super) max_retry_count: u32,
    pub(super) max_codex_concurrency: usize,
    pub(super) backend: CodexBackend,
}

/// Reads variables by the part of their name after `VARIABLE_PREFIX`. A blank variable counts as unset.
struct VariableReader<'a> {
    get_variable: &'a dyn Fn(&str) -> Option<String>,
}

impl VariableReader<'_> {
    fn read_text(&self, suffix: &str) -> Option<String> {
        (self.get_variable)(&format!("{VARIABLE_PREFIX}{suffix}")).filter(|value| !value.trim().is_empty())
    }

    fn read_value<T>(
        &self,
        suffix: &str,
        expected: SettingFormat,
        parse_value: impl Fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        let Some(value) = self.read_text(suffix) else { return Ok(None) };
        match parse_value(value.trim()) {
            Some(parsed_value) => Ok(Some(parsed_value)),
            None => Err(BridgeError::InvalidSetting { name: format!("{VARIABLE_PREFIX}{suffix}"), value, expected }),
        }
    }

    fn read_integer(&self, suffix: &str) -> Result<Option<u32>> {
        self.read_value(suffix, SettingFormat::NonNegativeInteger, |value| value.parse().ok())
    }

    fn read_positive_integer(&self, suffix: &str) -> Result<Option<u32>> {
        self.read_value(suffix, SettingFormat::PositiveInteger, |value| value.parse().ok().map(NonZeroU32::get))
    }

    fn read_flag(&self, suffix: &str) -> bool {
        self.read_text(suffix).is_some_and(|value| !matches!(value.trim().to_lowercase().as_str(), "0" | "false"))
    }
}

impl BridgeSettings {
    pub(super) fn from_environment() -> Result<Self> {
        Self::from_variables(&|name| std::env::var(name).ok())
    }

    pub(super) fn from_variables(get_variable: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let reader = VariableReader { get_variable };
        let nesting_depth = reader.read_integer("DEPTH")?.unwrap_or(0);
        let timeout_ms = reader.read_positive_integer("TIMEOUT_MS")?.unwrap_or(DEFAULT_TIMEOUT_MS);
        let max_retry_count = reader.read_integer("MAX_RETRIES")?.unwrap_or(DEFAULT_MAX_RETRY_COUNT);
        let max_codex_concurrency =
            reader.read_positive_integer("CODEX_MAX_CONCURRENT")?.unwrap_or(DEFAULT_MAX_CODEX_CONCURRENCY);
        let backend = reader.read_value("CODEX_BACKEND", SettingFormat::BackendName, CodexBackend::from_choice_name)?;
        Ok(Self {
            debug: reader.read_flag("DEBUG"),
            nesting_depth,
            timeout: Duration::from_millis(timeout_ms.into()),
            max_retry_count,
            max_codex_concurrency: max_codex_concurrency as usize,
            backend: backend.unwrap_or_default(),
        })
    }
}
