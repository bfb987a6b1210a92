//! Describes the configuration in prose, for an agent or a team that does not run harness.

use serde_json::json;

use super::record_lines::render_contract_lines;
use super::report::AuditSection;
use super::{AuditReport, Result};
use crate::config::spec::{Spec, SpecSection};
use crate::config::{Config, PathPatterns, Rule, RuleKind, VerifyCommand, catalog, secrets};
use crate::i18n::{tr, translate_message};
use crate::report::Level;
use crate::util::text::collapse_whitespace;
use crate::workspace::Workspace;

fn get_gate_description() -> &'static str {
    tr!("A change is checked against its base commit. The verdict is PASS, FLAG (a reviewer should look) or \
    BLOCK (the change is not done). Only findings that the change introduces count, not pre-existing findings. A command \
    counts only if it ran on exactly the content that is checked: a claim that it passed is not evidence. A change \
    cannot loosen this configuration for itself; that requires a reviewer's approval.")
}

fn join_patterns(patterns: &PathPatterns) -> String {
    patterns.sources.join(", ")
}

fn describe_command(command: &VerifyCommand) -> String {
    let inputs = command.inputs.as_ref().map_or(tr!("any file outside the configuration").into(), join_patterns);
    let directory_clause = if command.cwd.is_empty() { String::new() } else { tr!(" in {}", command.cwd) };
    let timeout_minutes = (command.timeout.as_secs_f64() / 60.0 * 10.0).round() / 10.0;
    let requirement = match &command.baseline {
        Some(baseline) => {
            tr!("Its results must contain every case of {baseline}, and be no worse on any split.", baseline)
        }
        None if command.prove => tr!(
            "It must pass. The base versions of edited tests must also pass, and new tests must fail without the change."
        )
        .into(),
        None => tr!("It must pass.").into(),
    };
    tr!(
        "When a change touches {inputs}, run `{}`{directory_clause}, with a timeout of {timeout_minutes} minutes. {requirement}",
        inputs,
        command.run,
        directory_clause,
        timeout_minutes,
        requirement
    )
}

fn describe_rule(rule: &Rule, level: Level) -> String {
    let paths = rule.paths.as_ref().map_or(tr!("any file").into(), join_patterns);
    let exclusion_clause =
        if rule.exclude.is_empty() { String::new() } else { tr!(" (but not {})", join_patterns(&rule.exclude)) };
    let requirement = match &rule.kind {
        RuleKind::ForbidImports(targets) => tr!("Nothing may be imported from {}.", join_patterns(targets)),
        RuleKind::External { question, .. } => tr!("An external check must answer this question: {question}", question),
        _ => collapse_whitespace(&rule.to_rule_info().description),
    };
    let verdict = if level == Level::Block { "BLOCK" } else { "FLAG" };
    tr!(
        "In {paths}{exclusion_clause}: {} {requirement} A violation of `{}` is a {verdict}.",
        paths,
        exclusion_clause,
        rule.message,
        requirement,
        rule.id,
        verdict
    )
}

/// Returns one sentence for each policy setting, and for each waiver that has a reason.
pub fn describe_policy(workspace: &Workspace) -> Vec<String> {
    let config = workspace.get_config();
    let policy = &config.policy;
    let mut sentences = Vec::new();
    if let Some(write_roots) = &policy.write_roots {
        sentences.push(tr!("Change files only in {}.", join_patterns(write_roots)));
    }
    if !policy.protected.is_empty() {
        sentences.push(tr!("A change to {} needs a reviewer's approval.", join_patterns(&policy.protected)));
    }
    if policy.require_contract {
        sentences
            .push(tr!("Every change needs a contract, which defines its goal and its completion conditions.").into());
    }
    if !config.exclude.is_empty() {
        sentences.push(tr!("No rule applies to {}.", join_patterns(&config.exclude)));
    }
    for waiver in config.allows.iter().filter(|waiver| !waiver.reason.is_empty()) {
        let paths = waiver.paths.as_ref().map_or(tr!("every file").into(), join_patterns);
        sentences.push(tr!("`{}` is waived in {}: {}", waiver.rule, paths, waiver.reason));
    }
    sentences
}

/// The descriptions of the enabled built-in findings, by effective level.
#[derive(Default)]
struct BuiltInFindingLines {
    blocking: Vec<String>,
    flagging: Vec<String>,
}

impl BuiltInFindingLines {
    fn from_config(config: &Config) -> Self {
        let mut lines = Self::default();
        let has_evals = !config.layout.baselines.is_empty();
        for definition in catalog::list_definitions() {
            let id = definition.id.as_str();
            if has_evals || !catalog::EVAL_GROUP.contains_id(id) {
                lines.add_finding(
                    config.get_effective_level(id, definition.level),
                    id,
                    translate_message(&definition.summary),
                );
            }
        }
        let secret_levels =
            secrets::get_formats().iter().map(|format| config.get_effective_level(&format.id, format.level));
        if let Some(level) = secret_levels.max() {
            lines.add_finding(level, catalog::SECRETS_GROUP.as_pattern(), tr!("A file contains a credential."));
        }
        lines
    }

    fn add_finding(&mut self, level: Level, id: &str, summary: &str) {
        let line = format!("{summary} (`{id}`)");
        match level {
            Level::Off => {}
            Level::Block => self.blocking.push(line),
            _ => self.flagging.push(line),
        }
    }
}

pub fn build_portable_spec(workspace: &Workspace) -> Result<AuditReport> {
    let config = workspace.get_config();
    let rule_lines = config
        .list_active_rules()
        .filter(|rule| !rule.is_built_in())
        .map(|rule| describe_rule(rule, config.get_effective_level(&rule.id, rule.level)));
    let spec = Spec::from_snapshot(workspace.get_files(), &config.layout)?;
    let principle_lines = [SpecSection::Constitution, SpecSection::Decision, SpecSection::DesignRule]
        .into_iter()
        .flat_map(|section| spec.filter_entries(section))
        .map(|entry| entry.text.clone());
    let all_contracts = workspace.load_all_contracts()?;
    let contract_lines = workspace
        .select_current_contracts(&all_contracts, &[])?
        .into_iter()
        .flat_map(|contract| render_contract_lines(&contract.into()));
    let project_sections: [(&str, &str, Vec<String>); 5] = [
        ("commands", tr!("Required commands"), config.commands.iter().map(describe_command).collect()),
        ("policy", tr!("Policy"), describe_policy(workspace)),
        ("rules", tr!("The project's rules"), rule_lines.collect()),
        ("principles", tr!("The project's principles"), principle_lines.collect()),
        ("work", tr!("Active contracts"), contract_lines.collect()),
    ];

    let BuiltInFindingLines { blocking, flagging } = BuiltInFindingLines::from_config(config);
    let mut data = json!({ "charter": get_gate_description(), "blocks": blocking, "flags": flagging });
    let mut sections = vec![AuditSection::new(tr!("How a change is checked"), get_gate_description(), [])];
    for (json_key, heading, lines) in project_sections {
        data[json_key] = json!(lines);
        let introduction = if lines.is_empty() { tr!("Nothing is configured.") } else { "" };
        sections.push(AuditSection::new(heading, introduction, lines));
    }
    for (heading, lines) in [(tr!("Built-in BLOCK findings"), blocking), (tr!("Built-in FLAG findings"), flagging)] {
        let markdown_list: String = lines.iter().map(|line| format!("- {line}\n")).collect();
        sections.push(AuditSection::new(heading, markdown_list, []));
    }
    Ok(AuditReport::new(tr!("The configuration of this project"), data, sections))
}
