//! Converts a [`ProposalRequest`] to the edits of a proposal.

use std::collections::BTreeMap;

use super::edit::{find_policy_span, reindent_text};
use super::revise::{get_content_column, revise_entry};
use super::{ProposalEdit, ProposalRequest, Result, SpecError, has_explicit_keys};
use crate::config::ConfigLayout;
use crate::config::catalog::parse_embedded_toml;
use crate::config::markdown::escape_markdown;
use crate::config::screen::LayoutBlock;
use crate::config::spec::{Spec, SpecEntry, SpecSection};
use crate::i18n::tr;
use crate::repo::ROOT_FILE;
use crate::util::text::{collapse_whitespace, to_slug};
use crate::workspace::Workspace;

const POLICY_KEYS: [&str; 4] = ["protected", "write_roots", "require_contract", "packs"];
const DEFAULT_KEY_DIGIT_COUNT: usize = 3;
const MIN_HEADING_LEVEL: usize = 2;

/// The part of a request's `target` that precedes the slash.
#[derive(Clone, Copy, PartialEq, Eq)]
enum TargetKind {
    Entry(SpecSection),
    Rule,
    Policy,
}

impl TargetKind {
    fn from_name(name: &str) -> Result<Self> {
        match (SpecSection::from_name(name), name) {
            (Some(section), _) => Ok(Self::Entry(section)),
            (None, "rule") => Ok(Self::Rule),
            (None, "policy") => Ok(Self::Policy),
            (None, _) => Err(SpecError::UnknownSection {
                name: name.to_owned(),
                valid_names: SpecSection::ALL.into_iter().map(SpecSection::as_str).chain(["rule", "policy"]).collect(),
            }),
        }
    }

    fn as_str(self) -> &'static str {
        match self {
            Self::Entry(section) => section.as_str(),
            Self::Rule => "rule",
            Self::Policy => "policy",
        }
    }
}

/// `pending_targets` are the targets of the pending proposals, whose keys are reserved.
pub(super) fn build_proposal_edits(
    workspace: &Workspace,
    spec: &Spec,
    request: &ProposalRequest,
    pending_targets: &[&str],
) -> Result<Vec<ProposalEdit>> {
    let target = request.target.trim();
    let (kind_name, key) = target.split_once('/').unwrap_or((target, ""));
    let target_kind = TargetKind::from_name(kind_name)?;
    if key.contains(char::is_whitespace) {
        return Err(SpecError::WhitespaceInKey { key: key.to_owned() });
    }
    validate_options(request, target_kind)?;
    let layout = workspace.get_layout();
    match target_kind {
        TargetKind::Entry(section) => {
            let entry_edit = build_entry_edit(layout, spec, request, section, key, pending_targets)?;
            let rule_edit = build_design_check_edit(layout, request, &entry_edit.target);
            Ok(std::iter::once(entry_edit).chain(rule_edit).collect())
        }
        TargetKind::Rule => Ok(vec![build_custom_rule_edit(layout, request, key)?]),
        TargetKind::Policy => Ok(vec![build_policy_edit(workspace, request, key)?]),
    }
}

/// Rejects invalid values, and options that `target_kind` would silently ignore.
fn validate_options(request: &ProposalRequest, target_kind: TargetKind) -> Result<()> {
    if let Some(cause) = request.layout.as_ref().and_then(LayoutBlock::find_validation_error) {
        return Err(SpecError::InvalidLayout { cause });
    }
    if request.verify.as_ref().is_some_and(|command| command.trim().contains('\n')) {
        return Err(SpecError::MultilineCommand);
    }
    let is_section = |section| target_kind == TargetKind::Entry(section);
    let is_entry = matches!(target_kind, TargetKind::Entry(_));
    let is_rule = target_kind == TargetKind::Rule;
    let is_node = is_section(SpecSection::Structure);
    let has_text_option =
        request.title.is_some() || request.body.is_some() || request.question.is_some() || request.settled;
    let has_node_option = request.path.is_some() || request.parent.is_some() || request.kind.is_some();
    let has_step_option = request.verify.is_some() || request.phase.is_some();
    let has_regex = request.forbid.is_some() || request.require.is_some();
    let option_groups = [
        (tr!("--title, --body, --question and --settled"), has_text_option, is_entry),
        (tr!("a layout"), request.layout.is_some(), is_node || is_section(SpecSection::Design)),
        ("--reason", request.reason.is_some(), is_entry),
        (tr!("--path, --parent and --kind"), has_node_option, is_node),
        (tr!("--verify and --phase"), has_step_option, is_section(SpecSection::Step)),
        (tr!("--forbid and --require"), has_regex, is_section(SpecSection::DesignRule)),
        ("--paths", !request.paths.is_empty(), is_rule || has_regex),
        ("--template", request.template.is_some(), is_rule),
        ("--toml", request.toml.is_some(), !is_entry),
        ("--delete", request.delete, !is_rule),
    ];
    for (option_names, is_set, is_supported) in option_groups {
        if is_set && !is_supported {
            return Err(SpecError::UnsupportedOption { target_kind: target_kind.as_str().into(), option_names });
        }
    }
    Ok(())
}

