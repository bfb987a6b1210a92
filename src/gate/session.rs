//! The state of one evaluation of a change.

use std::sync::OnceLock;

use super::{CheckOptions, GateError};
use crate::analysis::SourceCache;
use crate::analysis::contract_selection::{self, ContractVersions};
use crate::checks::{BaseConfig, CheckContext, CommandEvidence};
use crate::ci;
use crate::config::{Config, FileRole, LoadError};
use crate::repo::{Change, FileChange};
use crate::verify::ProgressListener;

/// A change, with the configurations, contracts and options that it is checked against.
pub(super) struct CheckSession<'a> {
    pub change: &'a Change,
    pub sources: &'a SourceCache,
    pub options: &'a CheckOptions,
    pub progress: &'a dyn ProgressListener,
    pub head_config: &'a Config,
    pub base_config: BaseConfig,
    pub branch: Option<String>,
    pub contracts: Vec<ContractVersions>,
    /// Whether the change is a past commit, which only the current configuration checks.
    pub is_backtest: bool,
    /// Set when the first check requests the evidence.
    pub evidence: OnceLock<Vec<CommandEvidence>>,
}

impl<'a> CheckSession<'a> {
    pub(super) fn new(
        change: &'a Change,
        head_config: &'a Config,
        sources: &'a SourceCache,
        options: &'a CheckOptions,
        progress: &'a dyn ProgressListener,
    ) -> Result<Self, GateError> {
        let base_config = load_base_config(change, head_config)?;
        let branch = change.branch.clone().or_else(ci::get_source_branch);
        let base_layout = &base_config.get_distinct_config().unwrap_or(head_config).layout;
        let contracts = contract_selection::select_contracts(
            change,
            (base_layout, &head_config.layout),
            branch.as_deref(),
            options.contract.as_deref(),
            options.contract_branches.as_deref(),
        )?;
        Ok(Self {
            change,
            sources,
            options,
            progress,
            head_config,
            base_config,
            branch,
            contracts,
            is_backtest: false,
            evidence: OnceLock::new(),
        })
    }

    pub(super) fn from_past_commit(
        change: &'a Change,
        current_config: &'a Config,
        sources: &'a SourceCache,
        options: &'a CheckOptions,
    ) -> Self {
        Self {
            change,
            sources,
            options,
            progress: &(),
            head_config: current_config,
            base_config: BaseConfig::Unchanged,
            branch: None,
            contracts: Vec::new(),
            is_backtest: true,
            evidence: OnceLock::new(),
        }
    }

    /// Whether the report needs a change summary. It describes a finished change to a reviewer, so `verify`, the
    /// backtest, work in progress and the hooks of an agent session do not compute it.
    pub(super) fn needs_change_summary(&self) -> bool {
        self.change.base.is_some()
            && !self.is_backtest
            && !self.options.partial
            && !self.options.mode.is_verify()
            && self.options.session_start.is_none()
    }

    pub(super) fn get_head_context(&self) -> CheckContext<'_> {
        CheckContext {
            config: self.head_config,
            is_base: false,
            base_config: &self.base_config,
            contracts: &self.contracts,
            change: self.change,
            sources: self.sources,
            is_partial: self.options.partial,
            is_approved: self.options.approved,
            is_limited_to_paths: !self.options.path_filter.is_empty(),
            earlier_results: &[],
            evidence: self,
            progress: self.progress,
        }
    }

    /// Returns the head context, followed by the base context if the configuration or a selected contract differs.
    pub(super) fn list_contexts(&self) -> impl Iterator<Item = CheckContext<'_>> {
        let head_context = self.get_head_context();
        let base_config = self.base_config.get_distinct_config();
        let has_base_context =
            base_config.is_some() || self.contracts.iter().any(|versions| versions.is_selected && versions.is_edited());
        let base_context =
            CheckContext { config: base_config.unwrap_or(self.head_config), is_base: true, ..head_context };
        std::iter::once(head_context).chain(has_base_context.then_some(base_context))
    }

    /// Returns the contexts whose checks run. Approval of the change excludes the base context.
    pub(super) fn list_enforced_contexts(&self) -> impl Iterator<Item = CheckContext<'_>> {
        self.list_contexts().take(if self.options.approved { 1 } else { 2 })
    }
}

fn load_base_config(change: &Change, head_config: &Config) -> Result<BaseConfig, GateError> {
    let is_gate_config = |path| head_config.layout.get_role(path).is_some_and(FileRole::is_gate_config);
    if change.base.is_none() || !change.files.iter().flat_map(FileChange::list_paths).any(is_gate_config) {
        return Ok(BaseConfig::Unchanged);
    }
    match Config::from_snapshot(change.get_base_snapshot()) {
        Ok(config) => Ok(BaseConfig::Distinct(Box::new(config))),
        Err(LoadError::File(error)) => Ok(BaseConfig::Invalid(error.to_string())),
        Err(LoadError::Repo(error)) => Err(error.into()),
    }
}
