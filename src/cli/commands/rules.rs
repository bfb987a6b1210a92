//! `harness rules`.

use std::path::Path;

use serde_json::json;

use super::explain::build_unknown_id_error;
use crate::checks::integrity::run_integrity_examples;
use crate::checks::rules::run_rule_examples;
use crate::cli::CliExitCode;
use crate::cli::output::RecordFormatArgs;
use crate::config::{Config, catalog, matches_id_pattern};
use crate::gate;
use crate::render::rules::{render_rule_list, render_test_results};

#[derive(clap::Subcommand)]
pub enum RulesSubcommand {
    /// List the findings of this configuration, with their levels
    List(RecordFormatArgs),
    /// Test rules against their `bad` and `good` examples
    Test {
        /// Rule ids, or patterns such as 'secrets/*' [default: this repository's rules]
        ids: Vec<String>,
        #[command(flatten)]
        format: RecordFormatArgs,
    },
}

pub(super) fn run_rules_command(directory: Option<&Path>, subcommand: &RulesSubcommand) -> miette::Result<CliExitCode> {
    let config = gate::load_current_config(directory)?;
    match subcommand {
        RulesSubcommand::List(format) => list_rules(&config, format),
        RulesSubcommand::Test { ids, format } => test_rules(&config, ids, format),
    }
}

fn list_rules(config: &Config, format: &RecordFormatArgs) -> miette::Result<CliExitCode> {
    let rules: Vec<_> = config.list_finding_ids().filter_map(|id| config.get_rule_info(id)).collect();
    format.print_records(&json!({ "schema": 1, "rules": rules }), |styler| render_rule_list(&rules, styler))?;
    Ok(CliExitCode::Success)
}

fn test_rules(config: &Config, id_patterns: &[String], format: &RecordFormatArgs) -> miette::Result<CliExitCode> {
    if let Some(unmatched_pattern) = id_patterns.iter().find(|pattern| !config.has_matching_id(pattern)) {
        return Err(build_unknown_id_error(config, unmatched_pattern).into());
    }
    let is_selected = |id: &str| {
        if id_patterns.is_empty() {
            config.find_rule(id).is_some()
        } else {
            id_patterns.iter().any(|pattern| matches_id_pattern(pattern, id))
        }
    };
    let mut results = run_rule_examples(config, is_selected);
    if catalog::list_ids().any(|id| catalog::INTEGRITY_GROUP.contains_id(id) && is_selected(id)) {
        results.extend(run_integrity_examples().into_iter().filter(|result| is_selected(&result.rule)));
    }
    let untested_ids: Vec<&str> = config
        .list_finding_ids()
        .filter(|id| is_selected(id))
        .filter(|id| config.find_rule(id).is_none_or(|rule| rule.kind.can_have_examples()))
        .filter(|id| results.iter().all(|result| result.rule != *id))
        .collect();
    let records = json!({ "schema": 1, "examples": results, "untested": untested_ids });
    format.print_records(&records, |styler| render_test_results(&results, &untested_ids, styler))?;
    Ok(CliExitCode::from_failure_flag(results.iter().any(|result| !result.passed)))
}