/// Builds the edit that appends the rule `id` to `rules/{file_stem}.toml`. `definition` is its remaining TOML keys.
fn build_rule_edit(
    layout: &ConfigLayout,
    request: &ProposalRequest,
    id: &str,
    file_stem: &str,
    definition: &str,
) -> ProposalEdit {
    let mut rule_text = format!("[[rule]]\nid = {}\n", toml::Value::from(id));
    if !request.paths.is_empty() {
        rule_text += &format!("paths = {}\n", toml::Value::from(request.paths.clone()));
    }
    rule_text += definition.trim();
    ProposalEdit {
        target: format!("rule/{id}"),
        file: format!("{}/rules/{file_stem}.toml", layout.dir),
        after: rule_text,
        ..ProposalEdit::default()
    }
}

/// Builds the regex rule that enforces the design rule `entry_target`, if `request` sets `forbid` or `require`.
fn build_design_check_edit(
    layout: &ConfigLayout,
    request: &ProposalRequest,
    entry_target: &str,
) -> Option<ProposalEdit> {
    let (regex_key, regex) = match &request.forbid {
        Some(regex) => ("grep", regex),
        None => ("require", request.require.as_ref()?),
    };
    let id = entry_target.replacen("design-rule/", "design-", 1);
    let message = collapse_whitespace(request.title.as_deref().unwrap_or(&request.why));
    let definition =
        format!("message = {}\n{regex_key} = {}", toml::Value::from(message), toml::Value::from(regex.as_str()));
    Some(build_rule_edit(layout, request, &id, "design", &definition))
}

fn build_custom_rule_edit(layout: &ConfigLayout, request: &ProposalRequest, id: &str) -> Result<ProposalEdit> {
    let templates: BTreeMap<String, String> = parse_embedded_toml(include_str!("../../rules/templates.toml"));
    let template = request.template.as_ref().and_then(|name| templates.get(name));
    match request.toml.as_ref().or(template) {
        Some(definition) if !id.is_empty() => {
            let file_stem = if request.template.is_some() { "security" } else { "proposed" };
            Ok(build_rule_edit(layout, request, id, file_stem, definition))
        }
        _ => Err(SpecError::IncompleteRule { template_names: templates.keys().cloned().collect() }),
    }
}

fn build_policy_edit(workspace: &Workspace, request: &ProposalRequest, key: &str) -> Result<ProposalEdit> {
    if !POLICY_KEYS.contains(&key) || (request.toml.is_none() && !request.delete) {
        return Err(SpecError::IncompletePolicy { valid_keys: &POLICY_KEYS });
    }
    let config_text = workspace.get_files().read_text(ROOT_FILE)?.unwrap_or_default();
    Ok(ProposalEdit {
        target: format!("policy/{key}"),
        parent: None,
        file: ROOT_FILE.into(),
        before: find_policy_span(&config_text, key).map(|span| config_text[span].to_owned()).unwrap_or_default(),
        after: request.toml.as_ref().map(|value| format!("{key} = {}", value.trim())).unwrap_or_default(),
    })
}

/// Builds the edit that updates or removes the entry `key`, or that adds an entry if `section` has no such key.
fn build_entry_edit(
    layout: &ConfigLayout,
    spec: &Spec,
    request: &ProposalRequest,
    section: SpecSection,
    key: &str,
    pending_targets: &[&str],
) -> Result<ProposalEdit> {
    let find_entry = |key: &str| spec.filter_entries(section).find(|entry| entry.key.eq_ignore_ascii_case(key));
    let build_unknown_key_error = |key: &str| SpecError::UnknownKey {
        section,
        key: key.to_owned(),
        known_keys: spec.filter_entries(section).map(|entry| entry.key.clone()).collect(),
    };
    let parent = match &request.parent {
        Some(parent_name) => {
            let parent_key = to_slug(parent_name.trim_start_matches("structure/"));
            Some(find_entry(&parent_key).ok_or_else(|| build_unknown_key_error(parent_name))?)
        }
        None => None,
    };
    if let Some(entry) = find_entry(key) {
        return Ok(build_existing_entry_edit(spec, request, entry, parent));
    }

    let title = request.title.as_deref().map(collapse_whitespace).unwrap_or_default();
    if key.is_empty() && title.is_empty() {
        return Err(SpecError::MissingTitle);
    }
    let key_contradicts_title = !has_explicit_keys(section) && !key.is_empty() && key != to_slug(&title);
    if title.is_empty() || key_contradicts_title {
        return Err(build_unknown_key_error(key));
    }
    let key = if !has_explicit_keys(section) {
        to_slug(&title)
    } else if key.is_empty() {
        generate_next_key(spec, section, pending_targets)
    } else {
        key.to_owned()
    };
    if find_entry(&key).is_some() {
        return Err(SpecError::DuplicateEntry { section, key });
    }

    let empty_entry = SpecEntry {
        section,
        text: render_title_line(spec, request, section, &key, &title, parent),
        file: select_entry_file(layout, spec, section, request.phase),
        key,
        title,
        assumption: false,
        question: None,
        path: None,
        verify: None,
        span: 0..0,
        end: 0,
    };
    Ok(ProposalEdit {
        target: empty_entry.format_reference(),
        parent: parent.map(|parent| parent.key.clone()),
        before: String::new(),
        after: revise_entry(&empty_entry, &ProposalRequest { title: None, ..request.clone() }),
        file: empty_entry.file,
    })
}

fn build_existing_entry_edit(
    spec: &Spec,
    request: &ProposalRequest,
    entry: &SpecEntry,
    requested_parent: Option<&SpecEntry>,
) -> ProposalEdit {
    let new_parent = requested_parent.filter(|parent| entry.find_parent(&spec.entries) != Some(parent));
    let mut new_text = if request.delete { String::new() } else { revise_entry(entry, request) };
    if let Some(parent) = new_parent {
        new_text = reindent_text(&new_text, get_content_column(&parent.text));
    }
    ProposalEdit {
        target: entry.format_reference(),
        parent: new_parent.map(|parent| parent.key.clone()),
        file: entry.file.clone(),
        before: entry.text.clone(),
        after: new_text,
    }
}

/// Returns the first line of a new entry. A heading has the same level as the last entry of `section`.
fn render_title_line(
    spec: &Spec,
    request: &ProposalRequest,
    section: SpecSection,
    key: &str,
    title: &str,
    parent: Option<&SpecEntry>,
) -> String {
    let title = escape_markdown(title);
    let last_entry = spec.filter_entries(section).last();
    let last_level = last_entry.map_or(0, |entry| entry.text.len() - entry.text.trim_start_matches('#').len());
    let heading_marker = "#".repeat(last_level.max(MIN_HEADING_LEVEL));
    match section {
        SpecSection::Structure => {
            let indent = " ".repeat(parent.map_or(0, |parent| get_content_column(&parent.text)));
            let kind = request.kind.as_deref().map(|kind| format!("_{}_ ", to_slug(kind))).unwrap_or_default();
            format!("{indent}- {kind}**{title}**")
        }
        SpecSection::Decision => format!("- **{title}**"),
        SpecSection::DesignRule => format!("- {title}"),
        SpecSection::Constitution | SpecSection::Design => format!("{heading_marker} {title}"),
        SpecSection::Requirement | SpecSection::Step => format!("{heading_marker} {key} — {title}"),
    }
}

/// Returns the file for a new entry: the file of `phase`, an existing file of `section`, or the section's default file.
fn select_entry_file(layout: &ConfigLayout, spec: &Spec, section: SpecSection, phase: Option<u32>) -> String {
    if let Some(phase) = phase {
        return format!("{}/tasks/phase-{phase}.md", layout.dir);
    }
    if let Some(last_entry) = spec.filter_entries(section).last() {
        return last_entry.file.clone();
    }
    match spec.files.iter().find(|file| section.is_defined_in(layout, &file.path)) {
        Some(file) => file.path.clone(),
        None => format!("{}/{}", layout.dir, section.get_file_name()),
    }
}

/// Increments the highest-numbered key in `section` and `pending_targets`, keeping its prefix and digit count.
fn generate_next_key(spec: &Spec, section: SpecSection, pending_targets: &[&str]) -> String {
    let existing_keys = spec.filter_entries(section).map(|entry| entry.key.as_str());
    let pending_keys =
        pending_targets.iter().filter_map(|target| target.strip_prefix(section.as_str())?.strip_prefix('/'));
    let numbered_keys = existing_keys.chain(pending_keys).filter_map(|key| {
        let prefix = key.trim_end_matches(|character: char| character.is_ascii_digit());
        let digits = &key[prefix.len()..];
        Some((digits.parse::<u32>().ok()?, prefix, digits.len()))
    });
    let default_prefix = if section == SpecSection::Step { "STEP-" } else { "REQ-" };
    let (number, prefix, digit_count) = numbered_keys.max().unwrap_or((0, default_prefix, DEFAULT_KEY_DIGIT_COUNT));
    format!("{prefix}{:0digit_count$}", u64::from(number) + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn next_key_continues_the_highest_pending_key_of_its_section() {
        let pending_targets = ["requirement/FR-09", "requirement/FR-2", "design/page-50"];
        assert_eq!(generate_next_key(&Spec::default(), SpecSection::Requirement, &pending_targets), "FR-10");
        assert_eq!(generate_next_key(&Spec::default(), SpecSection::Step, &pending_targets), "STEP-001");
    }

    #[test]
    fn option_of_another_target_kind_is_rejected() {
        let request = ProposalRequest { verify: Some("make test".into()), ..ProposalRequest::default() };
        assert!(validate_options(&request, TargetKind::Entry(SpecSection::Step)).is_ok());
        assert!(matches!(validate_options(&request, TargetKind::Rule), Err(SpecError::UnsupportedOption { .. })));
    }
}
